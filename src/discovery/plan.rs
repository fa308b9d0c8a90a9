//! Choosing a method, and estimating its cost.
//!
//! Costs are counts of operations, never timings, so the choice is the same on every machine.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    Error, Knowledge, Method, Score, Settings, Shape, data::check_variables, exact, order::REACH, scores::Coverage,
};
use crate::limits::HAS_SMALL_MEMORY;

/// The memory that an exact run may take. WebAssembly has 4 GB in all.
const MOST_GIGABYTES: u64 = if HAS_SMALL_MEMORY { 3 } else { 12 };
/// `auto` sums exactly within these limits.
const QUICK_SECONDS: f64 = 15.0;
const QUICK_BYTES: f64 = 1e9;
/// What one addition of four lanes takes in the exact sum, with its share of all else.
const SECONDS_AN_ADDITION: f64 = 3e-9;
/// What a step of a chain takes for each variable, and for each place in its reach.
const SECONDS_A_MOVE: (f64, f64) = (5e-7, 2e-9);
/// A step of burn-in takes as long as so many later ones.
const BURN_IN_COST: f64 = 4.0;
/// About how many samples of each chain it takes to agree within 0.01: so many for each variable, within these bounds.
const USUAL_SAMPLES: (f64, f64, f64) = (30.0, 800.0, 3_000.0);
/// What the program takes with no table.
const LEAST_BYTES: f64 = 2e7;
/// In the page, each worker has a copy of a sampler's model.
const COPIES: f64 = if HAS_SMALL_MEMORY { 2.0 } else { 1.0 };

/// What a run will do, and about what it will take.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// The method that will run, never `auto`.
    pub method: Method,
    /// Why, as a sentence.
    pub reason: String,
    /// A count of operations, as rough seconds on two cores. A sampler's real time depends on how soon its chains agree.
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
    plan.seconds += coverage.seconds;
    let cells = rows as f64 * (10 * names.len() + 30 * shape.measurements) as f64;
    let copies = if plan.method == Method::Exact { 1.0 } else { COPIES };
    // The features of measurements are dropped before the families are scored.
    let features = 80.0 * rows as f64 * shape.measurements as f64;
    plan.bytes = (LEAST_BYTES + cells + features.max(plan.bytes as f64 + copies * coverage.bytes)) as u64;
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
        let (each, fewest, most) = USUAL_SAMPLES;
        let looseness = (settings.tolerance / Settings::default().tolerance).max(0.1);
        let usual = (each * variables as f64).clamp(fewest, most) / (looseness * looseness);
        let samples = if settings.samples == 0 { usual } else { usual.min(settings.samples as f64) };
        let steps = BURN_IN_COST * settings.burn_in as f64 + settings.thinning as f64 * samples;
        // Larger families are many more, and a sampler of graphs moves all its rungs at every step.
        let crowding = (max_parents as f64 / 4.0).max(1.0) * if method == Method::DagMcmc { 4.0 } else { 1.0 };
        let step = variables as f64 * (crowding * SECONDS_A_MOVE.0 + variables.min(REACH) as f64 * SECONDS_A_MOVE.1);
        Ok(Plan { method, reason, seconds: settings.chains as f64 * steps * step, bytes: 0 })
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
