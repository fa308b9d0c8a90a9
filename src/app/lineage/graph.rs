//! The lineage as a picture.

use std::{rc::Rc, sync::Arc};

use stemma::{
    analysis::{
        Area,
        lineage::{Look, MEANING},
    },
    export::Choice,
    figure::{Selection, number},
    text::short_names,
};
use yew::prelude::*;

use super::{Props, files::LONGEST_ID};
use crate::{
    figures::GraphFigure,
    same::Same,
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
    let session = use_session();
    let (study, shown, result) = (&*props.study.0, props.shown(), props.result());
    let has_dates = result.versions.iter().any(|node| node.date.is_some());
    let graph = use_memo(props.shown.clone(), |_| shown.graph(study));
    // One layout serves every look and threshold, so that no node moves.
    let plain = Look { timeline: shown.look.timeline, judged: false, ..Look::default() };
    let inputs = (
        Same(Arc::clone(&shown.result)),
        Arc::clone(&study.annotations),
        Arc::clone(&study.tasks),
        study.newcomers.clone(),
        plain,
    );
    let layout_of = Option::clone(&use_memo(inputs, |_| study.graph(plain).map(Rc::new)));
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
            { cautions(props) }
            <div class="row looks">
                { threshold_slider(&session) }
                { has_dates.then(|| toggle(&session, "Time axis", |look| &mut look.timeline)) }
                { prior_toggle(&session, props) }
                { (!result.borrowings.is_empty()).then(|| toggle(&session, "Borrowed code", |look| &mut look.borrowed)) }
                { study.known_graph.is_some().then(|| toggle(&session, "Against the known history", |look| &mut look.judged)) }
            </div>
            <GraphFigure {graph} {layout_of} name="lineage" exported={Area::Lineage} threshold={shown.threshold} {selected} {on_select} opens_fitted=true search={props.search.clone()} />
            <p class="muted">{ MEANING }</p>
        </>
    }
}

fn toggle(session: &Session, label: &'static str, field: fn(&mut Look) -> &mut bool) -> Html {
    let onchange = session.refocusing(move |focus, ticked| *field(&mut focus.look) = ticked);
    html! { <Check {label} checked={*field(&mut session.focus().look)} {onchange} /> }
}

pub fn prior_toggle(session: &Session, props: &Props) -> Option<Html> {
    props.result().without_prior.as_ref().map(|_| toggle(session, "Without the prior", |look| &mut look.without_prior))
}

/// What to know before reading the result.
pub fn cautions(props: &Props) -> Html {
    let limitations = props.result().limitations().into_iter();
    html! { <>{ for limitations.map(|caution| html! { <p class="notice warn">{ caution }</p> }) }{ newcomers(props) }</> }
}

/// Where the samples that were last added attach.
fn newcomers(props: &Props) -> Html {
    let (study, result, estimate) = (&props.study.0, props.result(), props.shown().estimate());
    if study.newcomers.is_empty() || study.newcomers.len() > MOST_NEWCOMERS {
        return Html::default();
    }
    let nodes = result.versions_by_name();
    let place = |key: &String| {
        let (node, id) = (*nodes.get(key.as_str())?, &study.namer()(key));
        let place = match estimate.parents(node).first() {
            _ if result.versions[node].name != *id => html! { <>{ " belongs to the version " }{ props.name(node) }</> },
            _ if result.versions[node].family.is_none() => {
                html! { " cannot be placed: no chosen view tells anything of it" }
            }
            Some(edge) if edge.probability > estimate.no_parent[node] => html! {
                <>
                    { " descends from " }{ props.parent(edge.from, node) }
                    { format!(" with probability {}", number(edge.probability)) }
                </>
            },
            _ => html! { " has no parent among these samples" },
        };
        Some(
            html! { <p class="notice">{ "The new sample " }<strong>{ short_names([id.as_str()], LONGEST_ID).concat() }</strong>{ place }{ "." }</p> },
        )
    };
    study.newcomers.iter().filter_map(place).collect()
}
