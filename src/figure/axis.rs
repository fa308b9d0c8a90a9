//! Scales and their ticks.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// One dimension of a plot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// What it measures.
    pub label: String,
    /// Its ends. Without them, it fits the data.
    pub range: Option<(f64, f64)>,
    /// Whether it is logarithmic. Values of zero or less then sit at its low end.
    pub log: bool,
    /// The names of the places 0, 1 and so on, which stand in place of numbers.
    pub states: Vec<String>,
}

impl Axis {
    /// An axis that fits the data.
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    /// An axis from 0 to 1.
    pub fn unit(label: impl Into<String>) -> Self {
        Self { range: Some((0.0, 1.0)), ..Self::new(label) }
    }

    /// A logarithmic axis that fits the data.
    pub fn log(label: impl Into<String>) -> Self {
        Self { log: true, ..Self::new(label) }
    }

    /// An axis with a named place for each of some states.
    pub fn of_states(label: impl Into<String>, states: Vec<String>) -> Self {
        Self { range: Some((-0.5, states.len() as f64 - 0.5)), states, ..Self::new(label) }
    }

    /// The same axis with these ends.
    pub fn between(self, low: f64, high: f64) -> Self {
        Self { range: Some((low, high)), ..self }
    }

    pub(super) fn scale(&self, values: impl Iterator<Item = f64>) -> Scale {
        let usable = |value: &f64| value.abs() < 1e100 && (!self.log || *value > 1e-100);
        let given = self.range.filter(|(low, high)| usable(low) && usable(high));
        let (mut low, mut high) = given.or_else(|| values.filter(usable).minmax().into_option()).unwrap_or((1.0, 1.0));
        if high - low <= 1e-9 * low.abs().max(1e-100) {
            let margin = (low.abs() / 10.0).max(1.0);
            (low, high) = if self.log { (low / 2.0, low * 2.0) } else { (low - margin, low + margin) };
        }
        if given.is_none() && !self.log {
            let step = step(high - low);
            (low, high) = ((low / step + 1e-9).floor() * step, (high / step - 1e-9).ceil() * step);
        }
        Scale { low, high, log: self.log }
    }
}

/// An axis with its ends settled.
pub(super) struct Scale {
    pub low: f64,
    pub high: f64,
    log: bool,
}

/// A round distance between ticks.
fn step(span: f64) -> f64 {
    let power = libm::exp10(libm::log10(span / 7.0).floor());
    [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power).find(|step| span / step <= 8.01).unwrap_or(10.0 * power)
}

impl Scale {
    /// How far along a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        let warp = |value: f64| if self.log { libm::log(value) } else { value };
        (warp(value.clamp(self.low, self.high)) - warp(self.low)) / (warp(self.high) - warp(self.low))
    }

    /// Round values, with their labels.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let (low, high) = (self.low, self.high);
        if self.log && high / low >= 4.0 {
            let powers = libm::log10(low).floor() as i32..=libm::log10(high).ceil() as i32;
            let factors: &[f64] = if high / low > 600.0 { &[1.0] } else { &[1.0, 2.0, 5.0] };
            let powers = powers.clone().step_by(powers.count() / 10 + 1).map(|power| libm::exp10(power.into()));
            let values = powers.flat_map(|power| factors.iter().map(move |factor| factor * power));
            let within = values.filter(|value| (low * 0.999..=high * 1.001).contains(value));
            return within.map(|value| (value, label(value, value))).collect();
        }
        let step = step(high - low);
        let multiples = (low / step - 1e-6).ceil() as i64..=(high / step + 1e-6).floor() as i64;
        multiples.map(|multiple| multiple as f64 * step).map(|value| (value, label(value, step))).collect()
    }
}

/// As many decimals as the step needs.
fn label(value: f64, step: f64) -> String {
    let decimals = (-libm::log10(step) - 1e-9).ceil().max(0.0) as usize;
    match value.abs() {
        0.0 => "0".to_owned(),
        size if size >= 1e9 || decimals > 6 => format!("{value:.1e}"),
        size if size >= 1e4 && step >= 999.0 => format!("{:.0}k", value / 1e3),
        _ => format!("{value:.decimals$}"),
    }
}
