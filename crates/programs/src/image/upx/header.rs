//! The pack header, which says how a file was packed and holds its checksums.

use std::ops::RangeInclusive;

use super::{LARGEST, filter::Filter, method::Method};

/// Versions of the format. UPX 1.0 wrote the first of these, and UPX 4 writes 14.
const VERSIONS: RangeInclusive<u8> = 10..=20;
const LEVELS: RangeInclusive<u8> = 1..=10;
/// Formats from this number on are those of big-endian machines.
const FIRST_BIG_ENDIAN: u8 = 128;
/// The last byte is the sum of those between the magic and itself, modulo this.
const MODULUS: u32 = 251;

pub(super) struct PackHeader {
    /// The offset of the byte after it.
    pub end: u64,
    pub method: Method,
    pub filter: Filter,
    pub packed_size: u32,
    pub unpacked_size: u32,
    /// Adler-32, as is the next.
    pub packed_sum: u32,
    pub unpacked_sum: u32,
    pub file_size: u32,
}

impl PackHeader {
    pub const SIZE: usize = 32;

    /// All that look like one in `bytes`, which are at `offset` in the file.
    pub fn search(bytes: &[u8], offset: u64) -> impl Iterator<Item = Self> {
        let ends = offset.saturating_add(Self::SIZE as u64)..u64::MAX;
        bytes.array_windows().zip(ends).filter_map(|(bytes, end)| Self::parse(bytes, end))
    }

    fn parse(bytes: &[u8; Self::SIZE], end: u64) -> Option<Self> {
        let &[_, _, _, _, version, format, method, level, ref words @ .., filter, marker, _, sum] = bytes;
        let expected = || bytes[4..Self::SIZE - 1].iter().map(|&byte| u32::from(byte)).sum::<u32>() % MODULUS;
        if !VERSIONS.contains(&version) || !LEVELS.contains(&level) || expected() != u32::from(sum) {
            return None;
        }
        let words: [[u8; 4]; 5] = words.as_chunks().0.try_into().ok()?;
        let [unpacked_sum, packed_sum, unpacked_size, packed_size, file_size] = if format < FIRST_BIG_ENDIAN {
            words.map(u32::from_le_bytes)
        } else {
            let [unpacked_size, packed_size, unpacked_sum, packed_sum, file_size] = words.map(u32::from_be_bytes);
            [unpacked_sum, packed_sum, unpacked_size, packed_size, file_size]
        };
        let (method, filter) = (Method::numbered(method)?, Filter { number: filter, marker });
        let fits = [unpacked_size, packed_size, file_size].into_iter().all(|size| u64::from(size) <= LARGEST);
        fits.then_some(Self { end, method, filter, packed_size, unpacked_size, packed_sum, unpacked_sum, file_size })
    }
}
