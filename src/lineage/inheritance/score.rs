//! The family score: how well one parent, or a merge of two, explains a child. All scores are natural logs.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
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

/// The scores that follow from the versions and their families, whatever the dates and beliefs.
#[derive(Serialize, Deserialize)]
struct Tables {
    /// Only the channels that some family weighs have counts.
    overlap: Overlap,
    /// The weights and the scores of each family. Their diagonal holds the score of having no parent.
    families: Vec<(Weights, Steps)>,
    strands: Strands,
    /// Each version's family, and its position there.
    places: Vec<(usize, usize)>,
}

/// Keeps the costly part of the scores from one estimate to the next of the same survey, with the same parameters.
#[derive(Default)]
pub struct KeptScores(Option<(Vec<Vec<usize>>, Arc<Tables>)>);

#[derive(Serialize, Deserialize)]
pub(super) struct Scores {
    tables: Arc<Tables>,
    /// The scores that the user's statements have changed, by parent and child.
    stated: FxHashMap<(usize, usize), f32>,
}

impl Scores {
    pub fn new(case: &Case, KeptScores(kept): &mut KeptScores) -> Self {
        kept.take_if(|(families, _)| *families != case.families);
        let (_, tables) = kept.get_or_insert_with(|| (case.families.clone(), Arc::new(Tables::new(case))));
        let mut scores = Self { tables: Arc::clone(tables), stated: FxHashMap::default() };
        let knowledge = case.knowledge;
        for belief in knowledge.edges.iter().rev().unique_by(|belief| (belief.from, belief.to)) {
            let odds = Odds::of_edge(knowledge.edge_strength, belief.belief).0 as f32;
            scores.stated.insert((belief.from, belief.to), scores.stored(belief.from, belief.to) + odds);
        }
        for &(parent, child) in &knowledge.require {
            scores.stated.insert((parent, child), scores.stored(parent, child).max(scores.stored(child, child)));
        }
        scores.stated.extend(knowledge.forbid.iter().map(|&edge| (edge, f32::NEG_INFINITY)));
        scores
    }

    pub fn strands(&self) -> &Strands {
        &self.tables.strands
    }

    /// The index of a version's family.
    pub fn family_of(&self, version: usize) -> usize {
        self.tables.places[version].0
    }

    /// How many versions a version's family has.
    pub fn family_size(&self, version: usize) -> usize {
        self.tables.families[self.family_of(version)].1.scores.side()
    }

    /// The scores of two versions' family and their positions in it, if they are of one.
    #[inline]
    fn steps(&self, parent: usize, child: usize) -> Option<(&Steps, usize, usize)> {
        let ((theirs, parent), (family, child)) = (self.tables.places[parent], self.tables.places[child]);
        (theirs == family).then(|| (&self.tables.families[family].1, parent, child))
    }

    #[inline]
    fn stored(&self, parent: usize, child: usize) -> f32 {
        match self.stated.get(&(parent, child)) {
            Some(&stated) => stated,
            None => {
                self.steps(parent, child).map_or(f32::NEG_INFINITY, |(it, parent, child)| it.scores.get(child, parent))
            }
        }
    }

    /// The score of one parent, or of none if `parent` is the child itself.
    #[inline]
    pub fn single(&self, parent: usize, child: usize) -> f64 {
        self.stored(parent, child).into()
    }

    /// The part of [`Self::single`] that is for growth.
    pub fn grown(&self, parent: usize, child: usize) -> f64 {
        self.steps(parent, child).map_or(0.0, |(steps, parent, child)| steps.grown(parent, child).into())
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
            let (whole, edit, beside) = (distance(child, base)?, distance(child, near)?, distance(child, far)?);
            let (own, offer, apart) = (distance(base, near)?, distance(base, far)?, distance(near, far)?);
            let (copied, parallel) = (whole + apart - beside - own, own + offer - apart);
            Some((copied - parallel) / 2.0 / (offer + 1.0 + BY_CHANCE * edit))
        });
        let offered = self.sum(child, |channel| channel.distance(base, far).map(|offer| offer / (offer + 1.0)));
        alone + (IDLE_PARENT + CONTRIBUTION * taken / (offered + LEAST_OFFER)).min(BEST_MERGE)
    }

    /// The weighted sum over the channels that give a value.
    fn sum(&self, member: usize, value: impl Fn(&Channel) -> Option<f64>) -> f64 {
        self.tables.families[self.family_of(member)].0.sum(&self.tables.overlap, value)
    }
}

impl Tables {
    fn new(case: &Case) -> Self {
        let versions = case.dates.len();
        let mut tables = Self {
            overlap: Overlap::clone(&case.survey.overlap),
            families: Vec::new(),
            strands: Strands::new(versions, &case.descent),
            places: vec![(0, 0); versions],
        };
        for (index, family) in case.families.iter().enumerate() {
            family.iter().zip(0..).for_each(|(&version, position)| tables.places[version] = (index, position));
        }
        case.families.iter().for_each(|family| tables.add(case, family));
        // Each worker of the page gets a copy.
        for (index, channel) in tables.overlap.channels.iter_mut().enumerate() {
            if !tables.families.iter().any(|(weights, _)| weights.has(index)) {
                *channel = channel.select(&[]);
            }
        }
        tables
    }

    /// Scores each pair of a family. Code counts as far as it proves to follow the text, and the rest of what it tells
    /// is left to the strands.
    fn add(&mut self, case: &Case, family: &[usize]) {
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
        let mut steps = Steps::new(&self.overlap, &weights, family, Some(&clocks), descent);

        // Every family has one root. A second one must be better than the link that it saves.
        let links = case.survey.links.iter().filter(|link| case.family_of[link.ends[0]] == self.families.len());
        let unlinked = links.map(|link| {
            let [one, other] = link.ends.map(|end| self.places[end].1);
            f64::from(steps.scores.get(one, other).min(steps.scores.get(other, one))) - link.log_odds
        });
        let root = unlinked.fold(0.0, f64::min) as f32;
        (0..family.len()).for_each(|position| steps.scores.set(position, position, root));
        self.families.push((weights, steps));
    }
}
