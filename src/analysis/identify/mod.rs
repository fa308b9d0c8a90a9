//! The study of what new samples do: a library, the new samples, and the answers.

mod edit;
mod figures;
mod folders;
mod intake;
mod jobs;
mod picking;
mod rules;
mod sharing;
mod shown;
mod summary;
mod whole;

use std::sync::Arc;

pub use edit::{Edit, Error};
pub use intake::Placement;
use itertools::Itertools;
pub use jobs::{Evaluate, Found, Identify, Search, TasksOf, row_names};
pub use picking::Offer;
pub use rules::{LoadedFile, Matches, Source, Unmatched, UserRules};
use serde::{Deserialize, Serialize};
pub use shown::{Ground, Inference, Inferred, Shown, ShownSample, Tactic, Technique};
pub use summary::{Family, Summary};
pub use whole::{InLayers, ShownLayer, WholeFile};

use crate::{
    analysis::{Analysis, Area, Caution, Disclosure, Notice, Stored, Study},
    identify::{
        Identification, Settings, TaskModel,
        evaluation::{Evaluation, Plan},
    },
    import::Item,
    packed::{Packed, hash_of},
    sample::{Labels, Sample, SampleList, Tasks},
    text::counted,
};

/// What Stemma says wherever it shows an answer.
pub const DISCLAIMER: &str =
    "Stemma reports what rules and your library find in a sample. It does not judge whether a file is malicious.";

/// A larger library takes seconds to index, so a change to it waits for Run.
const QUICK_LIBRARY: usize = 3_000;

/// The two collections of samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shelf {
    /// Samples whose families are known.
    Library,
    /// Samples to be identified.
    Queries,
}

/// The inputs, the settings and the last results.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct IdentifyStudy {
    /// The known samples. Those without a family or tasks wait here unused.
    pub library: SampleList,
    /// The new samples.
    pub queries: Arc<Vec<Sample>>,
    /// What the families do.
    pub tasks: Arc<Tasks>,
    /// The user's own rules.
    pub rules: UserRules,
    /// The rows of labels files whose samples have not come yet.
    pub waiting_labels: Arc<Labels>,
    /// The SHA-256 of each file that was taken in.
    pub input_hashes: Packed<Vec<String>>,
    /// The model and its parameters.
    pub settings: Settings,
    /// What an evaluation measures.
    pub plan: Plan,
    /// The last answers.
    pub result: Option<Stored<Identification>>,
    /// The last evaluation.
    pub evaluation: Option<Stored<Evaluation>>,
}

impl IdentifyStudy {
    /// As [`Study::receive`], where the user has said which samples are known.
    pub fn receive_at(&mut self, items: Vec<Item>, placement: Placement) -> Vec<Notice> {
        intake::receive(self, items, placement)
    }

    /// A hash of all that the library's index depends on.
    fn library_hash(&self) -> u64 {
        hash_of(&(&self.library, &self.tasks, self.settings.recency))
    }

    /// A hash of all that decides an evaluation.
    pub fn evaluation_hash(&self) -> u64 {
        hash_of(&(self.library_hash(), &self.plan, Settings { model: TaskModel::default(), ..self.settings }))
    }

    /// Stores an evaluation that began when [`Self::evaluation_hash`] was `inputs_hash`.
    pub fn record_evaluation(&mut self, evaluation: Evaluation, inputs_hash: u64) {
        self.evaluation = (!self.library.is_empty()).then(|| Stored::new(evaluation, inputs_hash));
    }

    /// What must be said wherever the evaluation goes.
    pub fn evaluation_cautions(&self) -> Vec<Caution> {
        self.evaluation.as_ref().map(|stored| stored.cautions(self.evaluation_hash(), true)).unwrap_or_default()
    }

    /// As [`Study::current_if`], for the evaluation.
    pub fn evaluation_current_if(mut self, is_current: bool) -> Self {
        let inputs_hash = self.evaluation_hash();
        self.evaluation
            .iter_mut()
            .filter(|_| is_current)
            .for_each(|evaluation| evaluation.set_inputs_hash(inputs_hash));
        self
    }

    /// Drops the results whose samples are all gone.
    fn drop_orphaned_results(&mut self) {
        self.result.take_if(|_| self.queries.is_empty());
        self.evaluation.take_if(|_| self.library.is_empty());
        if !self.rules.matches.is_empty() || !self.rules.partial_matches.is_empty() {
            self.record_matches(&self.rules.files.clone(), &Matches::new());
        }
    }
}

impl Study for IdentifyStudy {
    const AREA: Area = Area::Identify;
    type Edit = Edit;
    type Error = Error;
    type Result = Identification;
    type Run = Identify;

    fn of(analysis: &Analysis) -> &Arc<Self> {
        &analysis.identify
    }

    fn slot(analysis: &mut Analysis) -> &mut Arc<Self> {
        &mut analysis.identify
    }

    fn is_empty(&self) -> bool {
        self.library.is_empty()
            && self.queries.is_empty()
            && self.tasks.is_empty()
            && self.rules.count == 0
            && self.waiting_labels.rows.is_empty()
            && !self.has_result()
    }

    fn has_result(&self) -> bool {
        self.result.is_some() || self.evaluation.is_some()
    }

    fn title(&self) -> String {
        let library = counted(self.library.len(), "known sample", "known samples");
        match self.queries.last() {
            Some(sample) if self.library.is_empty() => {
                format!("{}, such as {}", counted(self.queries.len(), "sample", "samples"), sample.id)
            }
            Some(sample) => format!("{library} and {} new, such as {}", self.queries.len(), sample.id),
            None => library,
        }
    }

    fn threshold(&mut self) -> Option<&mut f64> {
        Some(&mut self.settings.threshold)
    }

    fn subject(&self) -> Option<u64> {
        (!self.queries.is_empty()).then_some(0)
    }

    fn inputs_hash(&self) -> u64 {
        let queries = self.queries.iter().map(|sample| {
            (
                &sample.id,
                &sample.key,
                sample.readers,
                sample.features.digest(),
                &sample.observed,
                self.rules.matches.contains_key(&sample.key),
            )
        });
        hash_of(&(self.library_hash(), queries.collect_vec(), self.settings.of_model(), &self.rules.files))
    }

    fn job(&self) -> Identify {
        Identify::new(self)
    }

    fn is_quick(&self, before: &Self) -> bool {
        self.library.len() <= QUICK_LIBRARY || self.result.is_none() || self.library_hash() == before.library_hash()
    }

    fn apply(&mut self, edit: Edit) -> Result<Option<Notice>, Error> {
        edit::apply(self, edit)
    }

    fn receive(&mut self, items: Vec<Item>) -> Vec<Notice> {
        self.receive_at(items, Placement::ByLabels)
    }

    fn for_sharing(&self, disclosure: &Disclosure) -> Self {
        sharing::copy(self, disclosure).current_if(self.is_current())
    }

    fn stored(&self) -> Option<&Stored<Self::Result>> {
        self.result.as_ref()
    }

    fn store(&mut self, result: Option<Stored<Identification>>) {
        self.result = result;
    }

    fn keep_side_results(&mut self, later: &Self) {
        if later.rules.matches.keys().any(|key| !self.rules.matches.contains_key(key)) {
            self.record_matches(&later.rules.files, &later.rules.matches);
        }

        let is_better =
            |evaluation: &&Stored<Evaluation>| evaluation.outranks(self.evaluation.as_ref(), self.evaluation_hash());
        if let Some(evaluation) = later.evaluation.as_ref().filter(is_better).filter(|_| !self.library.is_empty()) {
            self.evaluation = Some(evaluation.clone());
        }
    }

    fn validate(&self) -> Result<(), String> {
        self.settings.check().map_err(|error| error.to_string())?;
        let are_results_sound = self.result.as_ref().is_none_or(|result| result.is_consistent())
            && self.evaluation.as_ref().is_none_or(|evaluation| evaluation.is_consistent());
        if !are_results_sound {
            return Err("the probabilities of its task identification do not fit its families and tasks".to_owned());
        }
        Ok(())
    }
}
