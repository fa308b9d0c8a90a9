//! What Tasks shows of a sample, and of the library.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::json;
use stemma::{
    analysis::{
        Disclosure, Notice, Study,
        identify::{Edit, Ground, IdentifyStudy, Search, Shelf, ShownSample},
    },
    figure::Figure,
    job::Job,
};

use super::{common, demo, drop_files, library, lines, run};

fn answered(mut study: IdentifyStudy) -> IdentifyStudy {
    study.record(run(&study));
    study
}

fn ids(sample: &ShownSample) -> String {
    sample.techniques.iter().map(|technique| &technique.id).join(" ")
}

fn report(mutex: &str) -> String {
    json!({"behavior": {"summary": {"mutex": [mutex]}}}).to_string()
}

#[test]
fn techniques_are_those_seen_stated_or_likely_at_the_threshold() {
    let mut study = library(&["A: a b", "A: a b c", "B: x y", "B: x y z"], "A,T1486 A,beacon B,T1113");
    drop_files(&mut study, &[("new.jsonl", &lines(&["new: a b"]))], Some(Shelf::Queries));
    let signature = json!({"name": "x", "ttp": {"T1060": {"short": "Run Keys"}}});
    let summary = json!({"command_line": ["vssadmin delete shadows /all"]});
    let run = json!({"signatures": [signature], "behavior": {"summary": summary}}).to_string();
    drop_files(&mut study, &[("run.json", &run)], Some(Shelf::Queries));
    let mut study = answered(study);

    let shown = study.shown().unwrap();
    let [familiar, unfamiliar] = &shown.samples[..] else { panic!() };
    assert_eq!(ids(familiar), "T1486");
    let names_family = |sample: &ShownSample| sample.summary.iter().any(|line| line.contains("family is likely A ("));
    assert_eq!([familiar, unfamiliar].map(names_family), [true, false]);
    assert!(matches!(familiar.techniques[0].grounds[..], [Ground::Inferred(0.5..)]));
    let grounds = |id: &str| &unfamiliar.techniques.iter().find(|it| it.id == id).unwrap().grounds;
    assert_eq!(grounds("T1490")[0].text(), "did: delete shadow copies or backups");
    assert_eq!(grounds("T1547.001").last(), Some(&Ground::Stated));
    assert_eq!((unfamiliar.family(), unfamiliar.likely_tasks().count()), (None, 0));
    assert_eq!(study.shown_sample(1).as_ref(), Some(unfamiliar));

    study.settings.threshold = 0.0;
    let shared = study.shown_for_sharing(&Disclosure::default()).unwrap();
    assert_eq!((ids(&shared.samples[0]), ids(&shared.samples[1])), ("T1113 T1486".to_owned(), ids(unfamiliar)));
    assert!(shared.view.ends_with("a probability of 0.00."));
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn the_techniques_of_a_capa_result_include_those_of_stated_behaviours() {
    let mut study = IdentifyStudy::default();
    study.receive(common::read(&common::corpus("reports/capa/7199acca.json")));
    assert_eq!(answered(study).shown_sample(0).unwrap().techniques.len(), 10);
}

#[test]
fn an_unfamiliar_sample_has_words_in_the_picture_and_no_bar() {
    let mut study = library(&["A: a b", "A: a b c", "B: x y", "B: x y z"], "A,one B,two");
    drop_files(&mut study, &[("new.jsonl", &lines(&["new: p q"]))], Some(Shelf::Queries));
    let bars = answered(study).shown().unwrap().bars();
    assert!(bars.bars.iter().all(|bar| bar.remark.is_some()));
    assert!(bars.svg().contains("unfamiliar to the library") && !bars.svg().contains("Probability"));
    let mixed = answered(demo()).shown().unwrap().bars().svg();
    assert!(mixed.contains("inferred family: Magpie") && mixed.contains("Probability"));
}

#[test]
fn a_samples_own_tasks_outlast_a_confirmation_and_go_only_by_choice() {
    let mut study = IdentifyStudy::default();
    let mut confirm = |tasks: Option<&[&str]>| {
        drop_files(&mut study, &[("x.json", &report("x"))], Some(Shelf::Queries));
        let before = study.own_tasks(&study.queries[0]).len();
        let tasks = tasks.map(|tasks| tasks.iter().map(|&task| task.to_owned()).collect());
        let edit = Edit::Confirm { id: "x.json".into(), family: "A".into(), tasks, now: common::options().now };
        let Some(Notice::Removed(message)) = study.apply(edit).unwrap() else { panic!("no message") };
        (before, study.library.iter().exactly_one().ok().unwrap().tasks.len(), message)
    };
    let with_one = "x.json is now in the library as A, with 1 task of its own.".to_owned();
    assert_eq!(confirm(Some(&["beacon"])), (0, 1, with_one.clone()));
    assert_eq!(confirm(None), (1, 1, with_one));
    assert_eq!(confirm(Some(&[])), (1, 0, "x.json is now in the library as A.".to_owned()));
}

#[test]
fn samples_that_move_to_the_library_take_their_folders_families() {
    let mut study = IdentifyStudy::default();
    let files = ["all.zip/Owl/1.json", "all.zip/Heron/2.json", "all.zip/3.json"].map(|path| (path, report(path)));
    drop_files(&mut study, &files.each_ref().map(|(path, text)| (*path, text.as_str())), Some(Shelf::Queries));
    let ids = study.queries.iter().map(|sample| sample.id.clone()).collect();
    let message = "3 samples are now in the library, as Heron, Owl. 1 has no family yet: give one under Library.";
    assert_eq!(study.apply(Edit::Move(Shelf::Queries, ids)).unwrap(), Some(Notice::Removed(message.to_owned())));
    let families = study.library.iter().map(|sample| sample.family.unwrap_or_default()).collect_vec();
    assert_eq!(families, ["Owl", "Heron", ""]);
}

#[test]
fn techniques_are_shown_and_found_by_name() {
    let summary = library(&["A: a", "B: b"], "A,T1486 A,beacon B,T1113").summary();
    let found = summary.families.iter().map(|family| family.find("ENCRYPTED")).collect_vec();
    assert_eq!(found, [Some(vec!["T1486 Data Encrypted for Impact".to_owned()]), None]);

    let none = BTreeSet::new();
    assert_eq!(summary.offers(&none, &none, "")[0].label, "T1113 Screen Capture");
    assert_eq!(summary.offers(&none, &none, "inhibit system")[0].task, "T1490");
    let called = |text| summary.task_called(&none, text).map(|offer| offer.task).unwrap_or_default();
    let typed = ["screen capture", "t1490", "T1060", "Process Hollowing", "BEACON", " my own ", " "];
    assert_eq!(typed.map(called), ["T1113", "T1490", "T1547.001", "T1055.012", "beacon", "my own", ""]);
}

#[test]
fn the_library_lists_files_named_by_hash_in_a_few_digits_that_differ() {
    let mut study = IdentifyStudy::default();
    let files = ["1", "2"].map(|last| (format!("{:0<14}{last:f<50}.json", "ab"), report(last)));
    drop_files(&mut study, &files.each_ref().map(|(path, text)| (&**path, &**text)), Some(Shelf::Library));
    let found = Search(study.library, "2fff".into()).finish(&common::context()).unwrap();
    assert_eq!(found.iter().map(|it| (it.position, &*it.name)).collect_vec(), [(1, "ab0000000000002.json")]);
}
