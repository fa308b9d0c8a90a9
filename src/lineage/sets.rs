//! Sets of attributes as bits, and how many each pair of them shares.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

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

/// The items that occur at least `least` times, in order.
pub(super) fn common<T: Ord>(items: impl Iterator<Item = T>, least: usize) -> Vec<T> {
    items.sorted_unstable().dedup_with_count().filter(|(count, _)| *count >= least).map(|(_, item)| item).collect()
}

/// The attributes of one kind, numbered in order of first sight so that relatives fill the same words.
#[derive(Default)]
pub(super) struct Numbers(FxHashMap<u64, u32>);

impl Numbers {
    pub fn number(&mut self, hash: u64) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry(hash).or_insert(next)
    }

    pub fn of_hashes(&mut self, hashes: impl Iterator<Item = u64>) -> Sparse {
        Sparse::new(hashes.map(|hash| self.number(hash)))
    }

    pub fn of(&mut self, attributes: impl IntoIterator<Item = impl AsRef<str>>) -> Sparse {
        self.of_hashes(attributes.into_iter().map(|attribute| xxh3_64(attribute.as_ref().as_bytes())))
    }
}

/// Sets that were numbered together.
#[derive(Clone, Default)]
pub(super) struct Sets {
    /// By version. One that lacks the view has no entry.
    pub members: BTreeMap<usize, Sparse>,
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

    /// How many attributes each pair shares, as a lower triangle. Relatives differ in little, so each set is counted
    /// by its difference from the nearest one before it.
    pub fn count_pairs(&self, sizes: &[Option<u32>], on_row: impl Fn(usize)) -> Vec<u32> {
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
