//! A lineage's behaviours follow the user's libraries, and leave only when they are gone.

use itertools::Itertools;
use serde_json::Value;

use super::common::compile::compile;
use crate::shell::command::{Folder, fixture};

const TIDY: &str = r#"int tidy(const char *path) { return puts("vssadmin delete shadows") ? unlink(path) : 0; }"#;

/// Release `number` of a program that has these other definitions, and this in `main`.
fn release(number: usize, definitions: &str, main: &str) -> Vec<u8> {
    let steps = (0..40 + 4 * number)
        .map(|it| format!("int f{it}(int x) {{ return puts(\"the message of step {it}\") + x % {}; }}", it + 3));
    let source = format!("{} {definitions} int main() {{ getenv(\"HOME\"); {main} }}", steps.format("\n"));
    compile(&source, &["-O0", "-rdynamic"])
}

/// A folder whose `case` holds some releases, with their dates.
fn case(releases: impl IntoIterator<Item = Vec<u8>>) -> Folder {
    let (folder, mut dates) = (Folder::new(), "sample,date".to_owned());
    for (number, release) in releases.into_iter().enumerate() {
        folder.write(&format!("case/v{number}"), release);
        dates += &format!("\nv{number},202{number}-01-01");
    }
    folder.write("case.csv", dates);
    folder
}

/// The rules in one list of each version, as in "v0: a, b; v2: c".
fn listed(folder: &Folder, options: &str, list: &str) -> String {
    let output = folder.run(format!("lineage case --dates case.csv --json {options}").trim_end());
    let output: Value = serde_json::from_str(&output).unwrap();
    let of = |version: &Value| {
        let rules = version[list].as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap()).sorted().join(", ");
        (!rules.is_empty()).then(|| format!("{}: {rules}", version["id"].as_str().unwrap()))
    };
    output["versions"].as_array().unwrap().iter().filter_map(of).join("; ")
}

#[test]
fn a_marked_function_or_a_known_clean_file_takes_its_behaviours_along() {
    let folder = case([release(0, "", ""), release(1, TIDY, "")]);
    folder.write("clean", compile(&format!("{TIDY} int main() {{}}"), &["-O0"]));
    let both = "v1: delete files, delete shadow copies or backups";
    assert_eq!(listed(&folder, "", "entering"), both);
    for options in ["--mark-library tidy", "--clean clean"] {
        let left = "v0: read environment variables; v1: read environment variables";
        assert_eq!(listed(&folder, &format!("{options} --save saved.json"), "behaviours"), left);
        for format in ["html", "stix", "misp", "navigator"] {
            let (_, export, _) = folder.attempt(&format!("export saved.json --format {format}"));
            assert!(!export.contains("delete files") && !export.contains("T1490"), "{format}");
        }
    }
    assert_eq!(listed(&folder, "--clean clean --mark-own clean --save saved.json", "entering"), both);
    assert!(folder.run("export saved.json --format stix").contains("T1490"));
}

#[test]
fn a_behaviour_stays_while_one_function_of_the_programs_own_has_it() {
    let many = (0..12).map(|it| format!("int tidy{it}(int x) {{ return unlink(\"scratch {it}\") * x % {}; }}", it + 3));
    let folder = case([release(0, "", ""), release(1, &many.format(" ").to_string(), "")]);
    let marks = |count: usize| (0..count).map(|it| format!("--mark-library tidy{it}")).join(" ");
    assert_eq!(listed(&folder, &marks(11), "entering"), "v1: delete files");
    assert_eq!(listed(&folder, &marks(12), "entering"), "");
}

#[test]
fn a_behaviour_that_rests_on_a_string_follows_that() {
    let wipe = r#"int wipe() { return puts("vssadmin delete shadows /all"); }"#;
    let folder = case([release(0, "", ""), release(1, wipe, "")]);
    assert_eq!(listed(&folder, "", "entering"), "v1: delete shadow copies or backups");
    assert_eq!(listed(&folder, "--mark-library wipe", "entering"), "");
    assert_eq!(listed(&folder, "--mark-library f3", "entering"), "v1: delete shadow copies or backups");
}

#[test]
fn a_scripts_behaviours_follow_its_functions() {
    let steps = (0..20)
        .map(|it| format!("function Step{it} {{ Show-Step{it}; Write-Host \"the message of step {it}\" {it} }}\n"))
        .join("");
    let fetch = "function Fetch($url) {\n  (New-Object Net.WebClient).DownloadString($url)\n}\n";
    let folder = case([steps.clone().into(), (steps + fetch).into()]);
    assert!(listed(&folder, "", "entering").starts_with("v1: "));
    assert_eq!(listed(&folder, "--mark-library fetch", "entering"), "");
}

#[test]
fn a_runtime_that_is_marked_as_own_gives_its_behaviours() {
    let folder = case([std::fs::read(fixture("programs/native/mingw.exe")).unwrap()]);
    let with_runtime = folder.command("lineage case --json --mark-own").arg("MinGW runtime").output().unwrap().stdout;
    let rule = "make memory both writable and executable";
    assert!(!listed(&folder, "", "behaviours").contains(rule));
    assert!(String::from_utf8(with_runtime).unwrap().contains(rule));
}

#[test]
fn a_behaviour_whose_api_is_looked_up_or_stored_does_not_leave() {
    let imported = r#"unlink("/tmp/scratch file");"#;
    let looked_up = r#"((int (*)()) dlsym(0, "unlink"))("/tmp/scratch file");"#;
    let declared = "void *dlsym();";
    let stored = r#"int unlink(); static int (*volatile stored)(); stored = unlink;"#;
    let mains = [imported, looked_up, imported, stored, imported, r#"dlsym(0, "other");"#];
    let folder = case(mains.into_iter().enumerate().map(|(number, main)| release(number, declared, main)));
    let told = |list| {
        listed(&folder, "", list).split("; ").filter(|it| it.contains("delete files")).map(|it| &it[..2]).join(" ")
    };
    assert_eq!([told("entering"), told("leaving")], ["", "v5"]);
}
