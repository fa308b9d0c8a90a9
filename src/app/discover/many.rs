//! One type for many columns at once.

use stemma::table::{Treatment, parse_list};
use yew::prelude::*;

use super::columns::choosing;
use crate::{
    session::use_session,
    widgets::{Dialog, Select, Text},
};

pub(super) const STEPS_HINT: &str = "Such as never, sometimes, often. If it is empty, numbers or the usual words tell.";

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    /// The columns that the search lists.
    pub names: Vec<String>,
    pub onclose: Callback<()>,
}

#[component]
pub(super) fn ManyDialog(Props { names, onclose }: &Props) -> Html {
    const NAMED: usize = 12;
    let session = use_session();
    let (treatment, steps) = (use_state_eq(|| Treatment::Scale(Vec::new())), use_state_eq(String::new));
    let options: Vec<(Treatment, AttrValue)> = vec![
        (Treatment::Automatic, "Automatic".into()),
        (Treatment::States, "Each value is a state".into()),
        (Treatment::Scale(Vec::new()), "Ordered scale".into()),
        (Treatment::Measurements, "Measurements, as they are".into()),
        (Treatment::Drop, "Drop them".into()),
    ];
    let is_scale = matches!(*treatment, Treatment::Scale(_));
    let onclick = {
        let chosen = if is_scale { Treatment::Scale(parse_list(&steps)) } else { (*treatment).clone() };
        let (names, onclose) = (names.clone(), onclose.clone());
        let treat =
            choosing(&session, move |choices, ()| names.iter().for_each(|name| choices.treat(name, chosen.clone())));
        Callback::from(move |_| {
            treat.emit(());
            onclose.emit(());
        })
    };
    let more = if names.len() > NAMED { format!(" and {} more", names.len() - NAMED) } else { String::new() };
    html! {
        <Dialog title="The listed columns" {onclose}>
            <p>{ format!("{}{more}.", names[..names.len().min(NAMED)].join(", ")) }</p>
            <div class="choices">
                <Select<Treatment> label="Treatment" {options} value={(*treatment).clone()}
                    onchange={treatment.setter().to_callback()} />
                if is_scale {
                    <Text label="Order, from the lowest" value={(*steps).clone()} hint={STEPS_HINT} live=true
                        onchange={steps.setter().to_callback()} />
                }
            </div>
            <div class="row"><button class="primary" {onclick}>{ "Apply to them all" }</button></div>
        </Dialog>
    }
}
