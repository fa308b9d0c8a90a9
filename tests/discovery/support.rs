//! Data and shorthands for the tests.

use pollster::block_on;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use stemma::{
    crew::Crew,
    discovery::{Belief, Data, Error, Knowledge, Method, Posterior, Scores, Settings, discover},
};

pub fn names(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("v{index}")).collect()
}

pub fn using(method: Method) -> Settings {
    Settings { method, ..Settings::default() }
}

pub fn belief(from: usize, to: usize, belief: f64) -> Belief {
    Belief { from, to, belief }
}

pub fn try_run(data: &Data, knowledge: &Knowledge, settings: &Settings) -> Result<Posterior, Error> {
    block_on(discover(data, knowledge, settings, &Crew::threads(2)))
}

pub fn run(data: &Data, knowledge: &Knowledge, settings: &Settings) -> Posterior {
    let result = try_run(data, knowledge, settings).unwrap();
    result.validate().unwrap();
    result
}

pub fn score(data: &Data, settings: &Settings) -> Scores {
    block_on(Scores::compute(data, &Knowledge::default(), settings, &Crew::alone())).unwrap()
}

/// Every ordered pair of variables.
pub fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count * count).map(move |cell| (cell / count, cell % count))
}

/// The largest difference of any edge from its expected probability.
pub fn distance(result: &Posterior, expected: impl Fn(usize, usize) -> f64) -> f64 {
    let gaps = pairs(result.names.len()).map(|(from, to)| (result.probability(from, to) - expected(from, to)).abs());
    gaps.max_by(f64::total_cmp).unwrap()
}

pub fn between(one: &Posterior, other: &Posterior) -> f64 {
    distance(one, |from, to| other.probability(from, to))
}

/// Rows in which each variable mostly copies one of two earlier ones. Arities cycle from 2 to `most_states`.
pub fn simulate(variables: usize, rows: usize, most_states: u8, seed: u64) -> Data {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let arities: Vec<u8> = (2..=most_states).cycle().take(variables).collect();
    let mut columns: Vec<Vec<u8>> = Vec::new();
    for (child, &arity) in arities.iter().enumerate() {
        let parents = [(); 2].map(|()| rng.random_range(0..child.max(1)));
        let cell = |row: usize| match columns.get(parents[rng.random_range(0..2)]) {
            Some(parent) if rng.random_bool(0.7) => parent[row] % arity,
            _ => rng.random_range(0..arity),
        };
        columns.push((0..rows).map(cell).collect());
    }
    Data::new(names(variables), arities, columns).unwrap()
}

/// Hard knowledge that each tier comes before the next.
pub fn tiers(tiers: &[&[usize]]) -> Knowledge {
    let steps =
        tiers.windows(2).flat_map(|pair| itertools::iproduct!(pair[0].iter().copied(), pair[1].iter().copied()));
    Knowledge { before: steps.collect(), ..Knowledge::default() }
}

pub fn arities(data: &Data) -> Vec<u8> {
    data.columns().iter().map(|column| column.states().unwrap().0).collect()
}

pub fn cells(data: &Data) -> Vec<&[u8]> {
    data.columns().iter().map(|column| column.states().unwrap().1).collect()
}
