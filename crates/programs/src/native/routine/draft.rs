//! Adds up the instructions of a function.

use std::{mem::take, ops::Range};

use super::{Block, Reference, Referent, Routine, is_within, stored_blocks, stored_references};
use crate::native::{
    code::{Flow, Instruction, Mention},
    compact::Compact,
    literals::possible_lengths,
    machine::operation::Signs,
};

/// A function keeps no more constants than its first this many.
const MOST_CONSTANTS: usize = 64;
/// Code that sets up more strings or numbers than this before a call is filling a table.
const MOST_ARGUMENTS: usize = 4;
/// The lowest 32 bits of a hash are seldom those of a small number, with or without a sign.
const LONG_NUMBERS: Range<u32> = 0x1_0000..0xffff_0000;

/// The fields of a [`Routine`] while they grow. One draft serves all functions, so each routine's lists are allocated
/// once, at their final size.
#[derive(Default)]
pub struct Draft {
    fragments: Vec<Range<u64>>,
    blocks: Vec<Block>,
    references: Vec<Reference>,
    instructions: u32,
    size: u32,
    pub hash: u64,
    pub landmarks: Vec<u32>,
    constants: Vec<u64>,
    long_numbers: Vec<(u64, u64)>,
    signs: Signs,
    targets: Vec<u64>,
    taken: Vec<u64>,
    accessed: Vec<u64>,
    calls: Vec<[Vec<u64>; 2]>,
    lengths: Vec<(u64, u64)>,
    /// The numbers that are set up for the next call.
    arguments: Vec<u64>,
}

fn extent(code: &[Instruction]) -> Option<Range<u64>> {
    Some(code.first()?.address..code.last()?.end())
}

/// Moves the items to a list of their own, and keeps the room that they took.
fn emptied<T>(list: &mut Vec<T>) -> Box<[T]> {
    list.drain(..).collect()
}

impl Draft {
    /// Starts on the function that is made of these stretches of code.
    pub fn begin<'a>(&mut self, fragments: impl Iterator<Item = &'a [Instruction]>) {
        self.fragments.extend(fragments.filter_map(extent));
    }

    pub fn add_block(&mut self, block: &[Instruction]) {
        self.blocks.extend(extent(block).zip(block.last()).map(|(addresses, last)| Block {
            addresses,
            target: last.target.filter(|_| last.flow != Flow::Call),
            goes_on: last.flow != Flow::Leave,
        }));
        block.split_inclusive(|instruction| instruction.flow == Flow::Call).for_each(|call| self.note(call));
    }

    /// Gives the function, and is left empty.
    pub fn finish(&mut self, address: u64) -> Routine {
        self.landmarks.sort_unstable();
        self.landmarks.dedup();
        let routine = Routine {
            address,
            fragments: emptied(&mut self.fragments),
            is_thumb: false,
            blocks: stored_blocks(address, &self.blocks),
            references: stored_references(address, &self.references),
            block_count: self.blocks.len() as u32,
            instructions: take(&mut self.instructions),
            size: take(&mut self.size),
            hash: take(&mut self.hash),
            landmarks: emptied(&mut self.landmarks),
            constants: emptied(&mut self.constants),
            long_numbers: emptied(&mut self.long_numbers),
            signs: take(&mut self.signs),
            targets: emptied(&mut self.targets).into(),
            taken: emptied(&mut self.taken),
            accessed: emptied(&mut self.accessed).into(),
            calls: Compact::new(self.calls.drain(..)),
            lengths: Compact::new(self.lengths.drain(..)),
            wraps: None,
        };
        self.blocks.clear();
        self.references.clear();
        routine
    }

    /// Takes in the instructions of a block up to and including a call.
    fn note(&mut self, code: &[Instruction]) {
        let start = self.taken.len();
        self.arguments.clear();
        for instruction in code {
            self.size = self.size.saturating_add(instruction.length.into());
            self.instructions = self.instructions.saturating_add(1);
            self.note_references(instruction);
            self.signs.add(instruction.sign);
            if let Some(value @ 2..) = instruction.mention.number() {
                if self.constants.len() < MOST_CONSTANTS && !self.constants.contains(&value) {
                    self.constants.push(value);
                }
                if LONG_NUMBERS.contains(&(value as u32)) {
                    self.long_numbers.push((instruction.address, value));
                }
                if instruction.mention == Mention::Argument(value) {
                    self.arguments.push(value);
                }
            }
        }
        let taken = &self.taken[start..];
        if !taken.is_empty() {
            self.lengths.extend(possible_lengths(code));
        }
        if [taken.len(), self.arguments.len()].iter().all(|count| (1..=MOST_ARGUMENTS).contains(count)) {
            self.calls.push([taken.to_vec(), self.arguments.clone()]);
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
        if let Some(to) = mentioned {
            self.references.push(Reference { at, to });
        }
        let Some(target) = target else { return };
        let is_outside = !is_within(&self.fragments, target);
        if is_outside {
            self.targets.push(target);
        }
        if is_outside || flow == Flow::Call {
            self.references.push(Reference { at, to: Referent::Callee(target) });
        }
    }
}
