//! Edits to the identify study.

use std::{collections::BTreeSet, sync::Arc};

use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{IdentifyStudy, Placement, Shelf, UserRules, intake::label_by_folder};
use crate::{
    analysis::Notice,
    identify::{InvalidSetting, Settings, evaluation::Plan},
    limits::{self, OverLimit},
    packed::Packed,
    sample::{Sample, Tasks, assign_ids, family_of},
    text::{counted, few},
    unicode::key,
};

/// A change that the user makes. Samples are named by their ids.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Edit {
    /// Changes the model or its parameters.
    Settings(Settings),
    /// Changes what an evaluation measures.
    Plan(Plan),
    /// Confirms or corrects an answer: the new sample joins the library.
    Confirm {
        /// The sample.
        id: String,
        /// Its family, which may be a new one.
        family: String,
        /// Its own tasks, if the user has chosen them. With an empty set it has its family's, and without any it
        /// keeps those that it has.
        tasks: Option<BTreeSet<String>>,
        /// The present, which is when it was first seen unless it has a date.
        now: Timestamp,
    },
    /// Gives a sample of the library a family and tasks of its own. Either may be empty.
    Relabel {
        /// The sample.
        id: String,
        /// Its family.
        family: String,
        /// Its own tasks.
        tasks: BTreeSet<String>,
    },
    /// Gives one family to all samples of the library that have none.
    LabelRest(String),
    /// Says what a family does, in place of any table or ATT&CK entry.
    FamilyTasks(String, BTreeSet<String>),
    /// Moves samples from this collection to the other.
    Move(Shelf, Vec<String>),
    /// Takes a sample out of a collection.
    Remove(Shelf, String),
    /// Empties a collection. The library takes its tasks with it.
    Clear(Shelf),
    /// Removes the file of rules that has this [`super::LoadedFile::id`].
    RemoveRules(u64),
    /// Removes the user's rules.
    ClearRules,
}

/// Why a change was refused.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A setting is out of range.
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    /// The sample has gone since the control was drawn.
    #[error("There is no sample \"{0}\" there any more.")]
    NoSample(String),
    /// So has a file of rules.
    #[error("That file of rules is not loaded any more.")]
    NoRules,
    /// The library is full.
    #[error(transparent)]
    OverLimit(#[from] OverLimit),
    /// A name is needed.
    #[error("Give the family a name.")]
    NoFamily,
}

impl Edit {
    /// Whether it goes through every sample of the library.
    pub fn reads_library(&self) -> bool {
        !matches!(
            self,
            Self::Settings(_)
                | Self::Plan(_)
                | Self::FamilyTasks(..)
                | Self::Clear(_)
                | Self::RemoveRules(_)
                | Self::ClearRules
                | Self::Remove(Shelf::Queries, _)
        )
    }
}

pub(super) fn apply(study: &mut IdentifyStudy, edit: Edit) -> Result<Option<Notice>, Error> {
    let mut notice = None;
    match edit {
        Edit::Settings(settings) => {
            settings.check()?;
            study.settings = settings;
        }
        Edit::Plan(plan) => study.plan = plan,
        Edit::Confirm { id, family, tasks, now } => notice = Some(confirm(study, id, &family, tasks, now)?),
        Edit::Relabel { id, family, tasks } => study.library.edit(|library| {
            let sample = library.iter_mut().find(|sample| sample.id == id).ok_or(Error::NoSample(id))?;
            (sample.family, sample.tasks) = (name(&family), tasks.into_iter().collect());
            Ok::<_, Error>(())
        })?,
        Edit::LabelRest(family) => {
            let family = name(&family).ok_or(Error::NoFamily)?;
            let label = |sample: &mut Sample| _ = sample.family.get_or_insert_with(|| family.clone());
            study.library.edit(|library| library.iter_mut().for_each(label));
        }
        Edit::FamilyTasks(family, tasks) => {
            let families = [(name(&family).ok_or(Error::NoFamily)?, tasks)].into();
            Arc::make_mut(&mut study.tasks).merge(Tasks { families, ..Tasks::default() });
        }
        Edit::Move(from, ids) => {
            let ids = BTreeSet::from_iter(ids);
            let moved: Vec<Sample> =
                on(study, from, |samples| samples.extract_if(.., |sample| ids.contains(&sample.id)).collect());
            notice = Some(match from {
                Shelf::Queries => move_to_library(study, moved)?,
                Shelf::Library => {
                    let names = few(moved.iter().map(|sample| sample.id.clone()).collect(), 3);
                    on(study, Shelf::Queries, |samples| put(samples, moved));
                    Notice::Removed(format!("Moved from the library to the new samples: {names}."))
                }
            });
        }
        Edit::Remove(shelf, id) => {
            notice = Some(Notice::Removed(format!("{} was removed.", take(study, shelf, id)?.id)))
        }
        Edit::Clear(Shelf::Queries) => {
            study.queries = Arc::default();
            notice = Some(Notice::Removed("The new samples were removed.".to_owned()));
        }
        Edit::RemoveRules(id) => {
            let removed = study.rules.remove(id)?.ok_or(Error::NoRules)?;
            notice = Some(Notice::Removed(format!("The rules of {} were removed.", removed.title())));
        }
        Edit::ClearRules => {
            study.rules = UserRules::default();
            notice = Some(Notice::Removed("Your rules were removed.".to_owned()));
        }
        Edit::Clear(Shelf::Library) => {
            let IdentifyStudy { queries, rules, settings, .. } = study.clone();
            let input_hashes = Packed::new(&queries.iter().map(|sample| sample.sha256.clone()).collect());
            *study = IdentifyStudy { queries, rules, input_hashes, settings, ..IdentifyStudy::default() };
            notice = Some(Notice::Replaced("The library and its tasks were removed.".to_owned()));
        }
    }
    study.drop_orphaned_results();
    Ok(notice)
}

fn confirm(
    study: &mut IdentifyStudy,
    id: String,
    family: &str,
    tasks: Option<BTreeSet<String>>,
    now: Timestamp,
) -> Result<Notice, Error> {
    let (mut sample, family) = (take(study, Shelf::Queries, id.clone())?, name(family).ok_or(Error::NoFamily)?);
    sample.family = Some(family.clone());
    sample.first_seen.get_or_insert(now.into());
    let own_tasks = study.library.edit(|library| {
        put(library, vec![sample]);
        let sample = library.last_mut().expect("the sample was just added");
        if let Some(tasks) = tasks {
            sample.tasks = tasks.into_iter().collect();
        }
        sample.tasks.len()
    });
    limits::LIBRARY_SAMPLES.check(study.library.len())?;
    let tasks = match own_tasks {
        0 => String::new(),
        count => format!(", with {} of its own", counted(count, "task", "tasks")),
    };
    Ok(Notice::Removed(format!("{id} is now in the library as {family}{tasks}.")))
}

/// Samples without a family take that of a copy in the library, or else their folder's, as dropped ones do.
fn move_to_library(study: &mut IdentifyStudy, moved: Vec<Sample>) -> Result<Notice, Error> {
    let mut by_folder = moved.clone();
    label_by_folder(study, &mut by_folder, Placement::On(Shelf::Library));
    let count = moved.len();
    let families: Vec<Option<String>> = study.library.edit(|library| {
        put(library, moved);
        let first = library.len() - count;
        for (sample, labelled) in library[first..].iter_mut().zip(by_folder) {
            sample.family = sample.family.take().or(labelled.family);
        }
        library[first..].iter().map(|sample| family_of(sample).map(str::to_owned)).collect()
    });
    limits::LIBRARY_SAMPLES.check(study.library.len())?;

    let mut text = format!("{} now in the library", counted(count, "sample is", "samples are"));
    let names = families.iter().flatten().unique_by(|family| key(family)).cloned().sorted().collect_vec();
    if !names.is_empty() {
        text += &format!(", as {}", few(names, 8));
    }
    text += &match families.iter().filter(|family| family.is_none()).count() {
        0 => ".".to_owned(),
        lacking => format!(". {} no family yet: give one under Library.", counted(lacking, "has", "have")),
    };
    Ok(Notice::Removed(text))
}

impl IdentifyStudy {
    /// The tasks of its own that a new sample would keep in the library: those it has, or those of its copy there.
    pub fn own_tasks(&self, sample: &Sample) -> BTreeSet<String> {
        let may_have_copy = sample.tasks.is_empty() && self.library.families().values().any(|it| it.with_own_tasks > 0);
        let copy = may_have_copy.then(|| self.library.iter().find(|known| known.key == sample.key)).flatten();
        copy.as_ref().unwrap_or(sample).tasks.iter().cloned().collect()
    }
}

fn name(typed: &str) -> Option<String> {
    Some(typed.trim().to_owned()).filter(|name| !name.is_empty())
}

/// Changes the samples of one collection.
pub(super) fn on<T>(study: &mut IdentifyStudy, shelf: Shelf, change: impl FnOnce(&mut Vec<Sample>) -> T) -> T {
    match shelf {
        Shelf::Library => study.library.edit(change),
        Shelf::Queries => change(Arc::make_mut(&mut study.queries)),
    }
}

fn take(study: &mut IdentifyStudy, shelf: Shelf, id: String) -> Result<Sample, Error> {
    on(study, shelf, |samples| {
        let position = samples.iter().position(|sample| sample.id == id).ok_or(Error::NoSample(id))?;
        Ok(samples.remove(position))
    })
}

/// Moves samples into a collection. Each takes the place of any copy that is there, and keeps what only the copy knew.
pub(super) fn put(samples: &mut Vec<Sample>, mut moved: Vec<Sample>) {
    let places: FxHashMap<_, _> = moved.iter().map(|sample| sample.key.clone()).zip(0_usize..).collect();
    samples.retain(|copy| {
        let Some(sample) = places.get(&copy.key).map(|&place| &mut moved[place]) else { return true };
        if sample.family.is_none() {
            sample.family.clone_from(&copy.family);
        }
        if sample.tasks.is_empty() {
            sample.tasks.clone_from(&copy.tasks);
        }
        sample.first_seen = copy.first_seen.into_iter().chain(sample.first_seen).min();
        false
    });
    samples.extend(moved);
    assign_ids(samples);
}
