//! Which edges of a graph point the same way in every graph that has the same independences.

use std::collections::BTreeSet;

use itertools::Itertools;
use petgraph::{Direction::Incoming, algo::kosaraju_scc, graphmap::DiGraphMap};

/// The edges that some equivalent graph reverses (Chickering, 1995). Those on a cycle count as fixed.
pub fn reversible_edges(edges: impl Iterator<Item = (usize, usize)>) -> BTreeSet<(usize, usize)> {
    let graph: DiGraphMap<usize, ()> = edges.collect();
    let mut ranks = vec![0; graph.nodes().max().map_or(0, |last| last + 1)];
    let mut reversible = BTreeSet::new();
    // The components come children first.
    for (rank, component) in kosaraju_scc(&graph).into_iter().rev().enumerate() {
        component.iter().for_each(|&node| ranks[node] = rank);
        let [child] = component[..] else { continue };
        let parents = |node| graph.neighbors_directed(node, Incoming);
        let Some(last) = parents(child).max_by_key(|&parent| ranks[parent]) else { continue };
        let fixed = parents(last).filter(|&earlier| !reversible.contains(&(earlier, last))).collect_vec();
        let is_collider = parents(child).any(|parent| parent != last && !graph.contains_edge(parent, last));
        if !is_collider && fixed.iter().all(|&earlier| graph.contains_edge(earlier, child)) {
            reversible.extend(parents(child).filter(|parent| !fixed.contains(parent)).map(|parent| (parent, child)));
        }
    }
    reversible
}
