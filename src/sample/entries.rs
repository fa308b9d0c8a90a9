//! Stored features, read by their numbers.
//!
//! Spelling a program out takes milliseconds. Related programs share nearly all their entries, so work on thousands of
//! them is far quicker if what it needs of an entry is worked out once.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{
    FunctionEntry, Numbered, Runs, StoredFeatures, View,
    dictionary::Segments,
    stored::{Coded, digest},
};

/// A value for each entry of a dictionary that has been met. It must follow from the entry alone.
pub struct Memo<T> {
    /// The place in `tables` of each segment, by its digest.
    segments: FxHashMap<u128, usize>,
    /// For each entry of a segment, the place of its value from 1, or 0 if it has none.
    tables: Vec<Vec<u32>>,
    values: Vec<T>,
    most: usize,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self::new(usize::MAX)
    }
}

impl<T> Memo<T> {
    /// It keeps up to `most` values, as unrelated programs would fill memory with ones that are never needed again.
    pub fn new(most: usize) -> Self {
        Self { segments: FxHashMap::default(), tables: Vec::new(), values: Vec::new(), most }
    }

    pub(super) fn open(&mut self, segments: &Segments) -> Recollection<'_, T> {
        let mut tables = Vec::new();
        for segment in segments.iter() {
            let table = *self.segments.entry(segment.digest()).or_insert_with(|| {
                self.tables.push(vec![0; segment.numbers().len()]);
                self.tables.len() - 1
            });
            tables.push((segment.numbers(), table));
        }
        Recollection { memo: self, tables, last: 0 }
    }
}

/// A [`Memo`], by the numbers of one sample.
pub struct Recollection<'a, T> {
    memo: &'a mut Memo<T>,
    /// The numbers of each of the sample's segments, and its place among the memo's tables.
    tables: Vec<(Range<u32>, usize)>,
    /// The one that held the last number, and mostly holds the next.
    last: usize,
}

impl<T: Clone> Recollection<'_, T> {
    /// The value for one of the sample's numbers. `work_out` gives it the first time.
    pub fn get(&mut self, number: u32, work_out: impl FnOnce() -> T) -> T {
        if !self.tables[self.last].0.contains(&number) {
            self.last = self.tables.partition_point(|(numbers, _)| numbers.end <= number);
        }
        let ((numbers, table), Memo { tables, values, most, .. }) = (&self.tables[self.last], &mut *self.memo);
        let place = &mut tables[*table][(number - numbers.start) as usize];
        if let Some(index) = place.checked_sub(1) {
            return values[index as usize].clone();
        }
        let value = work_out();
        if values.len() < *most {
            values.push(value.clone());
            *place = values.len() as u32;
        }
        value
    }
}

/// One sample's numbers, with the entries that they stand for.
pub struct Entries(Coded);

impl Entries {
    /// Its numbers.
    pub fn numbered(&self) -> &Numbered {
        &self.0.numbered
    }

    /// The attribute with one of them.
    pub fn attribute(&self, number: u32) -> &str {
        self.0.attribute(number)
    }

    /// The same as bytes, which need no check.
    pub fn bytes(&self, number: u32) -> &[u8] {
        self.0.attributes.get(number)
    }

    /// The attributes of one of its sets, in the dictionary's order.
    pub fn attributes<'a>(&'a self, set: &'a Runs) -> impl Iterator<Item = &'a str> {
        set.iter().map(|number| self.attribute(number))
    }

    /// A memo of attributes, by its numbers.
    pub fn recollect<'a, T>(&self, memo: &'a mut Memo<T>) -> Recollection<'a, T> {
        memo.open(&self.0.attributes)
    }

    /// A value for each of its functions, in the order of their addresses. The numbers in a function's entry may mean
    /// other attributes in another sample.
    pub fn functions<T: Clone>(&self, memo: &mut Memo<T>, mut work_out: impl FnMut(FunctionEntry) -> T) -> Vec<T> {
        let mut known = memo.open(&self.0.functions);
        let numbers = self.0.numbered.functions.iter();
        numbers.map(|&number| known.get(number, || work_out(self.0.function(number)))).collect()
    }
}

impl StoredFeatures {
    /// Its entries, unless it is still as a reader gave it.
    pub fn entries(&self) -> Option<Entries> {
        self.coded().map(Entries)
    }

    /// What [`Self::digest`] would be without some views.
    pub fn digest_without(&self, views: &[View]) -> u64 {
        let theirs = match self.entries() {
            Some(entries) => {
                let sets = entries.numbered().views.iter().filter(|(view, _)| views.contains(view));
                digest(sets.map(|(view, set)| (*view, entries.attributes(set))))
            }
            None => {
                let sets = self.unpack_views(|view| views.contains(&view)).views;
                digest(sets.iter().map(|(view, set)| (*view, set.iter().map(String::as_str))))
            }
        };
        self.digest().wrapping_sub(theirs)
    }
}
