//! Reading programs, and finding their lineage.

#[path = "../common/mod.rs"]
mod common;

mod binaries;
mod collections;
mod command;
mod corpus;
mod dates;
mod descent;
mod dumps;
mod evolve;
mod executables;
mod functions;
mod headers;
mod identity;
mod knowledge;
mod libraries;
mod managed;
mod packed;
mod platforms;
mod readings;
mod samples;
mod scripts;
mod support;
mod traces;
mod versions;
