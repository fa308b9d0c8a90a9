//! The instructions of the JVM (JVMS chapter 6).

use super::pool::Pool;
use crate::bytecode::{
    Flow::{Branch, Call, Leave, Next},
    cursor::Cursor,
    sweep::Decoded,
    text::Operands,
};

constants! { u16:
    ICONST_M1 = 0x02, ICONST_0 = 0x03, LCONST_0 = 0x09, FCONST_0 = 0x0b, DCONST_0 = 0x0e, BIPUSH = 0x10, SIPUSH = 0x11,
    LDC = 0x12, LDC_W = 0x13, LDC2_W = 0x14, ILOAD = 0x15, ALOAD = 0x19, ILOAD_0 = 0x1a, ALOAD_3 = 0x2d, ISTORE = 0x36,
    ASTORE = 0x3a, ISTORE_0 = 0x3b, ASTORE_3 = 0x4e, IINC = 0x84, IFEQ = 0x99, IF_ACMPNE = 0xa6, GOTO = 0xa7,
    JSR = 0xa8, RET = 0xa9, TABLESWITCH = 0xaa, LOOKUPSWITCH = 0xab, IRETURN = 0xac, RETURN = 0xb1, GETSTATIC = 0xb2,
    PUTFIELD = 0xb5, INVOKEVIRTUAL = 0xb6, INVOKEINTERFACE = 0xb9, INVOKEDYNAMIC = 0xba, NEW = 0xbb, NEWARRAY = 0xbc,
    ANEWARRAY = 0xbd, ATHROW = 0xbf, CHECKCAST = 0xc0, INSTANCEOF = 0xc1, MONITOREXIT = 0xc3, WIDE = 0xc4,
    MULTIANEWARRAY = 0xc5, IFNULL = 0xc6, IFNONNULL = 0xc7, GOTO_W = 0xc8, JSR_W = 0xc9,
}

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
        ICONST_M1..LCONST_0 => Decoded::number(LDC, i64::from(opcode) - i64::from(ICONST_0)),
        LCONST_0..FCONST_0 => Decoded::number(LDC2_W, opcode - LCONST_0),
        FCONST_0..DCONST_0 => Decoded::number(LDC, f32::from(opcode - FCONST_0).to_bits()),
        DCONST_0..BIPUSH => Decoded::number(LDC2_W, f64::from(opcode - DCONST_0).to_bits().cast_signed()),
        BIPUSH => Decoded::number(LDC, cursor.big_signed(1)?),
        SIPUSH => Decoded::number(LDC, cursor.big_signed(2)?),
        LDC => constant(LDC, cursor.u8()?.into()),
        LDC_W => constant(LDC, cursor.big_u16()?),
        LDC2_W => constant(LDC2_W, cursor.big_u16()?),
        // Each type has an opcode for each of the first four locals.
        ILOAD_0..=ALOAD_3 => Decoded::bare(ILOAD + (opcode - ILOAD_0) / 4, Next),
        ISTORE_0..=ASTORE_3 => Decoded::bare(ISTORE + (opcode - ISTORE_0) / 4, Next),
        WIDE => cursor.u8().and_then(|opcode| on_local(cursor, opcode.into(), 2))?,
        ILOAD..=ALOAD | ISTORE..=ASTORE | IINC | RET => on_local(cursor, opcode, 1)?,
        IFEQ..=IF_ACMPNE | JSR | IFNULL | IFNONNULL => Decoded::Jump(opcode, Branch, cursor.big_signed(2)?),
        GOTO => Decoded::Jump(GOTO, Leave, cursor.big_signed(2)?),
        GOTO_W => Decoded::Jump(GOTO, Leave, cursor.big_signed(4)?),
        JSR_W => Decoded::Jump(JSR, Branch, cursor.big_signed(4)?),
        TABLESWITCH | LOOKUPSWITCH => {
            // The default target starts at the next multiple of four.
            cursor.skip(u64::from(3 - offset % 4) + 4)?;
            let size = if opcode == TABLESWITCH {
                let (low, high) = (cursor.big_signed(4)?, cursor.big_signed(4)?);
                4 * (high - low + 1)
            } else {
                8 * cursor.big_signed(4)?
            };
            cursor.skip(size.try_into().ok()?)?;
            Decoded::bare(opcode, Branch)
        }
        IRETURN..=RETURN | ATHROW => Decoded::bare(opcode, Leave),
        INVOKEVIRTUAL..=INVOKEINTERFACE => {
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
        ILOAD..=ALOAD | ISTORE..=ASTORE => Some(Decoded::bare(opcode, Next)),
        IINC => Some(Decoded::number(IINC, cursor.big_signed(size)?)),
        RET => Some(Decoded::bare(RET, Leave)),
        _ => None,
    }
}

/// For the instructions whose operands are passed over.
fn operand_size(opcode: u16) -> Option<u64> {
    match opcode {
        NEWARRAY => Some(1),
        GETSTATIC..=PUTFIELD | NEW | ANEWARRAY | CHECKCAST | INSTANCEOF => Some(2),
        MULTIANEWARRAY => Some(3),
        ..=MONITOREXIT => Some(0),
        _ => None,
    }
}
