//! The discovery engine, against published results and plain enumeration.

mod corpus;
mod enumeration;
mod exact;
mod knowledge;
mod measured;
mod questions;
mod results;
mod sampling;
mod scores;
mod support;

use crate::common;
