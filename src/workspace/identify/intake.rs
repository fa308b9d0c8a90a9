//! Takes in dropped files, and decides which samples are known and which are in question.

use std::{collections::BTreeSet, sync::Arc};

use itertools::Itertools;

use super::{folders, put, samples};
use crate::{
    analysis::identify::Study,
    identify::family_of,
    import::{
        Content, Item, ReadError, attribute_table,
        dates::Dates,
        labels::{Label, Labels, key},
        timestamp::Hints,
    },
    limits,
    sample::{Directory, Sample, Source, add_samples, runs},
    workspace::{Notice, Shelf},
};

/// A labelled list this short, beside a library several times its size, holds samples to ask about.
const FEW: usize = 10;

/// Takes in the files of one drop that were meant for this study.
pub fn receive(study: &mut Study, items: Vec<Item>, shelf: Option<Shelf>) -> Vec<Notice> {
    let before = study.clone();
    let (mut new, mut labels, mut dates, mut notices) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut hashes = BTreeSet::from_iter(study.input_hashes.iter().cloned());
    for Item { path, sha256, content } in items {
        match content.map(as_samples) {
            Ok(Ok(Content::Samples(mut found))) => {
                found.iter_mut().for_each(|sample| (sample.path, sample.sha256) = (path.clone(), sha256.clone()));
                new.append(&mut found);
            }
            Ok(Ok(Content::Tasks(tasks))) => Arc::make_mut(&mut study.tasks).merge(tasks),
            Ok(Ok(Content::Labels(found))) => labels.push((path, found)),
            Ok(Ok(Content::Dates(found))) => dates.push((path, found)),
            Ok(Err(error)) => {
                notices.push(Notice::Failure(format!("{path}: {error}")));
                continue;
            }
            _ => continue,
        }
        hashes.insert(sha256);
    }
    runs::join(&mut new);
    if let Err(error) = limits::LIBRARY_SAMPLES.check(study.library.len() + new.len()) {
        *study = before;
        return vec![Notice::Failure(format!("{}: {error}", new.last().map_or("", |sample| &sample.path)))];
    }
    study.input_hashes = Arc::new(hashes.into_iter().collect());
    for (path, dates) in dates.iter().filter(|(_, dates)| !dates.labels.rows.is_empty()) {
        labels.push((path.clone(), dates.matched(&[&new[..], &study.library, &study.queries].concat()).labels));
    }
    let has_labels = !labels.is_empty();

    if shelf != Some(Shelf::Queries) {
        let waiting = Labels::clone(&study.waiting_labels);
        notices.extend(
            label(study, &mut new, waiting, false).err().map(|cause| Notice::Failure(format!("labels: {cause}"))),
        );
    }
    for (path, labels) in labels {
        match label(study, &mut new, labels, true) {
            Ok(0) => {}
            Ok(count) => {
                notices.push(Notice::Note(format!("{path}: {count} of its rows name no sample that is loaded")))
            }
            Err(cause) => notices.push(Notice::Failure(format!("{path}: {cause}"))),
        }
    }
    if shelf != Some(Shelf::Queries) && !has_labels {
        label_by_folder(study, &mut new, shelf);
    }

    let (known, asked) = match shelf {
        Some(Shelf::Library) => (new, Vec::new()),
        Some(Shelf::Queries) => (Vec::new(), new),
        None => sort(new, study, has_labels),
    };
    for (shelf, added) in [(Shelf::Library, known), (Shelf::Queries, asked)] {
        if !added.is_empty() {
            add_samples(samples(study, shelf), added);
        }
    }
    notices.extend(give_own_tasks(study).err().map(Notice::Failure));
    for (path, dates) in dates {
        notices.extend(date(study, &dates).err().map(|cause| Notice::Failure(format!("{path}: {cause}"))));
    }
    study.outdate_since(&before);
    notices
}

/// A table that was sent here can only be meant as samples.
fn as_samples(content: Content) -> Result<Content, ReadError> {
    let Content::Table(sheets) = content else { return Ok(content) };
    let samples = attribute_table::read_expected(&sheets.grid(sheets.main_sheet()).unpack(), Hints::default())?;
    let cause = "a table of samples needs a column \"sample\", and either a column \"attribute\" or columns of 0 and 1";
    samples.map(Content::Samples).ok_or_else(|| ReadError::Unusable(cause.to_owned()))
}

/// Labels the new samples and, if `old_too`, those already there. Rows that name none wait, and are counted.
fn label(study: &mut Study, new: &mut [Sample], labels: Labels, old_too: bool) -> Result<usize, String> {
    if labels.rows.is_empty() {
        return Ok(0);
    }
    let (library, queries) = if old_too { (&study.library[..], &study.queries[..]) } else { (&[][..], &[][..]) };
    let all = [new, library, queries].concat();
    let directory = Directory::new(&all);
    let mut chosen: Vec<Option<&Label>> = vec![None; all.len()];
    let mut waiting = Vec::new();
    for row in &labels.rows {
        let found = directory.find(&row.sample).map_err(|error| format!("line {}: {error}", row.line))?;
        if found.is_empty() {
            waiting.push(row.clone());
        }
        for position in found {
            let other = chosen[position].replace(row);
            if let Some(other) = other.filter(|other| key(&other.family) != key(&row.family)) {
                let (id, lines) = (&all[position].id, (other.line, row.line));
                return Err(format!("lines {} and {} give \"{id}\" different families; keep one", lines.0, lines.1));
            }
        }
    }

    let mut families = chosen.into_iter().map(|row| row.map(|row| row.family.clone()));
    let mut relabel =
        |sample: &mut Sample| families.next().flatten().map(|family| sample.family = Some(family)).is_some();
    new.iter_mut().for_each(|sample| _ = relabel(sample));
    let count = waiting.len();
    if old_too {
        samples(study, Shelf::Library).iter_mut().for_each(|sample| _ = relabel(sample));
        let now_known = samples(study, Shelf::Queries).extract_if(.., relabel).collect();
        put(study, Shelf::Library, now_known);
        let restated: BTreeSet<&str> = labels.rows.iter().map(|row| row.sample.as_str()).collect();
        waiting.extend(study.waiting_labels.rows.iter().filter(|row| !restated.contains(row.sample.as_str())).cloned());
    }
    study.waiting_labels = Arc::new(Labels { rows: waiting });
    Ok(if all.is_empty() { 0 } else { count })
}

fn label_by_folder(study: &Study, new: &mut [Sample], shelf: Option<Shelf>) {
    if !new.iter().any(|sample| sample.family.is_none() && sample.path.contains('/')) {
        return;
    }
    let find = study.tasks.finder();
    let families: BTreeSet<String> = study.library.iter().filter_map(family_of).unique().map(key).collect();
    let is_family = |folder: &str| families.contains(&key(folder)) || !find(folder).tasks.is_empty();
    // A sandbox keeps each run in a folder of its own, which names no family.
    let has_no_labels = new.iter().all(|sample| sample.family.is_none());
    let may_guess = |folders: &[&str]| match shelf {
        Some(_) => !folders.iter().all(|folder| folder.parse::<u64>().is_ok()),
        None => has_no_labels && families.is_empty() && !folders.iter().all_unique(),
    };
    folders::label(new, is_family, may_guess);
}

/// The known samples and those in question. A line cut from a library's file has a family, and is in question still.
fn sort(new: Vec<Sample>, study: &Study, has_labels: bool) -> (Vec<Sample>, Vec<Sample>) {
    let batch = |sample: &Sample| (sample.source == Source::List).then(|| sample.sha256.clone());
    let sizes = new.iter().filter(|sample| family_of(sample).is_some()).counts_by(batch);
    let established = sizes.values().copied().max().unwrap_or(0).max(study.library.len());
    new.into_iter().partition(|sample| {
        let is_few = |size: usize| match sample.source {
            _ if size == 1 => established > 1,
            Source::List => size <= FEW && size * 4 <= established,
            _ => false,
        };
        let has_tasks = || study.tasks.samples.contains_key(&sample.id);
        if family_of(sample).is_some() { has_labels || !is_few(sizes[&batch(sample)]) } else { has_tasks() }
    })
}

/// Hands the library's samples the tasks that a table lists under their names.
fn give_own_tasks(study: &mut Study) -> Result<(), String> {
    if study.tasks.samples.is_empty() {
        return Ok(());
    }
    let library = study.library.clone();
    let directory = Directory::new(&library);
    for (name, tasks) in std::mem::take(&mut Arc::make_mut(&mut study.tasks).samples) {
        let found = directory.find(&name).map_err(|error| format!("the tasks of single samples: {error}"))?;
        for &position in &found {
            samples(study, Shelf::Library)[position].tasks = tasks.iter().cloned().collect();
        }
        if found.is_empty() {
            Arc::make_mut(&mut study.tasks).samples.insert(name, tasks);
        }
    }
    Ok(())
}

fn date(study: &mut Study, dates: &Dates) -> Result<(), String> {
    let directory = Directory::new(&study.library);
    let mut library = Vec::clone(&study.library);
    for row in &dates.matched(&study.library).rows {
        for position in directory.find(&row.sample).map_err(|error| format!("line {}: {error}", row.line))? {
            library[position].first_seen = Some(row.date);
        }
    }
    study.library = Arc::new(library);
    Ok(())
}
