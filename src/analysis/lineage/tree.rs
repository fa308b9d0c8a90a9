//! One history to show, taken from the probabilities of all edges.

use itertools::Itertools;

use super::Lineage;
use crate::{
    acyclic::Acyclic,
    figure::lanes::Lanes,
    lineage::{Estimate, LEAST_EXPLAINED},
};

/// The parents of each version. It has no cycle.
#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    /// Those of each version, the likeliest first.
    pub parents: Vec<Vec<usize>>,
    /// Whether a version's parent is under the threshold.
    pub is_doubtful: Vec<bool>,
}

impl Tree {
    /// The edges that reach a threshold. A version that has none, and yet probably has a parent, gets its likeliest.
    pub fn new(estimate: &Estimate, threshold: f64) -> Self {
        let count = estimate.no_parent.len();
        let (mut tree, mut graph) =
            (Self { parents: vec![Vec::new(); count], is_doubtful: vec![false; count] }, Acyclic::default());
        let edges = estimate.edges_at(LEAST_EXPLAINED);
        for edge in edges.sorted_by(|one, other| other.probability.total_cmp(&one.probability)) {
            let is_found = edge.probability >= threshold;
            let is_needed = tree.parents[edge.to].is_empty() && estimate.no_parent[edge.to] < 0.5;
            if (is_found || is_needed) && graph.add(edge.from, edge.to) {
                tree.parents[edge.to].push(edge.from);
                tree.is_doubtful[edge.to] = !is_found;
            }
        }
        tree
    }

    /// A version's likeliest parent.
    pub fn parent(&self, version: usize) -> Option<usize> {
        self.parents[version].first().copied()
    }

    /// Its parent, that one's parent, and so on.
    pub fn ancestors(&self, version: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parent(version), |&next| self.parent(next))
    }

    /// A version and its descendants, in rising order.
    pub fn branch(&self, root: usize) -> Vec<usize> {
        let edges = self.parents.iter().enumerate().flat_map(|(child, all)| all.iter().map(move |&it| (it, child)));
        let (mut children, mut waiting, mut branch) = (edges.into_group_map(), vec![root], Vec::new());
        while let Some(version) = waiting.pop() {
            branch.push(version);
            waiting.extend(children.remove(&version).into_iter().flatten());
        }
        branch.into_iter().sorted().dedup().collect()
    }

    /// Its rows: family after family, and the unplaced last.
    pub fn lanes(&self, result: &Lineage) -> Lanes {
        let order = result.order.iter().copied().sorted_by_key(|&version| result.versions[version].family.is_none());
        Lanes::new(&order.collect_vec(), &self.parents)
    }
}
