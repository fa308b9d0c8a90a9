//! The library's figures as widgets. Each saves as SVG and PNG, and has a table as its alternative.

mod frame;
mod graph;
mod matrix;
mod plot;
mod png;
mod viewport;

use std::rc::Rc;

pub use graph::GraphFigure;
pub use matrix::MatrixFigure;
pub use plot::PlotFigure;
pub use png::save_picture;
use yew::Html;

/// Only for SVG from `stemma::figure`, which escapes all text.
fn embed(svg: String) -> Html {
    Html::from_html_unchecked(svg.into())
}

/// Compares by address first, so that an unchanged figure costs nothing however large it is.
struct Same<T>(Rc<T>);

impl<T: PartialEq> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}
