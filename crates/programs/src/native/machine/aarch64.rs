//! Decodes AArch64.

use std::fmt::Write;

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode, Operand};

use crate::native::code::{Flow, Instruction, Mention, Mnemonics};

const NOP: u32 = 0xd503_201f;
/// The bits of an addition, a load or a store that hold its 12-bit offset.
const OFFSET_BITS: u32 = 0xfff << 10;

pub(super) fn decode(bytes: &[u8], start: u64, mnemonics: &mut Mnemonics, code: &mut Vec<Instruction>) {
    let decoder = InstDecoder::default();
    // The registers that `adrp` has pointed at a page. An offset from one of them is the rest of an address.
    let mut pages = 0_u32;
    let mut page_of = [0_u64; 32];
    let mut name = String::new();
    for (word, address) in bytes.as_chunks::<4>().0.iter().zip((start..u64::MAX).step_by(4)) {
        let Ok(decoded) = decoder.decode(&mut U8Reader::new(word)) else { continue };
        let mut word = u32::from_le_bytes(*word);
        if word == NOP || matches!(decoded.opcode, Opcode::UDF | Opcode::Invalid) {
            continue;
        }
        let (destination, base) = (word & 31, word >> 5 & 31);
        let (mut target, mut constants, mut mention) = (None, 0, Mention::Nothing);
        let in_page = |offset: u64| page_of[base as usize].wrapping_add(offset);
        for operand in decoded.operands {
            mention = match (decoded.opcode, operand) {
                (Opcode::ADR, Operand::PCOffset(offset)) => Mention::Address(address.wrapping_add_signed(offset)),
                (Opcode::ADD, Operand::Immediate(offset)) if pages >> base & 1 == 1 => {
                    Mention::Address(in_page(offset.into()))
                }
                (_, Operand::RegPreIndex(_, offset, _)) if pages >> base & 1 == 1 => {
                    Mention::Access(in_page(offset as u64))
                }
                (Opcode::MOVZ, Operand::ImmShift(value, shift)) => Mention::Argument(u64::from(value) << (shift % 64)),
                (Opcode::ORR, Operand::Immediate(value)) if base == 31 => Mention::Argument(value.into()),
                (_, Operand::Immediate(value)) if base != 31 => Mention::Constant(value.into()),
                _ => mention,
            };
        }
        for operand in decoded.operands {
            match operand {
                Operand::PCOffset(offset) => (target, word) = (Some(address.wrapping_add_signed(offset)), 0),
                Operand::Immediate(_) | Operand::RegPreIndex(..) if pages >> base & 1 == 1 => word &= !OFFSET_BITS,
                Operand::Immediate(value) => constants ^= value,
                Operand::ImmShift(value, _) => constants ^= u32::from(value),
                _ => {}
            }
        }
        let flow = match decoded.opcode {
            Opcode::BL | Opcode::BLR => Flow::Call,
            Opcode::Bcc(_) | Opcode::CBZ | Opcode::CBNZ | Opcode::TBZ | Opcode::TBNZ => Flow::Branch,
            Opcode::B | Opcode::BR | Opcode::RET | Opcode::RETAA | Opcode::RETAB | Opcode::BRK => Flow::Leave,
            _ => Flow::Next,
        };
        match decoded.opcode {
            Opcode::ADRP => {
                pages |= 1 << destination;
                page_of[destination as usize] = target.unwrap_or(0) & !0xfff;
            }
            Opcode::ADD | Opcode::LDR | Opcode::ORR | Opcode::MOVZ => pages &= !(1 << destination),
            _ => {}
        }
        name.clear();
        write!(name, "{}", decoded.opcode).expect("writing to a string cannot fail");
        let mnemonic = mnemonics.named(&name);
        let target = target.filter(|_| flow != Flow::Next);
        code.push(Instruction {
            address,
            length: 4,
            target,
            flow,
            opens: false,
            mnemonic,
            constants,
            operands: word,
            mention,
        });
    }
}

pub(super) fn spell(bytes: &[u8]) -> String {
    InstDecoder::default().decode(&mut U8Reader::new(bytes)).map(|decoded| decoded.to_string()).unwrap_or_default()
}
