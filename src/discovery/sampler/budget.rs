//! How long the rounds are, and when the chains have run long enough.
//!
//! All of it follows from counts of operations, so one seed gives one answer on any crew at any speed.

use crate::discovery::Settings;

/// The work in one round of a chain: about a sixth of a second.
const ROUND_WORK: usize = 15_000_000;
/// The fewest and the most steps in a round.
const ROUND_STEPS: (usize, usize) = (4, 100);
/// The work and the samples after which a chain gives up, unless the settings say otherwise.
const MOST_WORK: f64 = 1.5e9;
const MOST_SAMPLES: usize = 100_000;
/// A step takes so many times as long while the chains are stuck.
const STUCK_COST: f64 = 3.0;
/// A run gives up after this share of its budget, if all of that would still leave so large an error.
const TRIAL: f64 = 1.0 / 6.0;
const HOPELESS: f64 = 0.05;
/// Agreement counts only after this many rounds, and this many samples of each chain.
const FEWEST_ROUNDS: usize = 8;
const FEWEST_SAMPLES: usize = 100;

/// What each chain has spent since its burn-in.
pub struct Budget<'a> {
    settings: &'a Settings,
    step_work: usize,
    pub samples: usize,
    rounds: usize,
    work: f64,
}

impl<'a> Budget<'a> {
    pub fn new(settings: &'a Settings, step_work: usize) -> Self {
        Self { settings, step_work, samples: 0, rounds: 0, work: 0.0 }
    }

    pub fn steps_a_round(&self) -> usize {
        (ROUND_WORK / self.step_work).clamp(ROUND_STEPS.0, ROUND_STEPS.1)
    }

    fn most_samples(&self) -> usize {
        if self.settings.samples == 0 { MOST_SAMPLES } else { self.settings.samples }
    }

    /// Takes the samples of one more round.
    pub fn take(&mut self, is_stuck: bool) -> usize {
        let Settings { tolerance, chains, thinning, .. } = *self.settings;
        // A loose tolerance is met by few samples, which must still make up the fewest rounds.
        let needed = (0.5 / (tolerance * tolerance * chains as f64)).max(FEWEST_SAMPLES as f64);
        let longest = (needed / FEWEST_ROUNDS as f64).ceil() as usize;
        let samples = self.steps_a_round().div_ceil(thinning).min(longest).min(self.most_samples() - self.samples);
        self.samples += samples;
        self.rounds += 1;
        self.work += (samples * thinning) as f64 * self.step_work as f64 * if is_stuck { STUCK_COST } else { 1.0 };
        samples
    }

    /// The share of it that is spent.
    fn spent(&self) -> f64 {
        let of = |most: usize| self.samples as f64 / most as f64;
        let by_work =
            if self.settings.samples == 0 { (self.work / MOST_WORK).min(of(2 * FEWEST_SAMPLES)) } else { 0.0 };
        of(self.most_samples()).max(by_work)
    }

    /// Whether the chains agree, given their largest error.
    pub fn is_met(&self, error: f64) -> bool {
        self.samples >= FEWEST_SAMPLES && self.rounds >= FEWEST_ROUNDS && error <= self.settings.tolerance
    }

    /// Whether the chains should give up. Errors fall with the root of the number of samples.
    pub fn is_over(&self, error: f64) -> bool {
        let spent = self.spent();
        spent >= 1.0 || (self.settings.samples == 0 && spent >= TRIAL && error * spent.sqrt() > HOPELESS)
    }

    /// How near the run is to either end.
    pub fn progress(&self, error: f64) -> f64 {
        let agreement = (self.settings.tolerance / error.max(1e-9)).powi(2);
        agreement.min(self.samples as f64 / FEWEST_SAMPLES as f64).min(0.99).max(self.spent())
    }
}
