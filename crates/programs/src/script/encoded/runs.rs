//! Runs of the digits of base64 or hex, and which of them are pieces of one value.

use std::ops::Range;

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use memchr::memmem;
use stemma_evidence::Hiding;

use super::{Content, is_wordy};

/// The fewest digits of a value.
const SHORTEST_VALUE: usize = 12;
/// The fewest digits of a run that no quotes mark as a literal.
const SHORTEST_BARE: usize = 16;
/// The fewest digits after `-EncodedCommand`, which make a command of three letters.
const SHORTEST_COMMAND: usize = 8;
/// From this length a run is no identifier, whatever it looks like.
const LONGEST_NAME: usize = 60;
/// The most bytes between two pieces of one value.
const LONGEST_GLUE: usize = 120;
/// Pieces of one value differ in length by at most this factor, unless the code shows that they are joined.
const LENGTH_FACTOR: usize = 4;
/// The digits of the usual hashes, from MD5 to SHA-512.
const DIGEST_LENGTHS: [usize; 6] = [32, 40, 56, 64, 96, 128];

/// Whether a byte is a digit of base64, in its usual alphabet or in that for URLs.
const IS_DIGIT: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'-' | b'_');
        byte += 1;
    }
    table
};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

#[derive(Clone, Debug)]
pub(super) struct Run {
    /// With its padding.
    pub span: Range<usize>,
    /// How it follows the piece before it.
    pub joint: Joint,
}

impl Run {
    /// Whether it is more than a word in a list.
    pub fn is_weighty(&self) -> bool {
        self.joint.is_sure() || self.span.len() >= SHORTEST_BARE
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Joint {
    /// It is the next line of a block.
    Line,
    /// An operator joins the two.
    Operator,
    /// The same code stands between other pieces too, as in a list or in lines that append.
    Repeated,
    /// It stands near, and is alike.
    Near,
}

impl Joint {
    pub fn is_sure(self) -> bool {
        matches!(self, Self::Line | Self::Operator)
    }
}

/// The runs of a script, grouped into what may be one value each.
pub(super) fn chains(script: &[u8]) -> Vec<Vec<Run>> {
    let spans = candidates(script);
    let (mut chains, mut chain) = (Vec::new(), Vec::<Run>::new());
    let mut finish = |chain: &mut Vec<Run>| {
        chain.extend(last_line(script, chain));
        if chain.iter().map(|run| run.span.len()).sum::<usize>() >= SHORTEST_COMMAND && is_value(script, chain) {
            chains.push(chain.clone());
        }
        chain.clear();
    };
    for (index, span) in spans.iter().enumerate() {
        let has_ended = || last_line(script, &chain).is_some_and(|last| last.span.end <= span.start);
        let joint = joint(script, &chain, span, spans.get(index + 1)).filter(|_| !has_ended());
        if joint.is_none() {
            finish(&mut chain);
        }
        chain.push(Run { span: span.clone(), joint: joint.unwrap_or(Joint::Near) });
    }
    finish(&mut chain);
    chains
}

fn is_value(script: &[u8], chain: &[Run]) -> bool {
    let digits = digits(script, chain);
    digits.len() >= SHORTEST_VALUE && !is_wordy(&digits) || follows_encoded_command(script, chain[0].span.start)
}

/// The runs that are literals, or are too long and too irregular for names.
fn candidates(script: &[u8]) -> Vec<Range<usize>> {
    // A caret is the escape of cmd.exe, which may stand before any letter.
    let is_quote = |at: usize| matches!(script.get(at), Some(b'"' | b'\'' | b'`' | b'^'));
    let (mut spans, mut at) = (Vec::new(), 0);
    while let Some(skipped) = script[at..].iter().position(|&byte| IS_DIGIT[usize::from(byte)]) {
        let mut start = at + skipped;
        let Range { end, .. } = run_at(script, start);
        at = end;
        let before = start.wrapping_sub(1);
        let follows_escape = script.get(before) == Some(&b'\\') && matches!(script[start], b'n' | b'r');
        start += usize::from(follows_escape);
        let run = &script[start..end];
        let is_quoted = is_quote(before) && is_quote(end);
        // What stands between two literals is quoted on both sides as well.
        let is_operator = is_quoted && run == b"+" && spans.last().is_some_and(|last: &Range<_>| last.end == before);
        let is_candidate = match run.len() {
            LONGEST_NAME.. => true,
            _ if is_quoted => !is_operator,
            SHORTEST_BARE.. => !is_wordy(run) || follows_encoded_command(script, start),
            SHORTEST_COMMAND.. => run.contains(&b'A') && follows_encoded_command(script, start),
            _ => run.ends_with(b"=") && follows_escape && is_quote(end),
        };
        spans.extend(is_candidate.then_some(start..end));
    }
    spans
}

/// The digits from an offset on, with their padding. An `=` before more digits or before a literal is an assignment.
fn run_at(script: &[u8], start: usize) -> Range<usize> {
    let rest = script.get(start..).unwrap_or_default();
    let digits = rest.iter().position(|&byte| !IS_DIGIT[usize::from(byte)]).unwrap_or(rest.len());
    let padding = rest[digits..].iter().take(2).take_while(|&&byte| byte == b'=').count();
    let is_assignment = rest.get(digits + padding).is_some_and(|&byte| IS_DIGIT[usize::from(byte)]);
    start..start + digits + if is_assignment { 0 } else { padding }
}

/// How a run goes on with a chain, if it does.
fn joint(script: &[u8], chain: &[Run], span: &Range<usize>, next: Option<&Range<usize>>) -> Option<Joint> {
    let last = &chain.last()?.span;
    let glue = Some(&script[last.end..span.start]).filter(|glue| glue.len() <= LONGEST_GLUE)?;
    if script[last.end - 1] == b'=' {
        return None;
    }
    let is_made_of = |signs: &[u8]| glue.iter().all(|byte| byte.is_ascii_whitespace() || signs.contains(byte));
    let is_block = glue.contains(&b'\n') || glue.starts_with(b"\\") || last.len() >= LONGEST_NAME;
    if is_block && is_made_of(b"\\nr#:") {
        return Some(Joint::Line);
    }
    if is_made_of(b"\"'`^+&_.\\nrb") && !glue.trim_ascii().is_empty() {
        return Some(Joint::Operator);
    }
    let run = &script[span.clone()];
    if follows_encoded_command(script, span.start) || last.len() > LONGEST_GLUE && starts_file(run) {
        return None;
    }
    let earlier = chain.len().checked_sub(2).map(|index| &script[chain[index].span.end..last.start]);
    let later = next.map(|next| &script[span.end..next.start]);
    let is_repeated = |other: Option<&[u8]>| other.is_some_and(|other| shape(other).eq(shape(glue)));
    if is_repeated(earlier) || is_repeated(later) && last.len() * LENGTH_FACTOR >= run.len().min(LONGEST_NAME) {
        return Some(Joint::Repeated);
    }
    let (shorter, longer) = (last.len().min(run.len()), last.len().max(run.len()));
    let is_alike = shorter >= SHORTEST_BARE && shorter * LENGTH_FACTOR >= longer;
    let ends_even_pieces = earlier.is_some() && chain[chain.len() - 2].span.len() == last.len();
    let is_appended = glue.contains(&b'\n') && first_word(script, last.start) == first_word(script, span.start);
    let may_follow = last.len() >= SHORTEST_BARE && !is_wordy(run) && (ends_even_pieces || is_appended);
    (is_alike || may_follow).then_some(Joint::Near)
}

/// Code without what differs between statements that do the same.
fn shape(code: &[u8]) -> impl Iterator<Item = &u8> {
    code.iter().filter(|byte| !byte.is_ascii_digit() && !byte.is_ascii_whitespace())
}

/// The first letters of the line that holds an offset, unless the line starts far from it.
fn first_word(script: &[u8], at: usize) -> &[u8] {
    let before = &script[at.saturating_sub(LONGEST_GLUE)..at];
    let line = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    let mut words = line.split(|byte| !byte.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    words.find(|word| !matches!(*word, b"var" | b"let" | b"const")).unwrap_or_default()
}

fn starts_file(run: &[u8]) -> bool {
    let start = run[..run.len().min(SHORTEST_BARE)].to_vec();
    decode(start).is_some_and(|(bytes, _)| Content::of(&bytes) != Content::Unknown)
}

/// The last piece of a block, if it is too short to be a candidate.
fn last_line(script: &[u8], chain: &[Run]) -> Option<Run> {
    let last = chain.last().filter(|last| last.span.len() >= SHORTEST_BARE && script[last.span.end - 1] != b'=')?;
    let rest = &script[last.span.end..];
    let (glue, joint) = match chain {
        [.., earlier, _] if earlier.span.len() > last.span.len() => return None,
        [.., earlier, _] => (&script[earlier.span.end..last.span.start], last.joint),
        // So long a run is no line of a block, and what follows it is code.
        _ if last.span.len() > LONGEST_GLUE => return None,
        _ if rest.starts_with(b"\r\n") => (&b"\r\n"[..], Joint::Line),
        _ => (&b"\n"[..], Joint::Line),
    };
    let span = run_at(script, last.span.end + glue.len());
    let run = script.get(span.clone()).filter(|run| (1..last.span.len()).contains(&run.len()))?;
    let is_whole = run.len() % 4 == 0 || run.len() % 2 == 0 && run.iter().all(u8::is_ascii_hexdigit);
    let ends_alike = script.get(span.end).is_none_or(|byte| glue.first() == Some(byte) || b"\"'`".contains(byte));
    // The word that ends a here-document also stands before it.
    let heading = &script[chain[0].span.start.saturating_sub(LONGEST_GLUE)..chain[0].span.start];
    let is_piece = rest.starts_with(glue) && is_whole && ends_alike && memmem::find(heading, run).is_none();
    is_piece.then_some(Run { span, joint })
}

/// Whether `-EncodedCommand` stands before an offset. PowerShell takes any start of that name, and `-ec`.
pub(super) fn follows_encoded_command(script: &[u8], at: usize) -> bool {
    const NAME: &[u8] = b"encodedcommand";
    let is_ignored = |byte: &u8| b"^`\"'".contains(byte);
    let before = script[at.saturating_sub(LONGEST_GLUE)..at].iter().rev().filter(|byte| !is_ignored(byte));
    let mut before = before.skip_while(|byte| b" \t,".contains(byte)).peekable();
    let mut name = Vec::new();
    while let Some(letter) = before.next_if(|byte| byte.is_ascii_alphabetic()) {
        name.insert(0, letter.to_ascii_lowercase());
    }
    // The last bytes of the en dash, the em dash and the horizontal bar, which PowerShell takes for a hyphen.
    let has_dash = matches!(before.next(), Some(b'-' | b'/' | 0x93..=0x95));
    has_dash && !name.is_empty() && (NAME.starts_with(&name) || name == b"ec")
}

pub(super) fn are_digests(script: &[u8], runs: &[Run]) -> bool {
    let is_digest = |run: &Run| {
        DIGEST_LENGTHS.contains(&run.span.len()) && script[run.span.clone()].iter().all(u8::is_ascii_hexdigit)
    };
    runs.iter().all(is_digest) && !runs[1..].iter().any(|run| run.joint.is_sure())
}

/// The digits of some runs, without padding.
pub(super) fn digits(script: &[u8], runs: &[Run]) -> Vec<u8> {
    let mut digits = Vec::new();
    for run in runs {
        digits.extend_from_slice(&script[run.span.clone()]);
    }
    while digits.pop_if(|digit| *digit == b'=').is_some() {}
    digits
}

/// Digits are hex if they can be, as base64 of any length has other letters.
pub(super) fn decode(mut digits: Vec<u8>) -> Option<(Vec<u8>, Hiding)> {
    if let Ok(bytes) = hex::decode(digits.strip_prefix(b"0x").unwrap_or(&digits)) {
        return (!bytes.is_empty()).then_some((bytes, Hiding::Hex));
    }
    for digit in &mut digits {
        match digit {
            b'-' => *digit = b'+',
            b'_' => *digit = b'/',
            _ => {}
        }
    }
    Some((base64(&digits)?, Hiding::Base64))
}

/// The bytes of digits in the usual alphabet of base64, with or without padding.
pub fn base64(digits: &[u8]) -> Option<Vec<u8>> {
    BASE64.decode(digits).ok()
}
