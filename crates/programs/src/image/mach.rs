//! Executables of macOS. Their headers hold no date.

mod outline;

use std::{borrow::Cow, mem::offset_of, ops::Range};

use itertools::Itertools;
use object::{
    BigEndian, Endianness, U32, macho,
    read::macho::{FatArch, MachHeader, Nlist, Section, Segment},
};
use rustc_hash::FxHashMap;
use stemma_evidence::{
    Build, Component,
    platform::{Container, Platform},
    vocabulary::Kind,
};

pub use self::outline::{outline, outline_universal};
use super::{Field, Image, MOST_ENTRIES, MOST_SECTIONS, Processor, Region, Role, clipped, name, structure, table};
use crate::Error;

/// In the order in which a universal file's slices are preferred.
const MACHINES: [(macho::CpuType, Processor); 6] = [
    (macho::CPU_TYPE_X86_64, Processor::X86_64),
    (macho::CPU_TYPE_ARM64, Processor::AArch64),
    (macho::CPU_TYPE_X86, Processor::X86),
    (macho::CPU_TYPE_ARM, Processor::Arm),
    (macho::CPU_TYPE_POWERPC64, Processor::PowerPc64),
    (macho::CPU_TYPE_POWERPC, Processor::PowerPc),
];

fn damaged(cause: &'static str) -> Error {
    Error::damaged("Mach-O file", cause)
}

/// The slices of a universal file, the preferred one first.
fn slices(bytes: &[u8]) -> Vec<&macho::FatArch32> {
    let count = structure::<macho::FatHeader>(bytes, 0).map_or(0, |header| header.nfat_arch.get(BigEndian));
    let slices = table::<macho::FatArch32>(bytes, size_of::<macho::FatHeader>() as u64, count.into());
    let rank = |slice: &&macho::FatArch32| {
        MACHINES.iter().position(|(cpu, _)| *cpu == slice.cputype()).unwrap_or(MACHINES.len())
    };
    slices.iter().sorted_by_key(rank).collect()
}

/// The slices are one program, so one of them is read, and the same one in every file that has it.
pub fn load_universal(bytes: &[u8]) -> Result<Image<'_>, Error> {
    let slices = slices(bytes);
    for chosen in &slices {
        let Some(mut image) = load_at(bytes, chosen.offset().into()).ok().filter(Image::has_content) else { continue };
        image.container = Container::Universal;
        for (offset, size) in slices.iter().copied().map(FatArch::file_range) {
            image.expect(offset, size);
            if offset != u64::from(chosen.offset()) {
                image.add_field(Field::OtherSlice, offset, size);
            }
        }
        let end = slices.iter().copied().map(FatArch::file_range).map(|(offset, size)| offset + size).max();
        image.add_trailer(end.unwrap_or(0));
        return Ok(image);
    }
    Err(damaged(if slices.is_empty() { "it ends within its header" } else { "none of its slices can be read" }))
}

pub fn load(bytes: &[u8]) -> Result<Image<'_>, Error> {
    load_at(bytes, 0)
}

/// Reads the program whose header is at `start`, from which all its offsets count.
fn load_at(bytes: &[u8], start: u64) -> Result<Image<'_>, Error> {
    let header: &macho::MachHeader32<Endianness> =
        structure(bytes, start).ok_or_else(|| damaged("it ends within its header"))?;
    let magic = &object::bytes_of(header)[..4];
    let endian = if magic[0] == macho::MH_MAGIC.to_be_bytes()[0] { Endianness::Big } else { Endianness::Little };
    let (cpu, count) = (header.cputype(endian), header.ncmds(endian));
    let machine = MACHINES.iter().find(|(known, _)| *known == cpu).map_or(Processor::Unknown, |(_, machine)| *machine);
    let is_wide = match machine {
        Processor::X86_64 | Processor::AArch64 => true,
        Processor::X86 | Processor::Arm => false,
        _ => magic.contains(&macho::MH_MAGIC_64.to_le_bytes()[0]),
    };
    let mut image = Image::new(bytes, Container::MachO, machine, endian, is_wide);
    image.build = Build::on(Platform::Native(image.system, image.architecture()));
    if is_wide {
        describe::<macho::MachHeader64<Endianness>>(&mut image, start, count, macho::LC_SEGMENT_64);
    } else {
        describe::<macho::MachHeader32<Endianness>>(&mut image, start, count, macho::LC_SEGMENT);
    }
    Ok(image)
}

/// The type and the bytes of each load command, up to the first that is impossible.
fn commands(
    bytes: &[u8],
    mut offset: u64,
    endian: Endianness,
) -> impl Iterator<Item = (macho::LoadCommandType, &[u8])> {
    std::iter::from_fn(move || {
        let header: &macho::LoadCommand<Endianness> = structure(bytes, offset)?;
        let command = clipped(bytes, offset, header.cmdsize.get(endian).into());
        offset += command.len() as u64;
        (command.len() >= size_of_val(header)).then_some((header.cmd.get(endian), command))
    })
}

fn describe<H: MachHeader<Endian = Endianness>>(
    image: &mut Image,
    start: u64,
    count: u32,
    segment_type: macho::LoadCommandType,
) {
    let (file, endian) = (image.file, image.endian);
    let (mut linkage, mut imports, mut end) = (Vec::new(), None, 0);
    let mut indirect_symbols: &[U32<Endianness>] = &[];
    let mut function_starts: &[u8] = &[];
    let commands = commands(file, start + size_of::<H>() as u64, endian);
    for (kind, command) in commands.take((count as usize).min(MOST_SECTIONS)) {
        let linked = structure::<macho::LinkeditDataCommand<Endianness>>(command, 0);
        let (offset, size) = linked.map_or((0, 0), |data| (data.dataoff.get(endian), data.datasize.get(endian)));
        let (offset, size) = (start + u64::from(offset), u64::from(size));
        match kind {
            _ if kind == segment_type => {
                end = end.max(add_segment::<H>(image, start, command, &mut linkage).unwrap_or(0))
            }
            macho::LC_SYMTAB if imports.is_none() => imports = add_symbols::<H>(image, start, command),
            macho::LC_DYSYMTAB => {
                let Some(header) = structure::<macho::DysymtabCommand<Endianness>>(command, 0) else { continue };
                let offset = start + u64::from(header.indirectsymoff.get(endian));
                indirect_symbols = table(file, offset, header.nindirectsyms.get(endian).into());
            }
            macho::LC_DYLD_CHAINED_FIXUPS => image.has_chained_pointers = true,
            macho::LC_BUILD_VERSION if image.build.toolchain.is_empty() => {
                let at = offset_of!(macho::BuildVersionCommand<Endianness>, sdk);
                let Some(sdk) = structure::<U32<Endianness>>(command, at as u64) else { continue };
                let (major, minor) = (sdk.get(endian) >> 16, sdk.get(endian) >> 8 & 0xff);
                image.build.toolchain.push(Component::new("macOS SDK", &format!("{major}.{minor}")));
            }
            macho::LC_FUNCTION_STARTS => function_starts = clipped(file, offset, size),
            macho::LC_CODE_SIGNATURE => image.add_field(Field::Signature, offset, size),
            macho::LC_LOAD_DYLIB
            | macho::LC_LOAD_WEAK_DYLIB
            | macho::LC_LOAD_UPWARD_DYLIB
            | macho::LC_LAZY_LOAD_DYLIB
            | macho::LC_REEXPORT_DYLIB => {
                let library = structure::<macho::DylibCommand<Endianness>>(command, 0);
                let path = library.and_then(|library| name(command, library.dylib.name.offset.get(endian).into()));
                image.imports.add(Kind::Library, path);
            }
            _ => {}
        }
    }
    if start == 0 && !image.regions.is_empty() && image.regions.iter().all(|region| region.offset as u64 <= end) {
        image.add_trailer(end);
    }

    let slots = linkage.iter().flat_map(|section: &Slots| {
        let addresses = section.addresses.clone().step_by(section.step.max(1) as usize);
        addresses.zip(indirect_symbols.iter().skip(section.first as usize))
    });
    for (address, symbol) in slots.take(MOST_ENTRIES) {
        image.add_slot(address, imports.as_ref().and_then(|imports| imports.get(&symbol.get(endian))));
    }

    let mut address = image.span.start;
    // Each step from one function to the next is a LEB128 number.
    for step in function_starts.split_inclusive(|byte| byte & 0x80 == 0).take(MOST_ENTRIES) {
        address = address.wrapping_add(step.iter().rev().fold(0, |sum, byte| sum << 7 | u64::from(byte & 0x7f)));
        image.add_function(address, None);
    }
}

/// A section of stubs or of pointers to imports, whose symbols are listed from `first` on in the indirect table.
struct Slots {
    addresses: Range<u64>,
    step: u32,
    first: u32,
}

/// Adds a segment's sections, and gives its end in the file.
fn add_segment<H: MachHeader<Endian = Endianness>>(
    image: &mut Image,
    start: u64,
    command: &[u8],
    linkage: &mut Vec<Slots>,
) -> Option<u64> {
    let endian = image.endian;
    let segment: &H::Segment = structure(command, 0)?;
    let (offset, size) = segment.file_range(endian);
    let (offset, address): (u64, u64) = (offset.saturating_add(start), segment.vmaddr(endian).into());
    let end = offset.saturating_add(size);
    image.expect(offset, size);
    if size > 0 {
        if image.span.is_empty() {
            image.span.start = address;
        }
        image.span.end = image.span.end.max(address.saturating_add(segment.vmsize(endian).into()));
    }

    let count = u64::from(segment.nsects(endian)).min(MOST_SECTIONS as u64);
    let sections = table::<H::Section>(command, size_of::<H::Segment>() as u64, count);
    let stored = sections.iter().filter_map(|section| {
        let size = section.file_size(endian).filter(|&size| size > 0 && section.offset(endian) > 0)?;
        Some((section, start + u64::from(section.offset(endian)), size))
    });
    let is_code = |section: &H::Section| section.flags(endian).contains(macho::S_ATTR_PURE_INSTRUCTIONS);
    // The loader maps segments, so where a section lies outside its segment, the segment is believed.
    let is_absent = clipped(image.file, offset, size).is_empty();
    let (inside, outside): (Vec<_>, Vec<_>) =
        stored.partition(|&(_, at, size)| is_absent || (at >= offset && at.saturating_add(size) <= end));
    let is_executable = segment.initprot(endian).contains(macho::VM_PROT_EXECUTE);
    if is_executable && (inside.is_empty() || outside.iter().any(|(section, ..)| is_code(section))) {
        image.add_region(Region::SEGMENT, address, (offset, size), Role::Code);
        return Some(end);
    }
    for (section, at, size) in inside {
        let name = String::from_utf8_lossy(section.name());
        let role = match &*name {
            "__stubs" | "__stub_helper" | "__unwind_info" | "__eh_frame" | "__gcc_except_tab" => Role::Linkage,
            _ if is_code(section) => Role::Code,
            _ => Role::Data,
        };
        let address: u64 = section.addr(endian).into();
        image.add_region(&name, address, (at, size), role);
        let step = match &*name {
            "__stubs" => section.reserved2(endian),
            "__got" | "__la_symbol_ptr" | "__nl_symbol_ptr" => image.word_size as u32,
            _ => continue,
        };
        linkage.push(Slots {
            addresses: address..address.saturating_add(size),
            step,
            first: section.reserved1(endian),
        });
    }
    Some(if size > 0 { end } else { 0 })
}

/// Gives the name of each import by its index.
fn add_symbols<'a, H: MachHeader<Endian = Endianness>>(
    image: &mut Image<'a>,
    start: u64,
    command: &[u8],
) -> Option<FxHashMap<u32, Cow<'a, str>>> {
    let (endian, mut imports) = (image.endian, FxHashMap::default());
    let header: &macho::SymtabCommand<Endianness> = structure(command, 0)?;
    let count = u64::from(header.nsyms.get(endian));
    let symbols = table::<H::Nlist>(image.file, start + u64::from(header.symoff.get(endian)), count);
    if (symbols.len() as u64) < count {
        image.imports.lose_table();
        image.exports.lose_table();
        return Some(imports);
    }
    let names = clipped(image.file, start + u64::from(header.stroff.get(endian)), header.strsize.get(endian).into());
    for (symbol, index) in symbols.iter().zip(0..).filter(|(symbol, _)| !symbol.is_stab()) {
        // C's names get an underscore before them.
        let offset = u64::from(symbol.n_strx(endian));
        let name = name(names, offset + u64::from(clipped(names, offset, 1) == b"_"));
        if symbol.is_undefined() {
            image.imports.add(Kind::Import, name.as_ref());
            imports.extend(name.map(|name| (index, name)));
            continue;
        }
        image.add_function(symbol.n_value(endian).into(), name.as_deref());
        if symbol.n_type().contains(macho::N_EXT) {
            image.exports.add(Kind::Export, name);
        }
    }
    Some(imports)
}
