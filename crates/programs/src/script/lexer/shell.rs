//! The scanner for the POSIX shell and bash. What a word is depends on its place, however it is quoted.

mod expansion;

use std::{collections::VecDeque, mem};

use rustc_hash::FxHashSet;

use super::{
    Kind, Token,
    cursor::{Cursor, is_blank, is_identifier},
    is_among,
};

const KEYWORDS: &str = "! { } [ [[ case do done elif else esac fi for function if select then until while";
/// The commands whose arguments name variables.
const DECLARERS: &str = "declare export getopts local mapfile read readonly typeset unset";
/// The variables that mean something to others, even if the script sets them.
const ENVIRONMENT: &str = "HISTFILE HOME IFS LANG LC_ALL LD_LIBRARY_PATH LD_PRELOAD OPTIND PATH PS1 TERM TMPDIR TZ";
const OPERATORS: [&str; 13] = ["<<<", "<<-", ";;&", "&&", "||", ";;", ";&", "<<", ">>", ">&", "<&", "&>", "(("];

/// What the next word is.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Command,
    Argument,
    /// A variable, as after `local`.
    Declaration,
    /// The variable of a loop, and then `in`.
    Loop,
    Function,
    /// What `case` tests, and then `in`.
    Subject,
    /// A pattern of `case` or an element of an array.
    Listed,
    Delimiter,
}

/// What the scanner is inside.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Round,
    Backticks,
    Case,
    Quotes,
    Braces,
    Arithmetic,
    Document,
}

/// The part of a word that is not yet a token.
#[derive(Default)]
struct Word {
    start: usize,
    text: String,
    is_quoted: bool,
    /// Whether an expansion or an `=` came earlier in the word.
    is_tail: bool,
    is_value: bool,
}

struct Open {
    mode: Mode,
    /// The place to go back to.
    place: Place,
    /// Whether it is in the value of an assignment.
    is_value: bool,
}

struct Scanner<'a> {
    cursor: Cursor<'a>,
    word: Word,
    place: Place,
    open: Vec<Open>,
    /// The delimiters of the here-documents that are still to be read.
    documents: VecDeque<Word>,
    variables: FxHashSet<String>,
    functions: FxHashSet<String>,
    /// The indices of the tokens that may name a function.
    calls: Vec<usize>,
}

pub(super) fn scan(text: &str) -> Vec<Token<'_>> {
    let mut scanner = Scanner {
        cursor: Cursor::new(text),
        word: Word::default(),
        place: Place::Command,
        open: Vec::new(),
        documents: VecDeque::new(),
        variables: FxHashSet::default(),
        functions: FxHashSet::default(),
        calls: Vec::new(),
    };
    while let Some(first) = scanner.cursor.peek() {
        if scanner.word.text.is_empty() && !scanner.word.is_quoted {
            scanner.word.start = scanner.cursor.at;
        }
        match scanner.mode() {
            Some(Mode::Arithmetic) => scanner.arithmetic(first),
            Some(mode @ (Mode::Quotes | Mode::Braces | Mode::Document)) => scanner.letter(Some(mode)),
            _ => scanner.command(first),
        }
    }
    scanner.end_word();
    let Scanner { cursor: Cursor { mut tokens, .. }, variables, functions, calls, .. } = scanner;
    for token in tokens.iter_mut().filter(|token| token.kind == Kind::Own) {
        if !variables.contains(&*token.text) || is_among(&token.text, ENVIRONMENT) {
            token.kind = Kind::Name;
        }
    }
    for index in calls {
        if let Some(token) = tokens.get_mut(index).filter(|token| functions.contains(&*token.text)) {
            token.kind = Kind::Own;
        }
    }
    tokens
}

impl Scanner<'_> {
    fn mode(&self) -> Option<Mode> {
        self.open.last().map(|open| open.mode)
    }

    fn begin(&mut self, mode: Mode) {
        self.open.push(Open { mode, place: self.place, is_value: false });
    }

    fn command(&mut self, first: char) {
        let (start, word) = (self.cursor.at, &self.word);
        if is_blank(first) {
            self.end_word();
            self.cursor.take_while(is_blank);
        } else if self.cursor.eat_line_end() {
            self.end_word();
            self.cursor.end_line(start);
            if self.place != Place::Listed {
                self.place = Place::Command;
            }
            self.start_document();
        } else if first == '#' && word.text.is_empty() && !word.is_quoted && !word.is_tail {
            self.cursor.take_line();
        } else if ";&|<>()".contains(first) {
            self.operator();
        } else if matches!(self.place, Place::Command | Place::Declaration)
            && !word.is_tail
            && (first == '=' || self.cursor.rest().starts_with("+="))
        {
            let (word, operator) = (mem::take(&mut self.word), self.cursor.take_operator(&["+="]));
            // An element of an array is assigned to as `name[index]`.
            let name = word.text.split('[').next().unwrap_or_default();
            self.variables.insert(name.to_owned());
            self.cursor.push(word.start, if is_identifier(name) { Kind::Own } else { Kind::Text }, name.to_owned());
            self.cursor.push(start, Kind::Syntax, operator);
            (self.word.is_tail, self.word.is_value) = (true, true);
        } else {
            self.letter(None);
        }
    }

    fn operator(&mut self) {
        let is_array = self.word.is_value;
        self.end_word();
        let (start, operator) = (self.cursor.at, self.cursor.take_operator(&OPERATORS));
        match operator {
            "((" => return self.enter(start, Mode::Arithmetic),
            "(" if self.place == Place::Listed && self.mode() == Some(Mode::Case) => return,
            "(" if !is_array && self.cursor.rest().trim_start_matches(is_blank).starts_with(')') => {
                self.cursor.take_while(is_blank);
                self.cursor.take();
                // `name()` is given as `function name`.
                if self.place == Place::Argument
                    && let Some(name) = self.cursor.tokens.pop()
                {
                    self.cursor.push(name.offset, Kind::Syntax, "function");
                    (self.word.start, self.word.text, self.place) = (name.offset, name.text.into(), Place::Function);
                    self.end_word();
                }
                return;
            }
            "(" => {
                self.begin(Mode::Round);
                self.place = if is_array { Place::Listed } else { Place::Command };
            }
            ")" if self.mode() == Some(Mode::Round) => self.leave(),
            ")" => self.place = Place::Command,
            ";;" | ";&" | ";;&" => self.place = Place::Listed,
            "<<" | "<<-" => self.place = Place::Delimiter,
            "|" if self.place == Place::Listed => {}
            ";" | "&" | "|" | "&&" | "||" => self.place = Place::Command,
            _ => self.place = Place::Argument,
        }
        self.cursor.push(start, Kind::Syntax, operator);
    }

    fn end_word(&mut self) {
        let Word { start, text, is_quoted, is_tail, is_value } = mem::take(&mut self.word);
        if is_tail && !is_value && self.place == Place::Command {
            self.place = Place::Argument;
        }
        if text.is_empty() && (is_tail || !is_quoted) {
            return;
        }
        let is_number = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let (kind, place) = match (self.place, text.as_str()) {
            (Place::Delimiter, _) => {
                self.place = Place::Argument;
                return self.documents.push_back(Word { text, is_quoted, ..Word::default() });
            }
            (place, _) if is_number => (Kind::Number, place),
            (place, _) if is_tail => (Kind::Text, place),
            (Place::Command | Place::Listed, "esac") => {
                self.open.pop_if(|open| open.mode == Mode::Case);
                (Kind::Syntax, Place::Command)
            }
            (Place::Command, "case") => {
                self.begin(Mode::Case);
                (Kind::Syntax, Place::Subject)
            }
            (Place::Command, "for" | "select") => (Kind::Syntax, Place::Loop),
            (Place::Command, "function") => (Kind::Syntax, Place::Function),
            (Place::Command, "[" | "[[") | (Place::Loop, "in") => (Kind::Syntax, Place::Argument),
            (Place::Command, word) if is_among(word, KEYWORDS) => (Kind::Syntax, Place::Command),
            (Place::Command, word) if is_among(word, DECLARERS) => (Kind::Name, Place::Declaration),
            (Place::Command, _) => (Kind::Name, Place::Argument),
            (Place::Loop, "do") => (Kind::Syntax, Place::Command),
            (Place::Subject, "in") => (Kind::Syntax, Place::Listed),
            (Place::Function, _) => {
                self.functions.insert(text.clone());
                (Kind::Name, Place::Command)
            }
            (place @ (Place::Declaration | Place::Loop), name) if is_identifier(name) => {
                self.variables.insert(text.clone());
                (Kind::Own, place)
            }
            (place, "]" | "]]" | "=" | "==" | "!=" | "=~" | "!") => (Kind::Syntax, place),
            (place, word) if word.starts_with('-') && !word.contains(' ') => (Kind::Name, place),
            (place, _) => (Kind::Text, place),
        };
        if kind == Kind::Name || self.cursor.tokens.last().is_some_and(|last| last.text == "trap") {
            self.calls.push(self.cursor.tokens.len());
        }
        self.place = place;
        self.cursor.push(start, kind, text);
    }
}
