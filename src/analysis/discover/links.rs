//! The pairs that a result joins, each with its direction if that is settled.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Discovery, figures::adjacent_pairs};
use crate::{acyclic::Acyclic, beliefs::reversible_edges, discovery::Estimate};

/// The share of a link's probability that settles its direction.
const SETTLED: f64 = 0.8;
/// The same without beliefs, for an edge that an equivalent graph reverses. The sum over orders leans away from hubs,
/// and that is no evidence.
const SETTLED_AMONG_EQUALS: f64 = 0.99;

/// Two variables that are joined, in their likelier direction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    /// The likelier parent.
    pub from: usize,
    /// The likelier child.
    pub to: usize,
    /// The probability of that direction.
    pub edge: Estimate,
    /// The probability of either.
    pub either_way: Estimate,
    /// Whether it is drawn as an arrow.
    pub is_directed: bool,
}

impl Link {
    /// The probability of what is drawn.
    pub fn probability(&self) -> f64 {
        if self.is_directed { self.edge.probability } else { self.either_way.probability }
    }
}

impl Discovery {
    /// Every link, the most probable first. One that reaches the threshold only in both directions together is
    /// undirected, and so is one whose direction is not settled.
    pub fn links(&self, threshold: f64) -> Vec<Link> {
        let posterior = &self.posterior;
        let reversible =
            if self.setup.priors.is_empty() { reversible_edges(posterior.best.edges()) } else { BTreeSet::new() };
        let link = |(from, to): (usize, usize)| {
            let (edge, either_way) = (posterior.edge(from, to), posterior.adjacency(from, to));
            let is_reversible = reversible.contains(&(from, to)) || reversible.contains(&(to, from));
            let is_settled =
                edge.probability >= either_way.probability * if is_reversible { SETTLED_AMONG_EQUALS } else { SETTLED };
            let is_directed = is_settled && (edge.probability >= threshold || either_way.probability < threshold);
            Link { from, to, edge, either_way, is_directed }
        };
        adjacent_pairs(posterior).into_iter().map(link).collect()
    }

    /// The links that reach a threshold.
    pub fn links_at(&self, threshold: f64) -> Vec<Link> {
        self.links(threshold).into_iter().take_while(|link| link.either_way.probability >= threshold).collect()
    }

    /// Those links as each variable's parents, and the arrows that were left out because they close a cycle with more
    /// probable ones. An undirected link points as in the best graph where it can, so that it makes no new collider.
    pub fn dag_at(&self, threshold: f64) -> (Vec<Vec<usize>>, Vec<Link>) {
        let (mut graph, mut parents, mut left_out) =
            (Acyclic::default(), vec![Vec::new(); self.posterior.names.len()], Vec::new());
        let links = self.links_at(threshold).into_iter();
        for link in links.sorted_by(|one, other| {
            (other.is_directed.cmp(&one.is_directed)).then(other.probability().total_cmp(&one.probability()))
        }) {
            let mut ways = vec![(link.from, link.to)];
            if !link.is_directed {
                let is_best_reversed =
                    self.posterior.best.parents.get(link.from).is_some_and(|best| best.contains(&link.to));
                ways.insert(usize::from(!is_best_reversed), (link.to, link.from));
            }
            match ways.into_iter().find(|&(from, to)| graph.add(from, to)) {
                Some((from, to)) => parents[to].push(from),
                None => left_out.push(link),
            }
        }
        parents.iter_mut().for_each(|parents| parents.sort_unstable());
        (parents, left_out)
    }
}
