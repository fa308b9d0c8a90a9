//! The numbers that were chosen by trial. `examples/tuning` tries others, with a project left out.

use serde::{Deserialize, Serialize};

/// All of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Parameters {
    /// Those that decide families and strands.
    pub kinship: Kinship,
    /// Those that weigh a history.
    pub descent: Descent,
}

/// What makes two programs kin, and their code comparable.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kinship {
    /// The share of evidence at which two programs are as likely related as not.
    pub even_share: f64,
    /// The log odds of kinship for each unit of that share's logit.
    pub steepness: f64,
    /// Strangers may share so many strings of a small library that was not recognised.
    pub chance_strings: f64,
    /// The same where the APIs that they call must agree too.
    pub chance_strings_with_calls: f64,
    /// They may share so many plain blocks.
    pub chance_landmarks: f64,
    /// Their runs may share so many calls and events, beside those of every program.
    pub chance_events: f64,
    /// So many changed functions are recognised by nothing, whatever the edit.
    pub benefit_of_doubt: f64,
    /// A step of lower fidelity is a change of compiler or of its options. Fidelity is the likeness in code over that in text.
    pub rebuild_fidelity: f64,
}

impl Default for Kinship {
    fn default() -> Self {
        Self {
            even_share: 1.0 / 3.0,
            steepness: 4.0,
            chance_strings: 8.0,
            chance_strings_with_calls: 3.0,
            chance_landmarks: 4.0,
            chance_events: 20.0,
            benefit_of_doubt: 2.0,
            rebuild_fidelity: 0.4,
        }
    }
}

/// The terms of a history's log weight. They are tempered: one edit changes many attributes together, so a likelihood
/// that took attributes for independent would be far too sure of itself.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Descent {
    /// An edit's probability falls with this power of its size.
    pub size: f64,
    /// The cost of an edge that passes over a version that lies exactly between its ends.
    pub skip: f64,
    /// Programs mostly grow: this is half the log odds that the clearly larger of two is the child.
    pub growth: f64,
    /// The cost of an edge along which every tool and dependency goes back to an older version.
    pub clock: f64,
    /// The cost of a second child, which starts a branch.
    pub branch: f64,
    /// With this many strings, the numbers that are passed with them weigh half as much as the text does.
    pub half_weight_strings: f64,
    /// The weight of the evidence within strands, beside 1 for that between neighbouring versions.
    pub strand_share: f64,
    /// Code has its full weight in a family whose least fidelity is this. Below, it falls with the cube.
    pub full_fidelity: f64,
    /// Views whose weights sum to less than this count for less than a whole witness, and the dates for more.
    pub full_weight: f64,
}

impl Default for Descent {
    fn default() -> Self {
        Self {
            size: 6.4,
            skip: 4.0,
            growth: 1.9,
            clock: 6.0,
            branch: 3.7,
            half_weight_strings: 76.0,
            strand_share: 0.23,
            full_fidelity: 0.8,
            full_weight: 1.8,
        }
    }
}
