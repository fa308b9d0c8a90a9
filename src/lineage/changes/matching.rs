//! How likely two unpaired functions are to be one, by the record linkage of Fellegi and Sunter (1969).
//!
//! How far each kind of trait, a size and a place can be trusted is learned from the pairs so far. So shapes decide
//! where one compiler built both programs, and strings and calls where two did.

use indexmap::IndexMap;
use itertools::{EitherOrBoth, Itertools};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::pairs::{Pairing, Trait};

/// A trait that more unpaired functions than this have suggests no pair.
const MOST_HOLDERS: usize = 24;
/// So many unpaired functions on either side of a pair's ends are tried with each other.
const WIDEST_GAP: usize = 12;
/// The classes of how far a function lies from where its paired neighbours put it, by their ends.
const OFFSETS: [usize; 5] = [1, 3, 9, 33, usize::MAX];
/// The mean of the absolute log ratio of the sizes of unrelated functions.
const SIZE_SPREAD: f64 = 1.3;
/// That of pairs is taken to be at least this.
const LEAST_SPREAD: f64 = 0.2;
/// The most that their sizes say against two functions, as a callee may have been inlined.
const WORST_SIZE: f64 = -3.0;
/// However seldom a kind of trait is kept, one that is tells something. Its share counts as at least this.
const LEAST_KEPT: f64 = 0.1;
/// However often it is kept, an edit can take one away.
const MOST_KEPT: f64 = 0.95;
/// A trait's rarity is reckoned among so many more functions, as a few say little of it.
const UNSEEN: f64 = 20.0;
/// The weight of a trait that only a callee has, and of one that the other program lacks altogether.
const INDIRECT: f64 = 0.3;
/// One edit takes many traits away, so what they say against a pair grows with this power.
const TEMPER: f64 = 0.7;
/// No more edited pairs are learned from.
const MOST_LEARNED: usize = 400;

/// The traits of a function, as their rising places in [`Round::holders`].
struct Profile {
    own: Vec<usize>,
    /// Those that it would have if its callees were inlined.
    below: Vec<usize>,
}

/// What one trait says of two functions.
struct Weight {
    /// For them, if both have it.
    rarity: f64,
    /// Against them, by the side that lacks it.
    lack: [f64; 2],
}

/// What the pairs so far say of pairs.
struct Habits {
    /// For each kind of trait, the share that the other function of a pair has too.
    kept: [f64; Trait::KINDS],
    /// The mean log ratio of the sizes, and the mean distance from that.
    growth: f64,
    spread: f64,
    /// The share of pairs in each class of [`OFFSETS`].
    offsets: [f64; OFFSETS.len()],
}

struct Round<'a, 'b> {
    pairing: &'b Pairing<'a>,
    profiles: [FxHashMap<usize, Profile>; 2],
    /// The unpaired functions of each side that have each trait, in the order of the traits.
    holders: IndexMap<Trait<'a>, [Vec<usize>; 2], FxBuildHasher>,
    /// The paired functions of the parent, in order.
    anchors: Vec<[usize; 2]>,
    unpaired: f64,
}

/// The likely pairs among the unpaired functions, each with its probability.
pub(super) fn likely_pairs(pairing: &Pairing) -> Vec<([usize; 2], f64)> {
    let round = Round::new(pairing);
    let habits = round.habits();
    let weights = round.weights(&habits);
    let odds = |pair| (pair, libm::exp(round.log_odds(&habits, &weights, pair).min(200.0)));
    let odds = round.candidates().into_iter().map(odds).collect_vec();
    // A function has one partner or none, so its candidates compete, and so do theirs.
    let totals = [0, 1].map(|side| odds.iter().map(|(pair, odds)| (pair[side], *odds)).into_grouping_map().sum());
    let chance =
        |(pair, odds): ([usize; 2], f64)| (pair, odds / (1.0 + totals[0][&pair[0]] + totals[1][&pair[1]] - odds));
    odds.into_iter().map(chance).collect()
}

impl<'a, 'b> Round<'a, 'b> {
    fn new(pairing: &'b Pairing<'a>) -> Self {
        let traits = [0, 1].map(|side| pairing.unpaired(side).map(|it| (it, pairing.traits(side, it))).collect_vec());
        let mut holders = IndexMap::<Trait, [Vec<usize>; 2], FxBuildHasher>::default();
        for (side, functions) in traits.iter().enumerate() {
            for (index, own) in functions {
                own.iter().for_each(|&it| holders.entry(it).or_default()[side].push(*index));
            }
        }
        holders.sort_unstable_keys();
        let place = |it: &Trait| holders.get_index_of(it);
        let profile = |side: usize, (index, own): &(usize, Vec<Trait>)| {
            let below = pairing.callees[side][*index].iter().flat_map(|&callee| pairing.traits(side, callee));
            let below = below.filter(|it| it.outlasts_inlining()).filter_map(|it| place(&it)).sorted_unstable();
            (*index, Profile { own: own.iter().filter_map(place).collect(), below: below.dedup().collect() })
        };
        let profiles = [0, 1].map(|side| traits[side].iter().map(|it| profile(side, it)).collect::<FxHashMap<_, _>>());
        let unpaired = profiles[0].len().max(profiles[1].len()) as f64;
        Self { pairing, profiles, holders, anchors: pairing.pairs().collect(), unpaired }
    }

    fn habits(&self) -> Habits {
        let sides = self.pairing.sides;
        let edited =
            self.anchors.iter().filter(|[parent, child]| sides[0][*parent].attribute != sides[1][*child].attribute);
        let edited = edited.collect_vec();
        let edited = edited.iter().step_by(edited.len().div_ceil(MOST_LEARNED).max(1)).collect_vec();
        // Each count starts from a few made-up pairs, which decide until there are real ones.
        let mut kept = Trait::USUALLY_KEPT.map(|share| (10.0 * share, 10.0));
        for &&&[parent, child] in &edited {
            for found in
                self.pairing.traits(0, parent).into_iter().merge_join_by(self.pairing.traits(1, child), Ord::cmp)
            {
                let (is_kept, kind) = (f64::from(u8::from(found.is_both())), found.into_left().kind());
                kept[kind] = (kept[kind].0 + 2.0 * is_kept, kept[kind].1 + 1.0 + is_kept);
            }
        }
        let ratios = edited.iter().map(|pair| self.size_ratio(***pair)).collect_vec();
        let growth = ratios.iter().sum::<f64>() / (ratios.len() as f64 + 3.0);
        let spread =
            (ratios.iter().map(|ratio| (ratio - growth).abs()).sum::<f64>() + 1.2) / (ratios.len() as f64 + 3.0);
        let mut offsets = [1.0; OFFSETS.len()];
        self.anchors.iter().filter_map(|&pair| self.offset(pair)).for_each(|class| offsets[class] += 1.0);
        let total: f64 = offsets.iter().sum();
        Habits {
            kept: kept.map(|(kept, all)| kept / all),
            growth,
            spread: spread.max(LEAST_SPREAD),
            offsets: offsets.map(|count| count / total),
        }
    }

    /// One for each of [`Self::holders`].
    fn weights(&self, habits: &Habits) -> Vec<Weight> {
        let weight = |(it, holders): (&Trait, &[Vec<usize>; 2])| {
            let kept = habits.kept[it.kind()].min(MOST_KEPT);
            let chance = holders[0].len().max(holders[1].len()) as f64 / (self.unpaired + UNSEEN);
            // What no function on a side has was added or removed, and speaks less against any one of them.
            let lack =
                holders.each_ref().map(|side| -libm::log1p(-kept) * if side.is_empty() { INDIRECT } else { 1.0 });
            Weight { rarity: libm::log(kept.max(LEAST_KEPT) / chance).max(0.0), lack }
        };
        self.holders.iter().map(weight).collect()
    }

    fn size_ratio(&self, [parent, child]: [usize; 2]) -> f64 {
        let [before, after] = [self.pairing.sides[0][parent].size, self.pairing.sides[1][child].size];
        libm::log((f64::from(after) + 16.0) / (f64::from(before) + 16.0))
    }

    /// The class of how far the child's function lies from where the nearest other pairs put it. Linkers keep the
    /// order of the source.
    fn offset(&self, [parent, child]: [usize; 2]) -> Option<usize> {
        let (before, after) = self.anchors.split_at(self.anchors.partition_point(|anchor| anchor[0] < parent));
        let neighbours = before.last().into_iter().chain(after.iter().find(|anchor| anchor[0] != parent));
        let offset = neighbours.map(|anchor| (child + anchor[0]).abs_diff(parent + anchor[1])).min()?;
        OFFSETS.iter().position(|&end| offset < end)
    }

    /// The unpaired functions that share a rare trait, or lie beside the two ends of a pair.
    fn candidates(&self) -> Vec<[usize; 2]> {
        let rare = self.holders.values().filter(|[parents, children]| parents.len() + children.len() <= MOST_HOLDERS);
        let sharing =
            rare.flat_map(|[parents, children]| parents.iter().copied().cartesian_product(children.iter().copied()));
        let run = |side: usize, from: usize, step: isize| {
            let places = std::iter::successors(from.checked_add_signed(step), move |at| at.checked_add_signed(step));
            places.take_while(move |at| self.profiles[side].contains_key(at)).take(WIDEST_GAP)
        };
        let ends = self.anchors.iter().cartesian_product([-1, 1]);
        let beside =
            ends.flat_map(|(&[parent, child], step)| run(0, parent, step).cartesian_product(run(1, child, step)));
        sharing.chain(beside).map_into().sorted_unstable().dedup().collect()
    }

    /// Against neither having a partner.
    fn log_odds(&self, habits: &Habits, weights: &[Weight], pair @ [parent, child]: [usize; 2]) -> f64 {
        let (one, other) = (&self.profiles[0][&parent], &self.profiles[1][&child]);
        let (mut agreeing, mut against) = (Vec::new(), 0.0);
        for found in one.own.iter().merge_join_by(&other.own, Ord::cmp) {
            let (it, lacking) = match found {
                EitherOrBoth::Both(it, _) => (it, None),
                EitherOrBoth::Left(it) => (it, Some((1, other))),
                EitherOrBoth::Right(it) => (it, Some((0, one))),
            };
            let Weight { rarity, lack } = weights[*it];
            match lacking {
                None => agreeing.push(rarity),
                Some((_, profile)) if profile.below.binary_search(it).is_ok() => agreeing.push(INDIRECT * rarity),
                Some((side, _)) => against += lack[side],
            }
        }
        // Traits come together, so each further one counts for less.
        let ranked = agreeing.into_iter().sorted_by(|one, other| other.total_cmp(one)).zip(1..);
        let traits: f64 = ranked.map(|(rarity, rank)| rarity / f64::from(rank).sqrt()).sum();
        let traits = traits - (libm::pow(1.0 + against, TEMPER) - 1.0);

        let deviation = (self.size_ratio(pair) - habits.growth).abs();
        let size = libm::log(SIZE_SPREAD / habits.spread) + deviation / SIZE_SPREAD - deviation / habits.spread;
        let place = self.offset(pair).map_or(0.0, |class| {
            let functions = self.pairing.sides[1].len();
            let within = |end: usize| (2 * end.min(functions)).saturating_sub(1).min(functions) as f64;
            let width = within(OFFSETS[class]) - class.checked_sub(1).map_or(0.0, |last| within(OFFSETS[last]));
            libm::log(habits.offsets[class] * self.unpaired / width.max(1.0))
        });
        traits + size.max(WORST_SIZE) + place - libm::log(self.unpaired)
    }
}
