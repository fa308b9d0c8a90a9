//! Whether a script is only a loader of code that is not read. Its tokens would make kin of all who use that loader.

use itertools::Itertools;
use stemma_evidence::{Hidden, platform::Language};

use super::{
    encoded::{self, Blob, Content, is_wordy},
    lexer::{self, Kind, Token, is_among},
    quoted,
    runners::Signs,
};

/// The fewest bytes of text that can hide a program. Keys and hashes are shorter.
pub(super) const SMALLEST_BLOB: usize = 160;
/// The fewest bytes of one literal in an unknown encoding.
const SHORTEST_OPAQUE: usize = 48;
/// A loader has at most so many bytes of code for each byte that it hides.
const CODE_PER_HIDDEN_BYTE: usize = 2;
/// So many bytes of code can do little but decode, however little they hide.
const SMALL_LOADER: usize = 300;
/// A loader has no more bytes of code than this.
const LARGE_LOADER: usize = 4000;
/// Unless it is seen to run code. It may then have many checks and decoys, as a native stub may.
const LARGE_RUNNER: usize = 16 << 10;
/// If it evaluates what it decodes, and hides more than a key, it may have so many bytes for each that it hides.
const CODE_PER_EVALUATED_BYTE: usize = 32;
const LONGEST_KEY: usize = 512;
/// Or it is padded with junk, by at most one byte for so many that it hides.
const HIDDEN_PER_PADDING_BYTE: usize = 4;
/// Binary data has at least one control character in so many.
const BYTES_PER_CONTROL: usize = 30;
/// A script that looks up a member's name once in so many tokens keeps its names in a table.
const TOKENS_PER_LOOKUP: usize = 80;
const FEWEST_LOOKUPS: usize = 4;

/// Words that show a literal to be code, though it is minified.
const CODE_WORDS: [&str; 4] = ["function(", "return ", "var ", "px;"];

/// Whether what is left of a script, after `hidden` bytes were taken out of it, does little but decode them.
pub fn only_decodes(rest: &str, language: Language, hidden: usize) -> bool {
    let code = lexer::tokens(rest, language);
    code.iter().map(size).sum::<usize>() <= most_code(hidden, &Signs::of(&code, language)).max(SMALL_LOADER)
}

/// The most bytes of code that a loader of so many hidden bytes has.
fn most_code(hidden: usize, signs: &Signs) -> usize {
    let is_evaluated = signs.evaluates_decoded() && hidden > LONGEST_KEY;
    let ratio = if is_evaluated { CODE_PER_EVALUATED_BYTE } else { CODE_PER_HIDDEN_BYTE };
    hidden.saturating_mul(ratio).min(if signs.runs_text() { LARGE_RUNNER } else { LARGE_LOADER })
}

/// What a token adds to the size of code. An obfuscator makes names as long as it likes, and a blob leaves blanks.
pub(super) fn size(token: &Token) -> usize {
    if token.kind == Kind::Own { 1 } else { token.text.split_ascii_whitespace().map(str::len).sum() }
}

pub(super) fn is_loader(text: &str, tokens: &[Token], blobs: &[Blob], decoded: &[Hidden], language: Language) -> bool {
    // What a packer writes.
    let evaluates_call = tokens.iter().map(|token| &*token.text).take(3).eq(["eval", "(", "function"]);
    language == Language::JavaScript && (evaluates_call || has_string_table(tokens))
        || is_mostly_opaque(text, tokens, blobs, decoded, language)
        || !quoted::run_literals(text, tokens, language).is_empty()
}

fn is_mostly_opaque(text: &str, tokens: &[Token], blobs: &[Blob], decoded: &[Hidden], language: Language) -> bool {
    let end = binary_start(text.as_bytes());
    let mut hidden = text.len() - end;
    let mut spans = Vec::<std::ops::Range<usize>>::new();
    let is_text = |blob: &Blob| decoded.binary_search_by_key(&(blob.span().start as u64), |it| it.address).is_ok();
    let mut has_text = false;
    for blob in blobs.iter().filter(|blob| blob.span().start < end) {
        let is_next = spans.last().is_none_or(|last| last.end <= blob.span().start);
        if is_next && (blob.size() >= SMALLEST_BLOB || is_text(blob)) {
            hidden += if is_data(blob) { 0 } else { blob.size() };
            has_text |= is_text(blob);
            spans.extend(blob.spans());
        }
    }
    let mut code = Vec::new();
    for token in tokens.iter().take_while(|token| token.offset < end) {
        let next = spans.get(spans.partition_point(|span| span.end <= token.offset));
        if next.is_some_and(|span| span.start < token.offset + token.text.len().max(1)) {
            continue;
        }
        if token.kind == Kind::Text && !text[token.offset..].starts_with('/') && is_opaque(&token.text) {
            hidden += token.text.len();
        } else {
            code.push(token);
        }
    }
    if hidden < SMALLEST_BLOB && !has_text {
        return false;
    }
    let code = code.into_iter().cloned().collect_vec();
    let signs = Signs::of(&code, language);
    let most =
        if hidden < SMALLEST_BLOB { hidden } else { most_code(hidden, &signs).max(hidden / HIDDEN_PER_PADDING_BYTE) };
    code.iter().map(size).sum::<usize>() <= most && (end < text.len() || can_run_code(&code, &signs, language))
}

fn is_data(blob: &Blob) -> bool {
    blob.is_digests() || blob.readings().next().is_some_and(|reading| Content::of(&reading.bytes) == Content::Data)
}

/// Where binary data starts that fills the rest of a script, or else its end.
fn binary_start(text: &[u8]) -> usize {
    let is_control = |byte: &u8| matches!(byte, 0..=6 | 0x0e..=0x19 | 0x1c..=0x1f);
    let Some(start) = text.iter().position(is_control) else { return text.len() };
    let rest = &text[start..];
    let controls = rest.iter().filter(|byte| is_control(byte)).count();
    if rest.len() >= SMALLEST_BLOB && controls * BYTES_PER_CONTROL >= rest.len() { start } else { text.len() }
}

/// Whether a literal is in an unknown encoding: it has few words, few spaces, and is no code or markup.
fn is_opaque(literal: &str) -> bool {
    let spaces = || literal.chars().filter(|letter| matches!(letter, ' ' | '、' | '。' | '，')).count();
    literal.len() >= if literal.is_ascii() { SHORTEST_OPAQUE } else { SMALLEST_BLOB }
        && spaces() * SHORTEST_OPAQUE <= literal.len()
        && !is_wordy(literal.as_bytes())
        && !["/", "$", "data:", "http", "{\"", "[{", "[[", "<svg", "^"].iter().any(|start| literal.starts_with(start))
        && !CODE_WORDS.iter().any(|word| literal.contains(word))
        && literal.chars().take(SMALLEST_BLOB).unique().count() > 2
        && !encoded::blobs(literal.as_bytes()).iter().any(is_data)
}

/// Whether code could run what it decodes.
fn can_run_code(code: &[Token], signs: &Signs, language: Language) -> bool {
    let exports = || code.iter().any(|token| matches!(&*token.text, "export" | "exports" | "define"));
    let decodes = || code.iter().any(|token| is_among(&token.text, "atob fromCharCode unescape"));
    match language {
        Language::Batch => true,
        // A script that is no module can reach `eval` by a name that it decodes.
        Language::JavaScript => signs.may_run() || decodes() && !exports(),
        _ => signs.may_run(),
    }
}

/// Whether a script gets its strings and its members' names from a table, by calls such as `a[b(0x1f)]`.
fn has_string_table(tokens: &[Token]) -> bool {
    let is_constant = |token: &Token| match token.kind {
        Kind::Text => token.text.starts_with("0x"),
        kind => kind == Kind::Number || token.syntax() == "-",
    };
    let (mut lookups, mut checksum_terms, mut has_table) = (0, 0, false);
    for run in tokens.array_windows() {
        let [before, open, name, call, argument] = run;
        if name.kind == Kind::Own && call.syntax() == "(" {
            lookups += usize::from(open.syntax() == "[" && before.kind != Kind::Syntax && is_constant(argument));
            checksum_terms += usize::from(before.text == "parseInt");
        }
        has_table |= [before, name, argument].iter().all(|it| it.kind == Kind::Text) && open.syntax() == ",";
    }
    let rotates = || tokens.windows(5).any(|run| run[0].text == "push" && run[4].text == "shift");
    has_table
        && (lookups >= FEWEST_LOOKUPS && lookups * TOKENS_PER_LOOKUP >= tokens.len()
            || checksum_terms >= FEWEST_LOOKUPS && rotates())
}
