//! The libraries that programs often link statically, known on any platform by their strings. `scripts/linked` makes
//! the list.

use std::{collections::BTreeSet, sync::LazyLock};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::call_graph::callees;
use crate::sample::{Features, Function, Origin, Reason, View, vocabulary::value_of};

/// Shorter strings are words that any program may have.
const SHORTEST: usize = 10;
/// The bits of a string's fingerprint.
const BITS: u32 = 24;
/// A library is there if this many of its strings are, beyond chance and beyond [`LEAST_SHARE`].
const FEWEST_STRINGS: f64 = 8.0;
/// The more strings a library has, the more of them are phrases that others use too.
const LEAST_SHARE: f64 = 0.02;
/// Up to this many functions without strings belong to the library that lies on both sides of them.
const WIDEST_GAP: usize = 8;
/// A file with this many exports is a library, if most of those with strings are that library's.
const FEWEST_EXPORTS: usize = 8;
/// It is too if one in so many of its strings is known, as its release may be far from the listed one.
const MOSTLY: usize = 4;

/// One library, as it is stored.
#[derive(Serialize, Deserialize)]
pub struct Library {
    /// What it is called as an origin.
    pub name: String,
    /// The [`fingerprint`]s of the strings that no other library has, as the steps between them in rising order.
    pub steps: Vec<u32>,
}

struct Index {
    libraries: Vec<Library>,
    /// The library of each fingerprint.
    owners: FxHashMap<u32, usize>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let libraries: Vec<Library> = postcard::from_bytes(include_bytes!("linked.bin")).expect("the file is built in");
    let mut owners = FxHashMap::default();
    for (index, library) in libraries.iter().enumerate() {
        let mut sum = 0;
        for step in &library.steps {
            sum += step;
            owners.insert(sum, index);
        }
    }
    Index { libraries, owners }
});

/// What stands for a string's attribute, unless it is too short to tell of a library.
pub fn fingerprint(attribute: &str) -> Option<u32> {
    (value_of(attribute).len() >= SHORTEST).then(|| (xxh3_64(attribute.as_bytes()) >> (64 - BITS)) as u32)
}

/// Whether an origin is one of these libraries.
pub fn is_known(name: &str) -> bool {
    INDEX.libraries.iter().any(|library| library.name == name)
}

/// What the strings of a function say of it.
#[derive(Clone, Copy, PartialEq)]
enum Voice {
    Silent,
    /// At least half are this library's.
    Library(usize),
    /// It has one, which is unknown. That may be new in the library.
    Faint,
    Program,
}

/// Gives the strings and functions of known libraries their origins, where the reader found none.
pub(super) fn recognise(features: &mut Features) {
    let mut strings = known_strings(features);
    if strings.is_empty() {
        return;
    }
    let mut verdicts = verdicts(&features.functions, &strings);
    if let Some(itself) = exported_library(features, &strings, &verdicts) {
        strings.retain(|_, library| *library != itself);
        verdicts.iter_mut().for_each(|verdict| _ = verdict.take_if(|(library, _)| *library == itself));
    }

    // What only a library's functions use is its own too, as in a release that is not on the list.
    let (mut claimed, mut kept) = (FxHashMap::<&String, usize>::default(), FxHashSet::default());
    for (function, verdict) in features.functions.iter().zip(&verdicts) {
        let attributes = function.strings().chain([&function.attribute]);
        match verdict {
            Some((library, _)) => claimed.extend(attributes.map(|attribute| (attribute, *library))),
            None => kept.extend(attributes),
        }
    }
    let read = features.libraries();
    claimed.retain(|attribute, _| !kept.contains(attribute) && !read.contains_key(attribute.as_str()));
    claimed.extend(strings);
    let found = claimed.into_iter().map(|(attribute, library)| (library, attribute.clone()));
    let found = found.into_grouping_map().collect::<BTreeSet<_>>();

    for (library, mut attributes) in found {
        features.origins.entry(INDEX.libraries[library].name.clone()).or_default().append(&mut attributes);
    }
    for (function, verdict) in features.functions.iter_mut().zip(verdicts) {
        if let Some((library, reason)) = verdict {
            function.origin = Origin::library(&INDEX.libraries[library].name, reason);
        }
    }
}

/// The strings without an origin that are those of a library that is there.
fn known_strings(features: &Features) -> FxHashMap<&String, usize> {
    let strings = features.views.get(&View::Strings).into_iter().flatten();
    let long = strings.filter_map(|string| Some((string, fingerprint(string)?))).collect_vec();
    let hits = long.iter().filter_map(|(string, print)| Some((*INDEX.owners.get(print)?, *string))).into_group_map();
    let by_chance = long.len() as f64 / f64::from(1 << BITS);
    let is_there = |library: usize, count: usize| {
        let size = INDEX.libraries[library].steps.len() as f64;
        count as f64 >= FEWEST_STRINGS + size * (LEAST_SHARE + 2.0 * by_chance)
    };
    let mut known = FxHashMap::default();
    let mut read = None;
    for (library, mut strings) in hits.into_iter().filter(|(library, strings)| is_there(*library, strings.len())) {
        let read = read.get_or_insert_with(|| features.libraries());
        strings.retain(|string| !read.contains_key(string.as_str()));
        // Single words may be a table that a standard gives, such as the names of glyphs.
        let phrases = strings.iter().filter(|string| string.contains(' ')).count();
        if is_there(library, strings.len()) && 2.0 * phrases as f64 >= FEWEST_STRINGS {
            known.extend(strings.into_iter().map(|string| (string, library)));
        }
    }
    known
}

fn voice(function: &Function, known: &FxHashMap<&String, usize>) -> Voice {
    let long = function.strings().filter(|string| value_of(string).len() >= SHORTEST).collect_vec();
    let libraries = long.iter().filter_map(|string| known.get(string).copied()).sorted().dedup_with_count();
    match libraries.max() {
        Some((count, library)) if 2 * count >= long.len() => Voice::Library(library),
        _ if long.is_empty() => Voice::Silent,
        _ if long.len() == 1 => Voice::Faint,
        _ => Voice::Program,
    }
}

/// The library of each function that the reader took for the program's own, with the reason.
fn verdicts(functions: &[Function], known: &FxHashMap<&String, usize>) -> Vec<Option<(usize, Reason)>> {
    let voices = functions.iter().map(|it| if it.origin.is_own() { voice(it, known) } else { Voice::Program });
    let voices = voices.collect_vec();
    let by_strings = |voice: &Voice| match voice {
        Voice::Library(library) => Some((*library, Reason::Strings)),
        _ => None,
    };
    let mut verdicts = voices.iter().map(by_strings).collect_vec();
    // A library never calls the program by name.
    let follow_calls = |verdicts: &mut [Option<(usize, Reason)>]| {
        let mut waiting = (0..functions.len()).filter_map(|index| Some((index, verdicts[index]?.0))).collect_vec();
        while let Some((caller, library)) = waiting.pop() {
            for callee in callees(functions, caller) {
                if verdicts[callee].is_none() && voices[callee] != Voice::Program {
                    verdicts[callee] = Some((library, Reason::Callers));
                    waiting.push((callee, library));
                }
            }
        }
    };
    follow_calls(&mut verdicts);
    let placed = (0..functions.len()).filter_map(|index| Some((index, verdicts[index]?.0))).collect_vec();
    for ((before, library), (after, next)) in placed.into_iter().tuple_windows() {
        let gap = before + 1..after;
        if library == next && gap.len() <= WIDEST_GAP && voices[gap.clone()].iter().all(|it| *it == Voice::Silent) {
            verdicts[gap].fill(Some((library, Reason::Neighbours)));
        }
    }
    follow_calls(&mut verdicts);
    verdicts
}

/// The library that the file itself is, as libssl.so is OpenSSL. Its code is then the file's own.
fn exported_library(
    features: &Features,
    strings: &FxHashMap<&String, usize>,
    verdicts: &[Option<(usize, Reason)>],
) -> Option<usize> {
    let exports = features.views.get(&View::Exports).filter(|exports| exports.len() >= FEWEST_EXPORTS)?;
    let (count, largest) = strings.values().copied().sorted().dedup_with_count().max()?;
    let names: FxHashSet<&str> = exports.iter().map(|export| value_of(export)).collect();
    let is_exported = |it: &Function| it.name.as_ref().is_some_and(|name| names.contains(&*name.to_lowercase()));
    let spoken =
        features.functions.iter().zip(verdicts).filter(|(it, _)| it.strings().next().is_some() && is_exported(it));
    let (inside, outside): (Vec<_>, Vec<_>) =
        spoken.partition(|(_, it)| it.is_some_and(|(library, _)| library == largest));
    let long_strings = features.views.get(&View::Strings)?.iter().filter_map(|string| fingerprint(string)).count();
    (inside.len() > outside.len() || count * MOSTLY > long_strings).then_some(largest)
}
