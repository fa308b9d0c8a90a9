//! A variable as something that is set, or whose mean is taken.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::EffectError;
use crate::{
    discovery::{quantile, sorted},
    figure::{Axis, significant},
    table::{Variable, find_state},
};

/// The quantiles at which the curve of a measurement is shown.
const CURVE: [f64; 9] = [0.02, 0.1, 0.25, 0.375, 0.5, 0.625, 0.75, 0.9, 0.98];
/// So many states are shown at most, the commonest first.
const MOST_STATES: usize = 12;

/// One value of a variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level {
    /// The number, or the state's position.
    pub value: f64,
    /// As it is written.
    pub name: String,
}

/// The values that a variable can be set to.
pub(super) struct Levels<'a> {
    variable: &'a Variable,
    /// In the rows, ascending.
    sorted: Vec<f64>,
}

impl<'a> Levels<'a> {
    pub fn new(variable: &'a Variable) -> Self {
        Self { variable, sorted: sorted(&variable.real_values()) }
    }

    fn level(&self, value: f64) -> Level {
        let state = self.variable.steps().iter().position(|&step| step == value);
        match state.filter(|_| self.variable.measurements.is_none()) {
            Some(state) => Level { value, name: self.variable.states[state].clone() },
            None => Level { value, name: value.to_string() },
        }
    }

    /// The values that occur, the commonest first.
    fn commonest(&self) -> impl Iterator<Item = f64> {
        let counts = self.sorted.iter().copied().dedup_with_count();
        counts.sorted_by_key(|&(count, _)| Reverse(count)).map(|(_, value)| value)
    }

    /// A quantile, rounded to what the spread of a measurement makes worth telling.
    fn at(&self, share: f64) -> f64 {
        let [low, value, high] = [0.1, share, 0.9].map(|share| quantile(&self.sorted, share));
        if self.variable.measurements.is_none() || low >= high {
            return value;
        }
        let decimals = (1.0 - libm::log10(high - low).floor()).max(0.0) as usize;
        let rounded = format!("{value:.decimals$}").parse::<f64>().map_or(value, |rounded| rounded + 0.0);
        if self.spans(rounded) { rounded } else { value }
    }

    fn spans(&self, value: f64) -> bool {
        (quantile(&self.sorted, 0.0)..=quantile(&self.sorted, 1.0)).contains(&value)
    }

    /// From no to yes, from the lower quartile to the upper, or from the commonest state to the next.
    pub fn usual(&self) -> Option<[Level; 2]> {
        let steps = self.variable.steps();
        let ends = match self.variable.affirmative() {
            Some(yes) => [steps[1 - yes], steps[yes]],
            None if self.variable.is_ordered() || steps.len() == 2 => {
                let tails = if self.variable.is_ordered() { &[0.25, 0.1, 0.0][..] } else { &[0.0] };
                tails.iter().map(|tail| [self.at(*tail), self.at(1.0 - tail)]).find(|[low, high]| low < high)?
            }
            None => self.commonest().next_array()?,
        };
        Some(ends.map(|value| self.level(value)))
    }

    /// Reads a typed value. A number outside the rows' range is refused, since they say nothing of it.
    pub fn read(&self, text: &str) -> Result<Level, EffectError> {
        if self.variable.measurements.is_none() {
            return Ok(self.level(self.variable.steps()[state(self.variable, text)?]));
        }
        let number = text.trim().replace('−', "-").parse().ok().filter(|&number| self.spans(number));
        number.map(|number| self.level(number)).ok_or_else(|| {
            let [low, high] = [0.0, 1.0].map(|share| quantile(&self.sorted, share));
            let allowed = format!("a number from {low} to {high}, which is the range of its rows");
            EffectError::Value { variable: self.variable.name.clone(), text: text.to_owned(), allowed }
        })
    }

    /// The values that a picture shows, with these among them, ascending.
    pub fn shown(&self, also: &[f64]) -> Vec<Level> {
        let usual = match self.variable.measurements {
            Some(_) => CURVE.map(|share| self.at(share)).to_vec(),
            None => self.commonest().take(MOST_STATES).collect(),
        };
        let values = usual.into_iter().chain(also.iter().copied()).sorted_by(f64::total_cmp).dedup();
        values.map(|value| self.level(value)).collect()
    }

    /// The commonest states.
    pub fn states(&self, most: usize) -> Vec<String> {
        self.commonest().take(most).map(|value| self.level(value).name).collect()
    }
}

fn state(variable: &Variable, text: &str) -> Result<usize, EffectError> {
    find_state(&variable.states, text).ok_or_else(|| EffectError::Value {
        variable: variable.name.clone(),
        text: text.to_owned(),
        allowed: format!("one of {}", variable.states.join(", ")),
    })
}

/// An axis for some levels, and the place of each on it. States stand evenly apart.
pub(super) fn axis(label: String, levels: &[Level], is_measured: bool) -> (Axis, Vec<f64>) {
    if is_measured {
        return (Axis::new(label), levels.iter().map(|level| level.value).collect());
    }
    let names = levels.iter().map(|level| level.name.clone()).collect();
    (Axis::of_states(label, names), (0..levels.len()).map(|place| place as f64).collect())
}

/// A number for each row, whose mean tells of a variable.
pub(super) struct Outcome {
    /// What that mean is, as in "the chance that lung is yes".
    pub words: String,
    /// The state whose chance it is.
    pub state: Option<String>,
    pub values: Vec<f64>,
    pub is_chance: bool,
}

impl Outcome {
    /// The chance of a state, or else the mean of anything ordered. Categories have the chance of their commonest.
    pub fn of(variable: &Variable, wanted: Option<&str>) -> Result<Self, EffectError> {
        let name = &variable.name;
        let is_number = variable.numbers().is_some();
        let state = match (wanted, variable.affirmative()) {
            (Some(text), _) => Some(state(variable, text)?),
            (None, Some(yes)) if !is_number => Some(yes),
            _ if variable.is_ordered() => None,
            _ if variable.states.len() == 2 => Some(1),
            _ => Levels::new(variable).states(1).first().and_then(|text| find_state(&variable.states, text)),
        };
        let mut values = variable.real_values();
        let Some(state) = state else {
            let unit = if is_number || variable.measurements.is_some() { "" } else { " in steps of its scale" };
            let is_chance = values.iter().all(|&value| value == 0.0 || value == 1.0 || value.is_nan());
            return Ok(Self { words: format!("the mean of {name}{unit}"), state: None, values, is_chance });
        };
        for (value, &cell) in values.iter_mut().zip(&variable.cells).filter(|(value, _)| !value.is_nan()) {
            *value = f64::from(usize::from(cell) == state);
        }
        let state = variable.states[state].clone();
        Ok(Self { words: format!("the chance that {name} is {state}"), state: Some(state), values, is_chance: true })
    }
}

/// A change, with its sign.
pub fn signed(change: f64) -> String {
    format!("{}{}", if change > 0.0 { "+" } else { "" }, significant(change))
}
