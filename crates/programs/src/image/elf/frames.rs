//! The starts of functions in an ELF file's unwind tables, which stripping leaves in place.

use std::ops::Range;

use object::{
    Endianness, elf,
    read::elf::{FileHeader, ProgramHeader},
};

use super::Elf;
use crate::image::{Image, MOST_ENTRIES, Processor, clipped, tail};

impl<H: FileHeader<Endian = Endianness>> Elf<'_, H> {
    pub(super) fn add_unwound_functions(&self, image: &mut Image) {
        let segment = |kind| {
            let segment = self.segments(kind).next()?;
            let (offset, size) = segment.file_range(self.endian);
            Some((clipped(self.bytes, offset, size), segment.p_vaddr(self.endian).into()))
        };
        let indexed =
            segment(elf::PT_GNU_EH_FRAME).into_iter().flat_map(|(bytes, address)| indexed(image, bytes, address));
        let arm = segment(elf::PT_ARM_EXIDX).filter(|_| image.processor == Processor::Arm);
        let arm = arm.into_iter().flat_map(|(bytes, address)| arm_indexed(image, bytes, address));
        // Static executables have no index.
        let frames = image.regions.iter().filter(|region| region.name == ".eh_frame");
        let described = frames.flat_map(|region| described(image, region.bytes, region.address));
        let described: Vec<Range<u64>> = described.take(MOST_ENTRIES).collect();
        let starts: Vec<u64> =
            indexed.chain(arm).take(MOST_ENTRIES).chain(described.iter().map(|it| it.start)).collect();
        starts.into_iter().for_each(|start| image.add_function(start, None));
        image.ends.extend(described.into_iter().map(|function| (function.start, function.end)));
    }
}

fn signed(image: &Image, bytes: &[u8]) -> Option<i64> {
    image.number(bytes, 4).map(|word| (word as i32).into())
}

/// From `.eh_frame_hdr`.
fn indexed(image: &Image, index: &[u8], address: u64) -> impl Iterator<Item = u64> {
    // The version, and the encodings that all common linkers use.
    let table = match index {
        [1, 0x1b, 0x03, 0x3b, _, _, _, _, _, _, _, _, table @ ..] => table,
        _ => &[],
    };
    table.chunks(8).filter_map(move |entry| Some(address.wrapping_add_signed(signed(image, entry)?)))
}

/// From `.ARM.exidx`, whose entries start with the distance to their function in 31 bits.
fn arm_indexed(image: &Image, index: &[u8], address: u64) -> impl Iterator<Item = u64> {
    let entries = index.chunks(8).zip((address..u64::MAX).step_by(8));
    entries.filter_map(|(entry, at)| Some(at.wrapping_add_signed(signed(image, entry)? << 33 >> 33)))
}

/// From `.eh_frame` itself, in the encoding that all common compilers use.
fn described(image: &Image, frames: &[u8], address: u64) -> impl Iterator<Item = Range<u64>> {
    let word = move |at: u64| image.number(tail(frames, at), 4);
    let next = move |&at: &u64| Some(at + word(at).filter(|&length| length > 0)? + 4);
    // A record is its length, a word that is zero unless it describes a function, the distance to that function, and its
    // size.
    let function = move |at: u64| {
        let start = address.wrapping_add(at + 8).wrapping_add_signed(signed(image, tail(frames, at + 8))?);
        Some(start..start.saturating_add(word(at + 12)?))
    };
    std::iter::successors(Some(0), next)
        .filter(move |&at| word(at + 4).is_some_and(|common| common != 0))
        .filter_map(function)
}
