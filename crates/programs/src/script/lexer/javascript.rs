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

/// Walks over the tokens once, and keeps track of the brackets around each.
#[derive(Default)]
struct Resolver<'t> {
    declared: FxHashSet<&'t str>,
    /// Names that are declared if their brackets turn out to hold parameters or a pattern.
    candidates: Vec<&'t str>,
    frame: Frame,
    outer: Vec<Frame>,
    follows_label: bool,
}

/// A token among its neighbours.
#[derive(Clone, Copy)]
struct Place<'t> {
    token: &'t Token<'t>,
    /// The syntax two tokens before it, right before it and right after it.
    earlier: &'t str,
    before: &'t str,
    after: &'t str,
    follows_value: bool,
    precedes_from: bool,
}

pub(super) fn resolve(tokens: Vec<Token<'_>>) -> Vec<Token<'_>> {
    let tokens = fold(tokens);
    let (mut resolver, mut resolved) = (Resolver::default(), Vec::with_capacity(tokens.len()));
    for (index, token) in tokens.iter().enumerate() {
        let place = Place {
            token,
            earlier: syntax_before(&tokens, index.wrapping_sub(1)),
            before: syntax_before(&tokens, index),
            after: syntax_at(&tokens, index + 1),
            follows_value: index > 0 && tokens[index - 1].ends_value(),
            precedes_from: tokens.get(index + 1).is_some_and(|next| next.text == "from"),
        };
        let kind = resolver.kind(&place);
        // `{a}` has to become `{a: b}` when the variable is renamed.
        let is_variable = kind == Kind::Own && !token.text.starts_with('#');
        if is_variable && resolver.is_listed(&place) && matches!(place.after, "," | "}" | "=") {
            resolved.extend([token.clone(), Token::new(token.offset, Kind::Syntax, ":")]);
        }
        if kind != Kind::Syntax || resolver.follow(&place) {
            resolved.push(Token { kind, ..token.clone() });
        }
    }
    for token in resolved.iter_mut().filter(|token| token.kind == Kind::Own) {
        if !resolver.declared.contains(&*token.text) {
            token.kind = Kind::Name;
        }
    }
    resolved
}

impl<'t> Resolver<'t> {
    /// Whether it starts an entry of an object.
    fn is_listed(&self, place: &Place) -> bool {
        self.frame.group == Group::Object && matches!(place.before, "{" | ",")
    }

    /// `Own` for any name that may be a variable. It notes those that are declared here.
    fn kind(&mut self, place: &Place<'t>) -> Kind {
        let (Place { token, earlier, before, after, .. }, frame) = (*place, &self.frame);
        let is_word = token.kind == Kind::Name || token.syntax().starts_with(char::is_alphabetic);
        let is_member = match (frame.group, after) {
            (Group::Object, ":") => self.is_listed(place),
            (Group::Object, "(") => is_word && (self.is_listed(place) || place.follows_value),
            (Group::Class, "(" | "=" | ";") => is_word && !matches!(before, "=" | "new"),
            _ => false,
        };
        // A private member is the script's own wherever it stands.
        let is_private = token.kind == Kind::Name && token.text.starts_with('#');
        if !is_private && is_member && token.syntax() != "function" {
            return Kind::Name;
        }
        if !is_private && (token.kind != Kind::Name || matches!(before, "." | "?.")) {
            return token.kind;
        }
        let is_label = frame.group == Group::Block && after == ":" && frame.questions == 0 && before != "case";
        let is_introduced =
            matches!((earlier, before), (_, "var" | "function" | "class" | "import") | ("function", "*"));
        if is_private || is_label || is_introduced || (before == "," && frame.declares) || matches!(after, "=" | "=>") {
            self.declared.insert(&token.text);
        } else if matches!(before, "(" | "[" | "{" | "," | ":" | "...") && matches!(after, "," | ")" | "]" | "}") {
            self.candidates.push(&token.text);
        }
        Kind::Own
    }

    /// Takes in a keyword or a sign, and tells whether it is kept. Minifiers join declarations, and statements, with
    /// commas, so `var` and those commas are not.
    fn follow(&mut self, place: &Place) -> bool {
        let frame = &mut self.frame;
        match place.token.syntax() {
            "(" | "[" | "{" => self.open(place),
            ")" | "]" | "}" => self.close(place),
            "class" => frame.awaits_class = true,
            "?" => frame.questions += 1,
            ":" => {
                self.follows_label = frame.questions == 0 && frame.group == Group::Block;
                frame.questions = frame.questions.saturating_sub(1);
            }
            ";" => frame.declares = false,
            "var" => {
                frame.declares = true;
                return false;
            }
            "," => {
                return !matches!(frame.group, Group::Block | Group::Condition)
                    && !matches!(place.after, ")" | "]" | "}");
            }
            _ => {}
        }
        true
    }

    fn open(&mut self, place: &Place) {
        let group = match (place.token.syntax(), place.before) {
            ("(", "if" | "while" | "for" | "switch" | "with") => Group::Condition,
            ("(", _) => Group::Round,
            ("[", _) if place.follows_value => Group::Index,
            ("[", _) => Group::Array,
            _ if mem::take(&mut self.frame.awaits_class) => Group::Class,
            (_, ":") if self.follows_label => Group::Block,
            (_, "" | ")" | "=>" | ";" | "{" | "}" | "else" | "do" | "try" | "catch" | "finally") => Group::Block,
            _ => Group::Object,
        };
        let inner = Frame { group, candidates: self.candidates.len(), ..Frame::default() };
        self.outer.push(mem::replace(&mut self.frame, inner));
    }

    fn close(&mut self, place: &Place) {
        let closed = mem::replace(&mut self.frame, self.outer.pop().unwrap_or_default());
        let is_pattern = matches!(closed.group, Group::Object | Group::Array);
        let has_parameters =
            closed.group == Group::Round && matches!(place.after, "{" | "=>") && !self.frame.awaits_class;
        if has_parameters || (is_pattern && (matches!(place.after, "=" | "of") || place.precedes_from)) {
            self.declared.extend(self.candidates.drain(closed.candidates.min(self.candidates.len())..));
        } else if !is_pattern {
            self.candidates.truncate(closed.candidates);
        }
    }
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
