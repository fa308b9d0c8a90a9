//! The root of the metadata, and its heaps (ECMA-335 II.24.2).

use crate::bytecode::{
    cursor::Cursor,
    text::{LONGEST_LITERAL, utf8, utf16},
};

/// With its terminator.
const LONGEST_STREAM_NAME: u8 = 32;

pub(super) struct Streams<'a> {
    /// Such as `v4.0.30319`.
    pub runtime: String,
    pub tables: &'a [u8],
    /// Whether every index takes four bytes, whatever the counts.
    pub is_wide: bool,
    strings: &'a [u8],
    blobs: &'a [u8],
    user_strings: &'a [u8],
}

impl<'a> Streams<'a> {
    pub fn parse(metadata: &'a [u8]) -> Option<Self> {
        let mut cursor = Cursor(metadata.strip_prefix(b"BSJB")?);
        let length = cursor.skip(8)?.u32()?;
        let runtime = utf8(cursor.take(u64::from(length).next_multiple_of(4))?);
        let (_flags, count) = (cursor.u16()?, cursor.u16()?);
        let streams: Vec<_> = (0..count).map_while(|_| stream(&mut cursor, metadata)).collect();

        let is_tables = |name: &[u8]| matches!(name, b"#~" | b"#-");
        let first_tables = streams.iter().find(|(name, _)| is_tables(name))?;
        let is_editable = first_tables.0 == b"#-" || streams.iter().any(|(name, _)| name == b"#Schema");
        // Obfuscators add decoys. The runtime takes the first stream of a name, in any case, from metadata in the
        // edit-and-continue form, and otherwise the last.
        let find = |wanted: &[u8]| {
            let found = if is_editable {
                streams.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted))
            } else {
                streams.iter().rfind(|(name, _)| *name == wanted)
            };
            found.map(|&(_, bytes)| bytes)
        };
        Some(Self {
            runtime,
            tables: find(first_tables.0)?,
            is_wide: is_editable && find(b"#JTD").is_some(),
            strings: find(b"#Strings").unwrap_or_default(),
            blobs: find(b"#Blob").unwrap_or_default(),
            user_strings: find(b"#US").unwrap_or_default(),
        })
    }

    /// Empty if it is outside the heap.
    pub fn name(&self, offset: u32) -> String {
        utf8(Cursor::at(self.strings, offset).0)
    }

    pub fn blob(&self, offset: u32) -> Option<&'a [u8]> {
        blob(&mut Cursor::at(self.blobs, offset))
    }

    pub fn literal(&self, offset: u32) -> Option<String> {
        Some(utf16(blob(&mut Cursor::at(self.user_strings, offset))?, LONGEST_LITERAL))
    }

    /// The offsets of the literals, up to any junk. Each has an odd size, as a flag follows its text.
    pub fn literals(&self) -> impl Iterator<Item = u32> {
        let mut cursor = Cursor(self.user_strings);
        let entries = std::iter::from_fn(move || {
            let offset = self.user_strings.len() - cursor.0.len();
            Some((offset as u32, blob(&mut cursor)?.len()))
        });
        entries.filter(|&(_, size)| size > 0).map_while(|(offset, size)| (size % 2 == 1).then_some(offset))
    }
}

/// Takes a stream's header, and gives its name and its bytes.
fn stream<'a>(cursor: &mut Cursor<'a>, metadata: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let (offset, size) = (cursor.u32()?, cursor.u32()?);
    let length = memchr::memchr(0, cursor.clipped(LONGEST_STREAM_NAME))?;
    let name = &cursor.take((length as u64 + 1).next_multiple_of(4))?[..length];
    Some((name, Cursor::at(metadata, offset).clipped(size)))
}

fn blob<'a>(cursor: &mut Cursor<'a>) -> Option<&'a [u8]> {
    cursor.compressed().and_then(|size| cursor.take(size))
}
