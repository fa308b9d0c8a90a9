//! The functions, strings and names of common runtimes, as hashes. `scripts/fingerprints` makes them.

mod profiles;
mod sketch;

use std::{cmp::Reverse, sync::LazyLock};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use stemma_evidence::{
    Features, Function, View,
    platform::Container,
    vocabulary::{Kind, value_of},
};
use xxhash_rust::xxh3::xxh3_64;

pub use self::{
    profiles::{Clue, Profile},
    sketch::{Sketch, survey},
};
use super::{code::Routine, origins::Program};

/// Smaller functions of unrelated programs often have the same shape.
pub const DISTINCT_BYTES: u32 = 48;
/// On MIPS, a function that only calls another takes up to this many instructions, and so more bytes than that.
const LONGEST_PLAIN_CALL: u32 = 20;
/// Shorter strings are common words, and say nothing of the function that uses them.
const DISTINCT_STRING: usize = 24;
/// A string with fewer different characters is taken for no text.
const FEWEST_LETTERS: usize = 3;
/// A runtime is there if this many of its larger functions are.
const FEWEST_MATCHES: usize = 3;
/// A C library needs more, as a dynamically linked program has its start-up code too.
const FEWEST_OF_C_LIBRARY: usize = 6;
/// This many of its longer strings count as one function.
const STRINGS_A_FUNCTION: usize = 3;
/// Another build of a C library is there if this many of its functions with a string or a system call are recognised.
const FEWEST_RECOGNISED: usize = 6;

/// The files that can hold a runtime.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Holder {
    /// Those of any format.
    Any,
    /// PE files.
    Pe,
    /// ELF files.
    Elf,
}

impl Holder {
    fn includes(self, container: Container) -> bool {
        match self {
            Self::Any => true,
            Self::Pe => matches!(container, Container::Pe32 | Container::Pe32Plus),
            Self::Elf => container == Container::Elf,
        }
    }
}

/// An index into [`Runtime::names`].
pub type NameIndex = u16;

/// One runtime, in all the builds of it that were read.
#[derive(Serialize, Deserialize)]
pub struct Runtime {
    /// What it is called as an origin.
    pub name: String,
    /// The files that can hold it.
    pub holder: Holder,
    /// The [`hash`]es of its functions' shapes, of its strings and of the imports that it uses.
    #[serde(with = "steps")]
    pub attributes: Vec<u32>,
    /// The names of its functions.
    pub names: Vec<String>,
    /// The [`Sketch::keys`] that only functions of one name have.
    #[serde(with = "steps")]
    pub keys: Vec<u32>,
    /// The name for each of those.
    pub key_names: Vec<NameIndex>,
    /// If it is a C library, what its functions have in most builds.
    pub profiles: Vec<Profile>,
}

/// Rising numbers take less room as the steps between them.
mod steps {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(rising: &[u32], serializer: S) -> Result<S::Ok, S::Error> {
        let steps = rising.iter().zip([0].iter().chain(rising)).map(|(number, previous)| number - previous);
        steps.collect::<Vec<u32>>().serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u32>, D::Error> {
        let mut numbers = Vec::<u32>::deserialize(deserializer)?;
        for index in 1..numbers.len() {
            numbers[index] += numbers[index - 1];
        }
        Ok(numbers)
    }
}

/// Whether an unrelated function is unlikely to have its shape.
fn has_distinct_shape(function: &Function, routine: &Routine) -> bool {
    let only_calls =
        routine.block_count == 1 && routine.instructions <= LONGEST_PLAIN_CALL && routine.targets.len() == 1;
    function.size >= DISTINCT_BYTES && !only_calls
}

/// What stands for an attribute.
pub fn hash(attribute: &str) -> u32 {
    xxh3_64(attribute.as_bytes()) as u32
}

static RUNTIMES: LazyLock<Vec<Runtime>> =
    LazyLock::new(|| postcard::from_bytes(include_bytes!("fingerprints.bin")).expect("the file is built in"));

impl Runtime {
    fn has(&self, hash: u32) -> bool {
        self.attributes.binary_search(&hash).is_ok()
    }

    /// The name of a function that is just as in one of the builds that were read.
    fn name_by_key(&self, sketch: &Sketch) -> Option<NameIndex> {
        let mut found = sketch.keys.iter().filter_map(|key| self.keys.binary_search(key).ok());
        found.next_back().map(|position| self.key_names[position])
    }

    /// The functions that it has names for, by their indices.
    fn recognise(&'static self, sketches: &[Sketch], by_profiles: bool) -> FxHashMap<usize, Recognition> {
        let by_key = sketches.iter().map(|sketch| self.name_by_key(sketch)).collect_vec();
        let names = if by_profiles { profiles::complete(self, sketches, by_key.clone()) } else { by_key.clone() };
        let recognitions = names.into_iter().enumerate().filter_map(|(index, name)| {
            let sketch = &sketches[index];
            let is_sure = match by_key[index] {
                Some(_) => sketch.is_distinct(),
                None => sketch.clues.iter().any(|clue| matches!(clue, Clue::Text(_))),
            };
            Some((index, Recognition { runtime: &self.name, name: &self.names[usize::from(name?)], is_sure }))
        });
        recognitions.collect()
    }
}

/// A function that seems to be a known one of a runtime.
#[derive(Clone, Copy)]
pub(crate) struct Recognition {
    pub runtime: &'static str,
    pub name: &'static str,
    /// Whether it rests on its exact code or its strings. The program's own code can make the same calls.
    pub is_sure: bool,
}

/// The runtimes that a program holds.
pub(crate) struct Runtimes {
    /// The best matched first.
    present: Vec<&'static Runtime>,
    /// By the index of the function.
    recognised: FxHashMap<usize, Recognition>,
}

impl Runtimes {
    pub fn of(program: &Program, features: &Features) -> Self {
        let container = program.image.container;
        let mut runtimes = Self { present: matching(container, features), recognised: FxHashMap::default() };
        // Go needs no C library, so one is looked for there only if some of it is matched.
        let may_have_c_library = program.go.is_none() || runtimes.iter().any(|runtime| !runtime.profiles.is_empty());
        let is_static_c = container == Container::Elf && features.imported().is_empty() && may_have_c_library;
        if !is_static_c && runtimes.iter().all(|runtime| runtime.names.is_empty()) {
            return runtimes;
        }
        let sketches = sketch::all(program.routines, program.strings, &features.functions);
        if is_static_c {
            runtimes.find_c_library(&sketches);
        }
        for runtime in runtimes.present.iter().filter(|runtime| !is_static_c || runtime.profiles.is_empty()) {
            for (index, recognition) in runtime.recognise(&sketches, false) {
                runtimes.recognised.entry(index).or_insert(recognition);
            }
        }
        runtimes
    }

    /// A static program has one C library, which may be a build that shares no code with those that were read.
    fn find_c_library(&mut self, sketches: &[Sketch]) {
        let libraries = RUNTIMES.iter().filter(|runtime| !runtime.profiles.is_empty());
        let tried = libraries.map(|library| (library, library.recognise(sketches, true)));
        let is_matched = |library: &Runtime| self.iter().any(|runtime| runtime.name == library.name);
        let best = tried.max_by_key(|(library, recognised)| (recognised.len(), is_matched(library)));
        let Some((library, recognised)) = best else { return };
        if is_matched(library)
            || recognised.keys().filter(|&&index| sketches[index].has_mark()).count() >= FEWEST_RECOGNISED
        {
            self.present.retain(|runtime| runtime.profiles.is_empty());
            self.present.insert(0, library);
            self.recognised = recognised;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static Runtime> {
        self.present.iter().copied()
    }

    pub fn recognition(&self, function: usize) -> Option<Recognition> {
        self.recognised.get(&function).copied()
    }

    pub fn having(&self, attribute: &str) -> Option<&'static str> {
        let hash = hash(attribute);
        self.iter().find(|runtime| runtime.has(hash)).map(|runtime| runtime.name.as_str())
    }

    /// The runtime that has a function's shape, unless that is so small that it may be chance.
    pub fn having_code_of(&self, function: &Function, routine: &Routine) -> Option<&'static str> {
        self.having(&function.attribute).filter(|_| has_distinct_shape(function, routine))
    }

    /// The runtime that has a long string of a function's, if it has no string that runtimes lack.
    pub fn having_strings_of(&self, function: &Function) -> Option<&'static str> {
        let runtime = self.having(function.strings().find(|string| is_distinct_string(string))?);
        runtime.filter(|_| function.strings().all(|string| self.having(string).is_some()))
    }

    /// Whether the runtimes lack at least half of the strings that a function uses.
    pub fn lack_strings_of(&self, function: &Function) -> bool {
        // Tables of masks look like runs of a few letters, and MSVC's empty tables lie right after the path of the PDB.
        let is_text = |text: &str| has_many_letters(text) && !text.ends_with(".pdb");
        let texts = function.strings().filter(|string| is_text(value_of(string)));
        let (had, lacking): (Vec<_>, Vec<_>) = texts.partition(|string| self.having(string).is_some());
        !lacking.is_empty() && lacking.len() >= had.len()
    }

    pub fn lack_import_of(&self, function: &Function) -> bool {
        function.apis().any(|import| self.having(import).is_none())
    }
}

/// The runtimes of which a program has enough functions and strings, the best matched first. Runtimes share some, such
/// as the messages for errors, and those count only for the better matched.
fn matching(container: Container, features: &Features) -> Vec<&'static Runtime> {
    let functions = features.functions.iter().filter(|function| function.size >= DISTINCT_BYTES);
    let strings = features.views.get(&View::Strings).into_iter().flatten().filter(|it| is_distinct_string(it));
    let mut unexplained: FxHashMap<u32, usize> = strings.map(|string| (hash(string), 1)).collect();
    unexplained.extend(functions.map(|function| (hash(&function.attribute), STRINGS_A_FUNCTION)));

    // Several headings of the list may be for one runtime.
    let runtimes =
        RUNTIMES.chunk_by(|one, next| one.name == next.name).filter(|parts| parts[0].holder.includes(container));
    let holds = |parts: &[Runtime], hash: u32| parts.iter().any(|part| part.has(hash));
    let weight = |parts: &[Runtime], evidence: &FxHashMap<u32, usize>| -> usize {
        evidence.iter().filter(|(hash, _)| holds(parts, **hash)).map(|(_, weight)| weight).sum()
    };
    let mut present = Vec::new();
    for parts in runtimes.sorted_by_cached_key(|parts| Reverse(weight(parts, &unexplained))) {
        let fewest = if parts[0].profiles.is_empty() { FEWEST_MATCHES } else { FEWEST_OF_C_LIBRARY };
        if weight(parts, &unexplained) >= fewest * STRINGS_A_FUNCTION {
            unexplained.retain(|hash, _| !holds(parts, *hash));
            present.extend(parts);
        }
    }
    present
}

fn has_many_letters(text: &str) -> bool {
    let mut is_seen = [false; 256];
    let mut letters = text.bytes().filter(|&byte| !std::mem::replace(&mut is_seen[usize::from(byte)], true));
    letters.nth(FEWEST_LETTERS - 1).is_some()
}

pub(crate) fn is_distinct_string(attribute: &str) -> bool {
    attribute.len() > Kind::String.prefix().len() + DISTINCT_STRING
}
