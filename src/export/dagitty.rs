//! A graph for DAGitty, which takes no cycle.

use itertools::Itertools;

use super::finding::{Edge, Finding};
use crate::{acyclic::Acyclic, text::printable};

/// DAGitty keeps the first two for itself. It stores variables as the properties of a JavaScript object, which has the
/// others already.
const RESERVED: &str = "graph node constructor hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString \
    toString valueOf __proto__ __defineGetter__ __defineSetter__ __lookupGetter__ __lookupSetter__";

/// The text, and the edges that it leaves out because they close a cycle with more probable ones.
pub(super) fn write(finding: &Finding) -> (String, Vec<&Edge>) {
    // Its grammar cannot escape a backslash.
    let names = finding.names(|name| {
        let suffix = if RESERVED.split(' ').any(|word| word == name) { "_" } else { "" };
        printable(name).replace('\\', "/").replace('"', "\\\"") + suffix
    });
    let name = finding.cautions.iter().flat_map(|caution| caution.title().split(' ')).join("_");
    let mut lines = vec![["dag", &name, "{"].into_iter().filter(|word| !word.is_empty()).join(" ")];
    lines.extend(names.iter().map(|name| format!("\"{name}\"")));
    let mut graph = Acyclic::default();
    let (kept, left_out): (Vec<_>, _) = finding.found_edges().partition(|edge| graph.add(edge.from, edge.to));
    lines.extend(kept.iter().map(|edge| format!("\"{}\" -> \"{}\"", names[edge.from], names[edge.to])));
    lines.push("}\n".to_owned());
    (lines.join("\n"), left_out)
}
