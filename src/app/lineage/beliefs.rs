//! What the user knows of order and edges.

use itertools::Itertools;
use stemma::{
    analysis::{Analysis, lineage::Edit},
    beliefs::{Claim, Statement},
    text::printable,
};
use yew::prelude::*;

use super::edit_button;
use crate::{
    session::use_session,
    widgets::{Card, FileButton, Select, Table},
};

#[component]
pub fn Beliefs() -> Html {
    let session = use_session();
    let Analysis { lineage: study, read_only, .. } = session.analysis();
    // By key, so that the form keeps its samples when a new result puts them in another order.
    let (first, second, claim) = (use_state_eq(|| None), use_state_eq(|| None), use_state_eq(|| Claim::Before));
    let versions = study.result.iter().flat_map(|result| result.order.iter().map(move |&version| (result, version)));
    let names = study.version_names();
    let options = versions.map(|(result, version)| {
        (Some(result.key_of(version).to_owned()), AttrValue::from(printable(&names[version]).into_owned()))
    });
    let options = options.collect_vec();
    for (state, default) in [(&first, options.first()), (&second, options.get(1))] {
        if let Some((key, _)) = default.filter(|_| options.iter().all(|(key, _)| *key != **state)) {
            state.set(key.clone());
        }
    }
    let claims =
        [(Claim::Before, "comes before"), (Claim::Require, "is a parent of"), (Claim::Forbid, "is not a parent of")];
    let statement = first.as_ref().zip(second.as_ref()).filter(|(from, to)| from != to);
    let statement = statement.map(|(from, to)| Statement::new(from, to, *claim));
    let priors = study.setup.priors.renamed(study.version_namer());
    let (rows, tiers) = (priors.statements.len(), priors.tiers.len());
    let row = {
        let session = session.clone();
        Callback::from(move |index: usize| {
            html! {
                <>
                    <td class="attribute">{ printable(&priors.statements[index].to_string()).into_owned() }</td>
                    <td>{ (!read_only).then(|| edit_button(&session, "Take back", Edit::Retract(index))) }</td>
                </>
            }
        })
    };
    html! {
        <>
            if !read_only && options.len() > 1 {
                <Card title="State what you know">
                    <p class="muted">{ "Unlike a date, a statement is hard: no graph may break it." }</p>
                    <div class="row statement">
                        <Select<Option<String>> label="This sample" options={options.clone()} value={(*first).clone()} onchange={first.setter().to_callback()} />
                        <Select<Claim> label="Relation" options={claims.map(|(claim, words)| (claim, words.into())).to_vec()} value={*claim} onchange={claim.setter().to_callback()} />
                        <Select<Option<String>> label="That sample" {options} value={(*second).clone()} onchange={second.setter().to_callback()} />
                        { statement.map(|statement| edit_button(&session, "State it", Edit::State(statement))) }
                    </div>
                </Card>
            }
            if rows > 0 {
                <Table label="Statements" columns={vec!["Statement".into(), "Change".into()]} {rows} {row} />
            }
            if tiers > 0 {
                <p>{ format!("A priors file puts samples in {tiers} tiers.") }</p>
            }
            if rows + tiers == 0 {
                <p class="muted">{ "Nothing is stated." }</p>
            }
            if !read_only {
                <div class="row">
                    <FileButton label="Open a priors file" />
                    { (rows + tiers > 0).then(|| edit_button(&session, "Take all back", Edit::ClearBeliefs)) }
                </div>
            }
        </>
    }
}
