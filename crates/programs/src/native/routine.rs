//! What the instructions of one function add up to.

mod draft;

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{compact::Compact, machine::operation::Signs, syscalls::SystemCall};

pub(super) use self::draft::Draft;

/// A basic block of machine code.
pub struct Block {
    pub addresses: Range<u64>,
    /// Where its last instruction may jump to.
    pub target: Option<u64>,
    /// Whether the next block may follow it.
    pub goes_on: bool,
}

/// A [`Block`] by its distances from the address of its function.
#[derive(Serialize, Deserialize)]
struct StoredBlock {
    start: i64,
    size: u64,
    target: Option<i64>,
    goes_on: bool,
}

/// What an instruction refers to.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Referent {
    /// What lies at this address.
    Data(u64),
    /// It calls or jumps to the function at this address, or to the import that has this slot.
    Callee(u64),
    SystemCall(SystemCall),
}

#[derive(Clone, Copy)]
pub struct Reference {
    /// The address of the instruction.
    pub at: u64,
    pub to: Referent,
}

/// What the instruction at an address refers to, among the references of its function.
pub fn referents_at(references: &[Reference], at: u64) -> impl Iterator<Item = Referent> {
    let from = &references[references.partition_point(|reference| reference.at < at)..];
    from.iter().take_while(move |reference| reference.at == at).map(|reference| reference.to)
}

/// A [`Reference`] by its distance from the address of its function.
#[derive(Serialize, Deserialize)]
struct StoredReference {
    at: i64,
    to: Referent,
}

/// A function whose addresses have not been followed to strings yet.
pub struct Routine {
    pub address: u64,
    /// The stretches of code that it is made of. Most have one.
    pub fragments: Box<[Range<u64>]>,
    pub is_thumb: bool,
    blocks: Compact<StoredBlock>,
    references: Compact<StoredReference>,
    pub block_count: u32,
    pub instructions: u32,
    pub(super) size: u32,
    pub(super) hash: u64,
    /// In rising order. They pass to its function.
    pub(super) landmarks: Box<[u32]>,
    pub(super) constants: Box<[u64]>,
    /// The numbers that are long enough to be hashes, each after the address of its instruction.
    pub(super) long_numbers: Box<[(u64, u64)]>,
    pub(super) signs: Signs,
    /// Where it calls, or jumps out to. A thunk is listed, and so is the function that it leads to.
    pub targets: Vec<u64>,
    /// The addresses that it takes.
    pub taken: Box<[u64]>,
    /// The addresses that it reads or writes at, and the slots of the imports that it calls.
    pub accessed: Vec<u64>,
    /// For each call that has both, the addresses and the numbers that are set up for it.
    pub calls: Compact<[Vec<u64>; 2]>,
    /// Addresses that it takes, each with a number that may be the length of a string there.
    pub lengths: Compact<(u64, u64)>,
    /// The system call that a call to it amounts to.
    pub wraps: Option<SystemCall>,
}

fn distance(from: u64, to: u64) -> i64 {
    to.wrapping_sub(from).cast_signed()
}

fn stored_blocks(address: u64, blocks: &[Block]) -> Compact<StoredBlock> {
    Compact::new(blocks.iter().map(|block| StoredBlock {
        start: distance(address, block.addresses.start),
        size: block.addresses.end.wrapping_sub(block.addresses.start),
        target: block.target.map(|target| distance(address, target)),
        goes_on: block.goes_on,
    }))
}

fn stored_references(address: u64, references: &[Reference]) -> Compact<StoredReference> {
    Compact::new(references.iter().map(|&Reference { at, to }| StoredReference { at: distance(address, at), to }))
}

/// Whether an address lies in one of some stretches, which are in order.
fn is_within(fragments: &[Range<u64>], address: u64) -> bool {
    let before = &fragments[..fragments.partition_point(|fragment| fragment.start <= address)];
    before.last().is_some_and(|fragment| fragment.contains(&address))
}

impl Routine {
    /// The index of the one at an address, among all of a program's. It is the index of its function too.
    pub fn position(all: &[Self], address: u64) -> Option<usize> {
        all.binary_search_by_key(&address, |routine| routine.address).ok()
    }

    /// The same for every address, which is quicker where every call is looked up.
    pub fn positions(all: &[Self]) -> FxHashMap<u64, usize> {
        all.iter().enumerate().map(|(index, routine)| (routine.address, index)).collect()
    }

    pub fn contains(&self, address: u64) -> bool {
        is_within(&self.fragments, address)
    }

    /// In order of address.
    pub fn blocks(&self) -> Vec<Block> {
        let mut blocks = Vec::with_capacity(self.block_count as usize);
        blocks.extend(self.blocks.iter().map(|StoredBlock { start, size, target, goes_on }| {
            let start = self.address.wrapping_add_signed(start);
            let target = target.map(|target| self.address.wrapping_add_signed(target));
            Block { addresses: start..start.wrapping_add(size), target, goes_on }
        }));
        blocks
    }

    /// In order of address.
    pub fn references(&self) -> impl Iterator<Item = Reference> {
        self.references.iter().map(|it| Reference { at: self.address.wrapping_add_signed(it.at), to: it.to })
    }

    pub(super) fn set_references(&mut self, references: &[Reference]) {
        self.references = stored_references(self.address, references);
    }

    /// Those that it makes itself, or through a function that is given their number.
    pub fn system_calls(&self) -> impl Iterator<Item = SystemCall> {
        self.references().filter_map(|reference| reference.to.system_call())
    }

    /// Whether two or more of its `blocks` form a cycle. A jump back alone does not tell, as cold code jumps back to an
    /// epilogue.
    pub fn has_loop(&self, blocks: &[Block]) -> bool {
        let jumps_back = |block: &Block| block.target.is_some_and(|to| to < block.addresses.start && self.contains(to));
        if !blocks.iter().any(jumps_back) {
            return false;
        }
        let successors = blocks.iter().enumerate().map(|(from, block)| {
            let jumped = block.target.filter(|&to| self.contains(to));
            let jumped = jumped.map(|to| blocks.partition_point(|block| block.addresses.start < to));
            let next = (block.goes_on && self.contains(block.addresses.end)).then_some(from + 1);
            [jumped, next].map(|to| to.filter(|&to| to != from && to < blocks.len()))
        });
        has_cycle(&successors.collect_vec())
    }
}

impl Referent {
    pub fn system_call(self) -> Option<SystemCall> {
        if let Self::SystemCall(call) = self { Some(call) } else { None }
    }
}

/// Takes away the nodes that nothing leads to, until only cycles are left (Kahn's algorithm). Building a graph of
/// petgraph's for each function takes many times as long.
fn has_cycle(successors: &[[Option<usize>; 2]]) -> bool {
    let mut ways_in = vec![0_u32; successors.len()];
    successors.iter().flatten().flatten().for_each(|&to| ways_in[to] += 1);
    let mut free = ways_in.iter().positions(|&ways| ways == 0).collect_vec();
    while let Some(node) = free.pop() {
        for to in successors[node].into_iter().flatten() {
            ways_in[to] -= 1;
            if ways_in[to] == 0 {
                free.push(to);
            }
        }
    }
    ways_in.iter().any(|&ways| ways > 0)
}
