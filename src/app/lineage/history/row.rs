//! One version's row.

use itertools::Itertools;
use stemma::{
    analysis::lineage::{
        Headline, LineageStudy, Shown,
        shown::{Link, Standing},
    },
    lineage::SURE,
    text::printable,
};
use yew::prelude::*;

use crate::lineage::{Props, behaviours};

/// Only for SVG from `stemma::figure`, which holds no text.
pub fn strip(svg: String) -> Html {
    html! { <span role="cell" class="rails">{ Html::from_html_unchecked(svg.into()) }</span> }
}

/// The heading of the last column. Without the samples, only what a version shares with its parent is known.
pub fn last_heading(study: &LineageStudy, shown: &Shown) -> String {
    match &shown.platform {
        _ if study.samples.is_empty() => "In common with its parent".to_owned(),
        Some(platform) => format!("What changed on {}", printable(platform)),
        None => "What changed".to_owned(),
    }
}

/// The text of the last column, and the same in full.
fn last_text(study: &LineageStudy, shown: &Shown, version: usize, headline: Option<Headline>) -> [String; 2] {
    let text = match (shown.result.why_unplaced(version), shown.tree.parent(version), headline) {
        (Some(cause), ..) => cause,
        (_, None, _) => "No parent among these samples".to_owned(),
        (.., Some(Headline { brief, full })) => return [brief, full],
        (_, Some(parent), _) if study.samples.is_empty() => {
            shown.result.shared(parent, version).words().unwrap_or_default()
        }
        (_, Some(parent), _) if !study.has_samples_of(parent) || !study.has_samples_of(version) => {
            "Unknown, as a file has been removed".to_owned()
        }
        _ => String::new(),
    };
    [text.clone(), text]
}

fn badge(tone: &'static str, text: &str) -> Html {
    html! { <span class={classes!("badge", tone)}>{ printable(text).into_owned() }</span> }
}

fn standing_badge(standing: Standing) -> Option<Html> {
    let tone = if standing == Standing::Confirmed { "confirmed" } else { "warn" };
    Some(badge(tone, &format!("parent {}", standing.mark()?)))
}

pub fn cells(props: &Props, study: &LineageStudy, index: usize, headline: Option<Headline>) -> Html {
    let shown = props.shown();
    let (version, parents) = (&shown.versions[index], shown.parents(index).collect_vec());
    let turn =
        props.marked.as_ref().and_then(|it| match [&it.appears, &it.disappears].map(|all| all.contains(&index)) {
            [true, _] => Some(badge("good", "appears")),
            [_, true] => Some(badge("bad", "disappears")),
            _ => None,
        });
    let label = version.label.as_ref().filter(|label| !version.name.contains(*label));
    let [brief, full] = last_text(study, shown, index, headline).map(|text| printable(&text).into_owned());
    // The probability of a confirmed parent is the user's word, and no finding.
    let odds = |link: &&Link| match link.standing {
        Standing::Confirmed => "✓".to_owned(),
        _ => format!("{:.2}", link.probability),
    };
    html! {
        <>
            <span role="cell" title={printable(&version.name).into_owned()}><button>{ &version.short_name }</button></span>
            <span role="cell" class="when">{ version.date.map(|date| date.period().day()) }</span>
            <span role="cell" class="platforms" title={version.platforms.join(", ")}>{ platforms(&version.platforms) }</span>
            <span role="cell" class={classes!("odds", parents.iter().any(|link| link.probability < SURE).then_some("unsure"))}>
                { parents.iter().take(2).map(odds).join(" ") }
            </span>
            <span role="cell" title={full}>
                { turn }
                { for parents.iter().map(|link| link.standing).dedup().filter_map(standing_badge) }
                { version.is_new.then(|| badge("good", "new")) }
                { label.map(|label| badge("", label)) }
                { for version.annotation.tags.iter().map(|tag| badge("tag", tag)) }
                { (!version.annotation.note.is_empty()).then(|| badge("tag", "note")) }
                { for version.remarks.iter().map(|remark| badge("warn", remark)) }
                { brief }
                <span class="turn">{ behaviours::badges(props, index) }</span>
            </span>
        </>
    }
}

/// Names each system once, as in "Windows x86, x86-64".
pub fn platforms(all: &[String]) -> String {
    let parts = all.iter().map(|platform| platform.split_once(' ').unwrap_or((platform, "")));
    let groups = parts.chunk_by(|(system, _)| *system);
    groups.into_iter().map(|(system, all)| format!("{system} {}", all.map(|it| it.1).format(", "))).join("; ")
}
