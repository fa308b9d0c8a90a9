//! Fills missing cells at random, several times over.
//!
//! Drawing a cell from its column alone would blur that column. In a chain `a → b → c`, a blurred `b` no longer
//! screens `a` from `c`, and a false edge `a → c` appears. So each gap is drawn given the rest of its row, under a
//! network. Filled cells bear out whatever network drew them, so each table gets a network that is itself drawn, by
//! what the observed cells say of its edges. An edge that they leave in doubt then shows in only some of the tables.

mod family;
mod recoding;
mod structure;

use std::cmp::Ordering;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use statrs::distribution::{ContinuousCDF, Normal};

use self::{
    family::Family,
    recoding::{Recoding, recode},
    structure::Structure,
};
use super::{Column, Layout, Score};

/// The sweeps that settle the first filling, under a fit to the observed cells.
const FIRST_SWEEPS: usize = 16;
/// The times that a table's network is fitted and its gaps are drawn.
const SWEEPS: usize = 8;
/// The proposals for a measurement whose distribution is not Gaussian.
const PROPOSALS: usize = 4;

/// An endless series of completed copies of a table. The order of the table's rows and columns does not affect them.
pub struct Imputations {
    /// It holds the table, with its rows and columns sorted.
    structure: Structure,
    /// The latest copy of that.
    filled: Vec<Column>,
    /// For each column of the table, its place among those.
    places: Vec<usize>,
    /// How each of those came from the table's.
    recodings: Vec<Recoding>,
    /// The layout of the copies.
    layout: Layout,
    random: ChaCha8Rng,
}

impl Imputations {
    /// Starts the series for a seed. Measurements are filled, and given back, on the scale on which `score` takes them.
    /// `alive` is called every so often.
    pub fn new(
        names: &[String],
        columns: &[Column],
        layout: &Layout,
        score: Score,
        seed: u64,
        alive: &dyn Fn(),
    ) -> Self {
        let sorted = (0..columns.len()).sorted_by_key(|&position| &names[position]).collect_vec();
        let compare = |&one: &usize, &other: &usize| {
            let mut orderings = sorted.iter().map(|&position| match &columns[position] {
                Column::States { cells, .. } => cells[one].cmp(&cells[other]),
                Column::Measurements(values) => values[one].total_cmp(&values[other]),
            });
            let by_group = layout.groups.as_ref().map_or(Ordering::Equal, |groups| groups[one].cmp(&groups[other]));
            orderings.find(|ordering| ordering.is_ne()).unwrap_or(by_group)
        };
        let rows = (0..columns[0].rows()).sorted_by(compare).collect_vec();
        let observed = sorted.iter().map(|&position| columns[position].select(&rows)).collect_vec();
        let groups = layout.groups.as_ref().map(|groups| rows.iter().map(|&row| groups[row]).collect_vec());
        let scales = sorted.iter().positions(|position| layout.scales.contains(position)).collect();
        let (observed, curves, recodings) = recode(&observed, &Layout { scales, groups: groups.clone() }, score, alive);
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut series = Self {
            filled: observed.clone(),
            structure: Structure::learn(observed, curves, &mut random, alive),
            places: (0..sorted.len()).sorted_by_key(|&place| sorted[place]).collect(),
            recodings,
            layout: Layout { scales: layout.scales.clone(), groups },
            random,
        };
        let families = series.fit();
        (0..FIRST_SWEEPS).for_each(|_| series.sweep(&families, alive));
        series
    }

    /// The next completed table, whose rows are in another order than the original's.
    pub fn draw(&mut self, alive: &dyn Fn()) -> Vec<Column> {
        self.structure.redraw(&mut self.random, alive);
        for _ in 0..SWEEPS {
            let families = self.fit();
            self.sweep(&families, alive);
        }
        self.places.iter().map(|&place| self.recodings[place].undo(&self.filled[place])).collect()
    }

    /// The layout of the completed tables.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Fits every family to randomly weighted rows, which makes the fit a draw from its posterior (Rubin, 1981).
    fn fit(&mut self) -> Vec<Family> {
        let weights = (0..self.filled[0].rows()).map(|_| exponential(&mut self.random)).collect_vec();
        let Structure { parents, curves, .. } = &self.structure;
        let fit = |(child, parents): (usize, &Vec<usize>)| Family::fit(&self.filled, &weights, child, parents, curves);
        parents.iter().enumerate().map(fit).collect()
    }

    /// Draws every gap once, given its Markov blanket. The first time, that is the part of it that has no gap left.
    fn sweep(&mut self, families: &[Family], alive: &dyn Fn()) {
        let mut touched = Vec::new();
        for column in self.structure.order() {
            alive();
            let holding = families.iter().filter(|family| family.members().contains(&column)).collect_vec();
            for row in 0..self.filled[column].rows() {
                if self.structure.observed[column].has(row) {
                    continue;
                }
                let is_ready = |member: usize| member == column || self.filled[member].has(row);
                touched.clear();
                touched.extend(holding.iter().filter(|family| family.members().all(is_ready)));
                let mut gap = Gap { filled: &mut self.filled, column, row };
                match gap.filled[column].states() {
                    Some((arity, _)) => gap.draw_state(arity, &touched, &mut self.random),
                    None => gap.draw_measurement(&touched, &mut self.random),
                }
            }
        }
    }
}

fn exponential(random: &mut ChaCha8Rng) -> f64 {
    -libm::log(1.0 - random.random::<f64>())
}

/// One missing cell.
struct Gap<'a> {
    filled: &'a mut [Column],
    column: usize,
    row: usize,
}

impl Gap<'_> {
    /// Gives the cell a measurement, or the state of that number.
    fn set(&mut self, value: f64) {
        match &mut self.filled[self.column] {
            Column::States { cells, .. } => cells[self.row] = value as u8,
            Column::Measurements(values) => values[self.row] = value,
        }
    }

    fn log_weight<'f>(&mut self, value: f64, families: impl Iterator<Item = &'f &'f Family>) -> f64 {
        self.set(value);
        families.map(|family| family.log_weight(self.filled, self.row)).sum()
    }

    /// The state with the largest log weight plus Gumbel noise is a draw in proportion to the weights.
    fn draw_state(&mut self, arity: u8, families: &[&Family], random: &mut ChaCha8Rng) {
        let noisy = |state: f64| (self.log_weight(state, families.iter()) - libm::log(exponential(random)), state);
        let best = (0..arity).map(f64::from).map(noisy).max_by(|one, other| one.0.total_cmp(&other.0));
        self.set(best.map_or(0.0, |(_, state)| state));
    }

    /// Draws from the families that are Gaussian in the cell, and lets the others accept or reject that.
    fn draw_measurement(&mut self, families: &[&Family], random: &mut ChaCha8Rng) {
        let column = self.column;
        let mut value = self.filled[column].measurements().map_or(f64::NAN, |values| values[self.row]);
        let gaussian = || families.iter().filter(|family| family.is_gaussian_in(column));
        let [below, at, above] = [-1.0, 0.0, 1.0].map(|value| self.log_weight(value, gaussian()));
        let precision = (2.0 * at - below - above).max(1e-2);
        let propose = |random: &mut ChaCha8Rng| {
            let normal = Normal::standard().inverse_cdf(random.random::<f64>().max(1e-16));
            (above - below) / (2.0 * precision) + normal / precision.sqrt()
        };
        let others = || families.iter().filter(|family| !family.is_gaussian_in(column));
        if value.is_nan() || others().next().is_none() {
            value = propose(random);
        }
        let mut weight = self.log_weight(value, others());
        for _ in others().next().into_iter().flat_map(|_| 0..PROPOSALS) {
            let proposal = propose(random);
            let proposed = self.log_weight(proposal, others());
            if proposed + exponential(random) > weight {
                (value, weight) = (proposal, proposed);
            }
        }
        self.set(value);
    }
}
