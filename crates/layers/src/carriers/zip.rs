//! Finds a zip within a file, by the record at its end.

use std::{borrow::Cow, iter, ops::Range};

use memchr::memmem;

use super::{Carried, Site, number};
use crate::Room;

// The sizes of the records, without their names and comments.
const END_SIZE: usize = 22;
const END64_SIZE: usize = 56;
const LOCATOR_SIZE: usize = 20;
const ENTRY_SIZE: usize = 46;
// Where each has its offset: of the directory, of the Zip64 end record, or of a file's header.
const END_OFFSET: usize = 16;
const END64_OFFSET: usize = 48;
const LOCATOR_OFFSET: usize = 8;
const ENTRY_OFFSET: usize = 42;
/// An offset with this value is in a Zip64 field.
const ELSEWHERE: u64 = u32::MAX as u64;

/// A zip, by offsets in its carrier.
#[derive(Clone)]
pub struct Zip {
    pub start: usize,
    directory: Range<usize>,
    end_record: usize,
    end: usize,
    /// The offset that it gives for its own start. That is not zero if it counts from the start of the carrier.
    bias: u64,
}

/// No two of them share a directory, so that each byte is walked once.
pub fn find(bytes: &[u8]) -> impl Iterator<Item = Zip> {
    let mut walked = 0;
    memmem::find_iter(bytes, b"PK\x05\x06").filter_map(move |end_record| {
        let (directory, stated) = directory(bytes, end_record).filter(|(directory, _)| directory.start >= walked)?;
        let offsets = entries(bytes, directory.clone()).filter_map(|entry| number::<4>(bytes, entry + ENTRY_OFFSET));
        let bias = offsets.min()?;
        walked = end_record;
        let start = directory.start.checked_sub(usize::try_from(stated.checked_sub(bias)?).ok()?)?;
        let end = end_record + END_SIZE + number::<2>(bytes, end_record + END_SIZE - 2)? as usize;
        bytes[start..].starts_with(b"PK\x03\x04").then_some(Zip { start, directory, end_record, end, bias })
    })
}

/// Where the directory lies, and the offset that the zip gives for it.
fn directory(bytes: &[u8], end_record: usize) -> Option<(Range<usize>, u64)> {
    let wide = end_record.checked_sub(LOCATOR_SIZE + END64_SIZE).filter(|&at| bytes[at..].starts_with(b"PK\x06\x06"));
    // The directory's size comes just before its offset.
    let (end, size, stated) = match wide {
        Some(at) => (at, number::<8>(bytes, at + END64_OFFSET - 8)?, number::<8>(bytes, at + END64_OFFSET)?),
        None => {
            let at = end_record + END_OFFSET;
            (end_record, number::<4>(bytes, at - 4)?, number::<4>(bytes, at)?)
        }
    };
    Some((end.checked_sub(usize::try_from(size).ok()?)?..end, stated))
}

/// The offset of each entry of a directory.
fn entries(bytes: &[u8], mut left: Range<usize>) -> impl Iterator<Item = usize> {
    iter::from_fn(move || {
        let start = left.start;
        let entry = bytes.get(left.clone())?.first_chunk::<ENTRY_SIZE>().filter(|it| it.starts_with(b"PK\x01\x02"))?;
        // The sizes of its name, its extra fields and its comment.
        let sizes = [28, 30, 32].into_iter().filter_map(|at| number::<2>(entry, at));
        left.start += ENTRY_SIZE + sizes.sum::<u64>() as usize;
        Some(start)
    })
}

impl Zip {
    pub(super) fn read<'a>(&self, site: &Site<'a, '_>, room: &mut Room) -> Option<Carried<'a>> {
        // A zip whose comment runs on over the carrier's signature is still whole.
        let carried = site.take(site.rest().len().min(self.end - self.start));
        if carried.range.end < self.end_record + END_SIZE {
            return None;
        }
        if self.bias == 0 {
            return Some(carried);
        }
        let rebased = room.spend(carried.range.len() as u64).map(|()| self.rebased(site.carrier.bytes, &carried.range));
        Some(Carried { content: rebased.map(Cow::Owned), ..carried })
    }

    /// A copy whose offsets count from its own start.
    fn rebased(&self, bytes: &[u8], range: &Range<usize>) -> Vec<u8> {
        let mut fields: Vec<_> = entries(bytes, self.directory.clone()).map(|entry| entry + ENTRY_OFFSET).collect();
        fields.push(self.end_record + END_OFFSET);
        if self.directory.end < self.end_record {
            // No carrier is so large that the upper halves of these matter.
            fields.extend([self.directory.end + END64_OFFSET, self.directory.end + END64_SIZE + LOCATOR_OFFSET]);
        }
        let mut copy = bytes[range.clone()].to_vec();
        for field in fields {
            let Some(offset) = number::<4>(bytes, field).filter(|&offset| offset != ELSEWHERE) else { continue };
            copy[field - self.start..][..4].copy_from_slice(&offset.wrapping_sub(self.bias).to_le_bytes()[..4]);
        }
        copy
    }
}
