//! A graph for Graphviz.

use super::finding::Finding;
use crate::text::printable;

pub(super) fn write(finding: &Finding) -> String {
    let names = finding.names(|name| printable(name).into_owned());
    let mut lines = vec![
        "digraph stemma {".to_owned(),
        format!(
            "  label={};",
            label(&format!("{}, edges of probability {} or more", finding.heading(), finding.threshold))
        ),
        "  node [shape=box, style=rounded];".to_owned(),
    ];
    lines.extend(names.iter().map(|name| format!("  {} [label={}];", quoted(name), label(name))));
    lines.extend(finding.found_edges().map(|edge| {
        let (from, to, probability) = (quoted(&names[edge.from]), quoted(&names[edge.to]), edge.probability);
        let (drawn, way) = edge.either_way.map_or((probability, ""), |either_way| (either_way, ", dir=none"));
        let width = 0.5 + 2.0 * drawn;
        format!("  {from} -> {to} [label=\"{drawn:.2}\", probability=\"{probability}\", penwidth={width:.2}{way}];")
    }));
    lines.push("}\n".to_owned());
    lines.join("\n")
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// Graphviz expands HTML entities even in plain labels.
fn label(text: &str) -> String {
    quoted(&text.replace('&', "&amp;"))
}
