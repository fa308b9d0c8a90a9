//! A program as named sets of attributes. Its bytes are never kept.

mod borrowed;
mod companions;
mod dates;
mod dictionary;
mod directory;
mod entries;
mod format;
mod identity;
mod labels;
mod list;
mod mask;
mod naming;
mod nesting;
mod probe;
pub mod runs;
mod stored;
mod tasks;

use std::{collections::BTreeMap, sync::Arc};

pub use companions::{Company, companions, payload};
pub use dates::{Dated, Dates};
pub use dictionary::{Coder, Dictionary, FunctionEntry, Numbered, Numbering, Runs};
pub use directory::{AmbiguousName, Directory};
pub use entries::{Entries, Memo, Recollection};
pub use format::SampleFormat;
pub use identity::{Added, add_samples, key_of, stamp, update};
use jiff::Timestamp;
pub use labels::{Label, Labels, UNLABELLED, family_of};
pub use list::{FamilyCount, SampleList};
pub use mask::{FileNames, Mask};
pub use naming::{assign_ids, hashes, starts_hash};
pub use nesting::{Cargo, Excerpt, Layer, Nesting};
pub use probe::{Counts, Probe, ViewCounts};
use serde::{Deserialize, Serialize};
pub use stemma_evidence::{
    Activity, Basis, Behaviour, Build, Claims, Compiler, Component, Course, Features, Flag, Function, Grounds, Hidden,
    Hiding, IMPORT_TABLE, Indicator, Indicators, Mark, Observed, Origin, Part, Process, Reason, Site, Skipped, View,
    Wrapping, background, ordinals, platform,
    readers::{self, Readers},
    spell, technique_id, vocabulary,
};
pub use stored::StoredFeatures;
pub use tasks::{Software, TaskNames, Tasks, Technique};

use crate::{packed::Packed, period::Period};

/// The kind of file that a sample was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SampleKind {
    /// The program itself: an executable, a library, a script, a JAR or an APK.
    Binary,
    /// A sandbox's or an analyser's report.
    Report,
    /// A log of calls or instructions.
    Trace,
    /// Ready-made attributes.
    List,
}

/// One program, or one record of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// What it is known by, whatever its name: the SHA-256 of its file or, for a record, of its id and attributes.
    /// Copies share it.
    pub key: String,
    /// Its name, lengthened by [`add_samples`] until no other sample has it.
    pub id: String,
    /// Its file's name, or the id that its record gives. Within a wrapper it is the path from there: `setup.exe/a.dll`.
    pub name: String,
    /// The file it came from, with `/` between folders and archives.
    pub path: String,
    /// The SHA-256 of that file, in lower-case hex.
    pub sha256: String,
    /// The MD5, SHA-1 and SHA-256 of the program itself, where known: a binary's own, or those a report states.
    pub hashes: Vec<String>,
    /// The wrappers that it lies in, and what it carries.
    pub nesting: Nesting,
    /// The kind of file, which follows from its format.
    pub source: SampleKind,
    /// Its format.
    pub format: SampleFormat,
    /// Why its code may mislead.
    pub flags: Vec<Flag>,
    /// How it differs from the file that its linker wrote.
    pub marks: Vec<Mark>,
    /// For a binary, the versions of the readers that gave its attributes.
    pub readers: Option<Readers>,
    /// What it was built for and with. Only a program's own file tells.
    pub build: Option<Arc<Build>>,
    /// The time in the binary's header, if it can be a real one.
    pub built: Option<Timestamp>,
    /// When it was first seen.
    pub first_seen: Option<Period>,
    /// Its family, as the user or its record labels it.
    pub family: Option<String>,
    /// Tasks given to this sample itself.
    pub tasks: Vec<String>,
    /// Tasks that its report states, such as ATT&CK techniques.
    pub stated_tasks: Vec<String>,
    /// What rules found in its file. Ready-made attributes have none, and nor has what an earlier release read.
    pub observed: Option<Packed<Observed>>,
    /// How many attributes each view has.
    pub sizes: BTreeMap<View, u32>,
    /// Its attributes.
    pub features: StoredFeatures,
}

impl Sample {
    /// A sample with nothing known but its features. [`stamp`] says where it came from.
    pub fn new(format: SampleFormat, features: &Features) -> Self {
        Self {
            key: String::new(),
            id: String::new(),
            name: String::new(),
            path: String::new(),
            sha256: String::new(),
            hashes: Vec::new(),
            nesting: Nesting::default(),
            source: format.kind(),
            format,
            flags: Vec::new(),
            marks: Vec::new(),
            readers: None,
            build: None,
            built: None,
            first_seen: None,
            family: None,
            tasks: Vec::new(),
            stated_tasks: Vec::new(),
            observed: None,
            sizes: features.views.iter().map(|(view, set)| (*view, set.len() as u32)).collect(),
            features: StoredFeatures::new(features),
        }
    }

    /// The same sample with what rules found in it.
    pub fn observing(self, observed: &Observed) -> Self {
        Self { observed: Some(Packed::new(observed)), ..self }
    }

    /// Whether a hash of the program, of its file or of a wrapper around it starts with these digits, in lower case.
    pub fn has_hash(&self, start: &str) -> bool {
        let mut all = self.hashes.iter().chain([&self.sha256]).chain(self.nesting.wrapper_hashes());
        all.any(|hash| starts_hash(hash, start))
    }

    /// Whether its code may be a packer's or a builder's, which says nothing of the program inside.
    pub fn is_wrapper(&self) -> bool {
        self.flags.iter().any(|&flag| flag != Flag::DotNet) || self.nesting.is_mostly_cargo()
    }

    /// Its path or, within a wrapper, that of the outermost.
    pub fn outer_path(&self) -> &str {
        let inner = self.nesting.outermost().and_then(|outermost| self.name.strip_prefix(&outermost.name));
        inner.and_then(|inner| self.path.strip_suffix(inner)).unwrap_or(&self.path)
    }

    /// The SHA-256 of the file at that path.
    pub fn outer_sha256(&self) -> &str {
        self.nesting.outermost().map_or(&self.sha256, Layer::sha256)
    }

    /// The hash to call it by: the program's own if it is known, or else its file's. It is empty for a record that
    /// states none, as the hash of a file of many names none of them.
    pub fn public_name(&self) -> String {
        let own = self.hashes.iter().max_by_key(|hash| hash.len());
        own.or((self.source != SampleKind::List).then_some(&self.sha256)).cloned().unwrap_or_default()
    }
}
