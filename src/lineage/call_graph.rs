//! Whether the functions in which two programs differ are edits, or each program's own.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::sets::common;
use crate::sample::{Features, Function};

/// Any two programs may each call a few of the same library functions from one place only.
const CHANCE_HELPERS: usize = 2;
/// Shorter names are `main`, or a minifier's.
const SHORTEST_NAME: usize = 6;
/// By how many of its strings a function is recognised.
const LABELS: usize = 4;

/// One shape of function.
#[derive(Clone, Copy)]
struct Node<'a> {
    hash: u64,
    is_own: bool,
    landmarks: &'a [u32],
    /// Hashes of its name and of a few of its own strings, which outlast a rewrite.
    labels: &'a [u32],
    /// Indices of nodes.
    callers: &'a [u32],
}

/// The functions of a binary, in order of their hashes. A case keeps thousands of these, so their lists are laid end to
/// end.
pub(super) struct CallGraph {
    hashes: Box<[u64]>,
    are_own: Box<[bool]>,
    /// Where each list starts: three for each function, and then the end of the last.
    starts: Box<[u32]>,
    lists: Box<[u32]>,
}

fn labels(function: &Function, libraries: &FxHashMap<&str, &str>) -> Vec<u32> {
    let strings = function.strings().filter(|it| !libraries.contains_key(it.as_str()));
    let texts = function.name.iter().filter(|name| name.len() >= SHORTEST_NAME).chain(strings.take(LABELS));
    texts.map(|text| xxh3_64(text.as_bytes()) as u32).collect()
}

impl CallGraph {
    pub fn of(features: &Features) -> Self {
        let libraries = features.libraries();
        let hashed = features.functions.iter().map(|function| (xxh3_64(function.attribute.as_bytes()), function));
        let own: FxHashSet<u64> = hashed.clone().filter(|(_, it)| it.origin.is_own()).map(|(hash, _)| hash).collect();
        let shapes =
            hashed.clone().sorted_by_key(|(hash, _)| *hash).dedup_by(|one, other| one.0 == other.0).collect_vec();
        let mut callers = FxHashMap::<u64, Vec<u32>>::default();
        for (hash, function) in hashed {
            let index = shapes.partition_point(|(other, _)| *other < hash) as u32;
            function.callees.iter().for_each(|&callee| callers.entry(callee).or_default().push(index));
        }
        let (mut starts, mut lists) = (vec![0], Vec::new());
        for (_, function) in &shapes {
            let callers =
                callers.remove(&function.address).into_iter().flatten().sorted_unstable().dedup().collect_vec();
            for list in [&function.landmarks, &labels(function, &libraries), &callers] {
                lists.extend(list);
                starts.push(lists.len() as u32);
            }
        }
        Self {
            hashes: shapes.iter().map(|(hash, _)| *hash).collect(),
            are_own: shapes.iter().map(|(hash, _)| own.contains(hash)).collect(),
            starts: starts.into(),
            lists: lists.into(),
        }
    }

    /// Leaves out the functions that at least `least` families have.
    pub fn discount_common(graphs: &mut [Self], families: &[Vec<usize>], least: usize) {
        let held = families.iter().flat_map(|family| {
            family.iter().flat_map(|&build| graphs[build].hashes.iter().copied()).collect::<FxHashSet<u64>>()
        });
        let common = common(held, least);
        for Self { hashes, are_own, .. } in graphs {
            are_own.iter_mut().zip(hashes).for_each(|(is_own, hash)| *is_own &= common.binary_search(hash).is_err());
        }
    }

    fn node(&self, index: usize) -> Node<'_> {
        let [landmarks, labels, callers] = [0, 1, 2].map(|list| {
            &self.lists[self.starts[3 * index + list] as usize..self.starts[3 * index + list + 1] as usize]
        });
        Node { hash: self.hashes[index], is_own: self.are_own[index], landmarks, labels, callers }
    }

    fn nodes(&self) -> impl Iterator<Item = Node<'_>> + Clone {
        (0..self.hashes.len()).map(|index| self.node(index))
    }

    fn callers<'a>(&'a self, node: Node<'a>) -> impl Iterator<Item = Node<'a>> {
        node.callers.iter().map(|&caller| self.node(caller as usize))
    }

    fn find(&self, hash: u64) -> Option<Node<'_>> {
        self.hashes.binary_search(&hash).ok().map(|index| self.node(index))
    }

    /// The same function in this binary. Its hash leaves out constants, and its landmarks do not.
    fn unchanged(&self, node: Node) -> Option<Node<'_>> {
        self.find(node.hash).filter(|own| {
            own.landmarks.is_empty()
                || node.landmarks.is_empty()
                || own.landmarks.iter().any(|mark| node.landmarks.contains(mark))
        })
    }

    /// How many of its own functions speak for `other` being an edit of it, and how many for its being another program.
    ///
    /// For an edit speak a changed function that keeps its landmarks or labels, an unchanged one that calls a changed
    /// one, and an unchanged helper that only such a one calls. Against it speaks a changed function that keeps
    /// neither.
    pub fn evidence(&self, other: &Self) -> [f64; 2] {
        let changed = other.nodes().filter(|&node| self.unchanged(node).is_none()).collect_vec();
        let their_labels: FxHashSet<&u32> =
            changed.iter().filter(|node| node.is_own).flat_map(|node| node.labels).collect();
        let their_landmarks: FxHashMap<&u32, bool> =
            changed.iter().flat_map(|node| node.landmarks.iter().map(|mark| (mark, node.is_own))).collect();
        // The linker alters constants in a runtime too, so only a change of shape is evidence either way.
        let is_reshaped = |node: Node| self.find(node.hash).is_some() != other.find(node.hash).is_some();
        // A function without landmarks is so plain that it could be anyone's.
        let counts =
            |node: Node| !node.landmarks.is_empty() && node.is_own && other.find(node.hash).is_none_or(|it| it.is_own);
        let (mut supporters, mut strangers) = (FxHashSet::default(), 0);
        for node in self.nodes().filter(|&node| counts(node) && is_reshaped(node)) {
            let labels = node.labels.iter().filter(|label| their_labels.contains(label)).count();
            let surviving = node.landmarks.iter().filter_map(|mark| their_landmarks.get(mark)).collect_vec();
            if labels >= node.labels.len().div_ceil(2).max(1) {
                supporters.insert(node.hash);
            } else if surviving.len() < node.landmarks.len().div_ceil(2).min(2) {
                strangers += 1;
                supporters.extend(
                    self.callers(node).find(|&caller| !is_reshaped(caller) && counts(caller)).map(|it| it.hash),
                );
            } else if surviving.contains(&&true) {
                supporters.insert(node.hash);
            }
        }
        let is_helper = |node: Node, graph: &Self| {
            graph
                .callers(node)
                .exactly_one()
                .is_ok_and(|caller| is_reshaped(caller) || supporters.contains(&caller.hash))
        };
        let helpers = self.nodes().filter(|&node| {
            counts(node)
                && is_helper(node, self)
                && other.unchanged(node).is_some_and(|theirs| is_helper(theirs, other))
        });
        let support = supporters.len() + helpers.count().saturating_sub(CHANCE_HELPERS);
        [support as f64, f64::from(strangers)]
    }
}

/// The indices of the functions that one calls.
pub(super) fn callees(functions: &[Function], caller: usize) -> impl Iterator<Item = usize> {
    functions[caller].callees.iter().filter_map(|address| functions.binary_search_by_key(address, |it| it.address).ok())
}
