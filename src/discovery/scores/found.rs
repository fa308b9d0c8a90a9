//! The scores of one child's families, where those of all sets are not kept.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::discovery::{
    families::{Families, key},
    logs::NEVER,
    prior::ParentWeights,
    satellites::{Additions, Satellites},
};

/// The faint additions to one set. Nearly every variable is one, so they are thinned, and stored in brief.
#[derive(Serialize, Deserialize)]
pub struct Faint {
    /// The set, among the families.
    pub family: usize,
    /// Each further parent, with what it adds to the score.
    pub gains: Vec<(u16, f32)>,
}

/// Scores, without any prior.
#[derive(Serialize, Deserialize)]
pub struct Found {
    pub families: Families,
    pub faint: Vec<Faint>,
}

/// The log weight, against its set's, below which an addition is thinned. It leaves a set about as many additions
/// among any number of variables.
pub fn floor(variables: usize) -> f64 {
    libm::log(variables as f64 / 40.0) - 8.0
}

impl Found {
    pub fn score(&self, parents: &[usize]) -> Option<f64> {
        let wanted = key(parents.iter().copied());
        let with = |faint: &Faint| {
            let set = self.families.parents(faint.family);
            let (_, gain) = faint.gains.iter().find(|&&(more, _)| key(set.clone().chain([more.into()])) == wanted)?;
            Some(self.families.weights[faint.family] + f64::from(*gain))
        };
        let listed = self.families.iter().find_map(|(listed, score)| (key(listed) == wanted).then_some(score));
        listed.or_else(|| self.faint.iter().find_map(with))
    }

    /// All the families with their priors, heaviest first, thinned where a subset outweighs them by `margin`.
    pub fn list(&self, child: usize, prior: &ParentWeights, margin: f64) -> Families {
        let mut families = self.weighed(prior);
        for faint in &self.faint {
            let weight = families.weights[faint.family];
            for (more, gain) in self.additions(faint, prior) {
                families.push(self.families.parents(faint.family).chain([more.into()]), weight + gain);
            }
        }
        families.sorted().thinned(child, margin)
    }

    /// The same, as bases and satellites.
    pub fn split(&self, child: usize, prior: &ParentWeights, margin: f64) -> (Families, Satellites) {
        let additions = |faint: &Faint| (key(self.families.parents(faint.family)), self.additions(faint, prior));
        let additions: Additions = self.faint.iter().map(additions).collect();
        Satellites::split(&self.weighed(prior).sorted().thinned(child, margin), &additions)
    }

    fn weighed(&self, prior: &ParentWeights) -> Families {
        let mut families = self.families.clone();
        for (weight, (parents, _)) in families.weights.iter_mut().zip(self.families.iter()) {
            *weight += prior.log_weight(parents);
        }
        families
    }

    /// The log weight that each faint addition adds to its set's. Those that outlasted the thinning weigh its floor.
    fn additions(&self, faint: &Faint, prior: &ParentWeights) -> Vec<(u16, f64)> {
        let (size, floor) = (self.families.parents(faint.family).count(), floor(prior.variables()));
        let gains = faint.gains.iter().map(|&(more, gain)| (more, f64::from(gain) + prior.log_gain(size, more.into())));
        gains.filter(|&(_, gain)| gain > NEVER).map(|(more, gain)| (more, gain.max(floor))).collect_vec()
    }
}
