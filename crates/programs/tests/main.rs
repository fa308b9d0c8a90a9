//! Tests of the readers alone, which need none of the rest of Stemma.

mod binaries;
mod calls;
#[path = "../../../tests/common/compile.rs"]
mod compile;
mod dumps;
mod executables;
mod golden;
mod headers;
mod hidden;
mod languages;
mod masks;
mod origins;
mod python;
mod raw;
mod rules;
mod scripts;
mod stamps;
mod support;
