//! The features of one scope, counted, and the truth of a statement about them.

use itertools::Itertools;

use super::{Clue, Detail, Hit, MOST_CLUES, NOWHERE};
use crate::behaviour::{
    plan::Sight,
    set::{Id, Node},
};

/// For each feature: in how many places it occurs, the last of those, and its first hit.
pub(super) struct Tally(Vec<(u32, u64, Option<Hit>)>);

impl Tally {
    pub fn new(features: usize) -> Self {
        Self(vec![(0, 0, None); features])
    }

    /// Makes a feature true in every scope.
    pub fn fix(&mut self, id: Id) {
        self.0[id as usize].0 = 1;
    }

    /// Counts a hit, and tells whether it is the first of its feature.
    pub fn add(&mut self, hit: Hit) -> bool {
        let (count, last, first) = &mut self.0[hit.id as usize];
        let is_first = first.is_none();
        *count += u32::from(is_first || hit.at != *last || hit.at == NOWHERE);
        (*last, *first) = (hit.at, first.or(Some(hit)));
        is_first
    }

    pub fn clear(&mut self, hits: &[Hit]) {
        hits.iter().for_each(|hit| self.0[hit.id as usize] = (0, 0, None));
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
                let seen = self.0[id as usize].0;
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
                Node::Count(id, label, _) => match self.0[*id as usize].2 {
                    Some(Hit { at, detail: Detail::None, .. }) => clues.push((at, Err(&**label))),
                    Some(Hit { at, detail: Detail::Note(note), .. }) => clues.push((at, Ok(note))),
                    Some(Hit { detail: Detail::Proof(proof), .. }) => clues.extend(&proofs[proof as usize]),
                    None => {}
                },
            }
        }
        clues.sort_by_key(|(_, text)| text.is_err());
        clues.into_iter().unique().take(MOST_CLUES).sorted_by_key(|(at, _)| *at).collect()
    }
}
