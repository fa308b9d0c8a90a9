//! An edge's kinds and their looks.

use serde::{Deserialize, Serialize};

use super::route::Route;
use crate::figure::{
    canvas::{Canvas, Colour, Font, Mark, Paint, Rectangle},
    legend::SAMPLE,
};
use crate::{lineage::SURE, text::shorten};

const LABEL: Font = Font::new(13.0, Colour::Ink).centred();

/// What an edge stands for. Each kind has its own dashes, mark or head, beside its colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum EdgeKind {
    /// An edge that was found.
    #[default]
    Plain,
    /// Found, and in the known graph.
    True,
    /// Found without a direction, and in the known graph where no direction is asked for.
    TrueLink,
    /// Found without a direction, and in the known graph with one.
    Open,
    /// Found, and in the known graph the other way round.
    Reversed,
    /// Found, and not in the known graph.
    False,
    /// The same without a direction.
    FalseLink,
    /// In the known graph, and not found.
    Missing,
    /// Required by the user.
    Confirmed,
    /// Code taken from a program that is no parent.
    Borrowed,
    /// Present, in a direction that is not known.
    Undirected,
    /// Under the threshold, and the likeliest into a node that has no other.
    Doubtful,
}

impl EdgeKind {
    /// Its name in legends and tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "found",
            Self::True => "true",
            Self::TrueLink => "true, either direction",
            Self::Open => "found without a direction",
            Self::FalseLink => "false, either direction",
            Self::Reversed => "reversed",
            Self::False => "false",
            Self::Missing => "missed",
            Self::Confirmed => "confirmed by you",
            Self::Borrowed => "borrowed",
            Self::Undirected => "either direction",
            Self::Doubtful => "under the threshold",
        }
    }

    /// Whether it has a head.
    pub fn is_directed(self) -> bool {
        !matches!(self, Self::Undirected | Self::TrueLink | Self::Open | Self::FalseLink)
    }

    fn look(self) -> (Colour, &'static str, Option<Mark>) {
        match self {
            Self::Plain => (Colour::Muted, "", None),
            Self::True | Self::TrueLink => (Colour::Good, "", None),
            Self::Reversed => (Colour::Warn, "9 4", Some(Mark::Triangle)),
            Self::False | Self::FalseLink => (Colour::Bad, "4 3", Some(Mark::Cross)),
            Self::Missing => (Colour::Muted, "2 4", None),
            Self::Confirmed => (Colour::Accent, "", Some(Mark::Square)),
            Self::Borrowed => (Colour::Violet, "9 3 2 3", Some(Mark::Diamond)),
            Self::Undirected | Self::Open => (Colour::Teal, "", None),
            Self::Doubtful => (Colour::Warn, "5 5", None),
        }
    }

    fn draw_mark(self, canvas: &mut Canvas, (x, y): (f64, f64)) {
        if let (colour, _, Some(mark)) = self.look() {
            canvas.mark((x, y), mark, colour, 1.0);
        }
    }

    /// The second pair leads from the middle of the head's base to its tip.
    fn draw_head(self, canvas: &mut Canvas, (x, y): (f64, f64), (along, down): (f64, f64), opacity: f64) {
        let (colour, (side_x, side_y)) = (self.look().0, (0.48 * down, 0.48 * along));
        let paint = match self {
            _ if !self.is_directed() => return,
            Self::Missing => Paint::stroke(colour, 1.3),
            _ => Paint::fill(colour).faded(opacity),
        };
        let (corner, base) = ((side_x - along, side_y - down), (-2.0 * side_x, -2.0 * side_y));
        canvas.path(format!("M{x:.1} {y:.1}l{:.1} {:.1}l{:.1} {:.1}z", corner.0, corner.1, base.0, base.1), paint);
    }

    pub(super) fn draw_sample(self, canvas: &mut Canvas, (x, y): (f64, f64)) {
        let (colour, dashes, _) = self.look();
        canvas.line((x, y), (x + SAMPLE - 7.0, y), Paint::stroke(colour, 2.2).dashed(dashes));
        self.draw_head(canvas, (x + SAMPLE, y), (8.0, 0.0), 1.0);
        self.draw_mark(canvas, (x + 12.0, y));
    }
}

/// An arrow between two nodes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    /// The position of its tail among the nodes.
    pub from: usize,
    /// The position of its head.
    pub to: usize,
    /// Its probability, which sets its thickness.
    pub weight: f64,
    /// What it stands for.
    pub kind: EdgeKind,
    /// A word or a number to write on it, or nothing.
    pub label: String,
}

impl Edge {
    /// A plain edge.
    pub fn new(from: usize, to: usize, weight: f64) -> Self {
        Self { from, to, weight, ..Self::default() }
    }

    /// `picked` is for the selected edge, and `near` for those of the selected node. Lines are `boldness` times as
    /// thick.
    pub(super) fn draw(&self, canvas: &mut Canvas, route: &Route, [picked, near]: [bool; 2], boldness: f64) {
        let (mut colour, dashes, _) = self.kind.look();
        if self.kind == EdgeKind::Plain && (picked || near) {
            colour = Colour::Accent;
        }
        let weight = match self.kind {
            EdgeKind::Missing => 0.4,
            // Its dashes tell of the doubt, and a faint line would hide them.
            EdgeKind::Doubtful => self.weight.clamp(0.6, 1.0),
            _ => self.weight.min(1.0),
        };
        let (width, opacity) = ((0.8 + 2.2 * weight) * boldness, (0.4 + weight).min(1.0));
        let head = (7.0 + 4.0 * weight) * boldness.min(2.0);
        let line = route.path(if self.kind.is_directed() { head - 1.0 } else { 0.0 });
        // Even unseen, the halo gives a thin line a width that can be clicked.
        canvas.path(&line, Paint::stroke(Colour::Accent, 13.0 * boldness).faded(if picked { 0.28 } else { 0.0 }));
        canvas.path(&line, Paint::stroke(colour, width).dashed(dashes).faded(opacity));
        self.kind.draw_head(canvas, route.tip(), (0.0, head * route.arrival()), opacity);
    }

    /// Its label as it is shown, and the width of its mark.
    fn annotation(&self, boldness: f64) -> (String, f64) {
        // From afar, a figure has room only for its doubts.
        let label = if boldness > 1.0 && self.weight >= SURE { String::new() } else { shorten(&self.label, 24) };
        (label, if self.kind.look().2.is_some() { 16.0 } else { 0.0 })
    }

    /// The width and height that its mark and label need. The width is 0 if it has neither.
    pub(super) fn plate_size(&self, boldness: f64) -> (f64, f64) {
        let (label, mark) = self.annotation(boldness);
        (mark + if label.is_empty() { 0.0 } else { LABEL.times(boldness).width(&label) + 6.0 }, 16.0 * boldness)
    }

    /// Draws its mark and label.
    pub(super) fn annotate(&self, canvas: &mut Canvas, plate: Rectangle, boldness: f64) {
        let ((label, mark), font) = (self.annotation(boldness), LABEL.times(boldness));
        canvas.group(&self.part(), "", |canvas| {
            canvas.rectangle(plate, 7.0, Paint::fill(Colour::Surface).faded(0.92));
            self.kind.draw_mark(canvas, (plate.x + 8.0, plate.centre().1));
            canvas.text((plate.centre().0 + mark / 2.0, plate.centre().1), &label, font);
        });
    }

    /// How the page knows it when it is clicked.
    pub(super) fn part(&self) -> String {
        format!("edge {} {}", self.from, self.to)
    }
}
