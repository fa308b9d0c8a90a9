//! Features: columns of numbers with a mean of 0 in every group, and a mean square of 1.

use itertools::{Itertools, izip};

use crate::discovery::measured::dot;

/// A feature is dropped if less than this share of its variance is new.
const LEAST_NEW: f64 = 1e-8;
/// A feature is dropped if one row holds more than this share of its variance, since one row shows no relation.
const MOST_IN_ONE_ROW: f64 = 0.9;

/// The uncorrelated features of one variable.
#[derive(Clone, Default)]
pub struct Block {
    pub features: Vec<Vec<f64>>,
    /// How many of them come before the terms of a curve.
    pub straight: usize,
}

impl Block {
    pub fn straight(&self) -> &[Vec<f64>] {
        &self.features[..self.straight]
    }

    /// Mardia's kurtosis for each feature, less a Gaussian's, or 0 if that is more.
    pub fn excess_kurtosis(&self) -> f64 {
        let Some(rows) = self.features.first().map(Vec::len) else { return 0.0 };
        let distance = |row: usize| self.features.iter().map(|feature| feature[row] * feature[row]).sum::<f64>();
        let width = self.features.len() as f64;
        ((0..rows).map(|row| distance(row).powi(2)).sum::<f64>() / rows as f64 / width - (width + 2.0)).max(0.0)
    }
}

/// The rows of a table, in their groups.
pub struct Space {
    rows: usize,
    groups: Option<Vec<u32>>,
}

impl Space {
    pub fn new(rows: usize, groups: Option<Vec<u32>>) -> Self {
        Self { rows, groups }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The rows, less one for each group but the first.
    pub fn free_rows(&self) -> usize {
        let groups = self.groups.as_ref().map_or(1, |groups| groups.iter().unique().count());
        (self.rows + 1).saturating_sub(groups).max(1)
    }

    /// Takes the mean of each group from its rows. A gap becomes 0.
    pub fn centre(&self, values: &mut [f64]) {
        let means = group_means(values, self.groups.as_deref());
        izip!(values, means).for_each(|(value, mean)| *value = if value.is_nan() { 0.0 } else { *value - mean });
    }

    /// Adds to a basis what is new in some values, if anything is. Returns whether it did.
    pub fn extend(&self, basis: &mut Vec<Vec<f64>>, mut values: Vec<f64>) -> bool {
        let whole: f64 = values.iter().filter(|value| !value.is_nan()).map(|value| value * value).sum();
        self.centre(&mut values);
        // The second pass takes out the rounding errors of the first.
        (0..2).for_each(|_| remove(&mut values, basis));
        let (new, largest) = (dot(&values, &values), values.iter().map(|value| value * value).fold(0.0, f64::max));
        if new <= LEAST_NEW * whole || largest > MOST_IN_ONE_ROW * new {
            return false;
        }
        let factor = (self.rows as f64 / new).sqrt();
        values.iter_mut().for_each(|value| *value *= factor);
        basis.push(values);
        true
    }

    /// Uncorrelated features that span some columns.
    pub fn basis(&self, columns: impl IntoIterator<Item = Vec<f64>>) -> Vec<Vec<f64>> {
        let mut basis = Vec::new();
        columns.into_iter().for_each(|values| _ = self.extend(&mut basis, values));
        basis
    }
}

/// For each row, the mean of the values that its group has, or 0 if it has none. Groups are numbered from 0.
pub fn group_means(values: &[f64], groups: Option<&[u32]>) -> Vec<f64> {
    let group = |row: usize| groups.map_or(0, |groups| groups[row] as usize);
    let count = (0..values.len()).map(group).max().map_or(0, |last| last + 1);
    let (mut sums, mut counts) = (vec![0.0; count], vec![0.0_f64; count]);
    for (row, value) in values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
        sums[group(row)] += value;
        counts[group(row)] += 1.0;
    }
    (0..values.len()).map(|row| sums[group(row)] / counts[group(row)].max(1.0)).collect()
}

/// Takes out what uncorrelated features explain.
pub fn remove(values: &mut [f64], basis: &[Vec<f64>]) {
    for feature in basis {
        subtract(values, dot(values, feature) / feature.len() as f64, feature);
    }
}

/// Takes a multiple of some numbers from others.
#[inline]
pub fn subtract(values: &mut [f64], multiple: f64, parts: &[f64]) {
    izip!(values, parts).for_each(|(value, part)| *value -= multiple * part);
}

/// What uncorrelated features leave of each of some others.
pub fn residuals(features: &[Vec<f64>], basis: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let mut residuals = features.to_vec();
    residuals.iter_mut().for_each(|values| remove(values, basis));
    residuals
}

/// The χ² of the correlation between a term and some residuals. Its variance is White's where that is larger than
/// the usual one, so that neither uneven noise nor one far row makes an effect.
pub fn chi_square(term: &[f64], residuals: &[f64]) -> f64 {
    let white: f64 = izip!(term, residuals).map(|(term, residual)| (term * residual).powi(2)).sum();
    let rows = term.len() as f64;
    let usual = dot(term, term) * dot(residuals, residuals) / rows;
    // Rounding errors show nothing.
    dot(term, residuals).powi(2) / white.max(usual).max(1e-10 * rows)
}
