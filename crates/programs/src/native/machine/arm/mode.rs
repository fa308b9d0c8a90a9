//! Tells ARM code from Thumb, by a sequential test on the words at a place.

use super::{
    meaning::{ALWAYS, Word},
    operation::Encoding,
};
use crate::{image::memory::Memory, native::code::Flow};

// Each weight is about the natural logarithm of how much likelier the evidence is in ARM code than in Thumb.

/// The last code was ARM.
const AS_BEFORE: i32 = 2;
/// A jump or a call that was decoded earlier expects ARM code here.
const AS_EXPECTED: i32 = 6;
/// Most ARM instructions have the condition "always", and one Thumb word in ten seems to.
const UNCONDITIONAL: i32 = 2;
const CONDITIONAL: i32 = -1;
/// A condition is of no use until an instruction has set the flags.
const CONDITIONAL_TOO_EARLY: i32 = -4;
/// This much settles it.
const ENOUGH: i32 = 8;
/// A stub that takes Thumb code to ARM starts with this, and the two halfwords pass for an ARM instruction.
const BX_PC: u64 = 0x4778;
/// No more words are looked at.
const LOOKAHEAD: u64 = 16;

/// Whether the code at an address is Thumb, given what the code before it was, and what a jump to it expects.
pub fn is_thumb(memory: &Memory, address: u64, was_thumb: Option<bool>, expects_thumb: Option<bool>) -> bool {
    if !address.is_multiple_of(4) || memory.image.number(memory.at(address), 2) == Some(BX_PC) {
        return true;
    }
    let weight =
        |is_thumb: Option<bool>, weight: i32| is_thumb.map_or(0, |is_thumb| if is_thumb { -weight } else { weight });
    let mut for_arm =
        if expects_thumb.is_some() { weight(expects_thumb, AS_EXPECTED) } else { weight(was_thumb, AS_BEFORE) };
    // Code that is jumped to may find the flags set.
    let mut has_flags = expects_thumb == Some(false);
    for bits in (0..LOOKAHEAD).map_while(|index| memory.word(address, index)).map(|bits| bits as u32) {
        for_arm += match bits >> 28 {
            ALWAYS => UNCONDITIONAL,
            // `pld` has no condition.
            _ if bits & 0xff70_f000 == 0xf550_f000 => UNCONDITIONAL,
            ..ALWAYS if has_flags => CONDITIONAL,
            _ => CONDITIONAL_TOO_EARLY,
        };
        let flow = Word::new(bits, address, Encoding::Arm).flow();
        // Arithmetic sets the flags if its bit 20 is set, and a comparison of floats is a call.
        has_flags |= bits & 0xfc10_0000 == 0xe010_0000 || (flow == Flow::Call && bits >> 28 == ALWAYS);
        // What follows a jump may be data, or code of the other kind.
        if for_arm.abs() >= ENOUGH || (for_arm > 0 && flow == Flow::Leave) {
            break;
        }
    }
    for_arm <= 0
}
