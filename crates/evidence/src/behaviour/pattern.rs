//! A rule's regular expression, with the literals by which most strings are passed over without running it.

use regex_lite::{Regex, RegexBuilder};
use regex_syntax::ast::{Ast, ErrorKind, Repetition, RepetitionKind, RepetitionRange, parse::Parser};

/// The most bytes that a compiled pattern may take. Counted repetitions within each other multiply.
const LARGEST: usize = 1 << 18;

pub(super) struct Pattern {
    pub regex: Regex,
    /// A string that matches holds one of these, in some letter case. With none, any string may match.
    pub literals: Vec<String>,
    /// About the most steps that it takes for each byte of a string.
    pub weight: u64,
}

pub(super) enum PatternError {
    /// It is wrong in Python's syntax too.
    Wrong(String),
    /// What it has that is not supported.
    Unsupported(&'static str),
}

impl Pattern {
    /// Reads `/pattern/` or `/pattern/i`, or gives `None` for any other text.
    pub fn new(text: &str) -> Option<Result<Self, PatternError>> {
        let body = text.strip_prefix('/')?;
        let (body, ignores_case) =
            body.strip_suffix("/i").map(|body| (body, true)).or_else(|| Some((body.strip_suffix('/')?, false)))?;
        Some(Self::compile(&from_python(body), ignores_case))
    }

    fn compile(pattern: &str, ignores_case: bool) -> Result<Self, PatternError> {
        let ast = Parser::new().parse(pattern).map_err(|error| match error.kind() {
            ErrorKind::UnsupportedLookAround => PatternError::Unsupported("a pattern with look-around"),
            ErrorKind::UnsupportedBackreference => PatternError::Unsupported("a pattern with a back-reference"),
            ErrorKind::GroupUnclosed
            | ErrorKind::GroupUnopened
            | ErrorKind::ClassRangeInvalid
            | ErrorKind::RepetitionCountInvalid
            | ErrorKind::RepetitionMissing
            | ErrorKind::EscapeUnexpectedEof => PatternError::Wrong(error.kind().to_string()),
            ErrorKind::ClassUnclosed if !pattern.contains(']') => PatternError::Wrong(error.kind().to_string()),
            _ => PatternError::Unsupported("a pattern in a syntax of Python's own"),
        })?;
        let mut builder = RegexBuilder::new(pattern);
        let regex = builder.case_insensitive(ignores_case).dot_matches_new_line(true).size_limit(LARGEST).build();
        let regex =
            regex.map_err(|_| PatternError::Unsupported("a pattern that is too large, or nested too deeply"))?;
        Ok(Self { regex, literals: required(&ast), weight: weight(&ast) })
    }
}

/// Rewrites what means something else in Python's syntax.
fn from_python(pattern: &str) -> String {
    let is_multiline = pattern.strip_prefix("(?").is_some_and(|rest| {
        rest.split(|letter: char| !letter.is_ascii_alphabetic()).next().is_some_and(|flags| flags.contains('m'))
    });
    let (mut rest, mut rewritten) = (pattern, String::new());
    while let Some(letter) = take(&mut rest) {
        match letter {
            '\\' => push_escape(&mut rest, &mut rewritten),
            '[' => push_class(&mut rest, &mut rewritten),
            '{' => push_brace(&mut rest, &mut rewritten),
            // It matches before a final line feed too.
            '$' if !is_multiline => rewritten.push_str(r"(?:\n?\z)"),
            _ => rewritten.push(letter),
        }
    }
    rewritten
}

fn take(rest: &mut &str) -> Option<char> {
    let letter = rest.chars().next()?;
    *rest = &rest[letter.len_utf8()..];
    Some(letter)
}

fn push_escape(rest: &mut &str, rewritten: &mut String) {
    match take(rest) {
        Some(sign @ ('<' | '>')) => rewritten.push(sign),
        Some('Z') => rewritten.push_str(r"\z"),
        letter => rewritten.extend(['\\'].into_iter().chain(letter)),
    }
}

/// Python has no classes within classes, and no operations on them.
fn push_class(rest: &mut &str, rewritten: &mut String) {
    rewritten.push('[');
    if rest.starts_with('^') {
        rewritten.extend(take(rest));
    }
    let start = rewritten.len();
    while let Some(letter) = take(rest) {
        match letter {
            ']' if rewritten.len() > start => return rewritten.push(']'),
            '\\' => push_escape(rest, rewritten),
            '[' | ']' | '&' | '~' => rewritten.extend(['\\', letter]),
            _ => rewritten.push(letter),
        }
    }
}

/// A brace that starts no count is a literal, and a count may leave out its lower bound.
fn push_brace(rest: &mut &str, rewritten: &mut String) {
    let (count, after) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit() && it != ',').unwrap_or(rest.len()));
    let is_count = after.starts_with('}') && !count.is_empty() && count.matches(',').count() <= 1;
    rewritten.push_str(match is_count {
        true if count.starts_with(',') => "{0",
        true => "{",
        false => r"\{",
    });
}

fn bounds(repetition: &Repetition) -> (u32, u32) {
    match repetition.op.kind {
        RepetitionKind::ZeroOrOne | RepetitionKind::ZeroOrMore => (0, 1),
        RepetitionKind::OneOrMore => (1, 1),
        RepetitionKind::Range(RepetitionRange::Exactly(count) | RepetitionRange::AtLeast(count)) => (count, count),
        RepetitionKind::Range(RepetitionRange::Bounded(least, most)) => (least, most),
    }
}

fn required(ast: &Ast) -> Vec<String> {
    let literal = |ast: &Ast| if let Ast::Literal(literal) = ast { Some(literal.c) } else { None };
    match ast {
        Ast::Literal(literal) => vec![literal.c.into()],
        Ast::Group(group) => required(&group.ast),
        Ast::Repetition(repetition) if bounds(repetition).0 > 0 => required(&repetition.ast),
        Ast::Alternation(alternation) => {
            let each: Vec<_> = alternation.asts.iter().map(required).collect();
            if each.iter().any(Vec::is_empty) { Vec::new() } else { each.concat() }
        }
        Ast::Concat(concat) => {
            let runs = concat.asts.chunk_by(|one, next| literal(one).and(literal(next)).is_some());
            let choices = runs.map(|run| match run {
                [part] => required(part),
                letters => vec![letters.iter().filter_map(literal).collect()],
            });
            choices.max_by_key(|literals| literals.iter().map(String::len).min()).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

fn weight(ast: &Ast) -> u64 {
    match ast {
        Ast::Group(group) => weight(&group.ast),
        Ast::Repetition(repetition) => weight(&repetition.ast).saturating_mul(bounds(repetition).1.max(1).into()),
        Ast::Alternation(alternation) => alternation.asts.iter().map(weight).fold(0, u64::saturating_add),
        Ast::Concat(concat) => concat.asts.iter().map(weight).fold(0, u64::saturating_add),
        _ => 1,
    }
}
