//! Results that other programs computed, on the benchmark networks.

use itertools::Itertools;
use stemma::discovery::{Data, Knowledge, Method, ParentPrior, Posterior, Score, Settings};

use super::{common::corpus, support::*};

/// The rows of a CSV file in the corpus, with its header.
fn read(name: &str) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(corpus(&format!("discovery/{name}.csv"))).unwrap();
    text.lines().map(|line| line.split(',').map(String::from).collect()).collect()
}

fn table(name: &str) -> Data {
    let mut rows = read(&format!("tables/{name}"));
    let names = rows.remove(0);
    let column = |index: usize| {
        let states = rows.iter().map(|row| &row[index]).unique().collect_vec();
        let cells = rows.iter().map(|row| states.iter().position(|&state| *state == row[index]).unwrap() as u8);
        (states.len() as u8, cells.collect())
    };
    let (arities, columns) = (0..names.len()).map(column).unzip();
    Data::new(names, arities, columns).unwrap()
}

fn index(data: &Data, name: &str) -> usize {
    data.names().iter().position(|known| known == name).unwrap()
}

fn true_edges(data: &Data, network: &str) -> Vec<(usize, usize)> {
    read(&format!("truth/{network}"))[1..].iter().map(|row| (index(data, &row[0]), index(data, &row[1]))).collect()
}

fn priors(data: &Data, name: &str, order_strength: f64, edge_strength: f64) -> Knowledge {
    let mut knowledge = Knowledge { order_strength, edge_strength, ..Knowledge::default() };
    for row in &read(&format!("priors/{name}"))[1..] {
        let beliefs = if row[0] == "order" { &mut knowledge.order } else { &mut knowledge.edges };
        beliefs.push(belief(index(data, &row[1]), index(data, &row[2]), row[3].parse().unwrap()));
    }
    knowledge
}

fn assert_near(result: &Posterior, expected: &str, tolerance: f64) {
    let rows = read(&format!("expected/{expected}"));
    assert_eq!(rows[0][1..], result.names);
    let distance = distance(result, |from, to| rows[from + 1][to + 1].parse().unwrap());
    println!("{} against {expected}: {distance:.1e}", result.method);
    assert!(result.converged && distance < tolerance);
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn family_scores_are_those_of_bnlearn() {
    let rows = read("expected/family-scores");
    for row in &rows[1..] {
        let data = table(&row[0]);
        let parents = row[2].split_terminator(';').map(|parent| index(&data, parent)).collect_vec();
        let kinds = [(Score::Bdeu, 1.0), (Score::Bdeu, 10.0), (Score::K2, 1.0), (Score::Bic, 1.0)];
        for ((kind, ess), expected) in kinds.into_iter().zip(&row[3..]) {
            let scores =
                score(&data, &Settings { score: kind, ess, max_parents: Some(parents.len()), ..Settings::default() });
            let found = scores.get(index(&data, &row[1]), &parents).unwrap();
            assert!((found - expected.parse::<f64>().unwrap()).abs() < 1e-7, "{row:?}: {kind:?} gives {found}");
        }
    }
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn exact_posteriors_are_the_expected_ones() {
    let asia = table("asia-1000");
    let (none, usual) = (Knowledge::default(), Settings::default());
    for name in ["asia-1000", "sachs-1000", "child-1000", "insurance22-1000", "insurance25-1000"] {
        assert_near(&run(&table(name), &none, &usual), name, 1e-5);
    }
    for name in ["asia-1000", "sachs-1000", "child-1000"] {
        let k2 = Settings { score: Score::K2, ..Settings::default() };
        assert_near(&run(&table(name), &none, &k2), &format!("{name}.k2"), 1e-5);
    }
    for (name, order, edge) in [("domain", 1.0, 1.0), ("mixed", 2.0, 3.0), ("backwards", 1000.0, 1.0)] {
        let knowledge = priors(&asia, &format!("asia-{name}"), order, edge);
        assert_near(&run(&asia, &knowledge, &usual), &format!("asia-1000.{name}"), 1e-5);
        assert_near(&run(&asia, &knowledge, &using(Method::OrderMcmc)), &format!("asia-1000.{name}"), 0.03);
    }
    let uniform = Settings { parent_prior: ParentPrior::Uniform, ..usual };
    assert_near(&run(&asia, &none, &uniform), "asia-1000.uniform", 1e-5);
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn dag_mcmc_is_near_the_sum_over_graphs() {
    for name in ["asia-1000", "sachs-1000"] {
        let data = table(name);
        assert_near(&run(&data, &Knowledge::default(), &using(Method::DagMcmc)), &format!("{name}.over-dags"), 0.03);
    }
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn order_mcmc_is_near_the_exact_sum_with_and_without_priors() {
    for network in ["child", "insurance25"] {
        let name = format!("{network}-1000");
        let data = table(&name);
        assert_near(&run(&data, &Knowledge::default(), &using(Method::OrderMcmc)), &name, 0.03);
        // Beliefs about every second true edge, of which a third are wrong.
        let edges = true_edges(&data, network).into_iter().step_by(2).zip([1.0, 0.8, 0.0].into_iter().cycle());
        let order = edges.map(|((from, to), value)| belief(from, to, value)).collect_vec();
        let edges = order.iter().step_by(2).copied().collect();
        let knowledge = Knowledge { order, edges, edge_strength: 3.0, ..Knowledge::default() };
        let [exact, sampled] = [Method::Exact, Method::OrderMcmc].map(|method| run(&data, &knowledge, &using(method)));
        println!("order-mcmc against exact on {name} with priors: {:.3}", between(&exact, &sampled));
        assert!(sampled.converged && between(&exact, &sampled) < 0.03);
    }
}

fn f1(result: &Posterior, truth: &[(usize, usize)]) -> f64 {
    let found =
        result.edges.iter().filter(|edge| edge.probability >= 0.5).map(|edge| (edge.from, edge.to)).collect_vec();
    2.0 * found.iter().filter(|edge| truth.contains(edge)).count() as f64 / (found.len() + truth.len()) as f64
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn three_seeds_agree_on_alarm_and_find_its_edges() {
    for name in ["alarm-1000", "alarm-10000"] {
        let data = table(name);
        let results =
            [0, 1, 2].map(|seed| run(&data, &Knowledge::default(), &Settings { seed, ..Settings::default() }));
        let spread = results.iter().array_combinations().map(|[one, other]| between(one, other)).fold(0.0, f64::max);
        let worst = results.iter().map(|result| f1(result, &true_edges(&data, "alarm"))).fold(1.0, f64::min);
        println!("three seeds on {name}: within {spread:.3}, F1 at least {worst:.3}");
        assert!(results.iter().all(|result| result.converged) && spread < 0.05 && worst >= 0.91);
    }
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn alarm_in_three_hard_tiers_is_exact() {
    let data = table("alarm-1000");
    let (truth, mut depths) = (true_edges(&data, "alarm"), [0; 37]);
    for &(from, to) in truth.iter().cycle().take(37 * truth.len()) {
        depths[to] = depths[to].max(depths[from] + 1);
    }
    let order = (0..37).sorted_by_key(|&variable| depths[variable]).collect_vec();
    let knowledge = tiers(&[&order[..12], &order[12..24], &order[24..]]);
    let [exact, sampled] = [Method::Auto, Method::OrderMcmc].map(|method| run(&data, &knowledge, &using(method)));
    println!("alarm-1000 in tiers: F1 {:.3}, order-mcmc within {:.3}", f1(&exact, &truth), between(&exact, &sampled));
    assert!(exact.method == Method::Exact && between(&exact, &sampled) < 0.03 && f1(&exact, &truth) >= 0.94);
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn a_mode_of_andes_that_no_chain_would_enter_leaves_its_edges_in_doubt() {
    let data = table("andes-1000");
    let result = run(&data, &Knowledge::default(), &Settings::default());
    let (truth, doubtful) = (true_edges(&data, "andes"), result.edges.iter().filter(|edge| edge.error > 0.05).count());
    println!("andes-1000: F1 {:.3}, {doubtful} edges with an error over 0.05", f1(&result, &truth));
    // The graph with this true edge is 34 nats the heavier, and the one without it fits far more orders.
    let edge = result.edge(index(&data, "WRITE63"), index(&data, "GOAL_107"));
    assert!(edge.probability > 0.1 && (edge.error > 0.01) != result.converged, "{edge:?}");
    assert!(doubtful <= 15 && f1(&result, &truth) >= 0.82);
}
