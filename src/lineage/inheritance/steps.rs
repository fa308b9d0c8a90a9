//! How well each of some programs explains each other as its parent, by one set of channels.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    clocks::Clocks,
    curves::{CURVES, Curves},
};
use crate::lineage::{
    Descent,
    overlap::{Channel, Grain, Overlap},
    square::Square,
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

    /// Whether it gives weight to the channel at an index.
    pub fn has(&self, channel: usize) -> bool {
        self.0.iter().any(|(index, _)| *index == channel)
    }

    /// The weighted sum over the channels that give a value.
    pub fn sum(&self, overlap: &Overlap, value: impl Fn(&Channel) -> Option<f64>) -> f64 {
        self.channels(overlap).filter_map(|(channel, weight)| Some(weight * value(channel)?)).sum()
    }
}

/// Log scores, by the position of the child among the members and then by that of the parent.
#[derive(Serialize, Deserialize)]
pub(super) struct Steps {
    pub scores: Square<f32>,
    /// The part of each score that is for growth, by the parent and then by a child in a later position. The way back
    /// has the opposite sign.
    grown: Square<f32>,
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
        let (size, curves) = (members.len(), &*CURVES);
        let tariffs = weights.channels(overlap).map(|(channel, weight)| Tariff::new(channel, weight, members, descent));
        let tariffs = tariffs.collect_vec();
        let is_known = |one: usize, other: usize| one != other && overlap.compares(members[one], members[other]);
        let nearest = (0..size).map(|child| {
            let mut costs = vec![0.0; size];
            tariffs.iter().for_each(|tariff| tariff.add_costs(&mut costs, members, child, curves));
            let relatives = (0..size).filter(|&parent| is_known(child, parent));
            relatives.k_smallest_by(NEIGHBOURS, |&a, &b| costs[a].total_cmp(&costs[b])).collect_vec()
        });
        let nearest = nearest.collect_vec();

        let mut steps = Self { scores: Square::new(size, f32::NEG_INFINITY), grown: Square::new(size, 0.0) };
        let family = Family { overlap, weights };
        for one in 0..size {
            let mut row = vec![Pair::default(); size - one - 1];
            tariffs.iter().for_each(|tariff| tariff.add_pairs(&mut row, members, one, curves));
            for (pair, other) in row.into_iter().zip(one + 1..).filter(|&(_, other)| is_known(one, other)) {
                let is_close = nearest[one].contains(&other) || nearest[other].contains(&one);
                let between = nearest[one].iter().chain(&nearest[other]).filter(|&&it| it != one && it != other);
                let between = between.map(|&third| family.betweenness([one, third, other].map(|it| members[it])));
                let skip = if is_close { between.fold(0.0, f64::max) } else { 1.0 };
                let growth = descent.growth * pair.growth;
                // Growth tells which way an edge runs, and is no reason for the edge.
                let cost = descent.skip * skip + libm::log(libm::cosh(growth));
                let [forth, back] = clocks.map_or([0.0; 2], |clocks| clocks.backwardness(one, other));
                steps.scores.set(other, one, (growth - cost - pair.forth - descent.clock * forth) as f32);
                steps.scores.set(one, other, (-growth - cost - pair.back - descent.clock * back) as f32);
                steps.grown.set(one, other, growth as f32);
            }
        }
        steps
    }

    pub fn grown(&self, parent: usize, child: usize) -> f32 {
        if parent <= child { self.grown.get(parent, child) } else { -self.grown.get(child, parent) }
    }
}

/// What the edges among some members cost in one channel.
struct Tariff<'a> {
    channel: &'a Channel,
    weight: f64,
    /// The cost of each unit of the log of a distance.
    rate: f64,
    /// For each member, the distance to its second nearest relative. The nearest may be its own child.
    usual: Vec<Option<u32>>,
    /// The mean of the logs of those.
    typical: f64,
}

impl<'a> Tariff<'a> {
    fn new(channel: &'a Channel, weight: f64, members: &[usize], descent: &Descent) -> Self {
        let second_nearest = |&member: &usize| {
            let mut least = [u32::MAX; 2];
            for &other in members.iter().filter(|&&other| other != member) {
                if let Some(distance) = channel.whole_distance(member, other).filter(|&it| it < least[1]) {
                    least = [least[0].min(distance), least[0].max(distance)];
                }
            }
            least.into_iter().rfind(|&distance| distance != u32::MAX)
        };
        let usual = members.iter().map(second_nearest).collect_vec();
        let logs = usual.iter().flatten().map(|&distance| CURVES.log1p(distance));
        let typical = logs.clone().sum::<f64>() / logs.count().max(1) as f64;
        Self { channel, weight, rate: descent.size * weight, usual, typical }
    }

    /// Adds the cost of the edge from each member to one. Inlined, a browser would optimise it only for the next family.
    #[inline(never)]
    fn add_costs(&self, costs: &mut [f64], members: &[usize], child: usize, curves: &Curves) {
        for (cost, &parent) in costs.iter_mut().zip(members) {
            *cost += self.cost(self.channel.whole_distance(members[child], parent), child, curves);
        }
    }

    /// The same for the pairs of one member with each later one.
    #[inline(never)]
    fn add_pairs(&self, row: &mut [Pair], members: &[usize], one: usize, curves: &Curves) {
        row.iter_mut().zip(one + 1..).for_each(|(pair, other)| pair.add(self, members, [one, other], curves));
    }

    /// The cost of an edge to the member at a position, less that of a typical edge.
    ///
    /// Where the distance is unknown, the child's usual one stands in. So a sample of which little is known is no short
    /// cut between two others.
    #[inline]
    fn cost(&self, distance: Option<u32>, child: usize, curves: &Curves) -> f64 {
        distance.or_else(|| self.usual[child]).map_or(0.0, |it| self.rate * (curves.log1p(it) - self.typical))
    }
}

/// Sums over the channels, for the edge from one member to another.
#[derive(Clone, Copy, Default)]
struct Pair {
    /// Its cost, and that of the opposite edge.
    forth: f64,
    back: f64,
    /// From −1 if the child is clearly smaller than the parent, to 1 if it is clearly larger.
    growth: f64,
}

impl Pair {
    #[inline]
    fn add(&mut self, tariff: &Tariff, members: &[usize], [parent, child]: [usize; 2], curves: &Curves) {
        let counts = tariff.channel.whole_counts(members[parent], members[child]);
        let distance = counts.map(|[before, after, shared]| before + after - 2 * shared);
        self.forth += tariff.cost(distance, child, curves);
        self.back += tariff.cost(distance, parent, curves);
        if let Some(([before, after, _], distance)) = counts.zip(distance) {
            let gain = f64::from(after) - f64::from(before);
            self.growth += tariff.weight * curves.tanh(gain / (f64::from(distance) + 1.0).sqrt());
        }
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
            let sides = [(one, other), (one, third), (other, third)].map(|(from, to)| channel.distance(from, to));
            if let [Some(whole), Some(first), Some(second)] = sides {
                sums = [sums[0] + weight * whole, sums[1] + weight * first, sums[2] + weight * second];
            }
        }
        let [whole, first, second] = sums;
        (whole - first.max(second)) / (first.min(second) + 0.5)
    }
}
