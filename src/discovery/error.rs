//! Why there is no posterior.

use super::Contradiction;
use crate::limits::OverLimit;

/// Why a run was refused, or ended without a result.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The data or the given scores are malformed.
    #[error("{0}")]
    Data(String),
    /// A setting is out of range.
    #[error("{name} must be {allowed}")]
    Setting {
        /// The setting, in words.
        name: &'static str,
        /// Its range.
        allowed: &'static str,
    },
    /// There are too many variables.
    #[error(transparent)]
    Limit(#[from] OverLimit),
    /// BGe was asked for on a table of categories.
    #[error(
        "BGe scores measurements, and every column here has states: choose another score, or make some columns measurements"
    )]
    NoMeasurement,
    /// The knowledge cannot hold.
    #[error(transparent)]
    Contradiction(#[from] Contradiction),
    /// More edges into a variable are required than it may have.
    #[error("{variable} has {required} required parents, and the most parents allowed is {most}")]
    TooManyRequired {
        /// The child.
        variable: String,
        /// How many parents it must have.
        required: usize,
        /// How many it may have.
        most: usize,
    },
    /// No graph made of the scored parent sets obeys the hard knowledge.
    #[error("no scored parent set of {0} fits the hard knowledge without a cycle")]
    Impossible(String),
    /// `dag-mcmc` was given knowledge of order.
    #[error(
        "dag-mcmc samples graphs, not orders, so it cannot take knowledge of order: remove it, or use another method"
    )]
    OrderKnowledge,
    /// An exact run would not fit in memory.
    #[error(
        "an exact run that orders {variables} variables at once needs more than the limit of {gigabytes} GB of memory: \
         use auto or order-mcmc, or add hard tiers"
    )]
    TooLargeForExact {
        /// The most variables that hard knowledge does not separate.
        variables: usize,
        /// The limit.
        gigabytes: u64,
    },
    /// The crew was asked to stop before there was anything to keep.
    #[error("stopped before there was a result")]
    Stopped,
}
