//! The new samples, and the answer for the chosen one.

use std::sync::Arc;

use gloo::utils::window;
use stemma::{
    analysis::identify::{Edit, Inference, Placement, Shelf},
    workspace::Destination,
};
use web_sys::Element;
use yew::prelude::*;

use super::{answer::Details, columns, edit_once, once, row_names, whole::Whole};
use crate::{
    same::Same,
    session::use_session,
    widgets::{Card, FileButton, Meter, Table},
};

pub fn badge(inference: &Inference) -> Html {
    let tone = if inference.is_familiar() { "good" } else { "warn" };
    html! { <span class={classes!("badge", tone)}>{ inference.familiarity.title() }</span> }
}

/// Scrolls no further than it takes for the answer to fill half of the window, so that the list stays within reach.
fn bring_into_view(answer: &NodeRef) {
    let height = window().inner_height().ok().and_then(|height| height.as_f64());
    if let Some((answer, height)) = answer.cast::<Element>().zip(height) {
        let excess = answer.get_bounding_client_rect().top() - height / 2.0;
        window().scroll_by_with_x_and_y(0.0, excess.max(0.0));
    }
}

#[derive(PartialEq, Properties)]
pub struct AnswersProps {
    /// The id of the sample whose answer is shown.
    pub chosen: UseStateHandle<Option<String>>,
}

#[component]
pub fn Answers(props: &AnswersProps) -> Html {
    let session = use_session();
    let analysis = session.analysis();
    let study = &analysis.identify;
    let chosen = props.chosen.clone();
    let answer = use_node_ref();
    let names = use_memo(study.result.as_ref().map(|result| Same(result.shared())), |result| {
        row_names(result.iter().flat_map(|Same(result)| &result.answers).map(|answer| &answer.id))
    });
    let mut answers = study.result.iter().flat_map(|result| &result.answers);
    let position = answers.position(|answer| Some(&answer.id) == chosen.as_ref()).unwrap_or(0);
    let file =
        use_memo((Same(study.clone()), position), |(Same(study), position)| study.shown_file(*position).map(Arc::new));
    let Some(outcome) = study.result.clone().filter(|outcome| !outcome.answers.is_empty()) else {
        return html! {
            <div class="empty">
                if analysis.read_only {
                    <p>{ "This analysis has no answers." }</p>
                } else if study.queries.is_empty() {
                    <p>{ "Drop a program, a report or a trace anywhere on the page, to see what it does." }</p>
                    <FileButton label="Choose a new sample" destination={Destination::Identify(Placement::On(Shelf::Queries))} />
                } else {
                    <p>{ if session.is_busy() { "Working…" } else { "Press Run to identify the new samples." } }</p>
                }
            </div>
        };
    };
    let id = outcome.answers[position].id.clone();
    let path = study.queries.iter().find(|sample| sample.id == id).map(|sample| sample.path.clone());
    let onchoose = chosen.setter().to_callback().reform(Some);
    let (listed, target, has_library) = (study.clone(), answer.clone(), outcome.library_size > 0);
    let titles = [
        "Sample",
        "Likeliest role",
        "Behaviours",
        "Stated tasks",
        "Inferred family",
        "Probability",
        "Inferred tasks",
        "Familiarity",
    ];
    let row = Callback::from(move |index: usize| {
        let Some(sample) = listed.shown_sample(index) else { return Html::default() };
        let (chosen, id, target) = (chosen.clone(), sample.name.clone(), target.clone());
        let onclick = once(&Callback::from(move |()| {
            chosen.set(Some(id.clone()));
            bring_into_view(&target);
        }));
        html! {
            <>
                <td><button class="name" title={sample.name.clone()} aria-pressed={(index == position).to_string()} {onclick}>{ &names[index] }</button></td>
                <td class="number">{ sample.role.as_ref().map_or("–", |role| &role.name) }</td>
                <td class="number">{ sample.behaviours().count() }</td>
                <td class="number">{ sample.stated_tasks.len() }</td>
                if let Some(inference) = &sample.inference {
                    <td class="number">{ sample.family().map_or("–", |family| &family.name) }</td>
                    <td>if let Some(family) = sample.family() { <Meter value={family.probability} /> }</td>
                    <td class="number">if inference.is_familiar() { { sample.likely_tasks().count() } } else { { "–" } }</td>
                    <td>{ badge(inference) }</td>
                }
            </>
        }
    });
    let ids: Vec<String> = outcome.answers.iter().map(|answer| answer.id.clone()).collect();
    let actions = html! {
        if !analysis.read_only {
            <button onclick={edit_once(&session, move || Edit::Move(Shelf::Queries, ids.clone()))}>{ "Move all to the library" }</button>
            <button onclick={edit_once(&session, || Edit::Clear(Shelf::Queries))}>{ "Remove all" }</button>
        }
    };
    html! {
        <>
            if outcome.answers.len() > 1 {
                <Card title="New samples" {actions}>
                    <Table label="New samples" rows={outcome.answers.len()} {row} page_size=8
                        columns={columns(if has_library { &titles } else { &titles[..4] })} />
                </Card>
            }
            <div class="stack answer" ref={answer}>
                if let Some(file) = (*file).clone() { <Whole file={Same(file)} chosen={id.clone()} {path} {onchoose} /> }
                <><Details key={id} {position} /></>
            </div>
        </>
    }
}
