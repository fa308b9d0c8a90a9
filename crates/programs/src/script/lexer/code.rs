//! The scanner for the languages that are made of expressions: JavaScript, PowerShell, VBScript and Python.

use std::{borrow::Cow, mem};

use rustc_hash::FxHashSet;

use super::{
    Kind, Token,
    cursor::{Cursor, is_blank, is_line_end, is_word},
    dialect::{Dialect, Quote},
    is_among, literal,
};
use stemma_evidence::platform::Language::{JavaScript, PowerShell, Python, VbScript};

/// What may stand before the quote of a Python string.
const STRING_PREFIXES: &str = "r b u f br rb fr rf";

/// Something that is open.
enum Open {
    Bracket,
    /// The bracket after `if` or the like. A slash after its end starts a regular expression.
    Condition,
    /// An expression inside a string, which goes on after it.
    Hole(Quote),
}

struct Scanner<'a> {
    cursor: Cursor<'a>,
    dialect: &'static Dialect,
    keywords: FxHashSet<&'static str>,
    open: Vec<Open>,
    /// How many tokens there were when the last condition ended.
    condition_end: usize,
}

pub(super) fn scan<'a>(text: &'a str, dialect: &'static Dialect) -> Vec<Token<'a>> {
    let keywords = dialect.keywords.split(' ').collect();
    let mut scanner = Scanner { cursor: Cursor::new(text), dialect, keywords, open: Vec::new(), condition_end: 0 };
    if scanner.cursor.eat("#!") {
        scanner.cursor.take_line();
    }
    while let Some(first) = scanner.cursor.peek() {
        if !scanner.skip_layout(first) {
            scanner.token(first);
        }
    }
    scanner.cursor.tokens
}

impl Scanner<'_> {
    /// Takes white space, a comment or a continuation, if one comes next.
    fn skip_layout(&mut self, first: char) -> bool {
        let (cursor, dialect) = (&mut self.cursor, self.dialect);
        let start = cursor.at;
        if is_blank(first) {
            cursor.take_while(is_blank);
        } else if cursor.eat_line_end() {
            if dialect.language != Python || self.open.is_empty() {
                cursor.end_line(start);
            }
        } else if cursor.eat(dialect.line_comment) {
            cursor.take_line();
        } else if dialect.language == JavaScript && (cursor.eat("/*@cc_on") || cursor.eat("@*/")) {
            // JScript runs what stands in this kind of comment.
        } else if let Some([_, close]) = dialect.block_comment.filter(|[open, _]| cursor.eat(open)) {
            cursor.at += cursor.rest().find(close).map_or(cursor.rest().len(), |end| end + close.len());
        } else if dialect.continuation == Some(first) {
            cursor.take();
            cursor.take_while(is_blank);
            if !cursor.eat_line_end() {
                cursor.at = start;
            }
        }
        cursor.at > start
    }

    fn token(&mut self, first: char) {
        let (cursor, language) = (&mut self.cursor, self.dialect.language);
        let start = cursor.at;
        let is_number = match cursor.rest().as_bytes() {
            [b'.', b'0'..=b'9', ..] => true,
            [b'&', b'h' | b'H', digit, ..] => language == VbScript && digit.is_ascii_hexdigit(),
            _ => first.is_ascii_digit(),
        };
        let starts_word = match cursor.rest().as_bytes() {
            [b'-' | b'`', second, ..] => language == PowerShell && (second.is_ascii_alphabetic() || *second == b'`'),
            [b'$', ..] => language == JavaScript,
            [b'#', second, ..] => language == JavaScript && second.is_ascii_alphabetic(),
            _ => is_word(first),
        };
        if is_number {
            let number = literal::number(cursor);
            cursor.push(start, Kind::Number, number);
        } else if starts_word {
            self.word();
        } else if let Some(&quote) = self.dialect.quotes.iter().find(|quote| cursor.eat(quote.open)) {
            // The line end that follows the opening of a here-string is no part of it.
            if quote.open.starts_with('@') && !cursor.rest().trim_start_matches('\r').starts_with(quote.close) {
                cursor.eat_line_end();
            }
            self.string(start, quote, true);
        } else if language == JavaScript
            && first == '/'
            && (self.condition_end == cursor.tokens.len() || !cursor.tokens.last().is_some_and(Token::ends_value))
        {
            cursor.take();
            let pattern = literal::regex(cursor);
            cursor.push(start, Kind::Text, pattern);
        } else if language == PowerShell && starts_variable(cursor.rest()) {
            self.variable();
        } else {
            self.operator();
        }
    }

    fn word(&mut self) {
        let (cursor, language) = (&mut self.cursor, self.dialect.language);
        let start = cursor.at;
        let is_member = matches!(cursor.last_syntax(), "." | "?." | "::") && language != Python;
        cursor.take();
        cursor.take_while(match language {
            JavaScript => |letter| is_word(letter) || letter == '$',
            PowerShell if is_member => |letter| is_word(letter) || letter == '`',
            PowerShell => |letter| is_word(letter) || matches!(letter, '`' | '-'),
            _ => is_word,
        });
        // A backtick at the end of a word continues the line.
        if cursor.at > start + 1 && cursor.since(start).ends_with('`') && cursor.peek().is_some_and(is_line_end) {
            cursor.at -= 1;
        }
        // A command's argument needs no quotes.
        if language == PowerShell && cursor.rest().starts_with("://") {
            cursor.take_while(|letter| !letter.is_whitespace() && !";|,(){}\"'".contains(letter));
            return cursor.push(start, Kind::Text, cursor.since(start));
        }
        let word = cursor.since(start);
        if language == Python
            && word.len() <= 2
            && let prefix = word.to_ascii_lowercase()
            && is_among(&prefix, STRING_PREFIXES)
            && let Some(&quote) = self.dialect.quotes.iter().find(|quote| cursor.eat(quote.open))
        {
            let hole = prefix.contains('f').then_some("{");
            return self.string(start, Quote { is_raw: prefix.contains('r'), hole, ..quote }, true);
        }
        let word = if self.dialect.ignores_case { Cow::Owned(folded(word)) } else { word.into() };
        if language == VbScript && word == "rem" && !is_member {
            cursor.take_line();
        } else {
            let is_keyword = !is_member && self.keywords.contains(&*word);
            cursor.push(start, if is_keyword { Kind::Syntax } else { Kind::Name }, word);
        }
    }

    /// A variable of PowerShell. Its scope is dropped, and a drive such as `env:` is kept.
    fn variable(&mut self) {
        let cursor = &mut self.cursor;
        let start = cursor.at;
        cursor.take();
        let name = if cursor.eat("{") {
            let name = cursor.take_while(|letter| letter != '}' && !is_line_end(letter));
            cursor.eat("}");
            name
        } else {
            cursor.take_while(is_word);
            if cursor.rest().strip_prefix(':').is_some_and(|rest| rest.starts_with(is_word)) {
                cursor.take();
                cursor.take_while(is_word);
            }
            cursor.since(start + 1)
        };
        let name = folded(name);
        let unscoped = ["script:", "global:", "local:", "private:", "using:"].iter().find_map(|s| name.strip_prefix(s));
        cursor.push(start, Kind::Own, unscoped.unwrap_or(&name).to_owned());
    }

    fn operator(&mut self) {
        let cursor = &mut self.cursor;
        let start = cursor.at;
        let is_long = cursor.rest().as_bytes().get(1).is_some_and(u8::is_ascii_punctuation);
        let operator = cursor.take_operator(if is_long { self.dialect.operators } else { &[] });
        // In Python, a conversion or a format ends the expression too.
        let ends_hole = |quote: &Quote| match quote.hole {
            Some("$(") => operator == ")",
            Some("{") => matches!(operator, "}" | ":" | "!"),
            _ => operator == "}",
        };
        if let Some(&Open::Hole(quote)) = self.open.last()
            && ends_hole(&quote)
        {
            self.open.pop();
            return self.string(start, quote, false);
        }
        match operator {
            "(" if matches!(cursor.last_syntax(), "if" | "while" | "for") => self.open.push(Open::Condition),
            "(" | "[" | "{" | "$(" | "@(" | "@{" => self.open.push(Open::Bracket),
            ")" | "]" | "}" => {
                if let Some(Open::Condition) = self.open.pop_if(|open| !matches!(open, Open::Hole(_))) {
                    self.condition_end = cursor.tokens.len() + 1;
                }
            }
            _ => {}
        }
        cursor.push(start, Kind::Syntax, operator);
    }

    /// Reads a string up to its end or to an expression inside it. Only a whole string gives an empty text.
    fn string(&mut self, mut start: usize, quote: Quote, mut is_whole: bool) {
        let mut value = String::new();
        loop {
            let cursor = &mut self.cursor;
            if quote.hole == Some("$(") && cursor.rest().starts_with('$') && starts_variable(cursor.rest()) {
                if !value.is_empty() {
                    cursor.push(start, Kind::Text, mem::take(&mut value));
                }
                self.variable();
                (start, is_whole) = (self.cursor.at, false);
                continue;
            }
            if quote.close.starts_with('\n') && cursor.rest().starts_with("\r\n") {
                cursor.at += 1;
            }
            if cursor.eat(quote.close) {
                if !(quote.doubles && cursor.eat(quote.close)) {
                    break;
                }
                value.push_str(quote.close);
            } else if quote.hole == Some("{") && (cursor.eat("{{") || cursor.eat("}}")) {
                value.push_str(cursor.since(cursor.at - 1));
            } else if quote.hole.is_some_and(|hole| cursor.eat(hole)) {
                self.open.push(Open::Hole(quote));
                is_whole = false;
                break;
            } else if !quote.spans_lines && cursor.peek().is_some_and(is_line_end) {
                break;
            } else {
                match cursor.take() {
                    None => break,
                    Some(mark) if Some(mark) != quote.escape => value.push(mark),
                    Some(mark) if quote.is_raw || self.dialect.language == Python && keeps_backslash(cursor) => {
                        value.push(mark);
                        if quote.hole.is_none() || cursor.peek() != Some('{') {
                            value.extend(cursor.take());
                        }
                    }
                    Some(mark) => literal::unescape(cursor, mark, &mut value),
                }
            }
        }
        if is_whole || !value.is_empty() {
            self.cursor.push(start, Kind::Text, value);
        }
    }
}

/// Whether what follows a backslash is no escape in Python.
fn keeps_backslash(cursor: &Cursor) -> bool {
    cursor.peek().is_some_and(|letter| !"\n\r\\'\"bfnrtvxuU01234567".contains(letter))
}

fn starts_variable(text: &str) -> bool {
    text.starts_with("${") || text.strip_prefix(['$', '@']).is_some_and(|name| name.starts_with(is_word))
}

fn folded(word: &str) -> String {
    word.chars().filter(|&letter| letter != '`').map(|letter| letter.to_ascii_lowercase()).collect()
}
