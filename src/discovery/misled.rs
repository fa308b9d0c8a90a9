//! The chance that a table's evidence about order misleads.
//!
//! Where no graph fits, a hidden common cause or a missing product makes colliders that are not there, however few
//! the rows count as. So a share of the result comes from orders that follow the beliefs alone. The data still choose
//! the parents within each.

use itertools::Itertools;
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

use super::{
    Ancestry, Draws, Edge, Estimate, LEAST_PROBABILITY, Posterior, Problem, ancestry,
    families::Families,
    model::Model,
    order::{Order, Scratch},
    tally::{Edges, Tally},
};

/// The share of the result that those orders make up. No arrow then has over 5/6 from the data alone.
const SHARE: f64 = 1.0 / 3.0;
/// As many orders are drawn as take about so many visits to a family, within these bounds.
const WORK: usize = 50_000_000;
const ORDERS: (usize, usize) = (400, 2_000);
const BURN_IN: usize = 20;

/// The result if the data had no say in the order.
pub fn by_beliefs_alone(Problem { model, prior, knowledge, settings, blank }: &Problem) -> Posterior {
    let mut rng = ChaCha8Rng::seed_from_u64(settings.seed);
    let mut no_parents = Families::new(0);
    no_parents.push(std::iter::empty(), 0.0);
    let flat = Model::new(vec![no_parents; model.variables()], model.depth);
    let mut wish = (0..model.variables()).collect_vec();
    wish.shuffle(&mut rng);
    let start = model.feasible_order(knowledge, wish).expect("the problem has been checked");
    let (mut order, mut scratch) = (Order::new(start, &flat), Scratch::default());
    (0..BURN_IN).for_each(|_| order.sweep(&flat, prior, 1.0, &mut scratch, &mut rng));

    let (mut tally, mut graphs) = (Tally::new(model), Vec::new());
    for _ in 0..(WORK / model.size()).clamp(ORDERS.0, ORDERS.1) {
        order.sweep(&flat, prior, 1.0, &mut scratch, &mut rng);
        let graph = model.draw_graph(&order.places, &mut rng, |child, fitting| tally.add(child, fitting));
        graphs.push(graph);
    }
    let (edges, count) = (Edges::of(model), graphs.len() as f64);
    let estimate = |sum: f64| {
        let probability = (sum / count).min(1.0);
        Estimate { probability, error: (probability * (1.0 - probability) / count).sqrt() }
    };
    let edges = edges.list(tally.by_edge(&edges).into_iter().map(estimate));
    graphs.truncate(settings.ancestry_draws);
    Posterior { edges, draws: Draws::of(model, &graphs), ancestry: ancestry::of(model, &[graphs]), ..blank.clone() }
}

/// A result with its share of [`by_beliefs_alone`].
pub fn mixed(own: &Posterior, other: &Posterior) -> Posterior {
    let edge = |(from, to), Estimate { probability, error }| Edge { from, to, probability, error };
    let pairs = own.edges.iter().chain(&other.edges).map(|edge| (edge.from, edge.to)).sorted().dedup();
    let edges = pairs.map(|(from, to)| edge((from, to), mix(own.edge(from, to), other.edge(from, to))));
    let edges = edges.filter(|edge| edge.probability >= LEAST_PROBABILITY).collect();
    let mut result = Posterior { edges, ..own.clone() };
    let adjacency = |(from, to)| {
        // The link's own error in those orders is at most that of a coin with its probability.
        let (Estimate { probability, .. }, count) = (other.adjacency(from, to), ORDERS.0 as f64);
        let error = (probability * (1.0 - probability) / count).sqrt();
        edge((from, to), mix(own.adjacency(from, to), Estimate { probability, error }))
    };
    result.adjacencies = result.two_way_pairs().map(adjacency).collect();
    if own.ancestry.draws > 0 && other.ancestry.draws > 0 {
        let pairs = (0..own.names.len()).cartesian_product(0..own.names.len());
        let cells = pairs.filter_map(|(from, to)| Some(mix(own.ancestor(from, to)?, other.ancestor(from, to)?)));
        result.ancestry = Ancestry::new(own.ancestry.draws + other.ancestry.draws, cells);
        result.draws = own.draws.with_share_of(&other.draws, SHARE);
    }
    result
}

fn mix(own: Estimate, other: Estimate) -> Estimate {
    Estimate {
        probability: ((1.0 - SHARE) * own.probability + SHARE * other.probability).min(1.0),
        error: libm::hypot((1.0 - SHARE) * own.error, SHARE * other.error),
    }
}
