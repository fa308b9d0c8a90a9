//! Which declaration a name stands for. The tool can give one short name to many things.

use std::{iter, ops::Range};

use rustc_hash::FxHashMap;

use super::code::Code;

/// How many blocks are searched, from the innermost outwards.
const DEEPEST: usize = 100;

/// A declaration.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    /// All of it, without any `var`.
    pub tokens: Range<usize>,
    /// Where its value starts. That of a parameter is its name.
    pub value: usize,
}

/// The brackets of a function.
#[derive(Clone, Copy)]
pub struct Function {
    pub parameters: usize,
    pub body: usize,
}

impl Function {
    /// The function whose keyword is at an index.
    pub fn at(code: &Code, index: usize) -> Option<Self> {
        let parameters = index + 1 + usize::from(code.variable(index + 1).is_some());
        let body = code.after(parameters);
        let signs = [index, parameters, body].map(|index| code.sign(index));
        (signs == ["function", "(", "{"]).then_some(Self { parameters, body })
    }

    /// The place of a name among its parameters.
    pub fn place(self, code: &Code, name: &str) -> Option<usize> {
        code.items(self.parameters).position(|item| code.variable(item.start) == Some(name))
    }
}

/// Each pair of braces counts as a scope, and is known by the index of the first.
pub struct Scopes<'a> {
    code: &'a Code<'a>,
    /// The scope around each token, or `None` at the top level.
    around: Vec<Option<usize>>,
    names: FxHashMap<(Option<usize>, &'a str), usize>,
    /// In the order of the text.
    pub bindings: Vec<Binding>,
}

impl<'a> Scopes<'a> {
    pub fn of(code: &'a Code<'a>) -> Self {
        let mut scopes = Self { code, around: Vec::new(), names: FxHashMap::default(), bindings: Vec::new() };
        let mut open = Vec::new();
        for index in 0..code.tokens.len() {
            while open.pop_if(|brace| code.partner(*brace) < index).is_some() {}
            let scope = open.last().copied();
            scopes.around.push(scope);
            match code.sign(index) {
                "{" => open.push(index),
                "var" | "let" | "const" => scopes.declare_variables(scope, index),
                "function" => scopes.declare_function(scope, index),
                _ => {}
            }
        }
        scopes
    }

    fn declare_variables(&mut self, scope: Option<usize>, keyword: usize) {
        let code = self.code;
        let mut start = keyword + 1;
        loop {
            let mut end = start;
            // Without a semicolon, a declaration ends at the next.
            while end < code.tokens.len()
                && !matches!(code.sign(end), "," | ";" | ")" | "]" | "}" | "var" | "let" | "const")
            {
                end = code.after(end);
            }
            let value = if code.sign(start + 1) == "=" { start + 2 } else { start };
            self.declare(scope, start, Binding { tokens: start..end, value });
            if code.sign(end) != "," {
                break;
            }
            start = end + 1;
        }
    }

    fn declare_function(&mut self, scope: Option<usize>, keyword: usize) {
        let code = self.code;
        let Some(function) = Function::at(code, keyword) else { return };
        self.declare(scope, keyword + 1, Binding { tokens: keyword..code.after(function.body), value: keyword });
        for item in code.items(function.parameters) {
            self.declare(Some(function.body), item.start, Binding { value: item.start, tokens: item });
        }
    }

    fn declare(&mut self, scope: Option<usize>, name: usize, binding: Binding) {
        if let Some(name) = self.code.variable(name) {
            self.names.insert((scope, name), self.bindings.len());
            self.bindings.push(binding);
        }
    }

    /// The brace that opens the scope around a token.
    pub fn around(&self, index: usize) -> Option<usize> {
        self.around[index]
    }

    /// The declaration of the variable at an index.
    pub fn binding(&self, index: usize) -> Option<&Binding> {
        let name = self.code.variable(index)?;
        let scopes = iter::successors(Some(self.around[index]), |scope| scope.map(|brace| self.around[brace]));
        scopes.take(DEEPEST).find_map(|scope| self.names.get(&(scope, name))).map(|&found| &self.bindings[found])
    }
}
