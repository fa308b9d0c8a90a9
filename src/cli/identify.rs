//! `stemma identify`.

pub mod library;
mod observed;
mod rules;
mod whole;

use std::{collections::BTreeMap, path::PathBuf};

use clap::Args;
use itertools::Itertools;
use serde_json::json;
use stemma::{
    analysis::{
        Area, Study,
        identify::{DISCLAIMER, Edit, Ground, IdentifyStudy, Placement, Shelf, ShownSample, Technique},
    },
    behaviour::attack,
    figure::percent,
    identify::{Answer, Identification, Settings, TaskModel},
    workspace::{self, Destination},
};

use crate::{
    console::{Console, Refusal},
    evaluate,
    files::Inputs,
    layers::{describe_hidden, with_nesting},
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
    let (shown, files) = study.shown().map(|shown| (shown.samples, shown.files)).unwrap_or_default();
    if json {
        let samples = outcome.answers.iter().zip(&shown).map(|(answer, shown)| describe(outcome, answer, shown));
        let samples = samples.collect_vec();
        return console.json(&json!({
            "samples": samples,
            "whole_files": files.iter().map(whole::describe).collect_vec(),
            "settings": outcome.settings,
            "library_size": outcome.library_size,
            "cautions": study.cautions(),
        }));
    }
    files.iter().try_for_each(|file| whole::print(file, console))?;
    for sample in &shown {
        print_answer(sample, console)?;
    }
    console.line(DISCLAIMER)?;
    console.line(attack::NOTICE)
}

fn describe(outcome: &Identification, answer: &Answer, shown: &ShownSample) -> serde_json::Value {
    let observed = answer.observations();
    let grounds = |technique: &Technique| technique.grounds.iter().map(Ground::text).collect_vec();
    let description = json!({
        "id": answer.id,
        "flags": answer.flags,
        "families": BTreeMap::from_iter(outcome.ranked_families(answer)),
        "tasks": BTreeMap::from_iter(outcome.ranked_tasks(answer)),
        "unfamiliar": answer.is_unfamiliar(),
        "familiarity": answer.familiarity,
        "known_share": answer.known_share(),
        "stated_tasks": answer.stated_tasks,
        "cautions": shown.cautions(),
        "summary": shown.lines(),
        "story": shown.story,
        "run": shown.course,
        "role": shown.role.as_ref().map(|role| &role.name),
        "observed": observed.findings().collect_vec(),
        "in_runtime": shown.in_runtime,
        "techniques": BTreeMap::from_iter(shown.techniques.iter().map(|it| (&it.id, grounds(it)))),
        "roles": BTreeMap::from_iter(answer.roles.iter().map(|role| (&role.name, role.probability))),
        "role_reasons": BTreeMap::from_iter(answer.roles.iter().map(|role| (&role.name, &role.reasons))),
        "digest": shown.indicators,
        "hidden": shown.hidden.iter().map(describe_hidden).collect_vec(),
        "report_says": shown.claims,
        "skipped_rules": shown.skipped,
        "evidence": answer.evidence,
        "neighbours": answer.neighbours,
    });
    with_nesting(description, &answer.nesting)
}

fn print_answer(sample: &ShownSample, console: &Console) -> Result<(), Refusal> {
    /// Less probable families are left to `--json`.
    const FAINTEST_FAMILY: f64 = 0.05;
    /// So are less probable tasks, unless they reach the threshold.
    const FAINTEST_TASK: f64 = 0.2;
    let section = |header: &[&str], rows| console.section(header, rows);
    let two = |value: f64| format!("{value:.2}");
    console.line(format_args!("{} ({})", sample.name, sample.format))?;
    observed::print(sample, console)?;
    console.line("")?;
    let Some(inference) = &sample.inference else { return Ok(()) };
    console.line(format_args!("Inferred from the library. {}", inference.coverage))?;
    inference.cautions.iter().try_for_each(|caution| console.line(caution))?;

    let families = inference.families.iter().filter(|family| family.probability >= FAINTEST_FAMILY);
    section(&["Family", "Probability"], families.map(|it| vec![it.name.clone(), two(it.probability)]).collect())?;
    let tasks = inference.tasks.iter().filter(|task| task.is_likely || task.probability >= FAINTEST_TASK).map(|task| {
        let mark = if task.is_likely { "likely" } else { "" };
        vec![task.name.clone(), two(task.probability), task.base_rate.map(two).unwrap_or_default(), mark.to_owned()]
    });
    section(&["Inferred task", "Probability", "Base rate", ""], tasks.collect())?;

    let evidence = inference.evidence.iter().map(|evidence| {
        let attribute = format!("{}{}", if evidence.present { "" } else { "lacks " }, evidence.attribute);
        vec![percent(evidence.in_family), percent(evidence.elsewhere), attribute]
    });
    section(&["In family", "Elsewhere", "Evidence"], evidence.collect())?;
    let neighbours = (inference.neighbours.iter())
        .map(|known| vec![known.id.clone(), known.family.clone(), two(known.similarity), two(known.weight)]);
    section(&["Known sample", "Family", "Similarity", "Weight"], neighbours.collect())?;
    console.line("")
}
