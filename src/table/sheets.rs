//! A file of observations, as it was read.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{cell, number::Number, rows, summaries};
use crate::{
    packed::Packed,
    table::{Column, Grid},
};

/// Why a sheet cannot be a table.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}{cause}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct SheetError {
    /// The line at fault, if one is.
    pub line: Option<u32>,
    /// What is wrong.
    pub cause: &'static str,
}

/// What can be told of a sheet without unpacking it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// Its name, or nothing for delimited text.
    pub name: String,
    /// A different name for each column.
    pub columns: Vec<String>,
    /// The number of rows below the header.
    pub rows: usize,
}

/// One or more sheets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sheets {
    outlines: Vec<Outline>,
    grids: Vec<Packed<Grid>>,
}

impl Sheets {
    /// Takes the sheets of a file. It is refused if none of them can be a table.
    pub fn new(grids: &[Grid]) -> Result<Self, SheetError> {
        if grids.iter().all(|grid| check(grid).is_err()) {
            check(grids.first().ok_or(SheetError { line: None, cause: "the file is empty" })?)?;
        }
        Ok(Self::of(grids))
    }

    /// One sheet, from the name, the states and the cells of each column.
    pub fn from_states(columns: impl IntoIterator<Item = (String, Vec<String>, Vec<u8>)>) -> Self {
        let column = |(name, values, cells): (_, _, Vec<u8>)| Column {
            name,
            values,
            cells: cells.into_iter().map(u32::from).collect(),
        };
        let columns = columns.into_iter().map(column).collect_vec();
        let lines = (2..).take(columns.first().map_or(0, |column| column.cells.len())).collect();
        Self::of(&[Grid { columns, header_line: 1, lines, ..Grid::default() }])
    }

    /// Takes sheets as they are. Each must be [consistent](Grid::is_consistent).
    pub fn of(grids: &[Grid]) -> Self {
        Self { outlines: grids.iter().map(outline).collect(), grids: grids.iter().map(Packed::new).collect() }
    }

    /// The sheets, in the file's order.
    pub fn outlines(&self) -> &[Outline] {
        &self.outlines
    }

    /// The cells of a sheet.
    pub fn grid(&self, sheet: usize) -> &Packed<Grid> {
        &self.grids[sheet]
    }

    /// The first sheet that has a fair share of the cells. A cover sheet or a code book often comes before the data.
    pub fn main_sheet(&self) -> usize {
        let sizes = self.outlines.iter().map(|outline| outline.rows * outline.columns.len());
        let largest = sizes.clone().max().unwrap_or(0);
        sizes.into_iter().position(|size| size >= largest / 4).unwrap_or(0)
    }
}

fn outline(grid: &Grid) -> Outline {
    Outline { name: grid.name.clone(), columns: column_names(grid), rows: grid.rows() }
}

/// The headers, with a name for each that has none, and a number after each that comes again.
pub(super) fn column_names(grid: &Grid) -> Vec<String> {
    let mut taken: FxHashSet<String> = grid.columns.iter().map(|column| column.name.clone()).collect();
    let mut repeats = FxHashMap::<&str, usize>::default();
    let mut names = Vec::new();
    for (index, Column { name, .. }) in grid.columns.iter().enumerate() {
        let repeat = repeats.entry(name).or_default();
        names.push(loop {
            *repeat += 1;
            let candidate = match *repeat {
                _ if name.is_empty() => format!("column {}", index + *repeat),
                1 => break name.clone(),
                repeat => format!("{name} ({repeat})"),
            };
            if taken.insert(candidate.clone()) {
                break candidate;
            }
        });
        repeats.remove("");
    }
    names
}

/// Refuses a sheet that is cut short, lacks its rows or its header, or is a matrix of correlations.
pub(super) fn check(grid: &Grid) -> Result<(), SheetError> {
    if let Some(cause) = summaries::matrix(grid) {
        return Err(SheetError { line: None, cause });
    }
    if let Some(line) = grid.short_line {
        let cause = "this row has fewer cells than the header; the file may be cut short, \
                     and a missing cell still needs its separator";
        return Err(SheetError { line: Some(line), cause });
    }
    if grid.rows() == 0 {
        return Err(SheetError { line: None, cause: "this table has a header and no rows" });
    }
    if lacks_header(grid) {
        let cause = "this row holds values, and the first row of a table must name its columns; add a header above it";
        return Err(SheetError { line: Some(grid.header_line), cause });
    }
    Ok(())
}

fn lacks_header(grid: &Grid) -> bool {
    let named = grid.columns.iter().filter(|column| !column.name.is_empty()).collect_vec();
    // Numbered items and years are names.
    let numbers: Option<Vec<u32>> = named
        .iter()
        .filter(|column| Number::read(&column.name).is_some())
        .map(|column| column.name.parse().ok())
        .collect();
    if numbers.is_some_and(|numbers| numbers.len() > 2 && numbers.is_sorted_by(|first, second| first < second)) {
        return false;
    }
    let rows = rows::without_repeated_headers(grid);
    let is_value = |column: &&&Column| {
        let key = cell::key(&column.name, false);
        let same =
            column.values.iter().position(|value| value.len() == column.name.len() && cell::key(value, false) == key);
        Number::read(&column.name).is_some()
            || same.is_some_and(|same| rows.iter().any(|&row| column.cells[row] as usize == same))
    };
    // A column that is its own name or empty is a ticked box of a survey.
    let is_ticked = |column: &&&Column| column.values.len() == 2 && column.values.iter().any(String::is_empty);
    named.iter().filter(|column| is_value(column) && !is_ticked(column)).count() * 2 > named.len()
}
