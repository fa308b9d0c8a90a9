//! Whether the stamp in a PE header is a time. A reproducible build puts a hash there.

use jiff::Timestamp;
use memchr::memmem;
use object::{LittleEndian as LE, pe};

use super::{file::Pe, identity, tables};

/// Stamps before 1993 are older than the format. Among them are zero and the constant that Delphi writes.
const FIRST_REAL_STAMP: u32 = 725_846_400;
/// The major version of the first linkers that write hashes: Visual Studio 2015's, and LLD, which claims to be that.
const FIRST_HASHING_LINKER: u8 = 14;
/// The start of 2015, before which those linkers made nothing.
const FIRST_HASHING_STAMP: u32 = 1_420_070_400;
/// The length of the hash that Microsoft's linker records. Its last four bytes are the stamp.
const HASH_SIZE: usize = 32;

/// When the file was linked. `is_unpacked` says that UPX has discarded its debug directory.
pub(super) fn built(file: &Pe, is_unpacked: bool) -> Option<Timestamp> {
    let is_reproducible = tables::debug_entries(file).any(|(_, entry)| entry.typ.get(LE) == pe::IMAGE_DEBUG_TYPE_REPRO);
    if file.stamp < FIRST_REAL_STAMP || is_reproducible || (is_unpacked && may_be_hash(file)) {
        return None;
    }
    Timestamp::from_second(file.stamp.into()).ok()
}

/// Judges a file without a debug directory by its linker, and by the data that the directory led to.
fn may_be_hash(file: &Pe) -> bool {
    // LLD writes no Rich header, and leaves no trace of a hash but the directory's entry.
    let is_lld = identity::rich_header(file).is_none();
    file.linker_major >= FIRST_HASHING_LINKER && (is_lld || file.stamp < FIRST_HASHING_STAMP || records_hash(file))
}

/// Whether the stamp ends a hash that follows its own length.
fn records_hash(file: &Pe) -> bool {
    let (length, stamp) = ((HASH_SIZE as u32).to_le_bytes(), file.stamp.to_le_bytes());
    memmem::find_iter(&file.bytes, &stamp)
        .filter_map(|at| at.checked_sub(HASH_SIZE))
        .any(|record| file.bytes[record..].starts_with(&length))
}
