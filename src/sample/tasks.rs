//! What families and single samples do.

mod attack;
mod names;

use std::collections::{BTreeMap, BTreeSet};

pub use attack::{Software, Technique};
pub use names::TaskNames;
use serde::{Deserialize, Serialize};

use crate::unicode::{fold, key};

/// The tasks of families and of single samples.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tasks {
    /// By family, as a table or the user gave them.
    pub families: BTreeMap<String, BTreeSet<String>>,
    /// By the id, name or hash of a sample that has tasks of its own.
    pub samples: BTreeMap<String, BTreeSet<String>>,
    /// ATT&CK's software, which serves the families that are not listed.
    pub software: Vec<Software>,
    /// ATT&CK's techniques and sub-techniques, by id.
    pub techniques: BTreeMap<String, Technique>,
}

/// One family's tasks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Found<'a> {
    /// The tasks. None means that they are unknown.
    pub tasks: BTreeSet<&'a str>,
    /// The ATT&CK entries that they come from, if they do.
    pub matches: Vec<&'a Software>,
}

impl Tasks {
    /// Whether nothing is listed.
    pub fn is_empty(&self) -> bool {
        self.families.is_empty() && self.samples.is_empty() && self.software.is_empty() && self.techniques.is_empty()
    }

    /// Takes in a later file, which replaces what was known of each family and sample that it lists. All
    /// tasks then go by their [`TaskNames`].
    pub fn merge(&mut self, later: Self) {
        let replaced: BTreeSet<String> = later.families.keys().map(|family| key(family)).collect();
        self.families.retain(|family, _| !replaced.contains(&key(family)));
        self.families.extend(later.families);
        self.samples.extend(later.samples);
        if !later.software.is_empty() {
            self.software = later.software;
        }
        self.techniques.extend(later.techniques);

        let names = TaskNames::new(self, []);
        let of_software = self.software.iter_mut().map(|entry| &mut entry.techniques);
        for tasks in self.families.values_mut().chain(self.samples.values_mut()).chain(of_software) {
            *tasks = names.names(&*tasks);
        }
    }

    /// A function from a family to its tasks. Letter case never matters, and punctuation only where it must.
    pub fn finder<'a>(&'a self) -> impl Fn(&str) -> Found<'a> {
        let mut listed = BTreeMap::<String, Vec<(String, &BTreeSet<String>)>>::new();
        for (family, tasks) in &self.families {
            listed.entry(fold(&key(family))).or_default().push((key(family), tasks));
        }
        let software = attack::by_name(&self.software);
        move |family| match listed.get(&fold(&key(family))) {
            Some(entries) => {
                let family = key(family);
                let is_exact = entries.iter().any(|(name, _)| *name == family);
                let entries = entries.iter().filter(|(name, _)| !is_exact || *name == family);
                Found {
                    tasks: entries.flat_map(|(_, tasks)| *tasks).map(String::as_str).collect(),
                    matches: Vec::new(),
                }
            }
            None => {
                let matches = software.get(&fold(&key(family))).cloned().unwrap_or_default();
                Found {
                    tasks: matches.iter().flat_map(|entry| &entry.techniques).map(String::as_str).collect(),
                    matches,
                }
            }
        }
    }
}
