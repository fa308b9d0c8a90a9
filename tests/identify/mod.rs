//! Task identification, from the bytes of a report to its tasks.

mod accuracy;
mod answers;
mod command;
mod doubt;
mod duplicates;
mod evaluation;
mod giveaways;
mod learning;
mod lists;
mod masking;
mod models;
mod reports;
mod shown;
mod study;
mod tables;
mod task_names;
mod vocabulary;

use std::{collections::BTreeSet, sync::Arc};

use itertools::Itertools;
use serde_json::json;
use stemma::{
    analysis::{
        Area, Notice,
        identify::{Identify, IdentifyStudy, Placement, Shelf},
    },
    identify::{Identification, Settings, TaskModel},
    import::Content,
    job::Job,
    sample::Sample,
};

use crate::common;

/// JSON Lines of samples, each given as `"FAMILY: attribute attribute"`, and named after its family and place.
fn lines(samples: &[impl AsRef<str>]) -> String {
    let line = |(position, sample): (usize, &str)| {
        let (family, attributes) = sample.split_once(": ").unwrap();
        json!({ "id": format!("{family}{position}"), "family": family, "attributes": attributes.split(' ').collect_vec() })
    };
    samples.iter().map(AsRef::as_ref).enumerate().map(line).join("\n")
}

fn drop_files(study: &mut IdentifyStudy, files: &[(&str, &str)], shelf: Option<Shelf>) -> Vec<Notice> {
    study.receive_at(
        files.iter().flat_map(|(name, text)| common::items(name, text)).collect(),
        shelf.map_or(Placement::ByLabels, Placement::On),
    )
}

/// A study of such samples, with tasks given as rows of `family,task`.
fn library(samples: &[impl AsRef<str>], tasks: &str) -> IdentifyStudy {
    let mut study = IdentifyStudy::default();
    let tasks = format!("family,task\n{}", tasks.replace(' ', "\n"));
    let notices =
        drop_files(&mut study, &[("library.jsonl", &lines(samples)), ("tasks.csv", &tasks)], Some(Shelf::Library));
    assert_eq!(notices, []);
    study
}

fn run(study: &IdentifyStudy) -> Identification {
    Identify::new(study).finish(&common::context()).unwrap()
}

/// The outcome for one file.
fn ask_file(study: &IdentifyStudy, text: &str) -> Identification {
    let mut study = study.clone();
    assert_eq!(drop_files(&mut study, &[("new", text)], Some(Shelf::Queries)), []);
    run(&study)
}

/// The outcome for one sample with these attributes.
fn ask(study: &IdentifyStudy, attributes: &str) -> Identification {
    ask_file(study, &lines(&[format!("new: {attributes}")]))
}

fn with_model(study: &IdentifyStudy, model: TaskModel) -> IdentifyStudy {
    IdentifyStudy { settings: Settings { model, ..study.settings }, ..study.clone() }
}

/// The first answer's probability of a family or a task.
fn probability(outcome: &Identification, name: &str) -> f64 {
    let all = [outcome.ranked_families(&outcome.answers[0]), outcome.ranked_tasks(&outcome.answers[0])].concat();
    all.into_iter().find(|(other, _)| *other == name).unwrap_or_else(|| panic!("no {name}")).1
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!((actual - expected).abs() < 1e-5, "{actual} is not {expected}");
}

fn samples(bytes: impl AsRef<[u8]>) -> Vec<Sample> {
    match common::content("file", bytes) {
        Ok(Content::Samples(samples)) => samples,
        other => panic!("not samples: {other:?}"),
    }
}

fn attributes(sample: &Sample) -> BTreeSet<String> {
    sample.features.unpack().views.into_values().flatten().collect()
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    common::content("file", bytes).unwrap_err().to_string()
}

/// The made-up library, with its two new reports.
fn demo() -> IdentifyStudy {
    Arc::unwrap_or_clone(stemma::workspace::demo(Area::Identify).identify)
}
