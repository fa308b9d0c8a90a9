//! The functions and strings of common runtimes, as hashes. `scripts/fingerprints` makes them.

use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use stemma_evidence::{Features, Function, View, platform::Container, vocabulary::Kind};
use xxhash_rust::xxh3::xxh3_64;

/// Smaller functions of unrelated programs often have the same shape.
const DISTINCT_BYTES: u32 = 48;
/// Shorter strings are common words, and say nothing of the function that uses them.
const DISTINCT_STRING: usize = 24;
/// A runtime is there if this many of its larger functions are.
const FEWEST_MATCHES: usize = 3;
/// This many of its longer strings count as one function.
const STRINGS_A_FUNCTION: usize = 3;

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

impl Runtime {
    pub(crate) fn is_only_for_elf(&self) -> bool {
        self.format == "ELF"
    }

    fn fits(&self, container: Container) -> bool {
        match container {
            _ if self.format.is_empty() => true,
            Container::Pe32 | Container::Pe32Plus => self.format == "PE",
            Container::Elf => self.is_only_for_elf(),
            Container::MachO | Container::Universal => false,
        }
    }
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

/// The runtimes that a program holds, the best matched first.
pub(crate) struct Runtimes(Vec<(&'static Runtime, &'static FxHashSet<u32>)>);

impl Runtimes {
    pub fn of(container: Container, features: &Features) -> Self {
        let functions = features.functions.iter().filter(|it| it.size >= DISTINCT_BYTES).map(|it| &it.attribute);
        let strings = features.views.get(&View::Strings).into_iter().flatten().filter(|it| is_distinct_string(it));
        let weighted = functions
            .map(|it| (hash(it), STRINGS_A_FUNCTION))
            .chain(strings.map(|it| (hash(it), 1)))
            .unique()
            .collect_vec();
        let counted = RUNTIMES.iter().filter(|(runtime, _)| runtime.fits(container)).map(|(runtime, hashes)| {
            let count: usize =
                weighted.iter().filter(|(hash, _)| hashes.contains(hash)).map(|(_, weight)| weight).sum();
            (count, (runtime, hashes))
        });
        let counted = counted.filter(|(count, _)| *count >= FEWEST_MATCHES * STRINGS_A_FUNCTION);
        Self(counted.sorted_by_key(|(count, _)| std::cmp::Reverse(*count)).map(|(_, runtime)| runtime).collect())
    }

    pub fn having(&self, attribute: &str) -> Option<&'static str> {
        let hash = hash(attribute);
        self.0.iter().find(|(_, hashes)| hashes.contains(&hash)).map(|(runtime, _)| runtime.name.as_str())
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static Runtime> {
        self.0.iter().map(|(runtime, _)| *runtime)
    }

    /// The runtime that has a function's shape, unless that is so small that it may be chance.
    pub fn having_code_of(&self, function: &Function) -> Option<&'static str> {
        self.having(&function.attribute).filter(|_| function.size >= DISTINCT_BYTES)
    }

    /// The runtime that has a long string of a function's, if it has no string that runtimes lack.
    pub fn having_strings_of(&self, function: &Function) -> Option<&'static str> {
        let runtime = self.having(function.strings().find(|string| is_distinct_string(string))?);
        runtime.filter(|_| function.strings().all(|string| self.having(string).is_some()))
    }

    /// Whether the runtimes lack at least half of the strings that a function uses.
    pub fn is_foreign(&self, function: &Function) -> bool {
        let lacking = function.strings().filter(|string| self.having(string).is_none()).count();
        lacking > 0 && 2 * lacking >= function.strings().count()
    }
}

pub(crate) fn is_distinct_string(attribute: &str) -> bool {
    attribute.len() > Kind::String.prefix().len() + DISTINCT_STRING
}
