//! The lessons view. Its whole state is in the address, so any moment of a lesson has a link.

mod asking;
mod clinic;
mod controls;
mod experiment;
mod learning;

use std::cell::RefCell;

use gloo::{
    events::{EventListener, EventListenerOptions},
    utils::{history, window},
};
use stemma::lessons::{Lesson, Place};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::Element;
use yew::prelude::*;

use crate::{session::Page, widgets::Tabs};

/// What each lesson's component gets.
#[derive(PartialEq, Properties)]
pub struct Props {
    place: Place,
    go: Callback<Place>,
}

impl Props {
    /// A callback that changes one setting.
    fn set<T>(&self, change: impl Fn(&mut Place, T) + 'static) -> Callback<T> {
        let place = self.place.clone();
        self.go.reform(move |value| {
            let mut place = place.clone();
            change(&mut place, value);
            place
        })
    }
}

thread_local! {
    /// Where the class was when the view was last open.
    static LATEST: RefCell<Place> = RefCell::default();
}

/// The place in the address. An address that names no lesson, as the header's link does, leads back to the latest.
fn linked() -> Place {
    let link = window().location().hash().unwrap_or_default();
    if link == Page::Lessons.fragment() { LATEST.with_borrow(Place::clone) } else { Place::from_link(&link) }
}

fn record(place: &Place) {
    LATEST.set(place.clone());
    // Replacing the address leaves Back to go to the view before, and not through every move of a slider.
    history().replace_state_with_url(&JsValue::NULL, "", Some(&place.link())).ok();
}

/// The step that a key asks for. A presenter's remote sends Page Down and Page Up, which work wherever the focus is.
fn step_of(event: &KeyboardEvent) -> Option<isize> {
    let within = |selector| {
        event.target_dyn_into::<Element>().is_some_and(|target| matches!(target.closest(selector), Ok(Some(_))))
    };
    match event.key().as_str() {
        _ if event.ctrl_key() || event.meta_key() || event.alt_key() || within("dialog") => None,
        "PageDown" => Some(1),
        "PageUp" => Some(-1),
        _ if within("input, select, textarea, [role=application]") => None,
        "ArrowRight" => Some(1),
        "ArrowLeft" => Some(-1),
        _ => None,
    }
}

#[component]
pub fn View() -> Html {
    let state = use_state_eq(linked);
    let place = (*state).clone();
    let go = use_callback(state.setter(), |place, state| state.set(place));
    use_effect_with((place.clone(), go.clone()), |(place, go)| {
        if Page::current() == Page::Lessons {
            record(place);
        }
        let follow = go.clone();
        let on_link = EventListener::new(&window(), "hashchange", move |_| {
            if Page::current() == Page::Lessons {
                // If the place is the same, nothing is drawn again, and the address must still name it.
                let place = linked();
                record(&place);
                follow.emit(place);
            }
        });
        let (place, go, options) = (place.clone(), go.clone(), EventListenerOptions::enable_prevent_default());
        let on_key = EventListener::new_with_options(&window(), "keydown", options, move |event| {
            if let Some(next) = event.dyn_ref().and_then(step_of).and_then(|by| place.moved(by)) {
                event.prevent_default();
                go.emit(next);
            }
        });
        move || drop((on_link, on_key))
    });

    let props = yew::props!(Props { place: place.clone(), go: go.clone() });
    let tabs: Vec<_> =
        Lesson::ALL.map(|lesson| (lesson, format!("{}. {}", lesson.number(), lesson.title()).into())).into();
    let open = props.set(|place, lesson| *place = place.at(lesson, 0));
    let turn = |by: isize, label: &str, keys: &'static str| {
        let next = place.moved(by);
        let (class, disabled) = ((by > 0).then_some("primary"), next.is_none());
        let onclick = next.map(|next| go.reform(move |_| next.clone()));
        html! { <button {class} title={keys} {disabled} {onclick}>{ label }</button> }
    };
    let script = place.script();
    html! {
        <div class="lessons stack">
            <Tabs<Lesson> label="Lessons" {tabs} value={place.lesson} onchange={open} />
            <div class="lesson-head">
                <div aria-live="polite"><h1>{ script.heading }</h1><p>{ script.text }</p></div>
                <div class="row">
                    { turn(-1, "← Back", "Left arrow or Page Up") }
                    <span class="number">{ format!("{} of {}", place.step + 1, place.lesson.steps().len()) }</span>
                    { turn(1, "Next →", "Right arrow or Page Down") }
                </div>
            </div>
            {
                match place.lesson {
                    Lesson::Network => html! { <clinic::Clinic ..props /> },
                    Lesson::Experiment => html! { <experiment::Curves ..props /> },
                    _ if place.shows_doing() => html! { <asking::SeeingAndDoing ..props /> },
                    lesson => html! { <learning::Learning key={lesson.number()} ..props /> },
                }
            }
        </div>
    }
}
