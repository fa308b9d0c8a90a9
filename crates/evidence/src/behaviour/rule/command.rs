//! The feature `command`: a program, and words that its arguments must have or lack, in any order.

use crate::behaviour::command::{Command, option, usual_name};

#[derive(Clone, Debug)]
pub(in crate::behaviour) struct CommandPattern {
    /// Any one of these.
    programs: Vec<Glob>,
    words: Vec<Word>,
    /// Whether it needs some word that is more than a wildcard.
    is_telling: bool,
}

#[derive(Clone, Debug)]
struct Word {
    is_forbidden: bool,
    choices: Vec<Choice>,
}

#[derive(Clone, Debug)]
enum Choice {
    Plain(Glob),
    /// The name of an option, which may be written with a slash or dashes, and may have its value joined to it.
    Option(Glob),
}

/// Text in which `*` stands for any text.
#[derive(Clone, Debug)]
enum Glob {
    Exact(String),
    Wild { start: String, middle: Vec<String>, end: String },
}

impl CommandPattern {
    /// Reads a pattern such as `net user|group -add !-domain`.
    pub fn new(text: &str) -> Self {
        let text = text.to_lowercase();
        let mut words = text.split_whitespace();
        let programs =
            words.next().unwrap_or_default().split('|').map(|name| usual_name(name.trim_end_matches(".exe")));
        let is_telling = words.clone().any(|word| !word.starts_with('!') && word.split('|').all(|it| it != "*"));
        let word = |word: &str| Word {
            is_forbidden: word.starts_with('!'),
            choices: word.trim_start_matches('!').split('|').map(Choice::new).collect(),
        };
        Self { programs: programs.map(Glob::new).collect(), words: words.map(word).collect(), is_telling }
    }

    /// The names of its programs. One that has a wildcard is empty.
    pub fn programs(&self) -> impl Iterator<Item = &str> {
        self.programs.iter().map(|program| if let Glob::Exact(name) = program { name } else { "" })
    }

    /// Whether a command that was run, or that a script runs, fits.
    pub fn fits(&self, command: &Command) -> bool {
        let is_present = |word: &Word| {
            command.arguments.iter().any(|argument| word.choices.iter().any(|choice| choice.fits(argument)))
        };
        self.programs.iter().any(|program| program.fits(&command.program))
            && self.words.iter().all(|word| is_present(word) != word.is_forbidden)
    }

    /// The same for a program's string, which may be any text: the word "reboot" restarts nothing.
    pub fn fits_string(&self, command: &Command) -> bool {
        self.fits(command) && (self.is_telling || command.is_evident()) && !command.is_prose()
    }
}

impl Choice {
    fn new(pattern: &str) -> Self {
        match pattern.strip_prefix("--").or(pattern.strip_prefix('-')) {
            Some(name) => Self::Option(Glob::new(name)),
            None => Self::Plain(Glob::new(pattern)),
        }
    }

    fn fits(&self, argument: &str) -> bool {
        match self {
            Self::Plain(text) => text.fits(argument),
            Self::Option(name) => option(argument).is_some_and(|given| {
                name.fits(given) || given.split_once([':', '=']).is_some_and(|(given, _)| name.fits(given))
            }),
        }
    }
}

impl Glob {
    fn new(pattern: &str) -> Self {
        let Some((start, rest)) = pattern.split_once('*') else { return Self::Exact(pattern.to_owned()) };
        let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
        let middle = middle.split('*').filter(|part| !part.is_empty()).map(str::to_owned).collect();
        Self::Wild { start: start.to_owned(), middle, end: end.to_owned() }
    }

    #[inline]
    fn fits(&self, text: &str) -> bool {
        match self {
            Self::Exact(whole) => whole == text,
            // Every string of a program meets many of these, and its first byte turns most of them away.
            Self::Wild { start, .. } if start.bytes().next().is_some_and(|it| text.bytes().next() != Some(it)) => false,
            Self::Wild { start, middle, end } => {
                if text.len() < start.len() + middle.iter().map(String::len).sum::<usize>() + end.len() {
                    return false;
                }
                let inner = text.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
                inner.and_then(|inner| middle.iter().try_fold(inner, |rest, part| after(rest, part))).is_some()
            }
        }
    }
}

/// What follows the first `part` in a text. `contains` is far quicker to say no than `split_once` is.
fn after<'a>(text: &'a str, part: &str) -> Option<&'a str> {
    if text.contains(part) { Some(text.split_once(part)?.1) } else { None }
}
