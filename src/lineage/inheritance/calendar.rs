//! The order prior: how likely the dates are under a history, summed over which of them are wrong.
//!
//! A right date follows that of the nearest dated ancestor, and mostly closely. A wrong one is drawn at random. So a
//! forged date costs one unlikely event, however many pairs it puts out of order.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::history::History;
use crate::{lineage::Case, period::Period};

/// The shares of wrong dates that a collection may have, each as likely as the next.
pub(super) const ERROR_RATES: [f64; 4] = [0.001, 0.01, 0.06, 0.24];

/// A date among those of its family. Only their order counts, so no unit of time is assumed.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Rank {
    /// The first of the seconds that it covers, and the one after the last.
    span: [i64; 2],
    /// The mean rank of the dates within those.
    mean: f64,
    /// How many those are.
    ties: f64,
    /// Makes [`Calendar::follows`] average one over the family's ranks.
    scale: f64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Calendar(Vec<Option<Rank>>);

/// One version's part in the likelihood of the dates, which is the sum of all `term`s.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    /// The nearest dated ancestor, and the one to go by if that date is wrong.
    pub anchors: [Option<u16>; 2],
    /// How much likelier the descendants' dates are if its own is wrong, as a log. It sums their `message`s.
    pub below: f64,
    /// The same for its own date and theirs, if its anchor's is wrong.
    pub message: f64,
    pub term: f64,
    /// The probability that its date is wrong, if its anchor's is right and if that is wrong.
    doubt: [f64; 2],
}

impl Calendar {
    pub fn new(case: &Case) -> Self {
        let mut ranks = vec![None; case.dates.len()];
        for family in &case.families {
            let dates =
                family.iter().filter_map(|&version| case.dates[version]).map(Period::middle).sorted().collect_vec();
            let scale = dates.len() as f64 / (1..=dates.len()).map(|gap| 1.0 / gap as f64).sum::<f64>();
            // Dates that are all equal say nothing.
            for &version in family.iter().filter(|_| dates.first() != dates.last()) {
                ranks[version] = case.dates[version].map(|date| {
                    let span = [date.seconds().start, date.seconds().end];
                    let [low, high] = span.map(|second| dates.partition_point(|&other| other < second));
                    Rank { span, mean: (low + high) as f64 / 2.0, ties: (high - low) as f64, scale }
                });
            }
        }
        Self(ranks)
    }

    /// How much likelier the child's date is as a right one after the ancestor's than as a random one.
    fn follows(&self, ancestor: Option<usize>, child: usize) -> f64 {
        let (Some(earlier), Some(later)) = (ancestor.and_then(|ancestor| self.0[ancestor]), self.0[child]) else {
            return 1.0;
        };
        if earlier.span[1] <= later.span[0] {
            later.scale / (later.mean - earlier.mean)
        } else if later.span[1] <= earlier.span[0] {
            0.0
        } else {
            // Dates that overlap, such as a year and a day in it, may be in either order.
            later.scale / (later.ties.max(earlier.ties) / 2.0)
        }
    }

    /// About what the dates add to the score of one edge, whatever the rest of the history.
    pub fn guess(&self, parent: usize, child: usize) -> f64 {
        // Either end may be wrong.
        let rate = 2.0 * ERROR_RATES[2];
        if parent == child { 0.0 } else { libm::log((1.0 - rate) * self.follows(Some(parent), child) + rate) }
    }

    /// Whether there is no date to explain.
    pub fn is_empty(&self) -> bool {
        self.0.iter().all(Option::is_none)
    }

    /// Whether a version has a date that counts.
    pub fn is_dated(&self, version: usize) -> bool {
        self.0[version].is_some()
    }

    /// A version's anchors, from those of its parents.
    pub fn anchors(&self, history: &History, child: usize, entries: &[Entry]) -> [Option<u16>; 2] {
        let rank =
            |anchor: Option<u16>| anchor.and_then(|anchor| self.0[usize::from(anchor)]).map_or(0.0, |rank| rank.mean);
        let through = |parent: usize| match self.0[parent] {
            _ if parent == child => [None, None],
            Some(_) => [Some(parent as u16), entries[parent].anchors[0]],
            None => entries[parent].anchors,
        };
        let anchors = through(history.first[child]);
        // A merge follows the later of its parents.
        let Some(other) = history.second[child].map(through).filter(|other| other[0] != anchors[0]) else {
            return anchors;
        };
        let (later, earlier) = if rank(other[0]) > rank(anchors[0]) { (other, anchors) } else { (anchors, other) };
        [later[0], if rank(earlier[0]) > rank(later[1]) { earlier[0] } else { later[1] }]
    }

    /// A dated version's entry, from its `anchors` and `below`.
    pub fn weigh(&self, version: usize, Entry { anchors, below, .. }: Entry, error_rate: usize) -> Entry {
        let (rate, [anchor, fallback]) = (ERROR_RATES[error_rate], anchors.map(|anchor| anchor.map(usize::from)));
        // Both cases are divided by the likelier, so that neither overflows.
        let lesser = if below == 0.0 { 1.0 } else { libm::exp(-below.abs()) };
        let (right, wrong) = if below > 0.0 { (lesser, 1.0) } else { (1.0, lesser) };
        let (right, wrong) = ((1.0 - rate) * right, rate * wrong + f64::MIN_POSITIVE);
        let fits = [self.follows(anchor, version), (1.0 - rate) * self.follows(fallback, version) + rate];
        let totals = fits.map(|fit| right * fit + wrong);
        let logs = totals.map(libm::log);
        Entry {
            anchors,
            below,
            message: logs[1] - logs[0],
            term: below.max(0.0) + logs[0],
            doubt: totals.map(|total| wrong / total),
        }
    }

    /// Every entry, by one pass from the last descendants up. `order` has parents first.
    pub fn entries(&self, history: &History, order: &[usize]) -> Vec<Entry> {
        let mut entries = vec![Entry::default(); order.len()];
        order.iter().for_each(|&child| entries[child].anchors = self.anchors(history, child, &entries));
        for &child in order.iter().rev().filter(|&&child| self.is_dated(child)) {
            entries[child] = self.weigh(child, entries[child], history.error_rate);
            if let Some(anchor) = entries[child].anchors[0] {
                entries[usize::from(anchor)].below += entries[child].message;
            }
        }
        entries
    }
}

/// The probability that each date is wrong.
pub(super) fn doubts(order: &[usize], entries: &[Entry]) -> Vec<f64> {
    let mut doubts = vec![0.0; order.len()];
    for (&child, entry) in order.iter().filter_map(|child| Some((child, entries.get(*child)?))) {
        let above = entry.anchors[0].map_or(0.0, |anchor| doubts[usize::from(anchor)]);
        doubts[child] = (1.0 - above) * entry.doubt[0] + above * entry.doubt[1];
    }
    doubts
}
