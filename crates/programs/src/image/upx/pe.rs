//! Packed PE files. One stream holds the sections as they lie in memory, UPX's own lists of the imports and the
//! relocations, the original headers, a few notes, and last the offset of those headers.

use std::mem::offset_of;

use object::{LittleEndian as LE, pe};

use super::{
    blank_file, exports,
    header::PackHeader,
    imports,
    memory::{Headers, Memory, Packed, take, take_u32},
    part, part_mut, put, relocations, resources,
};
use crate::image::{clipped, structure, tail};

/// The pack header is in a stretch of the file that begins this far before the second section.
const SEARCH_LEAD: u64 = 64;
const SEARCH_SIZE: u64 = 1024;
/// How many pack headers are tried, as other bytes can look like one.
const MOST_TRIES: usize = 2;
/// The room for headers and padding in a file, beyond what its sections account for.
const MOST_PADDING: u64 = 1 << 17;
/// UPX empties the first two. The last is dropped to give the same bytes as `upx -d`.
const LOST_DIRECTORIES: [usize; 3] =
    [pe::IMAGE_DIRECTORY_ENTRY_DEBUG, pe::IMAGE_DIRECTORY_ENTRY_BOUND_IMPORT, pe::IMAGE_DIRECTORY_ENTRY_IAT];
/// What follows the length of an Authenticode signature: its revision, its type, and the start of its DER sequence.
const SIGNATURE_START: [u8; 5] = [0, 2, 2, 0, 0x30];

/// What follows the original headers.
struct Notes {
    /// With the address of the names, if they were all in one place.
    imports: Option<List<u32>>,
    /// With the 16-bit kinds that follow it, as bits.
    relocations: Option<List<u8>>,
    /// If the file has resources: how many icons its first group had, or zero if that is unchanged.
    icons: Option<u16>,
}

#[derive(Clone, Copy)]
struct List<T> {
    /// In the stream.
    offset: u32,
    detail: T,
}

impl Notes {
    /// Each note is optional and longer than all those after it together, so the length tells which are there.
    fn parse(mut bytes: &[u8]) -> Option<Self> {
        let bytes = &mut bytes;
        let (mut imports, mut relocations) = (None, None);
        if bytes.len() >= 8 {
            imports = Some(List { offset: take_u32(bytes)?, detail: take_u32(bytes)? });
        }
        if bytes.len() >= 5 {
            relocations = Some(List { offset: take_u32(bytes)?, detail: u8::from_le_bytes(take(bytes)?) });
        }
        let icons = take(bytes).map(u16::from_le_bytes);
        bytes.is_empty().then_some(Self { imports, relocations, icons })
    }
}

pub(super) fn unpack(bytes: &[u8]) -> Option<Vec<u8>> {
    let headers_at = structure::<pe::ImageDosHeader>(bytes, 0)?.e_lfanew.get(LE).into();
    let packed = Packed { bytes, headers: Headers::parse(tail(bytes, headers_at))? };
    let from = u64::from(packed.headers.sections.get(1)?.pointer_to_raw_data.get(LE)).saturating_sub(SEARCH_LEAD);
    let mut found = PackHeader::search(clipped(bytes, from, SEARCH_SIZE), from).take(MOST_TRIES);
    let (mut stream, header) = found.find_map(|header| Some((expand(bytes, &header)?, header)))?;

    let (stream, last) = stream.split_last_chunk_mut()?;
    let (body, rest) = stream.split_at_mut_checked(u32::from_le_bytes(*last) as usize)?;
    let original = Headers::parse(rest)?;
    let notes = Notes::parse(&rest[original.bytes.len()..])?;
    let start = original.sections.first()?.virtual_address.get(LE);
    if header.filter.number != 0 {
        let optional = &original.common.optional_header;
        let origin = optional.base_of_code.get(LE).checked_sub(start)?;
        header.filter.undo(part_mut(body, origin.into(), optional.size_of_code.get(LE).into())?, origin)?;
    }

    let first_list = notes.imports.map(|list| list.offset).or(notes.relocations.map(|list| list.offset));
    let lists_at = first_list.unwrap_or(body.len() as u32);
    let (image, lists) = body.split_at_mut_checked(lists_at as usize)?;
    let list = |at: u32| lists.get(at.checked_sub(lists_at)? as usize..);
    let mut memory = Memory { bytes: image, start };
    if let Some(List { offset, detail: names }) = notes.imports {
        imports::restore(&mut memory, &packed, &original, list(offset)?, names)?;
    }
    let relocations = match notes.relocations {
        Some(List { offset, detail: kinds }) => relocations::restore(&mut memory, &original, list(offset)?, kinds)?,
        None => relocations::restore_empty(&mut memory, &original),
    };
    exports::restore(&mut memory, &packed, &original)?;
    if let Some(icons) = notes.icons {
        resources::restore(&mut memory, &packed, &original, icons)?;
    }
    write(&packed, part(bytes, 0, headers_at)?, &original, &memory, relocations)
}

fn expand(bytes: &[u8], header: &PackHeader) -> Option<Vec<u8>> {
    let packed = part(bytes, header.end, header.packed_size.into())?;
    if adler2::adler32_slice(packed) != header.packed_sum {
        return None;
    }
    let stream = header.method.expand(packed, header.unpacked_size)?;
    (adler2::adler32_slice(&stream) == header.unpacked_sum).then_some(stream)
}

/// The address, the offset and the padded size of each section that has bytes in the file.
fn stored(headers: &Headers) -> impl Iterator<Item = (u32, u64, u64)> {
    let alignment = headers.common.optional_header.file_alignment.get(LE).max(1).into();
    headers.sections.iter().filter_map(move |section| {
        let (offset, size) = (section.pointer_to_raw_data.get(LE), u64::from(section.size_of_raw_data.get(LE)));
        (offset != 0).then(|| (section.virtual_address.get(LE), offset.into(), size.next_multiple_of(alignment)))
    })
}

fn end_of_sections(headers: &Headers) -> Option<u64> {
    stored(headers).map(|(_, offset, size)| offset + size).max()
}

/// Lays the file out as its own headers say. `relocations` is the new entry of their directory.
fn write(
    packed: &Packed,
    stub: &[u8],
    original: &Headers,
    memory: &Memory,
    relocations: (u32, u32),
) -> Option<Vec<u8>> {
    let (size, total) = (end_of_sections(original)?, stored(original).map(|(_, _, size)| size).sum());
    if size.max(total) > (stub.len() + 2 * memory.bytes.len()) as u64 + MOST_PADDING {
        return None;
    }
    let overlay = tail(packed.bytes, end_of_sections(&packed.headers)?);
    let mut file = blank_file(size, overlay)?;
    for (address, offset, size) in stored(original) {
        put(&mut file, offset, clipped(memory.bytes, address.checked_sub(memory.start)?.into(), size))?;
    }

    put(&mut file, 0, stub)?;
    let headers = file.get_mut(stub.len()..)?;
    put(headers, 0, original.bytes)?;
    put(headers, offset_of!(pe::ImageNtHeaders32, optional_header.check_sum) as u64, &[0; 4])?;
    let signature = find_signature(overlay).map_or((0, 0), |(at, length)| (size as u32 + at, length));
    let changed = [(pe::IMAGE_DIRECTORY_ENTRY_BASERELOC, relocations), (pe::IMAGE_DIRECTORY_ENTRY_SECURITY, signature)];
    for (index, (address, size)) in LOST_DIRECTORIES.map(|index| (index, (0, 0))).into_iter().chain(changed) {
        put(headers, original.entry_of(index), [address, size].map(u32::to_le_bytes).as_flattened())?;
    }
    Some(file)
}

/// The offset and the size of a signature that ends the overlay. UPX keeps its bytes but not its directory entry,
/// without which it would pass for data of the program.
fn find_signature(overlay: &[u8]) -> Option<(u32, u32)> {
    memchr::memmem::find_iter(overlay, &SIGNATURE_START).find_map(|found| {
        let at = found.checked_sub(4)?;
        let (length, room) = (take_u32(&mut &overlay[at..])?, u32::try_from(overlay.len() - at).ok()?);
        // It is padded to a multiple of eight bytes.
        (room.checked_sub(length)? < 8).then_some((at as u32, room))
    })
}
