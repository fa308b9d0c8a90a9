//! The discovery engine, against published results and plain enumeration.

#[path = "../common/mod.rs"]
mod common;
mod corpus;
mod enumeration;
mod exact;
mod knowledge;
mod measured;
mod results;
mod sampling;
mod scores;
mod support;
