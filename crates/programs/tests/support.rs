//! The fixtures, and reading them.

use std::{
    io::{Cursor, Read},
    path::{Path, PathBuf},
};

use itertools::Itertools;
use stemma_evidence::{View, behaviour::RuleSet};
use stemma_programs::{Package, Program, read_executable, read_script};

/// A file or a folder of `tests/fixtures/programs`.
pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/programs").join(name)
}

/// Bytes that must be a program.
#[track_caller]
pub fn read(bytes: impl AsRef<[u8]>) -> Program {
    try_read(bytes.as_ref()).expect("this is no program")
}

/// The attributes of a file in one view, with spaces between.
pub fn attributes(bytes: &[u8], view: View) -> String {
    read(bytes).features.views[&view].iter().join(" ")
}

/// A program of any kind, with the built-in rules.
pub fn try_read(bytes: &[u8]) -> Option<Program> {
    let rules = RuleSet::built_in();
    if !bytes.starts_with(b"PK") {
        let script = || read_script(str::from_utf8(bytes).ok()?, bytes, rules).unwrap();
        return read_executable(bytes, rules).unwrap().or_else(script);
    }
    let mut zip = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    let mut entries = Vec::new();
    for index in 0..zip.len() {
        let (mut entry, mut content) = (zip.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut content).unwrap();
        entries.push((String::from_utf8_lossy(entry.name_raw()).into_owned(), content));
    }
    let mut package = Package::of(&entries.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>())?;
    entries.iter().for_each(|(name, content)| package.add(name, content));
    Some(package.finish(bytes, rules).unwrap())
}
