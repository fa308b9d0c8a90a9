//! A report in one file, made to be printed. It has no script and no link.

mod answer;

use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::{
    case::{Case, File, Row, Step},
    finding::Finding,
};
use crate::{analysis::Area, text::markup};

/// Less probable edges, families and tasks are left out of the tables.
const FAINTEST: f64 = 0.05;

/// The graph of a larger lineage cannot be read on one page, and its history says as much.
const MOST_DRAWN: usize = 16;

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="format-detection" content="telephone=no, email=no, address=no">
<title>Stemma report</title>
<style>
body { max-width: 52rem; margin: 2rem auto; padding: 0 1rem; font: 11pt/1.45 system-ui, sans-serif; color: #1b2430; background: #fff; }
h2 { margin-top: 2.2rem; border-bottom: 2px solid; }
h2, h3, h4 { break-after: avoid; overflow-wrap: anywhere; }
figure { margin: 1rem 0; text-align: center; }
figure, tr { break-inside: avoid; }
svg { max-width: 100%; height: auto; }
table { width: 100%; margin: 0.6rem 0; border-collapse: collapse; font-size: 0.92em; font-variant-numeric: tabular-nums; }
th, td { padding: 0.2rem 0.5rem; border-bottom: 1px solid #d5dbe3; text-align: left; vertical-align: top; }
td, p, li { overflow-wrap: anywhere; }
thead { display: table-header-group; }
h4 { margin: 0.9rem 0 0.1rem; }
.step p, .step ul { margin: 0.1rem 0; font-size: 0.92em; }
.history { table-layout: fixed; font-size: 0.82em; }
.history td { position: relative; padding: 0.12rem 0.35rem; border: 0; }
.history th { padding-inline: 0.35rem; }
.history svg { position: absolute; inset: 0; width: 100%; height: 100%; }
.history path { vector-effect: non-scaling-stroke; }
.step ul ul { font-size: 1em; color: #3c4654; list-style: none; padding-left: 1em; }
.files, .behaviours { font-size: 0.82em; }
.behaviours table { table-layout: fixed; }
.behaviours th:nth-child(2) { width: 7.5em; }
.behaviours th:nth-child(3) { width: 50%; }
.files td:nth-child(2) { min-width: 9em; }
.files td:nth-child(3) { white-space: nowrap; }
code { display: block; color: #566272; font: 0.85em ui-monospace, monospace; }
@page { margin: 18mm; @bottom-center { content: counter(page); font: 9pt system-ui, sans-serif; } }
@media print { body { max-width: none; margin: 0; font-size: 9.5pt; } figure svg { max-height: 200mm; } section + section { break-before: page; } }
</style>
</head>
<body>
<main>
<h1>Stemma report</h1>
"#;

pub(super) fn write(findings: &[Finding], notes: &str, now: Timestamp) -> String {
    let made = element("p", &format!("Made by Stemma {} on {}.", env!("CARGO_PKG_VERSION"), now.strftime("%F")));
    let notes = part("h2", "Notes", paragraphs(notes.lines()));
    format!("{HEAD}{made}{notes}{}</main>\n</body>\n</html>\n", findings.iter().map(section).join(""))
}

fn section(finding: &Finding) -> String {
    let mut html = element("h2", &finding.heading());
    if let Some(case) = &finding.case {
        html += &lineage(finding, case);
    } else if finding.area == Area::Identify {
        html += &paragraphs(&finding.remarks);
        html += &answer::all(finding);
    } else {
        html += &format!("{}<figure>{}</figure>\n", paragraphs(&finding.remarks), (finding.figure)());
        html += &edges(finding);
        let described = finding.nodes.iter().filter(|node| !node.remarks.is_empty());
        let rows = described.map(|node| [node.name.clone(), node.remarks.join("; ")]);
        html += &part("h3", "Variables", table(["Name", "Details"], rows));
    }
    html += &part("h3", "Beliefs", list(&finding.beliefs));
    html += &part("h3", "Settings", table(["Setting", "Value"], finding.settings.iter().cloned().map(Into::into)));
    // A program's hash stands among the samples, so that leaves only the files that tell of one.
    let listed: FxHashSet<_> = finding.case.iter().flat_map(|case| &case.files).flat_map(|it| &it.hashes).collect();
    let inputs = finding.inputs.iter().filter(|(_, hash)| !listed.contains(hash));
    html += &part("h3", "Inputs", table(["Input", "SHA-256"], inputs.cloned().map(Into::into)));
    format!("<section>\n{html}</section>\n")
}

fn lineage(finding: &Finding, case: &Case) -> String {
    let row = |Row { svg, cells }: &Row| {
        format!("<tr><td>{svg}</td>{}</tr>\n", cells.iter().map(|it| element("td", it)).join(""))
    };
    let columns = [("", 1.5 * case.lanes), ("Version", 9.0), ("Date", 6.0), ("Platforms", 8.5), ("Parent", 3.5)];
    let columns = columns.map(|(title, width)| format!("<th style=\"width:{width:.1}em\">{title}</th>")).concat();
    let history = |(name, rows): &(String, Vec<Row>)| {
        let (head, body) =
            (format!("<thead><tr>{columns}<th>What changed</th></tr></thead>"), rows.iter().map(row).join(""));
        format!("{}<table class=\"history\">{head}\n<tbody>\n{body}</tbody></table>\n", element("h4", name))
    };
    let file = |File { name, hashes, cells }: &File| {
        let hashes = hashes.iter().map(|hash| element("code", hash)).join("");
        format!("<tr><td>{}{hashes}</td>{}</tr>\n", markup(name), cells.iter().map(|it| element("td", it)).join(""))
    };
    let head =
        ["File, with its hashes", "Version", "Date", "Platform and format"].map(|title| element("th", title)).concat();
    let files = case.files.iter().map(file).join("");
    let step = |Step { title, sentences, items }: &Step| {
        let items =
            items.iter().map(|(head, details)| format!("<li>{}{}</li>\n", markup(head), list(details))).join("");
        format!(
            "<div class=\"step\">{}{}<ul>{items}</ul></div>\n",
            element("h4", title),
            element("p", &sentences.join(" "))
        )
    };
    let courses = |(family, rows): &(String, Vec<[String; 3]>)| {
        part("h4", family, table(["Behaviour", "Enters at", "Leaves at"], rows.iter().cloned()))
    };
    let notes = case.notes.iter().map(|(name, lines)| part("h4", name, paragraphs(lines)));
    let figure = if finding.nodes.len() <= MOST_DRAWN {
        format!("<figure>{}</figure>\n", (finding.figure)())
    } else {
        String::new()
    };
    let overview = finding.remarks.iter().filter(|it| !case.doubts.contains(it) && !case.method.contains(&it.as_str()));
    [
        part("h3", "Summary", paragraphs(overview.chain(&case.summary))),
        part("h3", "History", case.histories.iter().map(history).join("") + &figure),
        part("h3", "Behaviours", case.behaviours.iter().map(courses).collect()),
        part("h3", "The analyst's notes", notes.collect()),
        part("h3", "Doubts", list(&case.doubts)),
        part("h3", "What changed at each step", case.steps.iter().map(step).collect()),
        part(
            "h3",
            "Samples",
            format!("<table class=\"files\"><thead><tr>{head}</tr></thead>\n<tbody>\n{files}</tbody></table>\n"),
        ),
        part("h3", "Method", paragraphs(&case.method)),
    ]
    .concat()
}

fn edges(finding: &Finding) -> String {
    let name = |node: usize| finding.nodes[node].name.clone();
    let rows = finding.edges.iter().filter(|edge| edge.probability >= FAINTEST.min(finding.threshold)).map(|edge| {
        let error = if edge.error > 0.0 { format!(" ± {:.3}", edge.error) } else { String::new() };
        [name(edge.from), name(edge.to), format!("{:.3}{error}", edge.probability)]
    });
    part("h3", "Edges", table(["From", "To", "Probability"], rows))
}

fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>\n", markup(text))
}

fn paragraphs(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    texts.into_iter().map(|text| element("p", text.as_ref())).collect()
}

/// Some HTML under a heading, or nothing if there is none.
fn part(tag: &str, heading: &str, html: String) -> String {
    if html.is_empty() { html } else { element(tag, heading) + &html }
}

fn list(lines: &[String]) -> String {
    if lines.is_empty() {
        String::new()
    } else {
        format!("<ul>\n{}</ul>\n", lines.iter().map(|line| element("li", line)).join(""))
    }
}

fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let body = rows.map(|row| format!("<tr>{}</tr>\n", row.map(|cell| element("td", &cell)).concat())).join("");
    let head = header.map(|title| element("th", title)).concat();
    if body.is_empty() {
        body
    } else {
        format!("<table><thead><tr>{head}</tr></thead>\n<tbody>\n{body}</tbody></table>\n")
    }
}
