//! Least squares within groups, one column at a time.

use itertools::{Itertools, izip};

use crate::discovery::{blocks::group_means, measured::dot};

/// A column is spanned by the earlier ones if less than this share of it is new.
const LEAST_NEW: f64 = 1e-10;

/// One column of a regression.
pub struct Regressor {
    /// In each row.
    pub values: Vec<f64>,
    /// How much its mean moves in each of the contrasts that are asked for.
    pub shifts: Vec<f64>,
}

/// Orthonormal columns, beside a mean for each group.
pub struct Regression {
    pub groups: Option<Vec<u32>>,
    pub basis: Vec<Regressor>,
    /// The rows less the groups.
    free_rows: usize,
}

impl Regression {
    /// For some rows of a table with these groups.
    pub fn new(rows: &[usize], groups: Option<&[u32]>) -> Self {
        let groups = groups.map(|groups| rows.iter().map(|&row| groups[row]).collect_vec());
        let count = groups.as_ref().map_or(1, |groups| groups.iter().unique().count());
        Self { groups, basis: Vec::new(), free_rows: rows.len().saturating_sub(count) }
    }

    /// The degrees of freedom that are left.
    pub fn freedom(&self) -> usize {
        self.free_rows.saturating_sub(self.basis.len())
    }

    /// What the groups and the columns so far leave of another.
    pub fn residual(&self, mut column: Regressor) -> Regressor {
        let means = group_means(&column.values, self.groups.as_deref());
        subtract(&mut column.values, 1.0, &means);
        for earlier in &self.basis {
            let slope = dot(&column.values, &earlier.values);
            subtract(&mut column.values, slope, &earlier.values);
            subtract(&mut column.shifts, slope, &earlier.shifts);
        }
        column
    }

    /// Adds a column. If the earlier ones span it, this returns the part of each shift that no row bears on.
    pub fn add(&mut self, column: Regressor) -> Option<Vec<f64>> {
        let whole = dot(&column.values, &column.values);
        let mut new = self.residual(column);
        let squares = dot(&new.values, &new.values);
        if squares <= LEAST_NEW * whole || !squares.is_finite() {
            return Some(new.shifts);
        }
        new.values.iter_mut().chain(&mut new.shifts).for_each(|value| *value /= squares.sqrt());
        self.basis.push(new);
        None
    }
}

/// Takes a multiple of some values from others.
pub fn subtract(values: &mut [f64], multiple: f64, others: &[f64]) {
    izip!(values, others).for_each(|(value, other)| *value -= multiple * other);
}
