//! Printable strings, in ASCII and in UTF-16.

use std::collections::BTreeSet;

use super::{Image, Role};
use crate::sample::{Features, View, vocabulary::Kind};

/// The shortest string that counts, if a zero ends it.
const SHORTEST: usize = 5;
/// Go and Rust end no strings, but shorter runs without an end are mostly chance.
const SHORTEST_UNENDED: usize = 16;
/// Longer runs are cut into pieces.
const LONGEST: usize = 256;

/// Adds the view of the strings, unless the file lacks most of the bytes that would hold them.
pub(super) fn describe(image: &Image, features: &mut Features) {
    if image.lacks_most(if image.managed { Role::Code } else { Role::Data }) {
        return;
    }
    // Machine code is full of printable runs, so it is searched only when there is no data, or when the two cannot be
    // told apart.
    let mixed =
        image.regions(Role::Data).next().is_none() || image.regions.iter().any(|region| region.name == "segment");
    let (mut mapped, mut appended) = (BTreeSet::new(), BTreeSet::new());
    for region in &image.regions {
        let found = if region.role == Role::Overlay { &mut appended } else { &mut mapped };
        match region.role {
            // The literals of a .NET assembly are in UTF-16, unlike the framework's names that every assembly has.
            Role::Code if image.managed => wide(region.bytes, found),
            Role::Code if !mixed => {}
            Role::Code | Role::Data | Role::Overlay if !image.managed => {
                narrow(region.bytes, found);
                wide(region.bytes, found);
            }
            _ => {}
        }
    }

    let attributes = |found: &BTreeSet<String>| {
        found.iter().filter_map(|text| Kind::String.attribute(text)).collect::<BTreeSet<_>>()
    };
    let mut all = attributes(&mapped);
    features.overlay_strings = &attributes(&appended) - &all;
    all.extend(features.overlay_strings.iter().cloned());
    features.views.insert(View::Strings, all);
    features.spellings =
        mapped.into_iter().chain(appended).filter(|text| text.bytes().any(|byte| byte.is_ascii_uppercase())).collect();
}

fn is_printable(byte: u8) -> bool {
    matches!(byte, b' '..=b'~' | b'\t')
}

fn narrow(bytes: &[u8], found: &mut BTreeSet<String>) {
    for run in bytes.split_inclusive(|&byte| !is_printable(byte)) {
        match run {
            [text @ .., 0 | b'\n' | b'\r'] => keep(text, SHORTEST, found),
            [text @ .., last] if !is_printable(*last) => keep(text, SHORTEST_UNENDED, found),
            text => keep(text, SHORTEST_UNENDED, found),
        }
    }
}

fn wide(bytes: &[u8], found: &mut BTreeSet<String>) {
    for start in 0..bytes.len().min(2) {
        let units = bytes[start..].as_chunks::<2>().0;
        for run in units.split(|&[low, high]| high != 0 || !is_printable(low)).filter(|run| run.len() >= SHORTEST) {
            keep(&run.iter().map(|unit| unit[0]).collect::<Vec<_>>(), SHORTEST, found);
        }
    }
}

fn keep(text: &[u8], shortest: usize, found: &mut BTreeSet<String>) {
    if text.len() >= shortest {
        found.extend(text.chunks(LONGEST).map(|piece| String::from_utf8_lossy(piece).trim().to_owned()));
    }
}
