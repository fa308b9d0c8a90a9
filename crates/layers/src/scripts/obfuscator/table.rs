//! The arrays of strings, the functions that decode their entries, and the code that rotates them.

mod cipher;

use std::{collections::BTreeMap, ops::Range};

use itertools::Itertools;
use stemma_evidence::Hiding;
use stemma_programs::lexer::Kind;

use self::cipher::Cipher;
use super::{
    code::Code,
    constants::{Folder, Value},
    scopes::{Binding, Function, Scopes},
};
use crate::Error;

/// The most tokens of a helper, apart from an array. With every option on, the largest has about 3,000.
const LONGEST_HELPER: usize = 10_000;
/// A bundle can hold several scripts that were obfuscated each on its own.
const MOST_ARRAYS: usize = 64;
/// How many tokens of a decoder come before it shifts its index, at most.
const FARTHEST_SHIFT: usize = 60;

pub fn unsupported() -> Error {
    Error::Unsupported("this form of string array".to_owned())
}

struct Array<'a> {
    /// The variable that holds it, or the function that gives it.
    holder: &'a Binding,
    strings: Vec<&'a str>,
    rotator: Option<Rotator>,
    /// How many entries have moved from its start to its end.
    rotation: usize,
    /// Whether code that is no known helper uses it, and so may change its order.
    is_shared: bool,
}

/// A function that is called at once with the array and a number.
struct Rotator {
    call: Range<usize>,
    number: Range<usize>,
    /// The sum of entries that equals the number once the order is right. Without one, the number counts the steps.
    checksum: Option<Range<usize>>,
}

pub struct Decoder<'a> {
    binding: &'a Binding,
    /// The first token of its array's holder.
    array: usize,
    /// What it subtracts from an index.
    pub shift: Range<usize>,
    cipher: Cipher,
}

/// Both are known by the first token of their declarations.
pub struct Arrays<'a> {
    arrays: BTreeMap<usize, Array<'a>>,
    decoders: BTreeMap<usize, Decoder<'a>>,
}

impl<'a> Arrays<'a> {
    pub fn find(code: &'a Code, scopes: &'a Scopes) -> Option<Self> {
        let arrays = scopes.bindings.iter().filter_map(|it| Some((it.tokens.start, Array::of(code, it)?))).collect();
        let mut found = Self { arrays, decoders: BTreeMap::new() };
        let mut done = 0;
        for binding in &scopes.bindings {
            if binding.tokens.start >= done
                && let Some(decoder) = found.decoder_in(code, scopes, binding)
            {
                done = binding.tokens.end;
                found.decoders.insert(binding.tokens.start, decoder);
            }
        }
        let used = found.decoders.values().map(|decoder| decoder.array).unique().take(MOST_ARRAYS).collect_vec();
        found.arrays.retain(|start, _| used.contains(start));
        found.note_uses(code, scopes);
        // An ordinary script may look up names by number too, but in a plain array and with a decimal shift.
        found.decoders.retain(|_, decoder| {
            let is_hex = decoder.shift.clone().any(|index| code.written(index).starts_with("0x"));
            found.arrays.get(&decoder.array).is_some_and(|array| {
                array.rotator.is_some() || array.is_in_function(code) || is_hex && !array.is_shared
            })
        });
        found.arrays.retain(|start, _| found.decoders.values().any(|decoder| decoder.array == *start));
        (!found.arrays.is_empty()).then_some(found)
    }

    /// A function that subtracts a constant from its parameter, and uses an array.
    fn decoder_in(&self, code: &Code, scopes: &Scopes, binding: &'a Binding) -> Option<Decoder<'a>> {
        let function = Function::at(code, binding.value).filter(|_| binding.tokens.len() <= LONGEST_HELPER)?;
        let body = function.body..binding.tokens.end;
        let (name, amount) = body.clone().take(FARTHEST_SHIFT).find_map(|index| {
            let name = code.variable(index)?;
            match (code.sign(index + 1), code.variable(index + 2), code.sign(index + 3)) {
                ("=", Some(same), "-") if same == name => Some((index, index + 4)),
                ("-=", ..) => Some((index, index + 2)),
                _ => None,
            }
        })?;
        let shift = code.expression(amount);
        let is_parameter = scopes.binding(name).is_some_and(|it| code.sign_before(it.tokens.start) == "(");
        let is_constant = shift.len() <= FARTHEST_SHIFT && shift.clone().all(|index| code.variable(index).is_none());
        let is_outside = |start: &usize| self.arrays.contains_key(start) && !binding.tokens.contains(start);
        let mut used =
            body.clone().take(3 * FARTHEST_SHIFT).filter_map(|index| Some(scopes.binding(index)?.tokens.start));
        let array = (is_parameter && is_constant).then(|| used.find(is_outside))??;
        Some(Decoder { binding, array, shift, cipher: Cipher::of(code, &body) })
    }

    /// Finds what uses each array, apart from its own function and its decoders.
    fn note_uses(&mut self, code: &Code, scopes: &Scopes) {
        for index in 0..code.tokens.len() {
            let Some(array) = scopes.binding(index).and_then(|it| self.arrays.get_mut(&it.tokens.start)) else {
                continue;
            };
            let decoder = self.decoders.range(..=index).next_back().map(|(_, decoder)| decoder.binding);
            if decoder.into_iter().chain([array.holder]).any(|helper| helper.tokens.contains(&index)) {
                continue;
            }
            match array.rotator.is_none().then(|| Rotator::around(code, index)).flatten() {
                Some(rotator) => array.rotator = Some(rotator),
                None => array.is_shared = true,
            }
        }
    }

    /// The tokens of the arrays, the decoders and the rotators.
    pub fn helpers(&self) -> impl Iterator<Item = Range<usize>> {
        let rotators = self.arrays.values().filter_map(|array| Some(array.rotator.as_ref()?.call.clone()));
        let declared = self.arrays.values().map(|it| it.holder).chain(self.decoders.values().map(|it| it.binding));
        declared.map(|binding| binding.tokens.clone()).chain(rotators)
    }

    pub fn ciphers(&self) -> Vec<Hiding> {
        let strongest = self.decoders.values().map(|decoder| decoder.cipher.steps()).max_by_key(Vec::len);
        strongest.unwrap_or_default()
    }

    pub fn decoder(&self, binding: &Binding) -> Option<&Decoder<'a>> {
        self.decoders.get(&binding.tokens.start)
    }

    /// The string at an index, after the shift.
    pub fn entry(&self, decoder: &Decoder, index: usize, key: Option<&str>) -> Option<String> {
        let Array { strings, rotation, .. } = self.arrays.get(&decoder.array).filter(|it| index < it.strings.len())?;
        decoder.cipher.decode(strings[(index + rotation) % strings.len()], key)
    }

    /// How many bytes that entry has as it is stored.
    pub fn stored_length(&self, decoder: &Decoder, index: usize) -> usize {
        let array = self.arrays.get(&decoder.array).filter(|it| index < it.strings.len());
        array.map_or(0, |it| it.strings[(index + it.rotation) % it.strings.len()].len())
    }

    /// Puts each array in the order that it has once the script has started.
    pub fn rotate(&mut self, code: &Code, scopes: &Scopes) -> Result<(), Error> {
        let mut fuel = Folder::new(code, scopes, self).fuel;
        for start in self.arrays.keys().copied().collect_vec() {
            let array = &self.arrays[&start];
            if array.is_shared {
                return Err(unsupported());
            }
            let Some(Rotator { number, checksum, .. }) = &array.rotator else { continue };
            let (count, checksum) = (array.strings.len(), checksum.clone());
            let number = Folder::new(code, scopes, self).value(number.clone()).ok_or_else(unsupported)?;
            let mut turn = |rotation| {
                self.arrays.entry(start).and_modify(|array| array.rotation = rotation);
                let mut folder = Folder::new(code, scopes, self);
                folder.fuel = fuel;
                let is_right = checksum.clone().is_none_or(|sum| folder.value(sum).as_ref() == Some(&number));
                fuel = folder.fuel;
                is_right
            };
            let is_found = match (&checksum, &number) {
                (None, Value::Number(steps)) => turn(*steps as usize % count),
                _ => (0..count).any(turn),
            };
            if !is_found {
                return Err(Error::damaged("no order of its string array fits the checksum"));
            }
        }
        Ok(())
    }
}

impl<'a> Array<'a> {
    /// A variable with nothing but strings, or a function that starts with one and then replaces itself.
    fn of(code: &'a Code, holder: &'a Binding) -> Option<Self> {
        let open = match Function::at(code, holder.value) {
            Some(function) => {
                let open = function.body + 4;
                let mut rest = code.after(open)..holder.tokens.end;
                let name = code.variable(holder.value + 1).filter(|_| rest.len() <= FARTHEST_SHIFT)?;
                rest.find(|&index| code.variable(index) == Some(name) && code.sign(index + 1) == "=")?;
                open
            }
            None => Some(holder.value).filter(|&open| code.after(open) == holder.tokens.end)?,
        };
        let string = |item: Range<usize>| code.text_of(Kind::Text, item.start).filter(|_| item.len() == 1);
        let strings: Vec<_> =
            (code.sign(open) == "[").then(|| code.items(open).map(string).collect::<Option<_>>())??;
        (!strings.is_empty()).then_some(Self { holder, strings, rotator: None, rotation: 0, is_shared: false })
    }

    fn is_in_function(&self, code: &Code) -> bool {
        code.sign(self.holder.value) == "function"
    }
}

impl Rotator {
    /// The rotator whose first argument is at an index.
    fn around(code: &Code, array: usize) -> Option<Self> {
        let arguments = array.checked_sub(1).filter(|&open| code.sign(open) == "(" && code.sign(array + 1) == ",")?;
        let callee_end = arguments.checked_sub(1)?;
        let (start, keyword) = match code.sign(callee_end) {
            ")" => (code.partner(callee_end), code.partner(callee_end) + 1),
            _ => {
                let keyword = code.partner(code.partner(callee_end).checked_sub(1)?).checked_sub(1)?;
                (keyword, keyword)
            }
        };
        Function::at(code, keyword)?;
        let call = Some(start..code.after(arguments)).filter(|call| call.len() <= LONGEST_HELPER)?;
        if !code.has(&call, "push") || !code.has(&call, "shift") {
            return None;
        }
        // The sum is the value of the last variable that is declared before its first term.
        let checksum = match call.clone().find(|&index| code.variable(index) == Some("parseInt")) {
            Some(term) => Some(code.expression((start..term).rfind(|&index| code.sign(index) == "=")? + 1)),
            None => None,
        };
        Some(Self { call, number: code.expression(array + 2), checksum })
    }
}
