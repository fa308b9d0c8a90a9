//! The determinants of the correlations among sets of features.

use itertools::izip;
use libm::log;
use serde::{Deserialize, Serialize};

use super::features::subtract;
use crate::discovery::{logs, measured::dot};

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

    /// The variance of a feature of which so much is explained.
    fn left(&self, explained: f64) -> f64 {
        logs::max(1.0 - explained, 0.0) + self.ridge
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

    /// For each of some other features, what the first `all` of these leave of its variance, as a share of what the
    /// first `few` leave.
    pub fn shares_left(&self, gram: &Gram, few: usize, all: usize, others: &[usize]) -> Vec<f64> {
        // These are the rows that `push` would add for the others, stored by column.
        let (count, mut columns) = (others.len(), Vec::with_capacity(all * others.len()));
        let (mut by_few, mut by_all) = (vec![0.0; count], vec![0.0; count]);
        for (index, &feature) in self.features[..all].iter().enumerate().filter(|_| count > 0) {
            columns.extend(others.iter().map(|&other| gram.get(feature, other)));
            let (earlier, column) = columns.split_at_mut(index * count);
            let row = &self.triangle[index * (index + 1) / 2..][..=index];
            izip!(earlier.chunks_exact(count), row).for_each(|(earlier, &slope)| subtract(column, slope, earlier));
            for (entry, explained) in izip!(column, &mut by_all) {
                *entry *= row[index];
                *explained += *entry * *entry;
            }
            if index + 1 == few {
                by_few.clone_from(&by_all);
            }
        }
        izip!(by_all, by_few).map(|(all, few)| gram.left(all) / gram.left(few)).collect()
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
        let pivot = gram.left(explained);
        self.triangle.push(pivot.sqrt().recip());
        self.log_determinants.push(self.log_determinant(self.features.len()) + log(pivot));
        self.features.push(feature);
    }
}
