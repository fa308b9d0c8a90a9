//! The optional tables of a PE file, but for its imports. One that cannot be read is empty.

use std::borrow::Cow;

use object::{LittleEndian as LE, U16, U32, pe};

use super::file::{Extent, PAGE, Pe};
use crate::image::{MOST_ENTRIES, Processor, clipped, entries, name, structure, table, tail, unpadded};

/// Linkers write a handful.
const MOST_DEBUG_ENTRIES: usize = 64;
/// Windows follows no longer chain of unwind records.
const LONGEST_CHAIN: usize = 32;
/// The type of a symbol that is a function.
const FUNCTION_TYPE: u16 = 0x20;

/// As much as the file has of a table of entries, unless its size is impossible.
fn directory<'a>(file: &'a Pe, index: usize, entry_size: u32) -> &'a [u8] {
    let Some((address, size)) = file.directory(index) else { return &[] };
    let fits = file.locate(address).is_some_and(|rest| u64::from(size) <= rest.size);
    if fits && size % entry_size == 0 { clipped(file.at(address), 0, size.into()) } else { &[] }
}

/// An exported address and its name, each if it can be read.
pub(super) struct Export<'a> {
    pub address: Option<u32>,
    pub name: Option<Cow<'a, str>>,
}

/// The named exports, or nothing if the file has a table that cannot be read.
pub(super) fn exports<'a>(file: &'a Pe) -> Option<impl Iterator<Item = Export<'a>>> {
    let (mut names, mut indices, mut addresses) = (&[][..], &[][..], &[][..]);
    if let Some((address, _)) = file.directory(pe::IMAGE_DIRECTORY_ENTRY_EXPORT) {
        let header: &pe::ImageExportDirectory = structure(file.at(address), 0)?;
        let count = header.number_of_names.get(LE).into();
        names = table::<U32<LE>>(file.at(header.address_of_names.get(LE)), 0, count);
        indices = table::<U16<LE>>(file.at(header.address_of_name_ordinals.get(LE)), 0, count);
        let functions = file.at(header.address_of_functions.get(LE));
        addresses = table::<U32<LE>>(functions, 0, header.number_of_functions.get(LE).into());
        if names.len() as u64 != count {
            return None;
        }
    }
    Some(names.iter().enumerate().map(move |(position, at)| {
        let address = indices.get(position).and_then(|index| addresses.get(usize::from(index.get(LE))));
        Export { address: address.map(|address| address.get(LE)), name: name(file.at(at.get(LE)), 0) }
    }))
}

/// A function, or a fragment of one, in the exception table.
pub(super) struct Unwound {
    pub start: u32,
    /// Only the records of x86-64 have it.
    pub end: Option<u32>,
    /// The start of the function that it belongs to.
    pub owner: u32,
}

pub(super) fn unwound(file: &Pe) -> impl Iterator<Item = Unwound> {
    let (record_size, most) = match file.processor {
        Processor::X86_64 => (size_of::<pe::ImageRuntimeFunctionEntry>(), MOST_ENTRIES),
        Processor::AArch64 | Processor::Arm => (size_of::<pe::ImageArm64RuntimeFunctionEntry>(), MOST_ENTRIES),
        _ => (1, 0),
    };
    let bytes = directory(file, pe::IMAGE_DIRECTORY_ENTRY_EXCEPTION, record_size as u32);
    let records = bytes.chunks_exact(record_size).take(most);
    let start = |record: &[u8]| Some(u32::from_le_bytes(*record.first_chunk()?));
    records.filter_map(move |record| {
        let chain = std::iter::successors(Some(record), |record| chained(file, record));
        let owner = chain.take(LONGEST_CHAIN).filter_map(start).last()?;
        let end = structure::<pe::ImageRuntimeFunctionEntry>(record, 0).map(|entry| entry.end_address.get(LE));
        Some(Unwound { start: start(record)?, end, owner })
    })
}

/// The record that one of x86-64 continues. It follows the unwind codes, or an odd address leads straight to it.
fn chained<'a>(file: &'a Pe, record: &[u8]) -> Option<&'a [u8]> {
    const CHAIN_INFO: u8 = 4 << 3;
    // ARM's records are too short to have this field.
    let address = structure::<pe::ImageRuntimeFunctionEntry>(record, 0)?.unwind_info_address_or_data.get(LE);
    match file.at(address & !1) {
        next if address & 1 == 1 => Some(next),
        [flags, _, count, _, rest @ ..] if flags & CHAIN_INFO != 0 => {
            rest.get(2 * usize::from(*count).next_multiple_of(2)..)
        }
        _ => None,
    }
}

/// The functions that the symbols of a GNU linker name.
pub(super) fn symbols<'a>(file: &'a Pe) -> impl Iterator<Item = (u32, Cow<'a, str>)> {
    let Extent { offset, size } = file.symbols;
    let all = entries::<pe::ImageSymbol>(if offset == 0 { &[] } else { clipped(&file.bytes, offset, size) });
    let names = tail(&file.bytes, offset + size);
    let functions = all.iter().filter(|symbol| object::bytes_of(&symbol.typ) == FUNCTION_TYPE.to_le_bytes());
    functions.filter_map(move |symbol| {
        let number = u16::from_le_bytes(*object::bytes_of(&symbol.section_number).first_chunk()?);
        let address =
            file.sections.get(usize::from(number).checked_sub(1)?)?.address.checked_add(symbol.value.get(LE))?;
        let title = match symbol.name.as_chunks::<4>().0 {
            [[0, 0, 0, 0], at] => name(names, u32::from_le_bytes(*at).into())?,
            _ => String::from_utf8_lossy(unpadded(&symbol.name)),
        };
        Some((address, title))
    })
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
        (block, rest) = rest.split_at_checked(size as usize).filter(|_| page % PAGE == 0 && page < file.image_size)?;
        Some((page, entries::<U16<LE>>(block.get(size_of::<pe::ImageBaseRelocation>()..)?)))
    });
    let wanted = if file.word_size == 8 { pe::IMAGE_REL_BASED_DIR64.0 } else { pe::IMAGE_REL_BASED_HIGHLOW.0 };
    let all = blocks.flat_map(|(page, block)| block.iter().map(move |entry| (page, entry.get(LE)))).take(MOST_ENTRIES);
    all.filter(move |(_, entry)| entry >> 12 == wanted).map(|(page, entry)| page + u32::from(entry) % PAGE)
}

/// What the directory of a .NET assembly leads to.
pub(super) fn runtime_header<'a>(file: &'a Pe) -> Option<&'a pe::ImageCor20Header> {
    let (address, _) = file.directory(pe::IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR)?;
    structure(file.at(address), 0)
}

/// The metadata of a .NET assembly, or as much as the file has there, if it has the header of one.
pub(super) fn metadata<'a>(file: &'a Pe) -> Option<&'a [u8]> {
    let header = runtime_header(file)?;
    let metadata = file.at(header.meta_data.virtual_address.get(LE));
    let is_usual = header.cb.get(LE) as usize == size_of_val(header) && header.major_runtime_version.get(LE) == 2;
    (is_usual || metadata.starts_with(b"BSJB")).then_some(metadata)
}
