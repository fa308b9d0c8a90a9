//! Tasks that are ATT&CK techniques, as a layer (format 4.5) for the ATT&CK Navigator.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};

use super::finding::Finding;
use crate::{behaviour::attack, sample::technique_id, text::printable};

/// Gives `None` if no task is a technique.
pub(super) fn write(findings: &[Finding], notes: &str) -> Option<Value> {
    let mut techniques = BTreeMap::<String, Vec<(f64, &str, String)>>::new();
    for node in findings.iter().flat_map(|finding| &finding.nodes) {
        let inferred =
            node.tasks.iter().map(|(task, probability)| (task, *probability, format!("inferred, {probability:.2}")));
        let stated = node.stated_tasks.iter().map(|task| (task, 1.0, "stated by its report".to_owned()));
        let seen = node.observed.seen().flat_map(|behaviour| {
            behaviour
                .techniques
                .iter()
                .map(|id| (id, 1.0, format!("{}: {}", behaviour.basis.title(), printable(&behaviour.rule))))
        });
        for (task, probability, basis) in inferred.chain(stated).chain(seen) {
            if let Some(id) = technique_id(task) {
                techniques.entry(attack::current(&id).to_owned()).or_default().push((probability, &node.name, basis));
            }
        }
    }
    let technique = |(id, samples): (&String, &Vec<(f64, &str, String)>)| {
        let highest = samples.iter().map(|(probability, ..)| *probability).fold(0.0, f64::max);
        let metadata = samples.iter().map(|(_, name, basis)| json!({ "name": printable(name), "value": basis }));
        json!({ "techniqueID": id, "score": (highest * 100.0).round() as u8, "metadata": metadata.collect_vec() })
    };
    let meaning = "A score is the highest probability among the samples, in percent, or 100 if a rule found the technique or a \
         report states it. Each technique's metadata says which.";
    (!techniques.is_empty()).then(|| {
        json!({
            "name": "Stemma",
            "versions": { "layer": "4.5", "navigator": "4.9.1" },
            "domain": "enterprise-attack",
            "description": format!("{meaning}{} {notes}", findings.iter().map(Finding::caution_sentences).join("")).trim_end(),
            "sorting": 3,
            "layout": { "layout": "side", "expandedSubtechniques": "annotated" },
            "gradient": { "colors": ["#ffffff", "#4a8be8"], "minValue": 0, "maxValue": 100 },
            "techniques": techniques.iter().map(technique).collect_vec(),
        })
    })
}
