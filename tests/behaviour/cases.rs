//! Every built-in rule has a case in `tests/fixtures/behaviours` that fires it, and a near miss that does not.
//!
//! A case is `+` or `-`, `code` or `run`, a system, and items between ` | `. An item is an instruction or a call with
//! ` & ` between its facts, an `event` of a summary, or the start of a `block`, `function`, `thread` or `process`.

use std::{collections::BTreeSet, fs, path::Path};

use itertools::Itertools;
use stemma::{
    behaviour::{Call, Fact, Field, FileFormat, Os, RuleFile, RuleSet, Run, Scan, Source, Target, attack, roles},
    identify::PAPER_TASKS,
    sample::{Observed, vocabulary},
};

fn texts(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    entries.map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap()).collect()
}

fn number(text: &str) -> u64 {
    let size = text.trim_start_matches('-');
    let size = size.strip_prefix("0x").map_or_else(|| size.parse(), |hex| u64::from_str_radix(hex, 16)).unwrap();
    if text.starts_with('-') { size.wrapping_neg() } else { size }
}

fn facts(item: &str) -> impl Iterator<Item = (&str, &str)> {
    item.split(" & ").map(|fact| fact.split_once(": ").unwrap_or_else(|| panic!("no fact: {fact}")))
}

fn in_code(rules: &RuleSet, os: &str, items: &[&str]) -> Observed {
    let format = Some(if os == "linux" { FileFormat::Elf } else { FileFormat::Pe });
    let mut scan = Scan::new(rules, Source::X86, Target { os: Os::named(os), arch: None, format });
    for (item, address) in items.iter().chain(&["function"]).zip(0x1000..) {
        scan.at(address);
        if matches!(*item, "block" | "function") {
            scan.end_block();
            (*item == "function").then(|| scan.end_unit());
            continue;
        }
        for (key, value) in facts(item) {
            let bytes = hex::decode(value.replace(' ', "")).unwrap_or_default();
            let fact = match key {
                "string" => Fact::String(value),
                "command" => Fact::Command(value),
                "number" => Fact::Number(Some(1), number(value)),
                "offset" => Fact::Offset(Some(1), number(value) as i64),
                "bytes" => Fact::Bytes(&bytes),
                _ => Fact::Name(Field::named(key).unwrap(), value),
            };
            scan.add_to_file(fact, || false);
            if !matches!(key, "import" | "export" | "section") {
                scan.add(fact);
            }
        }
        scan.end_step();
    }
    scan.finish(&[])
}

fn in_run(rules: &RuleSet, os: &str, items: &[&str]) -> Observed {
    let mut run = Run::new(rules, Target::on(Os::named(os)));
    for process in items.split(|item| *item == "process") {
        let mut threads = Vec::new();
        for thread in process.split(|item| *item == "thread") {
            let mut calls = Vec::new();
            for item in thread {
                let mut call = Call::default();
                for (key, value) in
                    if item.starts_with("event") { vec![item.split_once(": ").unwrap()] } else { facts(item).collect() }
                {
                    match key {
                        "api" => call.api = value.into(),
                        "string" => call.texts.push(value.into()),
                        "number" => call.numbers.push(("".into(), number(value))),
                        "argument" => {
                            call.numbers.extend(value.split_once('=').map(|(name, it)| (name.into(), number(it))))
                        }
                        _ => {
                            let (kind, value) = vocabulary::parse(if key == "event" { value } else { item }).unwrap();
                            run.event(kind, value.trim());
                        }
                    }
                }
                calls.push(call);
            }
            threads.push(calls);
        }
        run.calls(threads);
    }
    run.finish(&[])
}

/// The names of the rules that match a case without its sign.
pub fn matched(rules: &RuleSet, case: &str) -> Vec<String> {
    let items = case.split(" | ").collect_vec();
    let observed = match items[0].split_once(' ') {
        Some(("code", os)) => in_code(rules, os, &items[1..]),
        Some(("run", os)) => in_run(rules, os, &items[1..]),
        _ => panic!("no case: {case}"),
    };
    observed.behaviours.into_iter().map(|behaviour| behaviour.rule).collect()
}

#[test]
fn every_rule_fires_on_its_cases_and_not_on_its_near_misses() {
    let files =
        texts("crates/evidence/src/behaviour/rules").iter().map(|text| RuleFile::new(text).unwrap()).collect_vec();
    assert!(files.iter().flat_map(|file| &file.names).all_unique());
    let (rules, mut faults, mut covered) = (RuleSet::new(&files), Vec::new(), BTreeSet::new());
    let texts = texts("tests/fixtures/behaviours");
    let mut name = "";
    for line in texts.iter().flat_map(|text| text.lines()).filter(|line| !line.is_empty() && !line.starts_with("//")) {
        match line.split_at(2) {
            ("# ", heading) => name = heading,
            (sign, case) => {
                covered.insert((name, sign));
                let fires = matched(&rules, case).iter().any(|rule| rule == name);
                faults.extend((fires != (sign == "+ ")).then(|| format!("{name}: {line}")));
            }
        }
    }
    for (name, ..) in rules.behaviours() {
        let lacking = ["+ ", "- "].into_iter().filter(|sign| !covered.remove(&(name, *sign)));
        faults.extend(lacking.map(|sign| format!("{name} has no {sign}case")));
    }
    faults.extend(covered.iter().map(|(name, _)| format!("{name} is no rule")));
    let skipped = Scan::new(&rules, Source::X86, Target::default()).finish(&[]).skipped;
    faults.extend(skipped.iter().filter(|it| !it.cause.starts_with("has no scope")).map(|it| format!("{it:?}")));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_built_in_rules_are_all_the_files_and_cover_the_papers_tasks() {
    let files =
        texts("crates/evidence/src/behaviour/rules").iter().map(|text| RuleFile::new(text).unwrap()).collect_vec();
    let (on_disk, built_in) = (RuleSet::new(&files), RuleSet::built_in().behaviours().sorted().collect_vec());
    assert_eq!(on_disk.behaviours().sorted().collect_vec(), built_in);
    assert!(built_in.len() >= 150);
    let tasks: BTreeSet<&str> = built_in.iter().flat_map(|(.., tasks)| *tasks).map(String::as_str).collect();
    assert_eq!(tasks, PAPER_TASKS.iter().map(|(task, _)| *task).collect());
    for id in built_in.iter().flat_map(|(_, techniques, _)| *techniques) {
        assert!(attack::name(id).is_some(), "{id}");
    }
    for name in roles::named_behaviours() {
        assert!(built_in.iter().any(|(rule, ..)| *rule == name), "{name}");
    }
}
