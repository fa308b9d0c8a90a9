//! Finds the functions of a runtime that no fingerprint matches, from where they lie and what calls them.
//!
//! A linker lays the program's objects out first, and then each library's together. A runtime calls nothing of the
//! program but `main`. So the stretch in which a runtime's known functions are densest is the runtime's, with all that
//! it calls.

use std::ops::Range;

use itertools::Itertools;
use stemma_evidence::{Function, Reason};

use super::{Owner, Program, Verdict};
use crate::native::fingerprints::Runtimes;

/// The runtime calls `main`, `WinMain` or `DllMain` from within this many calls of the entry point.
const START_UP_DEPTH: usize = 4;
/// A stretch with less weight than this may be a few copied or inlined functions among the program's own.
const LIGHTEST_STRETCH: i64 = 24;

/// What one function says of the stretch that it lies in.
#[derive(Clone, Copy, PartialEq)]
enum Sign<'a> {
    /// It is known to be this library's.
    Known(&'a str),
    /// This library's code calls it.
    CalledBy(&'a str),
    /// It has the shape of one of this library's functions, but is so small that this may be chance.
    Resembles(&'a str),
    Nothing,
    /// It uses what no runtime has, or calls a function that does.
    Own,
}

impl Sign<'_> {
    fn weight_for(self, runtime: &str) -> i64 {
        match self {
            Self::Known(name) if name == runtime => 4,
            Self::CalledBy(name) | Self::Resembles(name) if name == runtime => 2,
            Self::Known(_) | Self::CalledBy(_) | Self::Resembles(_) => 0,
            Self::Nothing => -1,
            Self::Own => -16,
        }
    }
}

/// A program's functions in order of address, with the calls between them.
pub struct Layout<'a> {
    functions: &'a [Function],
    runtimes: &'a Runtimes,
    callees: Vec<Vec<usize>>,
    callers: Vec<Vec<usize>>,
    entry: Option<usize>,
    /// Whether each may be the one that calls `main`.
    starts_up: Vec<bool>,
}

impl<'a> Layout<'a> {
    pub fn new(program: &Program, functions: &'a [Function], runtimes: &'a Runtimes) -> Self {
        let index = |address: &u64| functions.binary_search_by_key(address, |function| function.address).ok();
        let callees = program.routines.iter().map(|routine| routine.targets.iter().filter_map(index).collect_vec());
        let callees = callees.collect_vec();
        let mut callers = vec![Vec::new(); functions.len()];
        for (caller, callees) in callees.iter().enumerate() {
            callees.iter().for_each(|&callee| callers[callee].push(caller));
        }
        let entry = program.image.entry.as_ref().and_then(index);
        let mut starts_up = vec![false; functions.len()];
        let mut level = Vec::from_iter(entry);
        for _ in 0..=START_UP_DEPTH {
            level.retain(|&function| !std::mem::replace(&mut starts_up[function], true));
            level = level.iter().flat_map(|&caller| &callees[caller]).copied().collect();
        }
        Self { functions, runtimes, callees, callers, entry, starts_up }
    }

    pub fn extend_runtimes<'v>(&self, verdicts: &mut [Option<Verdict<'v>>]) {
        let signs = self.signs(verdicts);
        // GNU's start-up code lies before the program's objects, and the rest of its runtime after them.
        let after_entry = self.entry.map_or(0, |entry| entry + 1);
        let first_unknown = (after_entry..signs.len()).find(|&index| matches!(signs[index], Sign::Nothing | Sign::Own));
        let cut = first_unknown.unwrap_or(after_entry);
        for runtime in self.runtimes.iter() {
            // In an ELF file, `main` and the cold parts of all functions lie mixed before the entry point.
            let before = if runtime.is_only_for_elf() { 0..0 } else { 0..cut };
            for part in [before, cut..signs.len()] {
                let stretch = heaviest_stretch(part, |index| signs[index].weight_for(&runtime.name));
                self.claim_stretch(&runtime.name, stretch, &signs, verdicts);
            }
        }
        self.claim_small_helpers(&signs, verdicts);
    }

    fn signs<'v>(&self, verdicts: &[Option<Verdict<'v>>]) -> Vec<Sign<'v>> {
        let library = |index: usize| verdicts[index].and_then(|verdict| verdict.owner.library());
        let is_foreign = self.functions.iter().map(|it| self.runtimes.is_foreign(it)).collect_vec();
        let by_itself = |index: usize| match verdicts[index] {
            Some(verdict) => verdict.owner.library().map_or(Sign::Own, Sign::Known),
            // Another build of a library has some other strings.
            None if is_foreign[index] && self.callers[index].iter().all(|&it| library(it).is_none()) => Sign::Own,
            None => Sign::Nothing,
        };
        let mut signs = (0..verdicts.len()).map(by_itself).collect_vec();

        let mut waiting = signs.iter().positions(|sign| *sign == Sign::Own).collect_vec();
        while let Some(callee) = waiting.pop() {
            for &caller in &self.callers[callee] {
                if signs[caller] == Sign::Nothing {
                    signs[caller] = Sign::Own;
                    waiting.push(caller);
                }
            }
        }

        let mut waiting = (0..signs.len()).filter_map(|index| Some((index, library(index)?))).collect_vec();
        while let Some((caller, name)) = waiting.pop() {
            for &callee in self.callees[caller].iter().filter(|_| !self.starts_up[caller]) {
                if signs[callee] == Sign::Nothing && !is_foreign[callee] {
                    signs[callee] = Sign::CalledBy(name);
                    waiting.push((callee, name));
                }
            }
        }

        for (sign, function) in signs.iter_mut().zip(self.functions).filter(|(sign, _)| **sign == Sign::Nothing) {
            *sign = self.runtimes.having(&function.attribute).map_or(Sign::Nothing, Sign::Resembles);
        }
        signs
    }

    /// Gives a runtime the undecided functions of a stretch, and those that they call.
    fn claim_stretch<'v>(
        &self,
        runtime: &'v str,
        stretch: Range<usize>,
        signs: &[Sign],
        verdicts: &mut [Option<Verdict<'v>>],
    ) {
        let owner = Owner::Library(runtime);
        let mut start = stretch.start;
        for gap in signs[stretch.clone()].split(|sign| matches!(sign, Sign::Known(_) | Sign::CalledBy(_))) {
            // Code of the program's own may have more of its object beside it.
            if !gap.contains(&Sign::Own) {
                for verdict in &mut verdicts[start..start + gap.len()] {
                    verdict.get_or_insert(owner.because(Reason::Neighbours));
                }
            }
            start += gap.len() + 1;
        }
        for index in stretch.clone().filter(|&index| matches!(signs[index], Sign::CalledBy(_))) {
            verdicts[index].get_or_insert(owner.because(Reason::Callers));
        }

        let mut waiting = stretch.filter(|&index| verdicts[index].is_some_and(|it| it.owner == owner)).collect_vec();
        while let Some(caller) = waiting.pop() {
            for &callee in self.callees[caller].iter().filter(|_| !self.starts_up[caller]) {
                if verdicts[callee].is_none()
                    && !self.runtimes.is_foreign(&self.functions[callee])
                    && signs[callee] != Sign::Own
                {
                    verdicts[callee] = Some(owner.because(Reason::Callers));
                    waiting.push(callee);
                }
            }
        }
    }

    /// Outside the stretches, a small function with a runtime's shape needs to lie beside that runtime's code, and to
    /// be called by nothing else.
    fn claim_small_helpers<'v>(&self, signs: &[Sign], verdicts: &mut [Option<Verdict<'v>>]) {
        let count = signs.len();
        for index in (0..count).chain((0..count).rev()) {
            let library = |index: usize| verdicts.get(index).copied().flatten().and_then(|it| it.owner.library());
            let Some(runtime) = self.runtimes.having(&self.functions[index].attribute) else { continue };
            let is_beside =
                [index.checked_sub(1), Some(index + 1)].into_iter().flatten().any(|it| library(it) == Some(runtime));
            if is_beside && signs[index] != Sign::Own && self.callers[index].iter().all(|&it| library(it).is_some()) {
                verdicts[index].get_or_insert(Owner::Library(runtime).because(Reason::Neighbours));
            }
        }
    }
}

/// The part of a range with the greatest sum of weights (Kadane's algorithm), or none of it if that is too light.
fn heaviest_stretch(within: Range<usize>, weight: impl Fn(usize) -> i64) -> Range<usize> {
    let (mut best, mut best_sum) = (0..0, LIGHTEST_STRETCH - 1);
    let (mut start, mut sum) = (within.start, 0);
    for index in within {
        sum += weight(index);
        if sum <= 0 {
            (start, sum) = (index + 1, 0);
        } else if sum > best_sum {
            (best, best_sum) = (start..index + 1, sum);
        }
    }
    best
}
