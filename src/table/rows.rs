//! Tells observations from the other rows that exports put below the header.

use itertools::Itertools;

use super::{cell, number::Number};
use crate::{
    table::{Column, Grid},
    unicode::fold,
};

/// Survey tools put up to this many rows of questions and codes below the header.
const LABEL_ROWS: usize = 2;

pub(super) struct Observations {
    pub kept: Vec<usize>,
    /// The lines that hold a header again, units, questions or totals.
    pub skipped_lines: Vec<usize>,
}

pub(super) fn observations(grid: &Grid) -> Observations {
    let mut kept = without_repeated_headers(grid);
    let labels = kept.iter().take(LABEL_ROWS).take_while(|&&row| holds_labels(grid, row)).count();
    kept.drain(..labels);
    kept.pop_if(|&mut row| holds_totals(grid, row));
    let skipped = (0..grid.rows()).filter(|row| kept.binary_search(row).is_err());
    Observations { skipped_lines: skipped.map(|row| grid.line(row)).collect(), kept }
}

/// Files that were joined end to end have their header again.
pub(super) fn without_repeated_headers(grid: &Grid) -> Vec<usize> {
    let is_header = |row: usize| grid.columns.iter().all(|column| column.cell(row) == column.name);
    let are_words = grid.columns.iter().any(|column| column.name.contains(char::is_alphabetic));
    let are_names = are_words && grid.columns.iter().map(|column| &column.name).all_unique();
    (0..grid.rows()).filter(|&row| !(are_names && is_header(row))).collect()
}

fn is_alone(column: &Column, row: usize) -> bool {
    column.cells.iter().filter(|&&cell| cell == column.cells[row]).nth(1).is_none()
}

/// Whether no cell of the row is like those below it, and at least two are plainly unlike them.
fn holds_labels(grid: &Grid, row: usize) -> bool {
    let filled = || grid.columns.iter().filter(|column| !cell::is_missing_mark(column.cell(row)));
    let is_unlike = |column: &&Column| {
        let numbers = column.values.iter().filter(|value| Number::read(value).is_some()).count();
        let is_numeric = numbers > 1 && numbers + LABEL_ROWS + 1 >= column.values.len();
        is_numeric || column.values.len() * 10 <= grid.rows()
    };
    let is_respelt = |column: &Column| {
        let key = cell::key(column.cell(row), false);
        column.values.iter().filter(|value| cell::key(value, false) == key).nth(1).is_some()
    };
    filled().all(|column| Number::read(column.cell(row)).is_none() && is_alone(column, row))
        && !filled().any(is_respelt)
        && filled().filter(is_unlike).nth(1).is_some()
}

fn holds_totals(grid: &Grid, row: usize) -> bool {
    let first = grid.columns.iter().find(|column| !column.cell(row).is_empty());
    first.is_some_and(|column| {
        ["total", "totals", "grandtotal", "sum"].contains(&fold(column.cell(row)).as_str()) && is_alone(column, row)
    })
}
