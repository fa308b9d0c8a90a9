//! Executables of macOS. Their headers hold no date.

use object::{
    BigEndian, LittleEndian as LE, macho,
    read::macho::{FatArch, MachHeader, Nlist, Section, Segment},
};

use super::image::{Field, Image, MOST_ENTRIES, MOST_SECTIONS, Machine, Role, clipped, name, structure, table};
use crate::{import::ReadError, sample::vocabulary::Kind};

/// In the order in which a universal file's slices are preferred.
const MACHINES: [(macho::CpuType, Machine); 3] = [
    (macho::CPU_TYPE_X86_64, Machine::X86_64),
    (macho::CPU_TYPE_ARM64, Machine::AArch64),
    (macho::CPU_TYPE_X86, Machine::X86),
];

fn damaged(cause: &str) -> ReadError {
    ReadError::damaged("Mach-O file", cause)
}

/// The slices are one program, so one of them is read, and the same one in every file that has it.
pub(super) fn load_universal(bytes: &[u8]) -> Result<Image<'_>, ReadError> {
    let count = structure::<macho::FatHeader>(bytes, 0).map_or(0, |header| header.nfat_arch.get(BigEndian));
    let slices = table::<macho::FatArch32>(bytes, size_of::<macho::FatHeader>() as u64, count.into());
    let mut refusal = match slices {
        [] => damaged("it ends within its header"),
        _ => Machine::unsupported("Mach-O file", "other processors"),
    };
    for chosen in MACHINES.iter().flat_map(|(cpu, _)| slices.iter().filter(|slice| slice.cputype() == *cpu)) {
        let Some(mut image) = load_at(bytes, chosen.offset().into()).ok().filter(Image::has_content) else {
            refusal = damaged("none of its slices can be read");
            continue;
        };
        image.format = "universal Mach-O";
        for (offset, size) in slices.iter().map(FatArch::file_range) {
            image.expect(offset, size);
            if offset != u64::from(chosen.offset()) {
                image.add_field(Field::OtherSlice, offset, size);
            }
        }
        image
            .add_trailer(slices.iter().map(FatArch::file_range).map(|(offset, size)| offset + size).max().unwrap_or(0));
        return Ok(image);
    }
    Err(refusal)
}

pub(super) fn load(bytes: &[u8]) -> Result<Image<'_>, ReadError> {
    load_at(bytes, 0)
}

/// Reads the program whose header is at `start`, from which all its offsets count.
fn load_at(bytes: &[u8], start: u64) -> Result<Image<'_>, ReadError> {
    let header: &macho::MachHeader32<LE> =
        structure(bytes, start).ok_or_else(|| damaged("it ends within its header"))?;
    let (_, machine) = (MACHINES.iter().find(|(cpu, _)| *cpu == header.cputype(LE)))
        .ok_or_else(|| Machine::unsupported("Mach-O file", "another processor"))?;
    let mut image = Image::new(bytes, "Mach-O", *machine);
    match machine {
        Machine::X86 => describe::<macho::MachHeader32<LE>>(&mut image, start, header.ncmds(LE), macho::LC_SEGMENT),
        _ => describe::<macho::MachHeader64<LE>>(&mut image, start, header.ncmds(LE), macho::LC_SEGMENT_64),
    }
    Ok(image)
}

/// The type and the bytes of each load command, up to the first that is impossible.
fn commands(bytes: &[u8], mut offset: u64) -> impl Iterator<Item = (macho::LoadCommandType, &[u8])> {
    std::iter::from_fn(move || {
        let header: &macho::LoadCommand<LE> = structure(bytes, offset)?;
        let command = clipped(bytes, offset, header.cmdsize.get(LE).into());
        offset += command.len() as u64;
        (command.len() >= size_of_val(header)).then_some((header.cmd.get(LE), command))
    })
}

fn describe<H: MachHeader<Endian = LE>>(
    image: &mut Image,
    start: u64,
    count: u32,
    segment_type: macho::LoadCommandType,
) {
    let file = image.file;
    let (mut end, mut has_symbols, mut steps) = (0, false, &[][..]);
    for (kind, command) in commands(file, start + size_of::<H>() as u64).take((count as usize).min(MOST_SECTIONS)) {
        let linked = structure::<macho::LinkeditDataCommand<LE>>(command, 0);
        let (offset, size) = linked.map_or((0, 0), |data| (data.dataoff.get(LE), data.datasize.get(LE)));
        let (offset, size) = (start + u64::from(offset), u64::from(size));
        match kind {
            _ if kind == segment_type => end = end.max(add_segment::<H>(image, start, command).unwrap_or(0)),
            macho::LC_SYMTAB if !has_symbols => has_symbols = add_symbols::<H>(image, start, command).is_some(),
            macho::LC_FUNCTION_STARTS => steps = clipped(file, offset, size),
            macho::LC_CODE_SIGNATURE => image.add_field(Field::Signature, offset, size),
            macho::LC_LOAD_DYLIB
            | macho::LC_LOAD_WEAK_DYLIB
            | macho::LC_LOAD_UPWARD_DYLIB
            | macho::LC_LAZY_LOAD_DYLIB
            | macho::LC_REEXPORT_DYLIB => {
                let library = structure::<macho::DylibCommand<LE>>(command, 0);
                let path = library.and_then(|library| name(command, library.dylib.name.offset.get(LE).into()));
                image.imports.add(Kind::Library, path);
            }
            _ => {}
        }
    }
    if start == 0 && !image.regions.is_empty() && image.regions.iter().all(|region| region.offset as u64 <= end) {
        image.add_trailer(end);
    }

    let mut address = image.span.start;
    // Each step from one function to the next is a LEB128 number.
    for step in steps.split_inclusive(|byte| byte & 0x80 == 0).take(MOST_ENTRIES) {
        address = address.wrapping_add(step.iter().rev().fold(0, |sum, byte| sum << 7 | u64::from(byte & 0x7f)));
        image.add_function(address, None);
    }
}

/// Adds a segment's sections, and gives its end in the file.
fn add_segment<H: MachHeader<Endian = LE>>(image: &mut Image, start: u64, command: &[u8]) -> Option<u64> {
    let segment: &H::Segment = structure(command, 0)?;
    let (offset, size) = segment.file_range(LE);
    let (offset, address): (u64, u64) = (offset.saturating_add(start), segment.vmaddr(LE).into());
    let end = offset.saturating_add(size);
    image.expect(offset, size);
    if size > 0 {
        if image.span.is_empty() {
            image.span.start = address;
        }
        image.span.end = image.span.end.max(address.saturating_add(segment.vmsize(LE).into()));
    }

    let count = u64::from(segment.nsects(LE)).min(MOST_SECTIONS as u64);
    let sections = table::<H::Section>(command, size_of::<H::Segment>() as u64, count);
    let stored = sections.iter().filter(|section| section.offset(LE) > 0).filter_map(|section| {
        Some((section, (start + u64::from(section.offset(LE)), section.file_size(LE).filter(|&size| size > 0)?)))
    });
    let is_code = |section: &H::Section| section.flags(LE).contains(macho::S_ATTR_PURE_INSTRUCTIONS);
    // The loader maps segments, so where a section lies outside its segment, the segment is believed.
    let is_absent = clipped(image.file, offset, size).is_empty();
    let (inside, outside): (Vec<_>, Vec<_>) =
        stored.partition(|(_, (at, size))| is_absent || (*at >= offset && at.saturating_add(*size) <= end));
    let is_executable = segment.initprot(LE).contains(macho::VM_PROT_EXECUTE);
    if is_executable && (inside.is_empty() || outside.iter().any(|(section, _)| is_code(section))) {
        image.add_region("segment", address, (offset, size), Role::Code);
        return Some(end);
    }
    for (section, range) in inside {
        let name = String::from_utf8_lossy(section.name());
        let role = match &*name {
            "__stubs" | "__stub_helper" | "__unwind_info" | "__eh_frame" | "__gcc_except_tab" => Role::Linkage,
            _ if is_code(section) => Role::Code,
            _ => Role::Data,
        };
        image.add_region(&name, section.addr(LE).into(), range, role);
    }
    Some(if size > 0 { end } else { 0 })
}

fn add_symbols<H: MachHeader<Endian = LE>>(image: &mut Image, start: u64, command: &[u8]) -> Option<()> {
    let header: &macho::SymtabCommand<LE> = structure(command, 0)?;
    let count = u64::from(header.nsyms.get(LE));
    let symbols = table::<H::Nlist>(image.file, start + u64::from(header.symoff.get(LE)), count);
    if (symbols.len() as u64) < count {
        image.imports.lose_table();
        image.exports.lose_table();
        return Some(());
    }
    let names = clipped(image.file, start + u64::from(header.stroff.get(LE)), header.strsize.get(LE).into());
    for symbol in symbols.iter().filter(|symbol| !symbol.is_stab()) {
        // C's names get an underscore before them.
        let offset = u64::from(symbol.n_strx(LE));
        let name = name(names, offset + u64::from(clipped(names, offset, 1) == b"_"));
        if symbol.is_undefined() {
            image.imports.add(Kind::Import, name);
            continue;
        }
        image.add_function(symbol.n_value(LE).into(), name.as_deref());
        if symbol.n_type().contains(macho::N_EXT) {
            image.exports.add(Kind::Export, name);
        }
    }
    Some(())
}
