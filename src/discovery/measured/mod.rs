//! The conditional Gaussian score. It is `bge`, and it judges the networks that fill missing cells.
//!
//! Categories are multinomial, and measurements are Gaussian with a mean for each combination of the categories. A
//! family's score is the marginal likelihood of its variables over that of its parents, so either kind can be a child
//! of the other, and equivalent graphs score the same (Andrews, Ramsey and Cooper, 2018). It is BDeu for a family of
//! categories, and BGe for one of measurements.

mod bge;
pub mod curves;
pub mod scale;
pub mod spline;

use std::sync::{Arc, Mutex, OnceLock};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use self::{
    bge::{Cells, Prior, Scatter},
    curves::Curves,
};
pub use super::scores::Formula;
use super::{Column, Score};

/// The cells of sets of categories are kept until they hold this many numbers.
const MOST_KEPT: usize = 1 << 24;

/// A table that is ready to be scored.
#[derive(Serialize, Deserialize)]
pub struct Measured {
    /// For each variable, the first of its features, or else its categories.
    variables: Vec<Result<usize, Column>>,
    /// Each measurement, followed by the terms of its curves. They are dropped if no category needs them.
    features: Vec<Vec<f64>>,
    scatter: Scatter,
    curves: Curves,
    prior: Prior,
    rows: usize,
    ess: f64,
    /// Each worker fills it for itself.
    #[serde(skip)]
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    cells: FxHashMap<Vec<usize>, Arc<Categories>>,
    numbers: usize,
}

/// What is known of a set of categories.
struct Categories {
    /// BDeu's term for the set.
    joint: f64,
    /// Only families with a measurement need them.
    cells: OnceLock<Cells>,
}

impl Measured {
    /// Takes complete columns, whose measurements are standardised.
    pub fn new(columns: Vec<Column>, curves: Curves, Formula { score, ess }: Formula, alive: &dyn Fn()) -> Self {
        let (rows, mut features) = (columns[0].rows(), Vec::new());
        let mut place = |(variable, column)| match column {
            Column::Measurements(values) => {
                let (first, terms) = (features.len(), spline::basis(&values, curves.most_terms(variable)));
                features.push(values);
                features.extend(terms.into_iter().skip(1));
                Ok(first)
            }
            states => Err(states),
        };
        let variables = columns.into_iter().enumerate().map(&mut place).collect_vec();
        let scatter = Scatter::of(&features, alive);
        if variables.iter().all(Result::is_ok) {
            features.clear();
        }
        let prior = Prior::new(rows, score != Score::Bge);
        Self { variables, features, scatter, curves, prior, rows, ess, kept: Mutex::default() }
    }

    /// The natural log score of a family.
    pub fn score(&self, child: usize, parents: impl Iterator<Item = usize>) -> f64 {
        let (mut features, mut categories) = (Vec::with_capacity(16), Vec::new());
        for parent in parents {
            match self.variables[parent] {
                Ok(first) => features.extend(first..=first + self.curves.terms(parent, child)),
                Err(_) => categories.push(parent),
            }
        }
        if let Ok(own) = self.variables[child] {
            features.push(own);
            return self.terms(categories, &features).1;
        }
        let margin = self.terms(categories.clone(), &features).0;
        categories.push(child);
        self.terms(categories, &features).0 - margin
    }

    /// The log marginal likelihood of some variables, and what the last feature adds to it.
    fn terms(&self, mut categories: Vec<usize>, features: &[usize]) -> (f64, f64) {
        if categories.is_empty() {
            return self.prior.terms(&self.scatter, None, features);
        }
        categories.sort_unstable();
        let known = self.categories(&categories);
        if features.is_empty() {
            return (known.joint, 0.0);
        }
        let cells = known.cells.get_or_init(|| {
            let (cell_of_row, counts) = self.partition(&categories);
            self.kept.lock().expect("no thread panics with it").numbers += counts.len() * self.features.len();
            self.prior.cells(&self.features, &cell_of_row, &counts)
        });
        let (whole, last) = self.prior.terms(&self.scatter, Some(cells), features);
        (known.joint + whole, last)
    }

    fn categories(&self, set: &[usize]) -> Arc<Categories> {
        if let Some(known) = self.kept.lock().expect("no thread panics with it").cells.get(set) {
            return Arc::clone(known);
        }
        let imaginary = self.ess / self.states(set).map(|(arity, _)| f64::from(arity)).product::<f64>();
        let counts = self.partition(set).1.into_iter().sorted_unstable().dedup_with_count();
        let rise = |count: u32| libm::lgamma(imaginary + f64::from(count)) - libm::lgamma(imaginary);
        let joint = counts.map(|(cells, count)| cells as f64 * rise(count)).sum::<f64>()
            - (libm::lgamma(self.ess + self.rows as f64) - libm::lgamma(self.ess));
        let known = Arc::new(Categories { joint, cells: OnceLock::new() });
        let mut kept = self.kept.lock().expect("no thread panics with it");
        if kept.numbers > MOST_KEPT {
            *kept = Kept::default();
        }
        kept.numbers += 24;
        kept.cells.insert(set.to_vec(), Arc::clone(&known));
        known
    }

    fn states(&self, set: &[usize]) -> impl Iterator<Item = (u8, &[u8])> {
        set.iter().filter_map(|&variable| self.variables[variable].as_ref().err()?.states())
    }

    fn partition(&self, set: &[usize]) -> (Vec<u32>, Vec<u32>) {
        partition(self.rows, self.states(set))
    }
}

/// Each row's cell, and each cell's rows, for the combinations of states that occur.
pub fn partition<'a>(rows: usize, columns: impl Iterator<Item = (u8, &'a [u8])>) -> (Vec<u32>, Vec<u32>) {
    let (mut cell_of_row, mut counts) = (vec![0; rows], vec![rows as u32]);
    for (arity, states) in columns {
        let mut finer = vec![u32::MAX; counts.len() * usize::from(arity)];
        counts.clear();
        for (cell, &state) in cell_of_row.iter_mut().zip(states) {
            let finer = &mut finer[*cell as usize * usize::from(arity) + usize::from(state)];
            if *finer == u32::MAX {
                *finer = counts.len() as u32;
                counts.push(0);
            }
            *cell = *finer;
            counts[*cell as usize] += 1;
        }
    }
    (cell_of_row, counts)
}

/// The sum of products, in four lanes.
pub fn dot(one: &[f64], other: &[f64]) -> f64 {
    let ((quads, rest), (other_quads, other_rest)) = (one.as_chunks::<4>(), other.as_chunks::<4>());
    let add = |sums: [f64; 4], (one, other): (&[f64; 4], &[f64; 4])| {
        std::array::from_fn(|lane| sums[lane] + one[lane] * other[lane])
    };
    let sums = quads.iter().zip(other_quads).fold([0.0; 4], add);
    sums.iter().sum::<f64>() + rest.iter().zip(other_rest).map(|(one, other)| one * other).sum::<f64>()
}
