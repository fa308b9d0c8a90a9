//! Which relations are curved. Such a parent enters its child's families as a spline. Columns may have gaps.
//!
//! A curve that is not needed does harm, since graphs grow edges to collect its gain. Noise that is not Gaussian bends
//! a straight relation that is seen backwards, or without a third variable. So a pair gets a curve only if its bend is
//! significant, and neither of those explains it.

use itertools::Itertools;
use libm::log;
use serde::{Deserialize, Serialize};

use super::{
    screen::{Bend, Screen},
    spline::{MOST_TERMS, SIZES},
};
use crate::discovery::Column;

/// The third variables that are asked to explain a bend.
const RIVALS: usize = 4;

/// The curved relations of a table.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Curves {
    /// For each parent, its children in ascending order, with the number of terms.
    by_parent: Vec<Vec<(usize, usize)>>,
}

impl Curves {
    /// Takes columns whose measurements are standardised.
    pub fn find(columns: &[Column], alive: &dyn Fn()) -> Self {
        let screen = Screen::new(columns);
        let least = 2.0 * log((SIZES.len() * columns.len().pow(2)) as f64);
        let pairs = Pairs { bends: screen.bends(MOST_TERMS, alive), screen, least };
        let children = |parent: usize| {
            let terms = (0..columns.len()).map(|child| pairs.curve(parent, child, alive));
            terms.enumerate().filter(|&(_, terms)| terms > 0).collect()
        };
        Self { by_parent: (0..columns.len()).map(children).collect() }
    }

    /// The terms of the curve from a parent to a child, or 0.
    #[inline]
    pub fn terms(&self, parent: usize, child: usize) -> usize {
        let Some(children) = self.by_parent.get(parent) else { return 0 };
        children.binary_search_by_key(&child, |&(child, _)| child).map_or(0, |index| children[index].1)
    }

    pub fn most_terms(&self, parent: usize) -> usize {
        self.by_parent.get(parent).into_iter().flatten().map(|&(_, terms)| terms).max().unwrap_or(0)
    }

    /// The curves among some variables, which are numbered anew.
    pub fn among(&self, variables: &[usize]) -> Self {
        let children = |&parent: &usize| {
            variables
                .iter()
                .map(|&child| self.terms(parent, child))
                .enumerate()
                .filter(|&(_, terms)| terms > 0)
                .collect()
        };
        Self { by_parent: variables.iter().map(children).collect() }
    }
}

struct Pairs {
    screen: Screen,
    bends: Vec<Vec<Bend>>,
    /// The price of looking at so many pairs.
    least: f64,
}

impl Pairs {
    /// The terms of a pair's bend, if that is significant.
    fn terms(&self, parent: usize, child: usize) -> usize {
        let (terms, worth) = self.bends[parent][child].best();
        if worth > self.least { terms } else { 0 }
    }

    /// The terms of a pair's curve, or 0.
    fn curve(&self, parent: usize, child: usize, alive: &dyn Fn()) -> usize {
        let terms = self.terms(parent, child);
        if terms == 0 {
            return 0;
        }
        alive();
        if let Some((_, states)) = self.screen.columns[child].states() {
            return usize::from(self.is_hump(parent, child, states));
        }
        let is_real = self.may_cause(parent, child) && !self.is_explained(parent, child, terms);
        if is_real { terms } else { 0 }
    }

    /// Whether a category's states differ more in a measurement's spread than in its mean, as with a risk that is high
    /// at both ends. Any other bend is that of the logistic curve.
    fn is_hump(&self, parent: usize, child: usize, states: &[u8]) -> bool {
        let rows = self.screen.rows_of(&[parent, child]);
        let mut moments = [(0.0, 0.0, 0.0); 256];
        for (&row, value) in rows.iter().zip(&self.screen.basis(parent, &rows, 0)[0]) {
            let (count, sum, squares) = &mut moments[usize::from(states[row])];
            (*count, *sum, *squares) = (*count + 1.0, *sum + value, *squares + value * value);
        }
        let states = moments.iter().filter(|(count, ..)| *count > 0.0);
        let states = states.map(|(count, sum, squares)| (*count, squares - sum * sum / count));
        let pooled = states.clone().map(|(_, squares)| squares).sum::<f64>().max(1e-9) / rows.len() as f64;
        let spread: f64 =
            states.map(|(count, squares)| count * log(pooled * (count + 1.0) / (squares.max(0.0) + pooled))).sum();
        spread > -(rows.len() as f64) * log(pooled) && self.bends[parent][child].gains[1] > self.least
    }

    /// Whether a curve in this direction leaves even noise, or is likelier than one in the other.
    fn may_cause(&self, parent: usize, child: usize) -> bool {
        let likelihood = |cause: usize, effect: usize| self.screen.likelihood(cause, effect, &[], MOST_TERMS);
        self.screen.bend_beside(parent, child, &[], MOST_TERMS).1.unevenness < self.least
            || likelihood(parent, child) > likelihood(child, parent)
    }

    /// Whether the relation is straight, in either direction, beside some of the variables that go with both ends.
    fn is_explained(&self, parent: usize, child: usize, terms: usize) -> bool {
        let bend = &self.bends[parent][child];
        // Backwards, a U looks flat.
        let is_monotone = bend.straight() > bend.gains[1..=terms].iter().sum();
        let strength =
            |one: usize, other: usize| self.bends[one][other].straight().max(self.bends[other][one].straight());
        let both = |other: usize| strength(other, child).min(strength(other, parent));
        // One that bends as the child does would hide a real curve.
        let is_rival = |&other: &usize| {
            let is_straight = self.terms(parent, other) == 0 || (is_monotone && self.terms(other, parent) == 0);
            both(other) > self.least && (is_straight || self.screen.columns[other].states().is_some())
        };
        let rivals = (0..self.bends.len()).filter(is_rival).sorted_by(|&one, &other| both(other).total_cmp(&both(one)));
        let is_straight_backwards = |others: &[usize]| {
            let (backward, noise) = self.screen.bend_beside(child, parent, others, terms.max(2));
            let gain = || {
                self.screen.likelihood(parent, child, others, terms) - self.screen.likelihood(child, parent, others, 0)
            };
            backward.best().1 < 0.0
                && noise.unevenness < self.least
                && 2.0 * gain() < bend.price * terms as f64 + self.least
        };
        rivals.take(RIVALS).powerset().any(|others| {
            self.screen.bend_beside(parent, child, &others, terms.max(2)).0.best().1 < 0.0
                || (is_monotone && is_straight_backwards(&others))
        })
    }
}
