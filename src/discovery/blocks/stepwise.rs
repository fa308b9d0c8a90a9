//! Forward selection of the features that predict one variable.

use itertools::{Itertools, izip};
use libm::log;

use super::features::{Block, chi_square, remove};
use crate::discovery::measured::dot;

const MOST_STEPS: usize = 14;
/// The most features that may look good, and then fail the test.
const MOST_FAILURES: usize = 8;

/// One feature of one variable's block.
#[derive(Clone, Copy)]
pub struct Place {
    pub variable: usize,
    pub index: usize,
}

/// What a selection found.
pub struct Selection {
    pub chosen: Vec<Place>,
    /// The sum of the squares that they leave.
    pub left: f64,
}

struct Candidate<'a> {
    place: Place,
    values: &'a [f64],
    /// The sum of the squares that the chosen features leave of it.
    left: f64,
    /// Its sum of products with each residual.
    products: Vec<f64>,
}

/// Selects for the features `targets` of the variable `own`, among the blocks of the others.
pub fn select(targets: &[Vec<f64>], own: usize, blocks: &[Block]) -> Selection {
    let Some(rows) = targets.first().map(|target| target.len() as f64) else {
        return Selection { chosen: Vec::new(), left: 0.0 };
    };
    let least = least_chi_square(targets.len(), rows, blocks.len());
    let mut candidates = Vec::new();
    for (variable, block) in blocks.iter().enumerate().filter(|&(variable, _)| variable != own) {
        candidates.extend(block.features.iter().enumerate().map(|(index, values)| Candidate {
            place: Place { variable, index },
            values,
            left: rows,
            products: targets.iter().map(|target| dot(target, values)).collect(),
        }));
    }
    let (mut residuals, mut basis, mut chosen, mut failures) = (targets.to_vec(), Vec::new(), Vec::new(), 0);
    while chosen.len() < MOST_STEPS && failures < MOST_FAILURES {
        candidates.retain(|candidate| candidate.left > 1e-6 * rows);
        let variances = residuals.iter().map(|values| (dot(values, values) / rows).max(1e-10)).collect_vec();
        let gain = |candidate: &Candidate| {
            izip!(&candidate.products, &variances).map(|(product, variance)| product * product / variance).sum::<f64>()
                / candidate.left
        };
        let gains = candidates.iter().map(gain).enumerate().filter(|&(_, gain)| gain > least);
        let Some((best, _)) = gains.max_by(|one, other| one.1.total_cmp(&other.1)) else { break };
        let candidate = candidates.remove(best);
        let mut new = candidate.values.to_vec();
        remove(&mut new, &basis);
        if residuals.iter().map(|values| chi_square(&new, values)).sum::<f64>() <= least {
            failures += 1;
            continue;
        }
        let factor = (rows / dot(&new, &new)).sqrt();
        new.iter_mut().for_each(|value| *value *= factor);
        let slopes = residuals.iter().map(|values| dot(values, &new) / rows).collect_vec();
        for other in &mut candidates {
            let shared = dot(other.values, &new);
            other.left -= shared * shared / rows;
            izip!(&mut other.products, &slopes).for_each(|(product, slope)| *product -= slope * shared);
        }
        residuals.iter_mut().for_each(|values| remove(values, std::slice::from_ref(&new)));
        basis.push(new);
        chosen.push(candidate.place);
    }
    Selection { chosen, left: residuals.iter().map(|values| dot(values, values)).sum() }
}

/// What the extended BIC asks of one feature. For several targets it is about as far out in the tail of their χ².
fn least_chi_square(targets: usize, rows: f64, variables: usize) -> f64 {
    let (single, further) = (log(rows) + 2.0 * log(2.0 * variables as f64), targets as f64 - 1.0);
    single + further + (2.0 * further * single).sqrt()
}
