//! Sets of attributes as bits, and how many each pair of them shares.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

/// A set of small numbers, as the words of a bit set that are not zero.
#[derive(Clone, Default)]
pub(super) struct Sparse(Vec<(u32, u64)>);

impl Sparse {
    pub fn new(members: impl Iterator<Item = u32>) -> Self {
        let words = members.sorted_unstable().map(|member| (member / 64, 1 << (member % 64)));
        Self(words.coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 | b.1)) } else { Err((a, b)) }).collect())
    }

    pub fn len(&self) -> u32 {
        self.0.iter().map(|(_, bits)| bits.count_ones()).sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(|&(word, bits)| {
            let rests = std::iter::successors(Some(bits), |rest| Some(rest & (rest - 1)).filter(|&rest| rest != 0));
            rests.map(move |rest| word * 64 + rest.trailing_zeros())
        })
    }

    fn word(&self, word: u32) -> u64 {
        self.0.binary_search_by_key(&word, |entry| entry.0).map_or(0, |index| self.0[index].1)
    }

    /// Its members that another set lacks.
    pub fn without(&self, other: &Self) -> Self {
        let mut rest = &other.0[..];
        let words = self.0.iter().map(|&(word, bits)| {
            // Relatives have nearly the same words, so the next one is tried first.
            if rest.first().is_some_and(|next| next.0 < word) {
                rest = &rest[rest.partition_point(|entry| entry.0 < word)..];
            }
            let theirs = rest.first().filter(|next| next.0 == word).map_or(0, |next| next.1);
            rest = &rest[usize::from(theirs != 0)..];
            (word, bits & !theirs)
        });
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

/// The items that occur at least `least` times, in order.
pub(super) fn common<T: Ord>(items: impl Iterator<Item = T>, least: usize) -> Vec<T> {
    items.sorted_unstable().dedup_with_count().filter(|(count, _)| *count >= least).map(|(_, item)| item).collect()
}

/// The attributes of one kind, numbered in order of first sight so that relatives fill the same words.
#[derive(Default)]
pub(super) struct Numbers {
    by_hash: FxHashMap<u64, u32>,
    /// A dense bit set to gather numbers in. It is empty between uses.
    dense: Vec<u64>,
}

impl Numbers {
    /// The number of an attribute that has been seen.
    pub fn get(&self, hash: u64) -> Option<u32> {
        self.by_hash.get(&hash).copied()
    }

    pub fn number(&mut self, hash: u64) -> u32 {
        let next = self.by_hash.len() as u32;
        *self.by_hash.entry(hash).or_insert(next)
    }

    /// A set of numbers that it has given. Only their words are sorted, which are far fewer.
    pub fn set(&mut self, numbers: impl Iterator<Item = u32>) -> Sparse {
        self.dense.resize(self.by_hash.len().div_ceil(64), 0);
        let mut words = Vec::new();
        for number in numbers {
            let bits = &mut self.dense[number as usize / 64];
            if *bits == 0 {
                words.push(number / 64);
            }
            *bits |= 1 << (number % 64);
        }
        words.sort_unstable();
        Sparse(words.into_iter().map(|word| (word, std::mem::take(&mut self.dense[word as usize]))).collect())
    }

    pub fn of_hashes(&mut self, hashes: impl Iterator<Item = u64>) -> Sparse {
        let numbers = hashes.map(|hash| self.number(hash)).collect_vec();
        self.set(numbers.into_iter())
    }
}

/// Sets that were numbered together.
#[derive(Clone, Default)]
pub(super) struct Sets {
    /// By version. One that lacks the view has no entry.
    pub members: BTreeMap<usize, Sparse>,
}

impl Sets {
    /// A dense bit set with room for every attribute.
    pub fn blank(&self) -> Vec<u64> {
        let words = self.members.values().filter_map(|set| set.0.last()).map(|(word, _)| word + 1);
        vec![0; words.max().unwrap_or(0) as usize]
    }

    /// The attributes that any of some members has.
    pub fn union(&self, members: &[usize]) -> Sparse {
        let words = members.iter().filter_map(|member| self.members.get(member)).flat_map(|set| set.0.iter().copied());
        let words = words.into_grouping_map().reduce(|bits, _, more| bits | more);
        Sparse(words.into_iter().sorted_unstable().collect())
    }

    /// Takes out the attributes that at least `least` of some families have.
    pub fn remove_common(&mut self, families: &[Vec<usize>], least: usize) {
        let held = families.iter().flat_map(|family| self.union(family).iter().collect_vec());
        let common = Sparse::new(common(held, least).into_iter());
        self.members.values_mut().for_each(|set| *set = set.without(&common));
    }
}

/// A set, told by how it differs from an earlier version's or from the empty one.
struct Difference {
    version: usize,
    earlier: Option<usize>,
    gained: Sparse,
    lost: Sparse,
}

/// Counts how many attributes each pair of some sets shares. Relatives differ in little, so each set is counted by its
/// difference from the nearest one before it.
pub(super) struct Counter<'a> {
    sets: &'a Sets,
    dense: Vec<u64>,
    differences: Vec<Difference>,
    /// Those of the sets in `differences`.
    sizes: Vec<u32>,
}

impl<'a> Counter<'a> {
    pub fn new(sets: &'a Sets) -> Self {
        Self { sets, dense: sets.blank(), differences: Vec::new(), sizes: Vec::new() }
    }

    /// What a version shares with each one up to itself. It must be asked of every version in turn.
    pub fn row(&mut self, version: usize) -> Vec<u32> {
        let mut row = vec![0; version + 1];
        let Some(set) = self.sets.members.get(&version) else { return row };
        set.paint(&mut self.dense, true);
        // The most attributes by which a difference is smaller than the set itself, and from which version.
        let mut best = None;
        for (Difference { version: other, earlier, gained, lost }, &size) in self.differences.iter().zip(&self.sizes) {
            let shared =
                earlier.map_or(0, |earlier| row[earlier]) + gained.count_in(&self.dense) - lost.count_in(&self.dense);
            row[*other] = shared;
            best = best.max((2 * shared).checked_sub(size).map(|saving| (saving, *other)));
        }
        set.paint(&mut self.dense, false);
        row[version] = set.len();

        let earlier = best.map(|(_, other)| other);
        let (gained, lost) = match earlier.map(|earlier| &self.sets.members[&earlier]) {
            Some(earlier) => (set.without(earlier), earlier.without(set)),
            None => (set.clone(), Sparse::default()),
        };
        self.differences.push(Difference { version, earlier, gained, lost });
        self.sizes.push(row[version]);
        row
    }
}
