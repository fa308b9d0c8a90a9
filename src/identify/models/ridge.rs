//! Blending with learned weights: ridge regression on a sample's nearest neighbours.
//!
//! Plain blending weighs each instance by its own similarity, so twenty near-copies outvote one better match, and
//! what all samples share counts as much as what sets them apart. These weights are solved for together, which
//! discounts both. Solving among neighbours only keeps the cost of an answer the same for any library.

use itertools::Itertools;
use nalgebra::{DMatrix, DVector};
use rustc_hash::FxHashMap;

use crate::identify::{
    library::{Query, cosine},
    memory::Memory,
};

/// The solve is cubic in this, and more gain next to nothing.
const NEIGHBOURS: usize = 192;
/// How far the weights are drawn towards zero, for a chunk seen once.
const RIDGE: f64 = 0.1;

/// What memory brings up for a sample.
pub(super) struct Recall {
    /// Chunks, the nearest first, with their weights, which may be negative.
    pub neighbours: Vec<(usize, f64)>,
    /// The weights summed by family: about 1 for a sample just like that family's, and 0 for one unlike them.
    pub scores: Vec<f64>,
    /// The part of the sample that its neighbours leave unexplained, from 0 to 1. Read as a Gaussian process, the
    /// regression has this variance.
    pub novelty: f64,
}

impl Recall {
    pub fn new(memory: &Memory, query: &Query) -> Self {
        let similarity = |chunk: usize| query.similarities[chunk];
        let nearest = (memory.chunks().filter(|&chunk| similarity(chunk) > 0.0))
            .k_smallest_by(NEIGHBOURS, |&a, &b| similarity(b).total_cmp(&similarity(a)).then(a.cmp(&b)))
            .collect_vec();
        let targets = DVector::from_iterator(nearest.len(), nearest.iter().map(|&chunk| similarity(chunk).into()));
        let factor = gram(memory, query, &nearest).cholesky().expect("cosines with a ridge are positive definite");
        let weights = factor.solve(&targets);
        let neighbours = nearest.into_iter().zip(weights.iter().copied()).collect_vec();
        let mut scores = vec![0.0; memory.family_counts.len()];
        neighbours.iter().for_each(|&(chunk, weight)| scores[memory.library.chunks[chunk].family] += weight);
        Self { neighbours, scores, novelty: (1.0 - weights.dot(&targets)).max(0.0) }
    }

    /// How far the best score is above the second, or above zero.
    pub fn lead(&self) -> f64 {
        let mut best = self.scores.iter().copied().chain([0.0; 2]).k_largest_by(2, f64::total_cmp);
        best.next_tuple().map_or(0.0, |(first, second)| first - second)
    }
}

/// The cosines among chunks on the query's facets, with the ridge. Only the lower triangle is filled.
fn gram(memory: &Memory, query: &Query, chunks: &[usize]) -> DMatrix<f64> {
    let library = memory.library;
    // As rows of bits, two chunks are compared 64 attributes at a time. An attribute gets its bit from its second
    // holder.
    let mut rows = vec![Vec::<u64>::new(); chunks.len()];
    let mut set = |row: usize, bit: usize| {
        let length = rows[row].len().max(bit / 64 + 1);
        rows[row].resize(length, 0);
        rows[row][bit / 64] |= 1 << (bit % 64);
    };
    let (mut seen, mut bits) = (FxHashMap::<u32, (usize, Option<usize>)>::default(), 0);
    for (row, &chunk) in chunks.iter().enumerate() {
        let chunk = &library.chunks[chunk];
        let (attributes, facets) = (chunk.attributes.iter(), library.facets_against(chunk, &query.facets));
        for &attribute in attributes.filter(|&&attribute| facets[usize::from(library.facets[attribute as usize])]) {
            let (first, bit) = seen.entry(attribute).or_insert((row, None));
            if *first != row {
                let bit = *bit.get_or_insert_with(|| {
                    set(*first, bits);
                    bits += 1;
                    bits - 1
                });
                set(row, bit);
            }
        }
    }
    let sizes = chunks.iter().map(|&chunk| library.size_against(&library.chunks[chunk], &query.facets)).collect_vec();
    DMatrix::from_fn(chunks.len(), chunks.len(), |row, column| match row.cmp(&column) {
        std::cmp::Ordering::Less => 0.0,
        std::cmp::Ordering::Equal => 1.0 + RIDGE / memory.strengths[chunks[row]],
        std::cmp::Ordering::Greater => {
            let shared = rows[row].iter().zip(&rows[column]).map(|(a, b)| (a & b).count_ones()).sum();
            cosine(shared, sizes[row], sizes[column])
        }
    })
}
