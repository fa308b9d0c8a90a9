//! Whether two programs are related at all.
//!
//! Resemblance is not enough: two small programs that link the same runtime are nearly identical. But a runtime never
//! calls the program, and is never half there. So relatives are told by what surrounds their differences.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    overlap::Overlap,
    views::{Witness, is_transitions, witness},
};
use crate::sample::{Features, Location, View};

/// The share of evidence at which two programs are as likely related as not.
const EVEN_SHARE: f64 = 1.0 / 3.0;
/// The log odds of kinship for each unit of that share's logit.
const STEEPNESS: f64 = 4.0;
/// Any two programs may each call a few of the same library functions from one place only.
const CHANCE_HELPERS: usize = 2;

/// The log odds that two versions are related.
pub(super) fn log_odds(overlap: &Overlap, [one, other]: [usize; 2], features: [&Features; 2]) -> f64 {
    let resemblance = |wanted: &dyn Fn(View) -> bool| {
        let channels = overlap.plain().filter(|channel| wanted(channel.view));
        let sum = |sum: [f64; 3], more: [f64; 3]| std::array::from_fn(|index| sum[index] + more[index]);
        let [first, second, shared] = channels.filter_map(|channel| channel.counts(one, other)).reduce(sum)?;
        // The one added keeps a handful of attributes from counting as proof.
        Some(shared / ((first * second).sqrt() + 1.0))
    };
    let is_static = |view| matches!(witness(view), Witness::Code | Witness::Text);
    let has_functions = features.iter().all(|features| !features.locations.is_empty())
        && overlap.plain().all(|channel| {
            channel.view != View::Functions || !channel.is_mixed() || channel.counts(one, other).is_some()
        });
    let share = if has_functions && resemblance(&is_static).is_some() {
        let [first, second] = features.map(CallGraph::of);
        let identical = first.unchanged(&second).len() as f64 / ((first.0.len() * second.0.len()) as f64).sqrt();
        let telling = |view| is_static(view) && !is_transitions(view);
        let alike = resemblance(&telling).or_else(|| resemblance(&is_static)).unwrap_or(0.0);
        // A new module is all strangers to one side only, so those of the other side count for little.
        let share = |[support, strangers]: [f64; 2], [_, theirs]: [f64; 2]| {
            if strangers == 0.0 { 1.0 } else { support / (support + strangers + libm::log1p(theirs)) }
        };
        let (forward, backward) = (first.evidence(&second), second.evidence(&first));
        let edited = share(forward, backward).max(share(backward, forward));
        // Another compiler changes every function and no string. A shared library would bring both alike.
        let text = resemblance(&|view| view == View::Strings).unwrap_or(0.0);
        edited.min(alike).max(text - identical)
    } else {
        // Any two programs share most pairs of instructions, and a report's imports may be a stub's.
        let preferences: [&dyn Fn(View) -> bool; 3] = [
            &|view| !is_transitions(view) && !matches!(view, View::Imports | View::Exports),
            &|view| !is_transitions(view),
            &|_| true,
        ];
        preferences.into_iter().find_map(resemblance).unwrap_or(0.0)
    };
    let logit = |share: f64| libm::log(share / (1.0 - share));
    STEEPNESS * (logit(share.clamp(0.01, 0.99)) - logit(EVEN_SHARE))
}

/// Whether a function is the same in two binaries. Its hash leaves out constants, and its landmarks do not.
fn is_same(one: &Location, other: &Location) -> bool {
    one.landmarks.is_empty()
        || other.landmarks.is_empty()
        || one.landmarks.iter().any(|mark| other.landmarks.contains(mark))
}

/// The functions of a binary by their hash, each with its callers.
struct CallGraph<'a>(FxHashMap<&'a str, (&'a Location, Vec<&'a str>)>);

impl<'a> CallGraph<'a> {
    fn of(features: &'a Features) -> Self {
        let mut callers = FxHashMap::<u64, Vec<&str>>::default();
        for (hash, location) in &features.locations {
            location.callees.iter().for_each(|&callee| callers.entry(callee).or_default().push(hash));
        }
        let functions = features.locations.iter();
        Self(
            functions
                .map(|(hash, at)| (hash.as_str(), (at, callers.remove(&at.address).unwrap_or_default())))
                .collect(),
        )
    }

    fn unchanged(&self, other: &Self) -> FxHashSet<&'a str> {
        let same = |hash: &str, location| other.0.get(hash).is_some_and(|(theirs, _)| is_same(location, theirs));
        self.0.iter().filter(|(hash, (location, _))| same(hash, location)).map(|(hash, _)| *hash).collect()
    }

    /// How many of its functions speak for `other` being an edit of it, and how many for its being another program.
    ///
    /// For an edit speak a changed function that keeps its landmarks, an unchanged one that calls a changed one, and
    /// an unchanged helper that only such a one calls. Against it speaks a changed function that keeps no landmarks.
    fn evidence(&self, other: &Self) -> [f64; 2] {
        let unchanged = self.unchanged(other);
        let changed = other.0.iter().filter(|(hash, _)| !unchanged.contains(*hash));
        let their_landmarks: FxHashSet<u32> = changed.flat_map(|(_, (at, _))| at.landmarks.iter().copied()).collect();
        // The linker alters constants in a runtime too, so only a change of shape is evidence either way.
        let is_reshaped = |hash: &str| self.0.contains_key(hash) != other.0.contains_key(hash);
        // A function without landmarks is so plain that it could be anyone's.
        let is_distinct = |hash: &str| !self.0[hash].0.landmarks.is_empty();
        let (mut supporters, mut strangers) = (FxHashSet::default(), 0);
        for (&hash, (location, callers)) in self.0.iter().filter(|(hash, _)| is_distinct(hash) && is_reshaped(hash)) {
            let surviving = location.landmarks.iter().filter(|mark| their_landmarks.contains(mark)).count();
            if surviving >= location.landmarks.len().div_ceil(2).min(2) {
                supporters.insert(hash);
            } else {
                strangers += 1;
                supporters.extend(callers.iter().find(|caller| !is_reshaped(caller) && is_distinct(caller)));
            }
        }
        let is_helper =
            |callers: &[&str]| matches!(callers, [caller] if is_reshaped(caller) || supporters.contains(caller));
        let helpers = unchanged
            .iter()
            .filter(|hash| is_distinct(hash) && is_helper(&self.0[*hash].1) && is_helper(&other.0[*hash].1));
        let support = supporters.len() + helpers.count().saturating_sub(CHANCE_HELPERS);
        [support as f64, f64::from(strangers)]
    }
}
