//! The study of what new samples do: a library, the samples in question, and the answers.

mod jobs;
mod sharing;
mod summary;

use std::sync::Arc;

pub use jobs::{Demo, Evaluate, Identify, TasksOf, jobs};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use summary::{Family, Summary};

use crate::{
    identify::{
        Outcome, Settings,
        evaluation::{Evaluation, Plan},
    },
    import::{labels::Labels, tasks::Tasks},
    sample::Sample,
};

/// What Stemma says wherever it shows an answer.
pub const DISCLAIMER: &str =
    "Stemma compares a sample with your library. It does not judge whether a file is malicious.";

/// The inputs, the settings and the last results.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "IdentifyStudy")]
pub struct Study {
    /// The known samples. Those without a family or tasks wait here unused.
    pub library: Arc<Vec<Sample>>,
    /// The samples in question.
    pub queries: Arc<Vec<Sample>>,
    /// What the families do.
    pub tasks: Arc<Tasks>,
    /// The rows of labels files whose samples have not come yet.
    pub waiting_labels: Arc<Labels>,
    /// The SHA-256 of each file that was taken in.
    pub input_hashes: Arc<Vec<String>>,
    /// Whether it holds the demo, whose families are invented.
    pub made_up: bool,
    /// The model and its parameters.
    pub settings: Settings,
    /// What an evaluation measures.
    pub plan: Plan,
    /// The last answers.
    pub result: Option<Arc<Outcome>>,
    /// Whether the inputs have changed since.
    pub result_is_stale: bool,
    /// The last evaluation.
    pub evaluation: Option<Arc<Evaluation>>,
    /// Whether the inputs have changed since.
    pub evaluation_is_stale: bool,
}

impl Study {
    /// Whether nothing is loaded.
    pub fn is_empty(&self) -> bool {
        self.library.is_empty()
            && self.queries.is_empty()
            && self.tasks.is_empty()
            && self.waiting_labels.rows.is_empty()
            && !self.has_result()
    }

    /// Whether it has answers or an evaluation.
    pub fn has_result(&self) -> bool {
        self.result.is_some() || self.evaluation.is_some()
    }

    /// Whether it has answers for its present inputs.
    pub fn is_current(&self) -> bool {
        self.result.is_some() && !self.result_is_stale
    }

    /// Stores the answers of a job that was started when the study was as `asked`.
    pub fn record(&mut self, outcome: Outcome, asked: &Self) {
        self.result_is_stale = !self.has_same_questions(asked);
        self.result = (!self.queries.is_empty()).then(|| Arc::new(outcome));
    }

    /// Stores an evaluation likewise.
    pub fn record_evaluation(&mut self, evaluation: Evaluation, asked: &Self) {
        self.evaluation_is_stale = !self.has_same_trial(asked);
        self.evaluation = Some(Arc::new(evaluation));
    }

    /// Marks the results that a change from `before` has outdated, and drops those that are about nothing any more.
    pub fn outdate_since(&mut self, before: &Self) {
        self.result = self.result.take().filter(|_| !self.queries.is_empty());
        self.evaluation = self.evaluation.take().filter(|_| !self.library.is_empty());
        self.result_is_stale = self.result.is_some() && (self.result_is_stale || !self.has_same_questions(before));
        self.evaluation_is_stale =
            self.evaluation.is_some() && (self.evaluation_is_stale || !self.has_same_trial(before));
    }

    fn has_same_knowledge(&self, other: &Self) -> bool {
        is_same(&self.library, &other.library) && is_same(&self.tasks, &other.tasks)
    }

    fn has_same_questions(&self, other: &Self) -> bool {
        self.has_same_knowledge(other)
            && is_same(&self.queries, &other.queries)
            && self.settings.of_model() == other.settings.of_model()
    }

    fn has_same_trial(&self, other: &Self) -> bool {
        let settings = Settings { model: other.settings.model, ..self.settings };
        self.has_same_knowledge(other) && self.plan == other.plan && settings == other.settings
    }

    /// Checks a study read from a file, so that no index in it is out of range.
    pub fn validate(&self) -> Result<(), String> {
        self.settings.check().map_err(|error| error.to_string())?;
        let are_results_sound = self.result.as_ref().is_none_or(|outcome| outcome.is_consistent())
            && self.evaluation.as_ref().is_none_or(|evaluation| evaluation.is_consistent());
        if !are_results_sound {
            return Err("the probabilities of its task identification do not fit its families and tasks".to_owned());
        }
        Ok(())
    }
}

/// A large library is compared by its content only if it is not the very same.
fn is_same<T: PartialEq>(first: &Arc<T>, second: &Arc<T>) -> bool {
    Arc::ptr_eq(first, second) || first == second
}
