//! Reading programs, and finding their lineage.

#[path = "../common/mod.rs"]
mod common;

mod binaries;
mod command;
mod corpus;
mod dates;
mod descent;
mod dumps;
mod evolve;
mod executables;
mod headers;
mod identity;
mod knowledge;
mod readings;
mod samples;
mod support;
mod traces;
mod versions;
