//! The parent sets that one variable may have.

use std::ops::{Index, IndexMut};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::logs::{self, NEVER};
use crate::limits;

/// Pads a parent set to whole blocks, so that testing it takes no branch.
pub const NOBODY: u16 = 2047;
const _: () = assert!(limits::PAPER_VERSIONS.most < NOBODY as u64);

/// Where each variable stands in an order, from 1. A family fits before any place that is past all of its parents.
#[derive(Clone)]
pub struct Places(Box<[u16; NOBODY as usize + 1]>);

impl Places {
    /// The place of a variable that is no one's parent.
    pub const LAST: u16 = u16::MAX;

    /// The places in an order. Variables that are not in it have place 0.
    pub fn of(order: &[usize]) -> Self {
        let mut places = Self(Box::new([0; NOBODY as usize + 1]));
        places.assign(order, 0);
        places
    }

    /// Places these variables after `skipped` others.
    pub fn assign(&mut self, order: &[usize], skipped: usize) {
        order.iter().zip(skipped as u16 + 1..).for_each(|(&variable, place)| self[variable] = place);
    }
}

impl Index<usize> for Places {
    type Output = u16;
    #[inline]
    fn index(&self, variable: usize) -> &u16 {
        // The mask spares the bounds check.
        &self.0[variable & usize::from(NOBODY)]
    }
}

impl IndexMut<usize> for Places {
    #[inline]
    fn index_mut(&mut self, variable: usize) -> &mut u16 {
        &mut self.0[variable]
    }
}

/// Parent sets, each with the natural log of its weight.
#[derive(Clone, Serialize, Deserialize)]
pub struct Families {
    pub weights: Vec<f64>,
    /// The first four parents of each family. Most lists need no more.
    first: Vec<[u16; 4]>,
    /// The further parents, in one column for each.
    further: Vec<Vec<u16>>,
}

impl Families {
    pub fn new(max_parents: usize) -> Self {
        Self { weights: Vec::new(), first: Vec::new(), further: vec![Vec::new(); max_parents.saturating_sub(4)] }
    }

    pub fn push(&mut self, parents: impl Iterator<Item = usize>, weight: f64) {
        let mut padded = [NOBODY; super::MOST_PARENTS];
        padded.iter_mut().zip(parents).for_each(|(slot, parent)| *slot = parent as u16);
        padded[..4 + self.further.len()].sort_unstable();
        self.first.push(std::array::from_fn(|index| padded[index]));
        self.further.iter_mut().zip(&padded[4..]).for_each(|(column, &parent)| column.push(parent));
        self.weights.push(weight);
    }

    pub fn len(&self) -> usize {
        self.weights.len()
    }

    /// The parents in one family, ascending.
    #[inline]
    pub fn parents(&self, family: usize) -> impl Iterator<Item = usize> + Clone {
        let padded = self.first[family].into_iter().chain(self.further.iter().map(move |column| column[family]));
        padded.take_while(|&parent| parent != NOBODY).map(usize::from)
    }

    pub fn iter(&self) -> impl Iterator<Item = (impl Iterator<Item = usize> + Clone, f64)> {
        (0..self.len()).map(|family| (self.parents(family), self.weights[family]))
    }

    /// The last place of any parent in a family, or 0.
    #[inline]
    pub fn last_place(&self, family: usize, places: &Places) -> u16 {
        let [a, b, c, d] = self.first[family].map(|parent| places[parent.into()]);
        self.further.iter().fold(a.max(b).max(c.max(d)), |last, column| last.max(places[column[family].into()]))
    }

    /// These families, in this order.
    pub fn select(&self, families: &[usize]) -> Self {
        fn pick<T: Copy>(column: &[T], families: &[usize]) -> Vec<T> {
            families.iter().map(|&family| column[family]).collect()
        }
        let further = self.further.iter().map(|column| pick(column, families)).collect();
        Self { weights: pick(&self.weights, families), first: pick(&self.first, families), further }
    }

    /// The same families, heaviest first.
    pub fn sorted(&self) -> Self {
        self.select(&(0..self.len()).sorted_by(|&a, &b| self.weights[b].total_cmp(&self.weights[a])).collect_vec())
    }

    /// For each family of a sorted list, the heaviest of itself and the subsets that are found before it.
    pub fn heaviest_within(&self) -> Vec<usize> {
        let mut known = FxHashMap::with_capacity_and_hasher(self.len(), Default::default());
        let heaviest = |family| {
            let key = key(self.parents(family));
            let subsets = self.parents(family).filter_map(|parent| known.get(&key.wrapping_sub(hash(parent))));
            let heaviest = subsets.copied().fold(family, usize::min);
            known.insert(key, heaviest);
            heaviest
        };
        (0..self.len()).map(heaviest).collect()
    }

    /// The families of a sorted list that no subset outweighs.
    pub fn leading(&self) -> Vec<usize> {
        self.heaviest_within().into_iter().enumerate().positions(|(family, heaviest)| family == heaviest).collect()
    }

    /// A sorted list after [`thin`].
    pub fn thinned(&self, child: usize, margin: f64) -> Self {
        let mut kept = Self::new(4 + self.further.len());
        for ((parents, weight), heaviest) in self.iter().zip(self.heaviest_within()) {
            if let Some(weight) = thin(child, parents.clone(), weight, self.weights[heaviest] - margin) {
                kept.push(parents, weight);
            }
        }
        kept.sorted()
    }
}

/// What a set is known by: the sum of its members' hashes, so that the key of a subset is one subtraction away.
pub fn key(set: impl IntoIterator<Item = usize>) -> u64 {
    set.into_iter().map(hash).fold(0, u64::wrapping_add)
}

fn hash(variable: usize) -> u64 {
    xxh3_64(&(variable as u64).to_le_bytes())
}

/// The log weight with which a family is kept, given a `floor` some way below its heaviest subset.
///
/// Wherever a set can be the parents, so can its subsets. So a family under the floor matters in no order and no graph,
/// but thousands of them together may. A few are therefore kept at the floor's weight, each with the chance that leaves
/// every sum unbiased.
#[inline]
pub fn thin(child: usize, parents: impl Iterator<Item = usize>, weight: f64, floor: f64) -> Option<f64> {
    const FAINTEST: f64 = 16.0;
    if weight == NEVER || weight < floor - FAINTEST {
        return None;
    }
    (weight >= floor || lot(child, parents) < logs::exp(weight - floor)).then_some(weight.max(floor))
}

/// A number from 0 to 1 that is as good as random, and always the same for one family.
pub fn lot(child: usize, parents: impl IntoIterator<Item = usize>) -> f64 {
    xxh3_64_with_seed(&key(parents).to_le_bytes(), child as u64) as f64 / u64::MAX as f64
}
