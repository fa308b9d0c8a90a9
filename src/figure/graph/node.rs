//! A node's content, size and look.

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::figure::{
    canvas::{Canvas, Colour, Font, Paint, Rectangle, widest},
    percent,
};
use crate::text::shorten;

const LABEL: Font = Font::new(15.0, Colour::Ink).bold().centred();
const DETAIL: Font = Font::new(12.5, Colour::Muted).centred();
const BADGE: Font = Font::new(11.5, Colour::Ink).centred();
const SHARE: Font = Font::new(13.5, Colour::Ink);
/// How many characters of a label show.
pub(super) const LONGEST_LABEL: usize = 26;
const PADDING: f64 = 12.0;
const LINE: f64 = 20.0;
const BAR: f64 = 60.0;
/// Beyond these, a node says how many more it has.
const MOST_BADGES: usize = 3;
const MOST_SHARES: usize = 12;

/// A word or two in a pill.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Badge {
    /// What it says.
    pub text: String,
    /// Its tint.
    pub colour: Colour,
}

/// One state of a variable, as a bar in its node.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Share {
    /// The state.
    pub label: String,
    /// Its probability, if it is known.
    pub probability: Option<f64>,
    /// Whether it was observed.
    pub observed: bool,
    /// Whether its variable was set, and not only seen.
    pub is_set: bool,
}

impl Share {
    /// What stands in place of the probability of an observed state.
    pub fn verb(&self) -> &'static str {
        if self.is_set { "set" } else { "seen" }
    }
}

/// A box in a graph.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// Its name.
    pub label: String,
    /// A second line, or nothing.
    pub detail: String,
    /// How many characters to leave room for in that line, so that a change to it moves nothing.
    pub detail_room: usize,
    /// Pills below the lines.
    pub badges: Vec<Badge>,
    /// Bars below those.
    pub shares: Vec<Share>,
    /// More about it, which a search looks in too.
    pub tooltip: String,
    /// Its tint.
    pub colour: Colour,
    /// Its place on a timeline.
    pub time: Option<Timestamp>,
}

impl Node {
    /// A node with only a name.
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    /// All its text, a line for each part.
    pub fn describe(&self) -> String {
        let badges = self.badges.iter().map(|badge| &badge.text).join(", ");
        let shares =
            self.shares.iter().filter_map(|share| Some(format!("{} {}", share.label, percent(share.probability?))));
        [&self.label, &self.detail, &badges, &{ shares }.join(", "), &self.tooltip]
            .into_iter()
            .filter(|part| !part.is_empty())
            .join("\n")
    }

    fn lines(&self) -> (String, String) {
        (shorten(&self.label, LONGEST_LABEL), shorten(&self.detail, 32))
    }

    /// Each pill's text, tint and width.
    fn pills(&self) -> Vec<(String, Colour, f64)> {
        let shown = self.badges.iter().take(MOST_BADGES).map(|badge| (shorten(&badge.text, 20), badge.colour));
        let hidden = self.badges.len().saturating_sub(MOST_BADGES);
        let more = (hidden > 0).then(|| (format!("+{hidden}"), Colour::Muted));
        shown.chain(more).map(|(text, colour)| (text.clone(), colour, BADGE.width(&text) + 14.0)).collect()
    }

    fn state_width(&self) -> f64 {
        widest(self.shares.iter().take(MOST_SHARES).map(|share| SHARE.bold().width(&shorten(&share.label, 16))))
    }

    /// Its width and height.
    pub(in crate::figure) fn size(&self) -> (f64, f64) {
        let (label, detail) = self.lines();
        let pills = self.pills().iter().map(|(.., width)| width + 4.0).sum();
        let shares = if self.shares.is_empty() { 0.0 } else { self.state_width() + BAR + 62.0 };
        let room = DETAIL.width("0") * self.detail_room.min(32) as f64;
        let width = widest([LABEL.width(&label), DETAIL.width(&detail), room, pills, shares, 32.0]);
        let lines = 1 + usize::from(!self.badges.is_empty()) + self.shares.len().min(MOST_SHARES + 1);
        (width + 2.0 * PADDING, 14.0 + LINE * lines as f64 + if detail.is_empty() { 0.0 } else { 16.0 })
    }

    /// Draws a plate with only a label, `boldness` times as large, for a figure that is seen from afar.
    pub(super) fn draw_from_afar(
        &self,
        canvas: &mut Canvas,
        label: &str,
        frame: Rectangle,
        selected: bool,
        boldness: f64,
    ) {
        let font = Font::new(15.0, Colour::Ink).centred().times(boldness);
        let frame = plate(frame, boldness);
        canvas.rectangle(frame, 8.0, Paint::fill(Colour::Surface));
        canvas.rectangle(frame, 8.0, Paint::fill(self.colour).faded(if selected { 0.4 } else { 0.16 }));
        canvas.text(frame.centre(), label, font);
    }

    /// `label` is its own, shortened.
    pub(super) fn draw(&self, canvas: &mut Canvas, index: usize, label: &str, frame: Rectangle, selected: bool) {
        let observed = self.shares.iter().any(|share| share.observed);
        canvas.rectangle(frame, 8.0, Paint::fill(Colour::Surface));
        canvas.rectangle(frame, 8.0, Paint::fill(self.colour).faded(if selected { 0.22 } else { 0.08 }));
        let outline = Paint::stroke(self.colour, 1.3).faded(0.7);
        canvas.rectangle(frame, 8.0, if selected || observed { Paint::stroke(self.colour, 3.0) } else { outline });

        let (_, detail) = self.lines();
        let (middle, mut y) = (frame.centre().0, frame.y + 7.0 + LINE / 2.0);
        canvas.text((middle, y), label, LABEL);
        if !detail.is_empty() {
            y += 17.0;
            canvas.text((middle, y), &detail, DETAIL);
        }
        if !self.badges.is_empty() {
            y += LINE;
            let pills = self.pills();
            let mut x = middle + 2.0 - pills.iter().map(|(.., width)| width + 4.0).sum::<f64>() / 2.0;
            for (text, colour, width) in pills {
                canvas.rectangle(Rectangle::new(x, y - 8.5, width, 17.0), 8.5, Paint::fill(colour).faded(0.24));
                canvas.text((x + width / 2.0, y), &text, BADGE);
                x += width + 4.0;
            }
        }
        let start = frame.x + PADDING + self.state_width() + 6.0;
        for (state, share) in self.shares.iter().enumerate().take(MOST_SHARES) {
            y += LINE;
            let track = Rectangle::new(start, y - 6.0, frame.right() - PADDING - 54.0 - start, 12.0);
            canvas.group(&format!("share {index} {state}"), &format!("{} = {}", self.label, share.label), |canvas| {
                let line = Rectangle::new(frame.x + 4.0, y - LINE / 2.0, frame.width - 8.0, LINE);
                canvas.rectangle(line, 4.0, Paint::fill(self.colour).faded(0.0));
                let font = if share.observed { SHARE.bold() } else { SHARE };
                canvas.text((frame.x + PADDING, y), &shorten(&share.label, 16), font);
                canvas.rectangle(track, 2.0, Paint::fill(Colour::Muted).faded(0.18));
                if let Some(probability) = share.probability {
                    let bar = Rectangle { width: track.width * probability.clamp(0.0, 1.0), ..track };
                    canvas.rectangle(bar, 2.0, Paint::fill(self.colour));
                    let value = if share.observed { share.verb().to_owned() } else { percent(probability) };
                    canvas.text((frame.right() - PADDING, y), &value, font.ending());
                }
            });
        }
        if self.shares.len() > MOST_SHARES {
            canvas.text((middle, y + LINE), &format!("{} more", self.shares.len() - MOST_SHARES), DETAIL);
        }
    }
}

/// A node's frame, with room for a line of text that is `boldness` times as large.
pub(super) fn plate(frame: Rectangle, boldness: f64) -> Rectangle {
    let height = frame.height.max(14.0 * boldness);
    Rectangle { y: frame.centre().1 - height / 2.0, height, ..frame }
}
