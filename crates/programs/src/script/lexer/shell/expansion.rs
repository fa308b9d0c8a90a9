//! What happens inside a word of the shell: quotes, escapes, variables, substitutions and here-documents.

use std::mem;

use super::{Mode, Open, Place, Scanner, Word};
use crate::script::lexer::{
    Kind,
    cursor::{is_blank, is_line_end, is_word},
    literal,
};

impl Scanner<'_> {
    /// Takes the next piece of a word. `mode` is nothing where commands are read.
    pub(super) fn letter(&mut self, mode: Option<Mode>) {
        let start = self.cursor.at;
        let Some(letter) = self.cursor.take() else { return };
        let is_bare = matches!(mode, None | Some(Mode::Braces));
        let is_literal =
            mode == Some(Mode::Document) && self.documents.front().is_some_and(|delimiter| delimiter.is_quoted);
        match letter {
            '\n' if mode == Some(Mode::Document) => {
                self.word.text.push('\n');
                self.end_document();
            }
            _ if is_literal => self.word.text.push(letter),
            '\\' if self.cursor.eat_line_end() => {}
            '\\' if is_bare || self.cursor.rest().starts_with(['$', '`', '"', '\\']) => {
                self.word.text.extend(self.cursor.take());
                self.word.is_quoted = true;
            }
            '\'' if mode.is_none() => self.single_quotes(false),
            '$' if is_bare && self.cursor.eat("'") => self.single_quotes(true),
            '"' if mode == Some(Mode::Quotes) => _ = self.open.pop(),
            '"' if is_bare => {
                self.word.is_quoted = true;
                self.begin(Mode::Quotes);
            }
            '}' if mode == Some(Mode::Braces) => {
                self.end_piece();
                self.open.pop();
            }
            '`' if self.mode() == Some(Mode::Backticks) => {
                self.end_word();
                self.cursor.push(start, Kind::Syntax, ")");
                self.leave();
            }
            '`' => self.enter(start, Mode::Backticks),
            '$' if self.cursor.eat("((") => self.enter(start, Mode::Arithmetic),
            '$' if self.cursor.eat("(") => self.enter(start, Mode::Round),
            '$' if self.cursor.peek().is_some_and(|next| is_word(next) || "{@*#?$!-".contains(next)) => {
                self.variable(start);
            }
            _ => self.word.text.push(letter),
        }
    }

    fn single_quotes(&mut self, has_escapes: bool) {
        self.word.is_quoted = true;
        while let Some(letter) = self.cursor.take().filter(|&letter| letter != '\'') {
            if has_escapes && letter == '\\' {
                literal::unescape(&mut self.cursor, letter, &mut self.word.text);
            } else {
                self.word.text.push(letter);
            }
        }
    }

    fn variable(&mut self, start: usize) {
        self.end_piece();
        let is_braced = self.cursor.eat("{");
        if is_braced {
            self.begin(Mode::Braces);
        }
        let cursor = &mut self.cursor;
        if is_braced && cursor.rest().strip_prefix(['#', '!']).is_some_and(|name| name.starts_with(is_word)) {
            let operator = cursor.take_operator(&[]);
            cursor.push(start, Kind::Syntax, operator);
        }
        let is_named = cursor.peek().is_some_and(|first| is_word(first) && (is_braced || !first.is_ascii_digit()));
        let name = if is_named { cursor.take_while(is_word) } else { cursor.take_operator(&[]) };
        cursor.push(start, Kind::Own, name);
        self.word.start = cursor.at;
    }

    /// Ends the literal part of a word that goes on.
    fn end_piece(&mut self) {
        self.word.is_tail = true;
        if !self.word.text.is_empty() {
            self.cursor.push(self.word.start, Kind::Text, mem::take(&mut self.word.text));
        }
        self.word.start = self.cursor.at;
    }

    /// Opens a substitution or a calculation.
    pub(super) fn enter(&mut self, start: usize, mode: Mode) {
        self.end_piece();
        self.cursor.push(start, Kind::Syntax, "$(");
        self.open.push(Open { mode, place: self.place, is_value: mem::take(&mut self.word).is_value });
        if mode == Mode::Arithmetic {
            self.cursor.push(start, Kind::Syntax, "(");
            self.begin(mode);
        }
        self.place = Place::Command;
    }

    /// Goes back to the word that a bracket was opened in.
    pub(super) fn leave(&mut self) {
        if let Some(Open { place, is_value, .. }) = self.open.pop() {
            self.word = Word { start: self.cursor.at, is_tail: true, is_value, ..Word::default() };
            self.place = place;
        }
    }

    pub(super) fn arithmetic(&mut self, first: char) {
        let start = self.cursor.at;
        if first == '$' {
            self.letter(Some(Mode::Arithmetic));
            self.word.text.clear();
        } else if first.is_ascii_digit() {
            let number = literal::number(&mut self.cursor);
            self.cursor.push(start, Kind::Number, number);
        } else if is_word(first) {
            let name = self.cursor.take_while(is_word);
            self.variables.insert(name.to_owned());
            self.cursor.push(start, Kind::Own, name);
        } else if let sign = self.cursor.take_operator(&[])
            && !first.is_whitespace()
            && !matches!(first, '\\' | '"')
        {
            self.end_piece();
            self.cursor.push(start, Kind::Syntax, sign);
            match first {
                '(' => self.begin(Mode::Arithmetic),
                ')' => self.leave(),
                _ => {}
            }
        }
    }

    /// At the start of a line, opens the here-document that is due, if any.
    pub(super) fn start_document(&mut self) {
        if !self.documents.is_empty() {
            self.begin(Mode::Document);
            self.end_document();
        }
    }

    /// At the start of a line, closes the here-documents whose delimiters follow.
    fn end_document(&mut self) {
        loop {
            let line = self.cursor.rest().split(is_line_end).next().unwrap_or_default();
            if self.documents.pop_front_if(|delimiter| line.trim_matches(is_blank) == delimiter.text).is_none() {
                return;
            }
            self.end_piece();
            self.cursor.take_line();
            if self.documents.is_empty() {
                self.open.pop();
                self.word = Word::default();
                return;
            }
            self.cursor.eat_line_end();
        }
    }
}
