//! What it takes to be familiar in a small library, and to be sure in one that has aged.

use itertools::Itertools;
use serde_json::json;
use stemma::{
    analysis::{
        Study,
        identify::{Evaluate, IdentifyStudy, Shelf},
    },
    identify::{
        TaskModel,
        evaluation::{Cut, Error, Evaluation, Plan, Protocol},
    },
    job::Job,
    sample::Sample,
};

use super::{ask, common, drop_files, library, run};

fn numbered(prefix: &str, count: usize) -> String {
    (0..count).map(|index| format!("{prefix}{index}")).join(" ")
}

#[test]
fn what_every_program_loads_and_calls_makes_none_familiar_to_a_small_library() {
    let usual = format!("{} {}", numbered("dll:system", 20), numbered("api:call", 20));
    let run_of = |name: &str| format!("{usual} {}", numbered(&format!("mutex:{name}"), 6));
    for size in 1..=3 {
        let known = ["ant", "bee", "cod"][..size].iter().map(|name| format!("{name}: {}", run_of(name))).collect_vec();
        let study = library(&known, "ant,digs");
        let is_familiar = |attributes: &str| !ask(&study, attributes).answers[0].is_unfamiliar();
        assert!(!is_familiar(&run_of("clean")), "{size}");
        assert!(!is_familiar(&format!("{usual} {}", numbered("api:other", 15))), "{size}");
        let relative = &ask(&study, &run_of("ant").replace("mutex:ant0", "mutex:new")).answers[0];
        assert!(!relative.is_unfamiliar() && (0.4..0.9).contains(&relative.families[0]), "{relative:?}");
    }
}

fn in_time(study: &IdentifyStudy) -> Result<Evaluation, Error> {
    let plan = Plan { protocol: Protocol::Time, models: vec![TaskModel::Calibrated], ..Plan::default() };
    Evaluate::new(&IdentifyStudy { plan, ..study.clone() }, None).finish(&common::context())
}

/// Twelve samples of each row's family, first seen on its day.
fn dated(rows: &[(&str, Option<&str>)]) -> IdentifyStudy {
    let lines = rows.iter().enumerate().cartesian_product(0..12).map(|((row, (family, day)), copy)| {
        let attributes = format!("{} only{row}-{copy}", numbered(family, 20));
        let attributes = attributes.split(' ').collect_vec();
        json!({"id": format!("{row}-{copy}"), "family": family, "first_seen": day, "attributes": attributes})
    });
    let mut study = IdentifyStudy::default();
    drop_files(&mut study, &[("library.jsonl", &{ lines }.join("\n"))], Some(Shelf::Library));
    study
}

#[test]
fn in_time_nothing_later_and_nothing_undated_is_learned_from() {
    let mut study = dated(&[
        ("ant", Some("2019-03-01")),
        ("bee", Some("2019-12-31")),
        ("ant", Some("2020-01-01")),
        ("cod", Some("2020-05-01")),
        ("cod", Some("2021-05-01")),
        ("dab", Some("2021-06-01")),
        ("dab", None),
    ]);
    let counts = |cut: &Cut| (cut.cells()[0].clone(), [cut.earlier, cut.later, cut.known, cut.new_unfamiliar]);
    let expected = [("2020-01-01".to_owned(), [24, 48, 12, 36]), ("2021-01-01".to_owned(), [48, 24, 12, 12])];
    let evaluation = in_time(&study).unwrap();
    assert_eq!(evaluation.cuts.iter().map(counts).collect_vec(), expected);
    assert!(evaluation.cuts.iter().all(|cut| (cut.sure, cut.sure_right) == (12, 12)), "{:?}", evaluation.cuts);
    assert!(evaluation.scores.is_empty() && evaluation.is_consistent());

    drop_files(&mut study, &[("tasks.csv", "family,task\nant,a\nbee,b\ncod,c\ndab,d")], None);
    let evaluation = in_time(&study).unwrap();
    assert_eq!((evaluation.samples, evaluation.scores[0].family_accuracy), (48, 0.5));
}

#[test]
fn a_library_within_one_year_is_cut_too_and_one_without_dates_says_so() {
    let cuts = in_time(&dated(&[("ant", Some("2020-02-01")), ("ant", Some("2020-03-01"))])).unwrap().cuts;
    assert_eq!(cuts.iter().map(|cut| (cut.earlier, cut.later)).collect_vec(), [(12, 12)]);
    for day in [None, Some("2020-02-01")] {
        assert!(in_time(&dated(&[("ant", day), ("bee", day)])).unwrap_err().to_string().contains("two dates"));
    }
}

fn ransomware() -> IdentifyStudy {
    let mut study = IdentifyStudy::default();
    study.receive(common::read(&common::corpus("tasks/mlran/all-64-families.jsonl.gz")));
    study
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn sure_answers_about_later_ransomware_are_right() {
    let cuts = in_time(&ransomware()).unwrap().cuts;
    let sum = |count: fn(&Cut) -> u32| f64::from(cuts.iter().map(count).sum::<u32>());
    assert!(sum(|cut| cut.sure_right) >= 0.95 * sum(|cut| cut.sure), "{cuts:?}");
    assert!(sum(|cut| cut.new_unfamiliar) >= 0.83 * sum(|cut| cut.later - cut.known), "{cuts:?}");
    assert!(sum(|cut| cut.sure_right) >= 0.03 * sum(|cut| cut.known), "{cuts:?}");
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn no_clean_program_is_familiar_to_a_few_reports_of_malware() {
    let read = |path: &str| {
        let mut study = IdentifyStudy::default();
        let files = walkdir::WalkDir::new(common::corpus(path)).sort_by_file_name().into_iter().flatten();
        study.receive(files.filter(|it| it.path().is_file()).flat_map(|it| common::read(it.path())).collect());
        study.queries
    };
    let (reports, queries) = (read("reports/cuckoo2"), read("capabilities/samples.tar.xz"));
    assert_eq!((reports.len(), queries.len()), (11, 10));
    for (size, families) in [(1, 1), (2, 1), (2, 2), (4, 2), (7, 1), (7, 7), (11, 4)] {
        let label = |(index, report): (usize, &Sample)| Sample {
            family: Some(format!("family {}", index % families)),
            ..report.clone()
        };
        let library = reports.iter().cycle().skip(size).take(size).enumerate().map(label).collect_vec().into();
        let outcome = run(&IdentifyStudy { library, queries: queries.clone(), ..IdentifyStudy::default() });
        assert!(outcome.answers.iter().all(|answer| answer.is_unfamiliar()), "{size} in {families}");
    }
}
