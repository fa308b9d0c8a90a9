//! The dead branches that the tool injects, and the statements that it shuffles into a `switch`.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{
    code::{Code, Edit, is_random_word},
    scopes::Scopes,
};

/// How deep statements without braces may nest.
const DEEPEST: usize = 50;
/// How deep flattened blocks may nest. Each level takes one pass.
const MOST_PASSES: usize = 8;

/// The text without the branches that a comparison of two literals rules out.
pub fn drop_dead(text: &str) -> String {
    let code = Code::new(text);
    let mut edits = Vec::new();
    for index in 0..code.tokens.len() {
        let word = |index| code.string(index).filter(|word| is_random_word(word));
        let ("===" | "!==", Some(one), Some(other)) = (code.sign(index + 1), word(index), word(index + 2)) else {
            continue;
        };
        let Some([whole, if_true, if_false]) = statement(&code, index).or_else(|| conditional(&code, index)) else {
            continue;
        };
        let mut live = if (one == other) == (code.sign(index + 1) == "===") { if_true } else { if_false };
        if code.sign(live.start) == "{" && code.sign(whole.start) == "if" && starts_statement(&code, whole.start) {
            live = live.start + 1..live.end - 1;
        }
        edits.extend([whole.start..live.start, live.end..whole.end].map(|tokens| Edit::new(tokens, "")));
    }
    code.rewritten(edits)
}

fn starts_statement(code: &Code, index: usize) -> bool {
    matches!(code.sign_before(index), "{" | "}" | ";")
}

/// An `if` with this comparison, and its two branches.
fn statement(code: &Code, comparison: usize) -> Option<[Range<usize>; 3]> {
    let keyword = comparison.checked_sub(2).filter(|&it| code.sign(it) == "if" && code.sign(comparison + 3) == ")")?;
    let middle = Some(statement_end(code, comparison + 4, 0)?).filter(|&end| code.sign(end) == "else")?;
    let end = statement_end(code, middle + 1, 0)?;
    Some([keyword..end, comparison + 4..middle, middle + 1..end])
}

fn statement_end(code: &Code, start: usize, depth: usize) -> Option<usize> {
    let inner = |start| statement_end(code, start, depth + 1);
    match code.sign(start) {
        _ if depth > DEEPEST => None,
        "{" => Some(code.after(start)),
        "if" => {
            let end = inner(code.after(start + 1))?;
            if code.sign(end) == "else" { inner(end + 1) } else { Some(end) }
        }
        "for" | "while" | "switch" | "with" => inner(code.after(start + 1)),
        "try" | "catch" | "finally" => {
            let end = inner(if code.sign(start + 1) == "(" { code.after(start + 1) } else { start + 1 })?;
            if matches!(code.sign(end), "catch" | "finally") { inner(end) } else { Some(end) }
        }
        _ => {
            let last = code.items(start - 1).last().map_or(start, |expression| expression.end);
            Some(last + usize::from(code.sign(last) == ";"))
        }
    }
}

/// A `? :` with this comparison, and its two branches.
fn conditional(code: &Code, comparison: usize) -> Option<[Range<usize>; 3]> {
    let branch_end = |start: usize| {
        let mut questions = 0;
        for end in code.outermost(start) {
            match code.sign(end) {
                "?" => questions += 1,
                ":" if questions > 0 => questions -= 1,
                ":" | "," | ";" | ")" | "]" | "}" => return Some(end),
                _ => {}
            }
        }
        None
    };
    (code.sign(comparison + 3) == "?").then_some(())?;
    let colon = branch_end(comparison + 4).filter(|&end| code.sign(end) == ":")?;
    let end = branch_end(colon + 1)?;
    Some([comparison..end, comparison + 4..colon, colon + 1..end])
}

/// The text with the cases of each `while (true) { switch (order[i++]) {…} break; }` in their order.
pub fn unflatten(text: &str) -> String {
    let mut text = text.to_owned();
    for _ in 0..MOST_PASSES {
        let code = Code::new(&text);
        let scopes = Scopes::of(&code);
        let (mut edits, mut index) = (Vec::new(), 0);
        while index < code.tokens.len() {
            let found = ordered(&code, &scopes, index);
            index = found.as_ref().map_or(index + 1, |[_, _, whole]| whole.tokens.end);
            edits.extend(found.into_iter().flatten());
        }
        if edits.is_empty() {
            break;
        }
        text = code.rewritten(edits);
    }
    text
}

/// The edits for the order, the counter and the loop that starts at an index.
fn ordered(code: &Code, scopes: &Scopes, start: usize) -> Option<[Edit; 3]> {
    const HEADING: [&str; 14] = ["while", "(", "true", ")", "{", "switch", "(", "", "[", "", "++", "]", ")", "{"];
    (start..).zip(HEADING).all(|(index, sign)| code.sign(index) == sign).then_some(())?;
    let (order, counter, open) = (scopes.binding(start + 7)?, scopes.binding(start + 9)?, start + HEADING.len() - 1);
    let (mut cases, mut case) = (FxHashMap::default(), open + 1);
    while code.sign(case) == "case" {
        let mut end = case + 3;
        while end < code.partner(open) && code.sign(end) != "case" {
            end = code.after(end);
        }
        let last = if code.sign(end - 2) == "continue" { end - 2 } else { end };
        cases.insert(code.string(case + 1)?, code.source(case + 3..last));
        case = end;
    }
    let labels = code.string(order.value).filter(|labels| code.spend(labels.len() + code.source(start..case).len()))?;
    let text: String = labels.split('|').map(|label| cases.remove(label)).collect::<Option<_>>()?;
    let whole = Edit::new(start..code.after(start + 4), text);
    cases.is_empty().then(|| [Edit::removal(order.tokens.clone()), Edit::removal(counter.tokens.clone()), whole])
}
