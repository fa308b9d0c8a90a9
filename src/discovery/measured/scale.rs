//! The scales on which a measurement can be scored: its own, or the normal scores of its ranks. Columns may have gaps.

use itertools::Itertools;
use statrs::distribution::{ContinuousCDF, Normal};

use crate::discovery::Column;

/// Gives the values a mean of 0 and a variance of 1, or makes them 0 if they are all the same.
pub fn standardise(values: &mut [f64]) {
    let seen = || values.iter().copied().filter(|value| !value.is_nan());
    // In units of the largest, no sum overflows.
    let (count, unit) = (seen().count() as f64, seen().map(f64::abs).fold(f64::MIN_POSITIVE, f64::max));
    let mean = seen().map(|value| value / unit).sum::<f64>() / count;
    let squares: f64 = seen().map(|value| (value / unit - mean).powi(2)).sum();
    let factor = if seen().all_equal() { 0.0 } else { ((count - 1.0) / squares).sqrt() };
    values.iter_mut().for_each(|value| *value = (*value / unit - mean) * factor);
}

/// The standardised normal quantile of each value's rank. Equal values share their middle rank.
pub fn normal_scores(values: &[f64]) -> Vec<f64> {
    let rows = values.iter().positions(|value| !value.is_nan());
    let rows = rows.sorted_unstable_by(|&one, &other| values[one].total_cmp(&values[other])).collect_vec();
    let (mut scores, mut below) = (values.to_vec(), 0);
    for equal in rows.chunk_by(|&one, &other| values[one] == values[other]) {
        let score = Normal::standard().inverse_cdf((below as f64 + equal.len() as f64 / 2.0) / rows.len() as f64);
        equal.iter().for_each(|&row| scores[row] = score);
        below += equal.len();
    }
    standardise(&mut scores);
    scores
}

/// The columns with their measurements standardised.
pub fn own(mut columns: Vec<Column>) -> Vec<Column> {
    for column in &mut columns {
        if let Column::Measurements(values) = column {
            standardise(values);
        }
    }
    columns
}
