//! Text as HTML. Every function here escapes the text that it is given, unless that is called `html`.

use itertools::Itertools;

use crate::{analysis::lineage::shown::Hash, text::markup};

pub fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>\n", markup(text))
}

pub fn paragraphs(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    texts.into_iter().map(|text| element("p", text.as_ref())).collect()
}

/// A paragraph that tells of the report, and not of the result.
pub fn aside(text: &str) -> String {
    format!("<p class=\"aside\">{}</p>\n", markup(text))
}

pub fn warning(text: &str) -> String {
    format!("<p class=\"warning\">{}</p>\n", markup(text))
}

/// Some HTML under a heading, or nothing if there is none.
pub fn part(tag: &str, heading: &str, html: String) -> String {
    if html.is_empty() { html } else { element(tag, heading) + &html }
}

pub fn figure(html: &str) -> String {
    format!("<figure>{html}</figure>\n")
}

pub fn list(lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let items = lines.into_iter().map(|line| element("li", line.as_ref())).join("");
    if items.is_empty() { items } else { format!("<ul>\n{items}</ul>\n") }
}

pub fn cells(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    texts.into_iter().map(|text| element("td", text.as_ref())).collect()
}

/// A table, or nothing if there are no rows.
pub fn table<Row: IntoIterator<Item = String>>(header: &[&str], rows: impl IntoIterator<Item = Row>) -> String {
    table_of("", header, rows.into_iter().map(|row| format!("<tr>{}</tr>\n", cells(row))).collect())
}

/// The same of a class, where the rows are HTML.
pub fn table_of(class: &str, header: &[&str], html: String) -> String {
    if html.is_empty() {
        return html;
    }
    let class = if class.is_empty() { String::new() } else { format!(" class=\"{class}\"") };
    let head = header.iter().map(|title| element("th", title)).join("");
    format!("<table{class}><thead><tr>{head}</tr></thead>\n<tbody>\n{html}</tbody></table>\n")
}

/// A hash after its name, on a line that never breaks.
pub fn hash(label: &str, hash: &str) -> String {
    format!("<code class=\"hash\"><b>{}</b> {}</code>\n", markup(label), markup(hash))
}

pub fn hashes(hashes: &[Hash]) -> String {
    hashes.iter().rev().map(|it| hash(it.algorithm.name(), &it.digits)).collect()
}
