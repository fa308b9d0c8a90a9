//! The origins of functions in Go and Rust, whose files tell of their packages and crates.

use std::borrow::Cow;

use itertools::Itertools;
use stemma_evidence::{Function, Reason};

use super::{Around, Neighbour, Owner, Owners, Verdict, neighbours};
use crate::native::{
    code::Routine,
    go::Go,
    rust::{self, Rust},
};

/// A function is taken for the program's own no further than this from others that are.
const OWN_REACH: usize = 5;

/// The name of each function in Go's table, with its module unless that is the program's.
pub fn go_modules(go: &Go) -> Vec<(&str, Option<Cow<'_, str>>)> {
    go.functions.iter().map(|(_, name)| (name.as_str(), go.origin(name))).collect()
}

/// A function has the panics of all that was inlined into it, so one in the program's files outweighs a dependency's.
/// Those of the standard library are inlined everywhere, and tell nothing.
pub fn rust_crate<'a>(rust: &'a Rust, function: &Function, routine: &Routine) -> Option<Verdict<'a>> {
    let crates = routine.taken.iter().filter_map(|address| rust.locations.get(address)).map(Option::as_deref);
    // `None`, for the program, is the least.
    match crates.filter(|library| *library != Some(rust::STANDARD)).min() {
        Some(library) => Some(Owner::of(library).because(Reason::SourcePath)),
        None => Some(Owner::Library(rust.library_of(function.name.as_ref()?)?).because(Reason::Name)),
    }
}

pub fn claim_users_of_own_strings(
    rust: &Rust,
    functions: &[Function],
    strings: &Owners,
    verdicts: &mut [Option<Verdict>],
) {
    let around = neighbours(&verdicts.iter().map(|verdict| verdict.map(|it| it.owner)).collect_vec());
    let is_beside_own =
        |Around { before, after }: &Around| before.iter().chain(after).any(|it| it.owner == Owner::Program);
    for (index, (function, verdict)) in functions.iter().zip(verdicts).enumerate() {
        let is_placed = rust.may_be_own(index) || is_beside_own(&around[index]);
        if is_placed && function.strings().any(|string| strings.get(string.as_str()) == Some(&Owner::Program)) {
            verdict.get_or_insert(Owner::Program.because(Reason::Strings));
        }
    }
}

/// Linkers keep the code of one crate or package together, and most of such a program is libraries. So a function is
/// the program's own only between two near it that are. With no library on either side, it is the `standard` one's.
pub fn follow_neighbours<'a>(standard: &'a str, verdicts: &mut [Option<Verdict<'a>>]) {
    let owners = verdicts.iter().map(|verdict| verdict.map(|it| it.owner)).collect_vec();
    let is_own_and_near =
        |it: &Option<Neighbour>| it.is_some_and(|it| it.owner == Owner::Program && it.distance <= OWN_REACH);
    for (verdict, Around { before, after }) in verdicts.iter_mut().zip(neighbours(&owners)) {
        let sides = [before, after];
        let owner = if sides.iter().all(is_own_and_near) {
            Owner::Program
        } else {
            Owner::Library(sides.iter().flatten().find_map(|it| it.owner.library()).unwrap_or(standard))
        };
        verdict.get_or_insert(owner.because(Reason::Neighbours));
    }
}
