//! The lineage view: samples and their dates, and which descends from which.

mod beliefs;
mod changes;
mod code;
mod detail;
mod graph;
mod history;
mod lists;
mod settings;

use std::sync::Arc;

use stemma::{
    analysis::{
        Area, Stored, Study,
        lineage::{Edit, Lineage},
    },
    figure::Selection,
    workspace,
};
use yew::prelude::*;

use crate::{
    session::{Session, use_session},
    widgets::{FileButton, Tabs},
};

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Graph,
    Samples,
    Files,
    Code,
    Beliefs,
    History,
}

/// A result that compares by address, so that an unchanged one costs nothing however large it is.
#[derive(Clone)]
pub struct Shown(Arc<Lineage>);

impl PartialEq for Shown {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Clone, PartialEq, Properties)]
pub struct Props {
    result: Shown,
    selected: Option<Selection>,
    on_select: Callback<Option<Selection>>,
}

impl Props {
    /// A button that selects a node or an edge.
    fn link(&self, text: &str, selection: Selection) -> Html {
        html! { <button class="name" onclick={self.on_select.reform(move |_| Some(selection))}>{ text }</button> }
    }

    /// A node's name, which selects it.
    fn name(&self, node: usize) -> Html {
        self.link(&self.result.0.versions[node].name, Selection::Node(node))
    }
}

#[component]
pub fn View() -> Html {
    let session = use_session();
    let study = session.analysis().lineage;
    // By key, so that the choice survives a run with more samples.
    let (tab, chosen) = (use_state_eq(|| Tab::Graph), use_state_eq(Vec::<String>::new));
    if study.samples.is_empty() && !study.has_result() {
        return html! { <Empty /> };
    }
    let props = study.result.as_ref().map(Stored::shared).map(|result| {
        let node = |key: &String| result.files.iter().find(|file| file.key == *key).map(|file| file.version);
        let selected = match chosen.iter().map(node).collect::<Vec<_>>()[..] {
            [Some(node)] => Some(Selection::Node(node)),
            [Some(from), Some(to)] => Some(Selection::Edge(from, to)),
            _ => None,
        };
        let (names, chosen) = (Arc::clone(&result), chosen.setter());
        let on_select = Callback::from(move |selection| {
            let nodes = match selection {
                Some(Selection::Node(node)) => vec![node],
                Some(Selection::Edge(from, to)) => vec![from, to],
                None => Vec::new(),
            };
            chosen.set(nodes.into_iter().map(|node| names.key_of(node).to_owned()).collect());
        });
        Props { result: Shown(result), selected, on_select }
    });
    let tabs = [
        (Tab::Graph, "Graph"),
        (Tab::Samples, "Samples and dates"),
        (Tab::Files, "Files"),
        (Tab::Code, "Code"),
        (Tab::Beliefs, "Beliefs"),
        (Tab::History, "Known history"),
    ];
    let status = (!study.has_result()).then(|| match session.is_study_running(Area::Lineage) {
        true => format!("Comparing {} samples.", study.samples.len()),
        false => format!("{} samples are loaded. Press Run to find their lineage.", study.samples.len()),
    });
    html! {
        <div class="workbench lineage">
            <div class="stack">
                if let Some(props) = props.clone() {
                    <detail::Detail ..props />
                }
                <settings::Settings />
            </div>
            <div class="stack">
                <Tabs<Tab> label="Views" tabs={tabs.map(|(tab, title)| (tab, title.into())).to_vec()} value={*tab} onchange={tab.setter().to_callback()} />
                if let Some(status) = status {
                    <p class="notice" role="status">{ status }</p>
                }
                {match (*tab, props) {
                    (Tab::Beliefs, _) => html! { <beliefs::Beliefs /> },
                    (Tab::Files, _) => html! { <lists::Files /> },
                    (Tab::Code, _) => html! { <code::Code selected={chosen.last().cloned()} /> },
                    (_, None) => Html::default(),
                    (Tab::Graph, Some(props)) => html! { <><graph::Picture ..props.clone() /><changes::Changes ..props /></> },
                    (Tab::Samples, Some(props)) => html! { <lists::Samples ..props /> },
                    (Tab::History, Some(props)) => html! { <history::History ..props /> },
                }}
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
