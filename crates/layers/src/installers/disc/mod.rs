//! Disc images. One image may list its files in several ways: ISO 9660, with Joliet or Rock Ridge names, and UDF.

mod iso9660;
mod udf;

use std::{borrow::Cow, collections::HashSet};

use stemma_evidence::Wrapping;

use super::{fields::part, gather};
use crate::{Error, Opened, Room};

const SECTOR_BYTES: u64 = 2048;
/// The sectors before the volume descriptors, which are left to the system.
const SYSTEM_SECTORS: usize = 16;
const MOST_DESCRIPTORS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Extent {
    offset: u64,
    length: u64,
}

/// The files of an image, which its directories are read into.
struct Listing<'a, 'b> {
    image: &'a [u8],
    opened: &'b mut Opened<'a>,
    room: &'b mut Room,
    /// The files that have been listed. A later tree adds only those that it alone has, so that none can hide.
    listed: HashSet<Vec<Extent>>,
    directories: HashSet<u64>,
    is_first_tree: bool,
}

impl<'a> Listing<'a, '_> {
    fn read(&mut self, extents: &[Extent]) -> Result<Cow<'a, [u8]>, Error> {
        let parts = extents.iter().map(|extent| part(self.image, extent.offset, extent.length));
        let parts = parts.collect::<Result<Vec<_>, _>>()?;
        // Extents may overlap, so even bytes that are borrowed count.
        self.room.spend(extents.iter().map(|extent| extent.length).sum())?;
        Ok(if let [whole] = parts[..] { whole.into() } else { parts.concat().into() })
    }

    fn add_file(&mut self, path: String, extents: Vec<Extent>) -> Result<(), Error> {
        let is_new = self.listed.insert(extents.clone()) && extents.iter().any(|extent| extent.length > 0);
        if self.is_first_tree || is_new {
            let content = self.read(&extents);
            self.opened.install(path, content, self.room)
        } else {
            self.room.spend(path.len() as u64)
        }
    }

    /// Counts a directory, and says whether it is met for the first time.
    fn enter(&mut self, path: &str, offset: u64) -> Result<bool, Error> {
        self.room.count_file()?;
        self.room.spend(path.len() as u64)?;
        Ok(self.directories.insert(offset))
    }

    /// Keeps the first fault, so that the rest of the image can be read. Only a limit ends the reading.
    fn tolerate(&mut self, outcome: Result<(), Error>) -> Result<(), Error> {
        match outcome {
            Err(error @ (Error::Damaged(_) | Error::Unsupported(_))) => {
                self.opened.unread.get_or_insert(error);
                Ok(())
            }
            outcome => outcome,
        }
    }
}

pub fn open<'a>(image: &'a [u8], room: &mut Room) -> Option<Opened<'a>> {
    let sectors = image.chunks_exact(SECTOR_BYTES as usize).skip(SYSTEM_SECTORS).take(MOST_DESCRIPTORS);
    let is_descriptor = |sector: &&[u8]| {
        matches!(&sector[1..6], b"CD001" | b"BEA01" | b"NSR02" | b"NSR03" | b"TEA01" | b"BOOT2") && sector[6] <= 2
    };
    let descriptors: Vec<_> = sectors.take_while(is_descriptor).collect();
    let has_udf = descriptors.iter().any(|descriptor| descriptor[1..].starts_with(b"NSR0"));
    let volumes = iso9660::volumes(image, &descriptors);
    // A program may have a descriptor's few bytes at this offset and still run.
    if descriptors.is_empty() || stemma_programs::is_executable(image) {
        return None;
    }
    Some(gather(Wrapping::Iso, |opened| {
        if volumes.is_empty() && !has_udf {
            return Err(Error::damaged("it describes no volume"));
        }
        let (listed, directories) = Default::default();
        let mut listing = Listing { image, opened, room, listed, directories, is_first_tree: true };
        // Windows prefers UDF.
        if has_udf {
            let outcome = udf::list(&mut listing);
            listing.tolerate(outcome)?;
        }
        for volume in volumes {
            listing.is_first_tree = listing.listed.is_empty();
            volume.list(&mut listing)?;
        }
        Ok(())
    }))
}
