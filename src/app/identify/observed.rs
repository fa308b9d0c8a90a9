//! What rules found in a sample: its roles, its behaviours with their evidence, its indicators, and its report's words.

use itertools::Itertools;
use stemma::{
    behaviour::{attack, summary},
    identify::Answer,
    packed::Packed,
    sample::{Basis, Behaviour, Claims, Indicators, Observed, Site},
    text::{counted, printable},
};
use yew::prelude::*;

use super::table;
use crate::widgets::{Card, Meter, Text};

/// The most roles that are listed, and the least probability of one.
const ROLES: (usize, f64) = (3, 0.05);
/// A longer list of behaviours gets a box to search it.
const MOST_UNSEARCHED: usize = 20;

pub fn roles(answer: &Answer) -> Html {
    let roles = answer.roles.iter().take(ROLES.0).filter(|role| role.probability >= ROLES.1).cloned().collect_vec();
    html! {
        if !roles.is_empty() {
            { table("Likely roles", &["Likely role", "Probability", "Because it can"], roles, |role| html! {
                <><td class="number">{ &role.name }</td><td><Meter value={role.probability} /></td><td class="muted">{ role.reasons.join(", ") }</td></>
            }) }
        }
    }
}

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
    pub observed: Packed<Observed>,
    /// The tasks that the report states.
    pub stated: Vec<String>,
}

#[component]
pub fn Findings(props: &FindingsProps) -> Html {
    let (observed, search) = (use_memo(props.observed.clone(), Packed::unpack), use_state(String::new));
    let wanted = search.trim().to_lowercase();
    let fits = |behaviour: &&Behaviour| {
        let texts =
            behaviour.techniques.iter().map(|id| attack::title(id)).chain(behaviour.sites.iter().map(Site::line));
        wanted.is_empty()
            || [behaviour.rule.clone()].into_iter().chain(texts).any(|text| text.to_lowercase().contains(&wanted))
    };
    let tactic = |(title, behaviours): (&'static str, Vec<&Behaviour>)| {
        html! { <section key={title} aria-label={title}><h3>{ title }</h3>{ for behaviours.into_iter().map(entry) }</section> }
    };
    let (count, in_runtime, digest) =
        (observed.findings().count(), observed.in_runtime().collect_vec(), summary::digest(&observed));
    let bases = observed.findings().map(|behaviour| behaviour.basis).sorted().dedup();
    let actions =
        html! { for basis in bases { <span class="muted">{ basis_badge(basis) }{ " " }{ basis.meaning() }</span> } };
    let in_part = observed.skipped.iter().filter(|skipped| skipped.in_part).count();
    let skipped = format!("Your rules: {} skipped, and {in_part} more in part", observed.skipped.len() - in_part);
    html! {
        <>
            if !observed.behaviours.is_empty() || !observed.skipped.is_empty() {
                <Card title={counted(count, "behaviour", "behaviours")} {actions}>
                    if count > MOST_UNSEARCHED {
                        <Text label="Find a behaviour, a technique or evidence" value={(*search).clone()} live=true onchange={search.setter().to_callback()} />
                    }
                    <div class="behaviours">{ for summary::by_tactic(observed.findings().filter(fits)).into_iter().map(tactic) }</div>
                    if !in_runtime.is_empty() {
                        <details class="behaviours apart">
                            <summary>{ format!("{} in runtime or library code, which are no findings", counted(in_runtime.len(), "match", "matches")) }</summary>
                            { for in_runtime.into_iter().map(entry) }
                        </details>
                    }
                    if !observed.skipped.is_empty() {
                        <details class="apart">
                            <summary>{ skipped }</summary>
                            { table("Skipped rules", &["Rule", "Why"], observed.skipped.clone(), |it| html! { <><td>{ printable(&it.rule).into_owned() }</td><td>{ it.reason() }</td></> }) }
                        </details>
                    }
                </Card>
            }
            if !digest.is_empty() {
                <Card title="Indicators"><div class="columns">{ for digest.into_iter().map(indicators) }</div></Card>
            }
            { claims(&observed.claims, &props.stated) }
        </>
    }
}

fn entry(behaviour: &Behaviour) -> Html {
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

fn indicators(list: Indicators) -> Html {
    let kept = (list.count as usize > list.values.len())
        .then(|| format!(", of which the first {} are kept", list.values.len()));
    html! {
        <div class="stack indicators">
            <h3>{ format!("{} ({}{})", list.title(), list.count, kept.unwrap_or_default()) }</h3>
            { table(list.kind.title(), &[], list.values, |value| html! { <td><code>{ value }</code></td> }) }
        </div>
    }
}

pub fn claims(claims: &Claims, stated: &[String]) -> Html {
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
                    { table("Stated tasks", &["Technique or task"], stated.to_vec(), |task| html! { <td>{ attack::titled(task) }</td> }) }
                }
            </Card>
        }
    }
}
