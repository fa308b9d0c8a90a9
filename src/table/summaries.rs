//! Sheets that sum observations up. Read as rows, they would give sure links that mean nothing.

use itertools::Itertools;

use super::{Column, DecimalMark, Grid, identifier, number::Number};

/// Why a covariance matrix is refused.
pub const COVARIANCES: &str = "this is a covariance matrix; give the observations that it was computed from, one a row";
/// A two-way table has no more rows than this, and so few observations would show no link.
const MOST_CROSSED_ROWS: usize = 12;

fn number(column: &Column, row: usize) -> Option<f64> {
    let number = Number::read(column.cell(row))?;
    Some(number.value(number.mark().unwrap_or(DecimalMark::Point)))
}

/// Why a sheet is no table of observations, if it is a matrix of correlations or covariances, or one triangle of that.
pub(super) fn matrix(grid: &Grid) -> Option<&'static str> {
    let size = grid.rows();
    // A first column may name the rows.
    let columns = &grid.columns[grid.columns.len().checked_sub(size).filter(|&labels| labels <= 1 && size >= 3)?..];
    let diagonal: Vec<f64> = (0..size).map(|own| number(&columns[own], own)).collect::<Option<_>>()?;
    let entry = |[one, other]: [usize; 2]| match (number(&columns[one], other), number(&columns[other], one)) {
        (Some(below), Some(above)) if below != above => None,
        (below, above) => below.or(above).filter(|entry| entry * entry <= diagonal[one] * diagonal[other]),
    };
    let entries: Vec<f64> = (0..size).array_combinations().map(entry).collect::<Option<_>>()?;
    if entries.iter().all(|entry| entry.fract() == 0.0) {
        return None;
    }
    Some(if diagonal.iter().all(|&variance| variance == 1.0) {
        "this is a correlation matrix; give the observations that it was computed from, one a row"
    } else {
        COVARIANCES
    })
}

/// Why a sheet is no table of observations, if it has a few rows that are named in words, and counts in all else.
pub(super) fn two_way(grid: &Grid) -> Option<&'static str> {
    let (labels, counts) = grid.columns.split_first()?;
    let rows = || 0..grid.rows();
    let is_named = |row: usize| labels.cell(row).contains(char::is_alphabetic);
    let is_count = |column: &Column, row| number(column, row).is_some_and(|count| count >= 0.0 && count.fract() == 0.0);
    let is_two_way = (2..=MOST_CROSSED_ROWS).contains(&grid.rows())
        && counts.len() >= 2
        && !identifier::is_name(&labels.name)
        && labels.values.len() == grid.rows()
        && rows().all(is_named)
        && counts.iter().all(|column| rows().all(|row| is_count(column, row)));
    is_two_way.then_some(
        "this looks like a two-way table of counts; give one row for each cell, with its two states and its count under Freq",
    )
}
