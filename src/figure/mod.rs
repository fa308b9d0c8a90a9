//! Graphs and plots: plain data in, standalone SVG out, for the page and the exports alike.

mod axis;
mod bars;
mod canvas;
mod graph;
pub mod lanes;
mod layout;
mod legend;
mod matrix;
mod network;
mod plot;

pub use axis::Axis;
pub use bars::{Bar, Bars};
pub use canvas::{Colour, Mark, Rectangle, with_caption};
pub use graph::{Arrangement, Badge, Drawing, Edge, EdgeKind, Graph, Node, Selection, Share};
pub use layout::{Arrange, Layout};
pub use matrix::Matrix;
pub use plot::{Guide, Plot, Point, Series, Stroke};

/// Something that can be drawn, and read out as a table.
pub trait Figure {
    /// A whole SVG document, without scripts, links or style sheets.
    fn svg(&self) -> String;

    /// The same content as rows of text. The first row holds the headings.
    fn table(&self) -> impl Iterator<Item = Vec<String>>;
}

/// A number to three decimals at most, as tables and tooltips show it.
pub fn number(value: f64) -> String {
    let text = format!("{value:.3}");
    match text.trim_end_matches('0').trim_end_matches('.') {
        "-0" => "0".to_owned(),
        trimmed => trimmed.to_owned(),
    }
}

/// A number to three significant figures, or whole if it is larger.
pub fn significant(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size @ 1e-5..1e12 => format!("{value:.*}", (2.0 - libm::log10(size).floor()).max(0.0) as usize),
        _ => format!("{value:.2e}"),
    }
}

/// A probability in per cent. Only certainty reads as 0% or 100%.
pub fn percent(probability: f64) -> String {
    match 100.0 * probability {
        share if share <= 0.0 => "0%".to_owned(),
        share if share < 0.05 => "<0.1%".to_owned(),
        share if share >= 100.0 => "100%".to_owned(),
        share if share >= 99.95 => ">99.9%".to_owned(),
        share => format!("{share:.1}%"),
    }
}
