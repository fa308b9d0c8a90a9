//! Many samples, packed in pages.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Readers, Sample, family_of};
use crate::packed::Packed;

/// The mean number of samples in a page, and the most.
const PAGE: [usize; 2] = [128, 1024];

/// How many samples a family has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FamilyCount {
    /// All of them.
    pub samples: usize,
    /// Those with tasks of their own.
    pub with_own_tasks: usize,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Content {
    /// Each page, with the number of samples up to its end.
    pages: Vec<(usize, Packed<Vec<Sample>>)>,
    families: BTreeMap<String, FamilyCount>,
    oldest_readers: Option<Readers>,
}

/// Samples that are cheap to clone, compare and send, however many they are.
///
/// Pages end where a sample's key says so. A change thus leaves the other pages as they were, and a list shares them
/// with the one that Undo keeps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SampleList(Arc<Content>);

impl From<Vec<Sample>> for SampleList {
    fn from(samples: Vec<Sample>) -> Self {
        let (mut content, mut page, count) = (Content::default(), Vec::new(), samples.len());
        content.oldest_readers = samples.iter().filter_map(|sample| sample.readers).min();
        for (sample, end) in samples.into_iter().zip(1..) {
            if let Some(family) = family_of(&sample) {
                let count = content.families.entry(family.to_owned()).or_default();
                count.samples += 1;
                count.with_own_tasks += usize::from(!sample.tasks.is_empty());
            }
            let ends_page = xxh3_64(sample.key.as_bytes()).is_multiple_of(PAGE[0] as u64);
            page.push(sample);
            if ends_page || page.len() == PAGE[1] || end == count {
                content.pages.push((end, Packed::new(&page)));
                page.clear();
            }
        }
        Self(Arc::new(content))
    }
}

impl SampleList {
    /// How many samples it has.
    pub fn len(&self) -> usize {
        self.0.pages.last().map_or(0, |(end, _)| *end)
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.0.pages.is_empty()
    }

    /// The sample at a position. It unpacks one page.
    pub fn get(&self, position: usize) -> Option<Sample> {
        let (end, page) = self.0.pages.get(self.0.pages.partition_point(|(end, _)| *end <= position))?;
        page.unpack().into_iter().nth_back(end - 1 - position)
    }

    /// Its samples, a page at a time.
    pub fn iter(&self) -> impl Iterator<Item = Sample> {
        self.0.pages.iter().flat_map(|(_, page)| page.unpack())
    }

    /// All its samples at once.
    pub fn to_vec(&self) -> Vec<Sample> {
        let mut samples = Vec::with_capacity(self.len());
        samples.extend(self.iter());
        samples
    }

    /// Unpacks every sample for a change, and packs them again.
    pub fn edit<T>(&mut self, change: impl FnOnce(&mut Vec<Sample>) -> T) -> T {
        let mut samples = self.to_vec();
        let outcome = change(&mut samples);
        *self = samples.into();
        outcome
    }

    /// Its families, by each spelling that [`family_of`] gives.
    pub fn families(&self) -> &BTreeMap<String, FamilyCount> {
        &self.0.families
    }

    /// The oldest that read any of its binaries.
    pub fn oldest_readers(&self) -> Option<Readers> {
        self.0.oldest_readers
    }
}
