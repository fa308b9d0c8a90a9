//! The facts of x86 and x86-64 instructions, as capa's format defines them.

use std::{cell::LazyCell, sync::LazyLock};

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};
use itertools::Itertools;
use stemma_evidence::behaviour::{Fact, Field, Scan};

use super::native::{Body, Program, end_block};
use crate::native::{
    code::Block,
    machine::x86::{ALIGNMENT, bitness, place},
};

/// The stack cookie is XORed within this many bytes of a function's start or of a return.
const COOKIE_REACH: u64 = 0x40;
/// More characters than this, put on the stack in one block, are a string.
const STACK_STRING: usize = 8;
/// An addition of less than this may be the offset of a field.
const LARGEST_STRUCTURE: u64 = 0x1_0000;

static NAMES: LazyLock<Vec<String>> =
    LazyLock::new(|| Mnemonic::values().map(|it| format!("{it:?}").to_lowercase()).collect());

fn is_stack(register: Register) -> bool {
    matches!(register, Register::ESP | Register::RSP | Register::EBP | Register::RBP)
}

/// For each mnemonic, whether a rule asks for it.
#[derive(Default)]
pub(super) struct Mnemonics(Vec<bool>);

impl Mnemonics {
    pub fn for_scan(scan: &mut Scan) -> Self {
        Self(NAMES.iter().map(|name| scan.asks_for(Field::Mnemonic, name)).collect())
    }
}

/// One function, as far as it has been read.
struct Reading<'s, 'r, 'p> {
    scan: &'s mut Scan<'r>,
    program: &'s Program<'p>,
    body: Body<'s>,
    mnemonics: &'s Mnemonics,
    /// Where the first jump table starts. MSVC puts them after the code, which a linear sweep runs into.
    tables: u64,
}

pub(super) fn add_function(scan: &mut Scan, program: &Program, body: Body, mnemonics: &Mnemonics) {
    let (bits, blocks) = (bitness(program.memory.image), body.blocks);
    let mut reading = Reading { scan, program, body, mnemonics, tables: u64::MAX };
    let targets = LazyCell::new(|| blocks.iter().filter_map(|block| block.target).sorted_unstable().collect_vec());
    let (mut is_run_into, mut instruction) = (false, Instruction::new());
    for block in blocks {
        let (start, bytes) = (block.addresses.start, reading.program.bytes(&block.addresses));
        let is_reached = || is_run_into || targets.binary_search(&start).is_ok();
        let (mut decoder, mut on_stack) = (Decoder::with_ip(bits, bytes, start, DecoderOptions::NONE), 0);
        while decoder.can_decode() {
            decoder.decode_out(&mut instruction);
            // A lone jump that nothing here leads to is the stub of an import.
            let is_stub = instruction.mnemonic() == Mnemonic::Jmp && instruction.len() == bytes.len() && !is_reached();
            if !is_stub && instruction.ip() < reading.tables {
                reading.add(&instruction, block);
                on_stack += characters_on_stack(&instruction);
            } else if instruction.mnemonic() == Mnemonic::Int3 && instruction.next_ip().is_multiple_of(ALIGNMENT) {
                reading.tables = u64::MAX;
            }
        }
        if on_stack > STACK_STRING {
            reading.scan.at(start);
            reading.scan.add(Fact::characteristic("stack string"));
        }
        end_block(reading.scan, block);
        is_run_into = block.goes_on;
    }
}

/// An operand's constant without a sign, as wide as the operand that it is extended to.
fn immediate(instruction: &Instruction, operand: u32) -> Option<u64> {
    let value = instruction.try_immediate(operand).ok()?;
    Some(match instruction.op_kind(operand) {
        OpKind::Immediate8to16 => value & 0xffff,
        OpKind::Immediate8to32 => value & 0xffff_ffff,
        _ => value,
    })
}

fn characters_on_stack(instruction: &Instruction) -> usize {
    if instruction.mnemonic() != Mnemonic::Mov
        || instruction.op0_kind() != OpKind::Memory
        || !is_stack(instruction.memory_base())
    {
        return 0;
    }
    let Some(value) = immediate(instruction, 1).map(u64::to_le_bytes) else { return 0 };
    let bytes = &value[..instruction.memory_size().size().min(4)];
    let is_text = |byte: &u8| matches!(byte, b' '..=b'~' | b'\t'..=b'\r');
    if bytes.iter().all(is_text) {
        bytes.len()
    } else if bytes.chunks(2).all(|unit| is_text(&unit[0]) && unit.get(1) == Some(&0)) {
        bytes.len() / 2
    } else {
        0
    }
}

impl Reading<'_, '_, '_> {
    fn add(&mut self, instruction: &Instruction, block: &Block) {
        let mnemonic = instruction.mnemonic();
        self.scan.at(instruction.ip());
        if self.mnemonics.0[mnemonic as usize] {
            self.scan.add(Fact::Name(Field::Mnemonic, &NAMES[mnemonic as usize]));
        }
        let has_memory = instruction.op_kinds().contains(&OpKind::Memory);
        let slot = has_memory.then(|| place(self.program.memory.image, instruction)).flatten();
        (0..instruction.op_count()).for_each(|operand| self.add_operand(instruction, operand, slot));
        if matches!(mnemonic, Mnemonic::Call | Mnemonic::Jmp) {
            self.add_transfer(instruction, slot);
        }
        if matches!(mnemonic, Mnemonic::Xor | Mnemonic::Xorpd | Mnemonic::Xorps | Mnemonic::Pxor)
            && self.is_real_xor(instruction, block)
        {
            self.scan.add(Fact::characteristic("nzxor"));
        }
        if stores_byte(instruction) {
            self.scan.add(Fact::characteristic("byte store"));
        }
        let segment = [(Register::FS, "fs access", 0x30), (Register::GS, "gs access", 0x60)];
        if let Some((_, name, peb)) = segment.into_iter().find(|it| it.0 == instruction.segment_prefix()) {
            self.scan.add(Fact::characteristic(name));
            if matches!(mnemonic, Mnemonic::Mov | Mnemonic::Push) && instruction.memory_displacement64() == peb {
                self.scan.add(Fact::characteristic("peb access"));
            }
        }
        self.program.end_instruction(self.scan, &mut self.body, instruction.ip());
    }

    fn add_operand(&mut self, instruction: &Instruction, operand: u32, address: Option<u64>) {
        let (mnemonic, position, image) = (instruction.mnemonic(), Some(operand as u8), self.program.memory.image);
        if instruction.op_kind(operand) == OpKind::Register {
            return;
        }
        if let Some(value) = immediate(instruction, operand) {
            let frees_stack = mnemonic == Mnemonic::Add && instruction.op0_register() == Register::ESP;
            if !image.is_fixed_address(value) && !frees_stack {
                self.scan.add(Fact::Number(position, value));
                // Rules write a constant such as `HKEY_CURRENT_USER` as it is encoded, before its sign is extended.
                if instruction.op_kind(operand) == OpKind::Immediate32to64 {
                    self.scan.add(Fact::Number(position, value & 0xffff_ffff));
                }
                if mnemonic == Mnemonic::Add && (1..LARGEST_STRUCTURE).contains(&value) {
                    self.scan.add(Fact::Offset(position, value as i64));
                }
            }
        } else if instruction.op_kind(operand) == OpKind::Memory {
            let (base, is_indexed) = (instruction.memory_base(), instruction.memory_index() != Register::None);
            let offset = i64::from(instruction.memory_displacement32() as i32);
            // 64-bit code finds a table by its distance from the image's base.
            let table = address.unwrap_or(image.span.start.wrapping_add(instruction.memory_displacement64()));
            let is_table = (is_indexed || mnemonic == Mnemonic::Movzx) && image.container.is_pe();
            if is_table && table >= instruction.ip() && self.body.routine.contains(table) {
                self.tables = self.tables.min(table);
            }
            match address {
                Some(_) => {}
                None if base == Register::None && !is_indexed => {
                    self.scan.add(Fact::Number(position, instruction.memory_displacement64()));
                }
                None if is_stack(base) && !is_indexed => {}
                None => {
                    self.scan.add(Fact::Offset(position, offset));
                    // Compilers make a small constant by adding it to a register that holds zero.
                    if mnemonic == Mnemonic::Lea && !is_indexed {
                        self.scan.add(Fact::Number(position, offset as u64));
                    }
                }
            }
        }
    }

    /// Adds what kind of call or jump it is.
    fn add_transfer(&mut self, instruction: &Instruction, slot: Option<u64>) {
        let (is_call, target) = (instruction.mnemonic() == Mnemonic::Call, instruction.near_branch_target());
        let is_direct = instruction.is_call_near() || instruction.is_jmp_short_or_near();
        let memory = &self.program.memory;
        let section = |address| memory.region(address).map(|region| region.address);
        let characteristics = [
            (
                "indirect call",
                is_call && !is_direct && (slot.is_none() || instruction.memory_index() != Register::None),
            ),
            ("call $+5", is_call && is_direct && target == instruction.next_ip()),
            // The stubs of an ELF file have a section of their own.
            (
                "cross section flow",
                is_direct
                    && memory.image.container.is_pe()
                    && section(target).is_some_and(|it| Some(it) != section(instruction.ip())),
            ),
        ];
        characteristics.into_iter().filter(|it| it.1).for_each(|(name, _)| self.scan.add(Fact::characteristic(name)));
    }

    /// Whether it neither clears a register nor handles the stack cookie.
    fn is_real_xor(&self, instruction: &Instruction, block: &Block) -> bool {
        let (at, second) = (instruction.ip(), instruction.op1_register());
        let is_at_start =
            block.addresses.start == self.body.routine.address && at - block.addresses.start < COOKIE_REACH;
        let is_at_end =
            !block.goes_on && block.target.is_none() && block.addresses.end.saturating_sub(at) < COOKIE_REACH;
        let is_cookie =
            is_stack(second) && (is_at_start || is_at_end) || instruction.segment_prefix() != Register::None;
        !is_cookie && (second == Register::None || second != instruction.op0_register())
    }
}

/// Whether an instruction writes one byte of a buffer, and not of a local variable.
fn stores_byte(instruction: &iced_x86::Instruction) -> bool {
    match instruction.mnemonic() {
        Mnemonic::Stosb => true,
        Mnemonic::Mov | Mnemonic::Xor if instruction.op0_kind() == OpKind::Memory => {
            let is_local = matches!(instruction.memory_base(), Register::ESP | Register::RSP | Register::EBP)
                && instruction.memory_index() == Register::None;
            instruction.memory_size().size() == 1 && !is_local
        }
        _ => false,
    }
}
