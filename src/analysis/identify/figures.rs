//! An evaluation as plots and matrices.

use crate::{
    figure::{Axis, Guide, Matrix, Plot, Point, Series},
    identify::evaluation::{Evaluation, Score, title},
};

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
