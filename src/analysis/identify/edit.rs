//! Edits to the identify study.

use std::{collections::BTreeSet, sync::Arc};

use jiff::Timestamp;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{IdentifyStudy, Shelf, UserRules};
use crate::{
    analysis::Notice,
    identify::{InvalidSetting, Settings, evaluation::Plan},
    limits::{self, OverLimit},
    packed::Packed,
    sample::{Sample, Tasks, assign_ids, family_of},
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
        /// Its own tasks. With none, it has its family's.
        tasks: BTreeSet<String>,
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
        Edit::Confirm { id, family, tasks, now } => {
            let mut sample = take(study, Shelf::Queries, id)?;
            sample.family = Some(name(&family).ok_or(Error::NoFamily)?);
            sample.tasks = tasks.into_iter().collect();
            sample.first_seen.get_or_insert(now.into());
            study.library.edit(|library| put(library, vec![sample]));
            limits::LIBRARY_SAMPLES.check(study.library.len())?;
        }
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
            let moved = on(study, from, |samples| samples.extract_if(.., |sample| ids.contains(&sample.id)).collect());
            on(study, if from == Shelf::Library { Shelf::Queries } else { Shelf::Library }, |samples| {
                put(samples, moved)
            });
            limits::LIBRARY_SAMPLES.check(study.library.len())?;
        }
        Edit::Remove(shelf, id) => {
            notice = Some(Notice::Removed(format!("{} was removed.", take(study, shelf, id)?.id)))
        }
        Edit::Clear(Shelf::Queries) => {
            study.queries = Arc::default();
            notice = Some(Notice::Removed("The new samples were removed.".to_owned()));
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
        if family_of(sample).is_none() {
            (sample.family, sample.tasks) = (copy.family.clone(), copy.tasks.clone());
        }
        sample.first_seen = copy.first_seen.into_iter().chain(sample.first_seen).min();
        false
    });
    samples.extend(moved);
    assign_ids(samples);
}
