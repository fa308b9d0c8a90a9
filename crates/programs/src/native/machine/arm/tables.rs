//! The tables of a `switch`, which ARM compilers put right after its jump.

use std::ops::Range;

use super::{
    Ahead, PC,
    fields::Operand,
    meaning::Word,
    operation::{Encoding, Operation},
};
use crate::{image::memory::Memory, native::machine::Mode};

#[derive(Default)]
pub struct Table {
    /// The bytes that are not instructions.
    pub data: Range<u64>,
    pub targets: Vec<u64>,
}

/// A case lies no further than this from its table.
const REACH: u64 = 0x2_0000;

/// The table of a jump that states no target, in code that ends at `end`.
pub(super) fn after(memory: &Memory, jump: &Word, ahead: &Ahead, end: u64, mode: &Mode) -> Table {
    let (start, taken) = (jump.counter(), ahead.taken);
    // The check of the index just before the jump gives the number of cases.
    let highest = ahead
        .compared
        .filter(|(register, _)| u32::from(*register) == jump.bits & 15)
        .map(|(_, highest)| highest as u64);
    let entries = |start: u64, width: usize, target: &dyn Fn(u64) -> u64| {
        let size = highest.map_or(REACH, |highest| highest.saturating_add(1).saturating_mul(width as u64));
        entries(memory, mode, start..end.min(start.saturating_add(size)), width, target)
    };
    let is_indexed = jump.fields.base == Some(PC) && jump.fields.operand == Operand::Other;
    let next_word = jump.address.saturating_add(if jump.encoding == Encoding::Narrow { 5 } else { 7 }) & !3;
    match jump.operation {
        Operation::Tb => {
            let width = if jump.bits >> 4 & 1 == 1 { 2 } else { 1 };
            entries(start, width, &|entry| start.wrapping_add(2 * entry))
        }
        Operation::Ldr if is_indexed => entries(start, 4, &|entry| entry),
        Operation::Add if is_indexed => branches(memory, start..end),
        Operation::Ldr if taken == Some(next_word) => entries(next_word, 4, &|entry| entry & !1),
        Operation::Bx if taken == Some(next_word) => {
            entries(next_word, 4, &|entry| next_word.wrapping_add_signed((entry as i32).into()) & !1)
        }
        _ => Table::default(),
    }
}

/// A table ends where any jump leads, its own included, or at an entry that leads nowhere near.
fn entries(memory: &Memory, mode: &Mode, mut room: Range<u64>, width: usize, target: impl Fn(u64) -> u64) -> Table {
    let (mut at, mut targets) = (room.start, Vec::new());
    while at < room.end && !mode.expects_thumb.contains_key(&at) {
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
