//! The values in which a builder's copies differ and that are no strings, such as a port or a key. They are read from
//! the files, place by place.

use std::{collections::BTreeMap, fmt, ops::Range};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use stemma_programs::listing::part_bytes;

use super::originals::find_files;
use crate::{
    analysis::lineage::{Configuration, Original},
    import::Options,
};

/// A part in which a copy differs in more bytes has moved or holds a payload, so its places are no fields.
const MOST_DIFFERING: usize = 4096;
/// No more values are listed of a copy.
const MOST_VALUES: usize = 16;
/// No more bytes are shown of a value.
const MOST_SHOWN: usize = 64;

/// What one copy has at a place where copies differ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Value {
    /// The name of the section or overlay.
    pub part: String,
    /// Its address, or its offset in an overlay.
    pub address: u64,
    /// Its bytes.
    pub bytes: Vec<u8>,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:#x}: {:02x}", self.part, self.address, self.bytes.iter().take(MOST_SHOWN).format(" "))?;
        let number = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        match self.bytes.len() {
            // A port is often stored in the network's order, whatever the processor's.
            2 | 4 => {
                let (little, big) = (self.bytes.iter().rev().fold(0, number), self.bytes.iter().fold(0, number));
                write!(f, " ({little}, or {big} big-endian)")
            }
            length if length > MOST_SHOWN => write!(f, " … ({length} bytes)"),
            _ => Ok(()),
        }
    }
}

/// The values of some copies.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Values {
    /// Those of each copy, in the order given.
    pub by_copy: Vec<Vec<Value>>,
    /// The copies whose files were not among those given.
    pub missing: Vec<Original>,
}

/// One part of the first copy of a build, and what the others have where they differ from it.
struct Variation {
    address: u64,
    first: Vec<u8>,
    /// By copy, and then by offset.
    others: BTreeMap<usize, BTreeMap<usize, u8>>,
}

impl Variation {
    fn add(&mut self, copy: usize, bytes: &[u8]) {
        let differing = bytes.iter().zip(&self.first).positions(|(own, first)| own != first);
        let differing: BTreeMap<_, _> = differing.take(MOST_DIFFERING + 1).map(|at| (at, bytes[at])).collect();
        self.others.extend((differing.len() <= MOST_DIFFERING).then_some((copy, differing)));
    }

    /// The stretches in which any copy differs, in whole pairs of bytes: two ports may have the same upper one.
    fn places(&self) -> impl Iterator<Item = Range<usize>> {
        let pairs = self.others.values().map(BTreeMap::keys).kmerge().map(|at| at & !1).dedup();
        pairs.map(|start| start..self.first.len().min(start + 2)).coalesce(|one, next| match one.end == next.start {
            true => Ok(one.start..next.end),
            false => Err((one, next)),
        })
    }

    fn bytes(&self, copy: usize, place: Range<usize>) -> Vec<u8> {
        place.map(|at| *self.others[&copy].get(&at).unwrap_or(&self.first[at])).collect()
    }
}

/// Whether bytes are only pieces of a copy's strings, narrow or wide, and zeros.
fn are_text(bytes: &[u8], copy: &Configuration) -> bool {
    let mut pieces = bytes.split(|&byte| byte == 0).map(String::from_utf8_lossy);
    pieces.all(|piece| piece.is_empty() || copy.strings.iter().any(|string| string.contains(&*piece)))
}

/// Reads the copies among the files that `given` gives. That is called twice, as the first of a build may come last.
pub fn read_values<Files: Iterator<Item = Vec<u8>>>(
    copies: &[Configuration],
    given: impl Fn() -> Files,
    options: &Options,
) -> Values {
    let by_hash = copies.iter().enumerate().into_group_map_by(|(_, copy)| copy.file.sha256.as_str());
    let mut variations = BTreeMap::<(&str, &str), Variation>::new();
    let mut firsts = copies.iter().map(|copy| copy.first.sha256.as_str()).collect();
    find_files(&mut firsts, given(), options, |hash, file| {
        let parts = copies.iter().filter(|copy| copy.first.sha256 == hash).flat_map(|copy| &copy.parts).unique();
        variations.extend(parts.filter_map(|part| {
            let (address, first) = part_bytes(file, part).ok()?;
            Some(((hash, part.as_str()), Variation { address, first, others: BTreeMap::new() }))
        }));
    });
    let mut missing = by_hash.keys().copied().collect();
    find_files(&mut missing, given(), options, |hash, file| {
        for &(index, copy) in &by_hash[hash] {
            for ((_, part), variation) in variations.iter_mut().filter(|((first, _), _)| *first == copy.first.sha256) {
                part_bytes(file, part).into_iter().for_each(|(_, bytes)| variation.add(index, &bytes));
            }
        }
    });

    let mut by_copy = vec![Vec::new(); copies.len()];
    for ((_, part), variation) in &variations {
        for place in variation.places() {
            let held = variation.others.keys().map(|&copy| (copy, variation.bytes(copy, place.clone())));
            if held.clone().all(|(copy, bytes)| are_text(&bytes, &copies[copy])) {
                continue;
            }
            let address = variation.address.saturating_add(place.start as u64);
            for (copy, bytes) in held {
                let has_room = by_copy[copy].len() < MOST_VALUES;
                by_copy[copy].extend(has_room.then(|| Value { part: (*part).to_owned(), address, bytes }));
            }
        }
    }
    let missing = copies.iter().map(|copy| &copy.file).filter(|file| missing.contains(file.sha256.as_str()));
    Values { by_copy, missing: missing.cloned().collect() }
}
