//! Columns of measurements are scored as they are.

use itertools::Itertools;
use stemma::{
    analysis::{
        Disclosure, Study,
        discover::{Discovery, GraphKind},
        network::Fit,
    },
    discovery::{Method, Score},
    job::Job,
    table::{ColumnKind, Treatment},
};

use super::{common, joined, kinds, links, open, probability, run, simulation::Source};

type Row = fn(&mut Source) -> Vec<f64>;

fn chain(source: &mut Source, noise: fn(&mut Source) -> f64, size: f64) -> Vec<f64> {
    let a = noise(source);
    let b = a + size * noise(source);
    vec![a, b, b + size * noise(source)]
}

#[test]
fn more_rows_bring_a_chain_no_false_edge() {
    let chains: [(&str, Row); 8] = [
        ("Gaussian", |source| chain(source, Source::normal, 1.0)),
        ("nearly copies", |source| chain(source, Source::normal, 0.01)),
        ("uniform", |source| chain(source, |source| source.between(0.0, 1.0), 0.5)),
        ("exponential", |source| chain(source, Source::exponential, 1.0)),
        ("log-normal", |source| chain(source, Source::normal, 1.0).into_iter().map(f64::exp).collect()),
        ("curved", |source| {
            let a = source.normal();
            let b = (2.0 * a).sin() + 0.3 * source.normal();
            vec![a, b, (2.0 * b).tanh() + 0.3 * source.normal()]
        }),
        ("age, smoker and cough", |source| {
            let age = source.between(18.0, 80.0);
            let smoker = source.logistic((age - 45.0) / 15.0);
            vec![age, smoker, source.logistic(2.0 * smoker - 1.0)]
        }),
        ("two groups", |source| {
            let group = source.logistic(0.0);
            let b = 3.0 * group + source.normal();
            vec![group, b, b + source.normal()]
        }),
    ];
    for (name, row) in chains {
        let is_wrong = |rows: usize, seed: u64| {
            links(&run(&open(Source::new(seed).table("a,b,c", rows, 0.0, row)))) != ["ab", "bc"]
        };
        // With few rows, chance itself now and then links the ends.
        let wrong = [(500, 40), (5_000, 10), (50_000, 2)]
            .map(|(rows, trials)| (0..trials).filter(|&seed| is_wrong(rows, seed)).count());
        println!(
            "{name}: {} of 40 wrong at 500 rows, {} of 10 at 5,000 and {} of 2 at 50,000",
            wrong[0], wrong[1], wrong[2]
        );
        assert!(wrong[0] <= 4 && wrong[1] <= 1 && wrong[2] == 0, "{name}");
    }
}

#[test]
fn curves_of_many_shapes_seldom_bring_a_false_edge() {
    let shapes: [fn(f64) -> f64; 6] = [
        |x| x,
        |x| 1.5 * (2.0 * x).atan(),
        |x| 1.5 * x.abs(),
        |x| 1.5 * (1.5 * x).sin(),
        |x| x.max(0.0) * 2.0,
        f64::exp,
    ];
    for (name, is_chain, truth) in [("chains", true, ["ab", "bc"]), ("forks", false, ["ab", "ac"])] {
        let is_wrong = |&(seed, (first, second)): &(u64, (usize, usize))| {
            let text = Source::new(100 * seed + (6 * first + second) as u64).table("a,b,c", 500, 0.0, |source| {
                let a = source.between(-2.0, 2.0);
                let b = 0.5 * (shapes[first](a) + source.normal());
                vec![a, b, shapes[second](if is_chain { b } else { a }) + 0.7 * source.normal()]
            });
            links(&run(&open(text))) != truth
        };
        let wrong = (0..5).cartesian_product((0..6).cartesian_product(0..6)).filter(is_wrong).count();
        println!("{name} of curves: {wrong} of 180 wrong");
        assert!(wrong <= 9, "{name}");
    }
}

#[test]
fn a_mistyped_measurement_brings_no_false_edge() {
    for (seed, typo) in (0..4).cartesian_product([8.0, 14.0, -20.0, 999.0]) {
        let mut typos = [typo].into_iter();
        let text = Source::new(seed).table("a,b,c", 1000, if seed == 3 { 0.1 } else { 0.0 }, |source| {
            let row = chain(source, Source::normal, 1.0);
            vec![row[0], typos.next().unwrap_or(row[1]), row[2]]
        });
        assert_eq!(links(&run(&open(text))), ["ab", "bc"], "seed {seed}, {typo}");
    }
}

#[test]
fn a_measurement_in_other_units_is_set_aside_unless_it_is_asked_for() {
    let mut study = open(Source::new(1).table("f,a,b,c,minus", 1000, 0.0, |source| {
        let row = chain(source, Source::normal, 1.0);
        vec![1.8 * row[1] + 32.0, row[0], row[1], row[2], -row[1]]
    }));
    let outcome = run(&study);
    assert_eq!(links(&outcome), ["ab", "bc"]);
    assert_eq!(outcome.notes[0], "Set aside as a copy of another measurement: f, minus.");
    study.setup.choices.column("f").treat(Treatment::Measurements);
    assert_eq!(links(&run(&study)), ["af", "cf"]);
}

#[test]
fn a_u_shape_is_found_and_screens_off_its_children() {
    let mut joined_children = 0;
    for seed in 0..5 {
        let twins = run(&open(Source::new(seed).table("a,b,c,d", 500, 0.0, |source| {
            let a = source.normal();
            vec![a, a * a + source.normal(), a * a + source.normal(), source.normal()]
        })));
        // The noises of one seed's children are correlated by chance, with a χ² of 6.6.
        let (false_links, found): (Vec<_>, Vec<_>) = links(&twins).into_iter().partition(|link| link == "bc");
        assert!(found == ["ab", "ac"] && joined(&twins, "b", "c") < 0.8, "seed {seed}");
        joined_children += false_links.len();
        assert!(joined(&twins, "a", "b") > 0.99);
        let risk = run(&open(Source::new(seed).table("a,b", 500, 0.0, |source| {
            let a = source.normal();
            vec![a, source.logistic(1.5 * a * a - 1.5)]
        })));
        assert!(joined(&risk, "a", "b") > 0.99, "seed {seed}");
        assert!((probability(&risk, "a", "b") - 0.5).abs() < 0.01, "a curve settles no direction");
    }
    assert!(joined_children <= 1);
}

#[test]
fn a_belief_turns_an_edge_from_a_measurement_to_a_category() {
    let mut study = open(Source::new(0).table("age,smoker", 500, 0.0, |source| {
        let age = source.between(18.0, 80.0);
        vec![age, source.logistic((age - 45.0) / 15.0)]
    }));
    assert!((probability(&run(&study), "age", "smoker") - 0.5).abs() < 1e-4);
    super::give(&mut study, &[("priors.csv", "kind,from,to,belief\nbefore,age,smoker,\n")]);
    assert!(probability(&run(&study), "age", "smoker") > 0.999);
}

#[test]
fn units_and_the_order_of_columns_change_nothing() {
    for (method, blank) in
        [(Method::Exact, 0.0), (Method::OrderMcmc, 0.0), (Method::DagMcmc, 0.0), (Method::Exact, 0.1)]
    {
        let text = Source::new(3).network(9, 300, 0.3, blank).0;
        let convert = |(column, cell): (usize, &str)| match cell.parse::<f64>() {
            Ok(value) if value.fract() != 0.0 => (value * 1.8 * 10_f64.powi(column as i32 - 4) + 32.0).to_string(),
            _ => cell.to_owned(),
        };
        let other = text
            .lines()
            .map(|line| line.split(',').enumerate().map(convert).collect_vec().into_iter().rev().join(","))
            .join("\n");
        let [first, second] = [text, other].map(|text| {
            let mut study = open(text);
            study.setup.settings.method = method;
            run(&study)
        });
        assert!(first.posterior.names.iter().eq(second.posterior.names.iter().rev()));
        for (from, to) in first.posterior.names.iter().cartesian_product(&first.posterior.names) {
            assert!(
                (probability(&first, from, to) - probability(&second, from, to)).abs() < 1e-5,
                "{method}: {from} → {to}"
            );
        }
        let best = |outcome: &Discovery| {
            outcome
                .posterior
                .best
                .edges()
                .map(|(from, to)| probability(&first, &outcome.posterior.names[from], &outcome.posterior.names[to]))
                .sum::<f64>()
        };
        assert!((best(&first) - best(&second)).abs() < 1.0);
    }
}

#[test]
fn bins_come_when_they_or_a_score_of_states_are_asked_for() {
    let plain = open(Source::new(0).table("a,dose,scale", 200, 0.0, |source| {
        vec![source.normal(), source.between(1.0, 5.0).floor() / 2.0, source.between(1.0, 6.0).floor()]
    }));
    assert_eq!(kinds(&plain), ["measurements", "ordered scale", "ordered scale"]);
    let mut binned = plain.clone();
    binned.setup.choices.bins = Some(3);
    assert_eq!(kinds(&binned), ["numbers in 3 bins", "numbers in 3 bins", "ordered scale"]);
    let mut study = plain.clone();
    study.setup.settings.score = Score::Bdeu;
    binned.setup.settings.score = Score::Bdeu;
    assert_eq!(run(&study).posterior, run(&binned).posterior);
    study.setup.choices.column("scale").treat(Treatment::Measurements);
    assert_eq!(kinds(&study)[2], "numbers in 3 bins");
    study.setup.settings.score = Score::Bge;
    assert_eq!(kinds(&study), ["measurements", "numbers as states", "measurements"]);
}

#[test]
fn a_decimal_mark_that_is_more_than_a_unit_must_be_chosen() {
    let table = |last: &str| (1..20).map(|row| format!("{row},{:03};{}\n", row * 37, row % 2)).join("") + last;
    assert_eq!(kinds(&open(format!("a;b\n{}", table(""))))[0], "measurements");
    let preview = open(format!("a;b\n{}", table("1;0\n"))).prepare().unwrap().preview;
    assert!(
        matches!(&preview.columns[0].kind, ColumnKind::Undecided(cause) if cause.contains("choose the decimal mark"))
    );
}

#[test]
fn a_network_is_fitted_to_bins_and_says_so() {
    for blank in [0.0, 0.1] {
        let mut study = open(Source::new(0).table("a,b,c", 600, blank, |source| chain(source, Source::normal, 1.0)));
        let outcome = run(&study);
        let parents = outcome.shown(GraphKind::Links, 0.5).oriented().parents;
        assert!(parents.concat().len() == 2 && parents[1].len() < 2);
        study.record(outcome);
        let fitted = Fit::new(&study, parents).finish(&common::context()).unwrap();
        assert!(fitted.note.contains("cut into 3 bins of about equal size: a, b, c."), "{}", fitted.note);
        assert!(fitted.network.variables().iter().all(|variable| variable.states.len() == 3));
    }
}

/// Prints the figures of the accuracy page.
#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn the_skeletons_of_the_benchmark_tables_are_found() {
    let read = |path: String| std::fs::read_to_string(common::corpus("discovery").join(path)).unwrap();
    for (table, graph, least) in [
        ("ecoli70-1000", "ecoli70", 0.915),
        ("magic-niab-1000", "magic-niab", 0.935),
        ("sachs-continuous", "sachs-measured", 0.6),
    ] {
        let (outcome, truth) = (run(&open(read(format!("tables/{table}.csv")))), read(format!("truth/{graph}.csv")));
        let edges = truth.lines().skip(1).map(|line| line.split_once(',').unwrap()).collect_vec();
        let hits = edges.iter().filter(|(from, to)| joined(&outcome, from, to) >= 0.5).count();
        let f1 = 2.0 * hits as f64 / (edges.len() + outcome.shown(GraphKind::Links, 0.5).links.len()) as f64;
        println!("skeleton F1 on {table}: {f1:.3}");
        assert!(outcome.posterior.converged && f1 >= least);
    }
}

#[test]
fn cuts_are_shared_only_with_the_values() {
    let mut study = open(Source::new(0).table("a,b,c", 50, 0.0, |source| chain(source, Source::normal, 1.0)));
    study.setup.choices.column("a").treat(Treatment::Cuts(vec![0.125]));
    study.record(run(&study));
    let shared = |values| {
        study.for_sharing(&Disclosure { values, ..Disclosure::default() }).setup.choices.columns["a"].treatment.clone()
    };
    assert_eq!([shared(false), shared(true)], [Treatment::Quantiles(2), Treatment::Cuts(vec![0.125])]);
}
