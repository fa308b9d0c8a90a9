//! Scores and posteriors of tables with measurements.

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use stemma::discovery::{Column, Data, Error, Knowledge, Method, Posterior, Score, Settings};

use super::support::*;

fn scoring(score: Score) -> Settings {
    Settings { score, ..Settings::default() }
}

/// `categories` from [`simulate`], and then measurements that each follow two earlier variables.
fn mixed(categories: usize, measurements: usize, rows: usize, seed: u64) -> Data {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut columns = simulate(categories, rows, 3, seed).columns().to_vec();
    for _ in 0..measurements {
        let parents = [(); 2].map(|()| &columns[rng.random_range(0..columns.len())]);
        let value = |column: &Column, row: usize| {
            column.states().map_or_else(|| column.measurements().unwrap()[row], |(_, cells)| cells[row].into())
        };
        let values = (0..rows).map(|row| {
            0.6 * value(parents[0], row) - 0.3 * value(parents[1], row)
                + (0..6).map(|_| rng.random::<f64>() - 0.5).sum::<f64>()
        });
        columns.push(Column::Measurements(values.collect()));
    }
    Data::mixed(names(columns.len()), columns).unwrap()
}

/// The expected scores are those of bnlearn 5.1 with its defaults, on the same columns after R's `scale`.
#[test]
fn bge_is_that_of_bnlearn() {
    let row = |i: f64| {
        let a = (i * 1.3).sin();
        let (b, c) = (40.0 + 7.0 * a + 3.0 * (i * 2.1).cos(), (i * i * 0.7).sin() - a * 0.5);
        [a, b, c, c.exp() + 0.1 * b]
    };
    let columns = (0..4).map(|column| Column::Measurements((0..60).map(|i| row(i.into())[column]).collect()));
    let scores = score(&Data::mixed(names(4), columns.collect()).unwrap(), &scoring(Score::Bge));
    let expected: [(usize, &[usize], f64); 4] = [
        (0, &[], -89.653328018),
        (1, &[0], -36.895209456),
        (3, &[1, 2], -36.694399198),
        (0, &[1, 2, 3], -37.604690724),
    ];
    for (child, parents, expected) in expected {
        let found = scores.get(child, parents).unwrap();
        assert!((found - expected).abs() < 1e-7, "{child} given {parents:?}: {found}");
    }
}

#[test]
fn equivalent_graphs_score_the_same_whatever_the_kinds_of_their_variables() {
    let mut columns = mixed(3, 3, 300, 1).columns().to_vec();
    let bent = columns[4].measurements().unwrap().iter().zip(columns[5].measurements().unwrap());
    columns[5] = Column::Measurements(bent.map(|(cause, noise)| (cause * cause + noise).exp()).collect());
    let data = Data::mixed(names(6), columns).unwrap().with_scales([1]).unwrap();
    for scores in [Score::Auto, Score::Bge].map(|kind| score(&data, &scoring(kind))) {
        for [a, b, shared] in (0..6).permutations(3).map(|three| <[usize; 3]>::try_from(three).unwrap()) {
            let way = |from, to| scores.get(from, &[shared]).unwrap() + scores.get(to, &[shared, from]).unwrap();
            assert!((way(a, b) - way(b, a)).abs() < 1e-8, "{a} and {b}, given {shared}");
        }
    }
}

#[test]
fn a_family_of_categories_keeps_its_score_beside_measurements_under_bge() {
    let (alone, beside) =
        (score(&simulate(5, 300, 3, 2), &scoring(Score::Bdeu)), score(&mixed(5, 2, 300, 2), &scoring(Score::Bge)));
    for parents in (1..5).powerset() {
        assert!((alone.get(0, &parents).unwrap() - beside.get(0, &parents).unwrap()).abs() < 1e-8);
    }
}

#[test]
fn the_sampler_of_orders_agrees_with_the_exact_sum_under_beliefs_and_hard_knowledge() {
    let data = mixed(4, 10, 200, 3);
    let (order, edges) = (vec![belief(9, 1, 1.0), belief(12, 5, 0.9)], vec![belief(6, 0, 1.0)]);
    let knowledge = Knowledge {
        order,
        edges,
        before: vec![(7, 2)],
        require: vec![(13, 3)],
        forbid: vec![(0, 1)],
        ..Knowledge::default()
    };
    for knowledge in [Knowledge::default(), knowledge] {
        let [exact, sampled] = [Method::Exact, Method::OrderMcmc].map(|method| run(&data, &knowledge, &using(method)));
        assert!(sampled.converged && between(&exact, &sampled) < 0.03, "{}", between(&exact, &sampled));
    }
}

#[test]
fn the_sampler_of_graphs_finds_the_same_links() {
    let data = mixed(2, 4, 2000, 4);
    let knowledge = Knowledge { require: vec![(5, 0)], ..Knowledge::default() };
    let [exact, sampled] = [Method::Exact, Method::DagMcmc].map(|method| run(&data, &knowledge, &using(method)));
    assert!(sampled.converged && sampled.probability(5, 0) > 0.999);
    for (one, other) in pairs(6) {
        assert!((exact.adjacency(one, other).probability - sampled.adjacency(one, other).probability).abs() < 0.2);
    }
}

#[test]
fn the_search_gives_nearly_the_posterior_of_all_families() {
    let data = mixed(4, 20, 500, 5);
    let knowledge = Knowledge { before: (0..24).tuple_windows().collect(), ..Knowledge::default() };
    let [all, searched] =
        [4, 5].map(|most| run(&data, &knowledge, &Settings { max_parents: Some(most), ..using(Method::Exact) }));
    assert!(all.all_families && !searched.all_families);
    assert!(between(&all, &searched) < 0.03, "{}", between(&all, &searched));
}

#[test]
fn copies_constants_huge_numbers_and_tiny_tables_give_a_valid_result() {
    for rows in [1, 2, 3, 7, 400] {
        let wave = (0..rows).map(|row| f64::from(row * row).sin()).collect_vec();
        let scaled = |factor: f64| Column::Measurements(wave.iter().map(|value| value * factor).collect());
        let other = Column::Measurements((0..rows).map(|row| f64::from(row).cos()).collect());
        let data = Data::mixed(names(5), vec![scaled(1.0), scaled(1e308), scaled(1e-300), scaled(0.0), other]).unwrap();
        let result = run(&data, &Knowledge::default(), &Settings::default());
        if rows == 400 {
            let joined = |one, other| result.adjacency(one, other).probability;
            assert!(joined(0, 1) + joined(0, 2) + joined(1, 2) > 1.99 && (0..4).all(|one| joined(one, 4) < 0.2));
            assert!((0..3).all(|one| joined(one, 3) < 0.2));
        }
    }
}

#[test]
fn a_score_that_does_not_fit_the_columns_is_refused() {
    let refusal = |data: &Data, kind| try_run(data, &Knowledge::default(), &scoring(kind)).unwrap_err();
    assert_eq!(refusal(&simulate(3, 20, 2, 0), Score::Bge), Error::NoMeasurement);
    assert!(matches!(refusal(&mixed(2, 1, 20, 0), Score::K2), Error::Data(_)));
    assert!(Data::mixed(names(1), vec![Column::Measurements(vec![1.0, f64::NAN])]).is_err());
}

#[test]
fn a_wide_table_is_sampled_as_it_is_summed() {
    // Tiers of six keep the exact sum quick. A late variable has more possible parents than a sieve has columns.
    let (data, variables) = (mixed(6, 72, 300, 6), (0..78).collect_vec());
    let knowledge = tiers(&variables.chunks(6).collect_vec());
    let [exact, sampled] = [Method::Exact, Method::OrderMcmc].map(|method| run(&data, &knowledge, &using(method)));
    assert!(!exact.all_families && sampled.converged);
    assert!(between(&exact, &sampled) < 0.03, "{}", between(&exact, &sampled));
    // Most links are faint, and none of those is far off alone.
    let links = |result: &Posterior| result.edges.iter().map(|edge| edge.probability).sum::<f64>();
    assert!((links(&exact) - links(&sampled)).abs() < 0.3, "{} and {}", links(&exact), links(&sampled));
}

#[test]
fn a_search_gives_the_scores_that_listing_does() {
    let data = mixed(4, 20, 500, 5);
    let [all, searched] = [4, 5].map(|most| score(&data, &Settings { max_parents: Some(most), ..Settings::default() }));
    let families = (0..24).array_combinations().flat_map(|[a, b, c]| [(c, [a, b]), (a, [b, c])]);
    let gaps = families
        .step_by(7)
        .filter_map(|(child, parents)| Some(searched.get(child, &parents)? - all.get(child, &parents)?));
    let gaps = gaps.map(f64::abs).collect_vec();
    assert!(gaps.len() > 50 && gaps.iter().all(|&gap| gap < 1e-5), "{gaps:?}");
}
