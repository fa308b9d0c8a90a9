//! A rule's regular expression, with the literals by which most strings are passed over without running it.

use regex_lite::{Regex, RegexBuilder};
use regex_syntax::ast::{Ast, ErrorKind, Repetition, RepetitionKind, RepetitionRange, parse::Parser};

/// The most bytes that a compiled pattern may take. Counted repetitions within each other multiply.
const LARGEST: usize = 1 << 18;

pub(super) struct Pattern {
    regex: Regex,
    need: Need,
    /// A string that matches holds one of these, in some letter case. With none, any string may match.
    pub literals: Vec<String>,
    /// About the most steps that it takes for each byte of a string.
    pub weight: u64,
}

/// The text that a string must hold to match, with its ASCII letters in lower case.
enum Need {
    Text(String),
    All(Vec<Need>),
    Any(Vec<Need>),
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
        let need = Need::of(&ast);
        Ok(Self { regex, literals: need.literals(), need, weight: weight(&ast) })
    }

    /// `lower` is the text with its ASCII letters in lower case.
    pub fn is_match(&self, text: &str, lower: &str) -> bool {
        self.need.is_met(lower) && self.regex.is_match(text)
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

impl Need {
    fn of(ast: &Ast) -> Self {
        let letter =
            |ast: &Ast| if let Ast::Literal(literal) = ast { Some(literal.c.to_ascii_lowercase()) } else { None };
        match ast {
            Ast::Literal(_) => Self::Text(letter(ast).into_iter().collect()),
            Ast::Group(group) => Self::of(&group.ast),
            Ast::Repetition(repetition) if bounds(repetition).0 > 0 => Self::of(&repetition.ast),
            Ast::Alternation(alternation) => Self::Any(alternation.asts.iter().map(Self::of).collect()),
            Ast::Concat(concat) => {
                let runs = concat.asts.chunk_by(|one, next| letter(one).and(letter(next)).is_some());
                let parts = runs.map(|run| match run {
                    [part] => Self::of(part),
                    letters => Self::Text(letters.iter().filter_map(letter).collect()),
                });
                Self::All(parts.collect())
            }
            _ => Self::All(Vec::new()),
        }
    }

    fn is_met(&self, lower: &str) -> bool {
        match self {
            Self::Text(text) => lower.contains(text),
            Self::All(parts) => parts.iter().all(|part| part.is_met(lower)),
            Self::Any(parts) => parts.iter().any(|part| part.is_met(lower)),
        }
    }

    /// The longest texts of which it needs one.
    fn literals(&self) -> Vec<String> {
        match self {
            Self::Text(text) => vec![text.clone()],
            Self::All(parts) => {
                let choices = parts.iter().map(Self::literals);
                choices.max_by_key(|literals| literals.iter().map(String::len).min()).unwrap_or_default()
            }
            Self::Any(parts) => {
                let each: Vec<_> = parts.iter().map(Self::literals).collect();
                if each.iter().any(Vec::is_empty) { Vec::new() } else { each.concat() }
            }
        }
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
