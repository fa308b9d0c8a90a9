//! A sample's features as it holds them: packed, and mostly as numbers in a dictionary.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Features, Function, FunctionEntry, Numbered, Origin, Part, Runs, View, borrowed, dictionary::Segments};
use crate::packed::{Packed, decode};

/// Numbers, with the segments of a dictionary that spell them.
#[derive(Serialize, Deserialize)]
pub(super) struct Coded {
    pub attributes: Segments,
    pub functions: Segments,
    pub numbered: Numbered,
}

impl Coded {
    pub fn attribute(&self, number: u32) -> &str {
        str::from_utf8(self.attributes.get(number)).expect("the entry was text")
    }

    pub fn function(&self, number: u32) -> FunctionEntry {
        decode(self.functions.get(number))
    }

    fn set(&self, runs: &Runs) -> BTreeSet<String> {
        runs.iter().map(|number| self.attribute(number).to_owned()).collect()
    }

    fn functions(&self, with_uses: bool) -> Vec<Function> {
        let addresses = self.numbered.offsets.iter().scan(0_u64, |address, &offset| {
            *address = address.wrapping_add(offset);
            Some(*address)
        });
        let entries = self.numbered.functions.iter().map(|&number| self.function(number)).zip(addresses).collect_vec();
        let first: FxHashMap<_, _> = entries.iter().rev().map(|(entry, address)| (entry.attribute, *address)).collect();
        let function = |(entry, address): (FunctionEntry, u64)| Function {
            attribute: self.attribute(entry.attribute).to_owned(),
            address,
            size: entry.size,
            name: entry.name,
            landmarks: entry.landmarks,
            callees: entry.callees.iter().filter_map(|callee| first.get(callee).copied()).sorted().collect(),
            uses: entry.uses.iter().filter(|_| with_uses).map(|&number| self.attribute(number).to_owned()).collect(),
            constants: entry.constants,
            origin: Origin::default(),
        };
        let mut functions = entries.into_iter().map(function).collect_vec();
        for (origin, positions) in &self.numbered.function_origins {
            positions.iter().for_each(|position| functions[position as usize].origin.clone_from(origin));
        }
        functions
    }

    fn features(self, is_wanted: impl Fn(View) -> bool) -> Features {
        let Numbered { views, origins, spellings, wide_strings, overlay_strings, decoded_strings, .. } = &self.numbered;
        let of_strings = |runs| if is_wanted(View::Strings) { self.set(runs) } else { BTreeSet::new() };
        Features {
            views: views
                .iter()
                .filter(|(view, _)| is_wanted(**view))
                .map(|(view, runs)| (*view, self.set(runs)))
                .collect(),
            functions: self.functions(is_wanted(View::Strings)),
            origins: origins.iter().map(|(name, runs)| (name.clone(), self.set(runs))).collect(),
            spellings: of_strings(spellings),
            wide_strings: of_strings(wide_strings),
            overlay_strings: of_strings(overlay_strings),
            decoded_strings: of_strings(decoded_strings),
            parts: self.numbered.parts,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Form {
    /// As a reader gave them.
    Plain(Packed<Features>),
    Coded(Packed<Coded>),
}

/// [`Features`] that are cheap to clone, compare and send.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredFeatures {
    form: Form,
    digest: u64,
}

/// A sum, so that it does not depend on the order that a dictionary gives.
pub(super) fn digest<'a>(views: impl Iterator<Item = (View, impl Iterator<Item = &'a str>)>) -> u64 {
    let hashes =
        views.flat_map(|(view, set)| set.chain([""]).map(move |text| xxh3_64_with_seed(text.as_bytes(), view as u64)));
    hashes.fold(0, u64::wrapping_add)
}

impl StoredFeatures {
    /// Packs features.
    pub fn new(features: &Features) -> Self {
        let digest = digest(features.views.iter().map(|(view, set)| (*view, set.iter().map(String::as_str))));
        Self { form: Form::Plain(Packed::new(features)), digest }
    }

    pub(super) fn of(coded: Coded) -> Self {
        let views = coded.numbered.views.iter();
        let digest = digest(views.map(|(view, runs)| (*view, runs.iter().map(|number| coded.attribute(number)))));
        Self { form: Form::Coded(Packed::new(&coded)), digest }
    }

    /// The same features in numbers.
    pub(super) fn coded_as(&self, coded: &Coded) -> Self {
        Self { form: Form::Coded(Packed::new(coded)), digest: self.digest }
    }

    pub(super) fn plain(&self) -> Option<borrowed::Features<'_>> {
        if let Form::Plain(plain) = &self.form { Some(plain.borrowed()) } else { None }
    }

    pub(super) fn coded(&self) -> Option<Coded> {
        if let Form::Coded(coded) = &self.form { Some(coded.unpack()) } else { None }
    }

    /// The features, in time proportional to their size.
    pub fn unpack(&self) -> Features {
        self.unpack_views(|_| true)
    }

    /// The same with only some views. All else that is known of strings, and what each function uses, goes with
    /// [`View::Strings`].
    pub fn unpack_views(&self, is_wanted: impl Fn(View) -> bool) -> Features {
        match &self.form {
            Form::Coded(coded) => coded.unpack().features(is_wanted),
            Form::Plain(plain) => {
                let mut features = plain.unpack();
                features.views.retain(|view, _| is_wanted(*view));
                if !is_wanted(View::Strings) {
                    (features.spellings, features.wide_strings, features.overlay_strings) = Default::default();
                    features.decoded_strings.clear();
                    features.functions.iter_mut().for_each(|function| function.uses.clear());
                }
                features
            }
        }
    }

    /// Its attributes, view by view and in order.
    pub(super) fn attributes(&self) -> Vec<Cow<'_, str>> {
        match self.plain() {
            Some(plain) => plain.views.into_values().flatten().map(Cow::from).collect(),
            None => self.unpack().views.into_values().flatten().map(Cow::from).collect(),
        }
    }

    /// The parts of its file alone, in far less time.
    pub fn parts(&self) -> BTreeMap<String, Part> {
        self.coded().map_or_else(|| self.unpack().parts, |coded| coded.numbered.parts)
    }

    /// A hash of the attributes of every view.
    pub fn digest(&self) -> u64 {
        self.digest
    }
}

impl PartialEq for StoredFeatures {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}
