//! `stemma identify`.

pub mod library;

use std::{collections::BTreeMap, path::PathBuf};

use clap::Args;
use itertools::Itertools;
use serde_json::json;
use stemma::{
    analysis::{
        Area, Study,
        identify::{DISCLAIMER, Edit, IdentifyStudy, Placement, Shelf},
    },
    figure::percent,
    identify::{Answer, Familiarity, Identification, Settings, TaskModel},
    workspace::{self, Destination},
};

use crate::{
    console::{Console, Refusal},
    evaluate,
    files::Inputs,
    output::Output,
    work::{Typed, Work},
};

#[derive(Args)]
pub struct Arguments {
    /// The new samples: files, folders or archives. A saved analysis is run again, with any others added
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The model
    #[arg(long, value_enum, default_value_t)]
    model: TaskModel,
    #[command(flatten)]
    library: library::Library,
    #[command(flatten)]
    output: Output,
}

pub fn run(arguments: Arguments, typed: &Typed, console: &Console) -> Result<(), Refusal> {
    arguments.output.check()?;
    let (mut inputs, mut work) = (Inputs::new(console), Work::new(console));
    arguments.library.configure(&mut inputs);
    let mut items = inputs.all(&arguments.paths)?;
    let is_saved = work.resume(&mut items, &arguments.paths)?;
    arguments.library.load(&mut work, typed, &mut inputs, console)?;
    if typed.has("model") {
        let settings = Settings { model: arguments.model, ..work.analysis().identify.settings };
        work.edit(workspace::Edit::Identify(Edit::Settings(settings)))?;
    }
    if !(is_saved && items.is_empty()) {
        let items = library::samples(&inputs, items, console, |_| false)?;
        work.give(items, Destination::Identify(Placement::On(Shelf::Queries)))?;
    }
    if !work.analysis().identify.can_run() {
        return Err(Refusal::of(arguments.paths[0].display(), "this analysis holds no new samples to identify"));
    }
    work.run(IdentifyStudy::job, IdentifyStudy::record)?;
    let (analysis, output) = (work.analysis(), &arguments.output);
    output.deliver(analysis, Area::Identify, console, || print(&analysis.identify, output.json, console))
}

/// Prints a study's stored result, for `run` and for `stemma show`.
pub fn print(study: &IdentifyStudy, json: bool, console: &Console) -> Result<(), Refusal> {
    let outcome = match (&study.result, &study.evaluation) {
        (Some(outcome), _) => outcome,
        (None, Some(evaluation)) => {
            console.cautions(study.evaluation_cautions());
            return evaluate::print(evaluation, json, console);
        }
        (None, None) => return Err(Refusal("this analysis has no answers yet; open it and press Run".to_owned())),
    };
    console.cautions(study.cautions());
    if json {
        let samples = outcome.answers.iter().map(|answer| describe(outcome, answer)).collect_vec();
        return console
            .json(&json!({ "samples": samples, "settings": outcome.settings, "library_size": outcome.library_size, "cautions": study.cautions() }));
    }
    for answer in &outcome.answers {
        print_answer(study, outcome, answer, console)?;
    }
    console.line(DISCLAIMER)
}

fn describe(outcome: &Identification, answer: &Answer) -> serde_json::Value {
    json!({
        "id": answer.id,
        "families": BTreeMap::from_iter(outcome.ranked_families(answer)),
        "tasks": BTreeMap::from_iter(outcome.ranked_tasks(answer)),
        "unfamiliar": answer.is_unfamiliar(),
        "familiarity": answer.familiarity,
        "known_share": answer.known_share(),
        "stated_tasks": answer.stated_tasks,
        "cautions": answer.cautions().collect_vec(),
        "evidence": answer.evidence,
        "neighbours": answer.neighbours,
    })
}

fn print_answer(
    study: &IdentifyStudy,
    outcome: &Identification,
    answer: &Answer,
    console: &Console,
) -> Result<(), Refusal> {
    /// Families and tasks below this are left to `--json`.
    const LEAST_SHOWN: f64 = 0.05;
    let section = |header: &[&str], rows: Vec<Vec<String>>| {
        if rows.is_empty() { Ok(()) } else { console.line("").and_then(|()| console.table(header, rows)) }
    };
    let two = |value: f64| format!("{value:.2}");
    let (count, share) = (answer.attributes, percent(answer.known_share()));
    console
        .line(format_args!("{} ({}): the library knows {share} of its {count} attributes", answer.id, answer.format))?;
    answer.cautions().try_for_each(|caution| console.line(caution))?;

    let families = outcome.likely_families(answer, LEAST_SHOWN).into_iter();
    section(&["Family", "Probability"], families.map(|(family, p)| vec![family.to_owned(), two(p)]).collect())?;
    let threshold = study.settings.threshold;
    let tasks = outcome.likely_tasks(answer, threshold.min(4.0 * LEAST_SHOWN)).into_iter().map(|(task, p)| {
        vec![
            task.to_owned(),
            two(p),
            two(outcome.base_rate(task)),
            if p >= threshold { "likely" } else { "" }.to_owned(),
        ]
    });
    section(&["Inferred task", "Probability", "Base rate", ""], tasks.collect())?;
    section(&["Stated by the report"], answer.stated_tasks.iter().map(|task| vec![task.clone()]).collect())?;
    let evidence = answer.reasons().iter().map(|evidence| {
        let attribute = format!("{}{}", if evidence.present { "" } else { "lacks " }, evidence.attribute);
        vec![percent(evidence.in_family), percent(evidence.elsewhere), attribute]
    });
    section(&["In family", "Elsewhere", "Evidence"], evidence.collect())?;
    let neighbours = answer
        .neighbours
        .iter()
        .map(|known| vec![known.id.clone(), known.family.clone(), two(known.similarity), two(known.weight)]);
    section(&["Known sample", "Family", "Similarity", "Weight"], neighbours.collect())?;
    if answer.familiarity == Familiarity::NoLibrary {
        let sample = study.queries.iter().filter(|sample| sample.id == answer.id);
        let attributes = sample.flat_map(|sample| sample.features.unpack().views.into_values().flatten());
        section(&["Attribute"], attributes.sorted().dedup().map(|attribute| vec![attribute]).collect())?;
    }
    console.line("")
}
