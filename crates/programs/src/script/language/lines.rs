//! What speaks against a text being a script: rows of a table, headings, prose, and the syntax of other languages.

use itertools::Itertools;

use crate::script::lexer::{Kind, Token, is_among};
use stemma_evidence::platform::Language;

/// How many lines are looked at for columns.
const MOST_ROWS: usize = 50;
/// How many bytes of a line are looked at for prose.
const PROSE_BYTES: usize = 120;
/// A run of so many plain words is a sentence.
const SENTENCE_WORDS: usize = 5;
/// The words that start a first line of nothing but words, if it is no heading.
const OPENERS: &str = "cd cls dim echo export from function if import let on option param private public setlocal sub \
    try unset using var";
/// Words that are keywords only in some places.
const SOFT_KEYWORDS: &str = "as case exec from get match print set type";
/// The commands that plain words follow.
const WORDY_COMMANDS: &str = "echo export local sudo title unset";

/// Whether nearly all lines have as many fields as the first. A table under a title fails `can_open` instead.
pub(super) fn is_table(text: &str) -> bool {
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let rows: Vec<&str> = lines.take(MOST_ROWS).collect();
    [',', '\t', ';'].into_iter().any(|delimiter| {
        let Some(first) = rows.first().and_then(|row| delimiters(row, delimiter)) else { return false };
        let alike = rows.iter().filter(|row| delimiters(row, delimiter) == Some(first)).count();
        alike >= 2 && 5 * alike >= 4 * rows.len()
    })
}

/// How often a delimiter stands outside quotes and brackets, if some field is a plain word or number.
fn delimiters(row: &str, delimiter: char) -> Option<usize> {
    let (mut count, mut depth, mut is_quoted) = (0, 0_usize, false);
    for letter in row.trim_end_matches(';').chars() {
        match letter {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => count += usize::from(letter == delimiter && depth == 0),
        }
    }
    let is_plain = |field: &str| {
        field.starts_with(char::is_alphanumeric)
            && field.chars().all(|letter| letter.is_alphanumeric() || "._-".contains(letter))
            && !matches!(field, "do" | "done" | "fi" | "then")
    };
    (count > 0 && row.split(delimiter).any(|field| is_plain(field.trim_matches([' ', '"'])))).then_some(count)
}

/// Whether a line can be the first of a script, as a title or the header of a table cannot.
pub(super) fn can_open(line: &[Token], written: &str, first_clue: Option<usize>, language: Language) -> bool {
    let Some(first) = line.first() else { return false };
    // A minified script is judged as a whole.
    let is_minified = language == Language::JavaScript && has_any(line, "function =>");
    is_statement(line, written, first_clue, language)
        && (is_minified || faults(line, written, language) == 0)
        && !is_heading(first, written, language)
        && first.syntax() != "<"
}

fn has_any(line: &[Token], signs: &str) -> bool {
    line.iter().any(|token| token.kind == Kind::Syntax && is_among(&token.text, signs))
}

fn is_statement(line: &[Token], written: &str, first_clue: Option<usize>, language: Language) -> bool {
    let [first, rest @ ..] = line else { return false };
    let has = |signs| has_any(line, signs);
    let starts_with_clue = first_clue == Some(0) && !rest.is_empty();
    match (language, first.kind) {
        (Language::JavaScript, Kind::Text) => first.text == "use strict",
        (Language::JavaScript, _) => has("( = { ; var let const import export"),
        (Language::Python, Kind::Text) => !has(",") || has(";"),
        (Language::Python, _) => starts_with_clue || has("( = : import"),
        (Language::VbScript, _) => starts_with_clue || has("( = sub"),
        (Language::PowerShell, Kind::Own) => true,
        (Language::PowerShell, Kind::Syntax) => {
            // A log starts its lines with a word or a time in brackets.
            let after_bracket = rest.iter().skip_while(|token| !matches!(token.syntax(), ")" | "]")).nth(1);
            first.syntax() != "|" && after_bracket.is_none_or(|token| !matches!(token.kind, Kind::Name | Kind::Number))
        }
        (Language::PowerShell, Kind::Name) => {
            let is_command = first.text.contains('-') || written.get(1..3) == Some(":\\") && !has(">");
            starts_with_clue || is_command && first_clue.is_some() || is_among(&first.text, "cd cls echo sal sv")
        }
        (Language::PowerShell, kind) => kind == Kind::Text && has("|"),
        (Language::Batch | Language::Shell, _) => {
            let is_option = |token: &Token| token.kind != Kind::Text && token.text.starts_with(['-', '/', '~']);
            starts_with_clue
                || rest.iter().take(2).any(is_option)
                || is_among(&first.text, "cls setlocal")
                || first.kind == Kind::Syntax && first.text != "|"
                || language == Language::Batch && written.starts_with('%') && rest.len() > 1
        }
    }
}

/// Whether a line is only words, the first of which starts no statement.
fn is_heading(first: &Token, written: &str, language: Language) -> bool {
    let is_word = |word: &str| word.trim_end_matches(')').chars().all(|letter| letter.is_alphabetic() || letter == '_');
    let is_opener = is_among(&first.text, OPENERS) || (language, first.syntax()) == (Language::VbScript, "class");
    opening(written).replace(" (", " ").split([' ', '\t', ',']).all(is_word)
        && !written.starts_with(['(', ')'])
        && !is_opener
}

/// How many things in a line cannot be in the language. `written` is the text from the line on.
pub(super) fn faults(line: &[Token], written: &str, language: Language) -> usize {
    let count =
        |is_fault: fn(&Token, &Token) -> bool| line.iter().tuple_windows().filter(|(a, b)| is_fault(a, b)).count();
    match language {
        Language::JavaScript => {
            let inside = count(|a, b| match (a.syntax(), b.syntax()) {
                ("#" | "@" | "\\", _) | (":", ":" | "=") | ("-" | "<", ">") => true,
                ("if", next) => !matches!(next, "(" | ":"),
                _ => are_two_words(a, b),
            });
            inside + usize::from(written.starts_with(['<', '#']))
        }
        Language::Python => {
            let inside = count(|a, b| match (a.syntax(), b.syntax()) {
                ("$" | "?" | "`", _) | (")", "{") | ("&", "&") | ("/", "*") => true,
                _ => are_two_words(a, b),
            });
            inside + usize::from(written.starts_with(['/', '<']) || matches!(line, [word] if word.text == "end"))
        }
        Language::VbScript => {
            let has_run = line.windows(3).any(|run| run.iter().all(|token| token.kind != Kind::Syntax));
            let has_sign = line.iter().any(|token| matches!(token.syntax(), "{" | "}" | ";" | "$" | "%" | "@" | "`"));
            usize::from(has_run || has_sign || written.starts_with(['<', '#', '/']))
        }
        _ => usize::from(is_prose(line, opening(written)) || is_foreign_code(line, opening(written), language)),
    }
}

/// Two names in a row are a type and its variable, or prose.
fn are_two_words(a: &Token, b: &Token) -> bool {
    let is_hard = |token: &Token| !is_among(&token.text, SOFT_KEYWORDS);
    a.kind == Kind::Name && matches!(b.kind, Kind::Name | Kind::Number) && is_hard(a) && is_hard(b)
}

/// Whether a line that would pass for a command is a sentence, an item of a list, an entry of a log or a tag.
fn is_prose(line: &[Token], written: &str) -> bool {
    let is_plain = |word: &&str| word.trim_end_matches([',', '.', ':']).chars().all(char::is_alphabetic);
    let word = written.split_whitespace().next().unwrap_or_default();
    let takes_words =
        line.first().is_some_and(|first| first.kind == Kind::Syntax || is_among(&first.text, WORDY_COMMANDS));
    let is_sentence = !takes_words && written.split_whitespace().take_while(is_plain).count() >= SENTENCE_WORDS;
    let is_item = matches!(word, "-" | "*" | "+" | "$") || word.len() > 2 && word.ends_with(':') && is_plain(&word);
    let is_dated = word.trim_start_matches('[').starts_with(|first: char| first.is_ascii_digit())
        && word.contains(['-', ':', '/'])
        && !word.contains([')', '>']);
    is_sentence || is_item || is_dated || word.starts_with('<') && written.ends_with('>')
}

/// Whether a line that would pass for a command is a comment, call or assignment of another language.
fn is_foreign_code(line: &[Token], written: &str, language: Language) -> bool {
    let [first, rest @ ..] = line else { return false };
    let mut pairs = line.iter().tuple_windows();
    if written.starts_with("//") || written.starts_with("/*") {
        true
    } else if language == Language::PowerShell {
        first.kind == Kind::Name && is_among(&first.text, "fi my print sub")
            || pairs.any(|(a, b)| matches!((a.syntax(), b.syntax()), ("=", "~" | ">") | ("-", ">")))
    } else if first.kind == Kind::Name && rest.first().is_some_and(|sign| sign.syntax() == "=") {
        written.split('=').next().is_some_and(|name| name.ends_with(' '))
    } else {
        let is_call = |(name, open): (&Token, &Token)| {
            name.kind != Kind::Syntax && open.syntax() == "(" && name.offset + name.text.len() == open.offset
        };
        pairs.take(3).any(is_call)
    }
}

/// The start of the first line of a text.
fn opening(text: &str) -> &str {
    text[..text.floor_char_boundary(PROSE_BYTES)].split(['\n', '\r']).next().unwrap_or_default()
}
