//! A cabinet. The seeds' blocks have no checksums.
#![no_main]

use stemma_fuzz::open_marked;

libfuzzer_sys::fuzz_target!(|input: &[u8]| open_marked(b"MSCF\0\0\0\0", input));
