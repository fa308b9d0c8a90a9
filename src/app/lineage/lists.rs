//! The versions with their dates, and the files with what became of each.

use std::{rc::Rc, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use stemma::{
    analysis::{
        Analysis,
        lineage::{Edit, File, Lineage, Status},
    },
    figure::{Selection, number},
    import::timestamp,
    lineage::pairing::is_record,
    sample::Sample,
    workspace,
};
use yew::prelude::*;

use super::{Props, edit_button};
use crate::{
    browser::now,
    session::{Session, use_session},
    widgets::{Meter, Table, Text},
};

fn titles(columns: &[&'static str]) -> Vec<AttrValue> {
    columns.iter().map(|&title| title.into()).collect()
}

fn search_box(search: &UseStateHandle<String>) -> Html {
    html! { <Text label="Find by name or hash" value={(**search).clone()} onchange={search.setter().to_callback()} live=true /> }
}

#[component]
pub fn Samples(props: &Props) -> Html {
    let (session, search) = (use_session(), use_state_eq(String::new));
    let (result, wanted) = (&props.result.0, search.trim().to_lowercase());
    let is_wanted = |node: &usize| {
        let mut files = result.versions[*node].files.iter().map(|&file| &result.files[file]);
        files.any(|file| file.id.to_lowercase().contains(&wanted) || file.hash.starts_with(&wanted))
    };
    // A new date changes the order, which must not move the box that the user is typing in. So each version keeps the
    // row that it had when this list was opened.
    let places = use_mut_ref(FxHashMap::<String, usize>::default);
    let place = |&version: &usize| {
        let (mut places, key) = (places.borrow_mut(), result.key_of(version));
        let next = places.len();
        *places.entry(key.to_owned()).or_insert(next)
    };
    let nodes = result.order.iter().map(|version| (place(version), *version)).sorted().map(|(_, version)| version);
    let nodes = nodes.filter(is_wanted).collect_vec();
    let (rows, props) = (nodes.len(), props.clone());
    let row = Callback::from(move |row: usize| sample_row(&session, &props, nodes[row]));
    let columns =
        titles(&["Family", "Sample", "Date (UTC)", "Source", "Likeliest parent", "No parent here", "Remarks"]);
    html! {
        <>
            { search_box(&search) }
            <Table label="Samples and dates" {columns} {rows} {row} />
            <p class="muted">{ "A date that you type overrules a dates file, which overrules the binary's header and then the first sighting. An empty one counts as unknown." }</p>
        </>
    }
}

fn sample_row(session: &Session, props: &Props, index: usize) -> Html {
    let (Analysis { lineage: study, read_only, .. }, result) = (session.analysis(), &props.result.0);
    let node = &result.versions[index];
    let (name, key) = (node.name.clone(), result.key_of(index).to_owned());
    // What was typed is in force before the run that follows it has ended.
    let typed = node.files.iter().find_map(|&file| study.setup.edited_dates.get(&result.files[file].key));
    let date =
        typed.copied().unwrap_or(node.date.map(|date| date.period())).map(|date| date.to_string()).unwrap_or_default();
    let onchange = session.callback(move |session, text: String| match timestamp::parse_typed(&text, now()) {
        Ok(date) => session.edit(workspace::Edit::Lineage(Edit::Date(key.clone(), date))),
        Err(error) => session.fail(format!("The date of {name}: {error}")),
    });
    let parent = result.estimate.parents(index).into_iter().next().filter(|edge| edge.probability >= 0.05);
    html! {
        <>
            <td>{ node.family.map(|family| family + 1) }</td>
            <td>{ props.name(index) }</td>
            <td class="date">
                <Text key={result.key_of(index)} label={format!("Date of {}", node.name)} value={date} {onchange} disabled={read_only || !study.setup.use_dates} />
            </td>
            <td>
                if typed.is_some() && !read_only {
                    { "edited " }{ edit_button(session, "Restore", Edit::RestoreDate(result.key_of(index).to_owned())) }
                } else {
                    { node.date.map(|date| date.source.title()) }
                }
            </td>
            <td>
                if let Some(edge) = parent {
                    { props.link(&result.versions[edge.from].name, Selection::Edge(edge.from, index)) }<Meter value={edge.probability} />
                    if result.is_by_dates(edge.from, index) { <span class="muted">{ "by date" }</span> }
                }
            </td>
            <td class="number">{ number(result.estimate.no_parent[index]) }</td>
            <td>
                { for node.label.iter().map(|label| html! { <span class="badge">{ format!("version {label}") }</span> }) }
                if result.has_platforms() {
                    { for node.platforms.iter().map(|platform| html! { <span class="badge">{ platform }</span> }) }
                }
                { for result.remarks(index).into_iter().map(|remark| html! { <span class="badge warn">{ remark }</span> }) }
            </td>
        </>
    }
}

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

#[component]
pub fn Files() -> Html {
    let (session, search) = (use_session(), use_state_eq(String::new));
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
    entries.retain(|entry| entry.id.to_lowercase().contains(&wanted));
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
            { search_box(&search) }
            <Table label="Files" columns={titles(&["File", "Format", "Status", "Change"])} {rows} {row} />
        </>
    }
}
