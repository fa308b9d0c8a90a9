//! Finds a zip's entries from their local headers, as sections 4.3.7 and 4.3.9 of PKWARE's APPNOTE lay them out.

use memchr::memmem;

use super::{Entry, Location};
use crate::limits;

const FIXED_HEADER: usize = 30;
/// The offsets of its fields.
const FLAGS: usize = 6;
const METHOD: usize = 8;
const PACKED_SIZE: usize = 18;
const SIZE: usize = 22;
const NAME_LENGTH: usize = 26;
const EXTRA_LENGTH: usize = 28;

const DEFLATE: u32 = 8;
const AES: u32 = 99;
const ENCRYPTED: u32 = 1;
const HAS_DESCRIPTOR: u32 = 1 << 3;
/// Stands for a size that is given in the extra field.
const ZIP64: u32 = u32::MAX;

/// The entries in order. It stops soon after there are too many.
pub(super) fn entries(bytes: &[u8]) -> Vec<Entry> {
    let (mut entries, mut from) = (Vec::new(), 0);
    while limits::ARCHIVE_FILES.check(entries.len() / 2).is_ok()
        && let Some(offset) = memmem::find(&bytes[from..], b"PK\x03\x04")
        && let Some((entry, end)) = entry_at(bytes, from + offset)
    {
        entries.push(entry);
        from = end;
    }
    entries
}

/// Whether the entry with this header is encrypted with AES.
pub(super) fn is_aes(bytes: &[u8], header: usize) -> bool {
    number::<2>(bytes, header.saturating_add(METHOD)) == Some(AES)
}

/// The bytes from the start of an entry's data to the end of the file.
pub(super) fn data(bytes: &[u8], header: usize) -> Option<&[u8]> {
    let rest = bytes.get(header..)?;
    let lengths = number::<2>(rest, NAME_LENGTH)? + number::<2>(rest, EXTRA_LENGTH)?;
    Some(rest.get(FIXED_HEADER + lengths as usize..).unwrap_or_default())
}

/// An entry, and where its data ends.
fn entry_at(bytes: &[u8], header: usize) -> Option<(Entry, usize)> {
    let rest = &bytes[header..];
    let (flags, length, size) = (number::<2>(rest, FLAGS)?, number::<4>(rest, PACKED_SIZE)?, number::<4>(rest, SIZE)?);
    let name = rest.get(FIXED_HEADER..FIXED_HEADER + number::<2>(rest, NAME_LENGTH)? as usize)?;
    let extra = FIXED_HEADER + name.len();
    let data = data(bytes, header)?;
    let found = if flags & HAS_DESCRIPTOR != 0 {
        // The signature may occur within the data, but not with its own offset as the length.
        let mut offsets = memmem::find_iter(data, b"PK\x07\x08");
        let offset = offsets.find(|&offset| number::<4>(data, offset + 8) == Some(offset as u32));
        offset.and_then(|end| Some((Location::Described { length: end as u64, crc: number::<4>(data, end + 4)? }, end)))
    } else {
        let length = if length == ZIP64 { zip64_length(&rest[extra..rest.len() - data.len()]) } else { Some(length) };
        length.map(|length| (Location::Local, length as usize)).filter(|(_, length)| *length <= data.len())
    };
    let (location, length) = found.unwrap_or((Location::Cut, data.len()));
    let entry = Entry {
        name: String::from_utf8_lossy(name).into_owned(),
        size: if size == ZIP64 { 0 } else { size.into() },
        is_encrypted: flags & ENCRYPTED != 0,
        is_deflated: number::<2>(rest, METHOD) == Some(DEFLATE),
        header,
        location,
    };
    Some((entry, bytes.len() - data.len() + length))
}

/// The low half of the compressed size in an extra field, which is all that a file within the limits can need.
fn zip64_length(mut extra: &[u8]) -> Option<u32> {
    while number::<2>(extra, 0)? != 1 {
        extra = extra.get(4 + number::<2>(extra, 2)? as usize..)?;
    }
    number::<4>(extra, 12)
}

/// A little-endian number of `WIDTH` bytes.
fn number<const WIDTH: usize>(bytes: &[u8], offset: usize) -> Option<u32> {
    let field: &[u8; WIDTH] = bytes.get(offset..)?.first_chunk()?;
    Some(field.iter().rev().fold(0, |number, &byte| number << 8 | u32::from(byte)))
}
