//! The identify view: answers, the library, and its evaluation.

mod answer;
mod answers;
mod editors;
mod evaluation;
mod library;
mod observed;
mod rules;
mod settings;
mod story;
mod whole;

use std::rc::Rc;

use stemma::{
    analysis::{
        Area, Study,
        identify::{DISCLAIMER, Edit, IdentifyStudy, Placement, Shelf, Summary, row_names},
    },
    behaviour::attack,
    sample::{companions, payload},
    text::printable,
    workspace::{self, Destination},
};
use yew::prelude::*;

use crate::{
    same::Same,
    session::{Session, use_session},
    widgets::{FileButton, Table, Tabs, once},
};

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Answers,
    Library,
    Evaluation,
}

#[component]
pub fn View() -> Html {
    let analysis = use_session().analysis();
    let study = &analysis.identify;
    let chosen = use_state(|| None);
    let summary = use_summary();
    let sample = use_state(|| None);
    {
        // New samples bring the answer for the first of them into view or, of a wrapper, for its payload.
        let (chosen, sample, count) = (chosen.clone(), sample.clone(), use_mut_ref(|| 0));
        use_effect_with(Same(study.queries.clone()), move |Same(queries)| {
            let new = queries.get(count.replace(queries.len())..).unwrap_or_default();
            if let Some(file) =
                new.chunk_by(|one, next| one.nesting.within.is_some() && one.outer_path() == next.outer_path()).next()
            {
                chosen.set(Some(Tab::Answers));
                sample.set(payload(file, &companions(file), (0..file.len()).collect()).map(|at| file[at].id.clone()));
            }
        });
    }
    if study.is_empty() {
        return html! { <Welcome /> };
    }
    let tab = chosen.unwrap_or(if study.result.is_none() && study.evaluation.is_some() {
        Tab::Evaluation
    } else {
        Tab::Answers
    });
    let mut tabs = vec![
        (Tab::Answers, "Answers".into()),
        (Tab::Library, "Library".into()),
        (Tab::Evaluation, "Evaluation".into()),
    ];
    tabs.retain(|(tab, _)| {
        !analysis.read_only || *tab == Tab::Answers || (*tab == Tab::Evaluation && study.evaluation.is_some())
    });
    html! {
        <div class="workbench identify">
            <settings::Sidebar />
            <div class="stack">
                if analysis.demos.contains(&Area::Identify) {
                    <p class="notice">{ about_demo(study) }</p>
                }
                { for summary.gaps().into_iter().map(|gap| html! { <p class="notice warn">{ gap }</p> }) }
                <Tabs<Tab> label="Parts of this study" {tabs} value={tab} onchange={move |tab| chosen.set(Some(tab))} />
                { match tab {
                    Tab::Answers => html! { <answers::Answers chosen={sample} /> },
                    Tab::Library => html! { <library::Library /> },
                    Tab::Evaluation => html! { <evaluation::Evaluation /> },
                } }
                <p class="muted">{ DISCLAIMER }</p>
                <small class="muted">{ attack::NOTICE }</small>
            </div>
        </div>
    }
}

fn about_demo(study: &IdentifyStudy) -> &'static str {
    if study.library.is_empty() && study.result.as_ref().is_none_or(|result| result.library_size == 0) {
        "This demo is made up: a sandbox's report of ransomware that does not exist. Below is what Stemma's rules find \
         in such a report, with no library. Drop a file of your own to replace it."
    } else {
        "This demo is made up: a library of families that do not exist, and two new reports. One is like a known \
         family, and so gets its tasks. The other is unfamiliar. Drop a file of your own to replace it."
    }
}

#[component]
fn Welcome() -> Html {
    let session = use_session();
    html! {
        <div class="empty">
            <h2>{ "What does this do?" }</h2>
            <p>{ "Drop a program, a script, a sandbox's report or a trace. Stemma lists its behaviours with the evidence for \
                  each, its likely role, and the hosts, commands and files in it. It needs no library." }</p>
            <div class="row">
                <FileButton label="Add new samples" destination={Destination::Identify(Placement::On(Shelf::Queries))} />
                <button class="primary" onclick={session.callback(|session, _| session.edit(workspace::Edit::DemoReport))}>{ "Try a made-up report" }</button>
            </div>
            <p class="muted">{ "With a library of samples whose families you know, it also infers a family and tasks. \
                  Families come from folder names, or a table with the columns sample and family. Tasks come from a \
                  table with the columns family and task, or from ATT&CK's STIX bundle." }</p>
            <div class="row">
                <LibraryButtons />
                <button onclick={session.callback(|session, _| session.edit(workspace::Edit::Demo(Area::Identify)))}>{ "Try a made-up library" }</button>
            </div>
            <p class="muted">{ DISCLAIMER }</p>
        </div>
    }
}

#[component]
fn LibraryButtons() -> Html {
    let session = use_session();
    let lineage = session.analysis().lineage;
    let add_lineage = session.callback(|session, ()| session.edit(workspace::Edit::LineageAsLibrary));
    html! {
        <>
            <FileButton label="Add library files" destination={Destination::Identify(Placement::On(Shelf::Library))} />
            <FileButton label="Add a library folder" destination={Destination::Identify(Placement::LibraryFolder)} folder=true />
            if lineage.can_run() && lineage.has_result() {
                <button onclick={once(&add_lineage)}>{ "Add the lineage's families" }</button>
            }
        </>
    }
}

#[hook]
fn use_summary() -> Rc<Summary> {
    let study = use_session().analysis().identify;
    use_memo((study.library.clone(), Same(study.tasks.clone())), |_| study.summary())
}

/// A callback that makes an edit to this study.
fn editing<T>(session: &Session, edit: impl Fn(T) -> Edit + 'static) -> Callback<T> {
    session.callback(move |session, value| session.edit(workspace::Edit::Identify(edit(value))))
}

/// Makes an edit for the first click of a double click alone.
fn edit_once(session: &Session, edit: impl Fn() -> Edit + 'static) -> Callback<MouseEvent> {
    once(&editing(session, move |()| edit()))
}

/// One of [`row_names`], with the whole id under the pointer.
fn row_name(short: &str, id: &str) -> Html {
    html! { <span class="number" title={printable(id).into_owned()}>{ short }</span> }
}

fn columns(titles: &[&'static str]) -> Vec<AttrValue> {
    titles.iter().copied().map(AttrValue::Static).collect()
}

/// A paged table of rows that are drawn from `items`.
fn table<T: 'static>(
    label: &'static str,
    titles: &[&'static str],
    items: Vec<T>,
    row: impl Fn(&T) -> Html + 'static,
) -> Html {
    let rows = items.len();
    html! { <Table {label} columns={columns(titles)} {rows} row={Callback::from(move |index: usize| row(&items[index]))} page_size=12 /> }
}
