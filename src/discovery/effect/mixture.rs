//! Mixtures of normal distributions.

use std::f64::consts::SQRT_2;

/// A normal distribution, or one value if its variance is 0.
#[derive(Clone, Copy, Default)]
pub struct Normal {
    pub mean: f64,
    pub variance: f64,
}

impl Normal {
    /// The mean and the variance of several, each with its weight.
    pub fn of_mixture(parts: &[(f64, Self)]) -> Self {
        let mean = weighted(parts, |part| part.mean);
        Self { mean, variance: weighted(parts, |part| part.variance + (part.mean - mean).powi(2)) }
    }

    fn share_up_to(self, value: f64) -> f64 {
        if self.variance > 0.0 {
            libm::erfc((self.mean - value) / self.variance.sqrt() / SQRT_2) / 2.0
        } else {
            f64::from(value >= self.mean)
        }
    }
}

fn weighted(parts: &[(f64, Normal)], value: impl Fn(Normal) -> f64) -> f64 {
    let total: f64 = parts.iter().map(|(weight, _)| weight).sum();
    parts.iter().map(|&(weight, part)| weight * value(part)).sum::<f64>() / total
}

/// The least value that has a share of a mixture at or below it.
pub fn quantile(parts: &[(f64, Normal)], share: f64) -> f64 {
    let reach = parts.iter().map(|(_, part)| part.mean.abs() + 8.0 * part.variance.sqrt()).fold(0.0, f64::max);
    let (mut low, mut high) = (-reach, reach);
    // The first cut is at 0, so a quantile that falls on the graphs without an effect is exactly 0.
    for _ in 0..40 {
        let middle = (low + high) / 2.0;
        if weighted(parts, |part| part.share_up_to(middle)) < share { low = middle } else { high = middle }
    }
    high
}
