//! Edits to the lineage study.

use std::{cell::LazyCell, collections::BTreeSet, sync::Arc};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Annotation, Error, LineageStudy, Scope};
use crate::{
    analysis::{Notice, Study},
    beliefs::{Claim, Statement},
    lineage::{LineageModel, pairing::is_record},
    period::Period,
    sample::{Directory, View},
};

/// A change that the user makes. A sample may be named by its key, its id or a hash.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Edit {
    /// Chooses the model.
    Model(LineageModel),
    /// Chooses the views that are compared.
    Views(BTreeSet<View>),
    /// Sets the seed.
    Seed(u64),
    /// Uses dates, or ignores them all.
    UseDates(bool),
    /// Gives a sample a date, or none.
    Date(String, Option<Period>),
    /// Lets a sample have the date of its files again.
    RestoreDate(String),
    /// States an order, or confirms or rejects an edge, in place of what was said of the same thing.
    State(Statement),
    /// States that neither of two samples is the other's parent.
    Part(String, String),
    /// Takes back all that was said of an edge between two samples, in either direction.
    Unsay(String, String),
    /// Replaces what was written of some versions and families.
    Annotate(Vec<(Scope, Annotation)>),
    /// Takes back the statement at this index.
    Retract(usize),
    /// Takes back every belief.
    ClearBeliefs,
    /// Pairs a report or a trace with a binary, or leaves that to hashes and names again.
    Pair(String, Option<String>),
    /// Removes the sample with this id, and what was said of it unless another file of its version stays.
    Remove(String),
    /// Says whether a function, a string or a whole origin is a library's, or takes that back.
    Mark(String, Option<bool>),
    /// Removes the known-clean file with this id.
    RemoveClean(String),
    /// Takes the file at this path off the list of refused ones.
    Dismiss(String),
    /// Forgets the known history.
    RemoveKnownGraph,
}

pub(super) fn apply(study: &mut LineageStudy, edit: Edit) -> Result<Option<Notice>, Error> {
    let samples = Arc::clone(&study.samples);
    let directory = LazyCell::new(|| Directory::new(&samples));
    let key =
        |name: &str| Ok::<_, Error>(directory.key(name)?.ok_or_else(|| Error::Unknown(name.to_owned()))?.to_owned());
    let (setup, mut removed) = (&mut study.setup, None);
    match edit {
        Edit::Model(model) => setup.model = model,
        Edit::Views(views) => setup.views = views,
        Edit::Seed(seed) => setup.seed = seed,
        Edit::UseDates(wanted) => setup.use_dates = wanted,
        Edit::Date(name, date) => {
            let key = key(&name)?;
            restore_date(study, &key);
            study.setup.edited_dates.insert(key, date);
        }
        Edit::RestoreDate(name) => restore_date(study, &key(&name)?),
        Edit::State(said) => {
            Arc::make_mut(&mut setup.priors).state(Statement { from: key(&said.from)?, to: key(&said.to)?, ..said });
        }
        Edit::Part(one, other) => {
            let ends = [key(&one)?, key(&other)?];
            for [from, to] in [[0, 1], [1, 0]] {
                Arc::make_mut(&mut setup.priors).state(Statement::new(&ends[from], &ends[to], Claim::Forbid));
            }
        }
        Edit::Unsay(one, other) => {
            let ends = [key(&one)?, key(&other)?];
            let is_about = |said: &Statement| ends.contains(&said.from) && ends.contains(&said.to);
            let statements = &mut Arc::make_mut(&mut setup.priors).statements;
            statements.retain(|said| !is_about(said) || !matches!(said.claim, Claim::Require | Claim::Forbid));
            removed = Some("The statement was taken back.".to_owned());
        }
        Edit::Annotate(all) => {
            all.into_iter().try_for_each(|(scope, annotation)| study.annotate(&scope, annotation))?
        }
        Edit::Retract(index) if index < setup.priors.statements.len() => {
            Arc::make_mut(&mut setup.priors).statements.remove(index);
            removed = Some("The statement was taken back.".to_owned());
        }
        Edit::Retract(_) => {}
        Edit::ClearBeliefs => {
            (setup.priors, removed) = (Arc::default(), Some("All statements were taken back.".to_owned()))
        }
        Edit::Pair(record, Some(owner)) => _ = setup.pairs.insert(key(&record)?, key(&owner)?),
        Edit::Pair(record, None) => _ = setup.pairs.remove(&key(&record)?),
        Edit::Remove(id) => {
            let position =
                samples.iter().position(|sample| sample.id == id).ok_or_else(|| Error::Unknown(id.clone()))?;
            remove(study, position);
            removed = Some(format!("{id} was removed."));
        }
        Edit::Mark(what, Some(is_library)) => _ = setup.marks.insert(what, is_library),
        Edit::Mark(what, None) => _ = setup.marks.remove(&what),
        Edit::RemoveClean(id) => {
            Arc::make_mut(&mut study.clean).retain(|sample| sample.id != id);
            removed = Some(format!("{id} is no longer a known-clean file."));
        }
        Edit::Dismiss(path) => Arc::make_mut(&mut study.refused).retain(|file| file.path != path),
        Edit::RemoveKnownGraph => {
            (study.known_graph, removed) = (None, Some("The known history was removed.".to_owned()))
        }
    }
    study.check()?;
    Ok(removed.map(Notice::Removed))
}

/// A version's date may have been typed for any of its files.
fn restore_date(study: &mut LineageStudy, key: &str) {
    let result = study.result.clone();
    let mates = result.iter().flat_map(|result| result.keys_beside(key)).collect_vec();
    study.setup.edited_dates.retain(|other, _| other != key && !mates.contains(&other.as_str()));
}

/// What was said of a sample is about its version, so it passes to another file of that version if there is one.
fn remove(study: &mut LineageStudy, position: usize) {
    let gone = Arc::make_mut(&mut study.samples).remove(position);
    if study.samples.iter().any(|sample| sample.key == gone.key) {
        return;
    }
    let is_peer =
        |key: &&str| study.samples.iter().any(|other| other.key == *key && is_record(other) == is_record(&gone));
    let heir = study.result.as_ref().and_then(|result| result.keys_beside(&gone.key).find(is_peer)).map(str::to_owned);
    let survivor = |scope: Scope<&str>| {
        let key = *scope.name();
        let Some(result) = study.result.as_ref().filter(|_| key == gone.key) else { return Some(key.to_owned()) };
        let version = *result.versions_by_name().get(key)?;
        let scope = Scope::new(version, scope.is_family());
        result.keys_in(&scope).find(|key| study.samples.iter().any(|other| other.key == *key)).map(str::to_owned)
    };
    study.annotations = Arc::new(study.annotations.moved(survivor));
    let setup = &mut study.setup;
    if let Some(heir) = &heir {
        // The heir's own date and pairing stand.
        if setup.edited_dates.contains_key(heir) {
            setup.edited_dates.remove(&gone.key);
        }
        setup.pairs.remove(&gone.key);
        study.rename(&|name| if name == gone.key { heir } else { name }.to_owned());
    } else {
        setup.retain(|name| name != gone.key);
    }
    if study.samples.is_empty() {
        study.store(None);
    }
}
