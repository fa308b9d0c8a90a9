//! `stemma identify`.

pub mod library;
mod observed;
mod rules;

use std::{collections::BTreeMap, path::PathBuf};

use clap::Args;
use itertools::Itertools;
use serde_json::json;
use stemma::{
    analysis::{
        Area, Study,
        identify::{DISCLAIMER, Edit, IdentifyStudy, Placement, Shelf},
    },
    behaviour::{attack, summary},
    figure::percent,
    identify::{Answer, Identification, NEEDS_FILE, Settings, TaskModel},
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
    /// Rules in capa's format, beside the built-in ones: a file, a folder or an archive, such as capa-rules
    #[arg(long, value_name = "PATH")]
    rules: Vec<PathBuf>,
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
    let rules = rules::read(&inputs, &arguments.rules)?;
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
    rules::apply(rules, &mut work, &inputs, &arguments.paths)?;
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
    outcome.answers.iter().for_each(|answer| observed::note_gaps(answer, console));
    if json {
        let samples = outcome.answers.iter().map(|answer| describe(outcome, answer)).collect_vec();
        return console
            .json(&json!({ "samples": samples, "settings": outcome.settings, "library_size": outcome.library_size, "cautions": study.cautions() }));
    }
    for answer in &outcome.answers {
        print_answer(study, outcome, answer, console)?;
    }
    console.line(DISCLAIMER)?;
    console.line(attack::NOTICE)
}

fn describe(outcome: &Identification, answer: &Answer) -> serde_json::Value {
    let observed = answer.observations();
    json!({
    "id": answer.id,
           "families": BTreeMap::from_iter(outcome.ranked_families(answer)),
           "tasks": BTreeMap::from_iter(outcome.ranked_tasks(answer)),
           "unfamiliar": answer.is_unfamiliar(),
           "familiarity": answer.familiarity,
           "known_share": answer.known_share(),
           "stated_tasks": answer.stated_tasks,
           "cautions": answer.cautions().chain(answer.needs_file.then_some(NEEDS_FILE)).collect_vec(),
           "summary": answer.summary(),
           "observed": observed.findings().collect_vec(),
           "in_runtime": observed.in_runtime().collect_vec(),
           "roles": BTreeMap::from_iter(answer.roles.iter().map(|role| (&role.name, role.probability))),
           "role_reasons": BTreeMap::from_iter(answer.roles.iter().map(|role| (&role.name, &role.reasons))),
           "digest": summary::digest(&observed),
           "report_says": observed.claims,
           "skipped_rules": observed.skipped,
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
    let section = |header: &[&str], rows| console.section(header, rows);
    let two = |value: f64| format!("{value:.2}");
    console.line(format_args!("{} ({})", answer.id, answer.format))?;
    observed::print(answer, console)?;
    if !answer.has_library() {
        return console.line("");
    }
    let (count, share) = (answer.attributes, percent(answer.known_share()));
    console.line("")?;
    console.line(format_args!("Inferred from the library, which knows {share} of the {count} attributes compared"))?;
    answer.cautions().try_for_each(|caution| console.line(caution))?;

    let families = outcome.likely_families(answer, LEAST_SHOWN).into_iter();
    section(&["Family", "Probability"], families.map(|(family, p)| vec![family.to_owned(), two(p)]).collect())?;
    let threshold = study.settings.threshold;
    let tasks = outcome.likely_tasks(answer, threshold.min(4.0 * LEAST_SHOWN)).into_iter().map(|(task, p)| {
        vec![
            attack::titled(task),
            two(p),
            two(outcome.base_rate(task)),
            if p >= threshold { "likely" } else { "" }.to_owned(),
        ]
    });
    section(&["Inferred task", "Probability", "Base rate", ""], tasks.collect())?;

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
    console.line("")
}
