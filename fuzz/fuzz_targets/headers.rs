//! A small valid executable, in which the input changes fields of the headers and tables. The reader is called
//! directly, so that nothing catches its panics.
#![no_main]

#[path = "../../crates/programs/tests/executables.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod executables;

use std::sync::LazyLock;

use executables::Executable;
use libfuzzer_sys::fuzz_target;

static SEEDS: LazyLock<Vec<Executable>> = LazyLock::new(executables::seeds);

fuzz_target!(|input: &[u8]| {
    if let [seed, script @ ..] = input {
        let file = SEEDS[usize::from(*seed) % SEEDS.len()].changed(script);
        stemma::import::program::read_executable(&file, &stemma::import::Options::at(jiff::Timestamp::MAX)).ok();
    }
});
