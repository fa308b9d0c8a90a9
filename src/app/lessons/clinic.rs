//! Lesson 1: Asia, with evidence.

use std::{rc::Rc, sync::Arc};

use stemma::{
    analysis::network::NamedNetwork,
    figure::Selection,
    lessons::pictures,
    network::{asia, observe},
};
use yew::prelude::*;

use super::Props;
use crate::{
    figures::GraphFigure,
    network::ConditionalTable,
    widgets::{Card, Select},
};

#[component]
pub fn Clinic(props: &Props) -> Html {
    let model = (*use_memo((), |()| Arc::new(NamedNetwork::asia()))).clone();
    let variable = use_state_eq(|| model.network.variables().len() - 1);
    let evidence = &props.place.evidence;
    // Asia takes microseconds, so it needs no worker.
    let answer = model.network.query(evidence);
    let graph = Rc::new(pictures::clinic(evidence, answer.as_ref().ok()));

    let on_share = props.set(|place, (variable, state)| observe(&mut place.evidence, variable, state));
    let questions = asia::meanings().into_iter().enumerate().map(|(variable, label)| {
        let options = vec![(None, "Unknown".into()), (Some(0), "Yes".into()), (Some(1), "No".into())];
        let onchange = props.set(move |place, state: Option<usize>| {
            place.evidence.remove(&variable);
            place.evidence.extend(state.map(|state| (variable, state)));
        });
        html! { <Select<Option<usize>> {label} {options} value={evidence.get(&variable).copied()} {onchange} /> }
    });
    let choose = {
        let variable = variable.setter();
        Callback::from(move |chosen| variable.set(chosen))
    };
    let on_select = crate::widgets::when(&choose, |selection: Option<Selection>| {
        selection.map(|(Selection::Node(node) | Selection::Edge(_, node))| node)
    });
    let options: Vec<_> = asia::meanings().into_iter().map(AttrValue::from).enumerate().collect();
    html! {
        <div class="lesson-panels lesson-wide-first">
            <GraphFigure {graph} name="asia" {on_share} {on_select} />
            <div class="stack">
                if let Err(error) = answer { <p class="notice bad" role="alert">{ format!("No answer: {error}.") }</p> }
                <Card title="What has been seen? Choose here, or click a bar.">
                    <div class="lesson-questions">{ for questions }</div>
                </Card>
                <section class="card">
                    <Select<usize> label="The table of" {options} value={*variable} onchange={choose} />
                    <ConditionalTable {model} variable={*variable} />
                </section>
                <small>{ "The network is the made-up chest clinic of Lauritzen and Spiegelhalter (1988)." }</small>
            </div>
        </div>
    }
}
