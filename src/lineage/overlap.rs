//! How many attributes each pair of versions has in common.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    crew::Crew,
    sample::{
        Features, View, readings,
        vocabulary::{Kind, prefix_of},
    },
};

/// A set of small numbers, as the words of a bit set that are not zero.
#[derive(Clone, Default)]
pub(super) struct Sparse(Vec<(u32, u64)>);

impl Sparse {
    fn new(members: impl Iterator<Item = u32>) -> Self {
        let words = members.sorted_unstable().map(|member| (member / 64, 1 << (member % 64)));
        Self(words.coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 | b.1)) } else { Err((a, b)) }).collect())
    }

    pub fn len(&self) -> u32 {
        self.0.iter().map(|(_, bits)| bits.count_ones()).sum()
    }

    fn word(&self, word: u32) -> u64 {
        self.0.binary_search_by_key(&word, |entry| entry.0).map_or(0, |index| self.0[index].1)
    }

    /// Its members that another set lacks.
    pub fn without(&self, other: &Self) -> Self {
        let words = self.0.iter().map(|&(word, bits)| (word, bits & !other.word(word)));
        Self(words.filter(|&(_, bits)| bits != 0).collect())
    }

    /// How many of its members another set has. That one may be far larger at little cost.
    pub fn shared_with(&self, other: &Self) -> u32 {
        self.0.iter().map(|&(word, bits)| (bits & other.word(word)).count_ones()).sum()
    }

    /// Sets its members in a dense bit set, or clears them.
    pub fn paint(&self, dense: &mut [u64], present: bool) {
        for &(word, bits) in &self.0 {
            let word = &mut dense[word as usize];
            *word = if present { *word | bits } else { *word & !bits };
        }
    }

    /// How many of its members a dense bit set has.
    pub fn count_in(&self, dense: &[u64]) -> u32 {
        self.0.iter().map(|&(word, bits)| (dense[word as usize] & bits).count_ones()).sum()
    }
}

/// The attributes of one kind, numbered in order of first sight so that relatives fill the same words.
#[derive(Default)]
pub(super) struct Sets {
    /// By version. One that lacks the view has no entry.
    pub members: BTreeMap<usize, Sparse>,
    numbers: FxHashMap<u64, u32>,
}

/// A set, told by how it differs from an earlier version's or from the empty one.
struct Difference {
    version: usize,
    earlier: Option<usize>,
    gained: Sparse,
    lost: Sparse,
}

impl Sets {
    /// A dense bit set with room for every attribute.
    pub fn blank(&self) -> Vec<u64> {
        vec![0; self.numbers.len().div_ceil(64)]
    }

    /// How many attributes each pair shares, as a lower triangle. Relatives differ in little, so each set is counted
    /// by its difference from the nearest one before it.
    fn count_pairs(&self, sizes: &[Option<u32>], on_row: impl Fn(usize)) -> Vec<u32> {
        let mut shared = vec![0; sizes.len() * (sizes.len() + 1) / 2];
        let mut dense = self.blank();
        let mut differences = Vec::<Difference>::new();
        for (&version, set) in &self.members {
            on_row(version);
            let row = &mut shared[version * (version + 1) / 2..];
            set.paint(&mut dense, true);
            for Difference { version: other, earlier, gained, lost } in &differences {
                row[*other] =
                    earlier.map_or(0, |earlier| row[earlier]) + gained.count_in(&dense) - lost.count_in(&dense);
            }
            set.paint(&mut dense, false);
            row[version] = set.len();

            // By how many attributes the difference from each is smaller than the set itself.
            let savings = (0..version).filter_map(|other| Some(((2 * row[other]).checked_sub(sizes[other]?)?, other)));
            let earlier = savings.max().map(|(_, other)| other);
            let (gained, lost) = match earlier.map(|earlier| &self.members[&earlier]) {
                Some(earlier) => (set.without(earlier), earlier.without(set)),
                None => (set.clone(), Sparse::default()),
            };
            differences.push(Difference { version, earlier, gained, lost });
        }
        shared
    }
}

/// The sets of every view. Exact blocks are kept apart, under `true`: a change of one register alters them, so they
/// would drown the blocks that are told by mnemonics alone.
#[derive(Default)]
pub(super) struct Catalogue(pub BTreeMap<(View, bool), Sets>);

impl Catalogue {
    pub fn add(&mut self, version: usize, features: &Features) {
        for (&view, attributes) in &features.views {
            let is_exact = |attribute: &&String| prefix_of(attribute) == Kind::ExactBlock.prefix();
            let (exact, plain): (Vec<_>, Vec<_>) = attributes.iter().partition(is_exact);
            for (is_exact, attributes) in [(false, plain), (true, exact)] {
                if is_exact && attributes.is_empty() {
                    continue;
                }
                let sets = self.0.entry((view, is_exact)).or_default();
                let numbers = attributes.into_iter().map(|attribute| {
                    let next = sets.numbers.len() as u32;
                    *sets.numbers.entry(xxh3_64(attribute.as_bytes())).or_insert(next)
                });
                sets.members.insert(version, Sparse::new(numbers));
            }
        }
    }
}

/// The counts for one kind of attribute.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Channel {
    pub view: View,
    pub exact: bool,
    /// How many each version has, unless it lacks the view.
    pub sizes: Vec<Option<u32>>,
    /// Each version's reading, if they differ in this view. Otherwise it is empty.
    readings: Vec<Option<u32>>,
    /// The lower triangle, row by row.
    shared: Vec<u32>,
}

impl Channel {
    /// The sizes of two versions and of what they share, if both have the view and their readings agree in it.
    pub fn counts(&self, one: usize, other: usize) -> Option<[f64; 3]> {
        if self.is_mixed() && !readings::agree(self.view, self.readings[one], self.readings[other]) {
            return None;
        }
        let (high, low) = (one.max(other), one.min(other));
        Some([self.sizes[one]?, self.sizes[other]?, self.shared[high * (high + 1) / 2 + low]].map(f64::from))
    }

    /// Whether some of its versions cannot be compared with each other.
    pub fn is_mixed(&self) -> bool {
        !self.readings.is_empty()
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
    /// `readings` has an entry for each version.
    pub fn count(catalogue: &Catalogue, readings: &[Option<u32>], crew: &Crew) -> Self {
        let versions = readings.len();
        let (oldest, newest) = readings.iter().flatten().copied().minmax().into_option().unzip();
        let channels = catalogue.0.iter().enumerate().map(|(step, (&(view, exact), sets))| {
            let sizes = (0..versions).map(|version| sets.members.get(&version).map(Sparse::len)).collect_vec();
            let shared = sets.count_pairs(&sizes, |version| {
                if version % 64 == 0 {
                    let fraction = (step as f64 + version as f64 / versions as f64) / catalogue.0.len() as f64;
                    crew.report("Comparing samples", fraction);
                }
            });
            let readings = if readings::agree(view, oldest, newest) { Vec::new() } else { readings.to_vec() };
            Channel { view, exact, sizes, readings, shared }
        });
        Self { versions, channels: channels.collect() }
    }

    /// The channels but that of exact blocks.
    pub fn plain(&self) -> impl Iterator<Item = &Channel> {
        self.channels.iter().filter(|channel| !channel.exact)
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
