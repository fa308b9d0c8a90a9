//! What is searched for, and in.

use stemma::{
    analysis::lineage::search::{Inquiry, SavedCase},
    text::{counted, printable, shorten},
};
use yew::prelude::*;

use super::Answered;
use crate::{
    same::Same,
    session::use_session,
    widgets::{Card, FileButton, once},
};

/// The most characters of a line on what a case holds.
const LONGEST_CONTENTS: usize = 90;

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub inquiry: Same<Inquiry>,
    pub open_case: Option<usize>,
    pub answered: Option<Answered>,
}

#[component]
pub(super) fn Inputs(Props { inquiry: Same(inquiry), open_case, answered }: &Props) -> Html {
    let session = use_session();
    let entry = |(index, case): (usize, &SavedCase)| {
        let name = printable(&case.name).into_owned();
        let gap = answered.as_ref().and_then(|answered| answered.findings.cases[index].gap);
        let (opened, removed) = (case.clone(), case.clone());
        let open = session.callback(move |session, ()| session.place(Some(opened.clone()), Vec::new()));
        let remove = session.callback(move |session, ()| {
            if !session.is_unsaved(&removed)
                || gloo::dialogs::confirm("No file holds this work. Remove it all the same?")
            {
                session.change_inquiry(|inquiry| inquiry.cases.retain(|case| *case != removed));
            }
        });
        html! {
            <li>
                <div class="row">
                    <strong class="grow">{ &name }</strong>
                    if session.is_unsaved(case) { <span class="badge warn">{ "not saved" }</span> }
                    if *open_case != Some(index) {
                        <button class="small" aria-label={format!("Open {name}")} onclick={once(&open)}>{ "Open" }</button>
                        <button class="small" aria-label={format!("Remove {name}")} onclick={once(&remove)}>{ "Remove" }</button>
                    }
                </div>
                <div class="muted">{ shorten(&case.contents, LONGEST_CONTENTS) }</div>
                if let Some(gap) = gap { <p class="notice warn">{ gap.sentence() }</p> }
            </li>
        }
    };
    let clear = session.callback(|session, _| session.change_inquiry(|inquiry| inquiry.samples.clear()));
    html! {
        <div class="stack">
            <Card title="New samples" actions={html! { <FileButton label="Add samples" /> }}>
                <div class="row">
                    <span class="muted grow">{ counted(inquiry.samples.len(), "file", "files") }</span>
                    if !inquiry.samples.is_empty() { <button class="small" onclick={clear}>{ "Remove all samples" }</button> }
                </div>
            </Card>
            <Card title="Cases" actions={html! { <FileButton label="Add cases" /> }}>
                if inquiry.cases.is_empty() {
                    <p class="muted">{ "None yet." }</p>
                } else {
                    <ul class="plain stack cases" aria-label="Cases">{ for inquiry.cases.iter().enumerate().map(entry) }</ul>
                }
            </Card>
        </div>
    }
}
