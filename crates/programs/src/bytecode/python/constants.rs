//! The names and constants of a module, as source would spell them.

use std::{cell::RefCell, fmt::Write, rc::Rc};

use rustc_hash::FxHashMap;

use super::{Module, marshal::Object};
use crate::bytecode::text::utf8;

/// Tuples within tuples. Python's parser allows 200, and people write a few.
const DEEPEST: usize = 32;

/// A constant of a code object.
#[derive(Debug, PartialEq)]
pub enum Constant {
    None,
    /// A string, with its escapes and without its quotes.
    Text(String),
    /// The items of a tuple.
    Tuple(Rc<[String]>),
    Other(String),
}

impl Constant {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// No more than so many bytes of it.
    pub fn spell_start(&self, longest: usize) -> String {
        let pieces: &mut dyn Iterator<Item = &str> = match self {
            Self::None => &mut ["None"].into_iter(),
            Self::Text(text) => &mut ["\"", text, "\""].into_iter(),
            Self::Tuple(items) => {
                &mut ["("].into_iter().chain(items.iter().flat_map(|item| [", ", item]).skip(1)).chain([")"])
            }
            Self::Other(text) => &mut [&**text].into_iter(),
        };
        let mut start = String::new();
        for piece in pieces {
            let fitting = piece.floor_char_boundary(longest - start.len());
            start.push_str(&piece[..fitting]);
            if fitting < piece.len() {
                break;
            }
        }
        start
    }

    pub fn spell(&self) -> String {
        self.spell_start(usize::MAX)
    }
}

/// Those that were spelt, by their indices in the marshalled value.
#[derive(Default)]
pub(super) struct Constants {
    names: RefCell<FxHashMap<usize, Rc<str>>>,
    values: RefCell<FxHashMap<usize, Rc<Constant>>>,
}

impl Module<'_> {
    /// An identifier or a dotted path. Obfuscators put signs in them, which would be code in a source.
    pub(super) fn name(&self, index: usize) -> Rc<str> {
        let is_sign = |letter: char| !letter.is_alphanumeric() && letter != '.';
        let spell = || utf8(self.marshal.bytes(index)).replace(is_sign, "_").into();
        self.constants.names.borrow_mut().entry(index).or_insert_with(spell).clone()
    }

    pub(super) fn constant(&self, index: usize) -> Option<Rc<Constant>> {
        let mut known = self.constants.values.borrow_mut();
        if let Some(constant) = known.get(&index) {
            return Some(constant.clone());
        }
        let constant = Rc::new(self.spelt(index, 0)?);
        known.insert(index, constant.clone());
        Some(constant)
    }

    fn spelt(&self, index: usize, depth: usize) -> Option<Constant> {
        self.budget.spend(size_of::<Constant>() + self.marshal.bytes(index).len()).filter(|()| depth < DEEPEST)?;
        let each = |items: &[usize]| -> Option<Vec<String>> {
            let spell = |&item| self.spelt(item, depth + 1).map(|item| item.spell());
            items.iter().map(spell).collect()
        };
        Some(match *self.marshal.objects.get(index)? {
            Object::None | Object::Code { .. } => Constant::None,
            Object::Keyword(word) => Constant::Other(word.to_owned()),
            Object::Integer(number) => Constant::Other(number.to_string()),
            Object::Float(number) => Constant::Other(format!("{number:?}")),
            Object::Text(bytes) => Constant::Text(escaped(String::from_utf8_lossy(bytes).chars(), char::is_control)),
            Object::Bytes(bytes) => {
                let text = escaped(bytes.iter().copied().map(char::from), |letter| !(' '..='~').contains(&letter));
                Constant::Other(format!("b\"{text}\""))
            }
            Object::Sequence(ref items) => Constant::Tuple(each(items)?.into()),
            Object::Slice(ref bounds) => Constant::Other(slice(each(bounds)?.iter().map(String::as_str))),
            Object::Set(ref items) => {
                // Their order changes from one compilation to the next.
                let mut items = each(items)?;
                items.sort();
                Constant::Other(format!("{{{}}}", items.join(", ")))
            }
        })
    }
}

/// What stands in the brackets of a slice.
pub(super) fn slice<'a>(bounds: impl Iterator<Item = &'a str>) -> String {
    let mut bounds: Vec<_> = bounds.map(|bound| if bound == "None" { "" } else { bound }).collect();
    if bounds.get(2) == Some(&"") {
        bounds.truncate(2);
    }
    bounds.join(":")
}

fn escaped(letters: impl Iterator<Item = char>, is_unprintable: fn(char) -> bool) -> String {
    let mut text = String::new();
    for letter in letters {
        match letter {
            '"' | '\\' | '\n' | '\r' | '\t' => text.extend(letter.escape_default()),
            _ if is_unprintable(letter) => _ = write!(text, "\\x{:02x}", u32::from(letter)),
            _ => text.push(letter),
        }
    }
    text
}
