//! A shell script with an archive after its last line.
#![no_main]

use stemma_fuzz::open_marked;

libfuzzer_sys::fuzz_target!(|input: &[u8]| open_marked(b"#!", input));
