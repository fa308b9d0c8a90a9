//! The part of an analysis that may leave the user's hands.

use std::{borrow::Borrow, sync::Arc};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{Analysis, Area, Study};
use crate::{
    sample::{Cargo, Excerpt, FileNames, Layer, Mask, Nesting, Sample},
    with_study,
};

/// What the user has ticked to go into an export, beside results, settings, beliefs, the seed and input hashes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Disclosure {
    /// The names and paths of files, and the names that the user gave to versions. Without it, hashes or numbers stand
    /// in for them.
    pub names: bool,
    /// Strings, paths and other raw attributes.
    pub evidence: bool,
    /// Values from a table's cells: the states of a fitted network, and those that a column's settings name.
    pub values: bool,
    /// The user's notes and tags.
    pub notes: bool,
}

impl Disclosure {
    /// What hides the names that `gather` adds, unless names are disclosed.
    pub(super) fn mask(&self, gather: impl FnOnce(&mut FileNames)) -> Mask {
        let mut names = FileNames::default();
        if !self.names {
            gather(&mut names);
        }
        Mask::new(&names)
    }
}

/// What samples are called where their names are withheld.
///
/// A sample goes by its hash, and one without a hash by a number. Nothing is computed from a name, as a hash of a name
/// gives it away to anyone who guesses it.
pub(super) struct Aliases {
    noun: &'static str,
    /// The hashes that are known to be those of files or programs.
    hashes: FxHashSet<String>,
    numbers: FxHashMap<String, usize>,
}

impl Aliases {
    /// For these samples. Those that are numbered are called `noun` and a number.
    pub fn new(noun: &'static str, samples: impl Iterator<Item = impl Borrow<Sample>>) -> Self {
        let hashes = samples.map(|sample| sample.borrow().public_name()).filter(|hash| !hash.is_empty()).collect();
        Self { noun, hashes, numbers: FxHashMap::default() }
    }

    /// The alias of the sample that a result knows by this id and hash, and that hash if it may be shown.
    pub fn of(&mut self, id: &str, hash: &str) -> (String, String) {
        // A shared copy has no samples, and its ids may be their hashes already.
        if self.hashes.contains(hash) || (self.hashes.is_empty() && !hash.is_empty() && id.starts_with(hash)) {
            return (hash.to_owned(), hash.to_owned());
        }
        let next = self.numbers.len() + 1;
        (format!("{} {}", self.noun, self.numbers.entry(id.to_owned()).or_insert(next)), String::new())
    }
}

impl Disclosure {
    /// The layers around a sample as a shared copy holds them. Where names are withheld, each goes by its hash.
    pub(super) fn nesting(&self, nesting: &Nesting) -> Nesting {
        // A list of files and causes holds both names and quotations.
        let excerpt = |all: &Excerpt| Excerpt {
            first: if self.names && self.evidence { all.first.clone() } else { Vec::new() },
            count: all.count,
        };
        let layer = |layer: &Layer| Layer {
            name: if self.names { layer.name.clone() } else { layer.sha256().to_owned() },
            hashes: vec![layer.sha256().to_owned()],
            size: layer.size,
            is_signed: layer.is_signed,
            is_launcher: layer.is_launcher,
            // A key is a part of the sample.
            hiding: if self.evidence { layer.hiding.clone() } else { Vec::new() },
            cargo: layer.cargo.as_ref().map(|cargo| Cargo {
                wrapping: cargo.wrapping,
                program_bytes: cargo.program_bytes,
                unread: excerpt(&cargo.unread),
                runtime: excerpt(&cargo.runtime),
                data: excerpt(&cargo.data),
            }),
        };
        let layers: Vec<Layer> = nesting.layers.iter().map(layer).collect();
        let by_hash = || nesting.outermost().map(|outermost| outermost.sha256().to_owned());
        Nesting { within: if self.names { nesting.within.clone() } else { by_hash() }, layers }
    }
}

impl Analysis {
    /// A read-only analysis with the results of these studies. It starts empty, and takes only allowed fields.
    pub fn for_sharing(&self, areas: &[Area], disclosure: &Disclosure) -> Self {
        let mut shared = Self { read_only: true, notes: self.shared_notes(disclosure), ..Self::default() };
        for &area in areas {
            with_study!(area, S => *S::slot(&mut shared) = Arc::new(S::of(self).for_sharing(disclosure)));
            shared.demos.extend(self.demos.get(&area));
        }
        if areas.contains(&Area::Network) {
            shared.network = Arc::new(self.detached_network().for_sharing(disclosure));
        }
        shared
    }

    /// The notes as an export holds them: not at all unless they are disclosed, and without withheld names.
    pub fn shared_notes(&self, disclosure: &Disclosure) -> String {
        if !disclosure.notes || self.notes.is_empty() {
            return String::new();
        }
        let mask = disclosure.mask(|names| {
            self.lineage.add_file_names(names);
            self.identify.add_file_names(names);
        });
        mask.text(&self.notes).into_owned()
    }

    /// What [`Self::for_sharing`] would hold beside the results, a line each.
    pub fn shared_contents(disclosure: &Disclosure) -> Vec<&'static str> {
        let ticked = [
            (true, "Settings, beliefs and the seed"),
            (true, "The SHA-256 of each input, and of each layer in it"),
            (disclosure.names, "The names of files, versions and families"),
            (disclosure.evidence, "Evidence: strings, paths and other raw attributes"),
            (disclosure.values, "Values from a table's cells: a fitted network's states, and a column's settings"),
            (disclosure.notes, "Your notes and tags"),
        ];
        ticked.into_iter().filter_map(|(is_held, line)| is_held.then_some(line)).collect()
    }
}

impl Area {
    /// What [`Analysis::for_sharing`] holds of this study.
    pub fn shared_contents(self) -> &'static str {
        match self {
            Self::Lineage => "The lineage: its edges, and each sample's hashes, format, dates, behaviours and tasks",
            Self::Identify => {
                "Each new sample's behaviours, roles, families, tasks and nearest known samples, and any evaluation"
            }
            Self::Discover => "The edge probabilities, with the names of the table's columns and any known graph",
            Self::Network => "The network: its variables and tables, and the last query",
        }
    }
}
