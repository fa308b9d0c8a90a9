//! The library's families and samples, and the editing of both.

use std::{collections::BTreeSet, rc::Rc};

use itertools::Itertools;
use stemma::{
    analysis::identify::{Edit, Family, Found, Search, Shelf},
    behaviour::attack,
    sample::{Sample, SampleList},
    text::{counted, few, shorten},
};
use yew::prelude::*;

use super::{
    LibraryButtons, columns, edit_once, editing,
    editors::{FamilyEditor, SampleEditor},
    once, row_name, use_summary,
};
use crate::{
    session::use_session,
    widgets::{Card, Table, Text},
};

/// A longer list of tasks is read in the editor.
const MOST_LISTED: usize = 8;

#[component]
pub fn Library() -> Html {
    if use_session().analysis().identify.library.is_empty() {
        return html! {
            <div class="empty">
                <p>{ "The library is empty. Add reports of known samples, in a folder for each family or with a labels file, or add a saved lineage." }</p>
                <div class="row"><LibraryButtons /></div>
            </div>
        };
    }
    html! { <><Families /><Samples /></> }
}

#[component]
fn Families() -> Html {
    let session = use_session();
    let summary = use_summary();
    let edited = use_state(|| None::<Family>);
    let search = use_state(String::new);
    let listed = use_memo((summary.clone(), (*search).clone()), |(summary, text)| {
        summary.families.iter().filter_map(|family| Some((family.clone(), family.find(text)?))).collect_vec()
    });
    let (rows, open) = (listed.len(), edited.clone());
    let row = Callback::from(move |index: usize| {
        let (family, tasks) = &listed[index];
        let (open, opened) = (open.clone(), family.clone());
        let more = tasks.len().saturating_sub(MOST_LISTED);
        html! {
            <>
                <th scope="row">{ &family.name }</th>
                <td class="number">{ family.samples }</td>
                <td>
                    if family.lacks_tasks() { <span class="badge warn">{ "no tasks listed" }</span> }
                    { tasks.iter().take(MOST_LISTED).join("; ") }
                    if more > 0 { <span class="muted">{ format!(" and {more} more") }</span> }
                    if !family.matches.is_empty() { <div class="muted">{ format!("From ATT&CK: {}", family.matches.join(", ")) }</div> }
                </td>
                <td class="number">
                    <button aria-label={format!("Edit tasks of {}", family.name)} onclick={once(&Callback::from(move |()| open.set(Some(opened.clone()))))}>{ "Edit tasks" }</button>
                </td>
            </>
        }
    });
    let actions = html! { <button onclick={edit_once(&session, || Edit::Clear(Shelf::Library))}>{ "Empty the library" }</button> };
    html! {
        <Card title="Families" {actions}>
            <Text label="Find a family or a task" value={(*search).clone()} live=true onchange={move |text| search.set(text)} />
            <Table label="Families of the library" columns={columns(&["Family", "Samples", "Tasks", "Edit"])} {rows} {row} page_size=10 />
            if summary.unlabelled > 0 {
                <Text label="One family for all samples that have none" value="" hint="Type its name and press Enter."
                    onchange={editing(&session, Edit::LabelRest)} />
            }
            if let Some(Family { name, tasks, .. }) = (*edited).clone() {
                <FamilyEditor family={name.clone()} tasks={BTreeSet::from_iter(tasks)} onclose={move |()| edited.set(None)}
                    onsave={editing(&session, move |tasks| Edit::FamilyTasks(name.clone(), tasks))} />
            }
        </Card>
    }
}

fn own_tasks(sample: &Sample) -> String {
    let names = few(sample.tasks.iter().map(|task| attack::titled(task)).collect(), 2);
    format!("{} of its own: {names}", counted(sample.tasks.len(), "task", "tasks"))
}

#[component]
fn Samples() -> Html {
    let session = use_session();
    let library = session.analysis().identify.library.clone();
    let search = use_state(String::new);
    let edited = use_state(|| None::<Sample>);
    // A large library takes too long to go through here. Until the search ends, the last one's rows stay.
    let latest = use_state(|| None::<(SampleList, Rc<Vec<Found>>)>);
    {
        let (session, latest) = (session.clone(), latest.setter());
        use_effect_with((library.clone(), (*search).clone()), move |(library, text)| {
            let library = library.clone();
            session.run(Search(library.clone(), text.clone()), move |_, found| {
                latest.set(Some((library, Rc::new(found))))
            });
        });
    }
    let (library, found) = (*latest).clone().unwrap_or_default();
    let (rows, open, acting) = (found.len(), edited.clone(), session.clone());
    let row = Callback::from(move |index: usize| {
        let Some(sample) = &library.get(found[index].position) else { return Html::default() };
        let (open, opened) = (open.clone(), sample.clone());
        let button = |title: &'static str, edit: fn(String) -> Edit| {
            let id = sample.id.clone();
            html! { <button aria-label={format!("{title}: {id}")} onclick={edit_once(&acting, move || edit(id.clone()))}>{ title }</button> }
        };
        html! {
            <>
                <td>{ row_name(&found[index].name, &sample.id) }</td>
                <td>
                    if let Some(family) = &sample.family { { family } } else { <span class="badge warn">{ "none" }</span> }
                    if !sample.tasks.is_empty() { <div class="muted">{ own_tasks(sample) }</div> }
                </td>
                <td class="number">{ sample.first_seen.map(|seen| seen.day()).unwrap_or_default() }</td>
                <td class="number">{ sample.sizes.values().copied().map(u64::from).sum::<u64>() }</td>
                <td class="actions">
                    <button aria-label={format!("Edit: {}", sample.id)} onclick={once(&Callback::from(move |()| open.set(Some(opened.clone()))))}>{ "Edit" }</button>
                    { button("Make it a new sample", |id| Edit::Move(Shelf::Library, vec![id])) }
                    { button("Remove", |id| Edit::Remove(Shelf::Library, id)) }
                </td>
            </>
        }
    });
    html! {
        <Card title="Known samples">
            <Text label="Find a sample or a family" value={(*search).clone()} live=true onchange={move |text| search.set(text)} />
            <Table label="Known samples" columns={columns(&["Sample", "Family", "First seen", "Attributes", "Edit"])} {rows} {row} page_size=15 />
            if let Some(Sample { id, family, tasks, .. }) = (*edited).clone() {
                <SampleEditor title={shorten(&id, 40)} action="Keep" family={family.unwrap_or_default()} tasks={BTreeSet::from_iter(tasks)}
                    onclose={move |()| edited.set(None)}
                    onsave={editing(&session, move |(family, tasks)| Edit::Relabel { id: id.clone(), family, tasks })} />
            }
        </Card>
    }
}
