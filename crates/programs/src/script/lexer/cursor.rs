//! A place in a text, and the tokens before it.

use std::borrow::Cow;

use super::{Kind, LINE_END, Token};

pub(super) struct Cursor<'a> {
    pub text: &'a str,
    pub at: usize,
    pub tokens: Vec<Token<'a>>,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut cursor = Self { text, at: 0, tokens: Vec::new() };
        cursor.eat("\u{feff}");
        cursor
    }

    pub fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    pub fn since(&self, start: usize) -> &'a str {
        self.text.get(start..self.at).unwrap_or_default()
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    /// Takes a character. Every kind of line end is one `\n`.
    pub fn take(&mut self) -> Option<char> {
        let letter = self.peek()?;
        self.at += letter.len_utf8();
        if letter == '\r' {
            self.eat("\n");
            return Some('\n');
        }
        Some(letter)
    }

    pub fn eat(&mut self, prefix: &str) -> bool {
        let is_next = self.rest().starts_with(prefix);
        self.at += if is_next { prefix.len() } else { 0 };
        is_next
    }

    pub fn eat_line_end(&mut self) -> bool {
        self.peek().is_some_and(is_line_end) && self.take().is_some()
    }

    pub fn take_while(&mut self, fits: fn(char) -> bool) -> &'a str {
        let (start, rest) = (self.at, self.rest());
        self.at += rest.find(|letter| !fits(letter)).unwrap_or(rest.len());
        self.since(start)
    }

    /// Takes the rest of the line, without its end.
    pub fn take_line(&mut self) -> &'a str {
        self.take_while(|letter| !is_line_end(letter))
    }

    /// Takes the first of some operators that comes next, or else one character.
    pub fn take_operator(&mut self, operators: &[&str]) -> &'a str {
        let start = self.at;
        if !operators.iter().any(|operator| self.eat(operator)) {
            self.take();
        }
        self.since(start)
    }

    pub fn push(&mut self, offset: usize, kind: Kind, text: impl Into<Cow<'a, str>>) {
        self.tokens.push(Token::new(offset, kind, text));
    }

    /// Ends a line, unless it has no tokens.
    pub fn end_line(&mut self, offset: usize) {
        if !self.tokens.is_empty() && self.last_syntax() != LINE_END {
            self.push(offset, Kind::Syntax, LINE_END);
        }
    }

    pub fn last_syntax(&self) -> &str {
        self.tokens.last().map_or("", Token::syntax)
    }
}

pub(super) fn is_line_end(letter: char) -> bool {
    matches!(letter, '\n' | '\r')
}

pub(super) fn is_blank(letter: char) -> bool {
    letter.is_whitespace() && !is_line_end(letter)
}

pub(super) fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || !(letter.is_ascii() || letter.is_whitespace())
}

pub(super) fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit()) && text.chars().all(is_word)
}
