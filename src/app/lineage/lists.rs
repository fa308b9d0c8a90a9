//! The versions with their dates, and the files with what became of each.

use std::{rc::Rc, sync::Arc};

use itertools::Itertools;
use stemma::{
    analysis::{Analysis, lineage::Status},
    figure::{Selection, number},
    import::timestamp,
    lineage::pairing::is_record,
    workspace::{self, lineage::Edit},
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
        let mut files = result.nodes[*node].files.iter().map(|&file| &result.files[file]);
        files.any(|file| file.id.to_lowercase().contains(&wanted) || file.hash.starts_with(&wanted))
    };
    let nodes = result.order.iter().copied().filter(is_wanted).collect_vec();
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
    let node = &result.nodes[index];
    let (name, date) = (node.name.clone(), node.date.map(|date| date.text()).unwrap_or_default());
    let onchange = session.callback(move |session, text: String| match timestamp::parse_typed(&text, now()) {
        Ok(date) => session.edit(workspace::Edit::Lineage(Edit::Date(name.clone(), date))),
        Err(error) => session.fail(format!("The date of {name}: {error}")),
    });
    let parent = result.estimate.parents(index).into_iter().next().filter(|edge| edge.probability >= 0.05);
    html! {
        <>
            <td>{ node.family.map(|family| family + 1) }</td>
            <td>{ props.name(index) }</td>
            <td class="date">
                <Text key={node.name.clone()} label={format!("Date of {}", node.name)} value={date} {onchange} disabled={read_only || !study.setup.use_dates} />
            </td>
            <td>
                if study.setup.edited_dates.contains_key(&node.name) && !read_only {
                    { "edited " }{ edit_button(session, "Restore", Edit::RestoreDate(node.name.clone())) }
                } else {
                    { node.date.map(|date| date.source.title()) }
                }
            </td>
            <td>
                if let Some(edge) = parent {
                    { props.link(&result.nodes[edge.from].name, Selection::Edge(edge.from, index)) }<Meter value={edge.probability} />
                }
            </td>
            <td class="number">{ number(result.estimate.no_parent[index]) }</td>
            <td>{ for result.remarks(index).into_iter().map(|remark| html! { <span class="badge warn">{ remark }</span> }) }</td>
        </>
    }
}

/// One line of the list of files.
struct Entry {
    id: String,
    format: String,
    status: &'static str,
    detail: String,
    can_pair: bool,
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
        can_pair: false,
        is_read: false,
    });
    let records: Vec<&str> =
        study.samples.iter().filter(|sample| is_record(sample)).map(|sample| sample.id.as_str()).sorted().collect();
    let records = &records;
    let read = study.result.iter().flat_map(|result| {
        let (files, labels) =
            (result.files.iter().sorted_by_key(|file| file.status != Status::Unpaired), result.labels());
        files.map(move |file| {
            let node = &result.nodes[file.node];
            let detail = match file.status {
                Status::Read => node.marks.iter().map(|mark| mark.title()).join(", "),
                Status::Flagged => node.flag_titles().join(", "),
                Status::Duplicate => format!("of {}", node.name),
                Status::Variant => format!("of {}; differs in {}", node.name, file.difference.iter().join("")),
                Status::Paired => format!("with {}", node.name),
                Status::Unpaired => "no binary has its hash or its name".to_owned(),
            };
            let label = labels.get(file.id.as_str()).map(|family| format!("labelled {family}"));
            let detail = [detail].into_iter().filter(|detail| !detail.is_empty()).chain(label).join("; ");
            let can_pair = records.binary_search(&file.id.as_str()).is_ok();
            Entry {
                id: file.id.clone(),
                format: file.format.clone(),
                status: file.status.title(),
                detail,
                can_pair,
                is_read: true,
            }
        })
    });
    refused.chain(read).collect()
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
        let Entry { id, format, status, detail, can_pair, is_read } = &entries[row];
        let record = id.clone();
        let onchange = super::editing(&session, move |owner: String| {
            Edit::Pair(record.clone(), Some(owner.trim().to_owned()).filter(|owner| !owner.is_empty()))
        });
        html! {
            <>
                <td class="attribute">{ id }</td>
                <td>{ format }</td>
                <td><span class={classes!("badge", (!is_read).then_some("bad"))}>{ status }</span>{ " " }{ detail }</td>
                <td>
                    if *can_pair && !read_only {
                        <Text key={id.clone()} label="Pair with the binary named" value={study.setup.pairs.get(id).cloned().unwrap_or_default()} {onchange} />
                    }
                    if *is_read && !read_only {
                        { edit_button(&session, "Remove", Edit::Remove(id.clone())) }
                    }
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
