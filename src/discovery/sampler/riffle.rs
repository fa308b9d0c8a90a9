//! The move that splits an order in two, and draws anew how the two parts are interleaved.
//!
//! A variable with many descendants cannot pass a later one until all of them have, which single moves seldom bring
//! about. Here, a dynamic programme sums over every interleaving. Its states are how many of each part have been
//! placed.

use rand::{Rng, RngExt};

use crate::discovery::{
    families::Places,
    logs::NEVER,
    model::{Before, Model},
    prior::OrderWeights,
    scaled::Scaled,
};

/// For each variable of `own` in turn, its weight after each number of `others`.
fn steps(own: &[usize], others: &[usize], model: &Model, prior: &OrderWeights) -> Vec<Scaled> {
    let mut places = Places::of(others);
    own.iter().for_each(|&variable| places[variable] = Places::LAST);
    let mut steps = vec![Scaled::ZERO; own.len() * (others.len() + 1)];
    for (&child, steps) in own.iter().zip(steps.chunks_exact_mut(others.len() + 1)) {
        let (families, sieve) = (&model.families[child], model.sieve(child));
        let (barred, mut floor) = (sieve.barred(Before(&places, Places::LAST)), NEVER);
        for block in &sieve.blocks {
            if block.top < floor {
                break;
            }
            for family in sieve.unbarred(block, barred) {
                let (weight, last) = (families.weights[family], usize::from(families.last_place(family, &places)));
                if let Some(step) = steps.get_mut(last) {
                    *step = *step + Scaled::from_log(weight - families.weights[0]);
                }
                floor = if last == 0 { floor.max(weight - model.depth) } else { floor };
            }
        }
        let mut sum = Scaled::ZERO;
        for step in steps.iter_mut() {
            sum = if step.is_zero() { sum } else { (sum + *step).normal() };
            *step = sum;
        }
        if prior.log_odds(child).is_some() {
            let mut log_prior = 0.0;
            for (step, &other) in steps[1..].iter_mut().zip(others) {
                log_prior += prior.log_weight(other, child);
                *step = (*step * Scaled::from_log(log_prior)).normal();
            }
        }
        places[child] = 0;
    }
    steps
}

/// Draws an order given that of the variables `inside` and that of the rest, unless the weights are past all range.
pub fn redraw(
    order: &[usize],
    inside: &[bool],
    model: &Model,
    prior: &OrderWeights,
    rng: &mut impl Rng,
) -> Option<Vec<usize>> {
    let (mut rows, mut columns): (Vec<usize>, Vec<usize>) = order.iter().partition(|&&variable| inside[variable]);
    let (downward, rightward) = (steps(&rows, &columns, model, prior), steps(&columns, &rows, model, prior));
    let (height, width) = (rows.len() + 1, columns.len() + 1);
    let mut sums = vec![Scaled::ONE; height * width];
    let terms = |sums: &[Scaled], row: usize, column: usize| {
        let cell = row * width + column;
        let from_above = if row > 0 { sums[cell - width] * downward[cell - width] } else { Scaled::ZERO };
        (from_above, if column > 0 { sums[cell - 1] * rightward[(column - 1) * height + row] } else { Scaled::ZERO })
    };
    for row in 0..height {
        for column in usize::from(row == 0)..width {
            let (from_above, from_the_left) = terms(&sums, row, column);
            sums[row * width + column] = (from_above + from_the_left).normal();
        }
    }
    if sums[height * width - 1].is_zero() {
        return None;
    }
    let mut drawn = vec![0; order.len()];
    for last in drawn.iter_mut().rev() {
        let (from_above, from_the_left) = terms(&sums, rows.len(), columns.len());
        let is_row = rng.random::<f32>() < from_above.over(from_above + from_the_left);
        *last = if is_row { rows.pop()? } else { columns.pop()? };
    }
    Some(drawn)
}
