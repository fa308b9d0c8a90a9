//! Decodes x86 and x86-64.

use iced_x86::{Decoder, DecoderOptions, FastFormatter, FlowControl, Mnemonic, OpKind, Register};

use crate::{
    image::{Image, Processor, memory::LOWEST_FIXED_BASE},
    native::code::{Flow, Instruction, Mention, Mnemonics, mix},
};

/// A displacement this large is more likely the place of a table than of a field.
const LARGEST_FIELD_OFFSET: u32 = 0x1000;

pub(super) fn decode(
    image: &Image,
    bytes: &[u8],
    address: u64,
    mnemonics: &mut Mnemonics,
    code: &mut Vec<Instruction>,
) {
    let bits = bitness(image);
    let (mut after_call, mut after_padding) = (false, false);
    for decoded in Decoder::with_ip(bits, bytes, address, DecoderOptions::NONE) {
        let mnemonic = decoded.mnemonic();
        let zeros = bytes[decoded.ip().wrapping_sub(address) as usize..].starts_with(&[0, 0]);
        if zeros || matches!(mnemonic, Mnemonic::INVALID | Mnemonic::Nop | Mnemonic::Int3) {
            // Compilers put this padding between functions, and never within one after a jump or a return.
            after_padding |= mnemonic == Mnemonic::Int3 && code.last().is_some_and(|last| last.flow == Flow::Leave);
            continue;
        }
        let (mut constants, mut operands, mut target, mut mention) = (0, 0, None, Mention::Nothing);
        for operand in 0..decoded.op_count() {
            match decoded.op_kind(operand) {
                OpKind::Register => operands = mix(operands, decoded.op_register(operand) as u64),
                OpKind::NearBranch16 | OpKind::NearBranch32 | OpKind::NearBranch64 => {
                    target = Some(decoded.near_branch_target());
                }
                OpKind::Memory => {
                    let (base, offset) = (decoded.memory_base(), decoded.memory_displacement32() as i32);
                    let is_field = !decoded.is_ip_rel_memory_operand() && offset.unsigned_abs() < LARGEST_FIELD_OFFSET;
                    let parts = [base as u64, decoded.memory_index() as u64, if is_field { offset as u64 } else { 0 }];
                    operands = parts.into_iter().fold(operands, mix);
                    mention = match place(image, &decoded) {
                        Some(address) if mnemonic == Mnemonic::Lea => Mention::Address(address),
                        Some(address) => Mention::Access(address),
                        None => Mention::Nothing,
                    };
                }
                _ => {
                    let value = decoded.try_immediate(operand).unwrap_or(0);
                    let is_address = image.span.start >= LOWEST_FIXED_BASE && image.span.contains(&value);
                    // 32-bit code finds its global offset table by a call, then an addition.
                    let is_distance = bits == 32
                        && after_call
                        && mnemonic == Mnemonic::Add
                        && decoded.op0_register() != Register::ESP;
                    constants = mix(constants, if is_address || is_distance { 0 } else { value });
                    // A negative number is written alike for both widths.
                    let number = i32::try_from(value as i64).map_or(value, |narrow| (narrow as u32).into());
                    mention = match mnemonic {
                        _ if is_address => Mention::Address(value),
                        _ if is_distance || matches!(decoded.op0_register(), Register::ESP | Register::RSP) => mention,
                        Mnemonic::Ret => mention,
                        Mnemonic::Mov | Mnemonic::Push => Mention::Argument(number),
                        _ => Mention::Constant(number),
                    };
                }
            }
        }
        let flow = match decoded.flow_control() {
            FlowControl::Call | FlowControl::IndirectCall => Flow::Call,
            FlowControl::ConditionalBranch => Flow::Branch,
            FlowControl::UnconditionalBranch
            | FlowControl::IndirectBranch
            | FlowControl::Return
            | FlowControl::Exception => Flow::Leave,
            _ => Flow::Next,
        };
        after_call = flow == Flow::Call;
        code.push(Instruction {
            address: decoded.ip(),
            length: decoded.len() as u8,
            opens: std::mem::take(&mut after_padding),
            mention,
            target,
            flow,
            mnemonic: mnemonics.index(mnemonic as u32, || format!("{mnemonic:?}").to_lowercase()),
            constants: constants as u32,
            operands: operands as u32,
        });
    }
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
    formatter.format(&Decoder::with_ip(bitness(image), bytes, address, DecoderOptions::NONE).decode(), &mut text);
    text
}

/// The address of a memory operand, unless it depends on a register that is not known.
pub fn place(image: &Image, decoded: &iced_x86::Instruction) -> Option<u64> {
    let displacement = decoded.memory_displacement64();
    match (decoded.memory_base(), image.got) {
        (Register::RIP, _) => Some(decoded.ip_rel_memory_address()),
        (Register::ESP | Register::RSP, _) => None,
        _ if image.span.start >= LOWEST_FIXED_BASE => image.span.contains(&displacement).then_some(displacement),
        // Compilers keep the table's address in any register, and the linker's stubs expect it in EBX.
        (base, Some(got)) if image.processor == Processor::X86 => {
            let offset = displacement as i32;
            let is_stub = base == Register::EBX && decoded.mnemonic() == Mnemonic::Jmp;
            (is_stub || offset.unsigned_abs() >= LARGEST_FIELD_OFFSET).then(|| got.wrapping_add_signed(offset.into()))
        }
        _ => None,
    }
}
