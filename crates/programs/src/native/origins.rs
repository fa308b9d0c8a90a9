//! Tells a native program's own functions and strings from those of its runtime and libraries.

mod layout;
mod packages;
mod strings;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use stemma_evidence::{Features, Function, IMPORT_TABLE, Origin, Reason, vocabulary::value_of};

use self::layout::Layout;
use super::{
    code::Routine,
    fingerprints::{Recognition, Runtimes},
    go::{self, Go},
    rust::{self, Rust},
    strings::Strings,
};
use crate::image::Image;

/// The origin of what compilers add to every dynamically linked ELF file. It is too little to be fingerprinted.
const START_UP: &str = "C start-up code";
/// Only that code uses these.
const START_UP_IMPORTS: [&str; 9] = [
    "__libc_start_main",
    "__uclibc_main",
    "__gmon_start__",
    "__cxa_finalize",
    "__register_frame_info",
    "__deregister_frame_info",
    "_itm_registertmclonetable",
    "_itm_deregistertmclonetable",
    "_jv_registerclasses",
];

/// Whose a function or a string is.
#[derive(Clone, Copy, PartialEq)]
enum Owner<'a> {
    Program,
    Library(&'a str),
}

impl<'a> Owner<'a> {
    fn of(library: Option<&'a str>) -> Self {
        library.map_or(Self::Program, Self::Library)
    }

    fn library(self) -> Option<&'a str> {
        match self {
            Self::Program => None,
            Self::Library(name) => Some(name),
        }
    }

    fn because(self, reason: Reason) -> Verdict<'a> {
        Verdict { owner: self, reason }
    }
}

/// An [`Origin`] that borrows its library's name.
#[derive(Clone, Copy)]
struct Verdict<'a> {
    owner: Owner<'a>,
    reason: Reason,
}

impl Verdict<'_> {
    fn to_origin(self) -> Origin {
        Origin { library: self.owner.library().map(str::to_owned), reason: self.reason }
    }
}

/// The owners of attributes.
type Owners<'a> = FxHashMap<&'a str, Owner<'a>>;

pub struct Program<'a> {
    pub image: &'a Image<'a>,
    /// One for each function.
    pub routines: &'a [Routine],
    pub strings: &'a Strings,
    pub go: Option<&'a Go>,
    pub rust: Option<&'a Rust>,
}

impl Program<'_> {
    /// Gives each function its origin, and lists the attributes of each library.
    pub fn describe(&self, features: &mut Features) {
        let runtimes = Runtimes::of(self, features);
        let functions = &features.functions;
        let go_modules = self.go.map(packages::go_modules).unwrap_or_default();
        let go_names: Owners = go_modules.iter().map(|(name, module)| (*name, Owner::of(module.as_deref()))).collect();

        let by_itself = |(function, routine): (&Function, &Routine)| {
            let in_go = function.name.as_deref().and_then(|name| go_names.get(name));
            (in_go.map(|owner| owner.because(Reason::Name)))
                .or_else(|| packages::rust_crate(self.rust?, function, routine))
                .or_else(|| self.by_fingerprint(&runtimes, function, routine))
                .or_else(|| is_start_up(function).then_some(Owner::Library(START_UP).because(Reason::StartUp)))
        };
        let mut verdicts = functions.iter().zip(self.routines).map(by_itself).collect_vec();
        Layout::new(self, functions, &runtimes).extend_runtimes(&mut verdicts);

        for (index, reason) in self.rust.iter().flat_map(|rust| rust.own_functions(self.routines, functions)) {
            // The program's functions have the strings of the library code that was inlined into them.
            if reason == Reason::Name
                || verdicts[index].is_none_or(|it| it.reason == Reason::Strings || it.reason == Reason::Callers)
            {
                verdicts[index] = Some(Owner::Program.because(reason));
            }
        }

        let mut owners = match self.rust {
            Some(rust) => strings::of_rust(self, rust, functions, &verdicts, &runtimes),
            None => strings::by_users(self, functions, &verdicts, &runtimes, &go_names),
        };
        if let Some(rust) = self.rust {
            packages::claim_users_of_own_strings(rust, functions, &owners, &mut verdicts);
        }
        if let Some(standard) = self.go.map(|_| go::RUNTIME).or(self.rust.map(|_| rust::STANDARD)) {
            packages::follow_neighbours(standard, &mut verdicts);
        }
        let unmatched = Owner::Program.because(Reason::NoMatch);
        let verdicts = verdicts.into_iter().map(|verdict| verdict.unwrap_or(unmatched)).collect_vec();

        let shapes = functions.iter().zip(&verdicts).map(|(function, it)| (function.attribute.as_str(), it.owner));
        owners.extend(preferring_program(shapes));
        let libraries = by_library(&owners, features);
        let origins = verdicts.iter().map(|verdict| verdict.to_origin()).collect_vec();
        for (index, (function, origin)) in features.functions.iter_mut().zip(origins).enumerate() {
            function.origin = origin;
            add_name(function, runtimes.recognition(index));
        }
        features.origins = libraries;
    }

    fn by_fingerprint(&self, runtimes: &Runtimes, function: &Function, routine: &Routine) -> Option<Verdict<'static>> {
        if let Some(runtime) = runtimes.having_code_of(function, routine) {
            return Some(Owner::Library(runtime).because(Reason::Code));
        }
        // A string that it reaches only through a table, such as the name of a base class, says nothing of its code.
        let has_text = routine.taken.iter().any(|&address| self.strings.at(address).is_some());
        let runtime = runtimes.having_strings_of(function).filter(|_| has_text || self.rust.is_some())?;
        Some(Owner::Library(runtime).because(Reason::Strings))
    }
}

/// A function of the program's own can look like a small one of a library, so only a library's get their names.
fn add_name(function: &mut Function, recognition: Option<Recognition>) {
    if let Some(recognition) = recognition.filter(|_| function.name.is_none() && function.origin.library.is_some()) {
        function.name = Some(recognition.name.to_owned());
        function.origin = Origin::library(recognition.runtime, Reason::Recognised);
    }
}

/// Where no start was found for `main`, start-up code runs on into it, and then uses other things too.
fn is_start_up(function: &Function) -> bool {
    // On some processors the entry point ends with this call.
    let mut used = function.uses.iter().map(|it| value_of(it)).filter(|name| *name != "abort").peekable();
    used.peek().is_some() && used.all(|name| START_UP_IMPORTS.contains(&name))
}

/// One owner for each attribute. What the program and a library both have is the program's.
fn preferring_program<'a>(claims: impl Iterator<Item = (&'a str, Owner<'a>)>) -> Owners<'a> {
    let mut owners = Owners::default();
    for (attribute, owner) in claims {
        let chosen = owners.entry(attribute).or_insert(owner);
        if owner == Owner::Program {
            *chosen = owner;
        }
    }
    owners
}

fn by_library(owners: &Owners, features: &Features) -> BTreeMap<String, BTreeSet<String>> {
    let imported = features.imported();
    let attributes = owners.iter().filter_map(|(attribute, owner)| {
        let library = if imported.contains(value_of(attribute)) { IMPORT_TABLE } else { owner.library()? };
        Some((library, (*attribute).to_owned()))
    });
    let libraries = attributes.into_grouping_map().collect::<BTreeSet<_>>();
    libraries.into_iter().map(|(name, attributes)| (name.to_owned(), attributes)).collect()
}

/// An item whose owner is known, and how far away it lies.
#[derive(Clone, Copy)]
struct Neighbour<'a> {
    owner: Owner<'a>,
    distance: usize,
}

/// The nearest items with a known owner, on each side of one.
struct Around<'a> {
    before: Option<Neighbour<'a>>,
    after: Option<Neighbour<'a>>,
}

fn neighbours<'a>(owners: &[Option<Owner<'a>>]) -> Vec<Around<'a>> {
    let known = owners.iter().enumerate().filter_map(|(index, owner)| Some((index, (*owner)?))).collect_vec();
    let around = |index: usize| {
        let (before, after) = known.split_at(known.partition_point(|(at, _)| *at < index));
        let neighbour = |&(at, owner): &(usize, Owner<'a>)| Neighbour { owner, distance: index.abs_diff(at) };
        Around { before: before.last().map(neighbour), after: after.first().map(neighbour) }
    };
    (0..owners.len()).map(around).collect()
}
