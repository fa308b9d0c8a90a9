//! The result against a known history.

use std::rc::Rc;

use stemma::{
    analysis::{Analysis, lineage::Edit},
    figure::number,
};
use yew::prelude::*;

use super::{Props, edit_button, graph::threshold_slider};
use crate::{
    figures::PlotFigure,
    session::use_session,
    widgets::{FileButton, Table},
};

#[component]
pub fn Truth(props: &Props) -> Html {
    let session = use_session();
    let (Analysis { lineage: study, read_only, .. }, result) = (session.analysis(), props.result());
    let plots = use_memo(props.study.clone(), |_| {
        [("prior", study.prior_plot()), ("precision-and-recall", study.threshold_plot())]
            .map(|(name, plot)| Some((name, Rc::new(plot?))))
    });
    if study.known_graph.is_none() {
        return html! {
            <div class="empty">
                <p>{ "With the true history, as a CSV of parent,child, this shows which edges are true, reversed and false, with and without the prior." }</p>
                { (!read_only).then(|| html! { <FileButton label="Open a known history" /> }) }
            </div>
        };
    }
    let estimates = [("This result", Some(&result.estimate)), ("Without the prior", result.without_prior.as_ref())];
    let comparisons: Vec<_> =
        estimates.into_iter().filter_map(|(name, estimate)| Some((name, study.comparison(estimate?)?))).collect();
    let rows = comparisons.len();
    let row = Callback::from(move |row: usize| {
        let (name, found) = &comparisons[row];
        let counts = [&found.true_edges, &found.reversed_edges, &found.false_edges, &found.missing_edges]
            .map(|edges| edges.len().to_string());
        let cells = counts.into_iter().chain([found.precision(), found.recall(), found.f1()].map(number));
        html! { <><th scope="row">{ name }</th>{ for cells.map(|cell| html! { <td class="number">{ cell }</td> }) }</> }
    });
    let columns =
        ["Lineage", "True", "Reversed", "False", "Missing", "Precision", "Recall", "F1"].map(AttrValue::from).to_vec();
    html! {
        <>
            <div class="row looks">
                { threshold_slider(&session) }
                { (!read_only).then(|| edit_button(&session, "Forget the known history", Edit::RemoveKnownGraph)) }
            </div>
            <Table label="Edges against the known history" {columns} {rows} {row} />
            <div class="columns">
                { for plots.iter().flatten().map(|(name, plot)| html! { <PlotFigure plot={Rc::clone(plot)} name={*name} /> }) }
            </div>
            <p class="muted">{ "The graph marks each edge. Where a true parent is not here, its nearest ancestor that is counts as true." }</p>
        </>
    }
}
