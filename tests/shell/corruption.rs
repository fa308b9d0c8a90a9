//! Every kind of input, cut and corrupted: each is read or refused with a cause, and what is read can be used.

use std::{fs, path::Path, process::Command};

use proptest::{
    prelude::*,
    sample::Index,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};
use serde_json::Value;
use stemma::{
    analysis::{Analysis, Area, Disclosure, discover::Discover, identify::Identify, lineage::Infer},
    crew::Crew,
    export::{Choice, Export, Focus, Format},
    job::{Context, Job},
    saved,
    workspace::{Destination, Workspace},
};

use super::{
    archives::{gzip, zip},
    command::{Folder, fixture},
    common::{corpus, items, options},
    workspace::drop,
};

/// STEMMA_CASES multiplies the number of cases, for a longer search.
fn runner(cases: u32) -> TestRunner {
    let factor = std::env::var("STEMMA_CASES").map_or(1, |factor| factor.parse().unwrap());
    let config = Config { cases: cases * factor, failure_persistence: None, max_shrink_iters: 30, ..Config::default() };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
}

fn files_in(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let read = |path: &Path| {
        if path.is_dir() { files_in(path) } else { vec![(path.display().to_string(), fs::read(path).unwrap())] }
    };
    paths.iter().flat_map(|path| read(path)).collect()
}

fn corrupt(files: Vec<(String, Vec<u8>)>, cases: u32, mut workspace: impl FnMut() -> Workspace) {
    let damage = prop::collection::vec((0..5u8, any::<Index>(), any::<u8>()), 1..5);
    for (name, original) in files {
        let start = workspace();
        let outcome = runner(cases).run(&damage, |steps| {
            let mut bytes = original.clone();
            for (kind, place, byte) in steps {
                let at = place.index(bytes.len().max(1)).min(bytes.len());
                let end = bytes.len().min(at + usize::from(byte % 32) + 1);
                match kind {
                    0 => bytes.truncate(at),
                    1 => std::mem::drop(bytes.drain(at..end)),
                    2 => bytes.insert(at, b"\",\n<{[9-.e"[usize::from(byte % 10)]),
                    // Headers decide the most, so some damage goes there.
                    3 => bytes.iter_mut().skip(at % 600).take(2).for_each(|old| *old = byte),
                    _ => bytes.iter_mut().skip(at).take(1).for_each(|old| *old = byte),
                }
            }
            let read = items("damaged", &bytes);
            prop_assert!(
                read.iter().all(|item| item.content.as_ref().err().is_none_or(|error| error.to_string().len() > 10))
            );
            let mut workspace = start.clone();
            workspace.receive(read, Destination::Page(None));
            let written = String::from_utf8(saved::write(workspace.analysis())).unwrap();
            prop_assert_eq!(
                saved::read(written.as_bytes()).err(),
                None,
                "what was taken in cannot be saved and opened"
            );
            Ok(())
        });
        assert!(outcome.is_ok(), "{name}: {outcome:?}");
    }
}

#[test]
fn the_projects_own_inputs() {
    let mut files = files_in(&fixture(""));
    let table = fs::read(fixture("inputs/garden.csv")).unwrap();
    files.extend([("gzip".to_owned(), gzip(&table)), ("zip".to_owned(), zip(&[("a.csv", &table)]))]);
    let folder = Folder::new();
    folder.write("a.c", "int puts(const char *); int main(int count) { while (count--) puts(\"a short program\"); }");
    assert!(Command::new("cc").args(["-w", "a.c", "-o", "a"]).current_dir(&folder.0).status().unwrap().success());
    files.push(("executable".to_owned(), fs::read(folder.0.path().join("a")).unwrap()));
    corrupt(files, 120, || {
        let mut workspace = Workspace::default();
        for names in [["garden.csv", "garden.bif"], ["versions.jsonl", "dates.csv"], ["library.jsonl", "tasks.csv"]] {
            drop(&mut workspace, None, &names);
        }
        workspace
    });
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn real_reports_traces_and_binaries() {
    let root = corpus("");
    let mut files =
        ["reports", "traces", "discovery/network-formats"].map(|folder| files_in(&root.join(folder))).concat();
    for (name, _) in files_in(&root.join("lineage/other-formats")) {
        files.push((name.clone(), Command::new("xz").args(["-dc", &name]).output().unwrap().stdout));
    }
    corrupt(files, 15, Workspace::default);
}

fn pointers(value: &Value, here: String, found: &mut Vec<String>) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, field)| {
            pointers(field, format!("{here}/{}", key.replace('~', "~0").replace('/', "~1")), found)
        }),
        // The first and last of a list stand for the rest, so that long lists do not take all the cases.
        Value::Array(list) if !list.is_empty() => {
            [0, list.len() - 1].iter().for_each(|&index| pointers(&list[index], format!("{here}/{index}"), found))
        }
        _ => {}
    }
    found.push(here);
}

fn use_in_every_way(analysis: &Analysis) {
    let context = Context::new(Crew::alone());
    let last = analysis.lineage.result.as_ref().and_then(|result| result.files.last());
    let focus = Focus { choice: last.map(|file| Choice::Version(file.id.clone())), ..Focus::default() };
    for format in Format::ALL {
        for area in format.areas() {
            let disclosure = Disclosure { names: false, evidence: true, values: false, notes: true };
            Export {
                analysis: analysis.clone(),
                format,
                areas: vec![*area],
                disclosure,
                focus: focus.clone(),
                now: options().now,
            }
            .finish(&context)
            .ok();
        }
    }
    for area in analysis.areas().into_iter().filter(|_| !analysis.read_only) {
        match area {
            Area::Discover => std::mem::drop(Discover::new(&analysis.discover).finish(&context)),
            Area::Lineage => std::mem::drop(Infer::new(&analysis.lineage, false).finish(&context)),
            Area::Identify => std::mem::drop(Identify::new(&analysis.identify).finish(&context)),
            Area::Network => {
                std::mem::drop(analysis.network.network().map(|network| network.query(&analysis.network.evidence)))
            }
        }
    }
}

/// Damage that leaves the JSON well formed reaches the code behind the parser.
#[test]
fn a_saved_analysis_with_a_wrong_value_is_refused_or_usable() {
    let rewritten = |(name, bytes): (String, Vec<u8>)| {
        (format!("{name}, saved again"), saved::write(&saved::read(&bytes).unwrap().unwrap()))
    };
    let files = || files_in(&fixture("saved")).into_iter();
    for (name, bytes) in files().chain(files().map(rewritten)) {
        let original: Value = serde_json::from_slice(&bytes).unwrap();
        let mut places = Vec::new();
        pointers(&original, String::new(), &mut places);
        places.dedup();
        let opened = std::cell::Cell::new(0);
        let outcome = runner(250).run(&(prop::sample::select(places), 0..4usize), |(place, choice)| {
            let mut damaged = original.clone();
            let Some(value) = damaged.pointer_mut(&place) else { return Ok(()) };
            match value {
                Value::Array(list) if choice < 2 => list.truncate(list.len().saturating_sub(1) * choice),
                Value::Array(list) => list.extend(list.last().cloned()),
                Value::Number(_) => *value = serde_json::json!([0, 77, -1, 1e300])[choice].clone(),
                Value::String(_) => *value = ["", "é", "rain", "v1"][choice].into(),
                Value::Bool(flag) => *flag = !*flag,
                _ => *value = Value::Null,
            }
            if let Ok(Some(analysis)) = saved::read(damaged.to_string().as_bytes()) {
                opened.update(|count| count + 1);
                use_in_every_way(&analysis);
            }
            Ok(())
        });
        assert!(outcome.is_ok() && opened.get() > 10, "{name}: {outcome:?}");
    }
}
