//! The origins of strings, from the functions that use them and from where they lie.

use itertools::{Itertools, izip};
use rustc_hash::FxHashSet;
use stemma_evidence::Function;

use super::{Around, Owner, Owners, Program, Verdict, neighbours, preferring_program};
use crate::native::{
    fingerprints::{Runtimes, is_distinct_string},
    go,
    rust::{self, Rust},
};

/// The lines of one Go literal lie no further apart than this.
const LINE_GAP: u64 = 3;

/// A string is the program's own if one of its own functions uses it. Linkers keep the data of one object file
/// together, so one that no code refers to goes with the one before it.
pub fn by_users<'a>(
    program: &Program<'a>,
    functions: &'a [Function],
    verdicts: &[Option<Verdict<'a>>],
    runtimes: &Runtimes,
    go_names: &Owners<'a>,
) -> Owners<'a> {
    let owners_of_code = verdicts.iter().map(|verdict| verdict.map_or(Owner::Program, |it| it.owner));
    let used = preferring_program(functions.iter().zip(owners_of_code.clone()).flat_map(claims));
    let with_code: FxHashSet<&str> = owners_of_code.filter_map(Owner::library).collect();
    let is_go = program.go.is_some();
    // Go's runtime has many of the strings that C runtimes have, such as the names of months and of APIs.
    let holder = |runtime| if is_go && !with_code.contains(runtime) { go::RUNTIME } else { runtime };

    let mut owners = Owners::default();
    let (mut current, mut previous_end) = (Owner::Program, 0);
    for literal in &program.strings.mapped {
        let attribute = literal.attribute.as_str();
        let fingerprinted = runtimes.having(attribute).map(|runtime| Owner::Library(holder(runtime)));
        let told = go_names.get(literal.text.as_str()).or_else(|| used.get(attribute)).copied();
        if let Some(owner) = told.or(fingerprinted.filter(|_| is_distinct_string(attribute))) {
            current = owner;
        } else if is_go && literal.place.start.saturating_sub(previous_end) > LINE_GAP {
            // Go sorts its literals by length, whatever their package.
            current = Owner::Library(go::RUNTIME);
        }
        previous_end = literal.place.end;
        // MSVC's runtime refers to empty tables that lie right after the path of the program's PDB.
        let owner = if attribute.ends_with(".pdb") { Owner::Program } else { current };
        owners.insert(attribute, fingerprinted.unwrap_or(owner));
    }
    owners
}

/// Rust inlines a crate's code with its strings into the caller, so a string is a crate's if any of its functions
/// uses it, or if it lies between two of its strings.
pub fn of_rust<'a>(
    program: &Program<'a>,
    rust: &'a Rust,
    functions: &'a [Function],
    verdicts: &[Option<Verdict<'a>>],
    runtimes: &Runtimes,
) -> Owners<'a> {
    let decided = functions.iter().zip(verdicts).filter_map(|(function, verdict)| Some((function, (*verdict)?.owner)));
    let used = preferring_libraries(decided.flat_map(claims));
    let referred: FxHashSet<&String> = functions.iter().flat_map(Function::strings).collect();
    let literals = &program.strings.mapped;
    let told = literals.iter().map(|literal| {
        let of_path = rust.paths.get(&literal.place.start).map(|library| Owner::of(library.as_deref()));
        let fingerprinted = runtimes.having(&literal.attribute).map(Owner::Library);
        of_path.or(fingerprinted).or_else(|| used.get(literal.attribute.as_str()).copied())
    });
    let told = told.collect_vec();
    let owners = izip!(literals, &told, neighbours(&told)).map(|(literal, told, Around { before, after })| {
        let (before, after) = (before.map(|it| it.owner), after.map(|it| it.owner));
        let owner = (told.or(before.filter(|_| before == after)))
            .or(referred.contains(&literal.attribute).then_some(Owner::Program))
            .or(before)
            .unwrap_or(Owner::Library(rust::STANDARD));
        (literal.attribute.as_str(), owner)
    });
    preferring_libraries(owners)
}

/// The strings of a function, each with the function's owner.
fn claims<'a>((function, owner): (&'a Function, Owner<'a>)) -> impl Iterator<Item = (&'a str, Owner<'a>)> {
    function.strings().map(move |string| (string.as_str(), owner))
}

/// One owner for each attribute. What the program and a library both have is the library's.
fn preferring_libraries<'a>(claims: impl Iterator<Item = (&'a str, Owner<'a>)>) -> Owners<'a> {
    let mut owners = Owners::default();
    for (attribute, owner) in claims {
        let chosen = owners.entry(attribute).or_insert(owner);
        if *chosen == Owner::Program {
            *chosen = owner;
        }
    }
    owners
}
