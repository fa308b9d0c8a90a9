//! Follows the addresses in machine code to the APIs and the strings that each function uses.

use std::collections::BTreeSet;

use itertools::{Itertools, izip};
use stemma_evidence::{Function, vocabulary::Kind};

use super::{
    code::Routine,
    strings::{Literal, Strings},
};
use crate::image::{MOST_ENTRIES, memory::Memory};

/// A table leads to its strings by no more pointers than this.
const MOST_POINTERS: usize = 2;
/// A table of more entries than this counts for none of its users, if it has more than [`MOST_USERS`]. That keeps the
/// work in proportion to the program.
const SMALL_TABLE: usize = 8;
const MOST_USERS: usize = 16;
/// So many strings with their lengths in a row are one array.
const SURE_ARRAY: u64 = 5;
/// How much of a string an argument keeps: its end, as the start of a path depends on where it was compiled.
const LONGEST_ARGUMENT: usize = 40;

/// A function, by its index, refers to an address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Reference {
    address: u64,
    user: usize,
}

/// The tables of pointers in a program's data.
struct Tables<'a> {
    memory: &'a Memory<'a>,
    /// In rising order. Each table runs to the next.
    starts: Vec<u64>,
}

impl<'a> Tables<'a> {
    fn of(memory: &'a Memory<'a>, routines: &[Routine]) -> Self {
        let taken = routines.iter().flat_map(|routine| &routine.taken).copied();
        let pointers = memory.pointers.iter().filter(|&&(slot, target)| !is_chance(memory, slot, target));
        let referred = taken.chain(pointers.map(|(_, target)| *target));
        let aligned = referred.filter(|address| address.is_multiple_of(memory.image.word_size as u64));
        Self { memory, starts: aligned.sorted_unstable().dedup().collect() }
    }

    /// The pointers of the table that starts at an address, each as its slot and its target.
    fn at(&self, address: u64) -> &'a [(u64, u64)] {
        let Ok(index) = self.starts.binary_search(&address) else { return &[] };
        let (end, pointers) = (self.starts.get(index + 1).copied().unwrap_or(u64::MAX), &self.memory.pointers);
        let [from, to] = [address, end].map(|bound| pointers.partition_point(|(slot, _)| *slot < bound));
        &pointers[from..to]
    }
}

/// Whether a word only seems to point into an array of Go's or Rust's strings. A slice would have a length after it.
fn is_chance(memory: &Memory, slot: u64, target: u64) -> bool {
    let word = memory.image.word_size as u64;
    let ends_array =
        |last: u64| (0..SURE_ARRAY).all(|back| memory.counted_text(last.wrapping_sub(2 * word * back)).is_some());
    let has_length = memory.word(slot, 1).is_some_and(|length| (1..MOST_ENTRIES as u64).contains(&length));
    !has_length && memory.pointer(slot, 1).is_none() && [target, target.wrapping_add(word)].into_iter().any(ends_array)
}

/// The strings of each function: those whose addresses it takes or reads, and those in the tables that it takes.
fn strings_used<'a>(memory: &Memory, routines: &[Routine], strings: &'a Strings) -> Vec<Vec<&'a Literal>> {
    let tables = Tables::of(memory, routines);
    let (mut used, mut references) = (vec![Vec::new(); routines.len()], Vec::new());
    for (user, routine) in routines.iter().enumerate() {
        references.extend(routine.taken.iter().map(|&address| Reference { address, user }));
        // A read of a pointer gives what it points to, and a read of text is a copy of it.
        let read = routine.accessed.iter().map(|&address| memory.pointer(address, 0).unwrap_or(address));
        used[user].extend(read.filter_map(|address| strings.meant_by(address).first()));
    }
    for depth in 0..=MOST_POINTERS {
        let current = references.drain(..).sorted_unstable().dedup().collect_vec();
        for group in current.chunk_by(|one, other| one.address == other.address) {
            let literals = strings.meant_by(group[0].address);
            let pointers = if literals.is_empty() && depth < MOST_POINTERS { tables.at(group[0].address) } else { &[] };
            if literals.len() + pointers.len() > SMALL_TABLE && group.len() > MOST_USERS {
                continue;
            }
            for &Reference { user, .. } in group {
                used[user].extend(literals);
                references.extend(pointers.iter().map(|&(_, address)| Reference { address, user }));
            }
        }
    }
    used
}

/// Says what each function uses, and gives the attributes of the view of arguments.
pub fn describe(
    memory: &Memory,
    routines: &[Routine],
    strings: &Strings,
    functions: &mut [Function],
) -> BTreeSet<String> {
    let mut arguments = Vec::new();
    for (routine, function, literals) in izip!(routines, functions, strings_used(memory, routines, strings)) {
        let apis = routine.accessed.iter().filter_map(|slot| memory.image.slots.get(slot));
        let uses = apis.chain(literals.iter().map(|literal| &literal.attribute));
        function.uses = uses.sorted_unstable().dedup().cloned().collect();

        for [addresses, numbers] in routine.calls.iter() {
            let texts = addresses.iter().filter_map(|&address| Some(strings.at(address)?.from(address)));
            arguments.extend(argument_attributes(texts, &numbers));
        }
    }
    arguments.into_iter().collect()
}

/// Pairs each number of a call with the one of its strings that is likeliest to be the same on every platform.
pub fn argument_attributes<'a>(texts: impl Iterator<Item = &'a str>, numbers: &[u64]) -> Vec<String> {
    let Some(text) = texts.max_by_key(|text| (!text.contains(['/', '\\']), text.len(), *text)) else {
        return Vec::new();
    };
    let end = text[text.ceil_char_boundary(text.len().saturating_sub(LONGEST_ARGUMENT))..].replace('\\', "/");
    // Go and Rust pass a string's length beside it.
    let numbers = numbers.iter().filter(|&&number| number != text.len() as u64);
    numbers.filter_map(|number| Kind::Argument.attribute(&format!("{end},{number}"))).collect()
}
