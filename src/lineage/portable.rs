//! What can be compared across platforms: strings, names, imports and exports, less those that come and go with one.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;

use super::{
    overlap::{Catalogue, Channel, Grain, Overlap, spanning_forest},
    sets::{Sets, Sparse},
    views::{Witness, witness},
};
use crate::sample::{Build, Readers};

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

/// Adds the channels of [`Grain::Portable`] for the families that have several platforms, and leaves the numbers that
/// depend on a platform out of that of [`Grain::Values`].
pub(super) fn add_channels(
    overlap: &mut Overlap,
    catalogue: &Catalogue,
    families: &[Vec<usize>],
    platforms: &[Option<usize>],
    readers: &[Option<Readers>],
) {
    let mixed = families.iter().map(|family| by_platform(family, platforms)).filter(|groups| groups.len() > 1);
    let mixed = mixed.map(|groups| (counterparts(overlap, &groups), groups)).collect_vec();
    let texts =
        overlap.channels.iter().positions(|channel| witness(channel.view) == Witness::Text && !mixed.is_empty());
    for index in texts.collect_vec() {
        let Channel { view, grain, sizes, .. } = &overlap.channels[index];
        let is_values = *grain == Grain::Values;
        let mut known = catalogue.sets[&(*view, *grain)].clone();
        known.members.retain(|build, _| sizes[*build].is_some());
        let mut portable = if is_values { known.clone() } else { Sets::default() };
        for (counterparts, groups) in &mixed {
            let bound = counterparts.iter().flat_map(|(group, pairs)| bound(&known, &groups[*group], pairs, is_values));
            let bound = Sparse::new(bound);
            let members =
                groups.iter().flatten().filter_map(|build| Some((*build, known.members.get(build)?.without(&bound))));
            portable.members.extend(members);
        }
        let channel =
            catalogue.channel((*view, if is_values { *grain } else { Grain::Portable }), &portable, readers, |_| ());
        if is_values { overlap.channels[index] = channel } else { overlap.channels.push(channel) }
    }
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
