//! Asks for the password of an archive.

use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::when;

#[derive(PartialEq, Properties)]
pub struct PasswordProps {
    /// Gets the password, or none if the user skips the archive.
    pub onsubmit: Callback<Option<String>>,
}

#[component]
pub fn Password(PasswordProps { onsubmit }: &PasswordProps) -> Html {
    let input = use_node_ref();
    use_effect_with(input.clone(), |input| drop(input.cast::<HtmlInputElement>().map(|input| input.focus())));
    let typed = input.clone();
    let unlock = onsubmit.reform(move |()| typed.cast::<HtmlInputElement>().map(|input| input.value()));
    let onkeydown = when(&unlock, |key: KeyboardEvent| (key.key() == "Enter").then_some(()));
    html! {
        <div class="notice row">
            <label class="row">{ "Password of the archive" }<input ref={input} type="password" autocomplete="off" {onkeydown} /></label>
            <button class="primary" onclick={unlock.reform(|_| ())}>{ "Unlock" }</button>
            <button onclick={onsubmit.reform(|_| None)}>{ "Skip" }</button>
        </div>
    }
}
