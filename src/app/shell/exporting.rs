//! The two dialogs that export: one for a shared analysis, one for other tools' files.

use stemma::{
    analysis::{Analysis, Area, Disclosure},
    export::{Export, Exported, Format},
};
use yew::prelude::*;

use super::keeping::Closable;
use crate::{
    browser::{download, now},
    figures::png,
    session::{Page, Session, use_session},
    widgets::{Check, Dialog, Select, field_check},
};

/// A format, and whether its SVG is then made a PNG.
type Choice = (Format, bool);

fn export(session: &Session, (format, as_png): Choice, areas: Vec<Area>, disclosure: Disclosure) {
    let stem = areas.first().filter(|_| format != Format::Share).map_or("stemma", |area| area.name());
    let job = Export { analysis: session.analysis(), format, areas, disclosure, now: now() };
    session.run(job, move |session, Exported { bytes, remarks }| {
        remarks.iter().for_each(|remark| session.note(remark));
        if !as_png {
            return download(&format!("{stem}.{}", format.extension()), format.media_type(), &bytes);
        }
        let session = session.clone();
        wasm_bindgen_futures::spawn_local(async move {
            match png(&String::from_utf8_lossy(&bytes)).await {
                Ok(picture) => download(&format!("{stem}.png"), "image/png", &picture),
                Err(_) => session.fail("The browser could not draw this picture as PNG. Export it as SVG."),
            }
        });
    });
}

/// The tick boxes for what else a format can hold.
fn choices(format: Format, areas: &[Area], disclosure: &UseStateHandle<Disclosure>) -> Html {
    let check = |label, field: fn(&mut Disclosure) -> &mut bool| field_check(label, disclosure, field);
    let has_values = |area: &Area| *area == Area::Network || (*area == Area::Discover && format == Format::Share);
    html! {
        <div class="stack" role="group" aria-label="What else to include">
            { check("Keep the names of files, in place of hashes or numbers", |disclosure| &mut disclosure.names) }
            if format.holds_evidence() {
                { check("Include evidence: strings, paths and other raw attributes", |disclosure| &mut disclosure.evidence) }
            }
            if format.can_withhold_values() && areas.iter().any(has_values) {
                { check("Include values from the table's cells, such as a fitted network's states", |disclosure| &mut disclosure.values) }
            }
            if format.holds_many() { { check("Include my notes", |disclosure| &mut disclosure.notes) } }
        </div>
    }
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
    let study = |area: Area| {
        let state = left_out.clone();
        let onchange = Callback::from(move |ticked: bool| {
            state.set(state.iter().copied().filter(|&other| other != area).chain((!ticked).then_some(area)).collect());
        });
        html! { <Check label={area.shared_contents()} checked={areas.contains(&area)} {onchange} /> }
    };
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
            { choices(Format::Share, &areas, &disclosure) }
            <div class="row"><button class="primary" {onclick} disabled={areas.is_empty()}>{ "Download" }</button></div>
        </Dialog>
    }
}

#[component]
pub fn ExportDialog(props: &Closable) -> Html {
    let session = use_session();
    let areas = results(&session.analysis());
    let area = use_state(|| Page::current().area().filter(|area| areas.contains(area)).or(areas.first().copied()));
    let choice = use_state(|| (Format::Html, false));
    let disclosure = use_state(|| Disclosure { names: true, values: true, ..Disclosure::default() });

    let fits = |format: &Format| *format != Format::Share && area.is_some_and(|area| format.areas().contains(&area));
    let mut formats: Vec<(Choice, AttrValue)> =
        Format::ALL.into_iter().filter(fits).map(|format| ((format, false), format.title().into())).collect();
    formats.push(((Format::Svg, true), "PNG".into()));
    let chosen = if fits(&choice.0) { *choice } else { (Format::Html, false) };
    let studies: Vec<(Option<Area>, AttrValue)> =
        areas.iter().map(|&area| (Some(area), Page::Study(area).title().into())).collect();
    let (study, disclosed, onclose) = (*area, *disclosure, props.onclose.clone());
    let onclick = session.callback(move |session, _| {
        export(session, chosen, Vec::from_iter(study), disclosed);
        onclose.emit(());
    });
    html! {
        <Dialog title="Export a result" onclose={&props.onclose}>
            <div class="row">
                <Select<Option<Area>> label="Result" options={studies} value={study} onchange={move |value| area.set(value)} />
                <Select<Choice> label="Format" options={formats} value={chosen} onchange={move |value| choice.set(value)} />
            </div>
            <p class="muted">{ "Graphs hold the edges that reach the threshold you set. No export holds a table's rows." }</p>
            { choices(chosen.0, study.as_slice(), &disclosure) }
            <div class="row"><button class="primary" {onclick}>{ "Download" }</button></div>
        </Dialog>
    }
}
