//! A date as far as it is known: to the year, the month, the day or the second.

use std::{fmt, ops::Range};

use jiff::{Timestamp, tz::Offset};
use serde::{Deserialize, Serialize};

const DAY: i64 = 86_400;

/// How much of a date is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Precision {
    /// The time of day or, if that is midnight, the day.
    #[default]
    Full,
    /// The month.
    Month,
    /// The year.
    Year,
}

/// The stretch of time, in UTC, in which something happened. It is stored as `2019`, `2023-01` or an RFC 3339 time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Period {
    /// When it begins.
    pub start: Timestamp,
    /// How long it lasts.
    pub precision: Precision,
}

impl Period {
    /// The seconds since 1970 that it covers.
    pub fn seconds(self) -> Range<i64> {
        let (start, day) = (self.start.as_second(), Offset::UTC.to_datetime(self.start).date());
        let length = match self.precision {
            Precision::Full if start % DAY != 0 => 1,
            Precision::Full => DAY,
            Precision::Month => DAY * i64::from(day.days_in_month()),
            Precision::Year => DAY * i64::from(day.days_in_year()),
        };
        start..start + length
    }

    /// The best single guess, in seconds since 1970.
    pub fn middle(self) -> i64 {
        let Range { start, end } = self.seconds();
        start + (end - start) / 2
    }

    /// Whether it ends before another begins. Periods that overlap have no order.
    pub fn is_before(self, other: Self) -> bool {
        self.seconds().end <= other.seconds().start
    }

    /// As it is displayed, without any time of day.
    pub fn day(self) -> String {
        let form = match self.precision {
            Precision::Full => "%F",
            Precision::Month => "%Y-%m",
            Precision::Year => "%Y",
        };
        self.start.strftime(form).to_string()
    }
}

impl From<Timestamp> for Period {
    fn from(start: Timestamp) -> Self {
        Self { start, precision: Precision::Full }
    }
}

/// For people: as much as is known, and no more.
impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let has_time = self.start.as_second() % DAY != 0;
        if has_time { write!(f, "{}", self.start.strftime("%F %T")) } else { f.write_str(&self.day()) }
    }
}

impl From<Period> for String {
    fn from(period: Period) -> Self {
        if period.precision == Precision::Full { period.start.to_string() } else { period.day() }
    }
}

impl TryFrom<String> for Period {
    type Error = jiff::Error;

    fn try_from(text: String) -> Result<Self, jiff::Error> {
        let (rest, precision) = match text.len() {
            4 => ("-01-01T00:00Z", Precision::Year),
            7 => ("-01T00:00Z", Precision::Month),
            _ => ("", Precision::Full),
        };
        Ok(Self { start: (text + rest).parse()?, precision })
    }
}
