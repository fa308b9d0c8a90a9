//! Independent chains, run in rounds until they agree.
//!
//! A round's length follows from the problem alone, so one seed gives one answer on any crew at any speed.

mod cluster;
mod dags;
mod focus;
mod orders;
mod record;
mod riffle;
mod tempering;

use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use self::{
    dags::DagReplica,
    focus::Focus,
    orders::Core,
    record::Record,
    tempering::{Chain, Stretch},
};
use super::{
    Dag, Draws, Edge, Estimate, Knowledge, Posterior, Problem, Settings, Space, ancestry, best, model::Model,
    order::REACH, prior::OrderWeights, tally::Edges,
};
use crate::crew::{Common, Crew, PieceKind};

/// The replicas in each chain.
const RUNGS: usize = 4;
/// The work in one round of a chain: about a sixth of a second.
const ROUND_WORK: usize = 6_000_000;
/// The work after which a chain gives up, unless the settings say otherwise.
const MOST_WORK: usize = 600_000_000;
/// The most steps in a round.
const LONGEST_ROUND: usize = 100;
/// Agreement counts only after this many rounds, and this many samples of each chain.
const FEWEST_ROUNDS: usize = 8;
const FEWEST_SAMPLES: usize = 100;
/// A partial result leaves out fainter edges, which are most of them.
const FAINTEST_LIVE: f64 = 0.002;
/// Families that a subset outweighs by this many nats are thinned.
pub const MARGIN: f64 = 8.0;

/// What every chain reads.
#[derive(Serialize, Deserialize)]
pub struct Target {
    space: Space,
    model: Model,
    core: Core,
    prior: OrderWeights,
    edges: Edges,
    settings: Settings,
}

impl Target {
    fn start(&self, knowledge: &Knowledge, chain: usize) -> Chain {
        let mut rng = ChaCha8Rng::seed_from_u64(self.settings.seed);
        rng.set_stream(chain as u64 + 1);
        let mut wish: Vec<_> = (0..self.model.variables()).collect();
        wish.shuffle(&mut rng);
        let order = self.model.feasible_order(knowledge, wish).expect("the problem has been checked");
        let state = if self.space == Space::Dags { DagReplica::start(&self.model, &order) } else { order };
        Chain::new(vec![state; RUNGS], rng)
    }

    /// The work in one step, as a rough count of visits to a family or a place.
    fn work(&self) -> usize {
        let (variables, whole) = (self.model.variables(), self.model.size());
        let places = variables * (20 + variables.min(REACH) / 2);
        match self.space {
            Space::Orders => whole / 4 + self.core.model.size() + 2 * places,
            Space::Dags => RUNGS * (whole + places),
        }
    }
}

/// The chains between two rounds.
struct Run {
    target: Common<Target>,
    chains: Vec<Chain>,
    records: Vec<Record>,
    reverses: Vec<Option<usize>>,
    focus: Focus,
    /// The best graph so far, and an order that it fits.
    best: Option<(Dag, Vec<usize>)>,
    /// Where each chain stands.
    orders: Vec<Vec<usize>>,
}

impl Run {
    async fn round(&mut self, samples: usize, thinning: usize, crew: &Crew) {
        let stretches = self
            .chains
            .drain(..)
            .map(|chain| Stretch { chain, focus: self.focus.clone(), samples, thinning })
            .collect();
        let Target { model, prior, settings, .. } = &*self.target;
        let outputs = crew.observed(|_| ()).map("", &self.target, stretches).await;
        self.orders.clear();
        for ((chain, batch), record) in outputs.into_iter().zip(&mut self.records) {
            let dag = best::within(model, prior, &batch.order);
            if self.best.as_ref().is_none_or(|(best, _)| dag.log_score > best.log_score) {
                self.best = Some((dag, batch.order.clone()));
            }
            self.orders.push(batch.order.clone());
            self.chains.push(chain);
            record.add(batch, &self.reverses, (3 * settings.ancestry_draws).div_ceil(2 * settings.chains));
        }
    }

    fn so_far(&self, blank: &Posterior) -> Posterior {
        let result = Posterior {
            samples: self.records.iter().map(|record| record.samples).sum(),
            edges: self.target.edges.list(record::estimates(&self.records)),
            best: self.best.clone().unwrap_or_default().0,
            ..blank.clone()
        };
        let adjacencies = result.two_way_pairs().filter_map(|(from, to)| {
            let Estimate { probability, error } =
                record::adjacency(&self.records, self.target.edges.position(from, to)?);
            Some(Edge { from, to, probability, error })
        });
        Posterior { adjacencies: adjacencies.collect(), ..result }
    }
}

/// Samples until the chains agree, their samples run out, or the crew should stop.
pub async fn run(problem: Problem<'_>, crew: &Crew, partial: &dyn Fn(&Posterior)) -> Posterior {
    let Problem { model, prior, knowledge, settings, blank } = problem;
    let core = Core::of(&model);
    let edges = Edges::of(&model);
    let target = Target { space: blank.space, model, core, prior, edges, settings: settings.clone() };
    let chains = (0..settings.chains).map(|chain| target.start(knowledge, chain)).collect();
    let round = (ROUND_WORK / target.work()).clamp(4, LONGEST_ROUND);
    let most_samples = match settings.samples {
        0 => (MOST_WORK / target.work() / settings.thinning).clamp(2 * FEWEST_SAMPLES, 100_000),
        chosen => chosen,
    };
    let fresh = vec![Record::default(); settings.chains];
    let mut run = Run {
        reverses: target.edges.reverses(),
        target: Common::new(target),
        chains,
        records: fresh.clone(),
        focus: Focus::default(),
        best: None,
        orders: Vec::new(),
    };
    let (mut burnt, mut taken, mut progress) = (0, 0, 0.0);
    let result = loop {
        if taken == 0 {
            // A round of burn-in ends with one sample for the live view, which the next round replaces.
            run.records.clone_from(&fresh);
        }
        if burnt < settings.burn_in {
            crew.report("Burning in", burnt as f64 / settings.burn_in as f64);
            let steps = round.min(settings.burn_in - burnt);
            run.round(1, steps, crew).await;
            burnt += steps;
        } else {
            crew.report("Sampling", progress);
            let samples = round.div_ceil(settings.thinning).min(most_samples - taken);
            run.round(samples, settings.thinning, crew).await;
            taken += samples;
        }
        let mut result = run.so_far(&blank);
        run.focus = Focus::on(&result);
        let error = result.largest_error();
        result.converged =
            taken >= FEWEST_SAMPLES && run.records[0].batches >= FEWEST_ROUNDS && error <= settings.tolerance;
        if result.converged || taken == most_samples || crew.should_stop() {
            break result;
        }
        if taken > 0 {
            // Errors fall with the root of the number of samples.
            let ratio = settings.tolerance / error.max(1e-9);
            let agreement = (ratio * ratio).min(taken as f64 / FEWEST_SAMPLES as f64).min(0.99);
            progress = agreement.max(taken as f64 / most_samples as f64).max(progress);
        }
        result.edges.retain(|edge| edge.probability >= FAINTEST_LIVE);
        partial(&result);
    };
    let Target { model, prior, .. } = &*run.target;
    let graphs: Vec<_> = run.records.into_iter().map(|record| record.graphs).collect();
    run.orders.extend(run.best.map(|(_, order)| order));
    let best = best::search(model, prior, &run.orders, &mut ChaCha8Rng::seed_from_u64(settings.seed));
    let best = if best.log_score > result.best.log_score { best } else { result.best };
    Posterior { ancestry: ancestry::of(model, &graphs), draws: Draws::of(model, &graphs.concat()), best, ..result }
}

pub fn pieces() -> Vec<PieceKind> {
    vec![PieceKind::of::<Stretch>()]
}
