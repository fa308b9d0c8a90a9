//! Two functions that are needed for every channel of every pair of versions, by way of tables.

use std::sync::LazyLock;

/// The table of [`Curves::tanh`] has so many steps to a unit.
const STEPS: f64 = 64.0;
/// From here on, tanh rounds to 1.
const FLAT: f64 = 20.0;

pub(super) struct Curves {
    logs: Vec<f64>,
    tangents: Vec<f64>,
}

pub(super) static CURVES: LazyLock<Curves> = LazyLock::new(|| Curves {
    logs: (0..=u16::MAX).map(|count| libm::log1p(count.into())).collect(),
    tangents: (0..=(FLAT * STEPS) as u32).map(|step| libm::tanh(f64::from(step) / STEPS)).collect(),
});

impl Curves {
    /// ln(1 + count).
    #[inline]
    pub fn log1p(&self, count: u32) -> f64 {
        self.logs.get(count as usize).copied().unwrap_or_else(|| libm::log1p(count.into()))
    }

    /// The hyperbolic tangent, to 15 digits: that of the nearest step, and a series for the rest, by the addition formula.
    #[inline]
    pub fn tanh(&self, x: f64) -> f64 {
        let size = if x.abs() < FLAT { x.abs() } else { FLAT };
        let step = (size * STEPS + 0.5) as u32;
        let rest = size - f64::from(step) / STEPS;
        let square = rest * rest;
        let (whole, part) = (self.tangents[step as usize], rest * (1.0 - square * (1.0 / 3.0 - square * (2.0 / 15.0))));
        ((whole + part) / (1.0 + whole * part)).copysign(x)
    }
}
