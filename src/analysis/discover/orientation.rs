//! Makes one DAG of arrows and of links whose direction is open.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Link;
use crate::acyclic::Acyclic;

/// A remark names no more than this many edges.
const MOST_NAMED: usize = 12;

/// A DAG, and where it had to depart from the links that it was made of.
#[derive(Clone, Debug, PartialEq)]
pub struct Orientation {
    /// Each variable's parents, ascending.
    pub parents: Vec<Vec<usize>>,
    /// The links that were drawn without an arrow, each as the parent and the child that it became.
    pub chosen: Vec<(usize, usize)>,
    /// The arrows that close a cycle with more probable ones.
    pub left_out: Vec<Link>,
    /// The variables at which a chosen direction had to make a collider of two parents that are not joined.
    pub new_colliders: Vec<usize>,
    names: Vec<String>,
}

impl Orientation {
    /// Its edges, as parent and child.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        let families = self.parents.iter().enumerate();
        families.flat_map(|(child, parents)| parents.iter().map(move |&parent| (parent, child)))
    }

    /// For a view that draws no arrow at all.
    pub(super) fn count_all_as_chosen(&mut self) {
        self.chosen = self.edges().collect();
    }

    /// What was chosen and what was left out, a sentence each.
    pub fn remarks(&self) -> Vec<String> {
        let names = &self.names;
        let mut remarks = Vec::new();
        if !self.chosen.is_empty() {
            let chosen = listed(self.chosen.iter().map(|&(from, to)| format!("{} → {}", names[from], names[to])));
            remarks.push(format!("A network needs arrows, so each link without one was given a direction: {chosen}."));
        }
        if !self.new_colliders.is_empty() {
            let colliders = listed(self.new_colliders.iter().map(|&variable| names[variable].clone()));
            remarks.push(format!("That makes a collider which the graph did not show, at {colliders}."));
        }
        let left_out = listed(self.left_out.iter().map(|link| link.words(names)));
        match self.left_out.len() {
            0 => {}
            1 => remarks.push(format!("{left_out} is left out: it closes a cycle with more probable edges.")),
            _ => remarks.push(format!("{left_out} are left out: each closes a cycle with more probable edges.")),
        }
        remarks
    }
}

fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    let others = items.len().saturating_sub(MOST_NAMED);
    let named = items.take(MOST_NAMED).join(", ");
    if others == 0 { named } else { format!("{named} and {others} more") }
}

/// The arrows among some links: those that make no cycle, and those that close one with more probable arrows.
pub(super) fn acyclic_arrows(links: &[Link]) -> (Vec<Link>, Vec<Link>) {
    let arrows = links.iter().filter(|link| link.is_directed);
    let arrows = arrows.sorted_by(|one, other| other.probability().total_cmp(&one.probability()));
    let mut graph = Acyclic::default();
    arrows.partition(|link| graph.add(link.from, link.to))
}

/// Keeps the arrows, and directs the other links as Dor and Tarsi (1992) do: it takes away one variable at a time that
/// has no arrow out, and points that variable's open links at it. This makes no new collider if any DAG can avoid one.
pub(super) fn orient(names: &[String], links: &[Link]) -> Orientation {
    let (arrows, left_out) = acyclic_arrows(links);
    let mut remaining = Remaining(vec![Neighbours::default(); names.len()]);
    for link in arrows.iter().chain(links.iter().filter(|link| !link.is_directed)) {
        remaining.join(link);
    }
    let mut orientation = Orientation {
        parents: vec![Vec::new(); names.len()],
        chosen: Vec::new(),
        left_out,
        new_colliders: Vec::new(),
        names: names.to_vec(),
    };
    let mut costs = (0..names.len()).map(|variable| remaining.cost_as_sink(variable)).collect_vec();
    while let Some((cost, sink)) = costs.iter().zip(0..).filter_map(|(cost, variable)| Some(((*cost)?, variable))).min()
    {
        let Neighbours { all, open, .. } = remaining.remove(sink);
        orientation.chosen.extend(open.iter().map(|&parent| (parent, sink)));
        orientation.new_colliders.extend((cost.colliders > 0).then_some(sink));
        costs[sink] = None;
        for &neighbour in &all {
            costs[neighbour] = remaining.cost_as_sink(neighbour);
        }
        orientation.parents[sink] = all.into_iter().collect();
    }
    orientation.chosen.sort_unstable();
    orientation
}

/// The variables that one variable is still joined to.
#[derive(Clone, Default)]
struct Neighbours {
    all: BTreeSet<usize>,
    /// Those that an arrow leads to.
    children: BTreeSet<usize>,
    /// Those whose link has no arrow.
    open: BTreeSet<usize>,
    /// Those of the open ones that are the likelier child.
    likelier_children: BTreeSet<usize>,
}

/// What it costs to point a variable's open links at it. The first field counts most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    /// The open links that would make a collider with a parent that their other end is not joined to.
    colliders: usize,
    /// The open links that would point in their less likely direction.
    reversals: usize,
}

/// The part of the graph that is not yet directed.
struct Remaining(Vec<Neighbours>);

impl Remaining {
    fn join(&mut self, &Link { from, to, is_directed, .. }: &Link) {
        self.0[from].all.insert(to);
        self.0[to].all.insert(from);
        if is_directed {
            self.0[from].children.insert(to);
        } else {
            self.0[from].open.insert(to);
            self.0[to].open.insert(from);
            self.0[from].likelier_children.insert(to);
        }
    }

    fn remove(&mut self, variable: usize) -> Neighbours {
        let removed = std::mem::take(&mut self.0[variable]);
        for &neighbour in &removed.all {
            let Neighbours { all, children, open, likelier_children } = &mut self.0[neighbour];
            for set in [all, children, open, likelier_children] {
                set.remove(&variable);
            }
        }
        removed
    }

    /// A variable with an arrow out cannot be a sink, and has no cost.
    fn cost_as_sink(&self, variable: usize) -> Option<Cost> {
        let Neighbours { all, children, open, likelier_children } = &self.0[variable];
        if !children.is_empty() {
            return None;
        }
        let collides =
            |&&parent: &&usize| all.iter().any(|other| *other != parent && !self.0[parent].all.contains(other));
        Some(Cost { colliders: open.iter().filter(collides).count(), reversals: likelier_children.len() })
    }
}
