//! The new samples, and the answer for the chosen one.

use stemma::{
    analysis::identify::{Edit, Placement, Shelf},
    behaviour::summary,
    identify::{Answer, Familiarity},
    workspace::Destination,
};
use yew::prelude::*;

use super::{answer::Details, columns, editing};
use crate::{
    session::use_session,
    widgets::{Card, FileButton, Meter, Table},
};

pub fn badge(answer: &Answer) -> Html {
    let tone = if answer.familiarity == Familiarity::Familiar { "good" } else { "warn" };
    html! { <span class={classes!("badge", tone)}>{ answer.familiarity.title() }</span> }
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
    let position = outcome.answers.iter().position(|answer| Some(&answer.id) == chosen.as_ref()).unwrap_or(0);
    let (listed, threshold, has_library) = (outcome.clone(), study.settings.threshold, outcome.library_size > 0);
    let titles = [
        "Sample",
        "Likeliest role",
        "Behaviours",
        "Stated tasks",
        "Inferred family",
        "Probability",
        "Inferred tasks",
        "Against the library",
    ];
    let row = Callback::from(move |index: usize| {
        let answer = &listed.answers[index];
        let role = summary::leading(&answer.roles);
        let best = listed.likely_families(answer, 0.0).first().copied();
        let (chosen, id) = (chosen.clone(), answer.id.clone());
        html! {
            <>
                <td><button class="name" aria-pressed={(index == position).to_string()} onclick={move |_| chosen.set(Some(id.clone()))}>{ &answer.id }</button></td>
                <td>{ role.map_or("–".to_owned(), |role| format!("{} {:.2}", role.name, role.probability)) }</td>
                <td class="number">{ answer.observations().findings().count() }</td>
                <td class="number">{ answer.stated_tasks.len() }</td>
                if has_library {
                    <td>{ best.map_or("–", |(family, _)| family) }</td>
                    <td>if let Some((_, value)) = best { <Meter {value} /> }</td>
                    <td class="number">if answer.is_unfamiliar() { { "–" } } else { { listed.likely_tasks(answer, threshold).len() } }</td>
                    <td>{ badge(answer) }</td>
                }
            </>
        }
    });
    let ids: Vec<String> = outcome.answers.iter().map(|answer| answer.id.clone()).collect();
    let actions = html! {
        if !analysis.read_only {
            <button onclick={editing(&session, move |_| Edit::Move(Shelf::Queries, ids.clone()))}>{ "Move all to the library" }</button>
            <button onclick={editing(&session, |_| Edit::Clear(Shelf::Queries))}>{ "Remove all" }</button>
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
            <Details key={outcome.answers[position].id.clone()} {position} />
        </>
    }
}
