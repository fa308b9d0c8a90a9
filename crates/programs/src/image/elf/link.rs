//! Links a relocatable file, such as a kernel module, so that its code reads like any other.
//!
//! Each section lies at [`BASE`] plus its offset in the file. What has no bytes there lies after the file's end.

use object::{
    Endian, Endianness, elf,
    read::elf::{FileHeader, SectionHeader, Sym},
};
use stemma_evidence::vocabulary::Kind;

use super::Elf;
use crate::image::{Image, MOST_ENTRIES, Processor, entries, name};

/// High enough that small constants are not taken for addresses.
pub const BASE: u64 = 0x0800_0000;
/// The room for each symbol that has no bytes in the file.
const SLOT: u64 = 16;

/// How an address is written into code or data.
#[derive(Clone, Copy)]
enum Form {
    Word,
    /// Its distance from the place.
    Relative,
    /// The distance in words, in this many low bits.
    Branch(u32),
    ThumbBranch,
    /// 16 bits from this one on, in ARM's `movw` or `movt`.
    ArmHalf(u32),
    /// The same in Thumb's.
    ThumbHalf(u32),
    /// The distance in pages, in AArch64's `adrp`.
    Page,
    /// The offset within a page, in units of two to this power.
    PageOffset(u32),
    MipsJump,
    MipsHigh,
    MipsLow,
}

fn form(processor: Processor, kind: elf::RelocationType) -> Option<Form> {
    use Processor::{AArch64, Arm, Mips, X86, X86_64};
    Some(match (processor, kind) {
        (X86_64, elf::R_X86_64_64) | (AArch64, elf::R_AARCH64_ABS64) => Form::Word,
        (X86_64, elf::R_X86_64_32 | elf::R_X86_64_32S) | (X86, elf::R_386_32) => Form::Word,
        (Arm, elf::R_ARM_ABS32) | (Mips, elf::R_MIPS_32) => Form::Word,
        (X86_64, elf::R_X86_64_PC32 | elf::R_X86_64_PLT32) | (X86, elf::R_386_PC32 | elf::R_386_PLT32) => {
            Form::Relative
        }
        (X86_64, elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX) => Form::Relative,
        (Arm, elf::R_ARM_REL32) | (AArch64, elf::R_AARCH64_PREL32) => Form::Relative,
        (Arm, elf::R_ARM_PC24 | elf::R_ARM_CALL | elf::R_ARM_JUMP24) => Form::Branch(24),
        (Arm, elf::R_ARM_THM_PC22 | elf::R_ARM_THM_JUMP24) => Form::ThumbBranch,
        (Arm, elf::R_ARM_MOVW_ABS_NC) => Form::ArmHalf(0),
        (Arm, elf::R_ARM_MOVT_ABS) => Form::ArmHalf(16),
        (Arm, elf::R_ARM_THM_MOVW_ABS_NC) => Form::ThumbHalf(0),
        (Arm, elf::R_ARM_THM_MOVT_ABS) => Form::ThumbHalf(16),
        (AArch64, elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26) => Form::Branch(26),
        (AArch64, elf::R_AARCH64_ADR_PREL_PG_HI21) => Form::Page,
        (AArch64, elf::R_AARCH64_ADD_ABS_LO12_NC | elf::R_AARCH64_LDST8_ABS_LO12_NC) => Form::PageOffset(0),
        (AArch64, elf::R_AARCH64_LDST32_ABS_LO12_NC) => Form::PageOffset(2),
        (AArch64, elf::R_AARCH64_LDST64_ABS_LO12_NC) => Form::PageOffset(3),
        (Mips, elf::R_MIPS_26) => Form::MipsJump,
        (Mips, elf::R_MIPS_HI16) => Form::MipsHigh,
        (Mips, elf::R_MIPS_LO16) => Form::MipsLow,
        _ => return None,
    })
}

/// The signed number in the lowest bits of a word.
fn signed(word: u32, bits: u32) -> i64 {
    ((word << (32 - bits)) as i32 >> (32 - bits)).into()
}

impl Form {
    /// The addend that a word holds. Both Thumb's halfwords have their top bits set for any near distance.
    fn addend(self, word: u32) -> i64 {
        match self {
            Self::Branch(bits) => 4 * signed(word, bits),
            Self::ThumbBranch => 2 * signed((word & 0x7ff) << 11 | word >> 16 & 0x7ff, 22),
            Self::ArmHalf(_) => signed(word >> 4 & 0xf000 | word & 0xfff, 16),
            Self::ThumbHalf(_) => {
                signed((word & 15) << 12 | (word & 0x400) << 1 | word >> 20 & 0x700 | word >> 16 & 0xff, 16)
            }
            Self::MipsJump => 4 * i64::from(word & 0x03ff_ffff),
            Self::MipsHigh => signed(word, 16) << 16,
            Self::MipsLow => signed(word, 16),
            _ => signed(word, 32),
        }
    }

    /// The word at `place`, made to refer to `target`.
    fn applied(self, word: u32, place: u64, target: u64) -> u32 {
        let (address, distance) = (target as u32, target.wrapping_sub(place) as u32);
        let (mask, bits) = match self {
            Self::Word => (u32::MAX, address),
            Self::Relative => (u32::MAX, distance),
            Self::Branch(bits) => ((1 << bits) - 1, distance >> 2),
            Self::ThumbBranch => (0x07ff_07ff, distance >> 12 & 0x7ff | distance >> 1 << 16),
            Self::ArmHalf(shift) => (0x000f_0fff, (address >> shift & 0xf000) << 4 | address >> shift & 0xfff),
            Self::ThumbHalf(shift) => {
                let half = address >> shift;
                (0x70ff_040f, half >> 12 & 15 | half >> 1 & 0x400 | (half & 0x700) << 20 | (half & 0xff) << 16)
            }
            Self::Page => {
                let pages = (address >> 12).wrapping_sub(place as u32 >> 12);
                (0x60ff_ffe0, (pages & 3) << 29 | (pages >> 2 & 0x7_ffff) << 5)
            }
            Self::PageOffset(shift) => (0xfff << 10, (address & 0xfff) >> shift << 10),
            Self::MipsJump => (0x03ff_ffff, address >> 2),
            Self::MipsHigh => (0xffff, address.wrapping_add(0x8000) >> 16),
            Self::MipsLow => (0xffff, address),
        };
        word & !mask | bits & mask
    }
}

struct Relocation {
    /// Where it applies, in the file.
    offset: usize,
    form: Form,
    symbol: usize,
    addend: Option<i64>,
}

impl<'a, H: FileHeader<Endian = Endianness>> Elf<'a, H> {
    /// The symbols, and the table of their names.
    fn symbols(&self) -> (&'a [H::Sym], &'a [u8]) {
        let Some(table) = self.sections.iter().position(|it| it.sh_type(self.endian) == elf::SHT_SYMTAB) else {
            return (&[], &[]);
        };
        (entries(self.section_bytes(table)), self.section_bytes(self.sections[table].sh_link(self.endian) as usize))
    }

    fn slot(&self, symbol: usize) -> u64 {
        BASE + (self.bytes.len() as u64).next_multiple_of(SLOT) + SLOT * symbol as u64
    }

    fn address(&self, symbols: &[H::Sym], index: usize) -> Option<u64> {
        let symbol = symbols.get(index)?;
        let section = self.sections.get(usize::from(symbol.st_shndx(self.endian).0));
        Some(match section.filter(|section| section.sh_type(self.endian) == elf::SHT_PROGBITS) {
            Some(section) => BASE
                .wrapping_add(section.sh_offset(self.endian).into())
                .wrapping_add(symbol.st_value(self.endian).into()),
            None => self.slot(index),
        })
    }

    pub(super) fn add_object_symbols(&self, image: &mut Image) {
        let (endian, (symbols, names)) = (self.endian, self.symbols());
        image.span = BASE..self.slot(symbols.len());
        for (index, symbol) in symbols.iter().enumerate() {
            let (name, address) =
                (name(names, symbol.st_name(endian).into()), self.address(symbols, index).unwrap_or(0));
            if symbol.st_type() == elf::STT_FUNC {
                image.add_function(address, name.as_deref());
                let start = image.code_address(address);
                image.ends.insert(start, start.saturating_add(symbol.st_size(endian).into()));
            }
            match symbol.st_shndx(endian) {
                _ if symbol.st_bind() == elf::STB_LOCAL => {}
                elf::SHN_UNDEF => {
                    image.add_slot(address, name.as_deref());
                    image.imports.add(Kind::Import, name);
                }
                _ => image.exports.add(Kind::Export, name),
            }
        }
    }

    /// Those of the sections that are loaded.
    fn relocations(&self, image: &Image) -> Vec<Relocation> {
        let (endian, size) = (self.endian, image.word_size);
        let tables = self.sections.iter().enumerate().filter_map(|(index, table)| {
            let fields = [elf::SHT_REL, elf::SHT_RELA].iter().position(|kind| *kind == table.sh_type(endian))? + 2;
            let section = self.sections.get(table.sh_info(endian) as usize)?;
            let is_loaded =
                section.sh_flags(endian).contains(elf::SHF_ALLOC) && section.sh_type(endian) == elf::SHT_PROGBITS;
            let start: u64 = is_loaded.then(|| section.sh_offset(endian).into())?;
            Some(self.section_bytes(index).chunks_exact(fields * size).map(move |entry| (start, entry)))
        });
        let relocation = |(start, entry): (u64, &[u8])| {
            let [offset, info, addend] = [0, 1, 2].map(|field| image.number(&entry[field * size..], size));
            let type_bits = if size == 8 { 32 } else { 8 };
            Some(Relocation {
                offset: usize::try_from(start.checked_add(offset?)?).ok()?,
                form: form(image.processor, elf::RelocationType((info? & ((1 << type_bits) - 1)) as u32))?,
                symbol: (info? >> type_bits) as usize,
                addend: addend.map(|addend| addend as i64),
            })
        };
        tables.flatten().take(MOST_ENTRIES).filter_map(relocation).collect()
    }

    /// The file with its relocations applied. Addresses take 32 bits, so the rest of a longer word stays zero.
    pub(super) fn linked(&self, image: &Image) -> Option<Vec<u8>> {
        if !self.is_object() {
            return None;
        }
        let (endian, (symbols, _), mut linked) = (self.endian, self.symbols(), self.bytes.to_vec());
        let word_at = |offset: usize| Some(endian.read_u32(*self.bytes.get(offset..)?.first_chunk()?));
        // MIPS keeps the rest of an upper part's addend in the lower part that follows it, so this goes backwards.
        let mut low_addend = 0;
        for Relocation { offset, form, symbol, addend } in self.relocations(image).into_iter().rev() {
            let (Some(word), Some(address)) = (word_at(offset), self.address(symbols, symbol)) else { continue };
            let mut addend = addend.unwrap_or_else(|| form.addend(word));
            match form {
                Form::MipsLow => low_addend = addend,
                Form::MipsHigh => addend = addend.wrapping_add(low_addend),
                _ => {}
            }
            let word = form.applied(word, BASE + offset as u64, address.wrapping_add_signed(addend));
            linked[offset..offset + 4].copy_from_slice(&endian.write_u32(word));
        }
        Some(linked)
    }
}
