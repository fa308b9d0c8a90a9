//! Names, tags and notes.

use stemma::{
    analysis::{
        Analysis, Study,
        lineage::{Annotation, Edit, LineageStudy, OfferLabels, Scope},
    },
    job::Job,
    saved,
};

use super::{
    common::{context, items},
    support::{dated, failure, listed, portable_executable, run, study},
};

fn write(study: &mut LineageStudy, scope: Scope, name: &str, note: &str) {
    let annotation = Annotation { name: name.into(), tags: vec![" c2 ".into(), String::new()], note: note.into() };
    study.apply(Edit::Annotate(vec![(scope, annotation)])).unwrap();
}

#[test]
fn they_change_no_result_and_outlast_saving_and_the_removal_of_a_relative() {
    let mut study = study([listed(&[0, 1]), dated(0..3)]);
    run(&mut study);
    write(&mut study, Scope::Version("v1".into()), "Spring", "first seen in March");
    write(&mut study, Scope::Family("v0".into()), "Kite", "");
    assert!(study.is_current());
    study.apply(Edit::Remove("v0".into())).unwrap();
    run(&mut study);

    let study = saved::read(&saved::write(&Analysis::of(study))).unwrap().unwrap().lineage;
    let version = study.version_called("Spring").unwrap();
    assert_eq!((study.version_name(version), study.family_name(version)), ("Spring".into(), "Kite".into()));
    assert_eq!(study.annotation(&Scope::Version(version)).tags, ["c2"]);
    assert!(study.is_match(version, "spr") && study.is_match(version, "c2") && !study.is_match(version, "v2"));
}

#[test]
fn nothing_is_lost_when_two_families_become_one() {
    let lone = r#"{"id": "lone", "attributes": ["string:quite another program"]}"#;
    let mut study = study([listed(&[0]), items("lone.jsonl", lone)]);
    run(&mut study);
    write(&mut study, Scope::Family("v0".into()), "Kite", "one");
    write(&mut study, Scope::Family("lone".into()), "Hawk", "two");
    assert_eq!(failure(&mut study, items("priors.csv", "kind,from,to,belief\nrequire,v1,lone,\n")), None);
    run(&mut study);
    let Annotation { name, tags, note } = study.annotation(&Scope::Family(0));
    assert_eq!((name.as_str(), tags.join(" "), note.as_str()), ("Kite", "Hawk c2".into(), "one\n\ntwo"));
}

#[test]
fn a_version_is_offered_the_number_that_varies_and_found_by_any_hash() {
    let file = |number: usize| {
        let text = format!("Kite agent 2.{number}.1 ready\0HTTP/1.1 200 OK\0a common message\0");
        items(
            &format!("f{number}"),
            portable_executable(1, &[(".text", super::support::STUB), (".rdata", text.as_bytes())]),
        )
    };
    let mut study = study((0..3).map(file));
    run(&mut study);
    let Ok(offers) = OfferLabels::new(&study).unwrap().finish(&context());
    let version = study.version_called("f2").unwrap();
    assert_eq!(offers[version].version, ["2.2.1"]);
    assert_eq!(study.samples[2].hashes.iter().filter(|hash| study.is_match(version, hash)).count(), 3);
}
