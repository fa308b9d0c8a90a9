//! The selected version or edge.

use itertools::Itertools;
use stemma::{
    analysis::lineage::Edit,
    beliefs::{Claim, Statement},
    figure::{Selection, number},
    sample::Mark,
};
use yew::prelude::*;

use super::{Props, edit_button};
use crate::{
    session::{Session, use_session},
    widgets::{Card, Meter},
};

/// How many parents or files are listed.
const MOST_LISTED: usize = 6;

#[component]
pub fn Detail(props: &Props) -> Html {
    let session = use_session();
    let actions = html! { <button onclick={props.on_select.reform(|_| None)}>{ "Close" }</button> };
    match props.selected {
        Some(Selection::Node(node)) => {
            html! { <Card title="Version" {actions}>{ version(&session, props, node) }</Card> }
        }
        Some(Selection::Edge(from, to)) => {
            html! { <Card title="Edge" {actions}>{ edge(&session, props, from, to) }</Card> }
        }
        None => {
            html! { <p class="muted">{ "Choose an edge to see what the child gained and lost, or a version to see its likely parents." }</p> }
        }
    }
}

fn version(session: &Session, props: &Props, index: usize) -> Html {
    let (study, result) = (session.analysis().lineage, &props.result.0);
    let node = &result.versions[index];
    let files = node.files.iter().take(MOST_LISTED).map(|&file| &result.files[file]);
    let tasks = study.tasks.get(index);
    html! {
        <>
            <strong>{ &node.name }</strong>
            if let Some(label) = &node.label {
                <p>{ format!("It states version {label}.") }</p>
            }
            if !node.platforms.is_empty() {
                <p>{ node.platforms.join(", ") }</p>
            }
            if let Some(date) = node.date {
                <p>{ format!("{} ({})", date.text(), date.source.title()) }</p>
            }
            if let Some(cause) = result.suspicion(index) {
                <p class="notice warn">{ format!("This date is suspect: {cause}.") }</p>
            }
            if let Some(flag) = node.flag_titles().next() {
                <p class="notice warn">{ format!("Flagged as {flag}: its machine code is a stub, and is left out.") }</p>
            }
            { for node.marks.iter().map(|&mark| html! { <p class="notice">{ explanation(mark) }</p> }) }
            if !node.hidden.is_empty() {
                <p class="notice">{ format!("Hidden or scrambled, to judge by its relatives, and so left out: {}.", node.hidden.iter().map(|view| view.title().to_lowercase()).join(", ")) }</p>
            }
            if node.family.is_none() {
                <p>{ "No chosen view tells anything of it. A sandbox report or a trace can place it." }</p>
            } else {
                { parents(props, index) }
            }
            <h3>{ format!("Files ({})", node.files.len()) }</h3>
            <ul class="plain">
                { for files.map(|file| html! { <li>{ &file.id }<span class="muted">{ format!(" {}, {}", file.format, file.standing()) }</span></li> }) }
            </ul>
            if let Some(None) = tasks {
                <p>{ "It is unfamiliar to the library, so no task is inferred for it." }</p>
            }
            if let Some(Some(tasks @ [_, ..])) = tasks.map(Option::as_deref) {
                <h3>{ if study.has_unscreened_tasks { "Stored tasks" } else { "Likely tasks" } }</h3>
                if study.has_unscreened_tasks { <p class="notice warn">{ stemma::analysis::lineage::UNSCREENED }</p> }
                <ul class="plain">{ for tasks.iter().map(|(task, value)| html! { <li>{ task }<Meter value={*value} /></li> }) }</ul>
            }
        </>
    }
}

fn explanation(mark: Mark) -> &'static str {
    match mark {
        Mark::Dump => "A dump from memory. It is read as the file on disk would be, but has no overlay.",
        Mark::CutShort => "This file is cut short. A view that is mostly missing counts as unknown.",
        Mark::Unpacked => "It was packed with UPX. Stemma unpacked it without running it, and read the program inside.",
    }
}

fn parents(props: &Props, child: usize) -> Html {
    let result = &props.result.0;
    let likely = result.estimate.parents(child).into_iter().take(MOST_LISTED).filter(|edge| edge.probability >= 0.005);
    let borrowing = result.borrowings.iter().find(|borrowing| borrowing.to == child);
    html! {
        <>
            <h3>{ "Likely parents" }</h3>
            <ul class="plain">
                { for likely.map(|edge| html! {
                    <li>{ props.link(&result.versions[edge.from].name, Selection::Edge(edge.from, child)) }<Meter value={edge.probability} /></li>
                }) }
                <li>{ "None among these samples" }<Meter value={result.estimate.no_parent[child]} /></li>
            </ul>
            if let Some(it) = borrowing {
                <p>
                    { format!("Borrowed: of the {} {} that it gained, {} were already in ", it.gained, it.view.title().to_lowercase(), it.borrowed) }
                    { props.name(it.from) }{ ", which is not its ancestor. A backport or the same new compiler has that effect too." }
                </p>
            }
        </>
    }
}

fn edge(session: &Session, props: &Props, from: usize, to: usize) -> Html {
    let (analysis, result) = (session.analysis(), &props.result.0);
    let (probability, error) = result.estimate.edge(from, to).map_or((0.0, 0.0), |edge| (edge.probability, edge.error));
    let without =
        result.without_prior.as_ref().map(|estimate| estimate.edge(from, to).map_or(0.0, |edge| edge.probability));
    let say = |claim| Statement::new(result.key_of(from), result.key_of(to), claim);
    let statements = &analysis.lineage.setup.priors.statements;
    let said = |claim| {
        let Statement { from, to, .. } = say(claim);
        statements.iter().position(|said| (&said.from, &said.to, said.claim) == (&from, &to, claim))
    };
    let verdict = [(Claim::Require, "confirmed"), (Claim::Forbid, "rejected")];
    let verdict = verdict.into_iter().find_map(|(claim, word)| Some((said(claim)?, word)));
    let new_tasks = analysis.lineage.new_tasks(from, to);
    html! {
        <>
            <p>{ props.name(from) }{ " → " }{ props.name(to) }</p>
            <p>
                <strong>{ format!("Probability {}", number(probability)) }</strong>
                { (error >= 0.005).then(|| format!(" ± {}", number(error))) }
                { without.map(|without| format!(", and {} without the prior", number(without))) }
            </p>
            { for result.grounds(from, to).into_iter().map(|ground| html! { <p>{ ground }</p> }) }
            if let Some(note) = result.reading_note(from, to) {
                <p class="notice">{ note }</p>
            }
            if !new_tasks.is_empty() {
                <p>{ format!("Tasks that appear here: {}", new_tasks.join(", ")) }</p>
            }
            if !analysis.read_only {
                <div class="row">
                    if let Some((index, word)) = verdict {
                        <span>{ format!("You {word} it.") }</span>
                        { edit_button(session, "Take back", Edit::Retract(index)) }
                    } else {
                        { edit_button(session, "Confirm", Edit::State(say(Claim::Require))) }
                        { edit_button(session, "Reject", Edit::State(say(Claim::Forbid))) }
                    }
                </div>
            }
            { parents(props, to) }
        </>
    }
}
