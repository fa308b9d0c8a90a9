//! The head of a program: the functions with strings that lie highest in its call graph.
//!
//! A library never calls the program, so however large it is, and whether or not it is known, it lies below the head.

use std::cmp::Reverse;

use itertools::Itertools;
use petgraph::{algo::kosaraju_scc, graph::DiGraph};

use super::profile::{Profile, Routine, Word};

/// The head goes down until it has this many strings.
const STRINGS: usize = 24;
/// One function gives at most this many, so that a table of names is no head.
const STRINGS_A_FUNCTION: usize = 8;

/// Each function of the head, with the strings that count for it. `is_own` tells which strings can.
pub(super) fn of(profile: &Profile, is_own: impl Fn(&Word) -> bool) -> Vec<(&Routine, Vec<Word>)> {
    let spoken = profile.routines.iter().zip(heights(profile));
    let spoken = spoken.filter(|(function, _)| function.is_own && !profile.strings(function).is_empty());
    let (mut head, mut count, mut lowest) = (Vec::new(), 0, usize::MAX);
    for (function, height) in spoken.sorted_by_key(|(_, height)| Reverse(*height)) {
        if count >= STRINGS && height < lowest {
            break;
        }
        let strings = profile.strings(function).iter().copied().filter(&is_own).collect_vec();
        if let stride @ 1.. = strings.len().div_ceil(STRINGS_A_FUNCTION) {
            let strings = strings.into_iter().step_by(stride).collect_vec();
            (count, lowest) = (count + strings.len(), height);
            head.push((function, strings));
        }
    }
    head
}

/// The length of the longest chain of calls from each function. Those that call each other count as one.
fn heights(profile: &Profile) -> Vec<usize> {
    let functions = &profile.routines;
    let mut graph = DiGraph::<(), ()>::with_capacity(functions.len(), functions.len());
    functions.iter().for_each(|_| _ = graph.add_node(()));
    let calls = |caller: usize| profile.callees(&functions[caller]).iter().map(move |&it| (caller as u32, it as u32));
    graph.extend_with_edges((0..functions.len()).flat_map(calls));
    let mut heights = vec![0; functions.len()];
    // Callees come before their callers.
    for circle in kosaraju_scc(&graph) {
        let below = circle.iter().flat_map(|&caller| graph.neighbors(caller)).map(|callee| heights[callee.index()]);
        let height = below.max().unwrap_or(0) + 1;
        circle.iter().for_each(|function| heights[function.index()] = height);
    }
    heights
}
