//! The tasks that the user can choose from, and the one that a typed text means.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::Summary;
use crate::{behaviour::attack, identify::PAPER_TASKS, sample::technique_id, unicode::key};

/// A task that can be chosen.
#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    /// The task, as it is stored.
    pub task: String,
    /// The same with the name of its technique, or with what the paper means by it.
    pub label: String,
}

impl Offer {
    fn new(task: &str) -> Self {
        let meaning = PAPER_TASKS.iter().find(|(name, _)| name.eq_ignore_ascii_case(task));
        let label = meaning.map_or_else(|| attack::titled(task), |(_, meaning)| format!("{task}: {meaning}"));
        Self { task: task.to_owned(), label }
    }
}

/// What the spellings of one task have in common.
fn identity(task: &str) -> String {
    technique_id(task).map_or_else(|| key(task), |id| attack::current(&id).to_owned())
}

impl Summary {
    /// The tasks whose labels hold a text: some that lead, the library's, the paper's, and the chosen ones. A search
    /// goes through all of ATT&CK too.
    pub fn offers(&self, leading: &BTreeSet<String>, chosen: &BTreeSet<String>, text: &str) -> Vec<Offer> {
        let wanted = text.trim().to_lowercase();
        let of_library = self.families.iter().flat_map(|family| &family.tasks).map(String::as_str).sorted().dedup();
        let of_attack = if wanted.is_empty() { Vec::new() } else { attack::ids() };
        let all = (leading.iter().map(String::as_str))
            .chain(of_library)
            .chain(PAPER_TASKS.map(|(task, _)| task))
            .chain(chosen.iter().map(String::as_str))
            .chain(of_attack);
        // A chosen task keeps its own spelling, so that its box is the one that is ticked.
        let spellings: BTreeMap<String, &String> = chosen.iter().map(|task| (identity(task), task)).collect();
        let offer = |task: &str| Offer::new(spellings.get(&identity(task)).map_or(task, |chosen| chosen));
        let offers = all.unique_by(|task| identity(task)).map(offer);
        offers.filter(|offer| offer.label.to_lowercase().contains(&wanted)).collect()
    }

    /// The task that a text names in full, by itself or by its technique's name. Any other text is a new task.
    pub fn task_called(&self, chosen: &BTreeSet<String>, text: &str) -> Option<Offer> {
        let text = Some(text.trim()).filter(|text| !text.is_empty())?;
        let search = technique_id(text).map_or_else(|| text.to_owned(), |id| attack::current(&id).to_owned());
        let offers = self.offers(chosen, chosen, &search);
        let has_name = |offer: &&Offer| {
            let name = technique_id(&offer.task).and_then(|id| attack::name(&id)).unwrap_or_default();
            key(&name) == key(text) || name.split_once(": ").is_some_and(|(_, own)| key(own) == key(text))
        };
        let same = offers.iter().find(|offer| identity(&offer.task) == identity(text));
        let named = || offers.iter().filter(has_name).exactly_one().ok();
        Some(same.or_else(named).cloned().unwrap_or_else(|| Offer::new(text)))
    }
}
