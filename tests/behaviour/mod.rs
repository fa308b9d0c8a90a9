//! Rules, and what they find in each kind of file.

mod cases;
mod command;
mod commands;
mod corpus;
mod course;
mod files;
mod following;
mod format;
mod lineages;
mod procmon;
mod programs;
mod roles;
mod runs;
mod study;

use std::{path::Path, sync::Arc};

use itertools::Itertools;
use stemma::{
    analysis::{Analysis, Area, Study, identify::IdentifyStudy},
    behaviour::{RuleFile, RuleSet},
    import::{Content, Item, Options},
    job::Job,
    sample::{Behaviour, Observed},
    workspace::{self, Destination, Workspace},
};

use crate::{common, lineage::executables};

/// A rule from its name, its two scopes as `static/dynamic`, and its statement in YAML's flow style.
fn rule(name: &str, scopes: &str, statement: &str) -> String {
    let (in_code, in_run) = scopes.split_once('/').unwrap();
    format!(
        "rule:\n  meta:\n    name: {name}\n    scopes: {{static: {in_code}, dynamic: {in_run}}}\n  features:\n    - {statement}\n"
    )
}

fn compiled(rules: &[String]) -> RuleSet {
    RuleSet::new(&[RuleFile::new(&rules.join("---\n")).unwrap()])
}

/// What some rules find in a file or, given none, what the built-in ones do.
fn observe(bytes: impl AsRef<[u8]>, rules: &[String]) -> Observed {
    let options = Options { rules: (!rules.is_empty()).then(|| Arc::new(compiled(rules))), ..common::options() };
    match workspace::read("file", bytes.as_ref(), &options).remove(0).content {
        Ok(Content::Samples(samples)) => samples[0].observed.as_ref().unwrap().unpack(),
        other => panic!("no sample: {other:?}"),
    }
}

fn names(observed: &Observed) -> String {
    observed.findings().map(|behaviour| &behaviour.rule).join(", ")
}

fn with_technique<'a>(observed: &'a Observed, id: &str) -> Option<&'a Behaviour> {
    observed.findings().find(|behaviour| behaviour.techniques.iter().any(|technique| technique.starts_with(id)))
}

fn project_file(path: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

/// A workspace with these files dropped on Tasks.
fn dropped(items: Vec<Item>) -> Workspace {
    let mut workspace = Workspace::default();
    workspace.receive(items, Destination::Page(Some(Area::Identify)));
    workspace
}

fn answered(analysis: &Analysis) -> IdentifyStudy {
    let mut study = IdentifyStudy::clone(&analysis.identify);
    study.record(study.job().finish(&common::context()).unwrap());
    study
}
