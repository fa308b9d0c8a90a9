//! Decodes MIPS, of 32 and 64 bits and either byte order.

mod word;

use self::word::{Function, Opcode, Word};
use super::{
    Decoded, Decoder,
    effect::{Action, Convention, Effect, Hint, Parameter, Register, Registers, Stored, Sum},
};
use crate::{
    image::{Image, memory::Memory},
    native::code::{Flow, Instruction, Mention},
};

const ZERO: Register = 0;
const AT: Register = 1;
const V0: Register = 2;
const V1: Register = 3;
const A0: Register = 4;
const A3: Register = 7;
const T7: Register = 15;
const T8: Register = 24;
const T9: Register = 25;
const GP: Register = 28;
const SP: Register = 29;
const RA: Register = 31;
const VOLATILE: Registers = Registers(Registers::range(AT, T7).0 | Registers::of(&[T8, T9, RA]).0);

pub const CONVENTION: Convention = Convention {
    stack: SP,
    link: Some(RA),
    own_address: Some(T9),
    given: Registers::range(V0, A3),
    scratch: Registers::of(&[AT, T7, T8, T9]),
    first_parameter: Parameter::Register(A0),
    system_call_number: V0,
    system_call_argument: A0,
};

/// The upper part of an address lies no further from it than this.
const LOW_PART: u64 = 0x8000;

fn word_at(memory: &Memory, address: u64) -> Word {
    Word(memory.image.number(memory.at(address), 4).unwrap_or(0) as u32)
}

pub(super) fn decode(decoder: &mut Decoder, bytes: &[u8], start: u64, all: &mut Decoded) {
    let (memory, image) = (decoder.memory, decoder.memory.image);
    let words = bytes.chunks_exact(4).filter_map(|word| image.number(word, 4)).map(|word| Word(word as u32));
    let mut branch: Option<(Instruction, Effect)> = None;
    for (word, address) in words.zip((start..u64::MAX).step_by(4)) {
        let set_up = global_pointer_set_at(memory, word, address);
        decoder.mode.global_pointer = set_up.or(decoder.mode.global_pointer);
        let global_pointer = decoder.mode.global_pointer.or(image.global_pointer());
        let is_nop = word.0 == 0;
        let next = (!is_nop).then(|| {
            let (mut instruction, mut effect) = meaning(image, word, address, global_pointer);
            instruction.mnemonic = decoder.mnemonics.index(word.canonical().key(), || word.canonical().name());
            effect.hint = if set_up.is_some() { Hint::Start } else { Hint::None };
            (instruction, effect)
        });
        match (branch.take(), next) {
            // The instruction after a branch runs before the branch is taken, so the two change places.
            (Some((branch, of_branch)), Some((slot, of_slot))) => {
                all.push(Instruction { address: branch.address, flow: Flow::Next, target: None, ..slot }, of_slot);
                all.push(Instruction { address, ..branch }, of_branch);
            }
            (None, Some(next)) if word.flow(address).0 != Flow::Next => branch = Some(next),
            (Some((instruction, effect)), None) | (None, Some((instruction, effect))) => all.push(instruction, effect),
            (None, None) => {}
        }
    }
    if let Some((instruction, effect)) = branch {
        all.push(instruction, effect);
    }
}

/// A position-independent function starts by adding a distance to its own address, which its caller left in `$t9`.
fn global_pointer_set_at(memory: &Memory, first: Word, address: u64) -> Option<u64> {
    if first.opcode() != Opcode::Lui || first.registers()[1] != GP {
        return None;
    }
    let [second, third] = [4, 8].map(|offset| word_at(memory, address.wrapping_add(offset)));
    let is_set_up = (second.opcode(), &second.registers()[..2]) == (Opcode::Addiu, &[GP, GP])
        && (third.function(), third.registers()) == (Some(Function::Addu), [GP, T9, GP]);
    is_set_up.then(|| address.wrapping_add_signed((first.immediate() << 16) + second.immediate()))
}

fn meaning(image: &Image, word: Word, address: u64, global_pointer: Option<u64>) -> (Instruction, Effect) {
    let ([rs, rt, _], (flow, target)) = (word.registers(), word.flow(address));
    let moves_stack = matches!(word.opcode(), Opcode::Addiu | Opcode::Daddiu) && [rs, rt] == [SP, SP];
    let effect = Effect {
        action: if moves_stack { Action::Other } else { action(image, word, global_pointer) },
        written: match flow {
            Flow::Call => VOLATILE,
            _ => written(word).without(Registers::of(if moves_stack { &[ZERO, SP] } else { &[ZERO] })),
        },
        stack: if moves_stack { word.immediate() as i32 } else { 0 },
        saves_link: word.is_store() && [rs, rt] == [SP, RA],
        placed_operands: Some(word.0 >> 16),
        ..Effect::default()
    };
    let number = u64::from(word.immediate() as u32);
    let mention = match rs {
        _ if !word.is_arithmetic_with_number() => Mention::Nothing,
        ZERO => Mention::Argument(number),
        SP | GP => Mention::Nothing,
        _ => Mention::Constant(number),
    };
    let operands = match word.opcode() {
        Opcode::J | Opcode::Jal => 0,
        Opcode::Lui => word.0 >> 16,
        _ if flow != Flow::Next || rs == GP => word.0 >> 16,
        _ => word.0,
    };
    // A `break` ends the program, and has no delay slot.
    let flow = if word.function() == Some(Function::Break) { Flow::Leave } else { flow };
    let constants = mention.number().unwrap_or(0) as u32;
    (Instruction { address, length: 4, target, flow, constants, operands, mention, ..Instruction::default() }, effect)
}

fn written(word: Word) -> Registers {
    /// The values of `rs` with which a coprocessor's instruction moves to `rt`.
    const MOVES_FROM: std::ops::Range<Register> = 0..4;
    /// The function of `special3` for the instructions that rearrange bytes, of 32 and 64 bits.
    const SHUFFLES: [u32; 2] = [0x20, 0x24];
    let [rs, rt, rd] = word.registers();
    match (word.opcode(), word.function()) {
        (_, Some(Function::Syscall)) => Registers::of(&[V0, V1, A3]),
        (_, Some(Function::Break | Function::Teq | Function::Tne)) => Registers::NONE,
        (Opcode::Special | Opcode::Special2, _) => Registers::of(&[rd]),
        (Opcode::Special3, _) if SHUFFLES.contains(&word.low_bits()) => Registers::of(&[rd]),
        (Opcode::Special3 | Opcode::Lui | Opcode::Sc | Opcode::Scd, _) => Registers::of(&[rt]),
        (Opcode::Cop0 | Opcode::Cop1 | Opcode::Cop2, _) if MOVES_FROM.contains(&rs) => Registers::of(&[rt]),
        _ if word.is_load() || word.is_arithmetic_with_number() => Registers::of(&[rt]),
        _ => Registers::NONE,
    }
}

fn action(image: &Image, word: Word, global_pointer: Option<u64>) -> Action {
    let ([rs, rt, rd], number) = (word.registers(), word.immediate());
    let plus = |base: Register, offset: i64| match (base, global_pointer) {
        (ZERO, _) => Sum::number(offset as u64),
        (GP, Some(pointer)) => Sum::anchored(pointer.wrapping_add_signed(offset)),
        _ => Sum::offset(base, offset),
    };
    let is_pinned = |register: Register| register == ZERO || (register == GP && global_pointer.is_some());
    let is_addition = matches!(word.function(), Some(Function::Addu | Function::Daddu));
    match (word.opcode(), word.function()) {
        (_, Some(Function::Jr)) if rs == RA => Action::Return,
        (_, Some(Function::Jr | Function::Jalr)) => Action::Transfer(rs),
        (_, Some(Function::Syscall)) => Action::SystemCall(None),
        (Opcode::Special, _) if rd == ZERO || (is_pinned(rd) && rs == GP) => Action::Other,
        // Clang keeps the global pointer in any register.
        (_, Some(Function::Or | Function::Addu | Function::Daddu)) if rt == ZERO && rs == GP && is_pinned(GP) => {
            Action::SetBase { to: rd, value: plus(GP, 0) }
        }
        (_, Some(Function::Or | Function::Addu | Function::Daddu)) if rt == ZERO && rs == ZERO => {
            Action::Set { to: rd, value: Sum::number(0) }
        }
        (_, Some(Function::Or | Function::Addu | Function::Daddu)) if rt == ZERO => Action::Copy { to: rd, from: rs },
        _ if is_addition && rs == ZERO => Action::Copy { to: rd, from: rt },
        // Go adds a base register that holds 0 to every address.
        _ if is_addition && rt == GP && global_pointer.is_none() => Action::Copy { to: rd, from: rs },
        // A large table is reached by an upper part and `$gp`.
        _ if is_addition && rt == GP => Action::SetBase { to: rd, value: Sum { base: Some(rs), ..plus(GP, 0) } },
        _ if is_addition => Action::Set { to: rd, value: Sum { index: Some(rt), ..plus(rs, 0) } },
        (Opcode::Sw | Opcode::Sd, _) => Action::Store {
            value: if rt == ZERO { Stored::Number(0) } else { Stored::Register(rt) },
            to: plus(rs, number),
        },
        (Opcode::Lwc1 | Opcode::Ldc1 | Opcode::Swc1 | Opcode::Sdc1, _) => Action::Access(plus(rs, number)),
        _ if word.is_store() => Action::Access(plus(rs, number)),
        _ if is_pinned(rt) => Action::Other,
        (Opcode::Lw | Opcode::Ld, _) => Action::Load { to: rt, from: plus(rs, number) },
        _ if word.is_load() => Action::Access(plus(rs, number)),
        (Opcode::Lui, _) => {
            let upper = image.wrapped((number << 16) as u64);
            let near = [upper.wrapping_sub(LOW_PART), upper, upper.wrapping_add(LOW_PART - 1)];
            match near.into_iter().any(|address| image.is_fixed_address(address)) {
                true => Action::SetBase { to: rt, value: Sum::anchored(upper) },
                false => Action::Set { to: rt, value: Sum::number(upper) },
            }
        }
        (Opcode::Ori, _) if rs != ZERO => Action::Or { to: rt, from: rs, bits: number as u64 },
        (Opcode::Ori | Opcode::Addiu | Opcode::Daddiu, _) => Action::Set { to: rt, value: plus(rs, number) },
        _ => Action::Other,
    }
}

/// Where an instruction lay before it changed places with a delay slot, and its text.
pub(super) fn spell(memory: &Memory, instruction: &Instruction) -> (u64, String) {
    let is_branch = |address: u64| word_at(memory, address).flow(address).0 != Flow::Next;
    let (here, before) = (instruction.address, instruction.address.wrapping_sub(4));
    let address = match instruction.flow {
        Flow::Next if is_branch(here) => here.wrapping_add(4),
        _ if !is_branch(here) && is_branch(before) && instruction.flow != Flow::Next => before,
        _ => here,
    };
    (address, word_at(memory, address).text(address))
}
