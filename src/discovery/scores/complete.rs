//! The scores of every family, kept as the terms of every small set of variables.

use std::ops::Range;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    STAGE,
    binary::Bits,
    counting::{Counter, Partition, Rows},
    terms::{Formula, Terms},
};
use crate::{
    crew::{Common, Crew, Piece},
    discovery::{
        Score,
        families::{Families, thin},
        logs::{self, NEVER},
        prior::ParentWeights,
        subsets::{Colex, advance, choose_up_to},
    },
};

/// Below this many row visits, handing out pieces costs more than it saves.
const WORTH_SHARING: f64 = 2e6;

/// What every slice reads. Variables are sorted by cost, as the first ones are counted most often.
#[derive(Serialize, Deserialize)]
pub struct Census {
    rows: Rows,
    bits: Option<Bits>,
    formula: Formula,
    max_parents: usize,
    /// The arities that need a margin of their own.
    arities: Vec<u8>,
}

/// Terms by the size of the set, and then in colex order.
#[derive(Serialize, Deserialize)]
pub struct SetTerms {
    joints: Vec<Vec<f64>>,
    /// One for each of [`Census::arities`] in each set.
    margins: Vec<Vec<f64>>,
}

/// Counts the sets whose last variable is in a range.
#[derive(Serialize, Deserialize)]
pub struct Slice(Range<usize>);

impl Piece for Slice {
    type Common = Census;
    type Output = SetTerms;

    fn run(self, census: &Census) -> SetTerms {
        let mut walk = Walk::new(census);
        if let Some(bits) = &census.bits {
            bits.walk(self.0, &mut |set, counts| {
                let arities = set.iter().map(|&variable| f64::from(census.rows.variables[variable].arity));
                walk.record(counts, arities.product(), set.len());
            });
        } else {
            let mut finer = vec![Partition::default(); census.max_parents];
            walk.extend(&mut Counter::default(), &Partition::whole(&census.rows), 1, self.0, &mut finer);
        }
        walk.found
    }
}

/// A depth-first walk over sets, which meets those of each size in colex order.
struct Walk<'a> {
    census: &'a Census,
    terms: Terms,
    found: SetTerms,
}

impl<'a> Walk<'a> {
    fn new(census: &'a Census) -> Self {
        let by_size = vec![Vec::new(); census.max_parents + 2];
        let found = SetTerms { joints: by_size.clone(), margins: by_size };
        Self { census, terms: Terms::new(census.formula, census.rows.total), found }
    }

    fn record(&mut self, counts: &[u32], configurations: f64, size: usize) {
        self.found.joints[size].push(self.terms.joint(counts, configurations));
        if size <= self.census.max_parents {
            let margins = self.census.arities.iter().map(|&arity| self.terms.margin(counts, configurations, arity));
            self.found.margins[size].extend(margins);
        }
    }

    fn extend(
        &mut self,
        counter: &mut Counter,
        set: &Partition,
        size: usize,
        additions: Range<usize>,
        spare: &mut [Partition],
    ) {
        for index in additions {
            let variable = &self.census.rows.variables[index];
            if let Some((finer, spare)) = spare.split_first_mut() {
                counter.refine(set, variable, finer);
                self.record(&finer.counts, finer.configurations, size);
                self.extend(counter, finer, size + 1, 0..index, spare);
            } else {
                self.record(counter.count(set, variable), set.configurations * f64::from(variable.arity), size);
            }
        }
    }
}

/// The score of every family with at most some number of parents.
pub struct Complete {
    /// The caller's index of each variable, in the order of the terms.
    originals: Vec<usize>,
    /// For each variable in that order, which of a set's margins is its own. Without any, the joint serves.
    margin_of: Vec<Option<usize>>,
    terms: SetTerms,
    colex: Colex,
}

impl Complete {
    pub async fn count(mut rows: Rows, formula: Formula, max_parents: usize, crew: &Crew) -> Self {
        let count = rows.variables.len();
        let sorted = rows.variables.into_iter().enumerate().sorted_by_key(|(_, variable)| variable.cost());
        let originals;
        (originals, rows.variables) = sorted.unzip();
        let own_arities = || rows.variables.iter().map(|variable| variable.arity);
        let arities = if formula.score == Score::K2 { own_arities().sorted().dedup().collect() } else { Vec::new() };
        let margin_of = own_arities().map(|arity| arities.binary_search(&arity).ok()).collect();
        let slices = if choose_up_to(count, max_parents + 1) * (rows.distinct as f64) < WORTH_SHARING {
            vec![Slice(0..count)]
        } else {
            // The largest go first, so that the workers finish together.
            (0..count).rev().map(|last| Slice(last..last + 1)).collect()
        };
        let census = Common::new(Census { bits: Bits::new(&rows, max_parents), rows, formula, max_parents, arities });
        let mut empty_set = Walk::new(&census);
        empty_set.record(&[census.rows.total], 1.0, 0);
        let mut terms = empty_set.found;
        for slice in crew.map(STAGE, &census, slices).await.into_iter().rev() {
            terms.joints.iter_mut().zip(slice.joints).for_each(|(all, part)| all.extend(part));
            terms.margins.iter_mut().zip(slice.margins).for_each(|(all, part)| all.extend(part));
        }
        Self { originals, margin_of, terms, colex: Colex::new(count, max_parents + 1) }
    }

    pub fn max_parents(&self) -> usize {
        self.terms.joints.len() - 2
    }

    fn place(&self, variable: usize) -> usize {
        self.originals.iter().position(|&original| original == variable).expect("every variable has a place")
    }

    /// The score of a family, by the caller's indices.
    pub fn get(&self, child: usize, parents: &[usize]) -> f64 {
        let parents: Vec<_> = parents.iter().map(|&parent| self.place(parent)).sorted().collect();
        self.score(self.place(child), &parents, self.colex.rank(parents.iter().copied()))
    }

    #[inline]
    fn score(&self, child: usize, parents: &[usize], rank: usize) -> f64 {
        let (size, SetTerms { joints, margins }) = (parents.len(), &self.terms);
        let margin = match self.margin_of[child] {
            Some(own) => margins[size][rank * margins[0].len() + own],
            None => joints[size][rank],
        };
        joints[size + 1][self.colex.rank_with(parents, child)] - margin
    }

    /// The families of `child` under its prior, thinned where a subset outweighs them by `margin` nats.
    pub fn families(&self, child: usize, prior: &ParentWeights, margin: f64) -> Families {
        let place = self.place(child);
        let mut families = Families::new(self.max_parents());
        // For each set of the size before, the best weight of it or any subset.
        let mut best_within: Vec<f64> = Vec::new();
        for size in 0..=self.max_parents() {
            let mut parents: Vec<_> = (0..size).collect();
            let mut best = Vec::new();
            for rank in 0..self.terms.joints[size].len() {
                let mut best_here = NEVER;
                if !parents.contains(&place) {
                    let originals = parents.iter().map(|&parent| self.originals[parent]);
                    let weight = self.score(place, &parents, rank) + prior.log_weight(originals.clone());
                    let rival =
                        self.colex.ranks_without(&parents, rank).map(|at| best_within[at]).fold(NEVER, logs::max);
                    if let Some(weight) = thin(child, originals.clone(), weight, rival - margin) {
                        families.push(originals, weight);
                    }
                    best_here = logs::max(rival, weight);
                }
                best.extend((size < self.max_parents()).then_some(best_here));
                advance(&mut parents);
            }
            best_within = best;
        }
        families.sorted()
    }
}
