//! The bytes of functions, without those that depend on where code and data lie.

use std::ops::Range;

use iced_x86::{Code, DecoderOptions, OpKind, Register};
use stemma_evidence::Features;

use crate::{
    Error, Support,
    executable::{Opened, open},
    image::{Image, Processor, clipped, memory::Memory},
    native::{
        self,
        code::{Instruction, Routine},
        machine::x86,
        sweep::Sweep,
    },
};

/// These load a part of an address, which only a later instruction completes.
const PARTIAL_LOADS: [&str; 5] = ["adr", "adrp", "lui", "movt", "movw"];

/// The bytes of one instruction. A masked one is `None`.
pub type Masked = Vec<Option<u8>>;

/// Instructions that follow each other without padding or data between them.
pub type Stretch = Vec<Masked>;

/// The machine code of the function at each address. Where none starts, there is no stretch.
pub fn functions(bytes: &[u8], addresses: &[u64]) -> Result<Vec<Vec<Stretch>>, Error> {
    open(bytes, |Opened { mut image, .. }| {
        let routines = native::describe(&mut image, &mut Features::default(), Support::NONE).routines;
        let memory = Memory::of(&image);
        let Some(mut sweep) = Sweep::new(&memory) else { return Vec::new() };
        let function = |&address: &u64| {
            let Some(index) = Routine::position(&routines, address) else { return Vec::new() };
            let code = sweep.instructions(&routines[index]);
            let mask = |it: &Instruction| masked(&memory, it, sweep.decoder.mnemonics.name(it.mnemonic));
            code.chunk_by(|one, next| one.end() == next.address).map(|run| run.iter().map(mask).collect()).collect()
        };
        addresses.iter().map(function).collect()
    })
}

fn masked(memory: &Memory, instruction: &Instruction, mnemonic: &str) -> Masked {
    let bytes = clipped(memory.at(instruction.address), 0, instruction.length.into());
    let mut masked: Masked = bytes.iter().copied().map(Some).collect();
    if matches!(memory.image.processor, Processor::X86 | Processor::X86_64) {
        for field in x86_addresses(memory.image, bytes, instruction) {
            masked.get_mut(field).unwrap_or_default().fill(None);
        }
    } else if instruction.target.or(instruction.mention.address()).is_some()
        || PARTIAL_LOADS.contains(&mnemonic)
        || sets_global_pointer(memory.image, bytes)
    {
        // The other processors spread an address over bits that are no whole bytes.
        masked.fill(None);
    }
    masked
}

/// Whether this is MIPS's `addiu $gp, $gp`, which completes a function's distance to its data.
fn sets_global_pointer(image: &Image, bytes: &[u8]) -> bool {
    matches!(image.processor, Processor::Mips | Processor::Mips64)
        && matches!(bytes, [0x27, 0x9c, _, _] | [_, _, 0x9c, 0x27])
}

/// Where an instruction has a distance or an address.
fn x86_addresses(image: &Image, bytes: &[u8], instruction: &Instruction) -> Vec<Range<usize>> {
    let mut decoder = iced_x86::Decoder::with_ip(x86::bitness(image), bytes, instruction.address, DecoderOptions::NONE);
    let decoded = decoder.decode();
    let (offsets, mut fields) = (decoder.get_constant_offsets(&decoded), Vec::new());
    let is_placed = x86::place(image, &decoded).or(instruction.mention.address()).is_some();
    if is_placed && offsets.displacement_size() >= size_of::<u32>() {
        fields.push(offsets.displacement_offset()..offsets.displacement_offset() + offsets.displacement_size());
    }
    let immediates = (0..decoded.op_count()).filter_map(|operand| decoded.try_immediate(operand).ok());
    let takes_address = { immediates }.any(|value| image.is_fixed_address(value));
    // 32-bit code adds the distance to its global offset table, which the decoder takes for no number.
    let finds_table = image.processor == Processor::X86
        && matches!(decoded.code(), Code::Add_rm32_imm32 | Code::Add_EAX_imm32)
        && decoded.op0_register() != Register::ESP
        && instruction.mention.number().is_none();
    let jumps = matches!(decoded.op0_kind(), OpKind::NearBranch16 | OpKind::NearBranch32 | OpKind::NearBranch64);
    if jumps || takes_address || finds_table {
        fields.push(offsets.immediate_offset()..offsets.immediate_offset() + offsets.immediate_size());
    }
    fields
}
