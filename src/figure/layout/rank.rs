//! Which edges shape the layout, and which row each node is in.

use std::collections::BTreeMap;

use itertools::Itertools;
use petgraph::{
    algo::toposort,
    graph::{DiGraph, NodeIndex},
    unionfind::UnionFind,
};

use super::simplex;
use crate::{
    acyclic::Acyclic,
    figure::{EdgeKind, Graph},
};

/// A pair whose two directions add up to this shapes the layout.
const LIKELY: f64 = 0.4;
/// So does one that reaches this, if nothing likelier joins its ends.
const POSSIBLE: f64 = 0.1;
/// At most this many pairs for each node, which bounds the time.
const DENSITY: usize = 3;

fn empty(count: usize) -> DiGraph<(), ()> {
    let mut graph = DiGraph::new();
    for _ in 0..count {
        graph.add_node(());
    }
    graph
}

/// The pairs that shape the layout, likeliest first, each in its likelier direction unless that closes a cycle.
pub(super) fn skeleton(graph: &Graph) -> Vec<(usize, usize)> {
    let mut pairs: BTreeMap<(usize, usize), [f64; 2]> = BTreeMap::new();
    for edge in graph.proper_edges() {
        let weight = match edge.kind {
            EdgeKind::Missing => LIKELY,
            EdgeKind::Borrowed => continue,
            _ => edge.weight,
        };
        if weight >= POSSIBLE / 2.0 {
            let pair = pairs.entry((edge.from.min(edge.to), edge.from.max(edge.to))).or_default();
            pair[usize::from(edge.from > edge.to)] += weight;
        }
    }
    let pairs = pairs.into_iter().map(|((a, b), [on, back])| (if on >= back { (a, b) } else { (b, a) }, on + back));
    let count = graph.nodes.len();
    let (mut acyclic, mut joined, mut links) = (Acyclic::default(), UnionFind::new(count), Vec::new());
    for ((from, to), weight) in pairs.sorted_by(|a, b| b.1.total_cmp(&a.1)) {
        let joins = weight >= POSSIBLE && joined.union(from, to);
        if joins || (weight >= LIKELY && links.len() < DENSITY * count) {
            links.extend([(from, to), (to, from)].into_iter().find(|&(from, to)| acyclic.add(from, to)));
        }
    }
    links
}

/// Each node's row: below its parents, with the edges as short as they can be.
pub(super) fn layered(count: usize, links: &[(usize, usize)]) -> Vec<usize> {
    let mut graph = empty(count);
    graph.extend_with_edges(links.iter().map(|&(from, to)| (NodeIndex::new(from), NodeIndex::new(to))));
    let mut ranks = vec![0; count];
    for node in toposort(&graph, None).expect("the skeleton has no cycle") {
        for child in graph.neighbors(node) {
            ranks[child.index()] = ranks[child.index()].max(ranks[node.index()] + 1);
        }
    }
    simplex::shorten(links, ranks)
}

/// Each node's row in order of time, and each row's first date. Nodes close in time share a row, unless they are
/// linked.
pub(super) fn by_time(graph: &Graph, links: &[(usize, usize)], ranks: &[usize]) -> (Vec<usize>, Vec<String>) {
    let seconds = |node: usize| graph.nodes[node].time.map(|time| time.as_second());
    let (earliest, latest) = (0..ranks.len()).filter_map(seconds).minmax().into_option().unwrap_or_default();
    let close = (latest - earliest) / 24;
    let linked = links.iter().flat_map(|&(from, to)| [(from, to), (to, from)]).into_group_map();
    let (mut rows, mut labels) = (vec![usize::MAX; ranks.len()], Vec::new());
    let mut start = None;
    for node in (0..ranks.len()).sorted_by_key(|&node| (seconds(node).unwrap_or(i64::MAX), ranks[node])) {
        let is_close = match (start, seconds(node)) {
            (Some(Some(start)), Some(time)) => time - start <= close,
            (Some(None), None) => true,
            _ => false,
        };
        if !is_close
            || linked.get(&node).is_some_and(|others| others.iter().any(|&other| rows[other] == labels.len() - 1))
        {
            start = Some(seconds(node));
            labels.push(
                graph.nodes[node].time.map_or("no date".to_owned(), |time| time.strftime("%Y-%m-%d").to_string()),
            );
        }
        rows[node] = labels.len() - 1;
    }
    (rows, labels)
}
