//! The libraries that programs often link statically, known on any platform by their strings. `scripts/linked` makes
//! the list.

use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::profile::{Profile, Routine, Word, hash};
use crate::sample::{Features, Origin, Reason, View};

/// Shorter strings are words that any program may have.
const SHORTEST: u32 = 10;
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
    fingerprint_of(&Word::of(attribute))
}

fn fingerprint_of(string: &Word) -> Option<u32> {
    (string.length >= SHORTEST).then_some((string.hash >> (64 - BITS)) as u32)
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

/// The library of each of some attributes, by its hash.
type Owners = FxHashMap<u64, usize>;

/// What is a known library's, where the reader found no origin.
struct Found {
    attributes: Owners,
    /// For each function, its library and the reason.
    verdicts: Vec<Option<(usize, Reason)>>,
}

/// Gives the strings and functions of known libraries their origins, where the reader found none.
pub(super) fn recognise(features: &mut Features) {
    let Some(Found { attributes, verdicts }) = find(&Profile::of(features)) else { return };
    let of_functions = features.functions.iter().flat_map(|it| it.strings().chain([&it.attribute]));
    let all = features.views.get(&View::Strings).into_iter().flatten().chain(of_functions);
    for (library, found) in all.filter_map(|it| Some((*attributes.get(&hash(it))?, it.clone()))).into_group_map() {
        features.origins.entry(INDEX.libraries[library].name.clone()).or_default().extend(found);
    }
    for (function, verdict) in features.functions.iter_mut().zip(verdicts) {
        if let Some((library, reason)) = verdict {
            function.origin = Origin::library(&INDEX.libraries[library].name, reason);
        }
    }
}

/// The same for a profile, which tells only what is the program's own.
#[inline(never)]
pub(super) fn recognise_in(profile: &mut Profile) {
    let Some(Found { attributes, verdicts }) = find(profile) else { return };
    profile.borrowed.extend(attributes.into_keys());
    profile.routines.iter_mut().zip(verdicts).for_each(|(routine, verdict)| routine.is_own &= verdict.is_none());
}

fn find(profile: &Profile) -> Option<Found> {
    let mut strings = Some(known_strings(profile)).filter(|strings| !strings.is_empty())?;
    let mut verdicts = verdicts(profile, &strings);
    if let Some(itself) = exported_library(profile, &strings, &verdicts) {
        strings.retain(|_, library| *library != itself);
        verdicts.iter_mut().for_each(|verdict| _ = verdict.take_if(|(library, _)| *library == itself));
    }
    if strings.is_empty() {
        return None;
    }

    // What only a library's functions use is its own too, as in a release that is not on the list.
    let (mut claimed, mut kept) = (Owners::default(), FxHashSet::default());
    for (routine, verdict) in profile.routines.iter().zip(&verdicts) {
        let attributes = profile.strings(routine).iter().map(|string| string.hash).chain([routine.shape]);
        match verdict {
            Some((library, _)) => claimed.extend(attributes.map(|attribute| (attribute, *library))),
            None => kept.extend(attributes),
        }
    }
    claimed.retain(|attribute, _| !kept.contains(attribute) && !profile.borrowed.contains(attribute));
    claimed.extend(strings);
    Some(Found { attributes: claimed, verdicts })
}

/// The strings without an origin that are those of a library that is there.
fn known_strings(profile: &Profile) -> Owners {
    let long = profile.words(View::Strings).iter().filter_map(|it| Some((it, fingerprint_of(it)?))).collect_vec();
    let mut hits = vec![Vec::new(); INDEX.libraries.len()];
    for (string, print) in &long {
        INDEX.owners.get(print).inspect(|&&library| hits[library].push(*string));
    }
    let by_chance = long.len() as f64 / f64::from(1 << BITS);
    let is_there = |library: usize, count: usize| {
        let size = INDEX.libraries[library].steps.len() as f64;
        count as f64 >= FEWEST_STRINGS + size * (LEAST_SHARE + 2.0 * by_chance)
    };
    let mut known = Owners::default();
    for (library, mut strings) in hits.into_iter().enumerate() {
        strings.retain(|string| profile.is_own(string));
        // Single words may be a table that a standard gives, such as the names of glyphs.
        let phrases = strings.iter().filter(|string| string.is_phrase).count();
        if is_there(library, strings.len()) && 2.0 * phrases as f64 >= FEWEST_STRINGS {
            known.extend(strings.into_iter().map(|string| (string.hash, library)));
        }
    }
    known
}

fn voice(strings: &[Word], known: &Owners) -> Voice {
    let long = strings.iter().filter(|string| string.length >= SHORTEST).collect_vec();
    let libraries = long.iter().filter_map(|string| known.get(&string.hash).copied()).sorted().dedup_with_count();
    match libraries.max() {
        Some((count, library)) if 2 * count >= long.len() => Voice::Library(library),
        _ if long.is_empty() => Voice::Silent,
        _ if long.len() == 1 => Voice::Faint,
        _ => Voice::Program,
    }
}

/// The library of each function that the reader took for the program's own, with the reason.
fn verdicts(profile: &Profile, known: &Owners) -> Vec<Option<(usize, Reason)>> {
    let functions = &profile.routines;
    let voices = functions.iter().map(|it| if it.is_own { voice(profile.strings(it), known) } else { Voice::Program });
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
            for &callee in profile.callees(&functions[caller]) {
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
fn exported_library(profile: &Profile, strings: &Owners, verdicts: &[Option<(usize, Reason)>]) -> Option<usize> {
    let exports = Some(profile.words(View::Exports)).filter(|exports| exports.len() >= FEWEST_EXPORTS)?;
    let (count, largest) = strings.values().copied().sorted().dedup_with_count().max()?;
    let names: FxHashSet<u64> = exports.iter().map(|export| export.value).collect();
    let is_exported = |it: &Routine| it.name.is_some_and(|name| names.contains(&name.as_export));
    let spoken =
        profile.routines.iter().zip(verdicts).filter(|(it, _)| !profile.strings(it).is_empty() && is_exported(it));
    let (inside, outside): (Vec<_>, Vec<_>) =
        spoken.partition(|(_, it)| it.is_some_and(|(library, _)| library == largest));
    let long_strings = profile.words(View::Strings).iter().filter_map(fingerprint_of).count();
    (inside.len() > outside.len() || count * MOSTLY > long_strings).then_some(largest)
}
