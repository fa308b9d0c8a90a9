//! Where functions start and end. One that is never closed runs to the end of the script.

use super::{
    Function, Kind, Token,
    cursor::{is_blank, is_line_end},
    syntax_at, syntax_before,
};

/// Functions, methods, and arrows with a block. One without a name takes the name that it is assigned to.
pub(super) fn of_javascript(tokens: &[Token]) -> Vec<Function> {
    let partners = partners(tokens);
    let function = |body: usize| {
        let is_arrow = syntax_before(tokens, body) == "=>";
        // From the body back to the start: the parameters, then any name, `*`, `function` and `async`.
        let last = body.checked_sub(1 + usize::from(is_arrow))?;
        let mut start = match syntax_at(tokens, last) {
            ")" => partners[last],
            _ if is_arrow => last,
            _ => return None,
        };
        let mut name = None;
        if !is_arrow {
            name = name_at(tokens, start.checked_sub(1)?);
            start -= usize::from(name.is_some());
            start -= usize::from(syntax_before(tokens, start) == "*");
            match syntax_before(tokens, start) {
                "function" => start -= 1,
                _ if name.is_some() => {}
                _ => return None,
            }
        }
        start -= usize::from(syntax_before(tokens, start) == "async");
        if name.is_none() && matches!(syntax_before(tokens, start), "=" | ":") {
            name = name_at(tokens, start.wrapping_sub(2));
        }
        Some(Function { name, tokens: start..partners[body] + 1 })
    };
    (0..tokens.len()).filter(|&index| syntax_at(tokens, index) == "{").filter_map(function).collect()
}

/// `function`, a name, perhaps parameters, and a body in brackets.
pub(super) fn in_brackets(tokens: &[Token]) -> Vec<Function> {
    let partners = partners(tokens);
    let function = |start: usize| {
        // A scope can stand before the name.
        let name = start + if syntax_at(tokens, start + 2) == ":" { 3 } else { 1 };
        let mut end = matches!(syntax_at(tokens, name + 1), "(" | "{").then(|| partners[name + 1])?;
        if syntax_at(tokens, end) == ")" && syntax_at(tokens, end + 1) == "{" {
            end = partners[end + 1];
        }
        Some(Function { name: Some(name_at(tokens, name)?), tokens: start..end + 1 })
    };
    (0..tokens.len())
        .filter(|&index| matches!(syntax_at(tokens, index), "function" | "filter"))
        .filter_map(function)
        .collect()
}

pub(super) fn of_vbscript(tokens: &[Token]) -> Vec<Function> {
    let mut found: Vec<Function> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let keyword @ ("function" | "sub" | "property") = token.syntax() else { continue };
        let before = syntax_before(tokens, index);
        if before != "exit"
            && let Some(open) = found.last_mut().filter(|last| last.tokens.end > index)
        {
            open.tokens.end = index + usize::from(before == "end");
        }
        if !matches!(before, "exit" | "end") {
            let name = name_at(tokens, index + 1 + usize::from(keyword == "property"));
            found.push(Function { name, tokens: index..tokens.len() });
        }
    }
    found
}

/// Each label, up to the next.
pub(super) fn labels(tokens: &[Token]) -> Vec<Function> {
    let starts: Vec<usize> = (0..tokens.len()).filter(|&index| syntax_at(tokens, index) == ":").collect();
    let ends = starts.iter().copied().skip(1).chain([tokens.len()]);
    let function = |(&start, end)| Function { name: name_at(tokens, start + 1), tokens: start..end };
    starts.iter().zip(ends).map(function).collect()
}

/// Each `def`, up to the next line that is indented no further.
pub(super) fn indented(tokens: &[Token], text: &str) -> Vec<Function> {
    let mut found: Vec<Function> = Vec::new();
    // The index and the indentation of each function around the present line.
    let mut open = Vec::<(usize, usize)>::new();
    let (mut depth, mut indent) = (0_usize, 0);
    for (index, token) in tokens.iter().enumerate() {
        let before = text.get(..token.offset).unwrap_or_default();
        let earlier = before.trim_end_matches(is_blank);
        let is_continued = || earlier.strip_suffix('\n').unwrap_or(earlier).trim_end_matches('\r').ends_with('\\');
        if depth == 0 && earlier.ends_with(is_line_end) && !is_continued() {
            indent = before.len() - earlier.len();
            while let Some((function, _)) = open.pop_if(|(_, outer)| indent <= *outer) {
                found[function].tokens.end = index;
            }
        }
        match token.syntax() {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            "def" => {
                open.push((found.len(), indent));
                found.push(Function { name: name_at(tokens, index + 1), tokens: index..tokens.len() });
            }
            _ => {}
        }
    }
    found
}

/// For each bracket, the index of its partner. One that is never closed has the last token.
pub fn partners(tokens: &[Token]) -> Vec<usize> {
    let mut partners: Vec<usize> = (0..tokens.len()).collect();
    let mut open = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if token.syntax().ends_with(['(', '[', '{']) {
            partners[index] = tokens.len() - 1;
            open.push(index);
        } else if matches!(token.syntax(), ")" | "]" | "}")
            && let Some(start) = open.pop()
        {
            (partners[start], partners[index]) = (index, start);
        }
    }
    partners
}

fn name_at(tokens: &[Token], index: usize) -> Option<String> {
    tokens.get(index).filter(|token| matches!(token.kind, Kind::Own | Kind::Name)).map(|token| token.text.to_string())
}
