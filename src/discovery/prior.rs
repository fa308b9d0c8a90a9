//! Knowledge as log weights. Both of the paper's priors are products over pairs, and their partition functions cancel.

use serde::{Deserialize, Serialize};

use super::{Knowledge, ParentPrior, subsets::choose};
use crate::beliefs::{Odds, stances};

/// The prior on the parent sets of one child (Eq. 7), with its hard knowledge.
#[derive(Clone, Serialize, Deserialize)]
pub struct ParentWeights {
    by_size: Vec<f64>,
    /// What each variable adds as a parent. It is −∞ for one that cannot be.
    by_parent: Vec<f64>,
    pub required: Vec<usize>,
}

impl ParentWeights {
    /// The prior of every child.
    pub fn all(knowledge: &Knowledge, variables: usize, prior: ParentPrior, max_parents: usize) -> Vec<Self> {
        let by_size = (0..=max_parents).map(|size| match prior {
            ParentPrior::BySize => -libm::log(choose(variables - 1, size)),
            ParentPrior::Uniform => 0.0,
        });
        let neutral = Self { by_size: by_size.collect(), by_parent: vec![0.0; variables], required: Vec::new() };
        let mut all = vec![neutral; variables];
        for edge in &knowledge.edges {
            all[edge.to].by_parent[edge.from] = Odds::of_edge(knowledge.edge_strength, edge.belief).0;
        }
        let backwards = knowledge.precedences().map(|(earlier, later)| (later, earlier));
        let loops = (0..variables).map(|variable| (variable, variable));
        for (from, to) in knowledge.forbid.iter().copied().chain(backwards).chain(loops) {
            all[to].by_parent[from] = f64::NEG_INFINITY;
        }
        for &(from, to) in &knowledge.require {
            if !all[to].required.contains(&from) {
                all[to].required.push(from);
            }
        }
        all
    }

    pub fn variables(&self) -> usize {
        self.by_parent.len()
    }

    pub fn log_weight(&self, parents: impl Iterator<Item = usize> + Clone) -> f64 {
        if !self.required.iter().all(|&required| parents.clone().any(|parent| parent == required)) {
            return f64::NEG_INFINITY;
        }
        let (size, sum) = parents.fold((0, 0.0), |(size, sum), parent| (size + 1, sum + self.by_parent[parent]));
        self.by_size[size] + sum
    }

    /// What one more parent adds to the log weight of a set of some size, which holds the required ones.
    #[inline]
    pub fn log_gain(&self, size: usize, parent: usize) -> f64 {
        self.by_size[size + 1] - self.by_size[size] + self.by_parent[parent]
    }
}

/// The prior on orders (Eq. 12), with hard knowledge.
#[derive(Serialize, Deserialize)]
pub struct OrderWeights {
    variables: usize,
    /// The log odds that the row comes before the column, infinite where it is known. Empty without any knowledge.
    log_odds: Vec<f64>,
}

impl OrderWeights {
    pub fn new(knowledge: &Knowledge, variables: usize) -> Self {
        if !knowledge.speaks_of_order() && knowledge.require.is_empty() {
            return Self { variables, log_odds: Vec::new() };
        }
        let mut cells = vec![0.0; variables * variables];
        let orders = stances(knowledge).into_iter().filter(|stance| stance.is_about_order);
        let soft = orders.map(|stance| (stance.from, stance.to, stance.odds.0));
        for (from, to, log_odds) in soft.chain(knowledge.precedences().map(|(from, to)| (from, to, f64::INFINITY))) {
            (cells[from * variables + to], cells[to * variables + from]) = (log_odds, -log_odds);
        }
        Self { variables, log_odds: cells }
    }

    /// The log odds that `variable` comes before each other one, unless all orders are alike.
    pub fn log_odds(&self, variable: usize) -> Option<&[f64]> {
        self.log_odds.get(variable * self.variables..(variable + 1) * self.variables)
    }

    /// The log weight of a whole order.
    pub fn log_weight_of(&self, order: &[usize]) -> f64 {
        let row = |(place, &earlier): (usize, &usize)| {
            self.log_odds(earlier).map(|odds| order[place..].iter().map(|&later| odds[later].min(0.0)).sum::<f64>())
        };
        order.iter().enumerate().filter_map(row).sum()
    }

    /// The log weight of one variable coming before another: 0 if that is the likelier way, or else negative.
    pub fn log_weight(&self, earlier: usize, later: usize) -> f64 {
        self.log_odds(earlier).map_or(0.0, |odds| odds[later].min(0.0))
    }
}
