//! The source paths that Rust's panics carry. They name the crate of the code that refers to them.

use std::{collections::BTreeSet, sync::LazyLock};

use regex_lite::Regex;
use rustc_hash::FxHashMap;
use stemma_evidence::{Build, Compiler, Component};

use crate::image::{LONGEST_NAME, memory::Memory};

/// The origin of `core`, `alloc` and `std`.
pub const STANDARD: &str = "Rust standard library";

/// A crate's folder in a registry, in the compiler's own dependencies or among vendored ones, or a checkout from git.
static CRATE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?:registry/src/[^/]+|/rust/deps|vendor)/([\w-]+?)(?:-(\d+\.\d+\.\d+[^/]*))?/|git/checkouts/([\w-]+)-[0-9a-f]+/";
    Regex::new(pattern).expect("the pattern is fixed")
});

pub struct Rust {
    /// The address of each `core::panic::Location`, with the library that its file is of, if any.
    pub locations: FxHashMap<u64, Option<String>>,
    /// The same for the address of each path.
    pub paths: FxHashMap<u64, Option<String>>,
    commit: Option<String>,
    crates: BTreeSet<Component>,
}

impl Rust {
    pub fn find(memory: &Memory) -> Option<Self> {
        let mut rust = Self {
            locations: FxHashMap::default(),
            paths: FxHashMap::default(),
            commit: None,
            crates: BTreeSet::new(),
        };
        for &(slot, target) in &memory.pointers {
            let text = memory.counted_text(slot).filter(|text| text.len() < LONGEST_NAME && text.ends_with(b".rs"));
            let Some(path) = text.and_then(|text| str::from_utf8(text).ok()) else { continue };
            let origin = rust.paths.get(&target).cloned().unwrap_or_else(|| rust.classify(&path.replace('\\', "/")));
            rust.paths.insert(target, origin.clone());
            rust.locations.insert(slot, origin);
        }
        rust.paths.values().any(|origin| origin.as_deref() == Some(STANDARD)).then_some(rust)
    }

    fn classify(&mut self, path: &str) -> Option<String> {
        if let Some(commit) = path.strip_prefix("/rustc/").and_then(|rest| rest.get(..9)) {
            self.commit = Some(commit.to_owned());
            return Some(STANDARD.to_owned());
        }
        // The form depends on the release.
        let standard = [
            "library/",
            "src/libcore/",
            "src/libstd/",
            "src/liballoc/",
            "src/libpanic",
            "core/src/",
            "alloc/src/",
            "std/src/",
            "panic_unwind/src/",
        ];
        if standard.iter().any(|start| path.starts_with(start)) || path.contains("/rustlib/src/") {
            return Some(STANDARD.to_owned());
        }
        let found = CRATE.captures(path)?;
        let name = found.get(1).or(found.get(3))?.as_str();
        self.crates.extend(found.get(2).map(|version| Component::new(name, version.as_str())));
        Some(name.to_owned())
    }

    /// The library that a demangled name is of, if it is one that the paths have named.
    pub fn library_of(&self, name: &str) -> Option<&str> {
        let root = name.trim_start_matches(['<', '&']).split("::").next()?;
        let named = self.crates.iter().map(|it| it.name.as_str()).find(|it| it.replace('-', "_") == root);
        named.or(["core", "alloc", "std"].contains(&root).then_some(STANDARD))
    }

    pub fn describe(&self, build: &mut Build) {
        if !build.is_by(Compiler::Rustc) {
            build.toolchain.push(Component::of(
                Compiler::Rustc,
                &self.commit.as_ref().map_or("?".to_owned(), |it| format!("commit {it}")),
            ));
        }
        build.dependencies.extend(self.crates.iter().cloned());
    }
}
