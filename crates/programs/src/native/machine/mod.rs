//! Decodes machine code by a linear sweep. Only these modules know the processors apart.

mod aarch64;
mod arm;
pub mod effect;
mod mips;
#[cfg(test)]
mod objdump;
pub mod operation;
pub mod x86;

use rustc_hash::FxHashMap;

use self::effect::{Convention, Effect};
use super::code::{Instruction, Mention, Mnemonics};
use crate::image::{Image, Processor, clipped, memory::Memory};

/// Instructions in order of address, without padding and the data among them.
#[derive(Default)]
pub struct Decoded {
    pub instructions: Vec<Instruction>,
    /// One for each instruction.
    pub effects: Vec<Effect>,
    /// The jumps by tables that lie among the code.
    pub cases: Vec<Jump>,
}

#[derive(Clone, Copy)]
pub struct Jump {
    pub from: u64,
    pub to: u64,
}

impl Decoded {
    /// Empties it, and makes room for the usual number of instructions in so many bytes.
    pub fn reset(&mut self, size: u64) {
        const USUAL_LENGTH: u64 = 3;
        self.truncate(0);
        self.cases.clear();
        self.instructions.reserve_exact((size / USUAL_LENGTH) as usize);
        self.effects.reserve_exact((size / USUAL_LENGTH) as usize);
    }

    pub fn truncate(&mut self, count: usize) {
        self.instructions.truncate(count);
        self.effects.truncate(count);
    }

    #[inline]
    fn push(&mut self, instruction: Instruction, effect: Effect) {
        self.instructions.push(instruction);
        self.effects.push(effect);
    }
}

/// What a sweep carries from one piece of code to the next.
#[derive(Default)]
pub struct Mode {
    /// Whether the last ARM code was Thumb.
    pub is_thumb: Option<bool>,
    /// The same for each place ahead that ARM code jumps to or calls.
    pub expects_thumb: FxHashMap<u64, bool>,
    /// The last value that MIPS code gave to `$gp`.
    pub global_pointer: Option<u64>,
}

/// Decodes the code of one program.
pub struct Decoder<'a> {
    pub memory: &'a Memory<'a>,
    pub mnemonics: Mnemonics,
    pub mode: Mode,
}

impl<'a> Decoder<'a> {
    pub fn new(memory: &'a Memory<'a>) -> Self {
        Self { memory, mnemonics: Mnemonics::default(), mode: Mode::default() }
    }

    /// Appends the instructions in up to `size` bytes at an address.
    pub fn decode(&mut self, address: u64, size: u64, decoded: &mut Decoded) {
        let bytes = clipped(self.memory.at(address), 0, size.min(u64::MAX - address));
        match self.memory.image.processor {
            Processor::X86 | Processor::X86_64 => x86::decode(self, bytes, address, decoded),
            Processor::AArch64 => aarch64::decode(self, bytes, address, decoded),
            Processor::Arm => arm::decode(self, bytes, address, decoded),
            Processor::Mips | Processor::Mips64 => mips::decode(self, bytes, address, decoded),
            _ => {}
        }
    }

    /// Where an instruction lies in the file, and how an assembler writes it.
    pub fn spell(&self, instruction: &Instruction) -> (u64, String) {
        let (image, address) = (self.memory.image, instruction.address);
        let bytes = clipped(self.memory.at(address), 0, instruction.length.into());
        let text = match image.processor {
            Processor::X86 | Processor::X86_64 => x86::spell(image, bytes, address),
            Processor::AArch64 => aarch64::spell(bytes),
            Processor::Mips | Processor::Mips64 => return mips::spell(self.memory, instruction),
            // Not all of ARM's operands are decoded, so the encoding stands in for them.
            _ => {
                let operand = match (instruction.mention, instruction.target) {
                    (Mention::Address(value) | Mention::Access(value), _) => format!(" ={value:#x}"),
                    (Mention::Argument(value) | Mention::Constant(value), _) => format!(" #{value:#x}"),
                    (_, Some(target)) => format!(" {target:#x}"),
                    (_, None) => String::new(),
                };
                format!("{:8} {}{operand}", hex::encode(bytes), self.mnemonics.name(instruction.mnemonic))
            }
        };
        (address, text)
    }
}

/// None for a processor whose code is not decoded.
pub fn convention(image: &Image) -> Option<&'static Convention> {
    match image.processor {
        Processor::X86 => Some(&x86::CONVENTION_32),
        Processor::X86_64 => Some(&x86::CONVENTION_64),
        Processor::AArch64 => Some(&aarch64::CONVENTION),
        Processor::Arm => Some(&arm::CONVENTION),
        Processor::Mips | Processor::Mips64 => Some(&mips::CONVENTION),
        _ => None,
    }
}
