//! Code that a script holds unencoded, in a literal or a here-document, and runs.

use std::ops::Range;

use memchr::memmem;
use stemma_evidence::platform::Language;

use super::{
    lexer::{self, Kind, Token},
    loader::{SMALLEST_BLOB, size},
    runners::Signs,
};

/// Code has one of these signs in so many bytes, however its letters are changed or ordered. Prose has fewer.
const SIGNS: &[u8] = b"(){}=;$|";
const BYTES_PER_SIGN: usize = 30;
/// The most bytes of code around literals that are pieces of one program.
const MOST_GLUE: usize = 1000;
/// How a literal of several lines usually opens.
const OPENERS: [&str; 10] = ["<<", "@'", "@\"", "= '''", "= \"\"\"", "('''", "(\"\"\"", "=\"\"\"", "='''", "`\n"];
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// A literal that makes up most of a script which runs it.
#[derive(Debug)]
pub struct Quoted {
    /// Where it stands, without its quotes.
    pub span: Range<usize>,
    /// Its value.
    pub text: String,
}

impl Quoted {
    /// That of a script, if it has one.
    pub fn of(script: &str) -> Option<Self> {
        let has_opener = || OPENERS.iter().any(|opener| memmem::find(script.as_bytes(), opener.as_bytes()).is_some());
        if !script.lines().any(|line| line.len() >= SMALLEST_BLOB) && !has_opener() {
            return None;
        }
        let language = super::language(script)?;
        let tokens = lexer::tokens(script, language);
        let literals = run_literals(script, &tokens, language);
        let longest = literals.iter().max_by_key(|literal| literal.text.len())?;
        let next = tokens.iter().map(|token| token.offset).find(|&offset| offset > longest.offset);
        let span = inside(script.get(longest.offset..next.unwrap_or(script.len()))?, &longest.text)?;
        let is_most = 2 * longest.text.len() > literals.iter().map(|literal| literal.text.len()).sum();
        let span = longest.offset + span.start..longest.offset + span.end;
        is_most.then(|| Self { span, text: longest.text.to_string() })
    }
}

/// The literals that look like code, if they make up most of a script that runs text.
pub(super) fn run_literals<'a>(script: &str, tokens: &'a [Token], language: Language) -> Vec<&'a Token<'a>> {
    let is_quoted_code = |token: &&Token| {
        token.kind == Kind::Text
            && (token.text.len() >= SMALLEST_BLOB || token.text.contains('\n'))
            && has_signs_of_code(token.text.as_bytes())
            && is_value(script, token.offset, language)
    };
    let literals: Vec<_> = tokens.iter().filter(is_quoted_code).collect();
    let quoted: usize = literals.iter().copied().map(size).sum();
    let longest = literals.iter().copied().map(size).max().unwrap_or(0);
    let all: usize = tokens.iter().map(size).sum();
    // A long script can have many short programs for awk or for tests.
    let counted = if all - quoted <= MOST_GLUE { quoted } else { longest };
    let is_most = counted >= SMALLEST_BLOB && 2 * counted >= all;
    if is_most && Signs::of(tokens, language).runs_text() { literals } else { Vec::new() }
}

pub(crate) fn has_signs_of_code(text: &[u8]) -> bool {
    text.iter().filter(|byte| SIGNS.contains(byte)).count() * BYTES_PER_SIGN >= text.len()
}

/// Whether the literal at an offset is neither a docstring nor a regular expression.
fn is_value(script: &str, offset: usize, language: Language) -> bool {
    let Some((before, literal)) = script.split_at_checked(offset) else { return false };
    match language {
        Language::Python => before.trim_end_matches(['r', 'b']).trim_end().ends_with(['=', '(', '[', ',', '+', '\\']),
        Language::JavaScript => !literal.starts_with('/'),
        _ => true,
    }
}

/// Where a literal's value stands in the source that starts with that literal.
fn inside(source: &str, value: &str) -> Option<Range<usize>> {
    const LONGEST_PREFIX: usize = 2;
    let value = value.trim();
    if let Some(start) = source.find(value) {
        return Some(start..start + value.len());
    }
    let open = source.find(QUOTES).filter(|&open| open <= LONGEST_PREFIX)?;
    let triple = source[open..=open].repeat(3);
    let quote = if source[open..].starts_with(&triple) { &triple } else { &source[open..=open] };
    let start = open + quote.len();
    Some(start..start + source[start..].rfind(quote)?)
}
