//! Moves resources back. The packed file has the whole tree, and those resources that Windows reads without running
//! the program, each after a word with its original address.

use object::{LittleEndian as LE, U16, U32, pe};

use super::{
    memory::{Headers, Memory, Packed},
    part, put,
};
use crate::image::{structure, table};

const INDEX: usize = pe::IMAGE_DIRECTORY_ENTRY_RESOURCE;
/// Type, name and language.
const LEVELS: u32 = 3;
/// Where a group of icons says how many it has.
const ICON_COUNT_AT: u32 = 4;

struct Tree<'a> {
    bytes: &'a [u8],
    /// How many bytes its directories, names and leaves take.
    size: u64,
    /// How many more entries it can have, unless directories are shared.
    room: usize,
    /// The offset of each leaf, and its type.
    leaves: Vec<(u64, u32)>,
}

impl Tree<'_> {
    fn walk(&mut self, offset: u64, level: u32, kind: Option<u32>) -> Option<()> {
        if level == LEVELS {
            self.size = self.size.max(offset + size_of::<pe::ImageResourceDataEntry>() as u64);
            self.leaves.push((offset, kind?));
            return Some(());
        }
        let directory: &pe::ImageResourceDirectory = structure(self.bytes, offset)?;
        let count = [directory.number_of_named_entries, directory.number_of_id_entries].map(|n| u64::from(n.get(LE)));
        let entries_at = offset + size_of_val(directory) as u64;
        let entries: &[pe::ImageResourceDirectoryEntry] = table(self.bytes, entries_at, count.iter().sum());
        self.room = self.room.checked_sub(entries.len())?;
        self.size = self.size.max(entries_at + size_of_val(entries) as u64);
        for entry in entries {
            let name = entry.name_or_id.get(LE);
            if let Some(at) = name.checked_sub(pe::IMAGE_RESOURCE_NAME_IS_STRING).map(u64::from) {
                let length = structure::<U16<LE>>(self.bytes, at)?.get(LE);
                self.size = self.size.max(at + 2 + 2 * u64::from(length));
            }
            let child = entry.offset_to_data_or_directory.get(LE) & !pe::IMAGE_RESOURCE_DATA_IS_DIRECTORY;
            self.walk(child.into(), level + 1, kind.or(Some(name)))?;
        }
        Some(())
    }
}

/// `icons` is the original count of the first group of icons, or zero if UPX did not change it.
pub(super) fn restore(memory: &mut Memory, packed: &Packed, original: &Headers, icons: u16) -> Option<()> {
    let (home, _) = original.directory(INDEX)?;
    let (address, bytes) = packed.directory(INDEX)?;
    let room = bytes.len() / size_of::<pe::ImageResourceDataEntry>() * LEVELS as usize;
    let mut tree = Tree { bytes, size: 0, room, leaves: Vec::new() };
    tree.walk(0, 0, None)?;
    let mut rebuilt = part(bytes, 0, tree.size)?.to_vec();
    let mut icons = Some(icons).filter(|&count| count != 0);
    // Any number of leaves can share one large resource.
    let mut unread = bytes.len();

    for (leaf_at, kind) in tree.leaves {
        let leaf: &pe::ImageResourceDataEntry = structure(bytes, leaf_at)?;
        // The others were compressed where they were.
        let Some(offset) = leaf.offset_to_data.get(LE).checked_sub(address).map(u64::from) else { continue };
        let place = structure::<U32<LE>>(bytes, offset.checked_sub(4)?)?.get(LE);
        let data = part(bytes, offset, u64::from(leaf.size.get(LE)).next_multiple_of(4))?;
        unread = unread.checked_sub(data.len())?;
        fill(memory.part(place, data.len() as u64)?, data)?;
        put(&mut rebuilt, leaf_at, &place.to_le_bytes())?;
        if let Some(count) = icons.take_if(|_| kind == u32::from(pe::RT_GROUP_ICON)) {
            memory.put(place.checked_add(ICON_COUNT_AT)?, &count.to_le_bytes())?;
        }
    }

    // UPX leaves the original tree in place if it is scattered.
    let root: &mut pe::ImageResourceDirectory = memory.structure(home)?;
    if root.number_of_named_entries.get(LE) == 0 && root.number_of_id_entries.get(LE) == 0 {
        fill(memory.part(home, tree.size)?, &rebuilt)?;
    }
    Some(())
}

/// Copies into a place that UPX emptied. If something is there, the resources were edited after packing, and their
/// original addresses are lost. Zeros are skipped, as UPX makes them wherever two resources overlap.
fn fill(place: &mut [u8], data: &[u8]) -> Option<()> {
    for (old, &new) in place.iter_mut().zip(data).filter(|(_, new)| **new != 0) {
        if *old != 0 {
            return None;
        }
        *old = new;
    }
    Some(())
}
