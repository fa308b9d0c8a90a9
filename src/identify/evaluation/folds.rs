//! Which samples are left out together.

use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use serde::{Deserialize, Serialize};

use crate::identify::library::Library;

pub(super) const FOLDS: usize = 10;

/// What is kept from a model when a sample is tested.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    /// The sample alone.
    #[default]
    LeaveOneOut,
    /// Its whole family.
    LeaveFamilyOut,
    /// Its fold of ten, which holds its near-duplicates too.
    Grouped,
    /// Its fold of ten, which holds a tenth of each family.
    Folds,
    /// All that was not seen before its year.
    Time,
}

impl Protocol {
    /// Every protocol.
    pub const ALL: [Self; 5] = [Self::LeaveOneOut, Self::LeaveFamilyOut, Self::Grouped, Self::Folds, Self::Time];

    /// Its name in a sentence.
    pub fn title(self) -> &'static str {
        match self {
            Self::LeaveOneOut => "leave-one-out",
            Self::LeaveFamilyOut => "leave-one-family-out",
            Self::Grouped => "grouped cross-validation",
            Self::Folds => "plain cross-validation",
            Self::Time => "testing on later samples",
        }
    }

    /// What it needs two of.
    pub(super) fn unit(self) -> &'static str {
        match self {
            Self::LeaveOneOut => "samples",
            Self::LeaveFamilyOut => "families",
            Self::Grouped => "groups of near-duplicates",
            Self::Folds => "folds",
            Self::Time => "dates of first sighting",
        }
    }
}

/// Each member's fold under [`Protocol::Grouped`].
pub(super) fn grouped(library: &Library) -> Vec<usize> {
    let labels = near_duplicates(library);
    let mut folds = vec![0; library.members.len()];
    let groups = groups(&library.members.iter().map(|member| labels[member.chunk]).collect_vec());
    for (fold, block) in blocks(&groups, FOLDS).into_iter().enumerate() {
        block.into_iter().for_each(|member| folds[member] = fold);
    }
    folds
}

/// The members that have each label, in order of their first.
pub(super) fn groups(labels: &[usize]) -> Vec<Vec<usize>> {
    (0..labels.len()).into_group_map_by(|&member| labels[member]).into_values().sorted().collect()
}

/// Deals groups into at most `count` blocks in turn, which spreads each family over them.
pub(super) fn blocks(groups: &[Vec<usize>], count: usize) -> Vec<Vec<usize>> {
    let block = |first: usize| groups.iter().skip(first).step_by(count).flatten().copied().sorted().collect();
    (0..count.min(groups.len())).map(block).collect()
}

/// A label for each chunk, the same for all that a chain of near-duplicates joins.
pub(super) fn near_duplicates(library: &Library) -> Vec<usize> {
    let mut joined = UnionFind::new(library.chunks.len());
    for (first, chunk) in library.chunks.iter().enumerate() {
        // A near-duplicate lacks at most a tenth of the attributes, so it has one of the rarest tenth and one more.
        let postings = chunk.attributes.iter().map(|&attribute| &library.postings[attribute as usize]);
        let rarest = postings.k_smallest_by_key(chunk.attributes.len() / 10 + 1, |chunks| chunks.len());
        for second in rarest.kmerge().dedup().map(|&second| second as usize).take_while(|&second| second < first) {
            if !joined.equiv(first, second) && library.are_near_duplicates(first, second) {
                joined.union(first, second);
            }
        }
    }
    joined.into_labeling()
}
