//! Cuts a command line into statements, and those into words.

use std::mem::take;

/// How far a closing bracket is sought, to tell `{default}` or `(x86)` from a block of commands.
const LONGEST_BRACKET: usize = 80;

/// How far the end of such a block is sought.
const LONGEST_BLOCK: usize = 1024;

#[derive(Default)]
struct Cutter {
    statements: Vec<Vec<String>>,
    words: Vec<String>,
    /// It is `Some` from its first character or quote on, so that `""` is a word.
    word: Option<String>,
    is_redirected: bool,
    open_brackets: usize,
}

impl Cutter {
    fn push(&mut self, text: &str) {
        self.word.get_or_insert_default().push_str(text);
    }

    fn end_word(&mut self) {
        match self.word.take() {
            Some(target) if take(&mut self.is_redirected) => self.statements.push(vec![">".to_owned(), target]),
            word => self.words.extend(word),
        }
    }

    fn end_statement(&mut self) {
        self.end_word();
        self.is_redirected = false;
        if !self.words.is_empty() {
            self.statements.push(take(&mut self.words));
        }
    }

    fn close_bracket(&mut self, sign: char) {
        self.end_statement();
        match self.open_brackets.checked_sub(1) {
            Some(open) => self.open_brackets = open,
            // The labels of a shell's `case`, as in `halt|reboot)`.
            None if sign == ')' && self.statements.iter().all(|words| words.len() == 1) => self.statements.clear(),
            None => {}
        }
    }
}

fn is_closed(rest: &str) -> bool {
    rest.bytes().take(LONGEST_BLOCK).any(|byte| matches!(byte, b')' | b'}'))
}

pub(super) fn statements(line: &str) -> Vec<Vec<String>> {
    let (mut cutter, mut rest) = (Cutter::default(), line);
    while let Some(sign) = rest.chars().next() {
        let letters = rest.bytes().take_while(u8::is_ascii_alphanumeric).count();
        let (written, after) = rest.split_at(letters.max(sign.len_utf8()));
        rest = after;
        let last = cutter.word.as_ref().and_then(|word| word.chars().next_back());
        match sign {
            // An apostrophe inside a word, or one that nothing closes, is no quote.
            '\'' if last.is_some_and(char::is_alphanumeric) || !rest.contains('\'') => cutter.push(written),
            '"' | '\'' => {
                let quoted;
                (quoted, rest) = rest.split_once(sign).unwrap_or((rest, ""));
                cutter.push(quoted);
                if let Some((_, inner)) = quoted.split_once("$(").filter(|_| sign == '"') {
                    let inner = inner.split(')').next().unwrap_or(inner);
                    cutter.statements.push(inner.split_whitespace().map(str::to_owned).collect());
                }
            }
            // The escapes of cmd.exe and PowerShell, which disguise a word and do not change it.
            '^' => {}
            '`' if last.is_some_and(char::is_alphabetic) && rest.starts_with(char::is_alphabetic) => {}
            '&' | '|' | ';' | '\n' | '`' => cutter.end_statement(),
            '>' => {
                cutter.word.take_if(|word| matches!(word.as_str(), "1" | "2" | "*"));
                cutter.end_word();
                cutter.is_redirected = true;
            }
            // A password may hold a bracket that nothing closes.
            '(' | '{' if last.is_some_and(|last| last != '$') && !is_closed(rest) => cutter.push(written),
            '(' | '{' => {
                let inside = rest.bytes().take(LONGEST_BRACKET).position(|it| matches!(it, b')' | b'}' | b' '));
                let end = inside.filter(|&end| !rest[end..].starts_with(' '));
                match end.filter(|_| !(sign == '(' && last == Some('$'))) {
                    Some(end) => {
                        cutter.push(written);
                        cutter.push(&rest[..=end]);
                        rest = &rest[end + 1..];
                    }
                    None => {
                        cutter.end_statement();
                        cutter.open_brackets += 1;
                    }
                }
            }
            ')' | '}' => cutter.close_bracket(sign),
            _ if sign.is_whitespace() => cutter.end_word(),
            _ => cutter.push(written),
        }
    }
    cutter.end_statement();
    cutter.statements
}
