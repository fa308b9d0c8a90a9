//! What x86 instructions do to the registers and the stack.

use iced_x86::{InstructionInfoFactory, InstructionInfoOptions, Mnemonic, OpAccess, OpKind};
use stemma_evidence::platform::System;

use super::place;
use crate::{
    image::{Image, Processor, memory::Memory},
    native::{
        code::{Flow, Instruction},
        machine::effect::{Action, Convention, Effect, Parameter, Register, Registers, Stored, Sum},
    },
};

type Decoded = iced_x86::Instruction;

const AX: Register = 0;
pub(super) const CX: Register = 1;
const DX: Register = 2;
const BX: Register = 3;
pub(super) const SP: Register = 4;
pub(super) const BP: Register = 5;
pub(super) const SI: Register = 6;
pub(super) const DI: Register = 7;

/// The interrupt by which 32-bit code calls Linux.
const LINUX_INTERRUPT: u8 = 0x80;
/// Its C libraries call it through a pointer at this offset of the thread's block, too.
const SYSTEM_CALL_POINTER: u64 = 0x10;

pub const CONVENTION_32: Convention = Convention {
    stack: SP,
    link: None,
    own_address: None,
    given: Registers::of(&[AX, CX, DX, BX]),
    scratch: Registers::NONE,
    first_parameter: Parameter::Stack(4),
    system_call_number: AX,
    system_call_argument: BX,
};
pub const CONVENTION_64: Convention = Convention {
    given: Registers::of(&[AX, CX, DX, SI, DI]),
    first_parameter: Parameter::Register(DI),
    system_call_argument: DI,
    ..CONVENTION_32
};

pub(super) struct Effects<'a> {
    memory: &'a Memory<'a>,
    /// The registers that a call may change.
    volatile: Registers,
    /// It allocates, and most stubs and small functions do without it.
    factory: Option<InstructionInfoFactory>,
    /// Whether the last instruction put the program counter in a register.
    has_read_counter: bool,
}

/// The general register that this is, or is part of.
pub(super) fn general(register: iced_x86::Register) -> Option<Register> {
    register.is_gpr().then(|| register.full_register().number() as Register)
}

/// The same, if writing it replaces the whole register.
fn whole(register: iced_x86::Register) -> Option<Register> {
    general(register).filter(|_| register.size() >= 4)
}

/// The general registers that a call may change.
pub(super) fn volatile(image: &Image) -> Registers {
    let everywhere = Registers::of(&[AX, CX, DX]) | Registers::range(8, 11);
    let here = match (image.processor, image.system) {
        // The function that is called may take its arguments off the stack.
        (Processor::X86, System::Windows) => Registers::of(&[SP]),
        (Processor::X86, _) | (_, System::Windows) => Registers::NONE,
        _ => Registers::of(&[SI, DI]),
    };
    everywhere | here
}

/// Where a function's first arguments are.
pub fn parameters(image: &Image) -> [Parameter; 6] {
    use Parameter::{Register, Stack};
    match (image.processor, image.system) {
        (Processor::X86, _) => [4, 8, 12, 16, 20, 24].map(Stack),
        (_, System::Windows) => [Register(CX), Register(DX), Register(8), Register(9), Stack(40), Stack(48)],
        _ => [DI, SI, DX, CX, 8, 9].map(Register),
    }
}

/// The register that a function copies its return address to, if that is all it does.
pub(super) fn counter_register(memory: &Memory, function: u64) -> Option<Register> {
    if memory.image.processor != Processor::X86 {
        return None;
    }
    match *memory.at(function) {
        // `mov register, [esp]` and `ret`.
        [0x8b, operands, 0x24, 0xc3, ..] if operands & 0xc7 == 0x04 => Some(operands >> 3),
        _ => None,
    }
}

// Inlined, an effect is written straight to its list. Returned through memory, it stalls the processor.
impl<'a> Effects<'a> {
    pub fn new(memory: &'a Memory<'a>) -> Self {
        Self { memory, volatile: volatile(memory.image), factory: None, has_read_counter: false }
    }

    #[inline(always)]
    pub fn of(&mut self, decoded: &Decoded, instruction: &Instruction) -> Effect {
        let follows_counter = std::mem::take(&mut self.has_read_counter);
        let (first, mnemonic) = (whole(decoded.op0_register()), decoded.mnemonic());
        let word = self.memory.image.word_size as i64;
        let number = || decoded.try_immediate(1).ok();
        let (mut written, mut stack) = (Registers::of(general(decoded.op0_register()).as_slice()), 0);
        let action = match (mnemonic, first) {
            (Mnemonic::Syscall | Mnemonic::Sysenter | Mnemonic::Int | Mnemonic::Call, _) if is_system_call(decoded) => {
                written = Registers::of(&[AX]);
                Action::SystemCall(None)
            }
            _ if instruction.flow != Flow::Next => return self.of_transfer(decoded, instruction),
            (Mnemonic::Push, _) => {
                (written, stack) = (Registers::NONE, decoded.stack_pointer_increment());
                match decoded.op0_kind() {
                    OpKind::Memory if decoded.memory_base() != iced_x86::Register::ESP => self.access(decoded),
                    _ => Action::Store { value: self.stored(decoded, 0), to: Sum::offset(SP, -word) },
                }
            }
            (Mnemonic::Pop, _) => {
                stack = decoded.stack_pointer_increment();
                first.map_or(Action::Other, |to| Action::Load { to, from: Sum::offset(SP, 0) })
            }
            (Mnemonic::Leave, _) => {
                (written, stack) = (Registers::of(&[SP, BP]), word as i32);
                Action::Other
            }
            (Mnemonic::Add | Mnemonic::Sub, Some(to)) if let Some(number) = number() => {
                let offset = if mnemonic == Mnemonic::Add { number as i64 } else { (number as i64).wrapping_neg() };
                match to {
                    SP => {
                        (written, stack) = (Registers::NONE, offset as i32);
                        Action::Other
                    }
                    _ if follows_counter => Action::SetBase { to, value: Sum::offset(to, offset) },
                    _ => Action::Other,
                }
            }
            (Mnemonic::Xor, Some(to)) if decoded.op0_register() == decoded.op1_register() => {
                Action::Set { to, value: Sum::number(0) }
            }
            (Mnemonic::Lea, Some(to)) if !is_indexed(decoded) => match self.address(decoded) {
                // GCC pads with instructions that give a register its own value.
                Some(Sum { base: Some(from), offset: 0, .. }) => Action::Copy { to, from },
                value => value.map_or(Action::Other, |value| Action::Set { to, value }),
            },
            (Mnemonic::Mov | Mnemonic::Movsxd | Mnemonic::Xchg, Some(to))
                if let Some(from) = whole(decoded.op1_register()) =>
            {
                written = written | if mnemonic == Mnemonic::Xchg { Registers::of(&[from]) } else { Registers::NONE };
                Action::Copy { to, from }
            }
            (Mnemonic::Mov, Some(to)) if let Some(number) = number() => Action::Set { to, value: Sum::number(number) },
            (Mnemonic::Mov, Some(to)) if decoded.op1_kind() == OpKind::Memory && !is_indexed(decoded) => {
                self.address(decoded).map_or(Action::Other, |from| Action::Load { to, from })
            }
            (Mnemonic::Mov, _) if decoded.op0_kind() == OpKind::Memory && !is_indexed(decoded) => {
                self.address(decoded).map_or(Action::Other, |to| Action::Store { value: self.stored(decoded, 1), to })
            }
            (Mnemonic::Cmp | Mnemonic::Test, _) => {
                written = Registers::NONE;
                self.access(decoded)
            }
            // These are common, and write their first operand alone.
            (
                Mnemonic::Mov
                | Mnemonic::Movzx
                | Mnemonic::Movsx
                | Mnemonic::Movsxd
                | Mnemonic::Lea
                | Mnemonic::Add
                | Mnemonic::Sub
                | Mnemonic::And
                | Mnemonic::Or
                | Mnemonic::Xor
                | Mnemonic::Movups
                | Mnemonic::Movaps,
                _,
            ) => self.access(decoded),
            _ => {
                written = self.written_by(decoded);
                self.access(decoded)
            }
        };
        Effect { action, written, stack, ..Effect::default() }
    }

    #[inline(always)]
    fn of_transfer(&mut self, decoded: &Decoded, instruction: &Instruction) -> Effect {
        let is_call = instruction.flow == Flow::Call;
        if is_call && let Some(to) = instruction.target.and_then(|target| counter_register(self.memory, target)) {
            self.has_read_counter = true;
            let action = Action::SetBase { to, value: Sum::anchored(decoded.next_ip()) };
            return Effect { action, written: Registers::of(&[to]), ..Effect::default() };
        }
        let action = match decoded.op0_kind() {
            _ if decoded.mnemonic() == Mnemonic::Ret => Action::Return,
            OpKind::Register => whole(decoded.op0_register()).map_or(Action::Other, Action::Transfer),
            OpKind::Memory if is_indexed(decoded) => self.access(decoded),
            OpKind::Memory => self.address(decoded).map_or(Action::Other, Action::TransferThrough),
            _ => Action::Other,
        };
        Effect { action, written: if is_call { self.volatile } else { Registers::NONE }, ..Effect::default() }
    }

    fn stored(&self, decoded: &Decoded, operand: u32) -> Stored {
        match decoded.op_kind(operand) {
            OpKind::Register => whole(decoded.op_register(operand)).map_or(Stored::Unknown, Stored::Register),
            OpKind::Memory => self.address(decoded).map_or(Stored::Unknown, |from| match from.base {
                Some(SP) => Stored::FromStack(from.offset as i32),
                _ => Stored::Unknown,
            }),
            _ => decoded.try_immediate(operand).map_or(Stored::Unknown, |number| Stored::Number(number as u32)),
        }
    }

    /// The memory operand without its index, which is the start of an array.
    #[inline(always)]
    fn address(&self, decoded: &Decoded) -> Option<Sum> {
        if is_thread_local(decoded) {
            return None;
        }
        let offset = decoded.memory_displacement32() as i32;
        let from_register = || Some(Sum::offset(general(decoded.memory_base())?, offset.into()));
        match place(self.memory.image, decoded) {
            // With a register, the address is only the start of an array.
            Some(_) if self.memory.image.has_fixed_base() && decoded.memory_base().is_gpr() => None,
            Some(address) => Some(Sum::number(address)),
            None => from_register(),
        }
    }

    #[inline(always)]
    fn access(&self, decoded: &Decoded) -> Action {
        let uses_memory = decoded.op_kinds().any(|kind| kind == OpKind::Memory);
        uses_memory.then(|| self.address(decoded)).flatten().map_or(Action::Other, Action::Access)
    }

    fn written_by(&mut self, decoded: &Decoded) -> Registers {
        let factory = self.factory.get_or_insert_with(InstructionInfoFactory::new);
        let used = factory.info_options(decoded, InstructionInfoOptions::NO_MEMORY_USAGE).used_registers();
        let written = used.iter().filter(|used| !matches!(used.access(), OpAccess::Read | OpAccess::CondRead));
        written.fold(Registers::NONE, |all, used| all | Registers::of(general(used.register()).as_slice()))
    }
}

fn is_indexed(decoded: &Decoded) -> bool {
    decoded.memory_index() != iced_x86::Register::None
}

pub(super) fn is_thread_local(decoded: &Decoded) -> bool {
    matches!(decoded.segment_prefix(), iced_x86::Register::FS | iced_x86::Register::GS)
}

fn is_system_call(decoded: &Decoded) -> bool {
    match decoded.mnemonic() {
        Mnemonic::Int => decoded.immediate8() == LINUX_INTERRUPT,
        Mnemonic::Call => is_thread_local(decoded) && decoded.memory_displacement64() == SYSTEM_CALL_POINTER,
        _ => true,
    }
}
