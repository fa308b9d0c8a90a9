//! Directions come from colliders and beliefs, and are less sure where the model fits badly.

use stemma::analysis::discover::{Discovery, Verdict};

use super::{common, give, joined, links, open, probability, run, simulation::Source};

fn is_tempered(outcome: &Discovery) -> bool {
    outcome.notes.iter().any(|note| note.contains("rows count as about"))
}

#[test]
fn noise_that_grows_with_time_leaves_the_direction_to_a_belief() {
    let mut study = open(Source::new(0).table("time,weight", 500, 0.0, |source| {
        let time = source.between(0.0, 21.0);
        vec![time, 40.0 + 9.0 * time * (0.3 * source.normal()).exp()]
    }));
    assert!((probability(&run(&study), "time", "weight") - 0.5).abs() < 1e-4);
    give(&mut study, &[("tiers.csv", "variable,tier\ntime,1\nweight,2\n")]);
    let outcome = run(&study);
    assert!(probability(&outcome, "time", "weight") > 0.88);
    assert_eq!(outcome.findings()[0].verdict, Verdict::Upheld);
}

#[test]
fn conditions_that_share_only_age_stay_apart() {
    let outcome = run(&open(Source::new(0).table("a,b,c,d", 5000, 0.0, |source| {
        let age = source.between(-2.0, 2.0);
        vec![age, source.logistic(2.0 * age - 1.0), source.logistic(1.5 * age), source.logistic(-2.0 * age - 1.0)]
    })));
    assert_eq!(links(&outcome), ["ab", "ac", "ad"]);
}

#[test]
fn a_product_of_parents_tempers_the_rows_and_keeps_the_links() {
    let [fitting, misfitting] = [0.0, 0.5].map(|product| {
        run(&open(Source::new(0).table("a,b,c,d", 2000, 0.0, |source| {
            let [a, b, noise, d] = [(); 4].map(|()| source.normal());
            vec![a, b, a + b + 2.0 * d + product * a * b + noise, d]
        })))
    });
    assert!(!is_tempered(&fitting) && is_tempered(&misfitting), "{:?}", misfitting.notes);
    assert_eq!(links(&misfitting), ["ac", "bc", "cd"]);
    assert!(probability(&fitting, "a", "c") > 0.9 && (0.6..0.85).contains(&probability(&misfitting, "a", "c")));
    misfitting.posterior.validate().unwrap();
    let forwards = misfitting.posterior.draws.iter().filter(|graph| graph[2].contains(&0)).count() as f64 / 400.0;
    assert!((forwards - probability(&misfitting, "a", "c")).abs() < 0.06);
    assert!(joined(&misfitting, "a", "c") > 0.99);
}

#[test]
fn a_false_belief_is_overruled_only_while_the_contrary_is_sure() {
    let mut study = open(Source::new(0).table("a,b,c,d", 2000, 0.0, |source| {
        let [a, b, c, noise] = [(); 4].map(|()| source.normal());
        vec![a, b, c, a + b + c + noise]
    }));
    give(&mut study, &[("tiers.csv", "variable,tier\nd,1\na,2\n")]);
    let mut verdicts = Vec::new();
    for strength in 1..=16 {
        study.setup.order_strength = f64::from(strength) / 2.0;
        let finding = run(&study).findings().remove(0);
        assert_eq!(finding.is_overruled(), finding.against >= 0.9);
        verdicts.push(finding.verdict);
    }
    verdicts.dedup();
    assert_eq!(verdicts, [Verdict::Overruled, Verdict::Doubted, Verdict::Upheld]);
}

/// Prints figures of the accuracy page.
#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn sure_arrows_on_real_tables_seldom_go_against_their_tiers() {
    let read = |name: String| std::fs::read_to_string(common::corpus("discovery").join("real").join(name)).unwrap();
    for has_beliefs in [false, true] {
        let (mut right, mut backwards) = (0, 0);
        for name in ["airfoil", "fires", "student", "yacht"] {
            let (mut study, tiers) = (open(read(format!("{name}.csv"))), read(format!("{name}.tiers.csv")));
            if has_beliefs {
                give(&mut study, &[("tiers.csv", &tiers)]);
            }
            let posterior = run(&study).posterior;
            let tier = |variable: usize| {
                tiers.lines().find_map(|line| line.strip_prefix(&format!("{},", posterior.names[variable])))
            };
            let sure = posterior.edges.iter().filter(|edge| edge.probability >= 0.9);
            for (from, to) in sure.filter_map(|edge| tier(edge.from).zip(tier(edge.to))) {
                right += usize::from(from < to);
                backwards += usize::from(from > to);
            }
        }
        println!("sure arrows, beliefs {has_beliefs}: {right} right, {backwards} backwards");
        assert!(if has_beliefs { right > 11 && right >= 10 * backwards } else { backwards == 0 });
    }
}

#[test]
fn seven_binary_causes_point_at_their_outcome() {
    let outcome = run(&open(Source::new(0).table("a,b,c,d,e,f,g,y", 2000, 0.0, |source| {
        let causes = [(); 7].map(|()| source.logistic(-0.5));
        causes.into_iter().chain([source.logistic(causes.iter().sum::<f64>() - 3.5)]).collect()
    })));
    for cause in ["a", "b", "c", "d", "e", "f", "g"] {
        assert!(probability(&outcome, cause, "y") > 0.8, "{cause}");
    }
}
