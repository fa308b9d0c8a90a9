//! The report's part on the evaluation of a library.

use itertools::Itertools;

use super::markup::{aside, figure, paragraphs, part, table};
use crate::{
    analysis::Caution,
    figure::{Figure, percent},
    identify::evaluation::{Comparison, Cut, Evaluation, Score, title},
};

pub(super) fn write(evaluation: &Evaluation, cautions: &[Caution]) -> String {
    let cautions = cautions.iter().map(|caution| format!("This evaluation is {}.", caution.title()));
    let unfamiliar = evaluation.unfamiliar.map(|it| format!("{} of the samples were marked unfamiliar.", percent(it)));
    let score = |score: &Score| [title(score.model).to_owned()].into_iter().chain(score.figures().map(three_places));
    let has_curve = evaluation.scores.iter().any(|score| !score.learning_curve.is_empty());
    let mut opening = paragraphs(cautions.chain([evaluation.description()]).chain(unfamiliar));
    if !evaluation.cuts.is_empty() {
        opening += &(table(&Cut::HEADERS, evaluation.cuts.iter().map(Cut::cells)) + &aside(Cut::LEGEND));
    }
    if evaluation.scores.is_empty() {
        return part("h3", "Evaluation", opening);
    }
    let html = [
        opening,
        table(&Score::HEADERS, evaluation.scores.iter().map(score)),
        figure(&evaluation.calibration_plot().svg()),
        if has_curve { figure(&evaluation.learning_plot().svg()) } else { String::new() },
        part("h4", "Paired t-tests of F1", tests(evaluation)),
        part("h4", "F1 by family", by_family(evaluation)),
        figure(&evaluation.task_matrix().svg()),
        figure(&evaluation.attribute_matrix().svg()),
    ];
    part("h3", "Evaluation", html.concat())
}

fn three_places(value: f64) -> String {
    format!("{value:.3}")
}

fn tests(evaluation: &Evaluation) -> String {
    let row = |comparison: &Comparison| {
        let (won, lost) = comparison.families_won();
        [comparison.title()].into_iter().chain(comparison.overall.cells()).chain([format!("{won} / {lost}")])
    };
    let header = ["Models", "Difference", "t", "p", "Families won / lost at p < 0.01"];
    table(&header, evaluation.comparisons.iter().map(row))
        + &aside(
            "Samples of one family are not independent, so these p-values are smaller than they should be. This report \
             leaves out the t-tests of single families.",
        )
}

fn by_family(evaluation: &Evaluation) -> String {
    let models = evaluation.scores.iter().map(|score| title(score.model));
    let row = |(index, family): (usize, &String)| {
        let scores = evaluation.scores.iter().map(move |score| three_places(score.f1_by_family[index]));
        [family.clone(), evaluation.family_sizes[index].to_string()].into_iter().chain(scores)
    };
    table(
        &["Family", "Samples"].into_iter().chain(models).collect_vec(),
        evaluation.families.iter().enumerate().map(row),
    )
}
