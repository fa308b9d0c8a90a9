//! An ISO 9660 image, from its descriptors on.
#![no_main]

use stemma_fuzz::{frames, open};

libfuzzer_sys::fuzz_target!(|input: &[u8]| open(&frames::iso9660(input)));
