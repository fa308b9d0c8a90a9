//! Arithmetic on natural logs, in plain operations that give the same bits on every machine.

use std::f64::consts::{LN_2, LOG2_E};

use rand::{Rng, RngExt};

/// The log of nothing.
pub const NEVER: f64 = f64::NEG_INFINITY;

/// Writes exp(`log`) as a factor near 1 and a power of two, to eight digits.
#[inline]
pub fn split(log: f64) -> (f64, i32) {
    // Adding this leaves the nearest integer in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let rounded = log * LOG2_E + ROUNDER;
    let x = log - (rounded - ROUNDER) * LN_2;
    let square = x * x;
    let low = (1.0 + x) + square * (1.0 / 2.0 + x * (1.0 / 6.0));
    let high = (1.0 / 24.0 + x * (1.0 / 120.0)) + square * (1.0 / 720.0 + x * (1.0 / 5040.0));
    (low + square * square * high, rounded.to_bits() as i32)
}

/// The exponential to eight digits, several times as fast as libm's. `log` is below 700.
#[inline]
pub fn exp(log: f64) -> f64 {
    if log < -700.0 {
        return 0.0;
    }
    let (factor, power) = split(log);
    factor * f64::from_bits(((power + 1023) as u64) << 52)
}

/// The larger of two logs. `f64::max` takes three comparisons in wasm, for the sake of NaN.
#[inline]
pub fn max(a: f64, b: f64) -> f64 {
    if a < b { b } else { a }
}

/// The log of a sum, which leaves out a term that is `depth` nats below the other.
#[inline]
pub fn add(a: f64, b: f64, depth: f64) -> f64 {
    let (low, high) = if a < b { (a, b) } else { (b, a) };
    if low > high - depth { high + libm::log(1.0 + exp(low - high)) } else { high }
}

/// Draws an index in proportion to its weight. One weight must be positive.
pub fn draw(weights: &[f64], rng: &mut impl Rng) -> usize {
    let mut left = rng.random::<f64>() * weights.iter().sum::<f64>();
    let mut chosen = 0;
    for (index, &weight) in weights.iter().enumerate().filter(|&(_, &weight)| weight > 0.0) {
        (chosen, left) = (index, left - weight);
        if left < 0.0 {
            break;
        }
    }
    chosen
}

/// The Metropolis–Hastings test.
pub fn accept(log_ratio: f64, rng: &mut impl Rng) -> bool {
    rng.random::<f64>() < exp(log_ratio.min(0.0))
}
