//! Executables and shared libraries of Linux and other Unix systems. Their headers hold no date.

use itertools::Itertools;
use object::{
    Endianness, elf,
    read::elf::{Dyn, FileHeader, ProgramHeader, SectionHeader, Sym},
};

use super::image::{
    Field, Image, MOST_ENTRIES, MOST_SECTIONS, Machine, Role, clipped, entries, name, structure, table, tail,
};
use crate::{import::ReadError, sample::vocabulary::Kind};

/// How the names of the linker's own sections begin.
const LINKAGE: [&str; 7] = [".plt", ".iplt", ".got", ".eh_frame", ".gcc_except_table", ".interp", ".data.rel.ro"];

type Header32 = elf::FileHeader32<Endianness>;
type Header64 = elf::FileHeader64<Endianness>;

/// Linux ignores the class and the byte order that a file states, so the other fields decide where they can.
pub(super) fn load(bytes: &[u8]) -> Result<Image<'_>, ReadError> {
    let short = || ReadError::damaged("ELF file", "it ends within its header");
    let header: &Header32 = structure(bytes, 0).ok_or_else(short)?;
    let stated = if header.is_big_endian() { Endianness::Big } else { Endianness::Little };
    let known = [stated, Endianness::Little].into_iter().find_map(|endian| match header.e_machine(endian) {
        elf::EM_386 => Some((endian, Machine::X86)),
        elf::EM_X86_64 => Some((endian, Machine::X86_64)),
        elf::EM_AARCH64 => Some((endian, Machine::AArch64)),
        _ => None,
    });
    let (endian, machine) = known.ok_or_else(|| unsupported(header.e_machine(stated)))?;
    let is_narrow = machine == Machine::X86 || (header.is_class_32() && header.e_ehsize(endian) == 52);
    let mut image = Image::new(bytes, "ELF", machine);
    if is_narrow {
        Elf::new(bytes, header, endian).describe(&mut image);
    } else {
        Elf::<Header64>::new(bytes, structure(bytes, 0).ok_or_else(short)?, endian).describe(&mut image);
    }
    Ok(image)
}

fn unsupported(machine: elf::Machine) -> ReadError {
    let name = match machine {
        elf::EM_ARM => "ARM",
        elf::EM_MIPS => "MIPS",
        elf::EM_PPC | elf::EM_PPC64 => "PowerPC",
        elf::EM_SPARC | elf::EM_SPARCV9 => "SPARC",
        elf::EM_SH => "SuperH",
        elf::EM_68K => "68000",
        elf::EM_RISCV => "RISC-V",
        elf::EM_S390 => "S/390",
        other => &format!("machine type {}", other.0),
    };
    Machine::unsupported("ELF file", name)
}

struct Elf<'a, H: FileHeader> {
    bytes: &'a [u8],
    header: &'a H,
    endian: Endianness,
    segments: &'a [H::ProgramHeader],
    sections: &'a [H::SectionHeader],
}

impl<'a, H: FileHeader<Endian = Endianness>> Elf<'a, H> {
    fn new(bytes: &'a [u8], header: &'a H, endian: Endianness) -> Self {
        let count = |offset: u64, count: u16| if offset == 0 { 0 } else { u64::from(count).min(MOST_SECTIONS as u64) };
        let (segments, sections) = (header.e_phoff(endian).into(), header.e_shoff(endian).into());
        Self {
            bytes,
            header,
            endian,
            segments: table(bytes, segments, count(segments, header.e_phnum(endian))),
            sections: table(bytes, sections, count(sections, header.e_shnum(endian))),
        }
    }

    fn is_object(&self) -> bool {
        self.header.e_type(self.endian) == elf::ET_REL && self.segments.is_empty()
    }

    fn segments(&self, kind: elf::ProgramType) -> impl Iterator<Item = &'a H::ProgramHeader> {
        self.segments.iter().filter(move |segment| segment.p_type(self.endian) == kind)
    }

    fn sections(&self, kind: elf::SectionType) -> impl Iterator<Item = &'a H::SectionHeader> {
        self.sections.iter().filter(move |section| section.sh_type(self.endian) == kind)
    }

    fn section_bytes(&self, index: usize) -> &'a [u8] {
        let range = self.sections.get(index).and_then(|section| section.file_range(self.endian));
        range.map_or(&[], |(offset, size)| clipped(self.bytes, offset, size))
    }

    /// The bytes from an address to the end of its segment.
    fn at(&self, address: u64) -> &'a [u8] {
        let found = self.segments(elf::PT_LOAD).find_map(|segment| {
            let (offset, size) = segment.file_range(self.endian);
            let within = address.checked_sub(segment.p_vaddr(self.endian).into()).filter(|&within| within < size)?;
            Some(tail(clipped(self.bytes, offset, size), within))
        });
        found.unwrap_or_default()
    }

    fn describe(&self, image: &mut Image<'a>) {
        let endian = self.endian;
        let spans = self.segments(elf::PT_LOAD).map(|segment| {
            let start: u64 = segment.p_vaddr(endian).into();
            start..start.saturating_add(segment.p_memsz(endian).into())
        });
        image.span = spans.reduce(|all, span| all.start.min(span.start)..all.end.max(span.end)).unwrap_or(0..0);
        self.add_regions(image);

        image.add_function(self.header.e_entry(endian).into(), None);
        if let Some(index) = self.segments(elf::PT_GNU_EH_FRAME).next() {
            let ((offset, size), address) = (index.file_range(endian), index.p_vaddr(endian).into());
            for offset in unwound_functions(clipped(self.bytes, offset, size)).take(MOST_ENTRIES) {
                image.add_function(u64::wrapping_add_signed(address, offset.into()), None);
            }
        }
        if self.is_object() {
            return;
        }
        // Static executables have no such index.
        let frames = image.regions.iter().filter(|region| region.name == ".eh_frame");
        let starts = frames.flat_map(|region| described_functions(region.bytes, region.address)).take(MOST_ENTRIES);
        starts.collect_vec().into_iter().for_each(|start| image.add_function(start, None));

        // Where there are frames, the symbols that stripping removes only name functions, so both copies read alike.
        let has_frames = image.functions.len() > 1;
        self.add_dynamic_symbols(image);
        let Some(section) = self.sections(elf::SHT_SYMTAB).last() else { return };
        let names = self.section_bytes(section.sh_link(endian) as usize);
        let symbols = clipped(self.bytes, section.sh_offset(endian).into(), section.sh_size(endian).into());
        for symbol in entries::<H::Sym>(symbols).iter().filter(|symbol| symbol.st_type() == elf::STT_FUNC) {
            let address = symbol.st_value(endian).into();
            if !has_frames || image.functions.contains_key(&address) {
                image.add_function(address, name(names, symbol.st_name(endian).into()).as_deref());
            }
        }
    }

    fn add_regions(&self, image: &mut Image<'a>) {
        let endian = self.endian;
        let has = |section: &H::SectionHeader, flag| section.sh_flags(endian).contains(flag);
        let range = |section: &H::SectionHeader| (section.sh_offset(endian).into(), section.sh_size(endian).into());
        let loaded = self.sections(elf::SHT_PROGBITS).filter(|section| has(section, elf::SHF_ALLOC)).collect_vec();
        // The loader ignores sections, so they count only if the file has all that they describe.
        let is_there = |(offset, size): (u64, u64)| clipped(self.bytes, offset, size).len() as u64 == size;
        let are_sound = loaded.iter().all(|section| is_there(range(section)))
            && loaded.iter().any(|section| has(section, elf::SHF_EXECINSTR) && range(section).1 > 0);

        if are_sound || self.segments(elf::PT_LOAD).next().is_none() {
            let names = self.section_bytes(self.header.e_shstrndx(endian).0.into());
            for section in loaded {
                let name = name(names, section.sh_name(endian).into()).unwrap_or_default();
                let role = match has(section, elf::SHF_EXECINSTR) {
                    _ if LINKAGE.iter().any(|prefix| name.starts_with(prefix)) => Role::Linkage,
                    true => Role::Code,
                    false => Role::Data,
                };
                // The sections of an object file all lie at zero.
                let address = if self.is_object() { section.sh_offset(endian) } else { section.sh_addr(endian) };
                image.add_region(&name, address.into(), range(section), role);
            }
        } else {
            for segment in self.segments(elf::PT_LOAD) {
                let role = if segment.p_flags(endian).contains(elf::PF_X) { Role::Code } else { Role::Data };
                image.add_region("segment", segment.p_vaddr(endian).into(), segment.file_range(endian), role);
            }
        }

        let table_size = u64::from(self.header.e_shnum(endian)) * size_of::<H::SectionHeader>() as u64;
        let section_table = (self.header.e_shoff(endian).into(), table_size);
        image.expect(section_table.0, section_table.1);
        let described = (self.sections.iter().filter_map(|section| section.file_range(endian)))
            .chain(self.segments.iter().map(|segment| segment.file_range(endian)))
            .chain([section_table]);
        image.add_trailer(described.map(|(offset, size)| offset.saturating_add(size)).max().unwrap_or(u64::MAX));
        let names = self.section_bytes(self.header.e_shstrndx(endian).0.into());
        for section in self.sections(elf::SHT_NOTE) {
            if name(names, section.sh_name(endian).into()).is_some_and(|name| name == ".note.gnu.build-id") {
                image.add_field(Field::BuildId, range(section).0, range(section).1);
            }
        }
    }

    /// Reads them as the loader does, from the dynamic segment.
    fn add_dynamic_symbols(&self, image: &mut Image) {
        let endian = self.endian;
        let Some(segment) = self.segments(elf::PT_DYNAMIC).next() else { return };
        let mapped = self.at(segment.p_vaddr(endian).into());
        let bytes = if mapped.is_empty() { tail(self.bytes, segment.p_offset(endian).into()) } else { mapped };
        let tags = entries::<H::Dyn>(bytes).iter().take_while(|entry| entry.d_tag(endian) != elf::DT_NULL);
        let tags = tags.take(MOST_SECTIONS).collect_vec();
        let values = |tag| tags.iter().filter(move |entry| entry.d_tag(endian) == tag).map(|entry| entry.val(endian));
        let names = values(elf::DT_STRTAB).next().map(|address| self.at(address)).filter(|names| !names.is_empty());
        let Some((names, start)) = names.zip(values(elf::DT_SYMTAB).next()) else {
            image.imports.lose_table();
            return image.exports.lose_table();
        };
        values(elf::DT_NEEDED).for_each(|offset| image.imports.add(Kind::Library, name(names, offset)));

        // No tag gives the size of the table. It ends with its section, or else where another table starts.
        let section = self.sections(elf::SHT_DYNSYM).find(|section| section.sh_addr(endian).into() == start);
        let section_size = section.map(|section| section.sh_size(endian).into()).filter(|&size| size > 0);
        let others = tags.iter().filter(|entry| entry.is_address(endian)).map(|entry| entry.val(endian));
        let size = others.filter(|&other| other > start).map(|other| other - start).chain(section_size).min();
        let symbols = entries::<H::Sym>(clipped(self.at(start), 0, size.unwrap_or(u64::MAX)));
        if symbols.is_empty() {
            image.imports.lose_table();
            image.exports.lose_table();
        }
        for symbol in symbols {
            let name = name(names, symbol.st_name(endian).into());
            if symbol.st_type() == elf::STT_FUNC {
                image.add_function(symbol.st_value(endian).into(), name.as_deref());
            }
            match symbol.st_shndx(endian) {
                _ if symbol.st_bind() == elf::STB_LOCAL => {}
                elf::SHN_UNDEF => image.imports.add(Kind::Import, name),
                _ => image.exports.add(Kind::Export, name),
            }
        }
    }
}

/// The starts of functions, relative to `.eh_frame_hdr`, which stripping leaves in place.
fn unwound_functions(index: &[u8]) -> impl Iterator<Item = i32> {
    // The version, and the encodings that all common linkers use.
    let table = match index {
        [1, 0x1b, 0x03, 0x3b, _, _, _, _, _, _, _, _, table @ ..] => table,
        _ => &[],
    };
    table.as_chunks::<4>().0.iter().step_by(2).map(|offset| i32::from_le_bytes(*offset))
}

/// The starts of functions in `.eh_frame` itself, in the encoding that all common compilers use.
fn described_functions(frames: &[u8], address: u64) -> impl Iterator<Item = u64> {
    let word = |at: usize| Some(u32::from_le_bytes(*frames.get(at..)?.first_chunk()?));
    let next = move |&at: &usize| at.checked_add(word(at).filter(|&length| length > 0)? as usize)?.checked_add(4);
    let records = std::iter::successors(Some(0), next).take_while(|&at| at < frames.len());
    // A record is its length, a word that is zero unless it describes a function, and the distance to that function.
    let start =
        move |at: usize| Some(address.wrapping_add(at as u64 + 8).wrapping_add_signed((word(at + 8)? as i32).into()));
    records.filter(move |&at| word(at + 4).is_some_and(|common| common != 0)).filter_map(start)
}
