//! Measurements that are another one in other units. Left in, they would share the probability of each of its links.

use itertools::Itertools;

use super::Variable;

/// In units of the range. It allows for the arithmetic of floats, and not for rounding by a person.
const TOLERANCE: f64 = 1e-9;

/// The positions of the copies among those that `may_go`. The first by name stays, whatever the order of the columns.
pub(super) fn find(variables: &[Option<Variable>], may_go: impl Fn(&str) -> bool) -> Vec<usize> {
    let measured = variables.iter().enumerate().filter_map(|(index, variable)| {
        let Variable { name, measurements, .. } = variable.as_ref()?;
        Some((may_go(name), name, index, Shape::of(measurements.as_ref()?)?))
    });
    let (mut kept, mut copies) = (Vec::<Shape>::new(), Vec::new());
    for (may_go, _, index, shape) in measured.sorted_by_key(|&(may_go, name, ..)| (may_go, name)) {
        if may_go && kept.iter().any(|other| shape.is_like(other)) { copies.push(index) } else { kept.push(shape) }
    }
    copies
}

struct Shape<'a> {
    values: &'a [f64],
    least: f64,
    range: f64,
}

impl<'a> Shape<'a> {
    fn of(values: &'a [f64]) -> Option<Self> {
        let (least, most) = values.iter().copied().filter(|value| !value.is_nan()).minmax().into_option()?;
        Some(Self { values, least, range: most - least })
    }

    fn places(&self) -> impl Iterator<Item = f64> {
        self.values.iter().map(|value| (value - self.least) / self.range)
    }

    /// Whether it has the other's gaps and values, or those upside down.
    fn is_like(&self, other: &Self) -> bool {
        let is_same = |one: f64, other: f64| (one - other).abs() < TOLERANCE || (one.is_nan() && other.is_nan());
        let pairs = || self.places().zip(other.places());
        pairs().all(|(own, other)| is_same(own, other)) || pairs().all(|(own, other)| is_same(own, 1.0 - other))
    }
}
