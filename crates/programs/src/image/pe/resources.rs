//! The tree of resources, which goes by type, then name, then language.

use std::fmt;

use object::{LittleEndian as LE, U16, pe};

use super::file::{Extent, Pe};
use crate::image::{LONGEST_NAME, structure, table};

/// No more entries of each level are read. Directories can share their children, so that a small tree has billions.
const MOST_ENTRIES: usize = 1 << 14;

/// The type or the name of a resource.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Key<'a> {
    Number(u32),
    Text(&'a [U16<LE>]),
}

impl fmt::Display for Key<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(units) => {
                let characters = char::decode_utf16(units.iter().map(|unit| unit.get(LE)));
                characters.flatten().try_for_each(|character| character.fmt(f))
            }
        }
    }
}

pub(super) struct Resource<'a> {
    pub kind: Key<'a>,
    pub name: Key<'a>,
    pub extent: Extent,
}

pub(super) fn all<'a>(file: &'a Pe) -> impl Iterator<Item = Resource<'a>> {
    let tree = file.directory(pe::IMAGE_DIRECTORY_ENTRY_RESOURCE).map_or(&[][..], |(address, _)| file.at(address));
    let names = children(tree, 0).flat_map(|(kind, at)| children(tree, at).map(move |(name, at)| (kind, name, at)));
    let leaves =
        names.take(MOST_ENTRIES).flat_map(|(kind, name, at)| children(tree, at).map(move |(_, at)| (kind, name, at)));
    leaves.take(MOST_ENTRIES).filter_map(|(kind, name, at)| {
        let entry: &pe::ImageResourceDataEntry = structure(tree, at.into())?;
        let rest = file.locate(entry.offset_to_data.get(LE))?;
        Some(Resource { kind, name, extent: Extent { size: rest.size.min(entry.size.get(LE).into()), ..rest } })
    })
}

/// The key and the offset of each entry of a directory.
fn children(tree: &[u8], offset: u32) -> impl Iterator<Item = (Key<'_>, u32)> {
    let offset = u64::from(offset & !pe::IMAGE_RESOURCE_DATA_IS_DIRECTORY);
    let count = structure::<pe::ImageResourceDirectory>(tree, offset).map_or(0, |header| {
        u64::from(header.number_of_named_entries.get(LE)) + u64::from(header.number_of_id_entries.get(LE))
    });
    let entries_at = offset + size_of::<pe::ImageResourceDirectory>() as u64;
    let entries = table::<pe::ImageResourceDirectoryEntry>(tree, entries_at, count).iter();
    entries.map(|entry| (key(tree, entry.name_or_id.get(LE)), entry.offset_to_data_or_directory.get(LE)))
}

fn key(tree: &[u8], word: u32) -> Key<'_> {
    if word & pe::IMAGE_RESOURCE_NAME_IS_STRING == 0 {
        return Key::Number(word);
    }
    let offset = u64::from(word & !pe::IMAGE_RESOURCE_NAME_IS_STRING);
    let length = structure::<U16<LE>>(tree, offset).map_or(0, |length| length.get(LE));
    Key::Text(table(tree, offset + 2, u64::from(length).min(LONGEST_NAME as u64)))
}
