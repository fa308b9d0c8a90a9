//! The filters. Before it compresses code, UPX makes the targets of calls and jumps absolute, so that they repeat.

const CALL: u8 = 0xe8;
const JUMP: u8 = 0xe9;
/// The first byte of a conditional jump with a 32-bit operand.
const ESCAPE: u8 = 0x0f;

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
        let opcodes = |first: u8| [&[CALL][..], &[JUMP], &[CALL, JUMP]][usize::from(self.number - first)];
        let marked = Operand::Marked(self.marker);
        match self.number {
            0 => {}
            0x11..=0x13 => undo_x86(code, origin, opcodes(0x11), false, Operand::LittleEndian),
            0x14..=0x16 => undo_x86(code, origin, opcodes(0x14), false, Operand::BigEndian),
            0x24..=0x26 => undo_x86(code, origin, opcodes(0x24), false, marked),
            0x36 | 0x46 => undo_x86(code, origin, &[CALL, JUMP], false, marked),
            0x49 => undo_x86(code, origin, &[CALL, JUMP], true, marked),
            // ARM's BL, in each byte order.
            0x50 | 0x51 => undo_arm(code, origin, self.number == 0x51, 24, |word| word >> 24 & 0x0f == 0x0b),
            // AArch64's B and BL.
            0x52 => undo_arm(code, origin, false, 26, |word| word >> 26 & 0x1f == 0x05),
            _ => return None,
        }
        Some(())
    }
}

fn undo_x86(code: &mut [u8], origin: u32, opcodes: &[u8], has_conditional: bool, form: Operand) {
    // The byte before, unless it belongs to an operand that was changed.
    let mut before = None;
    let mut at = 0;
    // An instruction that ends the code is not filtered.
    while let Some([opcode, operand @ .., _]) = code[at..].first_chunk_mut::<6>() {
        let is_branch = opcodes.contains(opcode) || (has_conditional && before == Some(ESCAPE) && *opcode >> 4 == 8);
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

/// A branch has its target in the lowest `bits`, as a number of instructions.
fn undo_arm(code: &mut [u8], origin: u32, is_big_endian: bool, bits: u32, is_branch: impl Fn(u32) -> bool) {
    let ordered = |word: u32| if is_big_endian { word.swap_bytes() } else { word };
    let mask = (1 << bits) - 1;
    // An instruction that ends the code is not filtered.
    let filtered = code.len().saturating_sub(1);
    for (bytes, index) in code[..filtered].as_chunks_mut().0.iter_mut().zip(0..) {
        let word = ordered(u32::from_le_bytes(*bytes));
        if is_branch(word) {
            *bytes = ordered(word & !mask | word.wrapping_sub(origin).wrapping_sub(index) & mask).to_le_bytes();
        }
    }
}
