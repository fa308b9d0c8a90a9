//! One study's result, as the list of fields that an export may hold. The writers read nothing else.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::case::Case;
use crate::{
    analysis::{Area, Caution},
    behaviour::roles::Role,
    identify::{Neighbour, evaluation::Evaluation},
    sample::Observed,
};

/// Longer names are cut, as Graphviz refuses very long strings.
const LONGEST_NAME: usize = 500;

pub(super) struct Finding {
    pub area: Area,
    pub title: &'static str,
    /// How the result was made and what it means, a sentence each.
    pub remarks: Vec<String>,
    pub cautions: Vec<Caution>,
    /// The probability from which an edge or a task counts as found.
    pub threshold: f64,
    pub settings: Vec<(String, String)>,
    pub beliefs: Vec<String>,
    /// Each input's name and SHA-256.
    pub inputs: Vec<(String, String)>,
    pub nodes: Vec<Subject>,
    /// Every pair of some probability, the most probable first.
    pub edges: Vec<Edge>,
    /// Draws it as SVG.
    pub figure: Box<dyn Fn() -> String>,
    /// For the report of a lineage, the whole case.
    pub case: Option<Case>,
    /// For an identification, the share of the library that has each task.
    pub base_rates: BTreeMap<String, f64>,
    pub evaluation: Option<(Arc<Evaluation>, Vec<Caution>)>,
}

/// A variable or a sample.
#[derive(Default)]
pub(super) struct Subject {
    pub name: String,
    /// The user's name for it.
    pub title: Option<String>,
    /// Its family, and the user's tags and notes.
    pub notes: Vec<String>,
    /// The SHA-256 of the program itself.
    pub sha256: Option<String>,
    /// The name of each of its files, with the hashes of that program.
    pub files: Vec<(String, Vec<String>)>,
    /// What else is known of it, in words.
    pub remarks: Vec<String>,
    pub is_unfamiliar: bool,
    /// Inferred families, with their probabilities. An unfamiliar sample has none.
    pub families: Vec<(String, f64)>,
    /// Inferred tasks, likewise.
    pub tasks: Vec<(String, f64)>,
    /// The probability of every family and task, each with its kind. They are data, and no findings.
    pub probabilities: Vec<(&'static str, String, f64)>,
    /// Tasks that its report states.
    pub stated_tasks: Vec<String>,
    /// Raw attributes, if the user ticked them.
    pub evidence: Vec<String>,
    /// What it does, in a few sentences.
    pub summary: Vec<String>,
    pub observed: Observed,
    pub roles: Vec<Role>,
    pub neighbours: Vec<Neighbour>,
}

#[derive(Default)]
pub(super) struct Edge {
    pub from: usize,
    pub to: usize,
    pub probability: f64,
    /// Its standard error, or 0 if it is exact.
    pub error: f64,
    /// If its direction is not settled, the probability of either.
    pub either_way: Option<f64>,
}

impl Finding {
    /// The edges that reach the threshold. They may hold a cycle.
    pub fn found_edges(&self) -> impl Iterator<Item = &Edge> {
        self.edges.iter().filter(|edge| edge.either_way.unwrap_or(edge.probability) >= self.threshold)
    }

    pub fn is_converged(&self) -> bool {
        !self.cautions.contains(&Caution::NotConverged)
    }

    /// Its cautions in a few words, or nothing.
    pub fn caution_words(&self) -> String {
        self.cautions.iter().map(|caution| caution.title()).join(", ")
    }

    /// Its cautions as sentences, each after a space.
    pub fn caution_sentences(&self) -> String {
        self.cautions.iter().flat_map(|caution| [" ", caution.sentence()]).collect()
    }

    pub fn heading(&self) -> String {
        if self.cautions.is_empty() {
            self.title.to_owned()
        } else {
            format!("{} ({})", self.title, self.caution_words())
        }
    }

    /// The nodes' names as a format can hold them, numbered where `clean` would make two the same.
    pub fn names(&self, clean: impl Fn(&str) -> String) -> Vec<String> {
        let mut taken = FxHashSet::default();
        let name = |node: &Subject| {
            let stem = clean(&node.name.chars().take(LONGEST_NAME).collect::<String>());
            let numbered = (2..).map(|number: u32| format!("{stem} ({number})"));
            std::iter::once(stem.clone()).chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or_default()
        };
        self.nodes.iter().map(name).collect_vec()
    }
}
