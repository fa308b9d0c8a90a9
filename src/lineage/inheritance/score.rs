//! The family score: how well one parent, or a merge of two, explains a child. All scores are natural logs.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    clocks::Clocks,
    steps::{Steps, Weights},
    strands::Strands,
};
use crate::{
    beliefs::Odds,
    lineage::{
        Case, Survey,
        overlap::{Channel, Grain, Overlap},
        views::{Witness, witness},
    },
};

/// The score of a second parent that contributes nothing.
const IDLE_PARENT: f64 = -6.0;
/// What it gains for contributing all that it changed.
const CONTRIBUTION: f64 = 20.0;
/// The most that a merge can score. Copying the other side's patch gives the same code, so the odds stay modest.
const BEST_MERGE: f64 = 2.0;
/// The score of two parents that are no merge, which only confirmed edges can afford.
const NO_MERGE: f64 = -30.0;

#[derive(Serialize, Deserialize)]
pub(super) struct Scores {
    overlap: Overlap,
    /// Those of each family.
    weights: Vec<Weights>,
    pub strands: Strands,
    pub family_of: Vec<usize>,
    /// By child and then parent. The diagonal holds the score of having no parent.
    single: Vec<f32>,
    /// The part of each of those scores that is for growth.
    grown: Vec<f32>,
}

impl Scores {
    pub fn new(case: &Case) -> Self {
        let (survey, versions) = (case.survey, case.dates.len());
        let mut scores = Self {
            overlap: Overlap::clone(&survey.overlap),
            weights: Vec::new(),
            strands: Strands::new(versions, &case.descent),
            family_of: case.family_of.clone(),
            single: vec![f32::NEG_INFINITY; versions * versions],
            grown: vec![0.0; versions * versions],
        };
        for family in &case.families {
            scores.fill(case, family);
            scores.finish(case, family);
        }
        scores
    }

    /// The score of one parent, or of none if `parent` is the child itself.
    pub fn single(&self, parent: usize, child: usize) -> f64 {
        self.single[child * self.overlap.versions + parent].into()
    }

    /// The part of [`Self::single`] that is for growth.
    pub fn grown(&self, parent: usize, child: usize) -> f64 {
        self.grown[child * self.overlap.versions + parent].into()
    }

    /// The score of a merge of a child's `near` parent, the better one alone, with a `far` one. `base` is their latest
    /// common ancestor.
    ///
    /// In a merge, child − near ≈ far − base. Their inner product follows from the distances between the four. Changes
    /// that both sides had made count against it, as they mark branches that are kept up side by side.
    pub fn merge(&self, [near, far]: [usize; 2], base: Option<usize>, child: usize) -> f64 {
        /// Keeps one stray attribute from being a whole contribution.
        const LEAST_OFFER: f64 = 0.1;
        /// A large edit of the child's own agrees with a small offer by chance.
        const BY_CHANCE: f64 = 0.1;
        let alone = self.single(near, child);
        let Some(base) = base.filter(|&base| base != near && base != far && self.single(far, child).is_finite()) else {
            return alone + self.single(far, child).min(0.0) + NO_MERGE;
        };
        let taken = self.sum(child, |channel| {
            let distance = |one, other| channel.distance(one, other);
            let copied = distance(base, child)? + distance(near, far)? - distance(far, child)? - distance(base, near)?;
            let parallel = distance(base, near)? + distance(base, far)? - distance(near, far)?;
            Some((copied - parallel) / 2.0 / (distance(base, far)? + 1.0 + BY_CHANCE * distance(near, child)?))
        });
        let offered = self.sum(child, |channel| channel.distance(base, far).map(|offer| offer / (offer + 1.0)));
        alone + (IDLE_PARENT + CONTRIBUTION * taken / (offered + LEAST_OFFER)).min(BEST_MERGE)
    }

    /// The weighted sum over the channels that give a value.
    fn sum(&self, member: usize, value: impl Fn(&Channel) -> Option<f64>) -> f64 {
        self.weights[self.family_of[member]].sum(&self.overlap, value)
    }

    /// Scores each pair of a family. Code counts as far as it proves to follow the text, and the rest of what it tells
    /// is left to the strands.
    fn fill(&mut self, case: &Case, family: &[usize]) {
        let (Survey { builds, inventory, .. }, descent) = (case.survey, &case.descent);
        let members = family.iter().flat_map(|&version| &builds[version]).copied();
        let is_ported = !members.clone().filter_map(|build| inventory.platform(build)).all_equal();
        self.strands.add(case.survey, family, is_ported, descent);

        let strands = members.filter_map(|build| inventory.strands[build]);
        let fidelity = strands.clone().map(|strand| strand.fidelity).fold(if is_ported { 0.0 } else { 1.0 }, f64::min);
        let code = libm::pow(fidelity / descent.full_fidelity, 3.0).min(1.0);
        let is_mixed = !strands.map(|strand| strand.number).all_equal();
        let weights = Weights::new(&self.overlap, family, code, descent, |channel| {
            !(is_mixed && witness(channel.view) == Witness::Text && channel.grain == Grain::Plain)
        });
        let facts =
            |&version: &usize| builds[version].iter().filter_map(|&it| inventory.facts[it].as_deref()).collect();
        let clocks = Clocks::new(family.iter().map(facts));
        let steps = Steps::new(&self.overlap, &weights, family, Some(&clocks), descent);
        for ((row, child), (column, parent)) in family.iter().enumerate().cartesian_product(family.iter().enumerate()) {
            let cell = child * self.overlap.versions + parent;
            (self.single[cell], self.grown[cell]) = (steps.score(column, row), steps.grown(column, row));
        }
        self.weights.push(weights);
    }

    /// Scores having no parent, and applies what the user has said of edges.
    fn finish(&mut self, case: &Case, family: &[usize]) {
        let (versions, single) = (self.overlap.versions, &mut self.single);
        // Every family has one root. A second one must be better than the link that it saves.
        let links = case.survey.links.iter().filter(|link| self.family_of[link.ends[0]] == self.family_of[family[0]]);
        let unlinked = links.map(|link| {
            let [one, other] = link.ends;
            f64::from(single[one * versions + other].min(single[other * versions + one])) - link.log_odds
        });
        let root = unlinked.fold(0.0, f64::min) as f32;
        family.iter().for_each(|&version| single[version * versions + version] = root);
        let inside = |&(_, child): &(usize, usize)| family.binary_search(&child).is_ok();
        let knowledge = case.knowledge;
        let beliefs = knowledge.edges.iter().rev().unique_by(|belief| (belief.from, belief.to));
        for belief in beliefs.filter(|belief| inside(&(belief.from, belief.to))) {
            single[belief.to * versions + belief.from] +=
                Odds::of_edge(knowledge.edge_strength, belief.belief).0 as f32;
        }
        for (parent, child) in knowledge.require.iter().copied().filter(inside) {
            single[child * versions + parent] = single[child * versions + parent].max(root);
        }
        for (parent, child) in knowledge.forbid.iter().copied().filter(inside) {
            single[child * versions + parent] = f32::NEG_INFINITY;
        }
    }
}
