//! The values of constant expressions: sums and products of literals, and lookups in a string array.
//!
//! A lookup may go through aliases, through functions that only reorder and shift their arguments, and through
//! objects that only hold literals. Nothing else has a value, so no statement or branch of a script is followed.

use std::{collections::BTreeMap, ops::Range};

use itertools::Itertools;
use rustc_hash::FxHashSet;
use stemma_programs::lexer::Kind;

use super::{
    code::Code,
    scopes::{Binding, Function, Scopes},
    table::{Arrays, Decoder},
};

/// How deep brackets and wrappers may nest, together.
const DEEPEST: usize = 100;
/// How many steps may be taken for each token of the script.
const FUEL_PER_TOKEN: usize = 400;
const LEAST_FUEL: usize = 1 << 20;
/// The most tokens of a wrapper. One with five parameters has about 30.
const LONGEST_WRAPPER: usize = 400;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Number(f64),
    Text(String),
}

impl Value {
    /// What it counts as in a subtraction.
    fn number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Text(text) => match text.strip_prefix("0x") {
                Some(digits) => u32::from_str_radix(digits, 16).ok().map(f64::from),
                None => text.parse().ok(),
            },
        }
    }
}

/// The arguments of the wrapper whose expression is being worked out. One that is not constant may go unused.
type Call<'c> = Option<(Function, &'c [Option<Value>])>;

pub struct Folder<'a> {
    code: &'a Code<'a>,
    scopes: &'a Scopes<'a>,
    arrays: &'a Arrays<'a>,
    /// How many more steps may be taken.
    pub fuel: usize,
    depth: usize,
    /// The objects that were read, by their first tokens.
    objects: BTreeMap<usize, Object<'a>>,
}

struct Object<'a> {
    tokens: Range<usize>,
    members: BTreeMap<&'a str, Range<usize>>,
}

impl<'a> Folder<'a> {
    pub fn new(code: &'a Code, scopes: &'a Scopes, arrays: &'a Arrays) -> Self {
        let fuel = code.tokens.len().saturating_mul(FUEL_PER_TOKEN).max(LEAST_FUEL);
        Self { code, scopes, arrays, fuel, depth: 0, objects: BTreeMap::new() }
    }

    /// The decoders, and the aliases and wrappers that lead to one.
    pub fn decoders_and_wrappers(&self) -> FxHashSet<&'a Binding> {
        let all = || self.scopes.bindings.iter();
        let call = |binding| Some((self.scopes.binding(self.callee(binding)?)?, binding));
        let mut callers = all().filter_map(call).into_group_map();
        let mut waiting = all().filter(|binding| self.arrays.decoder(binding).is_some()).collect_vec();
        let mut found = FxHashSet::default();
        while let Some(binding) = waiting.pop() {
            found.insert(binding);
            waiting.extend(callers.remove(binding).into_iter().flatten());
        }
        found
    }

    /// The declarations of the objects that held arguments.
    pub fn used_objects(self) -> impl Iterator<Item = Range<usize>> {
        self.objects.into_values().map(|object| object.tokens)
    }

    /// The name that an alias stands for, or that a function does nothing but call with its own parameters.
    fn callee(&self, binding: &Binding) -> Option<usize> {
        let code = self.code;
        let Some(function) = Function::at(code, binding.value) else {
            return (binding.tokens.len() == 3 && binding.value + 1 == binding.tokens.end).then_some(binding.value);
        };
        let mut statement = function.body + 1;
        // The object of its constants may come first.
        if matches!(code.sign(statement), "var" | "const") && code.sign(statement + 3) == "{" {
            statement = code.after(statement + 3) + 1;
        }
        let arguments = statement + 2..code.after(statement + 2);
        let is_parameter = |index| {
            self.scopes.binding(index).is_some_and(|it| it.value < function.body && it.value > function.parameters)
        };
        let is_wrapper = binding.tokens.len() <= LONGEST_WRAPPER
            && (code.sign(statement), code.sign(arguments.start)) == ("return", "(")
            && arguments.end + usize::from(code.sign(arguments.end) == ";") == code.partner(function.body)
            && arguments.into_iter().any(is_parameter);
        is_wrapper.then_some(statement + 1)
    }

    pub fn value(&mut self, tokens: Range<usize>) -> Option<Value> {
        self.whole(tokens, None)
    }

    fn whole(&mut self, mut tokens: Range<usize>, call: Call) -> Option<Value> {
        self.sum(&mut tokens, call).filter(|_| tokens.is_empty())
    }

    fn spend(&mut self, steps: usize) -> Option<()> {
        self.fuel = self.fuel.saturating_sub(steps);
        (self.fuel > 0).then_some(())
    }

    /// Takes the next token, if it is one of these signs.
    fn take(&self, rest: &mut Range<usize>, signs: [&'static str; 2]) -> Option<&'static str> {
        let sign = signs.into_iter().find(|sign| *sign == self.code.sign(rest.start))?;
        rest.next().map(|_| sign)
    }

    fn sum(&mut self, rest: &mut Range<usize>, call: Call) -> Option<Value> {
        let mut sum = self.product(rest, call)?;
        while let Some(sign) = self.take(rest, ["+", "-"]) {
            sum = match (sum, sign, self.product(rest, call)?) {
                (Value::Number(one), "+", Value::Number(other)) => Value::Number(one + other),
                (one, "-", other) => Value::Number(one.number()? - other.number()?),
                _ => return None,
            };
        }
        Some(sum)
    }

    fn product(&mut self, rest: &mut Range<usize>, call: Call) -> Option<Value> {
        let mut product = self.operand(rest, call)?;
        while let Some(sign) = self.take(rest, ["*", "/"]) {
            let (one, other) = (product.number()?, self.operand(rest, call)?.number()?);
            product = Value::Number(if sign == "*" { one * other } else { one / other });
        }
        Some(product)
    }

    fn operand(&mut self, rest: &mut Range<usize>, call: Call) -> Option<Value> {
        self.spend(1).filter(|()| self.depth < DEEPEST)?;
        self.depth += 1;
        let value = self.nested_operand(rest, call);
        self.depth -= 1;
        if let Some(Value::Text(text)) = &value {
            self.spend(text.len() / 16)?;
        }
        value
    }

    fn nested_operand(&mut self, rest: &mut Range<usize>, call: Call) -> Option<Value> {
        let (code, index) = (self.code, rest.next()?);
        let token = code.tokens.get(index)?;
        match (token.kind, &*token.text, code.sign(index + 1)) {
            (Kind::Number, digits, _) => digits.parse().ok().map(Value::Number),
            (Kind::Text, text, _) => Some(Value::Text(text.to_owned())),
            (Kind::Syntax, "-", _) => Some(Value::Number(-self.operand(rest, call)?.number()?)),
            (Kind::Syntax, "(", _) => {
                rest.start = code.after(index);
                self.whole(index + 1..code.partner(index), call)
            }
            (Kind::Name, _, "(") => {
                rest.start = code.after(index + 1);
                self.call(index, call)
            }
            (Kind::Name, _, "." | "[") => {
                rest.start = code.after(index + 1).max(index + 3);
                let member = self.member(index, &code.tokens.get(index + 2)?.text)?;
                self.whole(member, None)
            }
            (Kind::Name, name, _) => {
                call.and_then(|(function, values)| values.get(function.place(code, name)?)?.clone())
            }
            _ => None,
        }
    }

    /// The tokens of a member's value, in the object whose name is at an index.
    fn member(&mut self, name: usize, key: &str) -> Option<Range<usize>> {
        let (code, binding) = (self.code, self.scopes.binding(name).filter(|it| self.code.sign(it.value) == "{")?);
        let entry = |item: Range<usize>| (&*code.tokens[item.start].text, item.start + 2..item.end);
        let read =
            || Object { tokens: binding.tokens.clone(), members: code.items(binding.value).map(entry).collect() };
        self.objects.entry(binding.value).or_insert_with(read).members.get(key).cloned()
    }

    fn call(&mut self, name: usize, outer: Call) -> Option<Value> {
        let code = self.code;
        self.spend(code.partner(name + 1).saturating_sub(name))?;
        let arguments: Vec<_> = code.items(name + 1).map(|item| self.whole(item, outer)).collect();
        if code.variable(name) == Some("parseInt") {
            let Some(Some(Value::Text(text))) = arguments.first() else { return None };
            return text.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok().map(Value::Number);
        }
        let mut binding = self.scopes.binding(name)?;
        for _ in 0..DEEPEST {
            if let Some(decoder) = self.arrays.decoder(binding) {
                return self.look_up(decoder, &arguments);
            }
            self.spend(binding.tokens.len())?;
            let callee = self.callee(binding)?;
            match Function::at(code, binding.value) {
                Some(function) => return self.whole(callee..code.after(callee + 1), Some((function, &arguments))),
                None => binding = self.scopes.binding(callee)?,
            }
        }
        None
    }

    fn look_up(&mut self, decoder: &Decoder, arguments: &[Option<Value>]) -> Option<Value> {
        let index = arguments.first()?.as_ref()?.number()? - self.value(decoder.shift.clone())?.number()?;
        let index = (index >= 0.0).then_some(index as usize)?;
        let key = match arguments.get(1) {
            Some(Some(Value::Text(key))) => Some(key.as_str()),
            _ => None,
        };
        self.spend(self.arrays.stored_length(decoder, index) / 4)?;
        self.arrays.entry(decoder, index, key).map(Value::Text)
    }
}
