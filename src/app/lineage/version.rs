//! What is known of the chosen version.

use itertools::Itertools;
use stemma::{
    analysis::lineage::{
        UNSCREENED,
        shown::{File, Hash},
    },
    sample::Mark,
    text::{printable, short_names},
};
use yew::prelude::*;

use super::{Props, behaviours, files::LONGEST_ID};
use crate::widgets::Meter;

const MOST_PARENTS: usize = 6;
const MOST_FILES: usize = 24;

pub fn about(props: &Props, index: usize) -> Html {
    let (study, result, version) = (&props.study.0, props.result(), &props.shown().versions[index]);
    let node = &result.versions[index];
    let tasks = study.tasks.get(index);
    html! {
        <>
            if let Some(label) = &node.label {
                <p>{ format!("It states version {label}.") }</p>
            }
            if !node.platforms.is_empty() {
                <p>{ node.platforms.iter().join(", ") }</p>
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
            <h3>{ format!("Files ({})", version.files.len()) }</h3>
            <ul class="plain">{ for version.files.iter().take(MOST_FILES).map(file) }</ul>
            if version.files.len() > MOST_FILES {
                <p class="muted">{ "The others are under Files." }</p>
            }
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

fn file(File { name, format, platform, standing, marks, hashes, .. }: &File) -> Html {
    let platform = platform.map(|platform| platform.to_string());
    let facts =
        platform.iter().chain([format, standing]).map(String::as_str).chain(marks.iter().map(|mark| mark.title()));
    let hash = |Hash { algorithm, digits }: &Hash| html! { <><dt>{ algorithm.name() }</dt><dd><code>{ digits }</code></dd></> };
    html! {
        <li>
            <span title={printable(name).into_owned()}>{ short_names([name.as_str()], LONGEST_ID).concat() }</span>
            <div class="muted">{ printable(&{ facts }.join(", ")).into_owned() }</div>
            <dl class="facts hashes">{ for hashes.iter().map(hash) }</dl>
        </li>
    }
}

fn explanation(mark: Mark) -> &'static str {
    match mark {
        Mark::Dump => "A dump from memory. It is read as the file on disk would be, but has no overlay.",
        Mark::CutShort => "This file is cut short. What lies past the cut is unknown, and does not count as removed.",
        Mark::Unpacked => "It was packed with UPX. Stemma unpacked it without running it, and read the program inside.",
    }
}

fn parents(props: &Props, child: usize) -> Html {
    let (result, estimate) = (props.result(), props.shown().estimate());
    let likely = estimate.parents(child).into_iter().take(MOST_PARENTS).filter(|edge| edge.probability >= 0.005);
    let borrowing = result.borrowings.iter().find(|borrowing| borrowing.to == child);
    html! {
        <>
            <h3>{ "Likely parents" }</h3>
            <ul class="plain">
                { for likely.map(|edge| html! {
                    <li>{ props.parent(edge.from, child) }<Meter value={edge.probability} /></li>
                }) }
                <li>{ "None among these samples" }<Meter value={estimate.no_parent[child]} /></li>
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
