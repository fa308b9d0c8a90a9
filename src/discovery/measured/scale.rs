//! The scale on which each measurement is scored: its own, or the normal scores of its ranks. Columns may have gaps.

use itertools::{Itertools, izip};
use statrs::distribution::{ContinuousCDF, Normal};

use super::screen::{Bend, Screen};
use crate::discovery::Column;

/// Past this, which is that of a squared Gaussian, a few rows decide every correlation.
const MOST_KURTOSIS: f64 = 15.0;
const MOST_SKEWNESS: f64 = 0.5;
/// Ranks must cut the χ² of a column's bends by this factor. Where they leave a curve, they only make its noise uneven.
const STRAIGHTER: f64 = 4.0;
/// In standard deviations from the mean. One Gaussian value in 150,000 is farther.
const FAR: f64 = 4.5;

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
fn normal_scores(values: &[f64]) -> Vec<f64> {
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

/// The same, but a measurement becomes normal scores if its tails are heavy, or if its relations are straighter so.
/// Where they do not tell, a skewed one does so if its closest relation is with a category, whose score suffers from
/// skew.
///
/// Ranks alone would bend the straight relations of a flat or a two-humped column.
pub fn straightest(columns: &[Column], alive: &dyn Fn()) -> Vec<Column> {
    let (mut columns, margin) = (own(columns.to_vec()), libm::log(columns[0].rows() as f64));
    let ranks = |column: &Column| {
        alive();
        column.measurements().map_or_else(|| column.clone(), |values| Column::Measurements(normal_scores(values)))
    };
    let ranked = columns.iter().map(ranks).collect_vec();
    let is_skewed = columns.iter().map(|column| moment(column, 3).abs() > MOST_SKEWNESS).collect_vec();
    let (heavy, light): (Vec<usize>, Vec<usize>) = columns
        .iter()
        .positions(|column| column.measurements().is_some())
        .partition(|&own| moment(&columns[own], 4) > MOST_KURTOSIS);
    let screen = Screen::new(&columns);
    // A square has heavy tails, and yet even noise on its own scale.
    let is_curve = |&own: &usize| {
        alive();
        let mut noises = light.iter().map(|&other| screen.bend_beside(other, own, &[], 5).1);
        noises.any(|noise| noise.share < 0.5 && noise.unevenness < 2.0 * margin)
    };
    let (curves, heavy): (Vec<usize>, Vec<usize>) = heavy.into_iter().partition(is_curve);
    heavy.into_iter().for_each(|own| columns[own].clone_from(&ranked[own]));
    let [as_they_are, as_ranks] = [&columns, &ranked].map(|columns| Screen::new(columns).bends(2, alive));
    let is_better_ranked = |own: usize| {
        let strength = |other: usize| as_they_are[own][other].total().max(as_they_are[other][own].total());
        let closest = (0..columns.len()).max_by(|&one, &other| strength(one).total_cmp(&strength(other)));
        let leans = is_skewed[own] && closest.is_some_and(|closest| columns[closest].states().is_some());
        let gain = bending(&as_they_are, own) - STRAIGHTER * bending(&as_ranks, own);
        // The ranks of a Gaussian column only add noise to it.
        let is_gaussian = distance(&columns[own], &ranked[own]) < margin;
        !curves.contains(&own) && !is_gaussian && gain > if leans { -margin } else { margin }
    };
    let choices = (0..columns.len()).map(is_better_ranked).collect_vec();
    izip!(columns, ranked, choices).map(|(own, ranked, is_ranked)| if is_ranked { ranked } else { own }).collect()
}

/// Standardised columns without the rows that have a far measurement, up to one row in a hundred.
///
/// One mistyped value keeps its column from screening others off. Whether it is an error or not, its row can be spared.
pub fn without_far_rows(columns: Vec<Column>) -> Vec<Column> {
    let mut sizes = vec![0.0_f64; columns[0].rows()];
    for values in columns.iter().filter_map(Column::measurements) {
        sizes.iter_mut().zip(values).for_each(|(size, value)| *size = size.max(value.abs()));
    }
    let bound = sizes.iter().copied().k_largest_by(sizes.len() / 100 + 1, f64::total_cmp).last().unwrap_or(FAR);
    let rows = sizes.iter().positions(|&size| size <= bound.max(FAR)).collect_vec();
    if rows.len() == sizes.len() { columns } else { own(columns.iter().map(|column| column.select(&rows)).collect()) }
}

/// The mean of a power of standardised measurements. It is NaN for a category.
fn moment(column: &Column, power: i32) -> f64 {
    let seen = column.measurements().unwrap_or_default().iter().filter(|value| !value.is_nan());
    seen.clone().map(|value| value.powi(power)).sum::<f64>() / seen.count() as f64
}

/// The sum of squared differences. From standardised values to their normal scores, it is Shapiro and Francia's
/// statistic.
fn distance(one: &Column, other: &Column) -> f64 {
    let [one, other] = [one, other].map(|column| column.measurements().unwrap_or_default());
    one.iter().zip(other).map(|(one, other)| (one - other).powi(2)).filter(|square| !square.is_nan()).sum()
}

/// The χ² of a measurement's bends with all the others, each in the direction in which it is straighter.
fn bending(bends: &[Vec<Bend>], own: usize) -> f64 {
    let bend = |from: usize, to: usize| bends[from][to].total() - bends[from][to].straight();
    // Chance gives a χ² of a few.
    (0..bends.len()).map(|other| (bend(own, other).min(bend(other, own)) - 2.0).max(0.0)).sum()
}
