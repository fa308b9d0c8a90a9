//! What a protocol tests, and what it keeps from the models meanwhile.

use std::ops::RangeInclusive;

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Error, Protocol, folds,
    time::{self, Hindsight},
};
use crate::{identify::Index, period::Period};

/// Leave-one-out fits what is costly once for each of so many blocks.
const BLOCKS: usize = 10;

/// The members that one fit of the models goes without.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Split {
    /// The members to test, in rising order.
    pub left_out: Vec<usize>,
    /// Those that are neither tested nor learned from, in rising order.
    pub withheld: Vec<usize>,
    /// Whether each is tested with the others back in memory. What is costly to fit is still fitted without them all.
    pub one_by_one: bool,
}

impl Split {
    pub fn of(left_out: Vec<usize>) -> Self {
        Self { left_out, ..Self::default() }
    }
}

/// A protocol, applied to a library.
pub(super) struct Design {
    /// The members of each fold.
    pub folds: Vec<Vec<usize>>,
    /// Between them, they test each of those once.
    pub splits: Vec<Split>,
    /// Whether any of the folds may be learned from, as a learning curve needs.
    pub allows_curve: bool,
    pub hindsights: Vec<Hindsight>,
}

impl Design {
    /// `given_folds` is as for [`super::evaluate`].
    pub fn new(protocol: Protocol, index: &Index, given_folds: Option<&[usize]>) -> Result<Self, Error> {
        let library = &*index.library;
        let too_small = Error::TooSmall(protocol.title(), protocol.unit());
        let members = 0..index.len();
        let labels = match (protocol, given_folds) {
            (Protocol::Time, _) => return Self::in_time(index).ok_or(too_small),
            _ if library.chunks.iter().all(|chunk| chunk.task_set.is_none()) => return Err(Error::NoTasks),
            (_, Some(folds)) => index.entries.iter().map(|entry| folds[entry.position]).collect(),
            (Protocol::LeaveOneOut, None) => members.collect(),
            (Protocol::LeaveFamilyOut, None) => members.map(|member| library.family_of(member)).collect(),
            (Protocol::Folds, None) => members.map(|member| member % folds::FOLDS).collect(),
            (Protocol::Grouped, None) => folds::grouped(library),
        };
        let folds = Some(folds::groups(&labels)).filter(|folds| folds.len() >= 2).ok_or(too_small)?;
        let splits = if protocol == Protocol::LeaveOneOut {
            folds::blocks(&folds, BLOCKS).into_iter().map(|it| Split { one_by_one: true, ..Split::of(it) }).collect()
        } else {
            folds.iter().cloned().map(Split::of).collect()
        };
        Ok(Self { folds, splits, allows_curve: true, hindsights: Vec::new() })
    }

    /// Nothing, if the dates allow no cut.
    fn in_time(index: &Index) -> Option<Self> {
        let cuts = time::cuts(index.entries.iter().filter_map(|entry| Some(entry.first_seen?.start)));
        // A member's age is the number of cuts up to its date, and one more than all if it has none.
        let (last, undated) = (cuts.len(), cuts.len() + 1);
        let age = |date: Period| cuts.partition_point(|cut| *cut <= date.start);
        let ages = index.entries.iter().map(|entry| entry.first_seen.map_or(undated, age)).collect_vec();
        let within = |wanted: RangeInclusive<usize>| ages.iter().positions(|age| wanted.contains(age)).collect_vec();
        let split = |age: usize| Split { withheld: within(age + 1..=undated), ..Split::of(within(age..=age)) };
        let hindsight = |(age, &time): (usize, &Timestamp)| Hindsight {
            time,
            earlier: within(0..=age),
            later: within(age + 1..=last),
        };
        (last > 0).then(|| Self {
            folds: (1..=last).map(|age| within(age..=age)).collect(),
            splits: (1..=last).map(split).collect(),
            allows_curve: false,
            hindsights: cuts.iter().enumerate().map(hindsight).collect(),
        })
    }
}
