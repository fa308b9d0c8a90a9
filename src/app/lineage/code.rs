//! One sample's build, functions and strings, and what the user says is a library.

use std::rc::Rc;

use indexmap::IndexMap;
use itertools::Itertools;
use stemma::{
    analysis::lineage::{Anatomy, Dissect, Edit, Entry, EntryKind, Known, Shown, Total},
    lineage::libraries::MARKED,
    sample::{Sample, SampleKind},
    text::{few, printable, short_names},
    workspace::Destination,
};
use yew::prelude::*;

use super::{Props, edit_button, files::LONGEST_ID};
use crate::{
    session::{Session, use_session},
    widgets::{Card, FileButton, Select, Table, Tabs, Text},
};

/// A search finds the rest.
const MOST_LISTED: usize = 1000;
/// How many APIs and strings, and how many constants, a row shows.
const MOST_USES: usize = 8;

#[derive(PartialEq, Properties)]
pub struct CodeProps {
    /// The lineage, if there is one yet.
    pub case: Option<Props>,
}

/// The key of the chosen version's file for the platform in view, or else of its first.
fn chosen_file(case: &Props) -> Option<String> {
    let shown = case.shown();
    let files = &shown.versions[*case.chosen?.scope().name()].files;
    let file = files.iter().find(|file| file.platform == shown.platform).or(files.first())?;
    Some(shown.result.files[file.index].key.clone())
}

/// The key of each program, and what to call it: by its version, with what tells it from that version's other files.
fn options(programs: &[&Sample], shown: Option<&Shown>) -> Vec<(String, AttrValue)> {
    let ids = short_names(programs.iter().map(|sample| sample.id.as_str()), LONGEST_ID);
    let mut unlisted: IndexMap<&String, String> = programs.iter().map(|sample| &sample.key).zip(ids).collect();
    let mut options = Vec::new();
    if let Some(Shown { result, versions, .. }) = shown {
        for version in result.order.iter().map(|&version| &versions[version]) {
            for file in &version.files {
                let Some((key, id)) = unlisted.swap_remove_entry(&result.files[file.index].key) else { continue };
                let platform = file.platform.filter(|_| version.platforms.len() > 1).map(|it| it.to_string());
                let id = Some(&id).filter(|_| version.files.len() > 1 || !version.annotation.name.is_empty());
                let title = [&version.short_name].into_iter().chain(&platform).chain(id).unique().join(" · ");
                options.push((key.clone(), printable(&title).into_owned().into()));
            }
        }
    }
    options.extend(unlisted.into_iter().map(|(key, id)| (key.clone(), id.into())));
    options
}

#[component]
pub fn Code(props: &CodeProps) -> Html {
    let session = use_session();
    let study = session.analysis().lineage;
    // The choice here holds until another version is chosen elsewhere.
    let picked = use_state_eq(|| None::<(Option<String>, String)>);
    let selected = props.case.as_ref().and_then(chosen_file);
    let wanted = picked.as_ref().filter(|(under, _)| *under == selected).map(|(_, key)| key).or(selected.as_ref());
    let programs = study.samples.iter().filter(|sample| sample.source == SampleKind::Binary);
    let programs = programs.unique_by(|sample| &sample.key).collect_vec();
    let sample = programs.iter().find(|sample| Some(&sample.key) == wanted).or(programs.first()).copied();

    let (kind, search) = (use_state_eq(|| EntryKind::Functions), use_state_eq(String::new));
    let found = use_state(|| None::<(String, EntryKind, Rc<Anatomy>)>);
    {
        let (session, found, study, sample) = (session.clone(), found.setter(), study.clone(), sample.cloned());
        let clean = study.clean.iter().map(|sample| sample.key.clone()).collect_vec();
        let inputs = (sample, clean, study.setup.marks.clone(), *kind, (*search).clone());
        use_effect_with(inputs, move |(sample, .., kind, search)| {
            if let Some(sample) = sample.clone() {
                let (key, kind) = (sample.key.clone(), *kind);
                let job = Dissect { sample, known: Known::of(&study), kind, search: search.clone(), most: MOST_LISTED };
                session.run(job, move |_, anatomy| found.set(Some((key.clone(), kind, Rc::new(anatomy)))));
            }
        });
    }
    let Some(sample) = sample else {
        return html! { <p class="muted">{ "Only a program's own file has code to show, and none is here." }</p> };
    };
    let options = options(&programs, props.case.as_ref().map(Props::shown));
    let (under, picked) = (selected.clone(), picked.setter());
    let onchange = Callback::from(move |key| picked.set(Some((under.clone(), key))));
    let facts = sample.build.iter().flat_map(|build| build.facts());
    let anatomy = found.as_ref().filter(|(key, ..)| *key == sample.key);
    let tabs = vec![(EntryKind::Functions, "Functions".into()), (EntryKind::Strings, "Strings".into())];
    html! {
        <>
            <Select<String> label="Sample" {options} value={sample.key.clone()} {onchange} />
            <dl class="facts">
                <dt>{ "Format" }</dt><dd>{ sample.marks.iter().fold(sample.format.to_string(), |text, mark| format!("{text}, {}", mark.title())) }</dd>
                { for facts.map(|(title, text)| html! { <><dt>{ title }</dt><dd>{ text }</dd></> }) }
            </dl>
            if sample.readers.is_some_and(|readers| !readers.tell_origins()) {
                <p class="notice">{ "An earlier release read this file, and told no library from its own code. Add the file again to see more." }</p>
            }
            if let Some((_, listed, anatomy)) = anatomy {
                { origins(&session, anatomy) }
                <Tabs<EntryKind> label="What to list" {tabs} value={*kind} onchange={kind.setter().to_callback()} />
                <Text label="Find by name, API, string, origin, address or constant" value={(*search).clone()} onchange={search.setter().to_callback()} live=true />
                <div class="stack" key={format!("{} {listed:?} {}", sample.key, *search)}>{ entries(&session, *listed, anatomy) }</div>
            }
            { libraries(&session) }
        </>
    }
}

fn origin_name(origin: Option<&String>) -> Html {
    origin.map_or_else(|| html! { <span class="badge good">{ "own" }</span> }, Html::from)
}

/// A button that marks something as the opposite of what it is, or takes a mark back.
fn mark_button(session: &Session, key: &str, is_library: bool) -> Html {
    let analysis = session.analysis();
    let (text, mark) = match analysis.lineage.setup.marks.get(key) {
        _ if analysis.read_only => return Html::default(),
        Some(_) => ("Unmark", None),
        None if is_library => ("Mark as own", Some(false)),
        None => ("Mark as library", Some(true)),
    };
    edit_button(session, text, Edit::Mark(key.to_owned(), mark))
}

fn origins(session: &Session, anatomy: &Rc<Anatomy>) -> Html {
    let (session, all) = (session.clone(), Rc::clone(anatomy));
    let row = Callback::from(move |row: usize| {
        let Total { name, functions, bytes, strings } = &all.origins[row];
        html! {
            <>
                <td class="attribute">{ origin_name(name.as_ref()) }</td>
                { for [*functions as u64, *bytes, *strings as u64].map(|count| html! { <td class="number">{ count }</td> }) }
                <td>{ name.as_ref().filter(|name| *name != MARKED).map(|name| mark_button(&session, name, true)) }</td>
            </>
        }
    });
    let columns = ["Origin", "Functions", "Bytes", "Strings", "Change"].map(AttrValue::from).to_vec();
    html! { <Table label="Origins" {columns} rows={anatomy.origins.len()} {row} page_size={6} /> }
}

fn entries(session: &Session, kind: EntryKind, anatomy: &Rc<Anatomy>) -> Html {
    let (session, all) = (session.clone(), Rc::clone(anatomy));
    let row = Callback::from(move |row: usize| {
        let entry @ Entry { text, origin, reason, address, size, spelt_uses, constants, is_wide, .. } =
            &all.entries[row];
        html! {
            <>
                if let Some(address) = address {
                    <td class="attribute"><code>{ format!("{address:#x}") }</code>{ " " }{ text.clone() }</td>
                    <td class="number">{ size.filter(|&size| size > 0) }</td>
                    <td class="attribute">
                        <div>{ few(spelt_uses.clone(), MOST_USES) }</div>
                        <div class="muted">{ few(constants.iter().map(|constant| format!("{constant:#x}")).collect(), MOST_USES) }</div>
                    </td>
                } else {
                    <td class="attribute"><code>{ text.clone() }</code></td>
                    <td>{ if *is_wide { "UTF-16" } else { "UTF-8" } }</td>
                }
                <td>
                    <div>{ origin_name(origin.as_ref()) }</div>
                    { for reason.map(|reason| html! { <div class="muted">{ reason.words() }</div> }) }
                </td>
                <td>{ mark_button(&session, entry.key(), origin.is_some()) }</td>
            </>
        }
    });
    let (label, columns) = match kind {
        EntryKind::Functions => {
            ("Functions", &["Function", "Bytes", "APIs, strings and constants", "Origin", "Change"][..])
        }
        EntryKind::Strings => ("Strings", &["String", "Encoding", "Origin", "Change"][..]),
    };
    let (rows, found) = (anatomy.entries.len(), anatomy.found);
    html! {
        <>
            <Table {label} columns={columns.iter().map(|&title| title.into()).collect_vec()} {rows} {row} page_size={15} />
            if found > rows {
                <p class="muted">{ format!("These are the first {rows} of {found}. Search to see others.") }</p>
            }
        </>
    }
}

fn libraries(session: &Session) -> Html {
    let analysis = session.analysis();
    if analysis.read_only {
        return Html::default();
    }
    let study = &analysis.lineage;
    let names = short_names(study.clean.iter().map(|sample| sample.id.as_str()), LONGEST_ID);
    let clean =
        study.clean.iter().zip(names).map(|(it, name)| (name, "known-clean file", Edit::RemoveClean(it.id.clone())));
    let marks = study.setup.marks.iter().map(|(key, &is_library)| {
        (key.clone(), if is_library { "marked as library" } else { "marked as own" }, Edit::Mark(key.clone(), None))
    });
    let (said, session) = (clean.chain(marks).collect_vec(), session.clone());
    let rows = said.len();
    let row = Callback::from(move |row: usize| {
        let (name, what, edit) = &said[row];
        html! { <><td class="attribute">{ name }</td><td>{ what }</td><td>{ edit_button(&session, "Remove", edit.clone()) }</td></> }
    });
    html! {
        <Card title="Your libraries" actions={html! { <FileButton label="Add known-clean files" destination={Destination::Clean} /> }}>
            <p class="muted">{ "A library never makes two programs relatives, and its behaviours are not theirs. If Stemma does not know one, add a clean program that holds it, or mark its functions. Marks hold for every sample." }</p>
            if rows > 0 {
                <Table label="Your libraries" columns={["Name", "Kind", "Change"].map(AttrValue::from).to_vec()} {rows} {row} page_size={10} />
            }
        </Card>
    }
}
