//! The score `auto`, for categories, ordered scales, counts and measurements alike.
//!
//! Each variable is a block of features: indicators of its states, or its values and the terms of a spline. A set of
//! variables is worth the dependence among its blocks, taken as Gaussian, less a price for each pair in it. A family
//! scores the worth of all its variables less that of its parents. Any score of that form gives equivalent graphs the
//! same value, so no curve and no change of scale can settle a direction.

mod factor;
mod features;
mod form;
mod misfit;
mod pilot;
mod stepwise;

use itertools::Itertools;
use libm::log1p;
use serde::{Deserialize, Serialize};

pub use self::{
    factor::Factor,
    features::group_means,
    form::{Forms, screened_rows, spaced_rows},
};
use self::{
    factor::Gram,
    features::{Block, Space},
    misfit::Fit,
};
use super::{Column, Data};

/// The prior variance of the correlations between two blocks, summed over their pairs of features.
const PRIOR_DEPENDENCE: f64 = 0.5;
/// Among about so few variables, the prior by size favours joining them all, and a link costs more to offset that.
const FEW_VARIABLES: f64 = 7.0;
/// The combinations of variables with at most this many states are few enough to count.
pub const FEW_STATES: u8 = 3;
/// Such variables are counted, unless that predicts the table worse by this much χ².
const CLEAR_LOSS: f64 = 20.0;
/// Counting longer scales misses all but strong links, so it must predict each variable better by this much χ².
const CLEAR_GAIN: f64 = 10.0;
/// So many rows tell whether a table is better counted.
const MOST_TRIAL_ROWS: usize = 5_000;

/// A table that is ready to be scored.
#[derive(Serialize, Deserialize)]
pub struct Blocks {
    gram: Gram,
    /// Where each variable's features start, and where the last one's end.
    starts: Vec<usize>,
    /// The rows, less those that the means of the groups use up.
    rows: f64,
    /// Each block's kurtosis beyond a Gaussian's. It is large where a few rows hold most of the variance.
    kurtoses: Vec<f64>,
    /// For each variable, the price of a pair with each earlier one.
    prices: Vec<Vec<f64>>,
    temperature: f64,
    largest_family: usize,
}

impl Blocks {
    /// The blocks of a table, or `None` if it is better counted.
    pub fn of(data: &Data, alive: &dyn Fn()) -> Option<Self> {
        let (rows, variables) = (data.shape().rows, data.names().len());
        let can_be_counted = data.shape().measurements == 0 && data.layout().groups.is_none();
        let sample = spaced_rows(rows, screened_rows(rows, variables).min(MOST_TRIAL_ROWS));
        let trial = can_be_counted.then(|| data.select(&sample));
        let trial = trial.as_ref().map(|trial| (trial, Fit::of(trial, alive)));
        if trial.as_ref().is_some_and(|(trial, fit)| is_better_counted(trial, fit, alive)) {
            return None;
        }
        let fit = match trial {
            Some((_, fit)) if sample.len() == rows => fit,
            _ => Fit::of(data, alive),
        };
        let temperature = fit.temperature(alive);
        let mut score = fit.score;
        score.largest_family = fit.parents.iter().map(Vec::len).max().unwrap_or(0);
        score.temper(temperature);
        Some(score)
    }

    fn new(blocks: &[Block], space: &Space, alive: &dyn Fn()) -> Self {
        let ends = blocks.iter().scan(0, |end, block| {
            *end += block.features.len();
            Some(*end)
        });
        let mut score = Self {
            gram: Gram::of(&blocks.iter().flat_map(|block| &block.features).collect_vec(), alive),
            starts: [0].into_iter().chain(ends).collect(),
            rows: space.free_rows() as f64,
            kurtoses: blocks.iter().map(Block::excess_kurtosis).collect(),
            prices: Vec::new(),
            temperature: 1.0,
            largest_family: 0,
        };
        score.temper(1.0);
        score
    }

    /// Makes the rows count as so many times fewer.
    fn temper(&mut self, temperature: f64) {
        self.temperature = temperature;
        let row = |one: usize| (0..one).map(|other| self.price(one, other)).collect();
        self.prices = (0..self.variables()).map(row).collect();
    }

    /// The dependence at which a link between two variables is as likely as none.
    fn price(&self, one: usize, other: usize) -> f64 {
        let correlations = (self.width(one) * self.width(other)).max(1) as f64;
        // Two rare values in one row look like far more dependence than they are evidence of.
        let coincidence = self.kurtoses[one] * self.kurtoses[other] / self.rows;
        let chance = (correlations + coincidence) / 2.0;
        // A link multiplies the χ² of the correlations by 1 + g, as under Zellner's prior.
        let g = PRIOR_DEPENDENCE * self.rows / self.temperature / correlations;
        let occam = correlations / 2.0 * (log1p(g) * (1.0 + g) / g - 1.0);
        let scarcity = log1p(FEW_VARIABLES / self.variables() as f64);
        // An arrow is sure because it saves links. Where the model fits badly, a missing link is worth less, but at
        // least a third, so that unrelated variables stay apart.
        scarcity + chance / self.temperature + occam * (1.0 + 2.0 / self.temperature) / 3.0
    }

    pub fn variables(&self) -> usize {
        self.starts.len() - 1
    }

    /// How many times fewer the rows count, since the model fits badly. It is 1 if it fits.
    pub fn temperature(&self) -> f64 {
        self.temperature
    }

    /// The most parents that one variable has in one good graph.
    pub fn largest_family(&self) -> usize {
        self.largest_family
    }

    fn width(&self, variable: usize) -> usize {
        self.starts[variable + 1] - self.starts[variable]
    }

    fn features(&self, variable: usize) -> std::ops::Range<usize> {
        self.starts[variable]..self.starts[variable + 1]
    }

    /// The natural log score of a family, against that of the child alone. It is quickest if the family before had
    /// the same first parents.
    pub fn score(&self, factor: &mut Factor, child: usize, parents: impl Iterator<Item = usize> + Clone) -> f64 {
        let features = parents.clone().chain([child]).flat_map(|variable| self.features(variable));
        let width = factor.set(&self.gram, features);
        let parents_width = width - self.width(child);
        let dependence = -self.rows / 2.0 * (factor.log_determinant(width) - factor.log_determinant(parents_width));

        let (among_parents, with_child) = self.prices_of(child, parents);
        dependence / self.temperature - self.crowded(width, parents_width, among_parents, with_child)
    }

    /// The score of a set of parents, and its score with each addition.
    pub fn scores(&self, factor: &mut Factor, child: usize, set: &[usize], additions: &[usize]) -> (f64, Vec<f64>) {
        let own = self.score(factor, child, set.iter().copied());
        let parents_width: usize = set.iter().map(|&parent| self.width(parent)).sum();
        let (width, (among_parents, with_child)) =
            (parents_width + self.width(child), self.prices_of(child, set.iter().copied()));
        let dependence = own + self.crowded(width, parents_width, among_parents, with_child);
        // Most blocks are one feature, and those are scored all at once.
        let is_single = |addition: usize| self.width(addition) == 1;
        let singles = additions.iter().filter(|&&addition| is_single(addition)).map(|&single| self.starts[single]);
        let mut ratios = factor.shares_left(&self.gram, parents_width, width, &singles.collect_vec()).into_iter();
        let score = |&addition: &usize| match is_single(addition).then(|| ratios.next()).flatten() {
            None => self.score(factor, child, set.iter().copied().chain([addition])),
            Some(ratio) => {
                let among_parents =
                    among_parents + set.iter().map(|&parent| self.pair_price(parent, addition)).sum::<f64>();
                let with_child = with_child + self.pair_price(addition, child);
                let price = self.crowded(width + 1, parents_width + 1, among_parents, with_child);
                dependence - self.rows / 2.0 / self.temperature * libm::log(ratio) - price
            }
        };
        (own, additions.iter().map(score).collect())
    }

    #[inline]
    fn pair_price(&self, one: usize, other: usize) -> f64 {
        self.prices[one.max(other)][one.min(other)]
    }

    /// The prices of the pairs among some parents, and of those with the child.
    fn prices_of(&self, child: usize, parents: impl Iterator<Item = usize> + Clone) -> (f64, f64) {
        let (mut among_parents, mut with_child) = (0.0, 0.0);
        for (index, parent) in parents.clone().enumerate() {
            among_parents += parents.clone().take(index).map(|earlier| self.pair_price(parent, earlier)).sum::<f64>();
            with_child += self.pair_price(parent, child);
        }
        (among_parents, with_child)
    }

    /// The price of a family of so many features, less that of its parents.
    #[inline]
    fn crowded(&self, width: usize, parents_width: usize, among_parents: f64, with_child: f64) -> f64 {
        self.crowding(width) * (among_parents + with_child) - self.crowding(parents_width) * among_parents
    }

    /// How much more dependence chance gives to so many features than to two. The first factor is Bartlett's
    /// correction. The second bars sets with nearly as many features as there are rows.
    fn crowding(&self, features: usize) -> f64 {
        let share = (features as f64 / (self.rows - 1.0).max(1.0)).min(0.999);
        1.0 / ((1.0 - share / 3.0) * (1.0 - share * share))
    }
}

/// Whether the combinations of a table's states predict it better than the sums of their effects.
fn is_better_counted(data: &Data, fit: &Fit, alive: &dyn Fn()) -> bool {
    let has_few_states = |column: &Column| column.states().is_some_and(|(arity, _)| arity <= FEW_STATES);
    let is_cheap = data.columns().iter().all(has_few_states);
    fit.gain_of_combinations(data.columns(), alive)
        > if is_cheap { -CLEAR_LOSS } else { CLEAR_GAIN * data.names().len() as f64 }
}
