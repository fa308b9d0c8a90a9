//! The lineage view: samples and their dates, and which descends from which.

mod annotation;
mod apart;
mod behaviours;
mod beliefs;
mod changes;
mod code;
mod detail;
mod families;
mod files;
mod graph;
mod history;
mod listing;
mod samples;
mod search;
mod settings;
mod truth;
mod version;

use std::{rc::Rc, sync::Arc};

use stemma::{
    analysis::{
        Area, Stored, Study,
        lineage::{Annotations, Edit, Lineage, LineageStudy, Look, Occurrence, Tree},
    },
    export::Choice,
    job::Job,
    lineage::Estimate,
    text::printable,
    workspace,
};
use yew::prelude::*;

use crate::{
    same::Same,
    session::{Session, use_session},
    widgets::{FileButton, Tabs, Text},
};

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    History,
    Graph,
    Behaviours,
    Samples,
    Files,
    Code,
    Beliefs,
    Truth,
}

/// A result as it is in view.
#[derive(Clone, PartialEq, Properties)]
pub struct Props {
    result: Same<Lineage>,
    look: Look,
    tree: Same<Tree>,
    /// What each version is called.
    names: Same<Vec<String>>,
    annotations: Same<Annotations>,
    chosen: Option<Choice<usize>>,
    on_choose: Callback<Option<Choice<usize>>>,
    /// One search serves every tab.
    search: UseStateHandle<String>,
    /// The text that the code is searched for, if it is.
    traced: UseStateHandle<Option<String>>,
    /// The match of that search that the history marks.
    marked: UseStateHandle<Option<Rc<Occurrence>>>,
}

impl Props {
    fn estimate(&self) -> &Estimate {
        self.look.estimate(&self.result.0)
    }

    /// A button that chooses something.
    fn link(&self, text: &str, choice: Choice<usize>) -> Html {
        let onclick = self.on_choose.reform(move |_| Some(choice));
        html! { <button class="name" {onclick}>{ printable(text).into_owned() }</button> }
    }

    /// A version's name, which chooses it.
    fn name(&self, version: usize) -> Html {
        self.link(&self.names.0[version], Choice::Version(version))
    }

    /// A parent's name, which chooses its edge to a child.
    fn parent(&self, parent: usize, child: usize) -> Html {
        self.link(&self.names.0[parent], Choice::Pair(parent, child))
    }
}

#[hook]
fn use_props(session: &Session, study: &LineageStudy, search: &UseStateHandle<String>) -> Option<Props> {
    let (traced, marked) = (use_state_eq(|| None), use_state_eq(|| None));
    let (result, focus) = (study.result.as_ref().map(Stored::shared).map(Same), session.focus());
    let (look, annotations) = (focus.look.fitted_to(study), Same(Arc::clone(&study.annotations)));
    let tree = use_memo((result.clone(), look.without_prior, study.threshold), |(result, _, threshold)| {
        result.as_ref().map(|result| Same(Arc::new(Tree::new(look.estimate(&result.0), *threshold))))
    });
    let names = use_memo((result.clone(), annotations.clone()), |(result, _)| {
        let versions = 0..result.as_ref().map_or(0, |result| result.0.versions.len());
        Same(Arc::new(versions.map(|version| study.version_name(version)).collect()))
    });
    let (result, keys) = result.clone().zip(result)?;
    // By key, so that the choice survives a run with more samples.
    let version = |key: &String| result.0.files.iter().find(|file| file.key == *key).map(|file| file.version).ok_or(());
    let chosen = focus.choice.and_then(|choice| choice.try_map(version).ok());
    let on_choose = session.refocusing(move |focus, choice: Option<Choice<usize>>| {
        focus.choice = choice.and_then(|it| it.try_map(|&version| Ok::<_, ()>(keys.0.key_of(version).to_owned())).ok());
    });
    let (tree, names, search) = ((*tree).clone()?, (*names).clone(), search.clone());
    Some(Props { result, look, tree, names, annotations, chosen, on_choose, search, traced, marked })
}

#[component]
pub fn View() -> Html {
    let session = use_session();
    let study = session.analysis().lineage;
    let (tab, search) = (use_state_eq(|| Tab::History), use_state_eq(String::new));
    let props = use_props(&session, &study, &search);
    if study.samples.is_empty() && !study.has_result() {
        return html! { <Empty /> };
    }
    let tabs = [
        (Tab::History, "History"),
        (Tab::Graph, "Graph"),
        (Tab::Behaviours, "Behaviours"),
        (Tab::Samples, "Samples and dates"),
        (Tab::Files, "Files"),
        (Tab::Code, "Code"),
        (Tab::Beliefs, "Beliefs"),
        (Tab::Truth, "Known history"),
    ];
    let status = (!study.has_result()).then(|| match session.is_study_running(Area::Lineage) {
        true => format!("Comparing {} samples.", study.samples.len()),
        false => format!("{} samples are loaded. Press Run to find their lineage.", study.samples.len()),
    });
    let selected =
        props.as_ref().and_then(|props| Some(props.result.0.key_of(*props.chosen?.scope().name()).to_owned()));
    let has_details = selected.is_some() || props.as_ref().is_some_and(|props| props.traced.is_some());
    html! {
        <div class={classes!("workbench", "lineage", has_details.then_some("with-details"))}>
            <div class="stack">
                <Tabs<Tab> label="Views" tabs={tabs.map(|(tab, title)| (tab, title.into())).to_vec()} value={*tab} onchange={tab.setter().to_callback()} />
                if let Some(status) = status {
                    <p class="notice" role="status">{ status }</p>
                }
                {match (*tab, props.clone()) {
                    (Tab::Beliefs, _) => html! { <beliefs::Beliefs /> },
                    (Tab::Files, _) => html! { <files::Files {search} /> },
                    (Tab::Code, _) => html! { <code::Code {selected} /> },
                    (_, None) => Html::default(),
                    (Tab::History, Some(props)) => html! { <history::History ..props /> },
                    (Tab::Graph, Some(props)) => html! { <graph::Picture ..props /> },
                    (Tab::Behaviours, Some(props)) => html! { <behaviours::Courses ..props /> },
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
    let session = use_session();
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
        </div>
    }
}

/// A callback that makes an edit from its value.
fn editing<T>(session: &Session, edit: impl Fn(T) -> Edit + 'static) -> Callback<T> {
    session.callback(move |session, value| session.edit(workspace::Edit::Lineage(edit(value))))
}

/// A button that makes an edit.
fn edit_button(session: &Session, text: &str, edit: Edit) -> Html {
    html! { <button onclick={editing(session, move |_| edit.clone())}>{ text }</button> }
}

fn titles(columns: &[&'static str]) -> Vec<AttrValue> {
    columns.iter().map(|&title| title.into()).collect()
}

fn search_box(search: &UseStateHandle<String>) -> Html {
    html! { <Text label="Find by name or hash" value={(**search).clone()} onchange={search.setter().to_callback()} live=true /> }
}

/// What stands in for anything that is read from the samples' attributes, where they are not here.
fn no_evidence(study: &LineageStudy) -> Html {
    let cause = match study.samples.is_empty() {
        true => "This analysis was shared without its evidence.",
        false => "Some samples have been removed since this result.",
    };
    html! { <p class="muted">{ cause }</p> }
}

/// The output of the job that `job` makes, which runs whenever `inputs` change. There is none until it has ended.
#[hook]
fn use_job<I, J, F>(inputs: I, job: F) -> Option<Rc<J::Output>>
where
    I: Clone + PartialEq + 'static,
    J: Job,
    F: FnOnce() -> Option<J> + 'static,
{
    let (session, output) = (use_session(), use_state(|| None::<(I, Rc<J::Output>)>));
    let store = output.setter();
    use_effect_with(inputs.clone(), move |inputs| {
        if let Some((job, inputs)) = job().zip(Some(inputs.clone())) {
            session.run(job, move |_, output| store.set(Some((inputs, Rc::new(output)))));
        }
    });
    output.as_ref().filter(|(of, _)| *of == inputs).map(|(_, output)| Rc::clone(output))
}
