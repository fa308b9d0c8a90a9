//! Hard knowledge holds, and what cannot hold is refused.

use stemma::discovery::{Contradiction, Error, Knowledge, Method, Settings};

use super::support::*;

#[test]
fn a_cycle_is_named_without_what_hangs_from_it() {
    let knowledge = Knowledge {
        before: vec![(5, 1), (1, 2), (3, 1), (3, 0), (0, 4)],
        require: vec![(2, 3)],
        ..Knowledge::default()
    };
    assert_eq!(
        knowledge.check(&names(6)).unwrap_err().to_string(),
        "the hard knowledge holds a cycle: v1 → v2 → v3 → v1"
    );
    let own_parent = Knowledge { require: vec![(1, 1)], ..Knowledge::default() };
    assert_eq!(own_parent.check(&names(2)), Err(Contradiction::Cycle(vec!["v1".into(), "v1".into()])));
}

#[test]
fn other_faults_are_named() {
    let check = |knowledge: Knowledge| knowledge.check(&names(3)).unwrap_err();
    let none = Knowledge::default;
    let both = Knowledge { require: vec![(0, 2)], forbid: vec![(1, 2), (0, 2)], ..none() };
    assert_eq!(check(both), Contradiction::RequiredAndForbidden("v0".into(), "v2".into()));
    assert_eq!(check(Knowledge { forbid: vec![(3, 0)], ..none() }), Contradiction::UnknownVariable(3));
    assert_eq!(check(Knowledge { order_strength: f64::NAN, ..none() }), Contradiction::Strength);
    let wrong = Knowledge { edges: vec![belief(0, 1, 1.5)], ..none() };
    assert_eq!(check(wrong), Contradiction::Belief("v0".into(), "v1".into()));
}

#[test]
fn more_required_parents_than_allowed_are_refused() {
    let knowledge = Knowledge { require: vec![(0, 3), (1, 3), (1, 3), (2, 3)], ..Knowledge::default() };
    let run = |max_parents| {
        try_run(&simulate(4, 20, 2, 0), &knowledge, &Settings { max_parents: Some(max_parents), ..Settings::default() })
    };
    assert_eq!(run(2), Err(Error::TooManyRequired { variable: "v3".into(), required: 3, most: 2 }));
    assert_eq!(run(3).unwrap().best.parents[3], [0, 1, 2]);
}

#[test]
fn dag_mcmc_refuses_knowledge_of_order() {
    let soft = Knowledge { order: vec![belief(0, 1, 0.9)], ..Knowledge::default() };
    for knowledge in [soft, tiers(&[&[0], &[1]])] {
        assert_eq!(try_run(&simulate(3, 20, 2, 0), &knowledge, &using(Method::DagMcmc)), Err(Error::OrderKnowledge));
    }
}

#[test]
fn hard_knowledge_holds_against_the_data_in_every_method() {
    // The largest table is past what can be scored in full, so the search must obey it too.
    for (variables, method) in [(12, Method::Exact), (12, Method::OrderMcmc), (12, Method::DagMcmc), (60, Method::Auto)]
    {
        let data = simulate(variables, 500, 3, 6);
        let settings = Settings { burn_in: 20, samples: 20, ..using(method) };
        let free = run(&data, &Knowledge::default(), &settings);
        assert!(free.adjacency(0, 1).probability > 0.9 && free.probability(11, 5) < 0.1);
        let before = if method == Method::DagMcmc { vec![] } else { vec![(9, 4), (4, 0)] };
        let knowledge =
            Knowledge { before, require: vec![(11, 5), (10, 5)], forbid: vec![(0, 1), (1, 0)], ..Knowledge::default() };
        let result = run(&data, &knowledge, &settings);
        assert_eq!(result.adjacency(0, 1).probability, 0.0, "{method}");
        assert!(result.probability(11, 5) > 1.0 - 1e-6 && result.probability(10, 5) > 1.0 - 1e-6, "{method}");
        assert!(result.best.parents[5].contains(&11) && !result.best.parents[1].contains(&0), "{method}");
        if method != Method::DagMcmc {
            assert_eq!((result.probability(0, 9), result.ancestor(0, 9).unwrap().probability), (0.0, 0.0), "{method}");
        }
    }
}
