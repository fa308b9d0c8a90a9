//! Tests of the readers alone, which need none of the rest of Stemma.

mod golden;
mod support;
