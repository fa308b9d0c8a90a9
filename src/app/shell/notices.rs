//! Alerts, remarks, and the questions that a drop leaves open.

use itertools::{Either, Itertools};
use stemma::{export::text::printable, import::timestamp::Order, workspace::Notice};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::{session::use_session, widgets::when};

/// A folder can hold thousands of files that are refused for one reason.
const MOST_SHOWN: usize = 200;

#[component]
pub fn Notices() -> Html {
    let session = use_session();
    let (failures, notes): (Vec<_>, Vec<_>) = session.notices().into_iter().partition_map(|notice| match notice {
        Notice::Failure(message) => Either::Left(message),
        Notice::Note(message) => Either::Right(message),
    });
    let panel = |role: &'static str, messages: Vec<String>| {
        html! {
            if !messages.is_empty() {
                <div class={classes!("notice", (role == "alert").then_some("bad"))}>
                    <div {role} class="messages" tabindex="0">
                        { for messages.iter().take(MOST_SHOWN).map(|message| html! { <p>{ printable(message).into_owned() }</p> }) }
                        if messages.len() > MOST_SHOWN { <p>{ format!("and {} more", messages.len() - MOST_SHOWN) }</p> }
                    </div>
                    <button onclick={session.callback(|session, _| session.clear_notices())}>{ "Dismiss" }</button>
                </div>
            }
        }
    };
    html! {
        <div class="notices">
            { panel("alert", failures) }
            if session.needs_password() { <Password /> }
            if session.needs_date_order() { <DateOrder /> }
            { panel("status", notes) }
        </div>
    }
}

#[component]
fn Password() -> Html {
    let session = use_session();
    let input = use_node_ref();
    use_effect_with(input.clone(), |input| drop(input.cast::<HtmlInputElement>().map(|input| input.focus())));
    let typed = input.clone();
    let unlock = session
        .callback(move |session, ()| session.unlock(typed.cast::<HtmlInputElement>().map(|input| input.value())));
    let onkeydown = when(&unlock, |key: KeyboardEvent| (key.key() == "Enter").then_some(()));
    html! {
        <div class="notice row">
            <label class="row">{ "Password of the archive" }<input ref={input} type="password" autocomplete="off" {onkeydown} /></label>
            <button class="primary" onclick={unlock.reform(|_| ())}>{ "Unlock" }</button>
            <button onclick={session.callback(|session, _| session.unlock(None))}>{ "Skip" }</button>
        </div>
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
