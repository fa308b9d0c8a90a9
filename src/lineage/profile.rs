//! What kinship and the known libraries read of a program: its text and its functions, with hashes for attributes.

use std::{collections::BTreeMap, ops::Range, rc::Rc};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::call_graph::callees;
use crate::sample::{
    Entries, Features, FunctionEntry, Memo, View,
    vocabulary::{Kind, prefix_of, value_of},
};

/// The views that a profile has.
pub(super) const VIEWS: [View; 5] = [View::Imports, View::Exports, View::Strings, View::Names, View::Tokens];

/// An attribute.
#[derive(Clone, Copy)]
pub(super) struct Word {
    pub hash: u64,
    /// A hash of its value, which an import shares with the string that names it.
    pub value: u64,
    /// The bytes of its value.
    pub length: u32,
    /// Whether it has a space.
    pub is_phrase: bool,
    is_string: bool,
}

pub(super) fn hash(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

impl Word {
    pub fn of(attribute: &str) -> Self {
        Self {
            hash: hash(attribute),
            value: hash(value_of(attribute)),
            length: value_of(attribute).len() as u32,
            is_phrase: attribute.contains(' '),
            is_string: prefix_of(attribute) == Kind::String.prefix(),
        }
    }
}

/// A function's name.
#[derive(Clone, Copy)]
pub(super) struct Name {
    pub hash: u64,
    /// The [`Word::value`] of the export of that name.
    pub as_export: u64,
    pub length: usize,
}

impl Name {
    fn of(name: &str) -> Self {
        Self { hash: hash(name), as_export: hash(&name.to_lowercase()), length: name.len() }
    }
}

/// A function. Its lists are stretches of its profile's.
pub(super) struct Routine {
    /// The hash of its attribute.
    pub shape: u64,
    pub name: Option<Name>,
    pub is_own: bool,
    landmarks: Range<usize>,
    strings: Range<usize>,
    apis: Range<usize>,
    callees: Range<usize>,
}

#[derive(Default)]
pub(super) struct Profile {
    /// The attributes of each of [`VIEWS`] that it has, in no order.
    views: BTreeMap<View, Vec<Word>>,
    /// The hashes of the attributes that are a runtime's or a library's.
    pub borrowed: FxHashSet<u64>,
    /// In order of address.
    pub routines: Vec<Routine>,
    landmarks: Vec<u32>,
    uses: Vec<Word>,
    callees: Vec<usize>,
}

fn append<T>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Range<usize> {
    let start = list.len();
    list.extend(items);
    start..list.len()
}

impl Profile {
    pub fn of(features: &Features) -> Self {
        let views = features.views.iter().filter(|(view, _)| VIEWS.contains(view));
        let mut profile = Self {
            views: views.map(|(view, set)| (*view, set.iter().map(|it| Word::of(it)).collect())).collect(),
            borrowed: features.origins.values().flatten().map(|it| hash(it)).collect(),
            ..Self::default()
        };
        for (index, function) in features.functions.iter().enumerate() {
            profile.routines.push(Routine {
                shape: hash(&function.attribute),
                name: function.name.as_deref().map(Name::of),
                is_own: function.origin.is_own(),
                landmarks: append(&mut profile.landmarks, function.landmarks.iter().copied()),
                strings: append(&mut profile.uses, function.strings().map(|it| Word::of(it))),
                apis: append(&mut profile.uses, function.apis().map(|it| Word::of(it))),
                callees: append(&mut profile.callees, callees(&features.functions, index)),
            });
        }
        profile
    }

    /// Whether a view is known of it.
    pub fn has(&self, view: View) -> bool {
        self.views.contains_key(&view)
    }

    /// The attributes of a view, in no order.
    pub fn words(&self, view: View) -> &[Word] {
        self.views.get(&view).map_or(&[], Vec::as_slice)
    }

    /// Whether an attribute is no runtime's or library's.
    pub fn is_own(&self, word: &Word) -> bool {
        !self.borrowed.contains(&word.hash)
    }

    pub fn landmarks(&self, routine: &Routine) -> &[u32] {
        &self.landmarks[routine.landmarks.clone()]
    }

    /// The strings that a function uses, in the order of the alphabet.
    pub fn strings(&self, routine: &Routine) -> &[Word] {
        &self.uses[routine.strings.clone()]
    }

    /// The APIs that it calls, in no order.
    pub fn apis(&self, routine: &Routine) -> &[Word] {
        &self.uses[routine.apis.clone()]
    }

    /// The indices of the functions that it calls, in rising order.
    pub fn callees(&self, routine: &Routine) -> &[usize] {
        &self.callees[routine.callees.clone()]
    }
}

/// Makes the profiles of many stored programs without spelling them out.
pub(super) struct Profiler {
    words: Memo<Word>,
    functions: Memo<Rc<(FunctionEntry, Option<Name>)>>,
}

impl Default for Profiler {
    fn default() -> Self {
        // About 100 MB each.
        Self { words: Memo::new(4_000_000), functions: Memo::new(400_000) }
    }
}

impl Profiler {
    /// What [`Profile::of`] gives for the unpacked features. Nothing, if addresses do not tell its functions apart.
    #[inline(never)]
    pub fn profile(&mut self, entries: &Entries) -> Option<Profile> {
        let numbered = entries.numbered();
        numbered.offsets.iter().try_fold(0_u64, |address, &offset| address.checked_add(offset))?;
        if numbered.offsets.iter().skip(1).contains(&0) {
            return None;
        }
        let functions = entries.functions(&mut self.functions, |entry| {
            let name = entry.name.as_deref().map(Name::of);
            Rc::new((FunctionEntry { name: None, constants: Vec::new(), ..entry }, name))
        });
        let mut known = entries.recollect(&mut self.words);
        let mut word = |number: u32| known.get(number, || Word::of(entries.attribute(number)));
        let views = numbered.views.iter().filter(|(view, _)| VIEWS.contains(view));
        let mut profile = Profile {
            views: views.map(|(view, set)| (*view, set.iter().map(&mut word).collect())).collect(),
            borrowed: numbered.origins.values().flat_map(|set| set.iter()).map(|it| word(it).hash).collect(),
            ..Profile::default()
        };

        // Of several functions with one shape, the first stands for all.
        let firsts: FxHashMap<u32, usize> =
            functions.iter().enumerate().rev().map(|(index, function)| (function.0.attribute, index)).collect();
        let mut strings = Vec::new();
        for function in &functions {
            let (entry, name) = &**function;
            strings.extend(entry.uses.iter().copied().dedup().filter(|&number| word(number).is_string));
            strings.sort_by_cached_key(|&number| entries.bytes(number));
            let callees = append(&mut profile.callees, entry.callees.iter().filter_map(|it| firsts.get(it).copied()));
            profile.callees[callees.clone()].sort_unstable();
            profile.routines.push(Routine {
                shape: word(entry.attribute).hash,
                name: *name,
                is_own: true,
                landmarks: append(&mut profile.landmarks, entry.landmarks.iter().copied()),
                strings: append(&mut profile.uses, strings.drain(..).map(&mut word)),
                apis: append(&mut profile.uses, entry.uses.iter().map(|&it| word(it)).filter(|it| !it.is_string)),
                callees,
            });
        }
        for (origin, positions) in &numbered.function_origins {
            positions.iter().for_each(|position| profile.routines[position as usize].is_own = origin.is_own());
        }
        Some(profile)
    }
}
