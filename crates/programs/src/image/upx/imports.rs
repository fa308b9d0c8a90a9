//! Makes an import table from UPX's list. The names of the libraries are in the packed file's own import table.

use object::{LittleEndian as LE, pe};

use super::{
    memory::{Headers, Memory, Packed, take, take_u32},
    part,
};
use crate::image::{MOST_ENTRIES, MOST_SECTIONS, clipped};

// What the byte before each symbol in the list says.
constants! { u8: END = 0, BY_NAME = 1, BY_PACKED_THUNK = 0xfe, BY_ORDINAL = 0xff }

const HINT_SIZE: u32 = 2;
const LONGEST_LIBRARY_NAME: u64 = 1024;

/// Names include the zero that ends them.
struct Library<'a> {
    name: &'a [u8],
    /// The address of its part of the import address table.
    slots: u32,
    symbols: Vec<Symbol<'a>>,
}

enum Symbol<'a> {
    Name(&'a [u8]),
    Ordinal(u16),
}

/// `names` is the address of the area that held all the names, or zero if they were scattered. In that case UPX left
/// the pointers to them in place.
pub(super) fn restore(memory: &mut Memory, packed: &Packed, original: &Headers, list: &[u8], names: u32) -> Option<()> {
    let libraries = parse(list, packed.directory(pe::IMAGE_DIRECTORY_ENTRY_IMPORT)?.1, memory.start)?;
    let (mut descriptor_at, _) = original.directory(pe::IMAGE_DIRECTORY_ENTRY_IMPORT)?;
    let word_size = original.word_size;
    // The area is filled with the names of the libraries, and then with those of the symbols.
    let library_bytes: usize = libraries.iter().map(|library| library.name.len()).sum();
    let first_hint = names.checked_add(library_bytes.next_multiple_of(2) as u32)?;
    let (mut next_library, mut next_hint) = (names, first_hint);

    for library in libraries {
        let descriptor: &mut pe::ImageImportDescriptor = memory.structure(descriptor_at)?;
        let name_at = if names == 0 { descriptor.name.get(LE) } else { next_library };
        descriptor.name.set(LE, name_at);
        descriptor.first_thunk.set(LE, library.slots);
        descriptor_at = descriptor_at.checked_add(size_of_val(descriptor) as u32)?;
        next_library = memory.put(name_at, library.name)?;

        let mut slot = library.slots;
        for symbol in library.symbols {
            let thunk = match symbol {
                Symbol::Ordinal(ordinal) => 1 << (8 * word_size - 1) | u64::from(ordinal),
                Symbol::Name(name) => {
                    let hint = if names == 0 { take_u32(&mut &*memory.part(slot, 4)?)? } else { next_hint };
                    let end = memory.put(hint.checked_add(HINT_SIZE)?, name)?;
                    // Hints are aligned. They are all zero, so one can share a byte with the end of a name.
                    next_hint = end - (end.wrapping_sub(first_hint) & 1);
                    hint.into()
                }
            };
            slot = memory.put(slot, &thunk.to_le_bytes()[..word_size])?;
        }
        memory.part(slot, word_size as u64)?.fill(0);
    }
    Some(())
}

fn parse<'a>(mut list: &'a [u8], packed_table: &'a [u8], start: u32) -> Option<Vec<Library<'a>>> {
    let list = &mut list;
    let (mut libraries, mut room) = (Vec::new(), MOST_ENTRIES);
    while libraries.len() < MOST_SECTIONS {
        let name = match take_u32(list)? {
            0 => return Some(libraries),
            at => take_name(&mut clipped(packed_table, at.into(), LONGEST_LIBRARY_NAME))?,
        };
        let slots = take_u32(list)?.checked_add(start)?;
        let mut symbols = Vec::new();
        loop {
            room = room.checked_sub(1)?;
            let ordinal = |bytes: &mut &[u8]| take(bytes).map(u16::from_le_bytes).map(Symbol::Ordinal);
            symbols.push(match take(list)? {
                [END] => break,
                [BY_NAME] => Symbol::Name(take_name(list)?),
                [BY_ORDINAL] => ordinal(list)?,
                [BY_PACKED_THUNK] => ordinal(&mut part(packed_table, take_u32(list)?.into(), 2)?)?,
                _ => return None,
            });
        }
        libraries.push(Library { name, slots, symbols });
    }
    None
}

fn take_name<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    bytes.split_off(..=memchr::memchr(0, bytes)?)
}
