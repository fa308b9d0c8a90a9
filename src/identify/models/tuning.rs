//! Tunes the default model, and the mark "unfamiliar", by asking the library about its own samples.
//!
//! Each probe is asked three times: with itself left out, with its near-duplicates too, and with its whole family.
//! Every parameter is chosen by a proper scoring rule, so none of them trades honesty for F1.

use itertools::{Itertools, iproduct};
use libm::{exp2, log};

use super::{
    calibrated::Link,
    gate::{Clarity, Gate},
    ridge::Recall,
};
use crate::identify::{
    library::Query,
    memory::{Memory, evenly, highest},
    ordinary,
};

/// More probes would cost time, and change little.
const MOST_PROBES: usize = 200;
/// With fewer probes than this that have a relative, weakened copies of the samples stand in for relatives.
const FEWEST_PROBES: usize = 20;
/// A library shows what strangers have in common if it has so many probes with a relative, and so many families.
const ENOUGH_PROBES: usize = 50;
const ENOUGH_FAMILIES: usize = 5;
/// A sample whose clarity is at least so likely for a known family, beside 1 for a new one, is clear enough.
/// Where strangers lie well below, the line goes halfway down to them.
const LEAST_RATIO: f64 = 0.6;
/// The share of samples of known families that may be too far from every sample for their scores to be believed.
const FAR_OUTLIERS: f64 = 0.02;
const UNSEEN_SHARPNESSES: [f64; 7] = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0];
/// What a library with little to say is drawn towards.
const USUAL_SHARPNESS: f64 = 10.0;

#[derive(Clone)]
pub(in crate::identify) struct Tuning {
    pub(super) gate: Gate,
    pub(super) link: Link,
    pub(super) unseen_sharpness: f64,
    /// The lowest log likelihood ratio, and the lowest best cosine, of a familiar sample.
    least_log_ratio: f64,
    pub(super) least_similarity: f64,
    knows_strangers: bool,
}

/// A probe whose family was in memory.
#[derive(Clone)]
struct Known {
    clarity: Clarity,
    similarity: f64,
    doubt: f64,
    /// The probability of its family, for each of the [`links`].
    if_known: Vec<f64>,
    if_unseen: f64,
}

fn links() -> impl Iterator<Item = Link> {
    iproduct!(8..=22, [0.0, 0.25, 0.5])
        .map(|(step, size_discount)| Link { sharpness: exp2(f64::from(step) / 4.0), size_discount })
}

impl Tuning {
    pub fn new(memory: &Memory) -> Self {
        let library = memory.library;
        let chunk_of = |member: usize| library.members[member].chunk;
        let probes = evenly(&memory.members, MOST_PROBES).map(|member| (member, library.query_of(chunk_of(member))));
        let probes = probes.collect_vec();
        let (unseen, unseen_sharpness) = ask_as_unseen(memory, &probes);
        let (unseen, unseen_similarities): (Vec<Clarity>, Vec<f64>) = unseen.into_iter().unzip();

        let ask = |memory: &Memory, query: &Query, family: usize| {
            (memory.family_counts[family] > 0).then(|| {
                let recall = Recall::new(memory, query);
                Known {
                    clarity: Clarity::of(&recall),
                    similarity: memory.best_similarity(query),
                    doubt: recall.doubt(memory, query),
                    if_known: links().map(|link| recall.if_known(memory, link)[family]).collect(),
                    if_unseen: recall.if_unseen(memory, unseen_sharpness)[family],
                }
            })
        };
        let (mut known, mut variants) = (Vec::new(), Vec::new());
        for (member, query) in &probes {
            let (family, others) = (library.family_of(*member), memory.without(|other| other == *member));
            let Some(probe) = ask(&others, query, family) else { continue };

            // The cosine of near-duplicates is 0.9 or more, and it is at hand.
            let is_near = |chunk: usize| {
                query.similarities[chunk] >= 0.9 && library.are_near_duplicates(chunk_of(*member), chunk)
            };
            let distant = others.without(|other| is_near(chunk_of(other)));
            let is_alone = distant.members.len() == others.members.len();
            variants.extend(if is_alone { Some(probe.clone()) } else { ask(&distant, query, family) });
            known.push(probe);
        }
        let families = memory.family_counts.iter().filter(|&&count| count > 0).count();
        let knows_strangers = known.len() >= ENOUGH_PROBES && families >= ENOUGH_FAMILIES;
        if known.len() < FEWEST_PROBES {
            for (member, query) in &probes {
                known.extend(ask(memory, &weaken(memory, query), library.family_of(*member)));
            }
        }

        known.append(&mut variants);
        let gate = Gate::fit(&known.iter().map(|probe| probe.clarity).collect_vec(), &unseen);
        let strangers = quantile(unseen.iter().map(|&clarity| gate.log_ratio(clarity)), 0.95);
        Self {
            gate,
            link: choose_link(&known, gate),
            unseen_sharpness,
            least_log_ratio: log(LEAST_RATIO).min(log(LEAST_RATIO).midpoint(strangers)),
            knows_strangers,
            least_similarity: line(known.iter().map(|probe| probe.similarity), FAR_OUTLIERS, &unseen_similarities),
        }
    }

    /// Whether a sample is about as near to the library as its own samples are to each other.
    pub fn is_familiar(&self, memory: &Memory, query: &Query) -> bool {
        self.is_familiar_by(memory, query, &Recall::new(memory, query))
    }

    /// The same, where the regression has been solved.
    pub(super) fn is_familiar_by(&self, memory: &Memory, query: &Query, recall: &Recall) -> bool {
        memory.best_similarity(query) > self.least_similarity
            && self.gate.log_ratio(Clarity::of(recall)) >= self.least_log_ratio
            && (self.knows_strangers || ordinary::is_exceeded(memory, query, highest(&recall.scores)))
    }
}

/// Each probe's clarity and best cosine without its family, and the sharpness that then gives the best Brier score.
fn ask_as_unseen(memory: &Memory, probes: &[(usize, Query)]) -> (Vec<(Clarity, f64)>, f64) {
    let library = memory.library;
    let (mut scores, mut errors) = (Vec::new(), [0.0; UNSEEN_SHARPNESSES.len()]);
    for relatives in probes.chunk_by(|a, b| library.family_of(a.0) == library.family_of(b.0)) {
        let others = memory.without(|member| library.family_of(member) == library.family_of(relatives[0].0));
        let tasks_of = others.tasks_of_families();
        for (member, query) in relatives {
            let recall = Recall::new(&others, query);
            scores.push((Clarity::of(&recall), others.best_similarity(query)));
            let Some(truth) = library.tasks_of(library.members[*member].chunk) else { continue };
            for (error, sharpness) in errors.iter_mut().zip(UNSEEN_SHARPNESSES) {
                let mut misses = tasks_of(&recall.if_unseen(&others, sharpness));
                truth.iter().for_each(|&task| misses[task] -= 1.0);
                *error += misses.iter().map(|miss| miss * miss).sum::<f64>();
            }
        }
    }
    // Rounding must not choose among equals.
    let least = errors.into_iter().fold(f64::INFINITY, f64::min);
    (scores, UNSEEN_SHARPNESSES[errors.iter().position(|error| *error <= least + 1e-9).unwrap_or(0)])
}

/// A copy in which two attributes in five are replaced by new ones.
fn weaken<'a>(memory: &Memory<'a>, query: &Query) -> Query<'a> {
    let kept = evenly(&query.attributes, (query.attributes.len() * 3).div_ceil(5)).collect();
    memory.library.query(kept, query.own, query.sizes.clone(), query.facets)
}

fn choose_link(known: &[Known], gate: Gate) -> Link {
    least(links().enumerate().map(|(position, link)| {
        let losses = known.iter().map(|probe| {
            let trust = gate.known_now(probe.clarity) * (1.0 - probe.doubt);
            surprise(trust * probe.if_known[position] + (1.0 - trust) * probe.if_unseen)
        });
        (link, losses.sum::<f64>() + log(link.sharpness / USUAL_SHARPNESS).powi(2) + link.size_discount.powi(2))
    }))
}

/// The log loss, bounded so that one mislabelled sample cannot decide a parameter.
fn surprise(probability: f64) -> f64 {
    -log(probability + 1e-3)
}

fn least<T>(candidates: impl Iterator<Item = (T, f64)>) -> T {
    candidates.min_by(|a, b| a.1.total_cmp(&b.1)).expect("no grid is empty").0
}

/// The value that this share of known samples falls below. Where unseen samples lie well below them, the line goes
/// halfway between the two, and spares the known.
fn line(known: impl Iterator<Item = f64>, share: f64, unseen: &[f64]) -> f64 {
    let low = quantile(known, share);
    low.min(low.midpoint(quantile(unseen.iter().copied(), 0.95)))
}

fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let sorted = values.sorted_by(f64::total_cmp).collect_vec();
    sorted.get((sorted.len() as f64 * share) as usize).copied().unwrap_or(0.0)
}
