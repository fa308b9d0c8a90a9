//! The preview of the table, and the choices that apply to all of it.

use std::sync::Arc;

use stemma::{
    analysis::discover::Edit,
    table::{Choices, ColumnKind, DecimalMark, Doubt, Gaps, Treatment, parse_list, spell_list},
};
use yew::prelude::*;

use super::{column::ColumnDialog, editing, many::ManyDialog};
use crate::{
    session::{Session, use_session},
    widgets::{Card, Check, FileButton, Number, Select, Table, Text},
};

/// A callback that changes the choices as they then stand.
pub(super) fn choosing<T>(session: &Session, change: impl Fn(&mut Choices, T) + 'static) -> Callback<T> {
    editing(session, move |study, value| {
        let mut choices = study.setup.choices.clone();
        change(&mut choices, value);
        choices.columns.retain(|_, column| *column != Default::default());
        Edit::Choices(choices)
    })
}

#[component]
pub(super) fn Columns() -> Html {
    let session = use_session();
    let study = session.analysis().discover;
    let (opened, query) = (use_state_eq(|| None::<String>), use_state_eq(String::new));
    let is_setting_many = use_state_eq(|| false);
    let Some(preview) = study.preview() else { return Html::default() };

    let wanted = query.trim().to_lowercase();
    let mut listed: Vec<usize> = (0..preview.columns.len())
        .filter(|&index| preview.columns[index].name.to_lowercase().contains(&wanted))
        .collect();
    listed.sort_by_key(|&index| !matches!(preview.columns[index].kind, ColumnKind::Undecided(_)));
    let rows = listed.len();
    let names: Vec<String> = listed.iter().map(|&index| preview.columns[index].name.clone()).collect();
    let set_many = is_setting_many.setter().to_callback();
    let row = {
        let (session, study, open) = (session.clone(), Arc::clone(&study), opened.setter().to_callback());
        Callback::from(move |index: usize| {
            let Some(column) = study.preview().map(|preview| &preview.columns[listed[index]]) else {
                return Html::default();
            };
            let tone = match column.kind {
                ColumnKind::Undecided(_) => Some("bad"),
                ColumnKind::SetAside(_) => Some("warn"),
                _ => None,
            };
            let is_dropped =
                study.setup.choices.columns.get(&column.name).is_some_and(|own| own.treatment == Treatment::Drop);
            let name = column.name.clone();
            let on_drop = choosing(&session, move |choices, drop| choices.column(&name).set_dropped(drop));
            let name = column.name.clone();
            html! {
                <>
                    <td>
                        <button class="link" onclick={open.reform(move |_| Some(name.clone()))}>
                            { &column.name }
                        </button>
                    </td>
                    <td><span class={classes!("badge", tone)}>{ column.kind.to_string() }</span></td>
                    <td class={classes!(tone.map(|_| "muted"))}>
                        { column.summary().chars().take(400).collect::<String>() }
                    </td>
                    <td class="number">{ column.missing }</td>
                    <td class="bare">
                        <Check label={format!("Drop {}", column.name)} checked={is_dropped} onchange={on_drop} />
                    </td>
                </>
            }
        })
    };
    let columns =
        ["Column", "Type", "States or extremes, with their rows", "Missing", "Drop"].map(AttrValue::from).to_vec();
    let title = format!(
        "{}: {} rows, {} of {} columns in use",
        study.table_name(study.setup.choices.sheet),
        preview.rows,
        preview.variables().count(),
        preview.columns.len()
    );
    let onclose = opened.setter().to_callback().reform(|()| None);
    html! {
        <>
            <Card {title} actions={html! { <FileButton label="Open another table" /> }}>
                <TableChoices />
                if let Some(warning) = preview.warning() { <p class="notice warn" role="status">{ warning }</p> }
                <ul>{ for preview.notes().into_iter().map(|note| html! { <li>{ note }</li> }) }</ul>
                <div class="row controls">
                    <p class="muted grow">
                        { "Choose a column's name to change its type, merge its states or mark its missing codes." }
                    </p>
                    <Text label="Find a column" value={(*query).clone()} live=true
                        onchange={query.setter().to_callback()} />
                    <button disabled={rows < 2} onclick={set_many.reform(|_| true)}>
                        { format!("Set the {rows} listed") }
                    </button>
                </div>
                <Table label="Columns" {columns} {rows} {row} />
            </Card>
            if let Some(name) = (*opened).clone() { <ColumnDialog {name} {onclose} /> }
            if *is_setting_many { <ManyDialog {names} onclose={set_many.reform(|()| false)} /> }
        </>
    }
}

/// What may have been misread, each with its remedy.
#[component]
pub(super) fn Doubts() -> Html {
    const SHOWN: usize = 4;
    let session = use_session();
    let study = session.analysis().discover;
    let doubts = study.preview().map_or(&[][..], |preview| &preview.doubts);
    let notice = |doubt: &Doubt| {
        let own = doubt.clone();
        html! {
            <div class="notice warn row">
                <span class="grow">{ doubt.to_string() }</span>
                <button onclick={choosing(&session, move |choices, _| own.remedy(choices))}>{ doubt.label() }</button>
            </div>
        }
    };
    html! { <>{ for doubts.iter().take(SHOWN).map(notice) }</> }
}

#[component]
fn TableChoices() -> Html {
    let session = use_session();
    let study = session.analysis().discover;
    let (choices, bins) = (&study.setup.choices, study.setup.choices_in_force().bins);
    let sheets = study.sheets().map_or(&[][..], |sheets| sheets.outlines());
    let sheets: Vec<(usize, AttrValue)> =
        sheets.iter().map(|outline| outline.name.clone().into()).enumerate().collect();
    let marks = [
        (None, "As the numbers show"),
        (Some(DecimalMark::Point), "Point: 1,234.5"),
        (Some(DecimalMark::Comma), "Comma: 1.234,5"),
    ];
    let gaps = [(Gaps::Impute, "Keep, and impute"), (Gaps::DropRows, "Leave out")];
    let imputations = study.preview().map_or(0, |preview| preview.imputations);
    html! {
        <div class="choices">
            if sheets.len() > 1 {
                <Select<usize> label="Sheet" options={sheets} value={choices.sheet}
                    onchange={choosing(&session, |choices, sheet| choices.sheet = sheet)} />
            }
            <Select<bool> label="Measurements" options={[(false, "As they are".into()), (true, "In bins".into())].to_vec()}
                value={bins.is_some()} disabled={study.setup.settings.score.needs_bins()}
                hint={study.setup.settings.score.needs_bins().then_some("The chosen score needs bins.")}
                onchange={choosing(&session, |choices, binned: bool| choices.bins = binned.then_some(Choices::USUAL_BINS))} />
            if let Some(bins) = bins {
                <Number label="Bins of a measurement" value={bins as f64} min={2.0} max={255.0} step={1.0}
                    onchange={choosing(&session, |choices, bins: f64| choices.bins = Some(bins as usize))} />
            }
            <Select<Option<DecimalMark>> label="Decimal mark"
                options={marks.map(|(mark, title)| (mark, title.into())).to_vec()}
                value={choices.decimal_mark}
                onchange={choosing(&session, |choices, mark| choices.decimal_mark = mark)} />
            <Text label="Missing in every column" value={spell_list(&choices.missing_codes)} hint="Codes such as 99, -1"
                onchange={choosing(&session, |choices, text: String| {
                    choices.missing_codes = parse_list(&text).into_iter().collect();
                })} />
            <Text label="Real states, not missing" value={spell_list(&choices.real_states)}
                hint="Such as NA for North America"
                onchange={choosing(&session, |choices, text: String| {
                    choices.real_states = parse_list(&text).into_iter().collect();
                })} />
            <Select<Gaps> label="Rows with a missing cell"
                options={gaps.map(|(gaps, title)| (gaps, title.into())).to_vec()}
                value={choices.gaps} onchange={choosing(&session, |choices, gaps| choices.gaps = gaps)} />
            if imputations > 0 {
                <Number label="Imputations" value={imputations as f64} min={2.0} max={Choices::MOST_IMPUTATIONS as f64}
                    step={1.0}
                    onchange={choosing(&session, |choices, count: f64| choices.imputations = Some(count as usize))} />
            }
        </div>
    }
}
