//! Walks through part of a history, in time proportional to that part.

use itertools::Itertools;

use super::history::History;

/// Room to walk in. Marks are never cleared: each walk has a number of its own.
pub(super) struct Walker {
    marks: Vec<u64>,
    walk: u64,
    reached: Vec<usize>,
}

impl Walker {
    pub fn new(versions: usize) -> Self {
        Self { marks: vec![0; versions], walk: 0, reached: Vec::new() }
    }

    /// The versions that steps of `next` reach from some starts, those included.
    pub fn reach<I: Iterator<Item = usize>>(
        &mut self,
        starts: impl Iterator<Item = usize>,
        next: impl Fn(usize) -> I,
    ) -> &[usize] {
        self.walk += 1;
        self.reached.clear();
        starts.for_each(|start| self.visit(start));
        let mut done = 0;
        while let Some(&version) = self.reached.get(done) {
            next(version).for_each(|other| self.visit(other));
            done += 1;
        }
        &self.reached
    }

    /// The same by steps from child to parent, which end at the versions that are `is_last`. Most walks are of this kind.
    fn climb(&mut self, history: &History, start: usize, is_last: impl Fn(usize) -> bool) -> &[usize] {
        self.walk += 1;
        self.reached.clear();
        self.visit(start);
        let mut done = 0;
        while let Some(&version) = self.reached.get(done) {
            if !is_last(version) {
                // A root is its own first parent, and has been reached.
                self.visit(history.first[version]);
                if let Some(second) = history.second[version] {
                    self.visit(second);
                }
            }
            done += 1;
        }
        &self.reached
    }

    #[inline]
    fn visit(&mut self, version: usize) {
        if std::mem::replace(&mut self.marks[version], self.walk) != self.walk {
            self.reached.push(version);
        }
    }

    /// Whether the last walk reached a version.
    #[inline]
    pub fn has_reached(&self, version: usize) -> bool {
        self.marks[version] == self.walk
    }
}

/// The latest common ancestor of two versions, which may be one of them. Of several, it is the one that `rank` puts
/// last.
pub(super) fn base(
    history: &History,
    [one, other]: [usize; 2],
    [first, second]: &mut [Walker; 2],
    rank: impl Fn(usize) -> f64,
) -> Option<usize> {
    first.climb(history, one, |_| false);
    let reached = second.climb(history, other, |version| first.has_reached(version));
    let mut common = reached.iter().copied().filter(|&version| first.has_reached(version));
    let found = [common.next()?].into_iter().chain(common);
    if let Ok(only) = found.clone().exactly_one() {
        return Some(only);
    }
    let found = found.collect_vec();
    first.reach(found.iter().flat_map(|&version| history.parents(version)), |version| history.parents(version));
    found.into_iter().filter(|&version| !first.has_reached(version)).max_by(|&a, &b| rank(a).total_cmp(&rank(b)))
}
