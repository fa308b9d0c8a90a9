//! What sets a branch apart. `tests/readers/test_rules.py` tries the rules with YARA.

use itertools::Itertools;
use stemma::{
    analysis::{
        Study,
        lineage::{Distinction, Distinguish, Edit, LineageStudy, NoRule, Scope, Signature},
    },
    beliefs::{Claim, Statement},
    lineage::signature::Clause,
    sample::View,
    workspace::add_byte_patterns,
};

use super::{
    common::{context, items, options},
    evolve::Family,
    support::{STUB, portable_executable, program, run, study},
};
use crate::shell::command::Folder;

/// A root `a`, and its children `b` and `c`, each with these strings beside a dozen that all have.
fn case(own: [&[&str]; 3]) -> LineageStudy {
    let file = |(name, own): (&str, &[&str])| {
        let text =
            (0..12).map(|it| format!("Common message {it:02}")).chain(own.iter().map(ToString::to_string)).join("\0")
                + "\0";
        items(name, portable_executable(1, &[(".text", STUB), (".rdata", text.as_bytes())]))
    };
    let mut study = study(["a", "b", "c"].into_iter().zip(own).map(file));
    for child in ["b", "c"] {
        study.apply(Edit::State(Statement::new("a", child, Claim::Require))).unwrap();
    }
    run(&mut study);
    study
}

fn signature(study: &LineageStudy, name: &str) -> Signature {
    Distinguish::new(study, &study.tree().unwrap(), &Scope::Version(study.version_called(name).unwrap()))
        .unwrap()
        .signature(&context())
}

/// The clauses of a rule that is made of strings.
fn clauses(signature: &Signature) -> Vec<&Clause> {
    let rule = signature.rule.as_ref().unwrap();
    let Distinction::Strings(own) = &rule.own else { panic!("this rule is made of code") };
    [own].into_iter().chain(&rule.family).collect()
}

fn texts(signature: &Signature) -> Vec<&str> {
    clauses(signature)[0].patterns.iter().map(|it| it.text.as_str()).sorted().collect()
}

#[test]
fn a_rule_has_no_string_that_lies_within_an_outsiders_or_is_a_librarys() {
    let own = ["Beacon interval", "Upload finished", "Wiping the disk", "Screen capture", "zlib inflate"];
    let mut study = case([&[], &own, &["no SCREEN CAPTURE today"]]);
    study.apply(Edit::Mark("string:zlib inflate".into(), Some(true))).unwrap();
    let branch = signature(&study, "b");
    assert_eq!(texts(&branch), ["Beacon interval", "Upload finished", "Wiping the disk"]);
    assert_eq!((clauses(&branch).len(), clauses(&branch)[0].least), (2, 3));
    assert_eq!(
        branch.traits[0],
        (
            View::Strings,
            ["Beacon interval", "Screen capture", "Upload finished", "Wiping the disk"].map(String::from).into()
        )
    );
}

#[test]
fn one_string_needs_its_family_and_none_gives_no_rule() {
    let study = case([&["An old greeting"], &["An old greeting", "gate.example.test"], &[]]);
    let branch = signature(&study, "b");
    assert_eq!(texts(&branch), ["gate.example.test"]);
    let rule = clauses(&branch);
    assert!(rule[1].least >= 3 && !rule[1].patterns.contains(&rule[0].patterns[0]));
    assert!(signature(&study, "c").rule.is_err());
    assert!(signature(&study, "a").is_family && signature(&study, "a").rule.is_ok());
}

#[test]
fn a_string_that_another_script_has_as_code_sets_nothing_apart() {
    let script = |last: &str| [program("scripts/js-plain.txt"), format!("report({last});\n").into()].concat();
    let mut study = study([
        items("a", script("Object.freezeAll")),
        items("b", script("\"Object.freezeAll\", \"gate.example.test\"")),
    ]);
    study.apply(Edit::State(Statement::new("a", "b", Claim::Require))).unwrap();
    run(&mut study);
    assert_eq!(texts(&signature(&study, "b")), ["gate.example.test"]);
}

/// A program, the same with another constant, and that with a further one. No string differs.
fn constant_edits() -> [Vec<u8>; 3] {
    let first = Family::new(5).versions[0].compile(&["-O2"]);
    let functions = super::support::sample(&first).features.unpack().functions;
    let own = functions.iter().filter(|function| function.origin.is_own() && function.size > 100);
    let constants = own.filter_map(|function| function.constants.iter().find(|it| (5000..90_000).contains(*it)));
    let edit = |file: &[u8], constant: u64| {
        let (mut file, bytes) = (file.to_vec(), (constant as u32).to_le_bytes());
        let at = memchr::memmem::find(&file, &bytes).unwrap();
        file[at] ^= 0x55;
        file
    };
    let [one, other] = constants.copied().next_array().unwrap();
    let second = edit(&first, one);
    let third = edit(&second, other);
    [first, second, third]
}

#[test]
fn byte_patterns_are_in_every_file_of_the_branch_and_in_no_other() {
    let files = constant_edits();
    let mut study = study(["a", "b", "c"].into_iter().zip(&files).map(|(name, file)| items(name, file)));
    for (parent, child) in [("a", "b"), ("b", "c")] {
        study.apply(Edit::State(Statement::new(parent, child, Claim::Require))).unwrap();
    }
    run(&mut study);
    let with = |given: &[Vec<u8>]| add_byte_patterns(signature(&study, "b"), || given.iter().cloned(), &options()).rule;

    let Err(NoRule::NeedsFiles(search)) = with(&files[1..]) else { panic!("a rule was not tried on the parent") };
    assert_eq!(search.missing.iter().map(|file| &file.id).collect_vec(), ["a"]);
    let rule = with(&files).unwrap();
    let Distinction::Code(Clause { patterns, least }) = &rule.own else { panic!("this rule is made of strings") };
    let count = |file: &Vec<u8>| {
        let fits = |own: &[Option<u8>], bytes: &[u8]| {
            own.iter().zip(bytes).all(|(own, byte)| own.is_none_or(|it| it == *byte))
        };
        patterns.iter().filter(|it| file.windows(it.0.len()).any(|bytes| fits(&it.0, bytes))).count()
    };
    assert_eq!(files.each_ref().map(count), [0, patterns.len(), patterns.len()]);
    assert!(*least >= 1 && rule.family.is_some());
}

#[test]
fn the_command_finds_the_files_again_or_asks_for_them() {
    let folder = Folder::new();
    ["old/a", "old/b", "old/c"].into_iter().zip(constant_edits()).for_each(|(name, file)| folder.write(name, file));
    folder.write("order.csv", "kind,from,to,belief\nrequire,a,b,\nrequire,b,c,\n");
    folder.run("lineage old --priors order.csv --save case.json");
    let export = "export case.json --format yara --branch c";
    let rule = folder.run(export);
    assert!(rule.contains("$code1 = { ") && rule.contains("of ($code*) and "));
    std::fs::rename(folder.0.path().join("old"), folder.0.path().join("new")).unwrap();
    assert!(folder.refusal(export).ends_with("so no rule is written; give --files\n"));
    assert_eq!(folder.run(&format!("{export} --files new")), rule);
    assert!(folder.run("show case.json --apart c --files new --json").contains("\"has_rule\":true"));
}
