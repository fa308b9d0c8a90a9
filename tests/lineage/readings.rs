//! Cases and libraries that earlier releases read.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use itertools::Itertools;
use serde_json::json;
use stemma::{
    analysis::{
        Notice, Study,
        identify::{IdentifyStudy, Placement, Shelf},
        lineage::{Compare, Edit, LineageStudy},
    },
    beliefs::{Claim, Statement},
    job::Job,
    sample::{Build, Readers, Sample, View, platform::Platform, readers},
    saved,
};

use super::{
    common::{context, items},
    executables::Windows,
    platforms::{ARM, X86},
    support::{node, run, sample},
};

/// A program with a string appended for each release so far. `v1-binaries.json` holds releases 0 to 2.
fn release(number: usize) -> Vec<u8> {
    let strings = (0..6 * number).map(|line| format!("message number {line}\0")).join("");
    [Windows::default().build().bytes, strings.into_bytes()].concat()
}

fn old_case() -> LineageStudy {
    let file = std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/saved/v1-binaries.json"));
    Arc::unwrap_or_clone(saved::read(&file.unwrap()).unwrap().unwrap().lineage)
}

fn imports(sample: &Sample) -> BTreeSet<String> {
    sample.features.unpack().views.remove(&View::Imports).unwrap()
}

#[test]
fn a_new_sample_attaches_by_the_views_that_have_not_changed() {
    let mut study = old_case();
    assert_ne!(imports(&study.samples[0]), imports(&sample(release(0))));
    study.receive(
        [items("release3.dll", release(3)), items("dates.csv", "sample,date\nrelease3.dll,2023-01-01")].concat(),
    );
    let result = run(&mut study);
    let [first, parent, child] = ["release1.dll", "release2.dll", "release3.dll"].map(|id| node(&result, id));
    assert!(result.estimate.edge(parent, child).unwrap().probability > 0.9);
    assert!(
        result
            .reading_note(parent, child)
            .unwrap()
            .starts_with("Not compared: functions, imports, arguments. An earlier release read the parent")
    );
    assert_eq!(result.reading_note(first, parent), None);
    let changes = Compare::new(&study, parent, child).unwrap().finish(&context()).unwrap().attributes;
    assert_eq!(
        changes.iter().filter(|(_, changes)| !changes.is_empty()).map(|(view, _)| *view).collect_vec(),
        [View::Strings]
    );
}

#[test]
fn dropping_a_file_again_brings_it_up_to_date_and_keeps_its_edits() {
    let mut study = old_case();
    study.apply(Edit::State(Statement::new("release0.dll", "release2.dll", Claim::Require))).unwrap();
    let setup = study.setup.clone();
    assert_eq!(
        study.receive(items("elsewhere/release2.dll", release(2))),
        [Notice::Note("Brought up to date: 1 sample.".into())]
    );
    assert_eq!(
        study.samples.iter().map(|sample| sample.readers.unwrap().edition).collect_vec(),
        [1, 1, readers::EDITION]
    );
    assert_eq!((imports(&study.samples[2]), &study.setup), (imports(&sample(release(2))), &setup));
    assert!(run(&mut study).versions.iter().all(|version| version.date.unwrap().source.title() == "dates file"));
}

#[test]
fn a_rebuild_joins_the_version_that_an_earlier_release_read() {
    let (mut study, mut rebuilt) = (old_case(), release(0));
    rebuilt[Windows::STAMP] ^= 1;
    study.receive(items("rebuilt.dll", rebuilt));
    let result = run(&mut study);
    assert_eq!(node(&result, "rebuilt.dll"), node(&result, "release0.dll"));
}

#[test]
fn a_library_compares_a_binary_in_the_views_that_their_readers_share() {
    let old = old_case().samples[0].clone();
    let known_attributes = |known: Sample| {
        let mut study = IdentifyStudy {
            library: vec![Sample { family: Some("Heron".into()), ..known }].into(),
            ..Default::default()
        };
        study.receive_at(items("new.dll", release(1)), Placement::On(Shelf::Queries));
        study.job().finish(&context()).unwrap().answers[0].known_attributes as usize
    };
    let all = known_attributes(sample(release(0)));
    // The earlier release had no rules either.
    let behaviours = sample(release(0)).observed.unwrap().unpack().seen().count();
    assert_eq!(known_attributes(old.clone()), all - imports(&sample(release(0))).len() - behaviours);

    // A list has no readers. It matches in every view, whichever way it spells an ordinal.
    let ordinal = imports(&old).into_iter().find(|import| import.contains("ws2_32.dll#")).unwrap();
    let list = sample(json!({ "id": "a", "attributes": [ordinal] }).to_string());
    assert_eq!(known_attributes(list), 1);
}

#[test]
fn a_reader_that_changed_for_one_kind_of_program_parts_only_that_kind() {
    let file = std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/saved/v2-lineage.json"));
    let old = saved::read(&file.unwrap()).unwrap().unwrap().lineage;
    let old = old.samples.iter().find(|sample| sample.id == "x86.elf").unwrap().readers;
    let differing = |build: Build| readers::differing(old, Some(Readers::current(&build))).map(View::title).join(", ");
    assert_eq!(differing(Build::on(X86)), "Functions, Arguments");
    assert_eq!(differing(Build::on(ARM)), "Control flow, Basic blocks, Functions, Arguments");
    assert_eq!(differing(Build { has_joined_strings: true, ..Build::on(X86) }), "Functions, Strings, Arguments");
    assert_eq!(
        differing(Build { is_relocatable: true, ..Build::on(X86) }),
        "Control flow, Basic blocks, Functions, Imports, Exports, Arguments"
    );
    assert_eq!(differing(Build::on(Platform::DotNet)), "");

    let [go, c] = [true, false].map(|has_joined_strings| Build { has_joined_strings, ..Build::on(ARM) });
    assert_eq!(readers::differing(Some(Readers::current(&go)), Some(Readers::current(&c))).count(), 0);
}
