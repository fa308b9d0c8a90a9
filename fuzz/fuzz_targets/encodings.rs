//! A script with encoded code.
#![no_main]

use stemma_fuzz::open;

libfuzzer_sys::fuzz_target!(|input: &[u8]| open(input));
