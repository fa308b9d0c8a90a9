//! Where the parts of an ELF file lie.

use object::{
    Endianness, elf,
    read::elf::{FileHeader, ProgramHeader, SectionHeader},
};

use super::{Elf, Header32, Header64, Target};
use crate::image::{
    Processor, name,
    outline::{Outline, Place},
    structure,
};

pub fn outline(bytes: &[u8]) -> Option<Outline> {
    let header: &Header32 = structure(bytes, 0)?;
    let Target { endian, machine, is_narrow } = Target::of(header);
    let mut outline = match is_narrow {
        true => Elf::new(bytes, header, endian).outline(),
        false => Elf::<Header64>::new(bytes, structure(bytes, 0)?, endian).outline(),
    };
    outline.is_regular &= machine != Processor::Unknown;
    Some(outline)
}

impl<H: FileHeader<Endian = Endianness>> Elf<'_, H> {
    fn outline(&self) -> Outline {
        let endian = self.endian;
        let is_loadable = [elf::ET_EXEC, elf::ET_DYN].contains(&self.header.e_type(endian))
            && usize::from(self.header.e_phentsize(endian)) == size_of::<H::ProgramHeader>()
            && self.segments(elf::PT_LOAD).next().is_some();
        let is_linkable = self.is_object()
            && usize::from(self.header.e_shentsize(endian)) == size_of::<H::SectionHeader>()
            && self.section_table().1 > 0;
        let is_regular = usize::from(self.header.e_ehsize(endian)) == size_of::<H>() && (is_loadable || is_linkable);
        let mut outline = Outline { end: self.end(), is_regular, ..Outline::default() };
        let names = self.section_bytes(self.header.e_shstrndx(endian).0.into());
        for section in self.sections {
            let name = name(names, section.sh_name(endian).into()).unwrap_or_default();
            outline.add(self.bytes, Place::Section(name.into()), section.file_range(endian).unwrap_or_default());
        }
        for (index, segment) in self.segments.iter().enumerate() {
            outline.add(self.bytes, Place::Section(index.to_string()), segment.file_range(endian));
        }
        outline.add_overlay(self.bytes);
        outline
    }
}
