//! What differs between the languages that are made of expressions.

use stemma_evidence::platform::Language;

pub(super) struct Dialect {
    pub language: Language,
    pub ignores_case: bool,
    pub keywords: &'static str,
    /// Those of several characters, each before any that it starts with.
    pub operators: &'static [&'static str],
    pub line_comment: &'static str,
    pub block_comment: Option<[&'static str; 2]>,
    /// What joins a line to the next.
    pub continuation: Option<char>,
    /// Each before any that it starts with.
    pub quotes: &'static [Quote],
}

/// A kind of string literal.
#[derive(Clone, Copy)]
pub(super) struct Quote {
    pub open: &'static str,
    pub close: &'static str,
    pub escape: Option<char>,
    /// Whether an escape stays as it is written, and only keeps the next character from closing the string.
    pub is_raw: bool,
    /// Whether a closing quote written twice stands for itself.
    pub doubles: bool,
    pub spans_lines: bool,
    /// What opens an interpolated expression.
    pub hole: Option<&'static str>,
}

const fn plain(mark: &'static str) -> Quote {
    Quote { open: mark, close: mark, escape: Some('\\'), is_raw: false, doubles: false, spans_lines: false, hole: None }
}

const fn long(mark: &'static str) -> Quote {
    Quote { spans_lines: true, ..plain(mark) }
}

pub(super) const JAVASCRIPT: Dialect = Dialect {
    language: Language::JavaScript,
    ignores_case: false,
    keywords: "async await break case catch class const continue debugger default delete do else export extends false \
        finally for function if import in instanceof let new null of return static super switch this throw true try \
        typeof var void while with yield",
    operators: &[
        ">>>=", "===", "!==", ">>>", "<<=", ">>=", "**=", "&&=", "||=", "??=", "...", "==", "!=", "<=", ">=", "&&",
        "||", "??", "?.", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<", ">>", "**", "=>",
    ],
    line_comment: "//",
    block_comment: Some(["/*", "*/"]),
    continuation: None,
    quotes: &[plain("\""), plain("'"), Quote { hole: Some("${"), ..long("`") }],
};

pub(super) const POWERSHELL: Dialect = Dialect {
    language: Language::PowerShell,
    ignores_case: true,
    keywords: "begin break catch class continue do else elseif end exit filter finally for foreach function if in \
        param process return switch throw trap try until using while -and -as -band -bnot -bor -bxor -contains -eq -ge \
        -gt -in -is -isnot -join -le -like -lt -match -ne -not -notcontains -notin -notlike -notmatch -or -replace \
        -shl -shr -split -xor",
    operators: &["::", "..", "++", "--", "+=", "-=", "*=", "/=", "&&", "||", ">>", "$(", "@(", "@{"],
    line_comment: "#",
    block_comment: Some(["<#", "#>"]),
    continuation: Some('`'),
    quotes: &[
        Quote { close: "\n\"@", escape: Some('`'), hole: Some("$("), ..long("@\"") },
        Quote { close: "\n'@", escape: None, ..long("@'") },
        Quote { escape: Some('`'), doubles: true, hole: Some("$("), ..long("\"") },
        Quote { escape: None, doubles: true, ..long("'") },
    ],
};

pub(super) const VBSCRIPT: Dialect = Dialect {
    language: Language::VbScript,
    ignores_case: true,
    keywords: "and byref byval call case class const dim do each else elseif empty end eqv erase error exit explicit \
        false for function get goto if imp in is let loop mod new next not nothing null on option or preserve private \
        property public redim resume select set step sub then to true until wend while with xor",
    operators: &["<>", "<=", ">="],
    line_comment: "'",
    block_comment: None,
    continuation: Some('_'),
    quotes: &[Quote { escape: None, doubles: true, ..plain("\"") }],
};

pub(super) const PYTHON: Dialect = Dialect {
    language: Language::Python,
    ignores_case: false,
    keywords: "False None True and as assert async await break class continue def del elif else except finally for \
        from global if import in is lambda nonlocal not or pass raise return try while with yield",
    operators: &[
        "**=", "//=", "<<=", ">>=", "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", ":=", "<<",
        ">>", "**", "//", "->",
    ],
    line_comment: "#",
    block_comment: None,
    continuation: Some('\\'),
    quotes: &[long("\"\"\""), long("'''"), plain("\""), plain("'")],
};
