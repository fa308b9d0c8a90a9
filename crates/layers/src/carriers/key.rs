//! Finds programs under a short XOR key, without trying keys.
//!
//! A header has a magic number and a run of zeros. Where the run lies, the file holds the key itself. So the magic
//! number comes back when its bytes are combined with those in the run that lie a whole number of keys further on.

use std::ops::Range;

use itertools::izip;

const LONGEST: usize = 8;
/// So many offsets are tested without a branch, which lets the compiler test many at once.
const BATCH: usize = 512;
const SMALL_BATCH: usize = 32;

/// The bytes that a file was combined with, over and over from its start. A plain file has none.
#[derive(Clone, Default)]
pub struct Key(pub Vec<u8>);

impl Key {
    /// Adds to `plain` until it has the first `size` bytes of a file.
    pub fn decode(&self, file: &[u8], size: usize, plain: &mut Vec<u8>) {
        let done = plain.len();
        plain.extend_from_slice(&file[done..size]);
        let key = self.0.iter().cycle().skip(done % self.0.len().max(1));
        plain[done..].iter_mut().zip(key).for_each(|(byte, key)| *byte ^= key);
    }
}

/// What is known of a format's header.
pub struct Header {
    magic: &'static [u8],
    zeros: Range<usize>,
    /// Distances from the last two bytes of the magic number into the zeros. Each length of key divides one of them.
    shifts: &'static [usize],
}

pub const HEADERS: [Header; 3] = [
    // The reserved words of the DOS header.
    Header { magic: b"MZ", zeros: 32..60, shifts: &[35, 48] },
    // The padding of `e_ident`.
    Header { magic: b"\x7fELF", zeros: 8..16, shifts: &[7, 8, 10, 12] },
    // The end of the first segment's name, and its address, in a 64-bit Mach-O file.
    Header { magic: b"\xcf\xfa\xed\xfe", zeros: 50..64, shifts: &[56, 60] },
];

impl Header {
    /// Each offset at which some key gives this header, with that key.
    pub fn find(&self, bytes: &[u8]) -> impl Iterator<Item = (usize, Key)> {
        let count = bytes.len().saturating_sub(self.zeros.end);
        let likely = move |all: Range<usize>, size: usize| {
            let batches = all.clone().step_by(size).map(move |start| start..all.end.min(start + size));
            batches.filter(move |batch| self.may_start(bytes, batch.clone()))
        };
        let narrowed = likely(0..count, BATCH).flat_map(move |batch| likely(batch, SMALL_BATCH));
        let starts = narrowed.flat_map(move |batch| likely(batch, 1)).map(|batch| batch.start);
        starts.flat_map(move |start| {
            (1..=LONGEST).filter_map(move |length| Some((start, self.key(&bytes[start..], length)?)))
        })
    }

    fn may_start(&self, bytes: &[u8], starts: Range<usize>) -> bool {
        let at = self.magic.len() - 2;
        let (first, second) = (self.magic[at], self.magic[at + 1]);
        let from = |offset: usize| &bytes[starts.start + at + offset..starts.end + at + offset];
        self.shifts.iter().any(|&shift| {
            let pairs = izip!(from(0), from(shift), from(1), from(shift + 1));
            let differences = pairs.map(|(one, key, next, next_key)| (one ^ key ^ first) | (next ^ next_key ^ second));
            differences.fold(u8::MAX, u8::min) == 0
        })
    }

    fn key(&self, header: &[u8], length: usize) -> Option<Key> {
        let mut key = [0; LONGEST];
        self.zeros.clone().for_each(|at| key[at % length] = header[at]);
        let plain = |at: usize| header[at] ^ key[at % length];
        let fits = self.zeros.clone().all(|at| plain(at) == 0)
            && self.magic.iter().enumerate().all(|(at, &byte)| plain(at) == byte);
        (fits && key != [0; LONGEST]).then(|| Key(key[..length].to_vec()))
    }
}
