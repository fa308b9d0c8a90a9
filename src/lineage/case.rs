//! What every model is given.

use std::{cmp::Reverse, collections::BinaryHeap};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Descent, Survey, overlap::spanning_forest};
use crate::{beliefs::Knowledge, period::Period};

/// Versions with their dates, and what the user knows of them.
pub struct Case<'a> {
    pub(super) survey: &'a Survey<'a>,
    pub(super) dates: &'a [Option<Period>],
    pub(super) knowledge: &'a Knowledge,
    /// How `inheritance` weighs a history.
    pub(super) descent: Descent,
    /// The versions of each family, largest family first.
    pub families: Vec<Vec<usize>>,
    /// The index of each version's family.
    pub family_of: Vec<usize>,
    /// Every version, in the order that hard knowledge, then dates, then distance from the smallest suggest.
    pub sequence: Vec<usize>,
    /// Each version's place in `sequence`.
    place: Vec<usize>,
    forbidden: FxHashSet<(usize, usize)>,
}

impl<'a> Case<'a> {
    /// `knowledge` must have passed [`Knowledge::check`].
    pub fn new(
        survey: &'a Survey<'a>,
        dates: &'a [Option<Period>],
        knowledge: &'a Knowledge,
        descent: Descent,
    ) -> Self {
        let families = survey.families(&knowledge.require);
        let mut family_of = vec![0; dates.len()];
        let middles = dates.iter().map(|date| date.map(Period::middle)).collect_vec();
        let mut keys = vec![(None, 0); dates.len()];
        for (index, family) in families.iter().enumerate() {
            let first = |&version: &usize| (dates[version].is_none(), middles[version], survey.overlap.size(version));
            let members = family.iter().copied().sorted_by_key(first).collect_vec();
            let forest = spanning_forest(&members, |one, other| survey.overlap.dissimilarity(one, other));
            for (step, (version, nearest)) in forest.into_iter().enumerate() {
                family_of[version] = index;
                keys[version] = (middles[version].or(nearest.and_then(|nearest| keys[nearest].0)), step);
            }
        }

        let sequence = arrange(&keys, knowledge);
        let mut place = vec![0; dates.len()];
        sequence.iter().enumerate().for_each(|(step, &version)| place[version] = step);
        let forbidden = knowledge.forbid.iter().copied().collect();
        Self { survey, dates, knowledge, descent, families, family_of, sequence, place, forbidden }
    }

    /// Whether the dates put one version before another.
    pub(super) fn is_dated_before(&self, one: usize, other: usize) -> bool {
        self.dates[one].zip(self.dates[other]).is_some_and(|(one, other)| one.is_before(other))
    }

    /// Whether an edge may be drawn: within a family, on some view that both have, and not rejected.
    fn allows(&self, parent: usize, child: usize) -> bool {
        parent != child
            && self.family_of[parent] == self.family_of[child]
            && !self.forbidden.contains(&(parent, child))
            && self.survey.overlap.compares(parent, child)
    }

    /// The allowed parents that come before a version in the sequence.
    pub(super) fn earlier(&self, child: usize) -> impl DoubleEndedIterator<Item = usize> {
        self.sequence[..self.place[child]].iter().copied().filter(move |&parent| self.allows(parent, child))
    }

    /// The edge from the earlier of two versions to the later, if it may be drawn.
    pub(super) fn directed(&self, one: usize, other: usize) -> Option<(usize, usize)> {
        let (parent, child) = if self.place[one] < self.place[other] { (one, other) } else { (other, one) };
        self.allows(parent, child).then_some((parent, child))
    }

    /// The versions that have no confirmed parent.
    pub(super) fn orphans(&self) -> impl Iterator<Item = usize> {
        (0..self.dates.len()).filter(|&child| self.required(child).next().is_none())
    }

    /// The confirmed parents of a version.
    pub(super) fn required(&self, child: usize) -> impl Iterator<Item = usize> {
        self.knowledge.require.iter().filter(move |edge| edge.1 == child).map(|edge| edge.0).unique()
    }
}

/// Orders versions by their keys, as far as the hard knowledge allows.
fn arrange<K: Ord>(keys: &[K], knowledge: &Knowledge) -> Vec<usize> {
    let (mut waiting, mut successors) = (vec![0; keys.len()], vec![Vec::new(); keys.len()]);
    for &(earlier, later) in knowledge.before.iter().chain(&knowledge.require) {
        waiting[later] += 1;
        successors[earlier].push(later);
    }
    let entry = |version: usize| Reverse((&keys[version], version));
    let mut ready: BinaryHeap<_> = (0..keys.len()).filter(|&version| waiting[version] == 0).map(entry).collect();
    let mut sequence = Vec::new();
    while let Some(Reverse((_, version))) = ready.pop() {
        sequence.push(version);
        for &later in &successors[version] {
            waiting[later] -= 1;
            ready.extend((waiting[later] == 0).then(|| entry(later)));
        }
    }
    sequence
}
