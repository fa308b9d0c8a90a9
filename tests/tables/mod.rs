//! Tables, priors files and known graphs, and the study and command that use them.

mod beliefs;
mod calibration;
mod choices;
mod columns;
mod command;
mod counts;
mod coverage;
mod damage;
mod doubts;
mod effects;
mod gaps;
mod grids;
mod groups;
mod knowledge_files;
mod links;
mod measurements;
mod misfit;
mod scales;
mod shown;
mod simulation;
mod spellings;
mod stata;
mod study;

use itertools::Itertools;
use stemma::{
    analysis::{
        Notice, Study,
        discover::{Discover, DiscoverStudy, Discovery, GraphKind},
    },
    job::Job,
    network::asia,
    table::{Choices, Prepared},
};

use crate::common;

/// Drops files on a study.
fn give(study: &mut DiscoverStudy, files: &[(&str, &str)]) -> Vec<Notice> {
    Study::receive(study, files.iter().flat_map(|(name, text)| common::items(name, text)).collect())
}

/// The study of a table that must be readable.
fn open(table: impl AsRef<[u8]>) -> DiscoverStudy {
    common::content("table.csv", &table).unwrap();
    let mut study = DiscoverStudy::default();
    Study::receive(&mut study, common::items("table.csv", table));
    study
}

fn prepare(table: impl AsRef<[u8]>, choose: impl FnOnce(&mut Choices)) -> Prepared {
    let mut study = open(table);
    choose(&mut study.setup.choices);
    study.prepare().unwrap()
}

fn run(study: &DiscoverStudy) -> Discovery {
    Discover::new(study).finish(&common::context()).unwrap()
}

fn probability(outcome: &Discovery, from: &str, to: &str) -> f64 {
    let position = |name: &str| outcome.posterior.names.iter().position(|own| own == name).unwrap();
    outcome.posterior.probability(position(from), position(to))
}

fn joined(outcome: &Discovery, one: &str, other: &str) -> f64 {
    probability(outcome, one, other) + probability(outcome, other, one)
}

/// The links of the default graph, each as the sorted names of its ends.
fn links(outcome: &Discovery) -> Vec<String> {
    let names = &outcome.posterior.names;
    let links = outcome.shown(GraphKind::Links, 0.5).links;
    links
        .iter()
        .map(|link| [link.from, link.to].map(|end| &names[end]).into_iter().sorted().join(""))
        .sorted()
        .collect()
}

fn kinds(study: &DiscoverStudy) -> Vec<String> {
    study.prepare().unwrap().preview.columns.iter().map(|column| column.kind.to_string()).collect()
}

fn asia_csv(rows: usize) -> String {
    let network = asia::network();
    let spell = |row: Vec<u8>| row.iter().map(|&state| ["yes", "no"][usize::from(state)]).collect::<Vec<_>>().join(",");
    [network.names().join(",")]
        .into_iter()
        .chain(network.rows(3).take(rows).map(spell))
        .map(|line| line + "\n")
        .collect()
}

fn failure(notices: &[Notice]) -> &str {
    let failure =
        notices.iter().find_map(|notice| if let Notice::Failure(message) = notice { Some(message) } else { None });
    failure.unwrap_or_else(|| panic!("no failure among {notices:?}"))
}
