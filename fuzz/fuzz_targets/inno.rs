//! The lists and the chunks of Inno Setup.
#![no_main]

use stemma_fuzz::{frames, open};

libfuzzer_sys::fuzz_target!(|input: &[u8]| open(&frames::inno(input)));
