//! What rules found in a sample, and what its report says of it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Course, Hidden};

/// How a behaviour is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// It was seen in a run.
    Did,
    /// It was seen in code, which may never run.
    CanDo,
    /// The report states a technique that means it.
    Stated,
}

impl Basis {
    /// Every basis, the strongest first.
    pub const ALL: [Self; 3] = [Self::Did, Self::CanDo, Self::Stated];

    /// The words that mark it wherever a behaviour is shown.
    pub fn title(self) -> &'static str {
        match self {
            Self::Did => "did",
            Self::CanDo => "can do",
            Self::Stated => "the report says",
        }
    }

    /// The same in full.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Did => "seen in a run",
            Self::CanDo => "seen in code",
            Self::Stated => "stated by the report",
        }
    }
}

/// One place where a rule matched.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Site {
    /// The function or the process. It is empty for the file or the run as a whole.
    pub place: String,
    /// The function's address, in hex.
    pub address: Option<String>,
    /// The calls, strings and constants that the rule rests on.
    pub clues: Vec<String>,
}

impl Site {
    /// The function with its address, or the process.
    pub fn title(&self) -> String {
        self.address.as_ref().map_or_else(|| self.place.clone(), |address| format!("{} at {address}", self.place))
    }

    /// All of it on one line.
    pub fn line(&self) -> String {
        let clues = self.clues.join("; ");
        if self.place.is_empty() { clues } else { format!("{}: {clues}", self.title()) }
    }
}

/// A rule that matched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Behaviour {
    /// The rule's name.
    pub rule: String,
    /// Whether the rule is Stemma's, and not the user's.
    pub built_in: bool,
    /// How it is known.
    pub basis: Basis,
    /// The ATT&CK tactic that it is listed under, or nothing.
    pub tactic: String,
    /// The ids of its ATT&CK techniques.
    pub techniques: Vec<String>,
    /// The paper's tasks that it shows.
    pub tasks: Vec<String>,
    /// The runtime or library in whose code alone it matched. Then it is no finding.
    pub runtime: Option<String>,
    /// In how many places it matched.
    pub count: u32,
    /// The first few of those.
    pub sites: Vec<Site>,
}

/// The functions and strings that a rule's matches rest on. It is a finding unless all of them are a library's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Grounds {
    /// An address in each function.
    pub functions: BTreeSet<u64>,
    /// The attributes of the strings.
    pub strings: BTreeSet<String>,
}

/// A rule of the user's that could not be evaluated on a sample.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skipped {
    /// Its name.
    pub rule: String,
    /// Why, in words that follow its name.
    pub cause: String,
    /// Whether its other alternatives were still evaluated, so that it may miss but is never wrong.
    pub in_part: bool,
}

impl Skipped {
    /// Why it was skipped, and whether all of it was.
    pub fn reason(&self) -> String {
        format!("{} {}", if self.in_part { "one alternative" } else { "it" }, self.cause)
    }
}

/// A kind of indicator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Indicator {
    /// A host name or an address.
    Host,
    /// A URL.
    Url,
    /// A mutex.
    Mutex,
    /// A command line.
    Command,
    /// What a behaviour of persistence rests on.
    Persistence,
    /// A file that was dropped or written.
    File,
}

impl Indicator {
    /// The heading of a list of them.
    pub fn title(self) -> &'static str {
        match self {
            Self::Host => "Hosts",
            Self::Url => "URLs",
            Self::Mutex => "Mutexes",
            Self::Command => "Commands",
            Self::Persistence => "Persistence",
            Self::File => "Files dropped or written",
        }
    }
}

/// The indicators of one kind, as their source writes them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Indicators {
    /// Their kind.
    pub kind: Indicator,
    /// Whether a run used them, or the file only holds them.
    pub basis: Basis,
    /// How many there are.
    pub count: u32,
    /// The first [`Self::MOST`] of them.
    pub values: Vec<String>,
}

impl Indicators {
    /// The most that are kept.
    pub const MOST: usize = 500;

    /// Keeps the first of some distinct values, or gives `None` for none.
    pub fn new(kind: Indicator, basis: Basis, mut values: impl Iterator<Item = String>) -> Option<Self> {
        let kept: Vec<String> = values.by_ref().take(Self::MOST).collect();
        (!kept.is_empty()).then(|| Self { kind, basis, count: (kept.len() + values.count()) as u32, values: kept })
    }

    /// A heading that tells what a run used from what a file holds.
    pub fn title(&self) -> String {
        format!("{}{}", self.kind.title(), if self.basis == Basis::CanDo { " in the file" } else { "" })
    }
}

/// What a report itself concludes. None of it is an attribute.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Claims {
    /// The families that it names.
    pub families: Vec<String>,
    /// The fields of the configurations that it extracted, each with its value.
    pub configuration: Vec<(String, String)>,
    /// Its signatures, each with its description.
    pub signatures: Vec<(String, String)>,
}

/// All that one set of rules, and the reader, found in a sample.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Observed {
    /// The rules that matched, those in runtime code included.
    pub behaviours: Vec<Behaviour>,
    /// The grounds of those, by the rule's name. A rule that needs no function or string to match has none.
    pub grounds: BTreeMap<String, Grounds>,
    /// The user's rules that could not be evaluated.
    pub skipped: Vec<Skipped>,
    /// Its hosts, commands and the like.
    pub digest: Vec<Indicators>,
    /// The strings and APIs that were decoded.
    pub hidden: Vec<Hidden>,
    /// What its report concludes.
    pub claims: Claims,
    /// Whether it is an executable whose code was not decoded.
    pub lacks_code: bool,
    /// The names that its report gives its file, and under which a sandbox ran it. They are kept to be masked.
    pub run_names: Vec<String>,
    /// How its run went, if it is the record of one.
    pub course: Option<Course>,
}

impl Observed {
    /// The behaviours of the sample itself.
    pub fn findings(&self) -> impl Iterator<Item = &Behaviour> + Clone {
        self.behaviours.iter().filter(|behaviour| behaviour.runtime.is_none())
    }

    /// The matches inside runtime code.
    pub fn in_runtime(&self) -> impl Iterator<Item = &Behaviour> + Clone {
        self.behaviours.iter().filter(|behaviour| behaviour.runtime.is_some())
    }

    /// The findings that rest on code or on a run, and not on a report's word.
    pub fn seen(&self) -> impl Iterator<Item = &Behaviour> + Clone {
        self.findings().filter(|behaviour| behaviour.basis != Basis::Stated)
    }
}
