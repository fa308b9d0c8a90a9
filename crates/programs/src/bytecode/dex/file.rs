//! The header of a DEX file, and the names that its tables of identifiers lead to.

use crate::bytecode::{
    cursor::Cursor,
    text::{LONGEST_LITERAL, LONGEST_NAME, modified_utf8, shortened, terminated},
};

// The places in the header of each table's count, which its offset follows.
constants! { u32: STRINGS = 0x38, TYPES = 0x40, FIELDS = 0x50, METHODS = 0x58, CLASSES = 0x60 }
/// The place of the name in a `field_id_item` or `method_id_item`, which starts with its class.
const MEMBER_NAME: u32 = 4;

pub(super) struct Dex<'a> {
    bytes: &'a [u8],
    pub version: u16,
    strings: &'a [[u8; 4]],
    types: &'a [[u8; 4]],
    fields: &'a [[u8; 8]],
    methods: &'a [[u8; 8]],
    pub classes: &'a [[u8; 32]],
}

impl<'a> Dex<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let digits = bytes.strip_prefix(b"dex\n")?.get(..3)?;
        Some(Self {
            bytes,
            version: str::from_utf8(digits).ok()?.parse().ok()?,
            strings: table(bytes, STRINGS)?,
            types: table(bytes, TYPES)?,
            fields: table(bytes, FIELDS)?,
            methods: table(bytes, METHODS)?,
            classes: table(bytes, CLASSES)?,
        })
    }

    /// An offset of 0 stands for an item that is absent.
    pub fn at(&self, offset: u32) -> Option<Cursor<'a>> {
        (offset != 0).then(|| Cursor::at(self.bytes, offset))
    }

    fn string(&self, index: u32, longest: usize) -> Option<String> {
        let mut data = self.at(u32::from_le_bytes(*self.strings.get(index as usize)?))?;
        let _units = data.leb128()?;
        Some(modified_utf8(terminated(data.0, longest), longest))
    }

    pub fn literal(&self, index: u32) -> Option<String> {
        self.string(index, LONGEST_LITERAL)
    }

    /// Turns `Ljava/lang/String;` into `java.lang.String`. An array keeps its brackets and letters, as in a class file.
    pub fn type_name(&self, index: u32) -> Option<String> {
        let descriptor = self.string(u32::from_le_bytes(*self.types.get(index as usize)?), LONGEST_NAME + 2)?;
        let name = descriptor.strip_prefix('L').map_or(&*descriptor, |name| name.strip_suffix(';').unwrap_or(name));
        Some(shortened(name.replace('/', "."), LONGEST_NAME))
    }

    fn member_name(&self, member: &[u8]) -> Option<String> {
        self.string(Cursor::at(member, MEMBER_NAME).u32()?, LONGEST_NAME)
    }

    pub fn field_name(&self, index: u32) -> Option<String> {
        self.member_name(self.fields.get(index as usize)?)
    }

    pub fn method_name(&self, index: u32) -> Option<String> {
        self.member_name(self.methods.get(index as usize)?)
    }

    /// As `Qualified.Class.method`.
    pub fn method(&self, index: u32) -> Option<String> {
        let method = self.methods.get(index as usize)?;
        Some(format!("{}.{}", self.type_name(Cursor(method).u16()?.into())?, self.member_name(method)?))
    }
}

/// As many of a table's entries as the file has.
fn table<const SIZE: usize>(bytes: &[u8], place: u32) -> Option<&[[u8; SIZE]]> {
    let mut header = Cursor::at(bytes, place);
    let (count, offset) = (header.u32()?, header.u32()?);
    Some(Cursor::at(bytes, offset).clipped(u64::from(count) * SIZE as u64).as_chunks().0)
}
