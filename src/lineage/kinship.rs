//! Whether two programs are related at all.
//!
//! Only their own code and text count. Some of that may still be a library that was not recognised. But a library
//! never calls the program, and its functions are the same or absent, so the call graph around the differences is asked
//! too.

use super::{call_graph::CallGraph, overlap::Overlap, own::Own, views::is_transitions};
use crate::sample::{Readers, View, readers};

/// The share of evidence at which two programs are as likely related as not.
const EVEN_SHARE: f64 = 1.0 / 3.0;
/// The log odds of kinship for each unit of that share's logit.
const STEEPNESS: f64 = 4.0;
/// Strangers may share a few strings of a small library that was not recognised.
const CHANCE_STRINGS: f64 = 8.0;
/// They may share a few plain blocks too.
const CHANCE_LANDMARKS: f64 = 4.0;
/// A few changed functions are recognised by nothing, whatever the edit.
const BENEFIT_OF_DOUBT: f64 = 2.0;
/// That holds in full for programs with this many strings. In tiny ones, what seems their own is mostly not.
const STRINGS_FOR_DOUBT: f64 = 20.0;

/// All that the test reads, by build.
pub(super) struct Judge<'a> {
    pub overlap: &'a Overlap,
    pub own: &'a Own,
    pub graphs: &'a [CallGraph],
    pub platforms: &'a [Option<usize>],
    pub readers: &'a [Option<Readers>],
}

/// `chance` keeps a handful of attributes from counting as proof.
fn cosine([first, second, shared]: [f64; 3], chance: f64) -> f64 {
    shared / ((first * second).sqrt() + chance)
}

impl Judge<'_> {
    /// The log odds that two builds are related.
    pub fn log_odds(&self, ends: [usize; 2]) -> f64 {
        let share = if self.have_one_code(ends) {
            1.0
        } else {
            self.by_own_code(ends).unwrap_or_else(|| self.by_resemblance(ends))
        };
        let logit = |share: f64| libm::log(share / (1.0 - share));
        STEEPNESS * (logit(share.clamp(0.01, 0.99)) - logit(EVEN_SHARE))
    }

    /// Whether they differ only in data, however little of their code is their own.
    fn have_one_code(&self, [one, other]: [usize; 2]) -> bool {
        let distances = |view| {
            self.overlap.channels.iter().filter(move |it| it.view == view).filter_map(|it| it.distance(one, other))
        };
        distances(View::Blocks).next().is_some()
            && distances(View::Blocks).chain(distances(View::Imports)).all(|it| it == 0.0)
    }

    fn by_own_code(&self, [one, other]: [usize; 2]) -> Option<f64> {
        let [code, text] = self.own.counts(one, other);
        let doubt =
            text.map_or(0.0, |[first, second, _]| (first.min(second) / STRINGS_FOR_DOUBT).min(1.0) * BENEFIT_OF_DOUBT);
        let (code, text) = (code.map(|it| cosine(it, CHANCE_LANDMARKS)), text.map(|it| cosine(it, CHANCE_STRINGS)));
        let text = text.filter(|_| readers::agree(View::Strings, self.readers[one], self.readers[other]));
        let Some(code) = code.filter(|_| self.platforms[one] == self.platforms[other]) else { return text };
        let (text, [first, second]) = (text.unwrap_or(0.0), [one, other].map(|build| &self.graphs[build]));
        // A new module is all strangers to one side only, so those of the other side count for little.
        let share = |[support, strangers]: [f64; 2], [_, theirs]: [f64; 2]| {
            let support = support + doubt;
            if strangers == 0.0 { 1.0 } else { support / (support + strangers + libm::log1p(theirs)) }
        };
        let (forward, backward) = (first.evidence(second), second.evidence(first));
        let edited = share(forward, backward).max(share(backward, forward));
        // Another compiler changes every function and no string. A shared library would bring both alike.
        Some(edited.min(code.max(text)).max(text - code))
    }

    fn by_resemblance(&self, [one, other]: [usize; 2]) -> f64 {
        let resemblance = |wanted: &dyn Fn(View) -> bool| {
            let channels = self.overlap.plain().filter(|channel| wanted(channel.view));
            let sum = |sum: [f64; 3], more: [f64; 3]| std::array::from_fn(|index| sum[index] + more[index]);
            channels.filter_map(|channel| channel.counts(one, other)).reduce(sum).map(|it| cosine(it, 1.0))
        };
        // Any two programs share most pairs of instructions, and a report's imports may be a stub's.
        let preferences: [&dyn Fn(View) -> bool; 3] = [
            &|view| !is_transitions(view) && !matches!(view, View::Imports | View::Exports),
            &|view| !is_transitions(view),
            &|_| true,
        ];
        preferences.into_iter().find_map(resemblance).unwrap_or(0.0)
    }
}
