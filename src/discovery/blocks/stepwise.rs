//! Forward selection of the features that predict one variable.

use std::{ops::Range, rc::Rc};

use itertools::{Itertools, izip};
use libm::log;
use rustc_hash::FxHashMap;

use super::features::{Block, chi_square, remove, subtract};
use crate::discovery::measured::dot;

const MOST_STEPS: usize = 14;
/// The most features that may look good, and then fail the test.
const MOST_FAILURES: usize = 8;
/// Sums of products are kept until they are this many.
const MOST_KEPT: usize = 12_000_000;

/// One feature of one variable's block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub variable: usize,
    pub index: usize,
}

/// What a selection found.
pub struct Selection {
    pub chosen: Vec<Place>,
    /// The sum of the squares that they leave.
    pub left: f64,
}

/// The features of some blocks, among which selections are made.
pub struct Predictors<'a> {
    blocks: &'a [Block],
    /// Every feature, by variable.
    places: Vec<Place>,
    /// Some features' sums of products with every feature. Most serve several selections.
    products: FxHashMap<Place, Rc<[f64]>>,
}

impl<'a> Predictors<'a> {
    pub fn new(blocks: &'a [Block]) -> Self {
        let of_block =
            |(variable, block): (usize, &Block)| (0..block.features.len()).map(move |index| Place { variable, index });
        Self { blocks, places: blocks.iter().enumerate().flat_map(of_block).collect(), products: FxHashMap::default() }
    }

    fn values(&self, Place { variable, index }: Place) -> &'a Vec<f64> {
        &self.blocks[variable].features[index]
    }

    fn products(&mut self, place: Place) -> Rc<[f64]> {
        if let Some(known) = self.products.get(&place) {
            return Rc::clone(known);
        } else if self.products.len() * self.places.len() > MOST_KEPT {
            self.products.clear();
        }
        let products = self.places.iter().map(|&other| dot(self.values(place), self.values(other))).collect();
        Rc::clone(self.products.entry(place).or_insert(products))
    }

    /// Selects for some of a variable's features, among the blocks of the others.
    pub fn select(&mut self, variable: usize, targets: Range<usize>) -> Selection {
        let targets = targets.map(|index| Place { variable, index }).collect_vec();
        let mut residuals = targets.iter().map(|&target| self.values(target).clone()).collect_vec();
        let Some(rows) = residuals.first().map(|values| values.len() as f64) else {
            return Selection { chosen: Vec::new(), left: 0.0 };
        };
        let least = least_chi_square(targets.len(), rows, self.blocks.len());
        // For every feature: its sum of products with each residual and with each of the basis, and the sum of the
        // squares that the basis leaves of it. That is 0 for one which is out of the running.
        let mut with_residuals = targets.iter().map(|&target| self.products(target).to_vec()).collect_vec();
        let mut with_basis: Vec<Vec<f64>> = Vec::new();
        let mut left =
            self.places.iter().map(|place| if place.variable == variable { 0.0 } else { rows }).collect_vec();
        let (mut basis, mut chosen, mut failures) = (Vec::new(), Vec::new(), 0);
        while chosen.len() < MOST_STEPS && failures < MOST_FAILURES {
            let variances = residuals.iter().map(|values| (dot(values, values) / rows).max(1e-10)).collect_vec();
            let gain = |candidate: usize| {
                let shares = izip!(&with_residuals, &variances)
                    .map(|(products, variance)| products[candidate].powi(2) / variance);
                (candidate, shares.sum::<f64>() / left[candidate])
            };
            let gains = left.iter().positions(|&left| left > 1e-6 * rows).map(gain).filter(|&(_, gain)| gain > least);
            let Some((best, _)) = gains.max_by(|one, other| one.1.total_cmp(&other.1)) else { break };
            left[best] = 0.0;
            let mut new = self.values(self.places[best]).clone();
            remove(&mut new, &basis);
            if residuals.iter().map(|values| chi_square(&new, values)).sum::<f64>() <= least {
                failures += 1;
                continue;
            }
            let factor = (rows / dot(&new, &new)).sqrt();
            let mut shared = self.products(self.places[best]).to_vec();
            with_basis.iter().for_each(|earlier| subtract(&mut shared, earlier[best] / rows, earlier));
            new.iter_mut().chain(&mut shared).for_each(|value| *value *= factor);
            izip!(&mut left, &shared).for_each(|(left, shared)| *left -= shared * shared / rows);
            for (values, products) in izip!(&mut residuals, &mut with_residuals) {
                let slope = dot(values, &new) / rows;
                subtract(values, slope, &new);
                subtract(products, slope, &shared);
            }
            basis.push(new);
            with_basis.push(shared);
            chosen.push(self.places[best]);
        }
        Selection { chosen, left: residuals.iter().map(|values| dot(values, values)).sum() }
    }
}

/// What the extended BIC asks of one feature. For several targets it is about as far out in the tail of their χ².
fn least_chi_square(targets: usize, rows: f64, variables: usize) -> f64 {
    let (single, further) = (log(rows) + 2.0 * log(2.0 * variables as f64), targets as f64 - 1.0);
    single + further + (2.0 * further * single).sqrt()
}
