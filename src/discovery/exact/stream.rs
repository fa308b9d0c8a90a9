//! The streamed transform: α(child, S), the total weight of a child's families within S, without storing it.
//!
//! Sets are visited a page at a time. A page holds the 64 sets that differ in the lowest six bits, and its key is the
//! other bits. For each bit of the key that is set, one table holds the families within the bits below it, each with
//! the weight of all its extensions by the key's bits from there up. Children lie in SIMD lanes, four to a group.

use crate::discovery::{
    scaled::{Lanes, Scaled},
    subsets::{Colex, ones},
};

/// The bits that vary within a page.
pub const LOW_BITS: usize = 6;
/// The sets in a page.
pub const PAGE: usize = 1 << LOW_BITS;

/// One number for each set of a page and each child of a group.
pub type Block = [Lanes; PAGE];

/// The size of each set in a page, and its colex rank among those of that size.
const LOW_SETS: [(usize, usize); PAGE] = {
    let (mut sets, mut seen, mut set) = ([(0, 0); PAGE], [0; LOW_BITS + 1], 0);
    while set < PAGE {
        let size = set.count_ones() as usize;
        sets[set] = (size, seen[size]);
        seen[size] += 1;
        set += 1;
    }
    sets
};

/// By the size of the set, then its colex rank, then the group of children.
type Table = Vec<Vec<Lanes>>;

/// The tables on the way to one page. It runs forwards, from weights to α, or transposed.
pub struct Stream {
    groups: usize,
    colex: Colex,
    /// The page's key, under one more bit that stands for the table of whole families.
    path: u64,
    /// One for each bit of the path. They lack the largest size.
    tables: Vec<Table>,
    /// The families of the largest size. They have no extensions, so every table would begin with the same.
    largest: Vec<Lanes>,
}

impl Stream {
    /// Empty tables for families of at most `size` of `members` variables.
    pub fn new(members: usize, size: usize) -> Self {
        let (groups, high_bits) = (members.div_ceil(4), members.saturating_sub(LOW_BITS));
        let colex = Colex::new(LOW_BITS + high_bits, size + 1);
        let sets = |bit, size| vec![Lanes::ZERO; colex.count(LOW_BITS + bit, size) * groups];
        let tables = (0..=high_bits).map(|bit| (0..size).map(|size| sets(bit, size)).collect()).collect();
        Self { groups, path: 1 << high_bits, tables, largest: sets(high_bits, size), colex }
    }

    /// Adds to the weight of a family, before the first page.
    pub fn add_family(&mut self, child: usize, parents: u64, weight: Scaled) {
        let cell = self.family_cell(child, parents);
        cell.set(child % 4, cell.get(child % 4) + weight);
    }

    /// The sum over all supersets of `parents`, once the transposed stream has returned to the first page.
    pub fn family(&mut self, child: usize, parents: u64) -> Scaled {
        self.family_cell(child, parents).get(child % 4)
    }

    fn family_cell(&mut self, child: usize, parents: u64) -> &mut Lanes {
        let root = self.tables.len() - 1;
        let sets = self.tables[root].get_mut(parents.count_ones() as usize).unwrap_or(&mut self.largest);
        &mut sets[self.colex.rank(ones(parents)) * self.groups + child / 4]
    }

    /// Moves to a page, and returns the bits at or below the highest that changed.
    fn turn_to(&mut self, key: u64) -> u64 {
        let path = key | 1 << (self.tables.len() - 1);
        u64::MAX.checked_shr((std::mem::replace(&mut self.path, path) ^ path).leading_zeros()).unwrap_or(0)
    }

    /// For each size: the table of `bit`, and the same sets in the table above it, without that bit and with it.
    fn each_size(&mut self, path: u64, bit: usize, mut join: impl FnMut(&mut [Lanes], &mut [Lanes], &mut [Lanes])) {
        let (below, above) = self.tables.split_at_mut(bit + 1);
        let source = &mut above[(path >> (bit + 1)).trailing_zeros() as usize];
        for (size, own) in below[bit].iter_mut().enumerate() {
            let (without, larger) = source[size..].split_first_mut().expect("all tables have the same sizes");
            let start = self.colex.count(LOW_BITS + bit, size + 1) * self.groups;
            let length = own.len();
            join(own, &mut without[..length], &mut larger.first_mut().unwrap_or(&mut self.largest)[start..][..length]);
        }
    }

    /// Brings the tables to a page.
    pub fn seek(&mut self, key: u64) {
        let mut stale = self.turn_to(key) & key;
        while let Some(bit) = stale.checked_ilog2() {
            stale ^= 1 << bit;
            self.each_size(self.path, bit as usize, |own, without, with| {
                own.iter_mut().zip(without).zip(with).for_each(|((own, without), with)| *own = *without + *with);
            });
        }
    }

    /// The transpose of [`Self::seek`]: hands what has gathered on the way to the last page up to the whole families.
    pub fn seek_transposed(&mut self, key: u64) {
        let last = self.path;
        for bit in ones(self.turn_to(key) & last) {
            self.each_size(last, bit, |own, without, with| {
                for target in [without, with] {
                    target.iter_mut().zip(&*own).for_each(|(target, own)| *target = *target + *own);
                }
                own.fill(Lanes::ZERO);
            });
        }
    }

    /// Fills `block` with α for this page.
    pub fn read(&self, group: usize, block: &mut Block) {
        let table = &self.tables[self.path.trailing_zeros() as usize];
        for (cell, &(size, rank)) in block.iter_mut().zip(&LOW_SETS) {
            let sets = if size == table.len() { Some(&self.largest) } else { table.get(size) };
            *cell = sets.map_or(Lanes::ZERO, |sets| sets[rank * self.groups + group]);
        }
        sum_subsets::<0>(block);
    }

    /// The transpose of [`Self::read`].
    pub fn write(&mut self, group: usize, block: &mut Block) {
        sum_subsets::<{ PAGE - 1 }>(block);
        let table = &mut self.tables[self.path.trailing_zeros() as usize];
        for (cell, &(size, rank)) in block.iter().zip(&LOW_SETS) {
            if let Some(sets) = if size == table.len() { Some(&mut self.largest) } else { table.get_mut(size) } {
                sets[rank * self.groups + group] = sets[rank * self.groups + group] + *cell;
            }
        }
    }
}

/// Gives each set the sum over its subsets, or over its supersets if `FLIP` has all bits. Two bits go at a time.
#[inline]
fn sum_subsets<const FLIP: usize>(block: &mut Block) {
    for shift in [0, 2, 4] {
        for rest in 0..PAGE / 4 {
            let base = rest >> shift << (shift + 2) | rest & ((1 << shift) - 1);
            let [none, low, high, both] = [0, 1, 2, 3].map(|bits| ((base | bits << shift) ^ FLIP) % PAGE);
            let with_low = block[none] + block[low];
            block[both] = with_low + (block[high] + block[both]);
            block[high] = block[none] + block[high];
            block[low] = with_low;
        }
    }
}
