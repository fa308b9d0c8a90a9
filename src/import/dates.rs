//! Files that say when samples were made or first seen: `sample,date`, MalwareBazaar's CSV, VirusTotal's file objects.

pub(super) mod virustotal;

use itertools::Itertools;

use super::{
    ReadError, attribute_table, labels,
    timestamp::{self, Hints},
};
use crate::{
    sample::{self, Dated, Dates, Label},
    table::{Column, Grid, Record},
};

const HASH_COLUMNS: [&[&str]; 4] =
    [&["sha256", "sha256 hash"], &["sha1", "sha1 hash"], &["md5", "md5 hash"], &["hash", "file hash"]];
const FILE_COLUMN: &[&str] = &["file", "file name", "path", "file path"];
const NAME_COLUMN: &[&str] = &["sample", "sample id", "sample name", "id", "name"];
/// What malware repositories call a sample's first sighting.
const SIGHTING_COLUMN: &[&str] = &["first seen", "first seen utc", "first submission", "first submission date"];
const DATE_COLUMN: &[&str] = &["date", "timestamp", "datetime", "time", "compiled", "built"];
/// With more other columns than this, it is a table of observations that happens to have ids and dates.
const MOST_OTHER_COLUMNS: usize = 2;

/// Reads a dates file, or gives `None` for a grid with other columns.
pub fn read(grid: &Grid, hints: Hints) -> Result<Option<Dates>, ReadError> {
    let names = [&HASH_COLUMNS[..], &[FILE_COLUMN, NAME_COLUMN]].concat().concat();
    let Some(selection) = grid.select([&names, &[SIGHTING_COLUMN, DATE_COLUMN].concat()]) else { return Ok(None) };
    let hashes = HASH_COLUMNS.iter().filter_map(|names| selection.optional(names)).collect_vec();
    let files = selection.optional(FILE_COLUMN).or(selection.optional(NAME_COLUMN));
    let is_feed = !hashes.is_empty() && selection.optional(SIGHTING_COLUMN).is_some();
    let families = selection.optional(labels::FAMILY).or(selection.optional(&["signature"]).filter(|_| is_feed));
    let understood = hashes.len() + usize::from(files.is_some()) + usize::from(families.is_some());
    if (!is_feed && selection.others() + 1 > understood + MOST_OTHER_COLUMNS) || attribute_table::is_library(grid) {
        return Ok(None);
    }

    let is_comment = |record: &Record<2>| grid.columns[0].cell(record.row).starts_with("# ");
    let records = selection.records().filter(|record| !is_comment(record)).collect_vec();
    let cells = records.iter().map(|record| record.cells[1]).collect_vec();
    let dates = timestamp::parse_column(&cells, hints)
        .map_err(|(index, error)| ReadError::of_date(records[index].line, error))?;
    let mut found = Dates::default();
    for (record, date) in records.iter().zip(dates) {
        let (cell, line) = (|column: &Column| column.cell(record.row).to_owned(), record.line as u32);
        let mut hashes = sample::hashes(hashes.iter().map(|column| column.cell(record.row)));
        let sample = Some(record.cells[0]).filter(|name| !name.is_empty()).or(hashes.first().map(String::as_str));
        let Some(sample) = sample.map(str::to_owned) else {
            date.map_or(Ok(()), |_| Err(ReadError::at_line(record.line, "this date has no sample")))?;
            continue;
        };
        let family = families.map(cell).filter(|family| labels::is_name(family) && !timestamp::is_blank(family));
        found.labels.rows.extend(family.map(|family| Label { sample: sample.clone(), family, line }));
        hashes.retain(|hash| !hash.eq_ignore_ascii_case(&sample));
        let file_name = files.map(cell).filter(|name| !name.is_empty() && *name != sample);
        found.rows.extend(date.map(|date| Dated { sample, date, line, hashes, file_name }));
    }
    match (&found.rows[..], &found.labels.rows[..]) {
        ([], []) => Err(ReadError::Unusable("this dates file has no dates".to_owned())),
        ([], _) => Ok(None),
        _ => Ok(Some(found)),
    }
}
