//! Measures the models on the user's own library.

mod design;
mod folds;
mod metrics;
mod similarity;
mod time;
mod trial;

use std::collections::BTreeMap;

use design::{Design, Split};
pub use folds::Protocol;
use itertools::Itertools;
pub use metrics::{Bin, Comparison, Score, TTest};
use serde::{Deserialize, Serialize};
pub use time::Cut;
pub(super) use time::Hindsight;
pub(super) use trial::Trial;
use trial::Verdict;

use super::{Index, Settings, TaskModel};
use crate::crew::{Common, Crew};

/// Figures by family cover this many, the largest.
const MOST_FAMILIES: usize = 100;
/// The shares of the training samples at which the learning curve is measured.
const CURVE_SHARES: [f64; 5] = [0.1, 0.2, 0.4, 0.7, 1.0];
const CURVE_FOLDS: usize = 5;

/// What to measure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// What is left out for each test.
    pub protocol: Protocol,
    /// The models. The base rates are always measured beside them.
    pub models: Vec<TaskModel>,
    /// Whether to measure the learning curve, which takes about as long as the rest.
    pub learning_curve: bool,
}

impl Default for Plan {
    fn default() -> Self {
        Self { protocol: Protocol::default(), models: TaskModel::ALL.to_vec(), learning_curve: true }
    }
}

/// Why a library cannot be evaluated.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// There is no truth to compare with.
    #[error("no sample of the library has any tasks; add a tasks file whose families are the library's")]
    NoTasks,
    /// Nothing would be left to learn from.
    #[error("{0} needs at least two {1} in the library")]
    TooSmall(&'static str, &'static str),
}

/// How the models did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    /// What was left out for each test.
    pub protocol: Protocol,
    /// The models' parameters, and the task threshold.
    pub settings: Settings,
    /// How many samples were tested: those whose tasks are known.
    pub samples: u32,
    /// Into how many folds they fell.
    pub folds: u32,
    /// The families that have figures of their own.
    pub families: Vec<String>,
    /// How many samples of each were tested.
    pub family_sizes: Vec<u32>,
    /// The scores of each model, and last those of the base rates. There are none if no tested sample has tasks.
    pub scores: Vec<Score>,
    /// The share of samples marked unfamiliar, if the default model was measured.
    pub unfamiliar: Option<f64>,
    /// Under [`Protocol::Time`], how sure answers fared after each cut.
    pub cuts: Vec<Cut>,
    /// Paired t-tests of each two of `scores`.
    pub comparisons: Vec<Comparison>,
    /// Row by row, the Kullback-Leibler divergence of the column's tasks from the row's, in nats.
    pub task_divergence: Vec<Vec<f64>>,
    /// Row by row, the mean cosine between the samples of two families.
    pub attribute_similarity: Vec<Vec<f64>>,
}

/// For each sample of the index, by its place among those that the index was made from, a label that it shares with all
/// that a chain of near-duplicates joins it to. [`Protocol::Grouped`] keeps these groups together.
pub fn near_duplicate_groups(index: &Index) -> BTreeMap<usize, usize> {
    let labels = folds::near_duplicates(&index.library);
    let members = index.entries.iter().zip(&index.library.members);
    members.map(|(entry, member)| (entry.position, labels[member.chunk])).collect()
}

/// Tests each sample whose tasks are known. `given_folds` has a fold for each of the samples that the index was made
/// from, to use in place of the protocol's own.
pub async fn evaluate(
    index: &Index,
    settings: &Settings,
    plan: &Plan,
    given_folds: Option<&[usize]>,
    crew: &Crew,
) -> Result<Evaluation, Error> {
    let library = &*index.library;
    let has_tasks = |member: &usize| library.tasks_of(library.members[*member].chunk).is_some();
    let Design { folds, splits, allows_curve, hindsights } = Design::new(plan.protocol, index, given_folds)?;
    let tested = folds.iter().flatten().copied().filter(has_tasks).sorted_unstable().collect_vec();

    let models = plan.models.iter().copied().map(Some).chain([None]).filter(|_| !tested.is_empty()).collect_vec();
    let trial = |split: Split, share: f64| Trial { split, share, models: models.clone(), settings: *settings };
    let mut trials = splits.into_iter().map(|split| trial(split, 1.0)).collect_vec();
    let main_trials = trials.len();
    let curve_blocks = folds::blocks(&folds, CURVE_FOLDS);
    let curve_shares = if plan.learning_curve && allows_curve { &CURVE_SHARES[..] } else { &[] };
    trials.extend(
        curve_shares
            .iter()
            .flat_map(|&share| curve_blocks.iter().map(move |block| trial(Split::of(block.clone()), share))),
    );

    let common = Common::new(index.library.clone());
    let outputs = crew.map("Evaluating", &common, trials).await;
    let cuts = crew.map("Testing on later samples", &common, hindsights).await;
    let (main, curve) = outputs.split_at(main_trials);
    let of_model = |outputs: &'_ [Vec<Vec<Verdict>>], model: usize| -> Vec<Verdict> {
        outputs.iter().flat_map(|output| &output[model]).sorted_by_key(|verdict| verdict.member).cloned().collect()
    };
    let verdicts = (0..models.len()).map(|model| of_model(main, model)).collect_vec();

    let sizes = tested.iter().map(|&member| library.family_of(member)).dedup_with_count();
    let (family_sizes, families): (Vec<usize>, Vec<usize>) =
        sizes.k_largest(MOST_FAMILIES).sorted_by_key(|(_, family)| *family).unzip();
    let scores = models.iter().zip(&verdicts).enumerate().map(|(position, (&model, verdicts))| {
        let points = curve_shares.iter().zip(curve.chunks(curve_blocks.len())).map(|(share, outputs)| {
            let training =
                curve_blocks.iter().map(|block| trial::training_size(index.len() - block.len(), *share) as f64);
            (metrics::mean(training), metrics::mean(of_model(outputs, position).iter().map(|verdict| verdict.f1)))
        });
        Score::new(model, verdicts, &families, points.collect())
    });
    let marks = verdicts.iter().flatten().filter_map(|verdict| verdict.unfamiliar).map(f64::from).collect_vec();
    Ok(Evaluation {
        protocol: plan.protocol,
        settings: *settings,
        samples: tested.len() as u32,
        folds: folds.len() as u32,
        scores: scores.collect(),
        unfamiliar: (!marks.is_empty()).then(|| metrics::mean(marks)),
        cuts,
        comparisons: (0..models.len())
            .array_combinations()
            .map(|[a, b]| Comparison::new([models[a], models[b]], [&verdicts[a], &verdicts[b]], &families))
            .collect(),
        task_divergence: similarity::task_divergence(library, &families),
        attribute_similarity: similarity::attribute_similarity(library, &families),
        family_sizes: family_sizes.into_iter().map(|size| size as u32).collect(),
        families: families.iter().map(|&family| index.families[family].clone()).collect(),
    })
}

impl Evaluation {
    /// What was measured, in a sentence.
    pub fn description(&self) -> String {
        let (samples, protocol, folds, threshold) =
            (self.samples, self.protocol.title(), self.folds, self.settings.threshold);
        if self.scores.is_empty() {
            return "No later sample has any tasks, so only families are judged.".to_owned();
        }
        format!("{samples} samples by {protocol}, in {folds} folds. A task counts from probability {threshold}.")
    }

    /// Whether every list by family is as long as the list of families, and no part of a cut exceeds its whole.
    pub fn is_consistent(&self) -> bool {
        let matrices = [&self.task_divergence, &self.attribute_similarity];
        let mut lengths = (self.scores.iter().map(|score| score.f1_by_family.len()))
            .chain(self.comparisons.iter().map(|comparison| comparison.by_family.len()))
            .chain(matrices.iter().flat_map(|matrix| matrix.iter().map(Vec::len).chain([matrix.len()])))
            .chain([self.family_sizes.len()]);
        lengths.all(|length| length == self.families.len()) && self.cuts.iter().all(|cut| cut.known <= cut.later)
    }
}

/// The name of a model, or of the answer that ignores the sample.
pub fn title(model: Option<TaskModel>) -> &'static str {
    model.map_or("Base rates", TaskModel::title)
}
