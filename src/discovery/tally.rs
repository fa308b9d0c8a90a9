//! From the probabilities of families to those of edges.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Edge, Estimate, LEAST_PROBABILITY, model::Model};

/// The edges that some family holds, numbered by child and then parent.
#[derive(Serialize, Deserialize)]
pub struct Edges {
    parents: Vec<usize>,
    /// Where each child's edges begin, and where the last one's end.
    starts: Vec<usize>,
}

impl Edges {
    pub fn of(model: &Model) -> Self {
        let mut edges = Self { parents: Vec::new(), starts: vec![0] };
        for families in &model.families {
            let mut held = vec![false; model.variables()];
            families.iter().flat_map(|(parents, _)| parents).for_each(|parent| held[parent] = true);
            edges.parents.extend(held.into_iter().positions(|held| held));
            edges.starts.push(edges.parents.len());
        }
        edges
    }

    pub fn len(&self) -> usize {
        self.parents.len()
    }

    /// The number of an edge, if some family holds it.
    pub fn position(&self, from: usize, to: usize) -> Option<usize> {
        Some(self.starts[to] + self.parents[self.starts[to]..self.starts[to + 1]].binary_search(&from).ok()?)
    }

    /// For each edge, the number of its reverse.
    pub fn reverses(&self) -> Vec<Option<usize>> {
        self.ends().map(|(from, to)| self.position(to, from)).collect()
    }

    fn ends(&self) -> impl Iterator<Item = (usize, usize)> {
        let runs = self.starts.iter().tuple_windows().enumerate();
        self.parents.iter().copied().zip(runs.flat_map(|(child, (start, end))| std::iter::repeat_n(child, end - start)))
    }

    /// A result's edges, from one estimate for each of these.
    pub fn list(&self, estimates: impl Iterator<Item = Estimate>) -> Vec<Edge> {
        let edges = self.ends().zip(estimates).map(|((from, to), estimate)| Edge {
            from,
            to,
            probability: estimate.probability.min(1.0),
            error: estimate.error.min(1.0),
        });
        edges.filter(|edge| edge.probability >= LEAST_PROBABILITY).sorted_by_key(|edge| edge.from).collect()
    }
}

/// A running sum of probabilities for each family.
pub struct Tally(Vec<Vec<f64>>);

impl Tally {
    pub fn new(model: &Model) -> Self {
        Self(model.families.iter().map(|families| vec![0.0; families.len()]).collect())
    }

    /// Adds one distribution over a child's families, which need not be normalised.
    pub fn add(&mut self, child: usize, shares: &[(usize, f64)]) {
        let (factor, sums) = (shares.iter().map(|(_, share)| share).sum::<f64>().recip(), &mut self.0[child]);
        shares.iter().for_each(|&(family, share)| sums[family] += share * factor);
    }

    /// The sum for each edge.
    pub fn by_edge(&self, model: &Model, edges: &Edges) -> Vec<f64> {
        let (mut sums, mut by_parent) = (Vec::with_capacity(edges.len()), vec![0.0; model.variables()]);
        for ((families, shares), (&start, &end)) in
            model.families.iter().zip(&self.0).zip(edges.starts.iter().tuple_windows())
        {
            for (family, share) in shares.iter().enumerate().filter(|(_, share)| **share > 0.0) {
                families.parents(family).for_each(|parent| by_parent[parent] += share);
            }
            sums.extend(edges.parents[start..end].iter().map(|&parent| std::mem::take(&mut by_parent[parent])));
        }
        sums
    }
}
