//! The families that matter, when there are too many to score them all.
//!
//! An order takes some possible parents away from a child, so what matters is the best family without each set of
//! variables, and its neighbours. The search climbs to the best family, then bars each of its members in turn and
//! climbs again, breadth first. Every step scores all other variables as one more parent, so a parent that matters only
//! beside another is found. Climbing misses parents that matter only all together, so every set of the most promising
//! candidates is scored too, and the climbs are repeated from there.

use std::collections::{BTreeSet, VecDeque};

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::judge::{Ground, Judge};
use crate::{
    crew::Piece,
    discovery::{families::Families, logs::NEVER, prior::ParentWeights, subsets::choose_up_to},
};

/// For each child, at most about this many sets are extended by every other variable.
pub const EXTENDED: usize = 192;
/// The most sets of barred variables that one exploration tries.
const BARRED: usize = 1_000;
/// The most sets of candidates that are scored for each child.
pub const CANDIDATE_SETS: f64 = 6_500.0;
/// A family this many nats below the best is extended too.
const NEAR: f64 = 4.0;

/// The search for one child's families. It gives their scores without the prior.
#[derive(Serialize, Deserialize)]
pub struct Search {
    pub child: usize,
    pub prior: ParentWeights,
    /// Variables to start from, beside those that the search finds.
    pub hints: Vec<usize>,
}

impl Search {
    /// Adds a member of each of the best pairs. Two parents can matter together though neither matters alone.
    pub fn take_hints(&mut self, pairs: &Families) {
        const MOST_HINTS: usize = 8;
        for (parents, _) in pairs.iter() {
            if self.hints.len() < MOST_HINTS && !parents.clone().any(|parent| self.hints.contains(&parent)) {
                self.hints.extend(parents.take(1));
            }
        }
    }
}

impl Piece for Search {
    type Common = Ground;
    type Output = Families;

    fn run(self, ground: &Ground) -> Families {
        let mut climb = Climb {
            ground,
            search: &self,
            judge: Judge::new(ground),
            extended: FxHashSet::default(),
            seen: FxHashSet::default(),
            gains: vec![NEVER; self.prior.variables()],
            leaders: Vec::new(),
            found: Families::new(ground.max_parents),
        };
        climb.extend(&with(&self.prior.required, []));
        self.hints.iter().for_each(|&hint| climb.extend(&with(&self.prior.required, [hint])));
        climb.explore(EXTENDED / 3);
        climb.score_candidates();
        climb.explore(EXTENDED);
        climb.found
    }
}

/// A set with more members, ascending.
fn with(set: &[usize], more: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut larger: Vec<_> = set.iter().copied().chain(more).collect();
    larger.sort_unstable();
    larger.dedup();
    larger
}

struct Climb<'a> {
    ground: &'a Ground,
    search: &'a Search,
    judge: Judge<'a>,
    extended: FxHashSet<Vec<usize>>,
    seen: FxHashSet<Vec<usize>>,
    /// The most that each variable has added to the log weight of any set.
    gains: Vec<f64>,
    /// The families that may be the best without some variables, with their weights.
    leaders: Vec<(Vec<usize>, f64)>,
    found: Families,
}

impl Climb<'_> {
    /// Climbs with ever more variables barred, until `budget` sets have been extended.
    fn explore(&mut self, budget: usize) {
        let (mut queue, mut tried) = (VecDeque::from([Vec::new()]), BTreeSet::new());
        while let Some(barred) = queue.pop_front().filter(|_| self.extended.len() < budget) {
            for member in self.summit(&barred).into_iter().filter(|member| !self.search.prior.required.contains(member))
            {
                let more = with(&barred, [member]);
                if tried.len() < BARRED && tried.insert(more.clone()) {
                    queue.push_back(more);
                }
            }
        }
    }

    /// Climbs by adding and exchanging parents, to the best family without the barred variables.
    fn summit(&mut self, barred: &[usize]) -> Vec<usize> {
        loop {
            let mut allowed = self.leaders.iter().filter(|(set, _)| !set.iter().any(|member| barred.contains(member)));
            let (best, weight) = allowed.next().cloned().expect("the required parents are never barred");
            let near = allowed.take_while(|(_, other)| *other > weight - NEAR).take(3).map(|(set, _)| set.clone());
            let smaller = best.iter().copied().combinations(best.len().saturating_sub(1));
            let sets: Vec<Vec<usize>> = [best.clone()].into_iter().chain(smaller).chain(near).collect();
            let before = self.extended.len();
            sets.iter().for_each(|set| self.extend(set));
            if self.extended.len() == before {
                return best;
            }
        }
    }

    /// Scores every set of the variables that have added most.
    fn score_candidates(&mut self) {
        let required = &self.search.prior.required;
        let room = self.ground.max_parents - required.len();
        let ranked = self
            .gains
            .iter()
            .positions(|&gain| gain > NEVER)
            .sorted_by(|&a, &b| self.gains[b].total_cmp(&self.gains[a]));
        let affordable = |&(rank, _): &(usize, usize)| choose_up_to(rank + 1, room) <= CANDIDATE_SETS;
        let candidates = ranked.enumerate().take_while(affordable).map(|(_, candidate)| candidate).collect_vec();
        for ranks in (1..room).flat_map(|size| (1..candidates.len()).combinations(size)) {
            let set = with(required, ranks.iter().map(|&rank| candidates[rank]));
            if !self.extended.contains(&set) {
                self.score_additions(&set, candidates[..ranks[0]].iter().copied());
            }
        }
        self.sort_leaders();
    }

    /// Keeps a set, and scores it with each other variable as one more parent.
    fn extend(&mut self, set: &[usize]) {
        let max_parents = &self.ground.max_parents;
        let is_needed = set.len() < *max_parents || (set.len() == *max_parents && !self.seen.contains(set));
        if is_needed && self.search.prior.log_weight(set.iter().copied()) > NEVER && self.extended.insert(set.to_vec())
        {
            let others = (0..self.gains.len()).filter(|other| set.len() < *max_parents && !set.contains(other));
            let (score, weight) = self.score_additions(set, others);
            self.keep(set.to_vec(), score, weight, true);
            self.sort_leaders();
        }
    }

    /// Keeps those additions to a set that could matter. Returns the set's own score and weight.
    fn score_additions(&mut self, set: &[usize], additions: impl Iterator<Item = usize>) -> (f64, f64) {
        let Search { child, prior, .. } = self.search;
        let log_prior = |addition: usize| prior.log_weight(set.iter().copied().chain([addition]));
        let additions = additions.filter(|&addition| log_prior(addition) > NEVER).collect_vec();
        let (own_score, scores) = self.judge.scores(*child, set, &additions);
        let own_weight = own_score + prior.log_weight(set.iter().copied());
        // All the additions that this leaves out weigh under a hundredth of the set.
        let margin = libm::log(100.0 * self.gains.len() as f64);
        for (addition, score) in additions.into_iter().zip(scores) {
            let log_prior = log_prior(addition);
            let gain = score + log_prior - own_weight;
            self.gains[addition] = self.gains[addition].max(gain);
            if gain > -margin {
                self.keep(with(set, [addition]), score, score + log_prior, gain > -NEAR);
            }
        }
        (own_score, own_weight)
    }

    fn keep(&mut self, set: Vec<usize>, score: f64, weight: f64, leads: bool) {
        if !self.seen.contains(&set) {
            self.found.push(set.iter().copied(), score);
            self.leaders.extend(leads.then(|| (set.clone(), weight)));
            self.seen.insert(set);
        }
    }

    fn sort_leaders(&mut self) {
        self.leaders.sort_by(|(_, one), (_, other)| other.total_cmp(one));
    }
}
