//! What is believed or known about order and edges before the data is seen.

use std::collections::{BTreeSet, VecDeque};

use petgraph::{
    algo::{kosaraju_scc, toposort},
    graphmap::DiGraphMap,
};
use serde::{Deserialize, Serialize};

/// A soft belief about two variables, given by their indices.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Belief {
    /// The earlier variable, or the parent.
    pub from: usize,
    /// The later variable, or the child.
    pub to: usize,
    /// From 0 to 1. At 0.5 it changes nothing.
    pub belief: f64,
}

/// Soft beliefs and hard constraints. Of two beliefs about the same thing, the later counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Knowledge {
    /// That `from` comes before `to`. The reverse gets the complement, unless it has a belief of its own.
    pub order: Vec<Belief>,
    /// That there is an edge from `from` to `to`. It says nothing of the reverse.
    pub edges: Vec<Belief>,
    /// λ: a belief of 1 against 0 gives odds of exp(2λ) for that order.
    pub order_strength: f64,
    /// λ′: a belief of 1 multiplies the odds of that edge by exp(λ′).
    pub edge_strength: f64,
    /// Pairs whose first always comes before their second.
    pub before: Vec<(usize, usize)>,
    /// Edges, as parent and child, that every graph has.
    pub require: Vec<(usize, usize)>,
    /// Edges, as parent and child, that no graph has.
    pub forbid: Vec<(usize, usize)>,
}

impl Default for Knowledge {
    fn default() -> Self {
        Self {
            order: Vec::new(),
            edges: Vec::new(),
            order_strength: 1.0,
            edge_strength: 1.0,
            before: Vec::new(),
            require: Vec::new(),
            forbid: Vec::new(),
        }
    }
}

/// Why some knowledge cannot hold.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Contradiction {
    /// Each of these variables must come before the next. The last is the first again.
    #[error("the hard knowledge holds a cycle: {}", .0.join(" → "))]
    Cycle(Vec<String>),
    /// An edge, as parent and child, is both required and forbidden.
    #[error("the edge {0} → {1} is both required and forbidden")]
    RequiredAndForbidden(String, String),
    /// A belief is outside 0 to 1.
    #[error("the belief about {0} and {1} must be from 0 to 1")]
    Belief(String, String),
    /// A strength is out of range.
    #[error("the strength of beliefs must be from 0 to 10,000")]
    Strength,
    /// An index is past the last variable.
    #[error("the knowledge names variable number {0}, which does not exist")]
    UnknownVariable(usize),
}

impl Knowledge {
    /// Refuses knowledge that no graph on these variables can obey, in time about linear in its size.
    ///
    /// Soft beliefs may contradict each other freely.
    pub fn check(&self, names: &[String]) -> Result<(), Contradiction> {
        let beliefs = || self.order.iter().chain(&self.edges);
        let pairs = beliefs().map(|belief| (belief.from, belief.to)).chain(self.precedences());
        let last = pairs.chain(self.forbid.iter().copied()).map(|(from, to)| from.max(to)).max();
        if let Some(index) = last.filter(|&index| index >= names.len()) {
            return Err(Contradiction::UnknownVariable(index));
        }
        if ![self.order_strength, self.edge_strength].iter().all(|strength| (0.0..=1e4).contains(strength)) {
            return Err(Contradiction::Strength);
        }
        if let Some(wrong) = beliefs().find(|belief| !(0.0..=1.0).contains(&belief.belief)) {
            return Err(Contradiction::Belief(names[wrong.from].clone(), names[wrong.to].clone()));
        }
        let required: BTreeSet<_> = self.require.iter().collect();
        if let Some(&(from, to)) = self.forbid.iter().find(|edge| required.contains(edge)) {
            return Err(Contradiction::RequiredAndForbidden(names[from].clone(), names[to].clone()));
        }
        match self.sort(names.len()) {
            Ok(_) => Ok(()),
            Err(cycle) => Err(Contradiction::Cycle(cycle.into_iter().map(|index| names[index].clone()).collect())),
        }
    }

    /// Whether anything is said about order, which `dag-mcmc` cannot take.
    pub fn speaks_of_order(&self) -> bool {
        !self.before.is_empty() || (self.order_strength > 0.0 && self.order.iter().any(|order| order.belief != 0.5))
    }

    /// The pairs whose order is fixed. A required edge fixes it too.
    pub(crate) fn precedences(&self) -> impl Iterator<Item = (usize, usize)> {
        self.before.iter().chain(&self.require).copied()
    }

    /// For each variable, those that it directly must precede.
    pub(crate) fn successors(&self, variables: usize) -> Vec<Vec<usize>> {
        let mut successors = vec![Vec::new(); variables];
        self.precedences().for_each(|(from, to)| successors[from].push(to));
        successors
    }

    /// An order that obeys the hard knowledge, or else a short cycle.
    pub(crate) fn sort(&self, variables: usize) -> Result<Vec<usize>, Vec<usize>> {
        let mut graph = DiGraphMap::<usize, ()>::new();
        (0..variables).rev().for_each(|variable| _ = graph.add_node(variable));
        graph.extend(self.precedences());
        toposort(&graph, None).map_err(|_| {
            let is_cycle = |part: &Vec<usize>| part.len() > 1 || graph.contains_edge(part[0], part[0]);
            let start = kosaraju_scc(&graph).into_iter().filter(is_cycle).flatten().min();
            shortest_cycle(&self.successors(variables), start.expect("only a cycle stops the sort"))
        })
    }
}

/// The shortest cycle through `start`, which must lie on one.
fn shortest_cycle(successors: &[Vec<usize>], start: usize) -> Vec<usize> {
    let mut reached_from = vec![None; successors.len()];
    let mut queue = VecDeque::from([start]);
    while let Some(variable) = queue.pop_front() {
        for &next in &successors[variable] {
            if reached_from[next].is_none() {
                reached_from[next] = Some(variable);
                queue.push_back(next);
            }
        }
    }
    let back = std::iter::successors(reached_from[start], |&variable| reached_from[variable]);
    let mut cycle: Vec<_> = [start].into_iter().chain(back.take_while(|&variable| variable != start)).collect();
    cycle.push(start);
    cycle.reverse();
    cycle
}
