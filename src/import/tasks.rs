//! What families do: a table with the columns `family` and `task`, or ATT&CK's STIX bundle.

pub(super) mod attack;
mod names;

use std::collections::{BTreeMap, BTreeSet};

pub use attack::{Software, Technique};
use itertools::Itertools;
pub use names::{TaskNames, technique_id};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    ReadError,
    grid::{Grid, fold},
    labels::{FAMILY, SAMPLE, key},
};

const ONE_TASK: &[&str] = &["task", "technique", "capability"];
const LIST_OF_TASKS: &[&str] = &["tasks", "techniques", "capabilities"];
const MOST_OTHER_COLUMNS: usize = 2;

/// The tasks of families and of single samples.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tasks {
    /// By family, as a table or the user gave them.
    pub families: BTreeMap<String, BTreeSet<String>>,
    /// By the id, name or hash of a sample that has tasks of its own.
    pub samples: BTreeMap<String, BTreeSet<String>>,
    /// ATT&CK's software, which serves the families that are not listed.
    pub software: Vec<Software>,
    /// ATT&CK's techniques and sub-techniques, by id.
    #[serde(default)]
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

/// Reads a tasks file, or gives `None` for a grid with other columns.
pub fn read(grid: &Grid) -> Result<Option<Tasks>, ReadError> {
    let mut tasks = Tasks::default();
    let headers = [ONE_TASK, LIST_OF_TASKS].concat();
    let (selection, owners) = match grid.select([FAMILY, &headers]) {
        Some(selection) => (Some(selection), &mut tasks.families),
        // A to-do list has the columns `id` and `task` as well.
        None => (grid.select([&SAMPLE[..3], &headers]), &mut tasks.samples),
    };
    let Some(selection) = selection.filter(|selection| selection.others() <= MOST_OTHER_COLUMNS) else {
        return Ok(None);
    };
    let separators: &[char] =
        if selection.optional(ONE_TASK).is_some() { &[';', '\n'] } else { &[';', '\n', ',', '|'] };
    for record in selection.records() {
        let [owner, cell] = record.cells;
        if owner.is_empty() {
            return Err(ReadError::at_line(
                record.line,
                format!("\"{cell}\" is the task of no one; fill in every row"),
            ));
        }
        for task in cell.split(separators).flat_map(split_techniques).map(str::trim).filter(|task| !task.is_empty()) {
            owners.entry(owner.to_owned()).or_default().insert(task.to_owned());
        }
    }
    if tasks.is_empty() {
        return Err(ReadError::Unusable("this tasks file lists no task".to_owned()));
    }
    Ok(Some(tasks))
}

/// A task may have a comma in its name, but `T1486, T1490` is two.
fn split_techniques(text: &str) -> Vec<&str> {
    let parts = text.split([',', '|']).collect_vec();
    if parts.iter().all(|part| technique_id(part).is_some()) { parts } else { vec![text] }
}
