//! Printable strings, in ASCII and in UTF-16.

use std::{collections::BTreeSet, ops::Range, slice};

use itertools::{Itertools, chain};
use stemma_evidence::{Features, View, vocabulary::Kind};

use super::literals::Literals;
use crate::{
    image::{Image, Region, Role},
    runs,
};

/// The shortest string that counts, if a zero ends it or its length is known.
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

#[derive(Default)]
pub struct Strings {
    /// In order of address.
    pub mapped: Vec<Literal>,
    appended: Vec<Literal>,
    /// Where they start and end, in Go and Rust.
    literals: Option<Literals>,
}

impl Strings {
    /// Nothing, if the file lacks most of the bytes that would hold them.
    pub fn find(image: &Image, literals: Option<Literals>) -> Option<Self> {
        if image.lacks_most(if image.managed { Role::Code } else { Role::Data }) {
            return None;
        }
        // Machine code is full of printable runs, so it is searched only when there is no data, or when the two cannot
        // be told apart.
        let mixed =
            image.regions(Role::Data).next().is_none() || image.regions.iter().any(|region| region.is_segment());
        let noise = literals.as_ref().map_or(0..0, |literals| literals.noise.clone());
        let (mut mapped, mut appended) = (Vec::new(), Vec::new());
        for Region { name, address, bytes, role, .. } in &image.regions {
            match role {
                // The literals of a .NET assembly are in UTF-16, unlike the framework's names that every assembly has.
                Role::Code if image.managed => wide(bytes, *address, &mut mapped),
                _ if image.managed => {}
                // Position-independent Go keeps its names among its relocated constants.
                Role::Linkage if !noise.is_empty() && name.starts_with(".data.rel.ro") => {
                    narrow(bytes, *address, literals.as_ref(), &mut mapped);
                }
                Role::Code if !mixed => {}
                Role::Code | Role::Data => {
                    narrow(bytes, *address, literals.as_ref(), &mut mapped);
                    wide(bytes, *address, &mut mapped);
                }
                Role::Overlay => {
                    narrow(bytes, *address, None, &mut appended);
                    wide(bytes, *address, &mut appended);
                }
                Role::Linkage | Role::Trailer => {}
            }
        }
        mapped.retain(|literal| !noise.contains(&literal.place.start));
        mapped.sort_by_key(|literal| literal.place.start);
        Some(Self { mapped, appended, literals })
    }

    /// The string that an address lies in. Linkers let a string share the bytes of a longer one that ends like it.
    pub fn at(&self, address: u64) -> Option<&Literal> {
        self.last_from(address).first()
    }

    /// The strings that code or a pointer means by an address. A literal of Go or Rust may have several lines, or
    /// several pieces between its placeholders.
    pub fn meant_by(&self, address: u64) -> &[Literal] {
        let Some(literals) = &self.literals else { return self.last_from(address) };
        let end = literals.end_of(address).unwrap_or(address.saturating_add(1));
        let [from, to] = [address, end].map(|bound| self.mapped.partition_point(|it| it.place.start < bound));
        &self.mapped[from..to]
    }

    /// The string that an address lies in, if enough of it follows.
    fn last_from(&self, address: u64) -> &[Literal] {
        match &self.mapped[..self.mapped.partition_point(|literal| literal.place.start <= address)] {
            [.., last] if address.saturating_add(SHORTEST as u64) <= last.place.end => slice::from_ref(last),
            _ => &[],
        }
    }

    pub fn describe(&self, features: &mut Features) {
        let all = || self.mapped.iter().chain(&self.appended);
        features.overlay_strings = attributes_only_in(self.appended.iter(), self.mapped.iter());
        features.wide_strings = attributes_only_in(all().filter(|it| it.is_wide), all().filter(|it| !it.is_wide));
        let capitalised = all().filter(|literal| literal.text.contains(char::is_uppercase));
        features.spellings = capitalised.map(|literal| literal.text.clone()).collect();
        features.views.insert(View::Strings, attributes(all()));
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

fn attributes_only_in<'a>(
    literals: impl Iterator<Item = &'a Literal>,
    others: impl Iterator<Item = &'a Literal>,
) -> BTreeSet<String> {
    let mut attributes = attributes(literals);
    for other in others {
        attributes.remove(&other.attribute);
    }
    attributes
}

fn narrow(bytes: &[u8], address: u64, literals: Option<&Literals>, found: &mut Vec<Literal>) {
    for Range { start, end } in runs::narrow(bytes, SHORTEST) {
        let text = &bytes[start..end];
        let Some(place) = address.checked_add(end as u64).map(|end| end - text.len() as u64..end) else { return };
        let is_ended = matches!(bytes.get(end), Some(0 | b'\n' | b'\r'));
        let Some(literals) = literals else {
            if is_ended || text.len() >= SHORTEST_UNENDED {
                keep(text, place.start, false, found);
            }
            continue;
        };
        // Go writes the name of a type, a field or a method after its length.
        let has_length = start > 0 && usize::from(bytes[start - 1]) == text.trim_ascii_end().len();
        let has_printable_length = usize::from(text[0]) == text[1..].trim_ascii_end().len();
        let known = literals.around(&place);
        let cuts = known.iter().flat_map(|it| [it.start, it.end]).filter(|cut| place.contains(cut));
        for (from, to) in chain!([place.start], cuts, [place.end]).tuple_windows() {
            let is_sure = literals.holds(from)
                || (to == place.end && is_ended)
                || ((from..to) == place && (has_length || has_printable_length));
            if to - from >= if is_sure { SHORTEST } else { SHORTEST_UNENDED } as u64 {
                keep(&text[(from - place.start) as usize..(to - place.start) as usize], from, false, found);
            }
        }
    }
}

fn wide(bytes: &[u8], address: u64, found: &mut Vec<Literal>) {
    for (offset, text) in runs::wide(bytes, SHORTEST) {
        keep(&text, address.saturating_add(offset as u64), true, found);
    }
}

fn keep(text: &[u8], mut address: u64, is_wide: bool, found: &mut Vec<Literal>) {
    for piece in text.chunks(LONGEST) {
        let end = address.saturating_add((piece.len() as u64) << u8::from(is_wide));
        let (place, text) = (address..end, String::from_utf8_lossy(piece).trim().to_owned());
        found.extend(Kind::String.attribute(&text).map(|attribute| Literal { place, text, attribute, is_wide }));
        address = end;
    }
}
