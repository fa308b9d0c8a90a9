//! The files of the user's own rules.

use itertools::Itertools;
use stemma::{
    analysis::identify::{Edit, LoadedFile},
    text::{counted, few, printable, short_names},
};
use yew::prelude::*;

use super::{edit_once, editing, once};
use crate::{
    session::use_session,
    widgets::{Card, FileButton, Text},
};

/// More files than this are found by typing.
const MOST_LISTED: usize = 6;

/// A file in the list, without its text.
struct Row {
    id: u64,
    title: String,
    short_title: String,
    rules: Vec<String>,
}

fn rows(loaded: Vec<LoadedFile>) -> Vec<Row> {
    let titles = loaded.iter().map(LoadedFile::title).collect_vec();
    let short_titles = short_names(titles.iter().map(String::as_str), 40);
    let row = |(loaded, title, short_title): (LoadedFile, String, String)| Row {
        id: loaded.id(),
        title,
        short_title,
        rules: loaded.file.names,
    };
    itertools::izip!(loaded, titles, short_titles).map(row).collect()
}

#[component]
pub fn Rules() -> Html {
    let session = use_session();
    let rules = session.analysis().identify.rules.clone();
    let all = use_memo((rules.files.clone(), rules.paths.clone()), |_| rows(rules.loaded()));
    let search = use_state(String::new);
    let is_long = all.len() > MOST_LISTED;
    let wanted = if is_long { search.trim().to_lowercase() } else { String::new() };
    let fits = |row: &&Row| row.rules.iter().chain([&row.title]).any(|text| text.to_lowercase().contains(&wanted));
    let found = all.iter().rev().filter(fits).collect_vec();
    let remove = editing(&session, Edit::RemoveRules);
    let entry = |row: &&Row| {
        let (id, names) = (row.id, printable(&few(row.rules.clone(), 3)).into_owned());
        html! {
            <li key={id}>
                <div>
                    <span title={row.title.clone()}>{ &row.short_title }</span>
                    <small title={names.clone()}>{ format!("{}: {names}", counted(row.rules.len(), "rule", "rules")) }</small>
                </div>
                <button class="small" aria-label={format!("Remove: {}", row.title)} onclick={once(&remove.reform(move |()| id))}>{ "Remove" }</button>
            </li>
        }
    };
    html! {
        <Card title="Your rules">
            if all.is_empty() {
                <p class="muted">{ "Add rules in capa's format beside the built-in ones: a file, or the whole capa-rules archive." }</p>
            } else {
                <p>{ counted(rules.count, "rule is loaded.", "rules are loaded.") }</p>
                if is_long {
                    <Text label="Find a file or a rule" value={(*search).clone()} live=true onchange={search.setter().to_callback()} />
                }
                <ul class="plain rule-files" aria-label="Files of rules">{ for found.iter().take(MOST_LISTED).map(entry) }</ul>
                if found.len() > MOST_LISTED {
                    <small>{ format!("and {}", counted(found.len() - MOST_LISTED, "more file", "more files")) }</small>
                }
            }
            <div class="row">
                <FileButton label="Add rules" />
                if !all.is_empty() { <button onclick={edit_once(&session, || Edit::ClearRules)}>{ "Remove rules" }</button> }
            </div>
        </Card>
    }
}
