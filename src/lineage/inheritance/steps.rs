//! How well each of some programs explains each other as its parent, by one set of channels.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::clocks::Clocks;
use crate::lineage::{
    Descent,
    overlap::{Channel, Grain, Overlap},
    views::{Witness, witness},
};

/// How many of a version's nearest relatives are looked at as lying between it and another.
const NEIGHBOURS: usize = 12;

/// Channels, each with a weight. The weights sum to one, or to less where the views say little.
#[derive(Serialize, Deserialize)]
pub(super) struct Weights(Vec<(usize, f64)>);

impl Weights {
    /// Text, arguments and behaviour weigh 1 each, and code weighs `code`. Each parts its weight among those of its
    /// channels that are wanted, and that vary among the members.
    pub fn new(
        overlap: &Overlap,
        members: &[usize],
        code: f64,
        descent: &Descent,
        is_wanted: impl Fn(&Channel) -> bool,
    ) -> Self {
        let varies = |channel: &Channel| {
            let known = members.iter().copied().filter(|&version| channel.sizes[version].is_some());
            known
                .tuple_windows()
                .any(|(one, other)| channel.distance(one, other).is_some_and(|distance| distance > 0.0))
        };
        let chosen = overlap.channels.iter().enumerate().filter(|(_, channel)| is_wanted(channel) && varies(channel));
        let kind = |channel: &Channel| (witness(channel.view), channel.grain == Grain::Values);
        let peers = chosen.clone().counts_by(|(_, channel)| kind(channel));
        let weights = chosen.map(|(index, channel)| {
            let size = f64::from(members.iter().filter_map(|&member| channel.sizes[member]).max().unwrap_or(0));
            let weight = match kind(channel) {
                (Witness::Code, _) => code,
                (_, true) => size / (size + descent.half_weight_strings),
                _ => 1.0,
            };
            (index, weight / peers[&kind(channel)] as f64)
        });
        let weights = weights.filter(|(_, weight)| *weight > 0.0).collect_vec();
        let total = weights.iter().map(|(_, weight)| weight).sum::<f64>().max(descent.full_weight);
        Self(weights.into_iter().map(|(index, weight)| (index, weight / total)).collect())
    }

    fn channels<'a>(&'a self, overlap: &'a Overlap) -> impl Iterator<Item = (&'a Channel, f64)> {
        self.0.iter().map(|&(index, weight)| (&overlap.channels[index], weight))
    }

    /// The weighted sum over the channels that give a value.
    pub fn sum(&self, overlap: &Overlap, value: impl Fn(&Channel) -> Option<f64>) -> f64 {
        self.channels(overlap).filter_map(|(channel, weight)| Some(weight * value(channel)?)).sum()
    }
}

/// Log scores, by the position of the child among the members and then by that of the parent.
#[derive(Serialize, Deserialize)]
pub(super) struct Steps {
    size: usize,
    scores: Vec<f32>,
    /// The part of each score that is for growth.
    grown: Vec<f32>,
}

impl Steps {
    /// `clocks` has an entry for each member.
    pub fn new(
        overlap: &Overlap,
        weights: &Weights,
        members: &[usize],
        clocks: Option<&Clocks>,
        descent: &Descent,
    ) -> Self {
        let size = members.len();
        let mut costs = vec![0.0; size * size];
        for (channel, weight) in weights.channels(overlap) {
            charge(&mut costs, size, descent.size * weight, |parent, child| {
                channel.distance(members[parent], members[child])
            });
        }
        let is_known =
            |one: usize, other: usize| one != other && overlap.counts(members[one], members[other]).is_some();
        let nearest = (0..size).map(|child| {
            let (relatives, row) = ((0..size).filter(|&parent| is_known(parent, child)), &costs[child * size..]);
            relatives.k_smallest_by(NEIGHBOURS, |&a, &b| row[a].total_cmp(&row[b])).collect_vec()
        });
        let nearest = nearest.collect_vec();
        let mut steps = Self { size, scores: vec![f32::NEG_INFINITY; size * size], grown: vec![0.0; size * size] };
        let family = Family { overlap, weights };
        for [one, other] in (0..size).array_combinations().filter(|&[one, other]| is_known(one, other)) {
            let is_close = nearest[one].contains(&other) || nearest[other].contains(&one);
            let between = nearest[one].iter().chain(&nearest[other]).filter(|&&third| third != one && third != other);
            let between = between.map(|&third| family.betweenness([one, third, other].map(|it| members[it])));
            let skip = if is_close { between.fold(0.0, f64::max) } else { 1.0 };
            let growth = descent.growth * family.growth(members[one], members[other]);
            // Growth tells which way an edge runs, and is no reason for the edge.
            let cost = descent.skip * skip + libm::log(libm::cosh(growth));
            for (parent, child, growth) in [(one, other, growth), (other, one, -growth)] {
                let cell = child * size + parent;
                let backwardness = clocks.map_or(0.0, |clocks| clocks.backwardness(parent, child));
                steps.scores[cell] = (growth - cost - costs[cell] - descent.clock * backwardness) as f32;
                steps.grown[cell] = growth as f32;
            }
        }
        steps
    }

    pub fn score(&self, parent: usize, child: usize) -> f32 {
        self.scores[child * self.size + parent]
    }

    pub fn grown(&self, parent: usize, child: usize) -> f32 {
        self.grown[child * self.size + parent]
    }
}

struct Family<'a> {
    overlap: &'a Overlap,
    weights: &'a Weights,
}

impl Family<'_> {
    /// One if `third` lies on the way from `one` to `other`, and zero or less if it lies aside, whatever the sizes of
    /// the two steps. Only a step of an attribute or two counts for less, as it may be a backport.
    fn betweenness(&self, [one, third, other]: [usize; 3]) -> f64 {
        let mut sums = [0.0; 3];
        for (channel, weight) in self.weights.channels(self.overlap) {
            let sides = [(one, other), (one, third), (third, other)].map(|(from, to)| channel.distance(from, to));
            if let [Some(whole), Some(first), Some(second)] = sides {
                sums = [sums[0] + weight * whole, sums[1] + weight * first, sums[2] + weight * second];
            }
        }
        let [whole, first, second] = sums;
        (whole - first.max(second)) / (first.min(second) + 0.5)
    }

    /// From −1 if the child is clearly smaller than the parent, to 1 if it is clearly larger.
    fn growth(&self, parent: usize, child: usize) -> f64 {
        self.weights.sum(self.overlap, |channel| {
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
