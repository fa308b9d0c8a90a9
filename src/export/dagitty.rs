//! A graph for DAGitty, which takes no cycle.

use petgraph::{algo::has_path_connecting, graphmap::DiGraphMap};

use super::{
    finding::{Edge, Finding},
    text::printable,
};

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
    let mut lines = vec![if finding.converged { "dag {" } else { "dag not_converged {" }.to_owned()];
    lines.extend(names.iter().map(|name| format!("\"{name}\"")));
    let (mut graph, mut left_out) = (DiGraphMap::<usize, ()>::new(), Vec::new());
    for edge in finding.found_edges() {
        let (from, to) = (graph.add_node(edge.from), graph.add_node(edge.to));
        if has_path_connecting(&graph, to, from, None) {
            left_out.push(edge);
        } else {
            graph.add_edge(from, to, ());
            lines.push(format!("\"{}\" -> \"{}\"", names[from], names[to]));
        }
    }
    lines.push("}\n".to_owned());
    (lines.join("\n"), left_out)
}
