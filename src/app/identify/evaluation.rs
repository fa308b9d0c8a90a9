//! How well each model does on the user's own library.

use std::{rc::Rc, sync::Arc};

use itertools::Itertools;
use stemma::{
    analysis::identify::{Edit, Evaluate, IdentifyStudy},
    figure::percent,
    identify::{
        TaskModel,
        evaluation::{self, Cut, Plan, Protocol, Score, TTest, title},
    },
};
use yew::prelude::*;

use super::{columns, editing};
use crate::{
    figures::{MatrixFigure, PlotFigure},
    same::Same,
    session::{Session, use_session},
    widgets::{Card, Check, Select, Table},
};

fn describe(protocol: Protocol) -> (&'static str, &'static str) {
    match protocol {
        Protocol::LeaveOneOut => {
            ("One sample", "As in the paper. Near-copies of the sample stay in, which flatters every model.")
        }
        Protocol::Grouped => {
            ("Grouped folds", "Ten folds that keep near-copies together: how a new variant would fare.")
        }
        Protocol::LeaveFamilyOut => ("A whole family", "How a family that you do not have would fare."),
        Protocol::Folds => ("Plain folds", "Ten folds, each with a tenth of every family."),
        Protocol::Time => ("The future", "Learns from the past alone: how your library ages. It needs dates."),
    }
}

fn evaluate(session: &Session) {
    let study = session.analysis().identify;
    let inputs_hash = study.evaluation_hash();
    session.run(Evaluate::new(&study, None), move |session, evaluation| {
        session.annotate(|analysis| analysis.study_mut::<IdentifyStudy>().record_evaluation(evaluation, inputs_hash));
    });
}

#[component]
pub fn Evaluation() -> Html {
    let session = use_session();
    let analysis = session.analysis();
    let study = &analysis.identify;
    let check = |model: TaskModel| {
        let plan = study.plan.clone();
        let onchange = editing(&session, move |is_on| {
            let is_chosen = |other: &TaskModel| if *other == model { is_on } else { plan.models.contains(other) };
            Edit::Plan(Plan { models: TaskModel::ALL.into_iter().filter(is_chosen).collect(), ..plan.clone() })
        });
        html! { <Check label={model.title()} checked={study.plan.models.contains(&model)} {onchange} /> }
    };
    let plan = study.plan.clone();
    let set_curve = editing(&session, move |learning_curve| Edit::Plan(Plan { learning_curve, ..plan.clone() }));
    let plan = study.plan.clone();
    html! {
        <>
            if !analysis.read_only {
                <Card title="Test the models on your library">
                    <Select<Protocol> label="Leave out" value={plan.protocol} hint={describe(plan.protocol).1}
                        options={Protocol::ALL.map(|protocol| (protocol, AttrValue::from(describe(protocol).0))).to_vec()}
                        onchange={editing(&session, move |protocol| Edit::Plan(Plan { protocol, ..plan.clone() }))} />
                    <div class="row choices" role="group" aria-label="What to measure">
                        { for TaskModel::ALL.map(check) }
                        <Check label="Learning curve" checked={study.plan.learning_curve} disabled={study.plan.protocol == Protocol::Time} onchange={set_curve} />
                    </div>
                    <div class="row">
                        <button class="primary" disabled={study.library.is_empty()} onclick={session.callback(|session, _| evaluate(session))}>{ "Evaluate" }</button>
                    </div>
                </Card>
            }
            if let Some(evaluation) = &study.evaluation {
                { for study.evaluation_cautions().into_iter().map(|caution| html! {
                    <p class="notice warn">{ format!("This evaluation is {}.", caution.title()) }</p>
                }) }
                if !evaluation.cuts.is_empty() { { cuts(evaluation.shared()) } }
                if evaluation.scores.is_empty() {
                    <p class="muted">{ evaluation.description() }</p>
                } else {
                    <Results evaluation={Same(evaluation.shared())} />
                }
            } else if analysis.read_only {
                <div class="empty"><p>{ "This analysis has no evaluation." }</p></div>
            }
        </>
    }
}

fn cuts(evaluation: Arc<evaluation::Evaluation>) -> Html {
    let rows = evaluation.cuts.len();
    let row = Callback::from(move |index: usize| {
        let [day, counts @ ..] = evaluation.cuts[index].cells();
        html! { <><th scope="row">{ day }</th>{ for counts.map(|count| html! { <td class="number">{ count }</td> }) }</> }
    });
    html! {
        <Card title="As the library ages">
            <p>{ Cut::LEGEND }</p>
            <Table label="Cuts in time" {rows} {row} columns={columns(&Cut::HEADERS)} />
        </Card>
    }
}

#[derive(PartialEq, Properties)]
struct ResultsProps {
    evaluation: Same<evaluation::Evaluation>,
}

fn figures(values: impl IntoIterator<Item = f64>) -> Html {
    values.into_iter().map(|value| html! { <td class="number">{ format!("{value:.3}") }</td> }).collect()
}

fn test_cells(test: &TTest) -> Html {
    test.cells().into_iter().map(|cell| html! { <td class="number">{ cell }</td> }).collect()
}

#[component]
fn Results(props: &ResultsProps) -> Html {
    let evaluation = &props.evaluation.0;
    let wanted_pair = use_state(|| 0);
    let pair = Some(*wanted_pair).filter(|&pair| pair < evaluation.comparisons.len()).unwrap_or(0);
    let drawn = use_memo(Same(evaluation.clone()), |Same(evaluation)| {
        let plots = [evaluation.learning_plot(), evaluation.calibration_plot()].map(Rc::new);
        (plots, [evaluation.task_matrix(), evaluation.attribute_matrix()].map(Rc::new))
    });
    let ([learning, calibration], [tasks, attributes]) = (*drawn).clone();
    let rows = |row: fn(&evaluation::Evaluation, usize, usize) -> Html| {
        let evaluation = evaluation.clone();
        Callback::from(move |index| row(&evaluation, index, pair))
    };
    let score_row = rows(|evaluation, index, _| {
        let score = &evaluation.scores[index];
        html! { <><th scope="row">{ title(score.model) }</th>{ figures(score.figures()) }</> }
    });
    let test_row = rows(|evaluation, index, _| {
        let comparison = &evaluation.comparisons[index];
        let (won, lost) = comparison.families_won();
        html! { <><th scope="row">{ comparison.title() }</th>{ test_cells(&comparison.overall) }<td class="number">{ format!("{won} / {lost}") }</td></> }
    });
    let family_row = rows(|evaluation, index, pair| {
        html! {
            <>
                <th scope="row">{ &evaluation.families[index] }</th>
                <td class="number">{ evaluation.family_sizes[index] }</td>
                { figures(evaluation.scores.iter().map(|score| score.f1_by_family[index])) }
                { for evaluation.comparisons.get(pair).map(|comparison| test_cells(&comparison.by_family[index])) }
            </>
        }
    });
    let models = evaluation.scores.iter().map(|score| title(score.model));
    let family_columns = ["Family", "Samples"].into_iter().chain(models).chain(["Difference", "t", "p"]).collect_vec();
    let pairs =
        evaluation.comparisons.iter().map(|comparison| AttrValue::from(comparison.title())).enumerate().collect_vec();
    html! {
        <>
            <Card title="Scores">
                <p>{ evaluation.description() }</p>
                <Table label="Scores" rows={evaluation.scores.len()} row={score_row}
                    columns={columns(&Score::HEADERS)} />
                if let Some(share) = evaluation.unfamiliar { <p>{ format!("{} of the samples were marked unfamiliar.", percent(share)) }</p> }
                <p class="muted">{ "The base rates ignore the sample, so a model must beat them to be of use. The Brier score is the \
                    squared error of the task probabilities: lower is better." }</p>
            </Card>
            <div class="columns">
                <PlotFigure plot={calibration} name="calibration" />
                if evaluation.scores.iter().any(|score| !score.learning_curve.is_empty()) { <PlotFigure plot={learning} name="learning-curve" /> }
            </div>
            <Card title="Paired t-tests of F1">
                <Table label="Paired t-tests" rows={evaluation.comparisons.len()} row={test_row} page_size=5
                    columns={columns(&["Models", "Difference", "t", "p", "Families won / lost at p < 0.01"])} />
                <p class="muted">{ "Samples of one family are not independent, so these p-values are smaller than they should be." }</p>
            </Card>
            <Card title="F1 by family">
                <Select<usize> label="Models to compare" options={pairs} value={pair} onchange={move |pair| wanted_pair.set(pair)} />
                <Table label="F1 by family" rows={evaluation.families.len()} row={family_row} columns={columns(&family_columns)} page_size=20 />
            </Card>
            <div class={if evaluation.families.len() > 12 { "stack" } else { "columns" }}>
                <MatrixFigure matrix={tasks} name="task-similarity" />
                <MatrixFigure matrix={attributes} name="attribute-similarity" />
            </div>
        </>
    }
}
