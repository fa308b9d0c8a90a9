//! Format version 3. Its types are plain, and serve nothing but the file.
//!
//! They read version 2 as well: each field that version 3 added has a default, and each type that took the place of
//! words has a last variant for those, which `v2` migrates.

pub mod common;
pub mod discover;
pub mod identify;
pub mod lineage;
mod nesting;
pub mod network;
mod observed;
pub mod platform;
pub mod samples;
pub mod table;

use std::collections::BTreeSet;

use super::convert::{choice, record};
use crate::analysis;

choice! {
    /// One of the four studies.
    #[derive(Eq, Ord)]
    Area: analysis::Area {
        /// Descent among programs.
        Lineage,
        /// The tasks of new samples.
        Identify,
        /// Edge probabilities from a table.
        Discover,
        /// A network and its query.
        Network,
    }
}

record! {
    /// All that the user had open. Each study holds its inputs, its settings and its last result.
    Analysis: analysis::Analysis {
        /// Whether it was exported for sharing, and so holds results without the inputs to rerun them.
        read_only: bool,
        /// The user's own notes.
        notes: String,
        /// The studies whose samples or rows are not the user's own.
        demos: BTreeSet<Area>,
        /// Structure learning on a table.
        discover: discover::DiscoverStudy,
        /// Descent among programs.
        lineage: lineage::LineageStudy,
        /// The tasks of new samples.
        identify: identify::IdentifyStudy,
        /// A Bayesian network to query.
        network: network::NetworkStudy,
    }
}
