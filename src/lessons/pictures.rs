//! The figures of lessons 1, 2, 3, 5 and 6.

use itertools::Itertools;

use super::ROWS;
use crate::{
    discovery::Posterior,
    figure::{Arrangement, Axis, Edge, EdgeKind, Graph, Guide, Node, Plot, Point, Series},
    network::{Answer, Evidence, Network, asia},
};

/// An edge this probable counts as found, as in the paper's Eq. 14.
pub(super) const FOUND: f64 = 0.5;
/// A direction is settled once it has this share of a link's probability.
const SETTLED: f64 = 0.9;
/// A graph with more edges than this has no room for a number on each.
const MOST_NUMBERED: usize = 12;
/// Asia's variables are this many times as far apart as they need to be, to leave room for numbers between them.
const SPREAD: f64 = 1.6;
const ASIA: [(f64, usize); 8] = [(0.0, 0), (0.0, 1), (1.5, 0), (1.0, 1), (2.0, 1), (0.5, 2), (0.0, 3), (1.5, 3)];

/// Asia with a bar for each state, and its variables named in full.
pub fn clinic(evidence: &Evidence, answer: Option<&Answer>) -> Graph {
    let mut graph = asia::network().graph(evidence, answer);
    for (node, meaning) in graph.nodes.iter_mut().zip(asia::meanings()) {
        node.label = format!("{meaning} ({})", node.label);
    }
    Graph { title: "The Asia network".to_owned(), arrangement: Arrangement::Fixed(ASIA.into()), ..graph }
}

/// Asia with a bar for each state, when some are seen and some are set.
pub fn intervention(seen: &Evidence, set: &Evidence, answer: Option<&Answer>) -> Graph {
    Graph { arrangement: Arrangement::Fixed(ASIA.into()), ..asia::network().graph_after(set, seen, answer) }
}

/// Asia's variables without edges.
pub fn stage() -> Graph {
    let arrangement = Arrangement::Fixed(ASIA.map(|(column, row)| (SPREAD * column, row)).into());
    Graph { nodes: asia::network().names().into_iter().map(Node::new).collect(), arrangement, ..Graph::default() }
}

/// Whether an edge is true, reversed or false.
pub(super) fn kind(network: &Network, from: usize, to: usize) -> EdgeKind {
    let has = |parent: usize, child: usize| network.variables()[child].parents.contains(&parent);
    match (has(from, to), has(to, from)) {
        (true, _) => EdgeKind::True,
        (_, true) => EdgeKind::Reversed,
        _ => EdgeKind::False,
    }
}

fn marked(network: &Network, from: usize, to: usize, weight: f64) -> Edge {
    Edge { kind: kind(network, from, to), label: format!("{weight:.2}"), ..Edge::new(from, to, weight) }
}

/// Adds the true edges that were found in neither direction, each with the probability that the found ones show.
fn with_missed(
    network: &Network,
    probability: impl Fn(usize, usize) -> f64,
    found: impl Iterator<Item = Edge>,
) -> Vec<Edge> {
    let mut edges = found.collect_vec();
    for (from, to) in network.edges() {
        if !edges.iter().any(|edge| [(from, to), (to, from)].contains(&(edge.from, edge.to))) {
            edges.push(Edge { kind: EdgeKind::Missing, ..marked(network, from, to, probability(from, to)) });
        }
    }
    edges
}

/// The edges that were found, over the true graph.
pub fn found_edges(network: &Network, posterior: &Posterior) -> Vec<Edge> {
    let found = posterior.edges.iter().filter(|edge| edge.probability >= FOUND);
    with_missed(
        network,
        |from, to| posterior.probability(from, to),
        found.map(|edge| marked(network, edge.from, edge.to, edge.probability)),
    )
}

/// The links that were found in either direction, over the true graph. A true one has an arrow only if the rows settle
/// it.
pub fn found_links(network: &Network, posterior: &Posterior) -> Vec<Edge> {
    let links = (0..posterior.names.len()).array_combinations().filter_map(|[one, other]| {
        let link = posterior.adjacency(one, other).probability;
        let (from, to) = if posterior.probability(one, other) >= link / 2.0 { (one, other) } else { (other, one) };
        let edge = marked(network, from, to, link);
        let is_open = edge.kind != EdgeKind::False && posterior.probability(from, to) < SETTLED * link;
        (link >= FOUND).then_some(if is_open { Edge { kind: EdgeKind::Undirected, ..edge } } else { edge })
    });
    with_missed(network, |from, to| posterior.adjacency(from, to).probability, links)
}

/// Takes the number 1.00 off the edges of a crowded graph, and gives the words that say so.
pub fn thin_labels(edges: &mut [Edge]) -> Option<&'static str> {
    let is_crowded = edges.len() > MOST_NUMBERED;
    let certain = edges.iter_mut().filter(|edge| is_crowded && edge.label == "1.00");
    (certain.map(|edge| edge.label.clear()).count() > 0).then_some("1.00 where there is no number")
}

/// How many edges there are of each kind, as in "6 true, 1 reversed".
pub fn tally(edges: &[Edge]) -> String {
    let kinds = edges.iter().map(|edge| edge.kind).sorted().dedup_with_count();
    kinds.map(|(count, kind)| format!("{count} {}", kind.name())).join(", ")
}

/// How the probabilities of some of Asia's true edges grow with the rows. `results` has one for each of [`ROWS`].
pub fn directions(results: &[Posterior], rows: usize) -> Plot {
    let network = asia::network();
    let series = [["smoke", "lung"], ["smoke", "bronc"], ["lung", "either"], ["either", "xray"]].map(|names| {
        let [from, to] = names.map(|name| network.position(name).expect("Asia has it"));
        let points =
            ROWS.iter().zip(results).map(|(&rows, result)| Point::new(rows as f64, result.probability(from, to)));
        Series::line(names.join(" → "), points.collect())
    });
    Plot {
        title: "Four true edges, as rows are added".to_owned(),
        x: Axis::log("Rows"),
        y: Axis::unit("Probability of the true direction"),
        series: series.into(),
        guides: vec![Guide::Vertical(rows as f64)],
    }
}
