//! How much of a table's families can be scored, and what that takes.

use super::search::{CANDIDATE_SETS, EXTENDED};
use crate::discovery::{Shape, blocks::screened_rows, subsets::choose_up_to};

/// What counting one row for one set takes, and what a set takes beside its rows, as rows.
const SECONDS_A_ROW: f64 = 6e-11;
const ROWS_A_SET: f64 = 2_000.0;
/// A search among categories seldom uses more than this share of its budget.
const USUAL_SEARCH: f64 = 0.25;
/// What scoring one family takes, and what it takes among the many additions of a single feature to one set.
const SECONDS_A_FAMILY: f64 = 2e-7;
const SECONDS_AN_ADDITION: f64 = 2.5e-8;
/// What making the features of one cell takes.
const SECONDS_A_CELL: f64 = 3e-7;
/// What a search leaves of one variable's families, as scores and as a model: of categories, and of measurements.
const BYTES_A_SEARCH: (f64, f64) = (1.5e5, 5.5e5);

pub struct Coverage {
    /// Whether all the families can be scored.
    pub complete: bool,
    /// If not, whether all with two parents can.
    pub pairs: bool,
    pub seconds: f64,
    pub bytes: f64,
}

impl Coverage {
    /// In blocks, every variable can be scored as a measurement is, and a category only takes longer.
    pub fn of_blocks(shape: Shape, max_parents: usize) -> Self {
        let share = shape.measurements as f64 / shape.variables as f64;
        let addition = share * SECONDS_AN_ADDITION + (1.0 - share) * SECONDS_A_FAMILY;
        Self::of_measurements(Shape { measurements: shape.variables, ..shape }, max_parents, addition)
    }

    pub fn of(shape: Shape, max_parents: usize) -> Self {
        let Shape { rows, variables, measurements } = shape;
        if measurements > 0 {
            return Self::of_measurements(shape, max_parents, SECONDS_A_FAMILY);
        }
        let sets = |parents: usize| choose_up_to(variables, parents + 1);
        let affordable = |parents, most| sets(parents) <= most && sets(parents) * rows as f64 <= 3e11;
        let seconds = |sets: f64| sets * (rows as f64 + ROWS_A_SET) * SECONDS_A_ROW;
        if affordable(max_parents, 3e6) || (variables <= 30 && sets(max_parents) <= 2e7) {
            let sets = sets(max_parents);
            return Self { complete: true, pairs: true, seconds: seconds(sets), bytes: 16.0 * sets };
        }
        let pairs = max_parents >= 2 && affordable(2, 1.5e7);
        let (kept, (additions, candidates)) = (if pairs { sets(2) } else { 0.0 }, searched(variables));
        let seconds = seconds(kept + USUAL_SEARCH * (additions + candidates));
        Self { complete: false, pairs, seconds, bytes: (16.0 * kept).max(variables as f64 * BYTES_A_SEARCH.0) }
    }

    fn of_measurements(Shape { rows, variables, measurements }: Shape, max_parents: usize, addition: f64) -> Self {
        let families = |parents| variables as f64 * choose_up_to(variables - 1, parents);
        let sets = |parents: usize| choose_up_to(variables - measurements, parents + 1);
        let visits = |sets: f64| sets * rows as f64 * (max_parents + measurements) as f64 * 20.0;
        let affordable = |parents| families(parents) <= 6e5 && visits(sets(parents)) <= 3e11;
        let (complete, pairs) = (affordable(max_parents), max_parents >= 2 && affordable(2));
        let (additions, others) = if complete { (0.0, families(max_parents)) } else { searched(variables) };
        let pairwise = (variables * measurements) as f64 * (80 * screened_rows(rows, variables) + 5 * rows) as f64;
        let seconds = additions * addition
            + others * SECONDS_A_FAMILY
            + (visits(sets(max_parents).min(additions + others)) + pairwise) * SECONDS_A_ROW
            + rows as f64 * measurements as f64 * SECONDS_A_CELL;
        let bytes = if complete { 48.0 * others } else { variables as f64 * BYTES_A_SEARCH.1 };
        Self { complete, pairs, seconds, bytes }
    }
}

/// The most families that the searches score: as additions to a set, and as sets of candidates.
fn searched(variables: usize) -> (f64, f64) {
    ((variables * variables * EXTENDED) as f64, variables as f64 * 3.0 * CANDIDATE_SETS)
}
