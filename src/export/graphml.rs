//! A graph for Gephi, Cytoscape, yEd or networkx.

use super::{Remark, caption::Caption, diagram::Diagram};
use crate::text::{markup, printable};

const KEYS: [(&str, &str, &str); 9] = [
    ("graph", "description", "string"),
    ("graph", "converged", "boolean"),
    ("graph", "threshold", "double"),
    ("node", "label", "string"),
    ("node", "sha256", "string"),
    ("edge", "probability", "double"),
    ("edge", "error", "double"),
    ("edge", "either_way", "double"),
    ("edge", "mark", "string"),
];

pub(super) fn write(diagram: &Diagram, caption: &Caption, remarks: &mut Vec<Remark>) -> String {
    let ids = diagram.ids(|id| printable(id).into_owned());
    let has_arrows = diagram.links.iter().any(|link| link.is_directed);
    let is_undirected = diagram.has_open_links() && !has_arrows;
    // GraphML allows both kinds of edge in one graph, but networkx refuses such a file.
    let is_mixed = diagram.has_open_links() && has_arrows;
    if is_mixed {
        remarks.push(Remark::plain(
            "Not every reader of GraphML takes arrows and undirected links in one graph, so each undirected link is \
             two opposite edges, marked either_way.",
        ));
    }

    let mut lines = vec![
        r#"<?xml version="1.0" encoding="UTF-8"?>"#.to_owned(),
        r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">"#.to_owned(),
    ];
    lines.extend(KEYS.map(|(owner, key, kind)| {
        format!(r#"  <key id="{key}" for="{owner}" attr.name="{key}" attr.type="{kind}"/>"#)
    }));
    lines.push(format!(
        "  <graph edgedefault=\"{}\">{}{}{}",
        if is_undirected { "undirected" } else { "directed" },
        data("description", caption.line()),
        data("converged", caption.is_converged()),
        data("threshold", diagram.threshold),
    ));
    for (node, id) in diagram.nodes.iter().zip(&ids) {
        let hash = node.sha256.as_ref().map(|hash| data("sha256", hash)).unwrap_or_default();
        lines.push(format!("    <node id=\"{}\">{}{hash}</node>", markup(id), data("label", node.label())));
    }
    for link in &diagram.links {
        let mut values = data("probability", link.probability) + &data("error", link.error);
        values.extend((!link.is_directed).then(|| data("either_way", link.probability)));
        values.extend(link.mark.map(|mark| data("mark", mark)));
        let edge = |from: usize, to: usize| {
            format!("    <edge source=\"{}\" target=\"{}\">{values}</edge>", markup(&ids[from]), markup(&ids[to]))
        };
        lines.push(edge(link.from, link.to));
        if is_mixed && !link.is_directed {
            lines.push(edge(link.to, link.from));
        }
    }
    lines.push("  </graph>\n</graphml>\n".to_owned());
    lines.join("\n")
}

fn data(key: &str, value: impl ToString) -> String {
    format!("<data key=\"{key}\">{}</data>", markup(&value.to_string()))
}
