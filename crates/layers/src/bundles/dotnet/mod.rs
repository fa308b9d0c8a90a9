//! A .NET program that was published as a single file: a host, the files, and a manifest that lists them.

mod manifest;
mod owners;

use std::{borrow::Cow, sync::LazyLock};

use flate2::bufread::DeflateDecoder;
use memchr::memmem::Finder;
use stemma_evidence::Wrapping;

use self::{
    manifest::{File, Manifest},
    owners::Owners,
};
use super::{host, inflated, stored, stretch};
use crate::{Error, Opened, Room};

/// In the host, it follows the offset of the manifest. It is kept in hex, or Stemma would find it in itself.
static SIGNATURE: LazyLock<Finder> = LazyLock::new(|| {
    let bytes = hex::decode("8b1202b96a612038727b930214d7a03213f5b9e6efae3318ee3b2dce24b36aae");
    Finder::new(&bytes.expect("it is hex")).into_owned()
});

pub fn open<'a>(bytes: &'a [u8], room: &mut Room) -> Option<Opened<'a>> {
    let signature = SIGNATURE.find(bytes)?;
    let offset = u64::from_le_bytes(*bytes[..signature].last_chunk()?);
    // Every .NET program starts with the same host, so one whose files lie beside it is nobody's code.
    if offset == 0 && !host::has_guest_before(bytes, signature) {
        let unread = Some(Error::Unsupported("the assemblies beside a .NET host unless they are added too".into()));
        return Some(Opened { unread, ..Opened::new(Wrapping::DotNetBundle) });
    }
    if !(signature as u64..=u32::MAX.into()).contains(&offset) {
        return None;
    }
    let manifest = Manifest::read(bytes.get(offset as usize..).unwrap_or_default());
    if manifest.files.is_empty() && host::has_guest_before(bytes, signature) {
        return None;
    }
    let mut opened = Opened::new(Wrapping::DotNetBundle);
    opened.unread = add_files(&mut opened, &manifest.files, bytes, room).err().or(manifest.unread);
    Some(opened)
}

fn add_files<'a>(opened: &mut Opened<'a>, files: &[File], bytes: &'a [u8], room: &mut Room) -> Result<(), Error> {
    let dependencies = files.iter().find(|file| file.lists_dependencies()).and_then(|it| content(it, bytes, room).ok());
    let owners = Owners::of(&dependencies.unwrap_or_default());
    for file in files {
        if file.is_for_host() || owners.is_runtime(&file.path) {
            opened.runtime.push(file.path.clone());
        } else {
            opened.add_file(&file.path, room, |room| content(file, bytes, room))?;
        }
    }
    Ok(())
}

fn content<'a>(file: &File, bytes: &'a [u8], room: &mut Room) -> Result<Cow<'a, [u8]>, Error> {
    match file.compressed_size {
        0 => stored(stretch(bytes, file.offset, file.size)?, room),
        size => inflated(stretch(bytes, file.offset, size)?, DeflateDecoder::new, room),
    }
}
