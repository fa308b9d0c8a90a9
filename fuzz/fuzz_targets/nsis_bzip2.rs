//! A solid stream in NSIS's bzip2, after the mark of its first block.
#![no_main]

use stemma_fuzz::{frames, open};

libfuzzer_sys::fuzz_target!(|input: &[u8]| open(&frames::nsis_stream(&[b"1", input].concat())));
