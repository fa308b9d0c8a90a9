//! Which function of a child is which of its parent.

use std::hash::Hash;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::sample::Function;

/// A trait that more unpaired functions than this have suggests no pair.
const MOST_HOLDERS: usize = 12;
/// Functions anywhere in the two programs are paired from this similarity.
const ALIKE: f64 = 0.5;
/// Those that lie between the same neighbours are paired from this.
const ALIKE_IN_PLACE: f64 = 0.25;
/// Between neighbours that are further apart than this, a function's place says little.
const WIDEST_GAP: usize = 12;

/// A function, by its index in the parent, in the child or in both.
#[derive(Clone, Copy, Debug)]
pub struct Pair {
    /// Nothing, if it is new.
    pub parent: Option<usize>,
    /// Nothing, if it is gone.
    pub child: Option<usize>,
    /// From 0 to 1. It is 1 only if nothing that is known of the two differs.
    pub similarity: f64,
}

/// Something that a function keeps through most edits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Trait<'a> {
    Shape(&'a str),
    Landmark(u32),
    Use(&'a str),
    Constant(u64),
    /// A function that it calls or is called by, and that is paired, by its index in the parent.
    Callee(usize),
    Caller(usize),
}

struct Pairing<'a> {
    sides: [&'a [Function]; 2],
    /// For each function of each side, the index of its partner.
    partners: [Vec<Option<usize>>; 2],
}

/// Every function of the child in order, and then those of the parent that are gone.
///
/// Names pair first, then equal content, then similar content, and last a place between the same neighbours, as linkers
/// keep the order of the source.
pub fn pair_functions(parent: &[Function], child: &[Function]) -> Vec<Pair> {
    let partners = [vec![None; parent.len()], vec![None; child.len()]];
    let mut pairing = Pairing { sides: [parent, child], partners };
    let content = |it: &'_ Function| crate::packed::hash_of(&(&it.attribute, &it.uses, &it.constants));
    pairing.join_equal(|it| Some((it.name.as_ref()?, content(it))), true);
    pairing.join_equal(|it| it.name.as_ref(), false);
    pairing.join_equal(|it| Some((it.address, content(it))), true);
    pairing.join_equal(|it| Some(content(it)), true);
    // Each pair makes the callers and callees of its ends more alike.
    for _ in 0..2 {
        let traits = pairing.traits();
        pairing.join_best(&traits, pairing.sharing(&traits), ALIKE);
        pairing.join_best(&traits, pairing.neighbouring(), ALIKE_IN_PLACE);
    }
    let traits = pairing.traits();
    let Pairing { partners: [children, parents], .. } = &pairing;
    let kept = parents.iter().enumerate().map(|(index, &partner)| {
        let similarity = partner.map_or(0.0, |partner| match is_same(&parent[partner], &child[index]) {
            true => 1.0,
            false => pairing.similarity(&traits, [partner, index]),
        });
        Pair { parent: partner, child: Some(index), similarity }
    });
    let gone = children.iter().positions(Option::is_none);
    kept.chain(gone.map(|index| Pair { parent: Some(index), child: None, similarity: 0.0 })).collect()
}

/// Constants leave out 0, 1 and repeats, but landmarks hash them all. A landmark also comes or goes when another
/// function changes, so only an exchange counts, and only below the last that both have room for.
fn is_same(one: &Function, other: &Function) -> bool {
    let last = one.landmarks.last().min(other.landmarks.last());
    let has_own = |own: &Function, theirs: &Function| {
        let is_short = own.landmarks.len().max(theirs.landmarks.len()) < Function::LANDMARKS;
        own.landmarks.iter().any(|mark| (is_short || Some(mark) <= last) && !theirs.landmarks.contains(mark))
    };
    (&one.attribute, &one.uses, &one.constants) == (&other.attribute, &other.uses, &other.constants)
        && !(has_own(one, other) && has_own(other, one))
}

impl<'a> Pairing<'a> {
    fn unpaired(&self, side: usize) -> impl Iterator<Item = usize> {
        self.partners[side].iter().positions(Option::is_none)
    }

    fn join(&mut self, [parent, child]: [usize; 2]) {
        (self.partners[0][parent], self.partners[1][child]) = (Some(child), Some(parent));
    }

    /// Pairs functions that have the same key: in order if `may_repeat`, and else only where each side has one.
    fn join_equal<K: Eq + Hash>(&mut self, key: impl Fn(&'a Function) -> Option<K>, may_repeat: bool) {
        let mut groups = FxHashMap::<K, [Vec<usize>; 2]>::default();
        for side in 0..2 {
            for (key, index) in self.unpaired(side).filter_map(|index| Some((key(&self.sides[side][index])?, index))) {
                groups.entry(key).or_default()[side].push(index);
            }
        }
        for [parents, children] in groups.into_values().filter(|[a, b]| may_repeat || a.len().max(b.len()) == 1) {
            parents.into_iter().zip(children).for_each(|pair| self.join(pair.into()));
        }
    }

    /// Those of each function, in order.
    fn traits(&self) -> [Vec<Vec<Trait<'a>>>; 2] {
        [0, 1].map(|side| {
            let functions = self.sides[side];
            let known = |index: usize| self.partners[side][index].map(|partner| [index, partner][side]);
            let own = |function: &'a Function| {
                let landmarks = function.landmarks.iter().copied().map(Trait::Landmark);
                let uses = function.uses.iter().map(|it| Trait::Use(it));
                let constants = function.constants.iter().copied().map(Trait::Constant);
                landmarks.chain(uses).chain(constants).chain([Trait::Shape(&function.attribute)]).collect_vec()
            };
            let mut traits = functions.iter().map(own).collect_vec();
            for (caller, function) in functions.iter().enumerate() {
                let find = |address: &u64| functions.binary_search_by_key(address, |it| it.address).ok();
                for callee in function.callees.iter().filter_map(find) {
                    traits[caller].extend(known(callee).map(Trait::Callee));
                    traits[callee].extend(known(caller).map(Trait::Caller));
                }
            }
            traits.iter_mut().for_each(|all| all.sort_unstable());
            traits
        })
    }

    /// Three parts are Dice's coefficient of their traits, and one the ratio of their sizes. One shape halves what is
    /// missing.
    fn similarity(&self, traits: &[Vec<Vec<Trait>>; 2], [parent, child]: [usize; 2]) -> f64 {
        let (one, other) = (&self.sides[0][parent], &self.sides[1][child]);
        let (ours, theirs) = (&traits[0][parent], &traits[1][child]);
        let shared = ours.iter().merge_join_by(theirs, Ord::cmp).filter(itertools::EitherOrBoth::is_both).count();
        let dice = 2.0 * shared as f64 / (ours.len() + theirs.len()) as f64;
        let sizes = f64::from(one.size.min(other.size).max(1)) / f64::from(one.size.max(other.size).max(1));
        let missing = 1.0 - (3.0 * dice + sizes) / 4.0;
        1.0 - if one.attribute == other.attribute { missing / 2.0 } else { missing }.max(0.01)
    }

    /// The unpaired functions that share a rare trait.
    fn sharing(&self, traits: &[Vec<Vec<Trait>>; 2]) -> Vec<[usize; 2]> {
        let mut holders = FxHashMap::<Trait, [Vec<usize>; 2]>::default();
        for (side, traits) in traits.iter().enumerate() {
            for index in self.unpaired(side) {
                traits[index].iter().for_each(|&it| holders.entry(it).or_default()[side].push(index));
            }
        }
        let rare = holders.into_values().filter(|[parents, children]| parents.len() + children.len() <= MOST_HOLDERS);
        rare.flat_map(|[parents, children]| parents.into_iter().cartesian_product(children).map_into()).collect()
    }

    /// The unpaired functions that follow the two ends of a pair, or come before them.
    fn neighbouring(&self) -> Vec<[usize; 2]> {
        let run = |side: usize, from: usize, step: isize| {
            let places = std::iter::successors(from.checked_add_signed(step), move |at| at.checked_add_signed(step));
            places.take_while(move |&at| self.partners[side].get(at) == Some(&None)).take(WIDEST_GAP)
        };
        let pairs = self.partners[0].iter().enumerate().filter_map(|(parent, child)| Some((parent, (*child)?)));
        let beside = pairs.cartesian_product([-1, 1]);
        beside
            .flat_map(|((parent, child), step)| run(0, parent, step).cartesian_product(run(1, child, step)))
            .map_into()
            .collect()
    }

    fn join_best(&mut self, traits: &[Vec<Vec<Trait>>; 2], candidates: Vec<[usize; 2]>, least: f64) {
        let scored = candidates.into_iter().sorted_unstable().dedup().map(|pair| (self.similarity(traits, pair), pair));
        let ranked = scored.filter(|(similarity, _)| *similarity >= least).sorted_by(|a, b| b.0.total_cmp(&a.0));
        for (_, pair @ [parent, child]) in ranked {
            if self.partners[0][parent].is_none() && self.partners[1][child].is_none() {
                self.join(pair);
            }
        }
    }
}
