//! Where the code ends in a file without sections, whose segment of code goes on with constants.

use itertools::Itertools;

use super::code::{Flow, Instruction, Mention};
use crate::image::memory::Memory;

/// Code does not look like a string of this many characters, with a zero on both sides.
const SHORTEST_TEXT: usize = 8;
const LONGEST_TEXT: usize = 1024;
/// The headers before the code are decoded too, so one call in this many may seem to lead past its end.
const STRAY_CALLS: usize = 200;

/// The index of the first instruction that is really data. It lies at the first string that code takes the address of,
/// unless functions come after that. `known` are the starts from the file's tables.
pub fn start_of_data(memory: &Memory, code: &[Instruction], known: &[u64]) -> Option<usize> {
    let (first, last) = (code.first()?.address, code.last()?.address);
    if !memory.region(first)?.is_segment() {
        return None;
    }
    let lowest = known.last().copied().unwrap_or(first);
    let taken = code.iter().filter_map(|instruction| match instruction.mention {
        Mention::Address(address) if address > instruction.address => Some(address),
        _ => None,
    });
    let text = taken.filter(|address| (lowest..=last).contains(address) && is_text(memory, *address)).min()?;
    let end = code.partition_point(|instruction| instruction.address < text);
    let called = code[..end].iter().filter(|it| it.flow == Flow::Call).filter_map(|it| it.target).collect_vec();
    let past_the_end = called.iter().filter(|target| (text..=last).contains(target)).count();
    (past_the_end * STRAY_CALLS <= called.len()).then_some(end)
}

fn is_text(memory: &Memory, address: u64) -> bool {
    let [0, bytes @ ..] = memory.at(address.wrapping_sub(1)) else { return false };
    let end = bytes.iter().take(LONGEST_TEXT).position(|byte| !matches!(byte, b' '..=b'~' | b'\t' | b'\n'));
    end.is_some_and(|end| end >= SHORTEST_TEXT && bytes[end] == 0)
}
