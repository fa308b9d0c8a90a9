//! One sample's answer, with the reasons.

use std::collections::BTreeSet;

use itertools::Itertools;
use stemma::{
    analysis::identify::{Edit, Placement, Shelf},
    behaviour::attack,
    figure::percent,
    identify::{Answer, Identification, NEEDS_FILE, PAPER_TASKS},
    sample::{StoredFeatures, vocabulary::prefix_of},
    workspace::Destination,
};
use yew::prelude::*;

use super::{answers::badge, editing, editors::SampleEditor, observed, table};
use crate::{
    browser::now,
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
    let is_correcting = use_state(|| false);
    // This may be drawn once more after its answer has gone.
    let Some(outcome) = study.result.as_ref().filter(|outcome| props.position < outcome.answers.len()) else {
        return Html::default();
    };
    let answer = &outcome.answers[props.position];
    let sample = study.queries.iter().find(|sample| sample.id == answer.id);
    let best = outcome.likely_families(answer, 0.0).first().map(|(family, _)| (*family).to_owned());

    let id = answer.id.clone();
    let confirm = editing(&session, move |(family, tasks)| Edit::Confirm { id: id.clone(), family, tasks, now: now() });
    let id = answer.id.clone();
    let remove = editing(&session, move |_| Edit::Remove(Shelf::Queries, id.clone()));
    let show_editor = |shown: bool| {
        let is_correcting = is_correcting.clone();
        Callback::from(move |()| is_correcting.set(shown))
    };
    let actions = html! {
        if sample.is_some() {
            if let Some(family) = best.clone() {
                <button onclick={confirm.reform({ let family = family.clone(); move |_| (family.clone(), BTreeSet::new()) })}>
                    { format!("Confirm as {family}") }
                </button>
            }
            <button onclick={show_editor(true).reform(|_| ())}>{ if answer.is_unfamiliar() { "Add to the library…" } else { "Correct…" } }</button>
            <button onclick={remove}>{ "Remove" }</button>
        }
    };
    let inferred = html! {
        <>
            <Card title="Inferred from the library">
                <p class="row">
                    { badge(answer) }
                    <span>{ format!("The library knows {} of the {} attributes that were compared.", percent(answer.known_share()), answer.attributes) }</span>
                </p>
                { for answer.cautions().map(|caution| html! { <p class="notice warn">{ caution }</p> }) }
                if !answer.is_unfamiliar() {
                    <div class="columns">
                        { tasks(outcome, answer, study.settings.threshold) }
                        { families(outcome, answer) }
                    </div>
                }
            </Card>
            { reasons(outcome, props.position, best.as_deref().unwrap_or_default()) }
        </>
    };
    html! {
        <>
            <Card title={answer.id.clone()} {actions}>
                <p class="muted">{ capitalised(&answer.format) }</p>
                <div class="summary">{ for answer.summary().into_iter().map(|line| html! { <p>{ line }</p> }) }</div>
                if answer.needs_file && sample.is_some() {
                    <div class="notice warn row">
                        <span class="grow">{ NEEDS_FILE }</span>
                        <FileButton label="Choose its file" destination={Destination::Identify(Placement::On(Shelf::Queries))} />
                    </div>
                }
                { observed::roles(answer) }
            </Card>
            // What was observed leads, unless the library knows the sample.
            if !answer.is_unfamiliar() { { inferred.clone() } }
            if let Some(observed) = answer.observed.clone() {
                <observed::Findings {observed} stated={answer.stated_tasks.clone()} />
            } else {
                { observed::claims(&Default::default(), &answer.stated_tasks) }
            }
            if answer.is_unfamiliar() && answer.has_library() { { inferred } }
            if let Some(sample) = sample {
                <Attributes features={sample.features.clone()} />
            }
            if *is_correcting {
                <SampleEditor title={format!("Add {} to the library", answer.id)} action="Add to the library"
                    family={best.unwrap_or_default()} tasks={BTreeSet::new()}
                    onsave={confirm} onclose={show_editor(false)} />
            }
        </>
    }
}

fn capitalised(format: &str) -> String {
    format.strip_prefix("attribute").map_or_else(|| format.to_owned(), |rest| format!("Attribute{rest}"))
}

fn tasks(outcome: &Identification, answer: &Answer, threshold: f64) -> Html {
    let ranked =
        outcome.tasks.iter().cloned().zip(answer.tasks.iter().copied().zip(outcome.base_rates.iter().copied()));
    let ranked = ranked.sorted_by(|(_, (a, _)), (_, (b, _))| b.total_cmp(a)).collect_vec();
    let likely = ranked.iter().filter(|(_, (probability, _))| *probability >= threshold).count();
    let row = move |(task, (probability, base_rate)): &(String, (f64, f64))| {
        let meaning = PAPER_TASKS.iter().find(|(name, _)| name.eq_ignore_ascii_case(task)).map(|(_, meaning)| *meaning);
        let task = &attack::titled(task);
        html! {
            <>
                <td title={meaning}>
                    if *probability >= threshold { <strong>{ task }</strong><span class="unseen">{ " (likely)" }</span> } else { <span class="muted">{ task }</span> }
                </td>
                <td><Meter value={*probability} /></td>
                <td class="number muted">{ format!("{base_rate:.2}") }</td>
            </>
        }
    };
    html! {
        <div class="stack">
            <h3>{ format!("Inferred tasks: {likely} likely") }</h3>
            { table("Inferred tasks", &["Task", "Probability", "Base rate"], ranked, row) }
        </div>
    }
}

fn families(outcome: &Identification, answer: &Answer) -> Html {
    let ranked = outcome.ranked_families(answer).into_iter().map(|(family, p)| (family.to_owned(), p)).collect();
    let row = |(family, probability): &(String, f64)| html! { <><td>{ family }</td><td><Meter value={*probability} /></td></> };
    html! { <div class="stack"><h3>{ "Families" }</h3>{ table("Families", &["Family", "Probability"], ranked, row) }</div> }
}

fn reasons(outcome: &Identification, position: usize, family: &str) -> Html {
    let answer = &outcome.answers[position];
    let evidence = table(
        "Attributes behind the answer",
        &["Attribute", "In the family", "Elsewhere"],
        answer.reasons().to_vec(),
        |evidence| {
            html! {
                <>
                    <td>if !evidence.present { <em>{ "lacks " }</em> }<code>{ &evidence.attribute }</code></td>
                    <td class="number">{ percent(evidence.in_family) }</td>
                    <td class="number">{ percent(evidence.elsewhere) }</td>
                </>
            }
        },
    );
    let neighbours = table(
        "Known samples behind the answer",
        &["Sample", "Family", "Similarity", "Weight"],
        answer.neighbours.clone(),
        |known| {
            html! {
                <>
                    <td>{ &known.id }if known.copies > 1 { <span class="muted">{ format!(" and {} the same", known.copies - 1) }</span> }</td>
                    <td class="number">{ &known.family }</td>
                    <td class="number">{ format!("{:.2}", known.similarity) }</td>
                    <td class="number">{ format!("{:.2}", known.weight) }</td>
                </>
            }
        },
    );
    html! {
        if !answer.neighbours.is_empty() || !answer.reasons().is_empty() {
            <Card title={if answer.is_unfamiliar() { "In the library" } else { "Why" }}>
                <div class="stack">
                    if !answer.reasons().is_empty() {
                        <div class="stack"><h3>{ format!("What points to {family}") }</h3>{ evidence }</div>
                    }
                    <div class="stack"><h3>{ if answer.is_unfamiliar() { "The nearest known samples" } else { "Known samples that it rests on" } }</h3>{ neighbours }</div>
                </div>
            </Card>
        }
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
        <button aria-expanded={is_open.to_string()} onclick={move |_| toggle.set(!is_open)}>{ if is_open { "Hide" } else { "Show" } }</button>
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
