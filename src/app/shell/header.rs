//! The views, and what is done to a whole analysis.

use stemma::{analysis::Area, workspace::Edit};
use yew::prelude::*;

use super::{
    exporting::{ExportDialog, SharingDialog},
    keeping::{AutosaveDialog, NotesDialog},
};
use crate::{
    browser::theme,
    session::{Page, autosave, use_session},
    widgets::FileButton,
};

#[derive(Clone, Copy, PartialEq)]
enum Open {
    Sharing,
    Export,
    Notes,
    Autosave,
}

#[component]
pub fn Header() -> Html {
    let session = use_session();
    let analysis = session.analysis();
    let is_empty = analysis.is_empty();
    let has_result = Area::ALL.into_iter().any(|area| analysis.has_result(area));
    let dialog = use_state(|| None);
    let set = |which: Option<Open>| {
        let dialog = dialog.clone();
        Callback::from(move |()| dialog.set(which))
    };
    let open = |which| set(Some(which)).reform(|_: MouseEvent| ());
    let link = |page: Page| {
        html! { <a href={page.fragment()} aria-current={(page == Page::current()).then_some("page")}>{ page.title() }</a> }
    };
    let start_afresh = session.callback(|session, _| {
        session.clear_notices();
        session.edit(Edit::New);
    });
    let autosave = match autosave::is_on() {
        false => "Autosave: off",
        true if session.is_autosaved() => "Autosave: on",
        true => "Autosave: due",
    };
    html! {
        <header>
            <a class="brand" href={Page::Home.fragment()}>
                <svg viewBox="0 0 24 24" aria-hidden="true">
                    <path d="M12 4 6 12l6 8m0-16 6 8" /><circle cx="12" cy="4" r="3" /><circle cx="6" cy="12" r="3" />
                    <circle cx="18" cy="12" r="3" /><circle cx="12" cy="20" r="3" />
                </svg>
                { "Stemma" }
            </a>
            <nav aria-label="Views">{ for Page::tabs().map(link) }</nav>
            <div class="row tools">
                <FileButton label="Open files" />
                <button title="Ctrl+S" disabled={is_empty} onclick={session.callback(|session, _| session.save())}>
                    { "Save analysis" }
                </button>
                <button disabled={!has_result} onclick={open(Open::Sharing)}>{ "Export for sharing" }</button>
                <button disabled={!has_result} onclick={open(Open::Export)}>{ "Other exports" }</button>
                <button class="quiet" disabled={is_empty} onclick={start_afresh}>{ "New" }</button>
                <button class="quiet" onclick={open(Open::Notes)}>{ "Notes" }</button>
                <button class="quiet" onclick={open(Open::Autosave)}>{ autosave }</button>
                <button class="quiet" aria-label="Switch between light and dark" title="Light or dark" onclick={|_| theme::switch()}>
                    <svg viewBox="0 0 16 16" aria-hidden="true"><circle cx="8" cy="8" r="6.5" /><path d="M8 1.5a6.5 6.5 0 0 0 0 13z" /></svg>
                </button>
            </div>
            { match *dialog {
                Some(Open::Sharing) => html! { <SharingDialog onclose={set(None)} /> },
                Some(Open::Export) => html! { <ExportDialog onclose={set(None)} /> },
                Some(Open::Notes) => html! { <NotesDialog onclose={set(None)} /> },
                Some(Open::Autosave) => html! { <AutosaveDialog onclose={set(None)} /> },
                None => Html::default(),
            } }
        </header>
    }
}
