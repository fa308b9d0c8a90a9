//! Reading programs, and finding their lineage.

mod annotations;
mod binaries;
mod collections;
mod command;
mod corpus;
mod cut;
mod dates;
mod descent;
mod dumps;
mod evolve;
pub mod executables;
mod explanations;
mod functions;
mod headers;
mod history;
mod identity;
mod knowledge;
mod libraries;
mod managed;
mod packed;
mod platforms;
mod readings;
mod samples;
mod scripts;
mod shown;
mod signatures;
mod support;
mod traces;
mod versions;

use crate::common;
