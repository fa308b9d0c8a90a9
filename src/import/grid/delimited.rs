//! Text with commas, semicolons, tabs, bars or spaces between its fields.
//!
//! A CSV sniffer takes its input for a table. Here any dropped text may come, and prose must not become one.

use std::{
    borrow::Cow,
    io::{Read, Take},
};

use csv::{ReaderBuilder, StringRecord};
use itertools::Itertools;

use super::builder::{Builder, OPENING_ROWS, Row, find_header};
use crate::{import::ReadError, limits, table::Grid, unicode};

/// The last of equally good separators wins. A comma is the likeliest to stand inside a cell.
const SEPARATORS: [u8; 4] = [b'|', b',', b';', b'\t'];

const LONGEST_ROW_MEGABYTES: u64 = 16;

/// Reads delimited text, or gives `None` for text that is no table, such as prose.
pub fn read_delimited(text: &str) -> Result<Option<Grid>, ReadError> {
    let text = &*unicode::composed(text);
    let mut candidates = Vec::new();
    for separator in SEPARATORS {
        candidates.extend(
            regularity(&Rows::new(&unpadded(text, separator), separator).opening()?).map(|score| (score, separator)),
        );
    }
    let best = candidates.into_iter().max_by_key(|(score, _)| *score);
    let text = &*best.map_or(text.into(), |(_, separator)| unpadded(text, separator));
    let mut rows = Rows::new(text, best.map_or(b' ', |(_, separator)| separator));
    let opening = rows.opening()?;
    // Any prose has spaces, so they count only when every row has the same number.
    let is_even = opening.len() > 3
        && opening[1..].iter().map(|row| row.cells.len()).all_equal()
        && opening[1].cells.len().abs_diff(opening[0].cells.len()) <= 1;
    if best.is_none() && !is_even {
        return Ok(None);
    }
    let Some(mut builder) = Builder::start("", &opening)? else { return Ok(None) };
    while let Some((line, cells)) = rows.next()? {
        builder.push(line, &cells)?;
    }
    // An open quote takes the rest of the file into one cell.
    if rows.last_cell_has_lines && !text.trim_end_matches(|end: char| end.is_whitespace() || end == '`').ends_with('"')
    {
        return Err(ReadError::at_line(rows.line, "a quote opens in this row and never closes"));
    }
    Ok(Some(builder.finish()))
}

/// How well a separator cuts these rows, or `None` if they make no table.
fn regularity(rows: &[Row]) -> Option<usize> {
    let table = &rows[find_header(rows)?..];
    let width = table[0].cells.len();
    let split = table.iter().filter(|row| row.cells.len() > 1).count();
    let alike = table.iter().map(|row| row.cells.len()).counts().into_values().max()?;
    let fitting = table.iter().filter(|row| row.cells.len() > 1 && row.extent() <= width + 1).count();
    let is_table = fitting * 3 >= table.len() * 2 && alike * 2 >= table.len() && (table.len() > 1 || rows.len() == 1);
    // A few lines with a comma, at the end of a longer text, are not a table under a title.
    let title = rows.len() - table.len();
    (is_table && title <= 4 * table.len()).then_some(split + 2 * alike)
}

/// The rows that are not empty, with their lines.
struct Rows<'a> {
    text: &'a [u8],
    separator: u8,
    reader: csv::Reader<Take<&'a [u8]>>,
    record: StringRecord,
    /// The line of the latest row, and the offset at which it starts.
    line: usize,
    offset: usize,
    last_cell_has_lines: bool,
}

impl<'a> Rows<'a> {
    fn new(text: &'a str, separator: u8) -> Self {
        let text = text.as_bytes();
        let reader =
            ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.take(0));
        Self { text, separator, reader, record: StringRecord::new(), line: 1, offset: 0, last_cell_has_lines: false }
    }

    fn opening(&mut self) -> Result<Vec<Row>, ReadError> {
        let mut rows = Vec::new();
        while rows.len() < OPENING_ROWS
            && let Some((line, cells)) = self.next()?
        {
            rows.push(Row { line, cells: cells.into_iter().map(str::to_owned).collect() });
        }
        Ok(rows)
    }

    fn next(&mut self) -> Result<Option<(usize, Vec<&str>)>, ReadError> {
        loop {
            let start = self.reader.position().byte() as usize;
            // The csv crate holds a whole row before its fields can be counted.
            self.reader.get_mut().set_limit(LONGEST_ROW_MEGABYTES << 20);
            let read = self.reader.read_record(&mut self.record);
            limits::COLUMNS.check(self.record.len())?;
            if self.reader.get_ref().limit() == 0 {
                self.count_lines(start);
                let cause = format!("this row is over {LONGEST_ROW_MEGABYTES} MB long; a quote in it may never close");
                return Err(ReadError::at_line(self.line, cause));
            }
            if !read.map_err(|error| ReadError::damaged("table", error))? {
                return Ok(None);
            }
            let is_code_fence = self.record.as_slice().starts_with("```");
            if !is_code_fence && self.record.iter().any(|field| !field.trim().is_empty()) {
                self.count_lines(start);
                break;
            }
        }
        self.last_cell_has_lines = self.record.iter().next_back().is_some_and(|cell| cell.contains(['\n', '\r']));
        let is_padding = |field: &str| self.separator == b' ' && field.is_empty();
        Ok(Some((self.line, self.record.iter().filter(|field| !is_padding(field)).map(str::trim).collect())))
    }

    /// The csv crate's own count stops before the empty lines above a record, and knows only `\n`.
    fn count_lines(&mut self, start: usize) {
        let start = start + self.text[start..].iter().take_while(|byte| matches!(byte, b'\n' | b'\r')).count();
        let passed = &self.text[self.offset..start];
        let ends = memchr::memchr2_iter(b'\n', b'\r', passed);
        self.line += ends.filter(|&end| !passed[end..].starts_with(b"\r\n")).count();
        self.offset = start;
    }
}

/// Takes out the spaces before quoted cells, as in MalwareBazaar's `"a", "b, c"`. The csv crate sees a quote only at
/// the very start of a cell.
fn unpadded(text: &str, separator: u8) -> Cow<'_, str> {
    if !text.contains(" \"") {
        return text.into();
    }
    let ends = [char::from(separator), '\n', '\r'];
    let (mut kept, mut rest) = (String::with_capacity(text.len()), text);
    while !rest.is_empty() {
        let bare = rest.trim_start_matches(' ');
        let is_whole_cell =
            |&end: &usize| bare[end..].trim_start_matches(' ').chars().take(1).all(|next| ends.contains(&next));
        let (cell, quoted) = quoted_length(bare).filter(is_whole_cell).map_or((rest, 0), |length| (bare, length));
        let length = cell[quoted..].find(ends).map_or(cell.len(), |end| quoted + end + 1);
        kept += &cell[..length];
        rest = &cell[length..];
    }
    kept.into()
}

/// The length of the quotation that a text starts with, in which `""` stands for a quote.
fn quoted_length(text: &str) -> Option<usize> {
    let mut length = 0;
    while let Some(inside) = text[length..].strip_prefix('"') {
        length += inside.find('"')? + 2;
    }
    (length > 0).then_some(length)
}
