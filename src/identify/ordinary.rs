//! What ordinary programs have in common is no evidence of a family.
//!
//! A library of many families shows that by itself. A small one has too few strangers to compare with, so a sample
//! must share what its author chose, such as mutexes, written files and strings, or else be a near-copy.

use super::{library::Query, memory::Memory};
use crate::sample::vocabulary::{self, Kind};

/// With fewer attributes of its own, a sample must be like a known one as a whole.
const FEWEST_OWN: u32 = 4;
/// Strangers share so many attributes of their own by chance, and twice as many of all.
const CHANCE: f64 = 2.0;
/// The share of its own attributes that a known sample must have.
const LEAST_OWN_SHARE: f64 = 1.0 / 3.0;
/// The cosine that it then needs if they share those few.
const ALIKE: f64 = 0.7;
/// If neither has such evidence, it must be a near-copy: this is that cosine, less chance.
const NEAR_COPY: f64 = 0.85;

/// Whether an attribute is of a program's own making, and not from the system's vocabulary. Only among programs that
/// Stemma has read is it known which strings are a runtime's.
pub(super) fn is_own(attribute: &str, is_among_programs: bool) -> bool {
    use Kind::*;
    match vocabulary::parse(attribute) {
        // Any installer makes sure of the user's folders.
        Some((FileWrite | FileDelete, path)) => path.rsplit(['\\', '/']).next().is_some_and(|name| name.contains('.')),
        Some((RegistryWrite | RegistryDelete | Mutex | Command | Service | Host | Url, _)) => true,
        Some((String | Name, _)) => is_among_programs,
        Some((Export | Argument | Tokens | Block | ExactBlock | Function, _)) => true,
        Some(_) => false,
        None => !attribute.starts_with(super::facet::OBSERVED),
    }
}

/// Whether a sample shares more with some sample of a family than an ordinary program would.
pub(super) fn is_exceeded(memory: &Memory, query: &Query, family: usize) -> bool {
    let library = memory.library;
    let mut shared = vec![[0_u32; 2]; library.chunks.len()];
    for &attribute in query.attributes.iter() {
        let is_own = u32::from(library.is_own[attribute as usize]);
        for &chunk in &library.postings[attribute as usize] {
            let [all, own] = &mut shared[chunk as usize];
            (*all, *own) = (*all + 1, *own + is_own);
        }
    }
    memory.chunks().filter(|&chunk| library.chunks[chunk].family == family).any(|chunk| {
        let [all, own] = shared[chunk].map(f64::from);
        let cosine = f64::from(query.similarities[chunk]);
        if own >= LEAST_OWN_SHARE * (f64::from(query.own) + CHANCE) {
            return query.own >= FEWEST_OWN || cosine >= ALIKE;
        }
        let is_near_copy = query.own < FEWEST_OWN && all >= NEAR_COPY * (all / cosine + 2.0 * CHANCE);
        is_near_copy && f64::from(library.count_own(&library.chunks[chunk].attributes)) < own + f64::from(FEWEST_OWN)
    })
}
