//! What sets a branch apart. `tests/readers/test_rules.py` tries the rules with YARA.

use itertools::Itertools;
use stemma::{
    analysis::{
        Study,
        lineage::{Distinguish, Edit, LineageStudy, Scope, Signature},
    },
    beliefs::{Claim, Statement},
    sample::View,
};

use super::{
    common::{context, items},
    support::{STUB, portable_executable, program, run, study},
};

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

fn texts(signature: &Signature) -> Vec<&str> {
    signature.rule.iter().take(1).flat_map(|clause| &clause.patterns).map(|it| it.text.as_str()).sorted().collect()
}

#[test]
fn a_rule_has_no_string_that_lies_within_an_outsiders_or_is_a_librarys() {
    let own = ["Beacon interval", "Upload finished", "Wiping the disk", "Screen capture", "zlib inflate"];
    let mut study = case([&[], &own, &["no SCREEN CAPTURE today"]]);
    study.apply(Edit::Mark("string:zlib inflate".into(), Some(true))).unwrap();
    let branch = signature(&study, "b");
    assert_eq!(texts(&branch), ["Beacon interval", "Upload finished", "Wiping the disk"]);
    assert_eq!((branch.rule.len(), branch.rule[0].least), (2, 3));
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
    assert!(branch.rule[1].least >= 3 && !branch.rule[1].patterns.contains(&branch.rule[0].patterns[0]));
    assert_eq!(signature(&study, "c").rule, []);
    assert!(signature(&study, "a").is_family && !signature(&study, "a").rule.is_empty());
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
