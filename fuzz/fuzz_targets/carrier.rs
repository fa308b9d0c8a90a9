//! An executable that carries programs or archives.
#![no_main]

use stemma_fuzz::open;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if stemma_programs::is_native(input) {
        open(input);
    }
});
