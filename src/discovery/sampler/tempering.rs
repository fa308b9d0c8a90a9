//! One chain: a ladder of replicas at rising temperatures, of which only the first is sampled.

use rand::Rng;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::{
    Target,
    dags::DagReplica,
    focus::{Familiar, Focus},
    orders::OrderReplica,
    round::{Round, Scope},
};
use crate::{
    crew::Piece,
    discovery::{Space, ancestry::Graph, logs, model::Model, tally::Tally},
};

/// A family is familiar once its probabilities in the samples of one stretch add up to this.
const FAMILIAR: f64 = 0.02;
/// A chain searches in the second half of its burn-in, and while the chains are stuck. It then leaps at every step, and
/// its hotter rungs move once in so many steps. At other times it leaps once in so many.
const SEARCHING_STEPS_A_SWAP: usize = 4;
const STEPS_A_LEAP: usize = 4;
/// The share of swaps between neighbouring rungs that burn-in aims for.
const SWAP_RATE: f64 = 0.4;
/// The bounds of the log ratio of neighbouring powers.
const GAPS: (f64, f64) = (0.02, 1.5);
/// Burn-in begins with every power this many nats lower, and cools over its first half.
const FIRST_HEAT: f64 = 5.0;

/// A state that moves under a tempered posterior.
pub trait Replica: Sized {
    /// The hotter rungs move once in so many steps, unless the chain is searching.
    fn steps_a_swap(model: &Model) -> usize;
    fn open(state: Vec<usize>, target: &Target) -> Self;
    fn close(self) -> Vec<usize>;
    /// Moves every variable once, under the posterior raised to `power`. Rungs that will be compared have the wide scope.
    fn sweep(&mut self, round: &Round, scope: Scope, rung: usize, power: f64, rng: &mut impl Rng);
    /// A larger move, which only the first rung makes.
    fn leap(&mut self, _round: &Round, _scope: Scope, _rng: &mut impl Rng) {}
    /// The log of this state's weight at `rung` over its weight at the next, given the powers of the two.
    fn preference(&mut self, target: &Target, rung: usize, powers: [f64; 2]) -> f64;
    /// Adds the probabilities of families in this state to the tally, and draws a graph. `index` counts the samples.
    fn sample(&mut self, round: &Round, index: usize, tally: &mut Tally, rng: &mut impl Rng) -> Graph;
    /// An order that this state fits.
    fn order(&self, target: &Target) -> Vec<usize>;
}

/// All that a chain needs to go on, on any worker.
#[derive(Serialize, Deserialize)]
pub struct Chain {
    states: Vec<Vec<usize>>,
    /// The log ratio of each rung's power to the next one's.
    gaps: Vec<f64>,
    steps: usize,
    rng: ChaCha8Rng,
}

impl Chain {
    pub fn new(states: Vec<Vec<usize>>, rng: ChaCha8Rng) -> Self {
        let gap = (2.0 / (states[0].len() as f64).sqrt()).clamp(GAPS.0, GAPS.1);
        Self { gaps: vec![gap; states.len() - 1], states, steps: 0, rng }
    }

    /// Puts every rung in this state.
    pub fn restart(&mut self, state: Vec<usize>) {
        self.states.fill(state);
    }

    /// Sweeps the first rung. Now and then it sweeps all, and offers swaps to the even or the odd pairs in turn (Syed
    /// and others, 2022).
    fn step<R: Replica>(&mut self, replicas: &mut [R], round: &Round) {
        let Round { target, focus, .. } = round;
        let progress = self.steps as f64 / target.settings.burn_in as f64;
        let burning = self.steps < target.settings.burn_in;
        let mut heat = if burning { FIRST_HEAT * (1.0 - 2.0 * progress).max(0.0) } else { 0.0 };
        let mut powers = Vec::with_capacity(replicas.len());
        let is_searching = heat == 0.0 && (burning || focus.is_stuck());
        let every = R::steps_a_swap(&target.model).min(if is_searching { SEARCHING_STEPS_A_SWAP } else { usize::MAX });
        let rungs = if self.steps.is_multiple_of(every) { replicas.len() } else { 1 };
        let scope = if rungs > 1 || heat > 0.0 || !round.has_familiar() { Scope::Wide } else { Scope::Familiar };
        for (rung, replica) in replicas[..rungs].iter_mut().enumerate() {
            powers.push(logs::exp(-heat));
            replica.sweep(round, scope, rung, powers[rung], &mut self.rng);
            heat += self.gaps.get(rung).unwrap_or(&0.0);
        }
        for rung in (self.steps / every % 2..rungs - 1).step_by(2) {
            let [colder, hotter] =
                [rung, rung + 1].map(|at| replicas[at].preference(target, rung, [powers[rung], powers[rung + 1]]));
            let swapped = logs::accept(hotter - colder, &mut self.rng);
            if swapped {
                replicas.swap(rung, rung + 1);
            }
            if burning {
                let change = 0.3 * (1.0 - progress) * (f64::from(swapped) - SWAP_RATE);
                self.gaps[rung] = (self.gaps[rung] * logs::exp(change)).clamp(GAPS.0, GAPS.1);
            }
        }
        if is_searching || (!burning && self.steps.is_multiple_of(STEPS_A_LEAP)) {
            replicas[0].leap(round, scope, &mut self.rng);
        }
        self.steps += 1;
    }
}

/// A stretch of a chain.
#[derive(Serialize, Deserialize)]
pub struct Stretch {
    pub chain: Chain,
    pub focus: Focus,
    pub samples: usize,
    /// The steps before each sample.
    pub thinning: usize,
}

/// What a stretch found.
#[derive(Serialize, Deserialize)]
pub struct Batch {
    /// The mean probability of each edge.
    pub means: Vec<f32>,
    /// One for each sample.
    pub graphs: Vec<Graph>,
    pub familiar: Familiar,
    /// An order that the last state fits.
    pub order: Vec<usize>,
}

impl Stretch {
    fn walk<R: Replica>(self, target: &Target) -> (Chain, Batch) {
        let Self { mut chain, focus, samples, thinning } = self;
        let round = Round::new(target, &focus);
        let mut replicas: Vec<R> = chain.states.drain(..).map(|state| R::open(state, target)).collect();
        let mut tally = Tally::new(&target.model);
        let sample = |index| {
            (0..thinning).for_each(|_| chain.step(&mut replicas, &round));
            replicas[0].sample(&round, index, &mut tally, &mut chain.rng)
        };
        let graphs = (0..samples).map(sample).collect();
        let means = tally.by_edge(&target.edges).iter().map(|sum| (sum / samples as f64) as f32).collect();
        let order = replicas[0].order(target);
        chain.states.extend(replicas.into_iter().map(R::close));
        (chain, Batch { means, graphs, familiar: tally.above(FAMILIAR), order })
    }
}

impl Piece for Stretch {
    type Common = Target;
    type Output = (Chain, Batch);

    fn run(self, target: &Target) -> Self::Output {
        match target.space {
            Space::Orders => self.walk::<OrderReplica>(target),
            Space::Dags => self.walk::<DagReplica>(target),
        }
    }
}
