//! Takes in dropped files, and decides which samples are known and which are new.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    IdentifyStudy, LoadedFile, Shelf,
    edit::{on, put},
    folders,
};
use crate::{
    analysis::{Notice, Study},
    import::{Content, Item, ReadError, attribute_table, timestamp::Hints},
    limits,
    packed::Packed,
    sample::{
        Dates, Directory, Label, Labels, Sample, SampleKind, TaskNames, Tasks, add_samples, companions, family_of,
        runs, stamp, update,
    },
    text::{counted, few},
    unicode::key,
};

/// A labelled list this short, beside a library several times its size, holds samples to ask about.
const FEW: usize = 10;

/// Where the samples of a drop go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Placement {
    /// Those with a family are known, and the rest are new.
    ByLabels,
    /// All go to one collection.
    On(Shelf),
    /// All are known, and they come from one folder that the user chose, which may itself be a family's.
    LibraryFolder,
}

impl Placement {
    fn shelf(self) -> Option<Shelf> {
        match self {
            Self::ByLabels => None,
            Self::On(shelf) => Some(shelf),
            Self::LibraryFolder => Some(Shelf::Library),
        }
    }
}

pub(super) fn receive(study: &mut IdentifyStudy, items: Vec<Item>, placement: Placement) -> Vec<Notice> {
    let (before, shelf) = (study.clone(), placement.shelf());
    let (mut new, mut labels, mut dates, mut notices) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut hashes = BTreeSet::from_iter(study.input_hashes.unpack());
    let mut rules = Vec::new();
    for Item { path, sha256, content, .. } in items {
        match content.map(|content| as_samples(content, &path, &sha256)) {
            Ok(Ok(Content::Samples(found))) if new.is_empty() => new = found,
            Ok(Ok(Content::Samples(found))) => new.extend(found),
            Ok(Ok(Content::Tasks(tasks))) => Arc::make_mut(&mut study.tasks).merge(tasks),
            Ok(Ok(Content::Labels(found))) => labels.push((path, found)),
            Ok(Ok(Content::Dates(found))) => dates.push((path, found)),
            Ok(Ok(Content::Rules(file))) => {
                rules.push(LoadedFile { path, file });
                continue;
            }
            Ok(Err(error)) => {
                notices.push(Notice::Failure(format!("{path}: {error}")));
                continue;
            }
            _ => continue,
        }
        hashes.insert(sha256);
    }
    if let Some(path) = rules.last().map(|last| last.path.clone()) {
        match study.rules.add(rules) {
            Ok(told) => notices.extend(told),
            Err(error) => notices.push(Notice::Failure(format!("{path}: {error}"))),
        }
    }
    notices.extend(lost_tasks(&before.tasks, &study.tasks));
    // Labels name a run, and not its files.
    runs::join(&mut new);
    study.input_hashes = Packed::new(&hashes.into_iter().collect());
    for (path, dates) in dates.iter().filter(|(_, dates)| !dates.labels.rows.is_empty()) {
        labels
            .push((path.clone(), dates.matched(&[&new[..], &study.library.to_vec(), &study.queries].concat()).labels));
    }
    let has_labels = !labels.is_empty();

    let mut relabelled = 0;
    if shelf != Some(Shelf::Queries) && !new.is_empty() {
        let waiting = Labels::clone(&study.waiting_labels);
        match label(&mut [&mut new], &waiting) {
            Ok(outcome) => study.waiting_labels = Arc::new(Labels { rows: outcome.waiting }),
            Err(cause) => notices.push(Notice::Failure(format!("labels: {cause}"))),
        }
    }
    for (path, labels) in labels {
        match label_all(study, &mut new, &labels) {
            Ok(outcome) => {
                relabelled += outcome.changed;
                let (count, has_samples) =
                    (outcome.waiting.len(), study.can_run() || study.library.len() + new.len() > 0);
                let note = format!("{path}: {count} of its rows name no sample that is loaded");
                notices.extend((count > 0 && has_samples).then_some(Notice::Note(note)));
            }
            Err(cause) => notices.push(Notice::Failure(format!("{path}: {cause}"))),
        }
    }
    if shelf != Some(Shelf::Queries) && !has_labels {
        label_by_folder(study, &mut new, placement);
    }

    if study
        .library
        .oldest_readers()
        .is_some_and(|oldest| new.iter().any(|sample| sample.readers.is_some_and(|it| it.edition > oldest.edition)))
    {
        study.library.edit(|library| update(library, &new));
    }
    let last_path = new.last().map(|sample| sample.path.clone()).unwrap_or_default();
    let (known, asked) = match shelf {
        Some(Shelf::Library) => (new, Vec::new()),
        Some(Shelf::Queries) => (Vec::new(), new),
        None => sort(new, study, has_labels),
    };
    notices.extend(untaught(&known));
    for (shelf, added) in [(Shelf::Library, known), (Shelf::Queries, asked)] {
        if !added.is_empty() {
            relabelled += on(study, shelf, |samples| add_samples(samples, added)).relabelled;
        }
    }
    if let Err(error) = limits::LIBRARY_SAMPLES.check(study.library.len().max(study.queries.len())) {
        *study = before;
        return vec![Notice::Failure(format!("{last_path}: {error}"))];
    }
    if relabelled > 0 {
        let samples = counted(relabelled, "sample", "samples");
        notices.push(Notice::Removed(format!("These files gave another family to {samples}.")));
    }
    notices.extend(give_own_tasks(study).err().map(Notice::Failure));
    for (path, dates) in dates {
        notices.extend(date(study, &dates).err().map(|cause| Notice::Failure(format!("{path}: {cause}"))));
    }
    study.drop_orphaned_results();
    notices
}

/// Tells of known samples that teach nothing.
fn untaught(known: &[Sample]) -> impl Iterator<Item = Notice> {
    let closed = known.iter().positions(|sample| sample.is_wrapper() && !sample.nesting.has_read_payload());
    let kinds = [
        (
            closed.collect_vec(),
            "are packed or wrapped in a way that Stemma cannot open",
            "A dump or a report would serve",
        ),
        (
            companions(known).into_iter().sorted().collect(),
            "came in a wrapper beside a likelier payload, as strangers may carry them too",
            "If one is the family's own, save it from its wrapper and add it alone",
        ),
    ];
    kinds.into_iter().filter(|(positions, ..)| !positions.is_empty()).map(|(positions, cause, remedy)| {
        let names = few(positions.into_iter().map(|at| known[at].name.clone()).collect(), 3);
        Notice::Note(format!("The library does not learn from files that {cause}: {names}. {remedy}."))
    })
}

/// Tells of the families that a tasks file has taken a task from.
fn lost_tasks(before: &Tasks, after: &Tasks) -> Option<Notice> {
    let (names, find) = (TaskNames::new(after, []), after.finder());
    let has_lost = |(family, tasks): &(&String, &BTreeSet<String>)| {
        let now = find(family).tasks;
        tasks.iter().any(|task| !now.contains(names.name(task).as_str()))
    };
    let count = before.families.iter().filter(has_lost).count();
    (count > 0)
        .then(|| Notice::Removed(format!("The tasks of {} were replaced.", counted(count, "family", "families"))))
}

/// A table that was sent here can only be meant as samples.
fn as_samples(content: Content, path: &str, sha256: &str) -> Result<Content, ReadError> {
    let Content::Table(sheets) = content else { return Ok(content) };
    let samples = attribute_table::read_expected(&sheets.grid(sheets.main_sheet()).unpack(), Hints::default())?;
    let cause = "a table of samples needs a column \"sample\", and either a column \"attribute\" or columns of 0 and 1";
    let mut samples = samples.ok_or_else(|| ReadError::Unusable(cause.to_owned()))?;
    stamp(&mut samples, path, sha256);
    Ok(Content::Samples(samples))
}

/// What a labels file did.
struct Labelled {
    /// The rows that name no sample.
    waiting: Vec<Label>,
    /// For each sample of the collections in turn, whether a row names it.
    is_named: Vec<bool>,
    /// How many samples had another family.
    changed: usize,
}

fn label(collections: &mut [&mut Vec<Sample>], labels: &Labels) -> Result<Labelled, String> {
    let mut outcome = Labelled { waiting: Vec::new(), is_named: Vec::new(), changed: 0 };
    if labels.rows.is_empty() {
        return Ok(outcome);
    }
    let all = collections.iter().flat_map(|samples| samples.iter().cloned()).collect_vec();
    let directory = Directory::new(&all);
    let mut chosen: Vec<Option<&Label>> = vec![None; all.len()];
    let rows = directory.spread(labels.rows.clone(), |row| &mut row.sample);
    for row in &rows {
        let found = directory.find(&row.sample).map_err(|error| format!("line {}: {error}", row.line))?;
        outcome.waiting.extend(found.is_empty().then(|| row.clone()));
        for position in directory.own(&row.sample).unwrap_or_default() {
            let other = chosen[position].replace(row);
            if let Some(other) = other.filter(|other| key(&other.family) != key(&row.family)) {
                let (id, lines) = (&all[position].id, (other.line, row.line));
                return Err(format!("lines {} and {} give \"{id}\" different families; keep one", lines.0, lines.1));
            }
        }
    }
    for (sample, row) in collections.iter_mut().flat_map(|samples| samples.iter_mut()).zip(chosen) {
        outcome.is_named.push(row.is_some());
        if let Some(Label { family, .. }) = row {
            let former = sample.family.replace(family.clone());
            outcome.changed += usize::from(former.is_some_and(|former| key(&former) != key(family)));
        }
    }
    Ok(outcome)
}

/// Labels the dropped samples and those already there. New samples that get a family join the library.
fn label_all(study: &mut IdentifyStudy, dropped: &mut Vec<Sample>, labels: &Labels) -> Result<Labelled, String> {
    let queries = Arc::make_mut(&mut study.queries);
    let outcome = study.library.edit(|library| {
        let outcome = label(&mut [queries, library, dropped], labels)?;
        let mut is_named = outcome.is_named.iter();
        put(library, queries.extract_if(.., |_| is_named.next() == Some(&true)).collect());
        Ok::<_, String>(outcome)
    })?;
    let restated: BTreeSet<&str> = labels.rows.iter().map(|row| row.sample.as_str()).collect();
    let earlier = study.waiting_labels.rows.iter().filter(|row| !restated.contains(row.sample.as_str()));
    study.waiting_labels = Arc::new(Labels { rows: outcome.waiting.iter().chain(earlier).cloned().collect() });
    Ok(outcome)
}

pub(super) fn label_by_folder(study: &IdentifyStudy, new: &mut [Sample], placement: Placement) {
    if !new.iter().any(|sample| sample.family.is_none() && sample.outer_path().contains('/')) {
        return;
    }
    let find = study.tasks.finder();
    let families: BTreeSet<String> = study.library.families().keys().map(|family| key(family)).collect();
    let is_family = |folder: &str| families.contains(&key(folder)) || !find(folder).tasks.is_empty();
    let has_no_labels = new.iter().all(|sample| sample.family.is_none());
    // A sandbox keeps each run in a folder of its own, which names no family.
    let may_guess = |folders: &[&str]| {
        placement != Placement::ByLabels || (has_no_labels && families.is_empty() && !folders.iter().all_unique())
    };
    folders::label(new, is_family, may_guess, placement == Placement::LibraryFolder);
}

/// The known samples and the new ones. A line cut from a library's file has a family, and counts as new all the same.
fn sort(new: Vec<Sample>, study: &IdentifyStudy, has_labels: bool) -> (Vec<Sample>, Vec<Sample>) {
    let batch = |sample: &Sample| (sample.source == SampleKind::List).then(|| sample.sha256.clone());
    let sizes = new.iter().filter(|sample| family_of(sample).is_some()).counts_by(batch);
    let established = sizes.values().copied().max().unwrap_or(0).max(study.library.len());
    new.into_iter().partition(|sample| {
        let is_few = |size: usize| match sample.source {
            _ if size == 1 => established > 1,
            SampleKind::List => size <= FEW && size * 4 <= established,
            _ => false,
        };
        let has_tasks = || study.tasks.samples.contains_key(&sample.id);
        if family_of(sample).is_some() { has_labels || !is_few(sizes[&batch(sample)]) } else { has_tasks() }
    })
}

/// Hands the library's samples the tasks that a table lists under their names.
fn give_own_tasks(study: &mut IdentifyStudy) -> Result<(), String> {
    if study.tasks.samples.is_empty() {
        return Ok(());
    }
    let library = study.library.to_vec();
    let (directory, mut changed, mut waiting) = (Directory::new(&library), library.clone(), BTreeMap::new());
    for (name, tasks) in &study.tasks.samples {
        let found = directory.find(name).map_err(|error| format!("the tasks of single samples: {error}"))?;
        found.iter().for_each(|&position| changed[position].tasks = tasks.iter().cloned().collect());
        waiting.extend(found.is_empty().then(|| (name.clone(), tasks.clone())));
    }
    (study.library, Arc::make_mut(&mut study.tasks).samples) = (changed.into(), waiting);
    Ok(())
}

fn date(study: &mut IdentifyStudy, dates: &Dates) -> Result<(), String> {
    let library = study.library.to_vec();
    let (directory, mut dated) = (Directory::new(&library), library.clone());
    for row in &dates.matched(&library).rows {
        directory.find(&row.sample).map_err(|error| format!("line {}: {error}", row.line))?;
        for position in directory.own(&row.sample).unwrap_or_default() {
            dated[position].first_seen = Some(row.date);
        }
    }
    study.library = dated.into();
    Ok(())
}
