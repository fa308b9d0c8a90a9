//! The known samples as numbers, in the form that the models work on.

use std::{borrow::Cow, sync::OnceLock};

use itertools::{EitherOrBoth, Itertools};
use serde::{Deserialize, Serialize};

use super::facet::{self, Facets};

/// Up to this many chunks, the similarities among them are kept once computed: 36 MB at most.
const MOST_CACHED: usize = 3_000;

/// ACT-R's unit of memory. Samples with the same attributes, family and tasks are presentations of one chunk.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Chunk {
    /// In rising order.
    pub attributes: Vec<u32>,
    /// How many of them each facet has.
    pub sizes: [u32; facet::COUNT],
    /// An index into [`Library::scopes`].
    pub scope: usize,
    pub family: usize,
    /// An index into [`Library::task_sets`], unless its tasks are unknown.
    pub task_set: Option<usize>,
}

/// What the chunks of one origin could have recorded. A sample's other attributes do not set it apart from them.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Scope {
    pub facets: Facets,
    /// Whether they hold only the attributes of the library's selection.
    pub is_selection: bool,
}

/// One known sample.
#[derive(Serialize, Deserialize)]
pub(super) struct Member {
    pub chunk: usize,
    /// What it adds to its chunk's base level: 1, or less with age.
    pub presence: f64,
}

/// Chunks are in order of family, and members in order of chunk.
#[derive(Default, Serialize, Deserialize)]
pub struct Library {
    pub(super) chunks: Vec<Chunk>,
    pub(super) members: Vec<Member>,
    /// For each attribute, the chunks that have it, in rising order.
    pub(super) postings: Vec<Vec<u32>>,
    /// For each attribute, the number of its facet.
    pub(super) facets: Vec<u8>,
    /// For each attribute, whether the library's selection has it.
    pub(super) is_selected: Vec<bool>,
    /// For each attribute, whether it is [of a program's own making](super::ordinary::is_own).
    pub(super) is_own: Vec<bool>,
    pub(super) scopes: Vec<Scope>,
    pub(super) family_count: usize,
    pub(super) task_count: usize,
    pub(super) task_sets: Vec<Vec<usize>>,
    #[serde(skip)]
    cache: OnceLock<Vec<OnceLock<Vec<f32>>>>,
}

/// A new sample.
pub(super) struct Query<'a> {
    /// Those of its attributes that the library has, in rising order.
    pub attributes: Cow<'a, [u32]>,
    /// How many attributes are of its own making, known or not.
    pub own: u32,
    /// How many attributes it has within each scope, known or not.
    pub sizes: Vec<u32>,
    /// The facets that its source records.
    pub facets: Facets,
    /// Its cosine to each chunk.
    pub similarities: Cow<'a, [f32]>,
}

impl Library {
    /// A query for a sample of which these attributes are known.
    pub(super) fn query(&self, attributes: Vec<u32>, own: u32, sizes: Vec<u32>, facets: Facets) -> Query<'_> {
        let similarities = self.cosines(&attributes, &sizes, &facets).into();
        Query { attributes: attributes.into(), own, sizes, facets, similarities }
    }

    /// A known sample as a query.
    pub(super) fn query_of(&self, chunk: usize) -> Query<'_> {
        let (Chunk { attributes, sizes, .. }, facets) = (&self.chunks[chunk], [true; facet::COUNT]);
        let size = |scope: &Scope| match scope.is_selection {
            true => attributes.iter().filter(|&&attribute| self.is_selected[attribute as usize]).count() as u32,
            false => facet::sum_within(sizes, &scope.facets),
        };
        let sizes = self.scopes.iter().map(size).collect_vec();
        let compute = || self.cosines(attributes, &sizes, &facets);
        let similarities = if self.chunks.len() <= MOST_CACHED {
            self.cache.get_or_init(|| vec![OnceLock::new(); self.chunks.len()])[chunk].get_or_init(compute).into()
        } else {
            compute().into()
        };
        let own = self.count_own(attributes);
        Query { attributes: attributes.into(), own, sizes, facets, similarities }
    }

    /// How many of some attributes are of a program's own making.
    pub(super) fn count_own(&self, attributes: &[u32]) -> u32 {
        attributes.iter().filter(|&&attribute| self.is_own[attribute as usize]).count() as u32
    }

    /// The facets of a chunk that count against a sample whose source records `facets`.
    ///
    /// A selection's row counts whole. With the sample cut down to the selection too, a handful of common attributes
    /// would otherwise look like a match.
    pub(super) fn facets_against<'a>(&self, chunk: &Chunk, facets: &'a Facets) -> &'a Facets {
        if self.scopes[chunk.scope].is_selection { &[true; facet::COUNT] } else { facets }
    }

    /// How many attributes those facets hold.
    pub(super) fn size_against(&self, chunk: &Chunk, facets: &Facets) -> u32 {
        facet::sum_within(&chunk.sizes, self.facets_against(chunk, facets))
    }

    fn cosines(&self, attributes: &[u32], sizes: &[u32], facets: &Facets) -> Vec<f32> {
        let mut shared = vec![0_u32; self.chunks.len()];
        for &attribute in attributes {
            self.postings[attribute as usize].iter().for_each(|&chunk| shared[chunk as usize] += 1);
        }
        let cosine = |(chunk, shared): (&Chunk, u32)| {
            cosine(shared, sizes[chunk.scope], self.size_against(chunk, facets)) as f32
        };
        self.chunks.iter().zip(shared).map(cosine).collect()
    }

    /// Whether two chunks share nine tenths of all that either has.
    pub(super) fn are_near_duplicates(&self, first: usize, second: usize) -> bool {
        let [first, second] = [first, second].map(|chunk| &self.chunks[chunk].attributes);
        // With s shared and d not, s ≥ 0.9 (s + d) is s ≥ 9d, and the two sizes sum to 2s + d.
        let most_unshared = (first.len() + second.len()) / 19;
        let mut unshared = first.iter().merge_join_by(second, Ord::cmp).filter(|side| !EitherOrBoth::is_both(side));
        !first.is_empty()
            && first.len().abs_diff(second.len()) <= most_unshared
            && unshared.nth(most_unshared).is_none()
    }

    /// For each family that has an attribute, how many of its samples do, given how many each chunk stands for.
    pub(super) fn holders(&self, attribute: u32, counts: &[u32]) -> impl Iterator<Item = (usize, u32)> {
        let chunks = self.postings[attribute as usize].iter().map(|&chunk| chunk as usize);
        (chunks.map(|chunk| (self.chunks[chunk].family, counts[chunk])))
            .coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 + b.1)) } else { Err((a, b)) })
            .filter(|(_, count)| *count > 0)
    }

    /// The family of a member.
    pub(super) fn family_of(&self, member: usize) -> usize {
        self.chunks[self.members[member].chunk].family
    }

    /// The tasks of a chunk, unless they are unknown.
    pub(super) fn tasks_of(&self, chunk: usize) -> Option<&[usize]> {
        self.chunks[chunk].task_set.map(|set| self.task_sets[set].as_slice())
    }
}

/// The cosine of two sets, from their sizes and that of their intersection.
pub(super) fn cosine(shared: u32, first: u32, second: u32) -> f64 {
    if shared == 0 { 0.0 } else { f64::from(shared) / (f64::from(first) * f64::from(second)).sqrt() }
}
