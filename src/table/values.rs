//! A variable as numbers.

use super::{MISSING, Variable, skips::SKIPPED};

/// Pairs of states that deny and affirm.
const ANSWERS: [[&str; 2]; 7] = [
    ["no", "yes"],
    ["n", "y"],
    ["false", "true"],
    ["f", "t"],
    ["absent", "present"],
    ["negative", "positive"],
    ["low", "high"],
];

impl Variable {
    /// Its states as numbers, if they all are numbers and ascend.
    pub fn numbers(&self) -> Option<Vec<f64>> {
        let number = |state: &String| state.parse().ok().filter(|number: &f64| number.is_finite());
        let numbers: Vec<f64> = self.states.iter().map(number).collect::<Option<_>>()?;
        numbers.is_sorted_by(|one, next| one < next).then_some(numbers)
    }

    /// A number for each state: its own, or else its position.
    pub fn steps(&self) -> Vec<f64> {
        self.numbers().unwrap_or_else(|| (0..self.states.len()).map(|state| state as f64).collect())
    }

    /// Each row's measurement or step, or NaN.
    pub fn values(&self) -> Vec<f64> {
        self.measurements.clone().unwrap_or_else(|| {
            let steps = self.steps();
            self.cells.iter().map(|&cell| if cell == MISSING { f64::NAN } else { steps[usize::from(cell)] }).collect()
        })
    }

    /// The same, with NaN too where an ordered variable does not apply, since the number there only stands in.
    pub fn real_values(&self) -> Vec<f64> {
        let is_filled = self.is_ordered() && self.states.first().is_some_and(|state| state == SKIPPED);
        let value = |(value, &cell): (f64, &u8)| if is_filled && cell == 0 { f64::NAN } else { value };
        self.values().into_iter().zip(&self.cells).map(value).collect()
    }

    /// Of two states, the one that says yes or is the larger number.
    pub fn affirmative(&self) -> Option<usize> {
        let ([one, other], None) = (&self.states[..], &self.measurements) else { return None };
        let reads = |no: &str, yes: &str| {
            ANSWERS.iter().any(|answer| answer[0].eq_ignore_ascii_case(no) && answer[1].eq_ignore_ascii_case(yes))
        };
        if reads(other, one) { Some(0) } else { (reads(one, other) || self.numbers().is_some()).then_some(1) }
    }

    /// Whether it makes sense to say that it rises.
    pub fn is_ordered(&self) -> bool {
        self.measurements.is_some() || self.is_scale || self.affirmative().is_some()
    }
}
