//! A graph for DAGitty, which takes no cycle.

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::{
    Remark,
    caption::Caption,
    diagram::{Diagram, Link},
};
use crate::{acyclic::Acyclic, text::printable};

/// DAGitty keeps the first two for itself. It stores variables as the properties of a JavaScript object, which has the
/// others already.
const RESERVED: &str = "graph node constructor hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString \
    toString valueOf __proto__ __defineGetter__ __defineSetter__ __lookupGetter__ __lookupSetter__";

pub(super) fn write(diagram: &Diagram, caption: &Caption, remarks: &mut Vec<Remark>) -> String {
    let names = diagram.labels(|name| {
        let suffix = if RESERVED.split(' ').any(|word| word == name) { "_" } else { "" };
        escaped(name) + suffix
    });
    let mut arrows = Acyclic::default();
    let (kept, left_out): (Vec<_>, Vec<_>) =
        diagram.links.iter().partition(|link| !link.is_directed || arrows.add(link.from, link.to));
    remarks.extend(left_out.iter().map(|link| Remark::closes_cycle(&diagram.words(link))));
    if let Some(link) = closing_mixed_cycle(diagram.nodes.len(), &kept).filter(|_| diagram.has_open_links()) {
        remarks.push(Remark::Plain(format!(
            "{} closes a cycle with undirected links. DAGitty finds no adjustment set until you give those a direction.",
            diagram.words(link)
        )));
    }

    let kind = if diagram.has_open_links() { "pdag" } else { "dag" };
    let title = caption.marks().join(" ").replace(' ', "_");
    let mut lines = vec![[kind, &title, "{"].into_iter().filter(|word| !word.is_empty()).join(" ")];
    for (node, name) in diagram.nodes.iter().zip(&names) {
        lines.push(match node.name == node.id {
            true => format!("\"{name}\""),
            false => format!("\"{name}\" [sample=\"{}\"]", escaped(&node.id)),
        });
    }
    for link in kept {
        let sign = if link.is_directed { "->" } else { "--" };
        lines.push(format!("\"{}\" {sign} \"{}\"", names[link.from], names[link.to]));
    }
    // The grammar has no comments, and the parser passes over an option that it does not know.
    lines.push(format!("view=\"{}\"", escaped(&caption.view)));
    lines.push("}\n".to_owned());
    lines.join("\n")
}

/// The grammar cannot escape a backslash.
fn escaped(text: &str) -> String {
    printable(text).replace('\\', "/").replace('"', "\\\"")
}

/// An arrow that closes a cycle once the variables that undirected links join are taken as one.
fn closing_mixed_cycle<'a>(nodes: usize, links: &[&'a Link]) -> Option<&'a Link> {
    let mut joined = UnionFind::new(nodes);
    for link in links.iter().filter(|link| !link.is_directed) {
        joined.union(link.from, link.to);
    }
    let mut between = Acyclic::default();
    let mut arrows = links.iter().copied().filter(|link| link.is_directed);
    arrows.find(|link| !between.add(joined.find(link.from), joined.find(link.to)))
}
