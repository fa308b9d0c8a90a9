//! ATT&CK techniques as a layer (format 4.5) for the ATT&CK Navigator.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};

use super::{ExportError, Remark, roster::Roster};
use crate::{
    analysis::identify::Ground,
    behaviour::attack,
    text::{counted, few, printable},
};

const MEANING: &str = "A score is the highest probability among the samples, in percent, or 100 if a rule found the \
    technique or a report states it. Each technique's metadata says which.";

pub(super) fn write(rosters: &[Roster], notes: &str, remarks: &mut Vec<Remark>) -> Result<Value, ExportError> {
    let (mut techniques, mut others) = (BTreeMap::<&str, Vec<(&str, &Ground)>>::new(), Vec::new());
    for subject in rosters.iter().flat_map(|roster| &roster.subjects) {
        for task in &subject.tasks {
            match &task.technique {
                Some(id) => techniques.entry(id).or_default().push((&subject.name, &task.ground)),
                None => others.push(task.title.clone()),
            }
        }
    }
    if techniques.is_empty() {
        return Err(ExportError::NoTechniques);
    }
    let others = others.into_iter().unique().collect_vec();
    if !others.is_empty() {
        let count = counted(others.len(), "behaviour or task", "behaviours or tasks");
        remarks.push(Remark::Plain(format!(
            "A layer holds only ATT&CK techniques, which leaves out {count}: {}.",
            few(others, 3)
        )));
    }

    let technique = |(id, holders): (&str, Vec<(&str, &Ground)>)| {
        let probability = |ground: &Ground| if let Ground::Inferred(probability) = ground { *probability } else { 1.0 };
        let highest = holders.iter().map(|(_, ground)| probability(ground)).fold(0.0, f64::max);
        let metadata =
            holders.iter().map(|(name, ground)| json!({ "name": printable(name), "value": printable(&ground.text()) }));
        json!({ "techniqueID": id, "score": (highest * 100.0).round() as u8, "metadata": metadata.collect_vec() })
    };
    let captions = || rosters.iter().map(|roster| roster.caption);
    let description = format!("{MEANING} {} {notes}", captions().map(|caption| caption.paragraph()).join(" "));
    Ok(json!({
        "name": format!("Stemma: {}", captions().map(|caption| caption.heading()).join("; ")),
        "versions": { "attack": attack::VERSION, "layer": "4.5", "navigator": "4.9.1" },
        "domain": "enterprise-attack",
        "description": description.trim_end(),
        "sorting": 3,
        "layout": { "layout": "side", "expandedSubtechniques": "annotated" },
        "gradient": { "colors": ["#ffffff", "#4a8be8"], "minValue": 0, "maxValue": 100 },
        "techniques": techniques.into_iter().map(technique).collect_vec(),
    }))
}
