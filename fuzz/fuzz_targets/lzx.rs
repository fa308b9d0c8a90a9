//! The blocks of a cabinet's folder in LZX.
#![no_main]

use stemma_fuzz::{frames, open};

libfuzzer_sys::fuzz_target!(|input: &[u8]| open(&frames::lzx(input)));
