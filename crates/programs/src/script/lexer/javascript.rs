//! Undoes the cheap rewrites of JavaScript minifiers, and finds the names that a script declares.
//!
//! A name that is declared anywhere counts as the script's own everywhere.

use std::mem;

use rustc_hash::FxHashSet;

use super::{Kind, LINE_END, Token, cursor::is_identifier, syntax_at, syntax_before};

#[derive(Clone, Copy, PartialEq, Default)]
enum Group {
    #[default]
    Block,
    Class,
    Object,
    Array,
    Index,
    Condition,
    Round,
}

/// An open bracket.
#[derive(Default)]
struct Frame {
    group: Group,
    /// How many candidates there were before it.
    candidates: usize,
    /// Whether a `var` statement is under way.
    declares: bool,
    /// How many `?` wait for their `:`.
    questions: usize,
    awaits_class: bool,
}

pub(super) fn resolve(tokens: Vec<Token<'_>>) -> Vec<Token<'_>> {
    let tokens = fold(tokens);
    let mut resolved = Vec::with_capacity(tokens.len());
    let mut declared = FxHashSet::default();
    // Names that are declared if their brackets turn out to hold parameters or a pattern.
    let mut candidates = Vec::new();
    let (mut frame, mut outer) = (Frame::default(), Vec::new());
    let mut follows_label = false;
    for (index, token) in tokens.iter().enumerate() {
        let (before, after) = (syntax_before(&tokens, index), syntax_at(&tokens, index + 1));
        let follows_value = index > 0 && tokens[index - 1].ends_value();
        let is_word = token.kind == Kind::Name || token.syntax().starts_with(char::is_alphabetic);
        let is_listed = frame.group == Group::Object && matches!(before, "{" | ",");
        let is_member = match frame.group {
            Group::Object => is_listed && after == ":" || is_word && after == "(" && (is_listed || follows_value),
            Group::Class => is_word && matches!(after, "(" | "=" | ";") && !matches!(before, "=" | "new"),
            _ => false,
        };
        let mut kind = token.kind;
        if kind == Kind::Name && token.text.starts_with('#') {
            // A private member is the script's own wherever it stands.
            kind = Kind::Own;
            declared.insert(&*token.text);
        } else if is_member && token.syntax() != "function" {
            kind = Kind::Name;
        } else if kind == Kind::Name && !matches!(before, "." | "?.") {
            kind = Kind::Own;
            let is_label = frame.group == Group::Block && after == ":" && frame.questions == 0 && before != "case";
            if matches!(before, "var" | "function" | "class" | "import")
                || before == "*" && syntax_before(&tokens, index - 1) == "function"
                || before == "," && frame.declares
                || matches!(after, "=" | "=>")
                || is_label
            {
                declared.insert(&*token.text);
            } else if matches!(before, "(" | "[" | "{" | "," | ":" | "...") && matches!(after, "," | ")" | "]" | "}") {
                candidates.push(&*token.text);
            }
            // `{a}` has to become `{a: b}` when the variable is renamed.
            if is_listed && matches!(after, "," | "}" | "=") {
                resolved.extend([token.clone(), Token::new(token.offset, Kind::Syntax, ":")]);
            }
        }
        match if kind == Kind::Syntax { token.syntax() } else { "" } {
            bracket @ ("(" | "[" | "{") => {
                let group = match (bracket, before) {
                    ("(", "if" | "while" | "for" | "switch" | "with") => Group::Condition,
                    ("(", _) => Group::Round,
                    ("[", _) if follows_value => Group::Index,
                    ("[", _) => Group::Array,
                    _ if mem::take(&mut frame.awaits_class) => Group::Class,
                    (_, ":") if follows_label => Group::Block,
                    (_, "" | ")" | "=>" | ";" | "{" | "}" | "else" | "do" | "try" | "catch" | "finally") => {
                        Group::Block
                    }
                    _ => Group::Object,
                };
                outer.push(mem::replace(&mut frame, Frame { group, candidates: candidates.len(), ..Frame::default() }));
            }
            ")" | "]" | "}" => {
                let closed = mem::replace(&mut frame, outer.pop().unwrap_or_default());
                let is_pattern = matches!(closed.group, Group::Object | Group::Array);
                let is_import = tokens.get(index + 1).is_some_and(|next| next.text == "from");
                let binds = closed.group == Group::Round && matches!(after, "{" | "=>") && !frame.awaits_class
                    || is_pattern && (matches!(after, "=" | "of") || is_import);
                if binds {
                    declared.extend(candidates.drain(closed.candidates.min(candidates.len())..));
                } else if !is_pattern {
                    candidates.truncate(closed.candidates);
                }
            }
            "class" => frame.awaits_class = true,
            "?" => frame.questions += 1,
            ":" => {
                follows_label = frame.questions == 0 && frame.group == Group::Block;
                frame.questions = frame.questions.saturating_sub(1);
            }
            ";" => frame.declares = false,
            // Minifiers join declarations, and statements, with commas.
            "var" => {
                frame.declares = true;
                continue;
            }
            "," if matches!(frame.group, Group::Block | Group::Condition) || matches!(after, ")" | "]" | "}") => {
                continue;
            }
            _ => {}
        }
        resolved.push(Token { kind, ..token.clone() });
    }
    for token in resolved.iter_mut().filter(|token| token.kind == Kind::Own && !declared.contains(&*token.text)) {
        token.kind = Kind::Name;
    }
    resolved
}

/// Gives one spelling to what has several.
fn fold(tokens: Vec<Token<'_>>) -> Vec<Token<'_>> {
    let mut folded: Vec<Token> = Vec::with_capacity(tokens.len());
    for mut token in tokens.into_iter().filter(|token| token.syntax() != LINE_END) {
        match (folded.as_mut_slice(), token.kind, &*token.text) {
            (_, Kind::Syntax, "let" | "const") => token.text = "var".into(),
            ([.., not], Kind::Number, digit @ ("0" | "1")) if not.syntax() == "!" => {
                not.text = if digit == "0" { "true" } else { "false" }.into();
                continue;
            }
            ([.., void], Kind::Number, "0") if void.syntax() == "void" => {
                *void = Token::new(void.offset, Kind::Name, "undefined");
                continue;
            }
            ([.., value, open, key], Kind::Syntax, "]")
                if value.ends_value()
                    && open.syntax() == "["
                    && key.kind == Kind::Text
                    && is_identifier(&key.text.replace('$', "_")) =>
            {
                (open.text, key.kind) = (".".into(), Kind::Name);
                continue;
            }
            ([.., new, _, open], Kind::Syntax, ")") if new.syntax() == "new" && open.syntax() == "(" => {
                folded.pop();
                continue;
            }
            ([.., open, name, close], Kind::Syntax, "=>")
                if open.syntax() == "(" && name.kind == Kind::Name && close.syntax() == ")" =>
            {
                mem::swap(open, name);
                folded.truncate(folded.len() - 2);
            }
            _ => {}
        }
        folded.push(token);
    }
    folded
}
