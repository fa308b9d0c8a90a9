//! How badly the model fits a table.
//!
//! If a graph and the model were true, the links that it leaves out and the products of parents would have a χ² of 1
//! for each degree of freedom. What they have beyond that inflates the evidence for every graph, as overdispersion does
//! in a quasi-likelihood.

use itertools::{Itertools, izip};

use super::{
    Blocks, Factor, Forms,
    features::{Block, Space, chi_square, remove, residuals},
    pilot::{climb, strongest_first},
};
use crate::discovery::{
    Column, Data,
    draws::ancestors,
    measured::{dot, partition},
};

/// So many imaginary links that fit keep the one or two that a small table leaves out from deciding.
const IMAGINARY_LINKS: f64 = 6.0;

/// A table's blocks, and one good graph on them.
pub struct Fit {
    pub score: Blocks,
    pub parents: Vec<Vec<usize>>,
    blocks: Vec<Block>,
    space: Space,
    /// The order that breaks ties, so that the order of the columns does not.
    order: Vec<usize>,
}

impl Fit {
    pub fn of(data: &Data, alive: &dyn Fn()) -> Self {
        let space = Space::new(data.shape().rows, data.layout().groups.clone());
        let blocks = Forms::choose(data.columns(), data.layout(), alive).blocks(&space, alive);
        let score = Blocks::new(&blocks, &space, alive);
        let order = strongest_first(&score, data.names());
        Self { parents: climb(&score, &order, alive), score, blocks, space, order }
    }

    /// How many times fewer the rows should count.
    pub fn temperature(&self, alive: &dyn Fn()) -> f64 {
        let products = (0..self.blocks.len()).map(|child| {
            alive();
            self.excess_of_products(child)
        });
        let products = products.sum::<f64>() / self.blocks.len() as f64;
        1.0 + self.excess_of_missing_links(alive).max(0.0) + products.max(0.0)
    }

    /// The mean χ² less 1 between a variable and an earlier one that is no parent, given its parents.
    fn excess_of_missing_links(&self, alive: &dyn Fn()) -> f64 {
        let depth = |variable: usize| ancestors(&self.parents, [variable]).iter().filter(|&&is| is).count();
        let order = self.order.iter().copied().filter(|&variable| self.blocks[variable].straight > 0);
        let order = order.sorted_by_cached_key(|&variable| depth(variable)).collect_vec();
        let straight = |variable: usize| self.score.features(variable).take(self.blocks[variable].straight);
        let (mut factor, mut excess, mut links) = (Factor::default(), 0.0, IMAGINARY_LINKS);
        for (place, &child) in order.iter().enumerate() {
            alive();
            let given = self.parents[child].iter().flat_map(|&parent| self.score.features(parent)).collect_vec();
            // The log determinant of the child, given its parents and another variable.
            let mut left = |other: Option<usize>| {
                let known = given.iter().copied().chain(other.into_iter().flat_map(straight));
                let width = factor.set(&self.score.gram, known.chain(straight(child)));
                factor.log_determinant(width) - factor.log_determinant(width - self.blocks[child].straight)
            };
            let alone = left(None);
            for &other in order[..place].iter().filter(|other| !self.parents[child].contains(other)) {
                let [one, two] = [child, other].map(|variable| self.blocks[variable].straight as f64);
                let rows = (self.score.rows - given.len() as f64 - (one + two + 3.0) / 2.0).max(0.0);
                excess += rows * (alone - left(Some(other))) / (one * two) - 1.0;
                links += 1.0;
            }
        }
        excess / links
    }

    /// The mean χ² less 1 of the products of two of a child's parents.
    fn excess_of_products(&self, child: usize) -> f64 {
        let leading = self.parents[child].iter().filter_map(|&parent| self.blocks[parent].features.first());
        let (leading, targets) = (leading.collect_vec(), self.blocks[child].straight());
        if leading.len() < 2 || targets.is_empty() {
            return 0.0;
        }
        let mut basis = self.basis_of_parents(child);
        // A curve of the parents' sum, as in a logistic or a log-linear model, is no sign of a wrong graph (Tukey, 1949).
        let left = residuals(&targets[..1], &basis).remove(0);
        for power in [2, 3] {
            let fitted = izip!(&targets[0], &left).map(|(value, left)| (value - left).powi(power));
            self.space.extend(&mut basis, fitted.collect());
        }
        let (left, mut chi_squares) = (residuals(targets, &basis), Vec::new());
        for [one, other] in leading.into_iter().array_combinations() {
            let mut product = izip!(one, other).map(|(one, other)| one * other).collect_vec();
            self.space.centre(&mut product);
            remove(&mut product, &basis);
            chi_squares.extend(left.iter().map(|left| chi_square(&product, left)));
        }
        chi_squares.iter().sum::<f64>() / chi_squares.len() as f64 - 1.0
    }

    /// What a mean for each combination of the parents' states gains over the sum of their effects, by Mallows's Cp.
    pub fn gain_of_combinations(&self, columns: &[Column], alive: &dyn Fn()) -> f64 {
        let rows = self.space.rows();
        let gain = |child: usize| {
            alive();
            let basis = self.basis_of_parents(child);
            let (cell_of_row, counts) =
                partition(rows, self.parents[child].iter().filter_map(|&parent| columns[parent].states()));
            let further = counts.len().saturating_sub(basis.len() + 1) as f64;
            let gain = |left: Vec<f64>| {
                let mut sums = vec![0.0; counts.len()];
                izip!(&cell_of_row, &left).for_each(|(&cell, value)| sums[cell as usize] += value);
                let between: f64 = izip!(sums, &counts).map(|(sum, &count)| sum * sum / f64::from(count)).sum();
                let variance = dot(&left, &left) / rows.saturating_sub(basis.len() + 1).max(1) as f64;
                between / variance.max(1e-10) - 2.0 * further
            };
            let has_combinations = further > 0.0;
            let targets = if has_combinations { self.blocks[child].straight() } else { &[] };
            residuals(targets, &basis).into_iter().map(gain).sum::<f64>()
        };
        (0..self.blocks.len()).map(gain).sum()
    }

    fn basis_of_parents(&self, child: usize) -> Vec<Vec<f64>> {
        self.space.basis(self.parents[child].iter().flat_map(|&parent| self.blocks[parent].features.iter().cloned()))
    }
}
