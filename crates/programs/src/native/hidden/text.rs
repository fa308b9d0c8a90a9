//! Tells text from bytes that only happen to print.

use itertools::Itertools;

/// The letters from the most to the least common, in three groups.
const COMMON: &[u8] = b"etaoinsrlc";
const USUAL: &[u8] = b"dmpuhfgbwy";
/// The signs that paths, URLs, commands and messages are full of.
const SEPARATORS: &[u8] = b" ./\\:-_";
const OTHER_SIGNS: &[u8] = b"%=,\"'()?&!\r\n";
/// Text reaches this [`score`] in all, and a quarter more than one for each character.
const LOWEST_SCORE: i32 = 9;
const FEWEST_DISTINCT: usize = 4;

pub fn is_text(byte: u8) -> bool {
    matches!(byte, b' '..=b'~' | b'\t' | b'\n' | b'\r')
}

/// The text at the start of some bytes.
pub struct Run {
    pub characters: Vec<u8>,
    /// The size of a character: 1, or 2 in UTF-16.
    pub width: usize,
    /// Whether a zero follows it.
    pub is_ended: bool,
}

impl Run {
    pub fn at(bytes: &[u8]) -> Self {
        let width = if matches!(*bytes, [_, 0, second, 0, ..] if is_text(second)) { 2 } else { 1 };
        let units =
            bytes.chunks_exact(width).take_while(|unit| is_text(unit[0]) && unit[1..].iter().all(|&it| it == 0));
        let characters = units.map(|unit| unit[0]).collect_vec();
        Self { is_ended: bytes.get(characters.len() * width) == Some(&0), characters, width }
    }

    pub fn size(&self) -> usize {
        self.characters.len() * self.width
    }
}

/// About how many bits likelier some bytes are as a program's text than as random bytes. Zeros do not count.
pub fn score(bytes: &[u8]) -> i32 {
    let characters = || bytes.iter().copied().filter(|&byte| byte != 0);
    let changes = characters().tuple_windows().map(|(last, next)| change(last, next));
    characters().map(weight).chain(changes).sum()
}

fn weight(byte: u8) -> i32 {
    let letter = byte.to_ascii_lowercase();
    match byte {
        _ if COMMON.contains(&letter) || SEPARATORS.contains(&byte) => 3,
        _ if USUAL.contains(&letter) || byte.is_ascii_digit() => 2,
        _ if byte.is_ascii_alphabetic() || OTHER_SIGNS.contains(&byte) => 0,
        _ if is_text(byte) => -2,
        _ => -6,
    }
}

/// Text keeps to one kind of character for a while.
fn change(last: u8, next: u8) -> i32 {
    let mixes = |one: u8, other: u8| one.is_ascii_digit() && other.is_ascii_alphabetic();
    match () {
        () if last.is_ascii_lowercase() && next.is_ascii_uppercase() => -2,
        () if mixes(last, next) || mixes(next, last) => -1,
        () if last.is_ascii_punctuation() && next.is_ascii_punctuation() => -1,
        () => 0,
    }
}

/// Whether some characters read as text, and not as a table of numbers or as ciphertext.
pub fn is_plausible(characters: &[u8]) -> bool {
    let (score, count) = (score(characters), characters.len());
    let steps = characters.iter().tuple_windows().filter(|(last, next)| last.abs_diff(**next) <= 1).count();
    score >= LOWEST_SCORE
        && 4 * score >= 5 * count as i32
        && 2 * steps < count
        && characters.iter().unique().count() >= FEWEST_DISTINCT
}

/// Whether it names a place or a shell: a URL, a host, a path of Windows, or what runs commands.
pub fn is_indicator(text: &str) -> bool {
    const ENDINGS: [&str; 3] = [".com", ".net", ".org"];
    const SHELLS: [&str; 4] = ["bin/sh", "bin//sh", "cmd.exe /", "powershell"];
    let text = text.to_ascii_lowercase();
    let has_host = text.split_once("://").is_some_and(|(_, rest)| rest.contains('.'));
    let is_path = text.split('\\').filter(|part| part.len() > 2).count() > 1;
    let mut names = text.split([' ', ':', '/']);
    let is_name = |name: &str| {
        name.parse::<std::net::Ipv4Addr>().is_ok_and(|address| !address.is_loopback() && !address.is_unspecified())
            || ENDINGS.iter().any(|ending| name.strip_suffix(ending).is_some_and(|stem| stem.len() > 1))
    };
    has_host || is_path || SHELLS.iter().any(|shell| text.contains(shell)) || names.any(is_name)
}
