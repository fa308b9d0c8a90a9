//! The best single graph: a search over orders, in which each variable takes its best family.

use rand::Rng;

use super::{
    Dag,
    families::Places,
    model::{Before, Model},
    order::{Order, Scratch},
    prior::OrderWeights,
};

/// The powers of the posterior under which the search sweeps. Ties keep it moving once it is cold.
const COOLING: [f64; 12] = [1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 16.0, 1e2, 1e3, 1e4, 1e4];

/// The best graph found near some orders.
pub fn search(model: &Model, prior: &OrderWeights, starts: &[Vec<usize>], rng: &mut impl Rng) -> Dag {
    let maxima = Model::new(model.families.iter().map(|all| all.select(&all.leading())).collect(), 0.0);
    let mut best = (f64::NEG_INFINITY, Vec::new());
    let mut scratch = Scratch::default();
    for start in starts {
        let mut order = Order::new(start.clone(), &maxima);
        for power in COOLING {
            order.sweep(&maxima, prior, power, &mut scratch, rng);
            let weight = order.log_sums() + order.log_prior(prior);
            if weight > best.0 {
                best = (weight, order.variables.clone());
            }
        }
    }
    within(&maxima, prior, &best.1)
}

/// The best family of each variable within an order that has some weight.
pub fn families_within(model: &Model, order: &[usize]) -> Vec<usize> {
    let places = Places::of(order);
    let best = |child| model.all(child).best(Before(&places, places[child])).expect("the order has some weight");
    (0..model.variables()).map(best).collect()
}

/// The best graph that fits an order.
pub fn within(model: &Model, prior: &OrderWeights, order: &[usize]) -> Dag {
    let mut dag = Dag { parents: Vec::new(), log_score: prior.log_weight_of(order) };
    for (families, family) in model.families.iter().zip(families_within(model, order)) {
        dag.parents.push(families.parents(family).collect());
        dag.log_score += families.weights[family];
    }
    dag
}
