//! The instance-based model (section 5.2): partial matching and blending, first for families and then for tasks.

use itertools::Itertools;
use libm::log;

use super::Prediction;
use crate::identify::{
    Settings,
    library::Query,
    memory::{Memory, evenly, softmax},
};

/// Each instance of the second stage costs a retrieval from all of the first, so a large library stores only some.
const MOST_STORED: usize = 1_000;
/// A family this improbable changes no cosine visibly.
const NEGLIGIBLE: f64 = 1e-6;

pub(in crate::identify) struct TwoStages {
    noise: f64,
    penalty: f64,
    /// Chunks whose tasks are known, each with the distribution over families that it was given, scaled to length 1.
    stored: Vec<(usize, Vec<(usize, f64)>)>,
}

impl TwoStages {
    pub fn new(memory: &Memory, settings: &Settings) -> Self {
        let library = memory.library;
        let mut model = Self { noise: settings.instance_noise, penalty: settings.mismatch_penalty, stored: Vec::new() };
        let with_tasks = memory.chunks().filter(|&chunk| library.chunks[chunk].task_set.is_some()).collect_vec();
        let one_of_each =
            with_tasks.iter().unique_by(|&&chunk| (library.chunks[chunk].family, library.chunks[chunk].task_set));
        let mut base_levels = base_levels(memory);
        for chunk in one_of_each.copied().merge(evenly(&with_tasks, MOST_STORED)).dedup() {
            let family = library.chunks[chunk].family;
            // Without itself, a family's only sample would teach that its tasks follow from other families.
            if memory.family_counts[family] == 1 {
                model.stored.push((chunk, vec![(family, 1.0)]));
                continue;
            }
            let others = memory.strengths[chunk] * (1.0 - 1.0 / f64::from(memory.counts[chunk]));
            let own = std::mem::replace(&mut base_levels[chunk], log(others));
            let families = unit(memory.families(&model.retrieve(&base_levels, &library.query_of(chunk))));
            base_levels[chunk] = own;
            model
                .stored
                .push((chunk, families.into_iter().enumerate().filter(|(_, part)| *part > NEGLIGIBLE).collect()));
        }
        model
    }

    pub fn predict(&self, memory: &Memory, query: &Query) -> Prediction {
        let base_levels = base_levels(memory);
        let shares = self.retrieve(&base_levels, query);
        let families = memory.families(&shares);

        let probe = unit(families.clone());
        let matches = self.stored.iter().map(|(chunk, stored)| {
            self.activation(base_levels[*chunk], stored.iter().map(|(family, part)| probe[*family] * part).sum())
        });
        // What the first stage gave to chunks with unknown tasks stays with the base rates.
        let known: f64 = (memory.library.chunks.iter().zip(&shares))
            .filter_map(|(chunk, share)| chunk.task_set.and(Some(share)))
            .sum();
        let mut second = vec![0.0; shares.len()];
        self.stored.iter().zip(softmax(matches)).for_each(|((chunk, _), share)| second[*chunk] = known * share);
        Prediction { shares, families, tasks: memory.tasks(&second), tests: Vec::new(), is_familiar: None }
    }

    /// Each chunk's probability of being retrieved.
    fn retrieve(&self, base_levels: &[f64], query: &Query) -> Vec<f64> {
        let chunks = base_levels.iter().zip(query.similarities.iter());
        softmax(chunks.map(|(base_level, similarity)| self.activation(*base_level, f64::from(*similarity))))
    }

    fn activation(&self, base_level: f64, similarity: f64) -> f64 {
        (base_level - self.penalty * (1.0 - similarity)) / self.noise
    }
}

fn base_levels(memory: &Memory) -> Vec<f64> {
    memory.strengths.iter().map(|&strength| log(strength)).collect()
}

fn unit(vector: Vec<f64>) -> Vec<f64> {
    let length = vector.iter().map(|part| part * part).sum::<f64>().sqrt();
    vector.into_iter().map(|part| part / length).collect()
}
