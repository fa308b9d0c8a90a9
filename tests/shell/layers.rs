//! The layers of docs/architecture.md.

use std::{collections::BTreeSet, fs, path::Path};

use petgraph::{algo::toposort, graphmap::DiGraphMap};
use regex_lite::Regex;

/// From the bottom up.
const LAYERS: [&str; 7] = [
    "acyclic behaviour crew job limits packed period text unicode",
    "beliefs sample table",
    "discovery identify lineage network",
    "figure import",
    "analysis with_study",
    "export lessons saved",
    "entry registry workspace",
];

/// The first segment of every path from `crate::` in the code of a file or a folder.
fn imports(path: &Path) -> BTreeSet<String> {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|entry| imports(&entry.unwrap().path())).collect();
    }
    if path.extension().is_none_or(|extension| extension != "rs") {
        return BTreeSet::new();
    }
    let code = Regex::new("//.*").unwrap().replace_all(&fs::read_to_string(path).unwrap(), "").into_owned();
    let first_word =
        |path: &str| path.trim_start().split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap().to_owned();
    let mut found = BTreeSet::new();
    for rest in code.split("crate::").skip(1) {
        let mut depth = 0;
        for (at, character) in rest.char_indices() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            if depth == 1 && matches!(character, '{' | ',') {
                found.insert(first_word(&rest[at + 1..]));
            } else if depth == 0 {
                found.extend((at == 0).then(|| first_word(rest)));
                break;
            }
        }
    }
    found.remove("");
    found
}

fn source(path: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(path)
}

#[test]
fn no_import_runs_upwards_or_in_a_circle() {
    let layer = |module: &str| {
        let found = LAYERS.iter().position(|names| names.split(' ').any(|name| name == module));
        found.unwrap_or_else(|| panic!("{module} is in no layer"))
    };
    let mut edges = Vec::new();
    for path in fs::read_dir(source("")).unwrap().map(|entry| entry.unwrap().path()) {
        let module = path.file_stem().unwrap().to_str().unwrap().to_owned();
        if !["app", "cli", "lib", "worker"].contains(&module.as_str()) {
            edges.extend(imports(&path).into_iter().filter(|used| *used != module).map(|used| (module.clone(), used)));
        }
    }
    assert!(edges.contains(&("saved".to_owned(), "analysis".to_owned())));
    for (module, used) in &edges {
        assert!(layer(used) <= layer(module), "{module} imports {used}");
    }
    let graph: DiGraphMap<&str, ()> = edges.iter().map(|(module, used)| (module.as_str(), used.as_str())).collect();
    assert_eq!(toposort(&graph, None).err().map(|cycle| cycle.node_id()), None);
}

#[test]
fn the_session_knows_no_view() {
    assert_eq!(Vec::from_iter(imports(&source("app/session"))), ["browser", "pool"]);
}
