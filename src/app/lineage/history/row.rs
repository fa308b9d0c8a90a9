//! One version's row.

use itertools::Itertools;
use stemma::{
    analysis::lineage::{
        Headline, LineageStudy, MOST_PLATFORMS, Shown,
        shown::{Link, Standing},
    },
    lineage::SURE,
    sample::platform::Platform,
    text::printable,
};
use yew::prelude::*;

use crate::lineage::{Props, behaviours};

/// Only for SVG from `stemma::figure`, which holds no text.
pub fn strip(svg: String) -> Html {
    html! { <span role="cell" class="rails">{ Html::from_html_unchecked(svg.into()) }</span> }
}

/// The platforms that each have a column of changes. There are none if one column must do.
pub fn platform_columns(study: &LineageStudy, shown: &Shown) -> Vec<Platform> {
    let platforms = shown.result.platform_choices();
    let has_columns = shown.platform.is_none() && !study.samples.is_empty() && platforms.len() <= MOST_PLATFORMS;
    if has_columns { platforms } else { Vec::new() }
}

/// The heading of the last column. Without the samples, only what a version shares with its parent is known.
pub fn last_heading(study: &LineageStudy, shown: &Shown, columns: &[Platform]) -> Html {
    let column = |(index, platform): (usize, &Platform)| {
        let prefix = if index == 0 { "Changed on " } else { "on " };
        html! { <span><span class="prefix">{ prefix }</span>{ platform.to_string() }</span> }
    };
    let title = match &shown.platform {
        _ if study.samples.is_empty() => "In common with its parent".to_owned(),
        _ if !columns.is_empty() => {
            return html! { <span role="columnheader" class="split">{ for columns.iter().enumerate().map(column) }<span class="marks" /></span> };
        }
        Some(platform) => format!("What changed on {platform}"),
        None => "What changed".to_owned(),
    };
    html! { <span role="columnheader">{ title }</span> }
}

/// What the last column says of a version that has no headline.
fn without_headline(study: &LineageStudy, shown: &Shown, version: usize) -> String {
    let Some(parent) = shown.tree.parent(version) else {
        return shown.result.why_unplaced(version).unwrap_or_else(|| "No parent among these samples".to_owned());
    };
    if study.samples.is_empty() {
        shown.result.shared(parent, version).words().unwrap_or_default()
    } else if !study.has_samples_of(parent) || !study.has_samples_of(version) {
        "Unknown, as a file has been removed".to_owned()
    } else {
        String::new()
    }
}

fn badge(tone: &'static str, text: &str) -> Html {
    html! { <span class={classes!("badge", tone)}>{ printable(text).into_owned() }</span> }
}

fn standing_badge(standing: Standing) -> Option<Html> {
    let tone = if standing == Standing::Confirmed { "confirmed" } else { "warn" };
    Some(badge(tone, &format!("parent {}", standing.mark()?)))
}

/// What the user, the search and the result say of a version.
fn marks(props: &Props, index: usize) -> Html {
    let version = &props.shown().versions[index];
    let found =
        props.marked.as_ref().and_then(|it| match [&it.appears, &it.disappears].map(|all| all.contains(&index)) {
            [true, _] => Some(badge("good", "appears")),
            [_, true] => Some(badge("bad", "disappears")),
            _ => None,
        });
    let label = version.label.as_ref().filter(|label| !version.name.contains(*label));
    html! {
        <>
            { found }
            { for props.shown().parents(index).map(|link| link.standing).dedup().filter_map(standing_badge) }
            { version.is_new.then(|| badge("good", "new")) }
            { label.map(|label| badge("", label)) }
            { for version.annotation.tags.iter().map(|tag| badge("tag", tag)) }
            { (!version.annotation.note.is_empty()).then(|| badge("tag", "note")) }
            { for version.remarks.iter().map(|remark| badge("warn", remark)) }
            { behaviours::badges(props, index) }
        </>
    }
}

fn last_cell(props: &Props, index: usize, headline: Option<Headline>, columns: &[Platform]) -> Html {
    let (marks, text) = (marks(props, index), |text: &str| printable(text).into_owned());
    let Some(Headline { brief, full, by_platform }) = headline else {
        let line = text(&without_headline(&props.study.0, props.shown(), index));
        return html! { <span role="cell" title={line.clone()}>{ marks }{ line }</span> };
    };
    if columns.is_empty() || by_platform.is_empty() {
        return html! { <span role="cell" title={text(&full)}>{ marks }{ text(&brief) }</span> };
    }
    let column = |column: &Platform| match by_platform.iter().find(|(platform, _)| platform == column) {
        Some((platform, line)) => html! {
            <span title={text(line)}><span class="unseen">{ platform.to_string() }{ ": " }</span>{ text(line) }</span>
        },
        None => {
            html! { <span class="muted" title="The two versions do not both have a build for this platform">{ "–" }</span> }
        }
    };
    html! { <span role="cell" class="split">{ for columns.iter().map(column) }<span class="marks">{ marks }</span></span> }
}

/// `columns` are the [`platform_columns`].
pub fn cells(props: &Props, index: usize, headline: Option<Headline>, columns: &[Platform]) -> Html {
    let (version, parents) = (&props.shown().versions[index], props.shown().parents(index).collect_vec());
    // The probability of a confirmed parent is the user's word, and no finding.
    let odds = |link: &&Link| match link.standing {
        Standing::Confirmed => "✓".to_owned(),
        _ => format!("{:.2}", link.probability),
    };
    html! {
        <>
            <span role="cell" title={printable(&version.name).into_owned()}><button>{ &version.short_name }</button></span>
            <span role="cell" class="when">{ version.date.map(|date| date.period().day()) }</span>
            <span role="cell" class="platforms" title={version.platforms.iter().join(", ")}>{ platforms(&version.platforms) }</span>
            <span role="cell" class={classes!("odds", parents.iter().any(|link| link.probability < SURE).then_some("unsure"))}>
                { parents.iter().take(2).map(odds).join(" ") }
            </span>
            { last_cell(props, index, headline, columns) }
        </>
    }
}

/// Names each system once, as in "Windows x86, x86-64".
pub fn platforms(all: &[Platform]) -> String {
    let mut text = String::new();
    for (index, &platform) in all.iter().enumerate() {
        text += &match (all[..index].last(), platform) {
            (None, _) => platform.to_string(),
            (Some(&Platform::Native(last, _)), Platform::Native(system, architecture)) if last == system => {
                format!(", {architecture}")
            }
            _ => format!("; {platform}"),
        };
    }
    text
}
