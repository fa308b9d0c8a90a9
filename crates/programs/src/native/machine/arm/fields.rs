//! The operands of an ARM or Thumb instruction, in one form for the three encodings.

use super::{
    LINK, PC, SP,
    operation::{Encoding, Operation, Operation::*},
};
use crate::native::machine::effect::{Register, Registers};

/// The last operand of arithmetic, or the offset of an address.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Operand {
    Number(i64),
    Register(Register),
    /// None, or a register that is shifted or subtracted.
    #[default]
    Other,
}

#[derive(Clone, Copy, Default)]
pub struct Fields {
    /// The register that gets the result, or that is loaded or stored.
    pub data: Option<Register>,
    /// Any others of that kind.
    pub more_data: Registers,
    /// The first operand of arithmetic, or the base of an address.
    pub base: Option<Register>,
    pub operand: Operand,
    /// Whether the operand is added to the base register for good.
    pub writes_back: bool,
    /// Whether that happens only after the access.
    pub is_post_indexed: bool,
    /// Where a branch leads, from the program counter.
    pub distance: Option<i64>,
}

#[derive(Clone, Copy)]
struct Word(u32);

impl Word {
    fn bits(self, lowest: u32, count: u32) -> u32 {
        self.0 >> lowest & ((1 << count) - 1)
    }

    fn has(self, bit: u32) -> bool {
        self.bits(bit, 1) == 1
    }

    fn is(self, mask: u32, bits: u32) -> bool {
        self.0 & mask == bits
    }

    fn register(self, lowest: u32) -> Register {
        self.bits(lowest, 4) as Register
    }

    fn low_register(self, lowest: u32) -> Register {
        self.bits(lowest, 3) as Register
    }

    /// An offset that is added if a bit is set, and else subtracted.
    fn offset(self, size: u32, up: u32) -> Operand {
        Operand::Number(if self.has(up) { size.into() } else { -i64::from(size) })
    }
}

fn number(value: u32) -> Operand {
    Operand::Number(value.into())
}

/// A branch by the signed number in the lowest `bits` of `distance`.
fn branch(distance: u32, bits: u32) -> Fields {
    Fields { distance: Some(((distance << (32 - bits)) as i32 >> (32 - bits)).into()), ..Fields::default() }
}

fn plain(data: Register, base: Register, operand: Operand) -> Fields {
    Fields { data: Some(data), base: Some(base), operand, ..Fields::default() }
}

fn writing(registers: &[Register]) -> Fields {
    Fields { more_data: Registers::of(registers).without(Registers::of(&[PC])), ..Fields::default() }
}

/// A load or a store of many registers.
fn multiple(base: Register, list: u32, is_upward: bool, writes_back: bool) -> Fields {
    let size = 4 * i64::from(list.count_ones());
    let operand = Operand::Number(if is_upward { size } else { -size });
    Fields { more_data: Registers(list), base: Some(base), operand, writes_back, ..Fields::default() }
}

impl Fields {
    pub fn of(word: u32, operation: Operation, encoding: Encoding) -> Self {
        match (encoding, operation) {
            (Encoding::Narrow, _) => narrow(Word(word), operation),
            (_, Push | Pop | Ldm | Stm | Vldr | Vstr | Vfp) => shared(Word(word), operation),
            (Encoding::Arm, _) => arm(Word(word), operation),
            (Encoding::Wide, _) => wide(Word(word), operation),
        }
    }

    /// With the indexing that two bits give: whether the offset counts for the access, and whether it is kept.
    fn indexed(self, is_pre_indexed: bool, writes_back: bool) -> Self {
        Self { is_post_indexed: !is_pre_indexed, writes_back: writes_back || !is_pre_indexed, ..self }
    }
}

/// What ARM and wide Thumb encode alike.
fn shared(word: Word, operation: Operation) -> Fields {
    let (data, base) = (word.register(12), word.register(16));
    match operation {
        Vldr | Vstr => {
            let fields =
                Fields { base: Some(base), operand: word.offset(4 * word.bits(0, 8), 23), ..Fields::default() };
            Fields { is_post_indexed: !word.has(24), writes_back: word.has(21), ..fields }
        }
        // Moves from the coprocessor, to two registers or to one.
        Vfp if word.is(0x0ff0_0000, 0x0c50_0000) => writing(&[data, base]),
        Vfp if word.is(0x0f10_0010, 0x0e10_0010) => writing(&[data]),
        Vfp => Fields::default(),
        _ => multiple(base, word.bits(0, 16), word.has(23), word.has(21)),
    }
}

fn arm(word: Word, operation: Operation) -> Fields {
    let (data, base, last) = (word.register(12), word.register(16), word.register(0));
    let is_unshifted = word.bits(4, 8) == 0;
    let added_register =
        |is_plain: bool| if is_plain && word.has(23) { Operand::Register(last) } else { Operand::Other };
    match operation {
        B | Bcc | Bl => branch(word.0 << 2, 26),
        Blx if word.has(27) => branch(word.0 << 2 | word.bits(24, 1) << 1, 26),
        Bx | Blx => Fields { operand: Operand::Register(last), ..Fields::default() },
        Svc => Fields { operand: number(word.bits(0, 24)), ..Fields::default() },
        Movw | Movt => plain(data, data, number(word.bits(16, 4) << 12 | word.bits(0, 12))),
        Ldr | Str | Ldrb | Strb if word.has(26) => {
            let operand = if word.has(25) { added_register(is_unshifted) } else { word.offset(word.bits(0, 12), 23) };
            plain(data, base, operand).indexed(word.has(24), word.has(21))
        }
        Ldrb | Ldrh | Strh | Ldrd | Strd => {
            let size = word.bits(8, 4) << 4 | word.bits(0, 4);
            let operand = if word.has(22) { word.offset(size, 23) } else { added_register(true) };
            let more_data = if matches!(operation, Ldrd | Strd) { Registers::of(&[data | 1]) } else { Registers::NONE };
            Fields { more_data, ..plain(data, base, operand).indexed(word.has(24), word.has(21)) }
        }
        Ldrex if word.is(0x00f0_0000, 0x00b0_0000) => writing(&[data, data | 1]),
        Mul if word.has(23) || word.has(22) => writing(&[data, base]),
        Mul => writing(&[base]),
        // Multiplications keep their result where others have their base.
        Misc if word.is(0x0200_0090, 0x0000_0080) => writing(&[data, base]),
        Media if word.is(0x0180_0000, 0x0100_0000) || word.is(0x01f0_00e0, 0x0180_0000) => writing(&[data, base]),
        Ldrex | Misc | Media => writing(&[data]),
        // A vector load or store that moves its base.
        Neon if word.is(0xff10_0000, 0xf400_0000) && last != PC => writing(&[base]),
        Neon | Udf => Fields::default(),
        _ if word.has(25) => plain(data, base, number(word.bits(0, 8).rotate_right(2 * word.bits(8, 4)))),
        _ => plain(data, base, if is_unshifted { Operand::Register(last) } else { Operand::Other }),
    }
}

fn narrow(word: Word, operation: Operation) -> Fields {
    let [first, second, third, upper] = [0, 3, 6, 8].map(|lowest| word.low_register(lowest));
    let (byte, five_bits) = (word.bits(0, 8), word.bits(6, 5));
    // These few can name the high registers.
    let (any_first, any_second) = (first | (word.bits(7, 1) as Register) << 3, word.register(3));
    match operation {
        Bcc => branch(byte << 1, 9),
        B => branch(word.0 << 1, 12),
        Cbz | Cbnz => branch(word.bits(9, 1) << 6 | word.bits(3, 5) << 1, 8),
        Bx | Blx => Fields { operand: Operand::Register(any_second), ..Fields::default() },
        Svc => Fields { operand: number(byte), ..Fields::default() },
        Push => multiple(SP, byte | word.bits(8, 1) << LINK, false, true),
        Pop => multiple(SP, byte | word.bits(8, 1) << PC, true, true),
        Stm | Ldm => multiple(upper, byte, true, true),
        It | Udf | Misc => Fields::default(),
        Media => writing(&[first]),
        // The rest is laid out by its highest bits.
        _ => match word.0 {
            0x0000..0x0040 => plain(first, first, Operand::Register(second)),
            0x0040..0x1800 => plain(first, second, Operand::Other),
            0x1800..0x1c00 | 0x5000..0x6000 => plain(first, second, Operand::Register(third)),
            0x1c00..0x2000 => plain(first, second, number(third.into())),
            0x2000..0x4000 => plain(upper, upper, number(byte)),
            0x4000..0x4400 => plain(first, first, Operand::Other),
            0x4400..0x4800 => plain(any_first, any_first, Operand::Register(any_second)),
            0x4800..0x5000 | 0xa000..0xa800 => plain(upper, PC, number(4 * byte)),
            0x6000..0x7000 => plain(first, second, number(4 * five_bits)),
            0x7000..0x8000 => plain(first, second, number(five_bits)),
            0x8000..0x9000 => plain(first, second, number(2 * five_bits)),
            0x9000..0xa000 | 0xa800..0xb000 => plain(upper, SP, number(4 * byte)),
            _ => plain(SP, SP, number(4 * word.bits(0, 7))),
        },
    }
}

fn wide(word: Word, operation: Operation) -> Fields {
    let (result, data, base, last) = (word.register(8), word.register(12), word.register(16), word.register(0));
    let twelve_bits = word.bits(26, 1) << 11 | word.bits(12, 3) << 8 | word.bits(0, 8);
    let [sign, j1, j2] = [26, 13, 11].map(|bit| word.bits(bit, 1));
    let low_distance = word.bits(0, 11) << 1;
    match operation {
        Bcc => branch(sign << 20 | j2 << 19 | j1 << 18 | word.bits(16, 6) << 12 | low_distance, 21),
        B | Bl | Blx => branch(
            sign << 24 | (1 ^ j1 ^ sign) << 23 | (1 ^ j2 ^ sign) << 22 | word.bits(16, 10) << 12 | low_distance,
            25,
        ),
        Movw | Movt => plain(result, result, number(word.bits(16, 4) << 12 | twelve_bits)),
        Ldrd | Strd => {
            let fields = plain(data, base, word.offset(4 * word.bits(0, 8), 23)).indexed(word.has(24), word.has(21));
            Fields { more_data: Registers::of(&[result]), ..fields }
        }
        _ if operation.is_access() && (word.has(23) || base == PC) => {
            plain(data, base, word.offset(word.bits(0, 12), 23))
        }
        _ if operation.is_access() && word.has(11) => {
            plain(data, base, word.offset(word.bits(0, 8), 9)).indexed(word.has(10), word.has(8))
        }
        _ if operation.is_access() => {
            plain(data, base, if word.bits(4, 2) == 0 { Operand::Register(last) } else { Operand::Other })
        }
        Ldrex if word.has(20) => writing(&[data, result]),
        Ldrex => writing(&[if word.has(23) { last } else { result }]),
        Mul if word.has(23) => writing(&[data, result]),
        Mul | Media => writing(&[result]),
        // `mrs`.
        Misc if word.is(0xffe0_0000, 0xf3e0_0000) => writing(&[result]),
        Neon if word.is(0xff10_0000, 0xf900_0000) && last != PC => writing(&[base]),
        Misc | Neon | Udf | Tb => Fields::default(),
        Add | Sub if word.is(0xfa00_0000, 0xf200_0000) => plain(result, base, number(twelve_bits)),
        _ if word.has(28) => plain(result, base, number(expanded(twelve_bits))),
        _ if word.is(0x70f0, 0) => plain(result, base, Operand::Register(last)),
        _ => plain(result, base, Operand::Other),
    }
}

/// Thumb's twelve bits stand for a byte that is repeated or rotated.
fn expanded(bits: u32) -> u32 {
    match [1, 0x0001_0001, 0x0100_0100, 0x0101_0101].get(bits as usize >> 8) {
        Some(pattern) => (bits & 0xff) * pattern,
        None => (bits & 0x7f | 0x80).rotate_right(bits >> 7),
    }
}
