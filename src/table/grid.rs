//! Rows and columns of text.
//!
//! A [`Grid`] is what remains of a sheet once the title, the empty rows and the stray spaces are gone. It gives no
//! meaning to its cells: the readers of tables, dates, labels and priors do that.

use serde::{Deserialize, Serialize};

use crate::unicode::fold;

/// How many rows of export details [`Grid::select`] looks past, when they are as wide as the table.
const DETAIL_ROWS: usize = 10;

/// One column. Each distinct text is stored once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Its header, which is empty for the index column of R or pandas.
    pub name: String,
    /// Its distinct cells, trimmed, in order of first appearance.
    pub values: Vec<String>,
    /// For each row, an index into `values`.
    pub cells: Vec<u32>,
}

impl Column {
    /// The text in a row, counted from 0 below the header.
    pub fn cell(&self, row: usize) -> &str {
        &self.values[self.cells[row] as usize]
    }
}

/// One sheet.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    /// The sheet's name, or nothing for delimited text.
    pub name: String,
    /// The columns that have a header or a cell.
    pub columns: Vec<Column>,
    /// The header's line, counted from 1 as an editor or a spreadsheet does.
    pub header_line: u32,
    /// The line of each row.
    pub lines: Vec<u32>,
    /// The first line that has fewer fields than the header. The cells it lacks read as empty.
    pub short_line: Option<u32>,
}

impl Grid {
    /// The number of rows below the header.
    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// The line that a row came from.
    pub fn line(&self, row: usize) -> usize {
        self.lines[row] as usize
    }

    /// The first column whose header is one of `names`, whatever its case, spacing or punctuation.
    pub fn column(&self, names: &[&str]) -> Option<&Column> {
        self.columns.iter().find(|column| is_one_of(&column.name, names))
    }

    /// The wanted columns, in whatever order they stand, or `None` if one is absent. Each has a list of the names
    /// that it may go by.
    pub fn select<const N: usize>(&self, wanted: [&[&str]; N]) -> Option<Selection<'_, N>> {
        // Details such as `Exported,2024-01-31` above a narrow table look like a header. The real one comes below.
        let header_rows = if self.columns.len() <= 3 { DETAIL_ROWS.min(self.rows()) } else { 0 };
        (0..=header_rows).find_map(|first_row| {
            let found = wanted.map(|names| self.find(names, first_row));
            let columns = found.into_iter().collect::<Option<Vec<_>>>()?.try_into().ok()?;
            Some(Selection { grid: self, columns, first_row })
        })
    }

    /// The column that has one of these names just above `first_row`, and nowhere among its cells.
    fn find(&self, names: &[&str], first_row: usize) -> Option<&Column> {
        let Some(row) = first_row.checked_sub(1) else { return self.column(names) };
        self.columns.iter().find(|column| {
            is_one_of(column.cell(row), names)
                && column.cells.iter().filter(|&&cell| cell == column.cells[row]).count() == 1
        })
    }

    /// Whether every column has a cell for every row. Only a damaged saved analysis can break that.
    pub fn is_consistent(&self) -> bool {
        self.columns.iter().all(|column| {
            column.cells.len() == self.rows() && column.cells.iter().all(|&cell| (cell as usize) < column.values.len())
        })
    }
}

/// The columns that [`Grid::select`] found.
pub struct Selection<'a, const N: usize> {
    grid: &'a Grid,
    columns: [&'a Column; N],
    first_row: usize,
}

/// One row of a [`Selection`].
pub struct Record<'a, const N: usize> {
    /// Its index in the grid, for [`Column::cell`].
    pub row: usize,
    /// Its line in the file.
    pub line: usize,
    /// Its cells, in the order in which the columns were asked for.
    pub cells: [&'a str; N],
}

impl<'a, const N: usize> Selection<'a, N> {
    /// The rows in which at least one of the selected cells is filled.
    pub fn records(&self) -> impl Iterator<Item = Record<'a, N>> + use<'a, N> {
        let (grid, columns) = (self.grid, self.columns);
        (self.first_row..grid.rows())
            .map(move |row| Record { row, line: grid.line(row), cells: columns.map(|column| column.cell(row)) })
            .filter(|record| record.cells.iter().any(|cell| !cell.is_empty()))
    }

    /// A further column, which the file need not have.
    pub fn optional(&self, names: &[&str]) -> Option<&'a Column> {
        self.grid.find(names, self.first_row)
    }

    /// How many named columns the grid has beside the selected ones. With many, it is a table of something else.
    pub fn others(&self) -> usize {
        self.grid.columns.iter().filter(|column| !column.name.is_empty()).count().saturating_sub(N)
    }
}

fn is_one_of(name: &str, names: &[&str]) -> bool {
    let folded = fold(name);
    names.iter().any(|wanted| fold(wanted) == folded)
}
