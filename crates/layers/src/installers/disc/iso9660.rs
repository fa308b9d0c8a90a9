//! ISO 9660 (ECMA-119), with the long names of Joliet and Rock Ridge.

use std::{collections::VecDeque, mem};

use super::{Extent, Listing, SECTOR_BYTES};
use crate::{
    Error,
    installers::fields::{Fields, narrow, part, wide},
};

const PRIMARY: u8 = 1;
const SUPPLEMENTARY: u8 = 2;
const ESCAPES_OFFSET: usize = 88;
const ROOT_OFFSET: usize = 156;
const IS_DIRECTORY: u8 = 0x02;
const HAS_MORE_EXTENTS: u8 = 0x80;

/// The kinds of names, from the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Names {
    RockRidge,
    Joliet,
    Plain,
}

pub struct Volume {
    names: Names,
    root: Extent,
}

/// The volumes that some descriptors give, with the best names first.
pub fn volumes(image: &[u8], descriptors: &[&[u8]]) -> Vec<Volume> {
    let volume = |descriptor: &&[u8]| {
        let root = Record::read(&descriptor[ROOT_OFFSET..]).ok()?.extent;
        let own_record = || Record::read(part(image, root.offset, root.length)?);
        let names = match descriptor[0] {
            _ if !descriptor[1..].starts_with(b"CD001") => return None,
            SUPPLEMENTARY if descriptor[ESCAPES_OFFSET..].starts_with(b"%/") => Names::Joliet,
            PRIMARY if own_record().is_ok_and(|root| root.system_use.starts_with(b"SP")) => Names::RockRidge,
            PRIMARY | SUPPLEMENTARY => Names::Plain,
            _ => return None,
        };
        Some(Volume { names, root })
    };
    let mut volumes: Vec<_> = descriptors.iter().filter_map(volume).collect();
    volumes.sort_by_key(|volume| volume.names);
    volumes
}

struct Record<'a> {
    extent: Extent,
    flags: u8,
    identifier: &'a [u8],
    system_use: &'a [u8],
}

impl<'a> Record<'a> {
    fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut fields = Fields(part(bytes, 0u8, Fields(bytes).u8()?)?);
        let attribute_sectors = fields.skip(1)?.u8()?;
        // Each number is followed by its big-endian copy.
        let offset = (u64::from(fields.u32()?) + u64::from(attribute_sectors)) * SECTOR_BYTES;
        let length = fields.skip(4)?.u32()?.into();
        let flags = fields.skip(11)?.u8()?;
        let identifier_bytes = fields.skip(6)?.u8()?;
        let identifier = fields.take(identifier_bytes)?;
        let system_use = fields.0.get(usize::from(identifier_bytes % 2 == 0)..).unwrap_or_default();
        Ok(Self { extent: Extent { offset, length }, flags, identifier, system_use })
    }

    fn name(&self, names: Names, image: &[u8]) -> String {
        let name = match names {
            Names::RockRidge if let Some(name) = rock_ridge_name(self.system_use, image) => return name,
            Names::Joliet => wide(self.identifier, u16::from_be_bytes),
            Names::RockRidge | Names::Plain => narrow(self.identifier),
        };
        name.trim_end_matches(";1").trim_end_matches('.').to_owned()
    }
}

/// Joins the `NM` entries of a record, and of the one area in which a long name continues.
fn rock_ridge_name<'a>(mut area: &'a [u8], image: &'a [u8]) -> Option<String> {
    let mut name = Vec::new();
    for _ in 0..2 {
        let mut entries = mem::take(&mut area);
        while let [_, _, length @ (4..), ..] = *entries {
            match entries.split_off(..usize::from(length))? {
                [b'N', b'M', _length, _version, _flags, piece @ ..] => name.extend(piece),
                [b'C', b'E', _length, _version, place @ ..] => area = continuation(Fields(place), image).ok()?,
                _ => {}
            }
        }
    }
    (!name.is_empty()).then(|| narrow(&name))
}

fn continuation<'a>(mut place: Fields, image: &'a [u8]) -> Result<&'a [u8], Error> {
    let (sector, offset, length) = (place.u32()?, place.skip(4)?.u32()?, place.skip(4)?.u32()?);
    part(image, u64::from(sector) * SECTOR_BYTES + u64::from(offset), SECTOR_BYTES.min(length.into()))
}

impl Volume {
    pub fn list(&self, listing: &mut Listing) -> Result<(), Error> {
        let mut waiting = VecDeque::from([(String::new(), self.root)]);
        while let Some((path, extent)) = waiting.pop_front() {
            let outcome = self.list_directory(&path, extent, &mut waiting, listing);
            listing.tolerate(outcome)?;
        }
        Ok(())
    }

    fn list_directory(
        &self,
        path: &str,
        extent: Extent,
        waiting: &mut VecDeque<(String, Extent)>,
        listing: &mut Listing,
    ) -> Result<(), Error> {
        let mut extents = Vec::new();
        for mut sector in listing.read(&[extent])?.chunks(SECTOR_BYTES as usize) {
            // No record crosses a sector's end, before which there are zeros.
            while let [length @ (1..), ..] = *sector {
                let record = Record::read(sector)?;
                sector = &sector[usize::from(length)..];
                let path = || format!("{path}{}", record.name(self.names, listing.image));
                if record.flags & IS_DIRECTORY == 0 {
                    extents.push(record.extent);
                    if record.flags & HAS_MORE_EXTENTS == 0 {
                        listing.add_file(path(), mem::take(&mut extents))?;
                    }
                } else if !matches!(record.identifier, [0 | 1]) {
                    let path = path() + "/";
                    if listing.enter(&path, record.extent.offset)? {
                        waiting.push_back((path, record.extent));
                    }
                }
            }
        }
        Ok(())
    }
}
