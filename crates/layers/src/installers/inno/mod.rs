//! Inno Setup. A table in the loader points to two compressed lists: the script's entries, and where each file lies
//! in chunks of data.

mod chunks;
mod script;
mod version;

use memchr::memmem;
use stemma_evidence::{Wrapping, limits};

use self::{script::Script, version::Version};
use super::{
    commands,
    fields::{Fields, crc32},
    gather,
    solid::{Solid, lzma},
    stub::Executable,
};
use crate::{Error, Opened, Room};

const TABLE_SIGNATURE: &[u8] = b"rDlPtS\xcd\xe6\xd7\x7b\x0b\x2a";
/// Loaders have 40 KB to 1 MB of code.
const MOST_LOADER_CODE: u64 = 2 << 20;
/// A list is stored in pieces of this size, each behind its checksum.
const PIECE_BYTES: usize = 4096;
const ALL_IS_ENCRYPTED: u8 = 2;

/// Where the lists and the chunks start in the file.
struct Offsets {
    lists: u64,
    /// It is 0 if they are in files beside the installer.
    chunks: u64,
}

impl Offsets {
    /// The loader's code has the signature too, without a table that matches its checksum.
    fn read(table: &[u8]) -> Result<Self, Error> {
        let mut fields = Fields::at(table, TABLE_SIGNATURE.len() as u64)?;
        let offsets = if fields.u32()? == 1 {
            Self { lists: fields.skip(16)?.u32()?.into(), chunks: fields.u32()?.into() }
        } else {
            let offsets = Self { lists: fields.skip(24)?.u64()?, chunks: fields.u64()? };
            fields.skip(4)?;
            offsets
        };
        let summed = &table[..table.len() - fields.0.len()];
        crc32(summed, fields.u32()?).map(|()| offsets)
    }
}

pub fn open<'a>(bytes: &'a [u8], room: &mut Room) -> Option<Opened<'a>> {
    let executable = Executable::parse(bytes).filter(|executable| !executable.overlay.is_empty())?;
    let image = executable.image;
    let mut tables = memmem::find_iter(image, TABLE_SIGNATURE).filter_map(|start| Offsets::read(&image[start..]).ok());
    // A table that points into the image is that of an installer which this program carries.
    let offsets = tables.find(|offsets| offsets.lists >= image.len() as u64)?;
    Some(gather(Wrapping::InnoSetup, |opened| {
        opened.stub = executable.stub(executable.code_bytes <= MOST_LOADER_CODE);
        unpack(bytes, &offsets, opened, room)
    }))
}

fn unpack(bytes: &[u8], offsets: &Offsets, opened: &mut Opened, room: &mut Room) -> Result<(), Error> {
    let mut lists = Fields::at(bytes, offsets.lists)?;
    let version = Version::read(&mut lists)?;
    if version.since([6, 5, 0]) {
        if lists.skip(4)?.u8()? == ALL_IS_ENCRYPTED {
            return Err(Error::Encrypted);
        }
        lists.skip(48)?;
    }
    let script = Script::read(&list(&mut lists, version, room)?, version, room)?;
    let locations = list(&mut lists, version, room)?;

    let data = match offsets.chunks {
        0 => Err(Error::Unsupported("files that lie outside an installer".into())),
        offset => Fields::at(bytes, offset).map(|data| data.0),
    };
    let mut files = chunks::Files::new(&locations, version, data)?;
    // Each chunk is decoded once, so its files are read together.
    let mut names = script.files;
    names.sort_by_key(|file| file.location);
    names.dedup_by_key(|file| file.location);
    for file in names {
        let content = files.read(file.location, room);
        opened.install(file.path, content, room)?;
    }
    if !script.compiled_code.is_empty() {
        opened.install("compiled Pascal script".into(), Ok(script.compiled_code), room)?;
    }
    commands::add(opened, &script.commands, room)
}

fn list(lists: &mut Fields, version: Version, room: &mut Room) -> Result<Vec<u8>, Error> {
    lists.skip(4)?;
    let stored_bytes = if version.since([6, 7, 0]) { lists.u64()? } else { lists.u32()?.into() };
    let is_compressed = lists.u8()? != 0;
    let mut joined = Vec::new();
    for mut piece in lists.take(stored_bytes)?.chunks(4 + PIECE_BYTES).map(Fields) {
        let stated = piece.u32()?;
        crc32(piece.0, stated)?;
        joined.extend(piece.0);
    }
    let list = if is_compressed { Solid::decode(room, |output| output.drain(lzma(&joined)?)).whole()? } else { joined };
    limits::LISTING_MEGABYTES.check(limits::megabytes(list.len() as u64))?;
    Ok(list)
}
