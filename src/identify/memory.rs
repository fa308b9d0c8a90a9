//! The part of a library that a model may use: all of it for an answer, and less in tuning and evaluation.
//!
//! Models see known samples only through a [`Memory`], which is what keeps a test sample out of its own training.

use itertools::Itertools;

use super::library::{Chunk, Library, Query};

pub(super) struct Memory<'a> {
    pub library: &'a Library,
    pub members: Vec<usize>,
    /// For each chunk, how many of its presentations are in memory.
    pub counts: Vec<u32>,
    /// For each chunk, the exponential of its base-level activation. Without decay, that is its count.
    pub strengths: Vec<f64>,
    pub family_counts: Vec<u32>,
    pub family_strengths: Vec<f64>,
    /// For each task, the share that have it among the samples whose tasks are known.
    pub base_rates: Vec<f64>,
}

impl<'a> Memory<'a> {
    pub fn new(library: &'a Library, members: impl IntoIterator<Item = usize>) -> Self {
        let members = members.into_iter().collect_vec();
        let mean_presence =
            members.iter().map(|&member| library.members[member].presence).sum::<f64>() / members.len() as f64;
        let (chunks, families) = (library.chunks.len(), library.family_count);
        let mut memory = Self {
            library,
            members,
            counts: vec![0; chunks],
            strengths: vec![0.0; chunks],
            family_counts: vec![0; families],
            family_strengths: vec![0.0; families],
            base_rates: Vec::new(),
        };
        for member in memory.members.iter().map(|&member| &library.members[member]) {
            let (family, strength) = (library.chunks[member.chunk].family, member.presence / mean_presence);
            memory.counts[member.chunk] += 1;
            memory.strengths[member.chunk] += strength;
            memory.family_counts[family] += 1;
            memory.family_strengths[family] += strength;
        }
        let (sums, known) = memory.sum_tasks(memory.by_task_set(&memory.strengths));
        memory.base_rates = sums.iter().map(|sum| if known > 0.0 { sum / known } else { 0.0 }).collect();
        memory
    }

    pub fn whole(library: &'a Library) -> Self {
        Self::new(library, 0..library.members.len())
    }

    /// The same, without the members that `is_left_out`.
    pub fn without(&self, is_left_out: impl Fn(usize) -> bool) -> Self {
        Self::new(self.library, self.members.iter().copied().filter(|&member| !is_left_out(member)))
    }

    /// The chunks in memory.
    pub fn chunks(&self) -> impl Iterator<Item = usize> {
        self.counts.iter().positions(|&count| count > 0)
    }

    /// The cosine of the most similar chunk.
    pub fn best_similarity(&self, query: &Query) -> f64 {
        self.chunks().map(|chunk| query.similarities[chunk]).fold(0.0, f32::max).into()
    }

    /// Each chunk's share of an answer that knows nothing of the sample.
    pub fn prior_shares(&self) -> Vec<f64> {
        self.strengths.iter().map(|strength| strength / self.members.len() as f64).collect()
    }

    /// Each chunk's share of a distribution over families.
    pub fn spread(&self, families: &[f64]) -> Vec<f64> {
        let mut shares = vec![0.0; self.counts.len()];
        for chunk in self.chunks() {
            let family = self.library.chunks[chunk].family;
            shares[chunk] = families[family] * self.strengths[chunk] / self.family_strengths[family];
        }
        shares
    }

    /// Blends the chunks' families.
    pub fn families(&self, shares: &[f64]) -> Vec<f64> {
        let mut families = vec![0.0; self.library.family_count];
        self.library.chunks.iter().zip(shares).for_each(|(chunk, share)| families[chunk.family] += share);
        families.into_iter().map(|probability| probability.min(1.0)).collect()
    }

    /// Blends the chunks' tasks. A chunk whose tasks are unknown votes for the base rates, not for nothing.
    pub fn tasks(&self, shares: &[f64]) -> Vec<f64> {
        self.blend_tasks(self.by_task_set(shares))
    }

    /// A function that gives the tasks for a distribution over families, as [`Self::spread`] and [`Self::tasks`] would,
    /// without a pass over the chunks each time.
    pub fn tasks_of_families(&self) -> impl Fn(&[f64]) -> Vec<f64> {
        let parts = self.chunks().filter_map(|index| {
            let Chunk { family, task_set, .. } = self.library.chunks[index];
            Some(((family, task_set?), self.strengths[index] / self.family_strengths[family]))
        });
        let parts = parts.coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 + b.1)) } else { Err((a, b)) }).collect_vec();
        move |families| self.blend_tasks(parts.iter().map(|&((family, set), part)| (set, families[family] * part)))
    }

    /// The weights of the chunks whose tasks are known, each with its set of tasks.
    fn by_task_set(&self, weights: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        self.library.chunks.iter().zip(weights).filter_map(|(chunk, &weight)| Some((chunk.task_set?, weight)))
    }

    fn blend_tasks(&self, shares: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
        let (sums, known) = self.sum_tasks(shares);
        sums.iter().zip(&self.base_rates).map(|(sum, rate)| (sum + (1.0 - known) * rate).clamp(0.0, 1.0)).collect()
    }

    /// The weight on each task, and that on all the sets of tasks.
    fn sum_tasks(&self, weights: impl Iterator<Item = (usize, f64)>) -> (Vec<f64>, f64) {
        let mut by_set = vec![0.0; self.library.task_sets.len()];
        weights.for_each(|(set, weight)| by_set[set] += weight);
        let mut sums = vec![0.0; self.library.task_count];
        for (set, weight) in self.library.task_sets.iter().zip(&by_set) {
            set.iter().for_each(|&task| sums[task] += weight);
        }
        (sums, by_set.iter().sum())
    }
}

/// The Boltzmann distribution of activations. Minus infinity stands for what cannot be retrieved.
pub(super) fn softmax(activations: impl IntoIterator<Item = f64>) -> Vec<f64> {
    /// Below this, a term is lost in the rounding of the sum.
    const NEGLIGIBLE: f64 = -40.0;
    let mut values = activations.into_iter().collect_vec();
    let highest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    for value in &mut values {
        *value = if *value - highest > NEGLIGIBLE { libm::exp(*value - highest) } else { 0.0 };
    }
    let total = values.iter().sum::<f64>().max(1.0);
    values.iter_mut().for_each(|value| *value /= total);
    values
}

/// The index of the first of the highest values.
pub(super) fn highest(values: &[f64]) -> usize {
    values.iter().position_min_by(|a, b| b.total_cmp(a)).unwrap_or(0)
}

/// At most `most` items, at even steps.
pub(super) fn evenly<T: Copy>(items: &[T], most: usize) -> impl Iterator<Item = T> {
    let count = items.len().min(most) as u64;
    (0..count).map(move |step| items[((2 * step + 1) * items.len() as u64 / (2 * count)) as usize])
}
