//! The exact posterior over orders (the paper's Algorithm 2), layer by layer.

mod bucket;
mod lattice;
mod layers;
mod steps;
mod stream;

use std::collections::BTreeSet;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

pub use self::bucket::Bucket;
use self::{
    layers::{Pages, WIDEST, layers},
    stream::{LOW_BITS, PAGE},
};
use super::{
    Draws, Error, Estimate, Knowledge, Posterior, Problem, ancestry, best,
    families::Places,
    subsets::choose_up_to,
    tally::{Edges, Tally},
};
use crate::crew::Crew;

/// Thinning the families that a subset outweighs by this many nats changes less than rounding does.
pub const MARGIN: f64 = 22.0;
/// The search for the best graph starts from the best of this many drawn orders.
const STARTS: usize = 16;
const STAGE: &str = "Summing over orders";

/// What an exact run takes.
#[derive(Default)]
pub struct Cost {
    /// Additions of four lanes.
    pub operations: f64,
    pub bytes: f64,
    /// The number of variables in the widest layer.
    pub widest: usize,
}

impl Cost {
    pub fn of(knowledge: &Knowledge, variables: usize, max_parents: usize) -> Self {
        let layers = layers(knowledge, variables);
        let mut layer_of = vec![0; variables];
        for (index, layer) in layers.iter().enumerate() {
            layer.iter().for_each(|&variable| layer_of[variable] = index);
        }
        let mut cost = Self { widest: layers.iter().map(Vec::len).max().unwrap_or(0), ..Self::default() };
        if cost.widest > WIDEST {
            return Self { operations: f64::INFINITY, bytes: f64::INFINITY, ..cost };
        }
        let fixed: BTreeSet<_> = knowledge.precedences().filter(|&(a, b)| layer_of[a] == layer_of[b]).collect();
        for layer in &layers {
            let groups = layer.len().div_ceil(4) as f64;
            let table = |bit: usize| groups * choose_up_to(LOW_BITS + bit, max_parents);
            let branches = Pages::new(layer, |earlier, later| fixed.contains(&(earlier, later))).branches();
            let pages = 1.0 + branches.iter().sum::<f64>();
            let streaming: f64 = branches.iter().enumerate().map(|(bit, ways)| ways * table(bit)).sum();
            cost.operations += streaming + pages * groups * (5 * PAGE) as f64;
            // A page has its forward sums and its key. Its probabilities mostly take the place of sums that are done
            // with. There are two streams.
            let tables: f64 = (0..=branches.len()).map(table).sum();
            cost.bytes = cost.bytes.max(pages * (9 * PAGE + 16) as f64 + tables * 64.0);
        }
        cost
    }
}

/// Sums over all orders.
pub fn run(problem: Problem, crew: &Crew) -> Result<Posterior, Error> {
    let Problem { model, prior, knowledge, settings, blank } = problem;
    let mut rng = ChaCha8Rng::seed_from_u64(settings.seed);
    let layers = layers(knowledge, model.variables());
    let order = layers.concat();
    let mut places = Places::of(&order);
    let edges = Edges::of(&model);
    let mut tally = Tally::new(&model);
    let mut orders = vec![Vec::with_capacity(order.len()); settings.ancestry_draws.max(STARTS)];
    let mut start = 0;
    crew.report(STAGE, 0.0);
    for layer in &layers {
        let watch = |share: f64| {
            crew.report(STAGE, (start as f64 + share * layer.len() as f64) / order.len() as f64);
            if crew.should_stop() { Err(Error::Stopped) } else { Ok(()) }
        };
        let bucket = Bucket::new(&model, &prior, &order, &places, start..start + layer.len());
        let drawn = bucket.sum(&mut tally, orders.len(), &mut rng, &watch)?;
        orders.iter_mut().zip(drawn).for_each(|(order, part)| order.extend(part));
        start += layer.len();
    }
    let graph = |order: &Vec<usize>| {
        places.assign(order, 0);
        model.draw_graph(&places, &mut rng, |_, _| ())
    };
    let graphs: Vec<_> = orders[..settings.ancestry_draws].iter().map(graph).collect();
    Ok(Posterior {
        converged: true,
        edges: edges.list(tally.by_edge(&edges).iter().map(|&probability| Estimate { probability, error: 0.0 })),
        draws: Draws::of(&model, &graphs),
        ancestry: ancestry::of(&model, &[graphs]),
        best: best::search(&model, &prior, &orders[..STARTS], &mut rng),
        ..blank
    })
}
