//! The family score: how well one parent, or a merge of two, explains a child. All scores are natural logs.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    beliefs::Odds,
    lineage::{
        Case,
        overlap::{Channel, Overlap},
        views::witness,
    },
};

// These constants are the model's only settings. They are tempered: one edit changes many attributes together, so a
// likelihood that took attributes for independent would be far too sure of itself.

/// An edit's probability falls with this power of its size.
const SIZE: f64 = 7.0;
/// The cost of an edge that passes over a version that lies exactly between its ends.
const SKIP: f64 = 3.0;
/// Programs mostly grow: this is the gain of an edge that clearly does, and the cost of one that clearly shrinks.
const GROWTH: f64 = 1.5;
/// The score of a second parent that contributes nothing.
const IDLE_PARENT: f64 = -6.0;
/// What it gains for contributing all that it changed.
const CONTRIBUTION: f64 = 20.0;
/// The most that a merge can score. Copying the other side's patch gives the same code, so the odds stay modest.
const BEST_MERGE: f64 = 2.0;
/// How many of a version's nearest relatives are looked at as lying between it and another.
const NEIGHBOURS: usize = 12;
/// The score of two parents that are no merge, which only confirmed edges can afford.
const NO_MERGE: f64 = -30.0;

#[derive(Serialize, Deserialize)]
pub(super) struct Scores {
    overlap: Overlap,
    /// For each family, the weight of each channel. They sum to one.
    weights: Vec<Vec<f64>>,
    pub family_of: Vec<usize>,
    /// By child and then parent. The diagonal holds the score of having no parent.
    single: Vec<f32>,
    /// The part of each of those scores that is for growth.
    grown: Vec<f32>,
}

impl Scores {
    pub fn new(case: &Case) -> Self {
        let overlap = &case.survey.overlap;
        let versions = overlap.versions;
        let weights = case.families.iter().map(|family| weigh(overlap, family)).collect();
        let single = vec![f32::NEG_INFINITY; versions * versions];
        let grown = vec![0.0; versions * versions];
        let mut scores = Self { overlap: overlap.clone(), weights, family_of: case.family_of.clone(), single, grown };
        for family in &case.families {
            scores.fill(family);
            scores.finish(case, family);
        }
        scores
    }

    /// The score of one parent, or of none if `parent` is the child itself.
    pub fn single(&self, parent: usize, child: usize) -> f64 {
        self.single[child * self.overlap.versions + parent].into()
    }

    /// The part of [`Self::single`] that is for growth.
    pub fn grown(&self, parent: usize, child: usize) -> f64 {
        self.grown[child * self.overlap.versions + parent].into()
    }

    /// The score of a merge of a child's `near` parent, the better one alone, with a `far` one. `base` is their latest
    /// common ancestor.
    ///
    /// In a merge, child − near ≈ far − base. Their inner product follows from the distances between the four. Changes
    /// that both sides had made count against it, as they mark branches that are kept up side by side.
    pub fn merge(&self, [near, far]: [usize; 2], base: Option<usize>, child: usize) -> f64 {
        /// Keeps one stray attribute from being a whole contribution.
        const LEAST_OFFER: f64 = 0.1;
        /// A large edit of the child's own agrees with a small offer by chance.
        const BY_CHANCE: f64 = 0.1;
        let alone = self.single(near, child);
        let Some(base) = base.filter(|&base| base != near && base != far && self.single(far, child).is_finite()) else {
            return alone + self.single(far, child).min(0.0) + NO_MERGE;
        };
        let taken = self.sum(child, |channel| {
            let distance = |one, other| channel.distance(one, other);
            let copied = distance(base, child)? + distance(near, far)? - distance(far, child)? - distance(base, near)?;
            let parallel = distance(base, near)? + distance(base, far)? - distance(near, far)?;
            Some((copied - parallel) / 2.0 / (distance(base, far)? + 1.0 + BY_CHANCE * distance(near, child)?))
        });
        let offered = self.sum(child, |channel| channel.distance(base, far).map(|offer| offer / (offer + 1.0)));
        alone + (IDLE_PARENT + CONTRIBUTION * taken / (offered + LEAST_OFFER)).min(BEST_MERGE)
    }

    /// The weighted sum over the channels that give a value.
    fn sum(&self, member: usize, value: impl Fn(&Channel) -> Option<f64>) -> f64 {
        let weighted = self.overlap.channels.iter().zip(&self.weights[self.family_of[member]]);
        weighted
            .filter(|(_, weight)| **weight > 0.0)
            .filter_map(|(channel, weight)| Some(weight * value(channel)?))
            .sum()
    }

    /// Scores each pair of a family.
    fn fill(&mut self, family: &[usize]) {
        let versions = self.overlap.versions;
        let size = family.len();
        let mut costs = vec![0.0; size * size];
        for (channel, weight) in self.overlap.channels.iter().zip(&self.weights[self.family_of[family[0]]]) {
            charge(&mut costs, size, SIZE * weight, |parent, child| channel.distance(family[parent], family[child]));
        }
        let mut single = std::mem::take(&mut self.single);
        let mut nearest = vec![Vec::new(); versions];
        for (position, &child) in family.iter().enumerate() {
            let row = &mut single[child * versions..][..versions];
            for (&parent, cost) in family.iter().zip(&costs[position * size..]) {
                if parent != child && self.overlap.counts(parent, child).is_some() {
                    row[parent] = -cost as f32;
                }
            }
            let relatives = family.iter().copied().filter(|&parent| row[parent].is_finite());
            nearest[child] = relatives.k_largest_by(NEIGHBOURS, |&a, &b| row[a].total_cmp(&row[b])).collect();
        }
        for [&one, &other] in family.iter().array_combinations() {
            let is_close = nearest[one].contains(&other) || nearest[other].contains(&one);
            let between = nearest[one].iter().chain(&nearest[other]).filter(|&&third| third != one && third != other);
            let skip = if is_close {
                between.map(|&third| self.betweenness(one, third, other)).fold(0.0, f64::max)
            } else {
                1.0
            };
            let growth = GROWTH * self.growth(one, other);
            for (cell, growth) in [(other * versions + one, growth), (one * versions + other, -growth)] {
                single[cell] += (growth - SKIP * skip) as f32;
                self.grown[cell] = growth as f32;
            }
        }

        self.single = single;
    }

    /// Scores having no parent, and applies what the user has said of edges.
    fn finish(&mut self, case: &Case, family: &[usize]) {
        let (versions, single) = (self.overlap.versions, &mut self.single);
        // Every family has one root. A second one must be better than the link that it saves.
        let links = case.survey.links.iter().filter(|link| self.family_of[link.ends[0]] == self.family_of[family[0]]);
        let unlinked = links.map(|link| {
            let [one, other] = link.ends;
            f64::from(single[one * versions + other].min(single[other * versions + one])) - link.log_odds
        });
        let root = unlinked.fold(0.0, f64::min) as f32;
        family.iter().for_each(|&version| single[version * versions + version] = root);
        let inside = |&(_, child): &(usize, usize)| family.binary_search(&child).is_ok();
        let knowledge = case.knowledge;
        let beliefs = knowledge.edges.iter().rev().unique_by(|belief| (belief.from, belief.to));
        for belief in beliefs.filter(|belief| inside(&(belief.from, belief.to))) {
            single[belief.to * versions + belief.from] +=
                Odds::of_edge(knowledge.edge_strength, belief.belief).0 as f32;
        }
        for (parent, child) in knowledge.require.iter().copied().filter(inside) {
            single[child * versions + parent] = single[child * versions + parent].max(root);
        }
        for (parent, child) in knowledge.forbid.iter().copied().filter(inside) {
            single[child * versions + parent] = f32::NEG_INFINITY;
        }
    }

    /// One if `third` lies on the way from `one` to `other`, and zero or less if it lies aside, whatever the sizes of
    /// the two steps. Only a step of an attribute or two counts for less, as it may be a backport.
    fn betweenness(&self, one: usize, third: usize, other: usize) -> f64 {
        let distance = |from, to| self.sum(one, |channel| channel.distance(one, other).and(channel.distance(from, to)));
        let is_known = |channel: &Channel| channel.distance(one, other).is_none() || channel.sizes[third].is_some();
        if !self.overlap.channels.iter().all(is_known) {
            return 0.0;
        }
        let (first, second) = (distance(one, third), distance(third, other));
        (distance(one, other) - first.max(second)) / (first.min(second) + 0.5)
    }

    /// From −1 if the child is clearly smaller than the parent, to 1 if it is clearly larger.
    fn growth(&self, parent: usize, child: usize) -> f64 {
        self.sum(child, |channel| {
            let [before, after, _] = channel.counts(parent, child)?;
            Some(libm::tanh((after - before) / (channel.distance(parent, child)? + 1.0).sqrt()))
        })
    }
}

/// Adds the cost of some count of attributes, less that of a typical edge, to a matrix by child and then parent.
///
/// Where a pair has no count, the child's count to its second nearest relative stands in (the nearest may be its own
/// child). So a sample of which little is known is no short cut between two others.
fn charge(costs: &mut [f64], size: usize, weight: f64, count: impl Fn(usize, usize) -> Option<f64>) {
    // Counts are symmetric, and are stored in the order of these loops.
    let mut nearest = vec![[f64::INFINITY; 2]; size];
    for high in 0..size {
        for (low, count) in (0..high).filter_map(|low| Some((low, count(low, high)?))) {
            for end in [low, high] {
                let [first, second] = nearest[end];
                if count < second {
                    nearest[end] = [first.min(count), first.max(count)];
                }
            }
        }
    }
    let usual = nearest.into_iter().map(|counts| counts.into_iter().rfind(|count| count.is_finite())).collect_vec();
    let typical =
        usual.iter().flatten().copied().map(libm::log1p).sum::<f64>() / usual.iter().flatten().count().max(1) as f64;
    let cost = |count: f64| weight * (libm::log1p(count) - typical);
    for high in 0..size {
        for low in 0..high {
            let known = count(low, high).map(cost);
            for (child, parent) in [(high, low), (low, high)] {
                costs[child * size + parent] += known.or_else(|| usual[child].map(cost)).unwrap_or(0.0);
            }
        }
    }
}

/// Each witness has an equal say, and shares it among those of its channels that vary within the family.
fn weigh(overlap: &Overlap, family: &[usize]) -> Vec<f64> {
    let varying = |channel: &Channel| {
        let known = family.iter().copied().filter(|&version| channel.sizes[version].is_some());
        known
            .tuple_windows()
            .any(|(one, other)| channel.distance(one, other).is_some_and(|distance| distance > 0.0))
            .then(|| witness(channel.view))
    };
    let witnesses: Vec<_> = overlap.channels.iter().map(varying).collect();
    let peers = witnesses.iter().flatten().counts();
    witnesses
        .iter()
        .map(|witness| witness.map_or(0.0, |witness| 1.0 / (peers.len() * peers[&witness]) as f64))
        .collect()
}
