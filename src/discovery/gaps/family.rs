//! The weight of a child given its parents, for drawing missing cells.
//!
//! It is the model of the score: the density of the family over that of its parents, each with a share and a mean for
//! every cell of its categories, and one covariance. So equivalent graphs draw alike.

use itertools::Itertools;
use libm::log;
use nalgebra::{DMatrix, DVector};

use crate::discovery::{
    Column,
    measured::{curves::Curves, spline},
};

pub(super) enum Family {
    /// The child is the last feature.
    Measurement(Joint),
    /// The whole family, in which the child is the last category, and its parents.
    Category(Joint, Joint),
}

impl Family {
    /// Fits the weighted rows in which the family has no gap.
    pub fn fit(columns: &[Column], weights: &[f64], child: usize, parents: &[usize], curves: &Curves) -> Self {
        let (mut categories, mut features) = (Vec::new(), Vec::new());
        for &member in parents.iter().chain([&child]) {
            match columns[member].states() {
                Some((arity, _)) => categories.push((member, usize::from(arity))),
                None => features.extend((0..=curves.terms(member, child)).map(|term| (member, term))),
            }
        }
        let is_whole =
            |(row, _): &(usize, f64)| parents.iter().chain([&child]).all(|&member| columns[member].has(*row));
        let rows = weights.iter().copied().enumerate().filter(is_whole).collect_vec();
        let whole = Joint::fit(columns, &rows, &categories, &features);
        match categories.pop_if(|(member, _)| *member == child) {
            Some(_) => Self::Category(whole, Joint::fit(columns, &rows, &categories, &features)),
            None => Self::Measurement(whole),
        }
    }

    fn whole(&self) -> &Joint {
        let (Self::Measurement(whole) | Self::Category(whole, _)) = self;
        whole
    }

    pub fn members(&self) -> impl Iterator<Item = usize> {
        self.whole().categories.iter().chain(&self.whole().features).map(|&(member, _)| member).dedup()
    }

    /// Whether the log weight is a parabola in a measurement.
    pub fn is_gaussian_in(&self, measurement: usize) -> bool {
        !self.whole().features.contains(&(measurement, 1))
    }

    /// The log weight in a row without gaps, up to a constant.
    pub fn log_weight(&self, columns: &[Column], row: usize) -> f64 {
        match self {
            Self::Measurement(whole) => {
                whole.log_density(columns, row, whole.cell(columns, row), whole.features.len() - 1)
            }
            Self::Category(whole, parents) => {
                let [whole, parents] = [whole, parents].map(|joint| {
                    let cell = joint.cell(columns, row);
                    joint.log_counts[cell] + joint.log_density(columns, row, cell, 0)
                });
                whole - parents
            }
        }
    }
}

/// The distribution of some variables.
pub(super) struct Joint {
    /// The categories with their arities, and the measurements with the terms of their splines.
    categories: Vec<(usize, usize)>,
    features: Vec<(usize, usize)>,
    /// By cell, with one imaginary row spread over them.
    log_counts: Vec<f64>,
    /// Makes the features uncorrelated within cells, each given those before it.
    whitening: DMatrix<f64>,
    /// The whitened means, with a column for each cell.
    means: DMatrix<f64>,
}

impl Joint {
    fn fit(
        columns: &[Column],
        rows: &[(usize, f64)],
        categories: &[(usize, usize)],
        features: &[(usize, usize)],
    ) -> Self {
        let (cells, width) = (categories.iter().map(|(_, arity)| arity).product(), features.len());
        let mut joint = Self {
            categories: categories.to_vec(),
            features: features.to_vec(),
            log_counts: Vec::new(),
            whitening: DMatrix::identity(width, width),
            means: DMatrix::zeros(width, cells),
        };
        let (mut counts, mut scatter, mut values) =
            (vec![0.0; cells], DMatrix::zeros(width, width), DVector::zeros(width));
        for &(row, weight) in rows {
            let cell = joint.cell(columns, row);
            counts[cell] += weight;
            if width > 0 {
                values.iter_mut().zip(joint.values(columns, row)).for_each(|(slot, value)| *slot = value);
                joint.means.column_mut(cell).axpy(weight, &values, 1.0);
                scatter.syger(weight, &values, &values, 1.0);
            }
        }
        joint.log_counts = counts.iter().map(|count| log(count + 1.0 / cells as f64)).collect();
        // Each cell has one imaginary row at the mean of all.
        let total = counts.iter().sum::<f64>().max(1.0);
        let centre = joint.means.column_sum() / total;
        for (mut mean, count) in joint.means.column_iter_mut().zip(&counts) {
            mean.axpy(1.0 / (count + 1.0), &centre, 1.0 / (count + 1.0));
            scatter.syger(1.0, &centre, &centre, 1.0);
            scatter.syger(-(count + 1.0), &mean, &mean, 1.0);
        }
        // With few rows the features count as independent, and exact copies stay invertible.
        let covariance = scatter / total + DMatrix::identity(width, width) * (1e-8 + (width as f64 / total).powi(3));
        if let Some(cholesky) = covariance.cholesky() {
            cholesky.l().solve_lower_triangular_mut(&mut joint.whitening);
        }
        joint.means = &joint.whitening * &joint.means;
        joint
    }

    fn cell(&self, columns: &[Column], row: usize) -> usize {
        let states = self.categories.iter().filter_map(|&(member, _)| columns[member].states());
        states.fold(0, |cell, (arity, cells)| cell * usize::from(arity) + usize::from(cells[row]))
    }

    fn values(&self, columns: &[Column], row: usize) -> impl Iterator<Item = f64> {
        self.features
            .iter()
            .filter_map(move |&(member, term)| Some(spline::term(term, columns[member].measurements()?[row])))
    }

    /// That of the features from `first` on, given those before it.
    fn log_density(&self, columns: &[Column], row: usize, cell: usize, first: usize) -> f64 {
        let distance = |index: usize| {
            let values = self.values(columns, row).take(index + 1).enumerate();
            values.map(|(at, value)| self.whitening[(index, at)] * value).sum::<f64>() - self.means[(index, cell)]
        };
        -(first..self.features.len()).map(|index| distance(index).powi(2)).sum::<f64>() / 2.0
    }
}
