//! GeNIe's XDSL.

use std::collections::BTreeMap;

use itertools::Itertools;
use roxmltree::Node;

use super::{ReadError, report::xml};
use crate::{
    limits,
    network::{Network, NetworkError, Variable},
    unicode,
};

/// Reads a network, or gives `None` for another format.
pub fn read(text: &str) -> Result<Option<Network>, ReadError> {
    let root = text.split('<').skip(1).find(|tag| tag.starts_with(char::is_alphabetic)).unwrap_or_default();
    if root.split(|next: char| next.is_whitespace() || next == '>').next() != Some("smile") {
        return Ok(None);
    }
    let text = unicode::composed(text.trim_start());
    let document = xml::parse(&text, "XDSL file")?;
    if child(document.root_element(), "dynamic").is_some() {
        return Err(ReadError::Unusable("this is a dynamic network; unroll it in GeNIe first".to_owned()));
    }
    let nodes = child(document.root_element(), "nodes").into_iter().flat_map(|nodes| nodes.children());
    let nodes = nodes.filter(Node::is_element).collect_vec();
    limits::VARIABLES.check(nodes.len())?;
    let positions: BTreeMap<&str, usize> = nodes.iter().enumerate().map(|(index, node)| (id(*node), index)).collect();
    let mut entries = 0;
    let variables = nodes.iter().map(|&node| variable(node, &positions, &mut entries));
    Ok(Some(Network::new(variables.try_collect()?)?))
}

impl From<NetworkError> for ReadError {
    fn from(error: NetworkError) -> Self {
        match error {
            NetworkError::OverLimit(limit) => limit.into(),
            _ => Self::Unusable(error.to_string()),
        }
    }
}

fn child<'a>(node: Node<'a, 'a>, name: &str) -> Option<Node<'a, 'a>> {
    node.children().find(|child| child.has_tag_name(name))
}

fn id<'a>(node: Node<'a, 'a>) -> &'a str {
    node.attribute("id").unwrap_or_default()
}

/// `entries` counts the probabilities of all tables so far.
fn variable(node: Node, positions: &BTreeMap<&str, usize>, entries: &mut usize) -> Result<Variable, ReadError> {
    let name = id(node);
    let fault = |cause: String| ReadError::at_line(node.document().text_pos_at(node.range().start).row as usize, cause);
    let words = |tag: &str| child(node, tag).and_then(|child| child.text()).unwrap_or_default().split_whitespace();
    let states = node.children().filter(|child| child.has_tag_name("state")).map(id).collect_vec();
    limits::STATES.check(states.len())?;
    *entries = entries.saturating_add(words("probabilities").count());
    *entries = entries.saturating_add(words("resultingstates").count().saturating_mul(states.len()));
    limits::TABLE_ENTRIES.check(*entries)?;

    let table = match node.tag_name().name() {
        _ if name.is_empty() => return Err(fault("this node has no id".to_owned())),
        "cpt" => {
            let number = |word: &str| word.parse().map_err(|_| fault(format!("\"{word:.40}\" is not a probability")));
            words("probabilities").map(number).try_collect()?
        }
        "deterministic" => {
            let rows = words("resultingstates").map(|result| match states.contains(&result) {
                true => Ok(states.iter().map(move |state| f64::from(*state == result))),
                false => Err(fault(format!("\"{name}\" has no state \"{result}\""))),
            });
            rows.flatten_ok().try_collect()?
        }
        kind @ ("decision" | "utility" | "mau") => {
            return Err(fault(format!(
                "\"{name}\" is a {kind} node, so this is an influence diagram and not a Bayesian network"
            )));
        }
        kind => {
            return Err(fault(format!(
                "\"{name}\" is a node of type {kind}; in GeNIe, change it to a general chance node"
            )));
        }
    };
    let position =
        |parent| positions.get(parent).copied().ok_or_else(|| fault(format!("no node is named \"{parent}\"")));
    let parents = words("parents").map(position).try_collect()?;
    Ok(Variable { name: name.to_owned(), states: states.into_iter().map(str::to_owned).collect(), parents, table })
}
