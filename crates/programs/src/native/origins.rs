//! Tells a native program's own functions and strings from those of its runtime and libraries.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use stemma_evidence::{Features, Function, IMPORT_TABLE, vocabulary::value_of};

use super::{
    code::Routine,
    fingerprints::{Runtimes, is_distinct_string},
    go::{self, Go},
    rust::{self, Rust},
    strings::Strings,
};
use crate::image::Image;

/// The origin of what compilers add to every dynamically linked ELF file. It is too little to be fingerprinted.
pub const START_UP: &str = "C start-up code";
/// Only that code uses these.
const START_UP_IMPORTS: [&str; 6] = [
    "import:__libc_start_main",
    "import:__uclibc_main",
    "import:__gmon_start__",
    "import:__cxa_finalize",
    "import:_itm_registertmclonetable",
    "import:_itm_deregistertmclonetable",
];
/// No longer stretch of unknown functions counts as part of the runtime around it.
const LONGEST_GAP: usize = 24;
/// The runtime calls `main` within this many calls of the entry point.
const START_UP_DEPTH: usize = 2;
/// In Go and Rust, a function is taken for the program's own no further than this from others that are.
const OWN_REACH: usize = 6;
/// The lines of one Go literal lie no further apart than this.
const LINE_GAP: u64 = 3;

/// What is known of where a function comes from.
#[derive(Clone, Copy, PartialEq)]
enum Origin<'a> {
    Unknown,
    Own,
    Library(&'a str),
}

pub struct Program<'a> {
    pub image: &'a Image<'a>,
    pub routines: &'a [Routine],
    pub strings: &'a Strings,
    pub go: Option<&'a Go>,
    pub rust: Option<&'a Rust>,
}

impl Program<'_> {
    pub fn describe(&self, features: &mut Features) {
        let runtimes = Runtimes::of(self.image.container.name(), features);
        let functions = &features.functions;
        let modules =
            self.go.iter().flat_map(|go| go.functions.iter().map(|(_, name)| (name, go.origin(name)))).collect_vec();
        let by_name: FxHashMap<&str, Origin> = (modules.iter())
            .map(|(name, module)| (name.as_str(), module.as_deref().map_or(Origin::Own, Origin::Library)))
            .collect();
        let direct = functions.iter().zip(self.routines).map(|(function, routine)| {
            let named = function.name.as_deref().and_then(|name| by_name.get(name).copied());
            let told = named.or_else(|| by_panics(self.rust?, function, routine));
            let starts_up =
                || START_UP_IMPORTS.iter().any(|import| function.uses.contains(*import)).then_some(START_UP);
            told.or_else(|| runtimes.of_function(function).or_else(starts_up).map(Origin::Library))
                .unwrap_or(Origin::Unknown)
        });
        let mut origins = direct.collect_vec();
        self.extend_runtimes(&mut origins, functions, &runtimes);
        let mut known = match self.rust {
            Some(rust) => self.rust_strings(rust, functions, &origins, &runtimes),
            None => self.strings(functions, &origins, &runtimes, &by_name),
        };
        if self.go.is_some() || self.rust.is_some() {
            for (function, origin) in functions.iter().zip(&mut origins).filter(|(_, it)| **it == Origin::Unknown) {
                let has_own_text = function.strings().any(|string| known.get(&**string) == Some(&Origin::Own));
                *origin = if has_own_text && self.rust.is_some() { Origin::Own } else { *origin };
            }
            self.follow_neighbours(&mut origins);
        }
        known.extend(by_attribute(functions.iter().map(|it| &it.attribute).zip(origins), true));

        let imported = features.imported();
        known
            .iter_mut()
            .filter(|(it, _)| imported.contains(value_of(it)))
            .for_each(|(_, it)| *it = Origin::Library(IMPORT_TABLE));
        let libraries = known.into_iter().filter_map(|(attribute, origin)| match origin {
            Origin::Library(name) => Some((name, attribute.to_owned())),
            _ => None,
        });
        let libraries = libraries.into_grouping_map().collect::<BTreeSet<_>>();
        features.origins = libraries.into_iter().map(|(name, attributes)| (name.to_owned(), attributes)).collect();
    }

    /// A string is the program's own if one of its own functions uses it. Linkers keep the data of one object file
    /// together, so one that no code refers to goes with the last.
    fn strings<'a>(
        &'a self,
        functions: &'a [Function],
        origins: &[Origin<'a>],
        runtimes: &Runtimes,
        by_name: &FxHashMap<&str, Origin<'a>>,
    ) -> FxHashMap<&'a str, Origin<'a>> {
        let used = by_attribute(uses(functions, origins), true);
        let (mut last, mut end) = (Origin::Own, 0);
        // Go's runtime has many of the strings that C runtimes have, such as the names of months and of APIs.
        let present = origins
            .iter()
            .copied()
            .dedup()
            .filter_map(|it| if let Origin::Library(name) = it { Some(name) } else { None });
        let present: FxHashSet<&str> = present.collect();
        let holder = |name| if self.go.is_none() || present.contains(name) { name } else { go::RUNTIME };
        let origins = self.strings.mapped.iter().map(|literal| {
            let fingerprinted = runtimes.having(&literal.attribute).map(holder).map(Origin::Library);
            // Go sorts its literals by length, whatever their package.
            let is_apart = self.go.is_some() && literal.place.start.saturating_sub(end) > LINE_GAP;
            last = (by_name.get(&*literal.text).or_else(|| used.get(&*literal.attribute)).copied())
                .or(fingerprinted.filter(|_| is_distinct_string(&literal.attribute)))
                .unwrap_or(if is_apart { Origin::Library(go::RUNTIME) } else { last });
            end = literal.place.end;
            (&*literal.attribute, fingerprinted.unwrap_or(last))
        });
        origins.collect()
    }

    /// Rust inlines a crate's code with its strings into the caller, so a string is a crate's if any of its functions
    /// uses it, or if it lies between two of its strings.
    fn rust_strings<'a>(
        &'a self,
        rust: &'a Rust,
        functions: &'a [Function],
        origins: &[Origin<'a>],
        runtimes: &Runtimes,
    ) -> FxHashMap<&'a str, Origin<'a>> {
        let used = by_attribute(uses(functions, origins).filter(|(_, origin)| *origin != Origin::Unknown), false);
        let referred: FxHashSet<&String> = functions.iter().flat_map(Function::strings).collect();
        let literals = &self.strings.mapped;
        let direct = literals.iter().map(|literal| {
            let path =
                rust.paths.get(&literal.place.start).map(|it| it.as_deref().map_or(Origin::Own, Origin::Library));
            let fingerprinted = runtimes.having(&literal.attribute).map(Origin::Library);
            path.or(fingerprinted).or_else(|| used.get(&*literal.attribute).copied()).unwrap_or(Origin::Unknown)
        });
        let direct = direct.collect_vec();
        let origins = literals.iter().zip(between(&direct)).map(|(literal, around)| {
            let origin = match around {
                Ok(origin) => origin,
                Err([before, after]) if before == after && before != Origin::Unknown => before,
                Err(_) if referred.contains(&literal.attribute) => Origin::Own,
                Err([before, _]) => {
                    if before == Origin::Unknown {
                        Origin::Library(rust::STANDARD)
                    } else {
                        before
                    }
                }
            };
            (&literal.attribute, origin)
        });
        by_attribute(origins, false)
    }

    /// Another build of a runtime changes some of its functions. They still lie among its others and are called by
    /// them, as a runtime calls nothing of the program but `main`.
    fn extend_runtimes(&self, origins: &mut [Origin], functions: &[Function], runtimes: &Runtimes) {
        let index = |address: &u64| self.routines.binary_search_by_key(address, |routine| routine.address).ok();
        let callees = |caller: usize| self.routines[caller].targets.iter().filter_map(index);
        let mut start_up: FxHashSet<usize> = self.image.entry.iter().filter_map(index).collect();
        for _ in 0..START_UP_DEPTH {
            start_up.extend(start_up.iter().flat_map(|&caller| callees(caller)).collect_vec());
        }
        let matched = origins.iter().positions(|origin| matches!(origin, Origin::Library(_))).collect_vec();
        let mut is_open = vec![false; origins.len()];
        for (&before, &after) in
            matched.iter().tuple_windows().filter(|(before, after)| **after - **before <= LONGEST_GAP)
        {
            (before + 1..after).for_each(|index| is_open[index] = !runtimes.has_other_strings(&functions[index]));
        }
        let mut waiting = matched;
        while let Some(caller) = waiting.pop() {
            let called = callees(caller).filter(|&callee| is_open[callee] && !start_up.contains(&caller));
            // A small function needs the shape of one of the runtime's, and its company.
            let beside = [caller.wrapping_sub(1), caller + 1].into_iter().filter(|&next| {
                functions.get(next).is_some_and(|function| runtimes.having(&function.attribute).is_some())
            });
            for next in called.chain(beside) {
                if origins[next] == Origin::Unknown {
                    origins[next] = origins[caller];
                    waiting.push(next);
                }
            }
        }
    }

    /// Linkers keep the code of one crate or package together, and most of such a program is libraries. So a function
    /// is the program's own only between two near it that are.
    fn follow_neighbours(&self, origins: &mut [Origin]) {
        let fallback = Origin::Library(if self.go.is_some() { go::RUNTIME } else { rust::STANDARD });
        let is_near_own = |indices: &mut dyn Iterator<Item = usize>| {
            let mut told = indices.take(OWN_REACH).map(|index| origins[index]).filter(|it| *it != Origin::Unknown);
            told.next() == Some(Origin::Own)
        };
        let settled = between(origins).enumerate().map(|(index, around)| match around {
            Ok(origin) => origin,
            _ if is_near_own(&mut (0..index).rev()) && is_near_own(&mut (index..origins.len())) => Origin::Own,
            Err([library @ Origin::Library(_), _] | [_, library @ Origin::Library(_)]) => library,
            Err(_) => fallback,
        });
        let settled = settled.collect_vec();
        origins.copy_from_slice(&settled);
    }
}

fn uses<'a>(functions: &'a [Function], origins: &[Origin<'a>]) -> impl Iterator<Item = (&'a String, Origin<'a>)> {
    functions.iter().zip(origins).flat_map(|(function, origin)| function.strings().map(|string| (string, *origin)))
}

/// One origin for each attribute. Where the program and a library both have it, `own_wins` decides.
fn by_attribute<'a>(
    origins: impl Iterator<Item = (&'a String, Origin<'a>)>,
    own_wins: bool,
) -> FxHashMap<&'a str, Origin<'a>> {
    let origins = origins.map(|(attribute, origin)| (attribute.as_str(), origin));
    let mut chosen = FxHashMap::default();
    for (attribute, origin) in origins {
        let entry = chosen.entry(attribute).or_insert(origin);
        if matches!(*entry, Origin::Library(_)) == own_wins && matches!(origin, Origin::Library(_)) != own_wins {
            *entry = origin;
        }
    }
    chosen
}

/// Each origin that is known, or else the known ones before and after it.
fn between<'a>(origins: &[Origin<'a>]) -> impl Iterator<Item = Result<Origin<'a>, [Origin<'a>; 2]>> {
    let told = origins.iter().positions(|origin| *origin != Origin::Unknown).collect_vec();
    (0..origins.len()).map(move |index| {
        let around = |next: usize| {
            [next.wrapping_sub(1), next].map(|at| told.get(at).map_or(Origin::Unknown, |&at| origins[at]))
        };
        told.binary_search(&index).map(|_| origins[index]).map_err(around)
    })
}

/// A function is of the crate that calls all the others whose panics were inlined into it: the program before a
/// dependency. Those of the standard library are inlined everywhere, and tell nothing.
fn by_panics<'a>(rust: &'a Rust, function: &Function, routine: &Routine) -> Option<Origin<'a>> {
    let files = routine.taken.iter().filter_map(|address| rust.locations.get(address));
    let telling = files.map(Option::as_deref).filter(|library| *library != Some(rust::STANDARD)).min();
    let named = || rust.library_of(function.name.as_ref()?).map(Origin::Library);
    telling.map(|library| library.map_or(Origin::Own, Origin::Library)).or_else(named)
}
