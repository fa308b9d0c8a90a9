//! `order-mcmc`: the sampler over bucket orders (Niinimäki, Parviainen and Koivisto, 2011).
//!
//! The chain holds a linear order. Cut into buckets, that is a sample of the posterior over bucket orders.

use rand::{Rng, RngExt};

use super::{
    Target, cluster, riffle,
    round::{Round, Scope},
    tempering::Replica,
};
use crate::discovery::{
    ancestry::Graph,
    exact::Bucket,
    logs::{self, NEVER},
    model::Model,
    order::{Order, Scratch},
    tally::Tally,
};

/// The variables in a cluster, while the chains are not stuck.
const USUAL_CLUSTER: usize = 5;

/// The first rung samples the whole model. The hotter ones only explore, and the listed families are enough for that.
pub struct OrderReplica {
    order: Order,
    /// The families under which the order is weighed.
    scope: Scope,
    /// A graph that was drawn in the order as it stands.
    graph: Option<Graph>,
    /// The order's log weight under the whole model, if it has been worked out since the last move.
    log_weight: Option<f64>,
    scratch: Scratch,
}

impl OrderReplica {
    /// Weighs the order under the families in a scope, and returns those.
    fn enter<'a>(&mut self, round: &'a Round, scope: Scope) -> &'a Model {
        if std::mem::replace(&mut self.scope, scope) != scope {
            self.order.weigh(round.model(scope));
        }
        round.model(scope)
    }

    fn log_weight(&mut self, model: &Model) -> f64 {
        *self.log_weight.get_or_insert_with(|| model.log_weight(&self.order.places))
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
    /// A wide sweep costs more with every listed family, and a familiar one does not.
    fn steps_a_swap(model: &Model) -> usize {
        (model.size() / model.variables() / 10).clamp(8, 64)
    }

    fn open(state: Vec<usize>, target: &Target) -> Self {
        let order = Order::new(state, &target.model);
        Self { order, scope: Scope::Wide, graph: None, log_weight: None, scratch: Scratch::default() }
    }

    fn close(self) -> Vec<usize> {
        self.order.variables
    }

    fn sweep(&mut self, round: &Round, scope: Scope, rung: usize, power: f64, rng: &mut impl Rng) {
        let (Target { model, prior, .. }, part) = (round.target, self.enter(round, scope));
        let graph = self.graph.take();
        self.log_weight = None;
        if rung > 0 || power < 1.0 {
            return self.order.sweep(part, prior, power, &mut self.scratch, rng);
        }
        // A variable whose drawn family is out of scope keeps it, and the others sum over those in scope. That is a
        // Gibbs step on the whole model, at the cost of the part.
        let graph = graph.unwrap_or_else(|| model.draw_graph(&self.order.places, rng, |_, _| ()));
        for (child, family) in graph.into_iter().map(|family| family as usize).enumerate() {
            if !round.holds(scope, child, family) {
                self.order.pin(child, model.parents(child, family));
            }
        }
        self.order.sweep(part, prior, power, &mut self.scratch, rng);
        self.order.unpin(part);
    }

    fn leap(&mut self, round: &Round, scope: Scope, rng: &mut impl Rng) {
        let (Round { target: Target { model, prior, .. }, focus, .. }, part) = (round, self.enter(round, scope));
        let (count, order) = (model.variables(), &self.order.variables);
        if self.order.log_sums() == NEVER {
            // No leap within the part could come back here.
            return;
        }
        let drawn = if rng.random_bool(0.5) {
            riffle::redraw(order, &focus.kin(count, rng), part, prior, rng)
        } else {
            // At the larger size, the move costs about as much as four sweeps.
            let size =
                (count.ilog2() as usize + 1).min(if focus.is_stuck() { cluster::LARGEST } else { USUAL_CLUSTER });
            cluster::redraw(order, &focus.cluster(count, size, rng), part, prior, rng)
        };
        let Some(variables) = drawn else { return };
        // It is a Gibbs step on the part, so only the rest of the model can reject it.
        let proposal = Order::new(variables, part);
        let weight = model.log_weight(&proposal.places);
        if logs::accept(weight - proposal.log_sums() - (self.log_weight(model) - self.order.log_sums()), rng) {
            (self.order, self.graph, self.log_weight) = (proposal, None, Some(weight));
        }
    }

    fn preference(&mut self, target: &Target, rung: usize, [colder, hotter]: [f64; 2]) -> f64 {
        let (listed, prior) = (self.order.log_sums(), self.order.log_prior(&target.prior));
        let own = if rung == 0 { self.log_weight(&target.model) } else { listed };
        colder * (own + prior) - hotter * (listed + prior)
    }

    fn sample(&mut self, round: &Round, index: usize, tally: &mut Tally, rng: &mut impl Rng) -> Graph {
        let Target { model, settings, .. } = round.target;
        // Summing over buckets costs several steps, and neighbours in a long order are seldom related.
        let graph = if index == 0 || model.variables() <= settings.bucket_size {
            self.sum_buckets(round.target, tally, rng);
            self.order.weigh(round.model(self.scope));
            self.log_weight = None;
            model.draw_graph(&self.order.places, rng, |_, _| ())
        } else {
            model.draw_graph(&self.order.places, rng, |child, fitting| tally.add(child, fitting))
        };
        self.graph.insert(graph).clone()
    }

    fn order(&self, _: &Target) -> Vec<usize> {
        self.order.variables.clone()
    }
}
