//! Family scores, their reuse, and the search that replaces them on wide tables.

use itertools::Itertools;
use pollster::block_on;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use stemma::{
    crew::Crew,
    discovery::{Data, Error, Knowledge, Method, Score, Scores, Settings, posterior},
};

use super::{enumeration::family_score, support::*};

#[test]
fn every_way_of_counting_gives_the_plain_scores() {
    let unseen_states = |data: Data| {
        let arities = arities(&data).iter().map(|arity| arity + 3).collect();
        Data::new(data.names().to_vec(), arities, cells(&data).into_iter().map(<[u8]>::to_vec).collect()).unwrap()
    };
    let binary = simulate(9, 1500, 2, 1);
    let tables = [unseen_states(binary.clone()), binary, simulate(7, 300, 5, 2), simulate(8, 15, 9, 3)];
    for (data, kind) in tables.iter().cartesian_product([Score::Bdeu, Score::K2, Score::Bic]) {
        let settings = Settings { score: kind, ess: 2.5, max_parents: Some(5), ..Settings::default() };
        let (scores, count) = (score(data, &settings), data.names().len());
        for child in [0, count / 2, count - 1] {
            for parents in
                (0..count).rev().filter(|&other| other != child).powerset().filter(|set| set.len() <= 5).step_by(3)
            {
                let expected = family_score(data, child, &parents, &settings);
                let found = scores.get(child, &parents).unwrap();
                assert!((found - expected).abs() < 1e-8 * (1.0 + expected.abs()), "{kind:?} {child} {parents:?}");
            }
        }
    }
}

#[test]
fn scores_serve_any_beliefs_unless_those_steered_a_search() {
    let settings = Settings::default();
    let order = Knowledge { order: vec![belief(1, 0, 1.0)], order_strength: 9.0, ..Knowledge::default() };
    let edge = Knowledge { edges: vec![belief(7, 2, 1.0)], edge_strength: 300.0, ..Knowledge::default() };
    let (narrow, wide) = (simulate(8, 2000, 5, 0), simulate(60, 300, 5, 0));
    let reused = |data, knowledge| {
        Scores::key(data, knowledge, &settings) == Scores::key(data, &Knowledge::default(), &settings)
    };
    assert!(reused(&narrow, &order) && reused(&narrow, &edge) && reused(&wide, &order) && !reused(&wide, &edge));
    assert_ne!(
        Scores::key(&narrow, &order, &settings),
        Scores::key(&narrow, &order, &Settings { ess: 2.0, ..Settings::default() })
    );
    // The data is so far against this edge that no list pruned without the belief would hold it.
    let scores = score(&narrow, &settings);
    let given = |knowledge| block_on(posterior(&scores, knowledge, &settings, &Crew::alone(), &|_| ())).unwrap();
    assert!(given(&order).probability(7, 2) < 1e-4 && given(&edge).probability(7, 2) > 0.99);
    assert!(run(&wide, &edge, &Settings { burn_in: 20, samples: 20, ..settings }).probability(7, 2) > 0.99);
}

#[test]
fn the_search_finds_parents_that_matter_only_together() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut columns = (0..70).map(|_| (0..300).map(|_| rng.random_range(0..2)).collect_vec()).collect_vec();
    columns[40] = columns[7].iter().zip(&columns[61]).map(|(one, other)| one ^ other).collect();
    let data = Data::new(names(70), vec![2; 70], columns).unwrap();
    let result = run(&data, &tiers(&[&[7, 61], &[40]]), &Settings { burn_in: 20, samples: 20, ..Settings::default() });
    assert!(!result.all_families && result.probability(7, 40) > 0.99 && result.probability(61, 40) > 0.99);
}

#[test]
fn the_search_gives_nearly_the_posterior_of_all_families() {
    // Under a fixed order the sum is exact, so only the search can differ. Sets of five are far too unlikely to matter.
    let data = simulate(40, 1000, 3, 8);
    let knowledge = Knowledge { before: (0..40).tuple_windows().collect(), ..Knowledge::default() };
    let [all, searched] = [4, 5].map(|max_parents| {
        run(&data, &knowledge, &Settings { max_parents: Some(max_parents), ..using(Method::Exact) })
    });
    assert!(all.all_families && !searched.all_families);
    assert!(between(&all, &searched) < 0.02, "{}", between(&all, &searched));
}

#[test]
fn malformed_data_and_settings_are_refused() {
    let refused = |arities, columns| matches!(Data::new(names(2), arities, columns), Err(Error::Data(_)));
    assert!(refused(vec![2], vec![vec![0], vec![0]]));
    assert!(refused(vec![2, 2], vec![vec![0], vec![0, 1]]));
    assert!(refused(vec![2, 2], vec![vec![0], vec![2]]));
    assert!(Data::new(vec![], vec![], vec![]).is_err());
    let usual = Settings::default;
    for settings in [
        Settings { ess: 0.0, ..usual() },
        Settings { chains: 1, ..usual() },
        Settings { max_parents: Some(99), ..usual() },
    ] {
        let refusal = try_run(&simulate(30, 5, 2, 0), &Knowledge::default(), &settings);
        assert!(matches!(refusal, Err(Error::Setting { .. })));
    }
}
