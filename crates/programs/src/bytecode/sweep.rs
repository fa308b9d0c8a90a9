//! Decodes a method's instructions from first to last, in any of the formats.

use std::{cmp::Reverse, collections::BinaryHeap};

use rustc_hash::FxHashSet;

use super::{Flow, Operand, Operation, budget::Budget, cursor::Cursor};

/// For a whole file. They take 128 MiB in a browser.
const MOST_OPERATIONS: usize = 1 << 22;

/// What a format's decoder finds at an offset.
pub(super) enum Decoded {
    /// The folded opcode of an instruction that has no target, with its flow and its operand.
    Plain(u16, Flow, Operand),
    /// The folded opcode of a jump, with its flow and the bytes from its start to its target.
    Jump(u16, Flow, i64),
    /// A table or padding amid the code.
    Data,
}

impl Decoded {
    pub fn bare(opcode: impl Into<u16>, flow: Flow) -> Self {
        Self::Plain(opcode.into(), flow, Operand::None)
    }

    pub fn number(opcode: impl Into<u16>, value: impl Into<i64>) -> Self {
        Self::Plain(opcode.into(), Flow::Next, Operand::Number(value.into()))
    }
}

/// Reads the methods of one file.
pub(super) struct Sweep {
    seen: FxHashSet<u64>,
    fresh: Budget,
    /// Compilers share small bodies among methods. With a budget of their own, decoys that share a large one cannot
    /// crowd out the other methods.
    repeated: Budget,
}

impl Sweep {
    pub fn new(file_size: usize) -> Self {
        let operations = file_size.min(MOST_OPERATIONS);
        Self { seen: FxHashSet::default(), fresh: Budget::new(operations), repeated: Budget::new(operations / 4) }
    }

    /// `place` tells one body from another. `decode` takes one instruction from the cursor, given its offset.
    pub fn read(
        &mut self,
        place: u64,
        code: &[u8],
        decode: &mut dyn FnMut(&mut Cursor, u32) -> Option<Decoded>,
    ) -> Option<Vec<Operation>> {
        let budget = if self.seen.insert(place) { &self.fresh } else { &self.repeated };
        let size = u32::try_from(code.len()).ok()?;
        let mut operations = Vec::<Operation>::new();
        let mut targets = BinaryHeap::new();
        let mut cursor = Cursor(code);
        while !cursor.0.is_empty() {
            budget.spend(1)?;
            let offset = size - cursor.0.len() as u32;
            let (opcode, flow, target, operand) = match decode(&mut cursor, offset) {
                Some(Decoded::Plain(opcode, flow, operand)) => (opcode, flow, None, operand),
                Some(Decoded::Jump(opcode, flow, distance)) => {
                    let target = u32::try_from(i64::from(offset) + distance).ok().filter(|&target| target < size);
                    targets.extend(target.map(Reverse));
                    (opcode, flow, target, Operand::None)
                }
                Some(Decoded::Data) => continue,
                // Obfuscators put junk where control never goes: under a jump, or after the last instruction.
                None => {
                    let next_target = std::iter::from_fn(|| targets.pop()).find(|&Reverse(target)| target > offset);
                    match next_target {
                        Some(Reverse(target)) => cursor = Cursor::at(code, target),
                        None if operations.last()?.flow == Flow::Leave => break,
                        None => return None,
                    }
                    continue;
                }
            };
            operations.push(Operation { offset, opcode, flow, target, operand });
        }
        operations.shrink_to_fit();
        Some(operations)
    }
}
