//! Dalvik's instructions, each of one to five 16-bit units with its opcode in the first byte.

use super::file::Dex;
use crate::bytecode::{
    Flow::{Branch, Call, Leave, Next},
    cursor::Cursor,
    sweep::Decoded,
    text::Operands,
};

constants! { u16:
    NOP = 0x00, MOVE = 0x01, MOVE_OBJECT_16 = 0x09, MOVE_RESULT = 0x0a, RETURN_VOID = 0x0e, RETURN_OBJECT = 0x11,
    CONST_4 = 0x12, CONST_16 = 0x13, CONST = 0x14, CONST_HIGH16 = 0x15, CONST_WIDE_16 = 0x16, CONST_WIDE_32 = 0x17,
    CONST_WIDE = 0x18, CONST_WIDE_HIGH16 = 0x19, CONST_STRING = 0x1a, CONST_STRING_JUMBO = 0x1b, MONITOR_ENTER = 0x1d,
    MONITOR_EXIT = 0x1e, ARRAY_LENGTH = 0x21, FILLED_NEW_ARRAY = 0x24, FILLED_NEW_ARRAY_RANGE = 0x25,
    FILL_ARRAY_DATA = 0x26, THROW = 0x27, GOTO = 0x28, GOTO_16 = 0x29, GOTO_32 = 0x2a, PACKED_SWITCH = 0x2b,
    SPARSE_SWITCH = 0x2c, IF_EQ = 0x32, IF_LEZ = 0x3d, INVOKE_VIRTUAL = 0x6e, INVOKE_VIRTUAL_RANGE = 0x74,
    INVOKE_INTERFACE_RANGE = 0x78, NEG_INT = 0x7b, ADD_INT = 0x90, ADD_INT_2ADDR = 0xb0, ADD_INT_LIT16 = 0xd0,
    ADD_INT_LIT8 = 0xd8, XOR_INT_LIT8 = 0xdf, USHR_INT_LIT8 = 0xe2, INVOKE_POLYMORPHIC = 0xfa,
    INVOKE_POLYMORPHIC_RANGE = 0xfb, INVOKE_CUSTOM = 0xfc, INVOKE_CUSTOM_RANGE = 0xfd,
}
// The second byte of a `nop` that starts a table.
constants! { u8: PACKED_TABLE = 1, SPARSE_TABLE = 2, ARRAY_DATA = 3 }

pub(super) fn decode(cursor: &mut Cursor, dex: &Dex, operands: &mut Operands) -> Option<Decoded> {
    let [low, high] = cursor.array()?;
    let form = u16::from(low);
    if form == NOP {
        return nop_or_table(cursor, high);
    }
    let mut rest = Cursor(cursor.take(2 * (units(form)? - 1))?);
    let opcode = folded(form);
    Some(match form {
        RETURN_VOID..=RETURN_OBJECT | THROW => Decoded::bare(opcode, Leave),
        CONST_4 => Decoded::number(opcode, high.cast_signed() >> 4),
        CONST_16 | CONST | CONST_WIDE_16..=CONST_WIDE => Decoded::number(opcode, rest.signed(rest.0.len() as u8)?),
        CONST_HIGH16 => Decoded::number(opcode, rest.signed(2)? << 16),
        CONST_WIDE_HIGH16 => Decoded::number(opcode, rest.signed(2)? << 48),
        CONST_STRING | CONST_STRING_JUMBO => {
            let index = if form == CONST_STRING { rest.u16()?.into() } else { rest.u32()? };
            Decoded::Plain(opcode, Next, operands.literal(index, || dex.literal(index)))
        }
        GOTO => Decoded::Jump(opcode, Leave, 2 * i64::from(high.cast_signed())),
        GOTO_16 | GOTO_32 => Decoded::Jump(opcode, Leave, 2 * rest.signed(rest.0.len() as u8)?),
        PACKED_SWITCH | SPARSE_SWITCH => Decoded::bare(opcode, Branch),
        IF_EQ..=IF_LEZ => Decoded::Jump(opcode, Branch, 2 * rest.signed(2)?),
        INVOKE_VIRTUAL..=INVOKE_INTERFACE_RANGE | INVOKE_POLYMORPHIC | INVOKE_POLYMORPHIC_RANGE => {
            let index = rest.u16()?.into();
            Decoded::Plain(opcode, Call, operands.callee(index, || dex.method(index)))
        }
        // Its callee is chosen when it first runs.
        INVOKE_CUSTOM | INVOKE_CUSTOM_RANGE => Decoded::bare(opcode, Call),
        ADD_INT_LIT16..ADD_INT_LIT8 => Decoded::number(opcode, rest.signed(2)?),
        ADD_INT_LIT8..=USHR_INT_LIT8 => Decoded::number(opcode, rest.skip(1)?.signed(1)?),
        _ => Decoded::bare(opcode, Next),
    })
}

fn nop_or_table(cursor: &mut Cursor, kind: u8) -> Option<Decoded> {
    let size = match kind {
        PACKED_TABLE => 4 + 4 * u64::from(cursor.u16()?),
        SPARSE_TABLE => 8 * u64::from(cursor.u16()?),
        ARRAY_DATA => (u64::from(cursor.u16()?) * u64::from(cursor.u32()?)).next_multiple_of(2),
        // Whether a table needs padding depends on the length of all the code before it.
        _ if matches!(cursor.0, [0, PACKED_TABLE..=ARRAY_DATA, ..]) => 0,
        _ => return Some(Decoded::bare(NOP, Next)),
    };
    cursor.skip(size).map(|_| Decoded::Data)
}

/// The one opcode that stands for all the forms of an operation.
fn folded(opcode: u16) -> u16 {
    match opcode {
        // Three forms each of move, move-wide and move-object.
        MOVE..=MOVE_OBJECT_16 => opcode - (opcode - MOVE) % 3,
        CONST_4..=CONST_HIGH16 => CONST,
        CONST_WIDE_16..=CONST_WIDE_HIGH16 => CONST_WIDE,
        GOTO_16 | GOTO_32 => GOTO,
        CONST_STRING_JUMBO | FILLED_NEW_ARRAY_RANGE | INVOKE_POLYMORPHIC_RANGE | INVOKE_CUSTOM_RANGE => opcode - 1,
        INVOKE_VIRTUAL_RANGE..=INVOKE_INTERFACE_RANGE => opcode - INVOKE_VIRTUAL_RANGE + INVOKE_VIRTUAL,
        ADD_INT_2ADDR..ADD_INT_LIT16 => opcode - ADD_INT_2ADDR + ADD_INT,
        ADD_INT_LIT8..=XOR_INT_LIT8 => opcode - ADD_INT_LIT8 + ADD_INT_LIT16,
        _ => opcode,
    }
}

/// The length of an instruction, unless its opcode is unused.
fn units(opcode: u16) -> Option<u8> {
    Some(match opcode {
        0x3e..=0x43 | 0x73 | 0x79 | 0x7a | 0xe3..=0xf9 => return None,
        MOVE..=MOVE_OBJECT_16 => 1 + (opcode - MOVE) as u8 % 3,
        NOP | MOVE_RESULT..=CONST_4 | MONITOR_ENTER | MONITOR_EXIT | ARRAY_LENGTH | THROW | GOTO => 1,
        NEG_INT..ADD_INT | ADD_INT_2ADDR..ADD_INT_LIT16 => 1,
        CONST | CONST_WIDE_32 | CONST_STRING_JUMBO | FILLED_NEW_ARRAY..=FILL_ARRAY_DATA | GOTO_32..=SPARSE_SWITCH => 3,
        INVOKE_VIRTUAL..=INVOKE_INTERFACE_RANGE | INVOKE_CUSTOM | INVOKE_CUSTOM_RANGE => 3,
        INVOKE_POLYMORPHIC | INVOKE_POLYMORPHIC_RANGE => 4,
        CONST_WIDE => 5,
        _ => 2,
    })
}
