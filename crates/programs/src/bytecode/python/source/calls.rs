//! The instructions that call, and those that make functions and classes.

use itertools::Itertools;

use super::{
    listed,
    stack::Stack,
    value::{Form, Value},
};
use crate::bytecode::{
    python::{Body, Instruction, Kind, Operation as Op},
    text::LONGEST_NAME,
};

// The flags of `make_function`, each for a value that it takes.
constants! { u32: DEFAULTS = 1, KEYWORD_DEFAULTS = 2, ANNOTATIONS = 4, CLOSURE = 8 }
/// The flag of `call_function_ex` that says that it has `**`.
const HAS_KEYWORDS: u32 = 1;

impl Stack<'_, '_, '_> {
    pub fn call_or_define(&mut self, instruction: &Instruction, next: Option<&Instruction>) {
        let (number, minor) = (instruction.number(), self.writer.module.version.minor);
        match instruction.operation {
            Op::Call => {
                // Since Python 3.11, the message of an `assert` is passed as `self`, and is not counted.
                let is_assertion = matches!(&self.values[..], [.., callee, _] if callee.text == "AssertionError")
                    && next.is_some_and(|next| next.operation == Op::Raise);
                self.call((number as usize).max(is_assertion.into()));
            }
            Op::Keywords => {
                self.load_constant(instruction);
                self.name_arguments();
            }
            Op::CallWithKeywords => {
                self.name_arguments();
                self.call(number as usize);
            }
            Op::CallUnpacking => {
                let keywords = (number & HAS_KEYWORDS != 0).then(|| self.pop().spread());
                let arguments = [self.pop().spread()].into_iter().chain(keywords);
                self.push(arguments.filter(|text| !text.is_empty()).join(", "), Form::Plain);
                self.call(1);
            }
            Op::BuildClass => self.push(String::new(), Form::Class),
            Op::MakeFunction => {
                // Before Python 3.11 its name follows its code.
                let code = self.pop_some(if minor >= 11 { 1 } else { 2 }).into_iter().next().unwrap_or_default();
                for flag in [CLOSURE, ANNOTATIONS, KEYWORD_DEFAULTS, DEFAULTS] {
                    if minor < 13 && number & flag != 0 {
                        self.take_attribute(flag);
                    }
                }
                self.define(code);
            }
            Op::FunctionAttribute => {
                let function = self.pop();
                self.take_attribute(number);
                self.values.push(function);
            }
            _ => {}
        }
    }

    /// Of all that a function is given, only its defaults are kept.
    fn take_attribute(&mut self, flag: u32) {
        let value = self.pop();
        if matches!(flag, DEFAULTS | KEYWORD_DEFAULTS) {
            self.discard(value);
        }
    }

    fn define(&mut self, code: Value) {
        let Form::Code(index) = code.form else { return self.push(String::new(), Form::Defined) };
        let (text, form) = match self.writer.module.kind(index) {
            Some(Kind::Comprehension) => (String::new(), Form::Comprehension(index)),
            Some(Kind::Lambda) => {
                let lambda = self.writer.enter(index, self.depth).map(|body| {
                    let parameters = body.parameters.clone();
                    format!("lambda {parameters}: {}", self.inline(body, self.scope, None).unwrap_or_default())
                });
                (lambda.unwrap_or_default(), Form::Operation("lambda"))
            }
            Some(Kind::Block) => {
                if let Some(class) = self.writer.enter(index, self.depth) {
                    let scope = super::within(self.scope, &class.name);
                    self.inline(class, &scope, None);
                }
                (String::new(), Form::Defined)
            }
            _ => {
                self.writer.postpone(index, self.scope);
                (String::new(), Form::Defined)
            }
        };
        self.push(text, form);
    }

    /// Takes in the statements of a code object that is no function of its own, and gives what it returns last.
    fn inline(&mut self, body: Body, scope: &str, iterated: Option<Value>) -> Option<String> {
        let mut statements = self.writer.statements(body, scope, self.depth + 1, iterated);
        let last = statements.iter().rposition(|statement| statement.text.starts_with("return "));
        let result = last.map(|index| statements.remove(index).text.split_off("return ".len()));
        self.statements.append(&mut statements);
        result
    }

    /// Takes the last value for the keywords of those before it.
    fn name_arguments(&mut self) {
        for (name, argument) in self.pop().names().iter().rev().zip(self.values.iter_mut().rev()) {
            argument.text = format!("{name}={}", argument.text);
            argument.form = Form::Plain;
            self.writer.spend(argument.text.len());
        }
    }

    fn call(&mut self, count: usize) {
        match self.top() {
            Some(&Form::Comprehension(index)) => {
                let (line, iterated) = (self.pop().line, self.iterated.take());
                let result =
                    self.writer.enter(index, self.depth).and_then(|body| self.inline(body, self.scope, iterated));
                self.push_at(line, result.unwrap_or_else(|| "()".to_owned()), Form::Collection);
            }
            Some(Form::Defined) if count <= 1 => {
                let (defined, decorator) = (self.pop(), self.pop());
                self.say(decorator.line, format!("@{}", decorator.text));
                self.values.push(defined);
            }
            _ => {
                let arguments = self.pop_some(count);
                if self.top() == Some(&Form::Class) {
                    return self.class(arguments);
                }
                let callee = self.values.last().map_or("", |callee| &callee.text);
                let name =
                    callee[callee.ceil_char_boundary(callee.len().saturating_sub(LONGEST_NAME))..].rsplit('.').next();
                self.writer.calls.extend(name.map(str::to_owned));
                self.extend(&format!("({})", listed(arguments, ", ")), Form::Plain);
            }
        }
    }

    /// Its body and its name come before its bases.
    fn class(&mut self, mut arguments: Vec<Value>) {
        let bases = listed(arguments.split_off(arguments.len().min(2)), ", ");
        let name = arguments.get(1).map_or("", Value::inside).replace(|letter: char| !letter.is_alphanumeric(), "_");
        let line = self.pop().line;
        self.say(line, format!("class {name}({bases}):"));
        self.push(String::new(), Form::Defined);
    }
}
