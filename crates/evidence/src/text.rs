//! Puts names and counts into words. A name from a hostile file stays text, wherever it is written.

use std::{borrow::Cow, fmt::Write};

use itertools::Itertools;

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

/// Up to `most` items with commas between, and how many more there are.
pub fn few(mut items: Vec<String>, most: usize) -> String {
    let more = items.drain(most.min(items.len())..).count();
    if more == 0 { items.join(", ") } else { format!("{} and {more} more", items.join(", ")) }
}

/// At most `most` characters of one line. The middle goes, as names of related things differ at either end.
pub fn shorten(text: &str, most: usize) -> String {
    let text = printable(text);
    let length = text.chars().count();
    if length <= most {
        return text.into_owned();
    }
    let (head, tail) = (most / 2, (most - 1) / 2);
    text.chars().take(head).chain(['…']).chain(text.chars().skip(length - tail)).collect()
}

/// Shortens each name. Those that would then look the same keep the stretch in which they differ.
pub fn shorten_apart<'a>(names: impl IntoIterator<Item = &'a str>, most: usize) -> Vec<String> {
    let names = names.into_iter().collect_vec();
    let mut short = names.iter().map(|name| shorten(name, most)).collect_vec();
    let alike = (0..names.len()).into_group_map_by(|&index| short[index].clone()).into_values();
    for group in alike.filter(|group| !group.iter().map(|&index| names[index]).all_equal()) {
        let sorted = group.iter().map(|&index| names[index]).sorted().dedup().collect_vec();
        for index in group {
            let at = sorted.partition_point(|other| *other < names[index]);
            let shared = |other: &&str| other.chars().zip(names[index].chars()).take_while(|(a, b)| a == b).count();
            let split = [at.wrapping_sub(1), at + 1].iter().filter_map(|&at| sorted.get(at)).map(shared).max();
            let start = split.unwrap_or(0).saturating_sub(most / 2);
            let stretch: String = names[index].chars().skip(start).take(most.saturating_sub(2)).collect();
            short[index] = format!("{}{}…", if start > 0 { "…" } else { "" }, printable(&stretch));
        }
    }
    short
}

/// Each name with any hash in it cut to its first 12 digits, or to as many as tell it from the other hashes.
pub fn abbreviate_hashes<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    const FEWEST_DIGITS: usize = 12;
    let names = names.into_iter().collect_vec();
    let hashes = names.iter().flat_map(|name| hashes_in(name)).map(|(_, hash)| hash).sorted().dedup().collect_vec();
    let digits_needed = |hash: &str| {
        let at = hashes.partition_point(|other| *other < hash);
        let neighbours = [at.wrapping_sub(1), at + 1].into_iter().filter_map(|at| hashes.get(at));
        let shared = neighbours.map(|other| other.bytes().zip(hash.bytes()).take_while(|(a, b)| a == b).count());
        (shared.max().unwrap_or(0) + 1).clamp(FEWEST_DIGITS, hash.len())
    };
    let abbreviate = |name: &str| {
        let (mut short, mut copied) = (String::new(), 0);
        for (start, hash) in hashes_in(name) {
            short.push_str(&name[copied..start + digits_needed(hash)]);
            copied = start + hash.len();
        }
        short + &name[copied..]
    };
    names.iter().copied().map(abbreviate).collect()
}

/// Each run of hex digits that is at least as long as an MD5, with its offset.
fn hashes_in(name: &str) -> Vec<(usize, &str)> {
    const MD5_DIGITS: usize = 32;
    let (mut hashes, mut start) = (Vec::new(), 0);
    for run in name.as_bytes().chunk_by(|a, b| a.is_ascii_hexdigit() == b.is_ascii_hexdigit()) {
        if run.len() >= MD5_DIGITS && run[0].is_ascii_hexdigit() {
            hashes.push((start, &name[start..start + run.len()]));
        }
        start += run.len();
    }
    hashes
}

/// The names of files for the rows of a list: one line of at most `most` characters each, and no two alike.
pub fn short_names<'a>(names: impl IntoIterator<Item = &'a str>, most: usize) -> Vec<String> {
    shorten_apart(abbreviate_hashes(names).iter().map(String::as_str), most)
}
