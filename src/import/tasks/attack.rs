//! MITRE ATT&CK as a STIX bundle: the techniques that each piece of software uses, and those that were revoked.

use std::{
    collections::{BTreeMap, BTreeSet},
    iter,
};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Tasks;
use crate::import::{
    ReadError,
    grid::fold,
    json::{Json, Object},
};

/// A piece of malware or a tool in ATT&CK.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Software {
    /// Its name.
    pub name: String,
    /// Its id, such as `S0496`.
    pub id: String,
    /// Its other names.
    pub aliases: Vec<String>,
    /// Its techniques, such as `T1486 Data Encrypted for Impact`. A sub-technique counts as its technique.
    pub techniques: BTreeSet<String>,
}

/// A technique or a sub-technique in ATT&CK.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Technique {
    /// Its name, without its id.
    pub name: String,
    /// The id of the technique that replaced it.
    pub revoked_by: Option<String>,
}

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

impl Technique {
    /// Its id and its name, as a task is called.
    pub(super) fn title(&self, id: &str) -> String {
        format!("{id} {}", self.name).trim_end().to_owned()
    }
}

impl Tasks {
    /// The id of the technique that stands for this one today, after all revocations.
    pub(super) fn current_id<'a>(&'a self, id: &'a str) -> &'a str {
        /// ATT&CK's chains have two or three links. One this long is a loop in a damaged bundle.
        const LONGEST_CHAIN: usize = 16;
        let chain = iter::successors(Some(id), |id| self.techniques.get(*id)?.revoked_by.as_deref());
        chain
            .take(LONGEST_CHAIN + 1)
            .enumerate()
            .last()
            .filter(|(links, _)| *links < LONGEST_CHAIN)
            .map_or(id, |(_, last)| last)
    }
}

/// The entries that each folded name means. `LockBit` means both `LockBit 2.0` and `LockBit 3.0`.
pub(super) fn by_name(software: &[Software]) -> FxHashMap<String, Vec<&Software>> {
    let own_names = software.iter().flat_map(|entry| {
        [fold(&entry.name), fold(without_version(&entry.name))].into_iter().dedup().map(move |name| (name, entry))
    });
    let aliases = software
        .iter()
        .flat_map(|entry| entry.aliases.iter().map(|alias| fold(alias)).unique().map(move |alias| (alias, entry)));
    // An entry's own name outranks another entry's alias.
    aliases.into_group_map().into_iter().chain(own_names.into_group_map()).collect()
}

fn without_version(name: &str) -> &str {
    let is_version = |word: &str| {
        word.trim_start_matches(['v', 'V']).chars().all(|character| character.is_ascii_digit() || character == '.')
    };
    name.rsplit_once([' ', '_']).filter(|(_, last)| is_version(last)).map_or(name, |(stem, _)| stem)
}
