//! Finds versions by name, and strings, APIs and functions in the history.

use std::rc::Rc;

use stemma::{
    analysis::lineage::{Occurrence, Trace},
    export::Choice,
    text::{counted, printable, shorten},
};
use yew::prelude::*;

use super::{
    Props,
    answer::{use_in_view, use_job},
    titles,
};
use crate::{
    session::use_session,
    widgets::{Card, Table, Text},
};

/// How many versions a match names for appearing, and for disappearing.
const MOST_NAMED: usize = 3;
const LONGEST_TEXT: usize = 120;

/// The search box. `found` has the versions that its text names. Enter goes to the next, or else searches the code.
pub fn field(props: &Props, found: &[usize]) -> Html {
    let text = props.search.trim().to_owned();
    let turn = found.iter().position(|&version| props.chosen == Some(Choice::Version(version)));
    let next = found.get(turn.map_or(0, |turn| (turn + 1) % found.len())).map(|&version| Choice::Version(version));
    let tally = (!found.is_empty()).then(|| counted(found.len(), "version", "versions"));
    let can_trace = !text.is_empty() && !props.study.0.samples.is_empty();
    let (traced, on_choose) = (props.traced.setter(), props.on_choose.clone());
    let trace = Callback::from(move |()| traced.set(Some(text.clone()).filter(|_| can_trace)));
    let onenter = if next.is_some() { on_choose.reform(move |()| next) } else { trace.clone() };
    html! {
        <>
            <Text label="Find a name, hash, string, API or function" value={(*props.search).clone()}
                onchange={props.search.setter().to_callback()} {onenter} live=true is_bare=true />
            if can_trace {
                <button onclick={trace.reform(drop)}>{ "Search the code" }</button>
            }
            <span class="muted" aria-live="polite">{ tally }</span>
        </>
    }
}

#[component]
pub fn Results(props: &Props) -> Html {
    let (session, top) = (use_session(), use_in_view((*props.traced).clone()));
    let (wanted, Props { shown, study, .. }) = ((*props.traced).clone(), props.clone());
    let found = use_job((wanted.clone(), props.evidence()), move || Trace::new(&study.0, &shown.0.tree, &wanted?));
    let (marked, first) =
        (props.marked.setter(), found.as_ref().ok().and_then(|found| found.occurrences.first().cloned()));
    use_effect_with(first, move |first| marked.set(first.clone().map(Rc::new)));
    let Some(wanted) = &*props.traced else { return Html::default() };

    let traced = props.traced.setter();
    let actions =
        html! { <button aria-label="Close the search" onclick={move |_| traced.set(None)}>{ "Close" }</button> };
    let content = match found {
        Err(unanswered) => unanswered.view(&session, "Searching every version."),
        Ok(found) if found.occurrences.is_empty() => {
            html! { <p>{ "No version has such a string, API or function." }</p> }
        }
        Ok(found) => {
            let (rows, is_cut, props) = (found.occurrences.len(), found.is_cut, props.clone());
            let row = Callback::from(move |row: usize| occurrence(&props, &found.occurrences[row]));
            html! {
                <>
                    <Table key={wanted.clone()} label="Matches" columns={titles(&["Match", "Appears in", "Disappears in"])} {rows} {row} page_size={6} />
                    if is_cut { <p class="muted">{ "These are the shortest matches. Type more to see others." }</p> }
                </>
            }
        }
    };
    html! { <div ref={top}><Card title={format!("Where “{}” is", shorten(wanted, 30))} {actions}>{ content }</Card></div> }
}

fn occurrence(props: &Props, it: &Occurrence) -> Html {
    let (marked, chosen) = (props.marked.setter(), Rc::new(it.clone()));
    let is_marked = props.marked.as_deref() == Some(it);
    let versions = |all: &[usize]| {
        let more = all.len().checked_sub(MOST_NAMED).filter(|&more| more > 0).map(|more| format!("and {more} more"));
        html! { <td>{ for all.iter().take(MOST_NAMED).map(|&it| html! { <div>{ props.name(it) }</div> }) }{ more }</td> }
    };
    html! {
        <>
            <td class="attribute">
                <button class="link match" aria-pressed={is_marked.to_string()} title={printable(&it.text).into_owned()}
                    onclick={move |_| marked.set(Some(Rc::clone(&chosen)))}><code>{ shorten(&it.text, LONGEST_TEXT) }</code></button>
                <div class="muted">{ format!("{}, in {}", it.view.title(), counted(it.holders.len(), "version", "versions")) }</div>
            </td>
            { versions(&it.appears) }{ versions(&it.disappears) }
        </>
    }
}
