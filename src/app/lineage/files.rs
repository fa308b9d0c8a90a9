//! The files, with what became of each.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use stemma::{
    analysis::{
        Analysis,
        lineage::{Edit, File, LineageStudy, Shown, Status},
    },
    lineage::pairing::is_record,
    sample::starts_hash,
    text::{printable, short_names},
};
use yew::prelude::*;

use super::{Props, edit_button, search_box, titles};
use crate::{
    session::use_session,
    widgets::{Table, Text},
};

/// The most characters of a file's name in a row.
pub const LONGEST_ID: usize = 36;

/// One line of the list of files.
#[derive(Default)]
struct Entry {
    id: String,
    /// The version that it belongs to.
    version: Option<usize>,
    format: String,
    status: &'static str,
    detail: String,
    /// Its key, if it is a report or a trace.
    record: Option<String>,
    is_refused: bool,
}

/// The files of a result, each with its key.
fn compared(shown: &Shown) -> Vec<(&String, Entry)> {
    let (result, labels, mut entries) = (&shown.result, shown.result.labels(), Vec::new());
    for &version in &result.order {
        for file in &shown.versions[version].files {
            let File { key, difference, nesting, .. } = &result.files[file.index];
            let cause = match file.status {
                Status::Flagged => Some(result.versions[version].flag_titles().join(", ")),
                Status::Variant => difference.as_ref().map(|it| format!("differs in {it}")),
                Status::Unpaired => Some("no binary has its hash or its name".to_owned()),
                _ => Some(file.marks.iter().map(|mark| mark.title()).join(", ")).filter(|marks| !marks.is_empty()),
            };
            let label = labels.get(key.as_str()).map(|family| format!("labelled {family}"));
            let route = nesting.route().map(|route| format!("wrapper: {route}"));
            let gaps = nesting.layers.iter().filter_map(|layer| layer.cargo.as_ref()?.gap());
            let entry = Entry {
                id: file.name.clone(),
                version: Some(version),
                format: file.format.clone(),
                status: file.status.title(),
                detail: cause.into_iter().chain(route).chain(label).chain(gaps).join("; "),
                ..Entry::default()
            };
            entries.push((key, entry));
        }
    }
    entries
}

/// Refused and unpaired files come first, as they need attention. The others follow version by version.
fn entries(study: &LineageStudy, shown: Option<&Shown>) -> Vec<Entry> {
    let refused = study.refused.iter().map(|file| Entry {
        id: file.path.clone(),
        status: "refused",
        detail: file.cause.clone(),
        is_refused: true,
        ..Entry::default()
    });
    let compared = shown.map(compared).unwrap_or_default();
    // The result may be outdated, and a shared copy has nothing else.
    let read = if study.samples.is_empty() {
        compared.into_iter().map(|(_, entry)| entry).collect_vec()
    } else {
        let mut known: FxHashMap<_, _> =
            compared.into_iter().map(|(key, entry)| ((key, entry.id.clone()), entry)).collect();
        let entries = study.samples.iter().map(|sample| {
            let (id, format) = (sample.id.clone(), sample.format.to_string());
            let entry = known.remove(&(&sample.key, id.clone()));
            let entry = entry.unwrap_or(Entry { id, format, status: "not compared yet", ..Entry::default() });
            Entry { record: is_record(sample).then(|| sample.key.clone()), ..entry }
        });
        entries.collect()
    };
    let places: FxHashMap<usize, usize> =
        shown.iter().flat_map(|it| it.result.order.iter().copied().zip(0..)).collect();
    let place = |entry: &Entry| (entry.status != Status::Unpaired.title(), entry.version.map(|it| places[&it]));
    refused.chain(read.into_iter().sorted_by_key(place)).collect()
}

#[derive(PartialEq, Properties)]
pub struct FilesProps {
    /// The lineage, if there is one yet.
    pub case: Option<Props>,
    pub search: UseStateHandle<String>,
}

#[component]
pub fn Files(FilesProps { case, search }: &FilesProps) -> Html {
    let session = use_session();
    let Analysis { lineage: study, read_only, .. } = session.analysis();
    let wanted = search.trim().to_lowercase();
    let shown = case.as_ref().map(Props::shown);
    let entries = entries(&study, shown);
    let names = short_names(entries.iter().map(|entry| entry.id.as_str()), LONGEST_ID);
    let counts = entries
        .iter()
        .map(|entry| entry.status)
        .sorted()
        .dedup_with_count()
        .map(|(count, status)| format!("{count} {status}"))
        .join(", ");
    let stored = study.result.iter().flat_map(|result| &result.files).filter(|file| starts_hash(&file.hash, &wanted));
    let hashed = study.samples.iter().filter(|sample| sample.has_hash(&wanted)).map(|sample| &sample.id);
    let hashed = hashed.chain(stored.map(|file| &file.id)).collect_vec();
    let is_wanted = |(entry, _): &(Entry, String)| {
        let version = shown.zip(entry.version).map(|(shown, version)| shown.name(version));
        version.into_iter().chain([&*entry.id]).any(|name| name.to_lowercase().contains(&wanted))
            || hashed.contains(&&entry.id)
    };
    let entries = entries.into_iter().zip(names).filter(is_wanted).collect_vec();
    let (rows, study, case) = (entries.len(), Arc::clone(&study), case.clone());
    let row = Callback::from(move |row: usize| {
        let (Entry { id, version, format, status, detail, record, is_refused }, name) = &entries[row];
        let pairing = record.as_ref().filter(|_| !read_only).map(|key| {
            let (record, value) =
                (key.clone(), study.setup.pairs.get(key).map(|owner| study.namer()(owner)).unwrap_or_default());
            let onchange = super::editing(&session, move |owner: String| {
                Edit::Pair(record.clone(), Some(owner.trim().to_owned()).filter(|owner| !owner.is_empty()))
            });
            html! { <Text key={id.clone()} label="Pair with the binary named" {value} {onchange} /> }
        });
        let removal = if *is_refused { Edit::Dismiss(id.clone()) } else { Edit::Remove(id.clone()) };
        html! {
            <>
                <td title={printable(id).into_owned()}>{ name }</td>
                <td>{ case.as_ref().zip(*version).map(|(case, version)| case.name(version)) }</td>
                <td>{ format }</td>
                <td class={(!detail.is_empty()).then_some("prose")}>
                    <span class={classes!("badge", is_refused.then_some("bad"))}>{ status }</span>{ " " }{ printable(detail).into_owned() }
                </td>
                <td>
                    { pairing }
                    { (!read_only).then(|| edit_button(&session, "Remove", removal)) }
                </td>
            </>
        }
    });
    html! {
        <>
            <p>{ counts }</p>
            { search_box(search) }
            <div class="stack one-line"><Table label="Files" columns={titles(&["File", "Version", "Format", "Status", "Change"])} {rows} {row} /></div>
        </>
    }
}
