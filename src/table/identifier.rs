//! Tells the columns that number or name the rows.

use itertools::Itertools;

use super::{Column, DecimalMark, number::Number};
use crate::unicode::fold;

/// What survey tools and registers call a row.
const NAMES: [&str; 8] = ["respondent", "participant", "subject", "patient", "case", "caseid", "record", "seqn"];

/// `id`, `patient_id` or `ResponseId`, or what pandas and readr call an index without a name.
pub(super) fn is_name(name: &str) -> bool {
    let lower = name.to_lowercase();
    let mut words = lower.split(|character: char| !character.is_alphanumeric());
    let is_camel_case =
        ["Id", "ID"].iter().filter_map(|end| name.strip_suffix(end)).any(|stem| stem.ends_with(char::is_lowercase));
    is_camel_case || words.any(|word| word == "id") || ["unnamed: 0", "...1", "rownames"].contains(&lower.as_str())
}

/// Whether more than `few` rows each have their own whole number, and those lie too close for that to be chance.
///
/// Codes for missing cells do not count here, since row 99 is no gap. `rows` ascend, and may repeat.
pub(super) fn is_numbering(column: &Column, rows: &[usize], few: usize) -> bool {
    let cells =
        rows.iter().dedup().map(|&row| column.cells[row] as usize).filter(|&cell| !column.values[cell].is_empty());
    if !cells.clone().all_unique() {
        return false;
    }
    let whole = |cell: usize| {
        Some(Number::read(&column.values[cell])?.value(DecimalMark::Point)).filter(|number| number.fract() == 0.0)
    };
    let Some(numbers) = cells.map(whole).collect::<Option<Vec<f64>>>() else { return false };
    let (count, ends) = (numbers.len() as f64, numbers.iter().minmax().into_option());
    let range = ends.map_or(0.0, |(least, most)| most - least + 1.0);
    // Measurements over that range would have a dozen equal pairs.
    numbers.len() > few
        && (range == count || count * count >= 24.0 * range || NAMES.contains(&fold(&column.name).as_str()))
}
