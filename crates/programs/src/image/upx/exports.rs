//! Moves the export table back from the packed file, where UPX put it in one piece for the loader.

use object::{LittleEndian as LE, U32, pe};

use super::{
    memory::{Headers, Memory, Packed},
    part, part_mut,
};
use crate::image::unpadded;

const INDEX: usize = pe::IMAGE_DIRECTORY_ENTRY_EXPORT;

pub(super) fn restore(memory: &mut Memory, packed: &Packed, original: &Headers) -> Option<()> {
    let Some((home, _)) = original.directory(INDEX) else { return Some(()) };
    // UPX leaves the table in place if it is scattered, or if the file is not a library.
    if memory.structure::<pe::ImageExportDirectory>(home)?.name.get(LE) != 0 {
        return Some(());
    }
    let (_, size) = packed.headers.directory(INDEX)?;
    let (address, bytes) = packed.directory(INDEX)?;
    let mut table = part(bytes, 0, size.into())?.to_vec();
    // The addresses within the table move with it. Among the functions, those are the forwarded ones.
    let relocate = |word: &mut U32<LE>| {
        if let Some(offset) = word.get(LE).checked_sub(address).filter(|&offset| offset < size) {
            word.set(LE, home.wrapping_add(offset));
        }
    };

    let (header, _) = object::from_bytes_mut::<pe::ImageExportDirectory>(&mut table).ok()?;
    let arrays =
        [(header.address_of_functions, header.number_of_functions), (header.address_of_names, header.number_of_names)];
    relocate(&mut header.name);
    relocate(&mut header.address_of_functions);
    relocate(&mut header.address_of_names);
    relocate(&mut header.address_of_name_ordinals);
    for (at, count) in arrays {
        let words = part_mut(&mut table, at.get(LE).checked_sub(address)?.into(), 4 * u64::from(count.get(LE)))?;
        object::slice_from_all_bytes_mut(words).ok()?.iter_mut().for_each(relocate);
    }
    // Its place is all zeros, and what follows it must not be overwritten with padding.
    memory.put(home, unpadded(&table)).map(drop)
}
