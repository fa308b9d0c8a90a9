//! Labelled form controls.
//!
//! Those that hold the user's text or files turn `autocomplete` off, or the browser would write them to disk to restore
//! its tabs. They turn `spellcheck` off, as some browsers send what is typed to a spelling service.

use stemma::workspace::Destination;
use web_sys::{HtmlInputElement, HtmlSelectElement, HtmlTextAreaElement};
use yew::prelude::*;

use crate::{
    browser::chosen_files,
    session::{Page, use_session},
};

fn input_of(event: &impl AsRef<Event>) -> HtmlInputElement {
    event.as_ref().target_unchecked_into()
}

/// A listener that calls `callback` for the events that `pick` finds a value in.
pub fn when<E, T: 'static>(callback: &Callback<T>, pick: impl Fn(E) -> Option<T> + 'static) -> Callback<E> {
    let callback = callback.clone();
    Callback::from(move |event| pick(event).into_iter().for_each(|value| callback.emit(value)))
}

fn field(label: &AttrValue, hint: &Option<AttrValue>, control: Html) -> Html {
    html! {
        <div class="field">
            <label><span>{ label }</span>{ control }</label>
            if let Some(hint) = hint { <small>{ hint }</small> }
        </div>
    }
}

#[derive(PartialEq, Properties)]
pub struct SelectProps<T: PartialEq> {
    pub label: AttrValue,
    pub options: Vec<(T, AttrValue)>,
    pub value: T,
    pub onchange: Callback<T>,
    #[prop_or_default]
    pub hint: Option<AttrValue>,
    #[prop_or_default]
    pub disabled: bool,
}

/// A choice among values.
#[component]
pub fn Select<T: Clone + PartialEq + 'static>(props: &SelectProps<T>) -> Html {
    let select = use_node_ref();
    let chosen = props.options.iter().position(|(value, _)| *value == props.value);
    {
        // Once the user has chosen, the `selected` attribute no longer moves the choice, and Undo must.
        let select = select.clone();
        use_effect(move || {
            if let Some(select) = select.cast::<HtmlSelectElement>() {
                select.set_selected_index(chosen.map_or(-1, |index| index as i32));
            }
        });
    }
    let values: Vec<T> = props.options.iter().map(|(value, _)| value.clone()).collect();
    let onchange = when(&props.onchange, move |event: Event| {
        values.get(event.target_unchecked_into::<HtmlSelectElement>().selected_index() as usize).cloned()
    });
    let control = html! {
        <select ref={select} autocomplete="off" aria-label={&props.label} {onchange} disabled={props.disabled}>
            { for props.options.iter().map(|(_, title)| html! { <option>{ title }</option> }) }
        </select>
    };
    field(&props.label, &props.hint, control)
}

#[derive(PartialEq, Properties)]
pub struct NumberProps {
    pub label: AttrValue,
    pub value: f64,
    pub min: f64,
    pub max: f64,
    /// Without it, any number in the range will do.
    #[prop_or_default]
    pub step: Option<f64>,
    pub onchange: Callback<f64>,
    /// For a slider, the value in words, if not the number itself.
    #[prop_or_default]
    pub shown: Option<AttrValue>,
    #[prop_or_default]
    pub hint: Option<AttrValue>,
    #[prop_or_default]
    pub disabled: bool,
}

impl NumberProps {
    fn step(&self) -> String {
        self.step.map_or_else(|| "any".to_owned(), |step| step.to_string())
    }
}

/// A typed number. One out of range or off its step is refused, and the box shows the value in force again.
#[component]
pub fn Number(props: &NumberProps) -> Html {
    let (label, report) = (props.label.clone(), props.onchange.clone());
    let report = use_session().callback(move |session, input: HtmlInputElement| match input.check_validity() {
        true => report.emit(input.value_as_number()),
        false => session.fail(format!("{label}: {}", input.validation_message().unwrap_or_default())),
    });
    let Entry { input, oninput, onchange } = use_entry(props.value.to_string(), report);
    let (min, max) = (props.min.to_string(), props.max.to_string());
    let control = html! {
        <input ref={input} type="number" required=true {min} {max} step={props.step()} autocomplete="off" {oninput} {onchange}
            disabled={props.disabled} />
    };
    field(&props.label, &props.hint, control)
}

/// Sets an input's value only when it changes, and never over a draft, so that a redraw does not wipe what is being
/// typed. The callback sets it again, as after an entry that may have been refused.
#[hook]
fn use_value(value: String) -> (NodeRef, Callback<()>) {
    let (session, input, entries) = (use_session(), use_node_ref(), use_state(|| 0_u32));
    use_effect_with((input.clone(), value, *entries), move |(input, value, _)| {
        if let Some(input) = input.cast::<HtmlInputElement>().filter(|_| !session.has_draft_in(input)) {
            input.set_value(value);
        }
    });
    (input, Callback::from(move |()| entries.set(*entries + 1)))
}

/// What ties a box to its draft.
struct Entry {
    input: NodeRef,
    oninput: Callback<InputEvent>,
    onchange: Callback<Event>,
}

/// For a box that is entered by Enter, by leaving it, or by its removal from the page.
#[hook]
fn use_entry(value: String, report: Callback<HtmlInputElement>) -> Entry {
    let (session, (input, restore)) = (use_session(), use_value(value));
    let field = input.clone();
    let oninput = session.callback(move |session, event: InputEvent| {
        let (element, report, restore) = (input_of(&event), report.clone(), restore.clone());
        let rehearse = report.reform(move |()| element.clone());
        let enter = rehearse.reform(move |()| restore.emit(()));
        session.set_draft(field.clone(), || rehearse.emit(()), enter);
    });
    let field = input.clone();
    let leave = session.callback(move |session, ()| {
        if session.has_draft_in(&field) {
            session.enter_draft();
        }
    });
    let onchange = leave.reform(drop);
    use_effect_with((), move |()| move || leave.emit(()));
    Entry { input, oninput, onchange }
}

/// A slider that reports while it moves. One drag is one step of undo.
#[component]
pub fn Slider(props: &NumberProps) -> Html {
    let (session, report) = (use_session(), props.onchange.clone());
    let oninput = session.callback(move |session, event: InputEvent| {
        session.hold(true);
        report.emit(input_of(&event).value_as_number());
    });
    let release = session.callback(|session, ()| session.hold(false));
    let shown = props.shown.clone().unwrap_or_else(|| props.value.to_string().into());
    let (min, max, (input, _)) = (props.min.to_string(), props.max.to_string(), use_value(props.value.to_string()));
    let control = html! {
        <span class="slider">
            <input ref={input} type="range" aria-label={&props.label} aria-valuetext={&shown} {min} {max} step={props.step()}
                {oninput} onchange={release.reform(drop)} onpointerup={release.reform(drop)} disabled={props.disabled} />
            <span class="number" aria-hidden="true">{ shown }</span>
        </span>
    };
    field(&props.label, &props.hint, control)
}

#[derive(PartialEq, Properties)]
pub struct TextProps {
    pub label: AttrValue,
    pub value: AttrValue,
    pub onchange: Callback<String>,
    /// Reports every keystroke, as a search does, and not only Enter or leaving the field.
    #[prop_or_default]
    pub live: bool,
    #[prop_or_default]
    pub onenter: Callback<()>,
    /// Shows its label inside it while it is empty, and not above it.
    #[prop_or_default]
    pub is_bare: bool,
    #[prop_or_default]
    pub hint: Option<AttrValue>,
    #[prop_or_default]
    pub disabled: bool,
}

/// One line of text.
#[component]
pub fn Text(props: &TextProps) -> Html {
    let report = props.onchange.reform(|input: HtmlInputElement| input.value());
    let Entry { input, oninput, onchange } = use_entry(props.value.to_string(), report.clone());
    let oninput = if props.live { report.reform(|event: InputEvent| input_of(&event)) } else { oninput };
    let onkeydown = when(&props.onenter, |key: KeyboardEvent| (key.key() == "Enter").then_some(()));
    let bare = props.is_bare.then(|| props.label.clone());
    let control = html! {
        <input ref={input} type="text" spellcheck="false" autocomplete="off" {oninput} {onchange} {onkeydown} disabled={props.disabled}
            aria-label={bare.clone()} placeholder={bare} />
    };
    if props.is_bare { control } else { field(&props.label, &props.hint, control) }
}

/// Several lines of text, which are reported at each keystroke and make one step of undo.
#[component]
pub fn Lines(props: &TextProps) -> Html {
    let (session, report) = (use_session(), props.onchange.clone());
    let oninput = session.callback(move |session, event: InputEvent| {
        session.hold(true);
        report.emit(event.target_unchecked_into::<HtmlTextAreaElement>().value());
    });
    let onblur = session.callback(|session, _| session.hold(false));
    {
        let session = session.clone();
        use_effect_with((), move |()| move || session.hold(false));
    }
    let control = html! {
        <textarea rows="6" spellcheck="false" autocomplete="off" aria-label={&props.label} value={&props.value} {oninput} {onblur} disabled={props.disabled} />
    };
    field(&props.label, &props.hint, control)
}

#[derive(PartialEq, Properties)]
pub struct CheckProps {
    pub label: AttrValue,
    pub checked: bool,
    pub onchange: Callback<bool>,
    #[prop_or_default]
    pub disabled: bool,
}

/// A tick box.
#[component]
pub fn Check(props: &CheckProps) -> Html {
    let onchange = props.onchange.reform(|event: Event| input_of(&event).checked());
    html! {
        <label class="check">
            <input type="checkbox" checked={props.checked} {onchange} disabled={props.disabled} />
            <span>{ &props.label }</span>
        </label>
    }
}

/// A tick box for one field of a view's state.
pub fn field_check<T: Copy + 'static>(
    label: &'static str,
    state: &UseStateHandle<T>,
    field: fn(&mut T) -> &mut bool,
) -> Html {
    let (mut value, state) = (**state, state.clone());
    let onchange = Callback::from(move |ticked| {
        let mut next = *state;
        *field(&mut next) = ticked;
        state.set(next);
    });
    html! { <Check {label} checked={*field(&mut value)} {onchange} /> }
}

#[derive(PartialEq, Properties)]
pub struct FileButtonProps {
    pub label: AttrValue,
    /// Without it, the files go where a drop on this page would.
    #[prop_or_default]
    pub destination: Option<Destination>,
    /// Chooses a folder in place of files.
    #[prop_or_default]
    pub folder: bool,
}

/// A button that opens files.
#[component]
pub fn FileButton(props: &FileButtonProps) -> Html {
    let destination = props.destination;
    let onchange = use_session().callback(move |session, event: Event| {
        let destination = destination.unwrap_or_else(|| Page::current().destination());
        session.open(chosen_files(&input_of(&event)), destination);
    });
    html! {
        <label class="button">
            <input type="file" class="unseen" multiple=true autocomplete="off" webkitdirectory={props.folder} {onchange} />
            { &props.label }
        </label>
    }
}
