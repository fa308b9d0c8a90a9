//! One account of who descends from whom, and the terms of its posterior weight.

use itertools::Itertools;
use petgraph::{
    algo::toposort,
    graph::{DiGraph, NodeIndex},
};
use serde::{Deserialize, Serialize};

use super::{
    calendar::Calendar,
    score::{KeptScores, Scores},
};
use crate::{beliefs::stances, lineage::Case};

/// The log odds of a family that tends to shrink. Without it, steady shrinking would outvote any number of dates.
const SHRINKING: f64 = -4.0;

/// A state of the sampler.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct History {
    /// Each version's parent, or the version itself if it has none.
    pub first: Vec<usize>,
    /// The other parent of a merge.
    pub second: Vec<Option<usize>>,
    /// An index into [`super::calendar::ERROR_RATES`].
    pub error_rate: usize,
}

impl History {
    pub fn parents(&self, child: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        Some(self.first[child]).filter(|&parent| parent != child).into_iter().chain(self.second[child])
    }

    /// A version and its ancestors by first parents.
    pub fn line(&self, version: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(Some(version), |&child| Some(self.first[child]).filter(|&parent| parent != child))
    }
}

/// The unnormalised posterior over histories.
#[derive(Serialize, Deserialize)]
pub(super) struct Target {
    pub scores: Scores,
    pub calendar: Calendar,
    /// How many families have more than one version. They come first.
    pub families: usize,
    /// The prior of one more child, for each count of children that its parent has already.
    pub siblings: Vec<f64>,
    /// For each version, those that the user has put before it.
    before: Vec<Vec<usize>>,
    required: Vec<(usize, usize)>,
    /// What it costs for the first to be an ancestor of the second, against a belief about their order.
    disbeliefs: Vec<(usize, usize, f64)>,
}

impl Target {
    pub fn new(case: &Case, kept: &mut KeptScores) -> Self {
        let versions = case.dates.len();
        // A version with many children, such as a builder's, draws more.
        let branch = |elder: usize| if elder == 0 { 0.0 } else { libm::log(elder as f64) - case.descent.branch };
        let siblings = (0..2 * versions).map(branch).collect();

        let knowledge = case.knowledge;
        let mut before = vec![Vec::new(); versions];
        knowledge.before.iter().for_each(|&(earlier, later)| before[later].push(earlier));
        let orders = stances(knowledge).into_iter().filter(|stance| stance.is_about_order);
        let disbeliefs = orders.map(|stance| (stance.to, stance.from, stance.odds.0));
        let required = knowledge.require.clone();
        Self {
            scores: Scores::new(case, kept),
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
        self.by_code(parent, child) + self.calendar.guess(parent, child)
    }

    /// The part of that which is not for the dates.
    pub fn by_code(&self, parent: usize, child: usize) -> f64 {
        self.scores.single(parent, child) + self.scores.strands().guess(parent, child)
    }

    /// The versions that must come before one.
    pub fn predecessors(&self, history: &History, version: usize) -> impl Iterator<Item = usize> {
        history.parents(version).chain(self.before[version].iter().copied())
    }

    /// Whether a history has every confirmed edge.
    pub fn has_required(&self, history: &History) -> bool {
        self.required.iter().all(|&(parent, child)| history.parents(child).contains(&parent))
    }

    /// A version's parents, the one that explains it better alone first.
    pub fn by_nearness(&self, child: usize, first: usize, second: usize) -> [usize; 2] {
        if self.scores.single(first, child) >= self.scores.single(second, child) {
            [first, second]
        } else {
            [second, first]
        }
    }

    /// The score of a merge of two parents with this latest common ancestor.
    pub fn merge(&self, [near, far]: [usize; 2], base: Option<usize>, child: usize) -> f64 {
        // The calendar goes by the later parent, but to be recent is no reason to be merged.
        let recency = (self.calendar.guess(far, child) - self.calendar.guess(near, child)).max(0.0);
        self.scores.merge([near, far], base, child) - recency
    }

    /// What a family adds for its score of growth. For one that shrinks the sign of that score is reversed, and the
    /// two cases are summed.
    pub fn reversal(grown: f64) -> f64 {
        let odds = SHRINKING - 2.0 * grown;
        odds.max(0.0) + libm::log1p(libm::exp(-odds.abs()))
    }

    /// Every version, parents before children. The history must have no cycle.
    pub fn order(&self, history: &History) -> Vec<usize> {
        let edges = (0..self.before.len())
            .flat_map(|child| history.parents(child).map(move |parent| (parent as u32, child as u32)));
        let mut graph = DiGraph::<(), ()>::with_capacity(self.before.len(), self.before.len());
        self.before.iter().for_each(|_| _ = graph.add_node(()));
        graph.extend_with_edges(edges);
        toposort(&graph, None).expect("a history has no cycle").into_iter().map(NodeIndex::index).collect()
    }

    /// What a history loses for going against beliefs about order.
    pub fn disbelief(&self, history: &History) -> f64 {
        if self.disbeliefs.is_empty() {
            return 0.0;
        }
        let words = self.before.len().div_ceil(64);
        let mut ancestors = vec![0_u64; words * self.before.len()];
        for child in self.order(history) {
            for parent in history.parents(child) {
                (0..words).for_each(|word| ancestors[child * words + word] |= ancestors[parent * words + word]);
                ancestors[child * words + parent / 64] |= 1 << (parent % 64);
            }
        }
        let holds = |ancestor: usize, of: usize| ancestors[of * words + ancestor / 64] >> (ancestor % 64) & 1 == 1;
        self.disbeliefs.iter().filter(|entry| holds(entry.0, entry.1)).map(|entry| entry.2).sum()
    }
}
