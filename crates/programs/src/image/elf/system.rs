//! The system that an ELF file is for. Most leave the header's field for it at zero, and tell by a note.

use object::{
    Endianness, elf,
    read::elf::{FileHeader, ProgramHeader, SectionHeader},
};
use stemma_evidence::platform::System;

use super::Elf;
use crate::image::{Image, Symbols};

/// A file has a few notes, but a damaged one can claim millions in each of its segments.
const MOST_NOTES: usize = 32;
/// Libraries that only Android has.
const ANDROID_LIBRARIES: [&str; 2] = ["libandroid.so", "liblog.so"];

impl<H: FileHeader<Endian = Endianness>> Elf<'_, H> {
    pub(super) fn find_system(&self, image: &mut Image) {
        image.system = match self.header.e_ident().os_abi {
            elf::ELFOSABI_NETBSD => System::NetBsd,
            elf::ELFOSABI_SOLARIS => System::Solaris,
            elf::ELFOSABI_FREEBSD => System::FreeBsd,
            elf::ELFOSABI_OPENBSD => System::OpenBsd,
            _ => System::Linux,
        };
        let (endian, file) = (self.endian, self.bytes);
        let in_segments = self.segments(elf::PT_NOTE).filter_map(|segment| segment.notes(endian, file).ok()?);
        let in_sections = self.sections(elf::SHT_NOTE).filter_map(|section| section.notes(endian, file).ok()?);
        for note in in_segments.chain(in_sections).flat_map(|notes| notes.map_while(Result::ok).take(MOST_NOTES)) {
            match note.name() {
                b"Android" => image.is_android = true,
                b"FreeBSD" => image.system = System::FreeBsd,
                b"NetBSD" => image.system = System::NetBsd,
                b"OpenBSD" => image.system = System::OpenBsd,
                _ => {}
            }
        }
    }
}

pub(super) fn needs_android(imports: &Symbols) -> bool {
    imports.libraries.iter().any(|&position| ANDROID_LIBRARIES.contains(&imports.names[position].as_str()))
}
