//! Keeps names from hostile files as text, wherever they are written.

use std::{borrow::Cow, fmt::Write};

/// Control characters drive terminals and are illegal in XML; the others reorder or break the text around them.
fn is_active(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

fn escape_where(text: &str, needs_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&needs_escape) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if needs_escape(character) {
            write!(escaped, "\\u{:04x}", u32::from(character)).expect("writing to a string cannot fail");
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

/// One line of text with its control characters spelt out, as in `\u001b`.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape_where(text, is_active)
}

/// The same JSON value, with the control characters that JSON allows in strings escaped too.
pub fn printable_json(json: &str) -> Cow<'_, str> {
    escape_where(json, |character| character != '\n' && is_active(character))
}

/// Text for XML or HTML, as content or as a quoted attribute.
pub fn markup(text: &str) -> String {
    html_escape::encode_quoted_attribute(&printable(text)).into_owned()
}

/// A CSV cell that a spreadsheet will not take for a formula.
pub fn cell(text: &str) -> Cow<'_, str> {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { Cow::Owned(format!("'{text}")) } else { text }
}

/// A count with the word that fits it, such as "1 sample" or "2 families".
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
