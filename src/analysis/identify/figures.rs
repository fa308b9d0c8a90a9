//! The answers as bars, and an evaluation as plots and matrices.

use super::{Shown, ShownSample};
use crate::{
    figure::{Axis, Bar, Bars, Guide, Matrix, Plot, Point, Series},
    identify::evaluation::{Evaluation, Score, title},
    text::{counted, shorten_apart},
};

/// The figure takes no more samples once it has this many bars.
const MOST_BARS: usize = 120;

impl Shown {
    /// Each sample's roles, its most probable family and its likely tasks.
    pub fn bars(&self) -> Bars {
        let names = shorten_apart(self.samples.iter().map(|sample| sample.name.as_str()), 20);
        let (mut bars, mut drawn) = (Vec::new(), 0);
        for (sample, name) in self.samples.iter().zip(names) {
            if bars.len() >= MOST_BARS {
                break;
            }
            let prefix = if self.samples.len() > 1 { format!("{name} · ") } else { String::new() };
            bars.extend(bars_of(sample).into_iter().map(|bar| Bar { label: format!("{prefix}{}", bar.label), ..bar }));
            drawn += 1;
        }
        let mut title = "Likely roles, families and tasks".to_owned();
        if drawn < self.samples.len() {
            title += &format!(": the first {drawn} of {}", counted(self.samples.len(), "sample", "samples"));
        }
        Bars { title, axis: Axis::unit("Probability"), bars }
    }
}

fn bars_of(sample: &ShownSample) -> Vec<Bar> {
    let mut bars = Vec::new();
    bars.extend(sample.role.iter().map(|role| Bar::remark("role", &role.name)));
    bars.extend(sample.family().map(|it| Bar::new(format!("inferred family: {}", it.name), it.probability)));
    bars.extend(sample.likely_tasks().map(|it| Bar::new(format!("inferred task: {}", it.name), it.probability)));
    if sample.inference.as_ref().is_some_and(|inference| !inference.is_familiar()) {
        bars.push(Bar::remark("family and tasks", "unfamiliar to the library"));
    }
    if bars.is_empty() {
        bars.push(Bar::remark("role", "none stands out"));
    }
    bars
}

impl Evaluation {
    /// F1 against the number of samples learned from.
    pub fn learning_plot(&self) -> Plot {
        let points = |score: &Score| score.learning_curve.iter().map(|&(size, f1)| Point::new(size, f1)).collect();
        Plot {
            title: "Learning curve".to_owned(),
            x: Axis::new("Samples learned from"),
            y: Axis::unit("Task F1"),
            series: self.series(points),
            ..Plot::default()
        }
    }

    /// How often a task was there, against the probability that it was given.
    pub fn calibration_plot(&self) -> Plot {
        /// A share of fewer tasks than this is mostly chance.
        const FEWEST: u32 = 10;
        let points = |score: &Score| {
            let bins = score.calibration.iter().filter(|bin| bin.count >= FEWEST);
            bins.map(|bin| Point::new(bin.predicted, bin.observed)).collect()
        };
        Plot {
            title: "Calibration".to_owned(),
            x: Axis::unit("Probability given to a task"),
            y: Axis::unit("Share that had it"),
            series: self.series(points),
            guides: vec![Guide::Diagonal],
        }
    }

    fn series(&self, points: impl Fn(&Score) -> Vec<Point>) -> Vec<Series> {
        self.scores.iter().map(|score| Series::line(title(score.model), points(score))).collect()
    }

    /// The paper's similarity matrix. Its cells are e to the minus divergence, so that 1 means the same tasks.
    pub fn task_matrix(&self) -> Matrix {
        let similarities = self.task_divergence.iter().flatten().map(|divergence| libm::exp(-divergence));
        self.matrix("Similarity of tasks, exp(−KL)", similarities.collect())
    }

    /// The families' similarity in attributes.
    pub fn attribute_matrix(&self) -> Matrix {
        self.matrix("Similarity of attributes, mean cosine", self.attribute_similarity.concat())
    }

    fn matrix(&self, title: &str, values: Vec<f64>) -> Matrix {
        Matrix {
            title: title.to_owned(),
            row_title: "Family".to_owned(),
            column_title: "Compared with".to_owned(),
            rows: self.families.clone(),
            columns: self.families.clone(),
            values,
            range: Some((0.0, 1.0)),
        }
    }
}
