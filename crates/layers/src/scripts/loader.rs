//! A script with programs in its blobs.

use std::ops::Range;

use stemma_evidence::Wrapping;
use stemma_programs::{
    encoded::{self, Blob},
    only_decodes, script_language,
};

use super::payload::{self, Payload, SMALLEST_FILE};
use crate::{Opened, Room, Stub};

/// The fewest bytes in which a blob can spell a command.
pub(super) const SHORTEST_BLOB: usize = 16;
/// How long a script can be that holds a short command and does nothing else.
const BYTES_PER_COMMAND_BYTE: usize = 2;
const SHORTEST_LOADER: usize = 100;

pub(super) fn open(script: &[u8], room: &mut Room) -> Option<Opened<'static>> {
    let mut opened = Opened::new(Wrapping::Loader);
    let (mut spans, mut line) = (Vec::<Range<usize>>::new(), 1);
    let mut counted = 0;
    'blobs: for blob in encoded::blobs(script) {
        if spans.last().is_some_and(|taken| blob.span().start < taken.end) {
            continue;
        }
        for (blob, payload) in payloads(blob, script.len(), room) {
            if let Err(error) = room.count_file() {
                opened.unread = Some(error);
                break 'blobs;
            }
            line += memchr::memchr_iter(b'\n', &script[counted..blob.span().start]).count();
            counted = blob.span().start;
            opened.members.push(payload.named(format!("line {line}")));
            spans.extend(blob.spans());
        }
    }
    opened.members.first()?;
    opened.stub = stub(script, &spans)?;
    Some(opened)
}

/// The program in a blob, or else those in its parts.
fn payloads<'a>(blob: Blob<'a>, script_length: usize, room: &mut Room) -> Vec<(Blob<'a>, Payload)> {
    let mut read = |blob: Blob<'a>| {
        // Within a longer script, a command of a few words is only a decoded string.
        let length = blob.span().len();
        let may_be_short = length >= SHORTEST_BLOB
            && script_length <= length * BYTES_PER_COMMAND_BYTE + SHORTEST_LOADER
            || blob.is_powershell_command();
        let payload = (may_be_short || length >= SMALLEST_FILE).then(|| payload::of_blob(&blob, room))??;
        (may_be_short || !payload.is_short()).then_some((blob, payload))
    };
    let (trimmed, parts) = (blob.trimmed(), blob.parts());
    if are_unlike(&parts)
        && let Some(each) = parts.iter().cloned().map(&mut read).collect()
    {
        return each;
    }
    match [blob].into_iter().chain(trimmed).find_map(&mut read) {
        Some(whole) => vec![whole],
        None if parts.len() > 1 => parts.into_iter().filter_map(read).collect(),
        None => Vec::new(),
    }
}

/// Whether some parts are more likely files of their own than pieces of one, which are cut to one length.
fn are_unlike(parts: &[Blob]) -> bool {
    const SMALLEST_PART: usize = 256;
    const DIGITS_IN_GROUP: usize = 4;
    let [first, second, ..] = parts else { return false };
    first.size().abs_diff(second.size()) > DIGITS_IN_GROUP && parts.iter().all(|part| part.size() >= SMALLEST_PART)
}

/// A script with some spans blanked, or `None` if it is no script.
pub(super) fn stub(script: &[u8], spans: &[Range<usize>]) -> Option<Stub> {
    let mut rest = script.to_vec();
    for span in spans {
        rest[span.clone()].fill(b' ');
    }
    let text = String::from_utf8_lossy(&rest);
    let language = script_language(&text)?;
    let is_loader = only_decodes(&text, language, spans.iter().map(Range::len).sum());
    Some(if is_loader { Stub::Loader(rest) } else { Stub::Program(rest) })
}

/// Whether the start of a long text is a script's, or is filled by a blob after which a script's code may come.
pub(super) fn may_be_script(text: &[u8]) -> bool {
    const OPENING: usize = 64 << 10;
    let opening = &text[..text.len().min(OPENING)];
    script_language(&String::from_utf8_lossy(opening)).is_some()
        || encoded::blobs(opening).iter().any(|blob| 2 * blob.span().len() >= opening.len())
}
