//! One good graph, on which the model's fit is judged. It never reaches a result.

use itertools::Itertools;
use libm::log;

use super::{Blocks, Factor};
use crate::discovery::{draws::ancestors, families::Places};

const MOST_PARENTS: usize = 8;
/// Gains closer than this are equal, so that rounding never chooses between equivalent graphs.
const TIE: f64 = 1e-4;

/// The variables by all that they gain from single parents, and then by name. A climb in this order tries a hub as a
/// child first. From there it can turn the edges one by one, which it cannot do towards a collider.
pub fn strongest_first(score: &Blocks, names: &[String]) -> Vec<usize> {
    let strength = |own: usize| toggles(score, own, &[]).into_iter().filter(|gain| gain.is_finite()).sum::<f64>();
    (0..names.len()).sorted_by_cached_key(|&own| ((-strength(own) / TIE).round() as i64, &names[own])).collect()
}

/// Each variable's parents, after adding, removing and turning edges for as long as that gains. Of equal moves it
/// takes the first in `order`.
pub fn climb(score: &Blocks, order: &[usize], alive: &dyn Fn()) -> Vec<Vec<usize>> {
    let mut parents = vec![Vec::new(); order.len()];
    let mut gains = (0..order.len()).map(|child| toggles(score, child, &[])).collect_vec();
    let largest = |gains: &Vec<f64>| gains.iter().copied().fold(0.0, f64::max);
    let (mut most, places) = (gains.iter().map(largest).collect_vec(), Places::of(order));
    loop {
        alive();
        let (mut best, mut changes) = (0.0, Vec::new());
        for &child in order {
            // Where no toggle gains enough, only the turns are left to try.
            let own = parents[child].iter().copied().sorted_by_key(|&parent| places[parent]);
            for &parent in if most[child] > best + TIE { order } else { own.as_slice() } {
                let (gain, is_there) = (gains[child][parent], parents[child].contains(&parent));
                if gain > best + TIE && (is_there || !ancestors(&parents, [parent])[child]) {
                    (best, changes) = (gain, vec![(parent, child)]);
                }
                if is_there && gain + gains[parent][child] > best + TIE && !has_detour(&parents, parent, child) {
                    (best, changes) = (gain + gains[parent][child], vec![(parent, child), (child, parent)]);
                }
            }
        }
        if changes.is_empty() {
            return parents;
        }
        for (parent, child) in changes {
            match parents[child].iter().position(|&own| own == parent) {
                Some(index) => _ = parents[child].remove(index),
                None => parents[child].push(parent),
            }
            gains[child] = toggles(score, child, &parents[child]);
            most[child] = largest(&gains[child]);
        }
    }
}

/// What a child gains by taking each variable as a parent, or by losing it, under the prior by size.
fn toggles(score: &Blocks, child: usize, parents: &[usize]) -> Vec<f64> {
    let (count, mut factor) = (score.variables(), Factor::default());
    let log_odds_of = |size: usize| log(size as f64 / (count - size) as f64);
    let others = (0..count).filter(|other| *other != child && !parents.contains(other) && parents.len() < MOST_PARENTS);
    let (others, mut gains) = (others.collect_vec(), vec![f64::NEG_INFINITY; count]);
    let (own, scores) = score.scores(&mut factor, child, parents, &others);
    let log_odds = log_odds_of(parents.len() + 1);
    others.into_iter().zip(scores).for_each(|(other, more)| gains[other] = more - own + log_odds);
    for &other in parents {
        let fewer = parents.iter().copied().filter(|&parent| parent != other);
        gains[other] = score.score(&mut factor, child, fewer) - own - log_odds_of(parents.len());
    }
    gains
}

/// Whether a path of two edges or more leads from one variable to another.
fn has_detour(parents: &[Vec<usize>], from: usize, to: usize) -> bool {
    ancestors(parents, parents[to].iter().copied().filter(|&parent| parent != from))[from]
}
