//! Python's `marshal`, the form in which it stores code and constants.
//!
//! Written by hand, as the one crate for it is under the GPL.

use super::Version;
use crate::bytecode::cursor::Cursor;

/// They take 100 MB in a browser.
const MOST_OBJECTS: usize = 1 << 22;
/// As in Python.
const DEEPEST: usize = 2000;
/// In the byte of an object's type: later objects may refer to it.
const IS_SHARED: u8 = 0x80;
/// How many objects of a code object come before the number of its first line.
const BEFORE_FIRST_LINE: usize = 8;
// The flags of a code object.
constants! { u32: CO_OPTIMIZED = 1, CO_VARARGS = 4, CO_VARKEYWORDS = 8 }

/// One object. Those within it are given by their indices in [`Marshal::objects`], which are lower than its own.
#[derive(Debug)]
pub enum Object<'a> {
    /// `None`.
    None,
    /// `True`, `False`, or the like.
    Keyword(&'static str),
    /// An integer. Of a larger one, the low 64 bits.
    Integer(i64),
    /// A floating-point number, or the imaginary part of a complex one.
    Float(f64),
    /// A string, in UTF-8.
    Text(&'a [u8]),
    /// A string of bytes.
    Bytes(&'a [u8]),
    /// A tuple, a list, or the keys and values of a dictionary by turns.
    Sequence(Vec<usize>),
    /// The start, the end and the step of a slice.
    Slice(Vec<usize>),
    /// A set, whose order means nothing.
    Set(Vec<usize>),
    /// A module, a class or a function.
    Code {
        /// The objects among its fields, whose order depends on the version.
        fields: Vec<usize>,
        /// How many of its locals are parameters.
        parameters: u32,
        /// Whether it has locals of its own, which a module and a class do not.
        is_function: bool,
        /// The line of the source at which it starts.
        first_line: u32,
    },
}

/// A marshalled value.
#[derive(Debug, Default)]
pub struct Marshal<'a> {
    /// Every object that was read to its end.
    pub objects: Vec<Object<'a>>,
    /// The index of the outermost, unless the value is damaged or cut short.
    pub root: Option<usize>,
}

/// An object that still waits for some of those within it.
struct Open<'a> {
    object: Object<'a>,
    /// How many it holds. A dictionary does not say, and ends at a null.
    count: Option<usize>,
    /// Its place in [`Reader::shared`].
    slot: Option<usize>,
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    version: &'a Version,
    objects: Vec<Object<'a>>,
    /// What references stand for. An open object's place is empty, so nothing can hold itself.
    shared: Vec<Option<usize>>,
    open: Vec<Open<'a>>,
}

impl<'a> Marshal<'a> {
    /// Reads the value at the start of some bytes, as far as it goes.
    pub fn read(bytes: &'a [u8], version: &'a Version) -> Self {
        let (objects, shared, open) = Default::default();
        let mut reader = Reader { cursor: Cursor(bytes), version, objects, shared, open };
        let root = reader.value();
        Self { objects: reader.objects, root }
    }

    /// The indices of the objects in a sequence. Any other object has none.
    pub fn items(&self, index: usize) -> &[usize] {
        if let Some(Object::Sequence(items)) = self.objects.get(index) { items } else { &[] }
    }

    /// The bytes of a string of either kind. Any other object has none.
    pub fn bytes(&self, index: usize) -> &'a [u8] {
        if let Some(Object::Text(bytes) | Object::Bytes(bytes)) = self.objects.get(index) { bytes } else { &[] }
    }
}

impl<'a> Reader<'a> {
    fn value(&mut self) -> Option<usize> {
        while self.objects.len() < MOST_OBJECTS && self.open.len() < DEEPEST {
            let mut finished = self.next()?;
            while let Some(index) = finished {
                let Some(Open { object, count, .. }) = self.open.last_mut() else { return Some(index) };
                let (Object::Sequence(items)
                | Object::Slice(items)
                | Object::Set(items)
                | Object::Code { fields: items, .. }) = object
                else {
                    return None;
                };
                items.push(index);
                let length = items.len();
                if let (Object::Code { first_line, .. }, BEFORE_FIRST_LINE) = (object, length) {
                    *first_line = self.cursor.u32()?;
                }
                finished = if *count == Some(length) { Some(self.close()?) } else { None };
            }
        }
        None
    }

    /// Reads a type and what follows it. Gives the index of an object if that finishes one.
    fn next(&mut self) -> Option<Option<usize>> {
        let byte = self.cursor.u8()?;
        let (object, count) = match byte & !IS_SHARED {
            b'r' => return Some(Some((*self.shared.get(self.cursor.u32()? as usize)?)?)),
            b'0' if self.open.last()?.count.is_none() => return Some(self.close()),
            b'{' => (Object::Sequence(Vec::new()), None),
            b')' => (Object::Sequence(Vec::new()), Some(self.cursor.u8()?.into())),
            b'(' | b'[' => (Object::Sequence(Vec::new()), Some(self.cursor.u32()? as usize)),
            b':' => (Object::Slice(Vec::new()), Some(3)),
            b'<' | b'>' => (Object::Set(Vec::new()), Some(self.cursor.u32()? as usize)),
            // Its lines follow, and since Python 3.11 its handlers.
            b'c' => (self.code()?, Some(BEFORE_FIRST_LINE + if self.version.minor >= 11 { 2 } else { 1 })),
            kind => (self.plain(kind)?, Some(0)),
        };
        let slot = (byte & IS_SHARED != 0).then_some(self.shared.len());
        self.shared.extend(slot.map(|_| None));
        self.open.push(Open { object, count, slot });
        Some(if count == Some(0) { self.close() } else { None })
    }

    /// The numbers with which a code object starts.
    fn code(&mut self) -> Option<Object<'a>> {
        let (cursor, minor) = (&mut self.cursor, self.version.minor);
        let positional = cursor.u32()?;
        // How many of those are only positional.
        let by_keyword = cursor.skip(if minor >= 8 { 4 } else { 0 })?.u32()?;
        // The count of locals, and the size of the stack.
        let flags = cursor.skip(if minor >= 11 { 4 } else { 8 })?.u32()?;
        let starred = (flags & (CO_VARARGS | CO_VARKEYWORDS)).count_ones();
        let parameters = positional.saturating_add(by_keyword).saturating_add(starred);
        Some(Object::Code { fields: Vec::new(), parameters, is_function: flags & CO_OPTIMIZED != 0, first_line: 0 })
    }

    fn close(&mut self) -> Option<usize> {
        let (Open { object, slot, .. }, index) = (self.open.pop()?, self.objects.len());
        self.objects.push(object);
        if let Some(slot) = slot {
            self.shared[slot] = Some(index);
        }
        Some(index)
    }

    /// An object that holds no other.
    fn plain(&mut self, kind: u8) -> Option<Object<'a>> {
        let cursor = &mut self.cursor;
        Some(match kind {
            b'N' => Object::None,
            b'F' => Object::Keyword("False"),
            b'T' => Object::Keyword("True"),
            b'.' => Object::Keyword("..."),
            b'S' => Object::Keyword("StopIteration"),
            b'i' => Object::Integer(cursor.signed(4)?),
            b'l' => {
                // The count of its digits of 15 bits has its sign.
                let count = cursor.signed(4)?;
                let digits = cursor.take(2 * count.unsigned_abs())?.as_chunks().0.iter().rev();
                let size = digits.fold(0, |size: i64, &digit| size << 15 | i64::from(u16::from_le_bytes(digit)));
                Object::Integer(size.wrapping_mul(count.signum()))
            }
            b'g' => Object::Float(f64::from_le_bytes(cursor.array()?)),
            b'y' => Object::Float(f64::from_le_bytes(cursor.skip(8)?.array()?)),
            b's' => Object::Bytes(cursor.u32().and_then(|size| cursor.take(size))?),
            b'u' | b't' | b'a' | b'A' => Object::Text(cursor.u32().and_then(|size| cursor.take(size))?),
            b'z' | b'Z' => Object::Text(cursor.u8().and_then(|size| cursor.take(size))?),
            _ => return None,
        })
    }
}
