//! The blocks in which the parts of an ELF file are stored, each with a method and a filter of its own.

use std::ops::Range;

use object::{Endianness, U32};

use super::{filter::Filter, method::Method, part};
use crate::image::structure;

const HEADER_SIZE: u64 = 12;
/// UPX writes a few for each segment, and its old versions one for each half megabyte.
const MOST_BLOCKS: usize = 1100;

pub(super) struct Block<'a> {
    /// Its size once it is unpacked.
    pub size: u32,
    stored: &'a [u8],
    /// Nothing if it did not shrink, and is stored as it was.
    method: Option<Method>,
    filter: Filter,
}

impl Block<'_> {
    pub fn unpack(&self) -> Option<Vec<u8>> {
        let Some(method) = self.method else { return Some(self.stored.to_vec()) };
        let mut bytes = method.expand(self.stored, self.size)?;
        self.filter.undo(&mut bytes, 0)?;
        Some(bytes)
    }
}

/// A place in a run of blocks.
#[derive(Clone)]
pub(super) struct Blocks<'a> {
    file: &'a [u8],
    endian: Endianness,
    pub offset: u64,
    count: usize,
}

impl<'a> Blocks<'a> {
    pub fn new(file: &'a [u8], endian: Endianness, offset: u64) -> Self {
        Self { file, endian, offset, count: 0 }
    }

    /// The blocks that hold a range of the original file, each with its own offset there.
    pub fn covering(&mut self, range: Range<u64>) -> Option<Vec<(u64, Block<'a>)>> {
        let Range { start: mut offset, end } = range;
        let mut found = Vec::new();
        while offset < end {
            let block = self.read()?;
            let next = offset.checked_add(block.size.into())?;
            found.push((offset, block));
            offset = next;
        }
        (offset == end).then_some(found)
    }

    pub fn read(&mut self) -> Option<Block<'a>> {
        let (size, stored_size) = (self.word(0)?, self.word(4)?);
        let &[method, number, marker] = part(self.file, self.offset + 8, 3)?.first_chunk()?;
        if !(1..=size).contains(&stored_size) || self.count == MOST_BLOCKS {
            return None;
        }
        let method = if stored_size < size { Some(Method::numbered(method)?) } else { None };
        let stored = part(self.file, self.offset + HEADER_SIZE, stored_size.into())?;
        self.offset += HEADER_SIZE + u64::from(stored_size);
        self.count += 1;
        Some(Block { size, stored, method, filter: Filter { number, marker } })
    }

    /// Whether the empty block that ends the file's last run is here.
    pub fn is_at_end(&self) -> bool {
        self.word(0) == Some(0)
    }

    /// The word that is `distance` bytes further on.
    pub fn word(&self, distance: u64) -> Option<u32> {
        structure::<U32<Endianness>>(self.file, self.offset.checked_add(distance)?).map(|word| word.get(self.endian))
    }
}
