//! `stemma evaluate`.

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use stemma::{
    analysis::{
        Area,
        identify::{Edit, Evaluate, IdentifyStudy},
    },
    figure::percent,
    identify::{
        TaskModel,
        evaluation::{Cut, Evaluation, Plan, Protocol, Score, title},
    },
    import::labels,
    workspace,
};

use crate::{
    console::{Console, Refusal},
    files::Inputs,
    identify::library,
    output::Output,
    work::{Typed, Work},
};

#[derive(Args)]
#[command(mut_arg("library", |argument| argument.required(true)))]
pub struct Arguments {
    /// What is left out when a sample is tested
    #[arg(long, value_enum, default_value_t)]
    protocol: Protocol,
    /// Your own folds: a table with the columns id and fold, or grouped_fold for --protocol grouped
    #[arg(long, value_name = "FILE")]
    folds: Option<PathBuf>,
    /// The models to measure, with commas between them [default: all]
    #[arg(long, value_enum, value_delimiter = ',')]
    model: Vec<TaskModel>,
    /// Leave out the learning curve, which takes about half of the time
    #[arg(long)]
    no_curve: bool,
    #[command(flatten)]
    library: library::Library,
    #[command(flatten)]
    output: Output,
}

pub fn run(arguments: Arguments, typed: &Typed, console: &Console) -> Result<(), Refusal> {
    arguments.output.check()?;
    let protocol = match (arguments.protocol, &arguments.folds) {
        (Protocol::LeaveOneOut, Some(_)) => Protocol::Folds,
        (Protocol::LeaveFamilyOut, Some(path)) => {
            return Err(Refusal::of(path.display(), "with leave-family-out the families are the folds; drop --folds"));
        }
        (Protocol::Time, Some(path)) => {
            return Err(Refusal::of(path.display(), "with time the dates make the folds; drop --folds"));
        }
        (protocol, _) => protocol,
    };
    let (mut inputs, mut work) = (Inputs::new(console), Work::new(console));
    arguments.library.configure(&mut inputs);
    arguments.library.load(&mut work, typed, &mut inputs, console)?;
    let is_chosen = |model: &TaskModel| arguments.model.is_empty() || arguments.model.contains(model);
    let models = TaskModel::ALL.into_iter().filter(is_chosen).collect();
    work.edit(workspace::Edit::Identify(Edit::Plan(Plan { protocol, models, learning_curve: !arguments.no_curve })))?;

    let folds = arguments.folds.map(|path| {
        let column = if protocol == Protocol::Grouped { "grouped_fold" } else { "fold" };
        let (item, grid) = library::table(&mut inputs, &path, &format!("a table with the columns id and {column}"))?;
        labels::folds(&grid, column, &work.analysis().identify.library.to_vec())
            .map_err(|error| Refusal::of(item.path, error))
    });
    let folds = folds.transpose()?;
    let store = |study: &mut IdentifyStudy, evaluation| study.record_evaluation(evaluation, study.evaluation_hash());
    work.run(|study| Evaluate::new(study, folds), store)
        .map_err(|error| Refusal::of(arguments.library.library[0].display(), error))?;
    let (analysis, output) = (work.analysis(), &arguments.output);
    let evaluation = analysis.identify.evaluation.as_ref().expect("it was just stored");
    output.deliver(analysis, Area::Identify, console, || print(evaluation, output.json, console))
}

/// Prints an evaluation, for `run` and for `stemma show`.
pub fn print(evaluation: &Evaluation, json: bool, console: &Console) -> Result<(), Refusal> {
    if json {
        return console.json(evaluation);
    }
    let three = |value: f64| format!("{value:.3}");
    let row = |name: &str, values: &mut dyn Iterator<Item = f64>| {
        [name.to_owned()].into_iter().chain(values.map(three)).collect()
    };
    let Evaluation { scores, families, .. } = evaluation;
    if !evaluation.cuts.is_empty() {
        console.line(Cut::LEGEND)?;
        console.line("")?;
        console.table(&Cut::HEADERS, evaluation.cuts.iter().map(|cut| cut.cells().to_vec()))?;
        console.line("")?;
    }
    console.line(evaluation.description())?;
    if scores.is_empty() {
        return Ok(());
    }
    console.line("")?;
    console
        .table(&Score::HEADERS, scores.iter().map(|score| row(title(score.model), &mut score.figures().into_iter())))?;
    if let Some(share) = evaluation.unfamiliar {
        console.line(format_args!("Marked unfamiliar: {}", percent(share)))?;
    }

    console.line("")?;
    let tests = evaluation.comparisons.iter().map(|comparison| {
        let (won, lost) = comparison.families_won();
        [comparison.title()].into_iter().chain(comparison.overall.cells()).chain([format!("{won} / {lost}")]).collect()
    });
    console.table(&["Paired t-test", "F1", "t", "p", "Families won / lost at p < 0.01"], tests)?;

    let by_model = |first| [first].into_iter().chain(scores.iter().map(|score| title(score.model))).collect_vec();
    console.line("")?;
    let by_family = families
        .iter()
        .enumerate()
        .map(|(position, family)| row(family, &mut scores.iter().map(|score| score.f1_by_family[position])));
    console.table(&by_model("F1 by family"), by_family)?;
    if let Some(curve) = scores.first().map(|score| &score.learning_curve).filter(|curve| !curve.is_empty()) {
        let points = curve.iter().enumerate().map(|(position, (size, _))| {
            row(
                &format!("{size:.0}"),
                &mut scores.iter().filter_map(|score| Some(score.learning_curve.get(position)?.1)),
            )
        });
        console.line("")?;
        console.table(&by_model("F1 by samples learned"), points)?;
    }
    console.line("")?;
    console.line("--json adds the calibration, the t-tests by family and the similarity matrices; the page draws them.")
}
