//! A Windows Installer package.
#![no_main]

use stemma_fuzz::{COMPOUND_FILE, open_marked};

libfuzzer_sys::fuzz_target!(|input: &[u8]| open_marked(COMPOUND_FILE, input));
