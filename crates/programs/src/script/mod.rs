//! Scripts, as runs of tokens in which every name that the author could change is blank.

pub mod encoded;
mod facts;
mod hidden;
mod language;
pub mod lexer;
mod loader;
mod outline;
mod quoted;
mod runners;
mod text;

use itertools::Itertools;
use stemma_evidence::{
    Build, Features, Flag, Function, Hidden, Part, View,
    behaviour::RuleSet,
    limits,
    platform::{Format, Language, Platform},
    vocabulary::Kind,
};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use self::lexer::{Kind as TokenKind, Token};
pub use self::{loader::only_decodes, quoted::Quoted, text::mismarked};
pub(crate) use self::{
    outline::{Outline, Section},
    quoted::has_signs_of_code,
};
use crate::{Error, Program, listing::Line};

/// How many tokens one attribute covers. Unrelated scripts share many shorter runs.
const RUN: usize = 7;

/// As for a binary's strings.
const SHORTEST_STRING: usize = 5;

/// The language of a script, or `None` for other text, even if it quotes code.
pub fn language(text: &str) -> Option<Language> {
    language::of(&text::with_line_feeds(text))
}

/// Reads a script from its text and its bytes, or gives `None` for other text.
pub fn read(text: &str, bytes: &[u8], rules: &RuleSet) -> Result<Option<Program>, Error> {
    language(text).map(|language| read_as(language, text, bytes, rules)).transpose()
}

/// Reads a script whose language is known.
pub fn read_as(language: Language, text: &str, bytes: &[u8], rules: &RuleSet) -> Result<Program, Error> {
    read_outlined(language, text, None, bytes, rules)
}

/// The same, with an outline if the text was written back from compiled code.
pub(crate) fn read_outlined(
    language: Language,
    text: &str,
    outline: Option<&Outline>,
    bytes: &[u8],
    rules: &RuleSet,
) -> Result<Program, Error> {
    let text = &*text::with_line_feeds(text);
    limits::SCRIPT_MEGABYTES.check(limits::megabytes(text.len() as u64))?;
    let tokens = lexer::tokens(text, language);
    let hashes = tokens.iter().map(hash).collect_vec();
    let texts = |kind| tokens.iter().filter(move |token| token.kind == kind).map(|token| token.text.trim());

    let mut features = Features::default();
    features.add_strings(texts(TokenKind::Text).filter(|text| text.len() >= SHORTEST_STRING).unique());
    let blobs = encoded::blobs(text.as_bytes());
    let hidden = hidden::strings(text, &tokens, &blobs, language);
    features.add_decoded(hidden.iter().map(|hidden| &*hidden.text));
    features
        .views
        .insert(View::Names, texts(TokenKind::Name).unique().filter_map(|name| Kind::Name.attribute(name)).collect());
    features.views.insert(View::Tokens, runs(&hashes).unique().map(|run| Kind::Tokens.hashed(run)).collect());
    let found = outline.map_or_else(|| lexer::functions(&tokens, text, language), |it| it.functions(&tokens));
    features.functions = functions(&tokens, &hashes, found);
    if !features.functions.is_empty() {
        features.views.insert(View::Functions, features.functions.iter().map(|it| it.attribute.clone()).collect());
    }
    let size = tokens.iter().filter(|token| token.kind != TokenKind::Own).map(|token| token.text.len()).sum();
    // A script that is only renamed or reformatted is the same version.
    let part =
        |hash: u64, size: usize, is_content| Part { hash: format!("{hash:016x}"), size: size as u64, is_content };
    features.parts.insert("tokens".to_owned(), part(combined(&hashes), size, true));
    features.parts.insert("names, comments or layout".to_owned(), part(xxh3_64(bytes), bytes.len(), false));
    let observed = facts::observe(language, text, &tokens, &hidden, &features.functions, outline, rules);
    let mut observed = crate::facts::with_digest(observed, &features);
    let is_loader = loader::is_loader(text, &tokens, &blobs, &hidden, language);
    observed.hidden = hidden.into_iter().unique_by(|hidden| hidden.text.clone()).take(Hidden::MOST).collect();
    let build = Build::on(Platform::Script(language));
    let mut program = Program::new(Format::Script(language), bytes, build, features, observed);
    program.flags.extend(is_loader.then_some(Flag::Loader));
    Ok(program)
}

/// The source of the function at an offset, a statement to a line however it is laid out.
pub fn listing(language: Language, text: &str, address: u64) -> Vec<Line> {
    let text = &*text::with_line_feeds(text);
    let tokens = lexer::tokens(text, language);
    let is_meant =
        |it: &lexer::Function| tokens.get(it.tokens.start).is_some_and(|first| first.offset as u64 == address);
    let Some(function) = lexer::functions(&tokens, text, language).into_iter().find(is_meant) else {
        return Vec::new();
    };
    let (mut lines, mut start, mut hashes) = (Vec::new(), address as usize, Vec::new());
    for index in function.tokens.clone() {
        hashes.push(hash(&tokens[index]));
        let (from, to) = (tokens[index].offset, tokens.get(index + 1).map_or(text.len(), |next| next.offset));
        let end = statement_end(text.get(from..to).unwrap_or_default()).map(|end| from + end);
        if let Some(end) = end.or((index + 1 == function.tokens.end).then_some(to)) {
            let text = text.get(start..end).unwrap_or_default().split_whitespace().join(" ");
            lines.push(Line { address: start as u64, text, kind: combined(&hashes), ..Line::default() });
            (start, hashes) = (end, Vec::new());
        }
    }
    lines
}

/// Where a statement ends in the source from one token to the next. The tokens do not tell, as they lack whatever a
/// minifier may drop. A sign before a closing quote is within a string.
fn statement_end(source: &str) -> Option<usize> {
    let unquoted = source.rfind(['"', '\'', '`']).map_or(0, |quote| quote + 1);
    source[unquoted..].rfind([';', '{', '}', '\n']).map(|sign| unquoted + sign + 1)
}

fn hash(token: &Token) -> u64 {
    let text = if token.kind == TokenKind::Own { "" } else { &token.text };
    xxh3_64_with_seed(text.as_bytes(), token.kind as u64)
}

fn combined(hashes: &[u64]) -> u64 {
    hashes.iter().fold(0, |sum, hash| xxh3_64_with_seed(&hash.to_le_bytes(), sum))
}

fn runs(hashes: &[u64]) -> impl Iterator<Item = u64> {
    hashes.windows(RUN.min(hashes.len()).max(1)).map(combined)
}

/// Each function, without those within it.
fn functions(tokens: &[Token], hashes: &[u64], mut found: Vec<lexer::Function>) -> Vec<Function> {
    found.retain(|function| !function.tokens.is_empty());
    found.sort_by_key(|function| function.tokens.start);
    found.dedup_by_key(|function| tokens[function.tokens.start].offset);
    // The indices of the tokens of each function, and the functions around the present token.
    let (mut members, mut open) = (vec![Vec::new(); found.len()], Vec::<usize>::new());
    let mut unopened = (0..found.len()).peekable();
    for index in 0..tokens.len() {
        while open.pop_if(|last| found[*last].tokens.end <= index).is_some() {}
        open.extend(unopened.next_if(|next| found[*next].tokens.start == index));
        if let Some(&innermost) = open.last() {
            members[innermost].push(index);
        }
    }
    let function = |(function, members): (lexer::Function, Vec<usize>)| {
        let (start, last) = (tokens[function.tokens.start].offset, &tokens[function.tokens.end - 1]);
        let own = members.iter().map(|&index| hashes[index]).collect_vec();
        let members = || members.iter().map(|&index| &tokens[index]);
        let uses = members().filter_map(|token| match token.kind {
            TokenKind::Name => Kind::Name.attribute(&token.text),
            TokenKind::Text if token.text.trim().len() >= SHORTEST_STRING => Kind::String.attribute(&token.text),
            _ => None,
        });
        let numbers =
            members().filter(|token| token.kind == TokenKind::Number).filter_map(|token| token.text.parse().ok());
        Function {
            attribute: Kind::Function.hashed(combined(&own)),
            address: start as u64,
            size: (last.offset + last.text.len()).saturating_sub(start) as u32,
            name: function.name,
            landmarks: runs(&own).map(|run| run as u32).sorted_unstable().dedup().take(Function::LANDMARKS).collect(),
            callees: Vec::new(),
            uses: uses.collect(),
            constants: numbers.filter(|&number| number > 1).sorted_unstable().dedup().collect(),
            origin: Default::default(),
        }
    };
    found.into_iter().zip(members).map(function).collect()
}
