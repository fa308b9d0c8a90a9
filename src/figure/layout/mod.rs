//! Places a graph's nodes in rows, after Sugiyama, Tagawa and Toda (1981).
//!
//! Only likely edges shape the layout, and the threshold plays no part, so nodes stay put while a slider moves. The
//! other edges are routed later, through the rows and gaps that it keeps. A layout crate routes only the edges that it
//! was given.

mod align;
mod layers;
mod rank;
mod simplex;

use std::{collections::BTreeMap, convert::Infallible, rc::Rc};

use itertools::Itertools;
use layers::Layers;
use petgraph::unionfind::UnionFind;
use serde::{Deserialize, Serialize};

use super::{
    Arrangement, Graph,
    canvas::{Rectangle, widest},
};
use crate::job::{Context, Job};

const MARGIN: f64 = 24.0;
/// The space between neighbours in a row.
const GAP: f64 = 28.0;
/// The least space between rows.
const BAND: f64 = 44.0;
/// The room for the dates of a timeline.
const AXIS: f64 = 92.0;
/// How far an edge keeps from a node that it passes.
const CLEARANCE: f64 = 9.0;

/// A strip across the whole figure, with nodes in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Row {
    pub top: f64,
    pub bottom: f64,
    /// Its date, on a timeline.
    pub label: String,
    /// From left to right.
    nodes: Vec<usize>,
}

/// Where the nodes of a graph are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    boxes: Vec<Rectangle>,
    pub(super) rows: Vec<Row>,
    pub(super) row_of: Vec<usize>,
    /// From an upper node to a lower one, the places kept free in the rows between.
    lanes: BTreeMap<(usize, usize), Vec<f64>>,
    size: (f64, f64),
}

/// The job of [`Layout::of`], for a graph so large that it would stall the page.
#[derive(Serialize, Deserialize)]
pub struct Arrange(pub Rc<Graph>);

impl Job for Arrange {
    const NAME: &'static str = "arrange";
    const GROUP: &'static str = "figure";
    type Output = Layout;
    type Error = Infallible;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Layout)) -> Result<Layout, Infallible> {
        context.crew.report("Arranging the graph", 0.0);
        Ok(Layout::of(&self.0))
    }
}

/// Nodes placed across and in rows, before the rows have heights.
#[derive(Default)]
struct Block {
    /// Each node, with its centre and its row.
    nodes: Vec<(usize, f64, usize)>,
    lanes: Vec<((usize, usize), Vec<f64>)>,
    width: f64,
    depth: usize,
}

impl Block {
    fn absorb(&mut self, other: Self, left: f64, top: usize) {
        self.nodes.extend(other.nodes.into_iter().map(|(node, x, row)| (node, left + x, top + row)));
        self.lanes.extend(other.lanes.into_iter().map(|(ends, lane)| (ends, lane.iter().map(|x| left + x).collect())));
        (self.width, self.depth) = (self.width.max(left + other.width), self.depth.max(top + other.depth));
    }
}

impl Layout {
    /// Lays a graph out. The same graph always gets the same layout.
    pub fn of(graph: &Graph) -> Self {
        let mut sizes: Vec<(f64, f64)> = graph.nodes.iter().map(|node| node.size()).collect();
        let widths: Vec<f64> = sizes.iter().map(|size| size.0).collect();
        if let Arrangement::Fixed(places) = &graph.arrangement
            && places.len() == sizes.len()
        {
            let width = widest(widths);
            sizes.iter_mut().for_each(|size| size.0 = width);
            let centre = |column: f64| column * (width + GAP) + width / 2.0;
            let block = Block {
                nodes: places.iter().enumerate().map(|(node, &(column, row))| (node, centre(column), row)).collect(),
                width: widest(places.iter().map(|&(column, _)| centre(column) + width / 2.0)),
                depth: places.iter().map(|(_, row)| row + 1).max().unwrap_or(0),
                lanes: Vec::new(),
            };
            return Self::settle(block, &sizes, &[], Vec::new());
        }
        let links = rank::skeleton(graph);
        let ranks = rank::layered(widths.len(), &links);
        if graph.arrangement == Arrangement::Timeline {
            let (rows, labels) = rank::by_time(graph, &links, &ranks);
            let nodes: Vec<usize> = (0..widths.len()).collect();
            let mut block = Block::default();
            block.absorb(Layers::new(&nodes, &links, &rows, &widths).arrange(), AXIS, 0);
            return Self::settle(block, &sizes, &links, labels);
        }
        Self::settle(pack(components(&links, &ranks, &widths)), &sizes, &links, Vec::new())
    }

    /// The same with every place across, and every node's width, multiplied by a factor.
    pub fn widened(&self, factor: f64) -> Self {
        let mut wide = self.clone();
        wide.boxes.iter_mut().for_each(|frame| (frame.x, frame.width) = (frame.x * factor, frame.width * factor));
        wide.lanes.values_mut().flatten().for_each(|x| *x *= factor);
        wide.size.0 *= factor;
        wide
    }

    /// Gives the rows their heights. A band grows with how far its edges travel sideways, so that they stay apart.
    fn settle(block: Block, sizes: &[(f64, f64)], links: &[(usize, usize)], labels: Vec<String>) -> Self {
        let width = (block.width + 2.0 * MARGIN).max(200.0);
        let left = (width - block.width) / 2.0;
        let lanes = block.lanes.into_iter().map(|(ends, lane)| (ends, lane.iter().map(|x| left + x).collect()));
        let mut layout = Self {
            boxes: vec![Rectangle::default(); sizes.len()],
            rows: vec![Row::default(); block.depth],
            row_of: vec![0; sizes.len()],
            lanes: lanes.collect(),
            size: (width, 0.0),
        };
        layout.rows.iter_mut().zip(labels).for_each(|(row, label)| row.label = label);
        for (node, x, row) in block.nodes.into_iter().sorted_by(|a, b| a.1.total_cmp(&b.1)) {
            let (width, height) = sizes[node];
            layout.boxes[node] = Rectangle::new(left + x - width / 2.0, 0.0, width, height);
            layout.row_of[node] = row;
            layout.rows[row].nodes.push(node);
        }
        // Without links to go by, the bands get room to spare, but less in a deep figure, which must still fit a
        // screen.
        let spare = if links.is_empty() && block.depth <= 4 { 1.4 } else { 1.0 };
        let mut bands = vec![spare * BAND; block.depth];
        for &(from, to) in links {
            let (upper, lower) = if layout.row_of[from] < layout.row_of[to] { (from, to) } else { (to, from) };
            let lane = layout.lanes.get(&(upper, lower)).into_iter().flatten().copied();
            let way = [layout.boxes[upper].centre().0].into_iter().chain(lane).chain([layout.boxes[lower].centre().0]);
            for (band, (start, end)) in bands[layout.row_of[upper]..].iter_mut().zip(way.tuple_windows()) {
                *band = band.max(BAND + ((end - start).abs() / 12.0).min(2.0 * BAND));
            }
        }
        let mut top = MARGIN;
        for (row, band) in layout.rows.iter_mut().zip(bands) {
            let height = widest(row.nodes.iter().map(|&node| sizes[node].1));
            row.nodes.iter().for_each(|&node| layout.boxes[node].y = top + (height - sizes[node].1) / 2.0);
            (row.top, row.bottom) = (top, top + height);
            top = row.bottom + band;
        }
        layout.size.1 = layout.rows.last().map_or(MARGIN, |row| row.bottom) + MARGIN + 8.0;
        layout
    }

    /// Each node's box.
    pub fn boxes(&self) -> &[Rectangle] {
        &self.boxes
    }

    pub(super) fn size(&self) -> (f64, f64) {
        self.size
    }

    /// The leftmost node of the top row.
    pub fn first(&self) -> Option<usize> {
        self.rows.first()?.nodes.first().copied()
    }

    /// The node that an arrow key leads to: the next across a row, or the nearest in the next row.
    pub fn neighbour(&self, node: usize, across: isize, down: isize) -> Option<usize> {
        let row = &self.rows.get(self.row_of.get(node)?.checked_add_signed(down)?)?.nodes;
        let distance = |other: usize| (self.boxes[other].centre().0 - self.boxes[node].centre().0).abs();
        let nearest = row.iter().position_min_by(|&&a, &&b| distance(a).total_cmp(&distance(b)))?;
        row.get(nearest.checked_add_signed(across)?).copied()
    }

    /// Where an edge crosses each row between its ends, in the order that it meets them.
    pub(super) fn crossings(&self, from: usize, to: usize) -> Vec<f64> {
        if self.row_of[from] > self.row_of[to] {
            // Beside the way down, for a pair that has an edge in each direction.
            return self.crossings(to, from).into_iter().rev().map(|x| x + CLEARANCE / 2.0).collect();
        }
        if let Some(lane) = self.lanes.get(&(from, to)) {
            return lane.clone();
        }
        let (last, goal) = (self.row_of[to], self.boxes[to].centre().0);
        let mut x = self.boxes[from].centre().0;
        let rows = (self.row_of[from] + 1..last).map(|row| {
            // Past a single row, an edge runs straight and turns once.
            let wanted = if last - self.row_of[from] == 2 { x } else { x + (goal - x) / (last - row + 1) as f64 };
            let nodes = &self.rows[row].nodes;
            let next = nodes.partition_point(|&node| self.boxes[node].right() + CLEARANCE < wanted);
            x = match nodes.get(next).map(|&node| self.boxes[node].grown(CLEARANCE)) {
                Some(obstacle) if wanted > obstacle.centre().0 => obstacle.right(),
                Some(obstacle) => wanted.min(obstacle.x),
                None => wanted,
            };
            x
        });
        rows.collect()
    }
}

/// Each connected part on its own, the largest first.
fn components(links: &[(usize, usize)], ranks: &[usize], widths: &[f64]) -> Vec<Block> {
    let mut parts = UnionFind::new(ranks.len());
    for &(from, to) in links {
        parts.union(from, to);
    }
    let part_of = parts.into_labeling();
    let mut members = vec![(Vec::new(), Vec::new()); ranks.len()];
    part_of.iter().enumerate().for_each(|(node, &part)| members[part].0.push(node));
    links.iter().for_each(|&link| members[part_of[link.0]].1.push(link));
    members.retain(|(nodes, _)| !nodes.is_empty());
    members.sort_by_key(|(nodes, _)| std::cmp::Reverse(nodes.len()));
    members.iter().map(|(nodes, links)| Layers::new(nodes, links, ranks, widths).arrange()).collect()
}

/// Sets each block in the highest rows that have room for it, within a width that suits a screen.
fn pack(blocks: Vec<Block>) -> Block {
    let area: f64 = blocks.iter().map(|block| (block.width + GAP) * block.depth as f64 * 2.0 * BAND).sum();
    let room = widest(blocks.iter().map(|block| block.width).chain([800.0, (2.0 * area).sqrt()]));
    let mut filled = vec![0.0; blocks.iter().map(|block| block.depth).sum()];
    let mut whole = Block::default();
    for block in blocks {
        let edges = filled.windows(block.depth).map(|rows| widest(rows.iter().copied()));
        let (top, left) =
            edges.enumerate().find(|(_, left)| left + block.width <= room).expect("the last rows are empty");
        filled[top..top + block.depth].fill(left + block.width + if block.depth > 1 { 2.0 * GAP } else { GAP });
        whole.absorb(block, left, top);
    }
    whole
}
