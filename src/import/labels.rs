//! Tables that say something of each sample: its family, or its fold in an evaluation.

use rustc_hash::FxHashMap;

use super::{ReadError, attribute_table};
use crate::{
    sample::{Directory, Label, Labels, Sample, family_of},
    table::Grid,
    unicode::key,
};

/// The headers that a column of sample names goes by.
pub(super) const SAMPLE: &[&str] = &[
    "sample",
    "sample id",
    "sample name",
    "id",
    "sha256",
    "sha256 hash",
    "sha1",
    "md5",
    "hash",
    "file",
    "file name",
    "path",
    "name",
];
/// The headers that a column of families goes by.
pub(super) const FAMILY: &[&str] = &["family", "family name", "malware family"];

/// Reads a labels file, or gives `None` for a grid with other columns.
pub fn read(grid: &Grid) -> Result<Option<Labels>, ReadError> {
    const MOST_OTHER_COLUMNS: usize = 2;
    // `label` alone is the last column of half the tables in machine learning.
    let plain = || grid.select([SAMPLE, &["label"]]).filter(|selection| selection.others() == 0);
    let selection = grid.select([SAMPLE, FAMILY]).or_else(plain);
    let is_labels = selection.is_some_and(|selection| {
        selection.others() <= MOST_OTHER_COLUMNS && selection.records().any(|record| is_name(record.cells[1]))
    });
    if is_labels && !attribute_table::is_library(grid) { read_expected(grid) } else { Ok(None) }
}

/// Whether a cell can name a family. A survey's column "family" holds a count, or yes and no.
pub(super) fn is_name(cell: &str) -> bool {
    attribute_table::presence(cell).is_none() && cell.parse::<f64>().is_err()
}

/// Reads a grid that the user gave as labels, whatever further columns it has.
pub fn read_expected(grid: &Grid) -> Result<Option<Labels>, ReadError> {
    let Some(selection) = grid.select([SAMPLE, FAMILY]).or_else(|| grid.select([SAMPLE, &["label", "class"]])) else {
        return Ok(None);
    };
    let mut seen = FxHashMap::default();
    let mut rows = Vec::new();
    for record in selection.records().filter(|record| !record.cells[1].is_empty()) {
        let [sample, family] = record.cells;
        if sample.is_empty() {
            return Err(ReadError::at_line(record.line, format!("the family \"{family}\" has no sample")));
        }
        match seen.insert(sample, (family, record.line)) {
            Some((earlier, line)) if key(earlier) != key(family) => {
                let cause = format!("\"{sample}\" is \"{family}\" here and \"{earlier}\" on line {line}; keep one");
                return Err(ReadError::at_line(record.line, cause));
            }
            Some(_) => {}
            None => rows.push(Label { sample: sample.into(), family: family.into(), line: record.line as u32 }),
        }
    }
    if rows.is_empty() {
        return Err(ReadError::Unusable("this labels file gives no sample a family".to_owned()));
    }
    Ok(Some(Labels { rows }))
}

/// Each sample's fold, from a table with a column of ids and the named column of folds.
pub fn folds(grid: &Grid, column: &str, samples: &[Sample]) -> Result<Vec<usize>, ReadError> {
    let selection = grid.select([SAMPLE, &[column]]);
    let selection = selection.ok_or_else(|| ReadError::Unusable(format!("this needs the columns id and {column}")))?;
    let directory = Directory::new(samples);
    let (mut numbers, mut folds) = (FxHashMap::default(), vec![None; samples.len()]);
    for record in selection.records().filter(|record| !record.cells[1].is_empty()) {
        let found = directory.find(record.cells[0]).map_err(|error| ReadError::at_line(record.line, error))?;
        let next = numbers.len();
        let fold = *numbers.entry(record.cells[1]).or_insert(next);
        // Records that share an id go together, unless each has a row of its own.
        let own = found.iter().position(|&sample| !matches!(folds[sample], Some((_, true)))).unwrap_or(found.len());
        found[own..].iter().for_each(|&sample| folds[sample] = Some((fold, sample == found[own])));
    }
    let fold_of = |(sample, fold): (&Sample, Option<(usize, bool)>)| match fold {
        None if family_of(sample).is_some() => Err(ReadError::Unusable(format!("\"{}\" has no {column}", sample.id))),
        _ => Ok(fold.map_or(0, |(fold, _)| fold)),
    };
    samples.iter().zip(folds).map(fold_of).collect()
}
