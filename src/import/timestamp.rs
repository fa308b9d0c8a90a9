//! Dates as people and programs write them. A time without a zone is taken as UTC.
//!
//! A date parser gives one instant. A column needs every day that each cell could mean, and how precise it is.

use std::sync::LazyLock;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp, civil::DateTime, tz::Offset};
use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use crate::period::{Period, Precision};

/// Why a text is not a date.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum DateError {
    /// It is in no known form, or names a day that does not exist.
    #[error("\"{0}\" is not a date; write it as 2024-03-31, 2024-03-31T14:30:00Z, 2024-03 or 2024")]
    Unreadable(String),
    /// Nothing tells the order of its numbers. Holds the days that it could mean too.
    #[error("\"{0}\" is ambiguous, as it could be {days}; write dates as 2024-03-31", days = .1.join(" or "))]
    Ambiguous(String, Vec<String>),
    /// No one order fits its whole column.
    #[error("\"{0}\" has its numbers in another order than the dates above it; write them all as 2024-03-31")]
    Mixed(String),
    /// No program can be from then.
    #[error("\"{0}\" is {1}, so no sample is from then")]
    Impossible(String, &'static str),
}

/// The order of the numbers in a date such as `03/04/05`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Order {
    /// Day, month, year
    Dmy,
    /// Month, day, year
    Mdy,
    /// Year, month, day
    Ymd,
}

impl Order {
    /// Every order.
    pub const ALL: [Self; 3] = [Self::Dmy, Self::Mdy, Self::Ymd];

    /// Its name in words.
    pub fn title(self) -> &'static str {
        match self {
            Self::Dmy => "Day, month, year",
            Self::Mdy => "Month, day, year",
            Self::Ymd => "Year, month, day",
        }
    }
}

/// What settles the order of a column's dates where they do not.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hints {
    /// The order that the user stated.
    pub order: Option<Order>,
    /// The present, after which no year that is written first can lie.
    pub now: Option<Timestamp>,
}

/// Reads one date. `03/04/2024` is refused, as only its neighbours could tell what it means.
pub fn parse(text: &str) -> Result<Period, DateError> {
    let dates = parse_column(&[text], Hints::default()).map_err(|(_, error)| error)?;
    dates[0].ok_or_else(|| DateError::Unreadable(text.to_owned()))
}

/// Reads the date that a user typed for a sample, or gives `None` for an empty one. One that no program can have is a
/// slip of the hand.
pub fn parse_typed(text: &str, now: Timestamp) -> Result<Option<Period>, DateError> {
    let date = parse_column(&[text], Hints { order: None, now: Some(now) }).map_err(|(_, error)| error)?[0];
    let impossible = |why| Err(DateError::Impossible(text.trim().to_owned(), why));
    match date {
        // It is already tomorrow east of UTC.
        Some(date) if date.start.duration_since(now) > SignedDuration::from_hours(24) => impossible("in the future"),
        Some(date) if year_of(date.start) < 1950 => impossible("before 1950"),
        _ => Ok(date),
    }
}

/// Reads a column of dates, in which one `31/03/2024` settles that the day comes first in all. An empty cell, or one
/// such as `unknown`, gives `None`. An error comes with the index of its cell.
pub fn parse_column(cells: &[&str], hints: Hints) -> Result<Vec<Option<Period>>, (usize, DateError)> {
    let text = |index: usize| cells[index].trim().to_owned();
    let (mut orders, mut readings) = (Order::ALL.map(|order| order as usize).to_vec(), Vec::new());
    for (index, cell) in cells.iter().enumerate() {
        let reading = read(&cell.trim().to_lowercase()).unwrap_or_default();
        if reading.iter().any(Option::is_some) {
            orders.retain(|&order| reading[order].is_some());
        } else if !is_blank(cell) {
            return Err((index, DateError::Unreadable(text(index))));
        }
        if orders.is_empty() {
            return Err((index, DateError::Mixed(text(index))));
        }
        readings.push(reading);
    }

    let unsettled = |orders: &[usize]| {
        readings.iter().positions(|reading| !orders.iter().map(|&order| reading[order]).all_equal()).collect_vec()
    };
    let doubtful = unsettled(&orders);
    let is_past = |date: Period| hints.now.is_none_or(|now| year_of(date.start) <= year_of(now));
    let preferences: [&dyn Fn(usize) -> bool; 3] = [
        &|order| hints.order.is_some_and(|stated| stated as usize == order),
        // Few write a year of two digits first, so `31/03/24` is not a day in 2031.
        &|order| {
            order != Order::Ymd as usize || doubtful.iter().filter_map(|&index| readings[index][order]).all(is_past)
        },
        // Those who write dots between the numbers put the day first.
        &|order| order == Order::Dmy as usize && doubtful.iter().all(|&index| DOTTED.is_match(cells[index].trim())),
    ];
    for is_preferred in preferences {
        if orders.iter().any(|&order| is_preferred(order)) {
            orders.retain(|&order| is_preferred(order));
        }
    }
    if let Some(&index) = unsettled(&orders).first() {
        let days = orders.iter().filter_map(|&order| readings[index][order]).map(Period::day).sorted().dedup();
        return Err((index, DateError::Ambiguous(text(index), days.collect())));
    }
    Ok(readings.into_iter().map(|reading| reading[orders[0]]).collect())
}

/// Whether a cell says that its value is not known.
pub(super) fn is_blank(cell: &str) -> bool {
    BLANKS.iter().any(|blank| blank.eq_ignore_ascii_case(cell.trim()))
}

fn year_of(time: Timestamp) -> i16 {
    Offset::UTC.to_datetime(time).year()
}

const BLANKS: [&str; 11] = ["", "-", "?", "0", "na", "n/a", "#n/a", "nan", "none", "null", "unknown"];
const MONTHS: &str = "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static DOTTED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\d\d?\. ?\d\d?\. ?\d{4}"));
static COMPACT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^((?:19|20)\d\d)(\d\d)(\d\d)(?:[t _-]?(\d\d)(\d\d)(\d\d)(.*))?$"));
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?:^|[t\s_,])(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?m\.?)?",
        r"\s*(?:z|utc|gmt)?\s*(?:([+-])(\d\d):?(\d\d)?)?"
    ))
});
static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\d+)(?:st|nd|rd|th)?|[^\d\s,./()-]+"));

/// What a text means in each [`Order`].
fn read(text: &str) -> Option<[Option<Period>; 3]> {
    if let Some(parts) = COMPACT.captures(text) {
        let part = |index| parts.get(index).map_or("00", |found| found.as_str());
        let zone = parts.get(7).map_or("", |found| found.as_str());
        return read(&format!("{}-{}-{} {}:{}:{}{zone}", part(1), part(2), part(3), part(4), part(5), part(6)));
    }
    if let Some(digits) = text.strip_prefix("0x") {
        let time = Timestamp::from_second(u32::from_str_radix(digits, 16).ok()?.into()).ok()?;
        return Some([Some(time.into()); 3]);
    }
    if let Some(time) = text.parse().ok().and_then(from_number) {
        return Some([Some(time.into()); 3]);
    }
    let (mut clock, mut east, mut rest) = ([0; 3], 0, text.to_owned());
    if let Some(time) = TIME.captures(text) {
        let number = |index| time.get(index).and_then(|found| found.as_str().parse::<i8>().ok()).unwrap_or(0);
        let hour = match time.get(4).map(|half| half.as_str()) {
            Some("a") => number(1) % 12,
            Some(_) => number(1) % 12 + 12,
            None => number(1),
        };
        clock = [hour, number(2), number(3)];
        let sign = if time.get(5).is_some_and(|sign| sign.as_str() == "-") { -1 } else { 1 };
        east = sign * (i64::from(number(6)) * 60 + i64::from(number(7)));
        rest.replace_range(time.get(0)?.range(), " ");
    }
    let (numbers, named_month) = tokens(&rest)?;
    Some(Order::ALL.map(|order| {
        let ([year, month, day], precision) = arrange(&numbers, named_month, order)?;
        // A time of day needs a day.
        if precision != Precision::Full && rest != text {
            return None;
        }
        let local = DateTime::new(year, month.try_into().ok()?, day.try_into().ok()?, clock[0], clock[1], clock[2], 0);
        let start = Offset::UTC.to_timestamp(local.ok()?).ok()?.checked_sub(SignedDuration::from_mins(east)).ok()?;
        Some(Period { start, precision })
    }))
}

/// The ranges do not overlap, so the size of a number tells its unit.
fn from_number(number: f64) -> Option<Timestamp> {
    const SPREADSHEET_DAYS_TO_1970: f64 = 25_569.0;
    let seconds = match number {
        SPREADSHEET_DAYS_TO_1970..80_000.0 => ((number - SPREADSHEET_DAYS_TO_1970) * 86_400.0).round(),
        1e8..1e10 => number,
        1e11..1e13 => number / 1e3,
        _ => return None,
    };
    Timestamp::from_second(seconds as i64).ok()
}

/// A number, and how many digits it was written with.
type Number = (i16, usize);

/// The numbers of a day, and its month if that is a word.
fn tokens(text: &str) -> Option<(Vec<Number>, Option<i16>)> {
    let (mut numbers, mut named_month) = (Vec::new(), None);
    for token in TOKEN.captures_iter(text) {
        let word = &token[0];
        let among = |names: &str| names.split(' ').position(|name| word.len() >= 3 && name.starts_with(word));
        if let Some(digits) = token.get(1) {
            numbers.push((digits.as_str().parse::<i16>().ok()?, digits.len()));
        } else if let Some(month) = among(MONTHS) {
            named_month = Some(month as i16 + 1);
        } else if among(WEEKDAYS).is_none() && !matches!(word, "at" | "of" | "utc" | "gmt" | "z") {
            return None;
        }
    }
    Some((numbers, named_month))
}

/// The year, the month and the day.
fn arrange(numbers: &[Number], named_month: Option<i16>, order: Order) -> Option<([i16; 3], Precision)> {
    let year = |(number, digits)| match digits {
        4 => Some(number),
        2 => Some(number + if number < 70 { 2000 } else { 1900 }),
        _ => None,
    };
    match (named_month, numbers, order) {
        (None, &[(year @ 1970..2100, 4)], _) => Some(([year, 1, 1], Precision::Year)),
        (Some(month), &[(year, 4)], _) | (None, &[(year, 4), (month, 2)] | &[(month, 1..=2), (year, 4)], _) => {
            Some(([year, month, 1], Precision::Month))
        }
        (Some(month), &[(year, 4), (day, _)], _) | (None, &[(year, 4), (month, _), (day, _)], _) => {
            Some(([year, month, day], Precision::Full))
        }
        (Some(month), &[(day, _), written], _)
        | (None, &[(day, _), (month, _), written], Order::Dmy)
        | (None, &[(month, _), (day, _), written], Order::Mdy)
        | (None, &[written, (month, _), (day, _)], Order::Ymd) => Some(([year(written)?, month, day], Precision::Full)),
        _ => None,
    }
}
