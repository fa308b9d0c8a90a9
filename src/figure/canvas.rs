//! The one place that writes SVG, and so the one place that escapes text.
//!
//! Every shape has its light colour as an attribute, which any viewer understands, and a class by which the page's
//! style sheet gives it the theme's colour.

use std::fmt::{self, Display, Write};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::text::markup;

/// A colour of the theme.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Colour {
    /// The brand's blue.
    #[default]
    Accent,
    /// That of text.
    Ink,
    /// That of secondary text.
    Muted,
    /// Green.
    Good,
    /// Amber.
    Warn,
    /// Red.
    Bad,
    /// For a further series.
    Violet,
    /// For a further series.
    Teal,
    /// That of rules and grids.
    Line,
    /// The figure's background.
    Surface,
}

impl Colour {
    fn name_and_light_value(self) -> (&'static str, &'static str) {
        match self {
            Self::Accent => ("accent", "#1d5bbf"),
            Self::Ink => ("ink", "#1b2430"),
            Self::Muted => ("muted", "#566272"),
            Self::Good => ("good", "#17703f"),
            Self::Warn => ("warn", "#935400"),
            Self::Bad => ("bad", "#b3261e"),
            Self::Violet => ("violet", "#8347c9"),
            Self::Teal => ("teal", "#077a85"),
            Self::Line => ("line", "#d5dbe3"),
            Self::Surface => ("surface", "#ffffff"),
        }
    }
}

/// The shape of a point, so that colour is never the only signal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mark {
    /// ●
    #[default]
    Circle,
    /// ▲
    Triangle,
    /// ×
    Cross,
    /// ■
    Square,
    /// ◆
    Diamond,
    /// +
    Plus,
}

/// A box in a figure's own units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rectangle {
    /// Its left side.
    pub x: f64,
    /// Its top.
    pub y: f64,
    /// Its width.
    pub width: f64,
    /// Its height.
    pub height: f64,
}

impl Rectangle {
    /// The smallest rectangle that holds both.
    pub fn union(self, other: Self) -> Self {
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        Self { x, y, width: self.right().max(other.right()) - x, height: self.bottom().max(other.bottom()) - y }
    }

    /// Whether another lies within it.
    pub fn covers(self, other: Self) -> bool {
        self.x <= other.x && self.y <= other.y && other.right() <= self.right() && other.bottom() <= self.bottom()
    }

    /// Whether the two overlap.
    pub fn meets(self, other: Self) -> bool {
        self.x <= other.right() && other.x <= self.right() && self.y <= other.bottom() && other.y <= self.bottom()
    }

    /// Its middle.
    pub fn centre(&self) -> (f64, f64) {
        (self.x + self.width / 2.0, self.y + self.height / 2.0)
    }

    /// Its right side.
    pub fn right(&self) -> f64 {
        self.x + self.width
    }

    /// Its lower side.
    pub fn bottom(&self) -> f64 {
        self.y + self.height
    }

    /// Whether it shares any area with another.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.x < other.right() && other.x < self.right() && self.y < other.bottom() && other.y < self.bottom()
    }

    pub(super) fn new(x: f64, y: f64, width: f64, height: f64) -> Self {
        Self { x, y, width, height }
    }

    /// The same box with a margin on every side.
    pub fn grown(&self, margin: f64) -> Self {
        Self::new(self.x - margin, self.y - margin, self.width + 2.0 * margin, self.height + 2.0 * margin)
    }
}

/// How a shape is filled or outlined.
#[derive(Clone, Copy)]
pub(super) struct Paint {
    colour: Colour,
    stroke: Option<f64>,
    dashes: &'static str,
    opacity: f64,
}

impl Paint {
    pub fn fill(colour: Colour) -> Self {
        Self { colour, stroke: None, dashes: "", opacity: 1.0 }
    }

    pub fn stroke(colour: Colour, width: f64) -> Self {
        Self { stroke: Some(width), ..Self::fill(colour) }
    }

    pub fn dashed(self, dashes: &'static str) -> Self {
        Self { dashes, ..self }
    }

    pub fn faded(self, opacity: f64) -> Self {
        Self { opacity, ..self }
    }
}

impl Display for Paint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, value) = self.colour.name_and_light_value();
        let property = if self.stroke.is_some() { "stroke" } else { "fill" };
        write!(f, r#"class="{property}-{name}" {property}="{value}""#)?;
        if let Some(width) = self.stroke {
            write!(f, r#" stroke-width="{width:.1}""#)?;
        }
        if !self.dashes.is_empty() {
            write!(f, r#" stroke-dasharray="{}""#, self.dashes)?;
        }
        if self.opacity < 1.0 {
            write!(f, r#" {property}-opacity="{:.2}""#, self.opacity)?;
        }
        Ok(())
    }
}

/// How text is set. It is centred on its height.
#[derive(Clone, Copy)]
pub(super) struct Font {
    size: f64,
    colour: Colour,
    anchor: &'static str,
    bold: bool,
    angle: f64,
}

impl Font {
    pub const TITLE: Self = Self::new(17.0, Colour::Ink).bold();

    pub const fn new(size: f64, colour: Colour) -> Self {
        Self { size, colour, anchor: "start", bold: false, angle: 0.0 }
    }

    pub const fn centred(self) -> Self {
        Self { anchor: "middle", ..self }
    }

    pub const fn ending(self) -> Self {
        Self { anchor: "end", ..self }
    }

    pub const fn bold(self) -> Self {
        Self { bold: true, ..self }
    }

    pub const fn times(self, factor: f64) -> Self {
        Self { size: self.size * factor, ..self }
    }

    pub const fn turned(self, angle: f64) -> Self {
        Self { angle, ..self }
    }

    /// The width of text in Helvetica or Arial, a little on the generous side. There is no font here to ask.
    pub fn width(&self, text: &str) -> f64 {
        let ems = text.chars().map(|character| match character {
            'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | ';' | '!' | '|' | '\'' | ' ' => 0.28,
            'f' | 'r' | 't' | '-' | '(' | ')' | '[' | ']' | '/' | '\\' => 0.34,
            'm' | 'w' | 'M' | 'W' | '%' | '@' => 0.9,
            'A'..='Z' | '&' => 0.71,
            '\0'..='\u{3ff}' => 0.56,
            '\u{400}'..='\u{1fff}' => 0.66,
            _ => 1.0,
        });
        ems.sum::<f64>() * self.size * if self.bold { 1.08 } else { 1.0 }
    }
}

/// The greatest of some lengths, or zero.
pub(super) fn widest(lengths: impl IntoIterator<Item = f64>) -> f64 {
    lengths.into_iter().fold(0.0, f64::max)
}

/// The shapes drawn so far.
#[derive(Default)]
pub(super) struct Canvas(String);

impl Canvas {
    fn push(&mut self, markup: fmt::Arguments) {
        self.0.write_fmt(markup).expect("a string takes any text");
    }

    pub fn rectangle(&mut self, Rectangle { x, y, width, height }: Rectangle, radius: f64, paint: Paint) {
        self.push(format_args!(
            r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" rx="{radius}" {paint}/>"#
        ));
    }

    /// `data` holds only path commands and numbers.
    pub fn path(&mut self, data: impl Display, paint: Paint) {
        self.push(format_args!(r#"<path d="{data}" {paint}/>"#));
    }

    pub fn line(&mut self, (x1, y1): (f64, f64), (x2, y2): (f64, f64), paint: Paint) {
        self.path(format_args!("M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}"), paint);
    }

    pub fn mark(&mut self, (x, y): (f64, f64), mark: Mark, colour: Colour, scale: f64) {
        let (fill, stroke) = (Paint::fill(colour), Paint::stroke(colour, 2.2));
        let (outline, paint) = match mark {
            Mark::Circle => ("m-4.6 0a4.6 4.6 0 1 0 9.2 0a4.6 4.6 0 1 0-9.2 0", fill),
            Mark::Triangle => ("m0-6l5.8 10.4h-11.6z", fill),
            Mark::Cross => ("m-4.2-4.2l8.4 8.4m0-8.4l-8.4 8.4", stroke),
            Mark::Square => ("m-4.2-4.2h8.4v8.4h-8.4z", fill),
            Mark::Diamond => ("m0-6l6 6l-6 6l-6-6z", fill),
            Mark::Plus => ("m-5.5 0h11m-5.5-5.5v11", stroke),
        };
        self.push(format_args!(r#"<path d="{outline}" transform="translate({x:.1} {y:.1})scale({scale})" {paint}/>"#));
    }

    pub fn text(&mut self, (x, y): (f64, f64), text: &str, font: Font) {
        if text.is_empty() {
            return;
        }
        let Font { size, anchor, angle, .. } = font;
        // Not every viewer knows `dominant-baseline`.
        let baseline = y + 0.35 * size;
        self.push(format_args!(r#"<text x="{x:.1}" y="{baseline:.1}" font-size="{size:.1}" text-anchor="{anchor}""#));
        if font.bold {
            self.push(format_args!(r#" font-weight="bold""#));
        }
        if angle != 0.0 {
            self.push(format_args!(r#" transform="rotate({angle} {x:.1} {y:.1})""#));
        }
        self.push(format_args!(" {}>{}</text>", Paint::fill(font.colour), markup(text)));
    }

    /// Shapes that share a tooltip. The page finds what was clicked by `part`, which may be empty.
    pub fn group(&mut self, part: &str, tooltip: &str, draw: impl FnOnce(&mut Self)) {
        match part {
            "" => self.push(format_args!("<g>")),
            _ => self.push(format_args!(r#"<g data-part="{}">"#, markup(part))),
        }
        if !tooltip.is_empty() {
            self.push(format_args!("<title>{}</title>", tooltip.lines().map(markup).join("\n")));
        }
        draw(self);
        self.push(format_args!("</g>"));
    }

    /// A piece of decoration, which stretches to any box.
    pub fn finish_strip(self, (width, height): (f64, f64)) -> String {
        format!(
            r#"<svg viewBox="0 0 {width} {height}" preserveAspectRatio="none" aria-hidden="true" fill="none" stroke-linecap="round">{}</svg>"#,
            self.0
        )
    }

    /// The document.
    pub fn finish(self, title: &str, (width, height): (f64, f64)) -> String {
        let (width, height, title) = (width.ceil(), height.ceil(), markup(title));
        let background = Paint::fill(Colour::Surface);
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" aria-label="{title}" fill="none" stroke-linejoin="round" font-family="Helvetica, Arial, 'Liberation Sans', sans-serif"><rect width="{width}" height="{height}" {background}/>{}</svg>"#,
            self.0
        )
    }
}

/// A finished figure with a warning in its top left corner, unless that is empty.
pub fn with_caption(svg: &str, caption: &str) -> String {
    match svg.strip_suffix("</svg>").filter(|_| !caption.is_empty()) {
        Some(open) => {
            let mut canvas = Canvas::default();
            canvas.text((6.0, 9.0), caption, Font::new(12.0, Colour::Bad));
            format!("{open}{}</svg>", canvas.0)
        }
        None => svg.to_owned(),
    }
}
