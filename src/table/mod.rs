//! From the cells of a sheet to variables: types, states, bins, counts and missing cells.
//!
//! [`Sheets`] holds a file as it was read, [`Choices`] holds what the user decided about it, and [`prepare`] turns the
//! two into a [`Table`] with a [`Preview`] of what was done.

mod bins;
mod cell;
mod choices;
mod column;
mod copies;
mod counts;
mod doubts;
mod grid;
mod groups;
mod identifier;
mod merges;
mod names;
mod number;
mod preview;
mod ratings;
mod rows;
mod sheets;
mod skips;
mod summaries;
mod values;

pub use bins::parse_cuts;
pub use choices::{Choices, ColumnChoices, Gaps, Recognition, Treatment, parse_list, spell_list};
pub use doubts::Doubt;
pub use grid::{Column, Grid, Record, Selection};

use itertools::Itertools;
pub use names::{Names, UnknownName, find_name, find_state};
pub use number::DecimalMark;
pub use preview::{Aside, ColumnKind, ColumnPreview, Preview, State};
pub use sheets::{Outline, SheetError, Sheets};
pub(crate) use summaries::COVARIANCES;

use crate::limits::{self, OverLimit};

/// The cell of a [`Variable`] that has no value.
pub const MISSING: u8 = u8::MAX;

/// One column, as states. Those of measurements are bins.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// The column's name.
    pub name: String,
    /// The names of its states.
    pub states: Vec<String>,
    /// For each row, an index into `states`, or [`MISSING`].
    pub cells: Vec<u8>,
    /// For measurements, each row's number, or NaN.
    pub measurements: Option<Vec<f64>>,
    /// Whether its states are the steps of a scale, from the lowest. The bins of measurements do not count.
    pub is_scale: bool,
}

/// Observations.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    /// The columns in use, all of one length.
    pub variables: Vec<Variable>,
    /// Each row's subject or site, numbered from 0, if a column tells those.
    pub groups: Option<Vec<u32>>,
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

    /// Leaves out those rows, here and in `rows`, which has the sheet's row for each. Returns how many they were.
    fn leave_out(&mut self, cells: usize, rows: &mut Vec<usize>) -> usize {
        fn keep<T>(column: &mut Vec<T>, dropped: &[bool]) {
            let mut dropped = dropped.iter();
            column.retain(|_| dropped.next() != Some(&true));
        }
        let dropped = self.lacks(cells);
        for variable in &mut self.variables {
            keep(&mut variable.cells, &dropped);
            variable.measurements.iter_mut().for_each(|values| keep(values, &dropped));
        }
        self.groups.iter_mut().for_each(|groups| keep(groups, &dropped));
        keep(rows, &dropped);
        dropped.into_iter().filter(|&is| is).count()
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
pub fn prepare(grid: &Grid, choices: &Choices, recognition: Recognition) -> Prepared {
    let names = sheets::column_names(grid);
    let rows::Observations { kept: mut rows, skipped_lines } = rows::observations(grid);
    let counts = counts::column(grid, &names, &rows, choices);
    let is_share = |&other: &usize| {
        choices.is_automatic(&names[other])
            && counts.is_some_and(|index| counts::is_share(&grid.columns[other], &grid.columns[index], &rows))
    };
    let mut kinds =
        (0..names.len()).filter(is_share).map(|index| (index, ColumnKind::SetAside(Aside::Share))).collect_vec();
    kinds.extend(counts.map(|index| {
        let repeated = counts::repeated(grid, index, &rows, choices).map(|repeated| rows = repeated);
        (index, repeated.map_or_else(ColumnKind::Undecided, |()| ColumnKind::Counts))
    }));
    let groups = groups::column(grid, &names, &rows, choices, recognition);
    kinds.extend(groups.map(|index| match recognition {
        Recognition::Full => (index, ColumnKind::Groups),
        Recognition::Plain => (index, ColumnKind::Undecided("only the score auto allows for groups".to_owned())),
    }));
    let decide = |rows: &[usize], choices: &Choices| {
        let groups = groups.map(|index| groups::numbers(&grid.columns[index], rows));
        decide(grid, &names, rows, choices, recognition, groups)
    };
    let mut choices = choices.clone();
    for (index, _) in &kinds {
        choices.column(&names[*index]).treatment = Treatment::Drop;
    }
    let (preview, mut table) = decide(&rows, &choices);
    let mut preview = Preview { skipped_lines, unused_codes: unused_codes(grid, &names, &choices), ..preview };
    for (index, kind) in kinds {
        preview.columns[index].kind = kind;
    }
    preview.empty_rows = table.leave_out(table.variables.len(), &mut rows);
    let is_kept = recognition == Recognition::Full && choices.gaps == Gaps::Impute;
    let skipped = if is_kept { skips::find(&table.variables) } else { Vec::new() };
    for position in skipped {
        let variable = &mut table.variables[position];
        skips::fill(variable);
        for column in preview.columns.iter_mut().filter(|column| column.name == variable.name) {
            column.skipped = std::mem::take(&mut column.missing);
        }
    }
    preview.doubts = doubts::find(&preview.columns, &table, &choices);
    preview.incomplete_rows = table.lacks(1).into_iter().filter(|&lacks| lacks).count();
    let cells = table.variables.iter().flat_map(|variable| &variable.cells);
    preview.missing_cells = cells.filter(|&&cell| cell == MISSING).count();
    match choices.gaps {
        Gaps::DropRows if table.leave_out(1, &mut rows) > 0 && !rows.is_empty() => {
            // States, bins and constant columns are those of the rows that are left.
            for column in preview.columns.iter().filter(|column| !column.is_used()) {
                choices.column(&column.name).treatment = Treatment::Drop;
            }
            choices.decimal_mark = preview.decimal_mark;
            let again;
            (again, table) = decide(&rows, &choices);
            for (column, again) in preview.columns.iter_mut().zip(again.columns).filter(|(column, _)| column.is_used())
            {
                *column = ColumnPreview { missing: column.missing, ..again };
            }
            table.leave_out(1, &mut rows);
        }
        Gaps::Impute if preview.missing_cells > 0 => {
            preview.imputations =
                choices.imputations.unwrap_or(advised_imputations(preview.incomplete_rows, table.rows()));
        }
        Gaps::Impute | Gaps::DropRows => {}
    }
    preview.rows = table.rows();
    let table = check(grid, &preview, &choices).map(|()| table);
    preview.problem = table.as_ref().err().map(ToString::to_string);
    Prepared { preview, table }
}

fn decide(
    grid: &Grid,
    names: &[String],
    rows: &[usize],
    choices: &Choices,
    recognition: Recognition,
    groups: Option<Vec<u32>>,
) -> (Preview, Table) {
    let is_null_missing = grid.columns.iter().any(|column| cell::shows_null_as_missing(&column.values));
    let readings = grid
        .columns
        .iter()
        .zip(names)
        .map(|(source, name)| column::Reading::new(grid, source, name, rows, choices, is_null_missing));
    let readings = readings.collect_vec();
    let decimal_mark =
        choices.decimal_mark.or_else(|| readings.iter().filter_map(column::Reading::mark).all_equal_value().ok());
    let (mut columns, mut variables): (Vec<_>, Vec<_>) =
        readings.into_iter().map(|reading| reading.decide(decimal_mark, recognition)).unzip();
    for index in copies::find(&variables, |name| choices.is_automatic(name)) {
        (columns[index].kind, variables[index]) = (ColumnKind::SetAside(Aside::Copy), None);
    }
    if let Some(groups) = &groups {
        for (column, variable) in columns.iter_mut().zip(&mut variables) {
            if variable.take_if(|variable| !groups::varies_within(variable, groups)).is_some() {
                column.kind = ColumnKind::SetAside(Aside::OfGroup);
            }
        }
    }
    (
        Preview { columns, decimal_mark, ..Preview::default() },
        Table { variables: variables.into_iter().flatten().collect(), groups },
    )
}

/// The missing codes that no cell has, in the columns that they are for.
fn unused_codes(grid: &Grid, names: &[String], choices: &Choices) -> Vec<String> {
    let columns = grid.columns.iter().zip(names).map(|(column, name)| (column, choices.columns.get(name)));
    let has = |(column, own): (&Column, Option<&ColumnChoices>), code: &String| {
        let codes = cell::Codes::new([code], own.is_some_and(|own| own.match_case));
        column.values.iter().any(|text| codes.contains(text, number::Number::read(text)))
    };
    let general = choices.missing_codes.iter().filter(|code| !columns.clone().any(|column| has(column, code)));
    let particular = columns.clone().flat_map(|column| {
        column.1.into_iter().flat_map(|own| &own.missing_codes).filter(move |code| !has(column, code))
    });
    general.chain(particular).unique().cloned().collect()
}

fn check(grid: &Grid, preview: &Preview, choices: &Choices) -> Result<(), TableError> {
    sheets::check(grid).map_err(|error| TableError::Sheet(error.to_string()))?;
    if let Some(cause) = summaries::two_way(grid).filter(|_| choices.columns.is_empty()) {
        return Err(TableError::Sheet(cause.to_owned()));
    }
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

/// One imputation for each percent of incomplete rows, as the rule of thumb has it, within what is worth the time.
fn advised_imputations(incomplete_rows: usize, rows: usize) -> usize {
    (incomplete_rows * 100).div_ceil(rows.max(1)).clamp(3, 10)
}
