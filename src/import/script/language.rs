//! Which language a script is in, by its content alone.
//!
//! The opening of the text is scanned as each language in turn. It has to start with a statement, have few lines that
//! cannot be in that language, and show enough of its idioms. Tables and notes that only quote code fail the first two.

mod clues;
mod lines;

use super::lexer::{self, LINE_END};
use clues::Clues;

/// How many bytes are looked at. A script can open with a long licence.
const OPENING: usize = 48 << 10;
/// How many tokens are looked at.
const MOST_TOKENS: usize = 4000;
/// The weight of different idioms that a script shows at least.
const LEAST_WEIGHT: usize = 2;
/// At most one line in so many can be foreign to the language.
const LINES_PER_FAULT: usize = 12;
/// A longer line counts as several, as a minified script has only one.
const TOKENS_PER_LINE: usize = 16;

/// A scripting language.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Language {
    /// JavaScript or JScript.
    JavaScript,
    /// PowerShell.
    PowerShell,
    /// VBScript.
    VbScript,
    /// The batch files of cmd.exe.
    Batch,
    /// The POSIX shell or bash.
    Shell,
    /// Python 2 or 3.
    Python,
}

impl Language {
    /// Its name, for display.
    pub fn name(self) -> &'static str {
        match self {
            Self::JavaScript => "JavaScript",
            Self::PowerShell => "PowerShell",
            Self::VbScript => "VBScript",
            Self::Batch => "batch",
            Self::Shell => "shell",
            Self::Python => "Python",
        }
    }

    /// The language of a script, or `None` for other text, even if it quotes code.
    pub fn of(text: &str) -> Option<Language> {
        let opening = text[..text.floor_char_boundary(OPENING)].trim_start_matches('\u{feff}');
        if let Some(line) = opening.strip_prefix("#!").filter(|line| line.trim_start().starts_with('/')) {
            return Self::of_interpreter(line.lines().next()?);
        }
        if lines::is_table(opening) {
            return None;
        }
        // The last wins a tie.
        let all = [Self::Batch, Self::PowerShell, Self::VbScript, Self::Python, Self::Shell, Self::JavaScript];
        let fitting = all.into_iter().filter_map(|language| Some((language, language.fit(opening)?)));
        fitting.max_by_key(|&(_, fit)| fit).map(|(language, _)| language)
    }

    fn of_interpreter(line: &str) -> Option<Language> {
        line.split(['/', ' ', '\t']).find_map(|word| {
            match word.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.') {
                "sh" | "ash" | "bash" | "dash" | "ksh" | "zsh" | "bats" => Some(Self::Shell),
                "python" | "pypy" => Some(Self::Python),
                "node" | "nodejs" | "deno" | "bun" => Some(Self::JavaScript),
                "pwsh" | "powershell" => Some(Self::PowerShell),
                _ => None,
            }
        })
    }

    /// How well a text reads as this language, if it does at all.
    fn fit(self, text: &str) -> Option<usize> {
        let mut tokens = lexer::scan(text, self);
        tokens.truncate(MOST_TOKENS);
        let mut clues = Clues::of(self);
        let (mut count, mut size, mut faults, mut telling) = (0, 0, 0, 0);
        for line in tokens.split(|token| token.syntax() == LINE_END) {
            let Some(first) = line.first() else { continue };
            let written = text.get(first.offset..).unwrap_or_default();
            let found = lines::faults(line, written, self);
            let first_clue = clues.find(line);
            if written.starts_with("```") || count == 0 && !lines::can_open(line, written, first_clue, self) {
                return None;
            }
            count += 1;
            size += 1 + line.len() / TOKENS_PER_LINE;
            faults += found;
            telling += usize::from(first_clue.is_some());
        }
        // Any words make a command, so these languages have to show their idioms more often.
        let is_telling = !self.has_commands() || 5 * telling >= count;
        let weight = clues.weight();
        (weight >= LEAST_WEIGHT && is_telling && LINES_PER_FAULT * faults <= size)
            .then(|| (2 * weight + telling).saturating_sub(2 * faults))
    }

    fn has_commands(self) -> bool {
        matches!(self, Self::PowerShell | Self::Batch | Self::Shell)
    }
}
