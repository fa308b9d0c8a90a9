//! Compiled Python.
#![no_main]

use stemma_evidence::behaviour::RuleSet;
use stemma_programs::{python, read_executable};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if python::magic(input).is_some() {
        read_executable(input, RuleSet::built_in()).ok();
    }
});
