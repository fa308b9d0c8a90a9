//! The default model: a posterior over histories of descent, with merges, in which each date may be wrong.

mod calendar;
mod chain;
mod clocks;
mod curves;
mod history;
mod ledger;
mod score;
mod steps;
mod strands;
mod walk;

use itertools::Itertools;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

pub use self::score::KeptScores;
use self::{
    chain::{Chain, Landscape, Tally},
    history::Target,
};
use super::{Case, Estimate, LEAST_EXPLAINED};
use crate::{
    crew::{Common, Crew, PieceKind},
    discovery::Edge,
    limits,
};

const CHAINS: u64 = 8;
/// A sweep proposes a few changes for each version, each at the cost of its line of descent. Large lineages get fewer.
const EFFORT: f64 = 4500.0;
/// Any hotter, and a chain melts the good history that it starts from and sets as a worse one.
const FIRST_TEMPERATURE: f64 = 1.6;
/// With a standard error above this on some edge, the chains have settled on different histories.
const LARGEST_ERROR: f64 = 0.1;
/// The chains come back this many times, so that progress shows.
const ROUNDS: usize = 10;
/// Chains that disagree go on for half as long again, up to this many times.
const MORE_ROUNDS: usize = 4;
/// In a lineage of more versions, some edge stays in doubt however long they run.
const MOST_FOR_MORE: usize = 150;
/// Where memory is small, the chains of more versions than this stay with the leading worker. Each other worker would
/// need a copy of hundreds of megabytes of scores.
const MOST_FOR_COPIES: usize = 2_500;
/// Scores that differ by less than this do not tell two parents apart.
const TIE: f64 = 1.0;

pub(super) fn pieces() -> Vec<PieceKind> {
    vec![PieceKind::of::<Chain>()]
}

pub(super) async fn estimate(
    case: &Case<'_>,
    seed: u64,
    is_thorough: bool,
    kept: &mut KeptScores,
    crew: &Crew,
) -> Estimate {
    crew.report("Scoring parents", 0.0);
    let target = Target::new(case, kept);
    let start = target.start(case);
    let landscape = Common::new(Landscape::new(target, case));
    let versions = case.dates.len();
    let leader = crew.clone();
    let alone = Crew::alone().observed(move |progress| leader.report(&progress.stage, progress.fraction));
    let crew = if limits::HAS_SMALL_MEMORY && versions > MOST_FOR_COPIES { &alone } else { crew };
    let sweeps = (EFFORT / (versions.max(4) as f64).sqrt()) as usize;
    // The first third cools, so that the chains part from their common start.
    let schedule = (0..sweeps).map(|sweep| {
        let cooled = 3.0 * sweep as f64 / sweeps as f64;
        (libm::pow(FIRST_TEMPERATURE, (1.0 - 1.2 * cooled).max(0.0)), cooled >= 1.0)
    });
    let new_chain = |stream| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(stream);
        Chain { history: start.clone(), random, tally: Tally::default(), schedule: Vec::new() }
    };
    let mut chains: Vec<Chain> = (0..CHAINS).map(new_chain).collect();
    for (round, stretch) in schedule.collect_vec().chunks(sweeps.div_ceil(ROUNDS)).enumerate() {
        chains.iter_mut().for_each(|chain| chain.schedule = stretch.to_vec());
        chains = crew.within("Sampling histories", round, ROUNDS).map("", &landscape, chains).await;
    }

    let mut estimate = summarise(&chains, versions);
    for round in (0..MORE_ROUNDS).filter(|_| is_thorough && versions <= MOST_FOR_MORE) {
        if estimate.converged {
            break;
        }
        chains.iter_mut().for_each(|chain| chain.schedule = vec![(1.0, true); sweeps / 2]);
        chains = crew.within("Sampling until the chains agree", round, MORE_ROUNDS).map("", &landscape, chains).await;
        estimate = summarise(&chains, versions);
    }
    let edges = estimate.edges_at(LEAST_EXPLAINED).map(|edge| (edge.from, edge.to));
    let by_dates = edges.filter(|&(parent, child)| is_by_dates(case, &landscape.target, parent, child)).collect();
    Estimate { by_dates, ..estimate }
}

/// Whether the dates put a parent before its child, and the code would serve another earlier version about as well.
fn is_by_dates(case: &Case, target: &Target, parent: usize, child: usize) -> bool {
    let mut rivals = case.families[case.family_of[child]].iter().filter(|&&other| other != parent);
    let least = target.by_code(parent, child) - TIE;
    case.is_dated_before(parent, child)
        && !case.required(child).contains(&parent)
        && rivals.any(|&other| target.by_code(other, child) > least && case.is_dated_before(other, child))
}

fn summarise(chains: &[Chain], versions: usize) -> Estimate {
    let share = |count: &dyn Fn(&Tally) -> f64| {
        mean_and_error(chains.iter().map(|chain| count(&chain.tally) / f64::from(chain.tally.sweeps)))
    };
    let seen = chains.iter().flat_map(|chain| chain.tally.edges.keys().copied()).sorted().dedup();
    let edges = seen.filter(|(from, to)| from != to).map(|(from, to)| {
        let (probability, error) = share(&|tally| tally.count(from, to));
        Edge { from, to, probability, error }
    });
    let edges = edges.collect_vec();
    Estimate {
        converged: edges.iter().all(|edge| edge.error < LARGEST_ERROR),
        edges,
        no_parent: (0..versions).map(|version| share(&|tally| tally.count(version, version)).0).collect(),
        wrong_date: (0..versions).map(|version| share(&|tally| tally.doubts[version]).0).collect(),
        by_dates: Vec::new(),
    }
}

/// The mean of the chains' values, and its standard error.
fn mean_and_error(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let count = values.clone().count() as f64;
    let mean = values.clone().sum::<f64>() / count;
    (mean, (values.map(|value| (value - mean) * (value - mean)).sum::<f64>() / (count * (count - 1.0))).sqrt())
}
