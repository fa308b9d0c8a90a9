//! Samples, their descent and their tasks as a MISP event.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{
    finding::{Finding, Subject},
    stix::OWN,
};
use crate::{
    behaviour::{attack, summary},
    text::printable,
};

/// MISP's template for a file, and a version of it that has every relation used here.
const FILE_TEMPLATE: (&str, &str) = ("688c46fb-5edb-40a3-8273-1af7923e2215", "24");

pub(super) fn write(findings: &[Finding], notes: &str, now: Timestamp) -> Value {
    let everything = findings.iter().flat_map(|finding| &finding.inputs).map(|(_, hash)| hash).join(" ");
    let event = Uuid::new_v5(&OWN, format!("{now} {everything}").as_bytes());
    let id = |what: String| Uuid::new_v5(&event, what.as_bytes()).to_string();
    let mut objects = Vec::new();
    for (study, finding) in findings.iter().enumerate() {
        let file = |node: usize, file: usize| id(format!("{study} {node} {file}"));
        let mut references = BTreeMap::<usize, Vec<Value>>::new();
        let reference = |from: String, kind: &str, to: String, comment: String| json!({"uuid": id(format!("{from} {to}")), "object_uuid": from, "referenced_uuid": to, "relationship_type": kind, "comment": comment});
        for edge in finding.found_edges() {
            let comment = format!("Nearest ancestor among these samples, with probability {:.2}", edge.probability);
            references.entry(edge.to).or_default().push(reference(
                file(edge.to, 0),
                "derived-from",
                file(edge.from, 0),
                comment,
            ));
        }
        for (index, node) in finding.nodes.iter().enumerate() {
            for (position, (name, hashes)) in node.files.iter().enumerate() {
                let uuid = file(index, position);
                let references = match position {
                    0 => references.remove(&index).unwrap_or_default(),
                    _ => vec![reference(uuid.clone(), "variant-of", file(index, 0), "The same version".to_owned())],
                };
                // Stemma does not judge whether a file is malicious, so nothing is marked for detection.
                let attribute = |(kind, value): (&str, String)| {
                    json!({"uuid": id(format!("{uuid} {kind}")), "object_relation": kind, "type": kind, "value": value,
                        "category": if kind == "text" { "Other" } else { "Payload delivery" }, "to_ids": false})
                };
                let hashes =
                    hashes.iter().filter_map(|hash| Some((hash_kind(hash)?, hash.clone()))).unique_by(|it| it.0);
                let text = Some(("text", describe(node, finding.threshold))).filter(|(_, text)| !text.is_empty());
                let attributes = hashes.chain([("filename", printable(name).into_owned())]).chain(text);
                objects.push(json!({
                    "uuid": uuid, "name": "file", "meta-category": "file", "description": "A file",
                    "template_uuid": FILE_TEMPLATE.0, "template_version": FILE_TEMPLATE.1,
                    "comment": printable(node.title.as_ref().unwrap_or(&node.name)),
                    "Attribute": attributes.map(attribute).collect_vec(), "ObjectReference": references,
                }));
            }
        }
    }
    let remarks = findings.iter().map(|finding| format!("{}: {}", finding.heading(), finding.remarks.join(" ")));
    let comments = remarks.chain(Some(notes.to_owned()).filter(|notes| !notes.trim().is_empty())).enumerate();
    let comment = |(index, text): (usize, String)| json!({"uuid": id(format!("comment {index}")), "type": "comment", "category": "Other", "value": text, "to_ids": false});
    // These are: your organisation only, an undefined threat, and an analysis that is going on.
    json!({"Event": {
        "uuid": event.to_string(), "date": now.strftime("%F").to_string(), "timestamp": now.as_second().to_string(),
        "info": format!("Stemma: {}", findings.iter().map(Finding::heading).join("; ")),
        "distribution": "0", "threat_level_id": "4", "analysis": "1", "published": false,
        "Attribute": comments.map(comment).collect_vec(), "Object": objects,
    }})
}

fn hash_kind(hash: &str) -> Option<&'static str> {
    [(32, "md5"), (40, "sha1"), (64, "sha256")]
        .into_iter()
        .find_map(|(length, kind)| (hash.len() == length).then_some(kind))
}

fn describe(node: &Subject, threshold: f64) -> String {
    let inferred = [("family", &node.families), ("task", &node.tasks)].into_iter().flat_map(|(kind, all)| {
        let likely = all.iter().filter(move |(_, probability)| *probability >= threshold);
        likely.map(move |(name, probability)| format!("inferred {kind}: {} ({probability:.2})", attack::titled(name)))
    });
    let stated = node.stated_tasks.iter().map(|task| format!("its report states: {task}"));
    let observed = node.observed.findings().map(|it| {
        format!("{}: {}{}", it.basis.title(), it.rule, it.techniques.iter().map(|id| format!(" [{id}]")).join(""))
    });
    let role =
        summary::leading(&node.roles).map(|role| format!("likeliest role: {} ({:.2})", role.name, role.probability));
    let named = node.observed.claims.families.iter().map(|family| format!("its report names the family: {family}"));
    let all = node.remarks.iter().chain(&node.notes).cloned().chain(role).chain(observed).chain(inferred).chain(stated);
    printable(&all.chain(named).join("; ")).into_owned()
}
