//! Pooling and storing results.

use stemma::discovery::{Knowledge, Posterior, Settings};

use super::support::*;

fn result(seed: u64) -> Posterior {
    run(&simulate(6, 60, 3, seed), &Knowledge::default(), &Settings::default())
}

#[test]
fn a_pool_is_the_mean_with_the_spread_as_its_error() {
    let results = [result(1), Posterior { converged: false, ..result(2) }];
    let pooled = Posterior::pool(&results).unwrap();
    pooled.validate().unwrap();
    assert!(!pooled.converged && pooled.ancestry.draws == 2000 && pooled.largest_error() > 0.1);
    for (from, to) in pairs(6) {
        let [one, other] = results.each_ref().map(|result| result.probability(from, to));
        assert!((pooled.probability(from, to) - (one + other) / 2.0).abs() < 1e-6);
        assert!((pooled.edge(from, to).error - (one - other).abs() / 2.0).abs() < 1e-6);
    }
    assert_eq!(Posterior::pool(&results[..1]).as_ref(), Some(&results[0]));
    assert_eq!(Posterior::pool(&[]), None);
}

#[test]
fn a_result_survives_json_and_damage_is_noticed() {
    let sound = result(3);
    assert_eq!(serde_json::from_str::<Posterior>(&serde_json::to_string(&sound).unwrap()).unwrap(), sound);
    let damages: [fn(&mut Posterior); 6] = [
        |result| result.edges[0].to = 6,
        |result| result.edges[0].probability = 1.5,
        |result| result.edges.swap(0, 1),
        |result| result.ancestry.thousandths.truncate(3),
        |result| result.best.parents[0].push(9),
        |result| result.names.truncate(2),
    ];
    for damage in damages {
        let mut damaged = sound.clone();
        damage(&mut damaged);
        assert!(damaged.validate().is_err());
    }
}
