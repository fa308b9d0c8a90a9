//! The tables of a `switch`, which ARM compilers put right after its jump.

use std::ops::Range;

use super::{
    PC,
    fields::Operand,
    meaning::Word,
    operation::{Encoding, Operation},
};
use crate::image::memory::Memory;

#[derive(Default)]
pub struct Table {
    /// The bytes that are not instructions.
    pub data: Range<u64>,
    pub targets: Vec<u64>,
}

/// A case lies no further than this from its table.
const REACH: u64 = 0x2_0000;

/// The table of a jump that states no target. `taken` is the last nearby address that was put in a register, and the code
/// ends at `end`.
pub fn after(memory: &Memory, jump: &Word, taken: Option<u64>, end: u64) -> Table {
    let start = jump.counter();
    let is_indexed = jump.fields.base == Some(PC) && jump.fields.operand == Operand::Other;
    let next_word = jump.address.saturating_add(if jump.encoding == Encoding::Narrow { 5 } else { 7 }) & !3;
    match jump.operation {
        Operation::Tb => {
            let width = if jump.bits >> 4 & 1 == 1 { 2 } else { 1 };
            entries(memory, start..end, width, |entry| start.wrapping_add(2 * entry))
        }
        Operation::Ldr if is_indexed => entries(memory, start..end, 4, |entry| entry),
        Operation::Add if is_indexed => branches(memory, start..end),
        Operation::Ldr if taken == Some(next_word) => entries(memory, next_word..end, 4, |entry| entry & !1),
        Operation::Bx if taken == Some(next_word) => {
            entries(memory, next_word..end, 4, |entry| next_word.wrapping_add_signed((entry as i32).into()) & !1)
        }
        _ => Table::default(),
    }
}

/// A table ends where the nearest of its targets starts, or at an entry that leads nowhere near.
fn entries(memory: &Memory, mut room: Range<u64>, width: usize, target: impl Fn(u64) -> u64) -> Table {
    let (mut at, mut targets) = (room.start, Vec::new());
    while at < room.end {
        let Some(to) = memory.image.number(memory.at(at), width).map(&target) else { break };
        if (room.start..=at).contains(&to) || to.abs_diff(room.start) > REACH {
            break;
        } else if to > at {
            room.end = room.end.min(to);
        }
        targets.push(to);
        at = at.saturating_add(width as u64);
    }
    Table { data: room.start..at, targets }
}

/// Position-independent ARM code jumps into a row of branches.
fn branches(memory: &Memory, room: Range<u64>) -> Table {
    let words = room.step_by(4).map_while(|at| Some(Word::new(memory.word(at, 0)? as u32, at, Encoding::Arm)));
    let row = words.take_while(|word| word.operation == Operation::B);
    let targets = row.flat_map(|word| [Some(word.address), word.target()]).flatten().collect();
    Table { data: 0..0, targets }
}
