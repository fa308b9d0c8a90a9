//! The scanner for batch files. Bare words are names; what is quoted, echoed or assigned is text.

use std::mem;

use rustc_hash::FxHashSet;

use super::{
    Kind, LINE_END, Token,
    cursor::{Cursor, is_blank, is_line_end, is_word},
    is_among,
};

const KEYWORDS: &str = "call defined do else equ errorlevel exist for geq goto gtr if in leq lss neq not set";
/// The variables that mean something to others, even if the script sets them.
const ENVIRONMENT: &str = "comspec errorlevel path pathext prompt temp tmp";
/// The letters that can stand after the `~` of a parameter.
const MODIFIERS: &str = "adfnpstxz";

/// What the next word is.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Word,
    Label,
    /// The variable that `defined` tests.
    Tested,
    /// The variable that `set` assigns to.
    Assigned,
    /// What follows `set /a`.
    Arithmetic,
    /// The rest of the command, spaces and all.
    Text,
}

struct Scanner<'a> {
    cursor: Cursor<'a>,
    word: String,
    start: usize,
    place: Place,
    is_quoted: bool,
    depth: usize,
    variables: FxHashSet<String>,
    /// The indices of the tokens that name a variable.
    uses: Vec<usize>,
    loop_letters: FxHashSet<u8>,
}

pub(super) fn scan(text: &str) -> Vec<Token<'_>> {
    let mut scanner = Scanner {
        cursor: Cursor::new(text),
        word: String::new(),
        start: 0,
        place: Place::Word,
        is_quoted: false,
        depth: 0,
        variables: FxHashSet::default(),
        uses: Vec::new(),
        loop_letters: FxHashSet::default(),
    };
    while scanner.step().is_some() {}
    scanner.end_word();
    let mut tokens = scanner.cursor.tokens;
    for index in scanner.uses {
        if !scanner.variables.contains(&*tokens[index].text) || is_among(&tokens[index].text, ENVIRONMENT) {
            tokens[index].kind = Kind::Name;
        }
    }
    tokens
}

impl Scanner<'_> {
    fn step(&mut self) -> Option<()> {
        let start = self.cursor.at;
        let letter = self.cursor.take()?;
        if self.word.is_empty() {
            self.start = start;
        }
        let starts_word = self.word.is_empty() && matches!(self.place, Place::Word | Place::Label) && !self.is_quoted;
        let is_text = self.place == Place::Text || self.is_quoted && self.place == Place::Word;
        match letter {
            '\n' => {
                self.end_word();
                self.cursor.end_line(start);
                (self.place, self.is_quoted) = (Place::Word, false);
            }
            '^' if !self.is_quoted => {
                self.cursor.eat_line_end();
                if !self.cursor.peek().is_some_and(|next| is_blank(next) || next == '%') {
                    self.word.extend(self.cursor.take());
                }
            }
            '%' | '!' if self.variable(start, letter) => {}
            '"' => {
                if self.place == Place::Word {
                    self.end_word();
                }
                self.is_quoted = !self.is_quoted;
            }
            '&' | '|' | '<' | '>' if !self.is_quoted => self.operator(start),
            '(' if !self.is_quoted && !is_text => self.operator(start),
            ')' if !self.is_quoted && (!is_text || self.depth > 0) => self.operator(start),
            '@' if starts_word => {}
            ':' if starts_word => self.colon(start),
            '=' if self.place == Place::Assigned => {
                self.end_word();
                self.cursor.push(start, Kind::Syntax, "=");
                self.place = Place::Text;
            }
            _ if is_text => self.word.push(letter),
            _ if is_blank(letter) => self.end_word(),
            _ if self.place == Place::Arithmetic && !is_word(letter) || letter == '=' => {
                self.end_word();
                self.cursor.push(start, Kind::Syntax, self.cursor.since(start));
            }
            ',' | ';' => self.end_word(),
            '.' | ':' | '/' if self.word.eq_ignore_ascii_case("echo") => self.end_word(),
            _ => self.word.push(letter),
        }
        Some(())
    }

    fn operator(&mut self, start: usize) {
        self.cursor.at = start;
        self.end_word();
        // The word may have started a comment.
        if self.cursor.at > start {
            return;
        }
        let operator = self.cursor.take_operator(&["&&", "||", ">>", ">&"]);
        match operator {
            "(" if self.place == Place::Text => return,
            "(" => self.depth += 1,
            ")" => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        if self.place != Place::Arithmetic || !matches!(operator, "(" | ")") {
            self.place = Place::Word;
        }
        self.cursor.push(start, Kind::Syntax, operator);
    }

    /// A colon starts a comment, a label, or the name of a label to go to.
    fn colon(&mut self, start: usize) {
        let starts_line = self.cursor.tokens.is_empty() || self.cursor.last_syntax() == LINE_END;
        if self.cursor.peek() == Some(':') || starts_line && self.cursor.peek().is_none_or(char::is_whitespace) {
            self.cursor.take_line();
        } else if starts_line {
            let name = self.cursor.take_line().split(is_blank).next().unwrap_or_default();
            self.cursor.push(start, Kind::Syntax, ":");
            self.cursor.push(start + 1, Kind::Own, name.replace('^', "").to_ascii_lowercase());
        } else if matches!(self.cursor.last_syntax(), "call" | "goto") {
            self.place = Place::Label;
        } else {
            self.word.push(':');
        }
    }

    /// Takes the variable or parameter that a `%` or `!` starts, if it starts one.
    fn variable(&mut self, start: usize, mark: char) -> bool {
        let rest = self.cursor.rest();
        if mark == '%' && rest.starts_with(|first: char| first.is_ascii_digit() || "%*~".contains(first)) {
            return self.parameter(start);
        }
        let end = rest.find(|letter| letter == mark || is_line_end(letter));
        let Some(inside) = end.filter(|&end| rest[end..].starts_with(mark)).map(|end| &rest[..end]) else {
            return false;
        };
        let (name, edit) = inside.split_once(':').unwrap_or((inside, ""));
        if name.is_empty() || name.contains(is_blank) {
            return false;
        }
        self.end_piece();
        self.push_variable(start, name.to_ascii_lowercase());
        if !edit.is_empty() {
            // What replaces a part of the value can be another variable.
            self.cursor.push(start, Kind::Text, edit.split(['%', '!']).next().unwrap_or(edit));
        }
        self.cursor.at += inside.len() + 1;
        true
    }

    /// Takes a parameter such as `%~dp0`, or the variable of a loop such as `%%~nf`, after its first `%`.
    fn parameter(&mut self, start: usize) -> bool {
        let is_loop = self.cursor.rest().starts_with('%');
        let rest = &self.cursor.rest()[usize::from(is_loop)..];
        let is_modifier = |letter: &u8| MODIFIERS.as_bytes().contains(&letter.to_ascii_lowercase());
        let most = rest.strip_prefix('~').map_or(0, |rest| 1 + rest.bytes().take_while(is_modifier).count());
        // The letter of a loop can look like a modifier, so it is the last that a loop has used.
        let is_name = |byte: &u8| byte.is_ascii() && (!is_loop || most == 0 || self.loop_letters.contains(byte));
        let at = (0..=most).rev().find(|&at| rest.as_bytes().get(at).is_some_and(is_name));
        let Some(at) = at.filter(|&at| rest.as_bytes()[at].is_ascii_graphic()) else { return false };
        self.end_piece();
        if at > 0 {
            self.cursor.push(start, Kind::Syntax, rest[..at].to_ascii_lowercase());
        }
        self.loop_letters.extend(is_loop.then_some(rest.as_bytes()[at]));
        self.cursor.push(start, if is_loop { Kind::Own } else { Kind::Name }, rest[at..=at].to_ascii_lowercase());
        self.cursor.at += usize::from(is_loop) + at + 1;
        true
    }

    fn push_variable(&mut self, start: usize, name: String) {
        self.uses.push(self.cursor.tokens.len());
        self.cursor.push(start, Kind::Own, name);
    }

    /// Ends the literal part of a word that goes on with a variable, and so is no keyword.
    fn end_piece(&mut self) {
        if self.place == Place::Word && !self.is_quoted && !self.word.is_empty() {
            self.cursor.push(self.start, Kind::Name, mem::take(&mut self.word).to_ascii_lowercase());
        }
        self.end_word();
    }

    fn end_word(&mut self) {
        let written = mem::take(&mut self.word);
        let (start, written) = (self.start, written.trim());
        if written.is_empty() {
            return;
        }
        let word = written.to_ascii_lowercase();
        let (kind, place) = match (self.place, word.as_str()) {
            (Place::Label, "eof") => (Kind::Name, Place::Word),
            (Place::Label, _) => (Kind::Own, Place::Word),
            (place, _) if word.bytes().all(|byte| byte.is_ascii_digit()) => (Kind::Number, place),
            (Place::Assigned, "/a") => (Kind::Name, Place::Arithmetic),
            (Place::Assigned, "/p") => (Kind::Name, Place::Assigned),
            (Place::Assigned | Place::Arithmetic, _) => {
                self.variables.insert(word.clone());
                return self.push_variable(start, word);
            }
            (Place::Tested, _) => {
                self.place = Place::Word;
                return self.push_variable(start, word);
            }
            (Place::Text, "on" | "off") => (Kind::Name, Place::Text),
            (place, _) if place == Place::Text || self.is_quoted => {
                return self.cursor.push(start, Kind::Text, written.to_owned());
            }
            (_, "rem") => {
                // The end of the line may have been taken already.
                if !self.cursor.since(start).ends_with(is_line_end) {
                    self.cursor.take_line();
                }
                return;
            }
            (_, "echo" | "title") => (Kind::Name, Place::Text),
            (_, "goto") => (Kind::Syntax, Place::Label),
            (_, "defined") => (Kind::Syntax, Place::Tested),
            (_, "set") => (Kind::Syntax, Place::Assigned),
            (_, word) => (if is_among(word, KEYWORDS) { Kind::Syntax } else { Kind::Name }, Place::Word),
        };
        self.place = place;
        self.cursor.push(start, kind, word);
    }
}
