//! Dalvik's instructions, each of one to five 16-bit units with its opcode in the first byte.

use super::file::Dex;
use crate::bytecode::{
    Flow::{Branch, Call, Leave, Next},
    cursor::Cursor,
    sweep::Decoded,
    text::Operands,
};

const NOP: u16 = 0x00;
const MOVE: u16 = 0x01;
const CONST: u16 = 0x14;
const CONST_WIDE: u16 = 0x18;
const CONST_STRING: u16 = 0x1a;
const FILLED_NEW_ARRAY: u16 = 0x24;
const GOTO: u16 = 0x28;
const INVOKE_POLYMORPHIC: u16 = 0xfa;
const INVOKE_CUSTOM: u16 = 0xfc;

/// The second byte of a `nop` that starts a table.
const PACKED_SWITCH: u8 = 1;
const SPARSE_SWITCH: u8 = 2;
const ARRAY_DATA: u8 = 3;

pub(super) fn decode(cursor: &mut Cursor, dex: &Dex, operands: &mut Operands) -> Option<Decoded> {
    let [low, high] = cursor.array()?;
    let form = u16::from(low);
    if form == NOP {
        return nop_or_table(cursor, high);
    }
    let mut rest = Cursor(cursor.take(2 * (units(form)? - 1))?);
    let opcode = folded(form);
    Some(match form {
        // return, throw
        0x0e..=0x11 | 0x27 => Decoded::bare(opcode, Leave),
        // const/4, the constants of whole units, const/high16, const-wide/high16
        0x12 => Decoded::number(opcode, high.cast_signed() >> 4),
        0x13 | CONST | 0x16..=CONST_WIDE => Decoded::number(opcode, rest.signed(rest.0.len() as u8)?),
        0x15 => Decoded::number(opcode, rest.signed(2)? << 16),
        0x19 => Decoded::number(opcode, rest.signed(2)? << 48),
        CONST_STRING | 0x1b => {
            let index = rest.u32().or_else(|| rest.u16().map(u32::from))?;
            Decoded::Plain(opcode, Next, operands.literal(index, || dex.literal(index)))
        }
        GOTO => Decoded::Jump(opcode, Leave, 2 * i64::from(high.cast_signed())),
        0x29 | 0x2a => Decoded::Jump(opcode, Leave, 2 * rest.signed(rest.0.len() as u8)?),
        // packed-switch, sparse-switch, if
        0x2b | 0x2c => Decoded::bare(opcode, Branch),
        0x32..=0x3d => Decoded::Jump(opcode, Branch, 2 * rest.signed(2)?),
        // invoke
        0x6e..=0x78 | INVOKE_POLYMORPHIC | 0xfb => {
            let index = rest.u16()?.into();
            Decoded::Plain(opcode, Call, operands.callee(index, || dex.method(index)))
        }
        // Its callee is chosen when it first runs.
        INVOKE_CUSTOM | 0xfd => Decoded::bare(opcode, Call),
        // Arithmetic with a literal of 16 bits, and of 8.
        0xd0..=0xd7 => Decoded::number(opcode, rest.signed(2)?),
        0xd8..=0xe2 => Decoded::number(opcode, rest.skip(1)?.signed(1)?),
        _ => Decoded::bare(opcode, Next),
    })
}

fn nop_or_table(cursor: &mut Cursor, kind: u8) -> Option<Decoded> {
    let size = match kind {
        PACKED_SWITCH => 4 + 4 * u64::from(cursor.u16()?),
        SPARSE_SWITCH => 8 * u64::from(cursor.u16()?),
        ARRAY_DATA => (u64::from(cursor.u16()?) * u64::from(cursor.u32()?)).next_multiple_of(2),
        // Whether a table needs padding depends on the length of all the code before it.
        _ if matches!(cursor.0, [0, PACKED_SWITCH..=ARRAY_DATA, ..]) => 0,
        _ => return Some(Decoded::bare(NOP, Next)),
    };
    cursor.skip(size).map(|_| Decoded::Data)
}

fn folded(opcode: u16) -> u16 {
    match opcode {
        // Three forms each of move, move-wide and move-object.
        MOVE..=0x09 => opcode - (opcode - MOVE) % 3,
        0x12..=0x15 => CONST,
        0x16..=0x19 => CONST_WIDE,
        0x1b => CONST_STRING,
        0x29 | 0x2a => GOTO,
        // The /range forms.
        0x25 => FILLED_NEW_ARRAY,
        0x74..=0x78 => opcode - 6,
        0xfb => INVOKE_POLYMORPHIC,
        0xfd => INVOKE_CUSTOM,
        // The /2addr forms, and the /lit8 forms that have a /lit16 one.
        0xb0..=0xcf => opcode - 0x20,
        0xd8..=0xdf => opcode - 8,
        _ => opcode,
    }
}

/// The length of an instruction, unless its opcode is unused.
fn units(opcode: u16) -> Option<u8> {
    Some(match opcode {
        0x3e..=0x43 | 0x73 | 0x79 | 0x7a | 0xe3..=0xf9 => return None,
        NOP | MOVE | 0x04 | 0x07 | 0x0a..=0x12 | 0x1d | 0x1e | 0x21 | 0x27 | GOTO | 0x7b..=0x8f | 0xb0..=0xcf => 1,
        0x03 | 0x06 | 0x09 | CONST | 0x17 | 0x1b | 0x24..=0x26 | 0x2a..=0x2c | 0x6e..=0x78 | INVOKE_CUSTOM | 0xfd => 3,
        INVOKE_POLYMORPHIC | 0xfb => 4,
        CONST_WIDE => 5,
        _ => 2,
    })
}
