//! The built-in rules and the roles on real programs and reports.

use std::{collections::BTreeSet, fs, io::Read};

use itertools::Itertools;
use serde_json::Value;
use stemma::{
    identify::Answer,
    sample::{Activity, Basis, Behaviour, Indicator, Observed},
};

use super::{
    answered,
    common::{self, corpus},
    dropped, observe, with_technique,
};

fn answers(paths: impl IntoIterator<Item = std::path::PathBuf>) -> Vec<Answer> {
    let items = paths.into_iter().flat_map(|path| common::read(&path)).collect();
    answered(dropped(items).analysis()).result.unwrap().answers.clone()
}

fn rows(path: &str) -> Vec<csv::StringRecord> {
    csv::Reader::from_path(corpus(path)).unwrap().records().map(Result::unwrap).collect()
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn benign_programs_have_capas_techniques_and_no_sure_role() {
    let answers = answers([corpus("capabilities/samples.tar.xz")]);
    let pair = |sample: &str, id: &str| format!("{sample} {}", id.split('.').next().unwrap());
    let rows = rows("capabilities/capa.csv");
    let truth: BTreeSet<_> =
        rows.iter().flat_map(|row| row[2].split_whitespace().map(|id| pair(&row[0], id))).collect();
    let found = |is_counted: fn(&Behaviour) -> bool| {
        let of = |answer: &Answer| {
            let behaviours = answer.observations().behaviours.into_iter().filter(is_counted);
            behaviours.flat_map(|it| it.techniques).map(|id| pair(&answer.id, &id)).collect_vec()
        };
        answers.iter().flat_map(of).collect::<BTreeSet<_>>()
    };
    let (own, all) = (found(|it| it.runtime.is_none()), found(|_| true));
    let (precision, recall) =
        ((&own & &truth).len() as f64 / own.len() as f64, (&all & &truth).len() as f64 / truth.len() as f64);
    println!("against capa: precision {precision:.2}, recall {recall:.2}");
    assert!(precision >= 0.7 && recall >= 0.8);
    assert_eq!(answers.len(), 10);
    assert!(
        answers.iter().filter(|answer| answer.roles.first().is_some_and(|role| role.probability > 0.5)).count() <= 2
    );
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn the_top_role_is_right_for_most_samples() {
    let rows = rows("tasks/roles/roles.csv");
    let answers = answers(rows.iter().map(|row| corpus("tasks/roles/reports").join(&row[0])));
    let is_right = |row: &&csv::StringRecord| {
        let answer = answers.iter().find(|answer| row[0].starts_with(&answer.id)).unwrap();
        answer.roles.first().is_some_and(|role| role.name == row[2])
    };
    let right = rows.iter().filter(is_right).count();
    println!("top roles: {right} of {} are right", rows.len());
    assert!(right >= 18);
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn injection_is_found_from_the_calls_alone() {
    let techniques = |number: u32| {
        let path = corpus(&format!("reports/cuckoo2/mlran_{number}.json"));
        let mut bytes = fs::read(&path).unwrap_or_default();
        if bytes.is_empty() {
            flate2::read::GzDecoder::new(fs::File::open(path.with_extension("json.gz")).unwrap())
                .read_to_end(&mut bytes)
                .unwrap();
        }
        let mut report: Value = serde_json::from_slice(&bytes).unwrap();
        report.as_object_mut().unwrap().remove("signatures");
        let observed = observe(report.to_string(), &[]);
        ["T1055", "T1547.001", "T1490"].map(|id| with_technique(&observed, id).is_some())
    };
    assert_eq!([10005, 10013, 10025, 10028].map(|number| techniques(number)[0]), [true; 4]);
    assert_eq!([10003, 10007, 10011, 10012, 10015].map(|number| techniques(number)[0]), [false; 5]);
    assert_eq!(techniques(10027), [true; 3]);
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn benign_programs_stay_unfamiliar_to_a_library_of_ransomware() {
    let answers =
        answers(["capabilities/samples.tar.xz", "tasks/mlran/samples.jsonl", "tasks/mlran/tasks.csv"].map(corpus));
    assert_eq!(answers.iter().filter(|answer| answer.is_unfamiliar() && answer.has_library()).count(), 10);
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn idle_runs_are_not_blamed_for_the_machines_traffic() {
    let answers = answers([corpus("runs/cuckoo1/samples.tar.xz")]);
    let idle = rows("runs/cuckoo1/truth.csv").into_iter().filter(|row| &row[6] == "0");
    let idle =
        idle.map(|row| answers.iter().find(|it| it.id.starts_with(&row[0])).unwrap().observations()).collect_vec();
    let is_blamed = |observed: &&Observed| {
        observed.findings().any(|it| it.tactic == "Command and Control" && it.basis == Basis::Did)
            || observed.digest.iter().any(|list| matches!(list.kind, Indicator::Host | Indicator::Url))
    };
    assert_eq!(idle.len(), 141);
    let blamed = idle.iter().filter(is_blamed).count();
    let quiet = idle.iter().filter(|it| it.course.as_ref().unwrap().activity != Activity::Active).count();
    println!("idle runs: {quiet} did nothing, and {blamed} are blamed for the background");
    assert!(blamed <= 7 && quiet >= 115);
    let with_programs = answers
        .iter()
        .map(Answer::observations)
        .filter(|it| it.digest.iter().any(|list| list.kind == Indicator::Command));
    assert!(with_programs.map(|it| it.course.unwrap().activity).all(|activity| activity == Activity::Active));
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn recorded_attacks_show_their_techniques() {
    let (answers, rows) = (answers([corpus("runs/logs/samples.tar.xz")]), rows("runs/logs/truth.csv"));
    let (mut recalled, mut claimed) = (0, 0);
    for row in &rows {
        let observed = answers.iter().find(|answer| answer.id.starts_with(&row[0])).unwrap().observations();
        let seen: BTreeSet<&str> = observed.findings().flat_map(|it| &it.techniques).map(|id| &id[..5]).collect();
        recalled += usize::from(row[1].split(';').any(|id| seen.contains(&id[..5])));
        claimed += seen.len();
    }
    let (recall, techniques) = (recalled as f64 / rows.len() as f64, claimed as f64 / rows.len() as f64);
    println!("recorded attacks: recall {recall:.2}, at {techniques:.1} techniques a log");
    assert!(recall >= 0.55 && techniques <= 2.8);
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn real_reports_keep_their_own_hosts_and_lose_the_machines() {
    let hosts = |path: &str| {
        let digest = answers([corpus("reports").join(path)])[0].observations().digest;
        digest.into_iter().filter(|list| list.kind == Indicator::Host).flat_map(|list| list.values).sorted().join(" ")
    };
    assert_eq!(hosts("cuckoo2/mlran_10002.json"), "ip-addr.es");
    assert_eq!(hosts("cuckoo2/mlran_10005.json.gz"), "162.144.106.152");
    assert_eq!(hosts("cuckoo2/mlran_10011.json"), "");
    assert_eq!(hosts("cuckoo3/post.json"), "37.157.194.134 41.220.119.246");
}
