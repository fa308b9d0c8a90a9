//! MITRE ATT&CK's software and techniques.

use std::{collections::BTreeSet, iter};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Tasks;
use crate::unicode::fold;

/// A piece of malware or a tool in ATT&CK.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Software {
    /// Its name.
    pub name: String,
    /// Its id, such as `S0496`.
    pub id: String,
    /// Its other names.
    pub aliases: Vec<String>,
    /// Its techniques, such as `T1486 Data Encrypted for Impact`. A sub-technique counts as its technique.
    pub techniques: BTreeSet<String>,
}

/// A technique or a sub-technique in ATT&CK.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Technique {
    /// Its name, without its id.
    pub name: String,
    /// The id of the technique that replaced it.
    pub revoked_by: Option<String>,
}

impl Technique {
    /// Its id and its name, as a task is called.
    pub(crate) fn title(&self, id: &str) -> String {
        format!("{id} {}", self.name).trim_end().to_owned()
    }
}

impl Tasks {
    /// The id of the technique that stands for this one today, after all revocations.
    pub(crate) fn current_id<'a>(&'a self, id: &'a str) -> &'a str {
        /// ATT&CK's chains have two or three links. One this long is a loop in a damaged bundle.
        const LONGEST_CHAIN: usize = 16;
        let chain = iter::successors(Some(id), |id| self.techniques.get(*id)?.revoked_by.as_deref());
        chain
            .take(LONGEST_CHAIN + 1)
            .enumerate()
            .last()
            .filter(|(links, _)| *links < LONGEST_CHAIN)
            .map_or(id, |(_, last)| last)
    }
}

/// The entries that each folded name means. `LockBit` means both `LockBit 2.0` and `LockBit 3.0`.
pub(super) fn by_name(software: &[Software]) -> FxHashMap<String, Vec<&Software>> {
    let own_names = software.iter().flat_map(|entry| {
        [fold(&entry.name), fold(without_version(&entry.name))].into_iter().dedup().map(move |name| (name, entry))
    });
    let aliases = software
        .iter()
        .flat_map(|entry| entry.aliases.iter().map(|alias| fold(alias)).unique().map(move |alias| (alias, entry)));
    // An entry's own name outranks another entry's alias.
    aliases.into_group_map().into_iter().chain(own_names.into_group_map()).collect()
}

fn without_version(name: &str) -> &str {
    let is_version = |word: &str| {
        word.trim_start_matches(['v', 'V']).chars().all(|character| character.is_ascii_digit() || character == '.')
    };
    name.rsplit_once([' ', '_']).filter(|(_, last)| is_version(last)).map_or(name, |(stem, _)| stem)
}
