//! A script as tokens, and the rewriting of stretches of them.

use std::{cell::Cell, cmp::Reverse, ops::Range};

use stemma_evidence::platform::Language;
use stemma_programs::lexer::{self, Kind, LINE_END, Token};

/// How many steps the scans of a script may take together, for each token. Those for its constants are among them.
const STEPS_PER_TOKEN: usize = 500;
const LEAST_STEPS: usize = 1 << 20;

pub struct Code<'a> {
    text: &'a str,
    pub tokens: Vec<Token<'a>>,
    partners: Vec<usize>,
    /// A script can be shaped so that a scan starts at each token and runs to its end.
    steps_left: Cell<usize>,
}

/// New text for some tokens, or their removal.
pub struct Edit {
    pub tokens: Range<usize>,
    text: Option<String>,
}

impl Edit {
    pub fn new(tokens: Range<usize>, text: impl Into<String>) -> Self {
        Self { tokens, text: Some(text.into()) }
    }

    /// It takes with it the comma or the `var` that would be left over.
    pub fn removal(tokens: Range<usize>) -> Self {
        Self { tokens, text: None }
    }
}

/// A string as JavaScript writes it.
pub fn literal(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

/// Whether a string can be one of the keys and labels that the tool makes up.
pub fn is_random_word(text: &str) -> bool {
    const LETTERS: usize = 5;
    text.len() == LETTERS && text.bytes().all(|byte| byte.is_ascii_alphabetic())
}

impl<'a> Code<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut tokens = lexer::scan(text, Language::JavaScript);
        tokens.retain(|token| token.syntax() != LINE_END);
        let steps = (text.len() + LEAST_STEPS).saturating_add(tokens.len().saturating_mul(STEPS_PER_TOKEN));
        Self { text, partners: lexer::partners(&tokens), tokens, steps_left: Cell::new(steps) }
    }

    /// Counts steps over tokens, or bytes that are copied, and says whether there were enough left.
    pub fn spend(&self, steps: usize) -> bool {
        self.steps_left.set(self.steps_left.get().saturating_sub(steps));
        !self.is_spent()
    }

    /// Whether its scans have taken too long. They then all end at once, and what they give is not to be used.
    pub fn is_spent(&self) -> bool {
        self.steps_left.get() == 0
    }

    /// The keyword, operator or bracket at an index, or else nothing.
    pub fn sign(&self, index: usize) -> &str {
        lexer::syntax_at(&self.tokens, index)
    }

    pub fn sign_before(&self, index: usize) -> &str {
        lexer::syntax_before(&self.tokens, index)
    }

    pub fn follows_value(&self, index: usize) -> bool {
        self.tokens.get(index.wrapping_sub(1)).is_some_and(Token::ends_value)
    }

    pub fn text_of(&self, kind: Kind, index: usize) -> Option<&str> {
        self.tokens.get(index).filter(|token| token.kind == kind).map(|token| &*token.text)
    }

    /// The variable at an index. A member's name is none.
    pub fn variable(&self, index: usize) -> Option<&str> {
        self.text_of(Kind::Name, index).filter(|_| !matches!(self.sign_before(index), "." | "?."))
    }

    /// The string in quotes at an index.
    pub fn string(&self, index: usize) -> Option<&str> {
        self.text_of(Kind::Text, index).filter(|_| self.written(index).starts_with(['"', '\'']))
    }

    /// The source from a token on.
    pub fn written(&self, index: usize) -> &str {
        self.tokens.get(index).and_then(|token| self.text.get(token.offset..)).unwrap_or_default()
    }

    /// The source of some tokens, up to the next.
    pub fn source(&self, tokens: Range<usize>) -> &str {
        let rest = self.written(tokens.start);
        rest.get(..rest.len().saturating_sub(self.written(tokens.end).len())).unwrap_or_default()
    }

    /// Whether some tokens hold a word, a number or a string.
    pub fn has(&self, tokens: &Range<usize>, text: &str) -> bool {
        let holds = |tokens: &[Token]| tokens.iter().take_while(|_| self.spend(1)).any(|token| token.text == text);
        self.tokens.get(tokens.clone()).is_some_and(holds)
    }

    /// The other bracket of a pair. Any other token is its own partner.
    pub fn partner(&self, index: usize) -> usize {
        self.partners.get(index).copied().unwrap_or(index)
    }

    /// The index after a token, or after the bracket that closes it.
    pub fn after(&self, index: usize) -> usize {
        let after = self.partner(index).max(index) + 1;
        if self.spend(1) { after } else { after.max(self.tokens.len()) }
    }

    /// The expression that starts at an index, up to a comma, a semicolon or a closing bracket.
    pub fn expression(&self, start: usize) -> Range<usize> {
        let is_end = |index: &usize| matches!(self.sign(*index), "," | ";" | ")" | "]" | "}");
        start..self.outermost(start).find(is_end).unwrap_or(self.tokens.len()).max(start)
    }

    /// The indices of the next tokens, without those within brackets.
    pub fn outermost(&self, start: usize) -> impl Iterator<Item = usize> {
        let all = std::iter::successors(Some(start), |&index| Some(self.after(index)));
        all.take_while(|&index| index < self.tokens.len())
    }

    /// The expressions between the bracket at an index and its partner.
    pub fn items(&self, open: usize) -> impl Iterator<Item = Range<usize>> {
        let next =
            |item: &Range<usize>| (self.sign(item.end) == "," && self.spend(1)).then(|| self.expression(item.end + 1));
        std::iter::successors(Some(self.expression(open + 1)), next).filter(|item| !item.is_empty())
    }

    /// The offset after a token.
    fn end(&self, index: usize) -> usize {
        let (token, written) = (&self.tokens[index], self.written(index).as_bytes());
        let length = match token.kind {
            Kind::Number => written.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'.').count(),
            Kind::Text => {
                let mut at = 1;
                while let Some(byte) = written.get(at).filter(|byte| **byte != written[0]) {
                    at += if *byte == b'\\' { 2 } else { 1 };
                }
                at + 1
            }
            _ => token.text.len(),
        };
        self.text.ceil_char_boundary(token.offset + length)
    }

    /// The text after some edits. One that starts within another is passed over.
    pub fn rewritten(&self, mut edits: Vec<Edit>) -> String {
        if self.is_spent() {
            return self.text.to_owned();
        }
        edits.retain(|edit| !edit.tokens.is_empty() && edit.tokens.end <= self.tokens.len());
        edits.sort_by_key(|edit| (edit.tokens.start, Reverse(edit.tokens.end)));
        let mut apart = Vec::<Edit>::new();
        for mut edit in edits {
            if apart.last().is_none_or(|last| last.tokens.end <= edit.tokens.start) {
                if edit.text.is_none() {
                    self.widen(&mut edit.tokens, &mut apart);
                }
                apart.push(edit);
            }
        }
        let (mut text, mut done) = (String::new(), 0);
        for edit in apart {
            append(&mut text, self.text.get(done..self.tokens[edit.tokens.start].offset).unwrap_or_default());
            append(&mut text, edit.text.as_deref().unwrap_or_default());
            done = done.max(self.end(edit.tokens.end - 1));
        }
        append(&mut text, &self.text[done..]);
        text
    }

    /// Adds to a removal the earlier ones that touch it, and the signs that only join it to its neighbours.
    fn widen(&self, removed: &mut Range<usize>, earlier: &mut Vec<Edit>) {
        loop {
            if let Some(last) = earlier.pop_if(|last| last.text.is_none() && last.tokens.end == removed.start) {
                removed.start = last.tokens.start;
            }
            match (self.sign_before(removed.start), self.sign(removed.end)) {
                (_, ",") => break removed.end += 1,
                (",", _) => break removed.start -= 1,
                ("(", ")") if !self.follows_value(removed.start - 1) => *removed = removed.start - 1..removed.end + 1,
                ("var" | "let" | "const" | "!", ";" | "}") => removed.start -= 1,
                ("" | ";" | "{" | "}", ";") => break removed.end += 1,
                _ => break,
            }
        }
    }
}

/// Adds code, with a space only where two words would otherwise become one.
fn append(text: &mut String, code: &str) {
    if text.bytes().next_back().is_some_and(is_in_name) && code.bytes().next().is_some_and(is_in_name) {
        text.push(' ');
    }
    text.push_str(code);
}
