//! The library at a glance, with what it lacks.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::IdentifyStudy;
use crate::{behaviour::attack, unicode::key};

/// One family of the library.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Family {
    /// Its name.
    pub name: String,
    /// How many samples it has.
    pub samples: usize,
    /// How many of them have tasks of their own.
    pub with_own_tasks: usize,
    /// Its tasks.
    pub tasks: Vec<String>,
    /// The ATT&CK entries that they come from, each as a name and an id.
    pub matches: Vec<String>,
}

impl Family {
    /// Whether it has samples of which nobody has said what they do.
    pub fn lacks_tasks(&self) -> bool {
        self.tasks.is_empty() && self.with_own_tasks < self.samples
    }

    /// Its tasks that hold a text in any letter case, each technique with its name. If its own name holds the text,
    /// they all count.
    pub fn find(&self, text: &str) -> Option<Vec<String>> {
        let wanted = text.trim().to_lowercase();
        let fits = |text: &String| text.to_lowercase().contains(&wanted);
        let mut tasks = self.tasks.iter().map(|task| attack::titled(task)).collect_vec();
        if fits(&self.name) {
            return Some(tasks);
        }
        tasks.retain(fits);
        (!tasks.is_empty()).then_some(tasks)
    }
}

/// What a library holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    /// Its families, by name.
    pub families: Vec<Family>,
    /// How many of its samples have neither a family nor tasks.
    pub unlabelled: usize,
}

impl IdentifyStudy {
    /// Counts the library's families, and looks up their tasks.
    pub fn summary(&self) -> Summary {
        let mut families = BTreeMap::<String, Family>::new();
        let mut unlabelled = self.library.len();
        // Of the spellings of a name, the first in the alphabet stands for all.
        for (name, count) in self.library.families() {
            let family =
                families.entry(key(name)).or_insert_with(|| Family { name: name.clone(), ..Family::default() });
            family.samples += count.samples;
            family.with_own_tasks += count.with_own_tasks;
            unlabelled -= count.samples;
        }
        let find = self.tasks.finder();
        for family in families.values_mut() {
            let found = find(&family.name);
            family.tasks = found.tasks.into_iter().map(str::to_owned).collect();
            family.matches = found.matches.iter().map(|entry| format!("{} ({})", entry.name, entry.id)).collect();
        }
        Summary { families: families.into_values().collect(), unlabelled }
    }
}

impl Summary {
    /// What the user should put right, a sentence each.
    pub fn gaps(&self) -> Vec<String> {
        const MOST_NAMED: usize = 20;
        let lacking = self.families.iter().filter(|family| family.lacks_tasks()).collect_vec();
        let mut gaps = Vec::new();
        if lacking.len() == self.families.len() && !lacking.is_empty() {
            gaps.push("No family has any tasks yet, so only families are inferred.".to_owned());
        } else if !lacking.is_empty() {
            let mut names = lacking.iter().take(MOST_NAMED).map(|family| &family.name).join(", ");
            if lacking.len() > MOST_NAMED {
                names += &format!(" and {} more", lacking.len() - MOST_NAMED);
            }
            gaps.push(format!("No tasks are listed for {names}. What they do counts as unknown, not as nothing."));
        }
        match self.unlabelled {
            0 => {}
            1 => gaps.push("One sample of the library has no family, and is not used.".to_owned()),
            count => gaps.push(format!("{count} samples of the library have no family, and are not used.")),
        }
        gaps
    }
}
