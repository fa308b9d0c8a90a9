//! What the four studies have in common. Whether a result is outdated, and which one to keep, is decided here alone.

use std::{ops::Deref, sync::Arc};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Analysis, Area, Disclosure};
use crate::{import::Item, job::Job};

/// The number of this release's methods. Raise it when a release would give some input another result.
pub const METHODS: u32 = 3;

/// Something to tell the user about a change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Notice {
    /// A file was refused. The message names it and the cause.
    Failure(String),
    /// There is something to know.
    Note(String),
    /// Some of the user's work is gone, and Undo brings it back.
    Removed(String),
    /// The same, where the study has become another piece of work.
    Replaced(String),
}

/// What a reader must know of a result, wherever it goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Caution {
    /// Its inputs or settings have changed since.
    Outdated,
    /// Its sampler's chains disagree.
    NotConverged,
    /// An earlier release computed it.
    EarlierRelease,
    /// Some rules have not seen one of its samples.
    Incomplete,
}

impl Caution {
    /// A word or two for a heading.
    pub fn title(self) -> &'static str {
        match self {
            Self::Outdated => "outdated",
            Self::NotConverged => "not converged",
            Self::EarlierRelease => "from an earlier release",
            Self::Incomplete => "incomplete",
        }
    }

    /// The same as a sentence.
    pub fn sentence(self) -> &'static str {
        match self {
            Self::Outdated => "This result is outdated: its inputs or settings have changed since.",
            Self::NotConverged => "This result has not converged: do not rely on its probabilities.",
            Self::EarlierRelease => "This result is from an earlier release of Stemma, and is shown as it was stored.",
            Self::Incomplete => "This result is incomplete: some rules have not seen every sample.",
        }
    }
}

/// A result, with what it was computed from.
#[derive(Debug, Serialize, Deserialize)]
pub struct Stored<T> {
    value: Arc<T>,
    /// The [`Study::inputs_hash`] that gave it. One that was already outdated when it was saved has none.
    inputs_hash: Option<u64>,
    /// The [`METHODS`] of the release that computed it.
    pub methods: u32,
}

impl<T> Stored<T> {
    /// A result of this release.
    pub fn new(value: T, inputs_hash: u64) -> Self {
        Self { value: Arc::new(value), inputs_hash: Some(inputs_hash), methods: METHODS }
    }

    /// A result whose inputs are unknown, and which is thus outdated.
    pub fn of_release(value: T, methods: u32) -> Self {
        Self { value: Arc::new(value), inputs_hash: None, methods }
    }

    /// Declares it to be the result of these inputs.
    pub fn set_inputs_hash(&mut self, inputs_hash: u64) {
        self.inputs_hash = Some(inputs_hash);
    }

    /// Whether it is the result of these inputs.
    pub fn is_of(&self, inputs_hash: u64) -> bool {
        self.inputs_hash == Some(inputs_hash)
    }

    /// The result itself, which a view can compare by address.
    pub fn shared(&self) -> Arc<T> {
        Arc::clone(&self.value)
    }

    /// What must be said of it beside these inputs.
    pub fn cautions(&self, inputs_hash: u64, is_converged: bool) -> Vec<Caution> {
        let cautions = [
            (!self.is_of(inputs_hash), Caution::Outdated),
            (!is_converged, Caution::NotConverged),
            (self.methods < METHODS, Caution::EarlierRelease),
        ];
        cautions.into_iter().filter_map(|(applies, caution)| applies.then_some(caution)).collect()
    }

    /// Whether it should take the place of an earlier result, beside these inputs.
    pub fn outranks(&self, earlier: Option<&Self>, inputs_hash: u64) -> bool {
        self.is_of(inputs_hash) || earlier.is_none_or(|earlier| !earlier.is_of(inputs_hash))
    }
}

impl<T> Clone for Stored<T> {
    fn clone(&self) -> Self {
        Self { value: self.shared(), ..*self }
    }
}

impl<T: PartialEq> PartialEq for Stored<T> {
    fn eq(&self, other: &Self) -> bool {
        (self.inputs_hash, self.methods) == (other.inputs_hash, other.methods)
            && (Arc::ptr_eq(&self.value, &other.value) || self.value == other.value)
    }
}

impl<T> Deref for Stored<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// One kind of question: its inputs, the edits to them, the job that answers it, and the last answer.
pub trait Study: Clone + Default + PartialEq + 'static {
    /// Which of the four it is.
    const AREA: Area;
    /// A change that the user makes.
    type Edit: Serialize + DeserializeOwned;
    /// Why a change was refused.
    type Error: std::error::Error;
    /// Its answer.
    type Result: PartialEq + Serialize + DeserializeOwned + 'static;
    /// What Run does.
    type Run: Job<Output = Self::Result>;

    /// Its place in an analysis.
    fn of(analysis: &Analysis) -> &Arc<Self>;

    /// The same, to change it.
    fn slot(analysis: &mut Analysis) -> &mut Arc<Self>;

    /// Whether nothing is loaded.
    fn is_empty(&self) -> bool;

    /// A few words that tell it from other studies of its kind.
    fn title(&self) -> String;

    /// Makes a change, and tells of any work that it removes. After a refusal the study must be thrown away.
    fn apply(&mut self, edit: Self::Edit) -> Result<Option<Notice>, Self::Error>;

    /// Takes in the files of one drop that are meant for it. A file that does not fit changes nothing.
    fn receive(&mut self, items: Vec<Item>) -> Vec<Notice>;

    /// The probability from which an edge or a task counts as found. It changes only what is shown.
    fn threshold(&mut self) -> Option<&mut f64>;

    /// A hash of what a result is about, such as the table. A result never outlives it.
    fn subject(&self) -> Option<u64>;

    /// A hash of all that decides the result.
    fn inputs_hash(&self) -> u64;

    /// The job for the study as it stands.
    fn job(&self) -> Self::Run;

    /// Whether that job may start by itself after a change from `before`.
    fn is_quick(&self, before: &Self) -> bool;

    /// The last result.
    fn stored(&self) -> Option<&Stored<Self::Result>>;

    /// Replaces the last result.
    fn store(&mut self, result: Option<Stored<Self::Result>>);

    /// Whether a result's sampler converged, if it had one.
    fn is_converged(_result: &Self::Result) -> bool {
        true
    }

    /// Takes over what other jobs than [`Self::Run`] found for a later state of the same work.
    fn keep_side_results(&mut self, _later: &Self) {}

    /// The result without the inputs, with only what the user has agreed to disclose.
    fn for_sharing(&self, disclosure: &Disclosure) -> Self;

    /// Checks a study read from a file, so that no index in it is out of range.
    fn validate(&self) -> Result<(), String>;

    /// Whether there is something to show or export.
    fn has_result(&self) -> bool {
        self.stored().is_some()
    }

    /// Whether it has what a run needs.
    fn can_run(&self) -> bool {
        self.subject().is_some()
    }

    /// Whether the result is that of the inputs as they stand.
    fn is_current(&self) -> bool {
        self.stored().is_some_and(|result| result.is_of(self.inputs_hash()))
    }

    /// What must be said wherever the result goes.
    fn cautions(&self) -> Vec<Caution> {
        self.stored().map(|result| result.cautions(self.inputs_hash(), Self::is_converged(result))).unwrap_or_default()
    }

    /// Stores the result of the inputs as they stand.
    fn record(&mut self, result: Self::Result) {
        self.store(Some(Stored::new(result, self.inputs_hash())));
    }

    /// Declares the result to be that of the inputs as they stand, if `is_current`. A copy that was saved or shared
    /// has no other way to know.
    fn current_if(mut self, is_current: bool) -> Self {
        if let Some(mut result) = self.stored().filter(|_| is_current).cloned() {
            result.set_inputs_hash(self.inputs_hash());
            self.store(Some(result));
        }
        self
    }

    /// Takes over the results and the threshold of a later state of the same work, which Undo does not take back.
    fn keep_results(&mut self, later: &Self) {
        if let Some((own, theirs)) = self.threshold().zip(later.clone().threshold()) {
            *own = *theirs;
        }
        if self.can_run() && self.subject() == later.subject() {
            let better = later.stored().filter(|result| result.outranks(self.stored(), self.inputs_hash()));
            better.inspect(|&result| self.store(Some(result.clone())));
        }
        self.keep_side_results(later);
    }
}
