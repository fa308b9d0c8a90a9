//! Which function of a child is which of its parent.

use std::hash::Hash;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::matching::likely_pairs;
use crate::{lineage::call_graph::callees, sample::Function};

/// The probability from which functions are paired, round after round. Each pair tells more of its callers, its callees
/// and its neighbours, so the surest go first.
const CERTAINTIES: [f64; 6] = [0.95, 0.9, 0.8, 0.7, 0.6, 0.51];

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
pub(super) enum Trait<'a> {
    Shape(&'a str),
    Landmark(u32),
    Use(&'a str),
    Constant(u64),
    /// A function that it calls or is called by, and that is paired, by its index in the parent.
    Callee(usize),
    Caller(usize),
}

impl Trait<'_> {
    pub const KINDS: usize = 6;
    /// For each [`Self::kind`], about the share that an edited function keeps.
    pub const USUALLY_KEPT: [f64; Trait::KINDS] = [0.05, 0.3, 0.8, 0.6, 0.7, 0.7];

    pub fn kind(self) -> usize {
        match self {
            Self::Shape(_) => 0,
            Self::Landmark(_) => 1,
            Self::Use(_) => 2,
            Self::Constant(_) => 3,
            Self::Callee(_) => 4,
            Self::Caller(_) => 5,
        }
    }

    /// Whether a caller has it once the function is inlined.
    pub fn outlasts_inlining(self) -> bool {
        matches!(self, Self::Use(_) | Self::Constant(_) | Self::Callee(_))
    }
}

/// The functions of a parent and a child, and which are paired so far. All else is by side and then by index.
pub(super) struct Pairing<'a> {
    pub sides: [&'a [Function]; 2],
    pub callees: [Vec<Vec<usize>>; 2],
    callers: [Vec<Vec<usize>>; 2],
    partners: [Vec<Option<usize>>; 2],
}

/// Every function of the child in order, and then those of the parent that are gone.
///
/// Names pair first, then equal content, and then whatever is likely enough.
pub fn pair_functions(parent: &[Function], child: &[Function]) -> Vec<Pair> {
    let mut pairing = Pairing::new([parent, child]);
    let content = |it: &'_ Function| crate::packed::hash_of(&(&it.attribute, &it.uses, &it.constants));
    pairing.join_equal(|it| Some((it.name.as_ref()?, content(it))), true);
    pairing.join_equal(|it| it.name.as_ref(), false);
    pairing.join_equal(|it| Some((it.address, content(it))), true);
    pairing.join_equal(|it| Some(content(it)), true);
    for certainty in CERTAINTIES {
        if pairing.unpaired(0).next().and(pairing.unpaired(1).next()).is_none() {
            break;
        }
        let likely = likely_pairs(&pairing).into_iter().filter(|(_, chance)| *chance >= certainty);
        likely.for_each(|(pair, _)| pairing.join(pair));
    }
    let Pairing { partners: [children, parents], .. } = &pairing;
    let kept = parents.iter().enumerate().map(|(index, &partner)| {
        let similarity = partner.map_or(0.0, |partner| match is_same(&parent[partner], &child[index]) {
            true => 1.0,
            false => pairing.similarity([partner, index]),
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
    fn new(sides: [&'a [Function]; 2]) -> Self {
        let callees = sides.map(|all| (0..all.len()).map(|caller| callees(all, caller).collect_vec()).collect_vec());
        let callers = callees.each_ref().map(|callees| {
            let mut callers = vec![Vec::new(); callees.len()];
            for (caller, callees) in callees.iter().enumerate() {
                callees.iter().for_each(|&callee| callers[callee].push(caller));
            }
            callers
        });
        Self { sides, callees, callers, partners: sides.map(|functions| vec![None; functions.len()]) }
    }

    /// In the parent's order.
    pub fn pairs(&self) -> impl Iterator<Item = [usize; 2]> {
        self.partners[0].iter().enumerate().filter_map(|(parent, child)| Some([parent, (*child)?]))
    }

    pub fn unpaired(&self, side: usize) -> impl Iterator<Item = usize> {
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

    /// Those of a function, in order.
    pub fn traits(&self, side: usize, index: usize) -> Vec<Trait<'a>> {
        let function = &self.sides[side][index];
        let known = |&index: &usize| self.partners[side][index].map(|partner| [index, partner][side]);
        let landmarks = function.landmarks.iter().copied().map(Trait::Landmark);
        let uses = function.uses.iter().map(|it| Trait::Use(it));
        let constants = function.constants.iter().copied().map(Trait::Constant);
        let callees = self.callees[side][index].iter().filter_map(known).map(Trait::Callee);
        let callers = self.callers[side][index].iter().filter_map(known).map(Trait::Caller);
        let own = landmarks.chain(uses).chain(constants).chain([Trait::Shape(&function.attribute)]);
        own.chain(callees).chain(callers).sorted_unstable().collect()
    }

    /// Three parts are Dice's coefficient of their traits, and one the ratio of their sizes. One shape halves what is
    /// missing.
    fn similarity(&self, [parent, child]: [usize; 2]) -> f64 {
        let (one, other) = (&self.sides[0][parent], &self.sides[1][child]);
        let (ours, theirs) = (&self.traits(0, parent), &self.traits(1, child));
        let shared = ours.iter().merge_join_by(theirs, Ord::cmp).filter(itertools::EitherOrBoth::is_both).count();
        let dice = 2.0 * shared as f64 / (ours.len() + theirs.len()) as f64;
        let sizes = f64::from(one.size.min(other.size).max(1)) / f64::from(one.size.max(other.size).max(1));
        let missing = 1.0 - (3.0 * dice + sizes) / 4.0;
        1.0 - if one.attribute == other.attribute { missing / 2.0 } else { missing }.max(0.01)
    }
}
