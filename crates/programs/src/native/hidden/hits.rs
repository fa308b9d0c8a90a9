//! The constants of a program that are hashes of APIs, and not so by chance.

use itertools::{Itertools, chain};
use rustc_hash::FxHashSet;

use super::{
    apis::{Apis, Hashed},
    hashes::Algorithm,
};
use crate::{
    image::memory::Memory,
    native::code::{Referent, Routine},
};

/// A table of hashes has one within so many words of 32 bits, from its start and from the last.
const TABLE_GAP: usize = 8;
const SHORTEST_NAME: usize = 4;
const LONGEST_TABLE: usize = 2048;
/// A function that hashes is no more calls than this away from one that has a lone hash.
const MOST_CALLS: usize = 3;

#[derive(Clone, Copy)]
pub struct Hit {
    pub api: Hashed,
    /// The index of the function that has it.
    pub routine: usize,
    /// The instruction that names it, or its table.
    pub at: u64,
    /// Its own address, if it lies in data.
    pub address: Option<u64>,
}

pub fn find(memory: &Memory, routines: &[Routine]) -> Vec<Hit> {
    let apis = Apis::of(memory.image.system);
    let in_code = routines.iter().enumerate().flat_map(|(routine, it)| {
        let hit =
            move |&(at, number): &(u64, u64)| Some(Hit { api: apis.find(number as u32)?, routine, at, address: None });
        it.long_numbers.iter().filter_map(hit)
    });
    // A name of few letters has a small hash under some algorithms, which many a constant equals.
    let hits = chain!(in_code, in_data(apis, memory, routines))
        .filter(|hit| hit.api.name.len() >= SHORTEST_NAME)
        .into_group_map_by(|hit| hit.api.algorithm);
    let sure = hits.into_iter().filter(|(algorithm, hits)| is_used(*algorithm, hits, memory, routines));
    sure.flat_map(|(_, hits)| hits).sorted_by_key(|hit| (hit.at, hit.address)).collect()
}

/// The hashes in the data that code refers to. Each object runs to the next address that is referred to.
fn in_data(apis: &'static Apis, memory: &Memory, routines: &[Routine]) -> Vec<Hit> {
    let references = routines.iter().enumerate().flat_map(|(routine, it)| {
        it.references().filter_map(move |reference| match reference.to {
            Referent::Data(address) => Some((address, routine, reference.at)),
            _ => None,
        })
    });
    let references = references.sorted_unstable_by_key(|(address, ..)| *address).collect_vec();
    let (mut hits, mut objects) = (Vec::new(), references.chunk_by(|one, other| one.0 == other.0).peekable());
    while let Some(users) = objects.next() {
        let (start, end) = (users[0].0, objects.peek().map_or(u64::MAX, |next| next[0].0));
        let words = (start..end).step_by(4).zip(memory.at(start).as_chunks::<4>().0).take(LONGEST_TABLE);
        let mut gap = 0;
        for (address, word) in words {
            let api = apis.find(memory.image.number(word, 4).unwrap_or(0) as u32);
            gap = if api.is_some() { 0 } else { gap + 1 };
            if gap == TABLE_GAP {
                break;
            }
            let users = users.iter().take(TABLE_GAP);
            hits.extend(api.into_iter().cartesian_product(users).map(|(api, &(_, routine, at))| Hit {
                api,
                routine,
                at,
                address: Some(address),
            }));
        }
    }
    hits
}

/// Whether the program uses an algorithm. Of a program's many constants, one may well be some API's hash by chance.
fn is_used(algorithm: Algorithm, hits: &[Hit], memory: &Memory, routines: &[Routine]) -> bool {
    let by_function = hits.iter().map(|hit| (hit.routine, hit.api)).unique().counts_by(|(routine, _)| routine);
    if by_function.values().any(|&count| count > 1) {
        return true;
    }
    if !hits.iter().map(|hit| hit.api).all_equal() {
        return routines.iter().any(|routine| algorithm.is_in(routine, memory));
    }
    let (mut near, mut last): (FxHashSet<usize>, Vec<usize>) = by_function.into_keys().map(|it| (it, it)).unzip();
    for _ in 0..MOST_CALLS {
        let callees = last.iter().flat_map(|&index| &routines[index].targets);
        last =
            callees.filter_map(|&target| Routine::position(routines, target)).filter(|&it| near.insert(it)).collect();
    }
    near.into_iter().any(|index| algorithm.is_in(&routines[index], memory))
}
