//! The changes to tools, runtimes and libraries, folded into a line each.

use std::{cmp::Reverse, collections::BTreeMap};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::{
    sample::{Build, Component, Features, IMPORT_TABLE},
    text::{counted, few},
};

/// How much of one library changed.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub functions: usize,
    pub strings: usize,
}

/// How many of the libraries whose version is the same, or is not known, a line names.
const MOST_NAMED: usize = 4;

/// What changed in tools and libraries.
pub(super) struct Lines {
    pub all: Vec<String>,
    /// The changes of version among those, without their counts.
    pub upgrades: Vec<String>,
}

/// Tools first, then dependencies, then all other libraries. A line holds the counts of the library that goes by its
/// name.
pub(super) fn lines(builds: Option<(&Build, &Build)>, tallies: FxHashMap<&str, Tally>) -> Lines {
    // The names of imports are listed as imports.
    let mut tallies: BTreeMap<_, _> = tallies.into_iter().filter(|(name, _)| *name != IMPORT_TABLE).collect();
    let (mut lines, mut upgrades) = (Vec::new(), Vec::new());
    // The tools for another platform are others, and no upgrade.
    for (parent, child) in builds.into_iter().filter(|(parent, child)| parent.platform == child.platform) {
        for (before, after) in [(&parent.toolchain, &child.toolchain), (&parent.dependencies, &child.dependencies)] {
            for name in before.iter().chain(after).map(|it| &it.name).unique() {
                let [was, is] = [before, after].map(|all| versions(all, name));
                let words = match (was, is) {
                    (Some(was), Some(is)) if was != is => format!("{name} {was} to {is}"),
                    (None, Some(is)) => format!("{name} {is} added"),
                    (Some(was), None) => format!("{name} {was} removed"),
                    _ => continue,
                };
                let is_of = |origin: &&str| {
                    origin.strip_prefix(name).is_some_and(|rest| matches!(rest.as_bytes(), [] | [b' ', ..]))
                };
                let origin = tallies.keys().copied().find(is_of);
                upgrades.push(words.clone());
                lines.push(words + &origin.and_then(|it| tallies.remove(it)).map(Tally::words).unwrap_or_default());
            }
        }
    }
    let sum = |one: Tally, other: Tally| Tally {
        functions: one.functions + other.functions,
        strings: one.strings + other.strings,
    };
    let names =
        tallies.iter().sorted_by_key(|(_, it)| Reverse((it.functions, it.strings))).map(|(name, _)| (*name).to_owned());
    let names = few(names.collect(), MOST_NAMED);
    lines.extend(tallies.into_values().reduce(sum).map(|all| format!("Other library code{}: {names}", all.words())));
    Lines { all: lines, upgrades }
}

fn versions(components: &[Component], name: &str) -> Option<String> {
    let mut found = components.iter().filter(|it| it.name == name).map(|it| &it.version).peekable();
    found.peek().is_some().then(|| found.join(", "))
}

impl Tally {
    fn words(self) -> String {
        let counts = [(self.functions, "function", "functions"), (self.strings, "string", "strings")];
        let counts = counts.into_iter().filter(|it| it.0 > 0).map(|(count, one, many)| counted(count, one, many));
        format!(" ({})", { counts }.join(", "))
    }
}

/// What two files state differently of themselves.
pub(super) fn restated((parent, child): (&Build, &Build)) -> Vec<String> {
    let platforms = [parent, child].map(|build| build.platform.to_string());
    let [before, after] = [(parent, &platforms[0]), (child, &platforms[1])].map(|(build, platform)| {
        let names = [
            ("Platform", Some(platform)),
            ("Stated version", build.version.as_ref()),
            ("Module", build.module.as_ref()),
            ("PDB path", build.pdb_path.as_ref()),
        ];
        let names = names.into_iter().filter_map(|(title, value)| Some((title.to_owned(), value?.as_str())));
        names.chain(build.resource.iter().map(|(key, value)| (format!("Resource {key}"), &**value))).collect_vec()
    });
    let line = |title: &String| {
        let [was, is] = [&before, &after].map(|all| all.iter().find(|it| it.0 == *title).map_or("none", |it| it.1));
        (was != is).then(|| format!("{title}: {was} → {is}"))
    };
    after.iter().chain(&before).map(|(title, _)| title).unique().filter_map(line).collect()
}

/// The imports that only the functions of libraries call, each with one of those libraries.
pub(super) fn imports<'a>(sides: [&'a Features; 2], origins: &FxHashMap<&'a str, &'a str>) -> Vec<(&'a str, &'a str)> {
    let calls = sides.into_iter().flat_map(|side| &side.functions).flat_map(|function| {
        let origin = origins.get(function.attribute.as_str()).copied();
        function.apis().map(move |api| (api.as_str(), origin))
    });
    let callers = calls.into_grouping_map().reduce(|origin, _, next| origin.and(next));
    callers.into_iter().filter_map(|(api, origin)| Some((api, origin?))).collect()
}
