//! Literals that are written largely in escapes, such as `\x4d`, `\115`, `\u004d` or `%4d`.

use stemma_evidence::Hiding;

use super::{Form, numbers::parse};

const FEWEST_ESCAPES: usize = 8;
/// At least one byte in so many is escaped. Ordinary text has fewer.
const BYTES_PER_ESCAPE: usize = 5;
/// How far the first escape may be from the opening quote.
const FARTHEST_QUOTE: usize = 64;

pub(super) fn literals(script: &[u8]) -> Vec<Form> {
    let (mut literals, mut done) = (Vec::new(), 0);
    for at in memchr::memchr2_iter(b'\\', b'%', script) {
        if at < done || escape(&script[at..], script[at]).is_none() {
            continue;
        }
        let from = at.saturating_sub(FARTHEST_QUOTE).max(done);
        let Some(quote) = memchr::memrchr2(b'"', b'\'', &script[from..at]).map(|quote| from + quote) else { continue };
        let (values, escapes, end) = unescape(script, quote, script[at]);
        done = (end + 1).max(at + 1);
        if escapes >= FEWEST_ESCAPES && escapes * BYTES_PER_ESCAPE >= values.len() {
            let bytes = values.into_iter().map(|value| u8::try_from(value).ok()).collect();
            let is_octal = script[at] == b'\\' && script[at + 1].is_ascii_digit();
            let hiding = if is_octal { Hiding::Numbers } else { Hiding::Hex };
            literals.push(Form::Values { span: quote + 1..end, bytes, hiding });
        }
    }
    literals
}

/// The values of the literal that opens at `quote`, how many of them are escaped by number, and where it ends.
fn unescape(script: &[u8], quote: usize, mark: u8) -> (Vec<u32>, usize, usize) {
    let (mut values, mut escapes, mut at) = (Vec::new(), 0, quote + 1);
    loop {
        let rest = &script[at..];
        let (value, length) = match (escape(rest, mark), rest) {
            (Some(escaped), _) => {
                escapes += 1;
                escaped
            }
            (_, [b'\\', b'\n', ..]) => {
                at += 2;
                continue;
            }
            (_, [b'\\', b'n', ..]) => (b'\n'.into(), 2),
            (_, [b'\\', b'r', ..]) => (b'\r'.into(), 2),
            (_, [b'\\', b't', ..]) => (b'\t'.into(), 2),
            (_, &[b'\\', other, ..]) => (other.into(), 2),
            (_, &[byte, ..]) if byte == script[quote] => {
                match next_literal(rest).or_else(|| next_line(&script[..quote], rest, mark)) {
                    Some(length) => {
                        at += length;
                        continue;
                    }
                    None => break,
                }
            }
            (_, [] | [b'\n', ..]) => break,
            (_, &[byte, ..]) => (byte.into(), 1),
        };
        values.push(value);
        at += length;
    }
    (values, escapes, at)
}

/// How far it is from a closing quote to the content of a literal that is joined to this one.
fn next_literal(rest: &[u8]) -> Option<usize> {
    let is_glue = |byte: &&u8| byte.is_ascii_whitespace() || b"+&_\\b".contains(byte);
    let glue = rest[1..].iter().take(FARTHEST_QUOTE).take_while(is_glue).count();
    (rest.get(1 + glue) == rest.first()).then_some(glue + 2)
}

/// The same for a literal on the next line, if that line starts as the first did, as in lines that append to a file.
fn next_line(before: &[u8], rest: &[u8], mark: u8) -> Option<usize> {
    let heading = before[before.len().saturating_sub(FARTHEST_QUOTE)..].rsplit(|&byte| byte == b'\n').next()?;
    let line = rest.iter().take(FARTHEST_QUOTE).position(|&byte| byte == b'\n')? + 1;
    let content = rest[line..].strip_prefix(heading)?.strip_prefix(&rest[..1])?;
    (!heading.trim_ascii().is_empty() && escape(content, mark).is_some()).then_some(rest.len() - content.len())
}

/// The value and the length of the numeric escape that a text starts with.
fn escape(text: &[u8], mark: u8) -> Option<(u32, usize)> {
    let (start, digits, radix) = match text {
        [first, ..] if *first != mark => return None,
        [_, b'u', ..] => (2, 4, 16),
        [b'%', ..] => (1, 2, 16),
        [_, b'x', ..] => (2, 2, 16),
        [_, rest @ ..] => (1, rest.iter().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count(), 8),
        [] => return None,
    };
    Some((parse(text.get(start..start + digits)?, radix)?, start + digits))
}
