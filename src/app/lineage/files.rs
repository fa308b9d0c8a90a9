//! The files, with what became of each.

use std::{rc::Rc, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use stemma::{
    analysis::{
        Analysis,
        lineage::{Edit, File, Lineage, Status},
    },
    lineage::pairing::is_record,
    sample::{Sample, starts_hash},
};
use yew::prelude::*;

use super::{edit_button, search_box, titles};
use crate::{
    session::{Session, use_session},
    widgets::{Table, Text},
};

/// One line of the list of files.
struct Entry {
    id: String,
    format: String,
    status: &'static str,
    detail: String,
    /// Its key, if it is a report or a trace.
    record: Option<String>,
    is_read: bool,
}

/// Refused and unpaired files come first, as they need attention.
fn entries(session: &Session) -> Vec<Entry> {
    let study = session.analysis().lineage;
    let refused = study.refused.iter().map(|file| Entry {
        id: file.path.clone(),
        format: String::new(),
        status: "refused",
        detail: file.cause.clone(),
        record: None,
        is_read: false,
    });
    let result = study.result.as_deref();
    let labels = result.map(Lineage::labels).unwrap_or_default();
    let describe = |result: &Lineage, file: &File| {
        let version = &result.versions[file.version];
        let detail = match file.status {
            Status::Read => version.marks.iter().map(|mark| mark.title()).join(", "),
            Status::Flagged => version.flag_titles().join(", "),
            Status::Duplicate | Status::OtherPlatform => format!("of {}", version.name),
            Status::Variant => {
                format!("of {}{}", version.name, file.difference.iter().map(|it| format!("; differs in {it}")).join(""))
            }
            Status::Paired => format!("with {}", version.name),
            Status::Unpaired => "no binary has its hash or its name".to_owned(),
        };
        let label = labels.get(file.key.as_str()).map(|family| format!("labelled {family}"));
        let detail = [detail].into_iter().filter(|detail| !detail.is_empty()).chain(label).join("; ");
        Entry {
            id: file.id.clone(),
            format: file.format.clone(),
            status: file.status.title(),
            detail,
            record: None,
            is_read: true,
        }
    };
    let of_result =
        result.into_iter().flat_map(|result| result.files.iter().map(move |file| (file, describe(result, file))));
    // The result may be outdated, and a shared copy has nothing else.
    let read = if study.samples.is_empty() {
        of_result.map(|(_, entry)| entry).collect_vec()
    } else {
        let mut known: FxHashMap<_, _> = of_result.map(|(file, entry)| ((&file.key, &file.id), entry)).collect();
        let entry = |sample: &'_ Sample| {
            let (id, format) = (sample.id.clone(), sample.format.clone());
            Entry { id, format, status: "not compared yet", detail: String::new(), record: None, is_read: true }
        };
        let entries = study.samples.iter().map(|sample| Entry {
            record: is_record(sample).then(|| sample.key.clone()),
            ..known.remove(&(&sample.key, &sample.id)).unwrap_or_else(|| entry(sample))
        });
        entries.collect()
    };
    refused.chain(read.into_iter().sorted_by_key(|entry| entry.status != Status::Unpaired.title())).collect()
}

#[derive(PartialEq, Properties)]
pub struct FilesProps {
    pub search: UseStateHandle<String>,
}

#[component]
pub fn Files(FilesProps { search }: &FilesProps) -> Html {
    let session = use_session();
    let Analysis { lineage: study, read_only, .. } = session.analysis();
    let wanted = search.trim().to_lowercase();
    let mut entries = entries(&session);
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
    entries.retain(|entry| entry.id.to_lowercase().contains(&wanted) || hashed.contains(&&entry.id));
    let (rows, entries, study) = (entries.len(), Rc::new(entries), Arc::clone(&study));
    let row = Callback::from(move |row: usize| {
        let Entry { id, format, status, detail, record, is_read } = &entries[row];
        let pairing = record.as_ref().filter(|_| !read_only).map(|key| {
            let (record, value) =
                (key.clone(), study.setup.pairs.get(key).map(|owner| study.namer()(owner)).unwrap_or_default());
            let onchange = super::editing(&session, move |owner: String| {
                Edit::Pair(record.clone(), Some(owner.trim().to_owned()).filter(|owner| !owner.is_empty()))
            });
            html! { <Text key={id.clone()} label="Pair with the binary named" {value} {onchange} /> }
        });
        let removal = if *is_read { Edit::Remove(id.clone()) } else { Edit::Dismiss(id.clone()) };
        html! {
            <>
                <td class="attribute">{ id }</td>
                <td>{ format }</td>
                <td><span class={classes!("badge", (!is_read).then_some("bad"))}>{ status }</span>{ " " }{ detail }</td>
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
            <Table label="Files" columns={titles(&["File", "Format", "Status", "Change"])} {rows} {row} />
        </>
    }
}
