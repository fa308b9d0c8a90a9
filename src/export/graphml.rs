//! A graph for Gephi, Cytoscape, yEd or networkx.

use super::finding::Finding;
use crate::text::{markup, printable};

const KEYS: [(&str, &str, &str); 8] = [
    ("graph", "description", "string"),
    ("graph", "converged", "boolean"),
    ("graph", "threshold", "double"),
    ("node", "label", "string"),
    ("node", "sha256", "string"),
    ("edge", "probability", "double"),
    ("edge", "error", "double"),
    ("edge", "either_way", "double"),
];

pub(super) fn write(finding: &Finding) -> String {
    let data = |key: &str, value: &dyn ToString| format!("<data key=\"{key}\">{}</data>", markup(&value.to_string()));
    let names = finding.names(|name| printable(name).into_owned());
    let mut lines = vec![
        r#"<?xml version="1.0" encoding="UTF-8"?>"#.to_owned(),
        r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">"#.to_owned(),
    ];
    lines.extend(KEYS.map(|(owner, key, kind)| {
        format!(r#"  <key id="{key}" for="{owner}" attr.name="{key}" attr.type="{kind}"/>"#)
    }));
    lines.push(format!(
        "  <graph edgedefault=\"directed\">{}{}{}",
        data("description", &finding.heading()),
        data("converged", &finding.is_converged()),
        data("threshold", &finding.threshold),
    ));
    lines.extend(finding.nodes.iter().zip(&names).map(|(node, name)| {
        let hash = node.sha256.as_ref().map(|hash| data("sha256", hash)).unwrap_or_default();
        format!("    <node id=\"{}\">{}{hash}</node>", markup(name), data("label", name))
    }));
    lines.extend(finding.found_edges().map(|edge| {
        let (from, to) = (markup(&names[edge.from]), markup(&names[edge.to]));
        let values = data("probability", &edge.probability)
            + &data("error", &edge.error)
            + &edge.either_way.map(|either_way| data("either_way", &either_way)).unwrap_or_default();
        format!("    <edge source=\"{from}\" target=\"{to}\">{values}</edge>")
    }));
    lines.push("  </graph>\n</graphml>\n".to_owned());
    lines.join("\n")
}
