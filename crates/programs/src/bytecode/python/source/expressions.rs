//! The instructions that make a value of others.

use itertools::Itertools;

use super::{
    listed,
    stack::Stack,
    value::{Form, Value, joined},
};
use crate::bytecode::python::{Instruction, Operand, Operation as Op, constants::slice};

// The flags of `format_value`.
constants! { u32: CONVERSION = 3, HAS_FORMAT = 4 }

impl Stack<'_, '_, '_> {
    pub fn express(&mut self, instruction: &Instruction, next: Option<&Instruction>) {
        let (name, number) = (instruction.name(), instruction.number());
        let (count, height) = (number as usize, self.values.len());
        match instruction.operation {
            Op::Constant => self.load_constant(instruction),
            // What a comprehension loops over.
            Op::Load if name == ".0" => {}
            Op::Load | Op::Builtin => self.push(name.to_owned(), Form::Plain),
            Op::ImportFrom => self.push(name.to_owned(), Form::Imported),
            Op::Attribute => self.attribute(name),
            Op::SuperAttribute => {
                let arguments = listed(self.pop_some(2), ", ");
                let arguments = if arguments.starts_with("__class__,") { "" } else { &arguments };
                self.extend(&format!("({arguments}).{name}"), Form::Plain);
            }
            Op::Item(bounds) => self.item(bounds),
            Op::Slice => self.combine(count, |bounds| (slice(bounds.iter().map(|it| &*it.text)), Form::Plain)),
            Op::Gather(open, close) => {
                self.combine(count, |items| (format!("{open}{}{close}", listed(items, ", ")), Form::Collection));
            }
            Op::Merge(open, close) => self.combine(count, |parts| {
                let items = parts.iter().map(Value::spread).filter(|items| !items.is_empty()).join(", ");
                (format!("{open}{items}{close}"), Form::Collection)
            }),
            Op::Dictionary => {
                self.combine(count.saturating_mul(2), |items| dictionary(items.iter().map(|it| &it.text).tuples()));
            }
            Op::DictionaryOfKeys => {
                let keys = if let Form::Tuple(keys) = self.pop().form { keys } else { [].into() };
                self.combine(count, |values| dictionary(keys.iter().zip(values.iter().map(|it| &it.text))));
            }
            Op::Append(parts) => {
                self.combine(parts.into(), |parts| (listed(parts, ": "), Form::Plain));
                let item = self.pop();
                // In a comprehension, iterators lie between the item and its collection.
                if count > 1 { self.discard(item) } else { self.append(&item.text, item.line) }
            }
            Op::Extend => {
                let items = self.pop();
                self.append(&items.spread(), items.line);
            }
            Op::Convert => self.convert(number),
            Op::Format(has_format) => self.format(has_format || number & HAS_FORMAT != 0, number & CONVERSION, next),
            Op::Join => self.combine(count, |parts| joined(&parts)),
            Op::Unary(sign) => self.prefix(sign),
            Op::Await if self.top() != Some(&Form::Entered) => self.prefix("await "),
            Op::Yield => self.prefix("yield "),
            Op::Not => self.negate(),
            Op::Binary(sign) => self.binary(sign),
            Op::Relation(word) => {
                self.binary(word);
                if number == 1 {
                    self.negate();
                }
            }
            Op::Enter => self.values.last_mut().into_iter().for_each(|value| value.form = Form::Entered),
            Op::Copy => self.copy(count),
            Op::CopyTwo => (0..2).for_each(|_| self.copy(2)),
            Op::Swap if (1..=height).contains(&count) && self.saved.is_empty() => {
                self.values.swap(height - count, height - 1);
            }
            Op::Rotate if (1..=height).contains(&count) => {
                self.writer.spend(count);
                self.values[height - count..].rotate_right(1);
            }
            _ => self.call_or_define(instruction, next),
        }
    }

    pub fn load_constant(&mut self, instruction: &Instruction) {
        let (text, form) = match &instruction.operand {
            Operand::Constant(constant) => Value::of(constant),
            Operand::Code(index) => (String::new(), Form::Code(*index)),
            _ => Default::default(),
        };
        self.push(text, form);
    }

    pub fn attribute(&mut self, name: &str) {
        self.extend(&format!(".{name}"), Form::Plain);
    }

    pub fn item(&mut self, bounds: u8) {
        let inside = match &self.pop_some(bounds.into())[..] {
            [index] => index.text.clone(),
            bounds => slice(bounds.iter().map(|bound| &*bound.text)),
        };
        self.extend(&format!("[{inside}]"), Form::Plain);
    }

    fn prefix(&mut self, word: &str) {
        if let Some(value) = self.values.pop() {
            self.push_at(value.line, format!("{word}{}", value.operand()), Form::Plain);
        }
    }

    fn copy(&mut self, depth: usize) {
        let index = self.values.len().checked_sub(depth);
        if let Some(Value { text, line, form }) = index.and_then(|index| self.values.get(index)).cloned() {
            self.push_at(line, text, form);
        }
    }

    fn append(&mut self, items: &str, line: u32) {
        self.writer.spend(items.len());
        match self.values.last_mut() {
            Some(collection) if collection.form == Form::Collection => collection.append(items),
            // Python 3.14 counts the annotations that a module has met.
            Some(collection) if collection.text == "__conditional_annotations__" => collection.text.clear(),
            _ => self.say(line, items.to_owned()),
        }
    }

    fn convert(&mut self, conversion: u32) {
        if let (Some(value), 1..=3) = (self.values.last_mut(), conversion) {
            value.form = Form::Converted(['s', 'r', 'a'][conversion as usize - 1]);
        }
    }

    fn format(&mut self, has_format: bool, conversion: u32, next: Option<&Instruction>) {
        let format = has_format.then(|| self.pop());
        self.convert(conversion);
        // A converted value waits for the string that it is joined into, unless it is plainly alone.
        let is_alone = next.is_some_and(|next| matches!(next.operation, Op::Store | Op::Return | Op::Call));
        if format.is_some() || is_alone || !matches!(self.top(), Some(Form::Converted(_))) {
            let format = format.map(|format| format!(":{}", format.inside())).unwrap_or_default();
            self.combine(1, |value| (format!("f\"{{{}{format}}}\"", listed(value, "")), Form::Formatted));
        }
    }
}

fn dictionary<'a>(pairs: impl Iterator<Item = (&'a String, &'a String)>) -> (String, Form) {
    (format!("{{{}}}", pairs.map(|(key, value)| format!("{key}: {value}")).join(", ")), Form::Collection)
}
