//! Variables in tiers, moved by dragging, by clicking or by the arrow keys.

use std::collections::BTreeMap;

use stemma::{analysis::discover::Edit, beliefs::Odds, text::shorten_apart};
use web_sys::HtmlElement;
use yew::prelude::*;

use super::editing;
use crate::{
    session::use_session,
    widgets::{Card, Check, when},
};

/// How many characters of a name a chip shows.
const LONGEST_CHIP: usize = 60;

#[component]
pub(super) fn Tiers() -> Html {
    let session = use_session();
    let analysis = session.analysis();
    let (setup, disabled) = (&analysis.discover.setup, analysis.read_only);
    let tiers = &setup.priors.tiers;
    let (held, moved, moved_chip) = (use_state_eq(|| None::<String>), use_state(|| (String::new(), 0)), use_node_ref());
    // A chip that changes its tier is a new element, and the focus must follow it.
    use_effect_with(((*moved).clone(), moved_chip.clone()), |(_, chip)| {
        chip.cast::<HtmlElement>().map(|chip| chip.focus());
    });
    let place = {
        let (edit, held, moved) =
            (editing(&session, |_, (name, tier)| Edit::Place(name, tier)), held.setter(), moved.clone());
        // Lane 0 holds the variables that are in no tier.
        Callback::from(move |(name, lane): (String, usize)| {
            held.set(None);
            moved.set((name.clone(), lane));
            edit.emit((name, lane.checked_sub(1)));
        })
    };

    let mut lanes = vec![Vec::new(); if disabled { tiers.len() } else { (tiers.len() + 1).max(3) } + 1];
    let lane_of: BTreeMap<&String, usize> =
        tiers.iter().zip(1..).flat_map(|(tier, lane)| tier.iter().map(move |name| (name, lane))).collect();
    let variables = analysis.discover.variables();
    for (name, label) in variables.iter().zip(shorten_apart(variables.iter().map(String::as_str), LONGEST_CHIP)) {
        lanes[lane_of.get(name).copied().unwrap_or(0)].push((name, label));
    }
    let last = lanes.len() - 1;
    let has_long_names = lanes.iter().flatten().any(|(name, label)| *name != label);
    let chip = |name: &String, label: &String, lane: usize| {
        let is_held = held.as_ref() == Some(name);
        let (hold, own) = (held.setter().to_callback(), name.clone());
        let onclick = hold.reform(move |_| (!is_held).then(|| own.clone()));
        let own = name.clone();
        let ondragstart = hold.reform(move |event: DragEvent| {
            // Firefox starts no drag without data.
            event.data_transfer().map(|transfer| transfer.set_data("application/x-stemma-variable", &own));
            Some(own.clone())
        });
        let own = name.clone();
        let onkeydown = when(&place, move |event: KeyboardEvent| match event.key().as_str() {
            "ArrowLeft" if lane > 0 => Some((own.clone(), lane - 1)),
            "ArrowRight" if lane < last => Some((own.clone(), lane + 1)),
            _ => None,
        });
        let reference = if moved.0 == *name && moved.1 == lane { moved_chip.clone() } else { NodeRef::default() };
        html! {
            <button key={name.as_str()} ref={reference} class="chip" draggable={(!disabled).to_string()}
                aria-pressed={is_held.to_string()} title={(label != name).then(|| name.clone())}
                {disabled} {onclick} {ondragstart} ondragend={hold.reform(|_| None)} {onkeydown}>{ label }</button>
        }
    };
    let lane = |(lane, members): (usize, &Vec<(&String, String)>)| {
        let title = if lane == 0 { "In no tier".to_owned() } else { format!("Tier {lane}") };
        let name = (*held).clone();
        let take = when(&place, move |()| Some((name.clone()?, lane)));
        let ondragover = held.is_some().then(|| Callback::from(|event: DragEvent| event.prevent_default()));
        let ondrop = held.is_some().then(|| take.reform(|event: DragEvent| event.prevent_default()));
        html! {
            <div class="lane" role="group" aria-label={title.clone()} {ondragover} {ondrop}>
                <div class="card-head">
                    <h3>{ &title }</h3>
                    <button class={classes!("small", held.is_none().then_some("waiting"))}
                        onclick={take.reform(|_| ())}>
                        { "Move here" }
                    </button>
                </div>
                <div class="chips">{ for members.iter().map(|(name, label)| chip(name, label, lane)) }</div>
            </div>
        }
    };
    let effect = match setup.priors.hard_tiers {
        true => "Each variable comes before all those in later tiers, whatever the data says.".to_owned(),
        false => format!(
            "Odds that a variable comes before one in a later tier: {}.",
            Odds::of_order(setup.order_strength, 1.0, None)
        ),
    };
    let actions = html! {
        <Check label="Hard tiers" checked={setup.priors.hard_tiers} {disabled}
            onchange={editing(&session, |_, hard| Edit::HardTiers(hard))} />
    };
    html! {
        <Card title="Tiers, earliest first" {actions}>
            <div class={classes!("lanes", has_long_names.then_some("long-names"))}>{ for lanes.iter().enumerate().map(lane) }</div>
            <small>
                if !disabled { { "Drag a variable, or move it with the left and right arrow keys. " } }
                { effect }
            </small>
        </Card>
    }
}
