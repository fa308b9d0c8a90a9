//! Alerts, remarks, and the questions that a drop leaves open.

use stemma::{
    analysis::Notice,
    import::{program::RAW_ARCHITECTURES, timestamp::Order},
    sample::platform::Architecture,
    text::printable,
    workspace::{Role, Taken},
};
use yew::prelude::*;

use crate::{
    session::{Session, use_session},
    widgets::Password,
};

/// A folder can hold thousands of files that are refused for one reason.
const MOST_SHOWN: usize = 200;

#[component]
pub fn Notices() -> Html {
    let session = use_session();
    let (mut failures, mut notes, mut can_undo) = (Vec::new(), Vec::new(), false);
    for notice in session.notices() {
        can_undo |= matches!(notice, Notice::Removed(_) | Notice::Replaced(_));
        match notice {
            Notice::Failure(message) => failures.push(message),
            Notice::Note(message) | Notice::Removed(message) | Notice::Replaced(message) => notes.push(message),
        }
    }
    let panel = |role: &'static str, messages: Vec<String>| {
        html! {
            if !messages.is_empty() {
                <div class={classes!("notice", (role == "alert").then_some("bad"))}>
                    <div {role} class="messages" tabindex="0">
                        { for messages.iter().take(MOST_SHOWN).map(|message| html! { <p>{ printable(message).into_owned() }</p> }) }
                        if messages.len() > MOST_SHOWN { <p>{ format!("and {} more", messages.len() - MOST_SHOWN) }</p> }
                    </div>
                    if can_undo && role == "status" {
                        <button onclick={session.callback(|session, _| session.undo())}>{ "Undo this" }</button>
                    }
                    <button onclick={session.callback(|session, _| session.clear_notices())}>{ "Dismiss" }</button>
                </div>
            }
        }
    };
    html! {
        <div class="notices">
            { panel("alert", failures) }
            if session.needs_password() { <Password onsubmit={session.callback(Session::unlock)} /> }
            if session.needs_date_order() { <DateOrder /> }
            if session.may_be_raw() { <RawCode /> }
            { panel("status", notes) }
            <Uses />
        </div>
    }
}

/// What the files of the last drop were taken for, with a button for each other use.
#[component]
fn Uses() -> Html {
    let session = use_session();
    let taken = session.taken();
    let line = |Taken { kind, text, alternatives }: Taken| {
        let button = |role: Role| {
            let onclick = session.callback(move |session, _| session.take_as(kind, role));
            html! { <button class="link" {onclick}>{ role.describe(kind) }</button> }
        };
        html! {
            <li>
                { printable(&text).into_owned() }{ "." }
                if !alternatives.is_empty() { <span class="muted">{ " Use instead as:" }</span> }
                { for alternatives.into_iter().map(button) }
            </li>
        }
    };
    html! {
        if !taken.is_empty() {
            <div class="notice uses" role="group" aria-label="What the files were taken for">
                <ul class="plain messages">{ for taken.into_iter().map(line) }</ul>
                <button class="small" aria-label="Hide what the files were taken for"
                    onclick={session.callback(|session, _| session.forget_drop())}>{ "Hide" }</button>
            </div>
        }
    }
}

#[component]
fn DateOrder() -> Html {
    let session = use_session();
    let choice = |title: &'static str, order: Option<Order>| {
        html! { <button onclick={session.callback(move |session, _| session.state_date_order(order))}>{ title }</button> }
    };
    html! {
        <div class="notice row" role="group" aria-label="The order of these dates">
            { "These dates are written as" }
            { for Order::ALL.map(|order| choice(order.title(), Some(order))) }
            { choice("Skip", None) }
        </div>
    }
}

#[component]
fn RawCode() -> Html {
    let session = use_session();
    let choice = |title: String, processor: Option<Architecture>| {
        html! { <button class="small" onclick={session.callback(move |session, _| session.state_processor(processor))}>{ title }</button> }
    };
    html! {
        <div class="notice row" role="group" aria-label="The processor of raw code">
            { "If this is raw code, such as shellcode, its processor is" }
            { for RAW_ARCHITECTURES.map(|architecture| choice(architecture.to_string(), Some(architecture))) }
            { choice("It is not code".to_owned(), None) }
        </div>
    }
}
