//! The questions about order whose answers would settle most.

use stemma::{
    analysis::{Study, discover::Edit},
    beliefs::{Claim, Statement},
    discovery::Question,
};
use yew::prelude::*;

use super::{Pair, Shared, editing};
use crate::{
    session::use_session,
    widgets::{Card, once},
};

/// One question, with a button for each answer. An answer is the earlier variable and the later.
pub fn question(names: &[String], question: &Question, disabled: bool, on_answer: &Callback<(usize, usize)>) -> Html {
    let button = |earlier: usize, later: usize| {
        // The next question may appear under the pointer, and a double click must not answer it.
        let onclick = once(&on_answer.reform(move |()| (earlier, later)));
        html! { <button {disabled} {onclick}>{ format!("{} before {}", names[earlier], names[later]) }</button> }
    };
    // The order of the buttons does not give away which way the data lean.
    let (one, other) = (question.first.min(question.second), question.first.max(question.second));
    html! {
        <>
            { button(one, other) }
            { button(other, one) }
            <small class="grow">{ format!("Settles about {:.1} directions", question.bits) }</small>
        </>
    }
}

#[component]
pub(super) fn Questions() -> Html {
    let session = use_session();
    let analysis = session.analysis();
    let study = &analysis.discover;
    let passed = use_state_eq(Vec::<Pair>::new);
    let ranked = use_memo(Shared::result(&study.result), |result| {
        result
            .0
            .as_ref()
            .filter(|result| result.posterior.converged)
            .map(|result| result.questions())
            .unwrap_or_default()
    });
    let Some(result) = study.result.as_ref().filter(|_| !analysis.read_only) else { return Html::default() };
    let names = result.posterior.names.clone();
    let pair =
        |asked: &Question| (names[asked.first.min(asked.second)].clone(), names[asked.first.max(asked.second)].clone());
    let open = ranked.iter().filter(|asked| !passed.contains(&pair(asked))).take(Question::USUAL).collect::<Vec<_>>();
    if open.is_empty() {
        return Html::default();
    }
    let on_answer = {
        let names = names.clone();
        editing(&session, move |_, (earlier, later): (usize, usize)| {
            Edit::State(Statement::new(&names[earlier], &names[later], Claim::Before))
        })
    };
    let row = |asked: &Question| {
        let (passed, pair) = (passed.clone(), pair(asked));
        let onclick = once(&Callback::from(move |()| passed.set([&passed[..], std::slice::from_ref(&pair)].concat())));
        html! {
            <li class="row">
                { question(&names, asked, !study.is_current(), &on_answer) }
                <button class="small" {onclick}>{ "I do not know" }</button>
            </li>
        }
    };
    html! {
        <Card title="What should I ask next?">
            <small>{ "Which comes first? An answer holds in every graph. Take it back under Beliefs, or undo it." }</small>
            <ol class="plain questions">{ for open.into_iter().map(row) }</ol>
        </Card>
    }
}
