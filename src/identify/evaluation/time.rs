//! The library as it stood on a day, asked about all that came later.

use itertools::Itertools;
use jiff::{Timestamp, tz::Offset};
use serde::{Deserialize, Serialize};

use super::metrics::CONFIDENT;
use crate::{
    crew::Piece,
    identify::{
        Settings,
        library::Library,
        memory::{Memory, highest},
        models::{Fitted, Prediction},
    },
};

/// Only the latest of more are kept.
const MOST_CUTS: usize = 10;
/// A cut leaves at least one in so many samples to learn from.
const LEAST_PAST: usize = 10;
/// A library that spans no two new years is cut into so many parts.
const PARTS: usize = 5;

/// The times at which to cut a library with these dates, in order. Each has samples on both sides.
pub(super) fn cuts(dates: impl Iterator<Item = Timestamp>) -> Vec<Timestamp> {
    let dates = dates.sorted_unstable().collect_vec();
    let is_usable = |cut: &Timestamp| LEAST_PAST * dates.partition_point(|date| date < cut) >= dates.len();
    let new_year =
        |date: &Timestamp| Offset::UTC.to_timestamp(Offset::UTC.to_datetime(*date).date().first_of_year().into()).ok();
    let years = dates.iter().filter_map(new_year).dedup().filter(is_usable).tail(MOST_CUTS).collect_vec();
    if years.len() > 1 {
        return years;
    }
    (1..PARTS).filter_map(|part| dates.get(part * dates.len() / PARTS).copied()).dedup().filter(is_usable).collect()
}

/// How the default model did on all the samples after a cut, whether or not their tasks are known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cut {
    /// When the later samples begin.
    pub time: Timestamp,
    /// How many samples it learned from.
    pub earlier: u32,
    /// How many came later.
    pub later: u32,
    /// How many of those are of a family that it had.
    pub known: u32,
    /// How many of the others it marked unfamiliar.
    pub new_unfamiliar: u32,
    /// How many it called familiar, with a family at 0.9 or more.
    pub sure: u32,
    /// How many of those answers were right.
    pub sure_right: u32,
}

impl Cut {
    /// The headers of a table of [`Self::cells`].
    pub const HEADERS: [&str; 7] = [
        "Cut on",
        "Learned from",
        "Later",
        "Of known families",
        "Sure answers right",
        "Known, sure and right",
        "New, and unfamiliar",
    ];
    /// What such a table shows.
    pub const LEGEND: &str =
        "The default model, on all later samples. A sure answer is familiar, with a family at 0.9 or more.";

    /// Its row in a table.
    pub fn cells(&self) -> [String; 7] {
        let of = |part: u32, whole: u32| format!("{part} of {whole}");
        [
            self.time.strftime("%Y-%m-%d").to_string(),
            self.earlier.to_string(),
            self.later.to_string(),
            self.known.to_string(),
            of(self.sure_right, self.sure),
            of(self.sure_right, self.known),
            of(self.new_unfamiliar, self.later - self.known),
        ]
    }
}

/// Measures a [`Cut`].
#[derive(Serialize, Deserialize)]
pub(in crate::identify) struct Hindsight {
    pub(super) time: Timestamp,
    pub(super) earlier: Vec<usize>,
    pub(super) later: Vec<usize>,
}

impl Piece for Hindsight {
    type Common = Library;
    type Output = Cut;

    fn run(self, library: &Library) -> Cut {
        let (earlier, later) = (self.earlier.len() as u32, self.later.len() as u32);
        let mut cut = Cut { time: self.time, earlier, later, ..Cut::default() };
        let memory = Memory::new(library, self.earlier);
        let model = Fitted::new(&memory, &Settings::default());
        for member in self.later {
            let (query, family) = (library.query_of(library.members[member].chunk), library.family_of(member));
            let Prediction { families, is_familiar, .. } = model.predict(&memory, &query);
            let (best, is_familiar) = (highest(&families), is_familiar == Some(true));
            let is_known = memory.family_counts[family] > 0;
            let is_sure = is_familiar && families[best] >= CONFIDENT;
            cut.known += u32::from(is_known);
            cut.new_unfamiliar += u32::from(!is_known && !is_familiar);
            cut.sure += u32::from(is_sure);
            cut.sure_right += u32::from(is_sure && best == family);
        }
        cut
    }
}
