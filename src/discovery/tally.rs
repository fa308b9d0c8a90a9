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
        for (families, satellites) in model.families.iter().zip(&model.satellites) {
            let mut held = vec![false; model.variables()];
            let further = (0..satellites.len()).flat_map(|satellite| satellites.further(satellite));
            families.iter().flat_map(|(parents, _)| parents).chain(further).for_each(|parent| held[parent] = true);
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
pub struct Tally<'a> {
    model: &'a Model,
    /// By child. A satellite counts for its base.
    listed: Vec<Vec<f64>>,
    /// The further parents of satellites, with their probabilities, by child.
    further: Vec<Vec<(usize, f64)>>,
}

impl<'a> Tally<'a> {
    pub fn new(model: &'a Model) -> Self {
        let listed = model.families.iter().map(|families| vec![0.0; families.len()]).collect();
        Self { model, listed, further: vec![Vec::new(); model.variables()] }
    }

    /// Adds one distribution over a child's families, which need not be normalised.
    pub fn add(&mut self, child: usize, shares: &[(usize, f64)]) {
        let factor = shares.iter().map(|(_, share)| share).sum::<f64>().recip();
        for &(family, share) in shares {
            let (base, further) = self.model.parts(child, family);
            self.listed[child][base] += share * factor;
            further.for_each(|parent| self.further[child].push((parent, share * factor)));
        }
    }

    /// Each child's listed families whose sum is above `least`.
    pub fn above(&self, least: f64) -> Vec<Vec<usize>> {
        self.listed.iter().map(|sums| sums.iter().positions(|&sum| sum > least).collect()).collect()
    }

    /// The sum for each edge.
    pub fn by_edge(&self, edges: &Edges) -> Vec<f64> {
        let (mut sums, mut by_parent) = (Vec::with_capacity(edges.len()), vec![0.0; self.model.variables()]);
        for (child, (&start, &end)) in edges.starts.iter().tuple_windows().enumerate() {
            for (family, share) in self.listed[child].iter().enumerate().filter(|(_, share)| **share > 0.0) {
                self.model.families[child].parents(family).for_each(|parent| by_parent[parent] += share);
            }
            self.further[child].iter().for_each(|&(parent, share)| by_parent[parent] += share);
            sums.extend(edges.parents[start..end].iter().map(|&parent| std::mem::take(&mut by_parent[parent])));
        }
        sums
    }
}
