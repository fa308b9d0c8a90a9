//! One account of who descends from whom and which dates are wrong, and its posterior weight.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    calendar::{self, Calendar, Entry},
    score::Scores,
};
use crate::{beliefs::stances, lineage::Case};

/// The log prior of a second child, which starts a branch.
const BRANCH: f64 = -2.0;
/// The log odds of a family that tends to shrink. Without it, steady shrinking would outvote any number of dates.
const SHRINKING: f64 = -4.0;

/// A state of the sampler.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct History {
    /// Each version's parent, or the version itself if it has none.
    pub first: Vec<usize>,
    /// The other parent of a merge.
    pub second: Vec<Option<usize>>,
    /// An index into [`calendar::ERROR_RATES`].
    pub error_rate: usize,
}

impl History {
    pub fn parents(&self, child: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        Some(self.first[child]).filter(|&parent| parent != child).into_iter().chain(self.second[child])
    }

    /// A version and its ancestors by first parents.
    pub fn line(&self, version: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(version), |&child| Some(self.first[child]).filter(|&parent| parent != child))
    }
}

/// The unnormalised posterior over histories.
#[derive(Serialize, Deserialize)]
pub(super) struct Target {
    pub scores: Scores,
    pub calendar: Calendar,
    /// How many families have more than one version. They come first.
    families: usize,
    /// The prior of one more child, for each count of children that its parent has already.
    siblings: Vec<f64>,
    /// For each version, those that the user has put before it.
    before: Vec<Vec<usize>>,
    required: Vec<(usize, usize)>,
    /// What it costs for the first to be an ancestor of the second, against a belief about their order.
    disbeliefs: Vec<(usize, usize, f64)>,
}

/// Room for [`Target::weigh`] to work in.
#[derive(Default)]
pub(super) struct Scratch {
    /// Parents before children.
    order: Vec<usize>,
    former: Vec<usize>,
    place: Vec<usize>,
    stack: Vec<usize>,
    entries: Vec<Entry>,
    children: Vec<u16>,
    /// The score for growth of each family.
    grown: Vec<f64>,
    marks: Vec<u8>,
    ancestors: Vec<u64>,
}

impl Scratch {
    /// The probability that each date is wrong, under the history that was last weighed.
    pub fn doubts(&self) -> Vec<f64> {
        calendar::doubts(&self.order, &self.entries)
    }
}

impl Target {
    pub fn new(case: &Case) -> Self {
        let versions = case.dates.len();
        // A version with many children, such as a builder's, draws more.
        let branch = |elder: usize| if elder == 0 { 0.0 } else { BRANCH + libm::log(elder as f64) };
        let siblings = (0..2 * versions).map(branch).collect();

        let knowledge = case.knowledge;
        let mut before = vec![Vec::new(); versions];
        knowledge.before.iter().for_each(|&(earlier, later)| before[later].push(earlier));
        let orders = stances(knowledge).into_iter().filter(|stance| stance.is_about_order);
        let disbeliefs = orders.map(|stance| (stance.to, stance.from, stance.odds.0));
        let required = knowledge.require.clone();
        Self {
            scores: Scores::new(case),
            calendar: Calendar::new(case),
            families: case.families.iter().filter(|family| family.len() > 1).count(),
            siblings,
            before,
            required,
            disbeliefs: disbeliefs.collect(),
        }
    }

    /// A history that the hard knowledge allows: each version takes its best parent among those before it.
    pub fn start(&self, case: &Case) -> History {
        let versions = self.before.len();
        let mut history = History { first: (0..versions).collect(), second: vec![None; versions], error_rate: 2 };
        for &child in &case.sequence {
            let scored = case.earlier(child).map(|parent| (self.guess(parent, child), parent));
            let best = scored.max_by(|one, other| one.0.total_cmp(&other.0));
            let mut required = case.required(child);
            history.first[child] = required.next().or(best.map(|(_, parent)| parent)).unwrap_or(child);
            history.second[child] = required.next();
        }
        history
    }

    /// About what one edge adds to the weight, whatever the rest of the history.
    pub fn guess(&self, parent: usize, child: usize) -> f64 {
        self.scores.single(parent, child) + self.calendar.guess(parent, child)
    }

    fn predecessors(&self, history: &History, version: usize) -> impl Iterator<Item = usize> {
        history.parents(version).chain(self.before[version].iter().copied())
    }

    /// The log weight of a history, or `None` if it cannot be.
    pub fn weigh(&self, history: &History, scratch: &mut Scratch) -> Option<f64> {
        if !self.required.iter().all(|&(parent, child)| history.parents(child).contains(&parent)) {
            return None;
        }
        self.sort(history, scratch)?;
        let versions = self.before.len();
        refill(&mut scratch.children, versions, 0);
        refill(&mut scratch.grown, self.families, 0.0);
        let mut weight = self.calendar.log_likelihood(history, &scratch.order, &mut scratch.entries);
        for step in 0..versions {
            let child = scratch.order[step];
            let first = history.first[child];
            let (score, near) = match history.second[child] {
                None => (self.scores.single(first, child), first),
                Some(second) if second == first || first == child => return None,
                Some(second) => {
                    let is_nearer = self.scores.single(first, child) >= self.scores.single(second, child);
                    let [near, far] = if is_nearer { [first, second] } else { [second, first] };
                    // The calendar goes by the later parent, but to be recent is no reason to be merged.
                    let recency = (self.calendar.guess(far, child) - self.calendar.guess(near, child)).max(0.0);
                    (self.scores.merge([near, far], base(history, [near, far], scratch), child) - recency, near)
                }
            };
            weight += score;
            if let Some(grown) = scratch.grown.get_mut(self.scores.family_of[child]) {
                *grown += self.scores.grown(near, child);
            }
            for parent in history.parents(child) {
                weight += self.siblings[usize::from(scratch.children[parent])];
                scratch.children[parent] += 1;
            }
        }
        // For a shrinking family the sign of that score is reversed, and the two cases are summed.
        let reversal = scratch.grown.iter().map(|grown| SHRINKING - 2.0 * grown);
        weight += reversal.map(|odds| odds.max(0.0) + libm::log1p(libm::exp(-odds.abs()))).sum::<f64>();
        weight -= self.disbelief(history, scratch);
        weight.is_finite().then_some(weight)
    }

    /// Puts parents before children, or gives `None` for a cycle.
    fn sort(&self, history: &History, scratch: &mut Scratch) -> Option<()> {
        const UNSEEN: usize = usize::MAX;
        const OPEN: usize = usize::MAX - 1;
        let Scratch { order, former, place, stack, .. } = scratch;
        refill(place, self.before.len(), UNSEEN);
        // The last order is nearly right, so going through it seldom needs the stack.
        if order.len() == place.len() {
            std::mem::swap(order, former);
        } else if former.is_empty() {
            former.extend(0..place.len());
        }
        order.clear();
        stack.clear();
        for &start in former.iter() {
            if place[start] != UNSEEN {
                continue;
            }
            let first = history.first[start];
            if (first == start || place[first] < OPEN)
                && history.second[start].is_none()
                && self.before[start].is_empty()
            {
                place[start] = order.len();
                order.push(start);
                continue;
            }
            stack.push(start);
            while let Some(&version) = stack.last() {
                place[version] = OPEN;
                match self.predecessors(history, version).find(|&other| place[other] >= OPEN) {
                    Some(other) if place[other] == OPEN => return None,
                    Some(other) => stack.push(other),
                    None => {
                        place[version] = order.len();
                        order.extend(stack.pop());
                    }
                }
            }
        }
        Some(())
    }

    fn disbelief(&self, history: &History, scratch: &mut Scratch) -> f64 {
        if self.disbeliefs.is_empty() {
            return 0.0;
        }
        let words = self.before.len().div_ceil(64);
        let ancestors = &mut scratch.ancestors;
        refill(ancestors, words * self.before.len(), 0);
        for &child in &scratch.order {
            for parent in history.parents(child) {
                (0..words).for_each(|word| ancestors[child * words + word] |= ancestors[parent * words + word]);
                ancestors[child * words + parent / 64] |= 1 << (parent % 64);
            }
        }
        let holds = |ancestor: usize, of: usize| ancestors[of * words + ancestor / 64] >> (ancestor % 64) & 1 == 1;
        self.disbeliefs.iter().filter(|entry| holds(entry.0, entry.1)).map(|entry| entry.2).sum()
    }
}

/// The latest common ancestor of two versions, which may be one of them.
fn base(history: &History, pair: [usize; 2], scratch: &mut Scratch) -> Option<usize> {
    let Scratch { order, place, marks, .. } = scratch;
    refill(marks, order.len(), 0);
    (marks[pair[0]], marks[pair[1]]) = (1, 2);
    order[..=place[pair[0]].max(place[pair[1]])].iter().rev().copied().find(|&version| {
        history.parents(version).for_each(|parent| marks[parent] |= marks[version]);
        marks[version] == 3
    })
}

fn refill<T: Clone>(items: &mut Vec<T>, length: usize, value: T) {
    items.clear();
    items.resize(length, value);
}
