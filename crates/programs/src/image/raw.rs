//! Machine code without headers, such as shellcode or a section that was cut out of a process.

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, Register};
use itertools::Itertools;
use object::Endianness;
use stemma_evidence::{
    Build,
    platform::{Architecture, Container, Platform, System},
};

use super::{Image, Processor, Role, clipped};
use crate::Error;

/// What raw code can be read as.
pub const ARCHITECTURES: [Architecture; 8] = [
    Architecture { processor: Processor::X86, is_big_endian: false },
    Architecture { processor: Processor::X86_64, is_big_endian: false },
    Architecture { processor: Processor::Arm, is_big_endian: false },
    Architecture { processor: Processor::AArch64, is_big_endian: false },
    Architecture { processor: Processor::Mips, is_big_endian: false },
    Architecture { processor: Processor::Mips, is_big_endian: true },
    Architecture { processor: Processor::Mips64, is_big_endian: false },
    Architecture { processor: Processor::Mips64, is_big_endian: true },
];
/// The name of its one section.
const SECTION: &str = "code";
/// The system is told from so many bytes at the start.
const TELLING_BYTES: u64 = 1 << 20;
/// A system call's number is set within this many instructions before it.
const NUMBER_REACH: usize = 8;

/// The bytes as one section at address 0, which is also their entry.
pub fn load(bytes: &[u8], architecture: Architecture) -> Result<Image<'_>, Error> {
    if !ARCHITECTURES.contains(&architecture) {
        return Err(Error::Undecoded(architecture));
    }
    let processor = architecture.processor;
    let endian = if architecture.is_big_endian { Endianness::Big } else { Endianness::Little };
    let is_wide = matches!(processor, Processor::X86_64 | Processor::AArch64 | Processor::Mips64);
    let mut image = Image::new(bytes, Container::Raw, processor, endian, is_wide);
    if matches!(processor, Processor::X86 | Processor::X86_64) {
        image.system = system_of_x86(clipped(bytes, 0, TELLING_BYTES), is_wide);
        image.build = Build::on(Platform::Native(image.system, architecture));
    }
    image.span = 0..bytes.len() as u64;
    image.add_region(SECTION, 0, (0, bytes.len() as u64), Role::Code);
    image.entry = Some(0);
    image.add_function(0, None);
    Ok(image)
}

/// Linux if more instructions speak for it than for Windows, which most raw x86 code is for.
fn system_of_x86(bytes: &[u8], is_wide: bool) -> System {
    let mut since_number = NUMBER_REACH;
    let code = Decoder::new(if is_wide { 64 } else { 32 }, bytes, DecoderOptions::NONE).into_iter();
    let votes = code.filter_map(|instruction| {
        let sets_number = instruction.op0_register().full_register() == Register::RAX
            && matches!(instruction.mnemonic(), Mnemonic::Mov | Mnemonic::Pop);
        since_number = if sets_number { 0 } else { since_number + 1 };
        vote(&instruction, is_wide, since_number <= NUMBER_REACH)
    });
    let votes = votes.counts();
    if votes.get(&System::Linux) > votes.get(&System::Windows) { System::Linux } else { System::Windows }
}

/// The system that an instruction speaks for, by how it calls the kernel or finds its thread's block.
fn vote(instruction: &Instruction, is_wide: bool, has_number: bool) -> Option<System> {
    match (instruction.segment_prefix(), instruction.memory_displacement64(), is_wide) {
        // The block's own address, and that of the process's block.
        (Register::FS, 0x18 | 0x30, false) | (Register::GS, 0x30 | 0x60, true) => Some(System::Windows),
        // The stack's canary.
        (Register::GS, 0x14, false) | (Register::FS, 0x28, true) => Some(System::Linux),
        _ => match instruction.mnemonic() {
            Mnemonic::Int if has_number && instruction.immediate8() == 0x80 => Some(System::Linux),
            Mnemonic::Syscall if has_number && is_wide => Some(System::Linux),
            _ => None,
        },
    }
}
