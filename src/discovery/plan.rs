//! Choosing a method, and estimating its cost.
//!
//! Costs are counts of operations, never timings, so the choice is the same on every machine.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    Error, Knowledge, Method, Score, Settings, Shape, data::check_variables, exact, order::REACH, scores::Coverage,
};

/// The memory that an exact run may take. WebAssembly has 4 GB in all.
const MOST_GIGABYTES: u64 = if usize::BITS < 64 { 3 } else { 12 };
/// `auto` sums exactly within these limits.
const QUICK_SECONDS: f64 = 15.0;
const QUICK_BYTES: f64 = 1e9;
/// What one addition of four lanes takes in the exact sum, with its share of all else.
const SECONDS_AN_ADDITION: f64 = 3e-9;
/// What counting one row of the table for one set takes.
const SECONDS_A_ROW: f64 = 1e-10;
/// What a step of a chain takes for each variable, and for each place in its reach.
const SECONDS_A_MOVE: (f64, f64) = (2.5e-6, 1.5e-8);
/// About how many samples of each chain it takes to agree.
const USUAL_SAMPLES: usize = 2_000;

/// What a run will do, and about what it will take.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// The method that will run, never `auto`.
    pub method: Method,
    /// Why, as a sentence.
    pub reason: String,
    /// A count of operations, as rough seconds on a laptop. A sampler's real time depends on how soon its chains agree.
    pub seconds: f64,
    /// Roughly the most memory in use at once.
    pub bytes: u64,
}

/// Plans a run on a table of this shape, or refuses it. It reads no data, and is quick.
pub fn plan(names: &[String], shape: Shape, knowledge: &Knowledge, settings: &Settings) -> Result<Plan, Error> {
    check_variables(names)?;
    match (settings.score, shape.measurements) {
        (Score::Bge, 0) => return Err(Error::NoMeasurement),
        (score, 1..) if score.needs_bins() => return Err(Error::Data("this score needs measurements in bins".into())),
        _ => {}
    }
    let (rows, max_parents) = (shape.rows, settings.most_parents(shape));
    let mut plan = choose(names, max_parents, knowledge, settings)?;
    let children = knowledge.require.iter().sorted().dedup().map(|&(_, child)| child).sorted();
    if let Some((required, child)) = children.dedup_with_count().find(|&(required, _)| required > max_parents) {
        return Err(Error::TooManyRequired { variable: names[child].clone(), required, most: max_parents });
    }
    let coverage = if settings.score == Score::Auto && shape.measurements > 0 {
        Coverage::of_blocks(shape, max_parents)
    } else {
        Coverage::of(shape, max_parents)
    };
    plan.seconds += coverage.row_visits * SECONDS_A_ROW;
    plan.bytes += (coverage.sets_kept * 16.0) as u64 + 10 * (rows as u64) * (names.len() as u64);
    if !coverage.complete {
        plan.reason += " There are too many parent sets to score them all, so a search finds those that matter.";
    }
    Ok(plan)
}

/// Plans all but the scoring.
pub(super) fn choose(
    names: &[String],
    max_parents: usize,
    knowledge: &Knowledge,
    settings: &Settings,
) -> Result<Plan, Error> {
    settings.check()?;
    knowledge.check(names)?;
    let variables = names.len();
    let sampled = |method, reason: String| {
        let samples = if settings.samples == 0 { USUAL_SAMPLES } else { settings.samples.min(USUAL_SAMPLES) };
        let steps = settings.chains as f64 * (settings.burn_in + settings.thinning * samples) as f64;
        let pairs = (variables * variables.min(REACH)) as f64;
        // Larger families are many more.
        let crowding = (max_parents as f64 / 4.0).max(1.0).powi(2);
        let seconds = steps * (variables as f64 * crowding * SECONDS_A_MOVE.0 + pairs * SECONDS_A_MOVE.1);
        Ok(Plan { method, reason, seconds, bytes: (2e7 + pairs * 1e3) as u64 })
    };
    match settings.method {
        Method::DagMcmc if knowledge.speaks_of_order() => return Err(Error::OrderKnowledge),
        Method::DagMcmc | Method::OrderMcmc => return sampled(settings.method, "It was asked for.".into()),
        Method::Auto | Method::Exact => {}
    }
    let exact::Cost { operations, bytes, widest } = exact::Cost::of(knowledge, variables, max_parents);
    let seconds = operations * SECONDS_AN_ADDITION;
    let reason = if settings.method == Method::Exact {
        if bytes > MOST_GIGABYTES as f64 * 1e9 {
            return Err(Error::TooLargeForExact { variables: widest, gigabytes: MOST_GIGABYTES });
        }
        "It was asked for.".into()
    } else if seconds > QUICK_SECONDS || bytes > QUICK_BYTES {
        let reason = format!("Summing over all orders of {widest} variables would take too much time or memory.");
        return sampled(Method::OrderMcmc, reason);
    } else if knowledge.before.is_empty() {
        "Summing over all orders is quick.".into()
    } else {
        "Summing over all orders that the hard knowledge allows is quick.".into()
    };
    Ok(Plan { method: Method::Exact, reason, seconds, bytes: bytes as u64 })
}
