//! The cubic spline that a curved relation is made of.

use super::{dot, scale::standardise};

/// In standard deviations from the mean. The square and the cube come before their terms.
const KNOTS: [f64; 7] = [0.0, -1.0, 1.0, -0.5, 0.5, -1.7, 1.7];
/// The most terms beside the straight one.
pub const MOST_TERMS: usize = 2 + KNOTS.len();
/// The numbers of terms that a curve may have. With knots in pairs, the sign of a column does not matter.
pub const SIZES: [usize; 6] = [1, 2, 3, 5, 7, 9];

/// The value itself, or a further term.
#[inline]
pub fn term(index: usize, value: f64) -> f64 {
    let cube = |value: f64| value * value * value;
    match index {
        0 => value,
        1 => value * value,
        2 => cube(value),
        _ => cube((value - KNOTS[index - 3]).abs()),
    }
}

/// The values and so many further terms, after [`orthogonal`].
pub fn basis(values: &[f64], terms: usize) -> Vec<Vec<f64>> {
    orthogonal((0..=terms).map(|index| values.iter().map(|&value| term(index, value)).collect()))
}

/// The columns, standardised and uncorrelated. One that the earlier ones span becomes zero.
fn orthogonal(columns: impl Iterator<Item = Vec<f64>>) -> Vec<Vec<f64>> {
    let mut basis: Vec<Vec<f64>> = Vec::new();
    for mut column in columns {
        standardise(&mut column);
        for earlier in &basis {
            let slope = dot(&column, earlier) / (column.len() as f64 - 1.0).max(1.0);
            column.iter_mut().zip(earlier).for_each(|(value, part)| *value -= slope * part);
        }
        let variance = dot(&column, &column) / (column.len() as f64 - 1.0);
        let factor = if variance > 1e-12 { variance.sqrt().recip() } else { 0.0 };
        column.iter_mut().for_each(|value| *value *= factor);
        basis.push(column);
    }
    basis
}
