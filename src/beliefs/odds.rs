//! The odds that soft beliefs give.

use std::{collections::BTreeMap, fmt};

use super::{Belief, Knowledge};

/// The natural log of the factor by which a belief multiplies the odds of what it is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Odds(pub f64);

impl Odds {
    /// For one variable before another, against the reverse. Without a belief of its own, the reverse has the rest.
    pub fn of_order(strength: f64, belief: f64, reverse: Option<f64>) -> Self {
        Self(2.0 * strength * (belief - reverse.unwrap_or(1.0 - belief)))
    }

    /// For an edge, against its absence.
    pub fn of_edge(strength: f64, belief: f64) -> Self {
        Self(strength * (2.0 * belief - 1.0))
    }
}

impl fmt::Display for Odds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let factor = match libm::exp(self.0.abs()) {
            ..1.005 => return f.write_str("even"),
            factor @ ..2.0 => format!("{factor:.2}"),
            factor @ ..100.0 => format!("{factor:.1}"),
            factor @ ..1e6 => format!("{factor:.0}"),
            _ => format!("10^{:.0}", self.0.abs() / std::f64::consts::LN_10),
        };
        write!(f, "{factor} to 1{}", if self.0 < 0.0 { " against" } else { "" })
    }
}

/// What the soft beliefs about one order or one edge come to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stance {
    /// The variable that is believed to be earlier, or the parent.
    pub from: usize,
    /// The variable that is believed to be later, or the child.
    pub to: usize,
    /// Whether it is about their order, and not about the edge.
    pub is_about_order: bool,
    /// Its odds, which are never even.
    pub odds: Odds,
}

/// What the soft beliefs come to, one entry for each order and each edge that they favour or oppose.
pub fn stances(knowledge: &Knowledge) -> Vec<Stance> {
    let by_pair = |beliefs: &[Belief]| -> BTreeMap<_, _> {
        beliefs.iter().map(|each| ((each.from, each.to), each.belief)).collect()
    };
    let (orders, edges) = (by_pair(&knowledge.order), by_pair(&knowledge.edges));
    let orders = orders.iter().filter_map(|(&(from, to), &belief)| {
        let reverse = orders.get(&(to, from)).copied();
        let odds = Odds::of_order(knowledge.order_strength, belief, reverse);
        let (from, to) = if odds.0 > 0.0 { (from, to) } else { (to, from) };
        (odds.0 > 0.0 || reverse.is_none()).then_some(Stance {
            from,
            to,
            is_about_order: true,
            odds: Odds(odds.0.abs()),
        })
    });
    let edges = edges.into_iter().map(|((from, to), belief)| Stance {
        from,
        to,
        is_about_order: false,
        odds: Odds::of_edge(knowledge.edge_strength, belief),
    });
    orders.chain(edges).filter(|stance| stance.odds.0 != 0.0).collect()
}
