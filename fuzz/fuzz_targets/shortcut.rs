//! A Windows shortcut.
#![no_main]

use stemma_fuzz::open_marked;

libfuzzer_sys::fuzz_target!(|input: &[u8]| open_marked(b"L\0\0\0\x01\x14\x02\0\0\0\0\0\xc0\0\0\0\0\0\0\x46", input));
