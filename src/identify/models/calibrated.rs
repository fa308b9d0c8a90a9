//! The default model. Its answer is a mixture of two: one for a sample of a known family, which is sharp, and one for
//! a sample of a family that the library lacks, which stays near the base rates.

use libm::log;

use super::{Prediction, Tuning, gate::Clarity, ridge::Recall};
use crate::identify::{
    library::Query,
    memory::{Memory, highest, softmax},
};

/// How scores become the probabilities of known families.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub sharpness: f64,
    /// The ridge shrinks a small family's scores more than a large one's. This power of its size makes up for that.
    pub size_discount: f64,
}

impl Recall {
    /// The families of a sample that is of one of them.
    pub fn if_known(&self, memory: &Memory, link: Link) -> Vec<f64> {
        softmax(self.scores.iter().zip(&memory.family_counts).map(|(score, &count)| match count {
            0 => f64::NEG_INFINITY,
            _ => link.sharpness * score - link.size_discount * log(count.into()),
        }))
    }

    /// The families that a sample of a new one is likely to resemble in its tasks.
    pub fn if_unseen(&self, memory: &Memory, sharpness: f64) -> Vec<f64> {
        softmax(
            self.scores
                .iter()
                .zip(&memory.family_strengths)
                .map(|(score, &strength)| sharpness * score + log(strength)),
        )
    }

    /// The rule of succession: after n samples that look like this were all of one family, the next may not be. No test
    /// within a library can show that a family has a twin outside it.
    ///
    /// Laplace's rule counts the whole family. Jeffreys's, which is milder, counts those that are more like the
    /// nearest than like any stranger, as a few samples of a large family may be mislabelled.
    pub fn doubt(&self, memory: &Memory, query: &Query) -> f64 {
        let best = highest(&self.scores);
        let nearest = self.neighbours.iter().map(|&(chunk, _)| (chunk, query.similarities[chunk]));
        let is_kin = |chunk: usize| memory.library.chunks[chunk].family == best;
        let stranger = nearest.clone().find(|&(chunk, _)| !is_kin(chunk)).map_or(0.0, |(_, similarity)| similarity);
        let halfway = nearest.clone().next().map_or(0.0, |(_, similarity)| similarity.midpoint(stranger));
        let alike: u32 = nearest.filter(|&(_, it)| it > halfway).map(|(chunk, _)| memory.counts[chunk]).sum();
        f64::max(1.0 / (f64::from(memory.family_counts[best]) + 2.0), 0.5 / (f64::from(alike.max(2)) + 1.0))
    }
}

pub(super) fn predict(memory: &Memory, query: &Query, tuning: &Tuning) -> Prediction {
    let recall = Recall::new(memory, query);
    // Regression extrapolates, so a sample far from every known one can still score high.
    let nearness = (memory.best_similarity(query) / tuning.least_similarity).min(1.0);
    let trust = tuning.gate.known(Clarity::of(&recall)) * (1.0 - recall.doubt(memory, query)) * nearness * nearness;
    let mut known = recall.if_known(memory, tuning.link);
    known.iter_mut().for_each(|probability| *probability *= trust);

    // Within a family, the neighbours that speak for it take its share, so that a sample's own tasks count.
    let supporters = || recall.neighbours.iter().filter(|(_, weight)| *weight > 0.0);
    let family_of = |chunk: usize| memory.library.chunks[chunk].family;
    let mut support = vec![0.0; known.len()];
    supporters().for_each(|&(chunk, weight)| support[family_of(chunk)] += weight);

    let mut diffuse = recall.if_unseen(memory, tuning.unseen_sharpness);
    for (family, probability) in diffuse.iter_mut().enumerate() {
        *probability = *probability * (1.0 - trust) + if support[family] > 0.0 { 0.0 } else { known[family] };
    }
    let mut shares = memory.spread(&diffuse);
    supporters()
        .for_each(|&(chunk, weight)| shares[chunk] += known[family_of(chunk)] * weight / support[family_of(chunk)]);
    let mut prediction = Prediction::blend(memory, shares);
    withhold_doubt(&mut prediction.families, memory, &known, 1.0 - trust);
    Prediction { is_familiar: Some(tuning.is_familiar_by(memory, query, &recall)), ..prediction }
}

/// A sample of a new family may have the tasks of the library's largest, but that is no reason to be sure that it is of
/// it. So the best family keeps at most half of the `doubt`, and less the surer it is. The rest goes to any others.
fn withhold_doubt(families: &mut [f64], memory: &Memory, earned: &[f64], doubt: f64) {
    let best = highest(families);
    let excess = (families[best] - earned[best] - doubt * (1.0 - earned[best]).min(0.5)).max(0.0);
    let others = (0..families.len()).filter(|&family| family != best && memory.family_counts[family] > 0);
    let each = excess / others.clone().count().max(1) as f64;
    others.for_each(|family| families[family] += each);
    families[best] -= excess;
}
