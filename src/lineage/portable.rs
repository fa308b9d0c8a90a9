//! What can be compared across platforms and compilers: strings, names, imports and exports, less those that come
//! and go with one.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;

use super::{
    overlap::{Catalogue, Channel, Grain, Overlap, spanning_forest},
    sets::{Sets, Sparse, common},
    strands::Strand,
    views::{Witness, witness},
};
use crate::sample::{Build, Readers, View};

/// A number for each build's platform, if that is known.
pub(super) fn platforms(facts: &[Option<Arc<Build>>]) -> Vec<Option<usize>> {
    let all = facts.iter().flatten().map(|facts| facts.platform).sorted().dedup().collect_vec();
    facts.iter().map(|facts| all.binary_search(&facts.as_ref()?.platform).ok()).collect()
}

/// The members of a family on each platform.
pub(super) fn by_platform(family: &[usize], platforms: &[Option<usize>]) -> Vec<Vec<usize>> {
    let mut groups = BTreeMap::<usize, Vec<usize>>::new();
    family
        .iter()
        .for_each(|&build| platforms[build].into_iter().for_each(|it| groups.entry(it).or_default().push(build)));
    groups.into_values().collect()
}

/// A family that has several strands.
pub(super) struct Mixture {
    /// Its builds on each platform.
    groups: Vec<Vec<usize>>,
    /// As [`counterparts`] gives them.
    counterparts: Vec<(usize, Vec<[usize; 2]>)>,
    /// For each platform, the nearest relatives in text that different compilers built.
    rebuilds: Vec<Vec<[usize; 2]>>,
}

impl Mixture {
    /// Nothing, if the family is one strand.
    pub fn of(
        family: &[usize],
        overlap: &Overlap,
        platforms: &[Option<usize>],
        strands: &[Option<Strand>],
        is_rebuild: impl Fn([usize; 2]) -> bool,
    ) -> Option<Self> {
        let strand = |build: usize| strands[build].map(|strand| strand.number);
        if family.iter().copied().filter_map(strand).all_equal() {
            return None;
        }
        let groups = by_platform(family, platforms);
        let rebuilds = |builds: &Vec<usize>| {
            let forest = spanning_forest(builds, |one, other| distance(overlap, one, other));
            let steps = forest.into_iter().filter_map(|(build, nearest)| Some([nearest?, build]));
            steps.filter(|&ends| strand(ends[0]) != strand(ends[1]) && is_rebuild(ends)).collect()
        };
        Some(Self {
            counterparts: counterparts(overlap, &groups),
            rebuilds: groups.iter().map(rebuilds).collect(),
            groups,
        })
    }

    /// The attributes that tell of a platform or a compiler, and not of the source.
    fn incidental(&self, sets: &Sets, is_values: bool) -> Sparse {
        let of_platforms =
            self.counterparts.iter().flat_map(|(it, pairs)| bound(sets, &self.groups[*it], pairs, is_values));
        // The source gains or loses an attribute once, and a line's number may change at every step.
        let of_compilers = self.rebuilds.iter().filter(|_| !is_values).flat_map(|steps| {
            let sides = steps.iter().filter_map(|[one, other]| sets.members.get(one).zip(sets.members.get(other)));
            let changes = sides.flat_map(|(one, other)| [one.without(other), other.without(one)]).collect_vec();
            common(changes.iter().flat_map(Sparse::iter), 2)
        });
        Sparse::new(of_platforms.chain(of_compilers))
    }
}

/// Adds the channels of [`Grain::Portable`] for the families that have several strands, and leaves the numbers that
/// depend on a platform out of that of [`Grain::Values`]. Gives how many portable strings each build alone has.
pub(super) fn add_channels(
    overlap: &mut Overlap,
    catalogue: &Catalogue,
    mixed: &[Mixture],
    readers: &[Option<Readers>],
) -> Vec<u32> {
    let mut private_strings = vec![0; readers.len()];
    let texts =
        overlap.channels.iter().positions(|channel| witness(channel.view) == Witness::Text && !mixed.is_empty());
    for index in texts.collect_vec() {
        let Channel { view, grain, sizes, .. } = &overlap.channels[index];
        let is_values = *grain == Grain::Values;
        let mut known = catalogue.sets[&(*view, *grain)].clone();
        known.members.retain(|build, _| sizes[*build].is_some());
        let mut portable = if is_values { known.clone() } else { Sets::default() };
        for mixture in mixed {
            let incidental = mixture.incidental(&known, is_values);
            let builds = mixture.groups.iter().flatten();
            let members =
                builds.filter_map(|it| Some((*it, known.members.get(it)?.without(&incidental)))).collect_vec();
            if *view == View::Strings {
                let shared = Sparse::new(common(members.iter().flat_map(|(_, set)| set.iter()), 2).into_iter());
                members.iter().for_each(|(build, set)| private_strings[*build] = set.without(&shared).len());
            }
            portable.members.extend(members);
        }
        let channel =
            catalogue.channel((*view, if is_values { *grain } else { Grain::Portable }), &portable, readers, |_| ());
        if is_values { overlap.channels[index] = channel } else { overlap.channels.push(channel) }
    }
    private_strings
}

/// The attributes that one platform lacks for being that platform. `pairs` has some of its `builds`, each with its
/// nearest relative on another.
///
/// A change of the source parts one such pair, and a difference of platform parts several. One pair is enough if the
/// platform never has the attribute, but not for a number, since each version may have its own.
fn bound(sets: &Sets, builds: &[usize], pairs: &[[usize; 2]], is_values: bool) -> Vec<u32> {
    let mut seen = sets.blank();
    builds.iter().filter_map(|build| sets.members.get(build)).for_each(|set| set.paint(&mut seen, true));
    let lacking = pairs
        .iter()
        .filter_map(|[build, relative]| Some(sets.members.get(relative)?.without(sets.members.get(build)?)));
    let counted = lacking.flat_map(|set| set.iter().collect_vec()).sorted_unstable().dedup_with_count();
    let is_bound = |&(count, number): &(usize, u32)| {
        let is_unseen = seen[number as usize / 64] >> (number % 64) & 1 == 0;
        if is_values { count > 1 && is_unseen } else { count > 1 || is_unseen }
    };
    counted.filter(is_bound).map(|(_, number)| number).collect()
}

/// How many strings, names, imports and exports only one of two builds has.
fn distance(overlap: &Overlap, one: usize, other: usize) -> Option<f64> {
    let texts = overlap.plain().filter(|channel| witness(channel.view) == Witness::Text);
    texts.filter_map(|channel| channel.distance(one, other)).reduce(|sum, more| sum + more)
}

/// Each platform's index, with its builds and their nearest relatives on a neighbouring one, each once. Neighbours are
/// joined in a spanning tree, since two platforms that are only seen in different years differ in more than their
/// platform.
fn counterparts(overlap: &Overlap, groups: &[Vec<usize>]) -> Vec<(usize, Vec<[usize; 2]>)> {
    let nearest = |build: usize, group: usize| {
        let distances = groups[group].iter().filter_map(|&other| Some((distance(overlap, build, other)?, other)));
        distances.min_by(|one, other| one.0.total_cmp(&other.0))
    };
    let gap =
        |one: usize, other| groups[one].iter().filter_map(|&build| Some(nearest(build, other)?.0)).reduce(f64::min);
    let tree = spanning_forest(&(0..groups.len()).collect_vec(), gap);
    let pairs = tree.into_iter().filter_map(|(group, joined)| Some([(group, joined?), (joined?, group)])).flatten();
    let relatives = |group: usize, other| {
        let pairs =
            groups[group].iter().filter_map(|&build| nearest(build, other).map(|(gap, it)| (gap as u64, [build, it])));
        pairs.sorted().map(|(_, pair)| pair).unique_by(|[_, relative]| *relative).collect()
    };
    pairs.map(|(group, other)| (group, relatives(group, other))).collect()
}
