//! The pairs that a result joins, each with its direction if that is settled.

use super::{Discovery, figures::adjacent_pairs};
use crate::{
    beliefs::{favoured_directions, reversible_edges},
    discovery::{Estimate, Posterior},
    table::Names,
};

/// The share of a link's probability that settles its direction.
const SETTLED: f64 = 0.8;
/// The same for an edge that an equivalent graph reverses, unless a belief favours that direction. The sum over orders
/// leans away from hubs, and that is no evidence.
const SETTLED_AMONG_EQUALS: f64 = 0.99;

/// Two variables that are joined. If they are listed once, it is in their likelier direction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    /// The parent.
    pub from: usize,
    /// The child.
    pub to: usize,
    /// The probability of that direction.
    pub edge: Estimate,
    /// The probability of either.
    pub either_way: Estimate,
    /// Whether it is drawn as an arrow.
    pub is_directed: bool,
}

impl Link {
    pub(super) fn arrow(posterior: &Posterior, from: usize, to: usize) -> Self {
        Self { from, to, edge: posterior.edge(from, to), either_way: posterior.adjacency(from, to), is_directed: true }
    }

    /// The probability of what is drawn, with its error.
    pub fn estimate(&self) -> Estimate {
        if self.is_directed { self.edge } else { self.either_way }
    }

    /// The probability of what is drawn.
    pub fn probability(&self) -> f64 {
        self.estimate().probability
    }

    pub(super) fn words(&self, names: &[String]) -> String {
        format!("{} {} {}", names[self.from], if self.is_directed { "→" } else { "—" }, names[self.to])
    }
}

impl Discovery {
    /// Every link down to `floor`, the most probable first. One that reaches the threshold only in both directions together is
    /// undirected, and so is one whose direction is not settled.
    pub(super) fn links(&self, threshold: f64, floor: f64) -> Vec<Link> {
        let posterior = &self.posterior;
        let variables = Names::new(&posterior.names);
        let knowledge = self.setup.knowledge(|name| variables.position(name));
        let reversible = reversible_edges(posterior.best.edges());
        let favoured = favoured_directions(&posterior.best.parents, &reversible, &knowledge);
        let link = |(from, to): (usize, usize)| {
            let link = Link::arrow(posterior, from, to);
            let (edge, either_way) = (link.edge.probability, link.either_way.probability);
            let is_reversible = reversible.contains(&(from, to)) || reversible.contains(&(to, from));
            let bar = if is_reversible && !favoured.contains(&(from, to)) { SETTLED_AMONG_EQUALS } else { SETTLED };
            let is_settled = edge >= bar * either_way;
            Link { is_directed: is_settled && (edge >= threshold || either_way < threshold), ..link }
        };
        adjacent_pairs(posterior, floor).into_iter().map(link).collect()
    }
}
