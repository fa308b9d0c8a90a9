//! What rules found in a sample: its behaviours with their evidence, its indicators, and its report's words.

use itertools::Itertools;
use stemma::{
    analysis::identify::{Ground, ShownSample, Tactic, Technique},
    behaviour::attack,
    sample::{Basis, Behaviour, Claims, Hidden, Hiding, Indicators, Site},
    text::{counted, printable},
};
use yew::prelude::*;

use super::table;
use crate::{
    same::Same,
    widgets::{Card, Text},
};

/// A longer list of behaviours gets a box to search it.
const MOST_UNSEARCHED: usize = 20;

fn basis_badge(basis: Basis) -> Html {
    let tone = match basis {
        Basis::Did => "did",
        Basis::CanDo => "can-do",
        Basis::Stated => "stated",
    };
    html! { <span class={classes!("badge", tone)} title={basis.meaning()}>{ basis.title() }</span> }
}

#[derive(PartialEq, Properties)]
pub struct FindingsProps {
    pub sample: Same<ShownSample>,
}

#[component]
pub fn Findings(props: &FindingsProps) -> Html {
    let (sample, search) = (&props.sample.0, use_state(String::new));
    let wanted = search.trim().to_lowercase();
    let fits = |behaviour: &&Behaviour| {
        let texts =
            behaviour.techniques.iter().map(|id| attack::title(id)).chain(behaviour.sites.iter().map(Site::line));
        wanted.is_empty()
            || [behaviour.rule.clone()].into_iter().chain(texts).any(|text| text.to_lowercase().contains(&wanted))
    };
    let tactic = |Tactic { title, behaviours }: &Tactic| {
        let found = behaviours.iter().filter(fits).collect_vec();
        (!found.is_empty()).then(|| {
            html! { <section key={*title} aria-label={*title}><h3>{ *title }</h3>{ for found.into_iter().map(entry) }</section> }
        })
    };
    let (count, in_runtime) = (sample.behaviours().count(), &sample.in_runtime);
    let bases = sample.behaviours().map(|behaviour| behaviour.basis).sorted().dedup();
    let actions =
        html! { for basis in bases { <span class="muted">{ basis_badge(basis) }{ " " }{ basis.meaning() }</span> } };
    let in_part = sample.skipped.iter().filter(|skipped| skipped.in_part).count();
    let skipped = format!("Your rules: {} skipped, and {in_part} more in part", sample.skipped.len() - in_part);
    html! {
        <>
            if count + in_runtime.len() > 0 || !sample.skipped.is_empty() {
                <Card title={counted(count, "behaviour", "behaviours")} {actions}>
                    if count > MOST_UNSEARCHED {
                        <Text label="Find a behaviour, a technique or evidence" value={(*search).clone()} live=true onchange={search.setter().to_callback()} />
                    }
                    <div class="behaviours">{ for sample.tactics.iter().filter_map(tactic) }</div>
                    if !in_runtime.is_empty() {
                        <details class="behaviours apart">
                            <summary>{ format!("{} in runtime or library code, which are no findings", counted(in_runtime.len(), "match", "matches")) }</summary>
                            { for in_runtime.iter().map(entry) }
                        </details>
                    }
                    if !sample.skipped.is_empty() {
                        <details class="apart">
                            <summary>{ skipped }</summary>
                            { table("Skipped rules", &["Rule", "Why"], sample.skipped.clone(), |it| html! { <><td>{ printable(&it.rule).into_owned() }</td><td>{ it.reason() }</td></> }) }
                        </details>
                    }
                </Card>
            }
            if !sample.indicators.is_empty() {
                <Card title="Indicators"><div class="columns indicators">{ for sample.indicators.iter().map(indicators) }</div></Card>
            }
            if !sample.hidden.is_empty() { { hidden(&sample.hidden) } }
            if !sample.techniques.is_empty() { { techniques(&sample.techniques) } }
            { claims(&sample.claims, &sample.stated_tasks) }
        </>
    }
}

pub fn entry(behaviour: &Behaviour) -> Html {
    let site = |site: &Site| {
        html! { <li><strong>{ site.title() }</strong>{ for site.clues.iter().map(|clue| html! { <code>{ clue }</code> }) }</li> }
    };
    let first = behaviour.sites.first().map(|site| site.clues.join("; "));
    html! {
        <details>
            <summary>
                { basis_badge(behaviour.basis) }
                <span class="rule">{ printable(&behaviour.rule).into_owned() }</span>
                if !behaviour.built_in { <span class="badge">{ "your rule" }</span> }
                <span class="muted number" title={behaviour.techniques.iter().map(|id| attack::title(id)).join("\n")}>{ behaviour.techniques.join(" ") }</span>
                <code class="muted" aria-hidden="true">{ first }</code>
            </summary>
            <ul class="plain">
                { for behaviour.techniques.iter().map(|id| html! { <li>{ attack::title(id) }</li> }) }
                if !behaviour.tasks.is_empty() { <li>{ format!("Tasks: {}", behaviour.tasks.join(", ")) }</li> }
                if let Some(runtime) = &behaviour.runtime { <li>{ format!("In {}", printable(runtime)) }</li> }
                { for behaviour.sites.iter().map(site) }
                if behaviour.sites.is_empty() {
                    <li class="muted">{ "This analysis was shared without its evidence." }</li>
                } else if behaviour.count as usize > behaviour.sites.len() {
                    <li class="muted">{ format!("It matched {} times in all.", behaviour.count) }</li>
                }
            </ul>
        </details>
    }
}

fn techniques(techniques: &[Technique]) -> Html {
    let row = |technique: &Technique| {
        let bases = technique.grounds.iter().filter_map(Ground::basis).dedup();
        let inferred = technique.grounds.iter().find(|ground| ground.basis().is_none());
        let behaviours = technique.grounds.iter().filter_map(|ground| match ground {
            Ground::Behaviour(_, name) => Some(printable(name)),
            Ground::Stated | Ground::Inferred(_) => None,
        });
        html! {
            <>
                <td>{ &technique.title }</td>
                <td class="bases">{ for bases.map(basis_badge) }if let Some(ground) = inferred { <span class="badge">{ ground.text() }</span> }</td>
                <td class="muted">{ behaviours.unique().join(", ") }</td>
            </>
        }
    };
    html! {
        <Card title={counted(techniques.len(), "ATT&CK technique", "ATT&CK techniques")}>
            { table("Techniques", &["Technique", "How it is known", "Behaviours"], techniques.to_vec(), row) }
        </Card>
    }
}

fn hidden(all: &[Hidden]) -> Html {
    let row = |Hidden { text, how, address }: &Hidden| {
        html! {
            <>
                <td><code>{ printable(text).into_owned() }</code></td>
                <td>{ Hiding::words(how) }</td>
                <td class="number muted">{ format!("{address:#x}") }</td>
            </>
        }
    };
    html! { <Card title="Decoded text">{ table("Decoded text", &["Text", "How it was hidden", "At"], all.to_vec(), row) }</Card> }
}

fn indicators(list: &Indicators) -> Html {
    let kept = (list.count as usize > list.values.len())
        .then(|| format!(", of which the first {} are kept", list.values.len()));
    html! {
        <div class="stack">
            <h3>{ format!("{} ({}{})", list.title(), list.count, kept.unwrap_or_default()) }</h3>
            { table(list.kind.title(), &[], list.values.clone(), |value| html! { <td><code>{ value }</code></td> }) }
        </div>
    }
}

fn claims(claims: &Claims, stated: &[String]) -> Html {
    let pairs = |label, titles, pairs: &Vec<(String, String)>| {
        (!pairs.is_empty()).then(|| {
            table(
                label,
                titles,
                pairs.clone(),
                |(name, text)| html! { <><td>{ name }</td><td class="wrapped">{ text }</td></> },
            )
        })
    };
    html! {
        if *claims != Claims::default() || !stated.is_empty() {
            <Card title="The report says">
                <p class="muted">{ "These are the report's own conclusions. Stemma has not checked them." }</p>
                if !claims.families.is_empty() { <p>{ "Families: " }<strong>{ claims.families.join(", ") }</strong></p> }
                { pairs("Configuration", &["Configuration", "Value"], &claims.configuration) }
                { pairs("Signatures", &["Signature", "Description"], &claims.signatures) }
                if !stated.is_empty() {
                    { table("Stated tasks", &["Technique or task"], stated.to_vec(), |task| html! { <td>{ task }</td> }) }
                }
            </Card>
        }
    }
}
