//! One name for each task, however tables, reports and ATT&CK spell it.

use std::collections::BTreeMap;

use itertools::Itertools;
use stemma_evidence::{is_technique_id, technique_id};

use super::Tasks;
use crate::unicode::{self, key};

/// Gives all the spellings of a task one name.
///
/// Techniques are the same if their ids are, once each revoked one is replaced by its successor. Other tasks are the
/// same if their [`key`] is.
#[derive(Debug, Default)]
pub struct TaskNames {
    /// The id that replaces each revoked one.
    successors: BTreeMap<String, String>,
    /// By a technique's id or another task's key.
    names: BTreeMap<String, String>,
}

impl TaskNames {
    /// Takes each name from ATT&CK, or else from among the spellings in `tasks` and `others`, whatever their order.
    pub fn new<'a>(tasks: &'a Tasks, others: impl IntoIterator<Item = &'a str>) -> Self {
        let successors = tasks.techniques.keys().map(|id| (id.clone(), tasks.current_id(id).to_owned()));
        let successors = successors.filter(|(id, current)| id != current).collect();
        let mut this = Self { successors, names: BTreeMap::new() };

        let of_software = tasks.software.iter().map(|entry| &entry.techniques);
        let listed = tasks.families.values().chain(tasks.samples.values()).chain(of_software).flatten();
        let spellings = listed.map(String::as_str).chain(others).unique().map(|task| this.identify(task));
        // A bare id names nothing. Of the other spellings, the first in the alphabet is inserted last and stays.
        let spellings = spellings.filter(|(_, name)| !is_technique_id(name)).sorted().rev();
        let official = tasks.techniques.iter().filter(|(_, technique)| !technique.name.is_empty());
        let official = official.map(|(id, technique)| (id.clone(), technique.title(id)));
        this.names = spellings.chain(official).collect();
        this
    }

    /// The name of a task. Two spellings that were given to [`Self::new`] are one task if their names are equal.
    pub fn name(&self, task: &str) -> String {
        let (identity, own_name) = self.identify(task);
        self.names.get(&identity).cloned().unwrap_or(own_name)
    }

    /// The names of some tasks, each once.
    pub fn names<'a, C: FromIterator<String>>(&self, tasks: impl IntoIterator<Item = &'a String>) -> C {
        tasks.into_iter().map(|task| self.name(task)).unique_by(|name| self.identify(name).0).collect()
    }

    /// What the spellings of a task have in common, and the name that this spelling gives it.
    fn identify(&self, task: &str) -> (String, String) {
        let task = unicode::composed(task.trim());
        let Some(id) = technique_id(&task) else { return (key(&task), task.into_owned()) };
        match self.successors.get(&id) {
            Some(successor) => (successor.clone(), successor.clone()),
            None if key(&task).eq_ignore_ascii_case(&id) => (id.clone(), id),
            None => (id, task.into_owned()),
        }
    }
}
