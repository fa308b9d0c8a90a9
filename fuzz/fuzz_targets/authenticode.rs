//! The signature of a PE file.
#![no_main]

use stemma_layers::signature;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    signature(input);
});
