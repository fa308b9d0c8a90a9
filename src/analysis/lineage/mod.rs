//! The lineage study: samples, their dates, what the user knows of them, and the lineage that was inferred.

mod dating;
mod demo;
mod drawing;
mod history;
mod jobs;
mod outcome;
mod resolve;
mod sharing;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{
    dating::{Date, DateSource},
    demo::LoadDemo,
    drawing::Look,
    jobs::{Compare, Infer, jobs},
    outcome::{File, Node, Outcome, Status},
    resolve::Error,
};
use super::identify;
use crate::{
    import::{dates::Dates, known_graph::KnownGraph, priors::Priors},
    lineage::{Model, pairing::is_record},
    period::Period,
    sample::{Sample, View},
};

/// What an edge means, for every place that shows one.
pub const MEANING: &str =
    "An edge means \"nearest ancestor among these samples\": versions that are not here may lie between.";

/// What is said of tasks that [`Study::has_unscreened_tasks`] marks.
pub const UNSCREENED: &str = "This lineage's tasks come from an earlier release, which gave them to unfamiliar samples \
                              too. They count as findings once the page has shown tasks from the library again.";

/// All that decides a result, beside the samples. Samples are named by id, or as a file named them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "LineageSetup")]
pub struct Setup {
    /// How the lineage is inferred.
    pub model: Model,
    /// The views that are compared.
    pub views: BTreeSet<View>,
    /// Seeds the chains and the folds.
    pub seed: u64,
    /// Whether dates count, from whatever source.
    pub use_dates: bool,
    /// The rows of dates files.
    pub dates: Arc<Dates>,
    /// Dates that the user typed, or took away.
    pub edited_dates: BTreeMap<String, Option<Period>>,
    /// Beliefs and hard knowledge about order and edges.
    pub priors: Arc<Priors>,
    /// Reports and traces, each with the sample that the user paired it with.
    pub pairs: BTreeMap<String, String>,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            model: Model::default(),
            views: View::ALL.into(),
            seed: 0,
            use_dates: true,
            dates: Arc::default(),
            edited_dates: BTreeMap::new(),
            priors: Arc::default(),
            pairs: BTreeMap::new(),
        }
    }
}

/// A file that could not be read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Refused {
    /// Its path.
    pub path: String,
    /// Why not.
    pub cause: String,
}

/// A version's likely tasks with their probabilities, or nothing if it is unfamiliar to the library.
pub type NodeTasks = Option<Vec<(String, f64)>>;

/// Samples and their lineage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "LineageStudy")]
pub struct Study {
    /// What was read from each file.
    pub samples: Arc<Vec<Sample>>,
    /// The files that could not be read.
    pub refused: Arc<Vec<Refused>>,
    /// The ids of the samples that were last added to a lineage that already had a result.
    pub newcomers: Vec<String>,
    /// Whether the samples are the demo's.
    pub is_demo: bool,
    /// The model, dates and beliefs.
    pub setup: Setup,
    /// The true history, to compare the result with.
    pub known_graph: Option<Arc<KnownGraph>>,
    /// The probability from which an edge is shown.
    pub threshold: f64,
    /// The last result.
    pub result: Option<Arc<Outcome>>,
    /// What a library says of each node of the result, once it has been asked.
    pub tasks: Arc<Vec<NodeTasks>>,
    /// Whether those come from format version 1, which gave tasks to unfamiliar samples too.
    pub has_unscreened_tasks: bool,
}

impl Default for Study {
    fn default() -> Self {
        Self {
            samples: Arc::default(),
            refused: Arc::default(),
            newcomers: Vec::new(),
            is_demo: false,
            setup: Setup::default(),
            known_graph: None,
            threshold: 0.5,
            result: None,
            tasks: Arc::default(),
            has_unscreened_tasks: false,
        }
    }
}

impl Study {
    /// Whether nothing is loaded.
    pub fn is_empty(&self) -> bool {
        let Setup { dates, priors, .. } = &self.setup;
        self.samples.is_empty()
            && !self.has_result()
            && dates.rows.is_empty()
            && priors.is_empty()
            && self.known_graph.is_none()
    }

    /// Whether there is a result to show.
    pub fn has_result(&self) -> bool {
        self.result.is_some()
    }

    /// Whether the result is that of the samples and the setup as they stand.
    pub fn is_current(&self) -> bool {
        self.result.as_ref().is_some_and(|result| result.setup == self.setup && self.has_samples_of(result))
    }

    fn has_samples_of(&self, result: &Outcome) -> bool {
        let read = self.samples.iter().map(|sample| (&sample.id, &sample.sha256));
        read.eq(result.files.iter().map(|file| (&file.id, &file.sha256)))
    }

    /// Stores a result. Tasks stay only if its nodes are those that they were found for.
    pub fn record(&mut self, outcome: Outcome) {
        let nodes = |outcome: &Outcome| -> Vec<_> {
            outcome.files.iter().map(|file| (file.sha256.clone(), file.node)).collect()
        };
        if self.result.as_deref().map(nodes) != Some(nodes(&outcome)) {
            (self.tasks, self.has_unscreened_tasks) = Default::default();
        }
        self.result = Some(Arc::new(outcome));
    }

    /// The samples of a node of the result, unless they are gone.
    fn samples_of(&self, node: usize) -> Option<Vec<Sample>> {
        let result = self.result.as_ref().filter(|result| self.has_samples_of(result))?;
        Some(result.nodes.get(node)?.files.iter().map(|&file| self.samples[file].clone()).collect())
    }

    /// The job that asks a library for the tasks of each node, by its report if it has one.
    pub fn tasks_job(&self, library: &identify::Study) -> Option<identify::TasksOf> {
        let telling = |node| {
            self.samples_of(node)?
                .into_iter()
                .max_by_key(|sample| (is_record(sample), sample.sizes.get(&View::Behaviour).copied()))
        };
        let samples: Option<Vec<Sample>> = (0..self.result.as_ref()?.nodes.len()).map(telling).collect();
        Some(identify::TasksOf::new(library, samples?))
    }

    /// Stores the answers of [`Self::tasks_job`], unless the result has changed since.
    pub fn record_tasks(&mut self, answers: &crate::identify::Outcome, threshold: f64) {
        let Some(result) = &self.result else { return };
        let is_of = |(node, answer): (&Node, &crate::identify::Answer)| {
            node.files.iter().any(|&file| result.files[file].id == answer.id)
        };
        if result.nodes.len() == answers.answers.len() && result.nodes.iter().zip(&answers.answers).all(is_of) {
            let tasks = |answer: &crate::identify::Answer| {
                let likely = answers.likely_tasks(answer, threshold).into_iter();
                (!answer.is_unfamiliar()).then(|| likely.map(|(task, value)| (task.to_owned(), value)).collect())
            };
            (self.tasks, self.has_unscreened_tasks) = (Arc::new(answers.answers.iter().map(tasks).collect()), false);
        }
    }

    /// The tasks that count as findings for a node, or nothing if the library has not told them.
    pub fn found_tasks(&self, node: usize) -> Option<&[(String, f64)]> {
        self.tasks.get(node)?.as_deref().filter(|_| !self.has_unscreened_tasks)
    }

    /// The tasks that a child has and its parent lacks, where both are known.
    pub fn new_tasks(&self, parent: usize, child: usize) -> Vec<&str> {
        let Some((old, all)) = self.found_tasks(parent).zip(self.found_tasks(child)) else { return Vec::new() };
        all.iter().map(|(task, _)| task.as_str()).filter(|task| old.iter().all(|(old, _)| old != task)).collect()
    }

    /// Checks a study read from a file, so that no index in it is out of range.
    pub fn validate(&self) -> Result<(), String> {
        let nodes = self.result.as_ref().map_or(0, |result| result.nodes.len());
        let is_sound = (0.0..=1.0).contains(&self.threshold)
            && (self.tasks.is_empty() || self.tasks.len() == nodes)
            && self.known_graph.iter().flat_map(|graph| &graph.edges).all(|edge| !edge.parents.is_empty())
            && self.result.as_ref().is_none_or(|result| result.is_sound());
        if is_sound { Ok(()) } else { Err("its lineage does not fit its samples".to_owned()) }
    }
}
