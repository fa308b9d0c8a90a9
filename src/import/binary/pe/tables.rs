//! The optional tables of a PE file, but for its imports. One that cannot be read is empty.

use std::borrow::Cow;

use object::{LittleEndian as LE, U16, U32, pe};

use super::file::Pe;
use crate::import::binary::image::{MOST_ENTRIES, Machine, clipped, entries, name, structure, table};

/// Linkers write a handful.
const MOST_DEBUG_ENTRIES: usize = 64;

/// As much as the file has of a table of entries, unless its size is impossible.
fn directory<'a>(file: &'a Pe, index: usize, entry_size: u32) -> &'a [u8] {
    let Some((address, size)) = file.directory(index) else { return &[] };
    let fits = file.locate(address).is_some_and(|(_, room)| u64::from(size) <= room);
    if fits && size % entry_size == 0 { clipped(file.at(address), 0, size.into()) } else { &[] }
}

/// An exported address and its name, each if it can be read.
type Export<'a> = (Option<u32>, Option<Cow<'a, str>>);

/// The named exports, or nothing if the file has a table that cannot be read.
pub(super) fn exports<'a>(file: &'a Pe) -> Option<impl Iterator<Item = Export<'a>>> {
    let (mut names, mut indices, mut addresses) = (&[][..], &[][..], &[][..]);
    if let Some((address, _)) = file.directory(pe::IMAGE_DIRECTORY_ENTRY_EXPORT) {
        let header: &pe::ImageExportDirectory = structure(file.at(address), 0)?;
        let count = header.number_of_names.get(LE).into();
        names = table::<U32<LE>>(file.at(header.address_of_names.get(LE)), 0, count);
        indices = table::<U16<LE>>(file.at(header.address_of_name_ordinals.get(LE)), 0, count);
        addresses = table::<U32<LE>>(
            file.at(header.address_of_functions.get(LE)),
            0,
            header.number_of_functions.get(LE).into(),
        );
        if names.len() as u64 != count {
            return None;
        }
    }
    Some(names.iter().enumerate().map(move |(position, at)| {
        let address = indices.get(position).and_then(|index| addresses.get(usize::from(index.get(LE))));
        (address.map(|address| address.get(LE)), name(file.at(at.get(LE)), 0))
    }))
}

/// The starts of the functions in the exception table.
pub(super) fn function_starts(file: &Pe) -> impl Iterator<Item = u32> {
    let words = if file.machine == Machine::AArch64 { 2 } else { 3 };
    let bytes = directory(file, pe::IMAGE_DIRECTORY_ENTRY_EXCEPTION, 4 * words);
    let records =
        bytes.chunks_exact(4 * words as usize).take(if file.machine == Machine::X86 { 0 } else { MOST_ENTRIES });
    records.filter_map(|record| Some(u32::from_le_bytes(*record.first_chunk()?)))
}

/// The entries of the debug directory, with their addresses.
pub(super) fn debug_entries<'a>(file: &'a Pe) -> impl Iterator<Item = (u32, &'a pe::ImageDebugDirectory)> {
    let (address, size) = file.directory(pe::IMAGE_DIRECTORY_ENTRY_DEBUG).unwrap_or_default();
    let addresses = (address..u32::MAX).step_by(size_of::<pe::ImageDebugDirectory>());
    addresses.zip(entries(clipped(file.at(address), 0, size.into()))).take(MOST_DEBUG_ENTRIES)
}

/// The addresses of the words that the loader adjusts when it moves the image.
pub(super) fn relocations(file: &Pe) -> impl Iterator<Item = u32> {
    let mut rest = directory(file, pe::IMAGE_DIRECTORY_ENTRY_BASERELOC, 1);
    let blocks = std::iter::from_fn(move || {
        let header: &pe::ImageBaseRelocation = structure(rest, 0)?;
        let (page, size) = (header.virtual_address.get(LE), header.size_of_block.get(LE));
        let block;
        (block, rest) =
            rest.split_at_checked(size as usize).filter(|_| page % 0x1000 == 0 && page < file.image_size)?;
        Some((page, entries::<U16<LE>>(block.get(size_of::<pe::ImageBaseRelocation>()..)?)))
    });
    // The types IMAGE_REL_BASED_DIR64 and IMAGE_REL_BASED_HIGHLOW.
    let wanted = if file.word_size == 8 { 10 } else { 3 };
    let all = blocks.flat_map(|(page, block)| block.iter().map(move |entry| (page, entry.get(LE)))).take(MOST_ENTRIES);
    all.filter(move |(_, entry)| entry >> 12 == wanted).map(|(page, entry)| page + u32::from(entry & 0xfff))
}

/// Whether it has the header of a .NET assembly.
pub(super) fn is_managed(file: &Pe) -> bool {
    let address = file.directory(pe::IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR).map(|(address, _)| address);
    address.and_then(|address| structure::<pe::ImageCor20Header>(file.at(address), 0)).is_some_and(|header| {
        (header.cb.get(LE), header.major_runtime_version.get(LE)) == (72, 2)
            || file.at(header.meta_data.virtual_address.get(LE)).starts_with(b"BSJB")
    })
}
