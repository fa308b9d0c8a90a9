//! A program as named sets of attributes. Its bytes are never kept.

mod naming;
pub mod runs;
pub mod vocabulary;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
pub use naming::{AmbiguousName, Directory, add_samples};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{packed::Packed, period::Period};

/// One way of looking at a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum View {
    /// Pairs of mnemonics that can follow each other in the control-flow graph, written `a>b`.
    ControlFlow,
    /// Pairs of mnemonics that follow each other in an instruction trace, written `a>b`.
    Instructions,
    /// Pairs of system or API calls that follow each other in a run, written `a>b`.
    Calls,
    /// Hashes of basic blocks.
    Blocks,
    /// Hashes of functions.
    Functions,
    /// Imported libraries and symbols.
    Imports,
    /// Exported symbols.
    Exports,
    /// Printable strings.
    Strings,
    /// What a sandbox or an analyser saw it do, in the shared [`vocabulary`].
    Behaviour,
    /// Ready-made attributes that belong to no other view.
    Given,
}

impl View {
    /// Every view: those of a binary, then those of a run.
    pub const ALL: [Self; 10] = [
        Self::ControlFlow,
        Self::Blocks,
        Self::Functions,
        Self::Imports,
        Self::Exports,
        Self::Strings,
        Self::Instructions,
        Self::Calls,
        Self::Behaviour,
        Self::Given,
    ];

    /// Its name in words.
    pub fn title(self) -> &'static str {
        match self {
            Self::ControlFlow => "Control flow",
            Self::Instructions => "Instruction traces",
            Self::Calls => "Call traces",
            Self::Blocks => "Basic blocks",
            Self::Functions => "Functions",
            Self::Imports => "Imports",
            Self::Exports => "Exports",
            Self::Strings => "Strings",
            Self::Behaviour => "Behaviours",
            Self::Given => "Other attributes",
        }
    }
}

/// Where a function lies in its binary.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    /// Its virtual address.
    pub address: u64,
    /// Its symbol, unless the binary is stripped.
    pub name: Option<String>,
    /// Hashes of a few blocks that no other function of the binary has, by which it is recognised after an edit.
    pub landmarks: Vec<u32>,
    /// The addresses of the functions that it calls.
    pub callees: Vec<u64>,
}

/// A section of a binary, its overlay, or fields of one kind, such as its timestamps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Part {
    /// A hash of its bytes, without the zeros at their end.
    pub hash: String,
    /// How many bytes it has.
    pub size: u64,
    /// Whether it holds code, data or an overlay, so that a file in which it differs is another version.
    pub is_content: bool,
}

impl Part {
    /// The name of the bytes that follow all that the headers describe.
    pub const OVERLAY: &str = "overlay";
}

/// All that was read from a program.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Features {
    /// The attributes of each view, prefixed with their kind as in `mutex:abc`. An absent view is unknown, not empty.
    pub views: BTreeMap<View, BTreeSet<String>>,
    /// Where each attribute of [`View::Functions`] lies.
    pub locations: BTreeMap<String, Location>,
    /// A binary's strings that have capital letters, as it writes them.
    #[serde(default)]
    pub spellings: BTreeSet<String>,
    /// The attributes of [`View::Strings`] that only a binary's overlay has.
    #[serde(default)]
    pub overlay_strings: BTreeSet<String>,
    /// The parts of a binary's file, by name. Reading 1 has none.
    #[serde(default)]
    pub parts: BTreeMap<String, Part>,
}

impl Features {
    /// Leaves out all that comes from the overlay, for a comparison with a file whose overlay is unknown.
    pub fn forget_overlay(&mut self) {
        let appended = std::mem::take(&mut self.overlay_strings);
        self.views.entry(View::Strings).and_modify(|strings| strings.retain(|string| !appended.contains(string)));
        self.parts.remove(Part::OVERLAY);
    }
}

/// The kind of file that a sample was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    /// An executable or a library.
    Binary,
    /// A sandbox's or an analyser's report.
    Report,
    /// A log of calls or instructions.
    Trace,
    /// Ready-made attributes.
    List,
}

/// Why a binary's code says little about the program inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Flag {
    /// The code is an unpacking stub.
    Packed,
    /// The code is a loader for managed code.
    DotNet,
    /// The code is an installer's or a self-extractor's.
    Installer,
}

impl Flag {
    /// Its name in words.
    pub fn title(self) -> &'static str {
        match self {
            Self::Packed => "packed",
            Self::DotNet => ".NET",
            Self::Installer => "installer",
        }
    }
}

/// How a binary falls short of the whole file on disk. Unlike a [`Flag`], it leaves the code in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mark {
    /// It was copied from a process's memory.
    Dump,
    /// It ends before something that its headers describe.
    CutShort,
}

impl Mark {
    /// Its name in words.
    pub fn title(self) -> &'static str {
        match self {
            Self::Dump => "dump",
            Self::CutShort => "cut short",
        }
    }
}

/// One program, or one record of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self")]
#[schemars(rename = "Sample")]
pub struct Sample {
    /// Its name, lengthened by [`add_samples`] until no other sample has it.
    pub id: String,
    /// Its file's name, or the id that its record gives.
    pub name: String,
    /// The file it came from, with `/` between folders and archives.
    pub path: String,
    /// The SHA-256 of that file, in lower-case hex.
    pub sha256: String,
    /// The MD5, SHA-1 and SHA-256 of the program itself, where known: a binary's own, or those a report states.
    pub hashes: Vec<String>,
    /// The kind of file.
    pub source: Source,
    /// Its format in words, such as "PE32+ x86-64" or "CAPE report".
    pub format: String,
    /// Why its code may mislead.
    pub flags: Vec<Flag>,
    /// How it falls short of the whole file on disk.
    #[serde(default)]
    pub marks: Vec<Mark>,
    /// For a binary, the number of the reading that gave its attributes. Other readings may give others.
    #[serde(default)]
    pub reading: Option<u32>,
    /// The time in the binary's header, if it can be a real one.
    #[schemars(with = "Option<String>")]
    pub built: Option<Timestamp>,
    /// When it was first seen.
    pub first_seen: Option<Period>,
    /// Its family, as the user or its record labels it.
    pub family: Option<String>,
    /// Tasks given to this sample itself.
    pub tasks: Vec<String>,
    /// Tasks that its report states, such as ATT&CK techniques.
    pub stated_tasks: Vec<String>,
    /// How many attributes each view has.
    pub sizes: BTreeMap<View, u32>,
    /// Its attributes.
    pub features: Packed<Features>,
}

impl Serialize for Sample {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

/// Wraps the derived code, as the default of `reading` depends on `source`: format version 1 has only reading 1.
impl<'de> Deserialize<'de> for Sample {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let sample = Self::deserialize(deserializer)?;
        Ok(Self { reading: sample.reading.or((sample.source == Source::Binary).then_some(1)), ..sample })
    }
}

impl Sample {
    /// A sample with nothing known but its features. [`crate::import::read`] fills in `path` and `sha256`, and `name`
    /// unless the reader has set it.
    pub fn new(source: Source, format: &str, features: &Features) -> Self {
        Self {
            id: String::new(),
            name: String::new(),
            path: String::new(),
            sha256: String::new(),
            hashes: Vec::new(),
            source,
            format: format.to_owned(),
            flags: Vec::new(),
            marks: Vec::new(),
            reading: None,
            built: None,
            first_seen: None,
            family: None,
            tasks: Vec::new(),
            stated_tasks: Vec::new(),
            sizes: features.views.iter().map(|(view, set)| (*view, set.len() as u32)).collect(),
            features: Packed::new(features),
        }
    }
}
