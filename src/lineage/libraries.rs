//! Which code is a library's: what the readers found, then the libraries that are known, then the user's word.
//!
//! Every view and export of a lineage takes its origins from [`Libraries::apply`].

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::linked;
use crate::sample::{Features, Function, Grounds, IMPORT_TABLE, Origin, Reason, Sample, View};

/// The origin of what the user has marked.
pub const MARKED: &str = "marked as library";
/// The origin of what known-clean files hold, where their names are withheld.
const CLEAN: &str = "known-clean files";
/// The views whose attributes have an origin.
const VIEWS: [View; 4] = [View::Functions, View::Strings, View::Names, View::Tokens];

/// Known-clean files, and marks.
#[derive(Default)]
pub struct Libraries {
    /// Each attribute of a known-clean file, with that file's index in `names`.
    clean: FxHashMap<String, usize>,
    names: Vec<String>,
    marks: BTreeMap<String, bool>,
}

impl Libraries {
    /// The views without which [`Self::apply`] cannot tell the known libraries.
    pub const NEEDED: [View; 3] = [View::Functions, View::Strings, View::Exports];

    /// `marks` says whether each of its keys is a library's. A key is an attribute, a function's name, or an origin.
    pub fn new(clean: &[Sample], marks: &BTreeMap<String, bool>) -> Self {
        let attributes = clean.iter().enumerate().rev().flat_map(|(index, sample)| {
            let views = sample.features.unpack_views(|view| VIEWS.contains(&view)).views;
            views.into_values().flatten().map(move |attribute| (attribute, index))
        });
        let names = clean.iter().map(|sample| sample.id.clone()).collect();
        Self { clean: attributes.collect(), names, marks: marks.clone() }
    }

    /// Whether the user has said nothing.
    pub fn is_empty(&self) -> bool {
        self.clean.is_empty() && self.marks.is_empty()
    }

    /// Gives what the known-clean files hold one origin, as their names are never passed on.
    pub fn withhold_names(&self, features: &mut Features) {
        let held = self.names.iter().filter_map(|name| features.origins.remove(name)).concat();
        features.origins.extend((!held.is_empty()).then(|| (CLEAN.to_owned(), held)));
        for function in features.functions.iter_mut().filter(|it| it.origin.reason == Reason::CleanFile) {
            function.origin = Origin::library(CLEAN, Reason::CleanFile);
        }
    }

    /// Brings the origins of some features' functions and attributes up to date.
    pub fn apply(&self, features: &mut Features) {
        linked::recognise(features);
        self.apply_users_word(features);
    }

    /// The same for features in which the known libraries are already told.
    pub(super) fn apply_users_word(&self, features: &mut Features) {
        if self.is_empty() {
            return;
        }
        for function in &mut features.functions {
            let (mark, read) = (self.mark_of(function), function.origin.library.as_deref());
            if let Some(origin) = self.overrule(&function.attribute, mark, read) {
                function.origin = origin;
            }
        }

        // A function takes its strings along, unless one that is not so marked uses them too.
        let uses = features.functions.iter().flat_map(|it| it.strings().map(|string| (&**string, self.mark_of(it))));
        let along = uses.into_grouping_map().reduce(|mark, _, next| mark.filter(|_| mark == next));
        // Functions of one shape share an attribute, which is the program's own if any of them is.
        let shapes = features.functions.iter().map(|it| (it.attribute.as_str(), it.origin.library.as_deref()));
        let shapes = shapes.into_grouping_map().reduce(|library, _, next| next.and(library));

        let read = features.libraries();
        let listed = VIEWS.iter().filter_map(|view| features.views.get(view)).flatten().map(String::as_str);
        let mut origins = BTreeMap::<String, BTreeSet<String>>::new();
        for attribute in listed.chain(read.keys().copied()).chain(shapes.keys().copied()).unique() {
            let library = match shapes.get(attribute) {
                Some(library) => library.map(str::to_owned),
                None => {
                    let mark = self.marks.get(attribute).copied().or_else(|| *along.get(attribute)?);
                    let read = read.get(attribute).copied();
                    self.overrule(attribute, mark, read).map_or_else(|| read.map(str::to_owned), |it| it.library)
                }
            };
            if let Some(library) = library {
                origins.entry(library).or_default().insert(attribute.to_owned());
            }
        }
        features.origins = origins;
    }

    /// The rules whose matches the user's word has made all a library's (true), or in part the program's own (false).
    /// A known library changes none, as a program that links libcurl does make requests.
    pub fn overruled_matches(&self, sample: &Sample) -> FxHashMap<String, bool> {
        let Some(observed) = sample.observed.as_ref().filter(|_| !self.is_empty()) else { return FxHashMap::default() };
        let read = sample.features.unpack_views(|view| view == View::Strings);
        let mut applied = read.clone();
        self.apply_users_word(&mut applied);
        let sides = [&read, &applied].map(|features| (features, features.libraries()));
        let overruled = |(rule, grounds): (String, Grounds)| {
            let [before, after] = sides.each_ref().map(|(features, libraries)| {
                let functions = grounds.functions.iter().map(|&address| features.function_at(address));
                let strings = grounds.strings.iter().map(|string| libraries.get(string.as_str()));
                let functions = functions.map(|function| function.is_some_and(|it| !it.origin.is_own()));
                functions.chain(strings.map(|library| library.is_some_and(|it| *it != IMPORT_TABLE))).collect_vec()
            });
            let has_new_own = before.iter().zip(&after).any(|(was_library, is_library)| *was_library && !is_library);
            let is_library = before != after && !after.contains(&false);
            (has_new_own || is_library).then_some((rule, is_library))
        };
        observed.unpack().grounds.into_iter().filter_map(overruled).collect()
    }

    fn mark_of(&self, function: &Function) -> Option<bool> {
        function.name.iter().chain([&function.attribute]).find_map(|key| self.marks.get(key)).copied()
    }

    /// The origin of an attribute, unless the library that was `read` for it, or the lack of one, stands. Its own `mark`
    /// comes first, then the reader's library, and then a known-clean file. Either of those may be marked as own.
    fn overrule(&self, attribute: &str, mark: Option<bool>, read: Option<&str>) -> Option<Origin> {
        let clean_file = self.clean.get(attribute).map(|&file| self.names[file].as_str());
        let is_library_own = read.or(clean_file).is_some_and(|library| self.marks.get(library) == Some(&false));
        match (mark, read) {
            (Some(true), _) => Some(Origin::library(MARKED, Reason::Marked)),
            (Some(false), _) => Some(Origin::own(Reason::Marked)),
            _ if is_library_own => Some(Origin::own(Reason::Marked)),
            (None, Some(_)) => None,
            (None, None) => clean_file.map(|file| Origin::library(file, Reason::CleanFile)),
        }
    }
}
