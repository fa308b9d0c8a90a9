//! What to adjust for, in one graph and among many.

use std::{cmp::Reverse, collections::BTreeMap};

use itertools::Itertools;

use crate::discovery::draws::{Parents, ancestors};

/// So many of the commonest sets are tried in every graph.
const MOST_TRIED: usize = 16;
const MOST_LISTED: usize = 5;
/// A set is listed if it is valid in this much more of the graphs than any subset, and than none.
const LEAST_GAIN: f64 = 0.03;

/// One graph, as it bears on the effect of one variable on another.
pub struct Paths<'a> {
    pub parents: &'a Parents<'a>,
    children: Vec<Vec<usize>>,
    cause: usize,
    outcome: usize,
    /// The variables after the cause on a directed path to the outcome, which is one of them.
    is_causal: Vec<bool>,
    /// Their descendants, and the two ends. No valid set holds one.
    is_forbidden: Vec<bool>,
    /// Whether a directed path leads from the outcome to the cause.
    pub is_reversed: bool,
}

impl<'a> Paths<'a> {
    pub fn new(parents: &'a Parents<'a>, cause: usize, outcome: usize) -> Self {
        let mut children = vec![Vec::new(); parents.len()];
        for (child, own) in parents.iter().enumerate() {
            own.iter().for_each(|&parent| children[parent].push(child));
        }
        let (is_after, is_before) = (ancestors(&children, [cause]), ancestors(parents, [outcome]));
        let is_causal = (0..parents.len()).map(|own| own != cause && is_after[own] && is_before[own]).collect_vec();
        let mut is_forbidden = ancestors(&children, is_causal.iter().positions(|&is| is));
        (is_forbidden[cause], is_forbidden[outcome]) = (true, true);
        let is_reversed = ancestors(parents, [cause])[outcome];
        Self { parents, children, cause, outcome, is_causal, is_forbidden, is_reversed }
    }

    /// Whether a directed path leads from the cause to the outcome.
    pub fn has_path(&self) -> bool {
        self.is_causal[self.outcome]
    }

    /// The other parents of the outcome and of the variables on the way to it. This valid set gives the most precise
    /// estimate.
    pub fn efficient_set(&self) -> Vec<usize> {
        let causal = self.is_causal.iter().positions(|&is| is).chain([self.outcome]);
        self.allowed(causal.flat_map(|own| self.parents[own]).copied())
    }

    /// Those and the parents of the cause. It holds a common cause even if the graph lacks one of its two links.
    pub fn cautious_set(&self) -> Vec<usize> {
        self.allowed(self.efficient_set().into_iter().chain(self.parents[self.cause].iter().copied()))
    }

    fn allowed(&self, variables: impl Iterator<Item = usize>) -> Vec<usize> {
        variables.filter(|&variable| !self.is_forbidden[variable]).sorted().dedup().collect()
    }

    /// Whether a set holds no forbidden variable, and blocks every path between the ends that is not causal.
    pub fn is_valid(&self, set: &[usize]) -> bool {
        if set.iter().any(|&member| self.is_forbidden[member]) {
            return false;
        }
        // A walk that is open given the set. Each step says whether it came along an arrow, and not against one.
        let mut open = self.parents[self.cause].iter().map(|&parent| (parent, false)).collect_vec();
        let aside = self.children[self.cause].iter().filter(|&&child| !self.is_causal[child]);
        open.extend(aside.map(|&child| (child, true)));
        let mut seen = vec![[false; 2]; self.parents.len()];
        while let Some((variable, is_along)) = open.pop() {
            if variable == self.outcome {
                return false;
            } else if variable == self.cause || std::mem::replace(&mut seen[variable][usize::from(is_along)], true) {
                continue;
            }
            let is_given = set.contains(&variable);
            if !is_given {
                open.extend(self.children[variable].iter().map(|&child| (child, true)));
            }
            if is_given == is_along {
                open.extend(self.parents[variable].iter().map(|&parent| (parent, false)));
            }
        }
        true
    }

    /// A valid set, less each member that it can do without.
    fn pruned(&self, mut set: Vec<usize>) -> Vec<usize> {
        for index in (0..set.len()).rev() {
            let member = set.remove(index);
            if !self.is_valid(&set) {
                set.insert(index, member);
            }
        }
        set
    }
}

/// The sets that are valid most often, each with the share of the graphs in which it is.
pub fn valid_sets(graphs: &[Paths]) -> Vec<(Vec<usize>, f64)> {
    let mut counts = BTreeMap::<Vec<usize>, usize>::new();
    for graph in graphs {
        let cautious = graph.cautious_set();
        for set in [graph.allowed(graph.parents[graph.cause].iter().copied()), graph.efficient_set()] {
            if graph.is_valid(&set) {
                *counts.entry(graph.pruned(set)).or_default() += 1;
            }
        }
        if graph.is_valid(&cautious) {
            *counts.entry(cautious).or_default() += 1;
        }
    }
    let commonest = counts.into_iter().sorted_by_key(|&(_, count)| Reverse(count)).take(MOST_TRIED);
    let share = |set: &[usize]| graphs.iter().filter(|graph| graph.is_valid(set)).count() as f64 / graphs.len() as f64;
    let tried = commonest.map(|(set, _)| (share(&set), set)).collect_vec();
    let is_needless = |(share, set): &(f64, Vec<usize>)| {
        let is_subset = |other: &[usize]| other.len() < set.len() && other.iter().all(|member| set.contains(member));
        *share < LEAST_GAIN
            || tried.iter().any(|(others_share, other)| is_subset(other) && *others_share > share - LEAST_GAIN)
    };
    let listed = tried.iter().filter(|tried| !is_needless(tried)).sorted_by(|one, other| other.0.total_cmp(&one.0));
    listed.take(MOST_LISTED).map(|(share, set)| (set.clone(), *share)).collect()
}
