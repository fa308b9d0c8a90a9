//! Tests of whether one column is a straight or a curved function of another. Columns may have gaps.

use std::cmp::Reverse;

use itertools::{Itertools, izip};
use libm::{exp, log};

use super::{
    dot,
    scale::standardise,
    spline::{SIZES, basis, orthogonal},
};
use crate::discovery::Column;

/// The most states of one category that are looked at, the commonest first.
const MOST_STATES: usize = 8;
/// The rows that a test leaves out at each end of the parent's range, from 200 rows on.
const OUTER_ROWS: usize = 2;

/// The χ² of each term of a spline in turn, the straight one first.
#[derive(Clone, Default)]
pub struct Bend {
    pub gains: Vec<f64>,
    /// What BIC asks for a term.
    pub price: f64,
}

impl Bend {
    /// The number of terms in the best curve, and by how much its χ² exceeds their price.
    pub fn best(&self) -> (usize, f64) {
        let worth = |terms: usize| (terms, self.gains[1..=terms].iter().sum::<f64>() - self.price * terms as f64);
        let sizes = SIZES.into_iter().filter(|&terms| terms < self.gains.len());
        sizes.map(worth).max_by(|one, other| one.1.total_cmp(&other.1)).unwrap_or_default()
    }

    pub fn total(&self) -> f64 {
        self.gains.iter().sum()
    }

    pub fn straight(&self) -> f64 {
        self.gains.first().copied().unwrap_or(0.0)
    }
}

/// What a regression leaves of its child.
pub struct Noise {
    /// Its share of the child's variance.
    pub share: f64,
    /// The χ² with which its size depends on the parent.
    pub unevenness: f64,
}

/// The most rows on which every pair is looked at: all of them, unless the table is very large.
pub fn screened_rows(rows: usize, variables: usize) -> usize {
    rows.min((50_000_000 / variables.pow(2)).max(1_000)).max(1)
}

/// A table on those rows.
pub struct Screen {
    pub columns: Vec<Column>,
    /// What stands for each column in a regression.
    responses: Vec<Vec<Vec<f64>>>,
}

impl Screen {
    /// Takes columns whose measurements are standardised.
    pub fn new(columns: &[Column]) -> Self {
        let rows = columns[0].rows();
        let rows = (0..rows).step_by(rows.div_ceil(screened_rows(rows, columns.len())).max(1)).collect_vec();
        let columns = columns.iter().map(|column| column.select(&rows)).collect_vec();
        Self { responses: columns.iter().map(responses).collect(), columns }
    }

    /// The rows that have all these variables.
    pub fn rows_of(&self, variables: &[usize]) -> Vec<usize> {
        let has_all = |&row: &usize| variables.iter().all(|&variable| self.columns[variable].has(row));
        (0..self.columns[0].rows()).filter(has_all).collect()
    }

    /// The same, without those at which the first, a measurement, is farthest out. A spline misses such a row by so
    /// much that the test would take any bend for noise.
    fn inner_rows(&self, variables: &[usize]) -> Vec<usize> {
        let (mut rows, values) = (self.rows_of(variables), &self.responses[variables[0]][0]);
        let (mut seen, outer) = (pick(values, &rows), OUTER_ROWS.min(rows.len() / 100));
        if outer > 0 {
            let [least, most] =
                [outer, rows.len() - 1 - outer].map(|rank| *seen.select_nth_unstable_by(rank, f64::total_cmp).1);
            rows.retain(|&row| (least..=most).contains(&values[row]));
        }
        rows
    }

    /// The spline of a measurement, on some rows.
    pub fn basis(&self, measurement: usize, rows: &[usize], terms: usize) -> Vec<Vec<f64>> {
        basis(&pick(&self.responses[measurement][0], rows), terms)
    }

    /// By parent and child, how each column depends on each measurement.
    pub fn bends(&self, terms: usize, alive: &dyn Fn()) -> Vec<Vec<Bend>> {
        let children = |parent: usize| {
            alive();
            let (mut shared, mut rows, mut basis) = (Vec::new(), Vec::new(), Vec::new());
            let bend = |child: usize| {
                if child == parent || self.columns[parent].states().is_some() {
                    return Bend::default();
                }
                let now_shared = self.rows_of(&[parent, child]);
                if now_shared != shared || basis.is_empty() {
                    (shared, rows) = (now_shared, self.inner_rows(&[parent, child]));
                    basis = self.basis(parent, &rows, terms);
                }
                self.bend(child, &rows, &basis, 0).0
            };
            (0..self.columns.len()).map(bend).collect()
        };
        (0..self.columns.len()).map(children).collect()
    }

    /// How a child depends on a measurement, beside straight effects of some others, and what that leaves. It takes
    /// two further terms or more.
    pub fn bend_beside(&self, parent: usize, child: usize, others: &[usize], terms: usize) -> (Bend, Noise) {
        let rows = self.inner_rows(&[&[parent, child], others].concat());
        let others = self.straight_terms(others, &rows);
        let skipped = others.len();
        let basis = orthogonal(others.into_iter().chain(self.basis(parent, &rows, terms)));
        let (bend, residuals) = self.bend(child, &rows, &basis, skipped);
        let share = dot(&residuals, &residuals) / rows.len().max(1) as f64;
        let mut sizes = residuals.into_iter().map(f64::abs).collect_vec();
        standardise(&mut sizes);
        let unevenness = test(&mut sizes, &basis[skipped..skipped + 3]).into_iter().sum();
        (bend, Noise { share, unevenness })
    }

    /// The log likelihood, less a constant, that one measurement causes another by a curve of so many further terms,
    /// beside straight effects of some others. The noise may have any shape, and is independent only in the true
    /// direction (Hyvärinen and Smith, 2013).
    pub fn likelihood(&self, cause: usize, effect: usize, others: &[usize], terms: usize) -> f64 {
        let rows = self.rows_of(&[&[cause, effect], others].concat());
        let others = self.straight_terms(others, &rows);
        let skipped = others.len();
        let basis = orthogonal(others.into_iter().chain(self.basis(cause, &rows, terms)));
        let noise = |measurement: usize, basis: &[Vec<f64>]| {
            let mut residuals = self.basis(measurement, &rows, 0).remove(0);
            basis.iter().for_each(|column| _ = remove(&mut residuals, column));
            -(rows.len() as f64) * entropy(&residuals)
        };
        noise(cause, &basis[..skipped]) + noise(effect, &basis)
    }

    fn straight_terms(&self, variables: &[usize], rows: &[usize]) -> Vec<Vec<f64>> {
        variables.iter().flat_map(|&variable| &self.responses[variable]).map(|values| pick(values, rows)).collect()
    }

    /// Gives the residuals too.
    fn bend(&self, child: usize, rows: &[usize], basis: &[Vec<f64>], skipped: usize) -> (Bend, Vec<f64>) {
        let (mut gains, mut residuals) = (vec![0.0; basis.len()], Vec::new());
        for response in &self.responses[child] {
            residuals = pick(response, rows);
            standardise(&mut residuals);
            gains.iter_mut().zip(test(&mut residuals, basis)).for_each(|(gain, more)| *gain += more);
        }
        let price = log(rows.len().max(2) as f64) * self.responses[child].len() as f64;
        (Bend { gains: gains.split_off(skipped), price }, residuals)
    }
}

/// Takes out what a standardised column explains, and returns their sum of products.
pub fn remove(residuals: &mut [f64], column: &[f64]) -> f64 {
    let product = dot(residuals, column);
    let slope = product / (column.len() as f64 - 1.0).max(1.0);
    residuals.iter_mut().zip(column).for_each(|(residual, value)| *residual -= slope * value);
    product
}

/// Takes out each column of a basis in turn, and returns the χ² of each. The variance is White's, from the residuals
/// that each row would have if it were left out. So neither uneven noise nor one far row makes a bend.
fn test(residuals: &mut [f64], basis: &[Vec<f64>]) -> Vec<f64> {
    let count = residuals.len().max(2) as f64;
    let mut free = vec![1.0 - 1.0 / count; residuals.len()];
    let gain = |column: &Vec<f64>| {
        // Rounding errors show nothing.
        let (product, mut variance) = (remove(residuals, column), 1e-12 * count);
        for (residual, value, free) in izip!(&*residuals, column, &mut free) {
            *free -= value * value / (count - 1.0);
            variance += (residual * value / free.max(1e-6)).powi(2);
        }
        product * product / variance
    };
    basis.iter().map(gain).collect()
}

/// The entropy of centred values, less a constant (Hyvärinen, 1998).
fn entropy(values: &[f64]) -> f64 {
    let count = values.len() as f64;
    let deviation = (dot(values, values) / count).sqrt().max(1e-9);
    let (mut odd, mut even) = (0.0, 0.0);
    for value in values.iter().map(|value| value / deviation) {
        let bell = exp(-value * value / 2.0);
        (odd, even) = (odd + value * bell / count, even + bell / count);
    }
    log(deviation) - 7.4129 * odd * odd - 33.669 * (even - 0.5_f64.sqrt()).powi(2)
}

/// A column's values, or whether it has each of its common states.
fn responses(column: &Column) -> Vec<Vec<f64>> {
    match column {
        Column::Measurements(values) => vec![values.clone()],
        Column::States { cells, .. } => {
            let counts = cells.iter().filter(|&&cell| cell != Column::GAP).sorted_unstable().dedup_with_count();
            let commonest = counts.sorted_by_key(|&(count, _)| Reverse(count)).map(|(_, &state)| state).collect_vec();
            let is = |state: u8, cell: u8| if cell == Column::GAP { f64::NAN } else { f64::from(cell == state) };
            let kept = commonest.iter().take(if commonest.len() == 2 { 1 } else { MOST_STATES });
            kept.map(|&state| cells.iter().map(|&cell| is(state, cell)).collect()).collect()
        }
    }
}

fn pick(values: &[f64], rows: &[usize]) -> Vec<f64> {
    rows.iter().map(|&row| values[row]).collect()
}
