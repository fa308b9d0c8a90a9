//! Whether a sample's family is in the library at all, from how clear its best score is.

use libm::{exp, log};
use nalgebra::{Matrix3, Vector3};

use super::ridge::Recall;

/// The share of new samples that is assumed to come from families that the library lacks, while it is current.
const UNSEEN_SHARE: f64 = 0.1;
/// The same once it has aged. Years after MLRan's early samples, about six in seven were of new families.
const UNSEEN_SHARE_LATER: f64 = 0.86;
/// The weight of an aged library in an answer. Nothing in a library tells how far it has fallen behind.
const AGED: f64 = 0.2;
/// Even a sample that the library holds has about this much that its neighbours leave unexplained.
const LEAST_NOVELTY: f64 = 0.01;
/// The weights that a library with little to say is drawn towards, and how firmly.
const USUAL: Vector3<f64> = Vector3::new(0.0, 1.0, -1.0);
const FIRMNESS: Vector3<f64> = Vector3::new(1e-3, 0.3, 0.3);
const FIXED_SLOPES: Vector3<f64> = Vector3::new(1e-3, 1e6, 1e6);
const NEWTON_STEPS: usize = 60;
/// Where the curvature is slight, a whole step would overshoot.
const LONGEST_STEP: f64 = 1.0;

/// A constant, the best family's lead in standard deviations, and the log of the variance.
#[derive(Clone, Copy)]
pub(super) struct Clarity(Vector3<f64>);

impl Clarity {
    pub fn of(recall: &Recall) -> Self {
        let variance = recall.novelty + LEAST_NOVELTY;
        Self(Vector3::new(1.0, recall.lead() / variance.sqrt(), log(variance)))
    }
}

/// The weights of the log odds of a known family, in a current library.
#[derive(Clone, Copy)]
pub(super) struct Gate(Vector3<f64>);

fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + exp(-log_odds))
}

fn odds(share: f64) -> f64 {
    share / (1.0 - share)
}

impl Gate {
    /// Logistic regression on probes whose families were in memory, and on probes whose families were not.
    pub fn fit(known: &[Clarity], unseen: &[Clarity]) -> Self {
        let free = Self::regress(known, unseen, FIRMNESS);
        // A handful of probes can suggest that the nearer sample is the stranger.
        let is_sound = free.0.component_mul(&USUAL).min() >= 0.0;
        if is_sound { free } else { Self::regress(known, unseen, FIXED_SLOPES) }
    }

    fn regress(known: &[Clarity], unseen: &[Clarity], firmness: Vector3<f64>) -> Self {
        let unseen_weight = odds(UNSEEN_SHARE) * known.len() as f64 / unseen.len() as f64;
        let probes = known.iter().map(|it| (it.0, 1.0, 1.0)).chain(unseen.iter().map(|it| (it.0, 0.0, unseen_weight)));
        let mut weights = Vector3::zeros();
        for _ in 0..NEWTON_STEPS {
            let (mut slope, mut curvature) =
                (firmness.component_mul(&(USUAL - weights)), Matrix3::from_diagonal(&firmness));
            for (terms, truth, weight) in probes.clone() {
                let chance = logistic(weights.dot(&terms));
                slope += terms * (weight * (truth - chance));
                curvature += terms * terms.transpose() * (weight * chance * (1.0 - chance));
            }
            let step = curvature.cholesky().expect("the prior keeps it positive definite").solve(&slope);
            weights += step.cap_magnitude(LONGEST_STEP);
        }
        Self(weights)
    }

    /// How many times as likely this clarity is for a known family as for a new one, as a log.
    pub fn log_ratio(self, clarity: Clarity) -> f64 {
        self.0.dot(&clarity.0) + log(odds(UNSEEN_SHARE))
    }

    /// The probability of a known family, if the library is current.
    pub fn known_now(self, clarity: Clarity) -> f64 {
        logistic(self.0.dot(&clarity.0))
    }

    /// The same if it may have aged. Only a sample that no new family would pass for stays sure.
    pub fn known(self, clarity: Clarity) -> f64 {
        let later = logistic(self.log_ratio(clarity) - log(odds(UNSEEN_SHARE_LATER)));
        (1.0 - AGED) * self.known_now(clarity) + AGED * later
    }
}
