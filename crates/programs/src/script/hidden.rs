//! The strings that a script holds only encoded or in pieces.

mod joined;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use stemma_evidence::{Hidden, Hiding, platform::Language};

use super::{
    encoded::{Blob, text_of},
    lexer::Token,
};

/// Shorter text comes out of names and numbers by chance.
const SHORTEST_DECODED: usize = 8;
/// Longer text is a file, and no string.
const LONGEST: usize = 2000;
/// The quotes and the prefix of a literal, which its token's text lacks.
const QUOTING: usize = 4;

/// The hidden strings of a script in the order of the text, without those that it also holds plainly.
pub(super) fn strings(text: &str, tokens: &[Token], blobs: &[Blob], language: Language) -> Vec<Hidden> {
    let parts = blobs.iter().flat_map(Blob::parts).filter(|part| is_in_code(tokens, part.span().start));
    let mut found = parts.filter_map(|part| decoded(&part)).collect_vec();
    let encoded: FxHashSet<u64> = found.iter().map(|hidden| hidden.address).collect();
    // The pieces of an encoded string are reported as what they decode to.
    found.extend(
        joined::Joiner::new(text, tokens, language).all().into_iter().filter(|it| !encoded.contains(&(it.address + 1))),
    );
    found.extend(tokens.iter().filter_map(reversed));
    if !found.is_empty() {
        let plain: FxHashSet<&str> = tokens.iter().map(|token| token.text.trim()).collect();
        found.retain(|hidden| !plain.contains(&*hidden.text));
        found.sort_by_key(|hidden| hidden.address);
    }
    found
}

/// Whether an offset lies in a token, and so in no comment.
fn is_in_code(tokens: &[Token], offset: usize) -> bool {
    let before = &tokens[..tokens.partition_point(|token| token.offset <= offset)];
    before.last().is_some_and(|token| offset < token.offset + token.text.len() + QUOTING)
}

fn decoded(blob: &Blob) -> Option<Hidden> {
    // A number takes up to ten bytes to write, as in `[char]104+`.
    if !(SHORTEST_DECODED..10 * LONGEST).contains(&blob.span().len()) {
        return None;
    }
    let readable = blob.readings().filter_map(|reading| {
        let text = text_of(&reading.bytes).filter(|text| is_readable(text.trim()))?;
        Some(Hidden { text: text.trim().to_owned(), how: reading.hiding, address: blob.span().start as u64 })
    });
    // Words read backwards still look like words, so only a URL tells that they are.
    let is_sure = |hidden: &Hidden| hidden.text.contains("://");
    let (sure, others): (Vec<_>, Vec<_>) = readable.partition(is_sure);
    sure.into_iter().chain(others.into_iter().filter(|hidden| !hidden.how.contains(&Hiding::Reversed))).next()
}

/// A literal that is a URL from its end.
fn reversed(token: &Token) -> Option<Hidden> {
    let is_url = token.text.len() <= LONGEST && ["//:ptth", "//:sptth"].iter().any(|end| token.text.ends_with(end));
    is_url.then(|| Hidden {
        text: token.text.chars().rev().collect(),
        how: vec![Hiding::Reversed],
        address: token.offset as u64,
    })
}

/// Whether decoded text was meant as text: it has a word or is an address, and is no table of characters.
fn is_readable(text: &str) -> bool {
    let bytes = text.as_bytes();
    let is_usual = |byte: &&u8| byte.is_ascii_alphanumeric() || b" ./:\\-_".contains(byte);
    let is_word = |word: &[u8]| word.len() >= 3 && word.iter().any(|letter| b"aeiouy".contains(letter));
    let is_address = text.split(':').next().is_some_and(|host| host.parse::<std::net::Ipv4Addr>().is_ok());
    (SHORTEST_DECODED..=LONGEST).contains(&text.len())
        && text.is_ascii()
        && 4 * bytes.iter().filter(is_usual).count() >= 3 * text.len()
        && (is_address || bytes.split(|byte| !byte.is_ascii_lowercase()).any(is_word) && !is_table(text))
}

/// Whether the characters of a text mostly rise, or follow each other closely, as in an alphabet.
fn is_table(text: &str) -> bool {
    let pairs = || text.bytes().tuple_windows::<(u8, u8)>();
    let close = pairs().filter(|(one, next)| one.abs_diff(*next) <= 2).count();
    2 * close >= text.len() || 4 * pairs().filter(|(one, next)| one < next).count() > 3 * text.len()
}
