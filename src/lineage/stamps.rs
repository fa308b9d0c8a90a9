//! Joins the ports of one program whose sources have little in common, by the release numbers that they share.

use itertools::Itertools;

use super::{
    inventory::Link,
    overlap::{Catalogue, VALUES},
    own::Own,
};

/// Fewer releases than this may be numbered alike by chance.
const FEWEST_RELEASES: usize = 3;
/// Both programs must also have this many strings of their own in common.
const FEWEST_STRINGS: f64 = 8.0;
/// The log odds of kinship that this gives.
const LOG_ODDS: f64 = 5.0;

/// For each two families that are ports of each other, a link between the builds of each release. They share no
/// platform, and most builds pass one string with a number that only one release of the other family does.
pub(super) fn links(
    catalogue: &Catalogue,
    own: &Own,
    families: &[Vec<usize>],
    platforms: &[Option<usize>],
) -> Vec<Link> {
    let Some(sets) = catalogue.sets.get(&VALUES).filter(|_| !platforms.iter().all_equal()) else { return Vec::new() };
    let large = families.iter().enumerate().filter(|(_, family)| family.len() >= FEWEST_RELEASES).collect_vec();
    if large.len() < 2 {
        return Vec::new();
    }
    let held = large.iter().flat_map(|&(family, builds)| {
        let sets = builds.iter().filter_map(|build| sets.members.get_key_value(build));
        sets.flat_map(move |(&build, set)| set.iter().map(move |number| (number, (family, build))))
    });
    let held = held.sorted_unstable().collect_vec();
    let stamps = held.chunk_by(|one, other| one.0 == other.0).filter_map(|holders| {
        let is_release = holders.iter().map(|(_, (_, build))| platforms[*build]).all_unique();
        let firsts = holders.iter().map(|(_, holder)| *holder).dedup_by(|one, other| one.0 == other.0);
        let [one, other] = firsts.collect_array().filter(|_| is_release)?;
        Some(((catalogue.key_of(holders[0].0), [one.0, other.0]), [one.1, other.1]))
    });
    let are_ports = |((_, pair), twins): &((u32, [usize; 2]), Vec<[usize; 2]>)| {
        let [ours, theirs] = pair.map(|family| families[family].iter().counts_by(|&build| platforms[build]));
        let releases = ours.values().max().min(theirs.values().max());
        let [_, text] = own.counts(twins[0][0], twins[0][1]);
        twins.len() >= FEWEST_RELEASES
            && releases.is_some_and(|&releases| 2 * twins.len() > releases)
            && !ours.keys().any(|platform| theirs.contains_key(platform))
            && text.is_some_and(|[.., shared]| shared >= FEWEST_STRINGS)
    };
    let ports = stamps.into_group_map().into_iter().sorted().filter(are_ports).unique_by(|((_, pair), _)| *pair);
    ports.flat_map(|(_, twins)| twins).map(|ends| Link { ends, log_odds: LOG_ODDS }).collect()
}
