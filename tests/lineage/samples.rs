//! Pairing, collapsing and placing.

use std::sync::Arc;

use itertools::Itertools;
use stemma::{
    analysis::{
        Study,
        lineage::{Edit, Lineage, Status},
    },
    import::Item,
    sample::View,
};

use super::{
    common::items,
    support::{STUB, dated, edges, failure, listed, node, portable_executable, run, study},
};

fn binary(name: &str, stamp: u32, data: &[u8]) -> Vec<Item> {
    items(name, portable_executable(stamp, &[(".text", STUB), (".data", data)]))
}

fn trace(name: &str, calls: usize) -> Vec<Item> {
    items(name, (0..calls).map(|call| format!("call{call}() = 0")).join("\n"))
}

fn statuses(outcome: &Lineage) -> String {
    outcome
        .files
        .iter()
        .map(|file| format!("{} {} {}", file.id, file.status.title(), outcome.versions[file.version].name))
        .join(", ")
}

#[test]
fn rebuilds_collapse_and_another_string_does_not() {
    let mut study = study([
        binary("a", 1_600_000_000, b"first host\0"),
        binary("rebuilt", 1_500_000_000, b"first host\0"),
        binary("other", 1_600_000_000, b"second host\0"),
        items("junk", [0, 1, 2, 3]),
    ]);
    Study::apply(&mut study, Edit::Views(View::ALL.into_iter().filter(|&view| view != View::Strings).collect()))
        .unwrap();
    let outcome = run(&mut study);
    assert_eq!(statuses(&outcome), "a read a, rebuilt variant a, other read other");
    assert_eq!(outcome.versions[node(&outcome, "a")].date.unwrap().time.as_second(), 1_500_000_000);
    assert_eq!(study.refused.iter().map(|file| &file.path).collect_vec(), ["junk"]);
}

#[test]
fn records_are_paired_by_hash_then_by_stem_then_by_hand() {
    let traces = ["a.strace", "b.exe.log", "stray.log"].into_iter().zip(5..).map(|(name, calls)| trace(name, calls));
    let mut study =
        study([binary("a.exe", 0, b"program a\0"), binary("b.exe", 0, b"program b\0")].into_iter().chain(traces));
    let records = |outcome: Lineage| statuses(&outcome).replace("a.exe read a.exe, b.exe read b.exe, ", "");
    assert_eq!(records(run(&mut study)), "a.strace paired a.exe, b.exe.log paired b.exe, stray.log unpaired stray.log");

    let samples = Arc::make_mut(&mut study.samples);
    samples[2].hashes = vec![samples[1].hashes[0].clone()];
    Study::apply(&mut study, Edit::Pair("stray.log".to_owned(), Some("a.exe".to_owned()))).unwrap();
    assert_eq!(records(run(&mut study)), "a.strace paired b.exe, b.exe.log paired b.exe, stray.log paired a.exe");
    assert!(Study::apply(&mut study, Edit::Pair("a.exe".to_owned(), Some("b.exe".to_owned()))).is_err());
}

#[test]
fn packed_files_are_unplaced_until_their_traces_place_them() {
    let packed =
        |index: u8| items(&format!("v{index}"), portable_executable(0, &[("UPX1", STUB), (".data", &[index])]));
    let mut study = study((0..3).map(packed).chain([dated(0..3)]));
    let outcome = run(&mut study);
    assert!(outcome.files.iter().all(|file| file.status == Status::Flagged));
    assert_eq!(outcome.versions.iter().map(|node| node.family).collect_vec(), [None; 3]);
    assert_eq!(outcome.estimate.edges, []);

    assert_eq!(
        failure(&mut study, (0..3).flat_map(|index| trace(&format!("v{index}.log"), 30 + 5 * index)).collect()),
        None
    );
    assert_eq!(edges(&run(&mut study)), "v0>v1 v1>v2");
}

#[test]
fn a_view_that_some_lack_is_unknown_and_not_empty() {
    let traces = [0, 1, 3, 5].map(|index| trace(&format!("v{index}.log"), 300 + index));
    let outcome = run(&mut study([listed(&[0, 1, 2, 3, 4]), dated(0..6)].into_iter().chain(traces)));
    assert_eq!(edges(&outcome), "v0>v1 v1>v2 v2>v3 v3>v4 v4>v5");
}

#[test]
fn what_was_said_of_a_sample_follows_it_when_a_namesake_arrives() {
    let mut study = study([trace("old/run.log", 30), items("dates.csv", "sample,date\nrun.log,2020-01-01")]);
    run(&mut study);
    assert_eq!(failure(&mut study, trace("new/run.log", 35)), None);
    assert!(!study.is_current());
    assert_eq!(study.newcomers.iter().map(|key| study.namer()(key)).collect_vec(), ["new/run.log"]);
    let outcome = run(&mut study);
    assert_eq!(
        ["old/run.log", "new/run.log"].map(|id| outcome.versions[node(&outcome, id)].date.is_some()),
        [true, false]
    );
}
