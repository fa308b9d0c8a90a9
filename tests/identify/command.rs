#![cfg(feature = "cli")]

use std::process::{Command, Output};

use serde_json::Value;

/// Runs the command in the folder of the made-up library.
fn stemma(words: &str, more: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stemma"));
    command
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/demos/library"))
        .args(words.split(' '))
        .args(more)
        .output()
        .unwrap()
}

fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}

#[test]
fn identify_prints_json_that_show_repeats() {
    let folder = tempfile::tempdir().unwrap();
    let saved = folder.path().join("saved.json");
    let saved = saved.to_str().unwrap();
    let output = stemma(
        "identify invoice-viewer.json driver-update.json --library samples.jsonl --tasks tasks.csv --json --save",
        &[saved],
    );
    let json: Value = serde_json::from_slice(&output.stdout).unwrap();
    let [known, strange] = &json["samples"].as_array().unwrap()[..] else { panic!("{json}") };
    assert_eq!(
        (&known["id"], &known["unfamiliar"], &strange["unfamiliar"]),
        (&"invoice-viewer.json".into(), &false.into(), &true.into())
    );
    assert!(known["families"]["Magpie"].as_f64().unwrap() > 0.8 && known["tasks"]["upload"].as_f64().unwrap() > 0.8);
    assert_eq!(stemma("show --json", &[saved]).stdout, output.stdout);
}

#[test]
fn without_a_library_a_report_shows_what_it_holds() {
    let output = stemma("identify driver-update.json", &[]);
    for expected in ["it was seen to", "T1486 Data Encrypted for Impact", "Mutexes\nthorn", "does not judge"] {
        assert!(text(&output.stdout).contains(expected), "{expected}");
    }
}

#[test]
fn evaluate_takes_the_users_folds() {
    let ids = include_str!("../../demos/library/samples.jsonl").lines().map(|line| line.split('"').nth(3).unwrap());
    let rows: String =
        ids.enumerate().map(|(position, id)| format!("{id},{},{}\n", position % 3, position % 4)).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("id,fold,grouped_fold\n{rows}")).unwrap();
    for (protocol, folds) in [("folds", 3), ("grouped", 4)] {
        let words = "evaluate --library samples.jsonl --tasks tasks.csv --json --no-curve --model rule --protocol";
        let json: Value =
            serde_json::from_slice(&stemma(words, &[protocol, "--folds", file.path().to_str().unwrap()]).stdout)
                .unwrap();
        assert_eq!((&json["folds"], &json["scores"][0]["model"]), (&folds.into(), &"rule".into()));
    }
}

#[test]
fn refusals_name_the_file_and_the_cause() {
    let cases = [
        (
            "identify driver-update.json --library invoice-viewer.json",
            "invoice-viewer.json: none of these samples has a family",
        ),
        (
            "identify driver-update.json --library samples.jsonl --tasks samples.jsonl",
            "samples.jsonl: this reads as a file of samples",
        ),
        ("identify tasks.csv --library samples.jsonl", "tasks.csv: this reads as a tasks file"),
        ("identify driver-update.json --library samples.jsonl --noise 0", "the noise must be between"),
        ("evaluate --library samples.jsonl", "samples.jsonl: no sample of the library has any tasks"),
    ];
    for (words, cause) in cases {
        let output = stemma(words, &[]);
        assert_eq!(output.status.code(), Some(2));
        assert!(text(&output.stderr).contains(cause), "{}", text(&output.stderr));
    }
}
