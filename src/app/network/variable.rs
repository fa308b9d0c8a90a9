//! One variable's probabilities and its table.

use std::sync::Arc;

use stemma::{analysis::network::NamedNetwork, figure::percent, text::printable};
use yew::prelude::*;

use crate::{
    session::use_session,
    widgets::{Card, Select, Table, once},
};

fn text(name: &str) -> AttrValue {
    printable(name).into_owned().into()
}

#[derive(PartialEq, Properties)]
pub struct DistributionProps {
    pub variable: usize,
    pub onchoose: Callback<usize>,
    /// Hears of a click on a state, with its variable.
    pub onstate: Callback<(usize, usize)>,
}

/// All of a variable's states, each a button that sees or sets it.
#[component]
pub fn Distribution(&DistributionProps { variable, ref onchoose, ref onstate }: &DistributionProps) -> Html {
    let session = use_session();
    let analysis = session.analysis();
    let study = &analysis.network;
    let Some(network) = study.network().filter(|network| variable < network.variables().len()) else {
        return Html::default();
    };
    let answer = study.result.as_ref().and_then(|result| result.answer.as_ref().ok());
    let states = network.variables()[variable].states.iter().enumerate().map(|(state, name)| {
        let fixed = [("seen", &study.evidence), ("set", &study.interventions)];
        let verb = fixed.into_iter().find(|(_, states)| states.get(&variable) == Some(&state)).map(|(verb, _)| verb.to_owned());
        let probability = answer.map(|answer| answer.marginals[variable][state]);
        let onclick = once(&onstate.reform(move |()| (variable, state)));
        html! {
            <button class="network-state" aria-pressed={verb.is_some().to_string()} disabled={analysis.read_only} {onclick}
                style={format!("--share:{:.1}%", 100.0 * probability.unwrap_or(0.0))}>
                <span>{ text(name) }</span>
                <span class="number">{ verb.or(probability.map(percent)).unwrap_or_default() }</span>
            </button>
        }
    });
    let options: Vec<_> = network.variables().iter().map(|variable| text(&variable.name)).enumerate().collect();
    html! {
        <Card title="Probabilities">
            <Select<usize> label="Variable" {options} value={variable} onchange={onchoose} />
            <div class="network-states" role="group" aria-label="States">{ for states }</div>
        </Card>
    }
}

#[derive(Properties)]
pub struct TableProps {
    pub model: Arc<NamedNetwork>,
    pub variable: usize,
}

impl PartialEq for TableProps {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.model, &other.model) && self.variable == other.variable
    }
}

/// A variable's chances for each state of its parents.
#[component]
pub fn ConditionalTable(&TableProps { ref model, variable }: &TableProps) -> Html {
    let variables = model.network.variables();
    let own = &variables[variable];
    let parents = own.parents.iter().map(|&parent| text(&format!("If {} is", variables[parent].name)));
    let columns: Vec<_> = parents.chain(own.states.iter().map(|state| text(&format!("P({state})")))).collect();
    let (model, width) = (model.clone(), own.states.len());
    let row = move |row: usize| {
        let condition =
            model.network.condition(variable, row).into_iter().map(|state| html! { <td>{ text(state) }</td> });
        let chances = model.network.variables()[variable].table[row * width..][..width].iter();
        let chances =
            chances.map(|&chance| html! { <td class="number" title={chance.to_string()}>{ percent(chance) }</td> });
        condition.chain(chances).collect::<Html>()
    };
    html! {
        <div class="stack network-table">
            <Table label={text(&format!("The table of {}", own.name))} {columns} rows={own.table.len() / width} {row} />
        </div>
    }
}
