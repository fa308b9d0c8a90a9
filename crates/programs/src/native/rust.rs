//! What a Rust program says of itself. Its panics carry source paths, which name the crate of the code that has them.

mod calls;
mod main_crate;

use std::{collections::BTreeSet, sync::LazyLock};

use itertools::Itertools;
use regex_lite::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use stemma_evidence::{Build, Compiler, Component, Function, Reason, vocabulary::value_of};

pub use self::calls::api_name;
use self::{calls::WRITE_TO_ANY, main_crate::MainCrate};
use super::{
    code::{Referent, Routine},
    source_calls::SourceCalls,
};
use crate::image::{LONGEST_NAME, memory::Memory};

/// The origin of `core`, `alloc` and `std`.
pub const STANDARD: &str = "Rust standard library";

/// The starts of the paths of its files, which depend on the release.
const STANDARD_FOLDERS: &str = "/rustc/ library/core/ library/alloc/ library/std/ library/panic library/proc_macro/ \
    library/backtrace/ library/stdarch/ src/libcore/ src/libstd/ src/liballoc/ src/libpanic";
/// Some releases write these. A member of a workspace may have such a path too.
const BARE_FOLDERS: &str = "core/src/ alloc/src/ std/src/ panic_unwind/src/";
/// A program of those releases has one of these.
const BARE_FILES: [&str; 2] = ["core/src/panicking.rs", "std/src/panicking.rs"];
/// The crates that it is built with, whose code lies among its own.
const STANDARD_DEPENDENCIES: [&str; 6] = ["addr2line", "gimli", "hashbrown", "miniz_oxide", "object", "rustc-demangle"];

/// What code imports to copy, allocate, lock, unwind and drop, though its author calls none of it.
const IMPLICIT_IMPORTS: &str = "memcpy memmove memset memcmp bcmp strlen malloc calloc realloc free posix_memalign abort \
    close closedir munmap syscall __errno_location __tls_get_addr _unwind_resume pthread_detach freeaddrinfo heapalloc \
    heaprealloc heapfree getprocessheap closehandle closesocket findclose getlasterror wakebyaddresssingle \
    wakebyaddressall waitonaddress acquiresrwlockexclusive releasesrwlockexclusive";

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
    main_crate: Option<MainCrate>,
    commit: Option<String>,
    crates: BTreeSet<Component>,
    /// The name of each crate, by its spelling in code.
    identifiers: FxHashMap<String, String>,
}

impl Rust {
    pub fn find(memory: &Memory, routines: &[Routine]) -> Option<Self> {
        let mut rust = Self {
            locations: FxHashMap::default(),
            paths: FxHashMap::default(),
            main_crate: None,
            commit: None,
            crates: BTreeSet::new(),
            identifiers: FxHashMap::default(),
        };
        let files = memory.pointers.iter().filter_map(|&(slot, target)| {
            let text = memory.counted_text(slot).filter(|text| text.len() < LONGEST_NAME && text.ends_with(b".rs"))?;
            Some((slot, target, str::from_utf8(text).ok()?.replace('\\', "/")))
        });
        let files: Vec<_> = files.collect();
        let has_bare_paths = files.iter().any(|(.., path)| BARE_FILES.contains(&path.as_str()));
        for (slot, target, path) in files {
            let origin = rust.paths.get(&target).cloned().unwrap_or_else(|| rust.classify(&path, has_bare_paths));
            rust.paths.insert(target, origin.clone());
            rust.locations.insert(slot, origin);
        }
        let is_rust = rust.paths.values().any(|origin| origin.as_deref() == Some(STANDARD));
        is_rust.then(|| Self { main_crate: MainCrate::find(memory, routines), ..rust })
    }

    /// The library that a file is of, unless it is the program's. Notes the crate or the compiler that its path names.
    fn classify(&mut self, path: &str, has_bare_paths: bool) -> Option<String> {
        if let Some(commit) = path.strip_prefix("/rustc/").and_then(|rest| rest.get(..9)) {
            self.commit = Some(commit.to_owned());
        }
        let is_in = |folders: &str| folders.split(' ').any(|folder| path.starts_with(folder));
        if is_in(STANDARD_FOLDERS) || (has_bare_paths && is_in(BARE_FOLDERS)) || path.contains("/rustlib/src/") {
            return Some(STANDARD.to_owned());
        }
        let found = CRATE.captures(path)?;
        let name = found.get(1).or(found.get(3))?.as_str();
        self.crates.extend(found.get(2).map(|version| Component::new(name, version.as_str())));
        self.identifiers.insert(name.replace('-', "_"), name.to_owned());
        Some(name.to_owned())
    }

    /// The library that a demangled name is of, if it is one that the paths have named.
    pub fn library_of(&self, name: &str) -> Option<&str> {
        let root = crate_of(name)?;
        let named = self.identifiers.get(root).map(String::as_str);
        named.or(["core", "alloc", "std"].contains(&root).then_some(STANDARD))
    }

    /// Whether the function with an index may be in the program's crate, by where it lies.
    pub fn may_be_own(&self, index: usize) -> bool {
        self.main_crate.as_ref().is_none_or(|main_crate| index < main_crate.end && index != main_crate.launcher)
    }

    /// The functions that are in the crate of `main`, with how that is known. Its objects also hold the instances of
    /// other crates' generic functions, so one without a name counts only if it calls an API.
    pub fn own_functions(&self, routines: &[Routine], functions: &[Function]) -> Vec<(usize, Reason)> {
        let Some(MainCrate { main, end, .. }) = self.main_crate else { return Vec::new() };
        let crate_at = |index: usize| crate_of(functions[index].name.as_deref()?);
        if functions[main].name.as_deref().is_some_and(|name| self.library_of(name).is_some()) {
            return Vec::new();
        }
        if let Some(own) = crate_at(main) {
            return (0..functions.len()).filter(|&it| crate_at(it) == Some(own)).map(|it| (it, Reason::Name)).collect();
        }
        let apis = calls::apis(routines, functions, &(0..functions.len()).map(|index| index >= end).collect_vec());
        let from_outside = routines[end..].iter().flat_map(|routine| &routine.targets);
        let from_outside: FxHashSet<u64> = from_outside.copied().collect();
        let calls_api = |index: usize| {
            // `write_all` is generic, and leads to nothing else.
            let mut standard = routines[index].targets.iter().filter_map(|to| apis.get(to));
            let mut imports = functions[index].apis().map(|import| value_of(import));
            standard.any(|api| *api != WRITE_TO_ANY) || imports.any(|name| !IMPLICIT_IMPORTS.split(' ').contains(&name))
        };
        let callers = (0..end).filter(|&index| {
            self.may_be_own(index) && !from_outside.contains(&routines[index].address) && calls_api(index)
        });
        callers.chain([main]).map(|index| (index, Reason::Neighbours)).collect()
    }

    /// The calls that the program and its dependencies make to the standard library's APIs.
    pub fn calls(&self, routines: &[Routine], functions: &[Function]) -> SourceCalls {
        let is_standard = |function: &Function| {
            function.origin.library.as_deref().is_some_and(|it| it == STANDARD || STANDARD_DEPENDENCIES.contains(&it))
        };
        let standard = functions.iter().map(is_standard).collect_vec();
        let mut apis = calls::apis(routines, functions, &standard);
        // Once its lock is inlined, a write to the standard output looks like any other.
        if self.main_crate.is_some_and(|main_crate| main_crate.is_merged) {
            apis.retain(|_, api| *api != WRITE_TO_ANY);
        }
        let callers = routines.iter().zip(standard).filter(|(_, is_standard)| !is_standard);
        let sites = callers.flat_map(|(routine, _)| routine.references()).filter_map(|reference| match reference.to {
            Referent::Callee(callee) => Some((reference.at, *apis.get(&callee)?)),
            _ => None,
        });
        let mut calls = SourceCalls::default();
        sites.sorted_unstable().for_each(|(site, api)| calls.add_inlined(site, api.to_owned()));
        calls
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

/// The first element of a demangled path.
fn crate_of(name: &str) -> Option<&str> {
    Some(name.trim_start_matches(['<', '&']).split_once("::")?.0)
}
