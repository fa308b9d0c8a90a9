//! The lineage as a picture.

use std::{rc::Rc, sync::Arc};

use stemma::{
    analysis::{
        Area,
        lineage::{LineageStudy, Look, MEANING},
    },
    figure::{Selection, number},
};
use yew::prelude::*;

use super::Props;
use crate::{
    figures::GraphFigure,
    session::{Session, use_session},
    widgets::{Slider, field_check},
};

/// More newcomers than this are only marked in the graph.
const MOST_NEWCOMERS: usize = 5;

pub fn threshold_slider(session: &Session) -> Html {
    let lineage = session.analysis().lineage;
    let onchange =
        session.callback(|session, value| session.annotate(|analysis| analysis.set_threshold(Area::Lineage, value)));
    html! { <Slider label="Threshold" value={lineage.threshold} min={0.05} max={1.0} step={0.05} {onchange} /> }
}

#[component]
pub fn Picture(props: &Props) -> Html {
    let session = use_session();
    let (study, result) = (session.analysis().lineage, &props.result.0);
    let chosen = use_state_eq(|| Look { judged: true, ..Look::default() });
    let has_dates = result.versions.iter().any(|node| node.date.is_some());
    let look = Look {
        without_prior: chosen.without_prior && result.without_prior.is_some(),
        timeline: chosen.timeline && has_dates,
        judged: chosen.judged && study.known_graph.is_some(),
        ..*chosen
    };
    // Only the marks of true and false depend on the threshold.
    let marks = look.judged.then(|| (study.threshold, study.known_graph.clone()));
    let inputs = (props.result.clone(), look, marks, Arc::clone(&study.tasks), study.newcomers.clone());
    let graphs = use_memo(inputs, |_| {
        let draw = |look| study.graph(look).map(Rc::new);
        let (plain, graph) = (Look { timeline: look.timeline, ..Look::default() }, draw(look));
        (graph.clone(), if look == plain { graph } else { draw(plain) })
    });
    let (Some(graph), layout_of) = (*graphs).clone() else { return Html::default() };
    let toggle =
        |label, offered: bool, field: fn(&mut Look) -> &mut bool| offered.then(|| field_check(label, &chosen, field));
    html! {
        <>
            <p>{ result.summary() }</p>
            { for result.limitations().into_iter().map(|caution| html! { <p class="notice warn">{ caution }</p> }) }
            { newcomers(&study, props) }
            <div class="row looks">
                { threshold_slider(&session) }
                { toggle("Time axis", has_dates, |look| &mut look.timeline) }
                { toggle("Without the prior", result.without_prior.is_some(), |look| &mut look.without_prior) }
                { toggle("Borrowed code", !result.borrowings.is_empty(), |look| &mut look.borrowed) }
                { toggle("Against the known history", study.known_graph.is_some(), |look| &mut look.judged) }
            </div>
            <GraphFigure {graph} {layout_of} name="lineage" threshold={study.threshold} selected={props.selected} on_select={&props.on_select} />
            <p class="muted">{ MEANING }</p>
        </>
    }
}

/// Where the samples that were last added attach.
fn newcomers(study: &LineageStudy, props: &Props) -> Html {
    let result = &props.result.0;
    if study.newcomers.is_empty() || study.newcomers.len() > MOST_NEWCOMERS {
        return Html::default();
    }
    let nodes = result.versions_by_name();
    let place = |key: &String| {
        let (node, id) = (*nodes.get(key.as_str())?, &study.namer()(key));
        let place = match result.estimate.parents(node).first() {
            _ if result.versions[node].name != *id => html! { <>{ " belongs to the version " }{ props.name(node) }</> },
            _ if result.versions[node].family.is_none() => {
                html! { " cannot be placed: no chosen view tells anything of it" }
            }
            Some(edge) if edge.probability > result.estimate.no_parent[node] => html! {
                <>
                    { " descends from " }{ props.link(&result.versions[edge.from].name, Selection::Edge(edge.from, node)) }
                    { format!(" with probability {}", number(edge.probability)) }
                </>
            },
            _ => html! { " has no parent among these samples" },
        };
        Some(html! { <p class="notice">{ "The new sample " }<strong>{ id }</strong>{ place }{ "." }</p> })
    };
    study.newcomers.iter().filter_map(place).collect()
}
