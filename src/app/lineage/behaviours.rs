//! Where each behaviour enters and leaves the lineage.

use itertools::Itertools;
use stemma::{
    analysis::lineage::{
        Shown, Turn,
        shown::{Behaviour, Family, Version},
    },
    behaviour::attack,
};
use yew::prelude::*;

use super::{Props, titles};
use crate::widgets::{Card, Table};

/// The most versions in one cell, and the most behaviours of each turn in a row of the history.
const MOST: [usize; 2] = [6, 2];

#[component]
pub fn Courses(props: &Props) -> Html {
    let courses = use_memo(props.evidence(), |_| {
        let Shown { result, tree, families, .. } = props.shown();
        let of = |family: &Family| {
            let size = family.versions.len();
            result.behaviours.courses(tree, &family.versions).into_iter().map(move |course| (size, course))
        };
        families.iter().flat_map(of).collect_vec()
    });
    let (rows, props) = (courses.len(), props.clone());
    let row = Callback::from(move |index: usize| {
        let ((size, course), behaviours) = (&courses[index], &props.result().behaviours);
        let names = |versions: &[usize]| {
            let more = versions.len().saturating_sub(MOST[0]);
            let links = versions.iter().take(MOST[0]).map(|&version| props.name(version));
            html! { <td><span class="row">{ for links }if more > 0 { <span class="muted">{ format!("and {more} more") }</span> }</span></td> }
        };
        html! {
            <>
                <td>{ behaviours.title(course.behaviour) }</td>
                <td class="number">{ format!("{} of {size}", course.holders) }</td>
                { for [&course.entering, &course.leaving, &course.first].map(|versions| names(versions)) }
            </>
        }
    });
    html! {
        <Card title="Behaviours through the lineage">
            if rows == 0 {
                <p class="muted">{ "No rule recognises a behaviour in these samples' own code, or an earlier release read them." }</p>
            } else {
                <p class="muted">{ "A version is compared with its nearest ancestor for the same platform. Those that change come first in each family." }</p>
                <Table label="Behaviours" columns={titles(&["Behaviour", "Versions", "Enters at", "Leaves at", "Already in"])} {rows} {row} />
            }
        </Card>
    }
}

/// For a row of the history.
pub fn badges(props: &Props, version: usize) -> Html {
    let behaviours = &props.result().behaviours;
    let Turn { entering, leaving } = props.shown().versions[version].turn.clone();
    let badge = |(sign, tone, all): (&str, &'static str, Vec<u32>)| {
        let named = all.iter().take(MOST[1]).map(|&it| &behaviours.names[it as usize].0).join(", ");
        let more = (all.len() > MOST[1]).then(|| format!(" and {} more", all.len() - MOST[1]));
        let title = all.iter().map(|&it| behaviours.title(it)).join(", ");
        (!all.is_empty()).then(|| html! { <span class={classes!("badge", tone)} {title}>{ format!("{sign} {named}{}", more.unwrap_or_default()) }</span> })
    };
    [("+", "good", entering), ("−", "bad", leaving)].into_iter().filter_map(badge).collect()
}

/// For the card of a version.
pub fn of_version(props: &Props, version: usize) -> Html {
    let Version { behaviours, turn, .. } = &props.shown().versions[version];
    let item = |Behaviour { rule, basis, techniques }: &Behaviour| {
        let techniques = techniques.iter().map(|id| attack::title(id)).join("; ");
        html! { <li>{ format!("{rule} ({}) ", basis.title()) }<span class="muted">{ techniques }</span></li> }
    };
    html! {
        <>
            { for props.result().behaviours.describe(turn).into_iter().map(|line| html! { <p>{ line }</p> }) }
            if !behaviours.is_empty() {
                <details><summary>{ format!("Behaviours ({})", behaviours.len()) }</summary><ul>{ for behaviours.iter().map(item) }</ul></details>
            }
        </>
    }
}
