//! Writes compiled Python back as a rough source, which is much the same whichever version compiled it.
//!
//! Versions differ in how they call, jump and clean up, and in where they copy or move code. What the source said on
//! each line remains: its names, constants, operators and calls. Blocks are not rebuilt, so the result is for reading
//! and cannot be run. Nothing is evaluated.

mod calls;
mod expressions;
mod idioms;
mod stack;
mod statements;
mod value;

use std::collections::{BTreeSet, VecDeque};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::{stack::Stack, value::Value};
use super::{Body, Kind, Module};
use crate::bytecode::text::{LONGEST_NAME, shortened};

/// Classes, lambdas and comprehensions within each other. A deeper one is a function of its own.
const DEEPEST: usize = 12;

/// A function with a name, or the top level of a module.
pub struct Function {
    /// With the names of those around it, as in `Class.method`. The top level's is empty.
    pub name: String,
    /// The indices of its code object, and of those of the classes, lambdas and comprehensions within it.
    pub bodies: Vec<usize>,
    /// Its text, by the lines of the true source.
    pub lines: Vec<Statement>,
    /// The last name of each thing that it calls.
    pub calls: BTreeSet<String>,
}

/// A statement, or the part of one that lies between two tests.
pub struct Statement {
    pub line: u32,
    pub text: String,
}

struct Writer<'a, 'b> {
    module: &'a Module<'b>,
    /// The code objects that were met.
    seen: FxHashSet<usize>,
    /// The functions still to be written, each with its scope.
    waiting: VecDeque<(usize, String)>,
    /// Of the present function.
    bodies: Vec<usize>,
    calls: BTreeSet<String>,
}

/// The functions of a module, in the order of its source.
pub fn functions(module: &Module) -> Vec<Function> {
    let (seen, waiting, bodies, calls) = Default::default();
    let (mut writer, mut functions) = (Writer { module, seen, waiting, bodies, calls }, Vec::new());
    // Code that nothing is seen to load counts too: the file may be cut short, or its instructions disguised.
    for index in module.code_objects().rev() {
        writer.postpone(index, "");
        while let Some((index, scope)) = writer.waiting.pop_front() {
            functions.extend(writer.function(index, &scope));
        }
    }
    functions.sort_by_key(|function| (!function.name.is_empty(), function.lines.first().map(|first| first.line)));
    functions
}

impl Writer<'_, '_> {
    fn spend(&self, bytes: usize) {
        self.module.budget.spend(bytes);
    }

    fn postpone(&mut self, index: usize, scope: &str) {
        if self.seen.insert(index) && self.module.kind(index) != Some(Kind::Annotations) {
            self.waiting.push_back((index, scope.to_owned()));
        }
    }

    /// A code object that is to be a part of the present function. Compilers may load one in several places.
    fn enter(&mut self, index: usize, depth: usize) -> Option<Body> {
        let body = (depth < DEEPEST).then(|| self.module.body(index))??;
        if self.seen.insert(index) {
            self.bodies.push(index);
        }
        Some(body)
    }

    fn function(&mut self, index: usize, scope: &str) -> Option<Function> {
        let body = self.module.body(index)?;
        let (mut lines, mut scope) = (Vec::new(), scope.to_owned());
        if self.module.marshal.root != Some(index) {
            lines.push(Statement { line: body.first_line, text: format!("def {}({}):", body.name, body.parameters) });
            scope = within(&scope, &body.name);
        }
        self.bodies = vec![index];
        let statements = self.statements(body, &scope, 0, None);
        lines.extend(by_line(statements));
        let (bodies, calls) = (std::mem::take(&mut self.bodies), std::mem::take(&mut self.calls));
        Some(Function { name: scope.trim_end_matches('.').to_owned(), bodies, lines, calls })
    }

    fn statements(&mut self, body: Body, scope: &str, depth: usize, iterated: Option<Value>) -> Vec<Statement> {
        let (module, line) = (self.module, body.first_line);
        let code = idioms::without_idioms(body.instructions, module.version.minor);
        let (values, statements, saved, unpacking, has_caught, choices, heights) = Default::default();
        let mut stack = Stack {
            writer: self,
            scope,
            depth,
            values,
            statements,
            line,
            iterated,
            saved,
            unpacking,
            has_caught,
            choices,
            heights,
        };
        for (index, instruction) in code.iter().enumerate().take_while(|_| module.budget.spend(0).is_some()) {
            stack.take(instruction, code.get(index + 1));
        }
        stack.flush();
        stack.statements
    }
}

/// The statements of each line together. Compilers copy a `finally`, a short end of a function and the test of a loop,
/// which they also negate. The first of each is kept.
fn by_line(mut statements: Vec<Statement>) -> Vec<Statement> {
    statements.sort_by_key(|statement| statement.line);
    let join = |line: &[Statement]| {
        let texts = line.iter().map(|statement| &*statement.text);
        let mut distinct =
            texts.unique_by(|text| text.strip_prefix("if not ").or(text.strip_prefix("if ")).unwrap_or(text));
        Statement { line: line[0].line, text: distinct.join("; ") }
    };
    statements.chunk_by(|one, next| one.line == next.line).map(join).collect()
}

/// The scope within a function or a class.
fn within(scope: &str, name: &str) -> String {
    shortened(format!("{scope}{name}."), LONGEST_NAME)
}

fn listed(values: Vec<Value>, separator: &str) -> String {
    values.into_iter().map(|value| value.text).join(separator)
}
