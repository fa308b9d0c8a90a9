//! Finds the names that a script in PowerShell, VBScript or Python declares.
//!
//! A name that is declared anywhere counts as the script's own everywhere.

use std::mem;

use rustc_hash::FxHashSet;

use super::{Kind, LINE_END, Token, is_among, syntax_at, syntax_before};

/// The variables that PowerShell itself sets or reads.
const AUTOMATIC: &str = "_ args confirmpreference debugpreference error erroractionpreference executioncontext false \
    home host input islinux ismacos iswindows lastexitcode matches myinvocation null ofs pid profile \
    progresspreference psboundparameters pscmdlet pscommandpath pshome psitem psscriptroot psversiontable pwd shellid \
    this true verbosepreference warningpreference";

pub(super) fn resolve_powershell(tokens: &mut [Token]) {
    let is_declared = |index: &usize| matches!(syntax_before(tokens, *index), "function" | "filter" | "class");
    let declared: FxHashSet<_> =
        (0..tokens.len()).filter(is_declared).map(|index| tokens[index].text.clone()).collect();
    // The options of an own function are its parameters.
    let (mut is_own_call, mut outer) = (false, Vec::new());
    for index in 0..tokens.len() {
        let is_member = matches!(syntax_before(tokens, index), "." | "::")
            && syntax_before(tokens, index - 1) != LINE_END
            && tokens[index - 1].offset + tokens[index - 1].text.len() == tokens[index].offset;
        let is_key = syntax_at(tokens, index + 1) == "=";
        let token = &mut tokens[index];
        match (token.kind, &*token.text) {
            (Kind::Own, name) if name.contains(':') || is_among(name, AUTOMATIC) => token.kind = Kind::Name,
            (Kind::Text, name) if is_member || is_key => {
                *token = Token::new(token.offset, Kind::Name, name.to_ascii_lowercase());
            }
            (Kind::Name, name) if is_own_call && name.starts_with('-') => token.kind = Kind::Own,
            (Kind::Name, name) if !is_member && !is_key && declared.contains(name) => {
                (token.kind, is_own_call) = (Kind::Own, true);
            }
            (Kind::Syntax, "(" | "{" | "$(" | "@(" | "@{") => outer.push(mem::take(&mut is_own_call)),
            (Kind::Syntax, ")" | "}") => is_own_call = outer.pop().unwrap_or_default(),
            (Kind::Syntax, LINE_END | ";" | "|") => is_own_call = false,
            _ => {}
        }
    }
}

pub(super) fn resolve_vbscript(tokens: &mut [Token]) {
    let mut declarations = Vec::new();
    let mut declares = false;
    for (index, token) in tokens.iter().enumerate() {
        let is_declared = match syntax_before(tokens, index) {
            "class" | "const" | "dim" | "each" | "for" | "function" | "get" | "let" | "preserve" | "private" => true,
            "public" | "redim" | "sub" | "byref" | "byval" => true,
            "," | "(" => declares,
            "set" => syntax_at(tokens, index + 1) != ".",
            before => {
                (index == 0 || matches!(before, LINE_END | ":" | "then" | "else"))
                    && syntax_at(tokens, index + 1) == "="
            }
        };
        match token.syntax() {
            "const" | "dim" | "function" | "private" | "property" | "public" | "sub" => declares = true,
            LINE_END | ":" => declares = false,
            _ if is_declared => declarations.push(index),
            _ => {}
        }
    }
    mark(tokens, &declarations);
}

/// An open bracket of Python, or the statement itself.
#[derive(Default)]
struct Frame {
    /// How many targets there were before it.
    targets: usize,
    /// The token before it, if it holds arguments or an index.
    callee: Option<usize>,
    has_parameters: bool,
    is_in_lambda: bool,
    /// Whether the names are those between `for` and `in`.
    is_in_loop: bool,
}

pub(super) fn resolve_python(tokens: &mut Vec<Token>) {
    fold_python(tokens);
    let (mut declarations, mut keywords) = (Vec::new(), Vec::new());
    // Names that are declared if an `=` follows.
    let mut targets = Vec::new();
    let (mut frame, mut outer) = (Frame::default(), Vec::new());
    let (mut statement, mut is_annotated) = (0, false);
    for (index, token) in tokens.iter().enumerate() {
        let (before, after) = (syntax_before(tokens, index), syntax_at(tokens, index + 1));
        match token.syntax() {
            "(" | "[" | "{" => {
                let callee = index.checked_sub(1).filter(|&callee| tokens[callee].ends_value());
                let has_parameters = callee.is_some_and(|name| syntax_before(tokens, name) == "def");
                let is_in_loop = frame.is_in_loop && callee.is_none();
                let inner = Frame { targets: targets.len(), callee, has_parameters, is_in_loop, is_in_lambda: false };
                outer.push(mem::replace(&mut frame, inner));
            }
            ")" | "]" | "}" => {
                let closed = mem::replace(&mut frame, outer.pop().unwrap_or_default());
                if closed.callee.is_some() || after == "." {
                    targets.truncate(closed.targets);
                }
            }
            "lambda" => frame.is_in_lambda = true,
            ":" if frame.is_in_lambda => frame.is_in_lambda = false,
            word @ ("for" | "in") => frame.is_in_loop = word == "for",
            ":" if outer.is_empty() && tokens[statement].kind == Kind::Name => {
                declarations.append(&mut targets);
                is_annotated = true;
            }
            "=" if outer.is_empty() && !frame.is_in_lambda => declarations.append(&mut targets),
            LINE_END | ";" | ":" if outer.is_empty() => {
                targets.clear();
                (statement, is_annotated) = (index + 1, false);
            }
            _ if token.kind != Kind::Name || before == "." => {}
            _ => {
                let is_parameter =
                    (frame.has_parameters || frame.is_in_lambda) && matches!(before, "(" | "," | "*" | "**" | "lambda");
                if is_parameter || frame.is_in_loop || matches!(before, "def" | "class" | "as") || after == ":=" {
                    declarations.push(index);
                } else if let Some(callee) = frame.callee.filter(|_| after == "=" && !frame.has_parameters) {
                    keywords.push((index, callee));
                } else if !is_annotated && !matches!(after, "." | "(" | "[") {
                    targets.push(index);
                }
            }
        }
    }
    mark(tokens, &declarations);
    // The keyword of an argument is renamed with the parameter, so only in a call of an own function.
    for (index, callee) in keywords {
        tokens[index].kind = if tokens[callee].kind == Kind::Own { Kind::Own } else { Kind::Name };
    }
}

/// Joins adjacent strings, and drops trailing commas and the strings that serve as comments.
fn fold_python(tokens: &mut Vec<Token>) {
    for token in mem::take(tokens) {
        let before_last = syntax_before(tokens, tokens.len().wrapping_sub(1));
        let is_last_alone = tokens.len() == 1 || matches!(before_last, LINE_END | ";");
        match (tokens.last_mut(), token.syntax()) {
            (Some(last), _) if last.kind == Kind::Text && token.kind == Kind::Text => {
                last.text.to_mut().push_str(&token.text);
                continue;
            }
            (Some(last), LINE_END | ";") if last.kind == Kind::Text && is_last_alone => _ = tokens.pop(),
            (Some(last), ")" | "]" | "}") if last.syntax() == "," => _ = tokens.pop(),
            _ => {}
        }
        tokens.push(token);
    }
}

/// Makes `Own` every name that is spelled like a declaration and is no member.
fn mark(tokens: &mut [Token], declarations: &[usize]) {
    let names = declarations.iter().map(|&index| &tokens[index]).filter(|token| token.kind == Kind::Name);
    let declared: FxHashSet<_> = names.map(|token| token.text.clone()).collect();
    for index in 0..tokens.len() {
        let token = &tokens[index];
        if token.kind == Kind::Name && syntax_before(tokens, index) != "." && declared.contains(&token.text) {
            tokens[index].kind = Kind::Own;
        }
    }
}
