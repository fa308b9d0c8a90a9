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

/// What [`Calendar::log_likelihood`] finds out about one version.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    /// The nearest dated ancestor, and the one to go by if that date is wrong.
    anchors: [Option<u16>; 2],
    /// The likelihood of the descendants' dates if its own is right, and if it is wrong.
    below: [f64; 2],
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

    /// The log likelihood of all dates, by one pass from the last descendants up. `order` has parents first.
    pub fn log_likelihood(&self, history: &History, order: &[usize], entries: &mut Vec<Entry>) -> f64 {
        if self.0.iter().all(Option::is_none) {
            return 0.0;
        }
        entries.resize(order.len(), Entry::default());
        let rank =
            |anchor: Option<u16>| anchor.and_then(|anchor| self.0[usize::from(anchor)]).map_or(0.0, |rank| rank.mean);
        for &child in order {
            let through = |parent: usize| match self.0[parent] {
                _ if parent == child => [None, None],
                Some(_) => [Some(parent as u16), entries[parent].anchors[0]],
                None => entries[parent].anchors,
            };
            let mut anchors = through(history.first[child]);
            // A merge follows the later of its parents.
            if let Some(other) = history.second[child].map(through).filter(|other| other[0] != anchors[0]) {
                let (later, earlier) =
                    if rank(other[0]) > rank(anchors[0]) { (other, anchors) } else { (anchors, other) };
                anchors = [later[0], if rank(earlier[0]) > rank(later[1]) { earlier[0] } else { later[1] }];
            }
            entries[child] = Entry { anchors, below: [1.0; 2], doubt: [0.0; 2] };
        }

        let rate = ERROR_RATES[history.error_rate];
        let (mut logarithm, mut product) = (0.0, 1.0);
        for &child in order.iter().rev().filter(|&&child| self.0[child].is_some()) {
            let Entry { anchors, below, .. } = entries[child];
            let [anchor, fallback] = anchors.map(|anchor| anchor.map(usize::from));
            let (right, wrong) = ((1.0 - rate) * below[0], rate * below[1] + f64::MIN_POSITIVE);
            let fits = [self.follows(anchor, child), (1.0 - rate) * self.follows(fallback, child) + rate];
            let message = fits.map(|fit| right * fit + wrong);
            entries[child].doubt = message.map(|total| wrong / total);
            product *= anchor.map_or(message[0], |anchor| {
                let [right, wrong] = entries[anchor].below;
                let (right, wrong) = (right * message[0], wrong * message[1]);
                entries[anchor].below = [right / (right + wrong), wrong / (right + wrong)];
                right + wrong
            });
            if !(1e-100..1e100).contains(&product) {
                (logarithm, product) = (logarithm + libm::log(product), 1.0);
            }
        }
        logarithm + libm::log(product)
    }
}

/// The probability that each date is wrong, from the entries of the last [`Calendar::log_likelihood`].
pub(super) fn doubts(order: &[usize], entries: &[Entry]) -> Vec<f64> {
    let mut doubts = vec![0.0; order.len()];
    for (&child, entry) in order.iter().filter_map(|child| Some((child, entries.get(*child)?))) {
        let above = entry.anchors[0].map_or(0.0, |anchor| doubts[usize::from(anchor)]);
        doubts[child] = (1.0 - above) * entry.doubt[0] + above * entry.doubt[1];
    }
    doubts
}
