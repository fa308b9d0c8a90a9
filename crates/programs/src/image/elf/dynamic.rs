//! The symbols and relocations of an ELF file.

use std::borrow::Cow;

use itertools::Itertools;
use object::{
    Endianness, elf,
    read::elf::{Dyn, FileHeader, ProgramHeader, SectionHeader, Sym},
};
use stemma_evidence::vocabulary::Kind;

use super::Elf;
use crate::image::{Image, MOST_ENTRIES, MOST_SECTIONS, clipped, entries, name, tail};

/// The value of `DT_PLTREL` for relocations that have addends.
const RELA: u64 = 7;

impl<H: FileHeader<Endian = Endianness>> Elf<'_, H> {
    /// Reads them as the loader does, from the dynamic segment.
    pub(super) fn add_dynamic_symbols(&self, image: &mut Image) {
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

        let value = |tag| values(tag).next();
        let import = |index: u64| {
            let symbol = symbols.get(usize::try_from(index).ok()?)?;
            name(names, symbol.st_name(endian).into()).filter(|_| symbol.st_shndx(endian) == elf::SHN_UNDEF)
        };
        let defined = |index: u64| {
            let symbol = symbols.get(usize::try_from(index).ok()?)?;
            let is_placed = symbol.st_shndx(endian) != elf::SHN_UNDEF
                && matches!(symbol.st_type(), elf::STT_FUNC | elf::STT_OBJECT);
            is_placed.then(|| symbol.st_value(endian).into())
        };
        image.got = value(elf::DT_PLTGOT).or(image.got);
        let has_addends = value(elf::DT_PLTREL) == Some(RELA);
        let tables = [
            (elf::DT_RELA, elf::DT_RELASZ, true),
            (elf::DT_REL, elf::DT_RELSZ, false),
            (elf::DT_JMPREL, elf::DT_PLTRELSZ, has_addends),
        ];
        for (start, size, has_addends) in tables {
            let bytes = value(start).zip(value(size)).map_or(&[][..], |(start, size)| clipped(self.at(start), 0, size));
            add_relocations(image, bytes, has_addends, &import, &defined);
        }
        // MIPS needs no relocations for its imports: the end of its table has a slot for each of the last symbols.
        let layout = value(elf::DT_MIPS_LOCAL_GOTNO).zip(value(elf::DT_MIPS_GOTSYM)).zip(image.got);
        if let Some(((locals, first), got)) = layout.filter(|_| image.is_mips()) {
            for index in first..symbols.len() as u64 {
                let slot = locals.wrapping_add(index - first).wrapping_mul(image.word_size as u64);
                image.add_slot(got.wrapping_add(slot), import(index));
            }
        }
    }
}

/// Each entry is an address, a word with a symbol's index above the type, and maybe an addend.
fn add_relocations<'a>(
    image: &mut Image,
    bytes: &[u8],
    has_addends: bool,
    import: &dyn Fn(u64) -> Option<Cow<'a, str>>,
    defined: &dyn Fn(u64) -> Option<u64>,
) {
    let size = image.word_size;
    for entry in bytes.chunks_exact(size * (2 + usize::from(has_addends))).take(MOST_ENTRIES) {
        let [slot, info, addend] = [0, 1, 2].map(|field| image.number(&entry[field * size..], size));
        match (slot, info.map(|info| info >> if size == 8 { 32 } else { 8 })) {
            (Some(slot), Some(0)) => image.relocated.extend(addend.map(|target| (slot, target))),
            // A library reaches its own exports through the table too. A copied object is no pointer to itself.
            (Some(slot), Some(symbol)) if let Some(target) = defined(symbol).filter(|&target| target != slot) => {
                image.relocated.push((slot, target.wrapping_add(addend.unwrap_or(0))));
            }
            (Some(slot), Some(symbol)) => image.add_slot(slot, import(symbol)),
            _ => {}
        }
    }
}
