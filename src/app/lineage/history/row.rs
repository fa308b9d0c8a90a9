//! One version's row.

use itertools::Itertools;
use stemma::{
    analysis::lineage::{LineageStudy, Scope},
    lineage::SURE,
    text::printable,
};
use yew::prelude::*;

use crate::lineage::{Props, behaviours};

/// Only for SVG from `stemma::figure`, which holds no text.
pub fn strip(svg: String) -> Html {
    html! { <span role="cell" class="rails">{ Html::from_html_unchecked(svg.into()) }</span> }
}

pub fn cells(props: &Props, study: &LineageStudy, index: usize, name: &str, headline: Option<String>) -> Html {
    let (result, parents) = (&props.result.0, &props.tree.0.parents[index]);
    let (version, own) = (&result.versions[index], study.annotation(&Scope::Version(index)));
    let badge = |tone: &'static str, text: &str| html! { <span class={classes!("badge", tone)}>{ printable(text).into_owned() }</span> };
    let turn =
        props.marked.as_ref().and_then(|it| match [&it.appears, &it.disappears].map(|all| all.contains(&index)) {
            [true, _] => Some(badge("good", "appears")),
            [_, true] => Some(badge("bad", "disappears")),
            _ => None,
        });
    let is_new = version.files.iter().any(|&file| study.newcomers.contains(&result.files[file].key));
    let label = version.label.as_ref().filter(|label| !props.names.0[index].contains(*label));
    let shares =
        || parents.first().filter(|_| study.samples.is_empty()).and_then(|&it| result.shared(it, index).words());
    let first = parents.is_empty().then(|| "No parent among these samples".to_owned());
    let line = result.why_unplaced(index).or(first).or(headline).or_else(shares).unwrap_or_default();
    let odds = parents.iter().map(|&parent| props.estimate().probability(parent, index)).collect_vec();
    let line = printable(&line).into_owned();
    html! {
        <>
            <span role="cell" title={printable(&props.names.0[index]).into_owned()}><button>{ name }</button></span>
            <span role="cell" class="when">{ version.date.map(|date| date.period().day()) }</span>
            <span role="cell" class="platforms" title={version.platforms.join(", ")}>{ platforms(&version.platforms) }</span>
            <span role="cell" class={classes!("odds", odds.iter().any(|&it| it < SURE).then_some("unsure"))}>
                { odds.iter().take(2).map(|it| format!("{it:.2}")).join(" ") }
            </span>
            <span role="cell" title={line.clone()}>
                { turn }
                { is_new.then(|| badge("good", "new")) }
                { label.map(|label| badge("", label)) }
                { for own.tags.iter().map(|tag| badge("tag", tag)) }
                { (!own.note.is_empty()).then(|| badge("tag", "note")) }
                { for result.remarks(index).iter().map(|remark| badge("warn", remark)) }
                { behaviours::badges(props, index) }
                { line }
            </span>
        </>
    }
}

/// Names each system once, as in "Windows x86, x86-64".
fn platforms(all: &[String]) -> String {
    let parts = all.iter().map(|platform| platform.split_once(' ').unwrap_or((platform, "")));
    let groups = parts.chunk_by(|(system, _)| *system);
    groups.into_iter().map(|(system, all)| format!("{system} {}", all.map(|it| it.1).format(", "))).join("; ")
}
