//! Printable strings, in ASCII and in UTF-16.

use std::{collections::BTreeSet, ops::Range};

use itertools::Itertools;
use stemma_evidence::{Features, View, vocabulary::Kind};

use crate::image::{Image, Role};

/// The shortest string that counts, if a zero ends it or code refers to it.
pub const SHORTEST: usize = 5;
/// Shorter runs without an end are mostly chance.
const SHORTEST_UNENDED: usize = 16;
/// Longer runs are cut into pieces.
const LONGEST: usize = 256;

/// A string where it lies.
pub struct Literal {
    /// Its addresses, with any spaces around it.
    pub place: Range<u64>,
    pub text: String,
    pub attribute: String,
    is_wide: bool,
}

/// Where the literals of Go and Rust part, which nothing in their bytes shows. Both lists are in rising order.
#[derive(Default)]
pub struct Cuts {
    pub starts: Vec<u64>,
    pub ends: Vec<u64>,
    /// Tables that only happen to print.
    pub noise: Range<u64>,
}

#[derive(Default)]
pub struct Strings {
    /// In order of address.
    pub mapped: Vec<Literal>,
    appended: Vec<Literal>,
}

impl Strings {
    /// Nothing, if the file lacks most of the bytes that would hold them.
    pub fn find(image: &Image, cuts: &Cuts) -> Option<Self> {
        if image.lacks_most(if image.managed { Role::Code } else { Role::Data }) {
            return None;
        }
        // Machine code is full of printable runs, so it is searched only when there is no data, or when the two cannot
        // be told apart.
        let mixed =
            image.regions(Role::Data).next().is_none() || image.regions.iter().any(|region| region.name == "segment");
        let (mut strings, no_cuts) = (Self::default(), Cuts::default());
        for region in &image.regions {
            let (found, cuts) = if region.role == Role::Overlay {
                (&mut strings.appended, &no_cuts)
            } else {
                (&mut strings.mapped, cuts)
            };
            match region.role {
                // The literals of a .NET assembly are in UTF-16, unlike the framework's names that every assembly has.
                Role::Code if image.managed => wide(region.bytes, region.address, found),
                // Position-independent Go keeps its names among its relocated constants.
                Role::Linkage if !cuts.noise.is_empty() && region.name.starts_with(".data.rel.ro") => {
                    narrow(region.bytes, region.address, cuts, found);
                }
                Role::Code if !mixed => {}
                Role::Code | Role::Data | Role::Overlay if !image.managed => {
                    narrow(region.bytes, region.address, cuts, found);
                    wide(region.bytes, region.address, found);
                }
                _ => {}
            }
        }
        strings.mapped.retain(|literal| !cuts.noise.contains(&literal.place.start));
        strings.mapped.sort_by_key(|literal| literal.place.start);
        Some(strings)
    }

    /// The string that an address lies in. Linkers let a string share the bytes of a longer one that ends like it.
    pub fn at(&self, address: u64) -> Option<&Literal> {
        let last = self.mapped[..self.mapped.partition_point(|literal| literal.place.start <= address)].last();
        last.filter(|literal| address.saturating_add(SHORTEST as u64) <= literal.place.end)
    }

    pub fn describe(&self, features: &mut Features) {
        let all = || self.mapped.iter().chain(&self.appended);
        let mapped = attributes(self.mapped.iter());
        features.overlay_strings = &attributes(self.appended.iter()) - &mapped;
        features.wide_strings = attributes(all().filter(|literal| literal.is_wide));
        all()
            .filter(|literal| !literal.is_wide)
            .for_each(|literal| _ = features.wide_strings.remove(&literal.attribute));
        let capitalised = all().filter(|literal| literal.text.contains(char::is_uppercase));
        features.spellings = capitalised.map(|literal| literal.text.clone()).collect();
        features
            .views
            .insert(View::Strings, mapped.into_iter().chain(features.overlay_strings.iter().cloned()).collect());
    }
}

impl Literal {
    /// Its text from an address on.
    pub fn from(&self, address: u64) -> &str {
        let length = (self.place.end - address) as usize / if self.is_wide { 2 } else { 1 };
        &self.text[self.text.len().saturating_sub(length)..]
    }
}

fn attributes<'a>(literals: impl Iterator<Item = &'a Literal>) -> BTreeSet<String> {
    literals.map(|literal| literal.attribute.clone()).collect()
}

fn is_printable(byte: u8) -> bool {
    matches!(byte, b' '..=b'~' | b'\t')
}

fn narrow(bytes: &[u8], mut address: u64, cuts: &Cuts, found: &mut Vec<Literal>) {
    for run in bytes.split_inclusive(|&byte| !is_printable(byte)) {
        let start = address;
        address = address.saturating_add(run.len() as u64);
        let (text, is_ended) = match run {
            [text @ .., last] if !is_printable(*last) => (text, matches!(last, 0 | b'\n' | b'\r')),
            text => (text, false),
        };
        if text.len() < SHORTEST {
            continue;
        }
        let end = start.saturating_add(text.len() as u64);
        let [starts, ends] = [&cuts.starts, &cuts.ends]
            .map(|all| &all[all.partition_point(|&cut| cut < start)..all.partition_point(|&cut| cut < end)]);
        let bounds = [start].into_iter().chain(starts.iter().merge(ends).copied()).chain([end]);
        for (from, to) in bounds.tuple_windows() {
            let is_sure = (is_ended && to == end) || starts.binary_search(&from).is_ok();
            if to - from >= if is_sure { SHORTEST } else { SHORTEST_UNENDED } as u64 {
                keep(&text[(from - start) as usize..(to - start) as usize], from, false, found);
            }
        }
    }
}

fn wide(bytes: &[u8], address: u64, found: &mut Vec<Literal>) {
    for start in 0..bytes.len().min(2) {
        let mut address = address.saturating_add(start as u64);
        for run in bytes[start..].as_chunks::<2>().0.split(|&[low, high]| high != 0 || !is_printable(low)) {
            if run.len() >= SHORTEST {
                keep(&run.iter().map(|unit| unit[0]).collect_vec(), address, true, found);
            }
            address = address.saturating_add(2 * run.len() as u64 + 2);
        }
    }
}

fn keep(text: &[u8], mut address: u64, is_wide: bool, found: &mut Vec<Literal>) {
    for piece in text.chunks(LONGEST) {
        let end = address.saturating_add((piece.len() as u64) << u8::from(is_wide));
        let (place, text) =
            (std::mem::replace(&mut address, end)..end, String::from_utf8_lossy(piece).trim().to_owned());
        found.extend(Kind::String.attribute(&text).map(|attribute| Literal { place, text, attribute, is_wide }));
    }
}
