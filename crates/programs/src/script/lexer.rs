//! The tokens of a script, spelled so that renaming, reformatting and minifying change little but the `Own` texts.
//!
//! No crate serves: parsers for these six languages are far larger than the page has room for, and highlighters
//! neither undo escapes nor tell whose a name is.

mod batch;
mod code;
mod cursor;
mod dialect;
mod functions;
mod javascript;
mod literal;
mod names;
mod shell;

use std::{borrow::Cow, ops::Range};

use stemma_evidence::platform::Language;

pub use self::functions::partners;

/// The text of the token that `scan` gives for the end of a line.
pub const LINE_END: &str = "\n";

/// A word, literal or sign of a script.
#[derive(Clone, PartialEq, Debug)]
pub struct Token<'a> {
    /// Where it starts in the text, in bytes.
    pub offset: usize,
    /// Its kind.
    pub kind: Kind,
    /// Its usual spelling: in lower case where case does not matter, and without quotes, escapes or a variable's sign.
    pub text: Cow<'a, str>,
}

/// A kind of token.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    /// A keyword, operator or bracket.
    Syntax,
    /// An identifier that the author or a minifier may rename: a variable, parameter, own function or label.
    Own,
    /// An identifier that cannot be renamed freely: a property, key, command, option, module or undeclared global.
    Name,
    /// The value of a string or regex literal, or of its part between two interpolations.
    Text,
    /// A number, in decimal.
    Number,
}

/// A function, or in a batch file a label.
#[derive(Clone, PartialEq, Debug)]
pub struct Function {
    /// Its name, unless it is anonymous.
    pub name: Option<String>,
    /// The indices of its tokens, which include its heading and any functions inside it.
    pub tokens: Range<usize>,
}

impl<'a> Token<'a> {
    fn new(offset: usize, kind: Kind, text: impl Into<Cow<'a, str>>) -> Self {
        Self { offset, kind, text: text.into() }
    }

    /// The keyword, operator or bracket that it is, or else nothing.
    pub fn syntax(&self) -> &str {
        if self.kind == Kind::Syntax { &self.text } else { "" }
    }

    /// Whether it is a value, or a bracket that ends one.
    pub fn ends_value(&self) -> bool {
        self.kind != Kind::Syntax
            || matches!(self.syntax(), ")" | "]" | "++" | "--" | "this" | "super" | "true" | "false" | "null")
    }
}

/// The tokens of a script in the order of the text, without comments and without what separates statements.
pub fn tokens(text: &str, language: Language) -> Vec<Token<'_>> {
    let mut tokens = scan(text, language);
    match language {
        Language::JavaScript => tokens = javascript::resolve(tokens),
        Language::PowerShell => names::resolve_powershell(&mut tokens),
        Language::VbScript => names::resolve_vbscript(&mut tokens),
        Language::Python => names::resolve_python(&mut tokens),
        Language::Batch | Language::Shell => {}
    }
    let separator = match language {
        Language::VbScript => ":",
        Language::Batch => "&",
        _ => ";",
    };
    tokens.retain(|token| ![LINE_END, separator].contains(&token.syntax()));
    tokens
}

/// The functions among the `tokens` of `text`, nested ones too, in the order in which they start.
pub fn functions(tokens: &[Token], text: &str, language: Language) -> Vec<Function> {
    let mut found = match language {
        Language::JavaScript => functions::of_javascript(tokens),
        Language::PowerShell | Language::Shell => functions::in_brackets(tokens),
        Language::VbScript => functions::of_vbscript(tokens),
        Language::Batch => functions::labels(tokens),
        Language::Python => functions::indented(tokens, text),
    };
    found.sort_by_key(|function| function.tokens.start);
    found
}

/// The tokens as they are written, with the ends of lines and statements. A word may yet turn out to be `Own`.
pub fn scan(text: &str, language: Language) -> Vec<Token<'_>> {
    match language {
        Language::JavaScript => code::scan(text, &dialect::JAVASCRIPT),
        Language::PowerShell => code::scan(text, &dialect::POWERSHELL),
        Language::VbScript => code::scan(text, &dialect::VBSCRIPT),
        Language::Python => code::scan(text, &dialect::PYTHON),
        Language::Batch => batch::scan(text),
        Language::Shell => shell::scan(text),
    }
}

/// The keyword, operator or bracket at an index, or else nothing.
pub fn syntax_at<'a>(tokens: &'a [Token], index: usize) -> &'a str {
    tokens.get(index).map_or("", Token::syntax)
}

/// The same for the token before an index.
pub fn syntax_before<'a>(tokens: &'a [Token], index: usize) -> &'a str {
    syntax_at(tokens, index.wrapping_sub(1))
}

/// Whether a word is in a list of words with spaces between them.
pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|listed| listed == word.as_bytes())
}
