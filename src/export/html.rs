//! A report in one file, made to be printed. It has no script and no link.

use itertools::Itertools;

use super::finding::{Finding, Subject};
use crate::{analysis::Area, text::markup};

/// Less probable edges, families and tasks are left out of the tables.
const FAINTEST: f64 = 0.05;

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
@page { margin: 18mm; }
@media print { body { max-width: none; margin: 0; } svg { max-height: 200mm; } section + section { break-before: page; } }
</style>
</head>
<body>
<main>
<h1>Stemma report</h1>
"#;

pub(super) fn write(findings: &[Finding], notes: &str) -> String {
    let notes = part("h2", "Notes", notes.lines().map(|line| element("p", line)).collect());
    let version = element("p", &format!("Made by Stemma {}.", env!("CARGO_PKG_VERSION")));
    format!("{HEAD}{notes}{}{version}</main>\n</body>\n</html>\n", findings.iter().map(section).join(""))
}

fn section(finding: &Finding) -> String {
    let mut html = element("h2", &finding.heading());
    html.extend(finding.remarks.iter().map(|remark| element("p", remark)));
    if finding.area == Area::Identify {
        html.extend(finding.nodes.iter().map(answer));
    } else {
        html += &format!("<figure>{}</figure>\n", (finding.figure)());
        html += &edges(finding);
        let described = finding.nodes.iter().filter(|node| !node.remarks.is_empty());
        let rows = described.map(|node| [node.name.clone(), node.remarks.join("; ")]);
        html += &part(
            "h3",
            if finding.area == Area::Lineage { "Samples" } else { "Variables" },
            table(["Name", "Details"], rows),
        );
    }
    html += &part("h3", "Beliefs", list(&finding.beliefs));
    html += &part("h3", "Settings", table(["Setting", "Value"], finding.settings.iter().cloned().map(Into::into)));
    html += &part("h3", "Inputs", table(["Input", "SHA-256"], finding.inputs.iter().cloned().map(Into::into)));
    format!("<section>\n{html}</section>\n")
}

fn edges(finding: &Finding) -> String {
    let name = |node: usize| finding.nodes[node].name.clone();
    let rows = finding.edges.iter().filter(|edge| edge.probability >= FAINTEST.min(finding.threshold)).map(|edge| {
        let error = if edge.error > 0.0 { format!(" ± {:.3}", edge.error) } else { String::new() };
        [name(edge.from), name(edge.to), format!("{:.3}{error}", edge.probability)]
    });
    let evidence = finding
        .found_edges()
        .map(|edge| part("h4", &format!("{} → {}", name(edge.from), name(edge.to)), list(&edge.evidence)));
    part("h3", "Edges", table(["From", "To", "Probability"], rows)) + &part("h3", "Evidence", evidence.collect())
}

fn answer(node: &Subject) -> String {
    let likely = |title: &str, entries: &[(String, f64)]| {
        let rows = entries.iter().filter(|(_, probability)| *probability >= FAINTEST);
        table([title, "Probability"], rows.map(|(name, probability)| [name.clone(), format!("{probability:.2}")]))
    };
    let mut html = element("h3", &node.name);
    html.extend(node.remarks.iter().map(|remark| element("p", remark)));
    html += &(likely("Family", &node.families) + &likely("Inferred task", &node.tasks));
    html + &part("h4", "Tasks that its report states", list(&node.stated_tasks))
        + &part("h4", "Evidence", list(&node.evidence))
}

fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>\n", markup(text))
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
