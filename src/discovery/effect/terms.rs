//! The terms through which a variable enters a regression.

use itertools::Itertools;

use crate::table::Variable;

/// The quantiles at which a natural cubic spline bends. The first one, three or seven lie evenly about the median.
const KNOTS: [f64; 7] = [0.5, 0.25, 0.75, 0.1, 0.9, 0.375, 0.625];
/// A spline is straight beyond this share of the rows at each end.
const TAIL: f64 = 0.01;
/// The terms of a curve that is not the one under study.
pub const USUAL_BENDS: usize = 3;

/// A function of one variable, about as large as 1.
#[derive(Clone, Copy)]
pub enum Term {
    /// Runs from 0 to 1 between two values.
    Line { low: f64, high: f64 },
    /// Bends at a knot between them, and is straight outside them.
    Bend { low: f64, high: f64, knot: f64 },
    /// Is 1 at this value and 0 elsewhere.
    Indicator(f64),
}

impl Term {
    pub fn at(self, value: f64) -> f64 {
        let cube = |value: f64| value.max(0.0).powi(3);
        match self {
            Self::Line { low, high } => (value - low) / (high - low),
            Self::Bend { low, high, knot } => {
                let [value, knot] = [value, knot].map(|own| Self::Line { low, high }.at(own));
                cube(value - knot) - (1.0 - knot) * cube(value) - knot * cube(value - 1.0)
            }
            Self::Indicator(state) => f64::from(value == state),
        }
    }
}

/// A variable's values, with its terms.
pub struct Terms {
    /// In each row, or NaN.
    pub values: Vec<f64>,
    /// A line for anything ordered, and otherwise an indicator of each state.
    pub straight: Vec<Term>,
    /// The bends of a measurement, or the indicators of a scale.
    pub curved: Vec<Term>,
    pub is_measured: bool,
}

impl Terms {
    /// Takes the variable's values in the rows in use.
    pub fn new(variable: &Variable, values: Vec<f64>) -> Self {
        let is_measured = variable.measurements.is_some();
        let indicators = variable.steps().into_iter().map(Term::Indicator).collect_vec();
        let sorted = sorted(&values);
        let ends = [TAIL, 0.0].map(|tail| (quantile(&sorted, tail), quantile(&sorted, 1.0 - tail)));
        let (straight, curved) = match ends.into_iter().find(|(low, high)| low < high) {
            Some((low, high)) if is_measured => {
                // Knots among the distinct values still differ where most rows have one value.
                let inner = sorted.into_iter().filter(|&value| low < value && value < high).dedup().collect_vec();
                let knots = KNOTS.iter().map(|&share| quantile(&inner, share)).filter(|knot| !knot.is_nan());
                (vec![Term::Line { low, high }], knots.map(|knot| Term::Bend { low, high, knot }).collect())
            }
            Some((low, high)) if variable.is_scale => (vec![Term::Line { low, high }], indicators),
            _ => (indicators, Vec::new()),
        };
        Self { values, straight, curved, is_measured }
    }

    /// The curved terms that serve where the variable is only adjusted for.
    pub fn usual_curve(&self) -> &[Term] {
        if self.is_measured { &self.curved[..self.curved.len().min(USUAL_BENDS)] } else { &self.curved }
    }

    /// A term in some rows.
    pub fn column(&self, term: Term, rows: &[usize]) -> Vec<f64> {
        rows.iter().map(|&row| term.at(self.values[row])).collect()
    }
}

/// The values that are no gaps, ascending.
pub fn sorted(values: &[f64]) -> Vec<f64> {
    values.iter().copied().filter(|value| !value.is_nan()).sorted_unstable_by(f64::total_cmp).collect()
}

/// The value that is nearest to a share of the way through some, or NaN if there is none.
pub fn quantile(sorted: &[f64], share: f64) -> f64 {
    sorted.get((share * sorted.len().saturating_sub(1) as f64).round() as usize).copied().unwrap_or(f64::NAN)
}
