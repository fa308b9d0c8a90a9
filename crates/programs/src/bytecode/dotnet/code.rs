//! The header of a method's body (ECMA-335 II.25.4), and its instructions (partition III).

use super::{names::Names, tables::ROW_MASK};
use crate::bytecode::{
    Flow::{Branch, Call, Leave, Next},
    cursor::Cursor,
    sweep::Decoded,
    text::Operands,
};

const TINY_HEADER: u8 = 2;
const FAT_HEADER: u8 = 3;

const LDC_I4: u16 = 0x20;
const JMP: u16 = 0x27;
const CALLI: u16 = 0x29;
const BR: u16 = 0x38;
const SWITCH: u16 = 0x45;
const LDSTR: u16 = 0x72;
const LEAVE: u16 = 0xdd;
/// The first byte of the opcodes that have two.
const PREFIX: u16 = 0xfe;
const LDARG: u16 = 0xfe09;
const LDLOC: u16 = 0xfe0c;
const STLOC: u16 = 0xfe0e;
/// From the short form of a branch to its long form.
const TO_LONG_BRANCH: u16 = 0x0d;

/// The instructions of the body that the bytes start with.
pub(super) fn instructions(body: &[u8]) -> Option<&[u8]> {
    let mut header = Cursor(body);
    let first = header.u8()?;
    match first & 3 {
        TINY_HEADER => header.take(first >> 2),
        FAT_HEADER => {
            let (words, _stack, size) = (header.u8()? >> 4, header.u16()?, header.u32()?);
            Cursor::at(body, 4 * words).take(size).filter(|_| words >= 3)
        }
        _ => None,
    }
}

pub(super) fn decode(cursor: &mut Cursor, names: &Names, operands: &mut Operands) -> Option<Decoded> {
    let opcode = match cursor.u8()?.into() {
        PREFIX => PREFIX << 8 | u16::from(cursor.u8()?),
        opcode => opcode,
    };
    let mut method = |flow, token| Decoded::Plain(opcode, flow, operands.callee(token, || names.method(token)));
    Some(match opcode {
        // The first four arguments and locals, then the forms with an index of one byte, in the order of the long ones.
        0x02..=0x05 => Decoded::bare(LDARG, Next),
        0x06..=0x09 => Decoded::bare(LDLOC, Next),
        0x0a..=0x0d => Decoded::bare(STLOC, Next),
        0x0e..=0x13 => cursor.skip(1).map(|_| Decoded::bare(LDARG + (opcode - 0x0e), Next))?,
        // ldc.i4 from -1 to 8, ldc.i4.s, ldc.i8, ldc.r8, ldc.r4
        0x15..=0x1e => Decoded::number(LDC_I4, i64::from(opcode) - 0x16),
        0x1f => Decoded::number(LDC_I4, cursor.signed(1)?),
        LDC_I4 => Decoded::number(LDC_I4, cursor.signed(4)?),
        0x21 | 0x23 => Decoded::number(opcode, cursor.signed(8)?),
        0x22 => Decoded::number(opcode, cursor.u32()?),
        // call, callvirt, newobj; ldftn, ldvirtftn
        0x28 | 0x6f | 0x73 => method(Call, cursor.u32()?),
        0xfe06 | 0xfe07 => method(Next, cursor.u32()?),
        JMP => method(Leave, cursor.u32()?),
        CALLI => cursor.skip(4).map(|_| Decoded::bare(opcode, Call))?,
        // ret, throw, endfinally, endfilter, rethrow
        0x2a | 0x7a | 0xdc | 0xfe11 | 0xfe1a => Decoded::bare(opcode, Leave),
        0x2b..=0x37 => jump(cursor, opcode + TO_LONG_BRANCH, 1)?,
        BR..=0x44 | LEAVE => jump(cursor, opcode, 4)?,
        0xde => jump(cursor, LEAVE, 1)?,
        SWITCH => {
            let count = cursor.u32()?;
            cursor.skip(4 * u64::from(count))?;
            Decoded::bare(opcode, Branch)
        }
        LDSTR => {
            let offset = cursor.u32()? & ROW_MASK;
            Decoded::Plain(opcode, Next, operands.literal(offset, || names.streams.literal(offset)))
        }
        _ => cursor.skip(operand_size(opcode)?).map(|_| Decoded::bare(opcode, Next))?,
    })
}

/// The distance, of `size` bytes, counts from the end of the instruction.
fn jump(cursor: &mut Cursor, opcode: u16, size: u8) -> Option<Decoded> {
    let flow = if matches!(opcode, BR | LEAVE) { Leave } else { Branch };
    Some(Decoded::Jump(opcode, flow, 1 + i64::from(size) + cursor.signed(size)?))
}

/// For the instructions whose operands are passed over.
fn operand_size(opcode: u16) -> Option<u64> {
    match opcode {
        0x24 | 0x77 | 0x78 | 0xa6..=0xb2 | 0xbb..=0xc1 | 0xc4 | 0xc5 | 0xc7..=0xcf => None,
        0xe1..=0xff | 0xfe08 | 0xfe10 | 0xfe1b | 0xfe1f.. => None,
        // The token of a type or a field.
        0x70 | 0x71 | 0x74 | 0x75 | 0x79 | 0x7b..=0x81 | 0x8c | 0x8d | 0x8f | 0xa3..=0xa5 => Some(4),
        0xc2 | 0xc6 | 0xd0 | 0xfe15 | 0xfe16 | 0xfe1c => Some(4),
        LDARG..=STLOC => Some(2),
        // unaligned., no.
        0xfe12 | 0xfe19 => Some(1),
        _ => Some(0),
    }
}
