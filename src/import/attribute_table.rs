//! Samples as a table: `sample,attribute` pairs, or one row a sample with a 0/1 column for each attribute.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{
    ReadError,
    labels::{FAMILY, SAMPLE, is_name},
    timestamp::{self, Hints},
};
use crate::{
    limits,
    sample::{self, Sample, SampleFormat, vocabulary::Lists},
    table::{Column, Grid},
    unicode::fold,
};

const ATTRIBUTE: &[&str] = &["attribute", "feature"];
const FIRST_SEEN: &[&str] = &["first seen", "date"];

/// Reads a table of samples, or gives `None` for one that may be a table of observations.
pub fn read(grid: &Grid, hints: Hints) -> Result<Option<Vec<Sample>>, ReadError> {
    if is_library(grid) { read_expected(grid, hints) } else { Ok(None) }
}

/// Whether a grid can only hold samples. A survey has an id and 0/1 columns too, so a wide table needs one more sign:
/// named families, hashes for ids, or headers such as `mutex:abc`.
pub(super) fn is_library(grid: &Grid) -> bool {
    if let Some(pairs) = grid.select([SAMPLE, ATTRIBUTE]) {
        return pairs.others() == [FAMILY, FIRST_SEEN].iter().filter_map(|names| pairs.optional(names)).count();
    }
    let Some((ids, attributes)) = wide_columns(grid) else { return false };
    let count_odd = |column: &&&Column| column.values.iter().any(|value| presence(value).is_none());
    let prefixed = attributes.iter().filter(|column| column.name.contains(':') && !column.name.contains(": "));
    attributes.iter().filter(count_odd).count() * 10 <= attributes.len()
        && attributes.len() * 2 + 3 >= grid.columns.len()
        && (grid.column(FAMILY).is_some_and(|families| families.values.iter().any(|value| is_name(value)))
            || !sample::hashes(ids.values.first()).is_empty()
            || prefixed.count() * 2 > attributes.len())
}

/// Reads a grid that the user gave as samples, or gives `None` if it has no column of ids.
pub fn read_expected(grid: &Grid, hints: Hints) -> Result<Option<Vec<Sample>>, ReadError> {
    // Each sample's id, its rows and its attributes.
    let mut found: Vec<(&str, Vec<usize>, Vec<&str>)> = Vec::new();
    let (families, dates);
    if let Some(pairs) = grid.select([SAMPLE, ATTRIBUTE]) {
        (families, dates) = (pairs.optional(FAMILY), pairs.optional(FIRST_SEEN));
        let mut positions = FxHashMap::default();
        for record in pairs.records() {
            let [id, attribute] = record.cells;
            let position = *positions.entry(id).or_insert(found.len());
            if position == found.len() {
                found.push((id, Vec::new(), Vec::new()));
            }
            found[position].1.push(record.row);
            found[position].2.push(attribute);
        }
    } else if let Some((ids, attributes)) = wide_columns(grid) {
        (families, dates) = (grid.column(FAMILY), grid.column(FIRST_SEEN));
        if let Some(line) = grid.short_line {
            return Err(ReadError::at_line(line as usize, "this row has fewer cells than the header"));
        }
        found = (0..grid.rows()).map(|row| (ids.cell(row), vec![row], Vec::new())).collect();
        for column in attributes {
            let states = column.values.iter().map(|value| presence(value)).collect_vec();
            for (row, &cell) in column.cells.iter().enumerate() {
                let cause = || format!("\"{}\" is \"{}\", where 0 or 1 is expected", column.name, column.cell(row));
                if states[cell as usize].ok_or_else(|| ReadError::at_line(grid.line(row), cause()))? {
                    found[row].2.push(&column.name);
                }
            }
        }
    } else {
        return Ok(None);
    }
    limits::LIBRARY_SAMPLES.check(found.len())?;
    if found.iter().all(|(.., attributes)| attributes.iter().all(|attribute| attribute.is_empty())) {
        return Err(ReadError::Unusable("this table of samples lists no attribute".to_owned()));
    }

    let (mut samples, mut first_seen, mut lists) = (Vec::new(), Vec::new(), Lists::default());
    for (id, rows, attributes) in &found {
        if id.is_empty() {
            return Err(ReadError::at_line(grid.line(rows[0]), "this row names no sample"));
        }
        attributes.iter().for_each(|&attribute| _ = lists.add(attribute, || Some(attribute.into())));
        let mut sample = Sample::new(SampleFormat::AttributeTable, &lists.finish());
        (sample.name, sample.hashes) = ((*id).to_owned(), sample::hashes([id]));
        sample.family = one_value(grid, families, rows)?.map(str::to_owned);
        first_seen.push(one_value(grid, dates, rows)?.unwrap_or_default());
        samples.push(sample);
    }
    let dates = timestamp::parse_column(&first_seen, hints)
        .map_err(|(index, error)| ReadError::of_date(grid.line(found[index].1[0]), error))?;
    samples.iter_mut().zip(dates).for_each(|(sample, date)| sample.first_seen = date);
    Ok(Some(samples))
}

/// The column of ids and the columns of attributes.
fn wide_columns(grid: &Grid) -> Option<(&Column, Vec<&Column>)> {
    let ids = SAMPLE.iter().find_map(|name| grid.column(&[name]))?;
    let described = [SAMPLE, FAMILY, FIRST_SEEN].concat().into_iter().map(fold).collect_vec();
    let is_remarks = |column: &Column| {
        column.values.iter().any(|value| is_name(value))
            && column.values.iter().all(|value| value.is_empty() || is_name(value))
    };
    let attributes = grid.columns.iter().filter(|column| !column.name.is_empty() && !is_remarks(column));
    let attributes = attributes.filter(|column| !described.contains(&fold(&column.name))).collect_vec();
    (!attributes.is_empty()).then_some((ids, attributes))
}

/// Whether a cell says that the sample has the attribute, or `None` if it says neither.
pub(super) fn presence(cell: &str) -> Option<bool> {
    match cell.to_lowercase().as_str() {
        "true" | "yes" => Some(true),
        "" | "false" | "no" => Some(false),
        number => number
            .replace(',', ".")
            .parse()
            .ok()
            .filter(|number| [0.0, 1.0].contains(number))
            .map(|number: f64| number > 0.0),
    }
}

/// What all the rows of one sample say in a column, leaving out those that are empty there.
fn one_value<'a>(grid: &Grid, column: Option<&'a Column>, rows: &[usize]) -> Result<Option<&'a str>, ReadError> {
    let Some(column) = column else { return Ok(None) };
    let mut cells = rows.iter().map(|&row| (row, column.cell(row))).filter(|(_, cell)| !cell.is_empty());
    let first = cells.next().map(|(_, cell)| cell);
    match (first, cells.find(|(_, cell)| first.is_some_and(|first| !first.eq_ignore_ascii_case(cell)))) {
        (Some(first), Some((row, other))) => {
            Err(ReadError::at_line(grid.line(row), format!("this sample has \"{other}\" here and \"{first}\" above")))
        }
        _ => Ok(first),
    }
}
