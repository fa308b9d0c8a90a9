//! One spelling for text that looks the same and can be encoded in several ways.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, char::decompose_compatible, is_nfc};

/// Text in Unicode's form NFC, where `é` is one character and never `e` with a combining accent.
pub fn composed<'a>(text: impl Into<Cow<'a, str>>) -> Cow<'a, str> {
    let text = text.into();
    if text.is_ascii() || is_nfc(&text) { text } else { text.nfc().collect::<String>().into() }
}

/// Composed text with the full-width and half-width forms of East Asian keyboards at their usual width.
///
/// Form NFKC would do that too, but it also turns `10²` into `102`.
pub fn usual_width(text: &str) -> Cow<'_, str> {
    let is_width_variant = |character| matches!(character, '\u{3000}' | '\u{ff00}'..='\u{ffef}');
    if !text.contains(is_width_variant) {
        return composed(text);
    }
    let mut usual = String::with_capacity(text.len());
    for character in text.chars() {
        if is_width_variant(character) {
            decompose_compatible(character, |part| usual.push(part));
        } else {
            usual.push(character);
        }
    }
    composed(usual)
}

/// The letters and digits of a name in lower case, so that `First seen` and `first_seen` compare equal.
pub fn fold(name: &str) -> String {
    usual_width(name).chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// What the spellings of one family's or task's name have in common: letter case, the width of East Asian
/// keyboards' letters and a closing full stop make no difference.
pub fn key(name: &str) -> String {
    usual_width(name.trim().trim_end_matches('.')).to_lowercase()
}
