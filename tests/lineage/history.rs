//! The history that is shown, and searches in it.

use itertools::Itertools;
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use stemma::{
    analysis::{
        Study,
        lineage::{Edit, Look, Trace, Tree},
    },
    beliefs::{Claim, Statement},
    figure::{EdgeKind, lanes::Lanes},
    job::Job,
    text::shorten_apart,
};

use super::{
    common::{context, items},
    support::{dated, edges, listed, node, run, study},
};

#[test]
fn a_branch_leaves_its_lane_and_a_merge_comes_back() {
    let lanes = Lanes::new(&[0, 1, 2, 3, 4, 5], &[vec![], vec![0], vec![0], vec![1], vec![3, 2], vec![]]);
    let rows = lanes.rows.iter().map(|row| format!("{}{}", lanes.text(row), row.node)).collect_vec();
    assert_eq!(rows, ["●   0", "├─● 2", "● │ 1", "● │ 3", "●─╯ 4", "●   5"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
    #[test]
    fn every_version_has_one_row_after_its_parents(picks in vec(vec(any::<usize>(), 0..3), 1..60)) {
        let parents = picks.iter().enumerate().map(|(child, all)| all.iter().filter_map(|it| it.checked_rem(child)).unique().collect_vec());
        let (parents, order) = (parents.collect_vec(), (0..picks.len()).collect_vec());
        let rows = Lanes::new(&order, &parents).rows.iter().map(|row| row.node).collect_vec();
        prop_assert_eq!(rows.iter().copied().sorted().collect_vec(), order);
        prop_assert!(rows.iter().enumerate().all(|(at, &node)| parents[node].iter().all(|it| rows[..at].contains(it))));
    }
}

#[test]
fn a_version_whose_parents_are_under_the_threshold_is_no_root() {
    let mut study = study([listed(&[0, 1, 2]), dated(0..4)]);
    let mut outcome = run(&mut study);
    let [first, parent, child] = ["v0", "v2", "v3"].map(|name| node(&outcome, name));
    outcome
        .estimate
        .edges
        .iter_mut()
        .filter(|it| (it.from, it.to) == (parent, child))
        .for_each(|it| it.probability = 0.4);
    let tree = Tree::new(&outcome.estimate, 0.5);
    assert_eq!((tree.parent(child), tree.is_doubtful[child], tree.parent(first)), (Some(parent), true, None));
    study.record(outcome);
    let graph = study.graph(Look::default()).unwrap();
    let edge = graph.edges_at(0.5).into_iter().find(|edge| edge.to == child).unwrap();
    assert_eq!((edge.kind, edge.label.as_str()), (EdgeKind::Doubtful, "0.40"));
}

#[test]
fn a_rejected_edge_does_not_come_back_reversed_and_one_against_the_dates_says_why() {
    let mut study = study([listed(&[0]), dated(0..2)]);
    run(&mut study);
    study.apply(Edit::Part("v0".into(), "v1".into())).unwrap();
    assert_eq!(edges(&run(&mut study)), "");
    study.apply(Edit::Unsay("v0".into(), "v1".into())).unwrap();
    assert_eq!(edges(&run(&mut study)), "v0>v1");
    study.apply(Edit::State(Statement::new("v1", "v0", Claim::Require))).unwrap();
    let outcome = run(&mut study);
    assert!(
        outcome
            .grounds(node(&outcome, "v1"), node(&outcome, "v0"))
            .concat()
            .contains("against the dates, as your statements")
    );
}

#[test]
fn the_summary_counts_families_as_they_are_numbered() {
    let lone = r#"{"id": "lone", "attributes": ["string:quite another program"]}"#;
    let outcome = run(&mut study([listed(&[0]), items("lone.jsonl", lone)]));
    assert!(outcome.summary().contains("3 versions and 2 families"));
    assert_eq!(outcome.versions[node(&outcome, "lone")].family, Some(1));
}

#[test]
fn a_search_tells_where_something_appears_and_disappears() {
    let mut study = study([listed(&[0, 1, 1, 3]), dated(0..5)]);
    let outcome = run(&mut study);
    let found = |text: &str| {
        let Ok(traced) = Trace::new(&study, &study.tree().unwrap(), text).unwrap().finish(&context());
        let names = |all: &[usize]| all.iter().map(|&it| &outcome.versions[it].name).sorted().join(" ");
        let first = &traced.occurrences[0];
        [first.text.clone(), names(&first.holders), names(&first.appears), names(&first.disappears)]
    };
    assert_eq!(found(" EDIT 3 0"), ["edit 3 0", "v3 v4", "v3", ""]);
    assert_eq!(found("first 6"), ["first 6", "v0 v1 v2", "v0", "v3"]);
}

#[test]
fn long_names_that_differ_in_the_middle_stay_apart() {
    let names = ["1", "2", "10"].map(|number| format!("invoice-for-the-customer-{number}-final-version-signed.exe"));
    let short = shorten_apart(names.iter().map(String::as_str).chain(["short"]), 16);
    assert!(short.iter().all_unique() && short.iter().all(|name| name.chars().count() <= 16), "{short:?}");
}
