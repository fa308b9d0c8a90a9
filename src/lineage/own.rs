//! How much of their own code and text two programs share.

use serde::{Deserialize, Serialize};

use super::{
    head,
    overlap::{Channel, Grain},
    sets::{Numbers, Sets},
};
use crate::sample::{Features, Function, Readers, View, vocabulary::value_of};

/// Shorter strings and names are single words, which any program may have.
const SHORTEST_TEXT: usize = 8;

/// Whether a string or a name is long enough to tell of a program.
fn is_long(attribute: &str) -> bool {
    value_of(attribute).len() >= SHORTEST_TEXT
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
    pub fn add(&mut self, version: usize, features: &Features) {
        let libraries = features.libraries();
        let is_own = |attribute: &str| !libraries.contains_key(attribute);
        let Self { code, text, calls } = self;
        if let Some(tokens) = features.views.get(&View::Tokens) {
            code.all.members.insert(version, code.numbers.of(tokens));
            code.own.members.insert(version, code.numbers.of(tokens.iter().filter(|it| is_own(it))));
        } else if !features.functions.is_empty() {
            for (sets, is_all) in [(&mut code.all, true), (&mut code.own, false)] {
                let functions = features.functions.iter().filter(|function| is_all || function.origin.is_own());
                let landmarks = functions.flat_map(|function| &function.landmarks).map(|&mark| mark.into());
                sets.members.insert(version, code.numbers.of_hashes(landmarks));
            }
            for (sets, is_all) in [(&mut calls.all, true), (&mut calls.own, false)] {
                let functions = features.functions.iter().filter(|function| is_all || function.origin.is_own());
                sets.members.insert(version, calls.numbers.of(functions.flat_map(Function::apis)));
            }
        }
        let views = [View::Strings, View::Names].map(|view| features.views.get(&view));
        if views.iter().any(Option::is_some) {
            // The names of imports are counted as imports.
            let imported = features.imported();
            let all = views.into_iter().flatten().flatten().filter(|it| is_long(it));
            let own = all.clone().filter(|it| is_own(it) && !imported.contains(value_of(it)));
            text.all.members.insert(version, text.numbers.of(all));
            text.own.members.insert(version, text.numbers.of(own));

            // A script's calls are not followed, so it has no head.
            if !features.views.contains_key(&View::Tokens) {
                let head =
                    head::of(&features.functions, |it| is_long(it) && is_own(it) && !imported.contains(value_of(it)));
                let landmarks = head.iter().flat_map(|(function, _)| &function.landmarks).map(|&mark| mark.into());
                code.head.members.insert(version, code.numbers.of_hashes(landmarks));
                text.head.members.insert(version, text.numbers.of(head.iter().flat_map(|(_, strings)| strings)));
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
            .map(|(view, stock)| Channel::count((view, Grain::Plain), &stock.own, readers, |_| ()))
    }
}
