//! The determinants of the correlations among sets of features.

use libm::log;
use serde::{Deserialize, Serialize};

use crate::discovery::measured::dot;

/// The correlations of all features.
#[derive(Serialize, Deserialize)]
pub struct Gram {
    /// The lower triangle.
    rows: Vec<Vec<f64>>,
    /// What is added to the diagonal, so that exact copies have a determinant.
    ridge: f64,
}

impl Gram {
    /// Takes features with a mean of 0 and a mean square of 1.
    pub fn of(features: &[&Vec<f64>], alive: &dyn Fn()) -> Self {
        let count = features.first().map_or(1.0, |feature| feature.len() as f64);
        let row = |(index, feature): (usize, &&Vec<f64>)| {
            alive();
            features[..=index].iter().map(|other| dot(feature, other) / count).collect()
        };
        Self { rows: features.iter().enumerate().map(row).collect(), ridge: (count * count * count).recip().max(1e-11) }
    }

    fn get(&self, one: usize, other: usize) -> f64 {
        self.rows[one.max(other)][one.min(other)]
    }
}

/// The Cholesky factor of some features of one [`Gram`]. The rows of the first features serve the next set too.
#[derive(Default)]
pub struct Factor {
    features: Vec<usize>,
    /// Its rows, end to end, with the diagonal inverted.
    triangle: Vec<f64>,
    /// For each feature, that of it and those before it.
    log_determinants: Vec<f64>,
}

impl Factor {
    /// Makes it the factor of these features, and returns how many they are.
    pub fn set(&mut self, gram: &Gram, features: impl Iterator<Item = usize>) -> usize {
        let mut count = 0;
        for feature in features {
            if self.features.get(count) != Some(&feature) {
                self.features.truncate(count);
                self.log_determinants.truncate(count);
                self.triangle.truncate(count * (count + 1) / 2);
                self.push(gram, feature);
            }
            count += 1;
        }
        count
    }

    /// That of the first so many features.
    pub fn log_determinant(&self, count: usize) -> f64 {
        count.checked_sub(1).map_or(0.0, |last| self.log_determinants[last])
    }

    fn push(&mut self, gram: &Gram, feature: usize) {
        let (start, mut explained) = (self.triangle.len(), 0.0);
        for (column, &other) in self.features.iter().enumerate() {
            let earlier = &self.triangle[column * (column + 1) / 2..][..=column];
            let known = dot(&self.triangle[start..], &earlier[..column]);
            let entry = (gram.get(feature, other) - known) * earlier[column];
            explained += entry * entry;
            self.triangle.push(entry);
        }
        let pivot = (1.0 - explained).max(0.0) + gram.ridge;
        self.triangle.push(pivot.sqrt().recip());
        self.log_determinants.push(self.log_determinant(self.features.len()) + log(pivot));
        self.features.push(feature);
    }
}
