//! The form of each variable's block: its scale, and as many terms of a spline as the other variables ask for.
//!
//! Both are the same in every family, so they favour no direction. Columns may have gaps.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{
    features::{Block, Space},
    stepwise::Predictors,
};
use crate::discovery::{
    Column, Layout,
    measured::{
        curves::Curves,
        scale::{normal_scores, standardise},
        spline::{self, MOST_TERMS, SIZES},
    },
};

/// Past this, which is that of a squared Gaussian, a few rows would decide every correlation of a column's own values.
const MOST_KURTOSIS: f64 = 15.0;
/// A spline is flat beyond so many standard deviations.
const REACH: f64 = 4.0;
/// The most states of one category that are told apart, the commonest first.
const MOST_INDICATORS: usize = 40;
/// The blocks of a very large table are kept narrow, so that they hold about this many numbers at most.
const MOST_NUMBERS: usize = 60_000_000;

/// The most rows on which the forms are chosen: all of them, unless the table is very large.
pub fn screened_rows(rows: usize, variables: usize) -> usize {
    rows.min((50_000_000 / variables.pow(2)).clamp(1_000, 100_000)).max(1)
}

/// At most so many evenly spaced rows.
pub fn spaced_rows(rows: usize, most: usize) -> Vec<usize> {
    (0..rows).step_by(rows.div_ceil(most).max(1)).collect()
}

/// A table on its chosen scales.
pub struct Forms {
    /// Measurements and ordered scales are standardised numbers here.
    pub columns: Vec<Column>,
    /// The terms that each variable asks of each other.
    pub curves: Curves,
}

impl Forms {
    pub fn choose(columns: &[Column], Layout { scales, groups }: &Layout, alive: &dyn Fn()) -> Self {
        let rows = columns[0].rows();
        let sample = spaced_rows(rows, screened_rows(rows, columns.len()));
        let space =
            Space::new(sample.len(), groups.as_ref().map(|groups| sample.iter().map(|&row| groups[row]).collect()));
        let sampled = |column: &Column, terms: usize| {
            alive();
            block(&column.select(&sample), terms, MOST_INDICATORS, &space)
        };

        // Ranks alone would bend the straight relations of a flat or a two-humped column.
        let options = (0..columns.len()).map(|own| scales_of(&columns[own], scales.contains(&own))).collect_vec();
        let both = |options: &Vec<Column>| Block {
            features: options.iter().flat_map(|column| sampled(column, 0).features).collect(),
            straight: 0,
        };
        let blocks = options.iter().map(both).collect_vec();
        let mut predictors = Predictors::new(&blocks);
        let best_predicted = |(own, mut options): (usize, Vec<Column>)| {
            if options.len() == 1 {
                return options.remove(0);
            }
            let (middle, end) = (sampled(&options[0], 0).features.len(), blocks[own].features.len());
            let [ranks, values] = [0..middle, middle..end].map(|targets| predictors.select(own, targets));
            options.swap_remove(usize::from(!values.chosen.is_empty() && values.left < ranks.left * (1.0 - 1e-9)))
        };
        let columns = options.into_iter().enumerate().map(best_predicted).collect_vec();
        drop(predictors);
        drop(blocks);

        let mut curves = Curves::default();
        if columns.iter().any(|column| column.measurements().is_some()) {
            let blocks = columns.iter().map(|column| sampled(column, MOST_TERMS)).collect_vec();
            let mut predictors = Predictors::new(&blocks);
            for (child, block) in blocks.iter().enumerate() {
                alive();
                let chosen = predictors.select(child, 0..block.straight).chosen.into_iter();
                for place in chosen.filter(|place| place.index >= blocks[place.variable].straight) {
                    let terms = SIZES.into_iter().find(|&terms| terms >= place.index).unwrap_or(MOST_TERMS);
                    curves.allow(place.variable, child, terms);
                }
            }
        }
        Self { columns, curves }
    }

    /// Each variable's block, in every row.
    pub(super) fn blocks(self, space: &Space, alive: &dyn Fn()) -> Vec<Block> {
        let widest = (MOST_NUMBERS / (space.rows() * self.columns.len()).max(1)).clamp(3, MOST_INDICATORS);
        let block = |(variable, column): (usize, Column)| {
            alive();
            block(&column, self.curves.most_terms(variable).min(widest - 1), widest, space)
        };
        self.columns.into_iter().enumerate().map(block).collect()
    }
}

/// A category as it is. Anything ordered as the normal scores of its ranks, and then as its own values if they serve.
fn scales_of(column: &Column, is_scale: bool) -> Vec<Column> {
    let mut values = match column {
        Column::Measurements(values) => values.clone(),
        Column::States { cells, .. } if is_scale => cells.iter().map(|&cell| number(cell, cell.into())).collect(),
        Column::States { .. } => return vec![column.clone()],
    };
    let ranks = normal_scores(&values);
    standardise(&mut values);
    let seen = values.iter().filter(|value| !value.is_nan());
    let kurtosis = seen.clone().map(|value| value.powi(4)).sum::<f64>() / seen.count() as f64;
    [ranks].into_iter().chain((kurtosis < MOST_KURTOSIS).then_some(values)).map(Column::Measurements).collect()
}

/// A number for a cell, or NaN for a gap.
fn number(cell: u8, value: f64) -> f64 {
    if cell == Column::GAP { f64::NAN } else { value }
}

/// Standardised numbers with so many terms of a spline, or so many indicators of states.
fn block(column: &Column, terms: usize, indicators: usize, space: &Space) -> Block {
    match column {
        Column::Measurements(values) => {
            let mut features = space.basis([values.clone()]);
            let straight = features.len();
            // A column of few values runs out of terms, and a later one then stands in for an earlier.
            for index in 1..=MOST_TERMS {
                if straight == 0 || features.len() > terms {
                    break;
                }
                let term = values.iter().map(|value| spline::term(index, value.clamp(-REACH, REACH)));
                space.extend(&mut features, term.collect());
            }
            Block { features, straight }
        }
        Column::States { cells, .. } => {
            let mut counts = [0_usize; Column::GAP as usize + 1];
            cells.iter().for_each(|&cell| counts[usize::from(cell)] += 1);
            let count = |state: &u8| counts[usize::from(*state)];
            let states = (0..Column::GAP).filter(|state| count(state) > 0).sorted_by_key(|state| Reverse(count(state)));
            let indicator = |state: u8| cells.iter().map(|&cell| number(cell, (cell == state).into())).collect();
            let most = indicators.min(states.len().saturating_sub(1));
            let features = space.basis(states.take(most).map(indicator));
            Block { straight: features.len(), features }
        }
    }
}
