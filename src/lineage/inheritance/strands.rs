//! Only within a strand is code fully comparable, so a build's code descends from that of its nearest ancestor in its
//! strand, however many versions lie between. A change of platform or compiler thus costs nothing, and is no branch.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    history::History,
    steps::{Steps, Weights},
};
use crate::lineage::{
    Descent, Survey,
    overlap::Grain,
    square::Square,
    views::{is_code, is_static},
};

/// A build's place in its strand.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Place {
    strand: usize,
    position: usize,
    /// Its score where no ancestor is in its strand.
    first: f32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Strands {
    /// The weight of their scores.
    share: f64,
    /// The [`Steps::scores`] of each strand.
    steps: Vec<Square<f32>>,
    /// For each version, those of its builds. It has none if its family is one strand.
    places: Vec<Vec<Place>>,
}

impl Strands {
    pub fn new(versions: usize, descent: &Descent) -> Self {
        Self { share: descent.strand_share, steps: Vec::new(), places: vec![Vec::new(); versions] }
    }

    /// Scores the strands of a family, if it has several. If it `is_ported`, they also get the text that is not portable.
    pub fn add(&mut self, survey: &Survey, family: &[usize], is_ported: bool, descent: &Descent) {
        let overlap = &survey.inventory.overlap;
        let builds =
            family.iter().flat_map(|&version| survey.builds[version].iter().map(move |&build| (version, build)));
        let keyed =
            builds.filter_map(|(version, build)| Some((survey.inventory.strands[build]?.number, (version, build))));
        let strands = keyed.into_group_map().into_iter().sorted().collect_vec();
        if strands.len() < 2 {
            return;
        }
        for (_, strand) in strands {
            let members = strand.iter().map(|(_, build)| *build).collect_vec();
            let weights = Weights::new(overlap, &members, 1.0, descent, |channel| match channel.grain {
                Grain::Plain if is_ported => is_static(channel.view),
                _ => is_code(channel.view),
            });
            let steps = Steps::new(overlap, &weights, &members, None, descent).scores;
            for (position, (version, _)) in strand.into_iter().enumerate() {
                // The nearest may be its own child.
                let scores = (0..members.len()).map(|parent| steps.get(position, parent)).filter(|it| it.is_finite());
                let first = scores.k_largest_by(2, f32::total_cmp).last().unwrap_or(0.0);
                self.places[version].push(Place { strand: self.steps.len(), position, first });
            }
            self.steps.push(steps);
        }
    }

    /// Whether a version's score depends on more than its parent.
    pub fn has(&self, version: usize) -> bool {
        !self.places[version].is_empty()
    }

    /// The mean score of a version's builds, given its ancestors from the nearest on.
    fn given(&self, child: usize, ancestors: impl Iterator<Item = usize> + Clone) -> f64 {
        if !self.has(child) {
            return 0.0;
        }
        let score = |own: &Place| {
            let mut places = ancestors.clone().flat_map(|ancestor| &self.places[ancestor]);
            let nearest = places.find(|place| place.strand == own.strand);
            let score = nearest.map(|place| self.steps[own.strand].get(own.position, place.position));
            f64::from(score.filter(|score| score.is_finite()).unwrap_or(own.first))
        };
        self.share * self.places[child].iter().map(score).sum::<f64>() / self.places[child].len() as f64
    }

    /// A version's score in a history.
    pub fn score(&self, history: &History, child: usize) -> f64 {
        self.given(child, history.line(child).skip(1))
    }

    /// About the same, from its parent alone.
    pub fn guess(&self, parent: usize, child: usize) -> f64 {
        self.given(child, Some(parent).filter(|&parent| parent != child).into_iter())
    }
}
