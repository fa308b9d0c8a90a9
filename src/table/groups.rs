//! A column of subjects or sites, each of which has several rows.

use itertools::Itertools;

use super::{Choices, Column, Grid, MISSING, Recognition, Treatment, Variable, cell, identifier};
use crate::unicode::fold;

/// Names for such a column, beside those of identifiers.
const NAMES: [&str; 11] = [
    "subject",
    "subj",
    "participant",
    "patient",
    "respondent",
    "person",
    "household",
    "site",
    "centre",
    "center",
    "cluster",
];
/// With no more different values than this, such a column serves as a category.
const MOST_STATES: usize = 11;

/// The position of the column of groups, if one was chosen or shows. Of several that show, it is the finest.
pub(super) fn column(
    grid: &Grid,
    names: &[String],
    rows: &[usize],
    choices: &Choices,
    recognition: Recognition,
) -> Option<usize> {
    let is_chosen = |name: &String| choices.columns.get(name).is_some_and(|own| own.treatment == Treatment::Groups);
    let groups = |index: usize| {
        let column = &grid.columns[index];
        let is_named = identifier::is_name(&column.name) || NAMES.contains(&fold(&column.name).as_str());
        if recognition == Recognition::Plain || !is_named || !choices.is_automatic(&names[index]) {
            return None;
        }
        // The rows of a table of counts repeat.
        let cells = rows.iter().dedup().filter(|&&row| !cell::is_missing_mark(column.cell(row)));
        let sizes = cells.map(|&row| column.cells[row]).counts();
        let repeats = 2 * sizes.values().sum::<usize>() >= 3 * sizes.len();
        (sizes.len() > MOST_STATES && repeats).then_some((sizes.len(), &names[index], index))
    };
    names.iter().position(is_chosen).or_else(|| (0..names.len()).filter_map(groups).max().map(|(.., index)| index))
}

/// Each row's group, numbered in the order of their names. The rows that name none are one more group.
pub(super) fn numbers(column: &Column, rows: &[usize]) -> Vec<u32> {
    let name = |row: usize| Some(column.cell(row)).filter(|text| !cell::is_missing_mark(text));
    let names = rows.iter().map(|&row| name(row)).sorted_unstable().dedup().collect_vec();
    rows.iter().map(|&row| names.partition_point(|&other| other < name(row)) as u32).collect()
}

/// Whether a variable differs between two rows of one group.
pub(super) fn varies_within(variable: &Variable, groups: &[u32]) -> bool {
    let value = |row: usize| variable.measurements.as_ref().map_or(variable.cells[row].into(), |values| values[row]);
    let mut firsts = vec![None; groups.len()];
    let mut seen = (0..groups.len()).filter(|&row| variable.cells[row] != MISSING);
    seen.any(|row| *firsts[groups[row] as usize].get_or_insert(value(row)) != value(row))
}
