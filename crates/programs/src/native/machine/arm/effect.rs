//! The ARM and Thumb instructions that depend on where code and data lie, told from their encodings.

use crate::native::code::Flow;

#[derive(Clone, Copy)]
pub(super) enum Effect {
    /// A branch, a call or a return, with its target if that is stated.
    Jump(Flow, Option<u64>),
    /// A load of data that lies among the code, into a general register or a vector one.
    Literal { register: Option<usize>, at: u64, size: u64 },
    /// `movw`.
    Low(usize, u32),
    /// `movt`.
    High(usize, u32),
    /// Adds the program counter to a register, or loads from that sum.
    Relative { register: usize, base: u32, is_load: bool },
    /// A linker's stub sets `ip` to the program counter, or else to itself, plus an offset.
    Stub(Option<u32>, u32),
    /// It then jumps through the slot at this offset from `ip`.
    StubJump(u32),
    /// Pushes the return address.
    Prologue,
    /// Makes this many instructions conditional.
    IfThen(u32),
    /// Jumps by the table that follows, whose entries have this many bytes.
    Table(usize),
}

/// `base` plus the signed number in the lowest `bits` of `offset`.
fn displaced(base: u64, offset: u32, bits: u32) -> Option<u64> {
    Some(base.wrapping_add_signed(((offset << (32 - bits)) as i32 >> (32 - bits)).into()))
}

/// Both sets encode `ldr` and `vldr` from the program counter alike, with the sign in bit 23.
fn literal(word: u32, base: u64, is_vector: bool) -> Effect {
    let offset = u64::from(if is_vector { (word & 0xff) * 4 } else { word & 0xfff });
    let at = if word >> 23 & 1 == 1 { base.wrapping_add(offset) } else { base.wrapping_sub(offset) };
    let size = if is_vector && word >> 8 & 1 == 1 { 8 } else { 4 };
    Effect::Literal { register: (!is_vector).then_some(word as usize >> 12 & 15), at, size }
}

impl Effect {
    pub fn of_arm(word: u32, address: u64) -> Option<Self> {
        let (pc, condition) = (address.wrapping_add(8), word >> 28);
        let is = |mask: u32, bits: u32| word & mask == bits;
        let leave = if condition == 0xe { Flow::Leave } else { Flow::Branch };
        let (destination, source) = (word as usize >> 12 & 15, word as usize & 15);
        let wide = word >> 4 & 0xf000 | word & 0xfff;
        let rotated = (word & 0xff).rotate_right(word >> 7 & 30);
        Some(match word {
            _ if is(0xfe00_0000, 0xfa00_0000) => Self::Jump(Flow::Call, displaced(pc, word << 2 | word >> 23 & 2, 26)),
            _ if condition == 0xf => return None,
            _ if is(0x0f00_0000, 0x0b00_0000) => Self::Jump(Flow::Call, displaced(pc, word << 2, 26)),
            _ if is(0x0f00_0000, 0x0a00_0000) => Self::Jump(leave, displaced(pc, word << 2, 26)),
            _ if is(0x0fff_fff0, 0x012f_ff30) => Self::Jump(Flow::Call, None),
            _ if is(0xffff_f000, 0xe5bc_f000) => Self::StubJump(word & 0xfff),
            // `bx`, and `ldm`, `ldr` or `mov` into the program counter.
            _ if is(0x0fff_fff0, 0x012f_ff10) || is(0x0e10_8000, 0x0810_8000) => Self::Jump(leave, None),
            _ if is(0x0c10_f000, 0x0410_f000) || is(0x0fef_f000, 0x01a0_f000) => Self::Jump(leave, None),
            _ if is(0x0f7f_0000, 0x051f_0000) => literal(word, pc, false),
            _ if is(0x0f3f_0e00, 0x0d1f_0a00) => literal(word, pc, true),
            _ if is(0x0ff0_0000, 0x0300_0000) => Self::Low(destination, wide),
            _ if is(0x0ff0_0000, 0x0340_0000) => Self::High(destination, wide),
            _ if is(0x0fff_0ff0, 0x008f_0000) => Self::Relative { register: source, base: pc as u32, is_load: false },
            _ if is(0x0fff_0ff0, 0x079f_0000) => Self::Relative { register: source, base: pc as u32, is_load: true },
            _ if is(0xffff_f000, 0xe28f_c000) => Self::Stub(Some(pc as u32), rotated),
            _ if is(0xffff_f000, 0xe28c_c000) => Self::Stub(None, rotated),
            _ if is(0xffff_4000, 0xe92d_4000) => Self::Prologue,
            _ => return None,
        })
    }

    /// An instruction of two halfwords has the first in its upper bits.
    pub fn of_thumb(word: u32, address: u64) -> Option<Self> {
        let pc = address.wrapping_add(4);
        let is = |mask: u32, bits: u32| word & mask == bits;
        let bit = |index: u32| word >> index & 1;
        if word >> 16 == 0 {
            return Some(match word {
                _ if is(0xf000, 0xd000) && word < 0xde00 => Self::Jump(Flow::Branch, displaced(pc, word << 1, 9)),
                _ if is(0xf800, 0xe000) => Self::Jump(Flow::Leave, displaced(pc, word << 1, 12)),
                _ if is(0xf500, 0xb100) => Self::Jump(Flow::Branch, displaced(pc, bit(9) << 6 | word >> 2 & 0x3e, 8)),
                _ if is(0xff87, 0x4780) => Self::Jump(Flow::Call, None),
                _ if is(0xff87, 0x4700) || is(0xff00, 0xbd00) => Self::Jump(Flow::Leave, None),
                _ if is(0xf800, 0x4800) => {
                    let at = (pc & !3).wrapping_add(u64::from(word & 0xff) * 4);
                    Self::Literal { register: Some(word as usize >> 8 & 7), at, size: 4 }
                }
                _ if is(0xff78, 0x4478) => {
                    Self::Relative { register: (bit(7) << 3 | word & 7) as usize, base: pc as u32, is_load: false }
                }
                _ if is(0xff00, 0xb500) => Self::Prologue,
                _ if is(0xff00, 0xbf00) && word & 15 != 0 => Self::IfThen(4 - word.trailing_zeros()),
                _ => return None,
            });
        }
        let (sign, low) = (bit(26), (word & 0x7ff) << 1);
        let near = sign << 20 | bit(11) << 19 | bit(13) << 18 | word >> 4 & 0x3_f000 | low;
        let far = sign << 24 | (1 ^ bit(13) ^ sign) << 23 | (1 ^ bit(11) ^ sign) << 22 | word >> 4 & 0x3f_f000 | low;
        let wide = word >> 4 & 0xf000 | sign << 11 | word >> 4 & 0x700 | word & 0xff;
        Some(match word {
            _ if is(0xf800_d000, 0xf000_8000) && word >> 23 & 7 != 7 => {
                Self::Jump(Flow::Branch, displaced(pc, near, 21))
            }
            _ if is(0xf800_d000, 0xf000_9000) => Self::Jump(Flow::Leave, displaced(pc, far, 25)),
            _ if is(0xf800_d000, 0xf000_c000) => Self::Jump(Flow::Call, displaced(pc & !3, far, 25)),
            _ if is(0xf800_d000, 0xf000_d000) => Self::Jump(Flow::Call, displaced(pc, far, 25)),
            // `pop` or `ldr` into the program counter.
            _ if is(0xffff_8000, 0xe8bd_8000) || is(0xff70_f000, 0xf850_f000) => Self::Jump(Flow::Leave, None),
            _ if is(0xffff_ffe0, 0xe8df_f000) => Self::Table(1 << bit(4)),
            _ if is(0xff7f_0000, 0xf85f_0000) => literal(word, pc & !3, false),
            _ if is(0xff3f_0e00, 0xed1f_0a00) => literal(word, pc & !3, true),
            _ if is(0xfbf0_8000, 0xf240_0000) => Self::Low(word as usize >> 8 & 15, wide),
            _ if is(0xfbf0_8000, 0xf2c0_0000) => Self::High(word as usize >> 8 & 15, wide),
            _ if is(0xffff_4000, 0xe92d_4000) => Self::Prologue,
            _ => return None,
        })
    }
}
