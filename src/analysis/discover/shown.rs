//! What a view of a discovery shows. The page, the command and every export render this value.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{
    DiscoverStudy, Discovery, Link,
    figures::{FAINTEST, graph},
    orientation::{self, Orientation},
    sizes,
};
use crate::{
    beliefs::{Comparison, KnownGraph},
    discovery::Size,
    figure::{Edge, EdgeKind, Graph, number},
};

/// Which graph of a discovery is drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum GraphKind {
    /// Each joined pair once, as an arrow if its direction is settled.
    #[default]
    Links,
    /// Every edge.
    Edges,
    /// Edges in either direction.
    Adjacencies,
    /// The best single graph.
    Best,
}

impl GraphKind {
    /// In the order that the page offers them.
    pub const ALL: [Self; 4] = [Self::Links, Self::Edges, Self::Adjacencies, Self::Best];

    /// Its name in the page.
    pub fn name(self) -> &'static str {
        match self {
            Self::Links => "Edges",
            Self::Edges => "Each direction apart",
            Self::Adjacencies => "Edges in either direction",
            Self::Best => "Best single graph",
        }
    }

    /// The title of its figure.
    pub fn title(self) -> &'static str {
        match self {
            Self::Links | Self::Edges => "The probability of each edge",
            Self::Adjacencies => "The probability of an edge in either direction",
            Self::Best => "The best single graph found",
        }
    }
}

/// One graph of a result, at one threshold.
#[derive(Clone, Debug, PartialEq)]
pub struct Shown {
    /// Which graph.
    pub kind: GraphKind,
    /// The least probability of a link in view. It is 0 for the best graph, which is shown whole.
    pub threshold: f64,
    /// The variables.
    pub names: Vec<String>,
    /// The links in view, the most probable first. Their arrows may hold a cycle.
    pub links: Vec<Link>,
    /// The links under the threshold, likewise.
    pub weaker: Vec<Link>,
    sizes: Vec<Size>,
    is_converged: bool,
    /// The links in view, with the settled directions that [`GraphKind::Adjacencies`] hides.
    settled: Vec<Link>,
}

impl DiscoverStudy {
    /// A graph of the result, at the study's threshold.
    pub fn shown(&self, kind: GraphKind) -> Option<Shown> {
        Some(self.result.as_ref()?.shown(kind, self.threshold))
    }
}

impl Discovery {
    /// One of its graphs, at a threshold.
    pub fn shown(&self, kind: GraphKind, threshold: f64) -> Shown {
        self.shown_down_to(kind, threshold, 0.0)
    }

    /// The same without most links under `floor`, which is far quicker among many variables.
    pub fn shown_down_to(&self, kind: GraphKind, threshold: f64, floor: f64) -> Shown {
        let floor = floor.min(threshold);
        let posterior = &self.posterior;
        let threshold = if kind == GraphKind::Best { 0.0 } else { threshold };
        let arrow = |(from, to)| Link::arrow(posterior, from, to);
        let mut links = match kind {
            GraphKind::Links | GraphKind::Adjacencies => self.links(threshold, floor),
            GraphKind::Edges => {
                let edges = posterior.edges.iter().filter(|edge| edge.probability >= floor);
                edges.map(|edge| arrow((edge.from, edge.to))).collect()
            }
            GraphKind::Best => posterior.best.edges().map(arrow).collect(),
        };
        let is_in_view = |link: &Link| link.probability() >= threshold;
        let settled = links.iter().copied().filter(is_in_view).collect();
        if kind == GraphKind::Adjacencies {
            links.iter_mut().for_each(|link| link.is_directed = false);
        }
        links.sort_by(|one, other| other.probability().total_cmp(&one.probability()));
        let (links, weaker) = links.into_iter().partition(is_in_view);
        let names = posterior.names.clone();
        Shown {
            kind,
            threshold,
            names,
            links,
            weaker,
            sizes: self.sizes.clone(),
            is_converged: posterior.converged,
            settled,
        }
    }
}

impl Shown {
    /// Says which view this is.
    pub fn sentence(&self) -> String {
        let least = number(self.threshold);
        match self.kind {
            GraphKind::Links if self.links.iter().all(|link| link.is_directed) => {
                format!("The edges of probability {least} or more.")
            }
            GraphKind::Links => {
                format!("The edges of probability {least} or more. One without an arrow has no settled direction.")
            }
            GraphKind::Edges => format!("The edges of probability {least} or more, each direction apart."),
            GraphKind::Adjacencies => format!("The edges of probability {least} or more in either direction."),
            GraphKind::Best => "The best single graph found, with the probability of each of its edges.".to_owned(),
        }
    }

    /// A link in words, as "smoke → lung" or "smoke — lung".
    pub fn words(&self, link: &Link) -> String {
        link.words(&self.names)
    }

    /// The sign and the size of a link.
    pub fn size(&self, link: &Link) -> Option<Size> {
        sizes::find(&self.sizes, link.from, link.to)
    }

    /// Explains the sizes in the figure, if it has any.
    pub fn key(&self) -> Option<&'static str> {
        self.links.iter().any(|link| self.size(link).is_some()).then_some(Size::KEY)
    }

    /// The figure, to be drawn at [`Self::threshold`]. It holds weaker links too, which shape its layout.
    pub fn graph(&self) -> Graph {
        let weaker = self.weaker.iter().take_while(|link| link.probability() >= FAINTEST);
        let edges = self.links.iter().chain(weaker).map(|link| Edge {
            kind: if link.is_directed { EdgeKind::Plain } else { EdgeKind::Undirected },
            label: self.size(link).map(|size| format!("({})", size.label())).unwrap_or_default(),
            ..Edge::new(link.from, link.to, link.probability())
        });
        graph(self.kind.title(), &self.names, self.is_converged, edges)
    }

    /// The figure, drawn.
    pub fn svg(&self) -> String {
        self.graph().svg_at(self.threshold)
    }

    /// The links in view as one DAG, for a network's tables.
    pub fn oriented(&self) -> Orientation {
        let mut orientation = orientation::orient(&self.names, &self.settled);
        if self.kind == GraphKind::Adjacencies {
            orientation.count_all_as_chosen();
        }
        orientation
    }

    /// The arrows in view that close a cycle with more probable ones.
    pub fn closing_cycles(&self) -> Vec<Link> {
        orientation::acyclic_arrows(&self.links).1
    }

    /// Tells of a cycle among the arrows in view, if there is one.
    pub fn cycle_note(&self) -> Option<String> {
        let closing = self.words(self.closing_cycles().first()?);
        let least = number(self.threshold);
        Some(format!(
            "The edges of probability {least} or more hold a cycle, which {closing} closes, so no single graph has them all."
        ))
    }

    /// The links in view against a known graph: one by one, or as equivalence classes.
    pub fn comparison(&self, known: &KnownGraph, as_class: bool) -> Comparison {
        let named = |(from, to): (usize, usize)| (self.names[from].as_str(), self.names[to].as_str());
        let mut comparison = if as_class && self.kind != GraphKind::Adjacencies {
            let orientation = self.oriented();
            let kept: BTreeSet<_> = orientation.edges().collect();
            let left_out = orientation.left_out.iter().map(|link| (link.from, link.to));
            let left_out = left_out.filter(|&(from, to)| !kept.contains(&(to, from)));
            known.compare_classes(kept.iter().copied().chain(left_out).map(named))
        } else {
            known.compare(self.links.iter().map(|link| named((link.from, link.to))))
        };
        if self.kind == GraphKind::Adjacencies {
            // This view claims no direction, so none can be wrong.
            comparison.true_edges.append(&mut comparison.reversed_edges);
            return comparison;
        }
        let open = self.open_pairs();
        let is_open = |(from, to): &mut (String, String)| open.contains(&(from.as_str(), to.as_str()));
        comparison.open_edges.extend(comparison.reversed_edges.extract_if(.., is_open));
        if !as_class {
            comparison.open_edges.extend(comparison.true_edges.extract_if(.., is_open));
        }
        comparison
    }

    /// The ends of each link in view that has no arrow, both ways round.
    fn open_pairs(&self) -> BTreeSet<(&str, &str)> {
        let open = self.links.iter().filter(|link| !link.is_directed);
        let ends = open.map(|link| (self.names[link.from].as_str(), self.names[link.to].as_str()));
        ends.flat_map(|(from, to)| [(from, to), (to, from)]).collect()
    }

    /// The figure with each link in view marked as a comparison has it, and the known edges that they miss added.
    pub fn marked(&self, comparison: &Comparison) -> Graph {
        let position = |name: &String| self.names.iter().position(|own| own == name);
        let ends = |(from, to): &(String, String)| position(from).zip(position(to));
        let [true_edges, open, reversed] = [&comparison.true_edges, &comparison.open_edges, &comparison.reversed_edges]
            .map(|edges| edges.iter().filter_map(ends).collect::<BTreeSet<_>>());
        let found = self.links.iter().map(|link| {
            let is_among = |edges: &BTreeSet<_>| {
                edges.contains(&(link.from, link.to)) || (!link.is_directed && edges.contains(&(link.to, link.from)))
            };
            let kind = match link.is_directed {
                true if is_among(&true_edges) => EdgeKind::True,
                true if is_among(&reversed) => EdgeKind::Reversed,
                true => EdgeKind::False,
                false if is_among(&true_edges) => EdgeKind::TrueLink,
                false if is_among(&open) => EdgeKind::Open,
                false => EdgeKind::FalseLink,
            };
            Edge { kind, ..Edge::new(link.from, link.to, link.probability()) }
        });
        let missed = comparison.missing_edges.iter().filter_map(ends).map(|(from, to)| Edge {
            kind: EdgeKind::Missing,
            ..Edge::new(from, to, self.probability_under_threshold(from, to))
        });
        graph("The edges against the known graph", &self.names, self.is_converged, found.chain(missed))
    }

    /// What an edge that is not in view would have to raise to the threshold.
    fn probability_under_threshold(&self, from: usize, to: usize) -> f64 {
        let is_pairwise = matches!(self.kind, GraphKind::Links | GraphKind::Adjacencies);
        let joins =
            |link: &&Link| (link.from, link.to) == (from, to) || (is_pairwise && (link.to, link.from) == (from, to));
        let link = self.weaker.iter().find(joins);
        link.map_or(0.0, |link| if is_pairwise { link.either_way.probability } else { link.edge.probability })
    }
}
