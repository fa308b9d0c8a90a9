//! Where the string literals of Go and Rust start and end. No byte ends them: each has a length beside its address.

use super::code::{Instruction, Mention};

/// Compilers set a string's length no more than this many instructions from its address.
const LENGTH_REACH: usize = 4;

/// Each address that a block takes, with the numbers set just after and just before it, which may be its length.
pub fn possible_lengths(block: &[Instruction]) -> impl Iterator<Item = (u64, u64)> {
    let number = |instruction: &Instruction| match instruction.mention {
        Mention::Argument(number @ 1..) => Some(number),
        _ => None,
    };
    let addresses = block.iter().enumerate().filter_map(|(index, instruction)| match instruction.mention {
        Mention::Address(address) => Some((index, address)),
        _ => None,
    });
    addresses.flat_map(move |(index, address)| {
        let after = block[index + 1..].iter().take(LENGTH_REACH).find_map(number);
        let before = block[..index].iter().rev().take(LENGTH_REACH).find_map(number);
        after.into_iter().chain(before).map(move |length| (address, length))
    })
}
