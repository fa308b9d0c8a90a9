//! The user's notes, and autosave.

use stemma::{text::printable, workspace::Edit};
use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use crate::{
    session::{autosave, use_session},
    widgets::{Card, Dialog},
};

#[derive(PartialEq, Properties)]
pub struct Closable {
    pub onclose: Callback<()>,
}

#[component]
pub fn NotesDialog(props: &Closable) -> Html {
    let session = use_session();
    let analysis = session.analysis();
    {
        // A paragraph must not push all else out of the history.
        let session = session.clone();
        use_effect_with((), move |()| {
            session.hold(true);
            move || session.hold(false)
        });
    }
    let oninput = session.callback(|session, event: InputEvent| {
        session.edit(Edit::Notes(event.target_unchecked_into::<HtmlTextAreaElement>().value()));
    });
    html! {
        <Dialog title="Notes" onclose={&props.onclose}>
            <p class="muted">{ "Notes are saved with the analysis. They go into an export only when you tick them." }</p>
            <textarea aria-label="Notes" rows="12" spellcheck="false" autocomplete="off" readonly={analysis.read_only} value={analysis.notes} {oninput} />
        </Dialog>
    }
}

fn erase(session: &crate::session::Session) {
    if gloo::dialogs::confirm("Erase all work that Stemma has stored in this browser? Undo cannot bring it back.") {
        session.erase_storage();
    }
}

#[component]
pub fn AutosaveDialog(props: &Closable) -> Html {
    let session = use_session();
    let then_close = |act: fn(&crate::session::Session)| {
        let onclose = props.onclose.clone();
        session.callback(move |session, _: MouseEvent| {
            act(session);
            onclose.emit(());
        })
    };
    html! {
        <Dialog title="Autosave" onclose={&props.onclose}>
            <p>
                { "Autosave keeps your work in this browser, so that it survives a reload or a crash. It holds what a saved \
                   analysis holds: tables, the attributes of samples, results and notes, but never a sample's bytes." }
            </p>
            <p>
                <strong>{ "Other pages opened from this disk may be able to read it. " }</strong>
                { "Leave it off on a shared machine, or if you open HTML files that you do not trust." }
            </p>
            <div class="row">
                if !autosave::is_on() {
                    <button class="primary" onclick={then_close(|session| session.start_autosave())}>{ "Turn autosave on" }</button>
                }
                <button onclick={then_close(erase)}>{ "Erase all stored work" }</button>
            </div>
        </Dialog>
    }
}

/// Kept work, of this tab and of others.
#[component]
pub fn KeptWork() -> Html {
    let session = use_session();
    let records = session.autosaved_elsewhere();
    let row = |record: autosave::Record| {
        let time =
            js_sys::Date::new(&record.time.into()).to_locale_string("default", &wasm_bindgen::JsValue::UNDEFINED);
        let (key, title) = (record.key.clone(), format!("{} ({time})", printable(&record.summary)));
        let question = format!("Discard this work? Undo cannot bring it back.\n\n{title}");
        let discard = session.callback(move |session, _| {
            if gloo::dialogs::confirm(&question) {
                session.discard(key.clone());
            }
        });
        html! {
            <li class="row">
                <span class="grow">{ title }</span>
                <button onclick={session.callback(move |session, _| session.restore(&record))}>{ "Restore" }</button>
                <button onclick={discard}>{ "Discard" }</button>
            </li>
        }
    };
    html! {
        if !records.is_empty() {
            <Card title="Autosaved work"><ul class="plain stack">{ for records.into_iter().map(row) }</ul></Card>
        }
    }
}
