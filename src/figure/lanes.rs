//! A history as rows with lanes, like the graph beside a log of commits.

use itertools::Itertools;

use super::canvas::{Canvas, Colour, Paint};

/// The width of a lane, and the height of a row.
const CELL: (f64, f64) = (13.0, 24.0);
/// Any further lanes are drawn in the last.
const MOST_LANES: usize = 14;
const COLOURS: [Colour; 6] = [Colour::Accent, Colour::Good, Colour::Violet, Colour::Warn, Colour::Teal, Colour::Bad];

/// One node, and the lines through its row. A line is its lane and its colour.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    /// The node.
    pub node: usize,
    own: (usize, usize),
    /// The lines from its parents.
    arriving: Vec<(usize, usize)>,
    /// Those that go by.
    passing: Vec<(usize, usize)>,
    has_children: bool,
}

/// Nodes in an order in which each follows its parents, and each branch is unbroken.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lanes {
    /// A row for each node.
    pub rows: Vec<Row>,
    width: usize,
}

impl Lanes {
    /// `order` has every node, and decides among equals. `parents` has those of each, the main one first, and no cycle.
    pub fn new(order: &[usize], parents: &[Vec<usize>]) -> Self {
        let mut children = vec![Vec::new(); parents.len()];
        order.iter().for_each(|&node| parents[node].iter().for_each(|&parent| children[parent].push(node)));
        let mut sizes = vec![1_usize; parents.len()];
        for node in sequence(order, parents, &children).into_iter().rev() {
            if let Some(&parent) = parents[node].first() {
                sizes[parent] += sizes[node];
            }
        }
        // The largest branch goes last and keeps its parent's lane, so few lanes are open at once.
        for children in &mut children {
            let main = children.iter().position_max_by_key(|&child| sizes[child]);
            main.into_iter().for_each(|main| children[main..].rotate_left(1));
        }

        let mut waiting = children.iter().map(Vec::len).collect_vec();
        // The node whose line each lane holds, and its colour.
        let (mut open, mut colours) = (Vec::<Option<(usize, usize)>>::new(), 0..);
        let mut lanes = Self::default();
        for node in sequence(order, parents, &children) {
            let lane_of = |open: &[Option<(usize, usize)>], parent: usize| {
                open.iter().enumerate().find_map(|(lane, held)| Some((lane, held.filter(|it| it.0 == parent)?.1)))
            };
            let arriving = parents[node].iter().filter_map(|&parent| lane_of(&open, parent)).collect_vec();
            for (&parent, &(lane, _)) in parents[node].iter().zip(&arriving) {
                waiting[parent] -= 1;
                open[lane].take_if(|_| waiting[parent] == 0);
            }
            let passing = open.iter().enumerate().filter_map(|(lane, held)| Some((lane, (*held)?.1))).collect();
            let own = arriving.iter().copied().find(|&(lane, _)| open[lane].is_none()).unwrap_or_else(|| {
                (open.iter().position(Option::is_none).unwrap_or(open.len()), colours.next().unwrap_or(0))
            });
            open.resize(open.len().max(own.0 + 1), None);
            open[own.0] = (waiting[node] > 0).then_some((node, own.1));
            lanes.rows.push(Row { node, own, arriving, passing, has_children: waiting[node] > 0 });
        }
        Self { width: open.len().min(MOST_LANES), ..lanes }
    }

    /// The width of a row, in heights of one.
    pub fn aspect(&self) -> f64 {
        self.width as f64 * CELL.0 / CELL.1
    }

    /// A row in box-drawing characters.
    pub fn text(&self, row: &Row) -> String {
        let ends = row.arriving.iter().chain([&row.own]).map(|line| line.0).minmax().into_option().unwrap_or_default();
        let cell = |lane: usize| {
            let [arrives, passes] = [&row.arriving, &row.passing].map(|lines| lines.iter().any(|line| line.0 == lane));
            let sign = match (arrives, passes, lane < row.own.0) {
                _ if lane == row.own.0.min(MOST_LANES - 1) => '●',
                (true, true, true) => '├',
                (true, true, false) => '┤',
                (true, false, true) => '╰',
                (true, false, false) => '╯',
                (false, true, _) => '│',
                _ if (ends.0..ends.1).contains(&lane) => '─',
                _ => ' ',
            };
            [sign, if (ends.0..ends.1).contains(&lane) { '─' } else { ' ' }]
        };
        (0..self.width).flat_map(cell).collect()
    }

    /// A row as SVG. Under a doubtful parent, the node is a ring and its line is broken. All of a row that stands for
    /// several is dotted.
    pub fn svg(&self, row: &Row, is_doubtful: bool, is_folded: bool) -> String {
        let x = |lane: usize| (lane.min(MOST_LANES - 1) as f64 + 0.5) * CELL.0;
        let colour = |index: usize| COLOURS[index % COLOURS.len()];
        let pen = |index: usize, is_dashed: bool| {
            Paint::stroke(colour(index), 2.0).dashed(if is_dashed { "1 4" } else { "" })
        };
        let (mut canvas, centre) = (Canvas::default(), (x(row.own.0), CELL.1 / 2.0));
        for &(lane, index) in row.passing.iter().filter(|(lane, _)| *lane < MOST_LANES) {
            canvas.line((x(lane), 0.0), (x(lane), CELL.1), pen(index, false));
        }
        for &(lane, index) in &row.arriving {
            let path = format!("M{0:.1} 0Q{0:.1} {2:.1} {1:.1} {2:.1}", x(lane), centre.0, centre.1);
            let sure = pen(if row.arriving.len() > 1 { index } else { row.own.1 }, is_folded);
            canvas.path(path, if is_doubtful { Paint::stroke(Colour::Warn, 2.0).dashed("1 4") } else { sure });
        }
        if row.has_children {
            canvas.line(centre, (centre.0, CELL.1), pen(row.own.1, is_folded));
        }
        // A line of no length has round ends, and so stays a dot however the row is stretched.
        if is_doubtful {
            canvas.line(centre, centre, Paint::stroke(Colour::Warn, 12.0));
            canvas.line(centre, centre, Paint::stroke(Colour::Surface, 7.0));
        } else if !is_folded {
            canvas.line(centre, centre, Paint::stroke(colour(row.own.1), 8.5));
        }
        canvas.finish_strip((self.width as f64 * CELL.0, CELL.1))
    }
}

/// Depth first, taking each node's children in their order as soon as their other parents have come.
fn sequence(order: &[usize], parents: &[Vec<usize>], children: &[Vec<usize>]) -> Vec<usize> {
    let mut missing = parents.iter().map(Vec::len).collect_vec();
    let mut stack = order.iter().rev().copied().filter(|&node| missing[node] == 0).collect_vec();
    let mut nodes = Vec::new();
    while let Some(node) = stack.pop() {
        nodes.push(node);
        for &child in children[node].iter().rev() {
            missing[child] -= 1;
            stack.extend((missing[child] == 0).then_some(child));
        }
    }
    nodes
}
