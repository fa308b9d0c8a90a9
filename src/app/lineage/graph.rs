//! The lineage as a picture.

use std::{rc::Rc, sync::Arc};

use stemma::{
    analysis::{
        Area,
        lineage::{LineageStudy, Look, MEANING},
    },
    export::Choice,
    figure::{Selection, number},
};
use yew::prelude::*;

use super::Props;
use crate::{
    figures::GraphFigure,
    session::{Session, use_session},
    widgets::{Check, Slider},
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
    let (session, is_judged) = (use_session(), use_state_eq(|| true));
    let (study, result) = (session.analysis().lineage, &props.result.0);
    let look = Look { judged: study.known_graph.is_some() && *is_judged, ..props.look };
    let has_dates = result.versions.iter().any(|node| node.date.is_some());
    // Only the marks of true and false depend on the threshold, beside the tree.
    let marks = look.judged.then(|| (study.threshold, study.known_graph.clone()));
    let doubtful = props.tree.0.is_doubtful.clone();
    let inputs = (
        props.result.clone(),
        props.annotations.clone(),
        look,
        marks,
        doubtful,
        Arc::clone(&study.tasks),
        study.newcomers.clone(),
    );
    let graphs = use_memo(inputs, |_| {
        let draw = |look| study.graph(look).map(Rc::new);
        let (plain, graph) = (Look { timeline: look.timeline, ..Look::default() }, draw(look));
        (graph.clone(), if look == plain { graph } else { draw(plain) })
    });
    let (Some(graph), layout_of) = (*graphs).clone() else { return Html::default() };
    let selected = props.chosen.and_then(|choice| match choice {
        Choice::Version(version) => Some(Selection::Node(version)),
        Choice::Pair(parent, child) => Some(Selection::Edge(parent, child)),
        Choice::Family(_) => None,
    });
    let on_select = props.on_choose.reform(|selection: Option<Selection>| {
        selection.map(|selection| match selection {
            Selection::Node(version) => Choice::Version(version),
            Selection::Edge(parent, child) => Choice::Pair(parent, child),
        })
    });
    html! {
        <>
            { cautions(&study, props) }
            <div class="row looks">
                { threshold_slider(&session) }
                { has_dates.then(|| toggle(&session, "Time axis", |look| &mut look.timeline)) }
                { prior_toggle(&session, props) }
                { (!result.borrowings.is_empty()).then(|| toggle(&session, "Borrowed code", |look| &mut look.borrowed)) }
                if study.known_graph.is_some() {
                    <Check label="Against the known history" checked={*is_judged} onchange={is_judged.setter().to_callback()} />
                }
            </div>
            <GraphFigure {graph} {layout_of} name="lineage" threshold={study.threshold} {selected} {on_select} opens_fitted=true search={props.search.clone()} />
            <p class="muted">{ MEANING }</p>
        </>
    }
}

fn toggle(session: &Session, label: &'static str, field: fn(&mut Look) -> &mut bool) -> Html {
    let onchange = session.refocusing(move |focus, ticked| *field(&mut focus.look) = ticked);
    html! { <Check {label} checked={*field(&mut session.focus().look)} {onchange} /> }
}

pub fn prior_toggle(session: &Session, props: &Props) -> Option<Html> {
    props.result.0.without_prior.as_ref().map(|_| toggle(session, "Without the prior", |look| &mut look.without_prior))
}

/// What to know before reading the result.
pub fn cautions(study: &LineageStudy, props: &Props) -> Html {
    let limitations = props.result.0.limitations().into_iter();
    html! { <>{ for limitations.map(|caution| html! { <p class="notice warn">{ caution }</p> }) }{ newcomers(study, props) }</> }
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
                    { " descends from " }{ props.parent(edge.from, node) }
                    { format!(" with probability {}", number(edge.probability)) }
                </>
            },
            _ => html! { " has no parent among these samples" },
        };
        Some(html! { <p class="notice">{ "The new sample " }<strong>{ id }</strong>{ place }{ "." }</p> })
    };
    study.newcomers.iter().filter_map(place).collect()
}
