//! The headers of a PE file, and the bytes at each relative address.

use std::{borrow::Cow, mem::offset_of};

use itertools::Itertools;
use object::{
    LittleEndian as LE,
    pe::{self, ImageNtHeaders32 as Headers32},
    read::pe::{ImageNtHeaders, ImageOptionalHeader},
};

use crate::{
    Error,
    image::{Field, MOST_SECTIONS, Processor, Role, clipped, name, structure, table, tail},
};

/// The loader reads a section from a multiple of this, unless the image is aligned to less than a page.
const SECTOR: u32 = 0x200;
const DIRECTORIES: u32 = pe::IMAGE_NUMBEROF_DIRECTORY_ENTRIES as u32;
const DIRECTORY_SIZE: u64 = size_of::<pe::ImageDataDirectory>() as u64;
pub(super) const PAGE: u32 = 0x1000;

/// Bytes of the file.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub offset: u64,
    pub size: u64,
}

impl Extent {
    pub fn end(self) -> u64 {
        self.offset + self.size
    }
}

pub(super) struct Section {
    pub name: String,
    pub role: Role,
    pub address: u32,
    /// Its size in memory.
    pub size: u32,
    /// The distance to the next section in memory.
    pub room: u32,
    /// Its place in the file on disk.
    pub offset: u32,
    /// Its size in the file on disk.
    pub stored: u32,
}

pub struct Pe<'a> {
    pub(super) bytes: Cow<'a, [u8]>,
    pub(super) processor: Processor,
    /// The size of an address in bytes.
    pub(super) word_size: u32,
    pub(super) base: u64,
    pub(super) image_size: u32,
    pub(super) headers_size: u32,
    pub(super) file_alignment: u32,
    pub(super) section_alignment: u32,
    pub(super) entry: u32,
    pub(super) stamp: u32,
    pub(super) linker_major: u8,
    pub(super) linker_minor: u8,
    pub(super) is_library: bool,
    /// Whether it asks for a random base.
    pub(super) has_aslr: bool,
    /// In order of address.
    pub(super) sections: Vec<Section>,
    directories: &'a [pe::ImageDataDirectory],
    /// The symbols that GNU linkers append.
    pub(super) symbols: Extent,
    pub(super) header_fields: Vec<(Field, Extent)>,
    /// Whether each section lies at its address, and not at its offset.
    pub(super) is_mapped: bool,
    pub(super) is_dump: bool,
}

fn damaged(cause: &'static str) -> Error {
    Error::damaged("PE file", cause)
}

impl<'a> Pe<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let start = structure::<pe::ImageDosHeader>(bytes, 0).map_or(0, |header| header.e_lfanew.get(LE).into());
        let headers = structure::<Headers32>(bytes, start)
            .filter(|headers| headers.signature() == pe::IMAGE_NT_SIGNATURE)
            .ok_or_else(|| damaged("it has no PE header"))?;
        let magic = headers.optional_header.magic();
        let processor = match headers.file_header.machine.get(LE) {
            pe::IMAGE_FILE_MACHINE_I386 => Processor::X86,
            pe::IMAGE_FILE_MACHINE_AMD64 => Processor::X86_64,
            pe::IMAGE_FILE_MACHINE_ARM64 => Processor::AArch64,
            // A program can wipe this field in memory.
            pe::IMAGE_FILE_MACHINE_UNKNOWN if magic == pe::IMAGE_NT_OPTIONAL_HDR64_MAGIC => Processor::X86_64,
            pe::IMAGE_FILE_MACHINE_UNKNOWN => Processor::X86,
            pe::IMAGE_FILE_MACHINE_ARM | pe::IMAGE_FILE_MACHINE_THUMB | pe::IMAGE_FILE_MACHINE_ARMNT => Processor::Arm,
            pe::IMAGE_FILE_MACHINE_R4000 | pe::IMAGE_FILE_MACHINE_WCEMIPSV2 | pe::IMAGE_FILE_MACHINE_MIPSFPU => {
                Processor::Mips
            }
            pe::IMAGE_FILE_MACHINE_IA64 => Processor::Itanium,
            _ => Processor::Unknown,
        };
        let is_wide = match magic {
            pe::IMAGE_NT_OPTIONAL_HDR32_MAGIC => false,
            pe::IMAGE_NT_OPTIONAL_HDR64_MAGIC => true,
            _ => matches!(processor, Processor::X86_64 | Processor::AArch64),
        };
        let parse = if is_wide { Self::parse_as::<pe::ImageNtHeaders64> } else { Self::parse_as::<Headers32> };
        parse(bytes, start, processor).ok_or_else(|| damaged("it ends within its headers"))
    }

    fn parse_as<Headers: ImageNtHeaders>(bytes: &'a [u8], start: u64, processor: Processor) -> Option<Self> {
        let headers: &Headers = structure(bytes, start)?;
        let (coff, optional) = (headers.file_header(), headers.optional_header());
        // Both widths of header have these in the same places.
        let optional_at = start + offset_of!(Headers32, optional_header) as u64;
        let word_at = |offset: usize| Extent { offset: start + offset as u64, size: 4 };
        let stamp = word_at(offset_of!(Headers32, file_header.time_date_stamp));
        let checksum = word_at(offset_of!(Headers32, optional_header.check_sum));
        let symbols_size = pe::IMAGE_SIZEOF_SYMBOL as u64 * u64::from(coff.number_of_symbols.get(LE));
        let directories_at = start + size_of::<Headers>() as u64;
        let directories = table(bytes, directories_at, optional.number_of_rva_and_sizes().min(DIRECTORIES).into());
        let mut file = Self {
            bytes: Cow::Borrowed(bytes),
            processor,
            word_size: if headers.is_type_64() { 8 } else { 4 },
            base: optional.image_base(),
            image_size: optional.size_of_image(),
            headers_size: optional.size_of_headers(),
            file_alignment: optional.file_alignment(),
            section_alignment: optional.section_alignment(),
            entry: optional.address_of_entry_point(),
            stamp: coff.time_date_stamp.get(LE),
            linker_major: optional.major_linker_version(),
            linker_minor: optional.minor_linker_version(),
            is_library: coff.characteristics.get(LE).contains(pe::IMAGE_FILE_DLL),
            has_aslr: optional.dll_characteristics().contains(pe::IMAGE_DLLCHARACTERISTICS_DYNAMIC_BASE),
            sections: Vec::new(),
            directories,
            symbols: Extent { offset: coff.pointer_to_symbol_table.get(LE).into(), size: symbols_size },
            header_fields: vec![(Field::Timestamp, stamp), (Field::Checksum, checksum)],
            is_mapped: false,
            is_dump: false,
        };
        if directories.len() > pe::IMAGE_DIRECTORY_ENTRY_SECURITY {
            let offset = directories_at + DIRECTORY_SIZE * pe::IMAGE_DIRECTORY_ENTRY_SECURITY as u64;
            file.header_fields.push((Field::Signature, Extent { offset, size: DIRECTORY_SIZE }));
        }

        // A program can falsify the size of its optional header once it is loaded.
        let stated = file.section_table(coff, optional_at + u64::from(coff.size_of_optional_header.get(LE)));
        let usual = file.section_table(coff, directories_at + DIRECTORY_SIZE * u64::from(DIRECTORIES));
        let holds_entry = |sections: &[Section]| {
            let mut code =
                sections.iter().filter(|section| section.role == Role::Code && section.size <= file.image_size);
            code.any(|section| file.entry.wrapping_sub(section.address) < section.size)
        };
        file.sections = if holds_entry(&usual) && !holds_entry(&stated) { usual } else { stated };
        if file.sections.is_empty() && coff.number_of_sections.get(LE) == 0 {
            // Without sections, the file is loaded as it is.
            let (name, role, size) = ("segment".to_owned(), Role::Code, bytes.len() as u32);
            file.sections.push(Section { name, role, address: 0, size, room: size, offset: 0, stored: size });
        }
        Some(file)
    }

    fn section_table(&self, coff: &pe::ImageFileHeader, place: u64) -> Vec<Section> {
        let count = u64::from(coff.number_of_sections.get(LE)).min(MOST_SECTIONS as u64);
        let headers = table::<pe::ImageSectionHeader>(&self.bytes, place, count).iter();
        // A count that is too high runs into the padding after the table.
        let headers = headers.take_while(|header| object::bytes_of(*header).iter().any(|&byte| byte != 0));
        let names = match self.symbols {
            Extent { offset: 0, .. } => &[],
            Extent { offset, size } => tail(&self.bytes, offset + size),
        };
        let mut sections = headers.map(|header| self.section(header, names)).collect_vec();
        sections.sort_by_key(|section| section.address);
        let mut next = u32::MAX;
        for section in sections.iter_mut().rev() {
            section.room = next - section.address;
            if section.address.saturating_add(section.size) > self.image_size {
                section.size = section.size.min(section.room);
            }
            next = section.address;
        }
        sections
    }

    fn section(&self, header: &pe::ImageSectionHeader, names: &[u8]) -> Section {
        let short = String::from_utf8_lossy(header.raw_name());
        // GNU linkers write `/4` for a long name that follows the symbols, which a dump lacks. They give long names
        // only to unwind tables and debug information.
        let index = short.strip_prefix('/').and_then(|index| index.parse().ok());
        let long = index.and_then(|index| name(names, index));
        let long =
            long.filter(|long| long.len() > pe::IMAGE_SIZEOF_SHORT_NAME && long.starts_with('.') && long.is_ascii());
        let name = long.as_deref().unwrap_or(&short);
        let flags = header.characteristics.get(LE);
        let role = match name {
            // Incremental linking reserves this one, and leaves it empty.
            ".textbss" | ".reloc" | ".pdata" | ".xdata" | ".eh_fram" | ".eh_frame" => Role::Linkage,
            _ if name.starts_with(".debug") => Role::Linkage,
            _ if flags.contains(pe::IMAGE_SCN_MEM_EXECUTE) || flags.contains(pe::IMAGE_SCN_CNT_CODE) => Role::Code,
            _ if index.is_some() && long.is_none() => Role::Linkage,
            _ => Role::Data,
        };
        let (offset, size) = (header.pointer_to_raw_data.get(LE), header.virtual_size.get(LE));
        let stored = if offset == 0 { 0 } else { header.size_of_raw_data.get(LE) };
        let is_rounded = self.section_alignment >= PAGE && self.file_alignment >= SECTOR;
        Section {
            name: name.to_owned(),
            role,
            address: header.virtual_address.get(LE),
            size: if size == 0 { header.size_of_raw_data.get(LE) } else { size },
            room: 0,
            offset: if is_rounded { offset / SECTOR * SECTOR } else { offset },
            stored,
        }
    }

    /// The address and the size of a table, if the file names one.
    pub(super) fn directory(&self, index: usize) -> Option<(u32, u32)> {
        self.directories.get(index).map(pe::ImageDataDirectory::address_range).filter(|(address, _)| *address != 0)
    }

    pub(super) fn offset_of(&self, section: &Section) -> u64 {
        if self.is_mapped { section.address } else { section.offset }.into()
    }

    /// The last section that starts at or before an address.
    pub(super) fn section_at(&self, address: u32) -> Option<&Section> {
        self.sections[..self.sections.partition_point(|section| section.address <= address)].last()
    }

    /// From an address to the end of its section, if the file is whole.
    pub(super) fn locate(&self, address: u32) -> Option<Extent> {
        let (start, offset, size) = match self.section_at(address) {
            Some(section) if self.is_mapped => (section.address, section.address, section.size.max(section.stored)),
            Some(section) => (section.address, section.offset, section.stored),
            None => (0, 0, self.headers_size),
        };
        let within = address - start;
        (within < size).then(|| Extent { offset: u64::from(offset) + u64::from(within), size: (size - within).into() })
    }

    /// The bytes from an address to the end of its section.
    pub(super) fn at(&self, address: u32) -> &[u8] {
        self.locate(address).map_or(&[], |Extent { offset, size }| clipped(&self.bytes, offset, size))
    }

    /// The address-sized words from an address to the end of its section.
    pub(super) fn words(&self, address: u32) -> impl Iterator<Item = u64> {
        let words = self.at(address).chunks_exact(self.word_size as usize);
        words.map(|word| word.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    }

    /// Overwrites the address-sized word at an address, if the file has it.
    pub(super) fn set_word(&mut self, address: u32, value: u64) {
        let size = self.word_size as usize;
        if let Some(Extent { offset, .. }) = self.locate(address).filter(|_| self.at(address).len() >= size) {
            self.bytes.to_mut()[offset as usize..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
        }
    }
}
