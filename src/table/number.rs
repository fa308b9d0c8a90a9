//! Numbers as people write them.

use serde::{Deserialize, Serialize};

use crate::unicode;

/// What separates the whole part of a number from its fraction. The other mark may group thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum DecimalMark {
    /// As in 1,234.5.
    Point,
    /// As in 1.234,5.
    Comma,
}

/// A cell's value under each decimal mark. At least one of them reads it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Number {
    point: Option<f64>,
    comma: Option<f64>,
}

impl Number {
    pub fn read(text: &str) -> Option<Self> {
        let text = unicode::usual_width(text);
        let bare = text.trim_matches(|sign: char| "$€£¥%".contains(sign) || sign.is_whitespace());
        let plain: String = bare.chars().map(plain).collect();
        let number = Self { point: parse(&plain, '.', ','), comma: parse(&plain, ',', '.') };
        number.point.or(number.comma).map(|_| number)
    }

    /// The mark that it must have, if only one reads it.
    pub fn mark(self) -> Option<DecimalMark> {
        match (self.point, self.comma) {
            (Some(_), None) => Some(DecimalMark::Point),
            (None, Some(_)) => Some(DecimalMark::Comma),
            _ => None,
        }
    }

    /// Whether the mark changes its value, as it does that of 1,234.
    pub fn is_ambiguous(self) -> bool {
        self.mark().is_none() && self.point != self.comma
    }

    /// Its value, by `mark` if both read it.
    pub fn value(self, mark: DecimalMark) -> f64 {
        let value = match mark {
            DecimalMark::Point => self.point.or(self.comma),
            DecimalMark::Comma => self.comma.or(self.point),
        };
        // Adding zero turns -0 into 0.
        value.expect("one mark reads it") + 0.0
    }
}

/// Typeset characters as ASCII.
fn plain(character: char) -> char {
    match character {
        '−' => '-',
        '\u{a0}' | '\u{2009}' | '\u{202f}' | '\'' | '’' => ' ',
        _ => character,
    }
}

fn parse(text: &str, decimal: char, thousands: char) -> Option<f64> {
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
    let mut groups = whole.trim_start_matches(['-', '+']).split([thousands, ' ']);
    let first = groups.next()?;
    let may_lead = (1..=3).contains(&first.len()) && !first.starts_with('0');
    if !groups.all(|group| may_lead && group.len() == 3 && group.bytes().all(|digit| digit.is_ascii_digit())) {
        return None;
    }
    let mut digits = whole.replace([thousands, ' '], "");
    if text.len() > whole.len() {
        digits = format!("{digits}.{fraction}");
    }
    digits.parse().ok().filter(|number: &f64| number.is_finite())
}
