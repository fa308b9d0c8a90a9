//! `stemma search`, and a saved lineage as a library.

use std::fs;

use base64::{Engine, prelude::BASE64_STANDARD};
use itertools::Itertools;
use serde_json::Value;
use stemma::{
    analysis::{
        Study,
        lineage::search::{Inquiry, SavedCase},
    },
    import::Content,
    sample::{Probe, StoredFeatures},
    workspace::{Edit, Workspace},
};

use super::{
    common::items,
    evolve::Family,
    executables::Windows,
    support::{STUB, portable_executable, program, run, study},
};
use crate::shell::command::{Folder, fixture};

/// Two cases of three versions, `ash.json` and `elm.json`. `ash3` is a later version, and `oak0` is a stranger.
fn cases() -> Folder {
    let folder = Folder::new();
    for (name, seed, versions) in [("ash", 1, 4), ("elm", 2, 3), ("oak", 3, 1)] {
        for (number, version) in Family::tree(seed, 0..versions - 1).versions.iter().enumerate() {
            folder.write(&format!("{name}{number}"), version.compile(&["-O2"]));
        }
    }
    folder.run("lineage ash0 ash1 ash2 --name-family ash0 Ash --name ash2 Autumn --save ash.json");
    folder.run("lineage elm0 elm1 elm2 --save elm.json");
    folder
}

fn json(folder: &Folder, words: &str) -> Value {
    serde_json::from_str(&folder.run(&format!("{words} --json"))).unwrap()
}

/// The matches of the first sample, each as its case, version and relation.
fn matches(found: &Value) -> Vec<String> {
    let words = |it: &Value| {
        assert_eq!(it["related"], it["relation"] != "unrelated");
        ["case", "version", "relation"].map(|field| it[field].as_str().unwrap()).join(" ")
    };
    found["samples"][0]["matches"].as_array().unwrap().iter().map(words).collect()
}

#[test]
fn a_later_version_finds_its_parent_and_a_stranger_finds_nobody() {
    let folder = cases();
    let before = folder.read("ash.json");
    let found = json(&folder, "search ash3 --in elm.json ash.json");
    let listed = matches(&found);
    assert_eq!(listed[0], "ash.json ash2 related");
    assert!(listed[1].starts_with("ash.json") && listed[1].ends_with(" related"));
    assert!(listed[2].starts_with("elm.json") && listed[2..].iter().all(|it| it.ends_with(" unrelated")));
    assert_eq!(found["samples"][0]["verdict"], "Related to Autumn (Ash) in ash.json.");
    let functions = found["samples"][0]["matches"][0]["functions"].as_array().unwrap();
    assert!(functions.iter().filter(|it| it["similarity"] == 1.0).count() >= 15);
    let table = folder.run("search ash3 --in elm.json ash.json");
    assert!(table.contains(functions[0]["address"].as_str().unwrap()) && table.contains("which --functions lists"));

    let stranger = json(&folder, "search oak0 --in elm.json ash.json");
    assert!(matches(&stranger).iter().all(|it| it.ends_with(" unrelated")));
    assert_eq!(stranger["samples"][0]["verdict"], "No relative in 2 cases.");
    assert_eq!(matches(&json(&folder, "search elm1 --in ash.json elm.json"))[0], "elm.json elm1 same-file");
    assert_eq!(folder.read("ash.json"), before);
}

#[test]
fn a_wrapped_sample_is_found_by_what_it_carries() {
    let folder = cases();
    let text = BASE64_STANDARD.encode(fs::read(folder.0.path().join("ash3")).unwrap());
    folder.write(
        "run.sh",
        format!("#!/bin/sh\nf=$(mktemp)\necho {text} | base64 -d > \"$f\"\nchmod +x \"$f\"\n\"$f\"\n"),
    );
    let found = json(&folder, "search run.sh --in ash.json");
    assert_eq!(found["samples"].as_array().unwrap().len(), 1);
    assert_eq!(found["samples"][0]["within"], "run.sh");
    assert_eq!(matches(&found)[0], "ash.json ash2 related");
}

#[test]
fn a_shared_case_is_searched_as_far_as_it_has_evidence() {
    let folder = cases();
    folder.write("bare.json", folder.run("export ash.json --keep-names"));
    folder.write("full.json", folder.run("export ash.json --keep-names --evidence"));
    assert_eq!(matches(&json(&folder, "search ash3 --in full.json"))[0], "full.json ash2 related");
    assert_eq!(matches(&json(&folder, "search ash1 --in bare.json")), ["bare.json ash1 same-file"]);
    assert!(folder.refusal("search ash3 --in bare.json").contains("bare.json: this was shared without its evidence"));
    let beside = json(&folder, "search ash3 --in bare.json elm.json");
    assert_eq!(beside["cases"][0]["gap"], "no-evidence");
    assert_eq!(
        beside["samples"][0]["verdict"],
        "No relative in 1 case. Nothing in 1 other case can be compared with it."
    );
    assert!(folder.refusal("identify ash3 --library bare.json").contains("shared without its evidence"));
}

#[test]
fn cases_of_earlier_releases_are_searched_and_marked() {
    let folder = Folder::new();
    for name in ["v1-binaries.json", "v2-lineage.json", "v2-discover.json"] {
        folder.write(name, fs::read(fixture("saved").join(name)).unwrap());
    }
    let strings = (0..18).map(|line| format!("message number {line}\0")).join("");
    folder.write("release3.dll", [Windows::default().build().bytes, strings.into_bytes()].concat());
    folder.write("ledger.exe", program("bytecode/ledger-v2.exe"));
    let search = |name: &str| json(&folder, &format!("search {name} --in v1-binaries.json v2-lineage.json"));
    let found = search("release3.dll");
    assert_eq!(matches(&found)[0], "v1-binaries.json release2.dll related");
    assert!(matches(&found).iter().all(|it| it.starts_with("v1") || it.ends_with(" unrelated")));
    assert_eq!(found["cases"][0]["gap"], "earlier-release");
    let expected = ["v2-lineage.json ledger-v2.exe same-file", "v2-lineage.json ledger-v1.exe related"];
    assert_eq!(matches(&search("ledger.exe"))[..2], expected);
    assert!(folder.refusal("search ledger.exe --in v2-discover.json").contains("holds no lineage"));
    assert!(folder.refusal("search ledger.exe --in v2-lineage.json dates.csv").contains("dates.csv: this reads as"));
    assert!(folder.refusal("search dates.csv --in v2-lineage.json").contains("no program, report or trace"));
}

#[test]
fn neither_a_name_nor_a_packers_stub_makes_a_match() {
    let folder = Folder::new();
    let packed = |seed: u64| {
        let noise =
            (0..4000_u64).flat_map(|it| xxhash_rust::xxh3::xxh3_64_with_seed(&it.to_le_bytes(), seed).to_le_bytes());
        portable_executable(1, &[(".text", &[STUB, &noise.collect_vec()].concat())])
    };
    folder.write("one.exe", packed(1));
    folder.write("two.exe", packed(2));
    folder.write("strace.exe", program("native/mingw.exe"));
    folder.run("lineage one.exe strace.exe --save case.json");
    let found = json(&folder, "search two.exe --in case.json");
    assert!(matches(&found).is_empty());
    assert!(found["samples"][0]["verdict"].as_str().unwrap().contains("its code is only a stub"));
    assert_eq!(matches(&json(&folder, "search one.exe --in case.json")), ["case.json one.exe same-file"]);
    // In one lineage, this trace would be paired with that program.
    assert!(matches(&json(&folder, "search strace.log --in case.json")).iter().all(|it| it.ends_with(" unrelated")));
}

#[test]
fn cases_with_one_name_are_told_apart() {
    let (mut inquiry, analysis) = (Inquiry::default(), Default::default());
    let noted = stemma::analysis::Analysis { notes: "Later".into(), ..Default::default() };
    for (path, analysis) in [
        ("a/x.json", &analysis),
        ("a/x.json", &analysis),
        ("b/x.json", &analysis),
        ("b/x.json", &noted),
        ("c/y.json", &noted),
    ] {
        inquiry.add_case(SavedCase::new(path, analysis));
    }
    assert_eq!(inquiry.cases.iter().map(|case| &case.name).join(", "), "a/x.json, b/x.json, b/x.json (2), y.json");
}

#[test]
fn the_quick_count_is_that_of_the_attributes_themselves() {
    let files = ["native/musl.elf", "native/mingw.exe", "native/x86.elf", "upx/x86-64.elf"];
    let reader = stemma::workspace::Reader::default();
    let read = |name: &str| {
        let bytes = program(name);
        let item = reader.items((name, bytes.len() as u64, &bytes[..]), &super::common::options()).remove(0);
        let Ok(Content::Samples(mut samples)) = item.content else { panic!("{name} is no sample") };
        samples.remove(0).features
    };
    let stored = files.map(read);
    for features in stored.iter().map(StoredFeatures::unpack) {
        let mut probe = Probe::new(&features);
        for numbered in &stored {
            let counts = probe.count(numbered, |_| true);
            assert!(counts.iter().any(|(_, it)| it.all.shared > 0));
            assert_eq!(counts, probe.count(&StoredFeatures::new(&numbered.unpack()), |_| true));
        }
    }
}

#[test]
fn a_case_opens_with_the_sample_added_and_undo_brings_back_what_was_open() {
    let mut case = study([items("old.exe", program("bytecode/ledger-v1.exe"))]);
    run(&mut case);
    let mut inquiry = Inquiry::default();
    inquiry.receive(
        [items("case.json", super::common::as_text(&case)), items("new.exe", program("bytecode/ledger-v2.exe"))]
            .concat(),
    );
    let mut workspace = Workspace::default();
    workspace.edit(Edit::Notes("Not saved yet".into())).unwrap();
    workspace.edit(Edit::Place { case: inquiry.cases.first().cloned(), samples: inquiry.samples.clone() }).unwrap();
    let lineage = &workspace.analysis().lineage;
    assert_eq!(lineage.samples.iter().map(|sample| &sample.id).join(" "), "old.exe new.exe");
    assert!(lineage.newcomers == [inquiry.samples[0].key.clone()] && !lineage.is_current());
    workspace.undo();
    assert_eq!(workspace.analysis().notes, "Not saved yet");
}

#[test]
fn saved_lineages_are_a_library_with_their_families_names() {
    let folder = cases();
    folder.write("does.csv", "family,task\nAsh,beacon\nFamily 1 of elm.json,upload\n");
    let found = json(&folder, "identify ash3 --library ash.json --library elm.json --tasks does.csv");
    let (families, tasks) = (&found["samples"][0]["families"], &found["samples"][0]["tasks"]);
    assert_eq!(found["library_size"], 6);
    assert!(families["Ash"].as_f64().unwrap() > families["Family 1 of elm.json"].as_f64().unwrap_or(0.0));
    assert!(tasks["beacon"].as_f64().unwrap() > 0.5);
}
