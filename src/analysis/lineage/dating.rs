//! Chooses each version's date.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    period::{Period, Precision},
    sample::Sample,
};

/// Where a date comes from, in order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DateSource {
    /// The user typed it.
    Edit,
    /// A dates file.
    File,
    /// The binary's header.
    Header,
    /// When a report or a record says that it was first seen.
    FirstSeen,
}

impl DateSource {
    /// Its name in words.
    pub fn title(self) -> &'static str {
        match self {
            Self::Edit => "edited",
            Self::File => "dates file",
            Self::Header => "header",
            Self::FirstSeen => "first seen",
        }
    }
}

/// A version's date.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Date {
    /// When, or the start of its month or year.
    pub time: Timestamp,
    /// How much of that is known.
    pub precision: Precision,
    /// Where it comes from.
    pub source: DateSource,
    /// Whether it is a header's, and later than the sample was first seen.
    pub is_after_first_seen: bool,
}

impl Date {
    /// The stretch of time that it stands for.
    pub fn period(&self) -> Period {
        Period { start: self.time, precision: self.precision }
    }

    /// In UTC, and as exactly as it is known.
    pub fn text(&self) -> String {
        self.period().to_string()
    }
}

/// The dates that the user has given, by sample.
#[derive(Default)]
pub(super) struct Given {
    pub edited: BTreeMap<usize, Option<Period>>,
    pub filed: BTreeMap<usize, Period>,
}

impl Given {
    /// The earliest date of the best source among a build's samples.
    pub fn date(&self, samples: &[Sample], members: &[usize]) -> Option<Date> {
        if members.iter().any(|member| self.edited.get(member) == Some(&None)) {
            return None;
        }
        let offers = members.iter().flat_map(|&member| {
            [
                (DateSource::Edit, self.edited.get(&member).copied().flatten()),
                (DateSource::File, self.filed.get(&member).copied()),
                (DateSource::Header, samples[member].built.map(Period::from)),
                (DateSource::FirstSeen, samples[member].first_seen),
            ]
        });
        let (source, period) = offers.filter_map(|(source, period)| Some((source, period?))).min()?;
        let mut sightings = members.iter().filter_map(|&member| samples[member].first_seen);
        let is_after_first_seen = source == DateSource::Header && sightings.any(|seen| seen.is_before(period));
        Some(Date { time: period.start, precision: period.precision, source, is_after_first_seen })
    }
}

/// The date of a version, from those of its builds. It is the middle one of the best source, so that one forged date
/// among three is outvoted.
pub(super) fn of_version(dates: impl Iterator<Item = Date>) -> Option<Date> {
    let mut best = dates.min_set_by_key(|date| date.source);
    best.sort_by_key(Date::period);
    best.get(best.len().saturating_sub(1) / 2).copied()
}
