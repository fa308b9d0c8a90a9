//! The change in an outcome's mean from one value of a cause to others, adjusted for one set of variables.
//!
//! Nested regressions give it: a line in the cause, then curves, then products of the cause with the set. Each is
//! averaged over the rows, and they are weighed by AIC.

use std::collections::BTreeMap;

use itertools::{Itertools, izip};
use libm::{exp, log};

use super::{
    Setting,
    mixture::Normal,
    regression::{Regression, Regressor, subtract},
    terms::{Term, Terms},
};
use crate::discovery::measured::dot;

/// Each term beyond the straight ones needs so many rows.
const ROWS_A_TERM: usize = 10;
/// The most combinations of states that each get a mean, and the most products.
const MOST_CELLS: usize = 24;
const MOST_PRODUCTS: usize = 48;
/// The numbers of bends that are tried.
const CURVES: [usize; 3] = [1, 3, 7];
/// With fewer degrees of freedom, the noise is not known.
const LEAST_FREEDOM: usize = 4;
/// A smaller shift is a rounding error.
const ROUNDING: f64 = 1e-4;

/// The change at one value of the cause.
#[derive(Clone, Copy)]
pub struct Contrast {
    pub estimate: Normal,
    /// Its variance for each unit of the noise's. It follows from the cause and the set alone.
    pub leverage: f64,
}

/// What one set gives.
pub struct Contrasts {
    /// At each value, unless the rows cannot tell.
    pub changes: Vec<Option<Contrast>>,
    /// The rows that have no gap in the variables.
    pub rows: usize,
}

/// One of the nested regressions.
struct Model {
    criterion: f64,
    changes: Vec<Contrast>,
}

/// A regression of the outcome that grows.
struct Fit {
    regression: Regression,
    outcome: Vec<f64>,
    residuals: Vec<f64>,
    /// Each row's weight in its own fitted value.
    hats: Vec<f64>,
    /// For each contrast, each row's weight in it.
    weights: Vec<Vec<f64>>,
    is_chance: bool,
}

pub fn estimate(setting: &Setting, cause: &Terms, set: &[&Terms]) -> Contrasts {
    let is_complete = |&row: &usize| {
        !setting.outcomes[row].is_nan() && set.iter().chain([&cause]).all(|terms| !terms.values[row].is_nan())
    };
    let rows = (0..cause.values.len()).filter(is_complete).collect_vec();
    let (room, count) = (rows.len() / ROWS_A_TERM, setting.values.len());
    let of_cause = |term: Term| Regressor {
        values: cause.column(term, &rows),
        shifts: setting.values.iter().map(|&value| term.at(value) - term.at(setting.from)).collect(),
    };

    let mut fit = Fit::new(setting, &rows);
    let (straight, curved) = columns(set, &rows);
    let curved = if straight.len() + curved.len() <= room { curved } else { Vec::new() };
    for values in straight.iter().cloned().chain(curved) {
        fit.add(Regressor { values, shifts: vec![0.0; count] });
    }
    let mut is_known = vec![true; count];
    for unseen in cause.straight.iter().filter_map(|&term| fit.add(of_cause(term))) {
        izip!(&mut is_known, unseen).for_each(|(is_known, shift)| *is_known &= shift.abs() < ROUNDING);
    }
    if fit.regression.freedom() < LEAST_FREEDOM {
        return Contrasts { changes: vec![None; count], rows: rows.len() };
    }

    let mut models = vec![fit.model(&fit.noise())];
    let has_room = |fit: &Fit, terms: usize| fit.regression.freedom() >= LEAST_FREEDOM + 4 * terms;
    for (term, terms) in cause.curved.iter().zip(1..) {
        if !has_room(&fit, 1) {
            break;
        }
        fit.add(of_cause(*term));
        if terms == cause.curved.len() || (cause.is_measured && CURVES.contains(&terms)) {
            models.push(fit.model(&fit.noise()));
        }
    }

    let mut unseen_squares = vec![0.0; count];
    let products = cause.straight.len() * straight.len();
    if (1..=room.min(MOST_PRODUCTS)).contains(&products) && has_room(&fit, products) {
        // The noise before the products also holds the spread of the effect between rows, which its mean inherits.
        let noise = fit.noise();
        for (&term, other) in cause.straight.iter().cartesian_product(&straight) {
            let (mut product, mean) = (of_cause(term), other.iter().sum::<f64>() / rows.len() as f64);
            izip!(&mut product.values, other).for_each(|(value, other)| *value *= other);
            product.shifts.iter_mut().for_each(|shift| *shift *= mean);
            // This is the share of the rows that lie in a cell where the cause never has the value.
            let unseen = fit.add(product).unwrap_or_default();
            izip!(&mut unseen_squares, unseen).for_each(|(squares, shift)| *squares += shift * shift);
        }
        models.push(fit.model(&noise));
    }

    let spread = if setting.is_chance { 0.25 } else { dot(&fit.outcome, &fit.outcome) / rows.len() as f64 };
    let change = |index: usize| {
        let mut change = average(&models, index);
        change.estimate.variance += unseen_squares[index] * spread;
        change.leverage += unseen_squares[index];
        (is_known[index] && (change.estimate.mean + change.estimate.variance).is_finite()).then_some(change)
    };
    Contrasts { changes: (0..count).map(change).collect(), rows: rows.len() }
}

/// The straight and the curved columns of a set. Its states get a mean for each combination, if those are few.
fn columns(set: &[&Terms], rows: &[usize]) -> (Vec<Vec<f64>>, Vec<Vec<f64>>) {
    let (mut straight, mut curved) = (Vec::new(), Vec::new());
    let counted = set.iter().filter(|terms| !terms.is_measured).collect_vec();
    let mut known = BTreeMap::new();
    let cell = |&row: &usize| {
        let next = known.len();
        *known.entry(counted.iter().map(|terms| terms.values[row].to_bits()).collect_vec()).or_insert(next)
    };
    let cells = rows.iter().map(cell).collect_vec();
    let has_cells = known.len() <= MOST_CELLS.min(rows.len() / (2 * ROWS_A_TERM));
    if has_cells {
        straight.extend((1..known.len()).map(|own| cells.iter().map(|&cell| f64::from(cell == own)).collect()));
    }
    for terms in set.iter().filter(|terms| terms.is_measured || !has_cells) {
        // The last of several indicators follows from the others.
        let needed = &terms.straight[..(terms.straight.len() - 1).max(1)];
        straight.extend(needed.iter().map(|&term| terms.column(term, rows)));
        curved.extend(terms.usual_curve().iter().map(|&term| terms.column(term, rows)));
    }
    (straight, curved)
}

/// One contrast over the models. Its variance holds their disagreement.
fn average(models: &[Model], index: usize) -> Contrast {
    let best = models.iter().map(|model| model.criterion).fold(f64::INFINITY, f64::min);
    let weighed = models.iter().map(|model| (exp((best - model.criterion) / 2.0), model.changes[index].estimate));
    Contrast { estimate: Normal::of_mixture(&weighed.collect_vec()), leverage: models[0].changes[index].leverage }
}

/// What is known of each row's noise.
struct Noise {
    /// The residuals, each enlarged for what its own row takes from it.
    residuals: Vec<f64>,
    variance: f64,
}

impl Fit {
    fn new(setting: &Setting, rows: &[usize]) -> Self {
        let regression = Regression::new(rows, setting.groups.as_deref());
        let values = rows.iter().map(|&row| setting.outcomes[row]).collect();
        let outcome = regression.residual(Regressor { values, shifts: Vec::new() }).values;
        Self {
            hats: vec![1.0 - regression.freedom() as f64 / rows.len().max(1) as f64; rows.len()],
            weights: vec![vec![0.0; rows.len()]; setting.values.len()],
            residuals: outcome.clone(),
            outcome,
            regression,
            is_chance: setting.is_chance,
        }
    }

    /// As [`Regression::add`].
    fn add(&mut self, column: Regressor) -> Option<Vec<f64>> {
        let unseen = self.regression.add(column);
        if let Some(new) = self.regression.basis.last().filter(|_| unseen.is_none()) {
            let slope = dot(&self.residuals, &new.values);
            subtract(&mut self.residuals, slope, &new.values);
            izip!(&mut self.hats, &new.values).for_each(|(hat, value)| *hat += value * value);
            for (weights, &shift) in izip!(&mut self.weights, &new.shifts).filter(|(_, shift)| **shift != 0.0) {
                subtract(weights, -shift, &new.values);
            }
        }
        unseen
    }

    fn noise(&self) -> Noise {
        let enlarged = izip!(&self.residuals, &self.hats).map(|(residual, hat)| residual / (1.0 - hat).max(0.1).sqrt());
        let variance = dot(&self.residuals, &self.residuals) / self.regression.freedom() as f64;
        Noise { residuals: enlarged.collect(), variance }
    }

    fn model(&self, noise: &Noise) -> Model {
        let (freedom, terms) = (self.regression.freedom() as f64, self.regression.basis.len() as f64);
        let rows = freedom + terms;
        let left = dot(&self.residuals, &self.residuals).max(1e-20 * dot(&self.outcome, &self.outcome));
        // Student's t is wider than the normal distribution by about this factor, in variance.
        let widening = 1.0 + 3.0 / (freedom - 1.0);
        let change = |weights: &Vec<f64>| {
            let leverage = dot(weights, weights);
            let variance = widening * self.variance(weights, noise).max(leverage * noise.variance);
            Contrast { estimate: Normal { mean: dot(weights, &self.outcome), variance }, leverage }
        };
        Model {
            criterion: rows * log(left.max(f64::MIN_POSITIVE)) + 2.0 * terms * rows / (freedom - 1.0),
            changes: self.weights.iter().map(change).collect(),
        }
    }

    /// White's variance of a contrast, or that between the groups if it is larger.
    fn variance(&self, weights: &[f64], noise: &Noise) -> f64 {
        let parts = izip!(weights, &noise.residuals).map(|(weight, residual)| weight * residual).collect_vec();
        let mut by_group = BTreeMap::<u32, f64>::new();
        for (&group, part) in self.regression.groups.iter().flatten().zip(&parts) {
            *by_group.entry(group).or_default() += part;
        }
        let groups = by_group.len() as f64;
        let between = by_group.values().map(|sum| sum * sum).sum::<f64>() * (groups + 3.0) / (groups - 1.0).max(1.0);
        // An event that no row shows is not impossible, so one more may fall on the heaviest row.
        let heaviest = weights.iter().map(|weight| weight * weight).fold(0.0, f64::max);
        dot(&parts, &parts).max(between) + if self.is_chance { heaviest } else { 0.0 }
    }
}
