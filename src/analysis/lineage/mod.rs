//! The lineage study: samples, their dates, what the user knows of them, and the lineage that was inferred.

mod anatomy;
mod annotations;
mod as_library;
mod behaviours;
mod comparing;
mod configurations;
mod dating;
mod distinguishing;
mod drawing;
mod edit;
mod headlines;
mod history;
mod intake;
mod jobs;
mod labels;
mod look;
mod members;
mod names;
mod outcome;
mod resolve;
pub mod search;
mod shared_code;
mod sharing;
pub mod shown;
mod tasks;
mod tracing;
mod tree;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use self::{
    anatomy::{Anatomy, Dissect, Entry, EntryKind, Total},
    annotations::{Annotation, Annotations, Scope},
    comparing::{Compare, Original},
    configurations::{Configuration, Configure},
    dating::{Date, DateSource},
    distinguishing::{CodeSearch, Distinction, Distinguish, NoRule, Rule, Signature},
    edit::Edit,
    headlines::{Headline, MOST_PLATFORMS, Summarise},
    jobs::Infer,
    labels::{OfferLabels, Offers},
    look::Look,
    members::Known,
    outcome::{File, Lineage, Status, Version},
    resolve::Error,
    shared_code::{Holding, Precedence, Share, SharedFunction, Source, Stock},
    shown::Shown,
    tracing::{Occurrence, Trace, Traced},
    tree::Tree,
};
use crate::{
    analysis::{Analysis, Area, Caution, Disclosure, Notice, Stored, Study},
    beliefs::{KnownGraph, Priors},
    import::Item,
    lineage::LineageModel,
    packed::hash_of,
    period::Period,
    sample::{Dates, Sample, View, starts_hash},
    text::counted,
};
pub use behaviours::{Behaviours, Course, Sighting, Turn, Vantage};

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

impl Refused {
    /// Nothing, if the file was read.
    pub fn of(item: &Item) -> Option<Self> {
        Some(Self { path: item.path.clone(), cause: item.content.as_ref().err()?.to_string() })
    }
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
    /// The user's names, tags and notes.
    pub annotations: Arc<Annotations>,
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
            annotations: Arc::default(),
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

    /// Lists files that could not be read. They come first, and replace earlier refusals of the same paths.
    pub fn list_refused(&mut self, refused: Vec<Refused>) {
        if !refused.is_empty() {
            let all = refused.into_iter().chain(self.refused.iter().cloned());
            self.refused = Arc::new(all.unique_by(|file| file.path.clone()).collect());
        }
    }

    /// What must be said wherever the result goes, in sentences.
    pub fn caution_sentences(&self) -> String {
        self.cautions().into_iter().map(Caution::sentence).join(" ")
    }

    /// The result's history at the study's threshold.
    pub fn tree(&self) -> Option<Tree> {
        Some(Tree::new(&self.result.as_ref()?.estimate, self.threshold))
    }

    /// The MD5, SHA-1 and SHA-256 of a file of the result and of its program, as far as they are known.
    pub fn hashes_of(&self, file: usize) -> Vec<&str> {
        let stored = self.result.iter().flat_map(|result| [&result.files[file].hash, &result.files[file].sha256]);
        let stated = self.sample_of(file).into_iter().flat_map(|sample| &sample.hashes);
        stated.chain(stored).map(String::as_str).filter(|hash| !hash.is_empty()).unique().collect()
    }

    /// Whether a version has this text, which is in lower case, in a name, a tag or a label, or starts a hash with it.
    pub fn is_match(&self, version: usize, wanted: &str) -> bool {
        let Some(result) = &self.result else { return false };
        let (Version { files, label, .. }, own) =
            (&result.versions[version], self.annotation(&Scope::Version(version)));
        let mut names =
            files.iter().map(|&file| &result.files[file].id).chain(label).chain([&own.name]).chain(&own.tags);
        names.any(|name| name.to_lowercase().contains(wanted)) || files.iter().any(|&file| self.has_hash(file, wanted))
    }

    /// Whether a hash of a file of the result, or of a wrapper around it, starts with these digits.
    pub fn has_hash(&self, file: usize, start: &str) -> bool {
        let wrappers = self.result.iter().flat_map(|result| result.files[file].nesting.wrapper_hashes());
        self.hashes_of(file).into_iter().chain(wrappers.map(String::as_str)).any(|hash| starts_hash(hash, start))
    }

    fn sample_of(&self, file: usize) -> Option<&Sample> {
        let key = &self.result.as_ref()?.files[file].key;
        self.samples.get(file).into_iter().chain(self.samples.iter()).find(|sample| sample.key == *key)
    }

    /// Whether all the samples of a version of the result are here.
    pub fn has_samples_of(&self, version: usize) -> bool {
        let files = self.result.iter().flat_map(|result| &result.versions[version].files);
        files.copied().all(|file| self.sample_of(file).is_some())
    }

    /// The samples of a version of the result, unless some are gone.
    fn samples_of(&self, version: usize) -> Option<Vec<Sample>> {
        self.result.as_ref()?.versions.get(version)?.files.iter().map(|&file| self.sample_of(file).cloned()).collect()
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

    fn inputs_hash(&self) -> u64 {
        hash_of(&(&self.setup, jobs::identities(&self.samples), jobs::identities(&self.clean)))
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
