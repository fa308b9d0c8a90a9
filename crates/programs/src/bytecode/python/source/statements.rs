//! The instructions that end a statement: stores, tests, imports and returns.

use super::{
    stack::{Choice, Stack, Unpacking},
    value::{Form, Value},
};
use crate::bytecode::python::{Instruction, Operation as Op};

/// What compilers store in a module or a class unasked. Some of it depends on the version, or on the lines.
const IMPLICIT: [&str; 12] = [
    "__annotate__",
    "__annotate_func__",
    "__annotations__",
    "__classcell__",
    "__classdict__",
    "__classdictcell__",
    "__conditional_annotations__",
    "__doc__",
    "__firstlineno__",
    "__module__",
    "__qualname__",
    "__static_attributes__",
];

impl Stack<'_, '_, '_> {
    /// Takes any instruction.
    pub fn take(&mut self, instruction: &Instruction, next: Option<&Instruction>) {
        let (name, count) = (instruction.name(), instruction.number() as usize);
        self.line = instruction.line;
        self.close_choices(instruction.offset);
        self.has_caught &= matches!(instruction.operation, Op::Branch(_) | Op::Discard | Op::Store);
        match instruction.operation {
            Op::Store => self.store_variable(name),
            Op::StoreAttribute | Op::StoreItem(_) => {
                let place = self.place(instruction).text;
                self.store(place);
            }
            Op::Delete => self.say(self.line, format!("del {name}")),
            Op::DeleteAttribute | Op::DeleteItem => {
                let place = self.place(instruction);
                self.say(place.line, format!("del {}", place.text));
            }
            Op::Unpack => {
                let value = if self.unpacking.is_empty() { self.pop_last() } else { Value::default() };
                self.unpacking.push(Unpacking { value, count, places: Vec::new() });
            }
            Op::Import => self.import(name),
            Op::Discard if self.saved.is_empty() => {
                let value = self.pop_last();
                self.discard(value);
            }
            Op::Save | Op::Iterate => {
                self.iterated = self.iterated.take().or_else(|| self.values.pop());
                self.saved.extend((instruction.operation == Op::Save).then(|| name.to_owned()));
            }
            Op::Next => {
                let iterated = self.iterated.take().unwrap_or_default();
                self.push(iterated.text, Form::Each);
            }
            Op::ExceptionMatch => {
                let class = self.pop();
                self.say(class.line, format!("except {}:", class.text));
                self.has_caught = true;
            }
            Op::Branch(_) if self.has_caught => {}
            Op::Branch(truth) => self.test(truth, instruction),
            Op::BranchIfNone(truth) => {
                self.extend(" is None", Form::Operation("is"));
                self.test(truth, instruction);
            }
            Op::ShortCircuit(word) => self.choose(word, instruction),
            Op::Jump => {
                // An `and` or an `or` before an `else` may end where that does.
                while let Some(choice) = self.choices.pop_if(|it| {
                    it.word != "else" && Some(it.end) == instruction.target() && it.height + 1 == self.values.len()
                }) {
                    self.binary(choice.word);
                }
                let height = next.and_then(|next| self.heights.get(&next.offset));
                if height.is_some_and(|height| height + 1 == self.values.len()) {
                    self.choose("else", instruction);
                }
            }
            Op::Return | Op::ReturnConstant => {
                if instruction.operation == Op::ReturnConstant {
                    self.load_constant(instruction);
                }
                let value = self.pop_last();
                self.flush();
                // Compilers add many that return None.
                if !matches!(&*value.text, "" | "None") {
                    self.say(value.line, format!("return {}", value.text));
                }
            }
            Op::Raise => {
                self.combine(count, |values| (super::listed(values, " from "), Form::Plain));
                let error = self.pop();
                self.flush();
                self.say(error.line, format!("raise {}", error.text));
            }
            _ => self.express(instruction, next),
        }
    }

    /// Takes the attribute or the item that an instruction stores or deletes.
    fn place(&mut self, instruction: &Instruction) -> Value {
        match instruction.operation {
            Op::StoreItem(bounds) => self.item(bounds),
            Op::DeleteItem => self.item(1),
            _ => self.attribute(instruction.name()),
        }
        self.pop()
    }

    fn store_variable(&mut self, name: &str) {
        let is_loop_variable = self.top() == Some(&Form::Each) || !self.unpacking.is_empty();
        self.writer.spend(self.saved.len());
        if let Some(index) = self.saved.iter().rposition(|saved| saved == name).filter(|_| !is_loop_variable) {
            self.saved.remove(index);
        } else if std::mem::take(&mut self.has_caught) {
            self.say(self.line, format!("as {name}"));
        } else {
            self.store(name.to_owned());
        }
    }

    fn store(&mut self, mut place: String) {
        while let Some(mut open) = self.unpacking.pop() {
            open.places.push(place);
            if open.places.len() < open.count {
                return self.unpacking.push(open);
            }
            place = open.places.join(", ");
            self.writer.spend(place.len());
            if self.unpacking.is_empty() {
                self.values.push(open.value);
            }
        }
        let Value { text, line, form } = self.pop_last();
        let statement = match form {
            _ if text.is_empty() || IMPLICIT.contains(&place.split('[').next().unwrap_or_default()) => return,
            Form::Each => format!("for {place} in {text}:"),
            Form::Entered => format!("with {text} as {place}:"),
            Form::Module if text.split('.').next() == Some(&place) => format!("import {text}"),
            Form::Module => format!("import {text} as {place}"),
            Form::Imported if text == place => return,
            Form::Imported => format!("{text} as {place}"),
            _ => format!("{place} = {text}"),
        };
        self.say(line, statement);
    }

    fn import(&mut self, module: &str) {
        let (names, level) = (self.pop().names(), self.pop());
        if names.is_empty() {
            return self.push(module.to_owned(), Form::Module);
        }
        let dots = if level.text == "0" { "" } else { "." };
        self.say(self.line, format!("from {dots}{module} import {}", names.join(", ")));
    }

    /// Says on what condition the code after a branch runs.
    fn test(&mut self, jumps_if: bool, branch: &Instruction) {
        if !self.values.is_empty() {
            let condition = if jumps_if { self.pop().negated() } else { self.pop() };
            self.say(condition.line, format!("if {}:", condition.text));
        }
        self.heights.extend(branch.target().map(|target| (target, self.values.len())));
    }

    fn choose(&mut self, word: &'static str, jump: &Instruction) {
        let end = jump.target().filter(|&end| end > jump.offset && !self.values.is_empty());
        self.choices.extend(end.map(|end| Choice { word, end, height: self.values.len() }));
    }
}
