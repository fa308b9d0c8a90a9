//! Stata's files, with their value labels and missing values.

use std::{collections::BTreeMap, fmt::Display};

use dta::stata::dta::{
    dta_reader::DtaReader, long_string_table::LongStringTable, value::Value, value_label::ValueLabelSet,
    value_label_table::ValueLabelTable,
};
use itertools::Itertools;

use super::builder::{Builder, Row};
use crate::{
    import::ReadError,
    limits,
    table::{Column, Grid},
    unicode,
};

/// Stands for a long string until those are read, after the rows. No other cell holds this character.
const LONG_STRING: char = '\0';

/// Whether a file starts as one of Stata 13 or later does, or one of Stata 8 to 12: a release, a byte order, 1 and 0.
fn is_stata(bytes: &[u8]) -> bool {
    bytes.starts_with(b"<stata_dta>") || matches!(bytes, [113..=115, 1 | 2, 1, 0, ..])
}

fn damaged(cause: impl Display) -> ReadError {
    ReadError::damaged("Stata file", cause)
}

/// Reads a Stata file, or gives `None` for another format.
pub fn read_stata(bytes: &[u8]) -> Result<Option<Grid>, ReadError> {
    if !is_stata(bytes) {
        return Ok(None);
    }
    let header = DtaReader::new().from_reader(bytes).read_header().map_err(damaged)?;
    limits::COLUMNS.check(header.header().variable_count() as usize)?;
    let mut characteristics = header.read_schema().map_err(damaged)?;
    characteristics.skip_to_end().map_err(damaged)?;
    let mut records = characteristics.into_record_reader().map_err(damaged)?;
    let variables = records.schema().variables().to_vec();
    let cells = variables.iter().map(|variable| clean(variable.name())).collect();
    let mut builder = Builder::with_header("", &Row { line: 0, cells }, false)?;
    let (mut line, mut references) = (0, Vec::new());
    while let Some(record) = records.read_record().map_err(damaged)? {
        let cell = |value: &Value| match value {
            Value::Byte(number) => number.present().map(|number| number.to_string()),
            Value::Int(number) => number.present().map(|number| number.to_string()),
            Value::Long(number) => number.present().map(|number| number.to_string()),
            Value::Float(number) => number.present().map(|number| number.to_string()),
            Value::Double(number) => number.present().map(|number| number.to_string()),
            Value::String(text) => Some(clean(text)),
            Value::LongStringRef(reference) => {
                references.push(*reference);
                Some(format!("{LONG_STRING}{}", references.len() - 1))
            }
        };
        line += 1;
        builder.append(line, &record.values().iter().map(cell).map(Option::unwrap_or_default).collect_vec())?;
    }
    let (mut strings, mut labels) = (LongStringTable::for_reading(), ValueLabelTable::new());
    let mut rest = records.into_long_string_reader().map_err(damaged)?;
    rest.read_remaining_into(&mut strings).map_err(damaged)?;
    rest.into_value_label_reader().and_then(|mut rest| rest.read_remaining_into(&mut labels)).map_err(damaged)?;

    let long_string = |cell: &str| {
        let reference = references.get(cell.strip_prefix(LONG_STRING)?.parse::<usize>().ok()?)?;
        Some(strings.get(reference).map(|text| clean(&String::from_utf8_lossy(text.data()))).unwrap_or_default())
    };
    let mut grid = builder.finish();
    for (column, variable) in grid.columns.iter_mut().zip(&variables) {
        match labels.get(variable.value_label_name()).and_then(|set| labelled(column, set)) {
            Some(texts) => respell(column, texts),
            None => {
                let texts = column.values.iter().map(|cell| long_string(cell).unwrap_or_else(|| cell.clone()));
                respell(column, texts.collect());
            }
        }
    }
    Ok(Some(grid))
}

fn clean(text: &str) -> String {
    unicode::composed(text.replace(LONG_STRING, "").trim()).into_owned()
}

/// The label of each of a column's values, if all have one. A scale with labels at its ends alone keeps its numbers.
fn labelled(column: &Column, set: &ValueLabelSet) -> Option<Vec<String>> {
    let labels: BTreeMap<_, _> = set.entries().iter().map(|entry| (entry.value(), entry.label())).collect();
    let label = |cell: &String| match cell.as_str() {
        "" => Some(String::new()),
        number => Some(clean(labels.get(&number.parse().ok()?)?)).filter(|label| !label.is_empty()),
    };
    column.values.iter().map(label).collect()
}

/// Gives each of a column's values a new text. Those that get the same become one.
fn respell(column: &mut Column, texts: Vec<String>) {
    column.values = texts.iter().unique().cloned().collect();
    let places: BTreeMap<_, u32> = column.values.iter().zip(0..).collect();
    let moved = texts.iter().map(|text| places[text]).collect_vec();
    column.cells.iter_mut().for_each(|cell| *cell = moved[*cell as usize]);
}
