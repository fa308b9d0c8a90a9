//! The result in a sentence, its families, and the samples that are in none.

use itertools::Itertools;
use stemma::{export::Choice, text::counted};
use yew::prelude::*;

use super::Props;
use crate::{session::use_session, widgets::Card};

/// The history has them all.
const MOST_LISTED: usize = 8;

#[component]
pub fn Families(props: &Props) -> Html {
    let (study, result) = (use_session().analysis().lineage, &props.result.0);
    let is_whole = use_state_eq(|| false);
    let facts = use_memo(props.result.clone(), |_| (result.summary(), result.families()));
    let (summary, families) = &*facts;
    let unplaced = result.versions.iter().positions(|version| version.family.is_none()).collect_vec();
    let most = if *is_whole { usize::MAX } else { MOST_LISTED };
    let family = |family: &Vec<usize>| {
        let size = format!(" {}", counted(family.len(), "version", "versions"));
        html! { <li>{ props.link(&study.family_name(family[0]), Choice::Family(family[0])) }<span class="muted">{ size }</span></li> }
    };
    let stray = |&version: &usize| html! { <li>{ props.name(version) }<span class="muted">{ " " }{ result.why_unplaced(version) }</span></li> };
    html! {
        <Card title="Families">
            <p>{ summary }</p>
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
