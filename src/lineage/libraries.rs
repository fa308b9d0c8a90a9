//! What the user has said about which code is a library's, over what the readers found.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::sample::{Features, Sample, View};

/// The origin of what the user has marked.
pub const MARKED: &str = "marked as library";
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
    /// `marks` says whether each of its keys is a library's. A key is an attribute, a function's name, or an origin.
    pub fn new(clean: &[Sample], marks: &BTreeMap<String, bool>) -> Self {
        let attributes = clean.iter().enumerate().rev().flat_map(|(index, sample)| {
            let views = sample.features.unpack_views(|view| VIEWS.contains(&view)).views;
            views.into_values().flatten().map(move |attribute| (attribute, index))
        });
        let names = clean.iter().map(|sample| sample.id.clone()).collect();
        Self { clean: attributes.collect(), names, marks: marks.clone() }
    }

    /// Gives what the known-clean files hold one origin, as their names are never passed on.
    pub fn withhold_names(&self, features: &mut Features) {
        let held = self.names.iter().filter_map(|name| features.origins.remove(name)).concat();
        features.origins.extend((!held.is_empty()).then(|| ("known-clean files".to_owned(), held)));
    }

    /// Brings the origins in some features up to date.
    pub fn apply(&self, features: &mut Features) {
        if self.clean.is_empty() && self.marks.is_empty() {
            return;
        }
        let (mut origins, known) = (features.origins.clone(), features.libraries());
        let attributes = || VIEWS.iter().filter_map(|view| features.views.get(view)).flatten();
        for attribute in attributes().filter(|attribute| !known.contains_key(attribute.as_str())) {
            if let Some(&file) = self.clean.get(attribute) {
                origins.entry(self.names[file].clone()).or_default().insert(attribute.clone());
            }
        }
        origins.retain(|name, _| self.marks.get(name) != Some(&false));

        // A function takes its strings along, unless one that is not so marked uses them too.
        let mut marked: FxHashMap<&String, Option<bool>> = FxHashMap::default();
        for function in &features.functions {
            let mark = function.name.iter().chain([&function.attribute]).find_map(|key| self.marks.get(key)).copied();
            for attribute in function.strings() {
                marked.entry(attribute).and_modify(|it| *it = it.filter(|_| *it == mark)).or_insert(mark);
            }
            marked.extend(mark.map(|mark| (&function.attribute, Some(mark))));
        }
        marked.extend(attributes().filter_map(|attribute| Some((attribute, Some(*self.marks.get(attribute)?)))));
        let marked = marked.into_iter().filter_map(|(attribute, mark)| Some((attribute, mark?))).collect_vec();
        for set in origins.values_mut() {
            marked.iter().for_each(|(attribute, _)| _ = set.remove(*attribute));
        }
        let libraries: BTreeSet<String> =
            marked.iter().filter(|(_, mark)| *mark).map(|(it, _)| (*it).clone()).collect();
        origins.insert(MARKED.to_owned(), libraries);
        origins.retain(|_, attributes| !attributes.is_empty());
        features.origins = origins;
    }
}
