//! The Gaussian marginal likelihood (Geiger and Heckerman, 2002; as corrected by Kuipers, Moffa and Heckerman, 2014).

use std::f64::consts::PI;

use libm::{lgamma, log};
use serde::{Deserialize, Serialize};

use super::{dot, spline::MOST_TERMS};
use crate::discovery::MOST_PARENTS;

/// The features of the largest family.
const MOST_FEATURES: usize = MOST_PARENTS * (1 + MOST_TERMS) + 1;
/// α_μ: the imaginary rows behind the prior on a mean, which is centred on the column's.
const MEAN_ROWS: f64 = 1.0;
/// The same under the fractional prior. It lets groups lie a few standard deviations apart.
const FEWER_MEAN_ROWS: f64 = 0.25;
/// α_w less the number of variables, and the t that follows from the two. These are bnlearn's defaults.
const FREEDOM: f64 = 2.0;
const SCALE: f64 = MEAN_ROWS * (FREEDOM - 1.0) / (MEAN_ROWS + 1.0);

/// The sums of products of centred features.
#[derive(Serialize, Deserialize)]
pub struct Scatter {
    /// The lower triangle.
    rows: Vec<Vec<f64>>,
}

impl Scatter {
    pub fn of(features: &[Vec<f64>], alive: &dyn Fn()) -> Self {
        let row = |(index, feature): (usize, &Vec<f64>)| {
            alive();
            features[..=index].iter().map(|other| dot(feature, other)).collect()
        };
        Self { rows: features.iter().enumerate().map(row).collect() }
    }

    #[inline]
    fn get(&self, one: usize, other: usize) -> f64 {
        self.rows[one.max(other)][one.min(other)]
    }
}

/// What a mean for each cell takes from the scatter.
pub struct Cells {
    /// For each feature, its scaled sum in each cell.
    sums: Vec<Vec<f64>>,
    /// What the means of one feature cost.
    price: f64,
}

/// The Wishart prior on the covariance.
#[derive(Serialize, Deserialize)]
pub struct Prior {
    rows: f64,
    /// Whether its scale matrix is a fraction of the scatter (Consonni and La Rocca, 2012), and not t times the
    /// identity.
    is_fractional: bool,
    /// What is added to the diagonal of the scatter.
    ridge: f64,
    /// The log of t, or of the fraction.
    log_scale: f64,
    /// By the number of features, the terms that do not depend on the data.
    constants: Vec<f64>,
    mean_rows: f64,
    /// What the mean of a feature costs where there is no category.
    price: f64,
}

impl Prior {
    /// The identity acts as noise on every feature. So one that is nearly a copy of another no longer screens anything
    /// off, and edges among well explained features come too cheaply. The fractional prior has neither fault, and is
    /// the same for uncorrelated features.
    pub fn new(rows: usize, is_fractional: bool) -> Self {
        let rows = rows.max(1) as f64;
        // A fraction of the scatter needs a ridge only for exact copies, and for more parents than rows.
        let (ridge, scale) =
            if is_fractional { ((10.0 / (rows * rows)).max(1e-11 * rows), SCALE / rows) } else { (SCALE, SCALE) };
        let constants = (0..=MOST_FEATURES).scan(0.0, |sum, count| {
            let degrees = FREEDOM + count as f64 + 1.0;
            let next = *sum + lgamma((rows + degrees) / 2.0) - lgamma(degrees / 2.0) - rows / 2.0 * log(PI);
            Some(std::mem::replace(sum, next))
        });
        let mean_rows = if is_fractional { FEWER_MEAN_ROWS } else { MEAN_ROWS };
        Self {
            rows,
            is_fractional,
            ridge,
            log_scale: log(scale),
            constants: constants.collect(),
            mean_rows,
            price: price(rows, mean_rows),
        }
    }

    /// Takes each row's cell, and each cell's rows.
    pub fn cells(&self, features: &[Vec<f64>], cell_of_row: &[u32], counts: &[u32]) -> Cells {
        let sums = |feature: &Vec<f64>| {
            let mut sums = vec![0.0; counts.len()];
            cell_of_row.iter().zip(feature).for_each(|(&cell, value)| sums[cell as usize] += value);
            sums.iter_mut().zip(counts).for_each(|(sum, &count)| *sum /= (f64::from(count) + self.mean_rows).sqrt());
            sums
        };
        let price = counts.iter().map(|&count| price(count.into(), self.mean_rows)).sum();
        Cells { sums: features.iter().map(sums).collect(), price }
    }

    /// The log marginal likelihood of some features, and what the last adds to it.
    pub fn terms(&self, scatter: &Scatter, cells: Option<&Cells>, features: &[usize]) -> (f64, f64) {
        let Some((_, before)) = features.split_last() else { return (0.0, 0.0) };
        // The rows of the Cholesky factor, end to end, with the diagonal inverted.
        let mut factor = Vec::with_capacity(features.len() * (features.len() + 1) / 2);
        let (mut determinant, mut log_determinant, mut pivot) = (1.0, 0.0, 1.0);
        for (row, &feature) in features.iter().enumerate() {
            determinant *= pivot;
            if !(1e-100..1e100).contains(&determinant) {
                log_determinant += log(std::mem::replace(&mut determinant, 1.0));
            }
            let start = factor.len();
            for (column, &other) in features[..=row].iter().enumerate() {
                let between = cells.map_or(0.0, |cells| dot(&cells.sums[feature], &cells.sums[other]));
                let earlier = &factor[column * (column + 1) / 2..];
                let known: f64 =
                    factor[start..].iter().zip(earlier).map(|(one, other): (&f64, &f64)| one * other).sum();
                let left = scatter.get(feature, other) - between - known;
                if column < row {
                    factor.push(left * earlier[column]);
                } else {
                    pivot = left.max(0.0) + self.ridge;
                    factor.push(pivot.sqrt().recip());
                }
            }
        }
        log_determinant += log(determinant);
        let price = cells.map_or(self.price, |cells| cells.price);
        let term = |count: usize, log_determinant: f64| {
            let (constant, count) = (self.constants[count], count as f64);
            let log_prior = count * self.log_scale + if self.is_fractional { log_determinant } else { 0.0 };
            let degrees = FREEDOM + count;
            constant - count * price + (degrees * log_prior - (self.rows + degrees) * log_determinant) / 2.0
        };
        let whole = term(features.len(), log_determinant + log(pivot));
        (whole, whole - term(before.len(), log_determinant))
    }
}

fn price(rows: f64, mean_rows: f64) -> f64 {
    0.5 * log(1.0 + rows / mean_rows)
}
