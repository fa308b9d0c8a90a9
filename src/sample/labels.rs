//! The families of samples, as a table gives them.

use serde::{Deserialize, Serialize};

use super::Sample;

/// The family of the samples that have tasks of their own and no family.
pub const UNLABELLED: &str = "(no family)";

/// One sample's family.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    /// The sample's id, name or hash.
    pub sample: String,
    /// Its family.
    pub family: String,
    /// The line of the file.
    pub line: u32,
}

/// The families of samples.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Labels {
    /// The rows that give a family.
    pub rows: Vec<Label>,
}

/// The family under which a sample is in the library. One with neither a family nor tasks teaches nothing.
pub fn family_of(sample: &Sample) -> Option<&str> {
    sample.family.as_deref().or((!sample.tasks.is_empty()).then_some(UNLABELLED))
}
