//! Decodes AArch64.

use std::fmt::Write;

use yaxpeax_arch::{Decoder as _, U8Reader};
use yaxpeax_arm::armv8::a64::{self, InstDecoder, Opcode, Operand};

use super::{
    Decoded, Decoder,
    effect::{Action, Convention, Effect, Parameter, Register, Registers, Sum},
};
use crate::native::code::{Flow, Instruction, Mention};

const NOP: u32 = 0xd503_201f;
/// The bits of an addition, a load or a store that hold its 12-bit offset.
const OFFSET_BITS: u32 = 0xfff << 10;
const PAGE_BITS: u64 = 0xfff;
const LINK: Register = 30;
/// The stack pointer in an address, and zero elsewhere.
const SP: Register = 31;
const VOLATILE: Registers = Registers::range(0, 18);

pub const CONVENTION: Convention = Convention {
    stack: SP,
    link: Some(LINK),
    own_address: None,
    given: Registers::range(0, 8),
    scratch: Registers::range(16, 17),
    first_parameter: Parameter::Register(0),
    system_call_number: 8,
    system_call_argument: 0,
};

pub(super) fn decode(decoder: &mut Decoder, bytes: &[u8], start: u64, all: &mut Decoded) {
    let (words, mut name) = (InstDecoder::default(), String::new());
    for (word, address) in bytes.as_chunks::<4>().0.iter().zip((start..u64::MAX).step_by(4)) {
        let Ok(decoded) = words.decode(&mut U8Reader::new(word)) else { continue };
        let word = u32::from_le_bytes(*word);
        if word == NOP || matches!(decoded.opcode, Opcode::UDF | Opcode::Invalid) {
            continue;
        }
        name.clear();
        write!(name, "{}", decoded.opcode).expect("writing to a string cannot fail");
        let (flow, mnemonic) = (flow(decoded.opcode), decoder.mnemonics.named(&name));
        let mut instruction =
            Instruction { address, length: 4, flow, mnemonic, operands: word, ..Instruction::default() };
        let mut effect = effect(&decoded, word, address, flow);
        for operand in decoded.operands {
            match operand {
                Operand::PCOffset(offset) => {
                    instruction.target = Some(address.wrapping_add_signed(offset)).filter(|_| flow != Flow::Next);
                    instruction.operands = 0;
                }
                Operand::Immediate(value) => {
                    instruction.constants ^= value;
                    if effect.stack == 0 && base(word) != SP {
                        instruction.mention = Mention::Constant(value.into());
                    }
                }
                Operand::ImmShift(value, _) => instruction.constants ^= u32::from(value),
                _ => {}
            }
        }
        effect.placed_operands = Some(instruction.operands & !OFFSET_BITS);
        if let Action::Set { value: Sum { base: None, offset, is_anchored: false, .. }, .. } = effect.action {
            instruction.mention = Mention::Argument(offset);
        }
        all.push(instruction, effect);
    }
}

fn flow(opcode: Opcode) -> Flow {
    match opcode {
        Opcode::BL | Opcode::BLR => Flow::Call,
        Opcode::Bcc(_) | Opcode::CBZ | Opcode::CBNZ | Opcode::TBZ | Opcode::TBNZ => Flow::Branch,
        Opcode::B | Opcode::BR | Opcode::RET | Opcode::RETAA | Opcode::RETAB | Opcode::BRK => Flow::Leave,
        _ => Flow::Next,
    }
}

fn base(word: u32) -> Register {
    (word >> 5 & 31) as Register
}

fn general(operand: Operand) -> Option<Register> {
    match operand {
        Operand::Register(_, number) => Some(number as Register).filter(|&register| register != SP),
        Operand::RegisterOrSP(_, number) => Some(number as Register),
        _ => None,
    }
}

/// The number that an operand stands for.
fn number(operand: Operand) -> Option<u64> {
    match operand {
        Operand::Immediate(value) => Some(value.into()),
        Operand::Imm64(value) => Some(value),
        Operand::ImmShift(value, shift) => Some(u64::from(value) << (shift % 64)),
        _ => None,
    }
}

fn effect(decoded: &a64::Instruction, word: u32, address: u64, flow: Flow) -> Effect {
    let [first, second, third, _] = decoded.operands;
    let mut effect = Effect::default();
    if let Some(memory) =
        decoded.operands.into_iter().find(|it| matches!(it, Operand::RegPreIndex(..) | Operand::RegPostIndex(..)))
    {
        return of_memory(decoded, memory);
    }
    let is_store = matches!(decoded.opcode, Opcode::STR | Opcode::STRB | Opcode::STRH | Opcode::CCMP | Opcode::CCMN);
    let to = general(first).filter(|_| flow == Flow::Next && !is_store);
    effect.written = match flow {
        Flow::Call => VOLATILE | Registers::of(&[LINK]),
        _ => Registers::of(to.as_slice()),
    };
    // The highest bit tells whether the registers are used whole.
    let width = if word >> 31 == 1 { u64::MAX } else { u32::MAX.into() };
    effect.action = match (decoded.opcode, to, second) {
        (Opcode::RET | Opcode::RETAA | Opcode::RETAB, ..) => Action::Return,
        (Opcode::BR | Opcode::BLR, ..) => Action::Transfer(base(word)),
        (Opcode::SVC, ..) => {
            effect.written = Registers::of(&[0]);
            Action::SystemCall(None)
        }
        (Opcode::ADRP, Some(to), Operand::PCOffset(offset)) => {
            Action::SetBase { to, value: Sum::anchored(address.wrapping_add_signed(offset) & !PAGE_BITS) }
        }
        (Opcode::ADR, Some(to), Operand::PCOffset(offset)) => {
            Action::Set { to, value: Sum::anchored(address.wrapping_add_signed(offset)) }
        }
        (Opcode::ADD | Opcode::SUB, Some(to), _) if let Some(number) = number(third) => {
            let offset = if decoded.opcode == Opcode::ADD { number as i64 } else { -(number as i64) };
            if [to, base(word)] == [SP, SP] {
                return Effect { stack: offset as i32, ..Effect::default() };
            }
            Action::Set { to, value: Sum::offset(base(word), offset) }
        }
        (Opcode::MOVZ, Some(to), _) => Action::Set { to, value: Sum::number(number(second).unwrap_or(0)) },
        (Opcode::MOVN, Some(to), _) => Action::Set { to, value: Sum::number(!number(second).unwrap_or(0) & width) },
        (Opcode::MOVK, Some(to), Operand::ImmShift(bits, shift)) => Action::Insert { to, bits, shift: shift % 64 },
        (Opcode::ORR, Some(to), _) if base(word) == SP => match (third, number(third)) {
            (_, Some(number)) => Action::Set { to, value: Sum::number(number) },
            (Operand::RegShift(_, 0, _, from), _) if from != u16::from(SP) => {
                Action::Copy { to, from: from as Register }
            }
            _ => Action::Other,
        },
        _ => Action::Other,
    };
    effect
}

/// Of a load or a store at a register plus a number.
fn of_memory(decoded: &a64::Instruction, memory: Operand) -> Effect {
    let (base, offset, step) = match memory {
        Operand::RegPreIndex(base, offset, writes_back) => (base, offset, if writes_back { offset } else { 0 }),
        Operand::RegPostIndex(base, step) => (base, 0, step),
        _ => return Effect::default(),
    };
    let (base, [first, second, ..]) = (base as Register, decoded.operands.map(general));
    let data = Registers::of(first.as_slice()) | Registers::of(second.as_slice());
    let is_store = matches!(
        decoded.opcode,
        Opcode::STR | Opcode::STRB | Opcode::STRH | Opcode::STP | Opcode::STUR | Opcode::STURB | Opcode::STURH
    );
    let moved = if step != 0 && base != SP { Registers::of(&[base]) } else { Registers::NONE };
    let address = Sum::offset(base, offset.into());
    Effect {
        action: match first {
            Some(to) if decoded.opcode == Opcode::LDR && base != SP => Action::Load { to, from: address },
            _ => Action::Access(address),
        },
        written: if is_store { moved } else { moved | data },
        stack: if base == SP { step } else { 0 },
        saves_link: is_store && base == SP && data.contains(LINK),
        ..Effect::default()
    }
}

pub(super) fn spell(bytes: &[u8]) -> String {
    InstDecoder::default().decode(&mut U8Reader::new(bytes)).map(|decoded| decoded.to_string()).unwrap_or_default()
}
