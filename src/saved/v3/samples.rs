//! Samples, with one dictionary of attributes and functions for each collection.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    common::{Stretch, Time},
    nesting::Nesting,
    observed::Observed,
    platform::{Platform, SampleFormat},
};
use crate::{
    packed::Packed,
    sample::{self, Dictionary, Numbering, SampleList, vocabulary},
    saved::{
        convert::{Opened, Stores, choice, record},
        v2,
    },
};

choice! {
    /// One way of looking at a program.
    #[derive(Eq, Ord)]
    View: sample::View {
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
        /// The names that a script or managed code gives to types, methods and members, or calls by.
        Names,
        /// Each string that code passes to a function together with a number, written `string,number`.
        Arguments,
        /// Hashes of short runs of a script's tokens.
        Tokens,
        /// What a sandbox or an analyser saw it do, in the shared `vocabulary`.
        Behaviour,
        /// Ready-made attributes that belong to no other view.
        Given,
    }
}

choice! {
    /// The kind of file that a sample was read from.
    SampleKind: sample::SampleKind {
        /// The program itself: an executable, a library, a script, a JAR or an APK.
        Binary,
        /// A sandbox's or an analyser's report.
        Report,
        /// A log of calls or instructions.
        Trace,
        /// Ready-made attributes.
        List,
    }
}

choice! {
    /// Why a binary's code says little about the program inside it.
    Flag: sample::Flag {
        /// The code is an unpacking stub.
        Packed,
        /// The code is a loader for managed code that was not read.
        DotNet,
        /// The code is an installer's or a self-extractor's.
        Installer,
        /// The code is a loader of other code, which it holds encoded or encrypted.
        Loader,
    }
}

choice! {
    /// How a binary differs from the file that its linker wrote. Unlike a `Flag`, it leaves the code in use.
    Mark: sample::Mark {
        /// It was copied from a process's memory.
        Dump,
        /// It ends before something that its headers describe.
        CutShort,
        /// It was packed with UPX, and is read as it would be once unpacked.
        Unpacked,
    }
}

record! {
    /// A section of a binary, its overlay, or fields of one kind, such as its timestamps.
    Part: sample::Part {
        /// A hash of its bytes, without the zeros at their end.
        hash: String,
        /// How many bytes it has.
        size: u64,
        /// Whether it holds code, data or an overlay, so that a file in which it differs is another version.
        is_content: bool,
    }
}

/// All of a function that does not depend on where it lies. A case has very many, so its fields go by position:
///
/// 1. the number of its attribute in `Functions`;
/// 2. how many bytes it has, or 0 if that is not known;
/// 3. its name;
/// 4. hashes of a few blocks that no other function of its binary has;
/// 5. the numbers of the attributes of the functions that it calls, in rising order;
/// 6. the numbers of the APIs and strings that it uses, likewise;
/// 7. its constants other than 0 and 1, in hex with spaces between, as many readers of JSON round those of 64 bits.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Function(u32, u32, Option<String>, Vec<u32>, Vec<u32>, Vec<u32>, String);

impl Stores<sample::FunctionEntry> for Function {
    fn of(live: &sample::FunctionEntry) -> Self {
        let sample::FunctionEntry { attribute, size, name, landmarks, callees, uses, constants } = live.clone();
        Self(attribute, size, name, landmarks, callees, uses, format!("{:x}", constants.iter().format(" ")))
    }

    fn open(self) -> Opened<sample::FunctionEntry> {
        let Self(attribute, size, name, landmarks, callees, uses, constants) = self;
        let constants = constants.split_whitespace().map(|text| u64::from_str_radix(text, 16)).try_collect();
        let constants = constants.map_err(|_| "a function's constant is no number")?;
        Ok(sample::FunctionEntry { attribute, size, name, landmarks, callees, uses, constants })
    }
}

choice! {
    /// The evidence for an origin.
    Reason: sample::Reason {
        /// Nothing ties it to a library.
        NoMatch,
        /// Its code is that of a known library.
        Code,
        /// It is a known function of a library, and has its name from that function's fingerprint.
        Recognised,
        /// The strings that it uses tell.
        Strings,
        /// Its name or its package tells.
        Name,
        /// The source files that its panics name tell.
        SourcePath,
        /// It uses what only start-up code does.
        StartUp,
        /// The functions that call it tell.
        Callers,
        /// The functions that it lies among tell.
        Neighbours,
        /// The user marked it.
        Marked,
        /// A file that the user gave as clean has it too.
        CleanFile,
        /// An earlier release read it, and kept no reason.
        Unrecorded,
    }
}

record! {
    /// Where a function comes from.
    Origin: sample::Origin {
        /// Its runtime or library, or null for the program's own code.
        library: Option<String>,
        /// How that is known.
        reason: Reason,
    }
}

/// The versions of the readers that read a program. Each is the edition in which that reader last changed.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Readers {
    Versions {
        /// The edition that they are of.
        edition: u8,
        /// The version of the reader of origins.
        origins: u8,
        /// The version of each view's reader, unless it is 1.
        views: BTreeMap<View, u8>,
    },
    /// The number of a reading, as version 2 wrote it.
    #[schemars(skip)]
    Reading(u8),
}

impl Stores<sample::Readers> for Readers {
    fn of(live: &sample::Readers) -> Self {
        let versions = sample::View::ALL.iter().map(|view| (View::of(view), live.version(*view)));
        let views = versions.filter(|(_, version)| *version != 1).collect();
        Self::Versions { edition: live.edition, origins: live.origins, views }
    }

    fn open(self) -> Opened<sample::Readers> {
        Ok(match self {
            Self::Versions { edition, origins, views } => {
                sample::Readers::new(edition, origins, |view| views.get(&View::of(&view)).copied().unwrap_or(1))
            }
            Self::Reading(reading) => v2::readers(reading),
        })
    }
}

choice! {
    /// A compiler of machine code.
    Compiler: sample::Compiler {
        Clang,
        Gcc,
        Go,
        Msvc,
        Rustc,
    }
}

record! {
    /// A tool or a dependency.
    Component: sample::Component {
        /// Its name.
        name: String,
        /// Its version, as the file writes it.
        version: String,
        /// Which compiler it is, if it is one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        compiler: Option<Compiler>,
    }
}

record! {
    /// The platform, the tools and the names that a file states.
    Build: sample::Build {
        /// What it runs on.
        platform: Platform,
        /// Whether it is an object file that is yet to be linked.
        #[serde(default)]
        is_relocatable: bool,
        /// Whether its strings lie end to end, as those of Go and Rust do.
        #[serde(default)]
        has_joined_strings: bool,
        /// The lowest address that an executable asks to be loaded at.
        base: Option<u64>,
        /// Its compilers, linker and runtime.
        toolchain: Vec<Component>,
        /// The modules, crates and assemblies that it was built with.
        dependencies: Vec<Component>,
        /// The version that it gives itself.
        version: Option<String>,
        /// The strings of its version resource or manifest.
        resource: BTreeMap<String, String>,
        /// The path of its symbols.
        pdb_path: Option<String>,
        /// Its Go module, .NET assembly or Android package.
        module: Option<String>,
        /// The MD5 of its imports.
        imphash: Option<String>,
        /// The MD5 of its decoded Rich header.
        rich_hash: Option<String>,
    }
}

record! {
    /// All that was read from a program, as positions in the lists of its collection.
    Features: sample::Numbered {
        /// The attributes of each view.
        views: BTreeMap<View, Runs>,
        /// The functions, in the order of their addresses.
        functions: Vec<u32>,
        /// How far each of those lies after the one before it, or after address 0.
        offsets: Vec<u64>,
        /// Each origin, with the positions of its functions among those. Nothing ties the others to a library.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        function_origins: Vec<(Origin, Runs)>,
        /// The functions, strings and names of each runtime or library in it. The rest is its own.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        origins: BTreeMap<String, Runs>,
        /// The strings that have capital letters.
        spellings: Runs,
        /// The strings that occur only in UTF-16.
        #[serde(default, skip_serializing_if = "Runs::is_empty")]
        wide_strings: Runs,
        /// The strings that only the overlay has.
        overlay_strings: Runs,
        /// The strings that the file holds only in a hidden form.
        #[serde(default, skip_serializing_if = "Runs::is_empty")]
        decoded_strings: Runs,
        /// The parts of the file.
        parts: BTreeMap<String, Part>,
    }
}

/// A set of positions, as pairs of counts: how many to pass over, then how many to take. `[2, 3, 1, 1]` is 2, 3, 4, 6.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Runs(Vec<u32>);

impl Runs {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Stores<sample::Runs> for Runs {
    fn of(live: &sample::Runs) -> Self {
        Self(live.0.clone())
    }

    fn open(self) -> Opened<sample::Runs> {
        Ok(sample::Runs(self.0))
    }
}

/// One program, or one record of it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Sample {
    /// What dates, beliefs and results call it by. Copies share it.
    pub key: String,
    /// Its name, lengthened until no other sample has it.
    pub id: String,
    /// Its file's name, or the id that its record gives.
    pub name: String,
    /// The file it came from, with `/` between folders and archives.
    pub path: String,
    /// The SHA-256 of that file, in lower-case hex.
    pub sha256: String,
    /// The MD5, SHA-1 and SHA-256 of the program itself, where known.
    pub hashes: Vec<String>,
    /// The wrappers that it lies in, and what it carries.
    #[serde(default, skip_serializing_if = "Nesting::is_empty")]
    pub nesting: Nesting,
    /// The kind of file.
    pub source: SampleKind,
    /// Its format.
    pub format: SampleFormat,
    /// Why its code may mislead.
    pub flags: Vec<Flag>,
    /// How it differs from the file that its linker wrote.
    pub marks: Vec<Mark>,
    /// For a binary, the versions of the readers that gave its attributes.
    #[serde(alias = "reading")]
    pub readers: Option<Readers>,
    /// What it was built for and with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build: Option<Build>,
    /// The time in the binary's header.
    pub built: Option<Time>,
    /// When it was first seen.
    pub first_seen: Option<Stretch>,
    /// Its family.
    pub family: Option<String>,
    /// Tasks given to this sample itself.
    pub tasks: Vec<String>,
    /// Tasks that its report states.
    pub stated_tasks: Vec<String>,
    /// What the built-in rules found in its file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed: Option<Observed>,
    /// Its attributes.
    pub features: Features,
}

impl Sample {
    fn of(live: sample::Sample, numbering: &mut Numbering) -> Self {
        let sample::Sample {
            key,
            id,
            name,
            path,
            sha256,
            hashes,
            nesting,
            source,
            format,
            flags,
            marks,
            readers,
            build,
            built,
            first_seen,
            family,
            tasks,
            stated_tasks,
            observed,
            sizes: _,
            features,
        } = live;
        Self {
            key,
            id,
            name,
            path,
            sha256,
            hashes,
            family,
            tasks,
            stated_tasks,
            nesting: Stores::of(&nesting),
            format: Stores::of(&format),
            readers: Stores::of(&readers),
            observed: Stores::of(&observed),
            source: Stores::of(&source),
            flags: Stores::of(&flags),
            marks: Stores::of(&marks),
            build: build.as_deref().map(Build::of),
            built: Stores::of(&built),
            first_seen: Stores::of(&first_seen),
            features: Stores::of(&numbering.renumber(&features)),
        }
    }

    fn open(self, dictionary: &Dictionary, functions: &[sample::FunctionEntry]) -> Opened<sample::Sample> {
        let Self { key, id, name, path, sha256, hashes, family, tasks, stated_tasks, .. } = self;
        let mut numbered: sample::Numbered = self.features.open()?;
        let mut build: Option<sample::Build> = self.build.open()?;
        let mut observed: Option<sample::Observed> = self.observed.open()?;
        if let Some(Readers::Reading(reading)) = self.readers {
            v2::add_origins(&mut numbered, functions, dictionary.attribute_count());
            build.iter_mut().for_each(|build| v2::complete_build(build, reading));
            observed.iter_mut().for_each(v2::add_grounds);
        }
        let sizes = numbered.views.iter().map(|(view, runs)| (*view, runs.count())).collect();
        let features =
            dictionary.store(numbered).ok_or_else(|| format!("the attributes of \"{id}\" are not in its list"))?;
        Ok(sample::Sample {
            key,
            id,
            name,
            path,
            sha256,
            hashes,
            family,
            tasks,
            stated_tasks,
            sizes,
            features,
            nesting: self.nesting.open()?,
            format: self.format.open()?,
            readers: self.readers.open()?,
            observed: observed.as_ref().map(Packed::new),
            source: self.source.open()?,
            flags: self.flags.open()?,
            marks: self.marks.open()?,
            build: build.map(Arc::new),
            built: self.built.open()?,
            first_seen: self.first_seen.open()?,
        })
    }
}

/// Attributes that follow each other and start alike.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Group {
    /// What they start with, such as `mutex:`.
    prefix: String,
    /// The rest of each.
    values: Vec<Box<str>>,
}

fn grouped(attributes: Vec<Box<str>>) -> Vec<Group> {
    let mut groups = Vec::<Group>::new();
    for attribute in attributes {
        let (prefix, value) =
            attribute.split_at(vocabulary::parse(&attribute).map_or(0, |(_, value)| attribute.len() - value.len()));
        match groups.last_mut().filter(|group| group.prefix == prefix) {
            Some(group) => group.values.push(value.into()),
            None => groups.push(Group { prefix: prefix.to_owned(), values: vec![value.into()] }),
        }
    }
    groups
}

/// Samples, and what they have between them.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Collection {
    /// Each attribute and each spelling of a string, once. Positions count on from one group to the next.
    attributes: Vec<Group>,
    /// Each function, once.
    functions: Vec<Function>,
    /// The samples.
    pub samples: Vec<Sample>,
}

impl Collection {
    pub fn new(numbering: Numbering, samples: Vec<Sample>) -> Self {
        let (attributes, functions) = numbering.into_lists();
        Self { attributes: grouped(attributes), functions: Stores::of(&functions), samples }
    }

    fn gather(samples: impl Iterator<Item = sample::Sample>) -> Self {
        let mut numbering = Numbering::default();
        let samples = samples.map(|sample| Sample::of(sample, &mut numbering)).collect();
        Self::new(numbering, samples)
    }
}

impl Stores<Vec<sample::Sample>> for Collection {
    fn of(live: &Vec<sample::Sample>) -> Self {
        Self::gather(live.iter().cloned())
    }

    fn open(self) -> Opened<Vec<sample::Sample>> {
        let (mut dictionary, functions): (_, Vec<sample::FunctionEntry>) =
            (Dictionary::default(), self.functions.open()?);
        let spelt = |Group { prefix, values }| values.into_iter().map(move |value| [&prefix, &*value].concat());
        dictionary.extend(self.attributes.into_iter().flat_map(spelt), &functions);
        self.samples.into_iter().map(|sample| sample.open(&dictionary, &functions)).collect()
    }
}

impl Stores<SampleList> for Collection {
    fn of(live: &SampleList) -> Self {
        Self::gather(live.iter())
    }

    fn open(self) -> Opened<SampleList> {
        Stores::<Vec<_>>::open(self).map(SampleList::from)
    }
}
