//! Scripts that hold encoded code.

mod appended;
mod compiled;
mod loader;
mod obfuscator;
mod payload;
mod quoted;

use std::borrow::Cow;

use stemma_programs::{
    encoded::{Content, text_of},
    mismarked_script, python,
};

use crate::{Opened, Room};

/// From this size, it costs less to ask whether a file is a script than to search it.
const LARGE: usize = 1 << 20;
/// How many bytes tell text from other files.
const TELLING_BYTES: usize = 64;

pub fn open<'a>(bytes: &'a [u8], room: &mut Room) -> Option<Opened<'a>> {
    if let Some(opened) = appended::open(bytes, room) {
        return Some(opened);
    }
    if python::magic(bytes).is_some() {
        return compiled::open(bytes, room);
    }
    let text = source(bytes)?;
    if text.len() >= LARGE && !loader::may_be_script(&text) {
        return None;
    }
    obfuscator::open(&text, room).or_else(|| loader::open(&text, room)).or_else(|| quoted::open(&text, room))
}

/// The bytes of a file that may be a script, with UTF-16 turned into UTF-8.
pub(crate) fn source(bytes: &[u8]) -> Option<Cow<'_, [u8]>> {
    let start = &bytes[..bytes.len().min(TELLING_BYTES)];
    if Content::of(bytes) != Content::Unknown {
        return None;
    }
    if !start.contains(&0) {
        return Some(bytes.into());
    }
    // Most files with zeros are no text, and their start shows that.
    let decode = |bytes| text_of(bytes).or_else(|| mismarked_script(bytes));
    decode(start)?;
    Some(decode(bytes)?.into_bytes().into())
}
