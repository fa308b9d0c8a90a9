//! What follows the signature of an NSIS installer: its script and its files.
#![no_main]

use stemma_fuzz::{frames, open};

libfuzzer_sys::fuzz_target!(|input: &[u8]| open(&frames::nsis(input)));
