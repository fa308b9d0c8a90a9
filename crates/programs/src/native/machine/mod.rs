//! Decodes machine code, by a linear sweep that restarts at each known function.

mod aarch64;
mod arm;
mod mips;
pub mod x86;

use itertools::Itertools;

use super::code::{Code, Flow, Instruction, Mention, Mnemonics};
use crate::image::{Processor, Role, clipped, memory::Memory};

/// Code is swept in stretches of at most this many bytes, so that memory does not grow with the file.
const STRETCH: usize = 16 << 20;
/// No linker writes a longer stub.
const LONGEST_STUB: u64 = 20;

/// Appends the instructions in `bytes`, without padding.
pub fn decode(memory: &Memory, bytes: &[u8], address: u64, mnemonics: &mut Mnemonics, code: &mut Vec<Instruction>) {
    match memory.image.processor {
        Processor::X86 | Processor::X86_64 => x86::decode(memory.image, bytes, address, mnemonics, code),
        Processor::AArch64 => aarch64::decode(bytes, address, mnemonics, code),
        Processor::Arm => arm::decode(memory, bytes, address, mnemonics, code),
        Processor::Mips | Processor::Mips64 => mips::decode(memory, bytes, address, mnemonics, code),
        _ => {}
    }
}

/// Where an instruction with this mnemonic lies in the file, and how an assembler writes it.
pub fn spell(memory: &Memory, instruction: &Instruction, mnemonic: &str) -> (u64, String) {
    let (image, address) = (memory.image, instruction.address);
    let bytes = clipped(memory.at(address), 0, instruction.length.into());
    let text = match image.processor {
        Processor::X86 | Processor::X86_64 => x86::spell(image, bytes, address),
        Processor::AArch64 => aarch64::spell(bytes),
        Processor::Mips | Processor::Mips64 => return mips::spell(memory, instruction),
        // The registers of ARM are not decoded, so the encoding stands in for them.
        _ => {
            let operand = match instruction.mention {
                Mention::Nothing => instruction.target.map(|target| format!(" {target:#x}")).unwrap_or_default(),
                Mention::Address(value) | Mention::Access(value) => format!(" ={value:#x}"),
                Mention::Argument(value) | Mention::Constant(value) => format!(" #{value:#x}"),
            };
            format!("{:8} {mnemonic}{operand}", hex::encode(bytes))
        }
    };
    (address, text)
}

pub fn sweep(memory: &Memory) -> Code {
    let (image, mut all) = (memory.image, Code::default());
    for region in image.regions(Role::Code) {
        for (index, bytes) in region.bytes.chunks(STRETCH).enumerate() {
            let start = region.address.saturating_add((index * STRETCH) as u64);
            let Some(end) = start.checked_add(bytes.len() as u64) else { continue };
            let known: Vec<u64> = image.functions.range(start..end).copied().collect();
            let mut code = Vec::new();
            for (from, to) in [start].into_iter().chain(known.iter().copied()).chain([end]).tuple_windows() {
                let bytes = &bytes[(from - start) as usize..(to - start) as usize];
                decode(memory, bytes, from, &mut all.mnemonics, &mut code);
            }
            all.add(&code, &known, &image.fragments);
        }
    }
    all
}

/// The import that a call to an address reaches: one whose stub lies there, and only jumps through its slot.
pub fn import_at<'a>(memory: &Memory<'a>, address: u64, mnemonics: &mut Mnemonics) -> Option<&'a String> {
    let slots = &memory.image.slots;
    slots.get(&address).or_else(|| {
        let mut code = Vec::new();
        decode(memory, clipped(memory.at(address), 0, LONGEST_STUB), address, mnemonics, &mut code);
        let end = code.iter().position(|instruction| instruction.flow != Flow::Next)?;
        let mut accessed = code[..=end].iter().filter_map(|instruction| match instruction.mention {
            Mention::Access(slot) => slots.get(&slot),
            _ => None,
        });
        accessed.next().filter(|_| code[end].flow == Flow::Leave && code[end].target.is_none())
    })
}
