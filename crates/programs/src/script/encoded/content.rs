//! What decoded bytes are, by their start.

use crate::{is_executable, script::mismarked};

/// The fewest letters of a word. Random text has many shorter runs of one case.
const SHORTEST_WORD: usize = 4;
const LONGEST_WORD: usize = 20;
/// Text in a code page has at most one byte in so many beyond ASCII.
const BYTES_PER_ACCENT: usize = 10;

/// Zip, 7z, RAR, cabinets and compound files.
const ARCHIVES: [&[u8]; 5] =
    [b"PK\x03\x04", b"7z\xbc\xaf\x27\x1c", b"Rar!\x1a\x07", b"MSCF\0\0\0\0", b"\xd0\xcf\x11\xe0"];
const TAR_MAGIC_AT: usize = 257;

/// Images, sound, fonts, documents and WebAssembly, which ordinary scripts embed.
const DATA: [&[u8]; 17] = [
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"GIF8",
    b"RIFF",
    b"\0\0\x01\0",
    b"II*\0",
    b"MM\0*",
    b"OggS",
    b"ID3",
    b"wOFF",
    b"wOF2",
    b"OTTO",
    b"\0\x01\0\0\0",
    b"%PDF",
    b"\0asm",
    b"<svg",
    b"<?xml",
];

/// Whether a file is an image, a sound, a font, a document or the like.
pub fn is_media(start: &[u8]) -> bool {
    DATA.iter().any(|magic| start.starts_with(magic))
}

/// A kind of bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    /// A file that `read_executable` reads.
    Executable,
    /// A file of files.
    Archive,
    /// A stream with a header.
    Compressed(Compression),
    /// An image, a font, a key or the like.
    Data,
    /// Anything else, which may be text.
    Unknown,
}

/// A format of compressed streams.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the formats' own names")]
pub enum Compression {
    Gzip,
    Zlib,
    Bzip2,
    Xz,
}

impl Content {
    /// The kind of some bytes.
    pub fn of(bytes: &[u8]) -> Self {
        let starts_with = |magics: &[&[u8]]| magics.iter().any(|magic| bytes.starts_with(magic));
        match bytes {
            [0x1f, 0x8b, 8, ..] => Self::Compressed(Compression::Gzip),
            [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..] => Self::Compressed(Compression::Zlib),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Self::Compressed(Compression::Bzip2),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Self::Compressed(Compression::Xz),
            _ if is_executable(bytes) => Self::Executable,
            _ if starts_with(&ARCHIVES) => Self::Archive,
            _ if bytes.get(TAR_MAGIC_AT..).is_some_and(|rest| rest.starts_with(b"ustar")) => Self::Archive,
            _ if starts_with(&DATA) || is_key(bytes) => Self::Data,
            // A bitmap, a video, and JSON.
            [b'B', b'M', _, _, _, _, 0, 0, 0, 0, ..] | [0, 0, 0, _, b'f', b't', b'y', b'p', ..] | [b'{', b'"', ..] => {
                Self::Data
            }
            _ => Self::Unknown,
        }
    }
}

/// Whether bytes are a certificate, a signature or a key: in DER, or of SSH or OpenPGP.
fn is_key(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [0x30, 0x82, _, _, 0x02 | 0x06 | 0x30, ..]
            | [0x30, 0x81, _, 0x02 | 0x30, ..]
            | [0, 0, 0, _, b's', b's', b'h', ..]
            | [0x99, _, _, 4, ..]
            | [0x98, _, 4, ..]
            | [0xc6, 0xc0..=0xff, _, 4, ..]
    ) || bytes.starts_with(b"openssh-key")
        || bytes.starts_with(b"-----BEGIN")
}

/// Bytes as text, if they are that: in UTF-8, UTF-16 or a code page, and without control characters.
pub fn text_of(bytes: &[u8]) -> Option<String> {
    let is_control = |byte: &u8| matches!(byte, 1..=8 | 0x0e..=0x19 | 0x1c..=0x1f);
    let text = if bytes.iter().take(8).any(|&byte| byte == 0) {
        let unmarked = bytes.strip_prefix(b"\xff\xfe").or(bytes.strip_prefix(b"\xfe\xff")).unwrap_or(bytes);
        mismarked(unmarked).filter(|text| !text.contains(char::REPLACEMENT_CHARACTER))?
    } else if let Ok(text) = str::from_utf8(bytes) {
        text.to_owned()
    } else if bytes.iter().filter(|byte| !byte.is_ascii()).count() * BYTES_PER_ACCENT <= bytes.len() {
        bytes.iter().copied().map(char::from).collect()
    } else {
        return None;
    };
    (!text.bytes().any(|byte| byte == 0 || is_control(&byte))).then_some(text)
}

/// Whether words make up half of a text, as they do in names, paths, prose and code, and not in an encoding.
pub fn is_wordy(text: &[u8]) -> bool {
    let is_word = |letters: &&[u8]| (SHORTEST_WORD..=LONGEST_WORD).contains(&letters.len());
    let small = text.split(|byte| !byte.is_ascii_lowercase()).filter(is_word);
    let capitals = text.split(|byte| !byte.is_ascii_alphanumeric()).filter(is_word);
    let capitals = capitals.filter(|word| word.iter().all(u8::is_ascii_uppercase));
    2 * small.chain(capitals).map(<[u8]>::len).sum::<usize>() >= text.len()
}
