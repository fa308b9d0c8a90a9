//! Dialogs that give a sample its family, and a sample or a family its tasks.

use std::collections::BTreeSet;

use itertools::Itertools;
use stemma::{identify::PAPER_TASKS, unicode::key};
use yew::prelude::*;

use super::use_summary;
use crate::widgets::{Check, Dialog, Select, Text, when};

/// More boxes than this are found by typing.
const MOST_OFFERED: usize = 300;

#[derive(PartialEq, Properties)]
struct PickerProps {
    chosen: UseStateHandle<BTreeSet<String>>,
}

/// Offers the library's tasks and the paper's, and takes new ones.
#[component]
fn TaskPicker(props: &PickerProps) -> Html {
    let (summary, typed) = (use_summary(), use_state(String::new));
    let first_chosen = use_memo((), |()| (*props.chosen).clone());
    let wanted = typed.trim().to_owned();
    let of_library = summary.families.iter().flat_map(|family| &family.tasks).map(String::as_str).sorted();
    let offered = (first_chosen.iter().map(String::as_str))
        .chain(of_library)
        .chain(PAPER_TASKS.map(|(task, _)| task))
        .chain(props.chosen.iter().map(String::as_str))
        .unique_by(|task| task.to_lowercase())
        .filter(|task| task.to_lowercase().contains(&wanted.to_lowercase()))
        .take(MOST_OFFERED)
        .collect_vec();
    let toggle = |task: &str| {
        let (chosen, task) = (props.chosen.clone(), task.to_owned());
        Callback::from(move |is_on: bool| {
            let others = chosen.iter().filter(|other| **other != task).cloned();
            chosen.set(others.chain(is_on.then(|| task.clone())).collect());
        })
    };
    let check = |task: &&str| {
        let meaning = PAPER_TASKS.iter().find(|(name, _)| name == task).map(|(_, meaning)| format!(": {meaning}"));
        let label = format!("{task}{}", meaning.unwrap_or_default());
        html! { <Check key={*task} {label} checked={props.chosen.contains(*task)} onchange={toggle(task)} /> }
    };
    let is_new = !wanted.is_empty() && !offered.iter().any(|task| task.to_lowercase() == wanted.to_lowercase());
    let onenter = {
        let known = offered.iter().find(|task| task.to_lowercase() == wanted.to_lowercase());
        let (choose, typed, is_empty) = (toggle(known.copied().unwrap_or(&wanted)), typed.setter(), wanted.is_empty());
        when(&choose, move |()| {
            typed.set(String::new());
            (!is_empty).then_some(true)
        })
    };
    html! {
        <>
            <Text label="Find or add a task" {onenter} value={(*typed).clone()} live=true onchange={{ let typed = typed.clone(); move |text| typed.set(text) }} />
            if is_new {
                <div class="row"><button onclick={toggle(&wanted).reform(|_| true)}>{ format!("Add “{wanted}”") }</button></div>
            }
            <div class="task-picker scroll" role="group" aria-label="Tasks">{ for offered.iter().map(check) }</div>
            <p class="muted">{ format!("{} chosen", props.chosen.len()) }</p>
        </>
    }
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
    let chosen = use_state(|| props.tasks.clone());
    let (onsave, onclose, tasks) = (props.onsave.clone(), props.onclose.clone(), (*chosen).clone());
    let onclick = move |_| {
        onclose.emit(());
        onsave.emit(tasks.clone());
    };
    html! {
        <Dialog title={format!("What {} does", props.family)} onclose={&props.onclose}>
            <TaskPicker {chosen} />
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
    let chosen = use_state(|| props.tasks.clone());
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
        let (family, chosen, old, has_own) = (family.clone(), chosen.clone(), inherited.clone(), *has_own);
        Callback::from(move |name: String| {
            if has_own {
                chosen.set(&(&tasks_of(&name) - &(&old - &chosen)) | &(&*chosen - &old));
            }
            family.set(name);
        })
    };
    // Its own tasks replace its family's, so those are where the user starts from.
    let set_has_own = {
        let (has_own, chosen) = (has_own.clone(), chosen.clone());

        move |is_on: bool| {
            has_own.set(is_on);
            chosen.set(if is_on { inherited.clone() } else { BTreeSet::new() });
        }
    };
    let (onsave, onclose, saved) =
        (props.onsave.clone(), props.onclose.clone(), ((*family).clone(), (*chosen).clone()));
    let onclick = move |_| {
        onclose.emit(());
        onsave.emit(saved.clone());
    };
    html! {
        <Dialog title={&props.title} onclose={&props.onclose}>
            <div class="row">
                <Select<String> label="Known families" {options} value={known.map(|known| known.name.clone()).unwrap_or_default()} onchange={&set_family} />
                <Text label="Family" value={(*family).clone()} live=true onchange={set_family} />
            </div>
            <Check label="This sample has tasks of its own, in place of its family's" checked={*has_own} onchange={set_has_own} />
            if *has_own { <TaskPicker {chosen} /> }
            <div class="row"><button class="primary" {onclick} disabled={family.trim().is_empty()}>{ &props.action }</button></div>
        </Dialog>
    }
}
