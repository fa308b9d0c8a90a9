//! The sum over all orders of some neighbouring variables, given those that come before them.

use std::ops::Range;

use itertools::Itertools;
use rand::Rng;

use super::{
    lattice::{Lattice, Watch},
    layers::Pages,
    steps::Steps,
    stream::Stream,
};
use crate::discovery::{
    Error, families::Places, logs::NEVER, model::Model, prior::OrderWeights, scaled::Scaled, tally::Tally,
};

/// A family that the bucket allows.
struct Allowed {
    family: usize,
    /// Its parents within the bucket.
    inside: u64,
    weight: Scaled,
}

/// A stretch of an order, with the families that its variables may have in any order of it.
pub struct Bucket<'a> {
    prior: &'a OrderWeights,
    /// The variable of each bit. The earliest has the highest.
    variables: Vec<usize>,
    allowed: Vec<Vec<Allowed>>,
    pages: Pages,
}

impl<'a> Bucket<'a> {
    /// The bucket at `range` of an order that obeys the hard knowledge.
    pub fn new(model: &Model, prior: &'a OrderWeights, order: &[usize], places: &Places, range: Range<usize>) -> Self {
        let (start, end) = (range.start as u16, range.end as u16);
        let allowed = |&child: &usize| {
            let (families, satellites) = (&model.families[child], &model.satellites[child]);
            let bit = |parent: usize| if places[parent] > start { 1 << (end - places[parent]) } else { 0 };
            let (mut allowed, mut top, mut floor) = (Vec::new(), None, NEVER);
            for (family, &weight) in families.weights.iter().enumerate() {
                if weight < floor {
                    break;
                }
                let last = families.last_place(family, places);
                if last > end {
                    continue;
                } else if last <= start {
                    // This one fits every order of the bucket.
                    floor = floor.max(weight - model.depth);
                }
                let inside = if last <= start { 0 } else { families.parents(family).map(bit).sum() };
                let weight = Scaled::from_log(weight - *top.get_or_insert(weight));
                allowed.push(Allowed { family, inside, weight });
                for (index, _, share) in
                    satellites.of(family, places).filter(|&(_, last, share)| last <= end && share > 0.0)
                {
                    allowed.push(Allowed {
                        family: families.len() + index,
                        inside: inside + satellites.further(index).map(bit).sum::<u64>(),
                        weight: (weight * Scaled::from_log(libm::log(share.into()))).normal(),
                    });
                }
            }
            allowed
        };
        let pages = Pages::new(&order[range.clone()], |earlier, later| prior.log_weight(later, earlier) == NEVER);
        let variables = order[range].iter().rev().copied().collect_vec();
        Self { prior, allowed: variables.iter().map(allowed).collect(), variables, pages }
    }

    /// Adds the probability of every edge into the bucket to `tally`, and draws orders of it.
    pub fn sum(
        self,
        tally: &mut Tally,
        draws: usize,
        rng: &mut impl Rng,
        watch: Watch,
    ) -> Result<Vec<Vec<usize>>, Error> {
        let members = self.variables.len();
        let size = self.allowed.iter().flatten().map(|allowed| allowed.inside.count_ones()).max().unwrap_or(0);
        let [mut weights, mut factors] = [(); 2].map(|()| Stream::new(members, size as usize));
        for (child, allowed) in self.allowed.iter().enumerate() {
            allowed.iter().for_each(|allowed| weights.add_family(child, allowed.inside, allowed.weight));
        }
        let steps = Steps::new(&self.variables, self.prior, weights);
        let lattice = Lattice::forward(members, self.pages.keys(), steps, watch)?;
        let mut orders = lattice.backward(&mut factors, draws, rng, watch)?;
        for (bit, (&child, allowed)) in self.variables.iter().zip(&self.allowed).enumerate() {
            let shares = allowed.iter().map(|allowed| {
                (allowed.family, (allowed.weight * factors.family(bit, allowed.inside)).over(Scaled::ONE).into())
            });
            tally.add(child, &shares.collect_vec());
        }
        orders.iter_mut().flatten().for_each(|bit| *bit = self.variables[*bit]);
        Ok(orders)
    }
}
