//! A directed graph that refuses any edge that would close a cycle.

use petgraph::{algo::has_path_connecting, graphmap::DiGraphMap};

/// The edges accepted so far.
#[derive(Default)]
pub struct Acyclic(DiGraphMap<usize, ()>);

impl Acyclic {
    /// Adds an edge unless it closes a cycle, and tells whether it did.
    pub fn add(&mut self, from: usize, to: usize) -> bool {
        let (from, to) = (self.0.add_node(from), self.0.add_node(to));
        let is_free = !has_path_connecting(&self.0, to, from, None);
        self.0.extend(is_free.then_some((from, to)));
        is_free
    }
}
