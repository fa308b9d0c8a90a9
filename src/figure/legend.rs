//! Keys set in lines, like words.

use super::canvas::{Canvas, Colour, Font};
use crate::text::shorten;

const FONT: Font = Font::new(14.0, Colour::Ink);
const LINE_HEIGHT: f64 = 22.0;
/// The width of the sample before each name.
pub(super) const SAMPLE: f64 = 34.0;

/// Names, and where each starts.
pub(super) struct Legend(Vec<(String, (f64, f64))>);

fn length(name: &str) -> f64 {
    SAMPLE + 6.0 + FONT.width(name)
}

impl Legend {
    pub fn new<'a>(names: impl IntoIterator<Item = &'a str>, width: f64) -> Self {
        let (mut x, mut y) = (0.0, LINE_HEIGHT / 2.0);
        let entries = names.into_iter().map(|name| {
            let name = shorten(name, 48);
            let length = length(&name);
            if x > 0.0 && x + length > width {
                (x, y) = (0.0, y + LINE_HEIGHT);
            }
            let start = (x, y);
            x += length + 18.0;
            (name, start)
        });
        Self(entries.collect())
    }

    /// It passes the width that was asked for if one entry does.
    pub fn width(&self) -> f64 {
        self.0.iter().map(|(name, (x, _))| x + length(name)).fold(0.0, f64::max)
    }

    pub fn height(&self) -> f64 {
        self.0.last().map_or(0.0, |(_, (_, y))| y + LINE_HEIGHT / 2.0)
    }

    /// `sample` draws the sample of an entry, given its number and its left end.
    pub fn draw(&self, canvas: &mut Canvas, (left, top): (f64, f64), sample: impl Fn(&mut Canvas, usize, (f64, f64))) {
        for (index, (name, (x, y))) in self.0.iter().enumerate() {
            sample(canvas, index, (left + x, top + y));
            canvas.text((left + x + SAMPLE + 6.0, top + y), name, FONT);
        }
    }
}
