//! A sample is known by its content, so what was said of it survives other samples' coming and going.

use itertools::Itertools;
use stemma::{
    analysis::{
        Study,
        lineage::{Edit, LineageStudy},
    },
    beliefs::{Claim, Statement},
    import::Item,
    period::Period,
};

use super::{
    common::items,
    support::{STUB, dated, failure, listed, node, portable_executable, probability, run, study},
};

fn binary(name: &str, stamp: u32, text: &str) -> Vec<Item> {
    items(name, portable_executable(stamp, &[(".text", STUB), (".data", format!("{text}\0").as_bytes())]))
}

fn year(year: &str) -> Option<Period> {
    Some(Period::try_from(year.to_owned()).unwrap())
}

/// Each sample's date, in the order in which they came.
fn dates(study: &mut LineageStudy) -> Vec<String> {
    let result = run(study);
    result
        .files
        .iter()
        .map(|file| result.versions[file.version].date.map(|date| date.text()).unwrap_or_default())
        .collect()
}

#[test]
fn a_second_file_of_the_same_name_disturbs_nothing() {
    let filed = items("dates.csv", "sample,date\npayload.dll,2020\n");
    let mut study =
        study([binary("payload.dll", 0, "first host"), binary("other.dll", 0, "second host"), filed.clone()]);
    study.apply(Edit::Date("other.dll".into(), year("2021"))).unwrap();
    study.apply(Edit::State(Statement::new("payload.dll", "other.dll", Claim::Require))).unwrap();
    let setup = study.setup.clone();
    assert_eq!(study.receive(binary("payload.dll", 0, "third host")), []);
    assert_eq!((dates(&mut study), &study.setup), (["2020", "2021", ""].map(String::from).into(), &setup));
    let first = format!("payload.dll ({:.8})", study.samples[0].sha256);
    assert!(probability(&run(&mut study), &first, "other.dll") > 0.999);
    assert!(failure(&mut study, filed).unwrap().contains(&format!("could mean \"{first}\" or")));

    study.apply(Edit::Remove(study.samples[2].id.clone())).unwrap();
    assert_eq!(study.setup, setup);
}

#[test]
fn an_earlier_row_that_fits_two_samples_waits_and_the_rest_apply() {
    let mut study = study([items("dates.csv", "sample,date\npayload.dll,2020\nother.dll,2021\n")]);
    let files = [
        binary("a/payload.dll", 0, "first host"),
        binary("b/payload.dll", 0, "second host"),
        binary("other.dll", 0, "third"),
    ];
    assert!(failure(&mut study, files.concat()).unwrap().contains("\"payload.dll\" could mean"));
    assert_eq!((dates(&mut study), study.setup.dates.rows.len()), (["", "", "2021"].map(String::from).into(), 2));
}

#[test]
fn edits_stay_with_a_version_while_any_of_its_files_does() {
    let files =
        [("a", 0), ("copy", 0), ("rebuilt", 1_600_000_000)].map(|(name, stamp)| binary(name, stamp, "first host"));
    let mut study = study(files.into_iter().chain([binary("child", 0, "second host")]));
    run(&mut study);
    study.apply(Edit::Date("a".into(), year("1999"))).unwrap();
    study.apply(Edit::State(Statement::new("a", "child", Claim::Require))).unwrap();
    for (gone, heir) in [("a", "copy"), ("copy", "rebuilt")] {
        study.apply(Edit::Remove(gone.into())).unwrap();
        assert_eq!(dates(&mut study)[0], "1999");
        assert!(probability(&run(&mut study), heir, "child") > 0.999);
    }
    study.apply(Edit::Remove("rebuilt".into())).unwrap();
    assert!(study.setup.edited_dates.is_empty() && study.setup.priors.is_empty());
}

#[test]
fn a_binary_that_was_paired_by_its_hash_can_be_removed() {
    let mut study =
        study([binary("a.exe", 0, "first host"), items("run.log", "open() = 0\nread() = 0\nclose() = 0\n")]);
    study.apply(Edit::Pair("run.log".into(), Some(study.samples[0].hashes[0].clone()))).unwrap();
    assert_eq!(run(&mut study).versions.len(), 1);
    study.apply(Edit::Remove("a.exe".into())).unwrap();
    assert_eq!(run(&mut study).files.iter().map(|file| &file.id).collect_vec(), ["run.log"]);
}

#[test]
fn a_record_is_known_by_its_id_and_its_attributes() {
    let line = |id| format!(r#"{{"id": "{id}", "attributes": ["x", "y"]}}"#);
    let mut study = study([items("first.jsonl", line("a"))]);
    study.apply(Edit::Date("a".into(), year("2020"))).unwrap();
    study.receive(items("second.jsonl", ["a", "b"].map(line).join("\n")));
    assert_eq!(study.samples.iter().map(|sample| &sample.id).collect_vec(), ["a", "b"]);
    assert_eq!(study.setup.edited_dates.keys().collect_vec(), [&study.samples[0].key]);
    assert_ne!(study.samples[0].key, study.samples[1].key);
}

#[test]
fn the_reverse_of_an_order_replaces_it() {
    let mut study = study([listed(&[0]), dated(0..2)]);
    for (from, to) in [("v0", "v1"), ("v1", "v0")] {
        study.apply(Edit::State(Statement::new(from, to, Claim::Before))).unwrap();
    }
    assert_eq!(study.setup.priors.renamed(study.namer()).statements, [Statement::new("v1", "v0", Claim::Before)]);
    let result = run(&mut study);
    assert!(result.estimate.edge(node(&result, "v0"), node(&result, "v1")).is_none());
}
