use std::{fs, path::Path, process::Command};

use serde_json::{Value, json};

/// The JSON that the command prints, or its refusal.
fn stemma(folder: &Path, words: &str) -> Result<Value, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stemma"));
    let output = command.args(words.split(' ')).arg("--json").current_dir(folder).output().unwrap();
    match output.status.code() {
        Some(0) => Ok(serde_json::from_slice(&output.stdout).unwrap()),
        Some(2) => Err(String::from_utf8(output.stderr).unwrap()),
        _ => panic!("{output:?}"),
    }
}

#[test]
fn a_saved_lineage_shows_reruns_and_takes_a_new_sample() {
    let folder = tempfile::tempdir().unwrap();
    let run = |words: &str| stemma(folder.path(), words);
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    for (id, size) in [("a", 30), ("b", 36), ("c", 42)] {
        let attributes: Vec<_> = (0..size).map(|index| format!("string:text {index}")).collect();
        write(&format!("{id}.jsonl"), &json!({"id": id, "attributes": attributes}).to_string());
    }
    write("dates.csv", "sample,date\na,2020-01-01\nb,2021-01-01\n");
    write("empty", "");

    let first = run("lineage a.jsonl b.jsonl empty --dates dates.csv --save saved.json").unwrap();
    assert_eq!(first["versions"][0]["date_source"], "file");
    assert_eq!(first["files"][2]["cause"], "the file is empty");
    assert_eq!(run("show saved.json").unwrap(), first);
    assert_eq!(run("lineage saved.json").unwrap(), first);
    assert_eq!(run("lineage saved.json --no-dates").unwrap()["versions"][0]["date"], Value::Null);

    let explained = run("lineage saved.json c.jsonl --explain c").unwrap();
    assert_eq!(explained["from"], "b");
    assert_eq!(explained["changes"]["strings"].as_array().unwrap().len(), 6);

    assert!(run("lineage dates.csv").unwrap_err().contains("dates.csv: there is no program"));
    assert!(run("lineage a.jsonl --dates b.jsonl").unwrap_err().contains("b.jsonl: this reads as a file of samples"));
}

#[test]
fn a_name_a_tag_or_a_note_causes_no_run() {
    let folder = tempfile::tempdir().unwrap();
    let (run, path) = (|words: &str| stemma(folder.path(), words).unwrap(), folder.path().join("saved.json"));
    let line = |id: &str, size: usize| json!({"id": id, "attributes": (0..size).map(|index| format!("string:text {index}")).collect::<Vec<_>>()});
    fs::write(folder.path().join("all.jsonl"), format!("{}\n{}", line("a", 30), line("b", 36))).unwrap();
    run("lineage all.jsonl --save saved.json");

    // No run gives this, as neither version has a date.
    let planted =
        fs::read_to_string(&path).unwrap().replace(r#""wrong_date":[0.0,0.0]"#, r#""wrong_date":[0.25,0.25]"#);
    fs::write(&path, &planted).unwrap();
    let first = |words: &str| run(words)["versions"][0].clone();
    for option in ["--name a Alpha", "--name-family a Kite", "--tag a loader", "--note a seen"] {
        assert_eq!(first(&format!("lineage saved.json {option} --save saved.json"))["wrong_date"], 0.25, "{option}");
    }
    let kept = first("show saved.json");
    assert_eq!([&kept["name"], &kept["tags"][0], &kept["note"]], ["Alpha", "loader", "seen"]);
    assert_eq!(first("lineage saved.json --tag a other --seed 1")["wrong_date"], 0.0);

    fs::write(&path, planted.replace(r#""outdated":false"#, r#""outdated":true"#)).unwrap();
    assert_eq!(first("lineage saved.json --tag a other")["wrong_date"], 0.0);
}
