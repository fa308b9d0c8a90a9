//! Finds the functions of a runtime that no fingerprint matches, from where they lie and what calls them.
//!
//! A linker lays the program's objects out first, and then each library's together. A runtime calls nothing of the
//! program but `main`. So the stretch in which a runtime's known functions are densest is the runtime's, with all that
//! it calls.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use stemma_evidence::{Function, Reason};

use super::{Owner, Program, Verdict};
use crate::native::{
    code::Routine,
    fingerprints::{Holder, Runtime, Runtimes},
};

/// The runtime calls `main`, `WinMain` or `DllMain` from within this many calls of the entry point.
const DEEPEST_START_UP: usize = 4;
/// As a rule it does so from within this many.
const USUAL_START_UP: usize = 1;
/// The program may call it too.
const MOST_CALLERS_OF_MAIN: usize = 2;
/// MinGW's start-up object is the first in the file, and has no more functions than this before the entry point.
const MINGW_START_UP: usize = 8;
/// GNU's start-up code has fewer functions than this after the entry point, apart from stubs.
const GNU_START_UP: usize = 12;
const MINGW: &str = "MinGW runtime";
/// MSVC's entry point has no more instructions than this.
const LONGEST_ENTRY_STUB: u32 = 4;
/// The shape of a smaller function that nothing uses says nothing.
const SMALLEST_UNUSED: u32 = 24;
/// A stretch with less weight than this may be a few copied or inlined functions among the program's own.
const LIGHTEST_STRETCH: i64 = 24;

/// What one function says of the stretch that it lies in.
#[derive(Clone, Copy, PartialEq)]
enum Sign<'a> {
    /// It is known to be this library's.
    Known(&'a str),
    /// This library's code calls it.
    CalledBy(&'a str),
    /// It does what one of this library's functions does, as the program's own code may too.
    Like(&'a str),
    /// Only its place, or a shape so small that it may be chance, hints at a library.
    Weak,
    Nothing,
    /// It uses an import that no runtime does, or calls what seems to be the program's own.
    LikelyOwn,
    /// It is known to be the program's own, or has strings that no runtime has.
    Own,
}

impl Sign<'_> {
    fn is_library(self) -> bool {
        matches!(self, Self::Known(_) | Self::CalledBy(_))
    }

    fn is_own(self) -> bool {
        matches!(self, Self::LikelyOwn | Self::Own)
    }

    fn weight_for(self, runtime: &str) -> i64 {
        match self {
            Self::Known(name) if name == runtime => 4,
            Self::Like(name) if name == runtime => 2,
            Self::CalledBy(name) if name == runtime => 1,
            Self::Weak => 0,
            Self::Known(_) | Self::CalledBy(_) | Self::Like(_) | Self::Nothing => -1,
            Self::LikelyOwn => -3,
            Self::Own => -12,
        }
    }
}

/// The verdict on each function, where there is one yet.
type Verdicts<'v> = [Option<Verdict<'v>>];

/// A program's functions in order of address, with the calls between them.
pub struct Layout<'a> {
    functions: &'a [Function],
    routines: &'a [Routine],
    runtimes: &'a Runtimes,
    callees: Vec<Vec<usize>>,
    callers: Vec<Vec<usize>>,
    entry: Option<usize>,
    /// How many calls lead from the entry point to each, up to [`DEEPEST_START_UP`].
    depths: Vec<Option<usize>>,
}

impl<'a> Layout<'a> {
    pub fn new(program: &Program<'a>, functions: &'a [Function], runtimes: &'a Runtimes) -> Self {
        let routines = program.routines;
        let positions = Routine::positions(routines);
        let index = |address: &u64| positions.get(address).copied();
        let callees =
            routines.iter().map(|it| it.targets.iter().filter_map(index).sorted_unstable().dedup().collect_vec());
        let callees = callees.collect_vec();
        let mut callers = vec![Vec::new(); functions.len()];
        for (caller, callees) in callees.iter().enumerate() {
            callees.iter().for_each(|&callee| callers[callee].push(caller));
        }
        let entry = program.image.entry.as_ref().and_then(index);
        let mut depths = vec![None; functions.len()];
        let mut level = Vec::from_iter(entry);
        for depth in 0..=DEEPEST_START_UP {
            level.iter().for_each(|&function| depths[function] = Some(depth));
            let called = level.iter().flat_map(|&caller| &callees[caller]).copied();
            level = called.filter(|&callee| depths[callee].is_none()).unique().collect();
        }
        Self { functions, routines, runtimes, callees, callers, entry, depths }
    }

    pub fn extend_runtimes(&self, verdicts: &mut Verdicts) {
        let doubted = self.doubted(verdicts);
        doubted.iter().positions(|&is_doubted| is_doubted).for_each(|index| verdicts[index] = None);
        let mut signs = self.signs(verdicts);
        self.discount_unknown_after_entry(&mut signs);
        for runtime in self.runtimes.iter() {
            for part in self.parts_for(runtime, &signs) {
                let stretch = heaviest_stretch(part, |index| signs[index].weight_for(&runtime.name));
                // The program's own functions may be like a library's, and lie right beside it.
                let mut firm = stretch.filter(|&index| signs[index].is_library());
                if let (Some(first), Some(last)) = (firm.next(), firm.next_back()) {
                    self.claim_stretch(&runtime.name, first..last + 1, &signs, verdicts);
                }
            }
        }
        self.claim_mingw_start_up(&signs, verdicts);
        self.claim_msvc_start_up(&signs, verdicts);
        self.claim_small_helpers(&signs, verdicts);
    }

    /// The parts of the code that may each hold a stretch of a runtime. They leave out a place where the program's own
    /// code lies, so that no stretch spans that code, however little it shows.
    fn parts_for(&self, runtime: &Runtime, signs: &[Sign]) -> Vec<Range<usize>> {
        let after_main = self.main_before_entry(signs).map_or(0, |main| main + 1);
        let (after_start_up, end) = (self.end_of_start_up(signs), signs.len());
        let only = |part| Vec::from([part]);
        match runtime.holder {
            // `main` and the cold parts of all functions lie mixed before the entry point.
            Holder::Elf => only(after_start_up..end),
            Holder::Pe if self.entry.is_some_and(|entry| entry <= MINGW_START_UP) => only(after_start_up..end),
            Holder::Pe if runtime.name != MINGW => only(after_main..end),
            Holder::Pe | Holder::Any => vec![after_main..after_start_up, after_start_up..end],
        }
    }

    /// The functions that rest on one string, and lie where the program's may: before any firm one of a library.
    fn doubted(&self, verdicts: &Verdicts) -> Vec<bool> {
        let mut doubted = (0..verdicts.len()).map(|index| self.rests_on_one_string(index, verdicts)).collect_vec();
        let firm =
            verdicts.iter().zip(&doubted).map(|(verdict, is_doubted)| verdict.filter(|_| !is_doubted)).collect_vec();
        let signs = self.signs(&firm);
        if let Some(first) = (self.end_of_start_up(&signs)..signs.len()).find(|&index| signs[index].is_library()) {
            doubted[first..].fill(false);
        }
        doubted
    }

    /// Whether all that ties a function to a C library is one string, such as an alphabet, which the program may have too.
    fn rests_on_one_string(&self, function: usize, verdicts: &Verdicts) -> bool {
        let library = verdicts[function].filter(|it| it.reason == Reason::Strings).and_then(|it| it.owner.library());
        let is_c_library = self.runtimes.iter().any(|it| Some(it.name.as_str()) == library && !it.profiles.is_empty());
        let is_library = |&caller: &usize| {
            let is_known = verdicts[caller].is_some_and(|it| it.reason == Reason::Code)
                || self.runtimes.recognition(caller).is_some_and(|it| it.is_sure);
            is_known && !self.may_be_main(caller, function)
        };
        is_c_library
            && self.runtimes.recognition(function).is_none()
            && self.functions[function].strings().count() == 1
            && !self.callers[function].iter().any(is_library)
    }

    fn signs<'v>(&self, verdicts: &Verdicts<'v>) -> Vec<Sign<'v>> {
        let recognised = |index: usize| self.runtimes.recognition(index);
        let library = |index: usize| match verdicts[index] {
            Some(verdict) => verdict.owner.library(),
            None => recognised(index).filter(|it| it.is_sure).map(|it| it.runtime),
        };
        let by_itself = |(index, function): (usize, &Function)| match library(index) {
            Some(name) => Sign::Known(name),
            None if verdicts[index].is_some() => Sign::Own,
            // Another build of a library has some other strings and imports.
            None if self.callers[index].iter().any(|&it| library(it).is_some() && !self.may_be_main(it, index)) => {
                Sign::Nothing
            }
            None if self.runtimes.lack_strings_of(function) => Sign::Own,
            None if self.runtimes.lack_import_of(function) && !self.is_thunk(index) => Sign::LikelyOwn,
            None => Sign::Nothing,
        };
        let mut signs = self.functions.iter().enumerate().map(by_itself).collect_vec();

        let mut waiting = signs.iter().positions(|sign| sign.is_own()).collect_vec();
        while let Some(callee) = waiting.pop() {
            for &caller in &self.callers[callee] {
                if signs[caller] == Sign::Nothing && !self.starts_up(caller) {
                    signs[caller] = Sign::LikelyOwn;
                    waiting.push(caller);
                }
            }
        }

        let mut waiting = (0..signs.len()).filter_map(|index| Some((index, library(index)?))).collect_vec();
        while let Some((caller, name)) = waiting.pop() {
            for &callee in &self.callees[caller] {
                if signs[callee] == Sign::Nothing
                    && !self.may_be_main(caller, callee)
                    && !self.has_other_strings(callee)
                {
                    signs[callee] = Sign::CalledBy(name);
                    waiting.push((callee, name));
                }
            }
        }

        for (index, sign) in signs.iter_mut().enumerate().filter(|(_, sign)| **sign == Sign::Nothing) {
            if let Some(recognition) = recognised(index) {
                *sign = Sign::Like(recognition.runtime);
            } else if self.runtimes.having(&self.functions[index].attribute).is_some() {
                *sign = Sign::Weak;
            }
        }
        signs
    }

    fn starts_up(&self, function: usize) -> bool {
        self.depths[function].is_some_and(|depth| depth <= USUAL_START_UP)
    }

    fn may_be_main(&self, caller: usize, callee: usize) -> bool {
        self.depths[caller].is_some() && self.callers[callee].len() <= MOST_CALLERS_OF_MAIN && !self.is_thunk(callee)
    }

    fn is_thunk(&self, function: usize) -> bool {
        let routine = &self.routines[function];
        routine.instructions == 1 && routine.targets.is_empty() && self.functions[function].apis().next().is_some()
    }

    fn has_other_strings(&self, function: usize) -> bool {
        self.runtimes.lack_strings_of(&self.functions[function])
    }

    /// MSVC's runtime, with the entry point, lies after the program's objects. So `main` is the first of the unknown
    /// functions that start-up code calls.
    fn main_before_entry(&self, signs: &[Sign]) -> Option<usize> {
        let is_started = |index: usize| self.callers[index].iter().any(|&caller| self.starts_up(caller));
        (0..self.entry?).find(|&index| !signs[index].is_library() && is_started(index))
    }

    /// Where the program's objects lie before the entry point, an unknown function or import after it is far more
    /// likely that of another release of the runtime.
    fn discount_unknown_after_entry(&self, signs: &mut [Sign]) {
        let Some(entry) = self.entry.filter(|&entry| entry > MINGW_START_UP && self.pe_runtime().is_some()) else {
            return;
        };
        let (before, after) = signs.split_at_mut(entry);
        let own = |signs: &[Sign]| signs.iter().filter(|sign| **sign == Sign::Own).count();
        if own(before) > own(after) {
            after
                .iter_mut()
                .filter(|sign| matches!(sign, Sign::Nothing | Sign::LikelyOwn))
                .for_each(|sign| *sign = Sign::Weak);
        }
    }

    fn pe_runtime(&self) -> Option<&'static str> {
        self.runtimes.iter().find(|runtime| runtime.holder == Holder::Pe).map(|runtime| runtime.name.as_str())
    }

    /// GNU's start-up code lies before the program's objects, and the rest of its runtime after them. This is the place
    /// after the last function near the entry point that may be the program's.
    fn end_of_start_up(&self, signs: &[Sign]) -> usize {
        let Some(entry) = self.entry else { return 0 };
        let near = (entry + 1..signs.len()).filter(|&index| self.routines[index].instructions > 2).take(GNU_START_UP);
        let may_be_own = |&index: &usize| {
            let is_called_by_library = self.callers[index].iter().any(|&caller| signs[caller].is_library());
            !(is_called_by_library || signs[index].is_library() || matches!(signs[index], Sign::Like(_)))
        };
        near.filter(may_be_own).last().unwrap_or(entry) + 1
    }

    fn claim_stretch<'v>(
        &self,
        runtime: &'v str,
        stretch: Range<usize>,
        signs: &[Sign<'v>],
        verdicts: &mut Verdicts<'v>,
    ) {
        let owner = Owner::Library(runtime);
        for index in stretch.clone() {
            let verdict = match signs[index] {
                Sign::Known(name) => Owner::Library(name).because(Reason::Code),
                Sign::CalledBy(_) => owner.because(Reason::Callers),
                sign if sign != Sign::Own && self.entry == Some(index) => owner.because(Reason::StartUp),
                _ => continue,
            };
            verdicts[index].get_or_insert(verdict);
        }
        self.claim_callees(owner, &stretch, signs, verdicts);

        let is_library = |verdict: &Option<Verdict>| verdict.is_some_and(|it| it.owner != Owner::Program);
        let claimed = stretch.clone().filter(|&index| is_library(&verdicts[index])).collect_vec();
        for gap in claimed.into_iter().tuple_windows().map(|(before, after)| before + 1..after) {
            // Code of the program's own may have more of its object beside it.
            if !signs[gap.clone()].iter().any(|sign| sign.is_own()) {
                verdicts[gap].fill(Some(owner.because(Reason::Neighbours)));
            }
        }
        self.claim_callees(owner, &stretch, signs, verdicts);
    }

    /// Gives a runtime what its functions in a stretch call. A callee outside must not look like the program's.
    fn claim_callees<'v>(&self, owner: Owner<'v>, stretch: &Range<usize>, signs: &[Sign], verdicts: &mut Verdicts<'v>) {
        let mut waiting = stretch.clone().filter(|&it| verdicts[it].is_some_and(|it| it.owner == owner)).collect_vec();
        while let Some(caller) = waiting.pop() {
            for &callee in &self.callees[caller] {
                let is_claimed = || match (stretch.contains(&callee), self.may_be_main(caller, callee)) {
                    (true, false) => true,
                    (true, true) => signs[callee] != Sign::Own,
                    (false, false) => {
                        !signs[callee].is_own()
                            && !self.has_other_strings(callee)
                            && !self.runtimes.lack_import_of(&self.functions[callee])
                    }
                    (false, true) => false,
                };
                if verdicts[callee].is_none() && is_claimed() {
                    verdicts[callee] = Some(owner.because(Reason::Callers));
                    waiting.push(callee);
                }
            }
        }
    }

    /// This code differs in nearly every release.
    fn claim_mingw_start_up(&self, signs: &[Sign], verdicts: &mut Verdicts) {
        let Some(entry) = self.entry.filter(|&entry| entry <= MINGW_START_UP) else { return };
        if self.runtimes.iter().any(|runtime| runtime.name == MINGW) && !signs[..=entry].contains(&Sign::Own) {
            for verdict in &mut verdicts[..=entry] {
                verdict.get_or_insert(Owner::Library(MINGW).because(Reason::StartUp));
            }
        }
    }

    /// MSVC's entry point calls one function of the runtime, and goes on to the one just before it, which calls `main`.
    fn claim_msvc_start_up(&self, signs: &[Sign], verdicts: &mut Verdicts) {
        let (Some(entry @ 1..), Some(runtime)) = (self.entry, self.pe_runtime()) else { return };
        let callees = &self.callees[entry];
        let is_stub = self.routines[entry].instructions <= LONGEST_ENTRY_STUB
            && callees.len() == 2
            && callees.contains(&(entry - 1));
        let has_shape = self.runtimes.having(&self.functions[entry].attribute) == Some(runtime);
        if is_stub && has_shape && signs[entry - 1] != Sign::Own {
            for verdict in &mut verdicts[entry - 1..=entry] {
                verdict.get_or_insert(Owner::Library(runtime).because(Reason::StartUp));
            }
        }
    }

    /// Outside the stretches, a small function with a runtime's shape needs to lie beside that runtime's code, and to
    /// be used by libraries alone, or by nothing. The thunk of an import may be called by anything.
    fn claim_small_helpers(&self, signs: &[Sign], verdicts: &mut Verdicts) {
        let taken: FxHashSet<&u64> = self.routines.iter().flat_map(|routine| &routine.taken).collect();
        let count = signs.len();
        for index in (0..count).chain((0..count).rev()) {
            let library = |index: usize| verdicts.get(index).copied().flatten().and_then(|it| it.owner.library());
            let Some(runtime) = self.runtimes.having(&self.functions[index].attribute) else { continue };
            let is_beside =
                [index.checked_sub(1), Some(index + 1)].into_iter().flatten().any(|it| library(it) == Some(runtime));
            let callers = &self.callers[index];
            let is_helper = if callers.is_empty() {
                let function = &self.functions[index];
                function.size >= SMALLEST_UNUSED
                    && function.name.is_none()
                    && !taken.contains(&function.address)
                    && Some(index) > self.entry
            } else {
                self.is_thunk(index) || callers.iter().all(|&it| library(it).is_some() && !self.starts_up(it))
            };
            if is_beside && is_helper && !signs[index].is_own() {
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
