//! What one ARM or Thumb instruction does.

use super::{
    IP, LINK, PC, SP,
    fields::{Fields, Operand},
    operation::{Encoding, Operation, Operation::*},
};
use crate::{
    image::memory::Memory,
    native::{
        code::{Flow, Instruction, Mention},
        machine::effect::{Action, Effect, Register, Registers, Stored, Sum},
    },
};

/// The condition "always".
pub const ALWAYS: u32 = 0xe;
pub const VOLATILE: Registers = Registers::of(&[0, 1, 2, 3, IP, LINK]);
/// The old ABI adds this to a system call's number, and writes the sum in the instruction.
const OLD_ABI_BASE: i64 = 0x90_0000;

pub struct Word {
    pub bits: u32,
    pub address: u64,
    pub encoding: Encoding,
    pub operation: Operation,
    pub fields: Fields,
}

impl Word {
    pub fn new(bits: u32, address: u64, encoding: Encoding) -> Self {
        let operation = Operation::of(bits, encoding);
        Self { bits, address, encoding, operation, fields: Fields::of(bits, operation, encoding) }
    }

    /// What reading the program counter gives.
    pub fn counter(&self) -> u64 {
        self.address.wrapping_add(if self.encoding == Encoding::Arm { 8 } else { 4 })
    }

    /// The address that it makes of the program counter and a number.
    pub fn nearby_address(&self) -> Option<u64> {
        let (Some(PC), Operand::Number(offset)) = (self.fields.base, self.fields.operand) else { return None };
        let offset = match self.operation {
            Sub => -offset,
            operation if operation == Add || operation.is_access() => offset,
            _ => return None,
        };
        Some((self.counter() & !3).wrapping_add_signed(offset))
    }

    /// The registers that get a result.
    fn results(&self) -> Registers {
        if self.operation.is_store() || self.operation.is_comparison() {
            return Registers::NONE;
        }
        self.fields.more_data | Registers::of(self.fields.data.as_slice())
    }

    pub fn flow(&self) -> Flow {
        let is_conditional = self.encoding == Encoding::Arm && self.bits >> 28 < ALWAYS;
        let leaves = matches!(self.operation, B | Bx | Tb | Udf) || self.results().contains(PC);
        match self.operation {
            Bl | Blx => Flow::Call,
            Bcc | Cbz | Cbnz => Flow::Branch,
            _ if leaves && is_conditional => Flow::Branch,
            _ if leaves => Flow::Leave,
            _ => Flow::Next,
        }
    }

    pub fn target(&self) -> Option<u64> {
        // Thumb changes to ARM by these two, and ARM code is aligned.
        match (self.operation, self.fields.distance) {
            (Bx, _) if self.fields.operand == Operand::Register(PC) => Some(self.counter() & !3),
            (Blx, Some(distance)) => Some((self.counter() & !3).wrapping_add_signed(distance)),
            (_, distance) => Some(self.counter().wrapping_add_signed(distance?)),
        }
    }

    /// The base plus the operand.
    fn sum(&self) -> Option<Sum> {
        if let Some(address) = self.nearby_address() {
            return Some(Sum::anchored(address));
        }
        match (self.fields.base?, self.fields.operand) {
            (base, _) if self.fields.is_post_indexed => Some(Sum::offset(base, 0)),
            (base, Operand::Number(offset)) => {
                Some(Sum::offset(base, if self.operation == Sub { -offset } else { offset }))
            }
            _ if self.operation == Sub => None,
            (PC, Operand::Register(other)) | (other, Operand::Register(PC)) => {
                Some(Sum { base: Some(other), ..Sum::anchored(self.counter()) })
            }
            (base, Operand::Register(index)) => Some(Sum { index: Some(index), ..Sum::offset(base, 0) }),
            (_, Operand::Other) => None,
        }
    }

    /// How many bytes it adds to the stack pointer.
    fn stack_step(&self) -> Option<i32> {
        let Fields { data, base: Some(SP), operand: Operand::Number(step), writes_back, .. } = self.fields else {
            return None;
        };
        match self.operation {
            Add if data == Some(SP) => Some(step as i32),
            Sub if data == Some(SP) => Some(-step as i32),
            _ => writes_back.then_some(step as i32),
        }
    }

    fn action(&self, memory: &Memory) -> Action {
        let Fields { data, base, operand, .. } = self.fields;
        let set = |to: Register, number: u32| Action::Set { to, value: Sum::number(number.into()) };
        match (self.operation, data, operand) {
            (Bx, _, Operand::Register(LINK)) | (Mov, Some(PC), Operand::Register(LINK)) => Action::Return,
            (Bx | Blx, _, Operand::Register(to)) | (Mov, Some(PC), Operand::Register(to)) => Action::Transfer(to),
            (Pop | Ldm, ..) if self.results().contains(PC) => Action::Return,
            (Ldr, Some(PC), _) if base == Some(SP) => Action::Return,
            (Svc, _, Operand::Number(number)) => Action::SystemCall(u32::try_from(number - OLD_ABI_BASE).ok()),
            (Mov | Movw, Some(to), Operand::Number(number)) => set(to, number as u32),
            (Mvn, Some(to), Operand::Number(number)) => set(to, !number as u32),
            (Movt, Some(to), Operand::Number(bits)) => Action::Insert { to, bits: bits as u16, shift: 16 },
            (Mov, Some(to), Operand::Register(from)) => Action::Copy { to, from },
            // Old compilers make a number of two bytes that do not overlap.
            (Orr, Some(to), Operand::Number(bits)) if let Some(from) = base => {
                Action::Or { to, from, bits: bits as u64 }
            }
            (Ldr, Some(to), _)
                if to != PC
                    && let Some(at) = self.nearby_address() =>
            {
                memory.word(at, 0).map_or(Action::Other, |literal| set(to, literal as u32))
            }
            _ => self.sum().map_or(Action::Other, |sum| self.action_on(sum)),
        }
    }

    fn action_on(&self, sum: Sum) -> Action {
        match (self.operation, self.fields.data) {
            (Add | Sub, Some(PC)) => Action::Other,
            // A linker's stub reaches its slot in several steps.
            (Add, Some(IP))
                if matches!((self.fields.base, self.fields.operand), (Some(PC | IP), Operand::Number(_))) =>
            {
                Action::SetBase { to: IP, value: sum }
            }
            (Add | Sub, Some(to)) if self.stack_step().is_none() => Action::Set { to, value: sum },
            (Ldr, Some(PC)) => Action::TransferThrough(sum),
            (Ldr, Some(to)) => Action::Load { to, from: sum },
            (Str, Some(from)) => Action::Store { value: Stored::Register(from), to: sum },
            // Constants among the code are not the program's data.
            (operation, _) if operation.is_access() && self.nearby_address().is_none() => Action::Access(sum),
            _ => Action::Other,
        }
    }

    pub fn meaning(&self, memory: &Memory) -> (Instruction, Effect) {
        let (flow, action, stack) = (self.flow(), self.action(memory), self.stack_step());
        let Fields { base, operand, writes_back, .. } = self.fields;
        let written = match action {
            _ if flow == Flow::Call => VOLATILE,
            Action::SystemCall(_) => Registers::of(&[0]),
            _ => self.results() | Registers::of(base.filter(|_| writes_back).as_slice()),
        };
        let stored = self.fields.more_data | Registers::of(self.fields.data.as_slice());
        let effect = Effect {
            action,
            written: written.without(Registers::of(if stack.is_some() { &[SP, PC] } else { &[PC] })),
            stack: stack.unwrap_or(0),
            saves_link: self.operation.is_store() && stack.is_some() && stored.contains(LINK),
            is_thumb: self.encoding != Encoding::Arm,
            placed_operands: Some(0),
            ..Effect::default()
        };

        let is_literal = self.nearby_address().is_some();
        let is_arithmetic = !self.operation.is_access() && !writes_back && self.fields.data.is_some();
        let mention = match (action, operand) {
            (Action::Set { value, .. }, _) if value.base.is_none() && !value.is_anchored => match value.offset {
                address if is_literal && memory.image.is_fixed_address(address) => Mention::Address(address),
                number => Mention::Argument(number),
            },
            (_, Operand::Number(number)) if is_arithmetic && base.is_some_and(|base| base < SP) => {
                Mention::Constant(number as u64)
            }
            _ => Mention::Nothing,
        };
        let target = self.target();
        let instruction = Instruction {
            address: self.address,
            length: if self.encoding == Encoding::Narrow { 2 } else { 4 },
            target,
            flow,
            constants: mention.number().filter(|_| !is_literal).unwrap_or(0) as u32,
            operands: if is_literal || target.is_some() { 0 } else { self.bits },
            mention,
            ..Instruction::default()
        };
        (instruction, effect)
    }
}
