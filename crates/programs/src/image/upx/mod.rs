//! Undoes UPX without running the file. Section names and the `UPX!` magic are often changed to stop that, so neither
//! is looked at: the structures are found by their shape, and proved by their checksums.

mod blocks;
mod elf;
mod exports;
mod filter;
mod header;
mod imports;
mod memory;
mod method;
mod nrv;
mod pe;
mod relocations;
mod resources;

use stemma_evidence::limits;

/// The most bytes that a file unpacks to.
const LARGEST: u64 = limits::FILE_MEGABYTES.most << 20;

/// The file as it was before UPX packed it, or nothing if it is not such a file or is damaged.
///
/// An ELF file comes back exactly. Of a PE file, UPX discards the debug directory, the hints and lookup tables of the
/// imports, and the order of the imported libraries.
pub fn unpack(bytes: &[u8]) -> Option<Vec<u8>> {
    match bytes {
        [b'M', b'Z', ..] => pe::unpack(bytes),
        [0x7f, b'E', b'L', b'F', ..] => elf::unpack(bytes),
        _ => None,
    }
}

/// The `size` bytes at `offset`, if all are there.
fn part(bytes: &[u8], offset: u64, size: u64) -> Option<&[u8]> {
    bytes.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(size).ok()?)
}

fn part_mut(bytes: &mut [u8], offset: u64, size: u64) -> Option<&mut [u8]> {
    bytes.get_mut(usize::try_from(offset).ok()?..)?.get_mut(..usize::try_from(size).ok()?)
}

fn put(bytes: &mut [u8], offset: u64, new: &[u8]) -> Option<()> {
    part_mut(bytes, offset, new.len() as u64).map(|old| old.copy_from_slice(new))
}

/// A file of `size` zeros and then the overlay, unless that is too large for the limit or for the memory.
fn blank_file(size: u64, overlay: &[u8]) -> Option<Vec<u8>> {
    let total = size.checked_add(overlay.len() as u64).filter(|&total| total <= LARGEST)?;
    let mut file = Vec::new();
    file.try_reserve_exact(total as usize).ok()?;
    file.resize(size as usize, 0);
    file.extend_from_slice(overlay);
    Some(file)
}
