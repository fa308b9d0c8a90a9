//! Scripts whose bytes an ordinary decoder reads otherwise than their interpreter does.

use std::borrow::Cow;

use itertools::Itertools;

/// How many bytes tell the encoding.
const TELLING_BYTES: usize = 512;

/// The text of a file that may be a script in UTF-16 without a byte-order mark, or one of single bytes behind such a
/// mark. Batch files use the second to turn into Chinese in an editor: cmd.exe takes the mark for a failed command.
pub fn mismarked(bytes: &[u8]) -> Option<String> {
    if let [0xff, 0xfe, rest @ ..] | [0xfe, 0xff, rest @ ..] = bytes {
        let start = rest.iter().position(|byte| !matches!(byte, 0 | b'&'))?;
        let is_narrow = !rest[start..].iter().take(TELLING_BYTES).contains(&0);
        return is_narrow.then(|| String::from_utf8_lossy(&rest[start..]).into_owned());
    }
    let units = bytes.as_chunks::<2>().0;
    let opening = &units[..units.len().min(TELLING_BYTES / 2)];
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
