//! Takes in samples, dates, priors and known histories.

use std::{collections::BTreeMap, sync::Arc};

use itertools::{Either, Itertools};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Error, LineageStudy, Refused, resolve::key_or_name};
use crate::{
    analysis::{Notice, Study},
    beliefs::{KnownEdge, KnownGraph, Priors},
    import::{Content, Item},
    limits,
    lineage::pairing,
    period::Period,
    sample::{Dated, Dates, Directory, Labels, Sample, SampleKind, add_samples},
    text::counted,
};

pub(super) fn receive(study: &mut LineageStudy, items: Vec<Item>) -> Vec<Notice> {
    forget_refusals(study, &items);
    study.list_refused(items.iter().filter_map(Refused::of).collect());
    let (mut samples, mut others) = (Vec::new(), Vec::new());
    for Item { path, content, .. } in items {
        match content {
            Ok(Content::Samples(read)) => samples.extend(read),
            Ok(content) => others.push((path, content)),
            Err(_) => {}
        }
    }
    // A mere loader has no history of its own.
    samples.retain(|sample| !sample.nesting.is_launcher());
    let mut notices = Vec::new();
    if !samples.is_empty() {
        notices = take_samples(study, samples);
    }
    let (mut dated_by, mut histories) = (FxHashMap::default(), Vec::new());
    for (path, content) in others {
        let mut next = study.clone();
        let taken = match content {
            Content::Dates(dates) => take_dates(&mut next, dates, &path, &mut dated_by),
            Content::Labels(labels) => take_dates(&mut next, Dates { labels, rows: Vec::new() }, &path, &mut dated_by),
            Content::Priors(priors) => take_priors(&mut next, &priors),
            Content::KnownGraph(graph) => take_known_graph(&mut next, &graph, &mut histories),
            other => Ok(Some(format!("this is {}, which a lineage does not use", other.description()))),
        };
        match taken.and_then(|note| next.check().map(|()| note).map_err(|error| error.to_string())) {
            Ok(note) => {
                notices.extend(
                    overruled(study, &next).map(|what| Notice::Removed(format!("{path} replaced earlier {what}."))),
                );
                *study = next;
                notices.extend(note.map(|note| Notice::Note(format!("{path}: {note}"))));
            }
            Err(cause) => notices.push(Notice::Failure(format!("{path}: {cause}"))),
        }
    }
    notices
}

pub(super) fn receive_clean(study: &mut LineageStudy, items: Vec<Item>) -> Vec<Notice> {
    let (samples, others): (Vec<_>, Vec<_>) = items.into_iter().partition_map(|item| match item.content {
        Ok(Content::Samples(samples)) => Either::Left(samples),
        _ => Either::Right(item),
    });
    let (programs, records): (Vec<_>, Vec<_>) =
        samples.into_iter().flatten().partition(|it| it.source == SampleKind::Binary);
    let mut clean = Vec::clone(&study.clean);
    add_samples(&mut clean, programs);
    if let Err(error) = limits::CLEAN_FILES.check(clean.len()) {
        return vec![Notice::Failure(format!("No clean file was added: {error}"))];
    }
    study.clean = Arc::new(clean);
    let unused =
        records.first().map(|record| Notice::Note(format!("{}: only programs count as clean files", record.path)));
    unused.into_iter().chain(receive(study, others)).collect()
}

/// A file that has now been read, or an archive that has now been opened, is no longer refused.
fn forget_refusals(study: &mut LineageStudy, items: &[Item]) {
    let paths = items.iter().filter(|item| item.content.is_ok()).map(|item| item.path.as_str());
    let read: FxHashSet<&str> =
        paths.flat_map(|path| path.match_indices('/').map(|(slash, _)| &path[..slash]).chain([path])).collect();
    if study.refused.iter().any(|file| read.contains(file.path.as_str())) {
        Arc::make_mut(&mut study.refused).retain(|file| !read.contains(file.path.as_str()));
    }
}

/// What a file has taken away from what was given before it.
fn overruled(before: &LineageStudy, after: &LineageStudy) -> Option<&'static str> {
    let dates: FxHashSet<_> = after.setup.dates.rows.iter().map(|row| (&row.sample, row.date.start)).collect();
    let (old, new) = (&before.setup.priors, &after.setup.priors);
    let claims: FxHashMap<_, _> =
        new.statements.iter().map(|said| ((&said.from, &said.to, said.claim.kind()), said.claim)).collect();
    let edges: FxHashSet<_> = after.known_graph.iter().flat_map(|graph| &graph.edges).collect();
    let losses = [
        ("dates", before.setup.dates.rows.iter().any(|row| !dates.contains(&(&row.sample, row.date.start)))),
        (
            "statements",
            old.statements
                .iter()
                .any(|said| claims.get(&(&said.from, &said.to, said.claim.kind())) != Some(&said.claim)),
        ),
        ("tiers", !old.tiers.is_empty() && old.tiers != new.tiers),
        (
            "edges of the known history",
            before.known_graph.iter().flat_map(|graph| &graph.edges).any(|edge| !edges.contains(edge)),
        ),
    ];
    losses.into_iter().find_map(|(what, is_lost)| is_lost.then_some(what))
}

fn take_samples(study: &mut LineageStudy, samples: Vec<Sample>) -> Vec<Notice> {
    let mut next = study.clone();
    let added = add_samples(Arc::make_mut(&mut next.samples), samples);
    let ambiguous = next.bind();
    let programs = |samples: &[Sample]| pairing::programs(samples, &BTreeMap::new()).len();
    let (before, now) = (programs(&study.samples), programs(&next.samples));
    let fits = limits::LINEAGE_DROP.check(now.saturating_sub(before)).and(limits::LINEAGE_SAMPLES.check(now));
    if let Err(error) = fits.map_err(Error::from).and_then(|()| next.check()) {
        return vec![Notice::Failure(format!("No sample was added: {error}"))];
    }
    let former = study.samples.len() - added.opened;
    if next.has_result() && next.samples.len() > former {
        next.newcomers = next.samples[former..].iter().map(|sample| sample.key.clone()).collect();
    }
    *study = next;
    let ambiguous = ambiguous.map(|error| format!("Something that was given earlier is not used yet, as {error}"));
    let updated = format!("Brought up to date: {}.", counted(added.updated, "sample", "samples"));
    ambiguous.map(Notice::Failure).into_iter().chain((added.updated > 0).then_some(Notice::Note(updated))).collect()
}

fn take_priors(study: &mut LineageStudy, priors: &Priors) -> Result<Option<String>, String> {
    let directory = Directory::new(&study.samples);
    // Beliefs may come before their samples.
    for name in priors.names().filter(|_| !study.samples.is_empty()) {
        let key = directory.key(name).map_err(|error| error.to_string())?;
        key.ok_or_else(|| Error::Unknown(name.to_owned()).to_string())?;
    }
    Arc::make_mut(&mut study.setup.priors).merge(priors.renamed(|name| key_or_name(&directory, name)));
    Ok(None)
}

/// A later drop overrules an earlier one, but two files of one drop have no order, so they must agree.
fn take_dates(
    study: &mut LineageStudy,
    dates: Dates,
    path: &str,
    dated_by: &mut FxHashMap<String, (Period, String)>,
) -> Result<Option<String>, String> {
    let (mut dates, directory) = (dates.matched(&study.samples), Directory::new(&study.samples));
    for Dated { sample, date, line, .. } in &dates.rows {
        let found = directory.find(sample).map_err(|error| format!("line {line}: {error}"))?;
        // Copies under several names may each have a date, and the earliest counts.
        let id = found.first().map_or(sample, |&index| &study.samples[index].id);
        match dated_by.entry(id.clone()).or_insert_with(|| (*date, path.to_owned())) {
            (same, _) if same == date => {}
            (_, other) if other != path => {
                return Err(format!("line {line}: {other} gives \"{id}\" another date; use one file or the other"));
            }
            _ if found.is_empty() => {}
            _ => return Err(format!("line {line}: \"{id}\" has another date on an earlier line; keep one")),
        }
    }
    let note = strangers(study, dates.rows.iter().map(|row| row.sample.as_str()))?;
    dates.rename(|name| key_or_name(&directory, name));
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
    study: &mut LineageStudy,
    graph: &KnownGraph,
    of_drop: &mut Vec<KnownEdge>,
) -> Result<Option<String>, String> {
    let directory = Directory::new(&study.samples);
    let graph = graph.renamed(|name| key_or_name(&directory, name));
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
fn strangers<'a>(study: &LineageStudy, names: impl Iterator<Item = &'a str>) -> Result<Option<String>, String> {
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
