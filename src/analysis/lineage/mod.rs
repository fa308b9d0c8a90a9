//! The lineage study: samples, their dates, what the user knows of them, and the lineage that was inferred.

mod anatomy;
mod dating;
mod drawing;
mod edit;
mod history;
mod intake;
mod jobs;
mod outcome;
mod resolve;
mod sharing;
mod tasks;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

pub use self::{
    anatomy::{Anatomy, Dissect, Origin, Piece, PieceKind},
    dating::{Date, DateSource},
    drawing::Look,
    edit::Edit,
    jobs::{Compare, Infer},
    outcome::{File, Lineage, Status, Version},
    resolve::Error,
};
use crate::{
    analysis::{Analysis, Area, Disclosure, Notice, Stored, Study},
    beliefs::{KnownGraph, Priors},
    import::Item,
    lineage::LineageModel,
    packed::fingerprint,
    period::Period,
    sample::{Dates, Sample, View},
    text::counted,
};

/// What an edge means, for every place that shows one.
pub const MEANING: &str =
    "An edge means \"nearest ancestor among these samples\": versions that are not here may lie between.";

/// What is said of tasks that [`LineageStudy::has_unscreened_tasks`] marks.
pub const UNSCREENED: &str = "This lineage's tasks come from an earlier release, which gave them to unfamiliar samples \
                              too. They count as findings once the page has shown tasks from the library again.";

/// All that decides a result, beside the samples. Samples are named by key, or as a file named them if they
/// are not here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// How the lineage is inferred.
    pub model: LineageModel,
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
    /// Whether each of these functions, strings and origins is a library's, as the user has marked it.
    pub marks: BTreeMap<String, bool>,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            model: LineageModel::default(),
            views: View::ALL.into(),
            seed: 0,
            use_dates: true,
            dates: Arc::default(),
            edited_dates: BTreeMap::new(),
            priors: Arc::default(),
            pairs: BTreeMap::new(),
            marks: BTreeMap::new(),
        }
    }
}

/// A file that could not be read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Refused {
    /// Its path.
    pub path: String,
    /// Why not.
    pub cause: String,
}

/// A version's likely tasks with their probabilities, or nothing if it is unfamiliar to the library.
pub type VersionTasks = Option<Vec<(String, f64)>>;

/// Samples and their lineage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LineageStudy {
    /// What was read from each file.
    pub samples: Arc<Vec<Sample>>,
    /// Known-clean files, whose code counts as a library.
    pub clean: Arc<Vec<Sample>>,
    /// The files that could not be read.
    pub refused: Arc<Vec<Refused>>,
    /// The keys of the samples that were last added to a lineage that already had a result.
    pub newcomers: Vec<String>,

    /// The model, dates and beliefs.
    pub setup: Setup,
    /// The true history, to compare the result with.
    pub known_graph: Option<Arc<KnownGraph>>,
    /// The probability from which an edge is shown.
    pub threshold: f64,
    /// The last result.
    pub result: Option<Stored<Lineage>>,
    /// What a library says of each version of the result, once it has been asked.
    pub tasks: Arc<Vec<VersionTasks>>,
    /// Whether those come from format version 1, which gave tasks to unfamiliar samples too.
    pub has_unscreened_tasks: bool,
}

impl Default for LineageStudy {
    fn default() -> Self {
        Self {
            samples: Arc::default(),
            clean: Arc::default(),
            refused: Arc::default(),
            newcomers: Vec::new(),

            setup: Setup::default(),
            known_graph: None,
            threshold: 0.5,
            result: None,
            tasks: Arc::default(),
            has_unscreened_tasks: false,
        }
    }
}

impl LineageStudy {
    /// Takes the samples in some files for known-clean ones.
    pub fn receive_clean(&mut self, items: Vec<Item>) -> Vec<Notice> {
        intake::receive_clean(self, items)
    }

    /// The samples of a version of the result, unless some are gone.
    fn samples_of(&self, version: usize) -> Option<Vec<Sample>> {
        let result = self.result.as_ref()?;
        let sample = |&file: &usize| {
            let mut candidates = self.samples.get(file).into_iter().chain(self.samples.iter());
            candidates.find(|sample| sample.key == result.files[file].key).cloned()
        };
        result.versions.get(version)?.files.iter().map(sample).collect()
    }
}

impl Study for LineageStudy {
    const AREA: Area = Area::Lineage;
    type Edit = Edit;
    type Error = Error;
    type Result = Lineage;
    type Run = Infer;

    fn of(analysis: &Analysis) -> &Arc<Self> {
        &analysis.lineage
    }

    fn slot(analysis: &mut Analysis) -> &mut Arc<Self> {
        &mut analysis.lineage
    }

    fn is_empty(&self) -> bool {
        let Setup { dates, priors, .. } = &self.setup;
        self.samples.is_empty()
            && self.clean.is_empty()
            && !self.has_result()
            && **dates == Dates::default()
            && priors.is_empty()
            && self.known_graph.is_none()
    }

    fn title(&self) -> String {
        match (self.samples.first(), &self.result) {
            (Some(sample), _) => format!("{}, such as {}", counted(self.samples.len(), "sample", "samples"), sample.id),
            (None, Some(result)) => counted(result.files.len(), "sample", "samples"),
            (None, None) => "dates, beliefs or clean files without samples".to_owned(),
        }
    }

    fn threshold(&mut self) -> Option<&mut f64> {
        Some(&mut self.threshold)
    }

    fn subject(&self) -> Option<u64> {
        (!self.samples.is_empty()).then_some(0)
    }

    fn basis(&self) -> u64 {
        fingerprint(&(&self.setup, jobs::identities(&self.samples), jobs::identities(&self.clean)))
    }

    fn job(&self) -> Infer {
        Infer::new(self, true)
    }

    /// The paper's ten folds can take minutes.
    fn is_quick(&self, _before: &Self) -> bool {
        self.setup.model != LineageModel::Paper
    }

    fn apply(&mut self, edit: Edit) -> Result<Option<Notice>, Error> {
        edit::apply(self, edit)
    }

    fn receive(&mut self, items: Vec<Item>) -> Vec<Notice> {
        intake::receive(self, items)
    }

    fn for_sharing(&self, disclosure: &Disclosure) -> Self {
        sharing::copy(self, disclosure).current_if(self.is_current())
    }

    fn stored(&self) -> Option<&Stored<Self::Result>> {
        self.result.as_ref()
    }

    /// Tasks stay only if the versions are those that they were found for.
    fn store(&mut self, result: Option<Stored<Lineage>>) {
        if !self.result.as_ref().zip(result.as_ref()).is_some_and(|(old, new)| old.has_versions_of(new)) {
            (self.tasks, self.has_unscreened_tasks) = Default::default();
        }
        self.result = result;
    }

    fn is_converged(result: &Lineage) -> bool {
        result.estimate.converged
    }

    fn keep_side_results(&mut self, later: &Self) {
        if self.result.as_ref().zip(later.result.as_ref()).is_some_and(|(own, theirs)| own.has_versions_of(theirs)) {
            (self.tasks, self.has_unscreened_tasks) = (later.tasks.clone(), later.has_unscreened_tasks);
        }
    }

    fn validate(&self) -> Result<(), String> {
        let versions = self.result.as_ref().map_or(0, |result| result.versions.len());
        let is_sound = (0.0..=1.0).contains(&self.threshold)
            && (self.tasks.is_empty() || self.tasks.len() == versions)
            && self.known_graph.iter().flat_map(|graph| &graph.edges).all(|edge| !edge.parents.is_empty())
            && self.result.as_ref().is_none_or(|result| result.is_sound());
        if is_sound { Ok(()) } else { Err("its lineage does not fit its samples".to_owned()) }
    }
}
