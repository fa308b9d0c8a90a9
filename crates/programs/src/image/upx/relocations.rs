//! Makes a table of base relocations from UPX's list, and restores the addresses that they apply to.

use object::pe;

use super::memory::{Headers, Memory, take, take_u32};

/// A distance from this byte on has its high bits here and its low bits in the next two bytes.
const LONG: u8 = 0xf0;
/// The first distance counts from this many bytes before the image, and none is shorter.
const SHORTEST: u32 = 4;
/// The 16-bit kinds in the order of their lists, each with the bit that says that its list is there.
const SHORT_KINDS: [(u8, u16); 2] = [(4, pe::IMAGE_REL_BASED_LOW.0), (2, pe::IMAGE_REL_BASED_HIGH.0)];
const PAGE: u32 = 0x1000;
const BLOCK_HEADER_SIZE: u32 = 8;

/// Gives the address and the size of the table.
pub(super) fn restore(memory: &mut Memory, original: &Headers, mut list: &[u8], kinds: u8) -> Option<(u32, u32)> {
    let list = &mut list;
    let word_size = original.word_size;
    let kind = if word_size == 8 { pe::IMAGE_REL_BASED_DIR64.0 } else { pe::IMAGE_REL_BASED_HIGHLOW.0 };
    let origin = original.base.wrapping_add(memory.start.into());
    let (table_at, room) = original.directory(pe::IMAGE_DIRECTORY_ENTRY_BASERELOC)?;
    // Each took two bytes of the original table.
    let most = memory.part(table_at, room.into())?.len() / 2;
    let mut found = Vec::new();
    let mut add = |address: u32, kind: u16| {
        let has_room = found.len() < most && found.try_reserve(1).is_ok();
        has_room.then(|| found.push((address, kind)))
    };

    let mut address = memory.start.checked_sub(SHORTEST)?;
    while let distance @ 1.. = take_distance(list)? {
        address = address.checked_add(distance).filter(|_| distance >= SHORTEST)?;
        // UPX stores the word big-endian, and relative to the first section.
        let word = memory.part(address, word_size as u64)?;
        let value = word.iter().fold(0, |value, &byte| value << 8 | u64::from(byte));
        word.copy_from_slice(&value.wrapping_add(origin).to_le_bytes()[..word_size]);
        add(address, kind)?;
    }
    for (_, kind) in SHORT_KINDS.into_iter().filter(|(bit, _)| kinds & bit != 0) {
        while let offset @ 1.. = take_u32(list)? {
            add(offset.checked_add(memory.start)?, kind)?;
        }
    }

    found.sort_unstable();
    let mut end = table_at;
    for block in found.chunk_by(|(first, _), (second, _)| first / PAGE == second / PAGE) {
        let count = block.len().next_multiple_of(2);
        let header = [block[0].0 / PAGE * PAGE, BLOCK_HEADER_SIZE + 2 * count as u32];
        end = memory.put(end, header.map(u32::to_le_bytes).as_flattened())?;
        for entry in block.iter().map(|(address, kind)| kind << 12 | (address % PAGE) as u16).chain([0]).take(count) {
            end = memory.put(end, &entry.to_le_bytes())?;
        }
    }
    Some((table_at, end - table_at))
}

/// Gives the address and the size of the table if there is no list: UPX stripped it, or it was one empty block.
pub(super) fn restore_empty(memory: &mut Memory, original: &Headers) -> (u32, u32) {
    let block = [0, BLOCK_HEADER_SIZE].map(u32::to_le_bytes);
    let table = original.directory(pe::IMAGE_DIRECTORY_ENTRY_BASERELOC).filter(|(_, size)| *size == BLOCK_HEADER_SIZE);
    table.filter(|(address, _)| memory.put(*address, block.as_flattened()).is_some()).unwrap_or_default()
}

/// The distance from one relocation to the next, or zero after the last.
fn take_distance(list: &mut &[u8]) -> Option<u32> {
    match take(list)? {
        [short @ ..LONG] => Some(short.into()),
        [long] => match u32::from(long - LONG) << 16 | u32::from(u16::from_le_bytes(take(list)?)) {
            0 => take_u32(list),
            distance => Some(distance),
        },
    }
}
