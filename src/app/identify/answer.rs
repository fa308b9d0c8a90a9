//! One sample's answer, with the reasons.

use std::collections::BTreeSet;

use itertools::Itertools;
use stemma::{
    analysis::identify::{Edit, Shelf},
    figure::percent,
    identify::{Answer, Familiarity, Identification, PAPER_TASKS},
    sample::StoredFeatures,
};
use yew::prelude::*;

use super::{answers::badge, columns, editing, editors::SampleEditor};
use crate::{
    browser::now,
    session::use_session,
    widgets::{Card, Meter, Table, Text},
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
    let has_library = answer.familiarity != Familiarity::NoLibrary;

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
    html! {
        <>
            <Card title={answer.id.clone()} {actions}>
                <p class="row">
                    { badge(answer) }
                    <span>{ format!("{}, with {} attributes.", capitalised(&answer.format), answer.attributes) }</span>
                    if has_library { <span>{ format!("The library knows {} of them.", percent(answer.known_share())) }</span> }
                </p>
                { for answer.cautions().map(|caution| html! { <p class="notice warn">{ caution }</p> }) }
                if !answer.is_unfamiliar() {
                    <div class="columns">
                        { tasks(outcome, answer, study.settings.threshold) }
                        { families(outcome, answer) }
                    </div>
                }
            </Card>
            { stated(answer) }
            { reasons(outcome, props.position, best.as_deref().unwrap_or_default()) }
            if let Some(sample) = sample {
                <Attributes features={sample.features.clone()} is_open={!has_library} />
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

/// A paged table of rows that are drawn from `items`.
fn table<T: 'static>(
    label: &'static str,
    titles: &[&'static str],
    items: Vec<T>,
    row: impl Fn(&T) -> Html + 'static,
) -> Html {
    let rows = items.len();
    html! { <Table {label} columns={columns(titles)} {rows} row={Callback::from(move |index: usize| row(&items[index]))} page_size=12 /> }
}

fn tasks(outcome: &Identification, answer: &Answer, threshold: f64) -> Html {
    let ranked =
        outcome.tasks.iter().cloned().zip(answer.tasks.iter().copied().zip(outcome.base_rates.iter().copied()));
    let ranked = ranked.sorted_by(|(_, (a, _)), (_, (b, _))| b.total_cmp(a)).collect_vec();
    let likely = ranked.iter().filter(|(_, (probability, _))| *probability >= threshold).count();
    let row = move |(task, (probability, base_rate)): &(String, (f64, f64))| {
        let meaning = PAPER_TASKS.iter().find(|(name, _)| name.eq_ignore_ascii_case(task)).map(|(_, meaning)| *meaning);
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

fn stated(answer: &Answer) -> Html {
    html! {
        if !answer.stated_tasks.is_empty() {
            <Card title="Stated by the report">
                <p class="muted">{ "The report itself says these. They are not inferred, and do not change the probabilities." }</p>
                { table("Stated tasks", &["Task"], answer.stated_tasks.clone(), |task| html! { <td>{ task }</td> }) }
            </Card>
        }
    }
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
    is_open: bool,
}

/// A binary's attributes take a while to unpack, so that waits until they are asked for.
#[component]
fn Attributes(props: &AttributesProps) -> Html {
    let toggled = use_state(|| false);
    let search = use_state(String::new);
    let is_open = props.is_open != *toggled;
    let all = use_memo((props.features.clone(), is_open), |(features, is_open)| {
        let views = is_open.then(|| features.unpack().views).unwrap_or_default();
        views.into_values().flatten().collect_vec()
    });
    let wanted = search.to_lowercase();
    let found = all.iter().positions(|attribute| attribute.contains(&wanted)).collect_vec();
    let actions = html! {
        <button aria-expanded={is_open.to_string()} onclick={move |_| toggled.set(!*toggled)}>{ if is_open { "Hide" } else { "Show" } }</button>
    };
    html! {
        <Card title="All its attributes" {actions}>
            if is_open {
                <Text label="Find an attribute" value={(*search).clone()} live=true onchange={move |text| search.set(text)} />
                { table("Attributes", &["Attribute"], found, move |&index| html! { <td><code>{ &all[index] }</code></td> }) }
            }
        </Card>
    }
}
