//! The choices for one column.

use std::{collections::BTreeSet, mem::discriminant};

use itertools::Itertools;
use stemma::table::{
    Choices, ColumnChoices, ColumnKind, Preview, State, Treatment, parse_cuts, parse_list, spell_list,
};
use yew::prelude::*;

use super::{columns::choosing, many::STEPS_HINT};
use crate::{
    session::{Session, use_session},
    widgets::{Check, Dialog, Number, Select, Text, when},
};

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub name: String,
    pub onclose: Callback<()>,
}

fn changing<T>(session: &Session, name: &str, change: impl Fn(&mut ColumnChoices, T) + 'static) -> Callback<T> {
    let name = name.to_owned();
    choosing(session, move |choices, value| change(choices.column(&name), value))
}

#[component]
pub(super) fn ColumnDialog(Props { name, onclose }: &Props) -> Html {
    let session = use_session();
    let study = session.analysis().discover;
    let (ticked, typing_error) = (use_state_eq(BTreeSet::<String>::new), use_state_eq(|| None::<String>));
    let Some(column) = study.preview().and_then(|preview| preview.columns.iter().find(|column| column.name == *name))
    else {
        return Html::default();
    };
    let own = study.setup.choices.columns.get(name).cloned().unwrap_or_default();

    let bins = if let ColumnKind::Binned(cuts) = &column.kind { Some(cuts.clone()) } else { None };
    let is_measured = column.kind == ColumnKind::Measurements;
    // Own cuts start from the bins, or from between the extremes.
    let middle = column.extremes.iter().filter_map(|number| number.name.parse::<f64>().ok()).sum::<f64>()
        / column.extremes.len().max(1) as f64;
    let cuts = bins.clone().unwrap_or_else(|| vec![if column.has_fractions { middle } else { middle.round() }]);
    // An order of words starts from that in which they are shown. Merged states have names that no cell has.
    let has_words = matches!(column.kind, ColumnKind::Categories | ColumnKind::Scale) && own.merges.is_empty();
    let steps = column.states.iter().filter(|_| has_words).map(|state| state.name.clone()).collect();
    let mut options: Vec<(Treatment, AttrValue)> = vec![
        (Treatment::Automatic, "Automatic".into()),
        (Treatment::States, "Each value is a state".into()),
        (Treatment::Scale(steps), "Ordered scale".into()),
        (Treatment::Measurements, "Measurements, as they are".into()),
        (Treatment::Quantiles(study.setup.choices.bins.unwrap_or(Choices::USUAL_BINS)), "Bins of equal size".into()),
        (Treatment::Cuts(cuts), "Bins at my own cuts".into()),
        (Treatment::Counts, "Counts of the rows".into()),
        (Treatment::Groups, "Groups of rows, such as subjects".into()),
        (Treatment::Drop, "Drop it".into()),
    ];
    match options.iter_mut().find(|(option, _)| discriminant(option) == discriminant(&own.treatment)) {
        Some((option, _)) => *option = own.treatment.clone(),
        None => options.push((own.treatment.clone(), "As in its network".into())),
    }
    let treat = {
        let name = name.clone();
        choosing(&session, move |choices, treatment| choices.treat(&name, treatment))
    };
    let on_cuts = {
        let (typing_error, study, name) = (typing_error.setter(), study.clone(), name.clone());
        when(&treat, move |text: String| {
            let cuts = parse_cuts(&text, study.preview()?, &name);
            typing_error.set(cuts.clone().err());
            cuts.ok().map(Treatment::Cuts)
        })
    };

    let states = if is_measured { &[][..] } else { &column.states };
    let chosen = |among: &[State]| {
        among.iter().map(|state| state.name.clone()).filter(|state| ticked.contains(state)).collect_vec()
    };
    let has_numbers = is_measured || bins.is_some();
    let merged = chosen(states);
    let missing = chosen(if has_numbers { &column.extremes } else { states });
    let tick = |State { name, rows }: &State| {
        let (ticked, state) = (ticked.clone(), name.clone());
        let checked = ticked.contains(name);
        let onchange = Callback::from(move |_| ticked.set(&*ticked ^ &BTreeSet::from([state.clone()])));
        html! { <Check label={format!("{name} ({rows})")} {checked} {onchange} /> }
    };
    let clearing = |change: Callback<()>| {
        let ticked = ticked.setter();
        change.reform(move |_: MouseEvent| ticked.set(BTreeSet::new()))
    };
    let (can_merge, can_mark) = (merged.len() >= 2 && column.is_used(), !missing.is_empty());
    let on_merge = clearing(changing(&session, name, move |column, ()| {
        // Bins of equal size move with other choices, and their names with them.
        if let Some(cuts) = bins.clone() {
            column.treatment = Treatment::Cuts(cuts);
        }
        column.merges.push(merged.clone());
    }));
    let on_mark = clearing(changing(&session, name, move |column, ()| {
        missing.iter().for_each(|state| column.mark_missing(state))
    }));
    html! {
        <Dialog title={name.clone()} {onclose}>
            <p>{ format!("Type: {}. Missing cells: {}.", column.kind, column.missing) }</p>
            if let ColumnKind::Undecided(cause) = &column.kind { <p class="notice bad">{ cause }</p> }
            if let Some(warning) = study.preview().and_then(Preview::warning) { <p class="notice warn">{ warning }</p> }
            <div class="choices">
                <Select<Treatment> label="Treatment" {options} value={own.treatment.clone()} onchange={&treat} />
                if let Treatment::Quantiles(count) = own.treatment {
                    <Number label="Bins" value={count as f64} min={2.0} max={255.0} step={1.0}
                        onchange={treat.reform(|count: f64| Treatment::Quantiles(count as usize))} />
                }
                if let Treatment::Scale(steps) = &own.treatment {
                    <Text label="Order, from the lowest" value={spell_list(steps)} hint={STEPS_HINT}
                        onchange={treat.reform(|text: String| Treatment::Scale(parse_list(&text)))} />
                }
                if let Treatment::Cuts(cuts) = &own.treatment {
                    <Text label="Cuts" value={cuts.iter().join(", ")} onchange={on_cuts}
                        hint={(*typing_error).clone().unwrap_or_else(|| "Such as 18, 64.5. A number equal to a cut falls below it.".to_owned())} />
                }
                <Text label="Missing in this column" value={spell_list(&own.missing_codes)}
                    hint="Codes such as 99, refused"
                    onchange={changing(&session, name, |column, text: String| {
                        column.missing_codes = parse_list(&text).into_iter().collect();
                    })} />
            </div>
            if !states.is_empty() {
                <h3>{ if column.is_used() { "States (rows)" } else { "Some of its values (rows)" } }</h3>
                <div class="ticks">{ for states.iter().map(tick) }</div>
            }
            if has_numbers {
                <h3>{ "Lowest and highest numbers (rows)" }</h3>
                <div class="ticks">{ for column.extremes.iter().map(tick) }</div>
            }
            <div class="row">
                <button disabled={!can_merge} onclick={on_merge}>
                    { "Merge the ticked" }
                </button>
                <button disabled={!can_mark} onclick={on_mark}>
                    { "Mark the ticked as missing" }
                </button>
                <button disabled={own.merges.is_empty()}
                    onclick={changing(&session, name, |column, _| column.merges.clear())}>
                    { "Separate merged states" }
                </button>
            </div>
            <Check label="Match case, so that “Yes” and “yes” are different states" checked={own.match_case}
                onchange={changing(&session, name, |column, matches| column.match_case = matches)} />
        </Dialog>
    }
}
