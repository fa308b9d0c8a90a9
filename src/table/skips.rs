//! Questions that were skipped because they did not apply. Imputing those cells would erase the link that they show.

use itertools::{Itertools, izip};

use super::{MISSING, Variable};

/// The state of such a cell.
pub(super) const SKIPPED: &str = "(does not apply)";
/// So many rows with a gap, and as many without, do not follow another column by chance.
const FEWEST_ROWS: usize = 20;

/// The positions of the variables that have a gap exactly where another has certain states.
pub(super) fn find(variables: &[Variable]) -> Vec<usize> {
    let is_skipped = |variable: &Variable| {
        let gaps = variable.cells.iter().filter(|&&cell| cell == MISSING).count();
        gaps.min(variable.cells.len() - gaps) >= FEWEST_ROWS
            && variable.states.len() < usize::from(MISSING)
            && variables.iter().any(|other| decides_gaps(other, variable))
    };
    variables.iter().positions(is_skipped).collect()
}

fn decides_gaps(filter: &Variable, variable: &Variable) -> bool {
    let mut has_gaps = vec![None; filter.states.len()];
    let fits = |(&state, &cell): (&u8, &u8)| {
        state != MISSING && *has_gaps[usize::from(state)].get_or_insert(cell == MISSING) == (cell == MISSING)
    };
    // With a state for every few rows, any gaps would follow the states.
    filter.measurements.is_none()
        && filter.states.len() <= FEWEST_ROWS
        && izip!(&filter.cells, &variable.cells).all(fits)
}

/// Makes the gaps a first state. Among measurements they become a number below all others, by half their range.
pub(super) fn fill(variable: &mut Variable) {
    variable.states.insert(0, SKIPPED.to_owned());
    variable.cells.iter_mut().for_each(|cell| *cell = if *cell == MISSING { 0 } else { *cell + 1 });
    if let Some(values) = &mut variable.measurements
        && let Some((least, most)) = values.iter().copied().filter(|value| !value.is_nan()).minmax().into_option()
    {
        let below = (least - (most / 2.0 - least / 2.0)).max(f64::MIN);
        values.iter_mut().filter(|value| value.is_nan()).for_each(|value| *value = below);
    }
}
