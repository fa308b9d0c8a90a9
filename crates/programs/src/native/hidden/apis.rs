//! A system's APIs, by their hashes.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use stemma_evidence::platform::System;

use super::hashes::{self, Algorithm, hashes};

static WINDOWS: LazyLock<Apis> = LazyLock::new(|| Apis::parse(include_str!("windows.txt")));
static UNIX: LazyLock<Apis> = LazyLock::new(|| Apis::parse(include_str!("unix.txt")));

/// An API under one algorithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hashed {
    pub algorithm: Algorithm,
    pub name: &'static str,
}

pub struct Apis {
    names: Vec<String>,
    /// Each hash leads to the index of a name.
    hashes: FxHashMap<u32, (Algorithm, u16)>,
}

impl Apis {
    pub fn of(system: System) -> &'static Self {
        if system == System::Windows { &WINDOWS } else { &UNIX }
    }

    fn parse(list: &str) -> Self {
        let (mut names, mut modules, mut module) = (Vec::new(), Vec::new(), 0);
        for word in list.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_ascii_whitespace) {
            match word.strip_suffix('*') {
                _ if word.ends_with(".dll") => module = hashes::of_module(word),
                Some(stem) => names.extend(["A", "W"].map(|ending| [stem, ending].concat())),
                None => names.push(word.to_owned()),
            }
            modules.resize(names.len(), module);
        }
        let mut all = FxHashMap::with_capacity_and_hasher(names.len() * hashes(&[], 0).len(), Default::default());
        for (index, (name, module)) in names.iter().zip(modules).enumerate() {
            for (algorithm, hash) in hashes(name.as_bytes(), module) {
                all.entry(hash).or_insert((algorithm, index as u16));
            }
        }
        Self { names, hashes: all }
    }

    /// The API that a number is the hash of.
    pub fn find(&'static self, number: u32) -> Option<Hashed> {
        self.hashes.get(&number).map(|&(algorithm, index)| Hashed { algorithm, name: &self.names[usize::from(index)] })
    }

    pub fn contains(&'static self, name: &str) -> bool {
        self.find(crc32fast::hash(name.as_bytes())).is_some_and(|hashed| hashed.name == name)
    }
}

#[cfg(test)]
mod tests {
    use super::{Algorithm::*, *};

    #[test]
    fn published_hashes_are_found() {
        for (hash, algorithm) in
            [(0xec0e_4e8e, Ror13), (0x0726_774c, Ror13WithModule), (0x5fbf_f0fb, Djb2), (0x3fc1_bd8d, Crc32)]
        {
            assert_eq!(WINDOWS.find(hash), Some(Hashed { algorithm, name: "LoadLibraryA" }));
        }
    }
}
