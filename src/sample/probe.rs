//! Counts how many attributes of one program many stored ones have, without spelling those out.

use std::{collections::BTreeMap, ops::Range};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Features, Runs, StoredFeatures, View, stored::Coded};

/// The sizes of two sets, and of what they share.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts {
    /// The size of the probe's set.
    pub ours: u32,
    /// The size of the stored one.
    pub theirs: u32,
    /// How many attributes both have.
    pub shared: u32,
}

impl Counts {
    /// Dice's coefficient of several pairs of sets taken together, unless all are empty.
    pub fn dice(all: impl Iterator<Item = Self>) -> Option<f64> {
        let (mut sizes, mut shared) = (0.0, 0.0);
        for counts in all {
            sizes += f64::from(counts.ours) + f64::from(counts.theirs);
            shared += f64::from(counts.shared);
        }
        (sizes > 0.0).then(|| 2.0 * shared / sizes)
    }
}

/// The [`Counts`] of one view.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ViewCounts {
    /// Of all its attributes.
    pub all: Counts,
    /// Of those that are no library's. The probe's origins decide that for the shared ones.
    pub own: Counts,
}

/// How many of some attributes there are, and how many of those are a program's own.
#[derive(Clone, Copy, Default)]
struct Tally {
    all: u32,
    own: u32,
}

impl Tally {
    fn with(self, is_own: Option<&bool>) -> Self {
        Self { all: self.all + u32::from(is_own.is_some()), own: self.own + u32::from(is_own == Some(&true)) }
    }
}

/// One program's attributes, ready to be looked for.
pub struct Probe<'a> {
    is_own: FxHashMap<&'a [u8], bool>,
    sizes: BTreeMap<View, Tally>,
    /// For each segment of a dictionary that has been met, the probe's attributes before each of its entries.
    running_totals: FxHashMap<u128, Vec<Tally>>,
}

impl<'a> Probe<'a> {
    /// For the attributes of every view of a program.
    pub fn new(features: &'a Features) -> Self {
        let libraries = features.libraries();
        let (mut is_own, mut sizes) = (FxHashMap::default(), BTreeMap::<View, Tally>::new());
        for (&view, attributes) in &features.views {
            let size = sizes.entry(view).or_default();
            for attribute in attributes {
                let own = !libraries.contains_key(attribute.as_str());
                is_own.insert(attribute.as_bytes(), own);
                *size = size.with(Some(&own));
            }
        }
        Self { is_own, sizes, running_totals: FxHashMap::default() }
    }

    /// The counts of each wanted view that both programs have.
    pub fn count(&mut self, stored: &StoredFeatures, is_wanted: fn(View) -> bool) -> Vec<(View, ViewCounts)> {
        let tallies = match stored.coded() {
            Some(mut coded) => {
                coded.numbered.views.retain(|view, _| is_wanted(*view));
                self.tally_numbers(&coded)
            }
            None => self.tally_texts(&stored.unpack_views(is_wanted)),
        };
        let counts = |(view, theirs, shared): (View, Tally, Tally)| {
            let ours = self.sizes[&view];
            let all = Counts { ours: ours.all, theirs: theirs.all, shared: shared.all };
            (
                view,
                ViewCounts {
                    all,
                    own: Counts { ours: ours.own, theirs: theirs.own.max(shared.own), shared: shared.own },
                },
            )
        };
        tallies.into_iter().map(counts).collect()
    }

    /// Each view with its size and with what it shares.
    fn tally_texts(&self, features: &Features) -> Vec<(View, Tally, Tally)> {
        let (libraries, mut tallies) = (features.libraries(), Vec::new());
        for (&view, attributes) in features.views.iter().filter(|(view, _)| self.sizes.contains_key(view)) {
            let (mut size, mut shared) = (Tally::default(), Tally::default());
            for attribute in attributes {
                size = size.with(Some(&!libraries.contains_key(attribute.as_str())));
                shared = shared.with(self.is_own.get(attribute.as_bytes()));
            }
            tallies.push((view, size, shared));
        }
        tallies
    }

    /// The same in time proportional to the runs, once their segments have been met.
    fn tally_numbers(&mut self, coded: &Coded) -> Vec<(View, Tally, Tally)> {
        for segment in coded.attributes.iter() {
            self.running_totals.entry(segment.digest()).or_insert_with(|| {
                let mut totals = vec![Tally::default()];
                for number in segment.numbers() {
                    totals.push(totals[totals.len() - 1].with(self.is_own.get(segment.get(number))));
                }
                totals
            });
        }
        let (segments, totals): (Vec<_>, Vec<_>) =
            coded.attributes.iter().map(|segment| (segment.numbers(), &self.running_totals[&segment.digest()])).unzip();
        let libraries = coded.numbered.origins.values().flat_map(Runs::ranges).sorted_by_key(|range| range.start);
        let libraries = libraries.collect_vec();
        let mut tallies = Vec::new();
        for (&view, runs) in coded.numbered.views.iter().filter(|(view, _)| self.sizes.contains_key(view)) {
            let mut shared = Tally::default();
            for_each_overlap(runs, &segments, |index, overlap| {
                let [before, after] =
                    [overlap.start, overlap.end].map(|number| totals[index][(number - segments[index].start) as usize]);
                shared.all += after.all - before.all;
                shared.own += after.own - before.own;
            });
            let mut size = Tally { all: runs.count(), own: runs.count() };
            for_each_overlap(runs, &libraries, |_, overlap| size.own = size.own.saturating_sub(overlap.len() as u32));
            tallies.push((view, size, shared));
        }
        tallies
    }
}

/// Visits the numbers that some runs have in common with each of some ranges, which are in order.
fn for_each_overlap(runs: &Runs, ranges: &[Range<u32>], mut visit: impl FnMut(usize, Range<u32>)) {
    let mut first = 0;
    for run in runs.ranges() {
        while ranges.get(first).is_some_and(|range| range.end <= run.start) {
            first += 1;
        }
        for (range, index) in ranges[first..].iter().take_while(|range| range.start < run.end).zip(first..) {
            visit(index, range.start.max(run.start)..range.end.min(run.end));
        }
    }
}
