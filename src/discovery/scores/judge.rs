//! Scores one family at a time, where the terms of all sets are not kept.

use serde::{Deserialize, Serialize};

use super::{
    binary::Bits,
    counting::{Counter, Partition, Rows},
    terms::{Formula, Terms},
};
use crate::discovery::{
    blocks::{Blocks, Factor},
    measured::Measured,
};

/// What is read for every child.
#[derive(Serialize, Deserialize)]
pub struct Ground {
    pub evidence: Evidence,
    /// The table as bits, if those are quicker.
    pub bits: Option<Bits>,
    pub max_parents: usize,
}

/// A table, ready to be scored.
#[derive(Serialize, Deserialize)]
pub enum Evidence {
    Counts(Rows, Formula),
    Measured(Box<Measured>),
    Blocks(Box<Blocks>),
}

/// A table, with the working memory for scoring it.
pub enum Judge<'a> {
    Counts(&'a Rows, Option<&'a Bits>, Counter, Terms),
    Measured(&'a Measured),
    Blocks(&'a Blocks, Factor),
}

impl<'a> Judge<'a> {
    pub fn new(ground: &'a Ground) -> Self {
        match &ground.evidence {
            Evidence::Counts(rows, formula) => {
                Self::Counts(rows, ground.bits.as_ref(), Counter::default(), Terms::new(*formula, rows.total))
            }
            Evidence::Measured(measured) => Self::Measured(measured),
            Evidence::Blocks(blocks) => Self::Blocks(blocks, Factor::default()),
        }
    }

    /// The score of a set of parents, and its score with each addition.
    pub fn scores(&mut self, child: usize, set: &[usize], additions: &[usize]) -> (f64, Vec<f64>) {
        let (rows, bits, counter, terms) = match self {
            Self::Counts(rows, bits, counter, terms) => (rows, bits, counter, terms),
            Self::Measured(measured) => {
                let score = |addition: Option<&usize>| measured.score(child, set.iter().chain(addition).copied());
                return (score(None), additions.iter().map(Some).map(score).collect());
            }
            Self::Blocks(blocks, factor) => return blocks.scores(factor, child, set, additions),
        };
        let states = |&variable: &usize| f64::from(rows.variables[variable].arity);
        let (arity, configurations) = (rows.variables[child].arity, set.iter().map(states).product::<f64>());
        let mut score = |family: &[u32], parents: &[u32], configurations: f64| {
            terms.joint(family, configurations * f64::from(arity)) - terms.margin(parents, configurations, arity)
        };
        if let Some(bits) = bits {
            let (mut scores, mut parents) = (Vec::with_capacity(additions.len()), Vec::new());
            let mut score = |family: &[u32], configurations: f64| {
                parents.clear();
                parents.extend(family.as_chunks().0.iter().map(|[common, rare]| common + rare));
                score(family, &parents, configurations)
            };
            let own = bits.count_additions(&[set, &[child]].concat(), additions, |counts| {
                scores.push(score(counts, configurations * states(&additions[scores.len()])));
            });
            return (score(&own, configurations), scores);
        }
        let (mut parents, mut family) = (Partition::whole(rows), Partition::default());
        for &parent in set {
            counter.refine(&parents, &rows.variables[parent], &mut family);
            std::mem::swap(&mut parents, &mut family);
        }
        counter.refine(&parents, &rows.variables[child], &mut family);
        let (own, mut counts) = (score(&family.counts, &parents.counts, configurations), Vec::new());
        let with = |addition: &usize| {
            counter.count(&family, &rows.variables[*addition]).clone_into(&mut counts);
            score(&counts, counter.count(&parents, &rows.variables[*addition]), configurations * states(addition))
        };
        (own, additions.iter().map(with).collect())
    }
}
