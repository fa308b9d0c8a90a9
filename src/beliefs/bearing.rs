//! Which directions the beliefs choose, among graphs that the data cannot tell apart.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{Knowledge, stances};

/// The directions of a DAG's reversible edges that the beliefs favour, each as a parent and a child. `parents` is the
/// DAG, and `reversible` is its [`reversible_edges`](super::reversible_edges).
///
/// A belief favours a direction if every equivalent graph that agrees with the belief has it. One that gives even
/// odds, as any soft belief does at a strength of 0, favours none.
pub fn favoured_directions(
    parents: &[Vec<usize>],
    reversible: &BTreeSet<(usize, usize)>,
    knowledge: &Knowledge,
) -> BTreeSet<(usize, usize)> {
    let class = Class::new(parents, reversible);
    let (orders, edges): (Vec<_>, Vec<_>) = stances(knowledge).into_iter().partition(|stance| stance.is_about_order);

    let orders = orders.iter().map(|stance| (stance.from, stance.to));
    let orders = orders.chain(knowledge.before.iter().copied()).chain(knowledge.require.iter().copied());
    let earlier = orders.map(|(earlier, later)| (later, earlier)).into_group_map();
    let mut pending = earlier.into_iter().flat_map(|(later, earlier)| class.edges_into(later, earlier)).collect_vec();

    let odds: BTreeMap<_, _> = edges.iter().map(|stance| ((stance.from, stance.to), stance.odds.0)).collect();
    let odds = |from, to| odds.get(&(from, to)).copied().unwrap_or(0.0);
    let both_ways = reversible.iter().flat_map(|&(from, to)| [(from, to), (to, from)]);
    pending.extend(both_ways.filter(|&(from, to)| odds(from, to) > odds(to, from)));
    let allowed = knowledge.forbid.iter().map(|&(from, to)| (to, from));
    pending.extend(allowed.filter(|&(from, to)| class.open[from].contains(&to)));

    // Meek's first rule: an arrow passes on through its child, or it would make a collider there.
    let mut favoured = BTreeSet::new();
    while let Some((from, to)) = pending.pop() {
        if favoured.insert((from, to)) {
            let onward = class.open[to].iter().filter(|&&next| next != from && !class.are_joined(from, next));
            pending.extend(onward.map(|&next| (to, next)));
        }
    }
    favoured
}

/// A DAG, with the edges that an equivalent graph reverses.
struct Class<'a> {
    parents: &'a [Vec<usize>],
    /// For each variable, the other ends of its reversible edges.
    open: Vec<Vec<usize>>,
}

impl<'a> Class<'a> {
    fn new(parents: &'a [Vec<usize>], reversible: &BTreeSet<(usize, usize)>) -> Self {
        let mut open = vec![Vec::new(); parents.len()];
        for &(from, to) in reversible {
            open[from].push(to);
            open[to].push(from);
        }
        Self { parents, open }
    }

    fn are_joined(&self, one: usize, other: usize) -> bool {
        self.parents[one].contains(&other) || self.parents[other].contains(&one)
    }

    /// The reversible edges that must point at `later`, or else a directed path would lead from it to one of `earlier`.
    fn edges_into(&self, later: usize, earlier: Vec<usize>) -> Vec<(usize, usize)> {
        let mut edges = Vec::new();
        if self.open[later].is_empty() {
            return edges;
        }
        let (mut pending, mut seen) = (earlier, BTreeSet::new());
        while let Some(variable) = pending.pop() {
            if !seen.insert(variable) {
                continue;
            }
            if self.open[later].contains(&variable) {
                edges.push((variable, later));
            } else if !self.are_joined(variable, later) {
                pending.extend(self.parents[variable].iter().chain(&self.open[variable]));
            }
        }
        edges
    }
}
