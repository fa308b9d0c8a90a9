//! MITRE ATT&CK as a STIX bundle: the techniques that each piece of software uses, and those that were revoked.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::{
    import::{
        ReadError,
        json::{Json, Object},
    },
    sample::{Software, Tasks, Technique},
};

/// Reads a STIX bundle, or gives `None` for other JSON.
pub(in crate::import) fn read(bundle: &Object) -> Result<Option<Tasks>, ReadError> {
    if bundle.text("type").is_none_or(|kind| kind != "bundle") {
        return Ok(None);
    }
    let mut tasks = Tasks::default();
    // Relationships refer to objects by their STIX ids, which are the keys here.
    let (mut software, mut technique_ids, mut retired) = (BTreeMap::new(), FxHashMap::default(), BTreeSet::new());
    let (mut uses, mut revocations) = (Vec::new(), Vec::new());
    for object in bundle.select("objects").into_iter().map(Json::object) {
        let text = |path| object.text(path).unwrap_or_default().into_owned();
        let is_withdrawn = text("revoked") == "true" || text("x_mitre_deprecated") == "true";
        let id = text("external_references.external_id");
        match text("type").as_str() {
            "attack-pattern" if !id.is_empty() => {
                retired.extend(is_withdrawn.then(|| id.clone()));
                technique_ids.insert(text("id"), id.clone());
                tasks.techniques.insert(id, Technique { name: text("name"), revoked_by: None });
            }
            _ if is_withdrawn => {}
            "malware" | "tool" => {
                let aliases = object.texts("x_mitre_aliases").chain(object.texts("aliases")).map(Into::into).collect();
                software.insert(text("id"), Software { name: text("name"), id, aliases, techniques: BTreeSet::new() });
            }
            "relationship" => match text("relationship_type").as_str() {
                "uses" => uses.push((text("source_ref"), text("target_ref"))),
                "revoked-by" => revocations.push((text("source_ref"), text("target_ref"))),
                _ => {}
            },
            _ => {}
        }
    }
    for (old, new) in revocations {
        if let Some(technique) = technique_ids.get(&old).and_then(|id| tasks.techniques.get_mut(id)) {
            technique.revoked_by = technique_ids.get(&new).cloned();
        }
    }
    for (source, target) in uses {
        let id = technique_ids.get(&target).map(|id| tasks.current_id(id)).filter(|id| !retired.contains(*id));
        if let (Some(user), Some(id)) = (software.get_mut(&source), id) {
            let id = id.split_once('.').map_or(id, |(technique, _)| technique);
            user.techniques.insert(tasks.techniques.get(id).map_or_else(|| id.to_owned(), |found| found.title(id)));
        }
    }
    let software = software.into_values().filter(|entry| !entry.techniques.is_empty());
    tasks.software = software.sorted_by(|a, b| a.name.cmp(&b.name)).collect();
    if tasks.software.is_empty() && tasks.techniques.values().all(|technique| technique.revoked_by.is_none()) {
        return Err(ReadError::Unusable("this STIX bundle has no software that uses an ATT&CK technique".to_owned()));
    }
    Ok(Some(tasks))
}
