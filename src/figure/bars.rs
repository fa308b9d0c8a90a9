//! Horizontal bars, which leave room for long names.

use super::{
    Axis, Figure,
    canvas::{Canvas, Colour, Font, Paint, Rectangle, widest},
    plot::with_error,
};
use crate::text::shorten;

const WIDTH: f64 = 600.0;
const PITCH: f64 = 28.0;
const FONT: Font = Font::new(14.0, Colour::Ink);
const TICK: Font = Font::new(13.0, Colour::Muted).centred();

/// One bar. One that is not finite is left out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bar {
    /// Its name.
    pub label: String,
    /// How far it reaches from zero.
    pub value: f64,
    /// How far its error bar reaches to either side.
    pub error: f64,
    /// Its colour.
    pub colour: Colour,
}

impl Bar {
    /// A bar in the accent colour, with no error.
    pub fn new(label: impl Into<String>, value: f64) -> Self {
        Self { label: label.into(), value, ..Self::default() }
    }
}

/// Bars on one axis.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bars {
    /// Its heading.
    pub title: String,
    /// What the bars measure.
    pub axis: Axis,
    /// From the top down.
    pub bars: Vec<Bar>,
}

impl Bars {
    fn finite(&self) -> impl Iterator<Item = &Bar> {
        self.bars.iter().filter(|bar| (bar.value + bar.error).is_finite())
    }
}

impl Figure for Bars {
    fn svg(&self) -> String {
        let scale = self.axis.scale(self.finite().flat_map(|bar| [0.0, bar.value - bar.error, bar.value + bar.error]));
        let name = |bar: &Bar| shorten(&bar.label, 100);
        let value = |bar: &Bar| with_error(bar.value, bar.error);
        let left = 24.0 + widest(self.finite().map(|bar| FONT.width(&name(bar))));
        let right = 28.0 + widest(self.finite().map(|bar| FONT.width(&value(bar))));
        let length = (WIDTH - left - right).max(200.0);
        let top = if self.title.is_empty() { 10.0 } else { 44.0 };
        let bottom = top + PITCH * self.finite().count() as f64;
        let place = |value: f64| left + length * scale.share(value);

        let mut canvas = Canvas::default();
        canvas.text((12.0, 22.0), &shorten(&self.title, 72), Font::TITLE);
        for (value, label) in scale.ticks() {
            canvas.line((place(value), top), (place(value), bottom), Paint::stroke(Colour::Line, 1.0));
            canvas.text((place(value), bottom + 14.0), &label, TICK);
        }
        canvas.text((left + length / 2.0, bottom + 36.0), &shorten(&self.axis.label, 50), FONT.centred());
        for (index, bar) in self.finite().enumerate() {
            let y = top + PITCH * (index as f64 + 0.5);
            let (start, end) = (place(bar.value.min(0.0)), place(bar.value.max(0.0)));
            canvas.group("", &format!("{}: {}", bar.label, value(bar)), |canvas| {
                canvas.text((left - 10.0, y), &name(bar), FONT.ending());
                canvas.rectangle(Rectangle::new(start, y - 9.0, end - start, 18.0), 2.0, Paint::fill(bar.colour));
                if bar.error > 0.0 {
                    let (low, high) = (place(bar.value - bar.error), place(bar.value + bar.error));
                    canvas
                        .path(format!("M{low:.1} {y:.1}m0-5v10m0-5H{high:.1}m0-5v10"), Paint::stroke(Colour::Ink, 1.5));
                }
                canvas.text((left + length + 14.0, y), &value(bar), FONT);
            });
        }
        canvas.finish(&self.title, (left + length + right, bottom + 54.0))
    }

    fn table(&self) -> impl Iterator<Item = Vec<String>> {
        let rows = self.finite().map(|bar| vec![bar.label.clone(), with_error(bar.value, bar.error)]);
        std::iter::once(vec!["Name".to_owned(), self.axis.label.clone()]).chain(rows)
    }
}
