//! The text of an expression, and how it is put together from others.

use std::rc::Rc;

use itertools::Itertools;

use crate::bytecode::python::constants::Constant;

/// What the stack holds in place of a value.
#[derive(Clone, Default)]
pub struct Value {
    pub text: String,
    /// The first line that it stands on.
    pub line: u32,
    pub form: Form,
}

/// What kind of expression a text is, where that matters to the next.
#[derive(Clone, Default, PartialEq)]
pub enum Form {
    #[default]
    Plain,
    /// It has this operator at its top.
    Operation(&'static str),
    /// Its text is `not` and that of another value, of this form.
    Negation(Box<Form>),
    /// A string constant.
    Text,
    /// Items between brackets.
    Collection,
    /// A constant tuple, with its items.
    Tuple(Rc<[String]>),
    /// An f-string.
    Formatted,
    /// The part of an f-string that `str` or `repr` makes, with that one's letter.
    Converted(char),
    /// The item of a loop over its text.
    Each,
    /// What `with` gives for its text.
    Entered,
    /// The module of this text.
    Module,
    /// The name of this text, from a module.
    Imported,
    /// A function or a class that is about to get its name.
    Defined,
    /// What builds a class.
    Class,
    /// A code object, by its index.
    Code(usize),
    /// A function that runs this code object as a comprehension.
    Comprehension(usize),
}

impl Value {
    pub fn of(constant: &Constant) -> (String, Form) {
        let form = match constant {
            Constant::Text(_) => Form::Text,
            Constant::Tuple(items) => Form::Tuple(items.clone()),
            Constant::Other(text) if text.starts_with('{') => Form::Collection,
            Constant::None | Constant::Other(_) => Form::Plain,
        };
        (constant.spell(), form)
    }

    /// Its text, in brackets if an operator next to it could take a part of it.
    pub fn operand(self) -> String {
        if matches!(self.form, Form::Operation(_) | Form::Negation(_)) { format!("({})", self.text) } else { self.text }
    }

    /// Its text without the quotes or the brackets around it, if it has any.
    pub fn inside(&self) -> &str {
        let opening = match self.form {
            Form::Text | Form::Collection | Form::Tuple(_) => 1,
            Form::Formatted => 2,
            _ => return &self.text,
        };
        self.text.get(opening..self.text.len().saturating_sub(1)).unwrap_or_default()
    }

    /// The names in a constant tuple of strings.
    pub fn names(&self) -> Vec<String> {
        let Form::Tuple(items) = &self.form else { return Vec::new() };
        items
            .iter()
            .map(|item| item.replace(|letter: char| !letter.is_alphanumeric() && !"_*".contains(letter), ""))
            .collect()
    }

    /// Adds items to a collection.
    pub fn append(&mut self, items: &str) {
        let is_empty = self.inside().is_empty();
        let close = self.text.pop();
        self.text.extend([if is_empty || items.is_empty() { "" } else { ", " }, items]);
        self.text.extend(close);
    }

    pub fn negated(self) -> Self {
        let line = self.line;
        match self.form {
            Form::Negation(form) => Self { text: self.text.replacen("not ", "", 1), line, form: *form },
            form => Self { text: format!("not {}", self.text), line, form: Form::Negation(Box::new(form)) },
        }
    }

    /// Its items, if it is a collection, or else itself after a star. That stands for `**` too.
    pub fn spread(&self) -> String {
        let has_items = matches!(self.form, Form::Collection | Form::Tuple(_));
        if has_items { self.inside().to_owned() } else { format!("*{}", self.text) }
    }
}

/// The f-string of some parts. Since Python 3.11, `"%s" % (a,)` is compiled as one, and is given back as it was written.
pub fn joined(parts: &[Value]) -> (String, Form) {
    let is_plain = |part: &Value| matches!(part.form, Form::Text | Form::Converted(_));
    if parts.iter().all(is_plain) && parts.iter().any(|part| part.form == Form::Converted('s')) {
        let spell = |part: &Value| match part.form {
            Form::Converted(letter) => format!("%{letter}"),
            _ => part.inside().replace('%', "%%"),
        };
        let values = parts.iter().filter(|part| part.form != Form::Text).map(|part| &part.text);
        return (format!("\"{}\" % ({})", parts.iter().map(spell).join(""), values.format(", ")), Form::Operation("%"));
    }
    let spell = |part: &Value| match part.form {
        Form::Text => part.inside().replace('{', "{{").replace('}', "}}"),
        Form::Formatted => part.inside().to_owned(),
        Form::Converted(letter) => format!("{{{}!{letter}}}", part.text),
        _ => format!("{{{}}}", part.text),
    };
    (format!("f\"{}\"", parts.iter().map(spell).join("")), Form::Formatted)
}
