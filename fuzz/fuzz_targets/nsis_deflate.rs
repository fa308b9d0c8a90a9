//! A solid stream in NSIS's deflate.
#![no_main]

use stemma_fuzz::{frames, open};

libfuzzer_sys::fuzz_target!(|input: &[u8]| open(&frames::nsis_stream(input)));
