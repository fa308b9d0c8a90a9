//! A string that a function has put together, and how it was hidden.

use itertools::Itertools;
use stemma_evidence::Hiding;

use super::{
    text::{Run, is_plausible, score},
    value::{Byte, Place, Root, Source},
};
use crate::native::strings::SHORTEST;

/// A string that nothing ends has at least so many characters.
const SHORTEST_UNENDED: usize = 8;
/// No more bytes of a key are shown.
const LONGEST_KEY: usize = 32;

/// A byte in memory.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub byte: Byte,
    /// The address of the instruction that stored it.
    pub stored_at: u64,
    /// Whether it was stored as one character, which is not how compilers copy a literal.
    pub is_piecemeal: bool,
    pub is_pushed: bool,
    /// Whether a string is known to start here.
    pub is_first: bool,
    /// Whether a loop decoded it, which also tells where its string ends.
    pub is_from_loop: bool,
    /// Whether its string has been noted.
    pub is_read: bool,
}

pub struct Built {
    pub text: String,
    pub how: Vec<Hiding>,
    /// Whether a compiler could have made the same code of a literal.
    pub may_be_literal: bool,
    /// Whether both its start and its end are sure.
    pub is_complete: bool,
    /// The instruction that completes it, or a call that is given it.
    pub used_at: u64,
    /// Its address, if it is decoded into the program's data.
    pub address: Option<u64>,
    /// The two sides of its XOR, which may print but are no strings.
    pub sides: [Vec<u8>; 2],
}

impl Built {
    /// The string of a run, if that is one. `is_whole` tells that the code treats its place as a start.
    pub fn of(place: Place, cells: &[Cell], run: Run, is_whole: bool, call: Option<u64>) -> Option<Self> {
        let length = run.characters.len();
        if length < SHORTEST || !is_plausible(&run.characters) {
            return None;
        }
        let most =
            |holds: fn(&Cell) -> bool| 3 * cells.iter().step_by(run.width).filter(|it| holds(it)).count() >= 2 * length;
        let has_end = run.is_ended || length >= SHORTEST_UNENDED;
        let (mut how, mut sides, mut may_be_literal) = (Vec::new(), [Vec::new(), Vec::new()], false);
        if most(|cell| cell.byte.is_xored()) {
            let keys = cells.iter().map(|cell| cell.byte.key).collect_vec();
            sides = [cells.iter().map(|cell| cell.byte.value ^ cell.byte.key).collect(), keys];
            let is_sure = most(|cell| cell.is_from_loop) || (has_end && (is_whole || place.root != Root::Frame));
            // Where one side is the text or nothing, the XOR hides nothing.
            let plain = score(&run.characters);
            let hides = |side: &Vec<u8>| 2 * side.iter().step_by(run.width).filter(|&&byte| byte == 0).count() < length;
            if !is_sure || !sides.iter().all(hides) || sides.iter().all(|side| score(side) >= plain) {
                return None;
            }
            how.extend(most(|cell| cell.byte.source == Source::XoredCode).then_some(Hiding::Stack));
            let key = sides.iter().rev().map(|side| period(side)).min_by_key(|key| key.len())?;
            how.push(Hiding::Xor(hex::encode(&key[..key.len().min(LONGEST_KEY)])));
        } else {
            let is_piecemeal = most(|cell| cell.is_piecemeal && cell.byte.source == Source::Code);
            may_be_literal = !is_piecemeal && !most(|cell| cell.is_pushed && cell.byte.source == Source::Code);
            // Words that are pushed may also be arguments, such as tags of four letters.
            let is_sure = if is_piecemeal { has_end } else { is_whole && run.is_ended };
            if place.root != Root::Frame || !is_sure {
                return None;
            }
            how.push(Hiding::Stack);
        }
        Some(Self {
            text: String::from_utf8_lossy(&run.characters).trim().to_owned(),
            how,
            may_be_literal,
            is_complete: is_whole && (run.is_ended || cells.last()?.is_from_loop),
            used_at: call.or(cells.iter().map(|cell| cell.stored_at).max())?,
            address: (place.root == Root::Image).then_some(place.offset as u64),
            sides,
        })
    }
}

/// The shortest start of some bytes that they repeat.
fn period(bytes: &[u8]) -> &[u8] {
    let repeats = |length: &usize| bytes[*length..].iter().zip(bytes).all(|(one, other)| one == other);
    &bytes[..(1..bytes.len().min(LONGEST_KEY + 1)).find(repeats).unwrap_or(bytes.len())]
}
