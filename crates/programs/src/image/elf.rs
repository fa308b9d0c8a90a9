//! Executables and shared libraries of Linux and other Unix systems. Their headers hold no date.

mod dynamic;
mod frames;
mod link;
mod outline;
mod system;

use itertools::Itertools;
use object::{
    Endianness, elf,
    read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym},
};
use stemma_evidence::platform::{Container, Platform};

pub use self::outline::outline;
use super::{
    Field, Image, MOST_ENTRIES, MOST_SECTIONS, Processor, Region, Role, clipped, entries, name, structure, table, tail,
};
use crate::Error;

/// How the names of the linker's own sections begin.
const LINKAGE: [&str; 9] =
    [".ARM.ex", ".MIPS.stubs", ".plt", ".iplt", ".got", ".eh_frame", ".gcc_except_table", ".interp", ".data.rel.ro"];

type Header32 = elf::FileHeader32<Endianness>;
type Header64 = elf::FileHeader64<Endianness>;

/// How a file is to be read.
struct Target {
    endian: Endianness,
    machine: Processor,
    is_narrow: bool,
}

impl Target {
    /// Linux ignores the class and the byte order that a file states, so the other fields decide where they can.
    fn of(header: &Header32) -> Self {
        let stated = if header.is_big_endian() { Endianness::Big } else { Endianness::Little };
        let known = [stated, Endianness::Little]
            .into_iter()
            .find_map(|endian| Some((endian, machine(header.e_machine(endian))?)));
        let (endian, mut machine) = known.unwrap_or((stated, Processor::Unknown));
        let is_narrow = matches!(machine, Processor::X86 | Processor::Arm)
            || header.e_ehsize(endian) == 52 && !header.is_class_64();
        if machine == Processor::Mips && !is_narrow {
            machine = Processor::Mips64;
        }
        Self { endian, machine, is_narrow }
    }
}

pub fn load(bytes: &[u8]) -> Result<Image<'_>, Error> {
    let short = || Error::damaged("ELF file", "it ends within its header");
    let header: &Header32 = structure(bytes, 0).ok_or_else(short)?;
    let Target { endian, machine, is_narrow } = Target::of(header);
    let mut image = Image::new(bytes, Container::Elf, machine, endian, !is_narrow);
    if is_narrow {
        Elf::new(bytes, header, endian).describe(&mut image);
    } else {
        Elf::<Header64>::new(bytes, structure(bytes, 0).ok_or_else(short)?, endian).describe(&mut image);
    }
    image.build.platform = Platform::Native(image.system, image.architecture());
    image.build.is_relocatable = header.e_type(endian) == elf::ET_REL;
    Ok(image)
}

/// A relocatable file with its relocations applied, or `None` for any other. [`load`] reads either.
pub fn link(bytes: &[u8]) -> Option<Vec<u8>> {
    let header: &Header32 = structure(bytes, 0)?;
    let is_relocatable =
        [Endianness::Little, Endianness::Big].into_iter().any(|endian| header.e_type(endian) == elf::ET_REL);
    let image = is_relocatable.then(|| load(bytes).ok())??;
    match image.word_size {
        4 => Elf::<Header32>::new(bytes, structure(bytes, 0)?, image.endian).linked(&image),
        _ => Elf::<Header64>::new(bytes, structure(bytes, 0)?, image.endian).linked(&image),
    }
}

fn machine(number: elf::Machine) -> Option<Processor> {
    Some(match number {
        elf::EM_386 => Processor::X86,
        elf::EM_X86_64 => Processor::X86_64,
        elf::EM_AARCH64 => Processor::AArch64,
        elf::EM_ARM => Processor::Arm,
        elf::EM_MIPS | elf::EM_MIPS_RS3_LE => Processor::Mips,
        elf::EM_PPC => Processor::PowerPc,
        elf::EM_PPC64 => Processor::PowerPc64,
        elf::EM_SPARC | elf::EM_SPARC32PLUS | elf::EM_SPARCV9 => Processor::Sparc,
        elf::EM_SH => Processor::SuperH,
        elf::EM_68K => Processor::M68k,
        elf::EM_RISCV => Processor::RiscV,
        elf::EM_S390 => Processor::S390,
        elf::EM_LOONGARCH => Processor::LoongArch,
        _ => return None,
    })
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

    fn section_table(&self) -> (u64, u64) {
        let size = u64::from(self.header.e_shnum(self.endian)) * size_of::<H::SectionHeader>() as u64;
        (self.header.e_shoff(self.endian).into(), size)
    }

    /// The end of all that the headers describe.
    fn end(&self) -> u64 {
        let described = (self.sections.iter().filter_map(|section| section.file_range(self.endian)))
            .chain(self.segments.iter().map(|segment| segment.file_range(self.endian)))
            .chain([self.section_table()]);
        described.map(|(offset, size)| offset.saturating_add(size)).max().unwrap_or(u64::MAX)
    }

    fn describe(&self, image: &mut Image<'a>) {
        let endian = self.endian;
        let spans = self.segments(elf::PT_LOAD).map(|segment| {
            let start: u64 = segment.p_vaddr(endian).into();
            start..start.saturating_add(segment.p_memsz(endian).into())
        });
        image.span = spans.reduce(|all, span| all.start.min(span.start)..all.end.max(span.end)).unwrap_or(0..0);
        self.add_regions(image);
        self.find_system(image);
        if self.is_object() {
            return self.add_object_symbols(image);
        }

        let entry = self.header.e_entry(endian).into();
        image.add_function(entry, None);
        image.entry = Some(image.code_address(entry));
        let table = |name: &str| image.regions.iter().find(|region| region.name == name).map(|region| region.address);
        image.got = table(".got.plt").filter(|_| image.processor == Processor::X86).or(table(".got"));
        self.add_unwound_functions(image);

        // Where there are frames, the symbols that stripping removes only name functions, so both copies read alike.
        let has_frames = image.functions.len() > 1;
        self.add_dynamic_symbols(image);
        self.add_constructors(image);
        image.is_android |= system::needs_android(&image.imports);
        let Some(section) = self.sections(elf::SHT_SYMTAB).last() else { return };
        let names = self.section_bytes(section.sh_link(endian) as usize);
        let symbols = clipped(self.bytes, section.sh_offset(endian).into(), section.sh_size(endian).into());
        for symbol in entries::<H::Sym>(symbols).iter().filter(|symbol| symbol.st_type() == elf::STT_FUNC) {
            let address = symbol.st_value(endian).into();
            if !has_frames {
                image.add_function(address, None);
            }
            name(names, symbol.st_name(endian).into()).into_iter().for_each(|name| image.add_name(address, &name));
        }
    }

    /// Adds the functions that run before and after `main`.
    fn add_constructors(&self, image: &mut Image) {
        for section in
            [elf::SHT_INIT_ARRAY, elf::SHT_FINI_ARRAY].into_iter().filter_map(|kind| self.sections(kind).next())
        {
            let array = clipped(self.bytes, section.sh_offset(self.endian).into(), section.sh_size(self.endian).into());
            for pointer in array.chunks_exact(image.word_size).take(MOST_ENTRIES) {
                image.add_function(image.number(pointer, image.word_size).unwrap_or(0), None);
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
                let address = if self.is_object() {
                    link::BASE.wrapping_add(range(section).0)
                } else {
                    section.sh_addr(endian).into()
                };
                image.add_region(&name, address, range(section), role);
            }
        } else {
            for segment in self.segments(elf::PT_LOAD) {
                let role = if segment.p_flags(endian).contains(elf::PF_X) { Role::Code } else { Role::Data };
                image.add_region(Region::SEGMENT, segment.p_vaddr(endian).into(), segment.file_range(endian), role);
            }
        }

        let (offset, size) = self.section_table();
        image.expect(offset, size);
        image.add_trailer(self.end());
        let names = self.section_bytes(self.header.e_shstrndx(endian).0.into());
        for section in self.sections(elf::SHT_NOTE) {
            if name(names, section.sh_name(endian).into()).is_some_and(|name| name == ".note.gnu.build-id") {
                image.add_field(Field::BuildId, range(section).0, range(section).1);
            }
        }
    }
}
