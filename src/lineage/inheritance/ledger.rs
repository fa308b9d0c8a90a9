//! The terms of one history's weight, kept up to date as a chain changes it.
//!
//! A move changes a few parents. Only the terms that depend on those are worked out again, so its cost is that of the
//! lines of descent that it touches, whatever the size of the lineage.

use super::{
    calendar::{self, Entry},
    history::{History, Target},
    walk::{Walker, base},
};

/// A change in a date's message that is smaller than this is not passed on to its ancestors.
const NEGLIGIBLE: f64 = 1e-9;

/// A version whose parents a move has changed, with the first and the second that it had.
pub(super) type Moved = (usize, usize, Option<usize>);

/// What one version's parents contribute.
#[derive(Clone, Copy, Default)]
struct Descent {
    score: f64,
    /// The part of that which is for growth.
    grown: f64,
    /// For a merge, the latest common ancestor of its parents.
    base: Option<usize>,
    /// The score of its code in its strands, in a family that has several.
    stranded: f64,
}

/// A value to put back if the move is refused.
enum Former {
    Descent(usize, Descent),
    Entry(usize, Entry),
    Grown(usize, f64),
    Disbelief(f64),
    /// A parent and its child, and whether they were that.
    Link(usize, usize, bool),
}

pub(super) struct Ledger<'a> {
    target: &'a Target,
    has_dates: bool,
    order: Vec<usize>,
    children: Vec<Vec<usize>>,
    descents: Vec<Descent>,
    entries: Vec<Entry>,
    /// The score for growth of each family.
    grown: Vec<f64>,
    disbelief: f64,
    journal: Vec<Former>,
    walker: Walker,
    pair: [Walker; 2],
    waiting: Vec<usize>,
    dirty: Vec<usize>,
}

impl<'a> Ledger<'a> {
    /// Works out every term of a history that has no cycle.
    pub fn new(target: &'a Target, history: &History) -> Self {
        let (versions, order) = (history.first.len(), target.order(history));
        let mut ledger = Self {
            target,
            has_dates: !target.calendar.is_empty(),
            entries: target.calendar.entries(history, &order),
            order,
            children: vec![Vec::new(); versions],
            descents: vec![Descent::default(); versions],
            grown: vec![0.0; target.families],
            disbelief: target.disbelief(history),
            journal: Vec::new(),
            walker: Walker::new(versions),
            pair: [Walker::new(versions), Walker::new(versions)],
            waiting: Vec::new(),
            dirty: Vec::new(),
        };
        for child in 0..versions {
            history.parents(child).for_each(|parent| ledger.children[parent].push(child));
            ledger.rescore(history, child, true);
        }
        ledger.accept();
        ledger
    }

    /// The children of a version, before the present move.
    pub fn children(&self, version: usize) -> &[usize] {
        &self.children[version]
    }

    /// The probability that each date is wrong. No move may have been made since [`Self::new`].
    pub fn doubts(&self) -> Vec<f64> {
        calendar::doubts(&self.order, &self.entries)
    }

    /// Takes the history's new rate of wrong dates if `accepts` its gain in log weight, and tells whether it did. No
    /// move may have been made since [`Self::new`].
    pub fn try_error_rate(&mut self, history: &History, accepts: impl FnOnce(f64) -> bool) -> bool {
        let entries = self.target.calendar.entries(history, &self.order);
        let is_accepted = accepts(entries.iter().zip(&self.entries).map(|(new, old)| new.term - old.term).sum());
        if is_accepted {
            self.entries = entries;
        }
        is_accepted
    }

    /// What a move has added to the log weight but for [`Self::gain_below`], or `None` if the history cannot be.
    /// [`Self::accept`] or [`Self::refuse`] must follow.
    pub fn gain(&mut self, history: &History, moved: &[Moved]) -> Option<f64> {
        let target = self.target;
        for &(child, ..) in moved {
            let is_malformed =
                history.second[child].is_some_and(|second| [second, child].contains(&history.first[child]));
            self.walker.reach(target.predecessors(history, child), |version| target.predecessors(history, version));
            if is_malformed || self.walker.has_reached(child) {
                return None;
            }
        }
        if !target.has_required(history) {
            return None;
        }
        let mut gain = 0.0;
        for &(child, first, second) in moved {
            gain += (first != child)
                .then_some(first)
                .into_iter()
                .chain(second)
                .map(|parent| self.link(parent, child, false))
                .sum::<f64>();
            gain += history.parents(child).map(|parent| self.link(parent, child, true)).sum::<f64>();
            gain += self.rescore(history, child, true);
        }
        if self.has_dates {
            gain += self.redate(history, moved);
        }
        let former = std::mem::replace(&mut self.disbelief, target.disbelief(history));
        self.journal.push(Former::Disbelief(former));
        Some(gain + former - self.disbelief).filter(|gain| *gain > f64::NEG_INFINITY)
    }

    /// The rest of the gain. The parents of a merge below the move may now have another common ancestor, and a build
    /// another in its strand.
    pub fn gain_below(&mut self, history: &History, moved: &[Moved]) -> f64 {
        let strands = self.target.scores.strands();
        let below =
            self.walker.reach(moved.iter().map(|moved| moved.0), |version| self.children[version].iter().copied());
        let depends = |&&version: &&usize| history.second[version].is_some() || strands.has(version);
        self.waiting.extend(below[moved.len()..].iter().filter(depends));
        let mut gain = 0.0;
        while let Some(version) = self.waiting.pop() {
            gain += self.rescore(history, version, false);
        }
        gain
    }

    /// Adds a child to a parent or takes it away, and gives the change in the prior on branches.
    fn link(&mut self, parent: usize, child: usize, is_linked: bool) -> f64 {
        self.journal.push(Former::Link(parent, child, !is_linked));
        self.set_link(parent, child, is_linked);
        let count = self.children[parent].len();
        if is_linked { self.target.siblings[count - 1] } else { -self.target.siblings[count] }
    }

    fn set_link(&mut self, parent: usize, child: usize, is_linked: bool) {
        let children = &mut self.children[parent];
        match children.iter().position(|&other| other == child) {
            Some(position) if !is_linked => _ = children.swap_remove(position),
            _ => children.push(child),
        }
    }

    fn rescore(&mut self, history: &History, child: usize, has_moved: bool) -> f64 {
        let (target, first, former) = (self.target, history.first[child], self.descents[child]);
        let stranded = target.scores.strands().score(history, child);
        let (score, near, base) = match history.second[child] {
            None if stranded == former.stranded && !has_moved => return 0.0,
            None => (target.scores.single(first, child), first, None),
            Some(second) => {
                let parents = target.by_nearness(child, first, second);
                let base = base(history, parents, &mut self.pair, |ancestor| target.scores.single(ancestor, child));
                if base == former.base && stranded == former.stranded && !has_moved {
                    return 0.0;
                }
                (target.merge(parents, base, child), parents[0], base)
            }
        };
        let (score, grown) = (score + stranded, target.scores.grown(near, child));
        self.descents[child] = Descent { score, grown, base, stranded };
        self.journal.push(Former::Descent(child, former));
        let family = target.scores.family_of(child);
        let Some(sum) = self.grown.get_mut(family).filter(|_| grown != former.grown) else {
            return score - former.score;
        };
        self.journal.push(Former::Grown(family, *sum));
        let before = std::mem::replace(sum, *sum + grown - former.grown);
        score - former.score + Target::reversal(*sum) - Target::reversal(before)
    }

    fn entry_mut(&mut self, version: usize) -> &mut Entry {
        self.journal.push(Former::Entry(version, self.entries[version]));
        &mut self.entries[version]
    }

    /// Gives the change in the likelihood of the dates.
    fn redate(&mut self, history: &History, moved: &[Moved]) -> f64 {
        let calendar = &self.target.calendar;
        // Anchors change from the moved versions down, as far as they do. Each takes its message back from its old one.
        self.waiting.extend(moved.iter().rev().map(|moved| moved.0));
        while let Some(version) = self.waiting.pop() {
            let (anchors, former) = (calendar.anchors(history, version, &self.entries), self.entries[version]);
            if anchors == former.anchors {
                continue;
            }
            let entry = self.entry_mut(version);
            (entry.anchors, entry.message) = (anchors, 0.0);
            if let Some(anchor) = former.anchors[0].map(usize::from).filter(|_| former.message != 0.0) {
                self.entry_mut(anchor).below -= former.message;
                self.dirty.push(anchor);
            }
            self.dirty.extend(calendar.is_dated(version).then_some(version));
            if anchors[0] != former.anchors[0] || !calendar.is_dated(version) {
                self.waiting.extend(&self.children[version]);
            }
        }
        // Messages then change from those up, and soon fade.
        let mut gain = 0.0;
        while let Some(version) = self.dirty.pop() {
            let former = self.entries[version];
            let entry = calendar.weigh(version, former, history.error_rate);
            *self.entry_mut(version) = entry;
            gain += entry.term - former.term;
            if let Some(anchor) =
                entry.anchors[0].map(usize::from).filter(|_| (entry.message - former.message).abs() > NEGLIGIBLE)
            {
                self.entry_mut(anchor).below += entry.message - former.message;
                self.dirty.extend((!self.dirty.contains(&anchor)).then_some(anchor));
            }
        }
        gain
    }

    /// Keeps the move that was last weighed.
    pub fn accept(&mut self) {
        self.journal.clear();
    }

    /// Takes it back.
    pub fn refuse(&mut self) {
        while let Some(former) = self.journal.pop() {
            match former {
                Former::Descent(version, descent) => self.descents[version] = descent,
                Former::Entry(version, entry) => self.entries[version] = entry,
                Former::Grown(family, sum) => self.grown[family] = sum,
                Former::Disbelief(cost) => self.disbelief = cost,
                Former::Link(parent, child, is_linked) => self.set_link(parent, child, is_linked),
            }
        }
    }

    /// The log weight, from the terms as they stand.
    pub fn weight(&self) -> f64 {
        let branches = self.children.iter().flat_map(|children| &self.target.siblings[..children.len()]).copied();
        let terms =
            self.descents.iter().map(|descent| descent.score).chain(self.entries.iter().map(|entry| entry.term));
        terms.chain(branches).chain(self.grown.iter().copied().map(Target::reversal)).sum::<f64>() - self.disbelief
    }
}
