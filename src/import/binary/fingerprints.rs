//! The functions and strings of common runtimes, as hashes. `scripts/fingerprints` makes them.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// One runtime, in all the builds of it that were read.
#[derive(Serialize, Deserialize)]
pub struct Runtime {
    /// What it is called as an origin.
    pub name: String,
    /// How the formats of the files that can hold it begin.
    pub format: String,
    /// The [`hash`]es of its attributes in rising order, each less the one before it.
    pub steps: Vec<u32>,
}

/// What stands for an attribute.
pub fn hash(attribute: &str) -> u32 {
    xxh3_64(attribute.as_bytes()) as u32
}

static RUNTIMES: LazyLock<Vec<(Runtime, FxHashSet<u32>)>> = LazyLock::new(|| {
    let runtimes: Vec<Runtime> =
        postcard::from_bytes(include_bytes!("fingerprints.bin")).expect("the file is built in");
    let with_hashes = |mut runtime: Runtime| {
        let hashes = std::mem::take(&mut runtime.steps).into_iter().scan(0, |sum, step| {
            *sum += step;
            Some(*sum)
        });
        let hashes = hashes.collect();
        (runtime, hashes)
    };
    runtimes.into_iter().map(with_hashes).collect()
});

/// The name and the hashes of each runtime that a file of this format can hold.
pub(super) fn runtimes(format: &str) -> impl Iterator<Item = (&'static str, &'static FxHashSet<u32>)> {
    let fitting = RUNTIMES.iter().filter(move |(runtime, _)| format.starts_with(&runtime.format));
    fitting.map(|(runtime, hashes)| (runtime.name.as_str(), hashes))
}
