//! How much of their own code and text two programs share.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{
    head,
    overlap::{Channel, Grain},
    profile::{Profile, Word},
    sets::{Numbers, Sets},
};
use crate::sample::{Readers, View};

/// Shorter strings and names are single words, which any program may have.
const SHORTEST_TEXT: u32 = 8;

/// Whether a string or a name is long enough to tell of a program.
fn is_long(word: &Word) -> bool {
    word.length >= SHORTEST_TEXT
}

/// What two programs have in common, as a share of what is their own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shared {
    /// Of their code, if it is for one platform.
    pub code: Option<f64>,
    /// Of their strings and names.
    pub text: Option<f64>,
}

impl Shared {
    /// Such as "97% of their own code", unless nothing is known. Two versions differ, so no share is rounded up to all.
    pub fn words(self) -> Option<String> {
        let shares = [(self.code, "code"), (self.text, "strings and names")].into_iter();
        let shares =
            shares.filter_map(|(share, what)| Some(format!("{:.0}% of their own {what}", (100.0 * share?).floor())));
        shares.reduce(|code, text| format!("{code} and {text}"))
    }
}

/// One kind of attribute.
#[derive(Default)]
struct Stock {
    numbers: Numbers,
    own: Sets,
    all: Sets,
    /// Those of its own that its [`head`] has.
    head: Sets,
}

impl Stock {
    /// Takes the hashes of a program's attributes, each with whether it is the program's own.
    fn add(&mut self, version: usize, attributes: impl Iterator<Item = (u64, bool)>) {
        let mut numbers = Vec::new();
        attributes.for_each(|(hash, is_own)| numbers.push((self.numbers.number(hash), is_own)));
        self.all.members.insert(version, self.numbers.set(numbers.iter().map(|(number, _)| *number)));
        let own = numbers.iter().filter(|(_, is_own)| *is_own);
        self.own.members.insert(version, self.numbers.set(own.map(|(number, _)| *number)));
    }

    /// What is a library's in either counts for nothing, as the origins of one may be better known.
    fn counts(&self, one: usize, other: usize) -> Option<[f64; 3]> {
        let [own, all] = [&self.own, &self.all].map(|sets| sets.members.get(&one).zip(sets.members.get(&other)));
        let ((first, second), (all_first, all_second)) = own.zip(all)?;
        let shared = first.shared_with(second);
        let sizes = [(first, all_second), (second, all_first)]
            .map(|(own, theirs)| shared + own.len() - own.shared_with(theirs));
        Some([sizes[0], sizes[1], shared].map(f64::from))
    }

    /// How many attributes one program's head has, and how many of those the other has anywhere.
    fn head_counts(&self, one: usize, other: usize) -> Option<[f64; 2]> {
        let (head, theirs) = self.head.members.get(&one).zip(self.all.members.get(&other))?;
        Some([head.len(), head.shared_with(theirs)].map(f64::from))
    }
}

/// The landmarks or tokens, and the strings and names, of each program.
#[derive(Default)]
pub(super) struct Own {
    code: Stock,
    text: Stock,
    /// The APIs that functions call.
    calls: Stock,
}

impl Own {
    pub fn add(&mut self, version: usize, profile: &Profile) {
        let Self { code, text, calls } = self;
        if profile.has(View::Tokens) {
            code.add(version, profile.words(View::Tokens).iter().map(|token| (token.hash, profile.is_own(token))));
        } else if !profile.routines.is_empty() {
            let functions = profile.routines.iter();
            let landmarks =
                functions.clone().flat_map(|it| profile.landmarks(it).iter().map(|&mark| (mark.into(), it.is_own)));
            code.add(version, landmarks);
            calls.add(version, functions.flat_map(|it| profile.apis(it).iter().map(|api| (api.hash, it.is_own))));
        }
        if profile.has(View::Strings) || profile.has(View::Names) {
            // The names of imports are counted as imports.
            let imported: FxHashSet<u64> = profile.words(View::Imports).iter().map(|import| import.value).collect();
            let is_own = |word: &Word| profile.is_own(word) && !imported.contains(&word.value);
            let all = profile.words(View::Strings).iter().chain(profile.words(View::Names)).filter(|it| is_long(it));
            text.add(version, all.map(|word| (word.hash, is_own(word))));

            // A script's calls are not followed, so it has no head.
            if !profile.has(View::Tokens) {
                let head = head::of(profile, |word| is_long(word) && is_own(word));
                let landmarks = head.iter().flat_map(|(function, _)| profile.landmarks(function));
                code.head.members.insert(version, code.numbers.of_hashes(landmarks.map(|&mark| mark.into())));
                let strings = head.iter().flat_map(|(_, strings)| strings);
                text.head.members.insert(version, text.numbers.of_hashes(strings.map(|string| string.hash)));
            }
        }
    }

    /// How many attributes of its own a program has.
    pub fn size(&self, build: usize) -> u32 {
        [&self.code, &self.text].iter().filter_map(|stock| Some(stock.own.members.get(&build)?.len())).sum()
    }

    /// Leaves out what at least `least` families have.
    pub fn discount_common(&mut self, families: &[Vec<usize>], least: usize) {
        [&mut self.code, &mut self.text].into_iter().for_each(|stock| stock.own.remove_common(families, least));
    }

    /// How many attributes of its own each of two programs has and how many both have, in code and in text.
    pub fn counts(&self, one: usize, other: usize) -> [Option<[f64; 3]>; 2] {
        [&self.code, &self.text].map(|stock| stock.counts(one, other))
    }

    /// How many attributes one program's head has and how many of those the other has, in code and in text.
    pub fn head_counts(&self, one: usize, other: usize) -> [Option<[f64; 2]>; 2] {
        [&self.code, &self.text].map(|stock| stock.head_counts(one, other))
    }

    /// The same as [`Self::counts`] for the APIs that they call.
    pub fn call_counts(&self, one: usize, other: usize) -> Option<[f64; 3]> {
        self.calls.counts(one, other).filter(|[first, second, _]| first.min(*second) > 0.0)
    }

    /// The plain counts for every pair, in code and in text.
    pub fn channels(&self, readers: &[Option<Readers>]) -> [Channel; 2] {
        [(View::Blocks, &self.code), (View::Strings, &self.text)]
            .map(|(view, stock)| Channel::count((view, Grain::Plain), &stock.own, readers))
    }
}
