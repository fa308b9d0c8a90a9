//! Reads the links back from each format, by the names that a reader of it sees.

use std::collections::{BTreeMap, BTreeSet};

use regex_lite::Regex;
use serde_json::Value;

/// Such as "a → b", or "a — b" with its ends in alphabetical order.
pub type Links = BTreeSet<String>;

pub fn link(from: &str, to: &str, is_directed: bool) -> String {
    if is_directed { format!("{from} → {to}") } else { format!("{} — {}", from.min(to), from.max(to)) }
}

/// The groups of each match.
pub fn matches<'a, const N: usize>(pattern: &str, text: &'a str) -> Vec<[&'a str; N]> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|groups| groups.extract().1).collect()
}

pub fn dot(text: &str) -> Links {
    let labels: BTreeMap<_, _> =
        matches(r#"(?m)^  "([^"]*)" \[label="([^"]*)""#, text).into_iter().map(<(_, _)>::from).collect();
    let edges = matches(r#""([^"]*)" -> "([^"]*)" \[(.*)\]"#, text).into_iter();
    edges.map(|[from, to, attributes]| link(labels[from], labels[to], !attributes.contains("dir=none"))).collect()
}

pub fn dagitty(text: &str) -> Links {
    let edges = matches(r#"(?m)^"([^"]*)" (->|--) "([^"]*)"$"#, text);
    assert_eq!(text.starts_with("pdag"), edges.iter().any(|[_, sign, _]| *sign == "--"), "{text}");
    edges.into_iter().map(|[from, sign, to]| link(from, to, sign == "->")).collect()
}

pub fn graphml(text: &str) -> Links {
    let document = roxmltree::Document::parse(text).unwrap();
    let all = |tag| document.descendants().filter(move |node| node.has_tag_name(tag));
    let data = |node: roxmltree::Node, key| {
        node.children().find(|child| child.attribute("key") == Some(key)).map(|child| child.text().unwrap().to_owned())
    };
    let labels: BTreeMap<_, _> = all("node").map(|node| (node.attribute("id"), data(node, "label").unwrap())).collect();
    let is_directed = all("graph").all(|graph| graph.attribute("edgedefault") == Some("directed"));
    let ends = |edge: roxmltree::Node| ["source", "target"].map(|end| labels[&edge.attribute(end)].clone());
    let read = |edge| {
        let ([from, to], is_open) = (ends(edge), data(edge, "either_way").is_some());
        // A reader that knows nothing of the mark must still see no arrow.
        assert!(is_open || is_directed);
        assert!(!is_open || !is_directed || all("edge").any(|other| ends(other) == [to.clone(), from.clone()]));
        link(&from, &to, !is_open)
    };
    all("edge").map(read).collect()
}

/// The pairs of nodes that a figure joins, each as the lower and the higher position.
pub fn drawn(text: &str) -> BTreeSet<[usize; 2]> {
    let edges = matches::<2>(r#"data-part="edge (\d+) (\d+)""#, text).into_iter();
    edges
        .map(|ends| ends.map(|end| end.parse::<usize>().unwrap()))
        .map(|[one, other]| [one.min(other), one.max(other)])
        .collect()
}

/// The objects of one type in a STIX bundle.
pub fn objects<'a>(bundle: &'a Value, kind: &str) -> Vec<&'a Value> {
    bundle["objects"].as_array().unwrap().iter().filter(|object| object["type"] == kind).collect()
}

/// The names of the source and the target of each relationship of one type.
pub fn relations<'a>(bundle: &'a Value, kind: &str) -> BTreeSet<[&'a str; 2]> {
    let all = bundle["objects"].as_array().unwrap();
    let name = |id: &Value| all.iter().find(|object| object["id"] == *id).unwrap()["name"].as_str().unwrap();
    let wanted = all.iter().filter(|object| object["relationship_type"] == kind);
    wanted.map(|object| [name(&object["source_ref"]), name(&object["target_ref"])]).collect()
}

pub fn stix(text: &str) -> Links {
    let bundle = serde_json::from_str(text).unwrap();
    relations(&bundle, "variant-of").into_iter().map(|[child, parent]| link(parent, child, true)).collect()
}

pub fn misp(text: &str) -> Links {
    let event: Value = serde_json::from_str(text).unwrap();
    let objects = event["Event"]["Object"].as_array().unwrap();
    let name = |id: &Value| objects.iter().find(|object| object["uuid"] == *id).unwrap()["comment"].as_str().unwrap();
    let references = objects.iter().flat_map(|object| object["ObjectReference"].as_array().unwrap());
    let descents = references.filter(|reference| reference["relationship_type"] == "derived-from");
    descents.map(|it| link(name(&it["referenced_uuid"]), name(&it["object_uuid"]), true)).collect()
}

/// Those that are the whole of a cell or a heading, but for a mark in brackets.
pub fn report(text: &str) -> Links {
    let links = matches(r"<(?:td|h4)>([^<]*) (→|—) ([^<(]*?)(?: \([a-z ]*\))?<", text);
    links.into_iter().map(|[from, sign, to]| link(from, to, sign == "→")).collect()
}
