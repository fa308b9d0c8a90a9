//! Tells kinds of archive apart by their first bytes.

use super::{stream::Compression, tar};
use crate::import::ReadError;

/// A kind of archive that Stemma opens.
pub(super) enum Format {
    Zip,
    SevenZip,
    Rar,
    Tar,
    Stream(Compression),
}

impl Format {
    pub(super) fn of(bytes: &[u8]) -> Option<Self> {
        match bytes {
            // A tar starts with a file's name, which may look like any magic number.
            _ if tar::starts_with_header(bytes) => Some(Self::Tar),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            [b'7', b'z', 0xbc, 0xaf, 0x27, 0x1c, ..] => Some(Self::SevenZip),
            _ if stemma_layers::rar::is_rar(bytes) => Some(Self::Rar),
            [0x1f, 0x8b, ..] => Some(Self::Stream(Compression::Gzip)),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Stream(Compression::Xz)),
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, 0x59, ..]
            | [b'B', b'Z', b'h', b'1'..=b'9', 0x17, 0x72, 0x45, ..] => Some(Self::Stream(Compression::Bzip2)),
            _ => None,
        }
    }
}

/// Archives that Stemma does not open: an offset, the magic number there, and what to call the file.
const UNSUPPORTED: &[(usize, &[u8], &str)] = &[
    (0, b"\x28\xb5\x2f\xfd", "a Zstandard file"),
    (0, b"\x04\x22\x4d\x18", "an LZ4 file"),
    (0, b"LZIP\x01", "an lzip file"),
    (0, b"\x5d\0\0", "an LZMA file"),
    (0, b"\x1f\x9d", "a Unix compress file"),
    (0, b"MSWIM\0\0\0", "a WIM image"),
    (0, b"PK\x07\x08", "a part of a split zip"),
    (0, b"!<arch>\n", "an ar archive, such as a Debian package or a static library"),
    (0, b"\xed\xab\xee\xdb", "an RPM package"),
    (0, b"xar!\0", "a xar archive"),
    (0, b"\x60\xea", "an ARJ archive"),
    (7, b"**ACE**", "an ACE archive"),
];

fn unsupported(bytes: &[u8]) -> Option<&'static str> {
    let has = |offset: usize, magic| bytes.get(offset..).is_some_and(|rest| rest.starts_with(magic));
    UNSUPPORTED.iter().find(|(offset, magic, _)| has(*offset, magic)).map(|(.., name)| *name)
}

/// Whether the bytes start an archive, be it one that Stemma opens or not.
pub(in crate::import) fn is_archive(bytes: &[u8]) -> bool {
    Format::of(bytes).is_some() || unsupported(bytes).is_some()
}

/// Refuses an archive that Stemma does not open, by the name of its format.
pub(in crate::import) fn refuse_unsupported(bytes: &[u8]) -> Result<(), ReadError> {
    let Some(name) = unsupported(bytes) else { return Ok(()) };
    Err(ReadError::Unusable(format!("this is {name}, which Stemma does not open; unpack it, or use zip, 7z or tar")))
}
