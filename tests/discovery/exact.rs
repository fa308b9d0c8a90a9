//! The exact method.

use itertools::Itertools;
use pollster::block_on;
use proptest::{prelude::*, test_runner::RngSeed};
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use stemma::{
    crew::Crew,
    discovery::{Data, Error, Knowledge, Method, ParentPrior, Score, Settings, Shape, Space, plan, posterior},
};

use super::{enumeration::Graphs, support::*};

fn any_knowledge(count: usize) -> impl Strategy<Value = Knowledge> {
    let pairs = move |most| prop::collection::vec((0..count, 0..count), 0..most);
    let strength = || prop::sample::select(vec![0.0, 1.0, 3.5, 1000.0]);
    let beliefs = move || {
        let value = prop_oneof![Just(0.0), Just(1.0), 0.0..1.0];
        prop::collection::vec((0..count, 0..count, value), 0..7).prop_map(|all| {
            all.into_iter()
                .filter(|(from, to, _)| from != to)
                .map(|(from, to, value)| belief(from, to, value))
                .collect()
        })
    };
    let distinct = |pairs: Vec<(usize, usize)>| pairs.into_iter().filter(|(from, to)| from != to).collect();
    (beliefs(), beliefs(), strength(), strength(), [pairs(4), pairs(2), pairs(3)]).prop_map(
        move |(order, edges, order_strength, edge_strength, hard)| {
            let [before, require, forbid] = hard.map(distinct);
            Knowledge { order, edges, order_strength, edge_strength, before, require, forbid }
        },
    )
}

fn any_settings() -> impl Strategy<Value = Settings> {
    let score = prop::sample::select(vec![Score::Bdeu, Score::K2, Score::Bic]);
    let prior = prop::sample::select(vec![ParentPrior::BySize, ParentPrior::Uniform]);
    (score, 0.1..10.0, 1..5usize, prior).prop_map(|(score, ess, max_parents, parent_prior)| Settings {
        score,
        ess,
        max_parents: Some(max_parents),
        parent_prior,
        ..using(Method::Exact)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn it_equals_plain_enumeration(
        (count, knowledge) in (1..=5usize).prop_flat_map(|count| (Just(count), any_knowledge(count))),
        rows in prop::sample::select(vec![1, 12, 80, 3000]),
        states in 2..5u8,
        seed: u64,
        settings in any_settings(),
    ) {
        let data = simulate(count, rows, states, seed);
        prop_assume!(knowledge.check(data.names()).is_ok());
        let (result, graphs) = (run(&data, &knowledge, &settings), Graphs::new(&data, &knowledge, &settings, Space::Orders));
        prop_assert!(distance(&result, |from, to| graphs.edge(from, to)) < 1e-5);
        prop_assert!(graphs.shortfall(&result.best.parents) < 1e-6);
        for (from, to) in pairs(count) {
            // Five standard errors of a thousand draws.
            prop_assert!((result.ancestor(from, to).unwrap().probability - graphs.ancestor(from, to)).abs() < 0.08);
        }
    }
}

#[test]
fn names_and_the_order_of_columns_rows_and_states_change_nothing() {
    let data = simulate(13, 400, 4, 2);
    let knowledge = |at: &dyn Fn(usize) -> usize| Knowledge {
        order: vec![belief(at(12), at(0), 0.9), belief(at(3), at(9), 0.2), belief(at(1), at(2), 1.0)],
        edges: vec![belief(at(4), at(11), 0.95)],
        before: vec![(at(10), at(1)), (at(1), at(7)), (at(5), at(6))],
        require: vec![(at(8), at(2))],
        ..Knowledge::default()
    };
    let expected = run(&data, &knowledge(&|variable| variable), &using(Method::Exact));
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    for _ in 0..5 {
        let (mut variables, mut rows) = ((0..13).collect_vec(), (0..400).collect_vec());
        variables.shuffle(&mut rng);
        rows.shuffle(&mut rng);
        let states = variables.iter().map(|&old| arities(&data)[old]).collect();
        let column = |&old: &usize| rows.iter().map(|&row| arities(&data)[old] - 1 - cells(&data)[old][row]).collect();
        let renamed = (0..13).map(|index| format!("{}", 99 - index)).collect();
        let shuffled = Data::new(renamed, states, variables.iter().map(column).collect()).unwrap();
        let moved = knowledge(&|old| variables.iter().position(|&variable| variable == old).unwrap());
        let result = run(&shuffled, &moved, &using(Method::Exact));
        assert!(distance(&result, |from, to| expected.probability(variables[from], variables[to])) < 1e-5);
    }
}

#[test]
fn beliefs_of_one_half_change_nothing() {
    let data = simulate(9, 200, 3, 4);
    let halves = pairs(9).map(|(from, to)| belief(from, to, 0.5)).collect_vec();
    let knowledge = Knowledge { order: halves.clone(), edges: halves, edge_strength: 50.0, ..Knowledge::default() };
    assert_eq!(run(&data, &knowledge, &Settings::default()), run(&data, &Knowledge::default(), &Settings::default()));
}

#[test]
fn hard_order_equals_overwhelming_belief() {
    // Two variables in no tier keep it one layer, so pages are left out and not whole layers cut off.
    let data = simulate(16, 150, 3, 5);
    for hard in [
        tiers(&[&[9, 3, 14, 0], &[1, 15, 4, 7, 8], &[2, 5, 6, 10, 11]]),
        tiers(&[&[12, 13], &(0..12).collect_vec(), &[14, 15]]),
    ] {
        let order = hard.before.iter().map(|&(from, to)| belief(from, to, 1.0)).collect();
        let soft = Knowledge { order, order_strength: 1000.0, ..Knowledge::default() };
        assert!(between(&run(&data, &hard, &using(Method::Exact)), &run(&data, &soft, &using(Method::Exact))) < 1e-5);
    }
}

#[test]
fn its_cost_follows_the_prefixes_that_tiers_allow() {
    let variables = (0..37).collect_vec();
    let method = |knowledge: &Knowledge| {
        plan(&names(37), Shape { rows: 1000, variables: 37, measurements: 0 }, knowledge, &Settings::default())
            .unwrap()
            .method
    };
    assert_eq!(method(&Knowledge::default()), Method::OrderMcmc);
    assert_eq!(method(&tiers(&[&variables[..12], &variables[12..24], &variables[24..]])), Method::Exact);
    assert_eq!(method(&tiers(&[&variables[..12], &variables[12..24], &variables[24..35]])), Method::Exact);
}

#[test]
fn a_run_that_cannot_fit_is_refused_before_any_work() {
    let exact = using(Method::Exact);
    let bytes = |variables| {
        plan(&names(variables), Shape { rows: 1000, variables, measurements: 0 }, &Knowledge::default(), &exact)
            .unwrap()
            .bytes
    };
    // The page has 3 GB.
    assert!(bytes(28) < 3_000_000_000 && bytes(30) < 12_000_000_000);
    for variables in [31, 64, 300] {
        let refusal = try_run(&simulate(variables, 5, 2, 0), &Knowledge::default(), &exact);
        assert_eq!(refusal, Err(Error::TooLargeForExact { variables, gigabytes: 12 }));
    }
}

#[test]
fn a_long_sum_can_be_stopped() {
    let crew = Crew::alone();
    crew.stop_flag().store(true, std::sync::atomic::Ordering::Relaxed);
    let scores = score(&simulate(19, 50, 2, 0), &Settings::default());
    let result = block_on(posterior(&scores, &Knowledge::default(), &using(Method::Exact), &crew, &|_| ()));
    assert_eq!(result, Err(Error::Stopped));
}
