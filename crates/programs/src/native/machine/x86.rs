//! Decodes x86 and x86-64.

mod effects;
mod operations;
mod signs;

use iced_x86::{DecoderOptions, FastFormatter, FlowControl, Mnemonic, OpKind, Register};

use self::effects::Effects;
pub(super) use self::effects::{CONVENTION_32, CONVENTION_64};
pub use self::{effects::parameters, operations::Translator};
use super::{Decoded, Decoder, effect::Hint};
use crate::{
    image::{Image, Processor},
    native::code::{Flow, Instruction, Mention, mix, narrowed},
};

/// MSVC starts a function at a multiple of this, and fills the room before it with `int3`.
pub const ALIGNMENT: u64 = 16;
/// A displacement this large is more likely the place of a table than of a field.
const LARGEST_FIELD_OFFSET: u32 = 0x1000;

pub(super) fn decode(decoder: &mut Decoder, bytes: &[u8], address: u64, all: &mut Decoded) {
    let (image, mut effects) = (decoder.memory.image, Effects::new(decoder.memory));
    let mut hint = Hint::None;
    let mut reader = iced_x86::Decoder::with_ip(bitness(image), bytes, address, DecoderOptions::NONE);
    let mut decoded = iced_x86::Instruction::new();
    while reader.can_decode() {
        reader.decode_out(&mut decoded);
        let (mnemonic, last_flow) = (decoded.mnemonic(), all.instructions.last().map(|last| last.flow));
        let is_zeros = bytes[decoded.ip().wrapping_sub(address) as usize..].starts_with(&[0, 0]);
        if is_zeros || matches!(mnemonic, Mnemonic::INVALID | Mnemonic::Nop | Mnemonic::Int3) {
            // Compilers put traps between functions, and never within one after a jump or a return.
            if mnemonic == Mnemonic::Int3 && last_flow == Some(Flow::Leave) {
                hint = Hint::Start;
            } else if mnemonic == Mnemonic::Int3 && decoded.next_ip().is_multiple_of(ALIGNMENT) {
                hint = Hint::AfterTraps;
            }
            continue;
        }
        // 32-bit code finds its global offset table by a call, then an addition.
        let adds_distance = image.processor == Processor::X86
            && last_flow == Some(Flow::Call)
            && mnemonic == Mnemonic::Add
            && decoded.op0_register() != Register::ESP;
        let mut instruction = Instruction {
            address: decoded.ip(),
            length: decoded.len() as u8,
            flow: flow(&decoded),
            mnemonic: decoder.mnemonics.index(mnemonic as u32, || format!("{mnemonic:?}").to_lowercase()),
            ..Instruction::default()
        };
        add_operands(image, &decoded, adds_distance, &mut instruction);
        instruction.sign = signs::sign(decoder.memory, &decoded, instruction.mention);
        let mut effect = effects.of(&decoded, &instruction);
        effect.hint = std::mem::take(&mut hint);
        all.push(instruction, effect);
    }
}

fn flow(decoded: &iced_x86::Instruction) -> Flow {
    match decoded.flow_control() {
        FlowControl::Call | FlowControl::IndirectCall => Flow::Call,
        FlowControl::ConditionalBranch => Flow::Branch,
        FlowControl::UnconditionalBranch
        | FlowControl::IndirectBranch
        | FlowControl::Return
        | FlowControl::Exception => Flow::Leave,
        _ => Flow::Next,
    }
}

/// Gives an instruction its target, its mention and its hashes.
fn add_operands(image: &Image, decoded: &iced_x86::Instruction, adds_distance: bool, instruction: &mut Instruction) {
    let (mnemonic, mut constants, mut operands) = (decoded.mnemonic(), 0, 0);
    for operand in 0..decoded.op_count() {
        match decoded.op_kind(operand) {
            OpKind::Register => operands = mix(operands, decoded.op_register(operand) as u64),
            OpKind::NearBranch16 | OpKind::NearBranch32 | OpKind::NearBranch64 => {
                instruction.target = Some(decoded.near_branch_target());
            }
            OpKind::Memory => {
                let offset = decoded.memory_displacement32() as i32;
                let is_field = !decoded.is_ip_rel_memory_operand() && offset.unsigned_abs() < LARGEST_FIELD_OFFSET;
                let field = if is_field { offset as u64 } else { 0 };
                operands = [decoded.memory_base() as u64, decoded.memory_index() as u64, field]
                    .into_iter()
                    .fold(operands, mix);
                instruction.mention = match place(image, decoded) {
                    Some(address) if mnemonic == Mnemonic::Lea => Mention::Address(address),
                    Some(address) => Mention::Access(address),
                    None => Mention::Nothing,
                };
            }
            _ => {
                let value = decoded.try_immediate(operand).unwrap_or(0);
                let is_address = image.is_fixed_address(value);
                constants = mix(constants, if is_address || adds_distance { 0 } else { value });
                let number = narrowed(value as i64);
                let moves_stack =
                    matches!(decoded.op0_register(), Register::ESP | Register::RSP) || mnemonic == Mnemonic::Ret;
                instruction.mention = match mnemonic {
                    _ if is_address => Mention::Address(value),
                    _ if adds_distance || moves_stack => instruction.mention,
                    Mnemonic::Mov | Mnemonic::Push => Mention::Argument(number),
                    _ => Mention::Constant(number),
                };
            }
        }
    }
    (instruction.constants, instruction.operands) = (constants as u32, operands as u32);
}

pub fn bitness(image: &Image) -> u32 {
    if image.processor == Processor::X86 { 32 } else { 64 }
}

/// One instruction in Intel's syntax.
pub(super) fn spell(image: &Image, bytes: &[u8], address: u64) -> String {
    let (mut formatter, mut text) = (FastFormatter::new(), String::new());
    let options = formatter.options_mut();
    options.set_space_after_operand_separator(true);
    options.set_use_hex_prefix(true);
    options.set_uppercase_hex(false);
    let decoded = iced_x86::Decoder::with_ip(bitness(image), bytes, address, DecoderOptions::NONE).decode();
    formatter.format(&decoded, &mut text);
    text
}

/// The address of a memory operand, as far as the instruction alone tells it.
pub fn place(image: &Image, decoded: &iced_x86::Instruction) -> Option<u64> {
    let displacement = decoded.memory_displacement64();
    match (decoded.memory_base(), image.got) {
        (Register::RIP, _) => Some(decoded.ip_rel_memory_address()),
        (Register::ESP | Register::RSP, _) => None,
        _ if image.has_fixed_base() => image.span.contains(&displacement).then_some(displacement),
        // Compilers keep the table's address in any register, and the linker's stubs expect it in EBX.
        (base, Some(got)) if image.processor == Processor::X86 => {
            let offset = displacement as i32;
            let is_stub = base == Register::EBX && decoded.mnemonic() == Mnemonic::Jmp;
            (is_stub || offset.unsigned_abs() >= LARGEST_FIELD_OFFSET).then(|| got.wrapping_add_signed(offset.into()))
        }
        _ => None,
    }
}
