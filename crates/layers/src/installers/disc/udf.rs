//! UDF (ECMA-167) on one plain partition, which is how images of versions 1.02 to 2.01 are mastered.

use std::collections::VecDeque;

use super::{Extent, Listing, MOST_DESCRIPTORS, SECTOR_BYTES};
use crate::{
    Error,
    installers::fields::{Fields, part, wide},
};

const ANCHOR_SECTOR: u64 = 256;
const TAG_BYTES: u64 = 16;
// The identifiers in descriptors' tags.
const ANCHOR: u16 = 2;
const PARTITION: u16 = 5;
const LOGICAL_VOLUME: u16 = 6;
const FILE_SET: u16 = 256;
const FILE_IDENTIFIER: u16 = 257;
const FILE_ENTRY: u16 = 261;
const EXTENDED_FILE_ENTRY: u16 = 266;

const PLAIN_MAP: u8 = 1;
const IS_DIRECTORY: u8 = 0x02;
const IS_DELETED: u8 = 0x04;
const IS_PARENT: u8 = 0x08;

// How a file's entry says where its data is.
const SHORT_ADDRESSES: u16 = 0;
const LONG_ADDRESSES: u16 = 1;
const EMBEDDED: u16 = 3;
/// The bits of an extent's length that mark it as unrecorded, or as a further list of extents.
const EXTENT_KIND: u32 = 0b11 << 30;

fn unsupported() -> Error {
    Error::Unsupported("this form of UDF".into())
}

fn descriptor(bytes: &[u8], tag: u16) -> Option<Fields<'_>> {
    bytes.starts_with(&tag.to_le_bytes()).then_some(Fields(bytes))
}

fn missing() -> Error {
    Error::damaged("a UDF descriptor is missing")
}

struct Partition<'a> {
    image: &'a [u8],
    start: u64,
}

impl<'a> Partition<'a> {
    /// Also gives the block of the root directory's entry.
    fn find(image: &'a [u8]) -> Result<(Self, u32), Error> {
        let anchor = part(image, ANCHOR_SECTOR * SECTOR_BYTES, SECTOR_BYTES)?;
        let first = descriptor(anchor, ANCHOR).ok_or_else(unsupported)?.skip(TAG_BYTES + 4)?.u32()?;
        let sequence = Fields::at(image, u64::from(first) * SECTOR_BYTES)?.0.chunks(SECTOR_BYTES as usize);
        let find = |tag| sequence.clone().take(MOST_DESCRIPTORS).find_map(|sector| descriptor(sector, tag));
        let partition = Self { image, start: find(PARTITION).ok_or_else(missing)?.skip(188)?.u32()?.into() };

        let mut volume = find(LOGICAL_VOLUME).ok_or_else(missing)?;
        let block_bytes = volume.skip(212)?.u32()?;
        let file_set = volume.skip(36)?.u32()?;
        let (maps, first_map) = (volume.skip(12)?.u32()?, volume.skip(168)?.u8()?);
        if u64::from(block_bytes) != SECTOR_BYTES || maps != 1 || first_map != PLAIN_MAP {
            return Err(unsupported());
        }
        let root = descriptor(partition.block(file_set)?, FILE_SET).ok_or_else(missing)?.skip(404)?.u32()?;
        Ok((partition, root))
    }

    fn offset(&self, block: u32) -> u64 {
        (self.start + u64::from(block)) * SECTOR_BYTES
    }

    fn block(&self, block: u32) -> Result<&'a [u8], Error> {
        part(self.image, self.offset(block), SECTOR_BYTES)
    }

    /// Where the data lies of the file whose entry is in a block.
    fn extents(&self, block: u32) -> Result<Vec<Extent>, Error> {
        let mut entry = Fields(self.block(block)?);
        let unused_bytes = match entry.u16()? {
            FILE_ENTRY => 104,
            EXTENDED_FILE_ENTRY => 144,
            _ => return Err(missing()),
        };
        let addressing = entry.skip(32)?.u16()? & 0b111;
        let mut left = entry.skip(20)?.u64()?;
        let (attribute_bytes, address_bytes) = (entry.skip(unused_bytes)?.u32()?, entry.u32()?);
        let place = self.offset(block) + SECTOR_BYTES - entry.skip(attribute_bytes.into())?.0.len() as u64;
        let addresses = entry.take(address_bytes)?;
        let width = match addressing {
            SHORT_ADDRESSES => 8,
            LONG_ADDRESSES => 16,
            EMBEDDED => return Ok(vec![Extent { offset: place, length: left.min(address_bytes.into()) }]),
            _ => return Err(unsupported()),
        };
        let mut extents = Vec::new();
        for mut address in addresses.chunks_exact(width).map(Fields) {
            match address.u32()? {
                _ if left == 0 => break,
                length if length & EXTENT_KIND != 0 => return Err(unsupported()),
                length => {
                    let length = left.min(length.into());
                    extents.push(Extent { offset: self.offset(address.u32()?), length });
                    left -= length;
                }
            }
        }
        if left == 0 { Ok(extents) } else { Err(Error::damaged("a file is longer than its extents")) }
    }

    fn list_directory(
        &self,
        path: &str,
        block: u32,
        waiting: &mut VecDeque<(String, u32)>,
        listing: &mut Listing,
    ) -> Result<(), Error> {
        let directory = listing.read(&self.extents(block)?)?;
        let mut rest = &*directory;
        while !rest.is_empty() {
            let mut fields = descriptor(rest, FILE_IDENTIFIER).ok_or_else(missing)?;
            let (flags, name_bytes) = (fields.skip(TAG_BYTES + 2)?.u8()?, fields.u8()?);
            let (block, unused_bytes) = (fields.skip(4)?.u32()?, fields.skip(8)?.u16()?);
            let name = match fields.skip(unused_bytes.into())?.take(name_bytes)? {
                [16, units @ ..] => wide(units, u16::from_be_bytes),
                name => name.iter().skip(1).copied().map(char::from).collect(),
            };
            rest = rest.get((rest.len() - fields.0.len()).next_multiple_of(4)..).unwrap_or_default();
            if flags & (IS_DELETED | IS_PARENT) != 0 {
                continue;
            }
            let path = format!("{path}{name}");
            if flags & IS_DIRECTORY == 0 {
                match self.extents(block) {
                    Ok(extents) => listing.add_file(path, extents)?,
                    Err(error) => listing.opened.install(path, Err::<Vec<u8>, _>(error), listing.room)?,
                }
            } else if listing.enter(&path, self.offset(block))? {
                waiting.push_back((path + "/", block));
            }
        }
        Ok(())
    }
}

pub fn list(listing: &mut Listing) -> Result<(), Error> {
    let (partition, root) = Partition::find(listing.image)?;
    let mut waiting = VecDeque::from([(String::new(), root)]);
    while let Some((path, block)) = waiting.pop_front() {
        let outcome = partition.list_directory(&path, block, &mut waiting, listing);
        listing.tolerate(outcome)?;
    }
    Ok(())
}
