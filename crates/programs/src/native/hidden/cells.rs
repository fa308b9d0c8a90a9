//! What one function has put in memory, and the strings in that.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    built::{Built, Cell},
    text::{Run, is_text},
    value::{Byte, Bytes, Linear, Place, Root, Source, Term, Value, WIDEST},
};
use crate::{
    image::{clipped, memory::Memory},
    native::machine::effect::Parameter,
};

/// No more bytes are read as one string, or as one block of strings.
pub const LONGEST: usize = 4096;

pub struct Cells<'a> {
    memory: &'a Memory<'a>,
    /// A place in the image that is not here has the byte of the file.
    bytes: BTreeMap<Place, Cell>,
    /// The values that are more than bytes, such as pointers.
    words: FxHashMap<Place, Value>,
    /// The places whose address the function takes.
    pub taken: FxHashSet<Place>,
    built: Vec<Built>,
    /// How many bytes have been gone through, which counts against the budget.
    pub work: usize,
}

impl<'a> Cells<'a> {
    pub fn new(memory: &'a Memory<'a>) -> Self {
        let (words, taken) = Default::default();
        Self { memory, bytes: BTreeMap::new(), words, taken, built: Vec::new(), work: 0 }
    }

    fn range(&self, from: Place, size: usize) -> impl Iterator<Item = (usize, &Cell)> {
        let end = Place { offset: from.offset.saturating_add(size as i64), ..from };
        self.bytes.range(from..end).map(move |(place, cell)| ((place.offset - from.offset) as usize, cell))
    }

    fn read_into(&self, from: Place, bytes: &mut [Byte]) {
        if from.root == Root::Image {
            let in_file = clipped(self.memory.at(from.offset as u64), 0, bytes.len() as u64);
            bytes.iter_mut().zip(in_file).for_each(|(byte, &value)| *byte = Byte::new(value, Source::Data));
        }
        self.range(from, bytes.len()).for_each(|(index, cell)| bytes[index] = cell.byte);
    }

    /// Up to `size` bytes, as far as they are known.
    pub fn known(&mut self, from: Place, size: usize) -> Vec<Byte> {
        let mut bytes = vec![Byte::default(); size.min(LONGEST)];
        self.read_into(from, &mut bytes);
        bytes.truncate(bytes.iter().take_while(|byte| byte.known().is_some()).count());
        self.work += bytes.len() / WIDEST;
        bytes
    }

    pub fn load(&self, at: Linear, size: usize) -> Value {
        let element = Value::Term(Term::Element { at, size: size as u8 });
        let Some(place) = at.exactly() else { return element };
        if let Some(word) = self.words.get(&place) {
            return *word;
        }
        if place.root == Root::Image
            && size == self.memory.image.word_size
            && let Some(target) = self.memory.pointer(place.offset as u64, 0)
        {
            return Value::at(Root::Image, target as i64);
        }
        let mut bytes = Bytes::default();
        self.read_into(place, &mut bytes.0[..size.min(WIDEST)]);
        match (place.root, i32::try_from(place.offset)) {
            _ if bytes.0[0].known().is_some() => Value::Bytes(bytes),
            (Root::Frame, Ok(distance @ 0..)) => Value::at(Root::Given(Parameter::Stack(distance)), 0),
            (Root::Given(_), _) => element,
            _ => Value::Unknown,
        }
    }

    /// `model` is what each cell is to say of the instruction.
    pub fn store(&mut self, to: Place, value: &Value, size: usize, model: Cell) {
        let size = size.min(WIDEST);
        if let Value::Bytes(bytes) = value {
            return self.write(to, &bytes.0[..size], model);
        }
        if to.root == Root::Image || self.range(to, size).next().is_some() {
            self.write(to, &Bytes::default().0[..size], model);
        }
        self.words.insert(to, *value);
    }

    pub fn write(&mut self, to: Place, bytes: &[Byte], model: Cell) {
        self.words.remove(&to);
        self.work += bytes.len() / 4;
        let is_lost = |(index, old): &(usize, &Cell)| {
            let new = bytes[*index];
            // Ciphertext that is decoded in place is no loss.
            let is_kept = new.known() == old.byte.known() || (new.is_xored() && new.value ^ new.key == old.byte.value);
            // Nor is a zero that ends what a loop has decoded.
            let is_end = old.is_from_loop && !old.is_first && bytes.len() <= 2 && new.known() == Some(0);
            !old.is_read && is_text(old.byte.value) && !is_kept && !is_end
        };
        let lost = self.range(to, bytes.len()).filter(is_lost).map(|(index, _)| index).collect_vec();
        lost.into_iter().for_each(|index| self.read_around(to.plus(index as i64)));
        for (index, &byte) in bytes.iter().enumerate() {
            let cell = Cell { byte, is_first: model.is_first && index == 0, ..model };
            self.bytes.insert(to.plus(index as i64), cell);
        }
        // The zeros after what is decoded in place belong to its string.
        if to.root == Root::Image && bytes.last().is_some_and(|byte| byte.is_xored()) {
            let end = to.plus(bytes.len() as i64);
            for index in 0..self.memory.at(end.offset as u64).iter().take(2).take_while(|&&byte| byte == 0).count() {
                self.bytes
                    .entry(end.plus(index as i64))
                    .or_insert(Cell { byte: Byte::new(0, Source::Data), ..Cell::default() });
            }
        }
    }

    /// The character at a place, if it was stored alone and is part of no string yet.
    pub fn lone_character(&self, place: Place) -> Option<Byte> {
        self.bytes.get(&place).filter(|it| it.is_piecemeal && !it.is_read && is_text(it.byte.value)).map(|it| it.byte)
    }

    /// Keeps what an earlier string has left at a place from running on from a new one.
    pub fn end_at(&mut self, place: Place) {
        if let Some(cell) = self.bytes.get_mut(&place).filter(|cell| cell.is_read || cell.is_from_loop) {
            cell.is_first = true;
        }
    }

    /// Notes the string that the call at an address is given.
    pub fn pass(&mut self, place: Place, call: u64) {
        if let Some(cell) = self.bytes.get_mut(&place).filter(|cell| is_text(cell.byte.value)) {
            cell.is_first = true;
            self.read_from(place, Some(call));
        }
    }

    /// Notes the string that a place lies in, unless that has been done.
    fn read_around(&mut self, place: Place) {
        let value = |place: Place| self.bytes.get(&place).and_then(|cell| cell.byte.known());
        if self.bytes.get(&place).is_none_or(|cell| cell.is_read) {
            return;
        }
        let width = if value(place.plus(1)) == Some(0) && value(place.plus(-1)) == Some(0) { 2 } else { 1 };
        let before = |&place: &Place| {
            let goes_on = !self.bytes.get(&place)?.is_first && (width == 1 || value(place.plus(-1)) == Some(0));
            Some(place.plus(-width)).filter(|&last| goes_on && value(last).is_some_and(is_text))
        };
        let start = std::iter::successors(Some(place), before).take(LONGEST / 2).last().unwrap_or(place);
        self.read_from(start, None);
    }

    fn read_from(&mut self, start: Place, call: Option<u64>) {
        let mut zeros = 0;
        let adjacent = self.range(start, LONGEST).enumerate().take_while(|(count, (index, cell))| {
            zeros = if is_text(cell.byte.value) { 0 } else { zeros + 1 };
            count == index && cell.byte.known().is_some() && (*index == 0 || !cell.is_first) && zeros <= 2
        });
        let cells = adjacent.map(|(_, (_, cell))| *cell).collect_vec();
        let run = Run::at(&cells.iter().map(|cell| cell.byte.value).collect_vec());
        self.work += cells.len();
        for index in 0..run.size() {
            self.bytes.entry(start.plus(index as i64)).and_modify(|cell| cell.is_read = true);
        }
        let is_whole = cells.first().is_some_and(|cell| cell.is_first) || self.taken.contains(&start);
        self.built.extend(Built::of(start, &cells[..run.size()], run, is_whole, call));
    }

    /// All the strings that have been in it.
    pub fn finish(mut self) -> Vec<Built> {
        let unread = self.bytes.iter().filter(|(_, cell)| !cell.is_read && is_text(cell.byte.value));
        for place in unread.map(|(place, _)| *place).collect_vec() {
            self.read_around(place);
        }
        self.built
    }
}
