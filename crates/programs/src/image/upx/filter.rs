//! The filters. Before it compresses code, UPX makes the targets of calls and jumps absolute, so that they repeat.

use std::ops::RangeInclusive;

use object::Endianness;

constants! { u8: CALL = 0xe8, JUMP = 0xe9 }
/// The first and the second byte of a conditional jump with a 32-bit operand.
const ESCAPE: u8 = 0x0f;
const CONDITIONS: RangeInclusive<u8> = 0x80..=0x8f;

/// An instruction that has `opcode` under `opcode_mask`, and a number of instructions under `target_mask`.
struct Branch {
    opcode: u32,
    opcode_mask: u32,
    target_mask: u32,
}

const ARM_BL: Branch = Branch { opcode: 0x0b00_0000, opcode_mask: 0x0f00_0000, target_mask: 0x00ff_ffff };
const AARCH64_B_OR_BL: Branch = Branch { opcode: 0x1400_0000, opcode_mask: 0x7c00_0000, target_mask: 0x03ff_ffff };

#[derive(Clone, Copy)]
pub(super) struct Filter {
    pub number: u8,
    /// The first byte of each operand that was changed, for the filters that leave some alone.
    pub marker: u8,
}

/// How an x86 filter writes a target.
#[derive(Clone, Copy)]
enum Operand {
    LittleEndian,
    BigEndian,
    /// This marker, and then three big-endian bytes.
    Marked(u8),
}

impl Filter {
    /// Makes the targets relative again, unless the filter is unknown. They count from `origin` bytes before the code.
    pub fn undo(self, code: &mut [u8], origin: u32) -> Option<()> {
        // Filters come in threes: for calls, for jumps, and for both.
        let opcodes = |first: u8| [&[CALL][..], &[JUMP], &[CALL, JUMP]][usize::from(self.number - first)];
        let marked = Operand::Marked(self.marker);
        match self.number {
            0 => {}
            0x11..=0x13 => undo_x86(code, origin, opcodes(0x11), Operand::LittleEndian),
            0x14..=0x16 => undo_x86(code, origin, opcodes(0x14), Operand::BigEndian),
            0x24..=0x26 => undo_x86(code, origin, opcodes(0x24), marked),
            0x36 | 0x46 => undo_x86(code, origin, &[CALL, JUMP], marked),
            0x49 => undo_x86(code, origin, &[CALL, JUMP, ESCAPE], marked),
            0x50 => undo_arm(code, origin, Endianness::Little, ARM_BL),
            0x51 => undo_arm(code, origin, Endianness::Big, ARM_BL),
            0x52 => undo_arm(code, origin, Endianness::Little, AARCH64_B_OR_BL),
            _ => return None,
        }
        Some(())
    }
}

fn undo_x86(code: &mut [u8], origin: u32, first_bytes: &[u8], form: Operand) {
    // The byte before, unless it belongs to an operand that was changed.
    let mut before = None;
    let mut at = 0;
    // An instruction that ends the code is not filtered.
    while let Some([opcode, operand @ .., _]) = code[at..].first_chunk_mut::<6>() {
        let is_conditional = first_bytes.contains(&ESCAPE) && before == Some(ESCAPE) && CONDITIONS.contains(opcode);
        let is_branch = is_conditional || (*opcode != ESCAPE && first_bytes.contains(opcode));
        let target = match form {
            _ if !is_branch => None,
            Operand::LittleEndian => Some(u32::from_le_bytes(*operand)),
            Operand::BigEndian => Some(u32::from_be_bytes(*operand)),
            Operand::Marked(marker) => (operand[0] == marker).then(|| u32::from_be_bytes(*operand) & 0xff_ffff),
        };
        at += 1;
        before = Some(*opcode);
        if let Some(target) = target {
            *operand = target.wrapping_sub(origin).wrapping_sub(at as u32).to_le_bytes();
            (at, before) = (at + operand.len(), None);
        }
    }
}

fn undo_arm(code: &mut [u8], origin: u32, endian: Endianness, branch: Branch) {
    let ordered = |word: u32| if endian == Endianness::Big { word.swap_bytes() } else { word };
    // An instruction that ends the code is not filtered.
    let filtered = code.len().saturating_sub(1);
    for (bytes, index) in code[..filtered].as_chunks_mut().0.iter_mut().zip(0..) {
        let word = ordered(u32::from_le_bytes(*bytes));
        if word & branch.opcode_mask == branch.opcode {
            let target = word.wrapping_sub(origin).wrapping_sub(index) & branch.target_mask;
            *bytes = ordered(word & !branch.target_mask | target).to_le_bytes();
        }
    }
}
