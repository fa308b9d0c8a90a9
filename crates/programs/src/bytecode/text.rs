//! Decodes names and literals, cut to a length, and keeps one copy of each.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Operand, budget::Budget};

/// In bytes of UTF-8.
pub(super) const LONGEST_NAME: usize = 256;
/// In bytes of UTF-8.
pub(super) const LONGEST_LITERAL: usize = 4096;

pub(super) fn shortened(mut text: String, longest: usize) -> String {
    text.truncate(text.floor_char_boundary(longest));
    text.shrink_to_fit();
    text
}

/// The bytes before the first zero, of which no more are searched than text of `longest` bytes can need.
pub(super) fn terminated(bytes: &[u8], longest: usize) -> &[u8] {
    let bytes = bytes.get(..2 * longest).unwrap_or(bytes);
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}

/// A name in UTF-8, which ends at a zero if it has one.
pub(super) fn utf8(bytes: &[u8]) -> String {
    shortened(String::from_utf8_lossy(terminated(bytes, LONGEST_NAME)).into_owned(), LONGEST_NAME)
}

/// Little-endian. An odd last byte is ignored.
pub(super) fn utf16(bytes: &[u8], longest: usize) -> String {
    from_units(bytes.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit)), longest)
}

/// Java's modified UTF-8, which encodes each unit of UTF-16 by itself, and zero in two bytes.
pub(super) fn modified_utf8(bytes: &[u8], longest: usize) -> String {
    if let Some(ascii) = str::from_utf8(bytes.get(..longest).unwrap_or(bytes)).ok().filter(|text| text.is_ascii()) {
        return ascii.to_owned();
    }
    let mut bytes = bytes.iter().map(|&byte| u16::from(byte));
    let units = std::iter::from_fn(|| {
        Some(match bytes.next()? {
            first @ 0x00..=0x7f => first,
            first @ 0xc0..=0xdf => (first & 0x1f) << 6 | bytes.next()? & 0x3f,
            first @ 0xe0..=0xef => (first & 0x0f) << 12 | (bytes.next()? & 0x3f) << 6 | bytes.next()? & 0x3f,
            _ => char::REPLACEMENT_CHARACTER as u16,
        })
    });
    from_units(units, longest)
}

fn from_units(units: impl Iterator<Item = u16>, longest: usize) -> String {
    let characters = char::decode_utf16(units.take(longest)).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER));
    shortened(characters.collect(), longest)
}

/// The literals and names of a file by their index in it, so that each is decoded and paid for once.
pub(super) struct Operands<'a> {
    budget: &'a Budget,
    literals: FxHashMap<u32, Rc<str>>,
    names: FxHashMap<u32, Rc<str>>,
    distinct: FxHashSet<Rc<str>>,
    /// Each distinct literal and constant.
    pub strings: Vec<String>,
}

impl<'a> Operands<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        let (literals, names, distinct, strings) = Default::default();
        Self { budget, literals, names, distinct, strings }
    }

    pub fn literal(&mut self, index: u32, decode: impl FnOnce() -> Option<String>) -> Operand {
        if let Some(text) = self.literals.get(&index) {
            return Operand::Text(text.clone());
        }
        let Some(text) = self.constant(decode) else { return Operand::None };
        self.literals.insert(index, text.clone());
        Operand::Text(text)
    }

    /// Adds a string that has no index among the literals.
    pub fn constant(&mut self, decode: impl FnOnce() -> Option<String>) -> Option<Rc<str>> {
        let text = self.budget.entry(decode)?;
        let shared = Rc::<str>::from(text.as_str());
        if self.distinct.insert(shared.clone()) {
            self.strings.push(text);
        }
        Some(shared)
    }

    /// The qualified name of a method, a field or a type.
    pub fn name(&mut self, index: u32, find: impl FnOnce() -> Option<String>) -> Option<Rc<str>> {
        if let Some(name) = self.names.get(&index) {
            return Some(name.clone());
        }
        let name = Rc::<str>::from(self.budget.entry(find)?);
        self.names.insert(index, name.clone());
        Some(name)
    }

    pub fn callee(&mut self, index: u32, find: impl FnOnce() -> Option<String>) -> Operand {
        self.name(index, find).map_or(Operand::None, Operand::Method)
    }
}
