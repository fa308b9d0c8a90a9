//! How x86 instructions move bytes.

use iced_x86::{
    ConditionCode, Decoder, DecoderOptions, InstructionInfoFactory, InstructionInfoOptions, Mnemonic, OpAccess, OpKind,
    Register as Named,
};
use stemma_evidence::platform::System;

use super::{
    bitness,
    effects::{BP, CX, DI, SI, SP, counter_register, general, is_thread_local, volatile},
};
use crate::{
    image::{clipped, memory::Memory},
    native::{
        code::Block,
        machine::{
            effect::{Register, Registers},
            operation::{Address, FIRST_VECTOR, Kind, Operand, Operation},
        },
    },
};

type Decoded = iced_x86::Instruction;

/// Windows' 64-bit code keeps the vector registers after these across a call.
const VOLATILE_VECTORS: Registers = Registers::range(FIRST_VECTOR, FIRST_VECTOR + 5);

pub struct Translator<'a> {
    memory: &'a Memory<'a>,
    factory: InstructionInfoFactory,
    block: Vec<Decoded>,
}

impl<'a> Translator<'a> {
    pub fn new(memory: &'a Memory<'a>) -> Self {
        Self { memory, factory: InstructionInfoFactory::new(), block: Vec::new() }
    }

    /// Appends the operations of a block. `is_exit` tells that a jump at its end leaves the function.
    pub fn translate(&mut self, Block { addresses, .. }: &Block, is_exit: bool, all: &mut Vec<Operation>) {
        let bytes = clipped(self.memory.at(addresses.start), 0, addresses.end.saturating_sub(addresses.start));
        let mut block = std::mem::take(&mut self.block);
        block.clear();
        block.extend(Decoder::with_ip(bitness(self.memory.image), bytes, addresses.start, DecoderOptions::NONE));
        for (index, decoded) in block.iter().enumerate().filter(|(_, it)| is_exit || it.mnemonic() != Mnemonic::Jmp) {
            self.add(decoded, &block[index + 1..], all);
        }
        self.block = block;
    }

    /// `rest` is what follows in its block.
    fn add(&mut self, decoded: &Decoded, rest: &[Decoded], all: &mut Vec<Operation>) {
        use Mnemonic::*;
        let (word, to) = (self.memory.image.word_size as u8, self.operand(decoded, 0));
        let (second, third) = (self.operand(decoded, 1), self.operand(decoded, 2));
        let written = Registers::of(register(decoded.op0_register()).as_slice());
        let size = size_of(decoded, 0);
        let source_size = size_of(decoded, 1);
        let plain =
            Operation { address: decoded.ip(), kind: Kind::Other, to, from: [second; 2], size, source_size, written };
        let unary = |kind| Operation { kind, ..plain };
        let copy = |size| Operation { kind: Kind::Copy, source_size: size, ..plain };
        let with = |kind, number| Operation { kind, from: [to, Operand::Number(number)], ..plain };
        let sources = if decoded.op_count() == 3 { [second, third] } else { [to, second] };
        let binary = |kind| Operation { kind, from: sources, ..plain };
        let on_stack = Operation { size: word, source_size: word, written: written | Registers::of(&[SP]), ..plain };
        let shuffle = |piece| unary(Kind::Shuffle { piece, order: decoded.immediate8() });
        let insert = |piece| Operation {
            kind: Kind::Insert { piece, index: decoded.immediate8() },
            from: [to, second],
            ..plain
        };
        let operation = match decoded.mnemonic() {
            Nop | Endbr32 | Endbr64 | Cdqe | Vzeroupper | Ret => return,
            _ if decoded.is_jcc_short_or_near() => return,
            Movsb | Movsw | Movsd | Movsq if decoded.is_string_instruction() => {
                let count = if decoded.has_rep_prefix() { Operand::Register(CX) } else { Operand::Number(1) };
                let kind = Kind::CopyBlock { to: DI, from: SI, count };
                Operation { kind, written: self.written_by(decoded), ..plain }
            }
            Mov | Movzx | Movups | Movaps | Movupd | Movapd | Movdqu | Movdqa | Vmovups | Vmovaps | Vmovdqu
            | Vmovdqa => unary(Kind::Copy),
            Movd | Vmovd | Movss => copy(4),
            Movq | Vmovq | Movsd | Movlps => copy(8),
            Movsx | Movsxd => unary(Kind::SignedCopy),
            Lea => unary(Kind::AddressOf),
            Add => binary(Kind::Add),
            Sub => binary(Kind::Subtract),
            Inc => with(Kind::Add, 1),
            Dec => with(Kind::Subtract, 1),
            Xor | Pxor | Xorps | Xorpd | Vpxor | Vxorps
                if sources[0] == sources[1] && sources[0] != Operand::Unknown =>
            {
                Operation { from: [Operand::Number(0); 2], ..copy(size) }
            }
            Xor | Pxor | Xorps | Xorpd | Vpxor | Vxorps => binary(Kind::Xor),
            Not => with(Kind::Xor, u64::MAX),
            And => binary(Kind::And),
            Or => binary(Kind::Or),
            Shl => binary(Kind::ShiftLeft),
            Shr | Sar | Shrx | Sarx => binary(Kind::ShiftRight),
            Shrd => Operation { kind: Kind::ShiftPair, from: [to, second], ..plain },
            Pinsrb => insert(1),
            Pinsrw => insert(2),
            Pinsrd => insert(4),
            Imul if decoded.op_count() > 1 => binary(Kind::Scale),
            Imul | Mul | Div | Idiv => {
                let (from, written) = ([to, Operand::Register(0)], self.written_by(decoded));
                Operation { kind: Kind::Scale, to: Operand::Unknown, from, written, ..plain }
            }
            Punpcklbw => binary(Kind::Interleave(1)),
            Punpcklwd => binary(Kind::Interleave(2)),
            Punpckldq => binary(Kind::Interleave(4)),
            Punpcklqdq | Movlhps => binary(Kind::Interleave(8)),
            Movhps if decoded.op0_kind() == OpKind::Register => binary(Kind::Interleave(8)),
            Pshuflw => shuffle(2),
            Pshufd => shuffle(4),
            Test if matches!(second, Operand::Number(_)) => return,
            Cmp | Test => {
                let condition = rest.last().map(Decoded::condition_code);
                let is_inclusive = matches!(
                    condition,
                    Some(ConditionCode::le | ConditionCode::be | ConditionCode::g | ConditionCode::a)
                );
                Operation { to: Operand::Unknown, written: Registers::NONE, ..binary(Kind::Compare { is_inclusive }) }
            }
            Push => Operation {
                kind: Kind::Push,
                to: Operand::Unknown,
                from: [to; 2],
                written: Registers::of(&[SP]),
                ..on_stack
            },
            Pop => Operation { kind: Kind::Pop, ..on_stack },
            Leave => Operation { to: Operand::Unknown, written: Registers::of(&[SP, BP]), ..plain },
            Call | Jmp => {
                let transfer = Operation { to: Operand::Unknown, from: [to; 2], ..on_stack };
                // A tail call is a call once the return address is off the stack.
                all.extend((decoded.mnemonic() == Jmp).then_some(Operation { kind: Kind::Pop, ..transfer }));
                self.call(decoded, rest, transfer)
            }
            Cmove | Cmovne | Cmova | Cmovae | Cmovb | Cmovbe | Cmovg | Cmovge | Cmovl | Cmovle | Cmovs | Cmovns => {
                binary(Kind::Choose)
            }
            _ => Operation { written: self.written_by(decoded), ..plain },
        };
        all.push(operation);
    }

    /// Its sources are what it calls, and where that returns to.
    fn call(&self, decoded: &Decoded, rest: &[Decoded], plain: Operation) -> Operation {
        let (image, next) = (self.memory.image, Operand::Pointer(decoded.next_ip()));
        if decoded.is_call_near() && decoded.near_branch_target() == decoded.next_ip() {
            return Operation { kind: Kind::Push, from: [next; 2], ..plain };
        }
        if let Some(to) = counter_register(self.memory, decoded.near_branch_target()).filter(|_| decoded.is_call_near())
        {
            let written = Registers::of(&[to]);
            return Operation { kind: Kind::Copy, to: Operand::Register(to), from: [next; 2], written, ..plain };
        }
        // Compilers that store arguments in place make the room again that a callee of Windows has taken away.
        let next_move = rest.iter().find(|it| it.op0_register() == Named::ESP || it.is_stack_instruction());
        let regained = next_move.filter(|it| it.mnemonic() == Mnemonic::Sub && image.system == System::Windows);
        let popped = regained.and_then(|it| it.try_immediate(1).ok()).unwrap_or(0) as u16;
        let written = volatile(image).without(Registers::of(&[SP])) | VOLATILE_VECTORS;
        Operation { kind: Kind::Call { popped }, from: [plain.from[0], next], written, ..plain }
    }

    fn operand(&self, decoded: &Decoded, operand: u32) -> Operand {
        let image = self.memory.image;
        match decoded.op_kind(operand) {
            _ if operand >= decoded.op_count() => Operand::Unknown,
            OpKind::Register if (Named::AH..=Named::BH).contains(&decoded.op_register(operand)) => {
                general(decoded.op_register(operand)).map_or(Operand::Unknown, Operand::High)
            }
            OpKind::Register => register(decoded.op_register(operand)).map_or(Operand::Unknown, Operand::Register),
            OpKind::NearBranch32 | OpKind::NearBranch64 => Operand::Pointer(decoded.near_branch_target()),
            OpKind::Memory if is_thread_local(decoded) => Operand::Unknown,
            OpKind::Memory => {
                let place = decoded.memory_displacement64();
                let is_in_image = decoded.is_ip_rel_memory_operand() || image.is_fixed_address(place);
                Operand::Memory(Address {
                    base: general(decoded.memory_base()),
                    index: general(decoded.memory_index()),
                    scale: decoded.memory_index_scale() as u8,
                    offset: if is_in_image { place as i64 } else { (place as i32).into() },
                    is_in_image,
                })
            }
            _ => match decoded.try_immediate(operand) {
                Ok(number) if image.is_fixed_address(number) => Operand::Pointer(number),
                Ok(number) => Operand::Number(number),
                Err(_) => Operand::Unknown,
            },
        }
    }

    fn written_by(&mut self, decoded: &Decoded) -> Registers {
        let used = self.factory.info_options(decoded, InstructionInfoOptions::NO_MEMORY_USAGE).used_registers();
        let written = used.iter().filter(|used| !matches!(used.access(), OpAccess::Read | OpAccess::CondRead));
        written.fold(Registers::NONE, |all, used| all | Registers::of(register(used.register()).as_slice()))
    }
}

fn register(named: Named) -> Option<Register> {
    let is_vector = named.is_vector_register() && named.number() < FIRST_VECTOR.into();
    general(named).or_else(|| is_vector.then(|| FIRST_VECTOR + named.number() as Register))
}

/// A number is as wide as what it is combined with.
fn size_of(decoded: &Decoded, operand: u32) -> u8 {
    let of = |operand| match decoded.op_kind(operand) {
        OpKind::Register => Some(decoded.op_register(operand).size()),
        _ if decoded.try_immediate(operand).is_ok() => None,
        _ => Some(decoded.memory_size().size()),
    };
    of(operand).or_else(|| of(0)).unwrap_or(0).try_into().unwrap_or(u8::MAX)
}
