//! How many attributes each pair of versions has in common.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    profile::hash,
    sets::{Counter, Numbers, Sets, Sparse},
    square::Counts,
};
use crate::{
    crew::Crew,
    sample::{
        Entries, Features, Memo, Readers, View, readers,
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
pub(super) struct Indexer {
    numbers: Numbers,
    known: Memo<Indexed>,
    /// Those of [`Grain::Values`], and those of their strings.
    values: Numbers,
    keys: Numbers,
    catalogue: Catalogue,
}

#[derive(Clone, Copy)]
struct Indexed {
    number: u32,
    is_exact: bool,
}

impl Indexed {
    fn of(attribute: &str, numbers: &mut Numbers) -> Self {
        Self { number: numbers.number(hash(attribute)), is_exact: prefix_of(attribute) == Kind::ExactBlock.prefix() }
    }
}

impl Default for Indexer {
    fn default() -> Self {
        let (numbers, values, keys, catalogue) = Default::default();
        Self { numbers, known: Memo::new(8_000_000), values, keys, catalogue }
    }
}

impl Indexer {
    /// Adds those of the `views` that a version has.
    pub fn add(&mut self, version: usize, features: &Features, views: &BTreeSet<View>) {
        for (&view, attributes) in features.views.iter().filter(|(view, _)| views.contains(view)) {
            if view == View::Arguments {
                self.add_values(version, attributes.iter().map(String::as_bytes));
            } else {
                let indexed = attributes.iter().map(|it| Indexed::of(it, &mut self.numbers)).collect_vec();
                self.add_view(version, view, &indexed);
            }
        }
    }

    /// The same for stored features.
    #[inline(never)]
    pub fn add_entries(&mut self, version: usize, entries: &Entries, views: &BTreeSet<View>) {
        for (&view, set) in entries.numbered().views.iter().filter(|(view, _)| views.contains(view)) {
            if view == View::Arguments {
                self.add_values(version, set.iter().map(|number| entries.bytes(number)));
                continue;
            }
            let (mut known, mut indexed) = (entries.recollect(&mut self.known), Vec::new());
            for number in set.iter() {
                indexed.push(known.get(number, || Indexed::of(entries.attribute(number), &mut self.numbers)));
            }
            self.add_view(version, view, &indexed);
        }
    }

    pub fn finish(self) -> Catalogue {
        self.catalogue
    }

    fn add_view(&mut self, version: usize, view: View, attributes: &[Indexed]) {
        for (grain, is_exact) in [(Grain::Plain, false), (Grain::Exact, true)] {
            let set = self.numbers.set(attributes.iter().filter(|it| it.is_exact == is_exact).map(|it| it.number));
            if grain == Grain::Plain || set.len() > 0 {
                self.catalogue.sets.entry((view, grain)).or_default().members.insert(version, set);
            }
        }
    }

    fn add_values<'a>(&mut self, version: usize, arguments: impl Iterator<Item = &'a [u8]>) {
        let mut least = FxHashMap::<&[u8], &[u8]>::default();
        for (key, pair) in arguments.filter_map(|pair| Some((&pair[..pair.iter().rposition(|&it| it == b',')?], pair)))
        {
            let kept = least.entry(key).or_insert(pair);
            *kept = std::cmp::min_by_key(*kept, pair, |pair| (pair.len(), *pair));
        }
        // The links between ports follow the order of these numbers, so it must not be that of a dictionary.
        let (mut numbers, new): (Vec<_>, Vec<_>) =
            least.into_iter().map(|(key, pair)| self.values.get(xxh3_64(pair)).ok_or((key, pair))).partition_result();
        for (key, pair) in new.into_iter().sorted_unstable() {
            numbers.push(self.values.number(xxh3_64(pair)));
            self.catalogue.keys.push(self.keys.number(xxh3_64(key)));
        }
        self.catalogue.sets.entry(VALUES).or_default().members.insert(version, self.values.set(numbers.into_iter()));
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
        let keys = (kind == VALUES).then(|| {
            let keys = |set: &Sparse| Sparse::new(set.iter().map(|number| self.key_of(number)));
            Sets { members: sets.members.iter().map(|(version, set)| (*version, keys(set))).collect() }
        });
        let (mut counter, mut keys) = (Counter::new(sets), keys.as_ref().map(Counter::new));
        Channel::new(kind, sets, readers, |version| {
            on_row(version);
            let shared = counter.row(version);
            match &mut keys {
                Some(keys) => keys.row(version).into_iter().zip(shared).map(|(keys, shared)| keys - shared).collect(),
                None => shared,
            }
        })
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
    /// For [`Grain::Values`] it counts the strings whose numbers differ.
    shared: Arc<Counts>,
}

fn largest(sizes: &[Option<u32>]) -> u32 {
    sizes.iter().flatten().copied().max().unwrap_or(0)
}

impl Channel {
    /// `readers` has an entry for each version.
    pub fn count(kind: (View, Grain), sets: &Sets, readers: &[Option<Readers>]) -> Self {
        let mut counter = Counter::new(sets);
        Self::new(kind, sets, readers, |version| counter.row(version))
    }

    fn new(
        (view, grain): (View, Grain),
        sets: &Sets,
        readers: &[Option<Readers>],
        row: impl FnMut(usize) -> Vec<u32>,
    ) -> Self {
        let sizes = (0..readers.len()).map(|version| sets.members.get(&version).map(Sparse::len)).collect_vec();
        let shared = Counts::new(sizes.len(), largest(&sizes), row).into();
        let agree = readers.iter().unique().array_combinations().all(|[one, other]| readers::agree(view, *one, *other));
        Self { view, grain, sizes, readers: if agree { Vec::new() } else { readers.to_vec() }, shared }
    }

    /// The counts of some versions, numbered anew in that order.
    pub fn select(&self, versions: &[usize]) -> Self {
        let count =
            |one: usize, other: usize| self.sizes[one].and(self.sizes[other]).map(|_| self.shared.get(one, other));
        let row = |high: usize| versions[..=high].iter().map(|&low| count(versions[high], low).unwrap_or(0)).collect();
        let sizes = versions.iter().map(|&version| self.sizes[version]).collect();
        let readers = versions.iter().filter_map(|&version| self.readers.get(version).copied()).collect();
        let shared = Counts::new(versions.len(), largest(&self.sizes), row).into();
        Self { view: self.view, grain: self.grain, sizes, readers, shared }
    }

    /// The share of their attributes that two versions have in common, by Dice's coefficient.
    #[inline]
    pub fn similarity(&self, one: usize, other: usize) -> Option<f64> {
        self.counts(one, other)
            .filter(|[first, second, _]| first + second > 0.0)
            .map(|[first, second, shared]| 2.0 * shared / (first + second))
    }

    /// Whether two versions both have the view, and their readers agree in it.
    #[inline]
    fn compares(&self, one: usize, other: usize) -> bool {
        self.sizes[one].is_some()
            && self.sizes[other].is_some()
            && (!self.is_mixed() || readers::agree(self.view, self.readers[one], self.readers[other]))
    }

    /// The sizes of two versions and of what they share, if it [compares](Self::compares) them. A loop over many pairs
    /// is quickest if it keeps `one`.
    #[inline(always)]
    pub fn whole_counts(&self, one: usize, other: usize) -> Option<[u32; 3]> {
        let (first, second) = (self.sizes[one]?, self.sizes[other]?);
        if self.is_mixed() && !self.compares(one, other) {
            return None;
        }
        let (count, least) = (self.shared.get(one, other), first.min(second));
        Some(if self.grain == Grain::Values { [least, least, least - count] } else { [first, second, count] })
    }

    /// The same as real numbers.
    #[inline]
    pub fn counts(&self, one: usize, other: usize) -> Option<[f64; 3]> {
        self.whole_counts(one, other).map(|[first, second, shared]| [first.into(), second.into(), shared.into()])
    }

    /// Whether some of its versions cannot be compared with each other.
    pub fn is_mixed(&self) -> bool {
        !self.readers.is_empty()
    }

    /// How many attributes only one of the two has.
    #[inline(always)]
    pub fn whole_distance(&self, one: usize, other: usize) -> Option<u32> {
        self.whole_counts(one, other).map(|[first, second, shared]| first + second - 2 * shared)
    }

    /// The same as a real number.
    #[inline]
    pub fn distance(&self, one: usize, other: usize) -> Option<f64> {
        self.whole_distance(one, other).map(f64::from)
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

    /// Whether two versions have some view in common.
    #[inline]
    pub fn compares(&self, one: usize, other: usize) -> bool {
        self.plain().any(|channel| channel.compares(one, other))
    }

    /// One minus the Jaccard index, over the views that both have.
    pub fn dissimilarity(&self, one: usize, other: usize) -> Option<f64> {
        let (mut either, mut both, mut is_known) = (0, 0, false);
        for channel in self.plain() {
            if let Some([first, second, shared]) = channel.whole_counts(one, other) {
                (either, both, is_known) = (either + first + second - shared, both + shared, true);
            }
        }
        is_known.then(|| 1.0 - f64::from(both) / f64::from(either.max(1)))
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
