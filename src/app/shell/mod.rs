//! What surrounds the views: the header, the first screen, messages and progress.

mod activity;
mod exporting;
mod header;
mod home;
mod keeping;
mod notices;

use gloo::{
    events::{EventListener, EventListenerOptions},
    utils::window,
};
use stemma::analysis::Area;
use wasm_bindgen::JsCast;
use web_sys::{BeforeUnloadEvent, Element};
use yew::prelude::*;

use crate::{
    browser::{dropped_files, theme},
    discover, identify, lessons, lineage, network, search,
    session::{Page, Session, use_new_session},
};

#[component]
pub fn App() -> Html {
    let session = use_new_session();
    let is_dragging = use_state_eq(|| false);
    {
        let (session, is_dragging) = (session.clone(), is_dragging.setter());
        use_effect_with((), move |()| {
            session.resume();
            let listeners = listen(&session, is_dragging);
            move || drop(listeners)
        });
    }
    {
        let session = session.clone();
        use_effect(move || session.plan_autosave());
    }
    let page = Page::current();
    let view = match page {
        Page::Home => html! { <home::Home /> },
        Page::Study(Area::Lineage) => html! { <lineage::View /> },
        Page::Study(Area::Identify) => html! { <identify::View /> },
        Page::Study(Area::Discover) => html! { <discover::View /> },
        Page::Study(Area::Network) => html! { <network::View /> },
        Page::Search => html! { <search::View /> },
        Page::Lessons => html! { <lessons::View /> },
    };
    html! {
        <ContextProvider<Session> context={session.clone()}>
            <header::Header />
            <main aria-busy={session.is_busy().to_string()}>
                <activity::Activity />
                <notices::Notices />
                <activity::Standing />
                { view }
            </main>
            if *is_dragging {
                <div class="drop-veil"><p>{ "Drop files or folders. They stay on this machine." }</p></div>
            }
        </ContextProvider<Session>>
    }
}

fn listen(session: &Session, is_dragging: UseStateSetter<bool>) -> [EventListener; 8] {
    let on = |name: &'static str, act: fn(&Session, &UseStateSetter<bool>, &Event)| {
        let (session, is_dragging) = (session.clone(), is_dragging.clone());
        let options = EventListenerOptions::enable_prevent_default();
        EventListener::new_with_options(&window(), name, options, move |event| act(&session, &is_dragging, event))
    };
    [
        on("hashchange", |session, _, _| session.show(Page::current())),
        on("storage", |session, _, _| {
            theme::restore();
            session.check_storage();
        }),
        on("focus", |session, _, _| session.check_storage()),
        on("dragover", |_, is_dragging, event| {
            // Left alone, the browser would navigate to a dropped file or link.
            event.prevent_default();
            is_dragging.set(files_in(event).is_some());
        }),
        on("dragleave", |_, is_dragging, event| {
            if event.unchecked_ref::<DragEvent>().related_target().is_none() {
                is_dragging.set(false);
            }
        }),
        on("drop", |session, is_dragging, event| {
            let is_taken = event.default_prevented();
            event.prevent_default();
            is_dragging.set(false);
            if let Some(transfer) = files_in(event).filter(|_| !is_taken) {
                session.open_when_listed(dropped_files(&transfer), Page::current().destination());
            }
        }),
        on("keydown", |session, _, event| event.dyn_ref().into_iter().for_each(|key| shortcut(session, key))),
        on("beforeunload", |session, _, event| {
            if session.has_unsaved_work() {
                event.prevent_default();
                event.unchecked_ref::<BeforeUnloadEvent>().set_return_value("unsaved");
            }
        }),
    ]
}

fn files_in(event: &Event) -> Option<web_sys::DataTransfer> {
    event.unchecked_ref::<DragEvent>().data_transfer().filter(|transfer| transfer.types().includes(&"Files".into(), 0))
}

fn shortcut(session: &Session, event: &KeyboardEvent) {
    if !(event.ctrl_key() || event.meta_key()) || event.alt_key() {
        return;
    }
    let typed_in = "textarea, input[type=text], input[type=search], input[type=number], input[type=password]";
    let is_typing = event.target_dyn_into::<Element>().is_some_and(|target| target.matches(typed_in) == Ok(true));
    match (event.key().to_lowercase().as_str(), event.shift_key()) {
        ("s", false) => session.save(),
        ("enter", false) => activity::run(session),
        ("z", false) if !is_typing && session.can_undo() => session.undo(),
        ("z", true) | ("y", false) if !is_typing && session.can_redo() => session.redo(),
        _ => return,
    }
    event.prevent_default();
}
