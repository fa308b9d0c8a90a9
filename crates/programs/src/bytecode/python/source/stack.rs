//! Follows the stack through one code object, in a straight line, with text in place of values.
//!
//! It holds only what the source names: no iterator, exception or absent `self`. So it may hold fewer values than an
//! instruction takes, and those are then empty.

use rustc_hash::FxHashMap;

use super::{
    Statement, Writer,
    value::{Form, Value},
};

pub struct Stack<'a, 'b, 'c> {
    pub writer: &'a mut Writer<'b, 'c>,
    /// The names of the functions and classes around the code, each with a dot.
    pub scope: &'a str,
    /// How many code objects lie around it in its function.
    pub depth: usize,
    pub values: Vec<Value>,
    pub statements: Vec<Statement>,
    /// That of the present instruction.
    pub line: u32,
    /// What the next loop goes over.
    pub iterated: Option<Value>,
    /// The variables that open comprehensions will put back.
    pub saved: Vec<String>,
    pub unpacking: Vec<Unpacking>,
    /// Whether an `except` has just matched, so that a store names its exception.
    pub has_caught: bool,
    pub choices: Vec<Choice>,
    /// How many values there were at a branch, by its target.
    pub heights: FxHashMap<u32, usize>,
}

/// A value that is stored in several places.
pub struct Unpacking {
    pub value: Value,
    pub count: usize,
    pub places: Vec<String>,
}

/// An `and`, an `or` or an `else` whose second value is still to come.
pub struct Choice {
    pub word: &'static str,
    /// The offset at which it ends.
    pub end: u32,
    /// How many values there are with its first.
    pub height: usize,
}

impl Stack<'_, '_, '_> {
    pub fn push(&mut self, text: String, form: Form) {
        self.push_at(self.line, text, form);
    }

    pub fn push_at(&mut self, line: u32, text: String, form: Form) {
        self.writer.spend(text.len());
        self.values.push(Value { text, line, form });
    }

    pub fn pop(&mut self) -> Value {
        self.values.pop().unwrap_or_else(|| Value { line: self.line, ..Value::default() })
    }

    /// As many as there are of the last values, in their order.
    pub fn pop_some(&mut self, count: usize) -> Vec<Value> {
        self.values.split_off(self.values.len().saturating_sub(count))
    }

    pub fn top(&self) -> Option<&Form> {
        self.values.last().map(|value| &value.form)
    }

    /// Makes one value of some.
    pub fn combine(&mut self, count: usize, spell: impl FnOnce(Vec<Value>) -> (String, Form)) {
        let values = self.pop_some(count);
        let line = values.iter().map(|value| value.line).fold(self.line, u32::min);
        let (text, form) = spell(values);
        self.push_at(line, text, form);
    }

    /// Writes after the last value. Its own text is not copied, as chains of operators and calls can be long.
    pub fn extend(&mut self, more: &str, form: Form) {
        self.writer.spend(more.len());
        let value = self.pop();
        let (line, length) = (value.line, value.text.len());
        let mut text = if value.form == form { value.text } else { value.operand() };
        if text.len() > length {
            self.writer.spend(length);
        }
        text.push_str(more);
        self.values.push(Value { text, line, form });
    }

    pub fn binary(&mut self, sign: &'static str) {
        let right = self.pop().operand();
        self.extend(&format!(" {sign} {right}"), Form::Operation(sign));
    }

    pub fn negate(&mut self) {
        let Value { text, line, form } = self.pop().negated();
        self.push_at(line, text, form);
    }

    /// Closes the choices that end by an offset.
    pub fn close_choices(&mut self, offset: u32) {
        while let Some(choice) = self.choices.pop_if(|choice| choice.end <= offset) {
            if self.values.len() > choice.height {
                self.binary(choice.word);
            }
        }
    }

    /// Takes the value with which a statement ends. Compilers copy a short end of a function into each choice.
    pub fn pop_last(&mut self) -> Value {
        while let Some(choice) = self.choices.pop_if(|choice| choice.height + 1 == self.values.len()) {
            self.binary(choice.word);
        }
        self.pop()
    }

    pub fn say(&mut self, line: u32, text: String) {
        self.writer.spend(size_of::<Statement>() + text.len());
        self.statements.push(Statement { line, text });
    }

    /// Makes a statement of a value alone.
    pub fn discard(&mut self, Value { text, line, form }: Value) {
        match form {
            Form::Entered => self.say(line, format!("with {text}:")),
            Form::Module => self.say(line, format!("import {text}")),
            // A string on its own would pass for a comment.
            Form::Text => self.say(line, format!("({text})")),
            _ if matches!(&*text, "" | "None") => {}
            _ => self.say(line, text),
        }
    }

    /// Makes statements of the values that are left over, so that no name or constant is lost.
    pub fn flush(&mut self) {
        self.choices.clear();
        self.unpacking.clear();
        std::mem::take(&mut self.values).into_iter().for_each(|value| self.discard(value));
    }
}
