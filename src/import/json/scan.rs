//! What can be learned from JSON, or mended in it, without parsing it.

use std::{borrow::Cow, iter};

use memchr::memmem;

/// The bytes that are outside strings, with their offsets. The text need not be well formed.
fn unquoted(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut bytes, mut is_quoted) = (text.bytes().enumerate(), false);
    iter::from_fn(move || {
        loop {
            match bytes.next()? {
                (_, b'\\') => _ = bytes.next(),
                (_, b'"') => is_quoted = !is_quoted,
                found if !is_quoted => return Some(found),
                _ => {}
            }
        }
    })
}

/// The deepest nesting.
pub(super) fn depth(text: &str) -> usize {
    let depths = unquoted(text).scan(0_usize, |depth, (_, byte)| {
        match byte {
            b'{' | b'[' => *depth += 1,
            b'}' | b']' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

/// Puts `null` for the numbers that Python writes and JSON does not allow.
pub(super) fn without_non_finite(text: &str) -> Cow<'_, str> {
    const WORDS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];
    if WORDS.iter().all(|word| memmem::find(text.as_bytes(), word.as_bytes()).is_none()) {
        return text.into();
    }
    let (mut mended, mut copied) = (String::new(), 0);
    for (offset, _) in unquoted(text).filter(|(_, byte)| matches!(byte, b'N' | b'I' | b'-')) {
        if let Some(word) = WORDS.iter().find(|word| offset >= copied && text[offset..].starts_with(**word)) {
            mended.extend([&text[copied..offset], "null"]);
            copied = offset + word.len();
        }
    }
    if copied == 0 { text.into() } else { (mended + &text[copied..]).into() }
}
