//! Figures, networks and lessons.

mod figures;
mod formats;
mod layout;
mod lessons;
mod queries;
mod study;

use proptest::test_runner::{Config, RngSeed};
use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use stemma::{
    import::Content,
    network::{Network, Variable},
};

use crate::common;

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

fn read_network(bytes: impl AsRef<[u8]>) -> Network {
    match common::content("network", bytes) {
        Ok(Content::Network(network)) => network,
        other => panic!("not a network: {other:?}"),
    }
}

fn corpus_network(name: &str) -> Network {
    read_network(std::fs::read(common::corpus(&format!("discovery/{name}"))).unwrap())
}

/// A small network with some impossible states, some variables of one state, and parents listed in any order.
fn random_network(seed: u64) -> Network {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let sizes: Vec<usize> = (0..random.random_range(1..8)).map(|_| random.random_range(1..4)).collect();
    let variables = (0..sizes.len()).map(|child| {
        let mut parents: Vec<usize> = (child + 1..sizes.len()).filter(|_| random.random_bool(0.45)).collect();
        parents.shuffle(&mut random);
        let rows: usize = parents.iter().map(|&parent| sizes[parent]).product();
        let table = (0..rows).flat_map(|_| {
            let mut row: Vec<f64> = (0..sizes[child]).map(|_| f64::from(random.random_range(0..4))).collect();
            row[random.random_range(0..sizes[child])] += 1.0;
            let total: f64 = row.iter().sum();
            row.into_iter().map(move |weight| weight / total)
        });
        let states = (0..sizes[child]).map(|state| format!("s{state}")).collect();
        Variable { name: format!("v{child}"), states, parents, table: table.collect() }
    });
    Network::new(variables.collect()).unwrap()
}

fn binary(name: impl ToString, parents: Vec<usize>, chances: &[f64]) -> Variable {
    let table = chances.iter().flat_map(|&yes| [yes, 1.0 - yes]).collect();
    Variable { name: name.to_string(), states: vec!["yes".into(), "no".into()], parents, table }
}
