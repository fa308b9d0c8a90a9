//! Where the larger moves are made: mostly on the edges about which the chains disagree.
//!
//! It follows from earlier rounds and not from a chain's state, so the moves stay Gibbs steps.

use itertools::Itertools;
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use crate::discovery::{Edge, Posterior, logs};

/// The chains are stuck if an edge's error is that of tossing a coin only once in so many samples.
const STUCK: f64 = 25.0;

/// Those of each child's listed families that have mattered, ascending.
pub type Familiar = Vec<Vec<usize>>;

/// What the earlier rounds have found.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Focus {
    /// Those that are not faint, by parent.
    edges: Vec<Edge>,
    weights: Vec<f64>,
    is_stuck: bool,
    /// To any chain, in any round.
    pub familiar: Familiar,
}

impl Focus {
    /// Favours the edges on which the chains disagree, and then those that are likely.
    pub fn turn_to(&mut self, estimate: &Posterior) {
        self.edges = estimate.edges.iter().filter(|edge| edge.probability > 0.02).copied().collect();
        let weigh = |edge: &Edge| edge.error.min(0.1) * edge.error.min(0.1) + 1e-6 * edge.probability;
        self.weights = self.edges.iter().map(weigh).collect();
        self.is_stuck = estimate.largest_error().powi(2) * estimate.samples as f64 > STUCK / 4.0;
    }

    /// Adds to the familiar families.
    pub fn meet(&mut self, families: &Familiar) {
        self.familiar.resize(families.len(), Vec::new());
        for (known, met) in self.familiar.iter_mut().zip(families) {
            *known = known.iter().merge(met).dedup().copied().collect();
        }
    }

    /// Whether the chains seem to be in different modes.
    pub fn is_stuck(&self) -> bool {
        self.is_stuck
    }

    /// Draws a connected cluster of at most `size`.
    pub fn cluster(&self, variables: usize, size: usize, rng: &mut impl Rng) -> Vec<usize> {
        let (mut cluster, mut inside, mut weights) = (Vec::new(), vec![false; variables], self.weights.clone());
        while cluster.len() < size && weights.iter().any(|&weight| weight > 0.0) {
            let Edge { from, to, .. } = self.edges[logs::draw(&weights, rng)];
            cluster.extend([from, to].into_iter().filter(|&end| !std::mem::replace(&mut inside[end], true)));
            for ((weight, &own), edge) in weights.iter_mut().zip(&self.weights).zip(&self.edges) {
                *weight = if inside[edge.from] != inside[edge.to] { own } else { 0.0 };
            }
        }
        cluster
    }

    /// Draws an edge, and marks its child with the likely descendants, or its parent with the likely ancestors.
    pub fn kin(&self, variables: usize, rng: &mut impl Rng) -> Vec<bool> {
        let (mut inside, mut next) = (vec![false; variables], vec![Vec::new(); variables]);
        let is_downward: bool = rng.random();
        let ends = |edge: &Edge| if is_downward { (edge.from, edge.to) } else { (edge.to, edge.from) };
        let Some((outside, first)) = self.edges.get(logs::draw(&self.weights, rng)).map(ends) else { return inside };
        for (near, far) in self.edges.iter().filter(|edge| rng.random::<f64>() < edge.probability).map(ends) {
            next[near].push(far);
        }
        let mut open = vec![first];
        while let Some(variable) = open.pop() {
            if variable != outside && !std::mem::replace(&mut inside[variable], true) {
                open.append(&mut next[variable]);
            }
        }
        inside
    }
}
