//! Which builds for different platforms are one version.

use std::collections::BTreeSet;

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::{
    Inventory,
    inventory::families,
    overlap::{Channel, Grain, VALUES},
    portable::{by_platform, platforms},
};
use crate::{period::Period, sample::View};

/// The builds of one release are made within this many seconds.
const TOGETHER: i64 = 3 * 24 * 3600;
/// They differ in at most this share of what can be compared.
const NOISE: f64 = 0.05;
/// Two platforms were built side by side if more than this share of their builds have a twin.
const SIDE_BY_SIDE: f64 = 0.6;
/// With fewer builds than this on a platform, what belongs to it cannot be told from what belongs to a version.
const FEWEST_BUILDS: usize = 3;
/// The strings of two such builds must then be this alike.
const ALIKE: f64 = 0.9;

/// The builds of each version, in order of their first. `dates` has an entry for each build.
pub(super) fn group(inventory: &Inventory, dates: &[Option<Period>]) -> Vec<Vec<usize>> {
    let (count, platforms) = (dates.len(), platforms(&inventory.facts));
    let mut sets = UnionFind::new(count);
    let mut covered = platforms.iter().map(|platform| BTreeSet::from_iter(*platform)).collect_vec();
    let twins = families(count, inventory.links.iter().map(|link| link.ends)).into_iter().flat_map(|family| {
        let groups = by_platform(&family, &platforms);
        let pairs =
            groups.iter().array_combinations().map(|[one, other]| Pair { inventory, dates, sides: [one, other] });
        pairs.flat_map(|pair| pair.releases()).collect_vec()
    });
    for ends in inventory.ports.iter().map(|link| link.ends).chain(twins) {
        let [first, second] = ends.map(|end| sets.find(end));
        // A version has one build a platform.
        if covered[first].is_disjoint(&covered[second]) {
            let both = &covered[first] | &covered[second];
            sets.union(first, second);
            covered[sets.find(first)] = both;
        }
    }
    (0..count).into_group_map_by(|&build| sets.find(build)).into_values().sorted().collect()
}

/// The builds of one family on two platforms.
struct Pair<'a> {
    inventory: &'a Inventory,
    dates: &'a [Option<Period>],
    sides: [&'a [usize]; 2],
}

impl Pair<'_> {
    /// Twins are each other's nearest relative. Neighbours in a history often are too, so they are one version only if
    /// they were made together, share a stamp, or are among many twins that nothing tells apart.
    fn releases(&self) -> Vec<[usize; 2]> {
        let twins = self.sides[0].iter().filter_map(|&one| {
            let other = self.nearest(one, 1)?;
            (self.nearest(other, 0) == Some(one) && !self.state_other_versions(one, other)).then_some([one, other])
        });
        let twins = twins.collect_vec();
        let (fewer, more) = self.sides.map(<[usize]>::len).into_iter().minmax().into_option().unwrap_or_default();
        let strings = self.inventory.overlap.plain().find(|channel| channel.view == View::Strings);
        let is_same = |&[one, other]: &[usize; 2]| {
            let is_alike = || strings.and_then(|strings| strings.similarity(one, other)) >= Some(ALIKE);
            self.distance(one, other) == Some(0.0) && (fewer >= FEWEST_BUILDS || is_alike())
        };
        // Several branches are often released on one day.
        let is_together = |&[one, other]: &[usize; 2]| {
            let size: u32 = self.channels().filter_map(|channel| channel.sizes[one]).sum();
            self.gap(one, other)
                .map(|gap| gap <= TOGETHER && self.distance_without_strays(one, other) <= Some(NOISE * f64::from(size)))
        };
        let plausible = twins.iter().filter(|twin| is_together(twin).unwrap_or_else(|| is_same(twin))).count();
        let is_side_by_side = plausible as f64 > SIDE_BY_SIDE * more as f64;
        let is_one = |twin: &[usize; 2]| {
            is_together(twin) == Some(true) || (is_side_by_side && is_same(twin)) || self.share_a_stamp(*twin)
        };
        twins.iter().copied().filter(is_one).collect()
    }

    /// Compilers add and inline calls of the C library, so imports differ within a release.
    fn channels(&self) -> impl Iterator<Item = &Channel> {
        let channels = self.inventory.overlap.channels.iter();
        channels.filter(|it| it.grain == Grain::Values || (it.grain == Grain::Portable && it.view != View::Imports))
    }

    fn distance(&self, one: usize, other: usize) -> Option<f64> {
        self.channels().filter_map(|channel| channel.distance(one, other)).reduce(|sum, more| sum + more)
    }

    /// A string that one build alone has may be another's, read with stray bytes before it.
    fn distance_without_strays(&self, one: usize, other: usize) -> Option<f64> {
        let strays = self.inventory.private_strings[one] + self.inventory.private_strings[other];
        Some((self.distance(one, other)? - f64::from(strays)).max(0.0))
    }

    /// The seconds between two dates, if both are known to the day.
    fn gap(&self, one: usize, other: usize) -> Option<i64> {
        let [one, other] = [one, other].map(|build| self.dates[build].map(Period::seconds));
        let (one, other) = one.zip(other)?;
        let gap = (one.start - other.end).max(other.start - one.end);
        (gap > TOGETHER || one.end.max(other.end) - one.start.min(other.start) <= 2 * TOGETHER).then_some(gap)
    }

    /// The one nearest build on a side, by content and then by date.
    fn nearest(&self, build: usize, side: usize) -> Option<usize> {
        let distances = self.sides[side]
            .iter()
            .filter_map(|&other| Some((self.distance_without_strays(build, other)? as u64, other)));
        let best =
            distances.min_set_by_key(|&(distance, other)| (distance, self.gap(build, other).unwrap_or(i64::MAX)));
        best.into_iter().exactly_one().ok().map(|(_, other)| other)
    }

    fn state_other_versions(&self, one: usize, other: usize) -> bool {
        let [one, other] = [one, other].map(|build| self.inventory.facts[build].as_ref()?.version.as_ref());
        one.zip(other).is_some_and(|(one, other)| one != other)
    }

    /// Whether they pass some string with a number that no other build on the two platforms does. Such
    /// a number is a build's stamp, or a line of its source.
    fn share_a_stamp(&self, [one, other]: [usize; 2]) -> bool {
        let Some(sets) = self.inventory.catalogue.sets.get(&VALUES) else { return false };
        let Some((first, second)) = sets.members.get(&one).zip(sets.members.get(&other)) else { return false };
        let others = self.sides.into_iter().flatten().filter(|build| ![one, other].contains(build));
        let only =
            others.filter_map(|build| sets.members.get(build)).fold(first.clone(), |only, set| only.without(set));
        self.sides.iter().all(|side| side.len() > 1)
            && self.distance(one, other) == Some(0.0)
            && only.shared_with(second) > 0
    }
}
