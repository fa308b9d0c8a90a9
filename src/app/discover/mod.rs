//! The discover view: a table, beliefs about it, and the probability of every edge.

mod beliefs;
mod column;
mod columns;
mod effect;
mod intervene;
mod many;
mod pair;
mod profile;
mod questions;
mod result;
mod settings;
mod tiers;

use std::sync::Arc;

pub use questions::question;
use stemma::{
    analysis::{
        Analysis, Area, Notice, Stored, Study,
        discover::{DiscoverStudy, Edit},
    },
    workspace,
};
use yew::prelude::*;

use crate::{
    session::{Session, use_session},
    widgets::{FileButton, Tabs},
};

/// Two variables, by name, so that the choice survives a change of columns.
type Pair = (String, String);

#[derive(PartialEq, Properties)]
struct PairProps {
    pair: Option<Pair>,
    on_pair: Callback<Pair>,
}

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Graph,
    Matrix,
    Pairs,
    Columns,
    Beliefs,
    Effect,
    Intervene,
}

/// A dependency of a memo that compares by address, so that an unchanged result costs nothing however large it is.
struct Shared<T>(Option<Arc<T>>);

impl<T> Shared<T> {
    fn result(result: &Option<Stored<T>>) -> Self {
        Self(result.as_ref().map(Stored::shared))
    }

    fn of(value: &Arc<T>) -> Self {
        Self(Some(Arc::clone(value)))
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }
}

#[component]
pub fn View() -> Html {
    let session = use_session();
    let Analysis { discover: study, read_only, .. } = session.analysis();
    let (chosen_tab, pair) = (use_state_eq(|| None), use_state_eq(|| None::<Pair>));
    let table = study.source.as_ref().map(|source| source.sha256.clone());
    {
        let chosen_tab = chosen_tab.setter();
        use_effect_with(table, move |_| chosen_tab.set(None));
    }
    let plan = use_memo((study.setup.clone(), study.variables(), study.needs_inspection()), |_| study.plan());
    let Some(source) = &study.source else { return html! { <Empty /> } };

    let table_problem = study.preview().and_then(|preview| preview.problem.as_ref());
    let problem = table_problem.map(|problem| format!("{}: {problem}", source.name));
    let problem = problem.or_else(|| Some(plan.as_ref().as_ref()?.as_ref().err()?.to_string()));
    let is_alerted = session.notices().iter().any(|notice| matches!(notice, Notice::Failure(_)));
    let waits = !study.has_result() && !session.is_busy() && !read_only;
    let tab = chosen_tab.unwrap_or(if table_problem.is_some() || waits { Tab::Columns } else { Tab::Graph });
    let tabs = [
        (Tab::Graph, "Graph"),
        (Tab::Matrix, "Matrix"),
        (Tab::Pairs, "Presence and direction"),
        (Tab::Columns, "Columns"),
        (Tab::Beliefs, "Beliefs"),
        (Tab::Effect, "Effect of beliefs"),
        (Tab::Intervene, "Set a variable"),
    ];
    let tabs =
        tabs.into_iter().filter(|(tab, _)| *tab != Tab::Columns || !read_only).map(|(tab, title)| (tab, title.into()));
    let on_tab = Callback::from(move |tab| chosen_tab.set(Some(tab)));
    // Once the user works on the columns, a new result must not take them away.
    let hold = on_tab.reform(|_: FocusEvent| Tab::Columns);
    let (on_pair, pair) = (pair.setter().to_callback().reform(Some), (*pair).clone());
    let plan = plan.as_ref().clone().and_then(Result::ok);
    html! {
        <div class="workbench discover">
            <div class="stack">
                <pair::Editor pair={pair.clone()} on_pair={&on_pair} />
                <settings::Strengths />
                <settings::Methods plan={plan.clone()} />
            </div>
            <div class="stack">
                <Tabs<Tab> label="Views" tabs={tabs.collect::<Vec<_>>()} value={tab} onchange={on_tab} />
                if let Some(problem) = problem {
                    <p class="notice bad" role={(!is_alerted).then_some("alert")}>{ problem }</p>
                }
                <columns::Doubts />
                <result::Status {plan} />
                {match tab {
                    Tab::Graph => html! {
                        <>
                            <result::GraphView pair={pair.clone()} on_pair={&on_pair} />
                            <UnderGraph {pair} {on_pair} />
                            <result::Remarks />
                        </>
                    },
                    Tab::Matrix => html! { <><result::MatrixView {pair} {on_pair} /><result::Remarks /></> },
                    Tab::Pairs => html! { <><result::PairList {pair} {on_pair} /><result::Remarks /></> },
                    Tab::Columns => html! { <div class="stack" onfocusin={hold}><columns::Columns /></div> },
                    Tab::Beliefs => html! { <beliefs::Beliefs {pair} {on_pair} /> },
                    Tab::Effect => html! { <effect::Effect {pair} {on_pair} /> },
                    Tab::Intervene => html! { <intervene::Panel {pair} {on_pair} /> },
                }}
            </div>
        </div>
    }
}

/// The next questions, beside the chosen pair's plot.
#[component]
fn UnderGraph(PairProps { pair, .. }: &PairProps) -> Html {
    if use_session().analysis().discover.result.is_none() {
        return Html::default();
    }
    html! {
        <div class="columns">
            <questions::Questions />
            if let Some(pair) = pair.clone() { <profile::PairProfile {pair} /> }
        </div>
    }
}

#[component]
fn Empty() -> Html {
    let session = use_session();
    let analysis = session.analysis();
    if analysis.read_only {
        return html! { <p class="empty">{ "This shared analysis holds no table." }</p> };
    }
    html! {
        <div class="empty">
            <h2>{ "Drop a table" }</h2>
            <p>{ "A CSV, TSV, xlsx or Stata file, with one column for each variable and one row for each observation. \
                  You can then say what you believe comes before what, and see the probability of every edge." }</p>
            if !analysis.discover.is_empty() {
                <p class="notice">{ "The beliefs or the known graph that you dropped will apply to that table." }</p>
            }
            <div class="row">
                <FileButton label="Open a table" />
                <button onclick={session.callback(|session, _| session.edit(workspace::Edit::Demo(Area::Discover)))}>
                    { "Load Asia, with the paper's prior" }
                </button>
            </div>
        </div>
    }
}

/// A callback that makes an edit, from its value and the study as it then stands.
fn editing<T>(session: &Session, edit: impl Fn(&DiscoverStudy, T) -> Edit + 'static) -> Callback<T> {
    session.callback(move |session, value| {
        session.edit(workspace::Edit::Discover(edit(&session.analysis().discover, value)))
    })
}

/// Stores a job's output in the study.
fn recording<T>(store: fn(&mut DiscoverStudy, T)) -> impl Fn(&Session, T) + Copy {
    move |session, output| session.annotate(|analysis| store(analysis.study_mut(), output))
}
