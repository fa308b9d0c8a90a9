//! The values of numbers, escapes and regular expressions.

use std::borrow::Cow;

use super::cursor::{Cursor, is_line_end, is_word};

constants! { u32: BACKSPACE = 0x08, VERTICAL_TAB = 0x0b, FORM_FEED = 0x0c }

/// Takes a number, and gives it in decimal. What only starts like one stays as it is, in lower case.
pub(super) fn number(cursor: &mut Cursor) -> String {
    let start = cursor.at;
    let is_digit = |letter: char| letter.is_ascii_digit() || letter == '_';
    let radix = match cursor.rest().as_bytes() {
        [b'0', b'x' | b'X', ..] | [b'&', b'h' | b'H', ..] => 16,
        [b'0', b'o' | b'O', ..] => 8,
        [b'0', b'b' | b'B', ..] => 2,
        _ => 10,
    };
    if radix != 10 {
        cursor.at += 2;
        let digits = cursor.take_while(|letter| letter.is_ascii_hexdigit() || letter == '_').replace('_', "");
        let value = u64::from_str_radix(&digits, radix);
        return value.map_or_else(|_| cursor.since(start).to_ascii_lowercase(), |value| value.to_string());
    }
    cursor.take_while(is_digit);
    // Two dots are a range in PowerShell.
    if !cursor.rest().starts_with("..") && cursor.eat(".") {
        cursor.take_while(is_digit);
    }
    if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = cursor.rest().as_bytes() {
        cursor.at += 2;
        cursor.take_while(is_digit);
    }
    let written = cursor.since(start).replace('_', "");
    match (written.parse::<u64>(), written.parse::<f64>()) {
        (Ok(value), _) => value.to_string(),
        (_, Ok(value)) if value.is_finite() => value.to_string(),
        _ => written.to_ascii_lowercase(),
    }
}

/// Takes what follows the `mark` that starts an escape, and adds what it stands for to `value`.
pub(super) fn unescape(cursor: &mut Cursor, mark: char, value: &mut String) {
    let is_backslash = mark == '\\';
    if is_backslash && let Some(code) = digits(cursor, 8, 3) {
        return value.extend(char::from_u32(code));
    }
    let Some(letter) = cursor.take() else { return };
    let code = match letter {
        '\n' if is_backslash => return,
        'n' => return value.push('\n'),
        'r' => return value.push('\r'),
        't' => return value.push('\t'),
        'b' => Some(BACKSPACE),
        'f' => Some(FORM_FEED),
        'v' => Some(VERTICAL_TAB),
        '0' => Some(0),
        'x' if is_backslash => digits(cursor, 16, 2),
        'U' if is_backslash => digits(cursor, 16, 8),
        'u' if cursor.eat("{") => digits(cursor, 16, 6).filter(|_| cursor.eat("}")),
        'u' if is_backslash => digits(cursor, 16, 4).map(|high| {
            // A character beyond 16 bits is written as two surrogates.
            let is_pair = (0xd800..0xdc00).contains(&high) && cursor.eat("\\u");
            if is_pair { 0x10000 + ((high & 0x3ff) << 10 | digits(cursor, 16, 4).unwrap_or(0) & 0x3ff) } else { high }
        }),
        _ => None,
    };
    value.push(code.map_or(letter, |code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)));
}

fn digits(cursor: &mut Cursor, radix: u32, most: usize) -> Option<u32> {
    let start = cursor.at;
    cursor.at += cursor.rest().chars().take(most).take_while(|letter| letter.is_digit(radix)).count();
    u32::from_str_radix(cursor.since(start), radix).ok()
}

/// Takes a regular expression of JavaScript after its first slash, and gives it without slashes and flags.
pub(super) fn regex<'a>(cursor: &mut Cursor<'a>) -> Cow<'a, str> {
    let (start, mut is_in_class) = (cursor.at, false);
    while let Some(letter) = cursor.peek().filter(|&letter| !is_line_end(letter) && (letter != '/' || is_in_class)) {
        cursor.take();
        match letter {
            '\\' => _ = cursor.take(),
            '[' | ']' => is_in_class = letter == '[',
            _ => {}
        }
    }
    let pattern = cursor.since(start);
    cursor.eat("/");
    cursor.take_while(is_word);
    pattern.into()
}
