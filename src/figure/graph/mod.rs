//! A directed graph in layers.

mod edge;
mod node;
mod plates;
mod route;

use std::cmp::Reverse;

pub use edge::{Edge, EdgeKind};
use itertools::Itertools;
use node::LONGEST_LABEL;
pub use node::{Badge, Node, Share};
use serde::{Deserialize, Serialize};

use super::{
    Figure, Layout,
    canvas::{Canvas, Colour, Font, Paint, Rectangle},
    legend::Legend,
    number,
};
use crate::text::shorten_apart;

/// More edges than this are a blot, and would stall the page. The strongest are drawn, and the figure says so.
const MOST_EDGES: usize = 2500;
/// A window with more nodes or edges than these gets a sketch, as their text would be too small to read.
const MOST_IN_WINDOW: [usize; 2] = [150, 300];
/// Below this scale, text and lines are drawn larger, so that they stay as they are at it.
const LEGIBLE: f64 = 0.68;
/// A node has room for a line of text that is this many times its own size, and no larger.
const BOLDEST: f64 = 5.5;
const NOTE: Font = Font::new(13.0, Colour::Muted);

/// How nodes are placed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Arrangement {
    /// Parents above children.
    #[default]
    Layered,
    /// From the earliest [`Node::time`] down to the latest, beside an axis of dates.
    Timeline,
    /// For each node, its column, in widths of a node and a gap, and its row.
    Fixed(Vec<(f64, usize)>),
}

/// Nodes and edges. It may have cycles, several components and lone nodes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    /// What it shows, for those who cannot see it.
    pub title: String,
    /// Its nodes.
    pub nodes: Vec<Node>,
    /// Its edges, the weak ones too: a [`Drawing`] has the threshold.
    pub edges: Vec<Edge>,
    /// How its nodes are placed.
    pub arrangement: Arrangement,
}

/// A part of a graph that can be clicked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    /// The node at this position.
    Node(usize),
    /// The edge from one node to another.
    Edge(usize, usize),
}

impl Graph {
    /// The figure with the edges that reach a threshold.
    pub fn svg_at(&self, threshold: f64) -> String {
        Drawing { threshold, ..Drawing::new(self, &Layout::of(self)) }.svg()
    }

    /// The edges that join two different nodes.
    pub(super) fn proper_edges(&self) -> impl Iterator<Item = &Edge> {
        let count = self.nodes.len();
        self.edges
            .iter()
            .filter(move |edge| edge.from != edge.to && edge.from.max(edge.to) < count && edge.weight >= 0.0)
    }

    /// The edges that reach a threshold, strongest first. A missing or doubtful edge shows at any threshold.
    pub fn edges_at(&self, threshold: f64) -> Vec<&Edge> {
        let shown = self
            .proper_edges()
            .filter(|edge| edge.weight >= threshold || matches!(edge.kind, EdgeKind::Missing | EdgeKind::Doubtful));
        shown.sorted_by_key(|edge| Reverse(edge.weight.abs().to_bits())).collect()
    }

    /// The edges that reach a threshold, as [`Figure::table`] gives them.
    pub fn table_at(&self, threshold: f64) -> impl Iterator<Item = Vec<String>> {
        let edges = self.edges_at(threshold);
        let columns = if edges.iter().all(|edge| edge.kind == EdgeKind::Plain) { 3 } else { 4 };
        let rows = edges.into_iter().map(|edge| {
            let (from, to) = (&self.nodes[edge.from].label, &self.nodes[edge.to].label);
            [from.clone(), to.clone(), number(edge.weight), edge.kind.name().to_owned()]
        });
        let headings = ["From", "To", "Probability", "Kind"].map(str::to_owned);
        std::iter::once(headings).chain(rows).map(move |row| row.into_iter().take(columns).collect())
    }

    /// The nodes with this text in a label, a second line, a badge or a tooltip, whatever the letter case.
    pub fn search(&self, text: &str) -> Vec<usize> {
        let wanted = text.trim().to_lowercase();
        self.nodes
            .iter()
            .positions(|node| !wanted.is_empty() && node.describe().to_lowercase().contains(&wanted))
            .collect()
    }

    /// An edge in words.
    pub fn describe(&self, edge: &Edge) -> String {
        let arrow = if edge.kind.is_directed() { "→" } else { "—" };
        let ends =
            format!("{} {arrow} {}: {}", self.nodes[edge.from].label, self.nodes[edge.to].label, number(edge.weight));
        if edge.kind == EdgeKind::Plain { ends } else { format!("{ends}, {}", edge.kind.name()) }
    }
}

impl Figure for Graph {
    fn svg(&self) -> String {
        self.svg_at(0.0)
    }

    fn table(&self) -> impl Iterator<Item = Vec<String>> {
        self.table_at(0.0)
    }
}

/// A graph as it is shown at one moment. Nothing here moves a node.
#[derive(Clone, Copy)]
pub struct Drawing<'a> {
    /// What is drawn.
    pub graph: &'a Graph,
    /// The layout of this graph, or of another with the same nodes.
    pub layout: &'a Layout,
    /// The least weight of an edge that shows.
    pub threshold: f64,
    /// What is picked out.
    pub selected: Option<Selection>,
    /// The nodes that a search found.
    pub found: &'a [usize],
    /// The part that is in view, if the rest need not be drawn.
    pub window: Option<Rectangle>,
    /// The size that it is shown at, where 1 is its own.
    pub scale: f64,
}

impl<'a> Drawing<'a> {
    /// Every edge, with nothing picked out.
    pub fn new(graph: &'a Graph, layout: &'a Layout) -> Self {
        Self { graph, layout, threshold: 0.0, selected: None, found: &[], window: None, scale: 1.0 }
    }

    /// How many times larger than their own size text and lines are drawn at a scale. Just below the legible one, a
    /// node's whole content is still worth more than a larger label.
    fn boldness(scale: f64) -> f64 {
        Some(LEGIBLE / scale).filter(|&boldness| boldness > 1.25).unwrap_or(1.0)
    }

    /// Whether its labels can be read at a scale.
    pub fn has_labels(scale: f64) -> bool {
        Self::boldness(scale) <= BOLDEST
    }

    /// How many times wider its layout must be at a scale, for its labels to fit.
    pub fn widening(scale: f64) -> f64 {
        Self::boldness(scale).min(2.0 * BOLDEST)
    }

    /// The kinds to explain, of some edges.
    fn legend<'e>(&self, edges: impl IntoIterator<Item = &'e Edge>) -> (Vec<EdgeKind>, Legend) {
        let kinds = edges.into_iter().map(|edge| edge.kind).filter(|&kind| kind != EdgeKind::Plain);
        let kinds: Vec<EdgeKind> = kinds.unique().sorted().collect();
        let legend = Legend::new(kinds.iter().map(|kind| kind.name()), self.layout.size().0 - 32.0);
        (kinds, legend)
    }

    /// The width and height of the figure.
    pub fn size(&self) -> (f64, f64) {
        let (width, height) = self.layout.size();
        // There is room for every kind, so that the size does not follow the threshold.
        let (kinds, legend) = self.legend(self.graph.proper_edges());
        if kinds.is_empty() {
            return (width.ceil(), height.ceil());
        }
        (width.max(legend.width() + 32.0).ceil(), (height + legend.height() + 8.0).ceil())
    }

    /// The figure as SVG.
    pub fn svg(&self) -> String {
        let Self { graph, layout, .. } = *self;
        let (width, height) = layout.size();
        let mut canvas = Canvas::default();
        let shows = |frame: Rectangle| self.window.is_none_or(|window| window.meets(frame));
        let nodes = layout.boxes().iter().filter(|frame| shows(**frame)).count();
        let boldness = Self::boldness(self.scale);
        let is_sketch = self.window.is_some() && (nodes > MOST_IN_WINDOW[0] || !Self::has_labels(self.scale));
        let rows = layout.rows.iter().filter(|row| shows(Rectangle::new(0.0, row.top, width, row.bottom - row.top)));
        for row in rows.filter(|row| !row.label.is_empty() && !is_sketch) {
            let level = (row.top + row.bottom) / 2.0;
            let start = 24.0 + NOTE.width(&row.label);
            canvas.line((start, level), (width - 8.0, level), Paint::stroke(Colour::Line, 1.0).dashed("2 4"));
            canvas.text((14.0, level), &row.label, NOTE.times(boldness.min(BOLDEST)));
        }

        let mut edges = graph.edges_at(self.threshold);
        edges.retain(|edge| edge.from.max(edge.to) < layout.boxes().len());
        if edges.len() > MOST_EDGES {
            canvas.text((14.0, 12.0), &format!("The strongest {MOST_EDGES} of {} edges", edges.len()), NOTE);
            edges.truncate(MOST_EDGES);
        }
        let routes = route::all(layout, &edges);
        let touches = |edge: &Edge, part| [edge.from, edge.to].iter().any(|&end| part == Some(Selection::Node(end)));
        let is_crossing = |edge: &Edge| shows(layout.boxes()[edge.from].union(layout.boxes()[edge.to]));
        let has_end_here = |edge: &Edge| shows(layout.boxes()[edge.from]) || shows(layout.boxes()[edge.to]);
        let (mut drawn, mut sketched): (Vec<_>, Vec<_>) =
            edges.iter().zip(&routes).filter(|(edge, _)| is_crossing(edge)).partition(|(edge, _)| {
                Some(Selection::Edge(edge.from, edge.to)) == self.selected || (!is_sketch && has_end_here(edge))
            });
        if self.window.is_some() {
            sketched.extend(drawn.drain(MOST_IN_WINDOW[1].min(drawn.len())..));
        }
        if !sketched.is_empty() {
            canvas.path(
                sketched.iter().map(|(_, route)| route.path(0.0)).join(""),
                Paint::stroke(Colour::Muted, 2.0 * boldness),
            );
        }
        for (edge, route) in drawn.iter().rev() {
            let (picked, near) =
                (self.selected == Some(Selection::Edge(edge.from, edge.to)), touches(edge, self.selected));
            canvas.group(&edge.part(), &graph.describe(edge), |canvas| {
                edge.draw(canvas, route, [picked, near], boldness.sqrt())
            });
        }
        // From afar, a label has no room between two rows unless it lies aside.
        let obstacles = layout.boxes().iter().filter(|frame| boldness > 1.0 && shows(**frame));
        let taken = obstacles.map(|frame| node::plate(*frame, boldness)).collect();
        if Self::has_labels(self.scale) {
            let wanted = drawn.iter().map(|&(edge, route)| (route, edge.plate_size(boldness))).collect_vec();
            for ((edge, _), plate) in drawn.iter().zip(plates::place(&wanted, taken)) {
                plate.into_iter().for_each(|plate| edge.annotate(&mut canvas, plate, boldness));
            }
        }
        let narrowest = layout.boxes().iter().map(|frame| frame.width).fold(f64::INFINITY, f64::min);
        let room = if boldness > 1.0 { (narrowest / (8.4 * boldness.min(BOLDEST))) as usize } else { LONGEST_LABEL };
        let labels = shorten_apart(graph.nodes.iter().map(|node| &*node.label), room.clamp(5, LONGEST_LABEL));
        let frames =
            || layout.boxes().iter().copied().enumerate().take(graph.nodes.len()).filter(|(_, frame)| shows(*frame));
        if is_sketch {
            let outline =
                |(_, Rectangle { x, y, width, height })| format!("M{x:.0} {y:.0}h{width:.0}v{height:.0}h-{width:.0}z");
            let outlines = frames().map(outline).join("");
            canvas.path(&outlines, Paint::fill(Colour::Accent));
            canvas.path(&outlines, Paint::stroke(Colour::Accent, 2.0 * boldness));
        }
        for (index, frame) in frames().filter(|(index, _)| !is_sketch || self.selected == Some(Selection::Node(*index)))
        {
            let node = &graph.nodes[index];
            canvas.group(&format!("node {index}"), &node.describe(), |canvas| {
                if self.found.contains(&index) {
                    canvas.rectangle(frame.grown(7.0 * boldness), 13.0, Paint::fill(Colour::Warn).faded(0.4));
                }
                let selected = self.selected == Some(Selection::Node(index));
                match boldness > 1.0 {
                    true => node.draw_from_afar(canvas, &labels[index], frame, selected, boldness.min(BOLDEST)),
                    false => node.draw(canvas, index, &labels[index], frame, selected),
                }
            });
        }
        let (kinds, legend) = self.legend(edges.iter().copied());
        legend.draw(&mut canvas, (16.0, height), |canvas, index, start| kinds[index].draw_sample(canvas, start));
        canvas.finish(&graph.title, self.size())
    }
}
