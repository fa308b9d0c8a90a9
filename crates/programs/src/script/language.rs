//! Which language a script is in, by its content alone.
//!
//! The opening of the text is scanned as each language in turn. It has to start with a statement, have few lines that
//! cannot be in that language, and show enough of its idioms. Tables and notes that only quote code fail the first two.

mod clues;
mod lines;

use stemma_evidence::platform::Language;

use super::{
    encoded,
    lexer::{self, Kind, LINE_END},
};
use clues::Clues;

/// How many bytes are looked at. A script can open with a long licence.
const OPENING: usize = 48 << 10;
/// A shorter blob does not hinder.
const SMALLEST_BLOB: usize = 256;
/// How many tokens are looked at.
const MOST_TOKENS: usize = 4000;
/// The weight of different idioms that a script shows at least.
const LEAST_WEIGHT: usize = 2;
/// At most one line in so many can be foreign to the language.
const LINES_PER_FAULT: usize = 12;
/// Any words make a command, so a language of commands must show an idiom in one line of so many.
const LINES_PER_IDIOM: usize = 5;
/// A minified script has only one line.
const TOKENS_PER_LINE: usize = 16;

/// The language of a script, or `None` for other text, even if it quotes code.
pub fn of(text: &str) -> Option<Language> {
    of_opening(opening(text)).or_else(|| of_opening(opening(&without_blobs(text)?)))
}

fn opening(text: &str) -> &str {
    text[..text.floor_char_boundary(OPENING)].trim_start_matches('\u{feff}')
}

/// A text without its blobs, or the blanks that are left of them, if those crowd the code out of its opening.
fn without_blobs(text: &str) -> Option<String> {
    let start = opening(text);
    let blobs = || encoded::blobs(start.as_bytes()).iter().map(|blob| blob.span().len()).sum::<usize>();
    if lines::is_table(start) || 2 * (start.matches(' ').count() + blobs()) < start.len() {
        return None;
    }
    let (mut code, mut done) = (String::new(), 0);
    for span in encoded::blobs(text.as_bytes()).iter().flat_map(encoded::Blob::spans) {
        if span.len() >= SMALLEST_BLOB && span.start >= done {
            code.extend([text.get(done..span.start)?, "0"]);
            done = span.end;
        }
    }
    code.push_str(text.get(done..)?);
    Some(code.replace(&" ".repeat(SMALLEST_BLOB), ""))
}

fn of_opening(opening: &str) -> Option<Language> {
    if let Some(line) = opening.strip_prefix("#!").filter(|line| line.trim_start().starts_with('/')) {
        return of_interpreter(line.lines().next()?);
    }
    if is_command_line(opening) {
        return Some(Language::Batch);
    }
    if lines::is_table(opening) {
        return None;
    }
    // The last wins a tie.
    let all = [
        Language::Batch,
        Language::PowerShell,
        Language::VbScript,
        Language::Python,
        Language::Shell,
        Language::JavaScript,
    ];
    let fitting = all.into_iter().filter_map(|language| Some((language, fit(language, opening)?)));
    fitting.max_by_key(|&(_, fit)| fit).map(|(language, _)| language)
}

/// Whether a text is one line that starts a Windows program by its path, with an option.
fn is_command_line(text: &str) -> bool {
    let split = match text.strip_prefix('"') {
        Some(quoted) => quoted.split_once("\" "),
        None => text.split_once(' '),
    };
    split.is_some_and(|(path, arguments)| {
        path.contains('\\')
            && path.to_ascii_lowercase().ends_with(".exe")
            && arguments.starts_with(['/', '-'])
            && !text.trim_end().contains('\n')
    })
}

fn of_interpreter(line: &str) -> Option<Language> {
    line.split(['/', ' ', '\t']).find_map(|word| {
        match word.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.') {
            "sh" | "ash" | "bash" | "dash" | "ksh" | "zsh" | "bats" => Some(Language::Shell),
            "python" | "pypy" => Some(Language::Python),
            "node" | "nodejs" | "deno" | "bun" => Some(Language::JavaScript),
            "pwsh" | "powershell" => Some(Language::PowerShell),
            _ => None,
        }
    })
}

/// How well a text reads as a language, if it does at all.
fn fit(language: Language, text: &str) -> Option<usize> {
    let mut tokens = lexer::scan(text, language);
    tokens.truncate(MOST_TOKENS);
    let mut clues = Clues::of(language);
    let mut score = Score::default();
    for line in tokens.split(|token| token.syntax() == LINE_END) {
        let [first, rest @ ..] = line else { continue };
        let written = text.get(first.offset..).unwrap_or_default();
        let first_clue = clues.find(line);
        if written.starts_with("```") || score.lines == 0 && !lines::can_open(line, written, first_clue, language) {
            return None;
        }
        // A lone assignment is more likely a setting.
        let is_call = first.kind == Kind::Name && rest.first().is_some_and(|second| second.syntax() != "=");
        score.is_one_call = score.lines == 0 && is_call && first_clue == Some(0);
        score.lines += 1;
        score.length += 1 + line.len() / TOKENS_PER_LINE;
        score.faults += lines::faults(line, written, language);
        score.idiomatic_lines += usize::from(first_clue.is_some());
    }
    let has_idioms = clues.weight() >= LEAST_WEIGHT || score.is_one_call;
    let is_idiomatic = !has_commands(language) || LINES_PER_IDIOM * score.idiomatic_lines >= score.lines;
    let is_sound = LINES_PER_FAULT * score.faults <= score.length;
    let merit = 2 * clues.weight() + score.idiomatic_lines;
    (has_idioms && is_idiomatic && is_sound).then(|| merit.saturating_sub(2 * score.faults))
}

#[derive(Default)]
struct Score {
    lines: usize,
    /// In lines, of which a long one counts as several.
    length: usize,
    faults: usize,
    idiomatic_lines: usize,
    /// Whether the text is one known command or call, and so may have no second idiom to show.
    is_one_call: bool,
}

fn has_commands(language: Language) -> bool {
    matches!(language, Language::PowerShell | Language::Batch | Language::Shell)
}
