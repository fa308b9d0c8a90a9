//! A library that grows as the user confirms and corrects answers.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::json;
use stemma::{
    analysis::{
        Study,
        identify::{Edit, IdentifyStudy, Placement, Shelf},
    },
    identify::{Familiarity, Identification, TaskModel},
    import::Item,
};

use super::{common, drop_files, library, lines, run, with_model};

fn confirm(study: &mut IdentifyStudy, id: &str, family: &str) {
    let (id, family) = (id.to_owned(), family.to_owned());
    Study::apply(study, Edit::Confirm { id, family, tasks: None, now: common::options().now }).unwrap();
}

fn real(paths: &[&str]) -> Vec<Item> {
    paths.iter().flat_map(|path| common::read(&common::corpus(path))).collect()
}

fn mlran(file: &str) -> IdentifyStudy {
    let mut study = IdentifyStudy::default();
    Study::receive(&mut study, real(&[&format!("tasks/mlran/{file}"), "tasks/mlran/tasks.csv"]));
    study
}

/// A sample's best family, its probability, and its mark.
fn verdict(outcome: &Identification, id: &str) -> (String, f64, Familiarity) {
    let answer = outcome.answers.iter().find(|answer| answer.id == id).unwrap();
    let (family, probability) = outcome.ranked_families(answer)[0];
    (family.to_owned(), probability, answer.familiarity)
}

#[track_caller]
fn assert_stays(before: &Identification, after: &Identification, id: &str) {
    let (before, after) = (verdict(before, id), verdict(after, id));
    assert!((&before.0, before.2) == (&after.0, after.2) && after.1 > before.1 - 0.1, "{before:?} {after:?}");
}

#[track_caller]
fn assert_matches_itself(study: &IdentifyStudy) {
    for answer in &run(study).answers {
        let own = answer.neighbours.iter().find(|known| known.id == answer.id);
        assert!(own.is_some_and(|own| own.similarity > 0.999_999) && !answer.is_unfamiliar(), "{answer:#?}");
    }
}

const REPORTS: [&str; 3] =
    ["reports/cuckoo2/mlran_10002.json", "reports/cuckoo2/mlran_10011.json", "reports/cuckoo2/mlran_10015.json"];
const OTHER_SOURCES: [&str; 4] = [
    "reports/cape/avast_0000a657.json",
    "reports/speakeasy/full.json",
    "reports/capa/1ec52156.json",
    "lineage/other-formats/protobuf-5.29.1-win32.xz",
];

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn confirming_a_real_report_leaves_the_other_answers() {
    let mut asked = mlran("all-64-families.jsonl.gz");
    Study::receive(&mut asked, real(&REPORTS));
    let ids = asked.queries.iter().map(|sample| sample.id.clone()).collect_vec();
    let right = run(&asked);
    for model in [TaskModel::Calibrated, TaskModel::Instance] {
        let before = run(&with_model(&asked, model));
        for confirmed in &ids {
            let mut study = with_model(&asked, model);
            confirm(&mut study, confirmed, &verdict(&right, confirmed).0);
            let after = run(&study);
            ids.iter().filter(|id| *id != confirmed).for_each(|id| assert_stays(&before, &after, id));
        }
    }
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn real_samples_of_any_source_match_themselves_and_disturb_no_other() {
    let mut study = mlran("samples.jsonl");
    study.receive_at(real(&REPORTS), Placement::On(Shelf::Queries));
    let before = run(&study);
    let added = [&OTHER_SOURCES[..], &REPORTS[1..2]].concat();
    for path in &added {
        let name = path.rsplit('/').next().unwrap();
        study.receive_at(real(&[path]), Placement::On(Shelf::Queries));
        confirm(&mut study, name, &format!("like {name}"));
    }
    let after = run(&study);
    ["mlran_10002.json", "mlran_10015.json"].iter().for_each(|id| assert_stays(&before, &after, id));

    study.queries = Arc::default();
    study.receive_at(real(&added), Placement::On(Shelf::Queries));
    assert_matches_itself(&study);
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn what_points_to_a_family_is_commoner_in_it() {
    let mut study = mlran("samples.jsonl");
    study.queries = Arc::new(study.library.edit(|rows| rows.extract_if(.., |row| row.id.ends_with('0')).collect()));
    for model in TaskModel::ALL {
        let evidence = run(&with_model(&study, model)).answers.into_iter().flat_map(|it| it.evidence).collect_vec();
        assert!(evidence.len() > 20);
        for evidence in evidence {
            assert_eq!(evidence.present, evidence.in_family > evidence.elsewhere, "{model:?}: {evidence:?}");
        }
    }
}

/// A report with these mutexes, with 40 that every report has, and with strings of its own.
fn report(mutexes: &str) -> String {
    let usual = (0..40).map(|number| format!("usual{number}"));
    let strings = (0..200).map(|number| format!("{mutexes} text {number}")).collect_vec();
    let mutexes = mutexes.split(' ').map(str::to_owned).chain(usual).collect_vec();
    json!({ "info": { "id": 1 }, "behavior": { "summary": { "mutex": mutexes } }, "strings": strings }).to_string()
}

/// Three families of rows that hold a chosen few attributes.
fn selection() -> IdentifyStudy {
    let row = |(family, lacking): (char, usize)| {
        let mutexes = (0..8).filter(|&number| number != lacking).map(|number| format!("mutex:{family}{number}"));
        format!("{}: {}", family.to_ascii_uppercase(), mutexes.format(" "))
    };
    library(&"abc".chars().cartesian_product(0..8).map(row).collect_vec(), "A,steal B,spread C,wipe")
}

#[test]
fn neither_a_report_nor_a_long_list_hides_that_a_library_is_a_selection() {
    let mut study = selection();
    let long = lines(&[format!("D: {}", (0..300).map(|number| format!("mutex:d{number}")).format(" "))]);
    let (a, b) = (report("a0 a1 a2 a3 a4 a5 a6"), report("b0 b1 b2 b3 b4 b5 b6"));
    drop_files(&mut study, &[("a.json", &a), ("b.json", &b), ("long.jsonl", &long)], Some(Shelf::Queries));
    let before = run(&study);
    assert_eq!((verdict(&before, "b.json").0.as_str(), verdict(&before, "b.json").2), ("B", Familiarity::Familiar));
    for (id, family) in [("a.json", "A"), ("D0", "D")] {
        confirm(&mut study, id, family);
        assert_stays(&before, &run(&study), "b.json");
    }
}

#[test]
fn a_report_matches_itself_beside_samples_that_are_known_by_their_strings() {
    let mut study = library(&["A: string:one string:two mutex:a", "B: string:three mutex:b"], "A,steal B,spread");
    drop_files(&mut study, &[("new.json", &report("x y"))], Some(Shelf::Queries));
    confirm(&mut study, "new.json", "X");
    drop_files(&mut study, &[("new.json", &report("x y"))], None);
    assert_matches_itself(&study);
}

#[test]
fn a_second_correction_replaces_the_first() {
    let mut study = selection();
    let (size, record) = (study.library.len(), lines(&["new: mutex:x mutex:y"]));
    for (name, family) in [("new.json", "A"), ("renamed.json", "B")] {
        drop_files(&mut study, &[(name, &report("x y")), ("new.jsonl", &record)], Some(Shelf::Queries));
        confirm(&mut study, name, family);
        confirm(&mut study, "new0", family);
    }
    let added =
        |study: &IdentifyStudy| study.library.iter().skip(size).map(|sample| sample.family.unwrap()).collect_vec();
    assert_eq!(added(&study), ["B", "B"]);

    // A copy without a label does not take the label away.
    drop_files(&mut study, &[("new.json", &report("x y"))], Some(Shelf::Queries));
    Study::apply(&mut study, Edit::Move(Shelf::Queries, vec!["new.json".into()])).unwrap();
    assert_eq!(added(&study), ["B", "B"]);
}
