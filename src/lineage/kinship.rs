//! Whether two programs are related at all.
//!
//! Only their own code and text count. Some of that may still be a library that was not recognised. But a library
//! never calls the program, and its functions are the same or absent, so the call graph around the differences is asked
//! too.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::{overlap::Overlap, own::Own, views::is_transitions};
use crate::sample::{
    Features, Function, View, readings,
    vocabulary::{Kind, prefix_of},
};

/// The share of evidence at which two programs are as likely related as not.
const EVEN_SHARE: f64 = 1.0 / 3.0;
/// The log odds of kinship for each unit of that share's logit.
const STEEPNESS: f64 = 4.0;
/// Any two programs may each call a few of the same library functions from one place only.
const CHANCE_HELPERS: usize = 2;

/// Strangers may share a few strings of a small library that was not recognised.
const CHANCE_STRINGS: f64 = 8.0;
/// A few changed functions are recognised by nothing, whatever the edit.
const BENEFIT_OF_DOUBT: f64 = 2.0;
/// Shorter names are `main`, or a minifier's.
const SHORTEST_NAME: usize = 6;
/// By how many of its strings a function is recognised.
const LABELS: usize = 4;

/// All that the test reads, by build.
pub(super) struct Judge<'a> {
    pub overlap: &'a Overlap,
    pub own: &'a Own,
    pub graphs: &'a [CallGraph],
    pub platforms: &'a [Option<usize>],
    pub readings: &'a [Option<u32>],
}

/// `chance` keeps a handful of attributes from counting as proof.
fn cosine([first, second, shared]: [f64; 3], chance: f64) -> f64 {
    shared / ((first * second).sqrt() + chance)
}

impl Judge<'_> {
    /// The log odds that two builds are related.
    pub fn log_odds(&self, ends: [usize; 2]) -> f64 {
        let share = self.by_own_code(ends).unwrap_or_else(|| self.by_resemblance(ends));
        let logit = |share: f64| libm::log(share / (1.0 - share));
        STEEPNESS * (logit(share.clamp(0.01, 0.99)) - logit(EVEN_SHARE))
    }

    fn by_own_code(&self, [one, other]: [usize; 2]) -> Option<f64> {
        let [code, text] = self.own.counts(one, other);
        let (code, text) = (code.map(|it| cosine(it, 1.0)), text.map(|it| cosine(it, CHANCE_STRINGS)));
        let text = text.filter(|_| readings::agree(View::Strings, self.readings[one], self.readings[other]));
        let Some(code) = code.filter(|_| self.platforms[one] == self.platforms[other]) else { return text };
        let (text, [first, second]) = (text.unwrap_or(0.0), [one, other].map(|build| &self.graphs[build]));
        // A new module is all strangers to one side only, so those of the other side count for little.
        let share = |[support, strangers]: [f64; 2], [_, theirs]: [f64; 2]| {
            let support = support + BENEFIT_OF_DOUBT;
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

/// One shape of function.
struct Node {
    hash: u64,
    is_own: bool,
    landmarks: Box<[u32]>,
    /// Hashes of its name and of a few of its own strings, which outlast a rewrite.
    labels: Box<[u32]>,
    /// Indices of nodes.
    callers: Box<[u32]>,
}

fn labels(function: &Function, libraries: &FxHashSet<&String>) -> Box<[u32]> {
    let strings = function.uses.iter().filter(|it| prefix_of(it) == Kind::String.prefix() && !libraries.contains(it));
    let texts = function.name.iter().filter(|name| name.len() >= SHORTEST_NAME).chain(strings.take(LABELS));
    texts.map(|text| xxh3_64(text.as_bytes()) as u32).collect()
}

/// The functions of a binary, in order of their hashes.
pub(super) struct CallGraph(Vec<Node>);

impl CallGraph {
    pub fn of(features: &Features) -> Self {
        let libraries: FxHashSet<&String> = features.origins.values().flatten().collect();
        let hashed = features.functions.iter().map(|function| (xxh3_64(function.attribute.as_bytes()), function));
        let shapes =
            hashed.clone().sorted_by_key(|(hash, _)| *hash).dedup_by(|one, other| one.0 == other.0).collect_vec();
        let mut callers = FxHashMap::<u64, Vec<u32>>::default();
        for (hash, function) in hashed {
            let index = shapes.partition_point(|(other, _)| *other < hash) as u32;
            function.callees.iter().for_each(|&callee| callers.entry(callee).or_default().push(index));
        }
        let node = |&(hash, function): &(u64, &Function)| Node {
            hash,
            is_own: !libraries.contains(&function.attribute),
            landmarks: function.landmarks.as_slice().into(),
            labels: labels(function, &libraries),
            callers: callers.remove(&function.address).into_iter().flatten().unique().collect(),
        };
        Self(shapes.iter().map(node).collect())
    }

    fn find(&self, hash: u64) -> Option<&Node> {
        self.0.binary_search_by_key(&hash, |node| node.hash).ok().map(|index| &self.0[index])
    }

    /// The same function in another binary. Its hash leaves out constants, and its landmarks do not.
    fn unchanged<'a>(&'a self, node: &Node) -> Option<&'a Node> {
        self.find(node.hash).filter(|own| {
            own.landmarks.is_empty()
                || node.landmarks.is_empty()
                || own.landmarks.iter().any(|mark| node.landmarks.contains(mark))
        })
    }

    /// How many of its own functions speak for `other` being an edit of it, and how many for its being another program.
    ///
    /// For an edit speak a changed function that keeps its landmarks or labels, an unchanged one that calls a changed one, and
    /// an unchanged helper that only such a one calls. Against it speaks a changed function that keeps no landmarks.
    fn evidence(&self, other: &Self) -> [f64; 2] {
        let changed = other.0.iter().filter(|node| self.unchanged(node).is_none());
        let their_labels: FxHashSet<u32> =
            changed.clone().filter(|node| node.is_own).flat_map(|node| &node.labels).copied().collect();
        let their_landmarks: FxHashMap<u32, bool> =
            changed.flat_map(|node| node.landmarks.iter().map(|&mark| (mark, node.is_own))).collect();
        // The linker alters constants in a runtime too, so only a change of shape is evidence either way.
        let is_reshaped = |node: &Node| self.find(node.hash).is_some() != other.find(node.hash).is_some();
        // A function without landmarks is so plain that it could be anyone's.
        let counts =
            |node: &Node| !node.landmarks.is_empty() && node.is_own && other.find(node.hash).is_none_or(|it| it.is_own);
        let (mut supporters, mut strangers) = (FxHashSet::default(), 0);
        for node in self.0.iter().filter(|node| counts(node) && is_reshaped(node)) {
            let surviving = node.landmarks.iter().filter_map(|mark| their_landmarks.get(mark)).collect_vec();
            if 2 * node.labels.iter().filter(|label| their_labels.contains(label)).count()
                > node.labels.len().saturating_sub(1)
            {
                supporters.insert(node.hash);
            } else if surviving.len() < node.landmarks.len().div_ceil(2).min(2) {
                strangers += 1;
                let mut callers = node.callers.iter().map(|&caller| &self.0[caller as usize]);
                supporters.extend(callers.find(|caller| !is_reshaped(caller) && counts(caller)).map(|it| it.hash));
            } else if surviving.contains(&&true) {
                supporters.insert(node.hash);
            }
        }
        let is_helper = |node: &Node, graph: &Self| {
            let caller = node.callers.iter().map(|&caller| &graph.0[caller as usize]).exactly_one();
            caller.is_ok_and(|caller| is_reshaped(caller) || supporters.contains(&caller.hash))
        };
        let helpers = self.0.iter().filter(|node| {
            counts(node)
                && is_helper(node, self)
                && other.unchanged(node).is_some_and(|theirs| is_helper(theirs, other))
        });
        let support = supporters.len() + helpers.count().saturating_sub(CHANCE_HELPERS);
        [support as f64, f64::from(strangers)]
    }
}
