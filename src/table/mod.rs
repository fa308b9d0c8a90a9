//! From the cells of a sheet to discrete variables: types, states, bins and missing cells.
//!
//! [`Sheets`] holds a file as it was read, [`Choices`] holds what the user decided about it, and [`prepare`] turns the
//! two into a [`Table`] with a [`Preview`] of what was done.

mod bins;
mod cell;
mod choices;
mod column;
mod grid;
mod impute;
mod names;
mod number;
mod preview;
mod rows;
mod sheets;

pub use choices::{Choices, ColumnChoices, Gaps, Treatment, parse_cuts, parse_list, spell_list};
pub use grid::{Column, Grid, Record, Selection};
pub use impute::Imputations;
use itertools::Itertools;
pub use names::{Names, UnknownName};
pub use number::DecimalMark;
pub use preview::{Aside, ColumnKind, ColumnPreview, Preview, State};
pub use sheets::{Outline, SheetError, Sheets};

use crate::limits::{self, OverLimit};

/// The cell of a [`Variable`] that has no value.
pub const MISSING: u8 = u8::MAX;

/// One column, as states.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// The column's name.
    pub name: String,
    /// The names of its states.
    pub states: Vec<String>,
    /// For each row, an index into `states`, or [`MISSING`].
    pub cells: Vec<u8>,
}

/// Discrete observations.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    /// The columns in use, all of one length.
    pub variables: Vec<Variable>,
}

impl Table {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.variables.first().map_or(0, |variable| variable.cells.len())
    }

    /// The variables' names.
    pub fn names(&self) -> Vec<String> {
        self.variables.iter().map(|variable| variable.name.clone()).collect()
    }

    /// For each row, whether this many of its cells, or more, are missing.
    fn lacks(&self, cells: usize) -> Vec<bool> {
        let mut gaps = vec![0; self.rows()];
        for variable in &self.variables {
            gaps.iter_mut().zip(&variable.cells).for_each(|(count, &cell)| *count += usize::from(cell == MISSING));
        }
        gaps.into_iter().map(|count| count >= cells).collect()
    }
}

/// Why a table cannot be used as it stands.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TableError {
    /// The sheet as a whole is at fault. Holds the cause.
    #[error("{0}")]
    Sheet(String),
    /// A column needs a decision.
    #[error("column \"{name}\": {cause}")]
    Column {
        /// The column.
        name: String,
        /// What is wrong, and how to put it right.
        cause: String,
    },
    /// Fewer than two columns are left.
    #[error("fewer than two columns can be used, and an edge needs two{}", .0.iter().map(|why| format!("; {why}")).join(""))]
    TooFewColumns(Vec<String>),
    /// No row is left.
    #[error("every row has a missing cell, so leaving such rows out leaves nothing")]
    NoCompleteRow,
    /// It is too large.
    #[error(transparent)]
    OverLimit(#[from] OverLimit),
}

/// A sheet under the user's choices.
#[derive(Clone, Debug)]
pub struct Prepared {
    /// What was done. It is there even when the table cannot be used, so that the user can put it right.
    pub preview: Preview,
    /// The variables.
    pub table: Result<Table, TableError>,
}

/// Decides each column's type and states.
pub fn prepare(grid: &Grid, choices: &Choices) -> Prepared {
    let names = sheets::column_names(grid);
    let rows = rows::observations(grid);
    let mut preview = Preview { skipped_lines: rows.skipped_lines, ..Preview::default() };
    let mut readings = Vec::new();
    for (source, name) in grid.columns.iter().zip(&names) {
        readings.push(column::Reading::new(grid, source, name, &rows.kept, choices));
    }
    let mark =
        choices.decimal_mark.or_else(|| readings.iter().filter_map(column::Reading::mark).all_equal_value().ok());

    let mut table = Table::default();
    for reading in readings {
        let (column, variable) = reading.decide(mark);
        preview.columns.push(column);
        table.variables.extend(variable);
    }
    let drops = |cells: usize, table: &mut Table| {
        let (dropped, before) = (table.lacks(cells), table.rows());
        for variable in &mut table.variables {
            variable.cells =
                variable.cells.iter().zip(&dropped).filter(|(_, drop)| !**drop).map(|(cell, _)| *cell).collect();
        }
        before - table.rows()
    };
    preview.empty_rows = drops(table.variables.len(), &mut table);
    preview.incomplete_rows = table.lacks(1).into_iter().filter(|&lacks| lacks).count();
    let cells = table.variables.iter().flat_map(|variable| &variable.cells);
    preview.missing_cells = cells.filter(|&&cell| cell == MISSING).count();
    match choices.gaps {
        Gaps::DropRows => drop(drops(1, &mut table)),
        Gaps::Impute if preview.missing_cells > 0 => {
            preview.imputations = choices.imputations.unwrap_or(impute::advised(preview.incomplete_rows, table.rows()));
        }
        Gaps::Impute => {}
    }
    preview.rows = table.rows();
    let table = check(grid, &preview).map(|()| table);
    preview.problem = table.as_ref().err().map(ToString::to_string);
    Prepared { preview, table }
}

fn check(grid: &Grid, preview: &Preview) -> Result<(), TableError> {
    sheets::check(grid).map_err(|error| TableError::Sheet(error.to_string()))?;
    for column in &preview.columns {
        if let ColumnKind::Undecided(cause) = &column.kind {
            return Err(TableError::Column { name: column.name.clone(), cause: cause.clone() });
        }
    }
    let used = preview.variables().count();
    limits::VARIABLES.check(used)?;
    if used < 2 {
        return Err(TableError::TooFewColumns(preview.set_aside().collect()));
    }
    if preview.rows == 0 { Err(TableError::NoCompleteRow) } else { Ok(()) }
}
