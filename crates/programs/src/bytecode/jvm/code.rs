//! The instructions of the JVM (JVMS chapter 6).

use super::pool::Pool;
use crate::bytecode::{
    Flow::{Branch, Call, Leave, Next},
    cursor::Cursor,
    sweep::Decoded,
    text::Operands,
};

const LDC: u16 = 0x12;
const LDC2_W: u16 = 0x14;
const ILOAD: u16 = 0x15;
const ISTORE: u16 = 0x36;
const IINC: u16 = 0x84;
const GOTO: u16 = 0xa7;
const JSR: u16 = 0xa8;
const RET: u16 = 0xa9;
const TABLESWITCH: u16 = 0xaa;
const LOOKUPSWITCH: u16 = 0xab;
const INVOKEINTERFACE: u16 = 0xb9;
const INVOKEDYNAMIC: u16 = 0xba;
const WIDE: u16 = 0xc4;

pub(super) fn decode(cursor: &mut Cursor, offset: u32, pool: &Pool, operands: &mut Operands) -> Option<Decoded> {
    let opcode = u16::from(cursor.u8()?);
    let mut constant = |opcode, index| match pool.number(index) {
        Some(value) => Decoded::number(opcode, value),
        None if pool.is_string(index) => {
            Decoded::Plain(opcode, Next, operands.literal(index.into(), || pool.string(index)))
        }
        None => Decoded::bare(opcode, Next),
    };
    Some(match opcode {
        // iconst, lconst, fconst, dconst, bipush, sipush, ldc, ldc_w
        0x02..=0x08 => Decoded::number(LDC, i64::from(opcode) - 0x03),
        0x09..=0x0a => Decoded::number(LDC2_W, opcode - 0x09),
        0x0b..=0x0d => Decoded::number(LDC, f32::from(opcode - 0x0b).to_bits()),
        0x0e..=0x0f => Decoded::number(LDC2_W, f64::from(opcode - 0x0e).to_bits().cast_signed()),
        0x10 => Decoded::number(LDC, cursor.big_signed(1)?),
        0x11 => Decoded::number(LDC, cursor.big_signed(2)?),
        LDC => constant(LDC, cursor.u8()?.into()),
        0x13 => constant(LDC, cursor.big_u16()?),
        LDC2_W => constant(LDC2_W, cursor.big_u16()?),
        // The loads and stores of the first four locals, by type.
        0x1a..=0x2d => Decoded::bare(ILOAD + (opcode - 0x1a) / 4, Next),
        0x3b..=0x4e => Decoded::bare(ISTORE + (opcode - 0x3b) / 4, Next),
        WIDE => cursor.u8().and_then(|opcode| on_local(cursor, opcode.into(), 2))?,
        ILOAD..=0x19 | ISTORE..=0x3a | IINC | RET => on_local(cursor, opcode, 1)?,
        // if, ifnull, ifnonnull, goto_w, jsr_w
        0x99..=0xa6 | JSR | 0xc6 | 0xc7 => Decoded::Jump(opcode, Branch, cursor.big_signed(2)?),
        GOTO => Decoded::Jump(GOTO, Leave, cursor.big_signed(2)?),
        0xc8 => Decoded::Jump(GOTO, Leave, cursor.big_signed(4)?),
        0xc9 => Decoded::Jump(JSR, Branch, cursor.big_signed(4)?),
        TABLESWITCH | LOOKUPSWITCH => {
            // The default target starts at the next multiple of four.
            cursor.skip(u64::from(3 - offset % 4) + 4)?;
            let first = cursor.big_signed(4)?;
            let size = if opcode == TABLESWITCH { 4 * (cursor.big_signed(4)? - first + 1) } else { 8 * first };
            cursor.skip(size.try_into().ok()?)?;
            Decoded::bare(opcode, Branch)
        }
        // return, athrow
        0xac..=0xb1 | 0xbf => Decoded::bare(opcode, Leave),
        // invokevirtual, invokespecial, invokestatic
        0xb6..=INVOKEINTERFACE => {
            let index = cursor.big_u16()?;
            cursor.skip(if opcode == INVOKEINTERFACE { 2 } else { 0 })?;
            Decoded::Plain(opcode, Call, operands.callee(index.into(), || pool.method(index)))
        }
        // Its callee is chosen when it first runs.
        INVOKEDYNAMIC => cursor.skip(4).map(|_| Decoded::bare(opcode, Call))?,
        _ => cursor.skip(operand_size(opcode)?).map(|_| Decoded::bare(opcode, Next))?,
    })
}

/// An instruction whose operands are `size` bytes each, the first being a local.
fn on_local(cursor: &mut Cursor, opcode: u16, size: u8) -> Option<Decoded> {
    cursor.take(size)?;
    match opcode {
        ILOAD..=0x19 | ISTORE..=0x3a => Some(Decoded::bare(opcode, Next)),
        IINC => Some(Decoded::number(IINC, cursor.big_signed(size)?)),
        RET => Some(Decoded::bare(RET, Leave)),
        _ => None,
    }
}

/// For the instructions whose operands are passed over.
fn operand_size(opcode: u16) -> Option<u64> {
    match opcode {
        // newarray
        0xbc => Some(1),
        // The accesses to fields, new, anewarray, checkcast, instanceof
        0xb2..=0xb5 | 0xbb | 0xbd | 0xc0 | 0xc1 => Some(2),
        // multianewarray
        0xc5 => Some(3),
        0x00..=0xc3 => Some(0),
        _ => None,
    }
}
