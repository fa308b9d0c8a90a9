//! The two sides of unpacking a PE file, both by relative address: the packed file, and the image that it unpacks to.

use object::{LittleEndian as LE, Pod, pe};

use super::{part_mut, put};
use crate::image::{clipped, structure, table, tail};

/// UPX only packs files with all the directories, so the headers have one size for each size of address.
const DIRECTORY_COUNT: usize = 16;

/// The PE signature and all the headers after it.
pub(super) struct Headers<'a> {
    pub bytes: &'a [u8],
    /// Its fields up to `base_of_code`, and those from `section_alignment` to `dll_characteristics`, suit PE32+ too.
    pub common: &'a pe::ImageNtHeaders32,
    pub base: u64,
    /// The size of an address in bytes.
    pub word_size: usize,
    pub directories_at: u64,
    pub sections: &'a [pe::ImageSectionHeader],
}

impl<'a> Headers<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let common: &pe::ImageNtHeaders32 = structure(bytes, 0)?;
        let (base, word_size, directories_at) = match common.optional_header.magic.get(LE) {
            pe::IMAGE_NT_OPTIONAL_HDR32_MAGIC => {
                (common.optional_header.image_base.get(LE).into(), 4, size_of_val(common))
            }
            pe::IMAGE_NT_OPTIONAL_HDR64_MAGIC => {
                let wide: &pe::ImageNtHeaders64 = structure(bytes, 0)?;
                (wide.optional_header.image_base.get(LE), 8, size_of_val(wide))
            }
            _ => return None,
        };
        let sections_at = directories_at + DIRECTORY_COUNT * size_of::<pe::ImageDataDirectory>();
        let count = common.file_header.number_of_sections.get(LE);
        let sections = table(bytes, sections_at as u64, count.into());
        let bytes = bytes.get(..sections_at + size_of_val(sections))?;
        let is_whole = common.signature.get(LE) == pe::IMAGE_NT_SIGNATURE && sections.len() == usize::from(count);
        is_whole.then_some(Self { bytes, common, base, word_size, directories_at: directories_at as u64, sections })
    }

    /// The offset of a directory's entry from the signature.
    pub fn entry_of(&self, directory: usize) -> u64 {
        self.directories_at + (directory * size_of::<pe::ImageDataDirectory>()) as u64
    }

    /// The address and the size of a directory, if the file has it.
    pub fn directory(&self, index: usize) -> Option<(u32, u32)> {
        let entry: &pe::ImageDataDirectory = structure(self.bytes, self.entry_of(index))?;
        Some((entry.virtual_address.get(LE), entry.size.get(LE))).filter(|&(address, size)| address != 0 && size != 0)
    }
}

pub(super) struct Packed<'a> {
    pub bytes: &'a [u8],
    pub headers: Headers<'a>,
}

impl<'a> Packed<'a> {
    /// The address of a directory, and the bytes from there to the end of its section.
    pub fn directory(&self, index: usize) -> Option<(u32, &'a [u8])> {
        let (address, _) = self.headers.directory(index)?;
        self.headers.sections.iter().find_map(|section| {
            let (offset, size) = (section.pointer_to_raw_data.get(LE), section.size_of_raw_data.get(LE));
            let within = address.checked_sub(section.virtual_address.get(LE)).filter(|&within| within < size)?;
            Some((address, tail(clipped(self.bytes, offset.into(), size.into()), within.into())))
        })
    }
}

/// The original sections as they lie in memory.
pub(super) struct Memory<'a> {
    pub bytes: &'a mut [u8],
    /// The address of the first section, and so of the first byte.
    pub start: u32,
}

impl Memory<'_> {
    pub fn part(&mut self, address: u32, size: u64) -> Option<&mut [u8]> {
        part_mut(self.bytes, address.checked_sub(self.start)?.into(), size)
    }

    pub fn structure<T: Pod>(&mut self, address: u32) -> Option<&mut T> {
        object::from_bytes_mut(self.part(address, size_of::<T>() as u64)?).ok().map(|(structure, _)| structure)
    }

    /// Writes the bytes, and gives the address after them.
    pub fn put(&mut self, address: u32, new: &[u8]) -> Option<u32> {
        put(self.bytes, address.checked_sub(self.start)?.into(), new)?;
        address.checked_add(new.len() as u32)
    }
}

/// Removes `N` bytes from the front.
pub(super) fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

pub(super) fn take_u32(bytes: &mut &[u8]) -> Option<u32> {
    take(bytes).map(u32::from_le_bytes)
}
