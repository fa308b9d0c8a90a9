//! What is known of the chosen version.

use itertools::Itertools;
use stemma::{analysis::lineage::UNSCREENED, sample::Mark};
use yew::prelude::*;

use super::{Props, behaviours};
use crate::{session::Session, widgets::Meter};

/// How many parents or files are listed.
const MOST_LISTED: usize = 6;

pub fn about(session: &Session, props: &Props, index: usize) -> Html {
    let (study, result) = (session.analysis().lineage, &props.result.0);
    let node = &result.versions[index];
    let file = |&index: &usize| {
        let (file, hashes) = (&result.files[index], study.hashes_of(index).into_iter());
        html! {
            <li>
                { &file.id }<span class="muted">{ format!(" {}, {}", file.format, file.standing()) }</span>
                { for hashes.map(|hash| html! { <div><code class="muted">{ hash }</code></div> }) }
            </li>
        }
    };
    let tasks = study.tasks.get(index);
    html! {
        <>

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
            if let Some(cause) = result.why_unplaced(index) {
                <p>{ format!("It is unplaced: {cause}.") }</p>
            } else {
                { parents(props, index) }
            }
            { behaviours::of_version(props, index) }
            <h3>{ format!("Files ({})", node.files.len()) }</h3>
            <ul class="plain">
                { for node.files.iter().take(MOST_LISTED).map(file) }
            </ul>
            if let Some(None) = tasks {
                <p>{ "It is unfamiliar to the library, so no task is inferred for it." }</p>
            }
            if let Some(Some(tasks @ [_, ..])) = tasks.map(Option::as_deref) {
                <h3>{ if study.has_unscreened_tasks { "Stored tasks" } else { "Likely tasks" } }</h3>
                if study.has_unscreened_tasks { <p class="notice warn">{ UNSCREENED }</p> }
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
    let likely = props.estimate().parents(child).into_iter().take(MOST_LISTED).filter(|edge| edge.probability >= 0.005);
    let borrowing = result.borrowings.iter().find(|borrowing| borrowing.to == child);
    html! {
        <>
            <h3>{ "Likely parents" }</h3>
            <ul class="plain">
                { for likely.map(|edge| html! {
                    <li>{ props.parent(edge.from, child) }<Meter value={edge.probability} /></li>
                }) }
                <li>{ "None among these samples" }<Meter value={props.estimate().no_parent[child]} /></li>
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
