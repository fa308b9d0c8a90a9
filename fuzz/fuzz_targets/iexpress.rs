//! The headers and the resources of an installer's stub.
#![no_main]

use stemma_fuzz::open_marked;

libfuzzer_sys::fuzz_target!(|input: &[u8]| open_marked(b"MZ", input));
