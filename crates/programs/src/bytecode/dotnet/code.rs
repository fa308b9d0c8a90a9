//! The header of a method's body (ECMA-335 II.25.4), and its instructions (partition III).

use super::{
    names::Names,
    schema::{FIELD, TYPE_DEF, TYPE_REF},
    tables::{ROW_MASK, split},
};
use crate::bytecode::{
    Flow::{Branch, Call, Leave, Next},
    Operand,
    cursor::Cursor,
    sweep::Decoded,
    text::Operands,
};

constants! { u8: TINY_HEADER = 2, FAT_HEADER = 3 }
constants! { u16:
    LDARG_0 = 0x02, LDLOC_0 = 0x06, STLOC_0 = 0x0a, LDARG_S = 0x0e, STLOC_S = 0x13, LDC_I4_M1 = 0x15, LDC_I4_0 = 0x16,
    LDC_I4_S = 0x1f, LDC_I4 = 0x20, LDC_I8 = 0x21, LDC_R4 = 0x22, LDC_R8 = 0x23, JMP = 0x27, CALL = 0x28, CALLI = 0x29,
    RET = 0x2a, BR_S = 0x2b, BR = 0x38, SWITCH = 0x45, CALLVIRT = 0x6f, CPOBJ = 0x70, LDOBJ = 0x71, LDSTR = 0x72,
    NEWOBJ = 0x73, CASTCLASS = 0x74, ISINST = 0x75, UNBOX = 0x79, THROW = 0x7a, LDFLD = 0x7b, LDFLDA = 0x7c,
    STFLD = 0x7d, LDSFLD = 0x7e, LDSFLDA = 0x7f, STSFLD = 0x80, STOBJ = 0x81, BOX = 0x8c, NEWARR = 0x8d, LDELEMA = 0x8f,
    LDELEM = 0xa3, STELEM = 0xa4, UNBOX_ANY = 0xa5, REFANYVAL = 0xc2, MKREFANY = 0xc6, LDTOKEN = 0xd0,
    ENDFINALLY = 0xdc, LEAVE = 0xdd, LEAVE_S = 0xde, PREFIX = 0xfe, LDFTN = 0xfe06, LDVIRTFTN = 0xfe07, LDARG = 0xfe09,
    LDLOC = 0xfe0c, STLOC = 0xfe0e, ENDFILTER = 0xfe11, UNALIGNED = 0xfe12, INITOBJ = 0xfe15, CONSTRAINED = 0xfe16,
    NO = 0xfe19, RETHROW = 0xfe1a, SIZEOF = 0xfe1c,
}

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
    Some(match opcode {
        _ if is_unused(opcode) => return None,
        LDARG_0..LDLOC_0 => Decoded::bare(LDARG, Next),
        LDLOC_0..STLOC_0 => Decoded::bare(LDLOC, Next),
        STLOC_0..LDARG_S => Decoded::bare(STLOC, Next),
        // Short forms are in the order of the long ones.
        LDARG_S..=STLOC_S => cursor.skip(1).map(|_| Decoded::bare(opcode - LDARG_S + LDARG, Next))?,
        LDARG..=STLOC => cursor.skip(2).map(|_| Decoded::bare(opcode, Next))?,
        LDC_I4_M1..LDC_I4_S => Decoded::number(LDC_I4, i64::from(opcode) - i64::from(LDC_I4_0)),
        LDC_I4_S => Decoded::number(LDC_I4, cursor.signed(1)?),
        LDC_I4 => Decoded::number(LDC_I4, cursor.signed(4)?),
        LDC_I8 | LDC_R8 => Decoded::number(opcode, cursor.signed(8)?),
        LDC_R4 => Decoded::number(opcode, cursor.u32()?),
        RET | THROW | ENDFINALLY | ENDFILTER | RETHROW => Decoded::bare(opcode, Leave),
        BR_S..BR => jump(cursor, opcode - BR_S + BR, 1)?,
        BR..SWITCH | LEAVE => jump(cursor, opcode, 4)?,
        LEAVE_S => jump(cursor, LEAVE, 1)?,
        SWITCH => {
            let count = cursor.u32()?;
            cursor.skip(4 * u64::from(count))?;
            Decoded::bare(opcode, Branch)
        }
        LDSTR => {
            let offset = cursor.u32()? & ROW_MASK;
            Decoded::Plain(opcode, Next, operands.literal(offset, || names.streams.literal(offset)))
        }
        CALL | CALLVIRT | NEWOBJ => Decoded::Plain(opcode, Call, method(cursor.u32()?, names, operands)),
        LDFTN | LDVIRTFTN => Decoded::Plain(opcode, Next, method(cursor.u32()?, names, operands)),
        JMP => Decoded::Plain(opcode, Leave, method(cursor.u32()?, names, operands)),
        CALLI => cursor.skip(4).map(|_| Decoded::bare(opcode, Call))?,
        LDFLD | LDFLDA | LDSFLD | LDSFLDA | STFLD | STSFLD => {
            let token = cursor.u32()?;
            let (table, row) = split(token);
            let name = (table == FIELD).then(|| operands.name(token, || names.member(table, row))).flatten();
            let access = if matches!(opcode, STFLD | STSFLD) { Operand::Written } else { Operand::Read };
            Decoded::Plain(opcode, Next, name.map_or(Operand::None, access))
        }
        CPOBJ | LDOBJ | CASTCLASS | ISINST | UNBOX | STOBJ | BOX | NEWARR | LDELEMA | LDELEM | STELEM | UNBOX_ANY
        | REFANYVAL | MKREFANY | INITOBJ | CONSTRAINED | SIZEOF => {
            let token = cursor.u32()?;
            let name = match split(token) {
                (table @ (TYPE_DEF | TYPE_REF), row) => operands.name(token, || names.type_name(table, row)),
                _ => None,
            };
            Decoded::Plain(opcode, Next, name.map_or(Operand::None, Operand::Type))
        }
        LDTOKEN => cursor.skip(4).map(|_| Decoded::bare(opcode, Next))?,
        UNALIGNED | NO => cursor.skip(1).map(|_| Decoded::bare(opcode, Next))?,
        _ => Decoded::bare(opcode, Next),
    })
}

fn method(token: u32, names: &Names, operands: &mut Operands) -> Operand {
    let (table, row) = split(token);
    operands.callee(token, || names.member(table, row))
}

/// The distance, of `size` bytes, counts from the end of the instruction.
fn jump(cursor: &mut Cursor, opcode: u16, size: u8) -> Option<Decoded> {
    let flow = if matches!(opcode, BR | LEAVE) { Leave } else { Branch };
    Some(Decoded::Jump(opcode, flow, 1 + i64::from(size) + cursor.signed(size)?))
}

/// Whether it is in a gap of the table of opcodes (III.1.2.1).
fn is_unused(opcode: u16) -> bool {
    matches!(opcode, 0x24 | 0x77 | 0x78 | 0xa6..=0xb2 | 0xbb..=0xc1 | 0xc4 | 0xc5 | 0xc7..=0xcf | 0xe1..=0xff)
        || matches!(opcode, 0xfe08 | 0xfe10 | 0xfe1b | 0xfe1f..)
}
