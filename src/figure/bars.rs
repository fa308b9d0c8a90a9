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
const REMARK: Font = Font::new(14.0, Colour::Muted);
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
    /// Words that stand in the place of the bar, where there is no value to draw.
    pub remark: Option<String>,
}

impl Bar {
    /// A bar in the accent colour, with no error.
    pub fn new(label: impl Into<String>, value: f64) -> Self {
        Self { label: label.into(), value, ..Self::default() }
    }

    /// A row that says why it has no bar.
    pub fn remark(label: impl Into<String>, remark: impl Into<String>) -> Self {
        Self { label: label.into(), remark: Some(remark.into()), ..Self::default() }
    }

    fn value_in_words(&self) -> String {
        self.remark.clone().unwrap_or_else(|| with_error(self.value, self.error))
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
        let measured = || self.finite().filter(|bar| bar.remark.is_none());
        let left = 24.0 + widest(self.finite().map(|bar| FONT.width(&name(bar))));
        let right = 28.0 + widest(measured().map(|bar| FONT.width(&bar.value_in_words())));
        let length = (WIDTH - left - right).max(200.0);
        let top = if self.title.is_empty() { 10.0 } else { 44.0 };
        let bottom = top + PITCH * self.finite().count() as f64;
        let place = |value: f64| left + length * scale.share(value);

        let mut canvas = Canvas::default();
        canvas.text((12.0, 22.0), &shorten(&self.title, 72), Font::TITLE);
        let has_axis = measured().next().is_some();
        if has_axis {
            // The grid stops at a remark, which has no place on the scale.
            let rows: Vec<&Bar> = self.finite().collect();
            let mut from = top;
            for run in rows.chunk_by(|one, next| one.remark.is_some() == next.remark.is_some()) {
                let to = from + PITCH * run.len() as f64;
                for (value, _) in scale.ticks().into_iter().filter(|_| run[0].remark.is_none()) {
                    canvas.line((place(value), from), (place(value), to), Paint::stroke(Colour::Line, 1.0));
                }
                from = to;
            }
            for (value, label) in scale.ticks() {
                canvas.text((place(value), bottom + 14.0), &label, TICK);
            }
            canvas.text((left + length / 2.0, bottom + 36.0), &shorten(&self.axis.label, 50), FONT.centred());
        }
        for (index, bar) in self.finite().enumerate() {
            let y = top + PITCH * (index as f64 + 0.5);
            let (start, end) = (place(bar.value.min(0.0)), place(bar.value.max(0.0)));
            canvas.group("", &format!("{}: {}", bar.label, bar.value_in_words()), |canvas| {
                canvas.text((left - 10.0, y), &name(bar), FONT.ending());
                if let Some(remark) = &bar.remark {
                    canvas.text((left, y), &shorten(remark, 30), REMARK);
                    return;
                }
                canvas.rectangle(Rectangle::new(start, y - 9.0, end - start, 18.0), 2.0, Paint::fill(bar.colour));
                if bar.error > 0.0 {
                    let (low, high) = (place(bar.value - bar.error), place(bar.value + bar.error));
                    canvas
                        .path(format!("M{low:.1} {y:.1}m0-5v10m0-5H{high:.1}m0-5v10"), Paint::stroke(Colour::Ink, 1.5));
                }
                canvas.text((left + length + 14.0, y), &bar.value_in_words(), FONT);
            });
        }
        canvas.finish(&self.title, (left + length + right, bottom + if has_axis { 54.0 } else { 12.0 }))
    }

    fn table(&self) -> impl Iterator<Item = Vec<String>> {
        let rows = self.finite().map(|bar| vec![bar.label.clone(), bar.value_in_words()]);
        std::iter::once(vec!["Name".to_owned(), self.axis.label.clone()]).chain(rows)
    }
}
