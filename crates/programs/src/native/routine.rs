//! What the instructions of one function add up to.

use std::ops::Range;

use petgraph::{algo::toposort, graphmap::DiGraphMap};
use rustc_hash::FxBuildHasher;

use super::{
    code::{Flow, Instruction, Mention},
    machine::operation::Signs,
    syscalls::SystemCall,
};

/// A function keeps no more constants than its first this many.
const MOST_CONSTANTS: usize = 64;
/// Code that sets up more strings or numbers than this before a call is filling a table.
const MOST_ARGUMENTS: usize = 4;

/// The lowest 32 bits of a hash are seldom those of a small number, with or without a sign.
const LONG_NUMBERS: Range<u32> = 0x1_0000..0xffff_0000;

/// A basic block of machine code.
pub struct Block {
    pub addresses: Range<u64>,
    /// Where its last instruction may jump to.
    pub target: Option<u64>,
    /// Whether the next block may follow it.
    pub goes_on: bool,
}

/// What an instruction refers to.
#[derive(Clone, Copy, PartialEq)]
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

/// A function whose addresses have not been followed to strings yet.
#[derive(Default)]
pub struct Routine {
    pub address: u64,
    /// The stretches of code that it is made of. Most have one.
    pub fragments: Vec<Range<u64>>,
    pub is_thumb: bool,
    /// In order of address.
    pub blocks: Vec<Block>,
    /// In order of address.
    pub references: Vec<Reference>,
    pub instructions: u32,
    pub(super) size: u32,
    pub(super) hash: u64,
    pub(super) landmarks: Vec<u32>,
    pub(super) constants: Vec<u64>,
    /// The numbers that are long enough to be hashes, each after the address of its instruction.
    pub(super) long_numbers: Vec<(u64, u64)>,
    pub(super) signs: Signs,
    /// Where it calls, or jumps out to. A thunk is listed, and so is the function that it leads to.
    pub targets: Vec<u64>,
    /// The addresses that it takes.
    pub taken: Vec<u64>,
    /// The addresses that it reads or writes at, and the slots of the imports that it calls.
    pub accessed: Vec<u64>,
    /// For each call that has both, the addresses and the numbers that are set up for it.
    pub calls: Vec<[Vec<u64>; 2]>,
    /// Addresses that it takes, each with a number that may be the length of a string there.
    pub lengths: Vec<(u64, u64)>,
    /// The system call that a call to it amounts to.
    pub wraps: Option<SystemCall>,
}

fn extent(code: &[Instruction]) -> Option<Range<u64>> {
    Some(code.first()?.address..code.last()?.end())
}

impl Routine {
    /// The index of the one at an address, among all of a program's. It is the index of its function too.
    pub fn position(all: &[Self], address: u64) -> Option<usize> {
        all.binary_search_by_key(&address, |routine| routine.address).ok()
    }

    pub(super) fn at<'a>(address: u64, fragments: impl Iterator<Item = &'a [Instruction]>) -> Self {
        Self { address, fragments: fragments.filter_map(extent).collect(), ..Self::default() }
    }

    pub fn contains(&self, address: u64) -> bool {
        let before = &self.fragments[..self.fragments.partition_point(|fragment| fragment.start <= address)];
        before.last().is_some_and(|fragment| fragment.contains(&address))
    }

    /// Those that it makes itself, or through a function that is given their number.
    pub fn system_calls(&self) -> impl Iterator<Item = SystemCall> {
        self.references.iter().filter_map(|reference| match reference.to {
            Referent::SystemCall(call) => Some(call),
            _ => None,
        })
    }

    /// What the instructions in a range refer to.
    pub fn references_in(&self, addresses: Range<u64>) -> impl Iterator<Item = Referent> {
        let from = &self.references[self.references.partition_point(|reference| reference.at < addresses.start)..];
        from.iter().take_while(move |reference| reference.at < addresses.end).map(|reference| reference.to)
    }

    /// Whether two or more blocks form a cycle. A jump back alone does not tell, as cold code jumps back to an
    /// epilogue.
    pub fn has_loop(&self) -> bool {
        if !self.blocks.iter().any(|block| block.target.is_some_and(|target| target < block.addresses.start)) {
            return false;
        }
        let index = |address: u64| self.blocks.partition_point(|block| block.addresses.start < address);
        let edges = self.blocks.iter().enumerate().flat_map(|(from, block)| {
            let successors = block.target.into_iter().chain(block.goes_on.then_some(block.addresses.end));
            successors.filter(|&to| self.contains(to)).map(move |to| (from, index(to)))
        });
        // Unlike petgraph's test for cycles, its sort does not recurse.
        toposort(&DiGraphMap::<_, (), FxBuildHasher>::from_edges(edges.filter(|(from, to)| from != to)), None).is_err()
    }

    pub(super) fn add_block(&mut self, block: &[Instruction]) {
        self.blocks.extend(extent(block).zip(block.last()).map(|(addresses, last)| Block {
            addresses,
            target: last.target.filter(|_| last.flow != Flow::Call),
            goes_on: last.flow != Flow::Leave,
        }));
        block.split_inclusive(|instruction| instruction.flow == Flow::Call).for_each(|call| self.note(call));
    }

    /// Takes in the instructions of a block up to and including a call.
    fn note(&mut self, code: &[Instruction]) {
        self.lengths.extend(super::literals::possible_lengths(code));
        let (start, mut numbers) = (self.taken.len(), Vec::new());
        for instruction in code {
            self.size = self.size.saturating_add(instruction.length.into());
            self.instructions = self.instructions.saturating_add(1);
            self.note_references(instruction);
            self.signs.add(instruction.sign);
            if let Some(value @ 2..) = instruction.mention.number() {
                if self.constants.len() < MOST_CONSTANTS && !self.constants.contains(&value) {
                    self.constants.push(value);
                }
                self.long_numbers
                    .extend(LONG_NUMBERS.contains(&(value as u32)).then_some((instruction.address, value)));
                numbers.extend((instruction.mention == Mention::Argument(value)).then_some(value));
            }
        }
        if [self.taken.len() - start, numbers.len()].iter().all(|count| (1..=MOST_ARGUMENTS).contains(count)) {
            self.calls.push([self.taken[start..].to_vec(), numbers]);
        }
    }

    fn note_references(&mut self, instruction: &Instruction) {
        let Instruction { address: at, flow, target, mention, .. } = *instruction;
        match mention {
            Mention::Address(address) => self.taken.push(address),
            Mention::Access(address) => self.accessed.push(address),
            _ => {}
        }
        let mentioned = match mention {
            Mention::Access(slot) if flow != Flow::Next && target.is_none() => Some(Referent::Callee(slot)),
            Mention::SystemCall(call) => Some(Referent::SystemCall(call)),
            _ => mention.address().map(Referent::Data),
        };
        let called = target.filter(|&target| flow == Flow::Call || !self.contains(target));
        self.targets.extend(called.filter(|&target| !self.contains(target)));
        self.references
            .extend(mentioned.into_iter().chain(called.map(Referent::Callee)).map(|to| Reference { at, to }));
    }
}
