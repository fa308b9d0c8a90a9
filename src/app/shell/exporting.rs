//! The two dialogs that export: one for a shared analysis, one for other tools' files.

use stemma::{
    analysis::{Analysis, Area, Disclosure},
    export::{self, Format},
};
use yew::prelude::*;

use super::keeping::Closable;
use crate::{
    exports::{Choice, USUAL, export, export_for},
    same::Same,
    session::{Page, use_session},
    widgets::{Check, Dialog, Select, field_check},
};

/// The tick boxes for what else a format can hold.
fn choices(analysis: &Analysis, format: Format, areas: &[Area], disclosure: &UseStateHandle<Disclosure>) -> Html {
    let check = |label, field: fn(&mut Disclosure) -> &mut bool| {
        let mut ticked = Disclosure::default();
        *field(&mut ticked) = true;
        // A shared copy cannot give what it was shared without.
        let is_held = !analysis.read_only
            || analysis.for_sharing(areas, &ticked) != analysis.for_sharing(areas, &Disclosure::default());
        is_held.then(|| field_check(label, disclosure, field))
    };
    let has_values = |area: &Area| *area == Area::Network || (*area == Area::Discover && format == Format::Share);
    html! {
        <div class="stack" role="group" aria-label="What else to include">
            { check("Keep the names of files, versions and families, in place of hashes or numbers", |disclosure| &mut disclosure.names) }
            if format.holds_evidence() {
                { check("Include evidence: strings, paths and other raw attributes", |disclosure| &mut disclosure.evidence) }
            }
            if format.can_withhold_values() && areas.iter().any(has_values) {
                { check("Include values from the table's cells, such as a fitted network's states", |disclosure| &mut disclosure.values) }
            }
            if holds_notes(format, areas) { { check("Include my notes and tags", |disclosure| &mut disclosure.notes) } }
        </div>
    }
}

/// The picture of a lineage has room for tags.
fn holds_notes(format: Format, areas: &[Area]) -> bool {
    format.holds_notes() || (format == Format::Svg && areas == [Area::Lineage])
}

fn results(analysis: &Analysis) -> Vec<Area> {
    Area::ALL.into_iter().filter(|&area| analysis.has_result(area)).collect()
}

#[component]
pub fn SharingDialog(props: &Closable) -> Html {
    let session = use_session();
    let disclosure = use_state(Disclosure::default);
    let (offered, left_out) = (results(&session.analysis()), use_state(Vec::<Area>::new));
    let areas: Vec<Area> = offered.iter().copied().filter(|area| !left_out.contains(area)).collect();
    let study = |area: Area| study_check(area.shared_contents().to_owned(), area, &left_out, false);
    let (shared, chosen, onclose) = (areas.clone(), *disclosure, props.onclose.clone());
    let onclick = session.callback(move |session, _| {
        export(session, (Format::Share, false), shared.clone(), chosen);
        onclose.emit(());
    });
    html! {
        <Dialog title="Share a read-only copy" onclose={&props.onclose}>
            <h3>{ "Results to share" }</h3>
            <div class="stack" role="group" aria-label="Results to share">{ for offered.into_iter().map(study) }</div>
            <h3>{ "The file will also hold" }</h3>
            <ul>{ for Analysis::shared_contents(&chosen).into_iter().map(|line| html! { <li>{ line }</li> }) }</ul>
            <p class="muted">{ "It never holds a table's rows or a sample's bytes, so it cannot be run again." }</p>
            { choices(&session.analysis(), Format::Share, &areas, &disclosure) }
            <div class="row"><button class="primary" {onclick} disabled={areas.is_empty()}>{ "Download" }</button></div>
        </Dialog>
    }
}

#[component]
pub fn ExportDialog(props: &Closable) -> Html {
    let session = use_session();
    let analysis = session.analysis();
    let areas = results(&analysis);
    let area = use_state(|| Page::current().area().filter(|area| areas.contains(area)).or(areas.first().copied()));
    let (choice, added) = (use_state(|| (Format::Html, false)), use_state(Vec::<Area>::new));
    let disclosure = use_state(|| USUAL);

    let fits =
        |format: &Format| *format != Format::Share && area.is_some_and(|area| format.is_offered(&analysis, area));
    let title = |format: Format| match (format, *area) {
        (Format::Csv, Some(Area::Network)) => "CSV of edges",
        _ => format.title(),
    };
    let mut formats: Vec<(Choice, AttrValue)> =
        Format::ALL.into_iter().filter(fits).map(|format| ((format, false), title(format).into())).collect();
    formats.push(((Format::Svg, true), "PNG".into()));
    let chosen = if fits(&choice.0) { *choice } else { (Format::Html, false) };
    let studies: Vec<(Option<Area>, AttrValue)> =
        areas.iter().map(|&area| (Some(area), Page::Study(area).title().into())).collect();
    let fellows = areas.iter().copied().filter(|other| Some(*other) != *area && chosen.0.holds_many());
    let fellows: Vec<Area> = fellows.filter(|other| chosen.0.is_offered(&analysis, *other)).collect();
    let ticked: Vec<Area> = area.iter().chain(fellows.iter().filter(|it| added.contains(it))).copied().collect();
    let fellow = |other: Area| study_check(format!("Add {}", Page::Study(other).title()), other, &added, true);
    // A tick that was made for another format, and is no longer shown, must let nothing in.
    let (evidence, notes) =
        (disclosure.evidence && chosen.0.holds_evidence(), disclosure.notes && holds_notes(chosen.0, &ticked));
    let (study, disclosed, onclose, exported) =
        (*area, Disclosure { evidence, notes, ..*disclosure }, props.onclose.clone(), ticked.clone());
    let subjects = use_memo((Same(analysis.lineage.clone()), session.focus(), chosen.0), |(study, focus, format)| {
        let offered = format.is_of_choice().then(|| export::Choice::offered(&study.0, focus, *format));
        offered.into_iter().flatten().map(|(choice, words)| (Some(choice), AttrValue::from(words))).collect::<Vec<_>>()
    });
    let picked = use_state(|| None::<export::Choice>);
    let subject = subjects.iter().find(|(choice, _)| *choice == *picked).or(subjects.first());
    let subject = subject.and_then(|(choice, _)| choice.clone());
    let exported_subject = subject.clone();
    let onclick = session.callback(move |session, _| {
        export_for(session, chosen, exported.clone(), disclosed, exported_subject.clone());
        onclose.emit(());
    });
    let remark = match chosen.0.is_of_choice() {
        true => "It quotes the strings or the functions of what it is for.",
        false => "It follows the view and the threshold that you set. No export holds a table's rows.",
    };
    html! {
        <Dialog title="Export a result" onclose={&props.onclose}>
            <div class="row">
                <Select<Option<Area>> label="Result" options={studies} value={study} onchange={move |value| area.set(value)} />
                <Select<Choice> label="Format" options={formats} value={chosen} onchange={move |value| choice.set(value)} />
            </div>
            if subject.is_some() {
                <Select<Option<export::Choice>> label="For" options={(*subjects).clone()} value={subject} onchange={move |value| picked.set(value)} />
            }
            <p class="muted">{ remark }</p>
            if !fellows.is_empty() {
                <div class="row" role="group" aria-label="Other results">{ for fellows.into_iter().map(fellow) }</div>
            }
            { choices(&analysis, chosen.0, &ticked, &disclosure) }
            <div class="row"><button class="primary" {onclick}>{ "Download" }</button></div>
        </Dialog>
    }
}

/// A tick box for a study. `listed` has those that are ticked if `lists_ticked`, and else those that are not.
fn study_check(label: String, area: Area, listed: &UseStateHandle<Vec<Area>>, lists_ticked: bool) -> Html {
    let state = listed.clone();
    let onchange = Callback::from(move |ticked: bool| {
        let others = state.iter().copied().filter(|&other| other != area);
        state.set(others.chain((ticked == lists_ticked).then_some(area)).collect());
    });
    html! { <Check {label} checked={listed.contains(&area) == lists_ticked} {onchange} /> }
}
