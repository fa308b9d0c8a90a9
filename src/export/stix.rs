//! Samples, their descent and their tasks as a STIX 2.1 bundle.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value, json};
use uuid::{Uuid, uuid};

use super::finding::{Finding, Subject};
use crate::{behaviour::attack, sample::technique_id, text::printable};

/// The namespace that STIX 2.1, section 2.9, fixes for the ids of observables.
const OBSERVABLES: Uuid = uuid!("00abedb4-aa42-466c-9c01-fed23315a9b7");
/// Ours, for all other objects.
pub(super) const OWN: Uuid = uuid!("6f1c0d52-7b0e-4c59-9d7e-3a5b1e8c24f6");

struct Bundle {
    created: String,
    /// By id, so that a sample in two studies, or a task of many samples, is there once.
    objects: BTreeMap<String, Value>,
}

pub(super) fn write(findings: &[Finding], notes: &str, now: Timestamp) -> Value {
    let mut bundle = Bundle { created: format!("{now:.3}"), objects: BTreeMap::new() };
    let mut samples = Vec::new();
    for finding in findings {
        let caveat = finding.caution_sentences();
        let ids: Vec<String> = finding.nodes.iter().map(|node| bundle.sample(node, finding.threshold)).collect();
        for edge in finding.found_edges() {
            let description = format!("The target is the source's nearest ancestor among these samples.{caveat}");
            bundle.relate(&ids[edge.to], "variant-of", &ids[edge.from], Some(edge.probability), &description);
        }
        if !caveat.is_empty() && !ids.is_empty() {
            let about = ids.iter().sorted().dedup().collect_vec();
            bundle.add(
                "note",
                finding.title,
                json!({ "content": format!("{}:{caveat}", finding.title), "object_refs": about }),
            );
        }
        samples.extend(ids);
    }
    if !notes.is_empty() && !samples.is_empty() {
        samples.sort();
        samples.dedup();
        bundle.add("note", "", json!({ "content": notes, "object_refs": samples }));
    }
    let id = Uuid::new_v5(&OWN, bundle.objects.keys().cloned().collect::<String>().as_bytes());
    json!({ "type": "bundle", "id": format!("bundle--{id}"), "objects": bundle.objects.into_values().collect::<Vec<_>>() })
}

impl Bundle {
    /// An id may never come with two creation times, so the time is part of it.
    fn add(&mut self, kind: &str, identity: &str, mut object: Value) -> String {
        let id = format!("{kind}--{}", Uuid::new_v5(&OWN, format!("{kind} {} {identity}", self.created).as_bytes()));
        let common = [
            ("type", kind),
            ("spec_version", "2.1"),
            ("id", &id),
            ("created", &self.created),
            ("modified", &self.created),
        ];
        common.into_iter().for_each(|(key, value)| object[key] = value.into());
        self.objects.insert(id.clone(), object);
        id
    }

    fn relate(&mut self, source: &str, kind: &str, target: &str, probability: Option<f64>, description: &str) {
        let mut object = json!({ "relationship_type": kind, "source_ref": source, "target_ref": target, "description": description });
        if let Some(probability) = probability {
            object["confidence"] = ((probability * 100.0).round() as u8).into();
        }
        self.add("relationship", &format!("{source} {kind} {target} {description}"), object);
    }

    fn sample(&mut self, node: &Subject, threshold: f64) -> String {
        let caution = "A sample analysed by Stemma, which does not judge whether a file is malicious.";
        let description = [caution].into_iter().chain(node.summary.iter().map(String::as_str)).map(printable).join(" ");
        let mut object = json!({ "name": printable(&node.name), "is_family": false, "description": description });
        if let Some(hash) = &node.sha256 {
            let hashes = json!({ "SHA-256": hash });
            let file =
                format!("file--{}", Uuid::new_v5(&OBSERVABLES, json!({ "hashes": hashes }).to_string().as_bytes()));
            self.objects
                .insert(file.clone(), json!({ "type": "file", "spec_version": "2.1", "id": file, "hashes": hashes }));
            object["sample_refs"] = json!([file]);
        }
        let id = self.add("malware", &format!("sample {} {:?}", node.name, node.sha256), object);

        let inferred = "Inferred from a library of known samples.";
        for (family, probability) in node.families.iter().filter(|(_, probability)| *probability >= threshold) {
            let family = self.add(
                "malware",
                &format!("family {family}"),
                json!({ "name": printable(family), "is_family": true }),
            );
            self.relate(&id, "variant-of", &family, Some(*probability), inferred);
        }
        for (task, probability) in node.tasks.iter().filter(|(_, probability)| *probability >= threshold) {
            let task = self.task(task);
            self.relate(&id, "uses", &task, Some(*probability), inferred);
        }
        for behaviour in node.observed.findings() {
            let description = format!(
                "Basis: {} ({}). Behaviour: {}.",
                behaviour.basis.title(),
                behaviour.basis.meaning(),
                printable(&behaviour.rule)
            );
            let own = behaviour.techniques.is_empty().then_some(&behaviour.rule);
            for task in behaviour.techniques.iter().chain(own) {
                let task = self.task(task);
                self.relate(&id, "uses", &task, None, &description);
            }
        }
        for family in &node.observed.claims.families {
            let family = self.add(
                "malware",
                &format!("family {family}"),
                json!({ "name": printable(family), "is_family": true }),
            );
            self.relate(&id, "variant-of", &family, None, "Stated by the sample's own report.");
        }
        for task in &node.stated_tasks {
            let task = self.task(task);
            self.relate(&id, "uses", &task, None, "Stated by the sample's own report.");
        }
        id
    }

    fn task(&mut self, name: &str) -> String {
        let name = &attack::titled(name);
        let mut object = json!({ "name": printable(name) });
        if let Some(id) = technique_id(name) {
            object["external_references"] = json!([{ "source_name": "mitre-attack", "external_id": id }]);
        }
        self.add("attack-pattern", technique_id(name).as_deref().unwrap_or(name), object)
    }
}
