#![cfg(feature = "cli")]

use std::{fs, path::Path, process::Command};

use serde_json::{Value, json};

use super::{project_file, rule};

fn stemma(folder: &Path, words: &str) -> (Option<i32>, String, String) {
    let output =
        Command::new(env!("CARGO_BIN_EXE_stemma")).current_dir(folder).args(words.split(' ')).output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn rules_are_loaded_named_when_skipped_and_refused_when_wrong() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let prints = rule("prints", "function/call", "api: printf")
        .replace("    name:", "    att&ck:\n      - Persistence::Old Name [T1060]\n    name:");
    fs::create_dir(folder.join("rules")).unwrap();
    fs::write(folder.join("rules/prints.yml"), &prints).unwrap();
    fs::write(folder.join("rules/com.yml"), rule("uses COM", "function/call", "com/class: Thing")).unwrap();
    fs::write(folder.join("rules/README.md"), "Our rules").unwrap();
    fs::write(folder.join("a.elf"), project_file("tests/fixtures/programs/native/x86.elf")).unwrap();

    let (code, output, errors) = stemma(folder, "identify a.elf --rules rules --json --save case.json");
    assert!(code == Some(0) && errors.contains("a.elf: 1 rule was skipped: uses COM"), "{errors}");
    let sample = &serde_json::from_str::<Value>(&output).unwrap()["samples"][0];
    let own = sample["observed"].as_array().unwrap().iter().find(|it| it["built_in"] == false).unwrap();
    assert_eq!(
        [&own["rule"], &own["techniques"], &own["basis"]],
        [&json!("prints"), &json!(["T1547.001"]), &json!("can-do")]
    );
    assert_eq!([&sample["in_runtime"], &sample["roles"]], [&json!([]), &json!({})]);
    assert_eq!(stemma(folder, "show case.json --json").1, output);
    assert!(stemma(folder, "identify case.json").1.contains("can do: prints (your rule) [T1547.001 Boot or Logon"));

    fs::write(folder.join("new.yml"), rule("reads", "function/call", "api: getenv")).unwrap();
    assert!(
        stemma(folder, "identify case.json --rules new.yml").2.contains("a.elf: Some rules have not seen this sample")
    );
    assert!(stemma(folder, "identify case.json a.elf --rules new.yml").1.contains("can do: reads (your rule)"));

    for (text, message) in
        [(prints.replace("api:", "apy:"), "rules/wrong.yml: line 8"), ("name: x".into(), "rules/wrong.yml: line 1")]
    {
        fs::write(folder.join("rules/wrong.yml"), text).unwrap();
        let (code, _, errors) = stemma(folder, "identify a.elf --rules rules");
        assert!(code == Some(2) && errors.contains(message), "{errors}");
    }
}

#[test]
fn a_table_of_one_column_is_refused_with_that_cause() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.elf"), project_file("tests/fixtures/programs/native/x86.elf")).unwrap();
    fs::write(folder.path().join("one.csv"), "sample\na.elf\n").unwrap();
    for words in ["lineage a.elf --dates one.csv", "identify a.elf --library a.elf --labels one.csv"] {
        let (code, _, errors) = stemma(folder.path(), words);
        assert!(code == Some(2) && errors.contains("one.csv: this has only one column"), "{errors}");
    }
}
