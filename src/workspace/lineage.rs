//! Edits to the lineage study.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Notice;
pub use crate::analysis::lineage::Error;
use crate::{
    analysis::lineage::{Refused, Study},
    import::{
        Content, Item,
        dates::Dates,
        known_graph::{KnownEdge, KnownGraph},
        labels::Labels,
        priors::{Priors, Statement},
    },
    limits,
    lineage::{Model, pairing},
    period::Period,
    sample::{Directory, Sample, View, add_samples},
};

/// A change that the user makes. Samples are named by id.
#[derive(Clone, Debug)]
pub enum Edit {
    /// Replaces the study, as the demo does.
    Load(Box<Study>),
    /// Chooses the model.
    Model(Model),
    /// Compares a view, or leaves it out.
    View(View, bool),
    /// Sets the seed.
    Seed(u64),
    /// Uses dates, or ignores them all.
    UseDates(bool),
    /// Sets the probability from which an edge is shown.
    Threshold(f64),
    /// Gives a sample a date, or none.
    Date(String, Option<Period>),
    /// Lets a sample have the date of its files again.
    RestoreDate(String),
    /// States an order, or confirms or rejects an edge, in place of what was said of the same thing.
    State(Statement),
    /// Takes back the statement at this index.
    Retract(usize),
    /// Takes back every belief.
    ClearBeliefs,
    /// Pairs a report or a trace with a binary, or leaves that to hashes and names again.
    Pair(String, Option<String>),
    /// Removes a sample, and all that was said of it.
    Remove(String),
    /// Forgets the known history.
    RemoveKnownGraph,
}

/// Makes a change.
pub fn apply(study: &mut Study, edit: Edit) -> Result<(), Error> {
    let setup = &mut study.setup;
    match edit {
        Edit::Load(loaded) => *study = *loaded,
        Edit::Model(model) => setup.model = model,
        Edit::View(view, true) => drop(setup.views.insert(view)),
        Edit::View(view, false) => drop(setup.views.remove(&view)),
        Edit::Seed(seed) => setup.seed = seed,
        Edit::UseDates(wanted) => setup.use_dates = wanted,
        Edit::Threshold(threshold) => study.threshold = threshold,
        Edit::Date(id, date) => drop(setup.edited_dates.insert(id, date)),
        Edit::RestoreDate(id) => drop(setup.edited_dates.remove(&id)),
        Edit::State(said) => {
            Arc::make_mut(&mut setup.priors).merge(Priors { statements: vec![said], ..Priors::default() })
        }
        Edit::Retract(index) if index < setup.priors.statements.len() => {
            drop(Arc::make_mut(&mut setup.priors).statements.remove(index))
        }
        Edit::Retract(_) => {}
        Edit::ClearBeliefs => setup.priors = Arc::default(),
        Edit::Pair(record, Some(owner)) => drop(setup.pairs.insert(record, owner)),
        Edit::Pair(record, None) => drop(setup.pairs.remove(&record)),
        Edit::Remove(id) => remove(study, &id),
        Edit::RemoveKnownGraph => study.known_graph = None,
    }
    study.check()
}

fn remove(study: &mut Study, id: &str) {
    Arc::make_mut(&mut study.samples).retain(|sample| sample.id != id);
    let (setup, is_kept) = (&mut study.setup, |name: &String| name != id);
    Arc::make_mut(&mut setup.dates).rows.retain(|row| is_kept(&row.sample));
    Arc::make_mut(&mut setup.dates).labels.rows.retain(|row| is_kept(&row.sample));
    setup.edited_dates.remove(id);
    setup.pairs.retain(|record, owner| is_kept(record) && is_kept(owner));
    let priors = Arc::make_mut(&mut setup.priors);
    priors.statements.retain(|said| is_kept(&said.from) && is_kept(&said.to));
    priors.tiers.iter_mut().for_each(|tier| tier.retain(is_kept));
    if study.samples.is_empty() {
        *study = Study::default();
    }
}

/// Takes in the files of one drop that were meant for this study. A file that does not fit changes nothing.
pub fn receive(study: &mut Study, items: Vec<Item>) -> Vec<Notice> {
    forget_refusals(study, &items);
    let (mut samples, mut refused, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for Item { path, content, .. } in items {
        match content {
            Ok(Content::Samples(read)) => samples.extend(read),
            Ok(content) => others.push((path, content)),
            Err(error) => refused.push(Refused { path, cause: error.to_string() }),
        }
    }
    let mut notices = Vec::new();
    if !samples.is_empty() {
        notices.extend(take_samples(study, samples, refused));
    }
    let (mut dated_by, mut histories) = (FxHashMap::default(), Vec::new());
    for (path, content) in others {
        let mut next = study.clone();
        let taken = match content {
            Content::Dates(dates) => take_dates(&mut next, dates, &path, &mut dated_by),
            Content::Priors(priors) => {
                Arc::make_mut(&mut next.setup.priors).merge(priors.renamed(spelling(&study.samples)));
                Ok(None)
            }
            Content::KnownGraph(graph) => take_known_graph(&mut next, &graph, &mut histories),
            other => Ok(Some(format!("this is {}, which a lineage does not use", other.description()))),
        };
        match taken.and_then(|note| next.check().map(|()| note).map_err(|error| error.to_string())) {
            Ok(note) => {
                *study = next;
                notices.extend(note.map(|note| Notice::Note(format!("{path}: {note}"))));
            }
            Err(cause) => notices.push(Notice::Failure(format!("{path}: {cause}"))),
        }
    }
    notices
}

/// A file that has now been read, or an archive that has now been opened, is no longer refused.
fn forget_refusals(study: &mut Study, items: &[Item]) {
    let paths = items.iter().filter(|item| item.content.is_ok()).map(|item| item.path.as_str());
    let read: FxHashSet<&str> =
        paths.flat_map(|path| path.match_indices('/').map(|(slash, _)| &path[..slash]).chain([path])).collect();
    if study.refused.iter().any(|file| read.contains(file.path.as_str())) {
        Arc::make_mut(&mut study.refused).retain(|file| !read.contains(file.path.as_str()));
    }
}

/// Turns a name that means one sample into its id, and leaves any other as it is.
fn spelling(samples: &[Sample]) -> impl Fn(&str) -> String {
    let directory = Directory::new(samples);
    move |name| match directory.find(name).ok().and_then(|found| found.first().copied()) {
        Some(index) => samples[index].id.clone(),
        None => name.to_owned(),
    }
}

/// The same dates, with the id in each row that means one of these samples.
fn named_by_id(dates: &Dates, samples: &[Sample]) -> Dates {
    let (mut dates, spell) = (dates.matched(samples), spelling(samples));
    dates.rows.iter_mut().for_each(|row| row.sample = spell(&row.sample));
    dates.labels.rows.iter_mut().for_each(|row| row.sample = spell(&row.sample));
    dates
}

fn take_samples(study: &mut Study, samples: Vec<Sample>, refused: Vec<Refused>) -> Option<Notice> {
    let mut next = if study.is_demo { Study::default() } else { study.clone() };
    let former = Arc::clone(&next.samples);
    add_samples(Arc::make_mut(&mut next.samples), samples);
    let all = Arc::clone(&next.samples);
    if let Err(error) = limits::LINEAGE_SAMPLES.check(pairing::programs(&all, &Default::default()).len()) {
        return Some(Notice::Failure(format!("No sample was added: {error}")));
    }
    // A namesake lengthens an id, and what was said of the sample must follow it.
    let ids: FxHashMap<&str, &String> =
        former.iter().zip(all.iter()).map(|(old, new)| (old.id.as_str(), &new.id)).collect();
    let spell = spelling(&all);
    next.rename(&|name| ids.get(name).map_or_else(|| spell(name), |id| (*id).clone()));
    next.setup.dates = Arc::new(named_by_id(&next.setup.dates, &all));
    if next.has_result() {
        next.newcomers = all[former.len()..].iter().map(|sample| sample.id.clone()).collect();
    }
    let settled: FxHashSet<&str> = all.iter().map(|sample| sample.path.as_str()).collect();
    let still_refused =
        refused.into_iter().chain(next.refused.iter().cloned()).filter(|file| !settled.contains(file.path.as_str()));
    next.refused = Arc::new(still_refused.unique_by(|file| file.path.clone()).collect());

    // Dates and beliefs that came before their samples are only now put to the test.
    let problem = next.check().err().map(|error| {
        (next.setup.dates, next.setup.priors) = (Arc::default(), Arc::default());
        Notice::Failure(format!(
            "The dates and beliefs given earlier do not fit these samples, and were set aside: {error}"
        ))
    });
    *study = next;
    problem
}

/// A later drop overrules an earlier one, but two files of one drop have no order, so they must agree.
fn take_dates(
    study: &mut Study,
    dates: Dates,
    path: &str,
    dated_by: &mut FxHashMap<String, (Period, String)>,
) -> Result<Option<String>, String> {
    let dates = named_by_id(&dates, &study.samples);
    for row in &dates.rows {
        let (date, other) = dated_by.entry(row.sample.clone()).or_insert_with(|| (row.date, path.to_owned()));
        if *date != row.date && other != path {
            return Err(format!(
                "line {}: {other} gives \"{}\" another date; use one file or the other",
                row.line, row.sample
            ));
        }
    }
    let note = strangers(study, dates.rows.iter().map(|row| row.sample.as_str()))?;
    let named: FxHashSet<&String> = dates.rows.iter().map(|row| &row.sample).collect();
    let kept = study.setup.dates.rows.iter().filter(|row| !named.contains(&row.sample));
    let labels = dates.labels.rows.iter().chain(&study.setup.dates.labels.rows).unique_by(|row| &row.sample);
    let labels = Labels { rows: labels.cloned().collect() };
    study.setup.dates = Arc::new(Dates { rows: kept.chain(&dates.rows).cloned().collect(), labels });
    Ok(note)
}

/// Histories add up, as each may tell of one family. A later drop overrules an earlier one for the samples that it
/// names, while the edges `of_drop` all count.
fn take_known_graph(
    study: &mut Study,
    graph: &KnownGraph,
    of_drop: &mut Vec<KnownEdge>,
) -> Result<Option<String>, String> {
    let graph = graph.renamed(spelling(&study.samples));
    let directory = Directory::new(&study.samples);
    graph.names().try_for_each(|name| directory.find(name).map(drop)).map_err(|error| error.to_string())?;
    let note = strangers(study, graph.names())?;
    of_drop.extend(graph.edges.iter().cloned());
    let named: FxHashSet<&str> = graph.names().collect();
    let children: FxHashSet<&str> = graph.edges.iter().map(|edge| edge.child.as_str()).collect();
    // The root of a history that goes on from an earlier one keeps its parents there.
    let is_overruled = |KnownEdge { parents, child }: &KnownEdge| {
        children.contains(child.as_str()) || parents.iter().chain([child]).all(|name| named.contains(name.as_str()))
    };
    let earlier = study.known_graph.iter().flat_map(|graph| &graph.edges);
    let edges = earlier.filter(|edge| !is_overruled(edge)).chain(of_drop.iter()).unique().cloned().collect();
    study.known_graph = Some(Arc::new(KnownGraph { edges }));
    Ok(note)
}

/// A note on the names that mean no sample. It is an error if none means any.
fn strangers<'a>(study: &Study, names: impl Iterator<Item = &'a str>) -> Result<Option<String>, String> {
    let directory = Directory::new(&study.samples);
    let (unknown, known): (Vec<_>, Vec<_>) =
        names.partition(|name| directory.find(name).is_ok_and(|found| found.is_empty()));
    match (unknown.first(), study.samples.first()) {
        (Some(name), Some(sample)) if known.is_empty() => Err(format!(
            "it names none of these samples: it has \"{name}\", and they have ids such as \"{}\"",
            sample.id
        )),
        (Some(name), Some(_)) => {
            Ok(Some(format!("{} of its names, such as \"{name}\", mean no sample here", unknown.len())))
        }
        _ => Ok(None),
    }
}
