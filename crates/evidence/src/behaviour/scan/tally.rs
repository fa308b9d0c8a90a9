//! The features of one scope, counted, and the truth of a statement about them.

use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::{Clue, Detail, Hit, MOST_CLUES, NOWHERE, Words};
use crate::behaviour::{
    plan::Sight,
    set::{Id, Node},
};

/// The occurrences of each feature.
pub(super) struct Tally(Vec<Count>);

#[derive(Clone, Copy, Default)]
struct Count {
    places: u32,
    last_place: u64,
    first: Option<Hit>,
}

impl Tally {
    pub fn new(features: usize) -> Self {
        Self(vec![Count::default(); features])
    }

    /// Makes a feature true in every scope.
    pub fn fix(&mut self, id: Id) {
        self.0[id as usize].places = 1;
    }

    /// Counts a hit, and tells whether it is the first of its feature.
    pub fn add(&mut self, hit: Hit) -> bool {
        let count = &mut self.0[hit.id as usize];
        let is_first = count.first.is_none();
        count.places += u32::from(is_first || hit.at != count.last_place || hit.at == NOWHERE);
        count.last_place = hit.at;
        count.first.get_or_insert(hit);
        is_first
    }

    pub fn clear(&mut self, hits: &[Hit]) {
        hits.iter().for_each(|hit| self.0[hit.id as usize] = Count::default());
    }

    /// Whether a statement is true beyond doubt or, without `surely`, whether it may be true.
    pub fn holds(&self, node: &Node, sights: &[Sight], surely: bool) -> bool {
        match node {
            Node::AtLeast(count, children) if *count == children.len() => {
                children.iter().all(|child| self.holds(child, sights, surely))
            }
            Node::AtLeast(count, children) => {
                children.iter().filter(|child| self.holds(child, sights, surely)).take(*count).count() == *count
            }
            Node::Not(child) => !self.holds(child, sights, !surely),
            &Node::Count(id, _, [least, most]) => {
                let seen = self.0[id as usize].places;
                let possible = if sights[id as usize] == Sight::Full { seen } else { u32::MAX };
                if surely { seen >= least && possible <= most } else { possible >= least && seen <= most }
            }
        }
    }

    /// What a true statement rests on, in order of address. Calls and strings are kept before constants.
    pub fn clues<'a>(&self, node: &'a Node, sights: &[Sight], proofs: &[Vec<Clue<'a>>]) -> Vec<Clue<'a>> {
        let (mut clues, mut waiting) = (Vec::new(), vec![node]);
        while let Some(node) = waiting.pop() {
            match node {
                Node::AtLeast(_, children) => {
                    waiting.extend(children.iter().rev().filter(|child| self.holds(child, sights, true)));
                }
                Node::Not(_) => {}
                Node::Count(_, label, _) if &**label == "basic blocks" => {}
                Node::Count(id, label, _) => match self.0[*id as usize].first {
                    Some(Hit { at, detail: Detail::None, .. }) => clues.push(Clue { at, words: Words::Label(label) }),
                    Some(Hit { at, detail: Detail::Note(note), .. }) => {
                        clues.push(Clue { at, words: Words::Quoted(note) })
                    }
                    Some(Hit { detail: Detail::Proof(proof), .. }) => clues.extend(&proofs[proof as usize]),
                    None => {}
                },
            }
        }
        clues.sort_by_key(|clue| matches!(clue.words, Words::Label(_)));
        clues.into_iter().unique_with_hasher(FxBuildHasher).take(MOST_CLUES).sorted_by_key(|clue| clue.at).collect()
    }
}
