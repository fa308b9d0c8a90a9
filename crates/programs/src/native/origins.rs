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
    fingerprints::Runtimes,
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
        let runtimes = Runtimes::of(self.image.container, features);
        let functions = &features.functions;
        let go_modules = self.go.map(packages::go_modules).unwrap_or_default();
        let go_names: Owners = go_modules.iter().map(|(name, module)| (*name, Owner::of(module.as_deref()))).collect();

        let by_itself = |(function, routine): (&Function, &Routine)| {
            let in_go = function.name.as_deref().and_then(|name| go_names.get(name));
            (in_go.map(|owner| owner.because(Reason::Name)))
                .or_else(|| packages::rust_crate(self.rust?, function, routine))
                .or_else(|| by_fingerprint(&runtimes, function))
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
        let origins =
            verdicts.iter().map(|it| Origin { library: it.owner.library().map(str::to_owned), reason: it.reason });
        for (origin, function) in origins.collect_vec().into_iter().zip(&mut features.functions) {
            function.origin = origin;
        }
        features.origins = libraries;
    }
}

fn by_fingerprint(runtimes: &Runtimes, function: &Function) -> Option<Verdict<'static>> {
    let by_code = runtimes.having_code_of(function).map(|name| Owner::Library(name).because(Reason::Code));
    by_code.or_else(|| Some(Owner::Library(runtimes.having_strings_of(function)?).because(Reason::Strings)))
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
