//! The two terms of a family score. Each is a sum over the cells of one set of variables, so sets are counted once
//! and shared between families: score(child, parents) = joint(parents and child) − margin(parents).

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::discovery::Score;

/// The first few tables reach this count, and the others only the second. Most data needs few.
const TABULATED: (u32, u32) = (1 << 16, 1 << 10);
const LONG_TABLES: usize = 24;
/// Variables of many different arities could fill the memory with tables.
const MOST_TABLES: usize = 1 << 11;

/// A score with its parameter.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Formula {
    pub score: Score,
    pub ess: f64,
}

/// Computes terms, and remembers the logarithms that they take.
pub struct Terms {
    formula: Formula,
    rows: u32,
    /// By the bits of the imaginary count in a cell. NaN marks what has not been needed yet.
    tables: FxHashMap<u64, Vec<f64>>,
}

impl Terms {
    pub fn new(formula: Formula, rows: u32) -> Self {
        Self { formula, rows, tables: FxHashMap::default() }
    }

    /// The term of a whole family.
    pub fn joint(&mut self, counts: &[u32], configurations: f64) -> f64 {
        match self.formula.score {
            Score::Auto | Score::Bge | Score::Bdeu => self.dirichlet(counts, self.formula.ess / configurations),
            Score::K2 => self.dirichlet(counts, 1.0),
            Score::Bic => {
                let fit = self.sum(counts, 0.0, |count| count * libm::log(count.max(1.0)));
                fit - 0.5 * libm::log(f64::from(self.rows.max(1))) * configurations
            }
        }
    }

    /// The term of the parents of a child with `arity` states. Only K2's differs from [`Self::joint`].
    pub fn margin(&mut self, counts: &[u32], configurations: f64, arity: u8) -> f64 {
        match self.formula.score {
            Score::K2 => self.dirichlet(counts, arity.into()),
            _ => self.joint(counts, configurations),
        }
    }

    fn dirichlet(&mut self, counts: &[u32], imaginary: f64) -> f64 {
        self.sum(counts, imaginary, |count| libm::lgamma(imaginary + count) - libm::lgamma(imaginary))
    }

    fn sum(&mut self, counts: &[u32], key: f64, term: impl Fn(f64) -> f64) -> f64 {
        if self.tables.len() == MOST_TABLES {
            self.tables.clear();
        }
        let length =
            self.rows.min(if self.tables.len() < LONG_TABLES { TABULATED.0 } else { TABULATED.1 }) as usize + 1;
        let table = self.tables.entry(key.to_bits()).or_insert_with(|| vec![f64::NAN; length]);
        let look_up = |&count: &u32| match table.get_mut(count as usize) {
            Some(known) if !known.is_nan() => *known,
            Some(unknown) => {
                *unknown = term(count.into());
                *unknown
            }
            None => term(count.into()),
        };
        counts.iter().map(look_up).sum()
    }
}
