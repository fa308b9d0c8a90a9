//! Whether the functions in which two programs differ are edits, or each program's own.

use itertools::{EitherOrBoth, Itertools};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    profile::{Profile, Routine},
    sets::common,
};
use crate::sample::Function;

/// Any two programs may each call a few of the same library functions from one place only.
const CHANCE_HELPERS: usize = 2;
/// Shorter names are `main`, or a minifier's.
const SHORTEST_NAME: usize = 6;
/// By how many of its strings a function is recognised.
const LABELS: usize = 4;

/// One shape of function.
#[derive(Clone, Copy)]
struct Node<'a> {
    index: usize,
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

fn labels<'a>(profile: &'a Profile, function: &'a Routine) -> impl Iterator<Item = u32> {
    let strings = profile.strings(function).iter().filter(|string| profile.is_own(string)).take(LABELS);
    let name = function.name.filter(|name| name.length >= SHORTEST_NAME).map(|name| name.hash);
    name.into_iter().chain(strings.map(|string| string.hash)).map(|hash| hash as u32)
}

impl CallGraph {
    #[inline(never)]
    pub fn of(profile: &Profile) -> Self {
        let functions = &profile.routines;
        let by_shape = functions.iter().map(|function| function.shape).zip(0..).sorted_unstable().collect_vec();
        let shapes = by_shape.chunk_by(|one: &(u64, usize), other| one.0 == other.0).collect_vec();
        // Taken in the order of the nodes, each function's callers come out in order.
        let calls = shapes.iter().zip(0..).flat_map(|(alike, node)| {
            alike.iter().flat_map(|&(_, it)| profile.callees(&functions[it])).map(move |&callee| (callee, node))
        });
        let mut callers = vec![Vec::new(); functions.len()];
        calls.for_each(|(callee, node)| callers[callee].push(node));
        let (mut starts, mut lists) = (vec![0], Vec::new());
        for first in shapes.iter().map(|alike| alike[0].1) {
            lists.extend(profile.landmarks(&functions[first]));
            starts.push(lists.len() as u32);
            lists.extend(labels(profile, &functions[first]));
            starts.push(lists.len() as u32);
            lists.extend(callers[first].iter().dedup());
            starts.push(lists.len() as u32);
        }
        Self {
            hashes: shapes.iter().map(|alike| alike[0].0).collect(),
            are_own: shapes.iter().map(|alike| alike.iter().any(|&(_, it)| functions[it].is_own)).collect(),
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

    /// For each of two binaries, how many of its own functions speak for the other being an edit of it, and how many for
    /// its being another program.
    pub fn evidence(&self, other: &Self) -> [[f64; 2]; 2] {
        let mut sides = [self, other].map(|graph| Side { graph, twins: vec![None; graph.hashes.len()] });
        let [ours, theirs] = [self, other].map(|graph| graph.hashes.iter().enumerate());
        for ((one, _), (twin, _)) in ours.merge_join_by(theirs, |a, b| a.1.cmp(b.1)).filter_map(EitherOrBoth::both) {
            (sides[0].twins[one], sides[1].twins[twin]) = (Some(twin), Some(one));
        }
        [sides[0].evidence(&sides[1]), sides[1].evidence(&sides[0])]
    }
}

/// One of two binaries that are compared.
struct Side<'a> {
    graph: &'a CallGraph,
    /// For each node, the other's node of the same shape.
    twins: Vec<Option<usize>>,
}

impl<'a> Side<'a> {
    fn node(&self, index: usize) -> Node<'a> {
        let CallGraph { are_own, starts, lists, .. } = self.graph;
        let list = |place: usize| &lists[starts[3 * index + place] as usize..starts[3 * index + place + 1] as usize];
        Node { index, is_own: are_own[index], landmarks: list(0), labels: list(1), callers: list(2) }
    }

    fn nodes(&self) -> impl Iterator<Item = Node<'a>> {
        (0..self.twins.len()).map(|index| self.node(index))
    }

    /// The linker alters constants in a runtime too, so only a change of shape is evidence either way.
    fn is_reshaped(&self, index: usize) -> bool {
        self.twins[index].is_none()
    }

    /// One of its functions in the other binary. Their hash leaves out constants, and their landmarks do not.
    fn unchanged(&self, node: Node, other: &Self) -> Option<Node<'a>> {
        self.twins[node.index].map(|twin| other.node(twin)).filter(|twin| {
            twin.landmarks.is_empty()
                || node.landmarks.is_empty()
                || twin.landmarks.iter().any(|mark| node.landmarks.contains(mark))
        })
    }

    /// For an edit speak a changed function that keeps its landmarks or labels, an unchanged one that calls a changed
    /// one, and an unchanged helper that only such a one calls. Against it speaks a changed function that keeps
    /// neither.
    fn evidence(&self, other: &Self) -> [f64; 2] {
        let changed = other.nodes().filter(|&node| other.unchanged(node, self).is_none()).collect_vec();
        let their_labels: FxHashSet<&u32> =
            changed.iter().filter(|node| node.is_own).flat_map(|node| node.labels).collect();
        let their_landmarks: FxHashMap<&u32, bool> =
            changed.iter().flat_map(|node| node.landmarks.iter().map(|mark| (mark, node.is_own))).collect();
        // A function without landmarks is so plain that it could be anyone's.
        let counts = |node: Node| {
            !node.landmarks.is_empty() && node.is_own && self.twins[node.index].is_none_or(|it| other.graph.are_own[it])
        };
        let (mut supporters, mut strangers) = (FxHashSet::default(), 0);
        for node in self.nodes().filter(|&node| self.is_reshaped(node.index) && counts(node)) {
            let labels = node.labels.iter().filter(|label| their_labels.contains(label)).count();
            let surviving = node.landmarks.iter().filter_map(|mark| their_landmarks.get(mark)).collect_vec();
            if labels >= node.labels.len().div_ceil(2).max(1) {
                supporters.insert(self.graph.hashes[node.index]);
            } else if surviving.len() < node.landmarks.len().div_ceil(2).min(2) {
                strangers += 1;
                let mut callers = node.callers.iter().map(|&caller| caller as usize);
                let caller = callers.find(|&caller| !self.is_reshaped(caller) && counts(self.node(caller)));
                supporters.extend(caller.map(|caller| self.graph.hashes[caller]));
            } else if surviving.contains(&&true) {
                supporters.insert(self.graph.hashes[node.index]);
            }
        }
        let is_helper = |node: Node, side: &Self| match *node.callers {
            [caller] => side.is_reshaped(caller as usize) || supporters.contains(&side.graph.hashes[caller as usize]),
            _ => false,
        };
        let helpers = self.nodes().filter(|&node| {
            counts(node)
                && is_helper(node, self)
                && self.unchanged(node, other).is_some_and(|theirs| is_helper(theirs, other))
        });
        let support = supporters.len() + helpers.count().saturating_sub(CHANCE_HELPERS);
        [support as f64, f64::from(strangers)]
    }
}

/// The indices of the functions that one calls.
pub(super) fn callees(functions: &[Function], caller: usize) -> impl Iterator<Item = usize> {
    functions[caller].callees.iter().filter_map(|address| functions.binary_search_by_key(address, |it| it.address).ok())
}
