//! The feature `command`: a program, and words that its arguments must have or lack, in any order.

use crate::behaviour::command::{Command, option, usual_name};

#[derive(Clone, Debug)]
pub(in crate::behaviour) struct CommandPattern {
    /// Any one of these, in which `*` stands for any text.
    pub programs: Vec<String>,
    words: Vec<Word>,
}

#[derive(Clone, Debug)]
struct Word {
    is_forbidden: bool,
    choices: Vec<String>,
}

impl CommandPattern {
    /// Reads a pattern such as `net user|group -add !-domain`.
    pub fn new(text: &str) -> Self {
        let text = text.to_lowercase();
        let mut words = text.split_whitespace();
        let programs =
            words.next().unwrap_or_default().split('|').map(|name| usual_name(name.trim_end_matches(".exe")));
        let word = |word: &str| Word {
            is_forbidden: word.starts_with('!'),
            choices: word.trim_start_matches('!').split('|').map(str::to_owned).collect(),
        };
        Self { programs: programs.map(str::to_owned).collect(), words: words.map(word).collect() }
    }

    /// Whether a command that was run, or that a script runs, fits.
    pub fn fits(&self, command: &Command) -> bool {
        let is_present = |word: &Word| {
            command.arguments.iter().any(|argument| word.choices.iter().any(|choice| is_argument(choice, argument)))
        };
        self.programs.iter().any(|program| is_like(program, &command.program))
            && self.words.iter().all(|word| is_present(word) != word.is_forbidden)
    }

    /// The same for a program's string, which may be any text: the word "reboot" restarts nothing.
    pub fn fits_string(&self, command: &Command) -> bool {
        let is_telling = |word: &Word| !word.is_forbidden && word.choices.iter().all(|choice| choice != "*");
        (command.is_evident() || self.words.iter().any(is_telling)) && !command.is_prose() && self.fits(command)
    }
}

/// An option may be written with a slash or dashes, and may have its value joined to it.
fn is_argument(pattern: &str, argument: &str) -> bool {
    match pattern.strip_prefix("--").or(pattern.strip_prefix('-')) {
        Some(name) => option(argument).is_some_and(|given| {
            is_like(name, given) || given.split_once([':', '=']).is_some_and(|(given, _)| is_like(name, given))
        }),
        None => is_like(pattern, argument),
    }
}

fn is_like(pattern: &str, text: &str) -> bool {
    let Some((start, pattern)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = pattern.rsplit_once('*').unwrap_or(("", pattern));
    let inner = text.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}
