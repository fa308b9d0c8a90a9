use itertools::Itertools;
use proptest::prelude::*;
use stemma::network::{Evidence, Network, QueryError, asia};

use super::{binary, corpus_network, random_network, seeded};

/// The joint probability of each state with the evidence, by visiting every combination.
fn enumerate(network: &Network, evidence: &Evidence) -> Vec<Vec<f64>> {
    let mut joint = network.variables().iter().map(|variable| vec![0.0; variable.states.len()]).collect_vec();
    for world in network.variables().iter().map(|variable| 0..variable.states.len()).multi_cartesian_product() {
        if evidence.iter().all(|(&variable, &state)| world[variable] == state) {
            let chances = (0..world.len()).map(|child| network.row(child, |parent| world[parent])[world[child]]);
            let weight: f64 = chances.product();
            joint.iter_mut().zip(&world).for_each(|(states, &state)| states[state] += weight);
        }
    }
    joint
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_query_equals_enumeration(seed: u64, seen in prop::collection::vec((0..8_usize, 0..3_usize), 0..5)) {
        let network = random_network(seed);
        let evidence: Evidence = seen.into_iter().filter(|&pair| network.admits(&[pair].into())).collect();
        let joint = enumerate(&network, &evidence);
        let total: f64 = joint[0].iter().sum();
        match network.query(&evidence) {
            Ok(answer) => {
                prop_assert!((answer.log_evidence - total.ln()).abs() < 1e-10);
                for (found, wanted) in answer.marginals.concat().into_iter().zip_eq(joint.concat()) {
                    prop_assert!((found - wanted / total).abs() < 1e-10);
                }
            }
            Err(error) => prop_assert!(total == 0.0 && matches!(error, QueryError::Impossible(_))),
        }
    }
}

#[test]
fn impossible_evidence_names_only_the_observations_that_conflict() {
    let network = asia::network();
    let error = network.query(&network.evidence(&["smoke=no", "tub=yes", "either=no", "dysp=yes"]).unwrap());
    assert_eq!(error, Err(QueryError::Impossible(vec!["tub = yes".into(), "either = no".into()])));
}

#[test]
fn evidence_too_unlikely_for_a_float_still_has_an_answer() {
    let signs = (1..999).map(|sign| binary(sign, vec![0], &[0.001, 0.5]));
    let proof = binary("proof", vec![0], &[1.0, 0.0]);
    let network = Network::new([binary("cause", vec![], &[0.5])].into_iter().chain(signs).chain([proof]).collect());
    let answer = network.unwrap().query(&(1..1000).map(|sign| (sign, 0)).collect()).unwrap();
    assert_eq!(answer.marginals[0], [1.0, 0.0]);
    assert_eq!(answer.likelihood(), "5.00e-2995");
}

#[test]
fn a_dense_network_is_refused_until_evidence_cuts_it() {
    let causes = (0..40).map(|cause| binary(cause, vec![], &[0.5]));
    let effects =
        (0..40).array_combinations().map(|[a, b]| binary(format!("{a}-{b}"), vec![a, b], &[0.9, 0.5, 0.5, 0.1]));
    let network = Network::new(causes.chain(effects).collect()).unwrap();
    let message = network.query(&Evidence::new()).unwrap_err().to_string();
    assert!(message.contains("too dense") && message.contains("50000000"), "{message}");
    let answer = network.query(&(0..32).map(|cause| (cause, 0)).collect()).unwrap();
    assert!((answer.marginals[network.position("0-39").unwrap()][0] - 0.7).abs() < 1e-12);
}

#[test]
fn typed_evidence_is_read_or_refused_with_the_cause() {
    let network = asia::network();
    assert_eq!(network.evidence(&[" Smoke = YES"]).unwrap(), [(2, 0)].into());
    let refusal = |given: &[&str]| network.evidence(given).unwrap_err().to_string();
    assert!(refusal(&["smoke"]).contains("VARIABLE=STATE"));
    assert!(refusal(&["smok=yes"]).contains("nearest is \"smoke\""));
    assert!(refusal(&["smoke=often"]).contains("yes, no"));
    assert!(refusal(&["smoke=yes", "smoke=no"]).contains("two states"));

    let mut level = binary("a=b", vec![], &[0.5]);
    level.states[1] = ">=7.5".into();
    assert_eq!(Network::new(vec![level]).unwrap().evidence(&["a=b=>=7.5"]).unwrap(), [(0, 1)].into());
}

fn assert_rows_follow_the_marginals(network: &Network) {
    const ROWS: usize = 20_000;
    let answer = network.query(&Evidence::new()).unwrap();
    for (column, marginal) in network.simulate(ROWS, 3).iter().zip(&answer.marginals) {
        for (state, &chance) in marginal.iter().enumerate() {
            let seen = column.iter().filter(|&&cell| usize::from(cell) == state).count() as f64;
            let mean = chance * ROWS as f64;
            assert!((seen - mean).abs() <= 5.0 * (mean * (1.0 - chance)).sqrt() + 1e-6, "{seen} for {mean}");
        }
    }
}

#[test]
fn simulated_rows_follow_the_marginals() {
    (0..20).map(random_network).for_each(|network| assert_rows_follow_the_marginals(&network));
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn every_benchmark_network_can_be_queried_and_simulated() {
    for name in ["sachs", "child", "insurance", "alarm", "hepar2", "win95pts", "andes", "pigs"] {
        let network = corpus_network(&format!("networks/{name}.bif"));
        assert_rows_follow_the_marginals(&network);
    }
}

#[test]
fn a_seed_decides_the_rows_however_many_are_drawn() {
    let network = asia::network();
    let (few, many) = (network.simulate(50, 1), network.simulate(500, 1));
    assert!(few.iter().zip(&many).all(|(few, many)| many.starts_with(few)));
    assert_ne!(few, network.simulate(50, 2));
}

#[test]
fn simulated_csv_quotes_names_and_holds_no_formula() {
    let mut variable = binary("=cmd(\"a,b\")", vec![], &[1.0]);
    variable.states[0] = "-1".into();
    let text: String = Network::new(vec![variable]).unwrap().csv_lines(0).take(2).collect();
    assert_eq!(text, "\"'=cmd(\"\"a,b\"\")\"\n-1\n");
}

#[test]
fn setting_a_variable_moves_its_effects_and_not_its_causes() {
    let network = asia::network();
    let [set, seen] = [["lung=yes"], ["dysp=yes"]].map(|states| network.evidence(&states).unwrap());
    let after = network.query_after(&set, &Evidence::new()).unwrap();
    assert!((after.marginals[2][0] - 0.5).abs() < 1e-12 && (after.marginals[6][0] - 0.98).abs() < 1e-12);
    // With cancer, dyspnoea has the chance 0.9 beside bronchitis and 0.7 without.
    let [smoker, other] = [0.6, 0.3].map(|bronchitis| 0.7 + 0.2 * bronchitis);
    let both = network.query_after(&set, &seen).unwrap();
    assert!((both.marginals[2][0] - smoker / (smoker + other)).abs() < 1e-12);
    assert!((both.log_evidence.exp() - (smoker + other) / 2.0).abs() < 1e-12);
}
