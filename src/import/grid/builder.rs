//! Finds the header among the first rows, and gathers the rest into columns.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::{
    import::ReadError,
    limits,
    table::{Column, Grid},
};

/// How many rows are examined to find the separator and the header.
pub(super) const OPENING_ROWS: usize = 100;

/// A row that is not empty, with its cells trimmed.
pub(super) struct Row {
    pub line: usize,
    pub cells: Vec<String>,
}

impl Row {
    fn filled(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    /// The number of cells up to the last that is filled.
    pub fn extent(&self) -> usize {
        extent(&self.cells)
    }
}

fn extent(cells: &[impl AsRef<str>]) -> usize {
    cells.iter().rposition(|cell| !cell.as_ref().is_empty()).map_or(0, |last| last + 1)
}

/// The index of the header: the first row that is about as full as those of the table.
pub(super) fn find_header(rows: &[Row]) -> Option<usize> {
    let usual = rows.iter().map(|row| row.filled().count()).sorted().nth(rows.len().checked_sub(1)? * 9 / 10)?;
    (0..rows.len()).find(|&index| {
        let filled = rows[index].filled().count();
        let lacks_index_name =
            filled + 1 == usual && (rows[index].cells[0].is_empty() || has_row_names(&rows[index..]));
        filled >= 2 && (filled * 3 > usual * 2 || lacks_index_name) && !is_wide_title(&rows[index..])
    })
}

/// Whether the first row is a comment, a title or a row of group names, though it is as full as a header.
fn is_wide_title(rows: &[Row]) -> bool {
    let [row, next, below @ ..] = rows else { return false };
    let is_comment = |row: &Row| row.cells[0].starts_with("# ");
    // Names stand above numbers or a few states. Above words that all differ, they cannot be told from a first row.
    let is_coded = |index: &usize| {
        let cells = || below.iter().filter_map(|row| row.cells.get(*index));
        cells().unique().count() * 4 <= below.len() || cells().all(|cell| !cell.contains(char::is_alphabetic))
    };
    let stands_apart = || next.line - row.line > 1 && (0..next.cells.len()).filter(is_coded).nth(1).is_some();
    (is_comment(row) && is_comment(next))
        || ((is_comment(row) || !row.filled().all_unique() || stands_apart()) && holds_names(&rows[1..]))
}

/// Whether the first row has distinct words that never come again in their columns.
fn holds_names(rows: &[Row]) -> bool {
    let [row, below @ ..] = rows else { return false };
    let recurs = |(index, cell)| below.iter().any(|other| other.cells.get(index) == Some(cell));
    below.len() > 2
        && row.filled().all_unique()
        && row.filled().all(|cell| cell.contains(char::is_alphabetic))
        && !row.cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty()).any(recurs)
}

/// R's `write.table` starts each row with its name, and leaves that column out of the header.
fn has_row_names(rows: &[Row]) -> bool {
    let [header, below @ ..] = rows else { return false };
    below.iter().all(|row| row.cells.len() == header.cells.len() + 1 && row.cells[0].parse::<u64>().is_ok())
        && below.iter().any(|row| row.extent() > header.cells.len())
        && below.iter().map(|row| &row.cells[0]).all_unique()
}

/// A grid in the making.
pub(super) struct Builder {
    grid: Grid,
    indices: Vec<FxHashMap<String, u32>>,
    /// The cells that a full row has. Separators may trail the header.
    named: usize,
    /// Lone cells below an empty row, remarks and comments: footnotes, unless the table goes on after them.
    footnotes: Vec<Row>,
}

impl Builder {
    /// Starts from the opening rows, or gives `None` if no header is among them.
    pub fn start(name: &str, opening: &[Row]) -> Result<Option<Self>, ReadError> {
        let Some(index) = find_header(opening) else { return Ok(None) };
        let mut builder = Self::with_header(name, &opening[index], has_row_names(&opening[index..]))?;
        for row in &opening[index + 1..] {
            builder.push(row.line, &row.cells)?;
        }
        Ok(Some(builder))
    }

    /// Starts from a header. Rows with names have one more cell than it.
    pub fn with_header(name: &str, header: &Row, has_row_names: bool) -> Result<Self, ReadError> {
        limits::COLUMNS.check(header.cells.len())?;
        let row_names = has_row_names.then(String::new);
        let names = row_names.into_iter().chain(header.cells.iter().cloned()).collect_vec();
        Ok(Self {
            indices: vec![FxHashMap::default(); names.len()],
            named: extent(&names),
            grid: Grid {
                name: name.to_owned(),
                columns: names.into_iter().map(|name| Column { name, ..Column::default() }).collect(),
                header_line: header.line as u32,
                ..Grid::default()
            },
            footnotes: Vec::new(),
        })
    }

    /// Adds a row that is not empty.
    pub fn push(&mut self, line: usize, cells: &[impl AsRef<str>]) -> Result<(), ReadError> {
        let follows_gap = self.grid.lines.last().is_some_and(|&last| line > (last as usize).saturating_add(1));
        let first = cells[0].as_ref();
        // Such as `n = 1200` or `Source: a survey`.
        let is_remark = first.starts_with(char::is_alphabetic) && (first.contains('=') || first.contains(": "));
        let is_set_apart = ((follows_gap || is_remark) && self.named > 2) || first.starts_with("# ");
        if is_set_apart && extent(cells) == 1 && self.footnotes.len() < OPENING_ROWS {
            self.footnotes.push(Row { line, cells: cells.iter().map(|cell| cell.as_ref().to_owned()).collect() });
            return Ok(());
        }
        for row in std::mem::take(&mut self.footnotes) {
            self.append(row.line, &row.cells)?;
        }
        self.append(line, cells)
    }

    /// Adds a row that cannot be a footnote.
    pub fn append(&mut self, line: usize, cells: &[impl AsRef<str>]) -> Result<(), ReadError> {
        let (width, rows) = (self.grid.columns.len(), self.grid.rows() + 1);
        limits::ROWS.check(rows)?;
        limits::CELLS.check(rows.saturating_mul(width))?;
        if extent(cells) > width {
            let cause = format!(
                "this row has {} cells, and the header has {width}; put a cell that holds the separator in quotes",
                extent(cells)
            );
            return Err(ReadError::at_line(line, cause));
        }
        if cells.len() < self.named {
            self.grid.short_line.get_or_insert(line as u32);
        }
        self.grid.lines.push(line as u32);
        for (index, (column, indices)) in self.grid.columns.iter_mut().zip(&mut self.indices).enumerate() {
            let text = cells.get(index).map_or("", AsRef::as_ref);
            let next = indices.len() as u32;
            let known = indices.get(text).copied();
            column.cells.push(known.unwrap_or_else(|| *indices.entry(text.to_owned()).or_insert(next)));
        }
        Ok(())
    }

    pub fn finish(mut self) -> Grid {
        for (column, indices) in self.grid.columns.iter_mut().zip(self.indices) {
            column.values = vec![String::new(); indices.len()];
            indices.into_iter().for_each(|(text, index)| column.values[index as usize] = text);
        }
        self.grid.columns.retain(|column| !column.name.is_empty() || column.values.iter().any(|text| !text.is_empty()));
        self.grid
    }
}
