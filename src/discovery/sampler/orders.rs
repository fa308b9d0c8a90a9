//! `order-mcmc`: the sampler over bucket orders (Niinimäki, Parviainen and Koivisto, 2011).
//!
//! The chain holds a linear order. Cut into buckets, that is a sample of the posterior over bucket orders.

use itertools::Itertools;
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use super::{Target, cluster, focus::Focus, riffle, tempering::Replica};
use crate::discovery::{
    ancestry::Graph,
    exact::Bucket,
    logs,
    model::{Before, Model},
    order::{Order, Scratch},
    tally::Tally,
};

/// A family is in the core unless a subset outweighs it by this many nats.
const CORE_MARGIN: f64 = 2.0;
/// Sums over the core are short, so they can end sooner.
const CORE_DEPTH: f64 = 10.0;
/// The variables in a cluster, while the chains are not stuck.
const USUAL_CLUSTER: usize = 5;
/// Summing over buckets costs several steps, and neighbours in a long order are seldom related.
const SAMPLES_A_BUCKETING: usize = 16;

/// The few families that decide the order. Most others add a parent that the data does not ask for.
#[derive(Serialize, Deserialize)]
pub struct Core {
    pub model: Model,
    /// Their indices in the whole model, by child.
    families: Vec<Vec<usize>>,
}

impl Core {
    pub fn of(whole: &Model) -> Self {
        let families: Vec<_> = whole.families.iter().map(|families| families.leading(CORE_MARGIN)).collect();
        let lists = whole.families.iter().zip(&families).map(|(all, leading)| all.select(leading));
        Self { model: Model::new(lists.collect(), CORE_DEPTH), families }
    }
}

/// The first rung samples the whole model. The hotter ones only explore, and the core is enough for that.
pub struct OrderReplica {
    order: Order,
    /// A graph that was drawn in the order as it stands.
    graph: Option<Graph>,
    scratch: Scratch,
}

impl OrderReplica {
    /// Draws a graph that fits the order. `each` hears of every child's families that do, with their weights.
    fn draw_graph(&self, model: &Model, rng: &mut impl Rng, mut each: impl FnMut(usize, &[(usize, f64)])) -> Graph {
        let (places, mut fitting) = (&self.order.places, Vec::new());
        let family = |child| {
            let mut total = 0.0;
            fitting.clear();
            model.all(child).visit(Before(places, places[child]), |family, weight| {
                total += weight;
                fitting.push((family, weight));
            });
            each(child, &fitting);
            let mut left = total * rng.random::<f64>();
            let chosen = fitting.iter().find_or_first(|(_, weight)| {
                left -= weight;
                left < 0.0
            });
            chosen.expect("a state of some weight has a family for every variable").0 as u32
        };
        (0..model.variables()).map(family).collect()
    }

    /// Sums over all orders within buckets, and draws one of them.
    fn sum_buckets(&mut self, Target { model, prior, settings, .. }: &Target, tally: &mut Tally, rng: &mut impl Rng) {
        let (order, count) = (&mut self.order, model.variables());
        // The first bucket has a random size, so that the cuts move.
        let first = if count <= settings.bucket_size { count } else { rng.random_range(1..=settings.bucket_size) };
        let mut start = 0;
        for end in (first..count).step_by(settings.bucket_size).chain([count]) {
            let bucket = Bucket::new(model, prior, &order.variables, &order.places, start..end);
            let drawn = bucket.sum(tally, 1, rng, &|_| Ok(())).expect("nothing stops it");
            order.variables[start..end].copy_from_slice(&drawn[0]);
            order.places.assign(&drawn[0], start);
            start = end;
        }
    }
}

impl Replica for OrderReplica {
    const STEPS_A_SWAP: usize = 8;

    fn open(state: Vec<usize>, target: &Target) -> Self {
        Self { order: Order::new(state, &target.core.model), graph: None, scratch: Scratch::default() }
    }

    fn close(self) -> Vec<usize> {
        self.order.variables
    }

    fn sweep(&mut self, target: &Target, rung: usize, power: f64, rng: &mut impl Rng) {
        let Target { model, core, prior, .. } = target;
        let graph = self.graph.take();
        if rung > 0 {
            return self.order.sweep(&core.model, prior, power, &mut self.scratch, rng);
        }
        // A variable whose drawn family is outside the core keeps it, and the others sum over the core. That is a
        // Gibbs step on the whole model, at the cost of the core.
        let graph = graph.unwrap_or_else(|| self.draw_graph(model, rng, |_, _| ()));
        for (child, family) in graph.into_iter().map(|family| family as usize).enumerate() {
            if core.families[child].binary_search(&family).is_err() {
                self.order.pin(child, model.families[child].parents(family));
            }
        }
        self.order.sweep(&core.model, prior, power, &mut self.scratch, rng);
        self.order.unpin(&core.model);
    }

    fn leap(&mut self, Target { model, core, prior, .. }: &Target, focus: &Focus, rng: &mut impl Rng) {
        let (count, order) = (model.variables(), &self.order.variables);
        let drawn = if rng.random_bool(0.5) {
            riffle::redraw(order, &focus.kin(count, rng), &core.model, prior, rng)
        } else {
            // At the larger size, the move costs about as much as four sweeps.
            let size =
                (count.ilog2() as usize + 1).min(if focus.is_stuck() { cluster::LARGEST } else { USUAL_CLUSTER });
            cluster::redraw(order, &focus.cluster(count, size, rng), &core.model, prior, rng)
        };
        let Some(variables) = drawn else { return };
        // It is a Gibbs step on the core, so only the rest of the model can reject it.
        let proposal = Order::new(variables, &core.model);
        let rest = |order: &Order| order.sums_under(model).sum::<f64>() - order.log_sums();
        if logs::accept(rest(&proposal) - rest(&self.order), rng) {
            (self.order, self.graph) = (proposal, None);
        }
    }

    fn preference(&mut self, target: &Target, rung: usize, [colder, hotter]: [f64; 2]) -> f64 {
        let (core, prior) = (self.order.log_sums(), self.order.log_prior(&target.prior));
        let own = if rung == 0 { self.order.sums_under(&target.model).sum() } else { core };
        colder * (own + prior) - hotter * (core + prior)
    }

    fn sample(&mut self, target: &Target, index: usize, tally: &mut Tally, rng: &mut impl Rng) -> Graph {
        let Target { model, core, settings, .. } = target;
        let graph = if index.is_multiple_of(SAMPLES_A_BUCKETING) || model.variables() <= settings.bucket_size {
            self.sum_buckets(target, tally, rng);
            self.order.weigh(&core.model);
            self.draw_graph(model, rng, |_, _| ())
        } else {
            self.draw_graph(model, rng, |child, fitting| tally.add(child, fitting))
        };
        self.graph.insert(graph).clone()
    }

    fn order(&self, _: &Target) -> Vec<usize> {
        self.order.variables.clone()
    }
}
