//! Ways between nodes that pass through none.
//!
//! An edge crosses a row of nodes straight down, in a lane that the layout kept for it or else in the nearest gap, and
//! curves only in the empty bands between rows.

use std::fmt::Write;

use itertools::Itertools;

use super::Edge;
use crate::figure::Layout;

/// How far an edge between two nodes of one row hangs below it.
const SAG: f64 = 34.0;
/// The straight stretch in which an arrow's head lies.
const LEAD: f64 = 10.0;

/// The corners of an edge's way, from tail to head. Stretches between them are straight and curved in turn.
pub(super) struct Route {
    corners: Vec<(f64, f64)>,
    level: bool,
}

impl Route {
    pub fn tip(&self) -> (f64, f64) {
        self.corners[self.corners.len() - 1]
    }

    /// 1 if it arrives going down, and -1 if going up.
    pub fn arrival(&self) -> f64 {
        (self.tip().1 - self.corners[self.corners.len() - 2].1).signum()
    }

    /// Places for a label, the best first: along its middle curve, and then along the others.
    pub fn spots(&self) -> impl Iterator<Item = (f64, f64)> {
        let curves = self.corners[1..].as_chunks().0;
        let nearest = curves[curves.len() / 2..].iter().interleave(curves[..curves.len() / 2].iter().rev());
        nearest.take(3).flat_map(|&curve| [0.5, 0.32, 0.68, 0.2, 0.8].map(|t| self.along(curve, t)))
    }

    /// Points along its curves, close enough together that no label fits between two.
    pub fn trace(&self) -> Vec<(f64, f64)> {
        const STEPS: u8 = 24;
        let curves = self.corners[1..].as_chunks().0.iter();
        let steps = curves.cartesian_product(0..=STEPS);
        steps.map(|(&curve, step)| self.along(curve, f64::from(step) / f64::from(STEPS))).collect()
    }

    /// The point of a curve at `t`, from 0 to 1.
    fn along(&self, [(x1, y1), (x2, y2)]: [(f64, f64); 2], t: f64) -> (f64, f64) {
        let [start, first, second, end] =
            [(1.0 - t).powi(3), 3.0 * t * (1.0 - t).powi(2), 3.0 * t * t * (1.0 - t), t.powi(3)];
        (x1 * (start + first) + x2 * (second + end), y1 * start + self.bend(y1, y2) * (first + second) + y2 * end)
    }

    /// The level of both control points of a curve between two levels.
    fn bend(&self, from: f64, to: f64) -> f64 {
        if self.level { from.max(to) + SAG - LEAD } else { (from + to) / 2.0 }
    }

    /// As SVG path data, ending `short` of the tip.
    pub fn path(&self, short: f64) -> String {
        let mut path = format!("M{:.1} {:.1}", self.corners[0].0, self.corners[0].1);
        let inner = &self.corners[1..self.corners.len() - 1];
        for (&(x1, y1), &(x2, y2)) in inner.iter().tuples().filter(|(start, end)| start.0 != end.0) {
            let bend = self.bend(y1, y2);
            write!(path, "V{y1:.1}C{x1:.1} {bend:.1} {x2:.1} {bend:.1} {x2:.1} {y2:.1}")
                .expect("a string takes any text");
        }
        path + &format!("V{:.1}", self.tip().1 - short * self.arrival())
    }
}

/// A route for each edge.
pub(super) fn all(layout: &Layout, edges: &[&Edge]) -> Vec<Route> {
    let crossings: Vec<Vec<f64>> = edges.iter().map(|edge| layout.crossings(edge.from, edge.to)).collect();
    let ports = ports(layout, edges, &crossings);
    let routes = edges.iter().zip(crossings).zip(ports).map(|((edge, crossings), [start, end])| {
        let (tail, head) = (layout.boxes()[edge.from], layout.boxes()[edge.to]);
        let (first, last) = (layout.row_of[edge.from], layout.row_of[edge.to]);
        let rows = &layout.rows;
        let mut corners = Vec::new();
        if first < last {
            corners.extend([(start, tail.bottom()), (start, rows[first].bottom)]);
            corners
                .extend(rows[first + 1..].iter().zip(crossings).flat_map(|(row, x)| [(x, row.top), (x, row.bottom)]));
            corners.extend([(end, rows[last].top - LEAD), (end, head.y)]);
        } else if first > last {
            corners.extend([(start, tail.y), (start, rows[first].top)]);
            corners
                .extend(rows[..first].iter().rev().zip(crossings).flat_map(|(row, x)| [(x, row.bottom), (x, row.top)]));
            corners.extend([(end, rows[last].bottom + LEAD), (end, head.bottom())]);
        } else {
            let below = rows[first].bottom + LEAD;
            corners.extend([(start, tail.bottom()), (start, below), (end, below), (end, head.bottom())]);
        }
        Route { corners, level: first == last }
    });
    routes.collect()
}

/// Where each edge leaves and arrives. Edges are spread along a node's side in the order of where they go next.
fn ports(layout: &Layout, edges: &[&Edge], crossings: &[Vec<f64>]) -> Vec<[f64; 2]> {
    let centre = |node: usize| layout.boxes()[node].centre().0;
    let mut ends = Vec::new();
    for (index, (edge, crossings)) in edges.iter().zip(crossings).enumerate() {
        let sides = [(edge.from, edge.to, crossings.first()), (edge.to, edge.from, crossings.last())];
        for (end, (node, other, next)) in sides.into_iter().enumerate() {
            let on_top = layout.row_of[other] < layout.row_of[node];
            ends.push(((node, on_top), next.copied().unwrap_or(centre(other)), index, end));
        }
    }
    ends.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let mut ports = vec![[0.0; 2]; edges.len()];
    for side in ends.chunk_by(|a, b| a.0 == b.0) {
        let (node, count) = (side[0].0.0, side.len() as f64);
        let pitch = ((layout.boxes()[node].width - 14.0) / count).min(22.0);
        for (place, &(.., index, end)) in side.iter().enumerate() {
            ports[index][end] = centre(node) + pitch * (place as f64 - (count - 1.0) / 2.0);
        }
    }
    ports
}
