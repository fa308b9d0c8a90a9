//! Seeded tables, as the text that a user would drop.

use itertools::Itertools;
use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

pub struct Source(ChaCha8Rng);

impl Source {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn between(&mut self, least: f64, most: f64) -> f64 {
        least + (most - least) * self.0.random::<f64>()
    }

    pub fn exponential(&mut self) -> f64 {
        -(1.0 - self.between(0.0, 1.0)).ln()
    }

    pub fn normal(&mut self) -> f64 {
        (2.0 * self.exponential()).sqrt() * self.between(0.0, std::f64::consts::TAU).cos()
    }

    /// 1 with these log odds, or else 0.
    pub fn logistic(&mut self, log_odds: f64) -> f64 {
        (self.between(0.0, 1.0) * (1.0 + (-log_odds).exp()) < 1.0).into()
    }

    /// Rows from a function, with a share of the cells blanked.
    pub fn table(
        &mut self,
        header: &str,
        rows: usize,
        blank: f64,
        mut row: impl FnMut(&mut Self) -> Vec<f64>,
    ) -> String {
        let line = |_| {
            let values = row(self);
            let cell = |value: f64| if self.0.random_bool(blank) { "NA".to_owned() } else { value.to_string() };
            values.into_iter().map(cell).join(",") + "\n"
        };
        format!("{header}\n{}", (0..rows).map(line).join(""))
    }

    /// A table of `v0`, `v1` and so on from a random network, and its edges.
    ///
    /// A variable has 2.4 neighbours on average and at most 4 parents. A category has 2 or 3 states, whose shares are
    /// uniform on the simplex for each combination of its categorical parents. A measurement has a standard normal mean
    /// for each, and standard normal noise. A parent that is a measurement adds 0.2 to 1 times its standard score, to
    /// the child or to the log odds of each of its states.
    pub fn network(
        &mut self,
        variables: usize,
        rows: usize,
        categories: f64,
        blank: f64,
    ) -> (String, Vec<(usize, usize)>) {
        let (mut columns, mut edges) = (Vec::<(usize, Vec<f64>)>::new(), Vec::new());
        for child in 0..variables {
            let parents = (0..child).filter(|_| self.0.random_bool(2.4 / (variables - 1) as f64)).take(4).collect_vec();
            let arity = if self.0.random_bool(categories) { self.0.random_range(2..=3) } else { 1 };
            let offsets =
                (0..81 * arity).map(|_| if arity > 1 { self.exponential().ln() } else { self.normal() }).collect_vec();
            let slopes =
                (0..4 * arity).map(|_| self.between(0.2, 1.0) * if self.0.random() { 1.0 } else { -1.0 }).collect_vec();
            let cell = |row: usize| {
                let (states, numbers): (Vec<&(usize, Vec<f64>)>, Vec<_>) =
                    parents.iter().map(|&parent| &columns[parent]).partition(|(arity, _)| *arity > 1);
                let combination = states.iter().fold(0, |index, (_, cells)| 3 * index + cells[row] as usize);
                let effects = (0..arity).map(|state| {
                    let terms =
                        numbers.iter().zip(&slopes[4 * state..]).map(|((_, values), slope)| values[row] * slope);
                    offsets[combination * arity + state] + if arity > 1 && state == 0 { 0.0 } else { terms.sum() }
                });
                let noisy = effects
                    .map(|effect| effect + if arity > 1 { -self.exponential().ln() } else { self.normal() })
                    .collect_vec();
                if arity > 1 {
                    noisy.iter().position_max_by(|one, other| one.total_cmp(other)).unwrap() as f64
                } else {
                    noisy[0]
                }
            };
            let mut values = (0..rows).map(cell).collect_vec();
            if arity == 1 {
                let mean = values.iter().sum::<f64>() / rows as f64;
                let deviation = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / rows as f64).sqrt();
                values.iter_mut().for_each(|value| *value = (*value - mean) / deviation);
            }
            edges.extend(parents.iter().map(|&parent| (parent, child)));
            columns.push((arity, values));
        }
        // The names do not give the order away.
        let mut names = (0..variables).collect_vec();
        names.shuffle(&mut self.0);
        let (header, mut rows_left) = (names.iter().map(|name| format!("v{name}")).join(","), 0..rows);
        let text = self.table(&header, rows, blank, |_| {
            let row = rows_left.next().unwrap();
            columns.iter().map(|(_, values)| values[row]).collect()
        });
        (text, edges.into_iter().map(|(from, to)| (names[from], names[to])).collect())
    }
}
