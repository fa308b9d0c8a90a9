//! Forward sampling.

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Network;
use crate::text;

impl Network {
    /// Endless rows, each with the position of every variable's state. One seed gives one sequence.
    pub fn rows(&self, seed: u64) -> impl Iterator<Item = Vec<u8>> {
        let order = self.order();
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        std::iter::repeat_with(move || {
            let mut row = vec![0; order.len()];
            for &variable in &order {
                row[variable] = draw(self.row(variable, |parent| row[parent].into()), random.random());
            }
            row
        })
    }

    /// The first `rows` of [`Network::rows`], as one column for each variable.
    pub fn simulate(&self, rows: usize, seed: u64) -> Vec<Vec<u8>> {
        let mut columns = vec![Vec::new(); self.variables().len()];
        for row in self.rows(seed).take(rows) {
            columns.iter_mut().zip(row).for_each(|(column, state)| column.push(state));
        }
        columns
    }

    /// A header and then [`Network::rows`], as lines of CSV with their ends.
    pub fn csv_lines(&self, seed: u64) -> impl Iterator<Item = String> {
        let header = self.0.iter().map(|variable| field(&variable.name)).join(",");
        let states = self.0.iter().map(|variable| variable.states.iter().map(|state| field(state)).collect_vec());
        let states = states.collect_vec();
        let rows = self
            .rows(seed)
            .map(move |row| states.iter().zip(row).map(|(all, state)| &all[usize::from(state)]).join(","));
        std::iter::once(header).chain(rows).map(|line| line + "\n")
    }
}

/// A name as one field of CSV. A number or a lone sign is no formula, so it stays as it is.
fn field(name: &str) -> String {
    let harmless = name.parse::<f64>().is_ok() || matches!(name, "+" | "-");
    let name = if harmless { name.into() } else { text::cell(name) };
    if name.contains([',', ';', '"']) { format!("\"{}\"", name.replace('"', "\"\"")) } else { name.into_owned() }
}

/// The state on which a uniform number falls. One of probability zero is never drawn, whatever the rounding.
fn draw(distribution: &[f64], mut uniform: f64) -> u8 {
    let mut drawn = 0;
    for (state, &probability) in distribution.iter().enumerate().filter(|(_, probability)| **probability > 0.0) {
        drawn = state;
        uniform -= probability;
        if uniform < 0.0 {
            break;
        }
    }
    drawn as u8
}
