//! The sign and the size of a link.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    regression::{Regression, Regressor},
    terms::{Term, Terms},
};
use crate::{
    discovery::{
        Posterior,
        blocks::spaced_rows,
        measured::{dot, scale::normal_scores},
    },
    table::{Table, Variable},
};

/// A less probable link gets no size.
const LEAST_LINK: f64 = 0.05;
/// So many rows tell a correlation to within about 0.02, and those of a very wide table are cut to so many cells.
const MOST_ROWS: usize = 10_000;
const MOST_CELLS: usize = 500_000;
/// The χ² from which a slope has a sign.
const CLEAR_SLOPE: f64 = 4.0;
/// The same for each term of a curve.
const CLEAR_CURVE: f64 = 5.0;
/// The most states of one variable that are told apart.
const MOST_STATES: usize = 40;

/// How two joined variables move together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sign {
    /// They rise together.
    Positive,
    /// One falls as the other rises.
    Negative,
    /// A curve holds over twice as much as a line, as with a U shape.
    Curved,
    /// One has states in no order, or no slope is clear.
    None,
}

/// The strength of one link, given the child's other parents in the best graph.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Size {
    /// The lower index of the two variables.
    pub one: usize,
    /// The higher.
    pub other: usize,
    /// How they move together.
    pub sign: Sign,
    /// Their partial correlation by ranks, from 0 to 1. For curves and categories it is a multiple correlation.
    pub correlation: f64,
}

/// The size of each link that is not faint, by its ends.
pub fn sizes(table: &Table, posterior: &Posterior, alive: &dyn Fn()) -> Vec<Size> {
    let sample = spaced_rows(table.rows(), MOST_ROWS.min(MOST_CELLS / table.variables.len()));
    let groups = table.groups.as_ref().map(|groups| sample.iter().map(|&row| groups[row]).collect_vec());
    let terms = table.variables.iter().map(|variable| ranked(variable, &sample)).collect_vec();
    let best = &posterior.best.parents;
    let mut links = BTreeMap::new();
    for edge in posterior.edges.iter().filter(|edge| posterior.adjacency(edge.from, edge.to).probability >= LEAST_LINK)
    {
        let (one, other) = (edge.from.min(edge.to), edge.from.max(edge.to));
        let claim = |from: usize, to: usize| (best[to].contains(&from), posterior.probability(from, to));
        links.insert((one, other), if claim(one, other) >= claim(other, one) { other } else { one });
    }
    let size = |((one, other), child): ((usize, usize), usize)| {
        alive();
        let given = best[child].iter().filter(|&&parent| parent != one && parent != other);
        let given = given.map(|&parent| &terms[parent]).collect_vec();
        let (sign, correlation) = measure([&terms[one], &terms[other]], &given, groups.as_deref())?;
        let is_signed = [one, other].iter().all(|&end| table.variables[end].is_ordered());
        Some(Size { one, other, sign: if is_signed { sign } else { Sign::None }, correlation })
    };
    links.into_iter().filter_map(size).collect()
}

/// A variable's terms in some rows. Those of a measurement are of its ranks, so that no far row decides.
fn ranked(variable: &Variable, rows: &[usize]) -> Terms {
    let all = variable.values();
    let values = rows.iter().map(|&row| all[row]).collect_vec();
    let mut terms = Terms::new(variable, if variable.measurements.is_some() { normal_scores(&values) } else { values });
    if let Some(yes) = variable.affirmative() {
        terms.straight = vec![Term::Indicator(variable.steps()[yes])];
    }
    terms.straight.truncate(MOST_STATES);
    terms.curved.truncate(MOST_STATES);
    terms
}

fn measure(ends: [&Terms; 2], given: &[&Terms], groups: Option<&[u32]>) -> Option<(Sign, f64)> {
    let is_complete = |&row: &usize| given.iter().chain(&ends).all(|terms| !terms.values[row].is_nan());
    let rows = (0..ends[0].values.len()).filter(is_complete).collect_vec();
    // Adds some terms, and gives what is new in them.
    let add = |regression: &mut Regression, terms: &Terms, chosen: &[Term]| {
        let known = regression.basis.len();
        for &term in chosen {
            regression.add(Regressor { values: terms.column(term, &rows), shifts: Vec::new() });
        }
        regression.basis[known..].iter().map(|new| new.values.clone()).collect_vec()
    };
    let mut regression = Regression::new(&rows, groups);
    for terms in given {
        add(&mut regression, terms, &terms.straight);
        add(&mut regression, terms, terms.usual_curve());
    }
    let (known, freedom) = (regression.basis.len(), regression.freedom() as f64);
    let [(one, ones_curve), (other, others_curve)] = ends.map(|terms| {
        regression.basis.truncate(known);
        (add(&mut regression, terms, &terms.straight), add(&mut regression, terms, terms.usual_curve()))
    });
    let slope = dot(one.first()?, other.first()?);
    // The squared correlations between two blocks less what chance gives, and the number of them.
    let shared = |one: &[Vec<f64>], other: &[Vec<f64>]| {
        let squares: f64 = one.iter().cartesian_product(other).map(|(one, other)| dot(one, other).powi(2)).sum();
        let count = (one.len() * other.len()) as f64;
        ((squares - count * (1.0 - squares).max(0.0) / freedom).max(0.0), count)
    };
    let straight = shared(&one, &other).0;
    let curves = [shared(&ones_curve, &other), shared(&one, &others_curve)];
    let clear = curves.into_iter().filter(|(squares, count)| squares * freedom > CLEAR_CURVE * count);
    let curved = clear.map(|(squares, _)| squares).fold(0.0, f64::max);
    let dimensions = one.len().min(other.len()) as f64;
    Some(if curved > straight {
        (Sign::Curved, ((straight + curved) / dimensions).sqrt().min(1.0))
    } else if one.len() * other.len() > 1 {
        (Sign::None, (straight / dimensions).sqrt().min(1.0))
    } else if slope * slope * freedom < CLEAR_SLOPE {
        (Sign::None, slope.abs().min(1.0))
    } else {
        (if slope > 0.0 { Sign::Positive } else { Sign::Negative }, slope.abs().min(1.0))
    })
}
