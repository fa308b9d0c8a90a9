//! Edits to the identify study.

mod folders;
mod intake;

use std::{collections::BTreeSet, sync::Arc};

pub use intake::receive;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::Shelf;
use crate::{
    analysis::identify::Study,
    identify::{InvalidSetting, Settings, evaluation::Plan, family_of},
    import::Item,
    sample::{Sample, Source, add_samples},
};

/// A change that the user makes. Samples are named by their ids.
#[derive(Clone, Debug)]
pub enum Edit {
    /// Replaces the study with the made-up one, from the files that the demo job read.
    Demo(Vec<Item>),
    /// Changes the model or its parameters.
    Settings(Settings),
    /// Changes what an evaluation measures.
    Plan(Plan),
    /// Confirms or corrects an answer: the sample in question joins the library.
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
    /// A name is needed.
    #[error("Give the family a name.")]
    NoFamily,
}

/// Makes a change.
pub fn apply(study: &mut Study, edit: Edit) -> Result<(), Error> {
    let before = study.clone();
    match edit {
        Edit::Demo(items) => {
            *study = Study { made_up: true, ..Study::default() };
            receive(study, items, None);
        }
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
            put(study, Shelf::Library, vec![sample]);
        }
        Edit::Relabel { id, family, tasks } => {
            let sample = samples(study, Shelf::Library).iter_mut().find(|sample| sample.id == id);
            let sample = sample.ok_or(Error::NoSample(id))?;
            (sample.family, sample.tasks) = (name(&family), tasks.into_iter().collect());
        }
        Edit::LabelRest(family) => {
            let family = name(&family).ok_or(Error::NoFamily)?;
            for sample in samples(study, Shelf::Library) {
                sample.family.get_or_insert_with(|| family.clone());
            }
        }
        Edit::FamilyTasks(family, tasks) => {
            let families = [(name(&family).ok_or(Error::NoFamily)?, tasks)].into();
            Arc::make_mut(&mut study.tasks).merge(crate::import::tasks::Tasks { families, ..Default::default() });
        }
        Edit::Move(from, ids) => {
            let ids = BTreeSet::from_iter(ids);
            let moved = samples(study, from).extract_if(.., |sample| ids.contains(&sample.id)).collect();
            put(study, if from == Shelf::Library { Shelf::Queries } else { Shelf::Library }, moved);
        }
        Edit::Remove(shelf, id) => _ = take(study, shelf, id)?,
        Edit::Clear(Shelf::Queries) => study.queries = Arc::default(),
        Edit::Clear(Shelf::Library) => {
            let input_hashes = Arc::new(study.queries.iter().map(|sample| sample.sha256.clone()).collect());
            *study =
                Study { queries: before.queries.clone(), input_hashes, settings: study.settings, ..Study::default() };
        }
    }
    study.outdate_since(&before);
    Ok(())
}

fn name(typed: &str) -> Option<String> {
    Some(typed.trim().to_owned()).filter(|name| !name.is_empty())
}

fn samples(study: &mut Study, shelf: Shelf) -> &mut Vec<Sample> {
    Arc::make_mut(if shelf == Shelf::Library { &mut study.library } else { &mut study.queries })
}

fn take(study: &mut Study, shelf: Shelf, id: String) -> Result<Sample, Error> {
    let samples = samples(study, shelf);
    let position = samples.iter().position(|sample| sample.id == id).ok_or(Error::NoSample(id))?;
    Ok(samples.remove(position))
}

/// Moves samples onto a shelf. Each takes the place of any copy that is there, and keeps what only the copy knew.
fn put(study: &mut Study, shelf: Shelf, mut moved: Vec<Sample>) {
    // A file of many records may have been edited, so a record is known by its id and its attributes.
    let identity = |sample: &Sample| match sample.source {
        Source::List => (sample.name.clone(), Some(sample.features.digest())),
        _ => (sample.sha256.clone(), None),
    };
    let places: FxHashMap<_, _> = moved.iter().map(identity).zip(0_usize..).collect();
    let samples = samples(study, shelf);
    samples.retain(|copy| {
        let Some(sample) = places.get(&identity(copy)).map(|&place| &mut moved[place]) else { return true };
        if family_of(sample).is_none() {
            (sample.family, sample.tasks) = (copy.family.clone(), copy.tasks.clone());
        }
        sample.first_seen = copy.first_seen.into_iter().chain(sample.first_seen).min();
        false
    });
    samples.extend(moved);
    // This renews the ids. It would take the moved samples of one file for a second drop of that file.
    add_samples(samples, Vec::new());
}
