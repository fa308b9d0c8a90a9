//! The result in a sentence, its families, and the samples that are in none.

use itertools::Itertools;
use stemma::{
    analysis::lineage::shown::Family,
    export::Choice,
    text::{counted, shorten},
};
use yew::prelude::*;

use super::Props;
use crate::widgets::Card;

/// The history has them all.
const MOST_LISTED: usize = 8;
const LONGEST_NAME: usize = 32;

#[component]
pub fn Families(props: &Props) -> Html {
    let (shown, result) = (props.shown(), props.result());
    let is_whole = use_state_eq(|| false);
    let (summary, families) = (use_memo(props.shown.clone(), |_| result.summary()), &shown.families);
    let unplaced = result.versions.iter().positions(|version| version.family.is_none()).collect_vec();
    let most = if *is_whole { usize::MAX } else { MOST_LISTED };
    let family = |Family { name, versions, .. }: &Family| {
        let (size, choice) =
            (format!(" {}", counted(versions.len(), "version", "versions")), Choice::Family(versions[0]));
        let onclick = props.on_choose.reform(move |_| Some(choice));
        html! { <li><button class="name" {onclick}>{ shorten(name, LONGEST_NAME) }</button><span class="muted">{ size }</span></li> }
    };
    let stray = |&version: &usize| html! { <li>{ props.name(version) }<span class="muted">{ " " }{ result.why_unplaced(version) }</span></li> };
    html! {
        <Card title="Families">
            <p>{ &*summary }</p>
            <ul class="plain">{ for families.iter().take(most).map(family) }</ul>
            if !unplaced.is_empty() {
                <h3>{ "Unplaced" }</h3>
                <ul class="plain">{ for unplaced.iter().take(most).map(stray) }</ul>
            }
            if families.len().max(unplaced.len()) > most {
                <button class="small" onclick={move |_| is_whole.set(true)}>{ "List them all" }</button>
            }
        </Card>
    }
}
