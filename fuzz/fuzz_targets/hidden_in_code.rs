//! Machine code, in which hidden text is sought. The first byte picks the processor.
#![no_main]

use stemma_evidence::behaviour::RuleSet;
use stemma_programs::{RAW_ARCHITECTURES, read_raw};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let [choice, code @ ..] = input {
        let architecture = RAW_ARCHITECTURES[usize::from(*choice) % RAW_ARCHITECTURES.len()];
        read_raw(code, architecture, RuleSet::built_in()).ok();
    }
});
