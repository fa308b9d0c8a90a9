//! The two samplers.

use std::{cell::RefCell, sync::atomic::Ordering};

use pollster::block_on;
use stemma::{
    crew::Crew,
    discovery::{Data, Knowledge, Method, Posterior, Settings, Space, discover, posterior},
};

use super::{common, enumeration::Graphs, support::*};

#[test]
fn order_mcmc_agrees_with_the_exact_sum_under_all_kinds_of_knowledge() {
    let knowledge = Knowledge {
        order: vec![belief(9, 0, 1.0), belief(2, 1, 0.9), belief(1, 2, 0.4), belief(5, 11, 0.0), belief(3, 4, 0.3)],
        edges: vec![belief(6, 3, 0.95), belief(0, 1, 0.1)],
        order_strength: 1.5,
        edge_strength: 4.0,
        before: vec![(8, 2)],
        require: vec![(10, 4)],
        forbid: vec![(0, 3)],
    };
    // With few rows, much of the weight is in families outside the core.
    for (rows, bucket_size) in [(25, 1), (150, 4), (5000, 9)] {
        let data = simulate(14, rows, 3, 7);
        let exact = run(&data, &knowledge, &using(Method::Exact));
        let sampled = run(&data, &knowledge, &Settings { bucket_size, ..using(Method::OrderMcmc) });
        assert!(sampled.converged && sampled.space == Space::Orders);
        assert!(between(&sampled, &exact) < 0.03, "{rows} rows: {}", between(&sampled, &exact));
        for (from, to) in pairs(14) {
            let [one, other] = [&sampled, &exact].map(|result| result.ancestor(from, to).unwrap());
            assert!((one.probability - other.probability).abs() <= 0.01 + 4.0 * (one.error + other.error));
        }
    }
}

#[test]
fn dag_mcmc_agrees_with_the_sum_over_graphs_and_not_that_over_orders() {
    let data = simulate(5, 120, 3, 9);
    let knowledge = Knowledge { edges: vec![belief(4, 0, 0.9)], forbid: vec![(2, 3)], ..Knowledge::default() };
    let settings = Settings { tolerance: 0.004, ..using(Method::DagMcmc) };
    let result = run(&data, &knowledge, &settings);
    let [dags, orders] = [Space::Dags, Space::Orders].map(|space| Graphs::new(&data, &knowledge, &settings, space));
    assert!(result.converged && result.space == Space::Dags);
    assert!(distance(&result, |from, to| dags.edge(from, to)) < 0.015);
    assert!(distance(&result, |from, to| orders.edge(from, to)) > 0.05);
    assert!(dags.shortfall(&result.best.parents) < 1e-6);
}

#[test]
fn one_seed_gives_one_answer_on_any_crew() {
    for (variables, method) in [(16, Method::Exact), (16, Method::OrderMcmc), (16, Method::DagMcmc), (56, Method::Auto)]
    {
        let data = simulate(variables, 400, 3, 10);
        let answer = |seed, crew: Crew| {
            let settings = Settings { seed, burn_in: 10, samples: 110, chains: 3, ..using(method) };
            block_on(discover(&data, &Knowledge::default(), &settings, &crew)).unwrap()
        };
        let alone = answer(1, Crew::alone());
        assert!(alone == answer(1, Crew::threads(5)) && alone == answer(1, common::context().crew), "{method}");
        assert!(alone != answer(2, Crew::alone()), "{method}");
    }
}

#[test]
fn a_stopped_run_keeps_what_it_has_as_unconverged() {
    let scores = score(&simulate(10, 300, 3, 11), &Settings::default());
    for rounds in [1, 4] {
        let (crew, seen) = (Crew::alone(), RefCell::new(Vec::new()));
        let watch = |partial: &Posterior| {
            seen.borrow_mut().push(partial.clone());
            crew.stop_flag().store(seen.borrow().len() >= rounds, Ordering::Relaxed);
        };
        let result =
            block_on(posterior(&scores, &Knowledge::default(), &using(Method::OrderMcmc), &crew, &watch)).unwrap();
        assert_eq!(seen.borrow().len(), rounds);
        for result in seen.borrow().iter().chain([&result]) {
            result.validate().unwrap();
            assert!(!result.converged && result.adjacency(0, 1).probability > 0.9 && result.largest_error() > 0.0);
        }
    }
}

#[test]
fn too_few_samples_are_never_called_converged() {
    let run = |samples, tolerance| {
        run(
            &simulate(10, 300, 3, 11),
            &Knowledge::default(),
            &Settings { samples, tolerance, ..using(Method::OrderMcmc) },
        )
    };
    for (result, samples) in [(run(3, 1.0), 3), (run(900, 1e-5), 900)] {
        assert_eq!((result.converged, result.samples), (false, 4 * samples));
    }
}

#[test]
fn the_smallest_and_emptiest_tables_have_a_posterior() {
    for (variables, rows, max_parents) in [(1, 5, 4), (2, 0, 4), (3, 4, 0), (7, 4, 6)] {
        let data = Data::new(names(variables), vec![1; variables], vec![vec![0; rows]; variables]).unwrap();
        let run =
            |method| run(&data, &Knowledge::default(), &Settings { max_parents: Some(max_parents), ..using(method) });
        assert!(between(&run(Method::Exact), &run(Method::OrderMcmc)) < 0.03);
        assert!(run(Method::DagMcmc).converged);
    }
}
