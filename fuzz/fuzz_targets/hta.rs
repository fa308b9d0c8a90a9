//! The elements of an HTML application.
#![no_main]

use stemma_fuzz::open;

libfuzzer_sys::fuzz_target!(|input: &[u8]| open(&[b"<hta:application><script", input].concat()));
