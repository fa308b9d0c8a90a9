//! One sample's answer, with the reasons.

use std::{collections::BTreeSet, sync::Arc};

use itertools::Itertools;
use stemma::{
    analysis::identify::{Edit, Inference, Inferred, Placement, Shelf},
    figure::percent,
    identify::{Evidence, NEEDS_FILE, Neighbour, PAPER_TASKS},
    sample::{StoredFeatures, vocabulary::prefix_of},
    text::shorten,
    workspace::Destination,
};
use yew::prelude::*;

use super::{
    answers::badge, edit_once, editing, editors::SampleEditor, observed, once, row_name, row_names, story, table,
};
use crate::{
    browser::now,
    same::Same,
    session::use_session,
    widgets::{Card, FileButton, Meter, Select, Text},
};

#[derive(PartialEq, Properties)]
pub struct DetailsProps {
    /// Its place among the answers.
    pub position: usize,
}

#[component]
pub fn Details(props: &DetailsProps) -> Html {
    let session = use_session();
    let study = session.analysis().identify;
    // While the editor is open, the tasks of its own that the sample had.
    let correcting = use_state(|| None::<BTreeSet<String>>);
    let shown = use_memo((Same(study.clone()), props.position), |(Same(study), position)| {
        study.shown_sample(*position).map(Arc::new)
    });
    // This may be drawn once more after its answer has gone.
    let Some(shown) = &*shown else { return Html::default() };
    let sample = study.queries.iter().find(|sample| sample.id == shown.name);
    let best = shown.family().map(|family| family.name.clone());
    let is_familiar = shown.inference.as_ref().is_some_and(Inference::is_familiar);

    let id = shown.name.clone();
    let confirm = editing(&session, move |(family, tasks)| Edit::Confirm { id: id.clone(), family, tasks, now: now() });
    let actions = sample.map(|sample| {
        let (id, study, sample, correcting) = (sample.id.clone(), study.clone(), sample.clone(), correcting.setter());
        let correct = Callback::from(move |()| correcting.set(Some(study.own_tasks(&sample))));
        html! {
            <>
                if let Some(family) = best.clone() {
                    <button onclick={once(&confirm.reform({ let family = family.clone(); move |()| (family.clone(), None) }))}>
                        { format!("Confirm as {family}") }
                    </button>
                }
                <button onclick={once(&correct)}>{ if is_familiar { "Correct…" } else { "Add to the library…" } }</button>
                <button onclick={edit_once(&session, move || Edit::Remove(Shelf::Queries, id.clone()))}>{ "Remove" }</button>
            </>
        }
    });
    let inferred = shown.inference.as_ref().map(inference).unwrap_or_default();
    html! {
        <>
            <Card title={shown.name.clone()} actions={actions.unwrap_or_default()}>
                <p class="muted">
                    { capitalised(&shown.format) }
                    if let Some(hash) = shown.sha256() { { " · SHA-256 " }<code class="wrapped">{ hash }</code> }
                </p>
                <div class="summary">{ for shown.summary.iter().map(|line| html! { <p>{ line }</p> }) }</div>
                if shown.needs_file && sample.is_some() {
                    <div class="notice warn row">
                        <span class="grow">{ NEEDS_FILE }</span>
                        <FileButton label="Choose its file" destination={Destination::Identify(Placement::On(Shelf::Queries))} />
                    </div>
                }
                { story::story(&shown.story) }
                { story::course(shown) }
            </Card>
            // What was observed leads, unless the library knows the sample.
            if is_familiar { { inferred.clone() } }
            <observed::Findings sample={Same(shown.clone())} />
            if !is_familiar { { inferred } }
            if let Some(sample) = sample {
                <Attributes features={sample.features.clone()} />
            }
            if let Some(tasks) = (*correcting).clone() {
                <SampleEditor title={format!("Add {} to the library", shorten(&shown.name, 30))} action="Add to the library"
                    family={best.unwrap_or_default()} {tasks}
                    onsave={confirm.reform(|(family, tasks)| (family, Some(tasks)))} onclose={move |()| correcting.set(None)} />
            }
        </>
    }
}

fn capitalised(format: &str) -> String {
    format.strip_prefix("attribute").map_or_else(|| format.to_owned(), |rest| format!("Attribute{rest}"))
}

fn inference(inference: &Inference) -> Html {
    html! {
        <>
            <Card title="Inferred from the library">
                <p class="row">{ badge(inference) }<span>{ &inference.coverage }</span></p>
                { for inference.cautions.iter().map(|caution| html! { <p class="notice warn">{ *caution }</p> }) }
                if inference.is_familiar() {
                    <div class="columns">{ tasks(inference) }{ families(inference) }</div>
                }
            </Card>
            if !inference.neighbours.is_empty() || !inference.evidence.is_empty() { { reasons(inference) } }
        </>
    }
}

fn tasks(inference: &Inference) -> Html {
    let row = |Inferred { name, probability, base_rate, is_likely }: &Inferred| {
        let meaning = PAPER_TASKS.iter().find(|(task, _)| task.eq_ignore_ascii_case(name)).map(|(_, meaning)| *meaning);
        html! {
            <>
                <td title={meaning}>
                    if *is_likely { <strong>{ name }</strong><span class="unseen">{ " (likely)" }</span> } else { <span class="muted">{ name }</span> }
                </td>
                <td><Meter value={*probability} /></td>
                <td class="number muted">{ base_rate.map(|rate| format!("{rate:.2}")) }</td>
            </>
        }
    };
    html! {
        <div class="stack">
            <h3>{ format!("Inferred tasks: {} likely", inference.likely_tasks().count()) }</h3>
            { table("Inferred tasks", &["Task", "Probability", "Base rate"], inference.tasks.clone(), row) }
        </div>
    }
}

fn families(inference: &Inference) -> Html {
    let row = |family: &Inferred| html! { <><td>{ &family.name }</td><td><Meter value={family.probability} /></td></> };
    let families = table("Families", &["Family", "Probability"], inference.families.clone(), row);
    html! { <div class="stack"><h3>{ "Families" }</h3>{ families }</div> }
}

fn reasons(inference: &Inference) -> Html {
    let attribute = |evidence: &Evidence| {
        html! {
            <>
                <td>if !evidence.present { <em>{ "lacks " }</em> }<code>{ &evidence.attribute }</code></td>
                <td class="number">{ percent(evidence.in_family) }</td>
                <td class="number">{ percent(evidence.elsewhere) }</td>
            </>
        }
    };
    let neighbour = |(known, name): &(Neighbour, String)| {
        html! {
            <>
                <td class="number">{ row_name(name, &known.id) }if known.copies > 1 { <span class="muted">{ format!(" and {} the same", known.copies - 1) }</span> }</td>
                <td class="number">{ &known.family }</td>
                <td class="number">{ format!("{:.2}", known.similarity) }</td>
                <td class="number">{ format!("{:.2}", known.weight) }</td>
            </>
        }
    };
    let names = row_names(inference.neighbours.iter().map(|known| &known.id));
    let neighbours = inference.neighbours.iter().cloned().zip(names).collect();
    let (title, heading) = match inference.is_familiar() {
        true => ("Why", "Known samples that it rests on"),
        false => ("In the library", "The nearest known samples"),
    };
    html! {
        <Card {title}>
            if let Some(family) = inference.families.first().filter(|_| !inference.evidence.is_empty()) {
                <h3>{ format!("What points to {}", family.name) }</h3>
                { table("Attributes behind the answer", &["Attribute", "In the family", "Elsewhere"], inference.evidence.clone(), attribute) }
            }
            <h3>{ heading }</h3>
            { table("Known samples behind the answer", &["Sample", "Family", "Similarity", "Weight"], neighbours, neighbour) }
        </Card>
    }
}

#[derive(PartialEq, Properties)]
struct AttributesProps {
    features: StoredFeatures,
}

/// A binary's attributes take a while to unpack, so that waits until they are asked for.
#[component]
fn Attributes(props: &AttributesProps) -> Html {
    let (is_open, search, kind) = (use_state(|| false), use_state(String::new), use_state(|| None::<String>));
    let all = use_memo((props.features.clone(), *is_open), |(features, is_open)| {
        let views = is_open.then(|| features.unpack().views).unwrap_or_default();
        let all = views.into_values().flatten().sorted_unstable().dedup().collect_vec();
        let kinds = all.iter().map(|attribute| prefix_of(attribute)).counts().into_iter().sorted();
        let kinds = kinds.map(|(kind, count)| {
            (Some(kind.to_owned()), format!("{} ({count})", if kind.is_empty() { "other" } else { kind }).into())
        });
        ([(None, AttrValue::from(format!("All ({})", all.len())))].into_iter().chain(kinds).collect_vec(), all)
    });
    let wanted = search.to_lowercase();
    let fits = |attribute: &String| {
        kind.as_ref().is_none_or(|kind| kind == prefix_of(attribute)) && attribute.contains(&wanted)
    };
    let found = all.1.iter().positions(fits).collect_vec();
    let (toggle, is_open) = (is_open.setter(), *is_open);
    let actions = html! {
        <button aria-expanded={is_open.to_string()} onclick={once(&Callback::from(move |()| toggle.set(!is_open)))}>{ if is_open { "Hide" } else { "Show" } }</button>
    };
    html! {
        <Card title="All its attributes" {actions}>
            if is_open {
                <div class="row">
                    <Select<Option<String>> label="Kind" options={all.0.clone()} value={(*kind).clone()} onchange={move |value| kind.set(value)} />
                    <Text label="Find an attribute" value={(*search).clone()} live=true onchange={move |text| search.set(text)} />
                </div>
                { table("Attributes", &["Attribute"], found, move |&index| html! { <td><code>{ &all.1[index] }</code></td> }) }
            }
        </Card>
    }
}
