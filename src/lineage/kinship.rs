//! Whether two programs are related at all.
//!
//! Only their own code and text count. Some of that may still be a library that was not recognised. But a library
//! never calls the program, so their heads must agree too, and so must the call graph around their differences.

use std::sync::Arc;

use super::{Kinship, call_graph::CallGraph, overlap::Overlap, own::Own, views::is_transitions};
use crate::sample::{Build, Readers, View, platform::Platform, readers};

/// The benefit of the doubt holds in full for programs with this many strings. In tiny ones, what seems their own is
/// mostly not.
const STRINGS_FOR_DOUBT: f64 = 20.0;
/// Two heads with fewer strings between them tell nothing.
const FEWEST_IN_HEADS: f64 = 8.0;

/// All that the test reads, by build.
pub(super) struct Judge<'a> {
    pub overlap: &'a Overlap,
    pub own: &'a Own,
    pub graphs: &'a [CallGraph],
    pub facts: &'a [Option<Arc<Build>>],
    pub readers: &'a [Option<Readers>],
    pub parameters: &'a Kinship,
}

/// `chance` keeps a handful of attributes from counting as proof.
fn cosine([first, second, shared]: [f64; 3], chance: f64) -> f64 {
    shared / ((first * second).sqrt() + chance)
}

impl Judge<'_> {
    /// The log odds that two builds are related.
    pub fn log_odds(&self, ends: [usize; 2]) -> f64 {
        let share = match self.by_own_code(ends) {
            _ if self.have_one_code(ends) => 1.0,
            Some(share) => share.min(self.by_heads(ends).unwrap_or(1.0)),
            None => self.by_resemblance(ends),
        };
        let logit = |share: f64| libm::log(share / (1.0 - share));
        self.parameters.steepness * (logit(share.clamp(0.01, 0.99)) - logit(self.parameters.even_share))
    }

    /// Whether what they share is the programs themselves, and no part of them. It then counts although other families
    /// have it too, as heirs have their donor's code.
    pub fn is_donor(&self, ends: [usize; 2]) -> bool {
        self.by_heads(ends).is_some_and(|share| share >= 1.0 - self.parameters.even_share)
    }

    /// Whether they differ only in data, however little of their code is their own.
    fn have_one_code(&self, [one, other]: [usize; 2]) -> bool {
        let distances = |view| {
            self.overlap.channels.iter().filter(move |it| it.view == view).filter_map(|it| it.distance(one, other))
        };
        distances(View::Blocks).next().is_some()
            && distances(View::Blocks).chain(distances(View::Imports)).all(|it| it == 0.0)
    }

    fn platforms(&self, ends: [usize; 2]) -> [Option<Platform>; 2] {
        ends.map(|build| self.facts[build].as_ref().map(|facts| facts.platform))
    }

    fn have_comparable_text(&self, [one, other]: [usize; 2]) -> bool {
        readers::agree(View::Strings, self.readers[one], self.readers[other])
    }

    fn by_own_code(&self, ends @ [one, other]: [usize; 2]) -> Option<f64> {
        let Kinship { chance_landmarks, chance_strings, benefit_of_doubt, .. } = *self.parameters;
        let [code, text] = self.own.counts(one, other);
        let fewer_strings = text.map_or(0.0, |[first, second, _]| first.min(second));
        let doubt = (fewer_strings / STRINGS_FOR_DOUBT).min(1.0) * benefit_of_doubt;
        let text = text.filter(|_| self.have_comparable_text(ends));
        let lasting = text.map(|text| self.by_text_and_calls(ends, text));
        let [ours, theirs] = self.platforms(ends);
        let Some(code @ [first, second, shared]) = code.filter(|_| ours == theirs) else { return lasting };

        let likeness = cosine(code, chance_landmarks).max(text.map_or(0.0, |text| cosine(text, chance_strings)));
        let as_an_edit = likeness.min(self.edited_share(ends, doubt));
        // Another compiler changes every function and no string. A shared library would bring both alike.
        let code_beyond_chance = cosine([first, second, (shared - chance_landmarks).max(0.0)], 1.0);
        let as_a_rebuild = lasting.unwrap_or(0.0) - code_beyond_chance;
        Some(as_an_edit.max(as_a_rebuild))
    }

    /// The share of what no compiler changes. The APIs tell a rebuilt program from a stranger with one of its tables.
    fn by_text_and_calls(&self, ends @ [one, other]: [usize; 2], text: [f64; 3]) -> f64 {
        let has_one_system = match self.platforms(ends) {
            [Some(Platform::Native(ours, _)), Some(Platform::Native(theirs, _))] => ours == theirs,
            _ => false,
        };
        match self.own.call_counts(one, other).filter(|_| has_one_system && self.by_heads(ends).is_some()) {
            Some(calls) => (cosine(text, self.parameters.chance_strings_with_calls) * cosine(calls, 1.0)).sqrt(),
            None => cosine(text, self.parameters.chance_strings),
        }
    }

    /// The share of the changed functions that look edited, and not each program's own.
    fn edited_share(&self, ends: [usize; 2], doubt: f64) -> f64 {
        // A new module is all strangers to one side only, so those of the other side count for little.
        let share = |[support, strangers]: [f64; 2], [_, theirs]: [f64; 2]| {
            let support = support + doubt;
            if strangers == 0.0 { 1.0 } else { support / (support + strangers + libm::log1p(theirs)) }
        };
        let [first, second] = ends.map(|build| &self.graphs[build]);
        let [forward, backward] = first.evidence(second);
        share(forward, backward).max(share(backward, forward))
    }

    /// The geometric mean of the shares of their heads that the other program has. An heir has all of its donor's
    /// head, and a head of its own.
    fn by_heads(&self, ends @ [one, other]: [usize; 2]) -> Option<f64> {
        let head = |own: usize, theirs: usize| {
            let [code, text] = self.own.head_counts(own, theirs);
            let [strings, found] = text.filter(|[strings, _]| *strings > 0.0)?;
            // Strings may be scrambled, and landmarks then tell.
            let by_code = code.map_or(0.0, |[landmarks, found]| found / (landmarks + self.parameters.chance_landmarks));
            Some((strings, by_code.max(found / strings)))
        };
        let (strings, shares): (Vec<f64>, Vec<f64>) = head(one, other).into_iter().chain(head(other, one)).unzip();
        let is_telling = strings.iter().sum::<f64>() >= FEWEST_IN_HEADS && self.have_comparable_text(ends);
        shares.into_iter().reduce(|one, other| (one * other).sqrt()).filter(|_| is_telling)
    }

    fn by_resemblance(&self, [one, other]: [usize; 2]) -> f64 {
        let resemblance = |wanted: &dyn Fn(View) -> bool| {
            let channels = self.overlap.plain().filter(|channel| wanted(channel.view));
            let sum = |sum: [f64; 3], more: [f64; 3]| std::array::from_fn(|index| sum[index] + more[index]);
            let (views, counts): (Vec<View>, Vec<_>) =
                channels.filter_map(|channel| Some((channel.view, channel.counts(one, other)?))).unzip();
            let is_run = views.iter().any(|view| matches!(view, View::Calls | View::Behaviour));
            let chance = if is_run { self.parameters.chance_events } else { 1.0 };
            counts.into_iter().reduce(sum).map(|it| cosine(it, chance))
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
