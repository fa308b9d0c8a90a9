//! Strings that are cut into pieces, which the script joins.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use stemma_evidence::{Hidden, Hiding, platform::Language};

use super::{LONGEST, is_table};
use crate::script::{
    SHORTEST_STRING,
    lexer::{Kind, Token, syntax_at, syntax_before},
};

/// A variable can be used any number of times, so these two bound what a small script can make.
const LONGEST_CONSTANT: usize = 200;
const MOST_JOINS: usize = 10_000;
/// Longer pieces are lines, or strings in their own right.
const LONGEST_SCRAP: usize = 16;

/// Joins literals, characters that are given by their codes, and variables that are only ever one literal.
pub(super) struct Joiner<'a> {
    text: &'a str,
    tokens: &'a [Token<'a>],
    language: Language,
    constants: FxHashMap<&'a str, Option<&'a str>>,
}

/// An operand of a join.
struct Piece {
    text: String,
    is_literal: bool,
    /// The indices of its first token and of the token after it.
    start: usize,
    end: usize,
}

impl<'a> Joiner<'a> {
    pub fn new(text: &'a str, tokens: &'a [Token<'a>], language: Language) -> Self {
        let mut joiner = Self { text, tokens, language, constants: FxHashMap::default() };
        for (index, [name, sign, value]) in tokens.array_windows().enumerate() {
            if name.kind == Kind::Own && matches!(sign.syntax(), "=" | "+=") {
                let goes_on = joiner.after_operator(index + 3).is_some() || syntax_at(tokens, index + 3) == ".";
                let is_literal = sign.syntax() == "=" && value.kind == Kind::Text && !goes_on;
                let literal = is_literal.then_some(&*value.text).filter(|text| text.len() <= LONGEST_CONSTANT);
                joiner.constants.entry(&name.text).and_modify(|known| *known = None).or_insert(literal);
            }
        }
        joiner
    }

    pub fn all(&self) -> Vec<Hidden> {
        let (mut found, mut index) = (Vec::new(), 0);
        while index < self.tokens.len() && found.len() < MOST_JOINS {
            let Some(first) = self.piece(index) else {
                index += 1;
                continue;
            };
            let (mut length, mut pieces) = (first.text.len(), vec![first]);
            index = pieces[0].end;
            while length <= LONGEST
                && let Some(piece) = self.after_operator(index).and_then(|next| self.piece(next))
            {
                (length, index) = (length + piece.text.len(), piece.end);
                pieces.push(piece);
            }
            if pieces.len() == 1
                && let Some(listed) = self.listed(pieces[0].start)
            {
                (index, pieces) = (listed[listed.len() - 1].end, listed);
            }
            let joined = if self.hides(&pieces) {
                Some(pieces.iter().map(|piece| &*piece.text).collect::<String>()).filter(|text| !is_table(text))
            } else {
                self.formatted(&pieces[0])
            };
            let address = self.tokens[pieces[0].start].offset as u64;
            let joined = joined.filter(|text| (SHORTEST_STRING..=LONGEST).contains(&text.trim().len()));
            found.extend(joined.map(|text| Hidden { text: text.trim().to_owned(), how: vec![Hiding::Split], address }));
        }
        found
    }

    fn piece(&self, start: usize) -> Option<Piece> {
        let character = |code: &Token| Some(char::from_u32(code.text.parse().ok()?)?.to_string());
        let is_call = |name: &Token, open: &Token| matches!(&*name.text, "chr" | "chrw") && open.syntax() == "(";
        let (text, length) = match self.tokens.get(start..)? {
            [literal, ..] if literal.kind == Kind::Text => (literal.text.to_string(), 1),
            [name, open, code, close, ..] if is_call(name, open) && close.syntax() == ")" => (character(code)?, 4),
            [open, name, _, code, ..] if open.syntax() == "[" && name.text == "char" => (character(code)?, 4),
            [name, ..] if name.kind == Kind::Own && syntax_before(self.tokens, start) != "." => {
                ((*self.constants.get(&*name.text)?)?.to_owned(), 1)
            }
            _ => return None,
        };
        let end = start + length;
        let is_operand = !matches!(syntax_at(self.tokens, end), "." | "[" | "*" | "%" | "=");
        is_operand.then_some(Piece { text, is_literal: self.tokens[start].kind != Kind::Own, start, end })
    }

    /// The index of the operand that is joined to the one that ends at `end`.
    fn after_operator(&self, end: usize) -> Option<usize> {
        let (last, next) = (self.tokens.get(end - 1)?, self.tokens.get(end)?);
        match (self.language, next.syntax()) {
            (Language::VbScript, "&" | "+") | (Language::JavaScript | Language::PowerShell | Language::Python, "+") => {
                Some(end + 1)
            }
            // These join what stands in one word, or in PowerShell in one literal.
            (Language::Shell | Language::Batch | Language::PowerShell, "") => {
                let spaces = |text: &str| text.matches([' ', '\t', '\n', ';', '&']).count();
                (spaces(self.text.get(last.offset..next.offset)?) == spaces(&last.text)).then_some(end)
            }
            _ => None,
        }
    }

    /// The items of a list that starts at an index, if they are joined with nothing between.
    fn listed(&self, start: usize) -> Option<Vec<Piece>> {
        let open = start.checked_sub(1).filter(|&open| matches!(syntax_at(self.tokens, open), "[" | "(" | "@("))?;
        syntax_at(self.tokens, start + 1).eq(",").then_some(())?;
        let items = self.items(start)?;
        let texts = |tokens: &'a [Token]| tokens.iter().map(|token| &*token.text).collect_vec();
        let before = texts(&self.tokens[open.saturating_sub(4)..open]);
        let after = self.tokens.get(items.last()?.end + 1..)?;
        let is_joined = matches!(before[..], [.., "-join"] | ["", ".", "join", "("])
            || matches!(texts(&after[..after.len().min(4)])[..], [".", "join", "(", ""] | ["-join", "", ..]);
        is_joined.then_some(items)
    }

    /// Pieces with commas between them.
    fn items(&self, start: usize) -> Option<Vec<Piece>> {
        let mut items = vec![self.piece(start)?];
        while let Some(last) = items.last().filter(|last| syntax_at(self.tokens, last.end) == ",") {
            items.push(self.piece(last.end + 1).filter(|_| items.len() < LONGEST)?);
        }
        Some(items)
    }

    /// Whether a string is cut so as to hide it. Ordinary code often adds one variable to a literal.
    fn hides(&self, pieces: &[Piece]) -> bool {
        let cuts = || pieces.iter().tuple_windows().filter(|(one, next)| self.cuts_word(one, next));
        cuts().any(|(one, next)| one.is_literal == next.is_literal) || cuts().nth(1).is_some()
    }

    /// Whether two pieces are parts of one word. Authors cut long text too, but between words or at a line's end.
    fn cuts_word(&self, one: &Piece, next: &Piece) -> bool {
        let between = self.text.get(self.tokens[one.end - 1].offset..self.tokens[next.start].offset);
        let is_in_word = match (one.text.chars().next_back(), next.text.chars().next()) {
            (Some(last), Some(first)) if one.is_literal && next.is_literal => {
                last.is_alphanumeric()
                    && first.is_alphanumeric()
                    && one.text.len().min(next.text.len()) <= LONGEST_SCRAP
            }
            // A capital or a digit starts another word of a name.
            (Some(last), Some(first)) => {
                last.is_alphabetic()
                    && first.is_lowercase()
                    && one.text != next.text
                    && one.text.len().max(next.text.len()) <= LONGEST_SCRAP
            }
            _ => false,
        };
        let is_in_url = one.is_literal
            && next.is_literal
            && (one.text.starts_with("http") || one.text.ends_with("://"))
            && !one.text.contains(' ');
        (is_in_word || is_in_url) && between.is_some_and(|between| !between.contains('\n'))
    }

    /// The value of PowerShell's `'{1}{0}' -f 'b', 'a'`, if the format is nothing but places.
    fn formatted(&self, format: &Piece) -> Option<String> {
        let places = format.text.strip_prefix('{')?.strip_suffix('}')?.split("}{");
        self.tokens.get(format.end).filter(|operator| operator.text == "-f")?;
        let arguments = self.items(format.end + 1)?;
        let mut value = String::new();
        for place in places {
            value += &arguments.get(place.parse::<usize>().ok()?).filter(|_| value.len() <= LONGEST)?.text;
        }
        Some(value)
    }
}
