//! A graph for Graphviz.

use super::{caption::Caption, diagram::Diagram};
use crate::text::printable;

pub(super) fn write(diagram: &Diagram, caption: &Caption) -> String {
    let ids = diagram.ids(|id| printable(id).into_owned());
    let mut lines = vec![
        "digraph stemma {".to_owned(),
        format!("  label={};", label(&printable(&caption.line()))),
        "  node [shape=box, style=rounded];".to_owned(),
    ];
    for (node, id) in diagram.nodes.iter().zip(&ids) {
        let hash = node.sha256.as_ref().map(|hash| format!(", sha256={}", quoted(hash))).unwrap_or_default();
        lines.push(format!("  {} [label={}{hash}];", quoted(id), label(&printable(node.label()))));
    }
    for link in &diagram.links {
        let probability = link.probability;
        let mark = link.mark.map(|mark| format!(", {mark}")).unwrap_or_default();
        let width = 0.5 + 2.0 * probability;
        let mut attributes =
            format!("label=\"{probability:.2}{mark}\", probability=\"{probability}\", penwidth={width:.2}");
        if !link.is_directed {
            attributes += ", dir=none";
        }
        lines.push(format!("  {} -> {} [{attributes}];", quoted(&ids[link.from]), quoted(&ids[link.to])));
    }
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
