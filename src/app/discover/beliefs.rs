//! All that the user believes: as tiers, as a list and as a matrix.

use std::{rc::Rc, sync::Arc};

use stemma::{
    analysis::discover::Edit,
    import::priors::{self, Format},
    table::Names,
};
use yew::prelude::*;

use super::{
    PairProps, Shared, editing,
    result::{GraphView, naming, positions},
    tiers::Tiers,
};
use crate::{
    browser::download,
    figures::MatrixFigure,
    session::use_session,
    widgets::{Card, FileButton, Table, Tabs, once},
};

#[derive(Clone, Copy, PartialEq)]
enum Beside {
    Order,
    Edges,
    Result,
}

#[component]
pub(super) fn Beliefs(PairProps { pair, on_pair }: &PairProps) -> Html {
    let analysis = use_session().analysis();
    let (setup, variables) = (&analysis.discover.setup, analysis.discover.variables());
    let beside = use_state_eq(|| Beside::Result);
    let tension = use_memo(Shared::of(&setup.priors), |_| setup.tension());
    let matrix = use_memo((Shared::of(&setup.priors), variables.clone(), *beside), |(_, variables, beside)| {
        (*beside != Beside::Result).then(|| Rc::new(setup.matrix(variables, *beside == Beside::Order)))
    });
    let tabs = [
        (Beside::Result, "The graph they give"),
        (Beside::Order, "Matrix of order"),
        (Beside::Edges, "Matrix of edges"),
    ];
    html! {
        <>
            if !analysis.read_only || !setup.priors.tiers.is_empty() { <Tiers /> }
            if let Some(cycle) = &*tension {
                <p class="notice warn" role="status">
                    { format!("These beliefs cannot all hold: {}. The soft ones pull against each other, and the data decides.", cycle.join(" before ")) }
                </p>
            }
            <Tabs<Beside> label="Views of the beliefs" tabs={tabs.map(|(tab, title)| (tab, title.into())).to_vec()}
                value={*beside} onchange={beside.setter().to_callback()} />
            if let Some(matrix) = &*matrix {
                <small>
                    { "Choose a cell to set its belief, under “A pair”. A blank cell is 0.5, and hard knowledge shows as 0 or 1." }
                </small>
                <MatrixFigure {matrix} name="beliefs" selected={positions(&variables, pair)}
                    on_select={naming(on_pair, &variables)} />
            } else {
                <GraphView pair={pair.clone()} {on_pair} />
            }
            <List pair={pair.clone()} {on_pair} />
        </>
    }
}

#[component]
fn List(PairProps { on_pair, .. }: &PairProps) -> Html {
    let session = use_session();
    let analysis = session.analysis();
    let (study, read_only) = (&analysis.discover, analysis.read_only);
    let (setup, priors) = (&study.setup, Arc::clone(&study.setup.priors));
    let odds = use_memo((Shared::of(&priors), setup.order_strength, setup.edge_strength), |_| setup.odds());
    let strangers = use_memo((Shared::of(&priors), study.columns().to_vec()), |(_, columns)| {
        let columns = Names::new(columns);
        !read_only && priors.names().any(|name| columns.position(name).is_none())
    });
    let export = |title: &'static str, name: &'static str, format: Format| {
        let onclick = session.callback(move |session, _| {
            match priors::write(&session.analysis().discover.setup.priors, format) {
                Ok(text) => download(name, "text/plain", text.as_bytes()),
                Err(error) => session.fail(error),
            }
        });
        html! { <button disabled={priors.is_empty()} {onclick}>{ title }</button> }
    };
    let actions = html! {
        <>
            if !read_only { <FileButton label="Import a priors file" /> }
            { export("Export as CSV", "priors.csv", Format::Pairs) }
            { export("Export tiers", "tiers.csv", Format::Tiers) }
            { export("Export for Tetrad", "knowledge.txt", Format::Tetrad) }
            if *strangers {
                <button onclick={editing(&session, |_, _| Edit::RemoveStrangers)}>
                    { "Remove names that are not in the table" }
                </button>
            }
            if !read_only {
                <button disabled={priors.is_empty()} onclick={editing(&session, |_, _| Edit::ClearBeliefs)}>
                    { "Remove all beliefs" }
                </button>
            }
        </>
    };
    let (rows, on_pair, remove) =
        (priors.statements.len(), on_pair.clone(), editing(&session, |_, index| Edit::Remove(index)));
    let row = Callback::from(move |index: usize| {
        let statement = &priors.statements[index];
        let pair = (statement.from.clone(), statement.to.clone());
        html! {
            <>
                <td>
                    <button class="link" onclick={on_pair.reform(move |_| pair.clone())}>
                        { statement.to_string() }
                    </button>
                </td>
                <td class="number">{ odds[index].map_or_else(|| "certain".to_owned(), |odds| odds.to_string()) }</td>
                <td>
                    <button class="small" disabled={read_only} aria-label={format!("Remove: {statement}")}
                        onclick={once(&remove.reform(move |()| index))}>{ "Remove" }</button>
                </td>
            </>
        }
    });
    let columns = ["Belief", "Odds at this strength", "Change"].map(AttrValue::from).to_vec();
    html! {
        <Card title="Beliefs about pairs" {actions}>
            if rows == 0 {
                <p class="muted">{ "There are none. State one under “A pair”, or drop a priors file." }</p>
            } else {
                <Table label="Beliefs about pairs" {columns} {rows} {row} page_size={12} />
            }
        </Card>
    }
}
