//! PyInstaller's archive, with its modules.
#![no_main]

use stemma_fuzz::{frames, open};

libfuzzer_sys::fuzz_target!(|input: &[u8]| open(&frames::overlay(b".text", input)));
