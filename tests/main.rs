//! All native tests. They are one crate, so that what they share is compiled and linked once.

mod behaviour;
mod common;
mod discovery;
mod exports;
mod identify;
mod lineage;
mod shell;
mod tables;
mod teach;
