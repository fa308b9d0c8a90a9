//! The families that matter, when there are too many to score them all.
//!
//! An order takes some possible parents away from a child, so what matters is the best family without each set of
//! variables, and its neighbours. The search climbs to the best family, then bars each of its members in turn and
//! climbs again, breadth first. Every step scores all other variables as one more parent, so a parent that matters only
//! beside another is found. Climbing misses parents that matter only all together, so every set of the most promising
//! candidates is scored too, and the climbs are repeated from there.

use std::collections::{BTreeSet, VecDeque};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{
    found::{self, Faint, Found},
    judge::{Ground, Judge},
};
use crate::{
    crew::Piece,
    discovery::{
        families::{Families, Places, key, lot},
        logs::{self, NEVER},
        prior::ParentWeights,
        subsets::choose_up_to,
    },
};

/// For each child, at most about this many sets are extended by every other variable.
pub const EXTENDED: usize = 192;
/// The most sets of barred variables that one exploration tries.
const BARRED: usize = 1_000;
/// The most sets of candidates that are scored for each child.
pub const CANDIDATE_SETS: f64 = 6_500.0;
/// A family this many nats below the best is extended too.
const NEAR: f64 = 4.0;
/// Weights are ranked as whole numbers of ticks, of which a nat has so many.
const TICKS: f64 = 1e9;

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
    type Output = Found;

    fn run(self, ground: &Ground) -> Found {
        let mut climb = Climb {
            ground,
            search: &self,
            judge: Judge::new(ground),
            extended: FxHashSet::default(),
            seen: FxHashMap::with_capacity_and_hasher(2 * CANDIDATE_SETS as usize, Default::default()),
            bars: (0..self.prior.variables()).map(|parent| bar(self.child, parent, self.prior.variables())).collect(),
            faint: Vec::new(),
            gains: vec![NEVER; self.prior.variables()],
            leaders: BTreeSet::new(),
            found: Families::new(ground.max_parents),
        };
        climb.extend(&with(&self.prior.required, []));
        self.hints.iter().for_each(|&hint| climb.extend(&with(&self.prior.required, [hint])));
        climb.explore(EXTENDED / 3);
        climb.score_candidates();
        climb.explore(EXTENDED);
        climb.finish()
    }
}

/// All the additions that fall this far short of their set weigh under a hundredth of it.
fn margin(variables: usize) -> f64 {
    libm::log(100.0 * variables as f64)
}

/// What a variable must add to a set to outlast the thinning. It is the same for all of a child's sets, so that their
/// errors mostly cancel.
fn bar(child: usize, parent: usize, variables: usize) -> f64 {
    (found::floor(variables) + libm::log(lot(child, [parent]))).max(-margin(variables))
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
    /// Sets are known by their keys.
    extended: FxHashSet<u64>,
    /// The index of each among those found.
    seen: FxHashMap<u64, usize>,
    /// By variable.
    bars: Vec<f64>,
    /// The most that each variable has added to the log weight of any set.
    gains: Vec<f64>,
    /// The families that may be the best without some variables, after their negated weights in ticks.
    leaders: BTreeSet<(i64, usize)>,
    found: Families,
    faint: Vec<Faint>,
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
        let places = Places::of(barred);
        loop {
            let set = |family: usize| self.found.parents(family).collect_vec();
            let mut allowed = self.leaders.iter().filter(|&&(_, family)| self.found.last_place(family, &places) == 0);
            let &(ticks, best) = allowed.next().expect("the required parents are never barred");
            let near = allowed
                .take(3)
                .take_while(|(other, _)| other - ticks < (NEAR * TICKS) as i64)
                .map(|&(_, family)| set(family));
            let best = set(best);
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
            // In this order, one set mostly starts as the one before did, which spares work.
            let set = required.iter().copied().chain(ranks.iter().map(|&rank| candidates[rank])).collect_vec();
            if !self.extended.contains(&key(set.iter().copied())) {
                self.score_additions(&set, candidates[..ranks[0]].iter().copied(), -margin(self.gains.len()));
            }
        }
    }

    /// Keeps a set, and scores it with each other variable as one more parent.
    fn extend(&mut self, set: &[usize]) {
        let (max_parents, key) = (self.ground.max_parents, key(set.iter().copied()));
        let is_needed = set.len() < max_parents || (set.len() == max_parents && !self.seen.contains_key(&key));
        if is_needed && self.search.prior.log_weight(set.iter().copied()) > NEVER && self.extended.insert(key) {
            let others = (0..self.gains.len()).filter(|other| set.len() < max_parents && !set.contains(other));
            let (score, gains) = self.score_additions(set, others, -NEAR);
            let family = self.keep(set.iter().copied(), score, true);
            self.faint.extend((!gains.is_empty()).then_some(Faint { family, gains }));
        }
    }

    /// Keeps those additions to a set that add more than `least` to its log weight. Returns the set's own score, and
    /// what fainter ones add to that, after thinning.
    fn score_additions(
        &mut self,
        set: &[usize],
        additions: impl Iterator<Item = usize>,
        least: f64,
    ) -> (f64, Vec<(u16, f32)>) {
        let Search { child, prior, .. } = self.search;
        let is_allowed = prior.log_weight(set.iter().copied()) > NEVER;
        let additions =
            additions.filter(|&addition| is_allowed && prior.log_gain(set.len(), addition) > NEVER).collect_vec();
        let (own_score, scores) = self.judge.scores(*child, set, &additions);
        let mut faint = Vec::new();
        for (addition, score) in additions.into_iter().zip(scores) {
            let gain = score - own_score + prior.log_gain(set.len(), addition);
            self.gains[addition] = logs::max(self.gains[addition], gain);
            if gain > least {
                self.keep(set.iter().copied().chain([addition]), score, gain > -NEAR);
            } else if gain > self.bars[addition] {
                faint.push((addition as u16, (score - own_score) as f32));
            }
        }
        (own_score, faint)
    }

    /// Gives the set's index among those found.
    fn keep(&mut self, set: impl Iterator<Item = usize> + Clone, score: f64, leads: bool) -> usize {
        *self.seen.entry(key(set.clone())).or_insert_with(|| {
            self.found.push(set.clone(), score);
            if leads {
                let weight = score + self.search.prior.log_weight(set);
                self.leaders.insert(((-weight * TICKS) as i64, self.found.len() - 1));
            }
            self.found.len() - 1
        })
    }

    /// Drops each faint addition that makes a family which is there already.
    fn finish(mut self) -> Found {
        for Faint { family, gains } in &mut self.faint {
            let set = key(self.found.parents(*family));
            gains.retain(|&(more, _)| self.seen.insert(set.wrapping_add(key([more.into()])), *family).is_none());
            gains.shrink_to_fit();
        }
        Found { families: self.found, faint: self.faint }
    }
}
