//! Sums up how a model did, and whether it did better than another.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::trial::Verdict;
use crate::identify::TaskModel;

/// The calibration plot has a point for each tenth of probability.
pub(super) const BINS: usize = 10;
/// A wrong family above this probability is a confident error.
pub(super) const CONFIDENT: f64 = 0.9;

/// Tasks that were given about the same probability.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bin {
    /// How many there were, over all samples.
    pub count: u32,
    /// Their mean probability.
    pub predicted: f64,
    /// The share of them that the sample had.
    pub observed: f64,
}

/// How one model did. Each figure is a mean over the samples.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// The model, or none for the base rates.
    pub model: Option<TaskModel>,
    /// The share of the tasks it named that were right, and 0 if it named none.
    pub precision: f64,
    /// The share of the true tasks that it named.
    pub recall: f64,
    /// The harmonic mean of the two.
    pub f1: f64,
    /// The mean squared error of the task probabilities. Lower is better.
    pub brier: f64,
    /// How often its most probable family was right.
    pub family_accuracy: f64,
    /// How often it gave a wrong family more than 0.9.
    pub confidently_wrong: f64,
    /// F1 for each of the evaluation's families.
    pub f1_by_family: Vec<f64>,
    /// The tenths of probability that it used.
    pub calibration: Vec<Bin>,
    /// Numbers of training samples, each with its F1.
    pub learning_curve: Vec<(f64, f64)>,
}

pub(super) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0_f64), |(sum, count), value| (sum + value, count + 1.0));
    sum / count.max(1.0)
}

impl Score {
    /// The headers of a table of scores: the model, then its [`Self::figures`].
    pub const HEADERS: [&str; 7] =
        ["Model", "Precision", "Recall", "F1", "Brier", "Right family", "Wrong family over 0.9"];

    /// The figures of its row in such a table.
    pub fn figures(&self) -> [f64; 6] {
        [self.precision, self.recall, self.f1, self.brier, self.family_accuracy, self.confidently_wrong]
    }

    pub(super) fn new(
        model: Option<TaskModel>,
        verdicts: &[Verdict],
        families: &[usize],
        learning_curve: Vec<(f64, f64)>,
    ) -> Self {
        let average = |figure: fn(&Verdict) -> f64| mean(verdicts.iter().map(figure));
        let f1_of = |family| mean(verdicts.iter().filter(|verdict| verdict.family == family).map(|verdict| verdict.f1));
        let bin = |position: usize| {
            let bins = verdicts.iter().map(|verdict| verdict.bins[position]);
            let (count, predicted, had) =
                bins.fold((0, 0.0, 0), |sum, bin| (sum.0 + bin.0, sum.1 + bin.1, sum.2 + bin.2));
            (count > 0).then(|| Bin {
                count,
                predicted: predicted / f64::from(count),
                observed: f64::from(had) / f64::from(count),
            })
        };
        Self {
            model,
            precision: average(|verdict| verdict.precision),
            recall: average(|verdict| verdict.recall),
            f1: average(|verdict| verdict.f1),
            brier: average(|verdict| verdict.brier),
            family_accuracy: average(|verdict| verdict.is_right_family.into()),
            confidently_wrong: average(|verdict| (!verdict.is_right_family && verdict.confidence > CONFIDENT).into()),
            f1_by_family: families.iter().copied().map(f1_of).collect(),
            calibration: (0..BINS).filter_map(bin).collect(),
            learning_curve,
        }
    }
}

/// A paired, two-sided t-test.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TTest {
    /// The mean of the differences.
    pub difference: f64,
    /// Student's t, unless the differences are all the same.
    pub t: Option<f64>,
    /// The probability of so large a t by chance, likewise.
    pub p: Option<f64>,
}

impl TTest {
    /// Tests whether differences are zero on average.
    pub fn of(differences: &[f64]) -> Self {
        let (difference, freedom) = (mean(differences.iter().copied()), differences.len() as f64 - 1.0);
        let variance = mean(differences.iter().map(|value| (value - difference).powi(2)));
        let t = (variance > 1e-18).then(|| difference / (variance / freedom).sqrt());
        let p = t.and_then(|t| Some(2.0 * StudentsT::new(0.0, 1.0, freedom).ok()?.sf(t.abs())));
        Self { difference, t, p }
    }

    /// The difference, t and p, as they are printed.
    pub fn cells(&self) -> [String; 3] {
        let p = match self.p {
            None => "–".to_owned(),
            Some(p) if p < 0.001 => "< 0.001".to_owned(),
            Some(p) => format!("{p:.3}"),
        };
        [format!("{:+.3}", self.difference), self.t.map_or("–".to_owned(), |t| format!("{t:.2}")), p]
    }
}

/// The first model's F1 minus the second's, sample by sample.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// The two. None stands for the base rates.
    pub models: [Option<TaskModel>; 2],
    /// Over all samples.
    pub overall: TTest,
    /// Within each of the evaluation's families.
    pub by_family: Vec<TTest>,
}

impl Comparison {
    pub(super) fn new(models: [Option<TaskModel>; 2], [first, second]: [&[Verdict]; 2], families: &[usize]) -> Self {
        let test = |family: Option<usize>| {
            let pairs =
                first.iter().zip(second).filter(|(verdict, _)| family.is_none_or(|family| verdict.family == family));
            TTest::of(&pairs.map(|(a, b)| a.f1 - b.f1).collect_vec())
        };
        Self { models, overall: test(None), by_family: families.iter().map(|&family| test(Some(family))).collect() }
    }

    /// The names of the two, as a subtraction.
    pub fn title(&self) -> String {
        self.models.map(super::title).join(" − ")
    }

    /// In how many families the first is better, and in how many the second, at p below 0.01.
    pub fn families_won(&self) -> (usize, usize) {
        let significant = self.by_family.iter().filter(|test| test.p.is_some_and(|p| p < 0.01));
        let (first, second): (Vec<&TTest>, Vec<_>) = significant.partition(|test| test.difference > 0.0);
        (first.len(), second.len())
    }
}
