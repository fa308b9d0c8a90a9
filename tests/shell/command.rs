use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(path)
}

/// A folder with a copy of the fixture inputs, in which the command runs.
pub struct Folder(pub TempDir);

pub const DISCOVER: &str = "discover garden.csv --priors priors.csv";
pub const LINEAGE: &str = "lineage versions.jsonl --dates dates.csv";
pub const IDENTIFY: &str = "identify report.json --library library.jsonl --tasks tasks.csv";

impl Folder {
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        for entry in fs::read_dir(fixture("inputs")).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), folder.0.path().join(entry.file_name())).unwrap();
        }
        folder
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_stemma"));
        command.args(words.split(' ')).current_dir(&self.0);
        command
    }

    /// Its exit code, standard output and standard error.
    pub fn attempt(&self, words: &str) -> (Option<i32>, String, String) {
        let output = self.command(words).output().unwrap();
        (output.status.code(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    pub fn run(&self, words: &str) -> String {
        let (code, output, errors) = self.attempt(words);
        assert_eq!(code, Some(0), "{words}: {errors}");
        output
    }

    pub fn refusal(&self, words: &str) -> String {
        let (code, output, errors) = self.attempt(words);
        assert_eq!((code, output.as_str()), (Some(2), ""), "{words}: {errors}");
        errors
    }
}

#[test]
fn show_prints_what_the_command_printed() {
    for command in [DISCOVER, LINEAGE, IDENTIFY] {
        let folder = Folder::new();
        for style in ["", " --json"] {
            let printed = folder.run(&format!("{command}{style} --save saved.json"));
            assert_eq!(folder.run(&format!("show saved.json{style}")), printed);
        }
    }
}

#[test]
fn a_refusal_names_the_file_and_the_cause() {
    let folder = Folder::new();
    folder.write("empty.csv", "");
    for (words, message) in [
        ("discover empty.csv", "empty.csv: the file is empty"),
        ("attributes absent.bin", "absent.bin: No such file"),
        ("attributes dates.csv", "dates.csv: this reads as a dates file, not a sample"),
        ("show garden.csv", "garden.csv: this reads as a table of observations; give a saved analysis"),
        ("attributes locked.zip", "locked.zip/versions.jsonl: this needs a password"),
    ] {
        let refusal = folder.refusal(words);
        assert!(refusal.contains(message), "{refusal}");
    }
}

#[test]
fn attributes_reads_a_folder_past_a_bad_file() {
    let folder = Folder::new();
    folder.write("runs/1/report.json", folder.read("report.json"));
    folder.write("runs/2/report.json", folder.read("report.json").replace("Kite", "Mole"));
    folder.write("runs/cut.json", &folder.read("report.json")[..200]);
    let (code, output, errors) = folder.attempt("attributes runs --json");
    let samples = &serde_json::from_str::<serde_json::Value>(&output).unwrap()["samples"];
    assert_eq!(
        (code, &samples[0]["id"], &samples[1]["id"]),
        (Some(0), &"1/report.json".into(), &"2/report.json".into())
    );
    assert!(samples[1]["attributes"].as_array().unwrap().contains(&"mutex:mole".into()));
    assert!(errors.contains("Refused runs/cut.json"), "{errors}");
}

#[test]
fn no_control_character_reaches_the_terminal() {
    let folder = Folder::new();
    let hostile = r"\u001b]0;x\u0007\u009b2J\u202e";
    for name in ["versions.jsonl", "library.jsonl"] {
        folder.write(name, folder.read(name).replace("\"id\": \"", &format!("\"id\": \"{hostile}")));
    }
    folder.write("garden.csv", folder.read("garden.csv").replacen("rain", "\u{1b}[2Jrain", 1));
    folder.write("bad\u{1b}[2J", "");
    for words in ["attributes .", "attributes . --json", "lineage versions.jsonl", "discover garden.csv", IDENTIFY] {
        let (code, output, errors) = folder.attempt(words);
        assert!(code == Some(0) && output.contains("\\u001b"), "{words}: {output}{errors}");
        assert!(!(output + &errors).contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']), "{words}");
    }
}

#[test]
fn a_repositorys_export_gives_a_library_its_families() {
    let folder = Folder::new();
    let [known, other] = ["a", "b"].map(|digit| digit.repeat(64));
    folder.write("known.jsonl", format!(r#"{{"id": "{known}", "attributes": ["mutex:kite"]}}"#));
    let rows =
        [(known, "Heron"), (other, "n/a")].map(|(hash, family)| format!("\"23-04-01\", \"{hash}\", \"{family}\"\n"));
    let header = "# \"first_seen_utc\",\"sha256_hash\",\"signature\"";
    folder.write("recent.csv", format!("{header}\n{}# Number of entries: 2\n", rows.concat()));
    for option in ["--labels", "--dates"] {
        let answer =
            folder.run(&format!("identify known.jsonl --library known.jsonl {option} recent.csv --date-order ymd"));
        assert!(answer.contains("Heron"), "{answer}");
    }
    assert!(folder.refusal("lineage known.jsonl --dates recent.csv").contains("--date-order"));
}

#[test]
fn no_help_shows_the_markup_of_a_doc_comment() {
    let folder = Folder::new();
    let overview = folder.run("--help");
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<_> = listed.filter_map(|line| line.split_whitespace().next()).collect();
    assert!(commands.contains(&"lineage"));
    for command in commands {
        let help = folder.run(&format!("help {command}"));
        let marked = help.lines().find(|line| ["`", "](", "::", "**"].iter().any(|markup| line.contains(markup)));
        assert_eq!(marked, None, "{command}");
    }
}

#[test]
fn a_network_exports_its_marginals_and_as_csv_its_edges() {
    let folder = Folder::new();
    let variables = "variable rain { type discrete [2] { yes, no }; } variable wet { type discrete [2] { yes, no }; }";
    let tables =
        "probability (rain) { table 0.5, 0.5; } probability (wet | rain) { (yes) 0.75, 0.25; (no) 0.25, 0.75; }";
    folder.write("lawn.bif", [variables, tables].concat());
    folder.run(&format!("{DISCOVER} --save saved.json"));
    folder.run("query lawn.bif --given wet=yes --save saved.json");

    let marginals = folder.run("export saved.json --format marginals");
    let mut rows = marginals.lines();
    assert_eq!(rows.next(), Some("variable,state,probability,observed,cautions"));
    let rounded = rows.map(|row| match row.split(',').collect::<Vec<_>>()[..] {
        [name, state, chance, observed, ""] => {
            format!("{name} {state} {:.6} {observed}", chance.parse::<f64>().unwrap())
        }
        _ => panic!("{row}"),
    });
    assert_eq!(
        rounded.collect::<Vec<_>>(),
        ["rain yes 0.750000 false", "rain no 0.250000 false", "wet yes 1.000000 true", "wet no 0.000000 false"]
    );

    let (_, edges, remark) = folder.attempt("export saved.json --format csv --study network");
    assert_eq!(edges, "from,to,probability,error,converged,cautions\nrain,wet,1,0,true,\n");
    assert!(remark.contains("--format marginals"), "{remark}");
}
