//! Missing cells cost no rows and make no edges.

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use stemma::table::Gaps;

use super::{joined, open, probability, run, simulation::Source};

/// A table of the binary columns `a`, `b` and `c`, from a function that draws one row.
fn table(rows: usize, seed: u64, row: impl Fn(&mut ChaCha8Rng) -> [Option<bool>; 3]) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let spell = |cell: Option<bool>| cell.map_or("", |cell| if cell { "yes" } else { "no" });
    format!("a,b,c\n{}", (0..rows).map(|_| row(&mut random).map(spell).join(",") + "\n").join(""))
}

/// `a → b → c`, with `b` missing at a rate that may depend on `a`.
fn chain(rows: usize, seed: u64, rate: fn(bool) -> f64) -> String {
    table(rows, seed, |random| {
        let a = random.random_bool(0.5);
        let b = a ^ random.random_bool(0.1);
        [Some(a), (!random.random_bool(rate(a))).then_some(b), Some(b ^ random.random_bool(0.1))]
    })
}

#[test]
fn gaps_in_the_same_rows_do_not_join_independent_columns() {
    for seed in 0..3 {
        let outcome = run(&open(table(1000, seed, |random| {
            let answered = random.random_bool(0.7);
            [
                answered.then(|| random.random_bool(0.3)),
                answered.then(|| random.random_bool(0.6)),
                Some(random.random_bool(0.5)),
            ]
        })));
        assert!(joined(&outcome, "a", "b") < 0.25, "seed {seed}: {}", joined(&outcome, "a", "b"));
        assert_eq!((outcome.rows, outcome.imputations), (1000, 10));
    }
}

#[test]
fn gaps_in_the_middle_of_a_chain_do_not_join_its_ends() {
    let rates: [fn(bool) -> f64; 3] = [|_| 0.2, |_| 0.5, |a| if a { 0.5 } else { 0.05 }];
    for (seed, (rate, rows)) in (0..).zip(rates.into_iter().cartesian_product([1000, 10_000])) {
        let outcome = run(&open(chain(rows, seed, rate)));
        assert!(joined(&outcome, "a", "c") < 0.25, "case {seed}: {}", joined(&outcome, "a", "c"));
        assert!(joined(&outcome, "a", "b").min(joined(&outcome, "b", "c")) > 0.99, "case {seed}");
    }
}

/// Prints the figure of the accuracy page.
#[test]
fn at_most_one_chain_in_twenty_gets_a_false_edge() {
    for arity in [2, 3, 0] {
        let has_false_edge = |&seed: &u64| {
            let mut source = Source::new(seed);
            let (blank, noise) = (source.between(0.2, 0.4), source.between(0.2, 0.5));
            let text = source.table("a,b,c", 1000, blank, |source| {
                let mut next = |last: Option<f64>| match last {
                    _ if arity == 0 => last.unwrap_or(0.0) + source.normal(),
                    Some(last) if source.between(0.0, 1.0) > noise => last,
                    _ => source.between(0.0, arity.into()).floor(),
                };
                let a = next(None);
                let b = next(Some(a));
                vec![a, b, next(Some(b))]
            });
            let outcome = run(&open(text));
            assert!(joined(&outcome, "a", "b").min(joined(&outcome, "b", "c")) > 0.95, "seed {seed}");
            joined(&outcome, "a", "c") >= 0.5
        };
        let failures = (0..40).filter(has_false_edge).count();
        println!("chains with gaps, {arity} states: {failures} of 40 have a false edge");
        assert!(failures <= 2);
    }
}

#[test]
fn imputations_follow_the_seed_and_not_the_order_of_rows_or_columns() {
    let text = chain(200, 1, |_| 0.3);
    let lines = text.lines().map(|line| line.split(',').rev().join(",")).collect_vec();
    let turned = [&lines[0]].into_iter().chain(lines[1..].iter().rev()).join("\n");
    let mut study = open(text);
    let first = probability(&run(&study), "a", "c");
    assert!((probability(&run(&open(turned)), "a", "c") - first).abs() < 1e-5);
    study.setup.settings.seed = 1;
    assert!((probability(&run(&study), "a", "c") - first).abs() > 1e-5);
}

#[test]
fn the_notes_count_the_cells_and_rows() {
    let mut study = open("a,b,c\n1,1,2\n2,,\n1,2,1\nNA,NA,NA\n2,2,?\n2,1,1\n");
    assert_eq!(
        run(&study).notes,
        [
            "Left out 1 row with no value for any variable.",
            "Kept 2 rows with 3 missing cells: the probabilities are pooled over 10 seeded imputations."
        ]
    );
    study.setup.choices.gaps = Gaps::DropRows;
    let outcome = run(&study);
    assert_eq!(outcome.notes[1], "Left out 2 rows with 3 missing cells, which leaves 3 rows.");
    assert_eq!((outcome.rows, outcome.imputations), (3, 0));
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn a_fifth_of_a_real_table_missing_makes_no_likely_false_edge() {
    let root = crate::common::corpus("discovery");
    let read = |path: &str| std::fs::read_to_string(root.join(path)).unwrap();
    let (table, truth) = (read("tables/asia-10000.csv"), read("truth/asia.csv"));
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut blank = |line: &str| line.split(',').map(|cell| if random.random_bool(0.2) { "" } else { cell }).join(",");
    let (header, body) = table.split_once('\n').unwrap();
    let outcome = run(&open(format!("{header}\n{}", body.lines().map(&mut blank).join("\n"))));
    for (one, other) in outcome.posterior.names.iter().cartesian_product(&outcome.posterior.names) {
        let is_true = truth.lines().any(|edge| edge == format!("{one},{other}") || edge == format!("{other},{one}"));
        // The edge from `asia` is too weak to be sure of.
        let is_weak = [one, other].iter().any(|name| *name == "asia") && is_true;
        assert!(is_weak || (joined(&outcome, one, other) > 0.5) == is_true, "{one} and {other}");
    }
}
