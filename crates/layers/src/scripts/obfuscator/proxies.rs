//! The objects through which control-flow flattening sends literals, operators and calls, as in `o['kXqzA'](a, b)`.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{
    code::{self, Code, Edit, is_random_word},
    scopes::{Binding, Function, Scopes},
};

/// The literals that are inlined may be so many times as long as the script, as each can be used any number of times.
const MOST_GROWTH: u64 = 4;

/// JavaScript's operators, from those that bind loosest. The last row stands before or after one operand.
const PRECEDENCE: [&str; 13] = [
    "= += -= *= /= %= &= |= ^= <<= >>= >>>= ? => yield",
    "|| ??",
    "&&",
    "|",
    "^",
    "&",
    "== != === !==",
    "< > <= >= in instanceof",
    "<< >> >>>",
    "+ -",
    "* / %",
    "**",
    "! ~ typeof void delete new await . ?.",
];

#[derive(Clone, Copy)]
enum Proxy<'a> {
    Literal(&'a str),
    Operator(&'a str),
    /// It calls its first argument with the others.
    Call,
}

struct Storage<'a> {
    proxies: FxHashMap<&'a str, Proxy<'a>>,
    /// The declarations and assignments that make it.
    parts: Vec<Range<usize>>,
    /// Whether all its uses are reads of a proxy, so that it can go.
    is_only_read: bool,
}

struct Inliner<'a> {
    code: &'a Code<'a>,
    scopes: &'a Scopes<'a>,
    /// By the first token of the variable's declaration.
    storages: FxHashMap<usize, Storage<'a>>,
    /// What now stands in the place of the brackets and commas of inlined calls.
    signs: FxHashMap<usize, &'a str>,
    edits: Vec<Edit>,
}

/// The text with what each proxy stands for in its place.
pub fn inline(text: &str) -> String {
    let code = &Code::new(text);
    let scopes = &Scopes::of(code);
    let mut inliner =
        Inliner { code, scopes, storages: FxHashMap::default(), signs: FxHashMap::default(), edits: Vec::new() };
    for binding in &scopes.bindings {
        inliner.storages.extend(inliner.storage(binding));
    }
    let mut uses = Vec::new();
    for index in 0..code.tokens.len() {
        let proxy = inliner.proxy_at(index).filter(|proxy| is_read(code, index, *proxy));
        let Some(variable) = scopes.binding(index).map(|binding| binding.tokens.start) else { continue };
        let Some(storage) = inliner.storages.get_mut(&variable) else { continue };
        let is_made = storage.parts.last().is_some_and(|last| last.end <= index);
        storage.is_only_read &= proxy.is_some() || !is_made;
        uses.extend(proxy.filter(|_| is_made).map(|proxy| (variable, index, proxy)));
    }
    let length = |&(_, _, proxy): &(_, _, Proxy)| if let Proxy::Literal(text) = proxy { text.len() as u64 } else { 0 };
    if uses.iter().map(length).sum::<u64>() > MOST_GROWTH * text.len() as u64 {
        return text.to_owned();
    }
    inliner.storages.retain(|_, storage| storage.is_only_read);
    for (variable, index, proxy) in uses {
        if inliner.storages.contains_key(&variable) {
            inliner.replace(index, proxy);
        }
    }
    let parts = inliner.storages.into_values().flat_map(|storage| storage.parts);
    code.rewritten(parts.map(Edit::removal).chain(inliner.edits).collect())
}

fn precedence(sign: &str) -> Option<usize> {
    PRECEDENCE.iter().position(|row| row.split(' ').contains(&sign))
}

/// The key in `name['key']`, where the name is at an index.
fn key<'a>(code: &'a Code, name: usize) -> Option<&'a str> {
    code.string(name + 2).filter(|key| (code.sign(name + 1), code.sign(name + 3)) == ("[", "]") && is_random_word(key))
}

fn is_read(code: &Code, name: usize, proxy: Proxy) -> bool {
    let after = code.sign(name + 4);
    match proxy {
        Proxy::Literal(_) => !matches!(after, "=" | "+="),
        Proxy::Operator(_) => after == "(" && code.items(name + 4).count() == 2,
        Proxy::Call => after == "(" && code.items(name + 4).next().is_some(),
    }
}

impl<'a> Inliner<'a> {
    /// An object of proxies, which may be filled by assignments and then given to another variable.
    fn storage(&self, binding: &'a Binding) -> Option<(usize, Storage<'a>)> {
        let code = self.code;
        let name = code.variable(binding.tokens.start).filter(|_| code.sign(binding.value) == "{")?;
        let member = |item: Range<usize>| {
            Some((code.string(item.start).filter(|key| is_random_word(key))?, self.proxy(item.start + 2..item.end)?))
        };
        let mut proxies: FxHashMap<_, _> = code.items(binding.value).map(member).collect::<Option<_>>()?;
        let (mut parts, mut variable) = (vec![binding.tokens.clone()], binding.tokens.start);
        let mut next = binding.tokens.end + 1;
        while code.variable(next) == Some(name) && code.sign(next + 4) == "=" {
            let value = code.expression(next + 5);
            proxies.insert(key(code, next)?, self.proxy(value.clone())?);
            parts.push(next..value.end);
            next = value.end + 1;
        }
        if let Some(alias) = self.scopes.binding(next + 1).filter(|it| it.tokens == (next + 1..next + 4))
            && code.variable(alias.value) == Some(name)
        {
            parts.push(alias.tokens.clone());
            variable = alias.tokens.start;
        }
        // An author's keys are words in small letters.
        let is_made_up = proxies.keys().any(|key| key[1..].contains(char::is_uppercase))
            || proxies.values().any(|proxy| !matches!(proxy, Proxy::Literal(_)));
        is_made_up.then_some((variable, Storage { proxies, parts, is_only_read: true }))
    }

    /// What a member's value stands for. It can pass on to a proxy of an outer function.
    fn proxy(&self, value: Range<usize>) -> Option<Proxy<'a>> {
        let code = self.code;
        let Some(function) = Function::at(code, value.start) else {
            return match value.len() {
                1 => code.string(value.start).map(Proxy::Literal),
                4 => self.proxy_at(value.start),
                _ => None,
            };
        };
        let result = code.expression(function.body + 2);
        let parameters = code.items(function.parameters).map(|item| code.variable(item.start)).collect_vec();
        let variables =
            |skipped| result.clone().skip(skipped).map(|index| code.variable(index)).filter(Option::is_some);
        code.spend(result.len()).then_some(())?;
        let has_parameters_in_order = |skipped| variables(skipped).eq(parameters.iter().copied());
        let (first, second) = (code.sign(function.body + 1), code.sign(result.start + 1));
        match (first, second) {
            ("return", "[") if has_parameters_in_order(1) => self.proxy_at(result.start),
            ("return", "(") if has_parameters_in_order(0) && result.len() <= 2 * parameters.len() + 1 => {
                Some(Proxy::Call)
            }
            ("return", _) if has_parameters_in_order(0) && (result.len(), parameters.len()) == (3, 2) => {
                precedence(second).map(|_| Proxy::Operator(second))
            }
            _ => None,
        }
    }

    fn proxy_at(&self, name: usize) -> Option<Proxy<'a>> {
        let key = key(self.code, name)?;
        self.storages.get(&self.scopes.binding(name)?.tokens.start)?.proxies.get(key).copied()
    }

    fn replace(&mut self, name: usize, proxy: Proxy<'a>) {
        let (code, open) = (self.code, name + 4);
        let (close, comma) = (code.partner(open), code.expression(open + 1).end);
        let mut edit = |tokens, text: &str| self.edits.push(Edit::new(tokens, text));
        match proxy {
            Proxy::Literal(text) => edit(name..open, &code::literal(text)),
            Proxy::Call => {
                edit(name..open + 1, "");
                edit(comma..comma + 1, if comma == close { "()" } else { "(" });
            }
            Proxy::Operator(operator) => self.replace_operator(name, operator),
        }
    }

    /// Writes `a + b` for `o['key'](a, b)`, with the brackets that it needs and no others.
    fn replace_operator(&mut self, name: usize, operator: &'a str) {
        let (code, open, own) = (self.code, name + 4, precedence(operator));
        let (close, comma) = (code.partner(open), code.expression(open + 1).end);
        let loosest = |start, end| {
            code.outermost(start)
                .take_while(|&index| index < end)
                .filter_map(|index| precedence(code.sign(index)))
                .min()
        };
        let wraps_left = loosest(open + 1, comma).is_some_and(|inner| Some(inner) < own);
        let wraps_right = loosest(comma + 1, close).is_some_and(|inner| Some(inner) <= own);
        let sign = |index| self.signs.get(&index).copied().unwrap_or(code.sign(index));
        let (before, after) = (sign(name.wrapping_sub(1)), sign(close + 1));
        let wraps_all = precedence(before) >= own || precedence(after) > own || matches!(after, "[" | "(");

        let brackets = |is_needed| if is_needed { ("(", ")") } else { ("", "") };
        let [all, left, right] = [wraps_all, wraps_left, wraps_right].map(brackets);
        self.edits.extend([
            Edit::new(name..open + 1, [all.0, left.0].concat()),
            Edit::new(comma..comma + 1, format!("{} {operator} {}", left.1, right.0)),
            Edit::new(close..close + 1, [right.1, all.1].concat()),
        ]);
        self.signs.extend([(open, ""), (comma, operator), (close, "")]);
    }
}
