//! The network view: evidence, probabilities and tables.

mod simulation;
mod variable;

use std::rc::Rc;

use stemma::{
    analysis::{
        Area, Caution, Disclosure, Study,
        network::{Edit, Fit, NetworkStudy},
    },
    export::Format,
    figure::Selection,
    network::Network,
    text::printable,
    workspace,
};
pub use variable::ConditionalTable;
use yew::prelude::*;

use crate::{
    exports::export,
    figures::GraphFigure,
    session::{Page, Session, use_session},
    widgets::{Card, FileButton, Select, once},
};

fn edit(session: &Session, edit: Edit) {
    session.edit(workspace::Edit::Network(edit));
}

/// Fits the discovery's graph in view to its table, and opens the network here.
pub fn fit(session: &Session) {
    session.run(Fit::in_view(&session.analysis().discover, session.focus().graph), |session, model| {
        edit(session, Edit::Load(Box::new(model)));
        session.show(Page::Study(Area::Network));
    });
}

fn saving(session: &Session, format: Format) -> Callback<MouseEvent> {
    let disclosure = Disclosure { values: true, ..Disclosure::default() };
    session.callback(move |session, _| export(session, (format, false), vec![Area::Network], disclosure))
}

#[component]
pub fn View() -> Html {
    let session = use_session();
    let analysis = session.analysis();
    let study = analysis.network.clone();
    let drawn = use_memo((study.model.clone(), study.result.clone()), |_| study.graph().map(Rc::new));
    let selected = use_state_eq(|| None);
    let sets = use_state_eq(|| false);
    let (Some(model), Some(graph)) = (study.model.clone(), (*drawn).clone()) else { return invitation(&session) };

    let variable = match *selected {
        Some(Selection::Node(node) | Selection::Edge(_, node)) if node < graph.nodes.len() => node,
        _ => 0,
    };
    let select = {
        let selected = selected.setter();
        Callback::from(move |selection| selected.set(selection))
    };
    let click = if *sets { Edit::Set } else { Edit::Observe };
    let observe = session.callback(move |session, (variable, state)| edit(session, click(variable, state)));
    let has_answer = matches!(study.current(), Some(Ok(_)));
    let network = &model.network;
    html! {
        <div class="workbench">
            <div class="stack">
                <Card title={printable(&model.name).into_owned()}>
                    <p class="muted">
                        { format!("{} variables and {} edges. ", network.variables().len(), network.edges().len()) }
                        { &model.note }
                    </p>
                    <div class="row">
                        <button onclick={saving(&session, Format::Bif)}>{ "Save as BIF" }</button>
                        <button disabled={!has_answer} onclick={saving(&session, Format::Marginals)}>{ "Save probabilities" }</button>
                    </div>
                </Card>
                { evidence(&session, &study, network, &sets) }
                <variable::Distribution {variable} onstate={observe.clone()} onchoose={select.reform(|node| Some(Selection::Node(node)))} />
                if !analysis.read_only { <simulation::Simulate /> }
            </div>
            <div class="stack">
                if analysis.has_outdated_fit() || model.inherited_cautions().any(|caution| caution == Caution::Outdated) { { outdated_fit(&session) } }
                if let Some(Err(error)) = study.current() {
                    <p class="notice bad" role="alert">{ format!("No answer: {}.", printable(&error.to_string())) }</p>
                }
                <GraphFigure {graph} name="network" exported={Area::Network} selected={*selected} on_select={select} on_share={observe} />
                <Card title={format!("The table of {}", printable(&network.variables()[variable].name))}>
                    <ConditionalTable {model} {variable} />
                </Card>
            </div>
        </div>
    }
}

fn outdated_fit(session: &Session) -> Html {
    let (is_ready, can_fit) = (session.analysis().discover.is_current(), session.can_run(Area::Discover));
    html! {
        <div class="notice warn row" role="status">
            <p class="grow">
                { "This network is outdated: the discovery that it was fitted to has changed since." }
                if can_fit && !is_ready { { " Run the discovery again before you fit it." } }
            </p>
            if can_fit { <button disabled={!is_ready} onclick={session.callback(|session, _| fit(session))}>{ "Fit it again" }</button> }
        </div>
    }
}

fn invitation(session: &Session) -> Html {
    let analysis = session.analysis();
    let asia = session.callback(|session, _| session.edit(workspace::Edit::Demo(Area::Network)));
    let is_outdated = !analysis.discover.is_current();
    let found = analysis.discover.has_result().then(|| session.callback(|session, _| fit(session)));
    html! {
        <div class="empty">
            if analysis.read_only {
                <p>{ "This shared copy holds no network." }</p>
            } else {
                <h2>{ "Ask a Bayesian network questions" }</h2>
                <p>{ "Drop a BIF or XDSL file, or fit the graph that Discovery found. Then click what you have seen, and \
                      every other probability follows, exactly." }</p>
                <div class="row">
                    <button class="primary" onclick={asia}>{ "Try the Asia network" }</button>
                    if let Some(onclick) = found.clone() { <button {onclick} disabled={is_outdated}>{ "Fit the discovered graph" }</button> }
                    <FileButton label="Choose a network" />
                </div>
                if found.is_some() && is_outdated {
                    <p class="notice warn">{ "The discovered graph is outdated. Run the discovery again before you fit it." }</p>
                }
            }
        </div>
    }
}

fn evidence(session: &Session, study: &NetworkStudy, network: &Network, sets: &UseStateHandle<bool>) -> Html {
    let read_only = session.analysis().read_only;
    let seen = study.evidence.iter().map(|(&variable, &state)| Edit::Observe(variable, state));
    let set = study.interventions.iter().map(|(&variable, &state)| Edit::Set(variable, state));
    let set = set.zip(network.observations(&study.interventions).into_iter().map(|words| format!("set {words}")));
    let observations = set.chain(seen.zip(network.observations(&study.evidence))).map(|(undoing, words)| {
        let words = printable(&words).into_owned();
        let onclick = once(&session.callback(move |session, ()| edit(session, undoing.clone())));
        html! {
            <li class="row">
                <span class="grow">{ &words }</span>
                <button class="small" aria-label={format!("Remove {words}")} disabled={read_only} {onclick}>{ "Remove" }</button>
            </li>
        }
    });
    let clear = session.callback(|session, _| edit(session, Edit::ClearEvidence));
    let is_empty = !study.has_conditions();
    let clicks = vec![(false, "Sees a state".into()), (true, "Sets a state".into())];
    let actions = html! {
        <button class="small" disabled={read_only || is_empty} onclick={clear}>{ "Clear evidence" }</button>
    };
    html! {
        <Card title="Evidence" {actions}>
            <Select<bool> label="A click" options={clicks} value={**sets} disabled={read_only} onchange={sets.setter().to_callback()} />
            if is_empty {
                <p class="muted">{ "Click a state, in the graph or below, to see or set it. Click it again to take it back." }</p>
            } else {
                <ul class="plain network-evidence">{ for observations }</ul>
                if let Some(Ok(answer)) = study.current().filter(|_| !study.evidence.is_empty()) {
                    <p class="muted">{ format!("The chance of seeing this is {}.", answer.likelihood()) }</p>
                }
            }
            if study.interventions.is_empty() {
                <small>{ "These are the effects of seeing a state, not of causing it." }</small>
            } else {
                <small>{ NetworkStudy::TAKES_ARROWS_AS_CAUSES }</small>
            }
        </Card>
    }
}
