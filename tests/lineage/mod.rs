//! Reading programs, and finding their lineage.

mod annotations;
mod collections;
mod command;
mod corpus;
mod cut;
mod dates;
mod descent;
mod evolve;
#[path = "../../crates/programs/tests/executables.rs"]
pub mod executables;
mod explanations;
mod functions;
mod history;
mod identity;
mod kinship;
mod knowledge;
mod large;
mod libraries;
mod managed;
mod packed;
mod platforms;
mod readings;
mod samples;
mod scripts;
mod search;
mod shown;
mod signatures;
mod support;
mod traces;
mod versions;

use crate::common;
