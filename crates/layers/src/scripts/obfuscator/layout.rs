//! Undoes the tool's other spellings of literals, and lays out its one line.

use std::ops::Range;

use stemma_programs::lexer::Kind;

use super::code::{self, Code, Edit};

/// The tool writes a number as a sum of three terms.
const FEWEST_TERMS: usize = 3;

/// The text with `'a' + 'b'`, `0x1 + 0x2 * -0x3` and `!![]` as one literal each.
pub fn join_literals(text: &str) -> String {
    let code = Code::new(text);
    let (mut edits, mut index) = (Vec::new(), 0);
    while index < code.tokens.len() {
        let (end, value) = [truth, string, number].iter().find_map(|read| read(&code, index)).unwrap_or((index, None));
        let is_whole = !binds_tighter(code.sign_before(index)) && !binds_tighter(code.sign(end));
        if let Some(value) = value.filter(|_| is_whole) {
            edits.push(Edit::new(with_brackets(&code, index..end), value));
        }
        index = end.max(index + 1);
    }
    code.rewritten(edits)
}

/// The text with a line for each statement and with `a.b` for `a['b']`, as rules expect a line of source to be.
pub fn as_written_by_hand(text: &str) -> String {
    let code = Code::new(text);
    let edit = |index: usize| match (code.sign(index), code.string(index + 1)) {
        (sign @ (";" | "{"), _) if !code.written(index)[1..].starts_with(['\n', '}']) => {
            Some(Edit::new(index..index + 1, format!("{sign}\n")))
        }
        ("[", Some(key)) if code.sign(index + 2) == "]" && is_name(key) && ends_object(&code, index) => {
            Some(Edit::new(index..index + 3, format!(".{key}")))
        }
        _ => None,
    };
    code.rewritten((0..code.tokens.len()).filter_map(edit).collect())
}

fn is_name(key: &str) -> bool {
    key.starts_with(|first: char| !first.is_ascii_digit()) && key.bytes().all(code::is_in_name)
}

/// Whether what stands before an index can have a dot after it. In a class, a computed key may follow a word too.
fn ends_object(code: &Code, index: usize) -> bool {
    let is_accessor = || matches!(code.variable(index - 1), Some("get" | "set"));
    code.follows_value(index) && code.text_of(Kind::Number, index - 1).is_none() && !is_accessor()
}

fn binds_tighter(sign: &str) -> bool {
    matches!(sign, "*" | "/" | "%" | "**" | "." | "typeof" | "~")
}

/// Some tokens, with the brackets that only group them.
fn with_brackets(code: &Code, tokens: Range<usize>) -> Range<usize> {
    let is_grouped = (code.sign_before(tokens.start), code.sign(tokens.end)) == ("(", ")")
        && !code.follows_value(tokens.start - 1)
        && !matches!(code.sign_before(tokens.start - 1), "if" | "while" | "switch" | "import" | "}" | "?." | "-")
        && code.sign(tokens.end + 1) != ".";
    if is_grouped { tokens.start - 1..tokens.end + 1 } else { tokens }
}

/// Where a run of tokens ends, and the literal that it stands for.
type Run = Option<(usize, Option<String>)>;

fn truth(code: &Code, start: usize) -> Run {
    match [0, 1, 2, 3].map(|step| code.sign(start + step)) {
        ["!", "!", "[", "]"] => Some((start + 4, Some("true".to_owned()))),
        ["!", "[", "]", after] if after != "[" => Some((start + 3, Some("false".to_owned()))),
        _ => None,
    }
}

fn string(code: &Code, start: usize) -> Run {
    let (mut value, mut end) = (code.string(start)?.to_owned(), start + 1);
    while let Some(next) = code.string(end + 1).filter(|_| code.sign(end) == "+" && code.sign(end + 2) != "[") {
        value += next;
        end += 2;
    }
    let is_escaped = code.written(start)[1..].starts_with("\\x");
    Some((end, (end > start + 1 || is_escaped).then(|| code::literal(&value))))
}

fn number(code: &Code, start: usize) -> Run {
    let (mut sum, mut term, mut count, mut index) = (0_i64, 1_i64, 0, start);
    if code.follows_value(start) || code.sign_before(start) == "-" {
        return None;
    }
    loop {
        let is_negative = code.sign(index) == "-";
        index += usize::from(is_negative);
        let digits = code.text_of(Kind::Number, index).filter(|_| code.written(index).starts_with("0x"));
        let Some(factor) = digits.and_then(|digits| digits.parse::<i64>().ok()) else {
            return (count > 0).then_some((index, None));
        };
        term = term.wrapping_mul(if is_negative { -factor } else { factor });
        index += 2;
        if code.sign(index - 1) == "*" {
            continue;
        }
        (sum, term, count) = (sum.wrapping_add(term), 1, count + 1);
        if code.sign(index - 1) != "+" || count == FEWEST_TERMS {
            return Some((index - 1, (count == FEWEST_TERMS && sum >= 0).then(|| sum.to_string())));
        }
    }
}
