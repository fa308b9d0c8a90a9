//! A study's results and beliefs as figures.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{DiscoverStudy, Discovery, Setup};
use crate::{
    beliefs::Claim,
    discovery::{Estimate, Posterior},
    figure::{Axis, Colour, Edge, Graph, Guide, Mark, Matrix, Node, Plot, Point, Series, Stroke},
    table::Names,
};

/// Less probable edges are left out of graphs and plots.
pub const FAINTEST: f64 = 0.01;
/// The looks of the edges that a sweep names in its legend. The others are threads.
const NAMED_LINES: [(Colour, Mark); 6] = [
    (Colour::Accent, Mark::Circle),
    (Colour::Warn, Mark::Triangle),
    (Colour::Good, Mark::Square),
    (Colour::Violet, Mark::Diamond),
    (Colour::Bad, Mark::Cross),
    (Colour::Teal, Mark::Plus),
];
/// Up to this many variables, a graph has room for the probability on each edge.
const LABELLED_VARIABLES: usize = 12;
const MOST_LINES: usize = 200;

/// What is asked of a pair of variables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Relation {
    /// Whether there is an edge from the first to the second.
    #[default]
    Edge,
    /// Whether there is an edge between them, in either direction.
    Adjacency,
    /// Whether a directed path leads from the first to the second.
    Ancestry,
}

impl Relation {
    /// Its probability for a pair. Ancestry has none if no graphs were drawn.
    pub fn of(self, posterior: &Posterior, from: usize, to: usize) -> Option<Estimate> {
        match self {
            Self::Edge => Some(posterior.edge(from, to)),
            Self::Adjacency => Some(posterior.adjacency(from, to)),
            Self::Ancestry => posterior.ancestor(from, to),
        }
    }
}

/// The pairs with an edge either way, each once and in its likelier direction, the most probable first. Most of those
/// that are less probable than `floor` are left out.
pub fn adjacent_pairs(posterior: &Posterior, floor: f64) -> Vec<(usize, usize)> {
    let edges = posterior.edges.iter().filter(|edge| 2.0 * edge.probability >= floor);
    let likelier = edges.filter(|it| (it.probability, it.to) > (posterior.probability(it.to, it.from), it.from));
    let pairs = likelier.map(|edge| (edge.from, edge.to));
    let pairs = pairs.map(|(from, to)| (posterior.adjacency(from, to).probability, (from, to)));
    pairs.sorted_by(|first, second| second.0.total_cmp(&first.0)).map(|(_, pair)| pair).collect()
}

fn titled(title: &str, is_converged: bool) -> String {
    if is_converged { title.to_owned() } else { format!("{title} (not converged)") }
}

/// Writes an edge's probability, where there is room, before the label that it has. Beside one, 1.00 goes unsaid.
fn labelled(edge: Edge, variables: usize) -> Edge {
    let is_shown = variables <= LABELLED_VARIABLES && (edge.label.is_empty() || edge.weight < 0.995);
    let probability = if is_shown { format!("{:.2}", edge.weight) } else { String::new() };
    Edge { label: format!("{probability} {}", edge.label).trim().to_owned(), ..edge }
}

pub(super) fn graph(title: &str, names: &[String], is_converged: bool, edges: impl Iterator<Item = Edge>) -> Graph {
    Graph {
        title: titled(title, is_converged),
        nodes: names.iter().map(Node::new).collect(),
        edges: edges.map(|edge| labelled(edge, names.len())).collect(),
        ..Graph::default()
    }
}

impl Discovery {
    /// The probability of a relation for every pair.
    pub fn matrix(&self, relation: Relation) -> Matrix {
        let titles = match relation {
            Relation::Edge => ["The probability of each edge", "Parent", "Child"],
            Relation::Adjacency => ["The probability of an edge in either direction", "Variable", "Variable"],
            Relation::Ancestry => ["The probability of a directed path", "Ancestor", "Descendant"],
        };
        let matrix =
            square(titles, &self.posterior.names, |from, to| Some(relation.of(&self.posterior, from, to)?.probability));
        Matrix { title: titled(&matrix.title, self.posterior.converged), ..matrix }
    }
}

fn square(titles: [&str; 3], names: &[String], value: impl Fn(usize, usize) -> Option<f64>) -> Matrix {
    let [title, row_title, column_title] = titles.map(str::to_owned);
    let pairs = (0..names.len()).cartesian_product(0..names.len());
    let values = pairs.map(|(from, to)| value(from, to).filter(|_| from != to).unwrap_or(f64::NAN)).collect();
    Matrix {
        title,
        row_title,
        column_title,
        rows: names.to_vec(),
        columns: names.to_vec(),
        values,
        range: Some((0.0, 1.0)),
    }
}

impl Setup {
    /// The beliefs about order or about edges, hard ones as 0 and 1. A pair of which nothing is said is blank.
    pub fn matrix(&self, variables: &[String], about_order: bool) -> Matrix {
        let names = Names::new(variables);
        let positions: BTreeMap<_, _> = self.priors.names().map(|name| (name, names.position(name))).collect();
        let mut beliefs = vec![None; variables.len().pow(2)];
        let claims = self.priors.claims().filter(|(.., claim)| claim.is_about_order() == about_order);
        for (from, to, claim) in claims.sorted_by_key(|(.., claim)| claim.belief().is_none()) {
            let (Some(from), Some(to)) = (positions[from], positions[to]) else { continue };
            let belief = claim.belief().unwrap_or(if claim == Claim::Forbid { 0.0 } else { 1.0 });
            beliefs[from * variables.len() + to] = Some(belief);
            let reverse = &mut beliefs[to * variables.len() + from];
            if about_order && (reverse.is_none() || claim == Claim::Before) {
                *reverse = Some(1.0 - belief);
            }
        }
        let titles = if about_order {
            ["Beliefs about order", "Earlier", "Later"]
        } else {
            ["Beliefs about edges", "Parent", "Child"]
        };
        square(titles, variables, |from, to| beliefs[from * variables.len() + to])
    }
}

impl DiscoverStudy {
    /// Each edge's probability with the beliefs against that without them, as in the paper's Fig. 8.
    pub fn contrast_plot(&self) -> Option<Plot> {
        let (with, without) = (&self.result.as_ref()?.posterior, &self.matching_baseline()?.posterior);
        let known = self.fitting_known_graph().into_iter().flat_map(|graph| &graph.edges);
        let known: BTreeSet<_> =
            known.flat_map(|edge| edge.parents.iter().map(|parent| (parent, &edge.child))).collect();
        let mut series = [
            Series::scatter(if known.is_empty() { "" } else { "not in the known graph" }, Vec::new()),
            Series::scatter("known, reversed", Vec::new()).look(Colour::Warn, Mark::Triangle),
            Series::scatter("known", Vec::new()).look(Colour::Good, Mark::Circle),
        ];
        series[0].look = (!known.is_empty()).then_some((Colour::Bad, Mark::Cross));
        for (from, to) in visible_edges([with, without]) {
            let (parent, child) = (&with.names[from], &with.names[to]);
            let kind = if known.contains(&(parent, child)) { 2 } else { usize::from(known.contains(&(child, parent))) };
            let point = Point::new(without.probability(from, to), with.probability(from, to));
            series[kind].points.push(Point { label: format!("{parent} → {child}"), ..point });
        }
        Some(Plot {
            title: titled("Each edge, with and without the beliefs", with.converged && without.converged),
            x: Axis::unit("Probability without the beliefs"),
            y: Axis::unit("Probability with the beliefs"),
            series: series.into_iter().filter(|series| !series.points.is_empty()).collect(),
            guides: vec![Guide::Diagonal, Guide::Horizontal(self.threshold), Guide::Vertical(self.threshold)],
        })
    }

    /// The edges that the beliefs move by [`FAINTEST`] or more, the furthest first, each with its probability without
    /// and with them.
    pub fn shifts(&self) -> Vec<(String, f64, f64)> {
        let (Some(result), Some(baseline)) = (&self.result, self.matching_baseline()) else { return Vec::new() };
        let (with, without) = (&result.posterior, &baseline.posterior);
        let shifts = visible_edges([with, without]).into_iter().map(|(from, to)| {
            (
                format!("{} → {}", with.names[from], with.names[to]),
                without.probability(from, to),
                with.probability(from, to),
            )
        });
        let size = |(_, before, after): &(String, f64, f64)| (after - before).abs();
        shifts
            .filter(|shift| size(shift) >= FAINTEST)
            .sorted_by(|one, other| size(other).total_cmp(&size(one)))
            .collect()
    }

    /// Each edge's probability against the strength of the beliefs. The legend names those that move most, or else
    /// the two edges of one pair.
    pub fn sweep_plot(&self, pair: Option<(usize, usize)>) -> Option<Plot> {
        let (result, runs) = (self.result.as_ref()?, &self.matching_sweep()?.runs);
        let names = &result.posterior.names;
        let chosen = pair
            .into_iter()
            .flat_map(|(from, to)| [(from, to), (to, from)])
            .filter(|&(from, to)| from.max(to) < names.len())
            .collect_vec();
        let mut edges = visible_edges(runs.iter().map(|(_, run)| run));
        edges.extend(&chosen);
        let range = |&(from, to): &(usize, usize)| {
            let ends = runs.iter().map(|(_, run)| run.probability(from, to)).minmax().into_option();
            ends.map_or(0.0, |(least, most)| most - least) + f64::from(u8::from(chosen.contains(&(from, to)))) * 2.0
        };
        let ranked =
            edges.into_iter().map(|edge| (range(&edge), edge)).sorted_by(|one, other| other.0.total_cmp(&one.0));
        let named = if chosen.is_empty() { NAMED_LINES.len() } else { chosen.len() };
        let series = ranked.take(MOST_LINES).enumerate().map(|(rank, (range, (from, to)))| {
            let label = format!("{} → {}", names[from], names[to]);
            let points = runs.iter().map(|(strength, run)| {
                let Estimate { probability, error } = run.edge(from, to);
                Point { x: *strength, y: probability, error, label: label.clone() }
            });
            let points = points.collect();
            if rank < named && range >= FAINTEST {
                Series { look: Some(NAMED_LINES[rank]), ..Series::line(label, points) }
            } else {
                Series {
                    stroke: Stroke::Thread,
                    ..Series::line("other edges", points).look(Colour::Muted, Mark::Circle)
                }
            }
        });
        let (least, most) = (runs.get(1)?.0 / 2.0, runs.last()?.0);
        let is_about_order = result.setup.priors.claims().any(|(.., claim)| matches!(claim, Claim::Order(_)));
        let strength = if is_about_order { result.setup.order_strength } else { result.setup.edge_strength };
        let now = Some(strength.max(least)).filter(|&now| now <= most);
        Some(Plot {
            title: titled("Each edge, as the beliefs grow stronger", runs.iter().all(|(_, run)| run.converged)),
            x: Axis::log("Strength λ and λ′, with 0 at the left end").between(least, most),
            y: Axis::unit("Probability of the edge"),
            series: series.sorted_by_key(|series| series.stroke != Stroke::Thread).collect(),
            guides: now.map(Guide::Vertical).into_iter().collect(),
        })
    }
}

/// The edges that are not too faint in at least one of these results.
fn visible_edges<'a>(posteriors: impl IntoIterator<Item = &'a Posterior>) -> BTreeSet<(usize, usize)> {
    let edges = posteriors.into_iter().flat_map(|posterior| &posterior.edges);
    edges.filter(|edge| edge.probability >= FAINTEST).map(|edge| (edge.from, edge.to)).collect()
}
