//! Scripts whose bytes an ordinary decoder reads otherwise than their interpreter does.

use std::borrow::Cow;

use itertools::Itertools;

/// How many bytes tell the encoding.
const TELLING_BYTES: usize = 4096;
/// Text of single bytes has at most one stray zero in so many.
const BYTES_PER_ZERO: usize = 50;

/// The text of a file that may be a script, though it has a false byte-order mark, lacks one, or holds stray zeros.
pub fn mismarked(bytes: &[u8]) -> Option<String> {
    // A batch file with this mark is Chinese in an editor, while cmd.exe takes the mark for a command that fails.
    if let [0xff, 0xfe, rest @ ..] | [0xfe, 0xff, rest @ ..] = bytes {
        return narrow(&rest[rest.iter().position(|byte| !matches!(byte, 0 | b'&'))?..]);
    }
    memchr::memchr(0, opening(bytes))?;
    narrow(bytes).or_else(|| wide(bytes))
}

fn opening(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(TELLING_BYTES)]
}

/// Text of single bytes, without its zeros, which shells pass over.
fn narrow(bytes: &[u8]) -> Option<String> {
    let zeros = memchr::memchr_iter(0, opening(bytes)).count();
    (zeros * BYTES_PER_ZERO <= opening(bytes).len()).then(|| String::from_utf8_lossy(bytes).replace('\0', ""))
}

/// UTF-16, in the byte order in which most of its start is ASCII.
fn wide(bytes: &[u8]) -> Option<String> {
    let units = bytes.as_chunks::<2>().0;
    let opening = opening(bytes).as_chunks::<2>().0;
    let is_mostly_ascii = |decode: &fn([u8; 2]) -> u16| {
        2 * opening.iter().filter(|unit| (1..0x80).contains(&decode(**unit))).count() > opening.len()
    };
    let decode = [u16::from_le_bytes, u16::from_be_bytes].into_iter().find(is_mostly_ascii)?;
    Some(String::from_utf16_lossy(&units.iter().copied().map(decode).collect_vec()))
}

/// The text with a line feed for each carriage return that ends a line alone. Offsets stay the same.
pub(super) fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if text.match_indices('\r').all(|(at, _)| text[at..].starts_with("\r\n")) {
        return text.into();
    }
    text.split("\r\n").map(|part| part.replace('\r', "\n")).join("\r\n").into()
}
