//! One spelling for what every reader finds, so that one sandbox's report matches another's.
//!
//! An attribute is a kind, a colon and a value, as in `mutex:abc`.

mod lists;
mod own_name;
mod spelling;

use std::{collections::BTreeSet, sync::LazyLock};

use itertools::Itertools;

pub use self::{lists::Lists, own_name::OwnName};
use crate::{Features, View, background, ordinals, unicode};

/// Declares [`Kind`] with the prefix and the view of each member, and the prefixes that other tools give it.
macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident: $view:ident, $prefix:literal $(| $alias:literal)*;)*) => {
        /// What an attribute says about a program.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Kind { $($(#[$doc])* $kind,)* }

        impl Kind {
            /// What its attributes start with, before the colon.
            pub fn prefix(self) -> &'static str {
                match self { $(Self::$kind => $prefix,)* }
            }

            /// The view that its attributes belong to.
            pub fn view(self) -> View {
                match self { $(Self::$kind => View::$view,)* }
            }
        }

        const PREFIXES: &[(&str, Kind)] = &[$(($prefix, Kind::$kind), $(($alias, Kind::$kind),)*)*];
    };
}

// The aliases are those of the MLRan data set.
kinds! {
    /// An API function or a system call that it used.
    Api: Behaviour, "api";
    /// A library that it loaded.
    Dll: Behaviour, "dll" | "system:dll_loaded";
    /// A registry key that it opened, and did no more with.
    RegistryOpen: Behaviour, "registry-open" | "reg:opened";
    /// A registry value that it read.
    RegistryRead: Behaviour, "registry-read" | "reg:read";
    /// A registry key or value that it made or set.
    RegistryWrite: Behaviour, "registry-write" | "reg:written";
    /// A registry key or value that it deleted.
    RegistryDelete: Behaviour, "registry-delete" | "reg:deleted";
    /// A file or folder that it opened or looked for, and did no more with.
    FileOpen: Behaviour, "file-open" | "file:opened" | "file:exists" | "file:failed";
    /// A file that it read.
    FileRead: Behaviour, "file-read" | "file:read";
    /// A file or folder that it made or changed.
    FileWrite: Behaviour, "file-write" | "file:written" | "file:created" | "file:recreated" | "directory:created";
    /// A file or folder that it deleted.
    FileDelete: Behaviour, "file-delete" | "file:deleted" | "directory:removed";
    /// A search of a folder.
    FileSearch: Behaviour, "file-search" | "directory:enumerated";
    /// The extension of a file that it left behind.
    DropExtension: Behaviour, "drop-extension" | "drop:extension";
    /// The type of a file that it left behind.
    DropType: Behaviour, "drop-type" | "drop:type";
    /// A mutex that it made or opened.
    Mutex: Behaviour, "mutex" | "system:mutex";
    /// A command line that it ran.
    Command: Behaviour, "command" | "system:command_line";
    /// A program that it started, ended or wrote into.
    Process: Behaviour, "process";
    /// A service that it made or started.
    Service: Behaviour, "service";
    /// A COM class or interface that it asked for.
    Guid: Behaviour, "guid" | "system:guid";
    /// A host name or an address that it looked up or contacted.
    Host: Behaviour, "host" | "network:connects_ip" | "network:connects_host" | "network:resolves_host";
    /// A URL that it requested, without its query.
    Url: Behaviour, "url" | "network:fetches_url" | "network:downloads_file";
    /// A sandbox's behavioural signature.
    Signature: Behaviour, "signature";
    /// A capa rule or namespace, or an entry of the Malware Behavior Catalog.
    Capability: Behaviour, "capability";
    /// Any activity on the registry, files, processes or the network: the coarse attributes of Thomson et al.
    Activity: Behaviour, "activity";
    /// Two calls in a row, written `a>b`.
    Calls: Calls, "calls";
    /// A library that it imports. It is spelled as a loaded one is, so that a binary can match a report.
    Library: Imports, "dll";
    /// A symbol that it imports.
    Import: Imports, "import";
    /// A symbol that it exports.
    Export: Exports, "export";
    /// A printable string in it.
    String: Strings, "string";
    /// The name of a type, a method, a member or a command.
    Name: Names, "name";
    /// A string and a number that are passed to one call, written `string,number`.
    Argument: Arguments, "argument";
    /// The hash of a run of tokens.
    Tokens: Tokens, "tokens";
    /// The hash of a basic block.
    Block: Blocks, "block";
    /// The hash of a basic block with its operands.
    ExactBlock: Blocks, "exact-block";
    /// The hash of a function.
    Function: Functions, "function";
    /// Two mnemonics that can follow each other, written `a>b`.
    Flow: ControlFlow, "flow";
    /// Two mnemonics that followed each other in a trace, written `a>b`.
    Instructions: Instructions, "instructions";
}

impl Kind {
    /// The attribute for a value as some tool wrote it, or `None` if the value says nothing.
    pub fn attribute(self, value: &str) -> Option<String> {
        let value = self.spell(value);
        (!value.is_empty()).then(|| [self.prefix(), ":", &value].concat())
    }

    /// The attribute for a hash.
    pub fn hashed(self, hash: u64) -> String {
        let mut digits = [0; 12];
        hex::encode_to_slice(&hash.to_be_bytes()[..6], &mut digits).expect("each byte takes two digits");
        [self.prefix(), ":", str::from_utf8(&digits).expect("digits are text")].concat()
    }

    fn spell(self, value: &str) -> String {
        let fold = || spelling::fold(value);
        match self {
            Self::Block | Self::ExactBlock | Self::Function | Self::Tokens | Self::Flow | Self::Instructions => {
                value.to_owned()
            }
            Self::Api => spelling::api(&fold()),
            Self::Dll | Self::Library => spelling::library(&fold()),
            Self::RegistryOpen | Self::RegistryRead | Self::RegistryWrite | Self::RegistryDelete => {
                spelling::registry(&fold())
            }
            Self::FileOpen | Self::FileRead | Self::FileWrite | Self::FileDelete => spelling::path(&fold()),
            Self::FileSearch => spelling::path(&fold()).replace("*.*", "*"),
            Self::Mutex => spelling::mutex(&fold()),
            Self::Command => spelling::command(&fold()),
            Self::Process => spelling::program(&fold()),
            Self::Host => spelling::host(&fold()),
            Self::Url => spelling::url(&fold()),
            Self::DropType => fold().replace('_', " "),
            _ => fold(),
        }
    }

    /// Whether its values can hold the name of the sample's file.
    fn may_name_files(self) -> bool {
        !matches!(self.activity(), None | Some("network")) || matches!(self, Self::Dll | Self::Mutex | Self::Service)
    }

    /// The coarse activity that it is a case of.
    fn activity(self) -> Option<&'static str> {
        match self {
            Self::RegistryOpen | Self::RegistryRead | Self::RegistryWrite | Self::RegistryDelete => Some("registry"),
            Self::FileOpen | Self::FileRead | Self::FileWrite | Self::FileDelete | Self::FileSearch => Some("file"),
            Self::Command | Self::Process => Some("process"),
            Self::Host | Self::Url => Some("network"),
            _ => None,
        }
    }
}

/// The kind and the value of a ready-made attribute, if its prefix is one of ours or a known alias.
pub fn parse(attribute: &str) -> Option<(Kind, &str)> {
    static BY_INITIAL: LazyLock<[Vec<(&str, Kind)>; 128]> = LazyLock::new(|| {
        let starting =
            |initial| PREFIXES.iter().filter(move |(prefix, _)| usize::from(prefix.as_bytes()[0]) == initial);
        std::array::from_fn(|initial| starting(initial).copied().collect())
    });
    let bytes = attribute.as_bytes();
    let fits = |prefix: &str| {
        bytes.get(prefix.len()) == Some(&b':') && bytes[..prefix.len()].eq_ignore_ascii_case(prefix.as_bytes())
    };
    let candidates = BY_INITIAL.get(usize::from(bytes.first()?.to_ascii_lowercase()))?;
    candidates.iter().find(|(prefix, _)| fits(prefix)).map(|(prefix, kind)| (*kind, &attribute[prefix.len() + 1..]))
}

/// Prefixes are short, so a plain loop finds the colon sooner than `split_once` does.
fn colon(attribute: &str) -> Option<usize> {
    attribute.bytes().position(|byte| byte == b':')
}

/// What stands before an attribute's first colon, or nothing if it has none.
pub fn prefix_of(attribute: &str) -> &str {
    &attribute[..colon(attribute).unwrap_or(0)]
}

/// What stands after an attribute's first colon, or all of it if it has none.
pub fn value_of(attribute: &str) -> &str {
    colon(attribute).map_or(attribute, |colon| &attribute[colon + 1..])
}

/// Whether a value is as long as those that lost their end when they were spelt.
pub fn may_be_cut(value: &str) -> bool {
    (spelling::LONGEST - char::MAX.len_utf8()..=spelling::LONGEST).contains(&value.len())
}

/// The attribute that says no more than this one. Some sandboxes list all that was read or written as opened too, and
/// some do not.
fn implied_opening(attribute: &str) -> Option<String> {
    let (kind, value) = parse(attribute)?;
    let opening = match kind {
        Kind::RegistryRead | Kind::RegistryWrite | Kind::RegistryDelete => Kind::RegistryOpen,
        Kind::FileRead | Kind::FileWrite | Kind::FileDelete | Kind::FileSearch => Kind::FileOpen,
        _ => return None,
    };
    Some([opening.prefix(), value].join(":"))
}

/// Gathers the attributes of one program.
#[derive(Debug, Default)]
pub struct Collector {
    features: Features,
    activities: BTreeSet<&'static str>,
    own_names: Vec<OwnName>,
    run_names: BTreeSet<String>,
}

impl Collector {
    /// From now on, masks the name of the sample's own file, which is given by its name or path.
    pub fn mask_file(&mut self, path: &str) {
        self.mask(OwnName::new(path));
    }

    /// The same for the file that a sandbox started with this command line.
    pub fn mask_launched_file(&mut self, command: &str) {
        self.mask(OwnName::launched_by(command));
    }

    /// Takes note of another name of the sample's file, without any change to its attributes.
    pub fn note_file(&mut self, path: &str) {
        /// Programs that open a sample, and so may be the first process of its run.
        const HOSTS: &str = "acrobat acrord32 chrome excel firefox hh java javaw msaccess msedge mspub onenote outlook \
            perl powerpnt pwsh python python3 pythonw winword";
        let name = path.rsplit(['\\', '/']).next().and_then(OwnName::new);
        let is_host = |stem: &str| OwnName::is_system_program(stem) || HOSTS.split(' ').any(|host| host == stem);
        self.run_names.extend(name.iter().filter(|name| !is_host(name.stem())).flat_map(OwnName::parts));
    }

    /// Every name of the sample's file that was masked or noted.
    pub fn run_names(&self) -> Vec<String> {
        self.run_names.iter().cloned().collect()
    }

    fn mask(&mut self, name: Option<OwnName>) {
        /// Each costs a pass over every value.
        const MOST_NAMES: usize = 32;
        self.run_names.extend(name.iter().flat_map(OwnName::parts));
        let short = name.as_ref().and_then(OwnName::short);
        for name in name.into_iter().chain(short) {
            if self.own_names.len() < MOST_NAMES && !self.own_names.contains(&name) {
                self.own_names.push(name);
            }
        }
    }

    /// Adds a value as some tool wrote it, unless it is a machine's usual background.
    pub fn add(&mut self, kind: Kind, value: &str) {
        if !background::includes(kind, value) {
            self.add_any(kind, value);
        }
    }

    fn add_any(&mut self, kind: Kind, value: &str) {
        let masked = (kind.may_name_files() && !self.own_names.is_empty()).then(|| {
            let lower = unicode::composed(value.to_lowercase()).into_owned();
            self.own_names.iter().fold(lower, |value, name| name.mask(kind, value))
        });
        let Some(attribute) = kind.attribute(masked.as_deref().unwrap_or(value)) else { return };
        self.insert(kind.view(), attribute);
        self.activities.extend(kind.activity());
        if kind == Kind::Command {
            self.add(Kind::Process, value);
        }
    }

    /// Whether nothing was added.
    pub fn is_empty(&self) -> bool {
        self.features.views.is_empty()
    }

    /// Adds the calls of one thread in their order: each by itself, and each with the next.
    pub fn add_calls<'a>(&mut self, calls: impl IntoIterator<Item = &'a str>) {
        let calls: Vec<&str> = calls.into_iter().collect();
        calls.iter().unique().for_each(|call| self.add(Kind::Api, call));
        for pair in calls.windows(2).unique() {
            self.add(Kind::Calls, &[Kind::Api.spell(pair[0]), Kind::Api.spell(pair[1])].join(">"));
        }
    }

    /// Adds an attribute that has its prefix already. One of an unknown kind is kept exactly as it is.
    fn add_ready_made(&mut self, attribute: &str) {
        match parse(attribute) {
            Some((Kind::Import, value)) => self.add(Kind::Import, ordinals::respelt(value).as_deref().unwrap_or(value)),
            // Whoever made the list chose its attributes, so none is taken for background.
            Some((kind, value)) => self.add_any(kind, value),
            None if attribute.trim().is_empty() => {}
            None => self.insert(View::Given, attribute.to_owned()),
        }
    }

    fn insert(&mut self, view: View, attribute: String) {
        self.features.views.entry(view).or_default().insert(attribute);
    }

    /// All that was added, with the coarse activities that it shows.
    pub fn finish(mut self) -> Features {
        for activity in std::mem::take(&mut self.activities) {
            self.add(Kind::Activity, activity);
        }
        if let Some(behaviour) = self.features.views.get_mut(&View::Behaviour) {
            for opening in behaviour.iter().filter_map(|attribute| implied_opening(attribute)).collect_vec() {
                behaviour.remove(&opening);
            }
        }
        self.features
    }
}
