//! What the text of one cell means.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{DecimalMark, number::Number};
use crate::unicode;

/// How R, pandas, SAS, Weka, Tetrad and spreadsheets write a missing value, in lower case.
const MISSING_MARKS: [&str; 17] = [
    "", "na", "n/a", "n.a.", "<na>", "nan", "nat", ".", "?", "*", "#n/a", "#div/0!", "#value!", "#ref!", "#name?",
    "#num!", "#null!",
];

/// Real states among words, and missing values among measurements.
const MISSING_NUMBERS: [&str; 6] = ["-", "--", "–", "—", "none", "null"];

/// What a form puts in a box that is ticked, in lower case.
const TICKS: [&str; 6] = ["x", "✓", "✔", "☑", "checked", "selected"];
/// These are answers too, beside which a few empty cells are gaps. pandas writes 1 as 1.0 in a column with gaps.
const AFFIRMATIONS: [&str; 8] = ["y", "yes", "true", "1", "1.0", "1,0", "1.00", "1,00"];

/// Whether a column's one value is a tick, given the share of its cells that are empty.
pub(super) fn is_tick(text: &str, empty_share: f64) -> bool {
    let is = |mark: &&str| text.eq_ignore_ascii_case(mark);
    TICKS.iter().any(is) || (empty_share > 0.25 && AFFIRMATIONS.iter().any(is))
}

pub(super) fn is_missing_mark(text: &str) -> bool {
    MISSING_MARKS.iter().any(|mark| text.eq_ignore_ascii_case(mark))
}

pub(super) fn is_null(text: &str) -> bool {
    text.eq_ignore_ascii_case("null")
}

/// Whether a column's different texts have `NULL` as a database writes it, or in any case among numbers.
pub(super) fn shows_null_as_missing(texts: &[String]) -> bool {
    let are_numbers = || 2 * texts.iter().filter(|text| Number::read(text).is_some()).count() > texts.len();
    texts.iter().any(|text| text == "NULL" || (is_null(text) && are_numbers()))
}

pub(super) fn is_missing_number(text: &str) -> bool {
    MISSING_NUMBERS.iter().any(|mark| text.eq_ignore_ascii_case(mark))
}

/// The same for every spelling of one state.
pub(super) fn key(text: &str, match_case: bool) -> String {
    let spaced = unicode::composed(unicode::usual_width(text)).split_whitespace().join(" ");
    // In the genotypes `AA`, `Aa` and `aa`, the case is the meaning.
    let is_genotype = matches!(text.as_bytes(), [first, second] if first.eq_ignore_ascii_case(second));
    if match_case || is_genotype { spaced } else { spaced.to_lowercase() }
}

/// Values that the user typed, to be found among cells in any spelling.
pub(super) struct Codes {
    keys: BTreeSet<String>,
    numbers: Vec<f64>,
    match_case: bool,
}

impl Codes {
    pub fn new(codes: impl IntoIterator<Item = impl AsRef<str>>, match_case: bool) -> Self {
        let (mut keys, mut numbers) = (BTreeSet::new(), Vec::new());
        for code in codes {
            keys.insert(key(code.as_ref(), match_case));
            numbers.extend(Number::read(code.as_ref()).map(|number| number.value(DecimalMark::Point)));
        }
        Self { keys, numbers, match_case }
    }

    /// Whether a cell, with the number that it is if it is one, is among them.
    pub fn contains(&self, text: &str, number: Option<Number>) -> bool {
        (!self.keys.is_empty() && self.keys.contains(&key(text, self.match_case)))
            || number.is_some_and(|number| self.numbers.contains(&number.value(DecimalMark::Point)))
    }
}
