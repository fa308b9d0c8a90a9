//! The lineage view: samples and their dates, and which descends from which.

mod annotation;
pub mod answer;
mod apart;
mod behaviours;
mod beliefs;
mod changes;
mod code;
mod copies;
mod detail;
mod families;
mod files;
mod graph;
mod history;
mod lending;
mod listing;
mod platforms;
mod samples;
mod search;
mod settings;
mod shared_code;
mod truth;
mod version;

use std::{rc::Rc, sync::Arc};

use stemma::{
    analysis::{
        Area, Study,
        lineage::{Edit, Lineage, LineageStudy, Occurrence, Shown, Tree},
    },
    export::Choice,
    sample::Sample,
    text::printable,
    workspace,
};
use yew::prelude::*;

use crate::{
    same::Same,
    session::{Session, use_session},
    widgets::{FileButton, Tabs, Text, once},
};

const ABOUT_DEMO: &str = "This demo has real releases of CPython's socket module for Windows (Python Software \
    Foundation, PSF Licence), in place of a malware family. Choose a version to see what it changed. Samples that you add \
    replace them.";

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    History,
    Graph,
    Behaviours,
    Samples,
    Files,
    Code,
    SharedCode,
    Beliefs,
    Truth,
}

/// A lineage as it is in view.
#[derive(Clone, PartialEq, Properties)]
pub struct Props {
    shown: Same<Shown>,
    /// The study that it was made from.
    study: Same<LineageStudy>,
    chosen: Option<Choice<usize>>,
    on_choose: Callback<Option<Choice<usize>>>,
    /// One search serves every tab.
    search: UseStateHandle<String>,
    /// The text that the code is searched for, if it is.
    traced: UseStateHandle<Option<String>>,
    /// The match of that search that the history marks.
    marked: UseStateHandle<Option<Rc<Occurrence>>>,
}

/// What the jobs that read the samples depend on. A new name or note is none of it.
type Evidence = (Same<Lineage>, Arc<Tree>, Same<Vec<Sample>>);

impl Props {
    fn shown(&self) -> &Shown {
        &self.shown.0
    }

    fn result(&self) -> &Lineage {
        &self.shown.0.result
    }

    fn evidence(&self) -> Evidence {
        let Shown { result, tree, .. } = self.shown();
        (Same(Arc::clone(result)), Arc::clone(tree), Same(Arc::clone(&self.study.0.samples)))
    }

    /// A button with a version's name, on one line, that chooses something.
    fn link(&self, version: usize, choice: Choice<usize>) -> Html {
        let (version, onclick) = (&self.shown().versions[version], self.on_choose.reform(move |_| Some(choice)));
        html! { <button class="name" title={printable(&version.name).into_owned()} {onclick}>{ &version.short_name }</button> }
    }

    /// A version's name, which chooses it.
    fn name(&self, version: usize) -> Html {
        self.link(version, Choice::Version(version))
    }

    /// A parent's name, which chooses its edge to a child.
    fn parent(&self, parent: usize, child: usize) -> Html {
        self.link(parent, Choice::Pair(parent, child))
    }
}

#[hook]
fn use_props(session: &Session, study: &Arc<LineageStudy>, search: &UseStateHandle<String>) -> Option<Props> {
    let (traced, marked) = (use_state_eq(|| None), use_state_eq(|| None));
    let (study, focus) = (Same(Arc::clone(study)), session.focus());
    let shown = use_memo((study.clone(), focus.look), |(study, look)| study.0.shown(*look).map(Arc::new));
    let shown = Same((*shown).clone()?);
    let result = Arc::clone(&shown.0.result);
    // By key, so that the choice survives a run with more samples.
    let version = |key: &String| result.files.iter().find(|file| file.key == *key).map(|file| file.version).ok_or(());
    let chosen = focus.choice.and_then(|choice| choice.try_map(version).ok());
    let on_choose = session.refocusing(move |focus, choice: Option<Choice<usize>>| {
        focus.choice = choice.and_then(|it| it.try_map(|&version| Ok::<_, ()>(result.key_of(version).to_owned())).ok());
    });
    Some(Props { shown, study, chosen, on_choose, search: search.clone(), traced, marked })
}

#[component]
pub fn View() -> Html {
    let session = use_session();
    let study = session.analysis().lineage;
    let (tab, search) = (use_state_eq(|| Tab::History), use_state_eq(String::new));
    let props = use_props(&session, &study, &search);
    if study.samples.is_empty() && !study.has_result() {
        return html! { <div class="lineage"><Empty /></div> };
    }
    let tabs = [
        (Tab::History, "History"),
        (Tab::Graph, "Graph"),
        (Tab::Behaviours, "Behaviours"),
        (Tab::Samples, "Samples and dates"),
        (Tab::Files, "Files"),
        (Tab::Code, "Code"),
        (Tab::SharedCode, "Shared code"),
        (Tab::Beliefs, "Beliefs"),
        (Tab::Truth, "Known history"),
    ];
    let status = (!study.has_result()).then(|| match session.is_study_running(Area::Lineage) {
        true => format!("Comparing {} samples.", study.samples.len()),
        false => format!("{} samples are loaded. Press Run to find their lineage.", study.samples.len()),
    });
    let has_details = props.as_ref().is_some_and(|props| props.chosen.is_some() || props.traced.is_some());
    html! {
        <div class={classes!("workbench", "lineage", has_details.then_some("with-details"))}>
            <div class="stack">
                <Tabs<Tab> label="Views" tabs={tabs.map(|(tab, title)| (tab, title.into())).to_vec()} value={*tab} onchange={tab.setter().to_callback()} />
                if let Some(status) = status {
                    <p class="notice" role="status">{ status }</p>
                }
                if session.analysis().demos.contains(&Area::Lineage) {
                    <p class="notice">{ ABOUT_DEMO }</p>
                }
                {match (*tab, props.clone()) {
                    (Tab::Beliefs, _) => html! { <beliefs::Beliefs /> },
                    (Tab::Files, case) => html! { <files::Files {case} {search} /> },
                    (Tab::Code, case) => html! { <code::Code {case} /> },
                    (_, None) => Html::default(),
                    (Tab::History, Some(props)) => html! { <history::History ..props /> },
                    (Tab::Graph, Some(props)) => html! { <graph::Picture ..props /> },
                    (Tab::Behaviours, Some(props)) => html! { <behaviours::Courses ..props /> },
                    (Tab::SharedCode, Some(props)) => html! { <shared_code::SharedCode ..props /> },
                    (Tab::Samples, Some(props)) => html! { <samples::Samples ..props /> },
                    (Tab::Truth, Some(props)) => html! { <truth::Truth ..props /> },
                }}
            </div>
            <div class="stack beside">
                if let Some(props) = props {
                    <search::Results ..props.clone() />
                    <detail::Detail ..props.clone() />
                    <families::Families ..props />
                }
                <settings::Settings />
            </div>
        </div>
    }
}

#[component]
fn Empty() -> Html {
    let (session, search) = (use_session(), use_state_eq(String::new));
    let analysis = session.analysis();
    if analysis.read_only {
        return html! { <p class="empty">{ "This shared analysis holds no lineage." }</p> };
    }
    html! {
        <div class="empty">
            <h2>{ "Drop related programs" }</h2>
            <p>{ "PE, ELF or Mach-O files, .NET assemblies, JARs, APKs or scripts, loose, in a folder or in an archive, with any sandbox reports, traces and a CSV of sample,date. They are read and never run, and their bytes are not kept." }</p>
            if !analysis.lineage.is_empty() {
                <p class="notice">{ "The dates, beliefs, history or clean files that you dropped will apply to those samples." }</p>
            }
            <div class="row">
                <FileButton label="Open samples" />
                <FileButton label="Open a folder" folder=true />
                <button onclick={session.callback(|session, _| session.edit(workspace::Edit::Demo(Area::Lineage)))}>{ "Load releases of a real library" }</button>
            </div>
            if !analysis.lineage.refused.is_empty() {
                <h3>{ "Files" }</h3>
                <files::Files case={None} {search} />
            }
        </div>
    }
}

/// A callback that makes an edit from its value.
fn editing<T>(session: &Session, edit: impl Fn(T) -> Edit + 'static) -> Callback<T> {
    session.callback(move |session, value| session.edit(workspace::Edit::Lineage(edit(value))))
}

/// A button that makes an edit.
fn edit_button(session: &Session, text: &str, edit: Edit) -> Html {
    html! { <button onclick={once(&editing(session, move |()| edit.clone()))}>{ text }</button> }
}

fn titles(columns: &[&'static str]) -> Vec<AttrValue> {
    columns.iter().map(|&title| title.into()).collect()
}

fn search_box(search: &UseStateHandle<String>) -> Html {
    html! { <Text label="Find by name or hash" value={(**search).clone()} onchange={search.setter().to_callback()} live=true /> }
}
