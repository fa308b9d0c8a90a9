//! A stretch of a dictionary, as one blob in which any entry is found without decoding the others.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::packed::Blob;

/// The entries from number `first` on. The blob has the offset of each and of the end, then the entries.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::sample) struct Segment {
    first: u32,
    count: u32,
    blob: Blob,
}

/// Segments in the order of their numbers. They need not be adjacent.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::sample) struct Segments(Vec<Segment>);

impl Segment {
    /// The numbers of its entries.
    pub fn numbers(&self) -> Range<u32> {
        self.first..self.first + self.count
    }

    /// A hash of its entries.
    pub fn digest(&self) -> u128 {
        self.blob.digest()
    }

    /// The entry with one of its numbers.
    pub fn get(&self, number: u32) -> &[u8] {
        let bytes = self.blob.bytes();
        let offset = |index: u32| u32::from_le_bytes(bytes.as_chunks().0[index as usize]) as usize;
        &bytes[offset(number - self.first)..offset(number - self.first + 1)]
    }
}

impl Segments {
    /// Each of them.
    pub fn iter(&self) -> impl Iterator<Item = &Segment> {
        self.0.iter()
    }

    /// The number after the last.
    pub fn end(&self) -> u32 {
        self.0.last().map_or(0, |segment| segment.first + segment.count)
    }

    /// Appends entries as new segments.
    pub fn extend(&mut self, entries: impl IntoIterator<Item = impl AsRef<[u8]>>) {
        const MOST_ENTRIES: usize = 1 << 15;
        let mut entries = entries.into_iter().peekable();
        while entries.peek().is_some() {
            let (mut ends, mut text) = (vec![0], Vec::new());
            for entry in entries.by_ref().take(MOST_ENTRIES) {
                text.extend_from_slice(entry.as_ref());
                ends.push(text.len());
            }
            let offsets = ends.iter().flat_map(|end| ((4 * ends.len() + end) as u32).to_le_bytes());
            let blob = Blob::new(offsets.chain(text).collect(), Vec::new());
            self.0.push(Segment { first: self.end(), count: ends.len() as u32 - 1, blob });
        }
    }

    fn position(&self, number: u32) -> usize {
        self.0.partition_point(|segment| segment.first + segment.count <= number)
    }

    /// The entry with a number.
    pub fn get(&self, number: u32) -> &[u8] {
        self.0[self.position(number)].get(number)
    }

    /// The segments that hold these numbers, which must all be below [`Self::end`].
    pub fn holding(&self, numbers: impl Iterator<Item = u32>) -> Self {
        let (mut positions, mut held) = (Vec::new(), 0..0);
        for number in numbers {
            if !held.contains(&number) {
                let position = self.position(number);
                held = self.0[position].first..self.0[position].first + self.0[position].count;
                positions.push(position);
            }
        }
        positions.sort_unstable();
        positions.dedup();
        Self(positions.into_iter().map(|position| self.0[position].clone()).collect())
    }
}
