//! One child's families as columns of bits, so that those which do not fit an order are passed over 64 at a time.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{families::Families, model::Before, subsets::ones};

/// The column that stands for all of a child's parents but its 63 commonest.
const RARE: usize = 63;

/// Some of 64 neighbouring families.
#[derive(Clone, Copy)]
pub struct Block {
    /// The index of the first of the 64.
    pub start: usize,
    /// The log weight of the heaviest of those that it holds.
    pub top: f64,
    held: u64,
    /// The columns in which they have a parent.
    columns: u64,
}

/// One child's families, heaviest first.
pub struct Sieve {
    /// The parent of each column, from the commonest.
    parents: Vec<u16>,
    /// All the families.
    pub blocks: Vec<Block>,
    /// For each block in turn, its families with each of those parents, and then those with a rare one.
    holders: Vec<u64>,
}

/// The families of one child that hold a certain parent.
pub struct Link {
    pub child: usize,
    /// The parent's bit among the columns of the child's sieve, or 0 if it has none of its own.
    pub bit: u64,
    pub blocks: Vec<Block>,
}

impl Sieve {
    pub fn of(families: &Families, variables: usize) -> Self {
        let mut counts = vec![0; variables];
        families.iter().flat_map(|(parents, _)| parents).for_each(|parent| counts[parent] += 1);
        let commonest = counts.iter().positions(|&count| count > 0).sorted_by_key(|&parent| Reverse(counts[parent]));
        let parents = commonest.take(RARE).map(|parent| parent as u16).collect_vec();
        let holders = vec![0; families.len().div_ceil(64) * (parents.len() + 1)];
        let mut sieve = Self { parents, blocks: Vec::new(), holders };
        let column_of = sieve.column_of(variables);
        for (family, (parents, weight)) in families.iter().enumerate() {
            let mut columns = 0;
            for column in parents.map(|parent| usize::from(column_of[parent])) {
                sieve.holders[family / 64 * (sieve.parents.len() + 1) + column] |= 1 << (family % 64);
                columns |= 1 << column;
            }
            add(&mut sieve.blocks, family, weight, columns);
        }
        sieve
    }

    fn column_of(&self, variables: usize) -> Vec<u8> {
        let mut column_of = vec![RARE as u8; variables];
        self.parents.iter().zip(0..).for_each(|(&parent, column)| column_of[usize::from(parent)] = column);
        column_of
    }

    /// Adds to each parent's links that to this sieve's child, if some family holds the parent.
    pub fn link(&self, child: usize, families: &Families, links: &mut [Vec<Link>]) {
        let column_of = self.column_of(links.len());
        for (family, (parents, weight)) in families.iter().enumerate() {
            let columns = parents.clone().fold(0, |columns, parent| columns | 1 << column_of[parent]);
            for parent in parents {
                if links[parent].last().is_none_or(|link| link.child != child) {
                    links[parent].push(Link { child, bit: 1 << column_of[parent] & !(1 << RARE), blocks: Vec::new() });
                }
                links[parent].last_mut().into_iter().for_each(|link| add(&mut link.blocks, family, weight, columns));
            }
        }
    }

    /// The bits of the columns whose parents are too late.
    #[inline]
    pub fn barred(&self, Before(places, limit): Before) -> u64 {
        self.parents.iter().rev().fold(0, |bits, &parent| bits << 1 | u64::from(places[parent.into()] >= limit))
    }

    #[inline]
    fn holders(&self, block: &Block, column: usize) -> u64 {
        self.holders[block.start / 64 * (self.parents.len() + 1) + column]
    }

    /// The families of a block that have no barred parent. A few common parents mostly rule all of them out.
    #[inline]
    pub fn unbarred(&self, block: &Block, barred: u64) -> impl Iterator<Item = usize> + use<> {
        let (mut free, start) = (block.held, block.start);
        for column in ones(barred & block.columns) {
            free &= !self.holders(block, column);
            if free == 0 {
                break;
            }
        }
        ones(free).map(move |index| start + index)
    }

    /// Whether a family of a block has a parent that [`Self::barred`] does not tell of.
    #[inline]
    pub fn has_rare(&self, block: &Block, family: usize) -> bool {
        block.columns >> RARE == 1 && self.holders(block, RARE) >> (family % 64) & 1 == 1
    }
}

/// Adds a family that is lighter than all so far.
fn add(blocks: &mut Vec<Block>, family: usize, weight: f64, columns: u64) {
    let (start, held) = (family / 64 * 64, 1 << (family % 64));
    match blocks.last_mut().filter(|block| block.start == start) {
        Some(block) => (block.held, block.columns) = (block.held | held, block.columns | columns),
        None => blocks.push(Block { start, top: weight, held, columns }),
    }
}
