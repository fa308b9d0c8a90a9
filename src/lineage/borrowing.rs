//! Code that a version has from somewhere other than its parents.

use std::cmp::Reverse;

use itertools::Itertools;
use petgraph::{
    graphmap::DiGraphMap,
    visit::{Dfs, Reversed, Walker},
};
use serde::{Deserialize, Serialize};

use super::{Case, Estimate, overlap::Grain};
use crate::sample::View;

/// The views in which borrowing is looked for. The first that a version has is used.
const VIEWS: [View; 4] = [View::Functions, View::Blocks, View::Behaviour, View::Given];
/// Fewer attributes than this can agree by chance.
const FEWEST: u32 = 3;
/// The source must have one in this many of the attributes that the version gained.
const ONE_IN: u32 = 3;

/// Much of what a version gained was already in an earlier one that is not its ancestor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Borrowing {
    /// The version that had it first.
    pub from: usize,
    /// The version that gained it.
    pub to: usize,
    /// The view that was compared.
    pub view: View,
    /// How many attributes it gained that the other has.
    pub borrowed: u32,
    /// How many it gained in all.
    pub gained: u32,
}

/// The best source, if any, of what each version gained over its likely parents.
pub fn borrowings(case: &Case, estimate: &Estimate) -> Vec<Borrowing> {
    let graph: DiGraphMap<usize, ()> = estimate.edges_at(0.5).map(|edge| (edge.from, edge.to)).collect();
    let of = |child: usize| {
        let views = VIEWS.iter().filter(|&&view| !case.survey.overlap.is_mixed(view));
        let sets = views.filter_map(|&view| Some((view, case.survey.catalogue.sets.get(&(view, Grain::Plain))?)));
        let (view, sets) = { sets }.find(|(_, sets)| sets.members.contains_key(&child))?;
        let mut gains = sets.members[&child].clone();
        let parents = graph.neighbors_directed(child, petgraph::Incoming).collect_vec();
        for parent in &parents {
            gains = gains.without(sets.members.get(parent)?);
        }
        let gained = Some(gains.len()).filter(|&gained| gained >= FEWEST)?;
        let mut in_line = vec![false; case.dates.len()];
        let ancestors = Dfs::new(Reversed(&graph), child).iter(Reversed(&graph));
        ancestors.chain(Dfs::new(&graph, child).iter(&graph)).for_each(|version| in_line[version] = true);
        // Without dates, nothing tells who borrowed from whom.
        let is_earlier = |other: usize| case.is_dated_before(other, child);
        let sources =
            sets.members.iter().filter(|&(&other, _)| !parents.is_empty() && !in_line[other] && is_earlier(other));
        let counts = sources.map(|(&other, set)| (gains.shared_with(set), Reverse(case.dates[other]), other));
        let (borrowed, _, from) = counts.max().filter(|&(count, ..)| count >= FEWEST && count * ONE_IN >= gained)?;
        Some(Borrowing { from, to: child, view, borrowed, gained })
    };
    graph.nodes().sorted().filter_map(of).collect()
}
