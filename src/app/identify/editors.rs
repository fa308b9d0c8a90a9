//! Dialogs that give a sample its family, and a sample or a family its tasks.

use std::collections::BTreeSet;

use itertools::Itertools;
use stemma::{
    analysis::identify::{Offer, Summary},
    unicode::key,
};
use yew::prelude::*;

use super::{once, use_summary};
use crate::{
    session::use_session,
    widgets::{Check, Dialog, Select, Text},
};

/// More boxes than this are found by typing.
const MOST_OFFERED: usize = 300;

/// What the user has ticked and typed.
#[derive(Clone, Default, PartialEq)]
struct Picked {
    ticked: BTreeSet<String>,
    typed: String,
    /// Whether a box was clicked since the last keystroke. Then the text was a search, and is no task.
    was_search: bool,
}

impl Picked {
    fn of(ticked: BTreeSet<String>) -> Self {
        Self { ticked, ..Self::default() }
    }

    /// The task that the text would add.
    fn typed_task(&self, summary: &Summary) -> Option<Offer> {
        summary.task_called(&self.ticked, &self.typed).filter(|offer| !self.ticked.contains(&offer.task))
    }

    /// All that the dialog's button keeps.
    fn tasks(&self, summary: &Summary) -> BTreeSet<String> {
        let typed = self.typed_task(summary).filter(|_| !self.was_search);
        self.ticked.iter().cloned().chain(typed.map(|offer| offer.task)).collect()
    }
}

#[derive(PartialEq, Properties)]
struct PickerProps {
    picked: UseStateHandle<Picked>,
}

/// Offers the library's tasks, the paper's and ATT&CK's, and takes new ones.
#[component]
fn TaskPicker(props: &PickerProps) -> Html {
    let (summary, picked) = (use_summary(), &props.picked);
    let first_ticked = use_memo((), |()| picked.ticked.clone());
    let offers = summary.offers(&first_ticked, &picked.ticked, &picked.typed);
    let check = |offer: &Offer| {
        let (state, task) = (picked.clone(), offer.task.clone());
        let onchange = Callback::from(move |is_on: bool| {
            let others = state.ticked.iter().filter(|other| **other != task).cloned();
            let ticked = others.chain(is_on.then(|| task.clone())).collect();
            state.set(Picked { ticked, typed: state.typed.clone(), was_search: true });
        });
        html! { <Check key={offer.task.clone()} label={offer.label.clone()} checked={picked.ticked.contains(&offer.task)} {onchange} /> }
    };
    let typed_task = picked.typed_task(&summary);
    let add = {
        // On a busy page Enter can come before the text is drawn, so the task is looked up then.
        let (state, summary) = (picked.clone(), summary.clone());
        Callback::from(move |()| {
            let task = state.typed_task(&summary).map(|offer| offer.task);
            state.set(Picked::of(state.ticked.iter().cloned().chain(task).collect()));
        })
    };
    let state = picked.clone();
    let retype = move |typed| state.set(Picked { typed, ..Picked::of(state.ticked.clone()) });
    let count = picked.tasks(&summary).len();
    let with_typed = typed_task.as_ref().filter(|_| !picked.was_search).map(|it| format!(", with “{}”", it.label));
    html! {
        <>
            <Text label="Find or add a task" onenter={&add} value={picked.typed.clone()} live=true onchange={retype}
                hint="A technique of ATT&CK is found by its name or its id." />
            if let Some(new) = typed_task.filter(|typed| !offers.contains(typed)) {
                <div class="row"><button onclick={once(&add)}>{ format!("Add “{}”", new.label) }</button></div>
            }
            <div class="task-picker scroll" role="group" aria-label="Tasks">{ for offers.iter().take(MOST_OFFERED).map(check) }</div>
            <p class="muted">{ format!("{count} chosen{}", with_typed.unwrap_or_default()) }</p>
        </>
    }
}

/// Makes a dialog's unkept changes count as work, for autosave and the warning on leaving. Save does what its button
/// does, and closing it discards them. Gives the callback of that button.
#[hook]
fn use_draft<T>(value: T, first: T, onsave: &Callback<T>, onclose: &Callback<()>) -> Callback<()>
where
    T: Clone + PartialEq + 'static,
{
    let (session, dialog) = (use_session(), use_node_ref());
    let field = dialog.clone();
    let discard = session.callback(move |session, ()| session.drop_draft(&field));
    let keep = {
        let (discard, onclose, onsave, value) = (discard.clone(), onclose.clone(), onsave.clone(), value.clone());
        Callback::from(move |()| {
            discard.emit(());
            onclose.emit(());
            onsave.emit(value.clone());
        })
    };
    let (onsave, enter, undo) = (onsave.clone(), keep.clone(), discard.clone());
    use_effect_with((value != first).then_some(value), move |changed| match changed {
        Some(value) => session.set_draft(dialog, || onsave.emit(value.clone()), enter),
        None => undo.emit(()),
    });
    use_effect_with((), move |()| move || discard.emit(()));
    keep
}

#[derive(PartialEq, Properties)]
pub struct FamilyEditorProps {
    pub family: AttrValue,
    pub tasks: BTreeSet<String>,
    pub onsave: Callback<BTreeSet<String>>,
    pub onclose: Callback<()>,
}

#[component]
pub fn FamilyEditor(props: &FamilyEditorProps) -> Html {
    let picked = use_state(|| Picked::of(props.tasks.clone()));
    let summary = use_summary();
    let keep = use_draft(picked.tasks(&summary), props.tasks.clone(), &props.onsave, &props.onclose);
    let onclick = once(&keep);
    html! {
        <Dialog title={format!("What {} does", props.family)} onclose={&props.onclose}>
            <TaskPicker {picked} />
            <div class="row"><button class="primary" {onclick}>{ "Keep these tasks" }</button></div>
        </Dialog>
    }
}

#[derive(PartialEq, Properties)]
pub struct SampleEditorProps {
    pub title: AttrValue,
    /// The name of the button that saves.
    pub action: AttrValue,
    pub family: String,
    /// Its own tasks. With none, it has its family's.
    pub tasks: BTreeSet<String>,
    pub onsave: Callback<(String, BTreeSet<String>)>,
    pub onclose: Callback<()>,
}

#[component]
pub fn SampleEditor(props: &SampleEditorProps) -> Html {
    let summary = use_summary();
    let family = use_state(|| props.family.clone());
    let picked = use_state(|| Picked::of(props.tasks.clone()));
    let has_own = use_state(|| !props.tasks.is_empty());
    let known = summary.families.iter().find(|known| key(&known.name) == key(&family));
    let options = summary.families.iter().map(|known| (known.name.clone(), AttrValue::from(known.name.clone())));
    let options = [(String::new(), AttrValue::from("A new family"))].into_iter().chain(options).collect_vec();
    let tasks_of = {
        let summary = summary.clone();
        move |name: &str| {
            let known = summary.families.iter().filter(|known| key(&known.name) == key(name));
            known.flat_map(|known| known.tasks.clone()).collect::<BTreeSet<_>>()
        }
    };
    let inherited = tasks_of(&family);
    // The ticks that came with one family make way for those of the next, and the user's own changes stay.
    let set_family = {
        let (family, picked, old, has_own) = (family.clone(), picked.clone(), inherited.clone(), *has_own);
        Callback::from(move |name: String| {
            if has_own {
                let (unticked, added) = (&old - &picked.ticked, &picked.ticked - &old);
                picked.set(Picked { ticked: &(&tasks_of(&name) - &unticked) | &added, ..(*picked).clone() });
            }
            family.set(name);
        })
    };
    // Its own tasks replace its family's, so those are where the user starts from.
    let set_has_own = {
        let (has_own, picked) = (has_own.clone(), picked.clone());
        move |is_on: bool| {
            has_own.set(is_on);
            picked.set(Picked::of(if is_on { inherited.clone() } else { BTreeSet::new() }));
        }
    };
    let (value, first) = (((*family).clone(), picked.tasks(&summary)), (props.family.clone(), props.tasks.clone()));
    // Without a family there is nothing to keep yet.
    let first = if family.trim().is_empty() { value.clone() } else { first };
    let onclick = once(&use_draft(value, first, &props.onsave, &props.onclose));
    html! {
        <Dialog title={&props.title} onclose={&props.onclose}>
            <div class="row">
                <Select<String> label="Known families" {options} value={known.map(|known| known.name.clone()).unwrap_or_default()} onchange={&set_family} />
                <Text label="Family" value={(*family).clone()} live=true onchange={set_family} />
            </div>
            <Check label="This sample has tasks of its own, in place of its family's" checked={*has_own} onchange={set_has_own} />
            if *has_own { <TaskPicker {picked} /> }
            <div class="row"><button class="primary" {onclick} disabled={family.trim().is_empty()}>{ &props.action }</button></div>
        </Dialog>
    }
}
