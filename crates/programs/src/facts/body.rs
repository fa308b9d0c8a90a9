//! The blocks of one function, and their shape.

use std::ops::Range;

use itertools::Itertools;
use petgraph::{algo::is_cyclic_directed, graphmap::DiGraphMap};
use rustc_hash::FxBuildHasher;

use crate::{
    image::memory::Memory,
    native::code::{Block, Routine},
};

/// MSVC starts a function at a multiple of this, and fills the room before it with `int3`.
pub(super) const ALIGNMENT: u64 = 16;

pub(super) struct Body {
    pub address: u64,
    pub blocks: Vec<Block>,
}

impl Body {
    /// The functions in a routine. One that is only ever called through a pointer, such as a thread's, is in no table
    /// of a stripped file, and so runs on from the one before it. It starts at one of the `pointed` addresses, which
    /// are in rising order: one that follows padding, or one that no block falls into and no jump crosses.
    pub fn all(routine: &Routine, pointed: &[u64], memory: &Memory) -> Vec<Self> {
        let is_padded = |address: u64| {
            address.is_multiple_of(ALIGNMENT) && memory.at(address.wrapping_sub(1)).first() == Some(&0xcc)
        };
        // A sweep runs through a jump table and on into the next function, with no block's end between.
        let parts = |block: &Block| {
            let Range { start, end } = block.addresses;
            let within = &pointed[pointed.partition_point(|&it| it <= start)..];
            let cuts = within.iter().copied().take_while(move |&it| it < end).filter(|&it| is_padded(it));
            let (target, goes_on) = (block.target, block.goes_on);
            [start].into_iter().chain(cuts).chain([end]).tuple_windows().map(move |(from, to)| Block {
                addresses: from..to,
                target: target.filter(|_| to == end),
                goes_on: goes_on && to == end,
            })
        };
        let whole = Self { address: routine.address, blocks: routine.blocks.iter().flat_map(parts).collect() };
        let inner = whole
            .blocks
            .iter()
            .filter_map(|it| Some((it.addresses.start, it.target.filter(|to| whole.range().contains(to))?)));
        let mut jumps = inner.map(|(from, to)| (from.min(to), from.max(to))).sorted_unstable().peekable();
        let (mut bodies, mut furthest) = (vec![Self { address: routine.address, blocks: Vec::new() }], 0);
        for block in whole.blocks {
            let start = block.addresses.start;
            furthest =
                jumps.peeking_take_while(|(low, _)| *low < start).fold(furthest, |most, (_, high)| high.max(most));
            let open = bodies.last_mut().expect("there is a first");
            let is_apart = |last: &Block| (!last.goes_on && furthest < start) || is_padded(start);
            if open.blocks.last().is_some_and(is_apart) && pointed.binary_search(&start).is_ok() {
                bodies.push(Self { address: start, blocks: vec![block] });
            } else {
                open.blocks.push(block);
            }
        }
        bodies
    }

    /// From its start to the end of its last instruction.
    pub fn range(&self) -> Range<u64> {
        self.address..self.blocks.last().map_or(self.address, |last| last.addresses.end)
    }

    /// Whether two or more blocks form a cycle. A jump back alone does not tell, as cold code jumps back to an
    /// epilogue.
    pub fn has_loop(&self) -> bool {
        if !self.blocks.iter().any(|block| block.target.is_some_and(|target| target < block.addresses.start)) {
            return false;
        }
        let starts = self.blocks.iter().map(|block| block.addresses.start).sorted_unstable().collect_vec();
        let inside = starts[0]..=starts[starts.len() - 1];
        let at = |address: u64| starts.partition_point(|&start| start < address);
        let edges = self.blocks.iter().flat_map(|block| {
            let successors = block.target.into_iter().chain(block.goes_on.then_some(block.addresses.end));
            successors.filter(|to| inside.contains(to)).map(|to| (at(block.addresses.start), at(to)))
        });
        is_cyclic_directed(&DiGraphMap::<_, (), FxBuildHasher>::from_edges(edges.filter(|(from, to)| from != to)))
    }
}
