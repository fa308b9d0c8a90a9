//! One fold: fit each model without some samples, and test it on them.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{design::Split, metrics::BINS};
use crate::{
    crew::Piece,
    identify::{
        Settings, TaskModel,
        library::Library,
        memory::{Memory, highest},
        models::{Fitted, Prediction},
    },
};

/// Up to this size of library, leave-one-out fits the paper's models afresh for every sample.
const MOST_REFITTED: usize = 600;

#[derive(Serialize, Deserialize)]
pub(in crate::identify) struct Trial {
    pub(super) split: Split,
    /// The share of the others to learn from.
    pub(super) share: f64,
    /// `None` stands for the base rates.
    pub(super) models: Vec<Option<TaskModel>>,
    pub(super) settings: Settings,
}

/// How one model did on one sample.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::identify) struct Verdict {
    pub(super) member: usize,
    pub(super) family: usize,
    pub(super) precision: f64,
    pub(super) recall: f64,
    pub(super) f1: f64,
    pub(super) brier: f64,
    pub(super) is_right_family: bool,
    /// The probability of its most probable family.
    pub(super) confidence: f64,
    pub(super) unfamiliar: Option<bool>,
    /// For each tenth of probability: how many tasks fell there, their summed probability, and how many it has.
    pub(super) bins: [(u32, f64, u32); BINS],
}

pub(super) fn training_size(available: usize, share: f64) -> usize {
    (available as f64 * share).ceil() as usize
}

impl Piece for Trial {
    type Common = Library;
    /// By model, then by sample.
    type Output = Vec<Vec<Verdict>>;

    fn run(self, library: &Library) -> Self::Output {
        let is_kept = |member: &usize| {
            [&self.split.left_out, &self.split.withheld].iter().all(|it| it.binary_search(member).is_err())
        };
        let others = (0..library.members.len()).filter(is_kept).collect_vec();
        let size = training_size(others.len(), self.share);
        // One shuffle serves every share, so that each training set holds the smaller ones.
        let shuffled = others.into_iter().sorted_by_cached_key(|&member| xxh3_64(&(member as u64).to_le_bytes()));
        let training = Memory::new(library, shuffled.take(size).sorted());
        self.models.iter().map(|&model| self.test(&training, model)).collect()
    }
}

impl Trial {
    fn test(&self, training: &Memory, model: Option<TaskModel>) -> Vec<Verdict> {
        let library = training.library;
        let fit = |memory: &Memory| model.map(|model| Fitted::new(memory, &Settings { model, ..self.settings }));
        let refits =
            self.split.one_by_one && model != Some(TaskModel::Calibrated) && library.members.len() <= MOST_REFITTED;
        let mut fitted = if refits { None } else { fit(training) };
        let test = |&member: &usize| {
            let chunk = library.members[member].chunk;
            let truth = library.tasks_of(chunk)?;
            let all_but_one = self
                .split
                .one_by_one
                .then(|| Memory::new(library, (0..library.members.len()).filter(|&other| other != member)));
            let memory = all_but_one.as_ref().unwrap_or(training);
            if refits {
                fitted = fit(memory);
            }
            let query = library.query_of(chunk);
            let prediction =
                fitted.as_ref().map_or_else(|| Prediction::base_rates(memory), |model| model.predict(memory, &query));
            Some(Verdict::new(member, library.chunks[chunk].family, truth, &prediction, self.settings.threshold))
        };
        self.split.left_out.iter().filter_map(test).collect()
    }
}

impl Verdict {
    fn new(member: usize, family: usize, truth: &[usize], prediction: &Prediction, threshold: f64) -> Self {
        let (mut claimed, mut right, mut squared_error, mut bins) = (0.0_f64, 0.0, 0.0, [(0, 0.0, 0); BINS]);
        for (task, &probability) in prediction.tasks.iter().enumerate() {
            let (has, claims) = (truth.binary_search(&task).is_ok(), probability >= threshold);
            claimed += f64::from(claims);
            right += f64::from(claims && has);
            squared_error += (probability - f64::from(has)).powi(2);
            let bin = &mut bins[((probability * BINS as f64) as usize).min(BINS - 1)];
            *bin = (bin.0 + 1, bin.1 + probability, bin.2 + u32::from(has));
        }
        let best = highest(&prediction.families);
        Self {
            member,
            family,
            precision: right / claimed.max(1.0),
            recall: right / truth.len() as f64,
            f1: 2.0 * right / (claimed + truth.len() as f64),
            brier: squared_error / prediction.tasks.len() as f64,
            is_right_family: best == family,
            confidence: prediction.families[best],
            unfamiliar: prediction.is_familiar.map(|is_familiar| !is_familiar),
            bins,
        }
    }
}
