//! How many attributes each pair of versions has in common.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::sets::{Numbers, Sets, Sparse};
use crate::{
    crew::Crew,
    sample::{
        Features, Readers, View, readers,
        vocabulary::{Kind, prefix_of},
    },
};

/// Which of a view's attributes a channel counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Grain {
    /// Those that tell how alike two programs are.
    Plain,
    /// Exact blocks. A change of one register alters them, so they would drown those that are told by mnemonics alone.
    Exact,
    /// Each string that is passed with a number, and its least number. The distance of two programs counts the strings
    /// that both pass, with different numbers. A call that one compiler has merged or left out is thus no difference.
    Values,
    /// Those that do not come and go with the platform or the compiler, in a family that has several.
    Portable,
}

pub(super) const VALUES: (View, Grain) = (View::Arguments, Grain::Values);

/// The sets of every view.
#[derive(Clone, Default)]
pub(super) struct Catalogue {
    pub sets: BTreeMap<(View, Grain), Sets>,
    /// For each number of [`Grain::Values`], that of its string.
    keys: Vec<u32>,
}

/// Fills a [`Catalogue`].
#[derive(Default)]
pub(super) struct Indexer {
    numbers: BTreeMap<(View, Grain), Numbers>,
    keys: Numbers,
    pub catalogue: Catalogue,
}

impl Indexer {
    pub fn add(&mut self, version: usize, features: &Features) {
        for (&view, attributes) in &features.views {
            let attributes = attributes.iter().map(String::as_str);
            if view == View::Arguments {
                self.add_values(version, attributes);
                continue;
            }
            let (exact, plain): (Vec<_>, Vec<_>) =
                attributes.partition(|it| prefix_of(it) == Kind::ExactBlock.prefix());
            for (grain, attributes) in [(Grain::Plain, plain), (Grain::Exact, exact)] {
                if grain == Grain::Plain || !attributes.is_empty() {
                    let set = self.numbers.entry((view, grain)).or_default().of(attributes);
                    self.catalogue.sets.entry((view, grain)).or_default().members.insert(version, set);
                }
            }
        }
    }

    fn add_values<'a>(&mut self, version: usize, arguments: impl Iterator<Item = &'a str>) {
        let pairs = arguments.filter_map(|pair| pair.rsplit_once(',').map(|(key, number)| (key, number.len(), pair)));
        let (numbers, keys) = (self.numbers.entry(VALUES).or_default(), &mut self.catalogue.keys);
        let values = pairs.sorted_unstable().dedup_by(|one, other| one.0 == other.0).map(|(key, _, pair)| {
            let number = numbers.number(xxh3_64(pair.as_bytes()));
            keys.extend((number as usize == keys.len()).then(|| self.keys.number(xxh3_64(key.as_bytes()))));
            number
        });
        self.catalogue.sets.entry(VALUES).or_default().members.insert(version, Sparse::new(values));
    }
}

impl Catalogue {
    /// The number of the string in a number of [`Grain::Values`].
    pub fn key_of(&self, number: u32) -> u32 {
        self.keys[number as usize]
    }

    /// The sets of some versions, numbered anew in that order.
    pub fn select(&self, versions: &[usize]) -> Self {
        let select = |sets: &Sets| {
            let members =
                versions.iter().enumerate().filter_map(|(new, old)| Some((new, sets.members.get(old)?.clone())));
            Sets { members: members.collect() }
        };
        Self { sets: self.sets.iter().map(|(key, sets)| (*key, select(sets))).collect(), keys: self.keys.clone() }
    }

    /// Counts some sets that are numbered as its own are. `readers` has an entry for each version.
    pub fn channel(
        &self,
        kind: (View, Grain),
        sets: &Sets,
        readers: &[Option<Readers>],
        on_row: impl Fn(usize),
    ) -> Channel {
        let mut channel = Channel::count(kind, sets, readers, on_row);
        if kind == VALUES {
            let keys = |set: &Sparse| Sparse::new(set.iter().map(|number| self.key_of(number)));
            let keys = Sets { members: sets.members.iter().map(|(version, set)| (*version, keys(set))).collect() };
            let keys = Channel::count(kind, &keys, readers, |_| ());
            channel.shared.iter_mut().zip(keys.shared).for_each(|(shared, keys)| *shared = keys - *shared);
        }
        channel
    }
}

/// The counts for one kind of attribute.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Channel {
    pub view: View,
    pub grain: Grain,
    /// How many each version has, unless it lacks the view.
    pub sizes: Vec<Option<u32>>,
    /// Each version's readers, if they differ in this view. Otherwise it is empty.
    readers: Vec<Option<Readers>>,
    /// The lower triangle, row by row. For [`Grain::Values`] it counts the strings whose numbers differ.
    shared: Vec<u32>,
}

fn cell(one: usize, other: usize) -> usize {
    let (high, low) = (one.max(other), one.min(other));
    high * (high + 1) / 2 + low
}

impl Channel {
    /// `readers` has an entry for each version.
    pub fn count(
        (view, grain): (View, Grain),
        sets: &Sets,
        readers: &[Option<Readers>],
        on_row: impl Fn(usize),
    ) -> Self {
        let sizes = (0..readers.len()).map(|version| sets.members.get(&version).map(Sparse::len)).collect_vec();
        let shared = sets.count_pairs(&sizes, on_row);
        let agree = readers.iter().unique().array_combinations().all(|[one, other]| readers::agree(view, *one, *other));
        Self { view, grain, sizes, readers: if agree { Vec::new() } else { readers.to_vec() }, shared }
    }

    fn select(&self, versions: &[usize]) -> Self {
        let rows = (0..versions.len()).flat_map(|high| (0..=high).map(move |low| cell(versions[high], versions[low])));
        let sizes = versions.iter().map(|&version| self.sizes[version]).collect();
        let readers = versions.iter().filter_map(|&version| self.readers.get(version).copied()).collect();
        let shared = rows.map(|cell| self.shared[cell]).collect();
        Self { view: self.view, grain: self.grain, sizes, readers, shared }
    }

    /// The share of their attributes that two versions have in common, by Dice's coefficient.
    pub fn similarity(&self, one: usize, other: usize) -> Option<f64> {
        self.counts(one, other)
            .filter(|[first, second, _]| first + second > 0.0)
            .map(|[first, second, shared]| 2.0 * shared / (first + second))
    }

    /// The sizes of two versions and of what they share, if both have the view and their readers agree in it.
    pub fn counts(&self, one: usize, other: usize) -> Option<[f64; 3]> {
        if self.is_mixed() && !readers::agree(self.view, self.readers[one], self.readers[other]) {
            return None;
        }
        let [first, second, count] = [self.sizes[one]?, self.sizes[other]?, self.shared[cell(one, other)]];
        let least = first.min(second);
        Some(
            if self.grain == Grain::Values { [least, least, least - count] } else { [first, second, count] }
                .map(f64::from),
        )
    }

    /// Whether some of its versions cannot be compared with each other.
    pub fn is_mixed(&self) -> bool {
        !self.readers.is_empty()
    }

    /// How many attributes only one of the two has.
    pub fn distance(&self, one: usize, other: usize) -> Option<f64> {
        self.counts(one, other).map(|[first, second, shared]| first + second - 2.0 * shared)
    }
}

/// The counts for every kind of attribute.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Overlap {
    pub versions: usize,
    pub channels: Vec<Channel>,
}

impl Overlap {
    /// `readers` has an entry for each version.
    pub fn count(catalogue: &Catalogue, readers: &[Option<Readers>], crew: &Crew) -> Self {
        let versions = readers.len();
        let channels = catalogue.sets.iter().enumerate().map(|(step, (&kind, sets))| {
            catalogue.channel(kind, sets, readers, |version| {
                if version % 64 == 0 {
                    let fraction = (step as f64 + version as f64 / versions as f64) / catalogue.sets.len() as f64;
                    crew.report("Comparing samples", fraction);
                }
            })
        });
        Self { versions, channels: channels.collect() }
    }

    /// The counts of some versions, numbered anew in that order.
    pub fn select(&self, versions: &[usize]) -> Self {
        Self {
            versions: versions.len(),
            channels: self.channels.iter().map(|channel| channel.select(versions)).collect(),
        }
    }

    /// The channels of [`Grain::Plain`].
    pub fn plain(&self) -> impl Iterator<Item = &Channel> {
        self.channels.iter().filter(|channel| channel.grain == Grain::Plain)
    }

    /// Whether some versions cannot be compared in a view.
    pub fn is_mixed(&self, view: View) -> bool {
        self.channels.iter().any(|channel| channel.view == view && channel.is_mixed())
    }

    /// How many attributes a version has.
    pub fn size(&self, version: usize) -> u32 {
        self.plain().filter_map(|channel| channel.sizes[version]).sum()
    }

    /// [`Channel::counts`], summed over the views that both have.
    pub fn counts(&self, one: usize, other: usize) -> Option<[f64; 3]> {
        let counts = self.plain().filter_map(|channel| channel.counts(one, other));
        counts.reduce(|sum, more| std::array::from_fn(|index| sum[index] + more[index]))
    }

    /// One minus the Jaccard index, over the views that both have.
    pub fn dissimilarity(&self, one: usize, other: usize) -> Option<f64> {
        self.counts(one, other).map(|[first, second, shared]| 1.0 - shared / (first + second - shared).max(1.0))
    }
}

/// Grows a minimum spanning forest from `members[0]`, and gives each member with its parent, in the order of joining.
pub(super) fn spanning_forest(
    members: &[usize],
    distance: impl Fn(usize, usize) -> Option<f64>,
) -> Vec<(usize, Option<usize>)> {
    let mut waiting: Vec<_> = members.iter().map(|&member| (member, None, f64::INFINITY)).collect();
    let mut joined = Vec::new();
    while let Some(nearest) = waiting.iter().position_min_by(|a, b| a.2.total_cmp(&b.2)) {
        let (member, parent, _) = waiting.remove(nearest);
        joined.push((member, parent));
        for entry in &mut waiting {
            if let Some(distance) = distance(member, entry.0).filter(|distance| *distance < entry.2) {
                *entry = (entry.0, Some(member), distance);
            }
        }
    }
    joined
}
