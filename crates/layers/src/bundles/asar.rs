//! Electron's archive: a tree of files in JSON, and then their bytes.
//!
//! The `asar` crate refuses a whole archive for one false entry, which tools add for that very purpose.

use std::collections::BTreeMap;

use serde::Deserialize;
use stemma_evidence::{Wrapping, limits};

use super::{stored, stretch};
use crate::{Error, Opened, Room};

/// The folder of the packages that a program depends on.
const DEPENDENCIES: &str = "node_modules";
/// The offset of the JSON, after four sizes.
const TREE: usize = 16;

/// A folder, a file or a link.
#[derive(Deserialize)]
struct Entry {
    files: Option<BTreeMap<String, Entry>>,
    /// In decimal, from the end of the header.
    offset: Option<String>,
    size: Option<f64>,
    /// Whether it was left out, to lie in a folder beside the archive.
    #[serde(default)]
    unpacked: bool,
}

pub fn open<'a>(bytes: &'a [u8], room: &mut Room) -> Option<Opened<'a>> {
    let (sizes, rest) = bytes.split_first_chunk::<TREE>()?;
    let [first, header, inner, tree] =
        [0, 1, 2, 3].map(|index| u64::from(u32::from_le_bytes(sizes.as_chunks().0[index])));
    // The header is a string within one of Chromium's pickles, and its size comes before it in another.
    if first != 4 || header != inner + 4 || tree >= inner || !rest.starts_with(b"{") {
        return None;
    }
    let mut opened = Opened::new(Wrapping::Asar);
    let data = usize::try_from(header + 8).ok().and_then(|start| bytes.get(start..)).unwrap_or_default();
    opened.unread = root(rest, tree).and_then(|root| add(&mut opened, "", &root, data, room)).err();
    Some(opened)
}

fn root(text: &[u8], size: u64) -> Result<Entry, Error> {
    limits::LISTING_MEGABYTES.check(limits::megabytes(size))?;
    let root = stretch(text, 0, size).ok().and_then(|text| serde_json::from_slice::<Entry>(text).ok());
    root.filter(|root| root.files.is_some()).ok_or_else(|| Error::damaged("its list of files cannot be read"))
}

/// Adds all that a folder holds. The JSON's parser has bounded its depth.
fn add<'a>(
    opened: &mut Opened<'a>,
    prefix: &str,
    folder: &Entry,
    data: &'a [u8],
    room: &mut Room,
) -> Result<(), Error> {
    let is_runtime = prefix.rsplit('/').nth(1) == Some(DEPENDENCIES);
    for (name, entry) in folder.files.iter().flatten() {
        let path = format!("{prefix}{name}");
        room.spend(path.len() as u64)?;
        if is_runtime {
            opened.runtime.push(path);
        } else if entry.files.is_some() {
            add(opened, &format!("{path}/"), entry, data, room)?;
        } else if let Some(size) = entry.size {
            opened.add_file(&path, room, |room| stored(content(entry, size as u64, data)?, room))?;
        }
    }
    Ok(())
}

fn content<'a>(file: &Entry, size: u64, data: &'a [u8]) -> Result<&'a [u8], Error> {
    if file.unpacked {
        return Err(Error::Unsupported(
            "a file that lies beside its archive, in the folder that ends in .unpacked".into(),
        ));
    }
    let offset = file.offset.as_ref().and_then(|offset| offset.parse().ok());
    stretch(data, offset.ok_or_else(|| Error::damaged("it has no offset"))?, size)
}
