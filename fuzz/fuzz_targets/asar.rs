//! Electron's archive.
#![no_main]

use stemma_fuzz::open_marked;

libfuzzer_sys::fuzz_target!(|input: &[u8]| open_marked(b"\x04\0\0\0", input));
