//! Compiled Python, against its source and across the versions that compile it.

use std::{collections::BTreeSet, fs};

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use stemma_evidence::{
    Mark, View,
    behaviour::RuleSet,
    platform::{Format, Platform},
};
use stemma_programs::{Package, Program, listing, python, read_executable};

use crate::support::{fixture, read};

const MINORS: [u8; 8] = [7, 8, 9, 10, 11, 12, 13, 14];

fn compiled(minor: u8) -> Vec<u8> {
    fs::read(fixture(&format!("python/courier-3.{minor}.pyc"))).unwrap()
}

fn names(program: &Program) -> Vec<String> {
    program.features.functions.iter().map(|function| function.title()).collect()
}

#[test]
fn compiled_code_has_the_strings_names_and_behaviours_of_its_source() {
    let source = read(fs::read(fixture("python/courier.py")).unwrap());
    let rules = |program: &Program| program.observed.behaviours.iter().map(|it| it.rule.clone()).collect_vec();
    assert!(rules(&source).contains(&"run PowerShell".to_owned()));
    for minor in MINORS {
        let program = read(compiled(minor));
        assert_eq!((program.format, program.build.platform), (Format::Pyc, Platform::Python));
        assert_eq!(program.build.toolchain[0].version, format!("3.{minor}"));
        assert_eq!(rules(&program), rules(&source), "3.{minor}");
        assert_eq!(program.observed.digest, source.observed.digest, "3.{minor}");
        let missing = |view| &source.features.views[&view] - &program.features.views[&view];
        assert_eq!(missing(View::Strings), BTreeSet::new(), "3.{minor}");
        // Annotations are left out.
        assert_eq!(missing(View::Names), ["name:str".to_owned()].into(), "3.{minor}");
    }
}

#[test]
fn every_version_gives_one_source_the_same_code() {
    let sources = MINORS.map(|minor| python::source(&compiled(minor)).unwrap());
    assert!(sources[0].contains("\nbody = json.dumps({\"owner\": self.owner, \"notes\": self.notes[:-1]}).encode()\n"));
    for (minor, source) in MINORS.iter().zip(&sources) {
        assert_eq!(source, &sources[0], "3.{minor}");
    }
}

#[test]
fn a_behaviour_is_placed_at_its_function_and_its_true_line() {
    for minor in MINORS {
        let program = read(compiled(minor));
        let behaviour = program.observed.behaviours.iter().find(|it| it.rule == "run PowerShell").unwrap();
        assert!(behaviour.sites[0].clues.iter().all(|clue| clue.starts_with("line 40: ")), "{behaviour:?}");
    }
}

#[test]
fn functions_have_names_callees_and_listings() {
    let bytes = compiled(13);
    let program = read(&bytes);
    let expected = "<module> Courier.__init__ Courier.size Courier.add Courier.send describe main";
    assert_eq!(names(&program).join(" "), expected);
    let main = program.features.functions.last().unwrap();
    let callees = main.callees.iter().map(|&address| program.features.function_at(address).unwrap().title());
    assert_eq!(callees.collect_vec(), ["Courier.__init__", "Courier.add", "Courier.send", "describe"]);
    let lines = listing::function(&bytes, main.address).unwrap();
    let texts = lines.iter().map(|line| &*line.text).collect_vec();
    assert_eq!(texts[1..4], ["load_global Courier", "load_global os", "load_attr environ"]);
    assert!(texts.contains(&"load_const \"COURIER_OWNER\"") && texts.contains(&"compare_op <"));
}

#[test]
fn a_zip_of_modules_is_one_program_only_if_it_has_a_main() {
    assert!(Package::of(&["one.pyc", "other.pyc"]).is_none());
    let paths = [python::MAIN, "post/courier.pyc"];
    let mut package = Package::of(&paths).unwrap();
    paths.iter().for_each(|path| package.add(path, &compiled(12)));
    let program = package.finish(b"", RuleSet::built_in()).unwrap();
    assert_eq!(program.format, Format::PythonModules);
    assert_eq!(names(&program)[6..9], ["main", "post.courier.<module>", "post.courier.Courier.__init__"]);
}

#[test]
fn a_file_that_is_cut_short_keeps_its_first_functions() {
    let bytes = compiled(11);
    let program = read(&bytes[..bytes.len() / 2]);
    assert_eq!(program.marks, [Mark::CutShort]);
    assert!(names(&program).contains(&"__init__".to_owned()));
}

#[test]
fn other_versions_are_refused_by_name() {
    let mut bytes = compiled(8);
    bytes[..2].copy_from_slice(&3379_u16.to_le_bytes());
    let error = read_executable(&bytes, RuleSet::built_in()).unwrap_err();
    assert_eq!(error.to_string(), "Stemma does not read code compiled by a Python 3 before 3.7");
}

#[test]
fn damage_causes_no_panic() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for bytes in MINORS.map(compiled).iter().cycle().take(2000) {
        let mut bytes = bytes.clone();
        for _ in 0..4 {
            let at = random.random_range(16..bytes.len());
            bytes[at] = random.random();
        }
        _ = python::source(&bytes);
    }
}
