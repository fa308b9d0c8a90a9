//! Chooses the functions that are followed: those with a sign of hiding, and then the callers of those that decode.

use std::collections::BTreeMap;

use itertools::Itertools;
use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};
use stemma_evidence::{Function, Reason};

use super::{
    built::Built,
    graph::Graph,
    hits::Hit,
    trace::{self, Context, Resolved},
};
use crate::{
    image::{Processor, memory::Memory},
    native::{
        code::Routine,
        machine::{self, x86::Translator},
        strings::SHORTEST,
    },
};

/// Ciphertext is followed to its loop through no more calls than this.
const MOST_CALLS: usize = 3;
/// The work that a program may take for each of its instructions, and besides. One operation costs one.
const WORK_PER_INSTRUCTION: usize = 4;
const BASIC_WORK: usize = 2 << 20;
/// A function of more instructions is not followed, as all of them would be in memory at once.
const LONGEST_FUNCTION: u32 = 1 << 17;
/// A string is compared with so many before and after it, to tell whether it is only a part.
const NEIGHBOURS: usize = 64;

#[derive(Default)]
pub struct Found {
    /// Each with the index of its function.
    pub strings: Vec<(usize, Built)>,
    pub resolved: Resolved,
}

pub fn search(memory: &Memory, routines: &[Routine], functions: &[Function], hits: &[Hit]) -> Found {
    let is_x86 = matches!(memory.image.processor, Processor::X86 | Processor::X86_64);
    let Some(convention) = machine::convention(memory.image).filter(|_| is_x86) else { return Found::default() };
    // An instruction that names a table does not tell which of its hashes a call is given.
    let lone = hits.iter().enumerate().into_group_map_by(|(_, hit)| hit.at).into_iter();
    let hashes = lone.filter(|(_, hits)| hits.len() == 1).map(|(at, hits)| (at, hits[0].0)).collect();
    let mut context = Context { memory, convention, decoders: FxHashMap::default(), hashes };
    let mut budget =
        routines.iter().fold(BASIC_WORK, |sum, it| sum.saturating_add(it.instructions as usize * WORK_PER_INSTRUCTION));

    let holders: FxHashSet<usize> = hits.iter().map(|hit| hit.routine).collect();
    let eligible = || {
        routines
            .iter()
            .enumerate()
            .filter(|(index, it)| it.instructions <= LONGEST_FUNCTION && !is_known(&functions[*index]))
    };
    let has_signs = |it: &Routine| it.signs.has_xor || it.signs.characters as usize >= SHORTEST;
    let mut chosen = eligible().filter(|(index, it)| has_signs(it) || holders.contains(index)).collect_vec();
    let (mut translator, mut findings) = (Translator::new(memory), BTreeMap::new());
    for _ in 0..=MOST_CALLS {
        let mut new = FxHashMap::default();
        for (index, routine) in chosen {
            if budget == 0 {
                break;
            }
            let found = trace::follow(&context, routine, &Graph::of(routine, &mut translator), &mut budget);
            new.extend(
                found
                    .decoder
                    .filter(|_| !context.decoders.contains_key(&routine.address))
                    .map(|it| (routine.address, it)),
            );
            findings.insert(index, (found.strings, found.resolved));
        }
        if new.is_empty() {
            break;
        }
        chosen = eligible().filter(|(_, it)| it.targets.iter().any(|target| new.contains_key(target))).collect();
        context.decoders.extend(new);
    }

    let mut found = Found::default();
    for (index, (strings, resolved)) in findings {
        found.strings.extend(whole(strings).map(|built| (index, built)));
        found.resolved.calls.extend(resolved.calls);
        found.resolved.slots.extend(resolved.slots);
    }
    found
}

/// Whether it is surely a library's.
fn is_known(function: &Function) -> bool {
    function.origin.library.is_some()
        && matches!(function.origin.reason, Reason::Code | Reason::Name | Reason::Recognised)
}

/// The strings of one function, without those that are part of another, or are its key or its ciphertext.
fn whole(strings: Vec<Built>) -> impl Iterator<Item = Built> {
    let is_within = |part: &[u8], all: &[u8]| part.len() >= SHORTEST && memmem::find(all, part).is_some();
    let is_part = |(index, built): (usize, &Built)| {
        let text = built.text.as_bytes();
        strings[index.saturating_sub(NEIGHBOURS)..].iter().take(2 * NEIGHBOURS).any(|other| {
            let is_side = |side: &Vec<u8>| is_within(text, side) || is_within(side, text);
            // A string that has an end of its own may well be the start of a longer one.
            let is_piece =
                !built.is_complete && text.len() < other.text.len() && is_within(text, other.text.as_bytes());
            is_piece || (built.sides[0].is_empty() && other.sides.iter().any(is_side))
        })
    };
    let are_parts = strings.iter().enumerate().map(is_part).collect_vec();
    strings.into_iter().zip(are_parts).filter_map(|(built, is_part)| (!is_part).then_some(built))
}
