//! A RAR, whose headers are given their checksums.
#![no_main]

use stemma_fuzz::frames;
use stemma_layers::rar::Rar;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(rar) = Rar::open(&frames::rar(input), &[]) {
        let mut count = 0;
        rar.unpack(|index, _| {
            assert_eq!(index, count);
            count += 1;
        });
        assert_eq!(count, rar.files.len());
    }
});
