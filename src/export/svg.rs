//! A figure with its caption under it.

use super::caption::Caption;
use crate::text::markup;

/// A narrower figure is widened, so that its caption takes few lines.
const NARROWEST: f64 = 420.0;
const MARGIN: f64 = 8.0;
const LINE_HEIGHT: f64 = 16.0;
/// A little more than the mean width of a letter of the caption.
const LETTER_WIDTH: f64 = 6.2;

pub(super) fn write(figure: &str, caption: &Caption) -> String {
    let (figure_width, figure_height) = (dimension(figure, "width"), dimension(figure, "height"));
    let width = figure_width.max(NARROWEST);
    let letters = ((width - 2.0 * MARGIN) / LETTER_WIDTH) as usize;
    let (mut texts, mut baseline) = (String::new(), figure_height);
    for (text, colour) in [(caption.marks().join(", "), "#b3261e"), (caption.view.clone(), "#566272")] {
        for line in wrapped(&text, letters) {
            baseline += LINE_HEIGHT;
            texts += &format!(r#"<text x="{MARGIN}" y="{baseline}" fill="{colour}">{}</text>"#, markup(&line));
        }
    }
    let (height, title) = (baseline + MARGIN, markup(&caption.line()));
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" aria-label="{title}" font-family="Helvetica, Arial, 'Liberation Sans', sans-serif" font-size="12"><rect width="{width}" height="{height}" fill="#ffffff"/>{figure}{texts}</svg>"##
    )
}

/// An attribute of a figure's outermost element.
fn dimension(figure: &str, name: &str) -> f64 {
    let value = figure.split_once(&format!(" {name}=\"")).and_then(|(_, rest)| rest.split('"').next()?.parse().ok());
    value.expect("a figure states its size")
}

fn wrapped(text: &str, letters: usize) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.chars().count() + word.chars().count() < letters) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}
