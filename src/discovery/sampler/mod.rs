//! Independent chains, run in rounds until they agree.

mod budget;
mod cluster;
mod dags;
mod focus;
mod orders;
mod record;
mod riffle;
mod round;
mod tempering;
mod turning;

use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use self::{
    budget::Budget,
    focus::{Familiar, Focus},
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
/// A partial result leaves out fainter edges, which are most of them.
const FAINTEST_LIVE: f64 = 0.002;
/// Families that a subset outweighs by this many nats are thinned.
pub const MARGIN: f64 = 8.0;

/// What every chain reads.
#[derive(Serialize, Deserialize)]
pub struct Target {
    space: Space,
    model: Model,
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
        let state = if self.space == Space::Dags { best::families_within(&self.model, &order) } else { order };
        Chain::new(vec![state; RUNGS], rng)
    }

    /// The work in one step, as a rough count of visits to a family or a place.
    fn work(&self) -> usize {
        let (variables, listed) = (self.model.variables(), self.model.size());
        match self.space {
            Space::Orders => variables * (80 + variables.min(REACH) / 4) + listed / 4,
            Space::Dags => 2 * RUNGS * (listed + variables * (20 + variables.min(REACH) / 2)),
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
    /// Takes so many samples of each chain. Returns the families that mattered to each.
    async fn round(&mut self, samples: usize, thinning: usize, crew: &Crew) -> Vec<Familiar> {
        let stretches = self
            .chains
            .drain(..)
            .map(|chain| Stretch { chain, focus: self.focus.clone(), samples, thinning })
            .collect();
        let Target { model, prior, settings, .. } = &*self.target;
        let outputs = crew.observed(|_| ()).map("", &self.target, stretches).await;
        self.orders.clear();
        let mut familiar = Vec::new();
        for ((chain, mut batch), record) in outputs.into_iter().zip(&mut self.records) {
            let dag = best::within(model, prior, &batch.order);
            if self.best.as_ref().is_none_or(|(best, _)| dag.log_score > best.log_score) {
                self.best = Some((dag, batch.order.clone()));
            }
            self.orders.push(batch.order.clone());
            self.chains.push(chain);
            familiar.push(std::mem::take(&mut batch.familiar));
            record.add(batch, &self.reverses, (3 * settings.ancestry_draws).div_ceil(2 * settings.chains));
        }
        familiar
    }

    /// Takes the next round of burn-in, after so many steps. Returns how many it took.
    async fn burn(&mut self, burnt: usize, longest: usize, knowledge: &Knowledge, crew: &Crew) -> usize {
        let whole = self.target.settings.burn_in;
        let hot = (whole / 2).saturating_sub(burnt);
        if hot == 0 {
            // Short rounds let the chains learn from each other.
            let steps = longest.min(whole.div_ceil(8)).min(whole - burnt);
            self.round(steps, 1, crew).await.iter().for_each(|familiar| self.focus.meet(familiar));
            return steps;
        }
        // One sample is enough for the live view.
        self.round(1, hot.min(longest), crew).await;
        if hot <= longest && self.target.space == Space::Orders {
            // The other chains stay where they are, so that the two kinds must come to agree.
            for (chain, order) in self.chains.iter_mut().zip(&self.orders).step_by(2) {
                turning::heavier(&self.target, knowledge, order).into_iter().for_each(|order| chain.restart(order));
            }
        }
        hot.min(longest)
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
    let edges = Edges::of(&model);
    let target = Target { space: blank.space, model, prior, edges, settings: settings.clone() };
    let chains = (0..settings.chains).map(|chain| target.start(knowledge, chain)).collect();
    let mut budget = Budget::new(settings, target.work());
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
    let (mut burnt, mut progress) = (0, 0.0);
    let result = loop {
        if budget.samples == 0 {
            // The samples of burn-in serve only until the next round.
            run.records.clone_from(&fresh);
        }
        if burnt < settings.burn_in {
            crew.report("Burning in", burnt as f64 / settings.burn_in as f64);
            burnt += run.burn(burnt, budget.steps_a_round(), knowledge, crew).await;
        } else {
            crew.report("Sampling", progress);
            let familiar = run.round(budget.take(run.focus.is_stuck()), settings.thinning, crew).await;
            familiar.iter().for_each(|familiar| run.focus.meet(familiar));
        }
        let mut result = run.so_far(&blank);
        run.focus.turn_to(&result);
        let error = result.largest_error();
        result.converged = budget.is_met(error);
        if result.converged || budget.is_over(error) || crew.should_stop() {
            break result;
        }
        progress = budget.progress(error).max(progress);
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
