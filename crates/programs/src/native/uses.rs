//! Follows the addresses in machine code to the APIs and the strings that each function uses.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use stemma_evidence::{Function, vocabulary::Kind};

use super::{
    code::Code,
    machine,
    strings::{Literal, Strings},
};
use crate::image::memory::Memory;

/// A table of more pointers than this counts only for the first function that refers to it.
const SHARED_TABLE: usize = 8;
/// How much of a string an argument keeps: its end, as the start of a path depends on where it was compiled.
const LONGEST_ARGUMENT: usize = 40;

/// Every address of data that code takes or that a pointer holds, in rising order. Each starts an object.
pub fn objects(memory: &Memory, code: &Code) -> Vec<u64> {
    let taken = code.routines.iter().flat_map(|routine| &routine.taken).copied();
    taken.chain(memory.pointers.iter().map(|(_, target)| *target)).sorted_unstable().dedup().collect()
}

struct Tables<'a> {
    memory: &'a Memory<'a>,
    objects: &'a [u64],
    strings: &'a Strings,
    claimed: FxHashSet<u64>,
}

impl<'a> Tables<'a> {
    /// The string at an address, or else those that the object there points to, by up to `depth` pointers.
    fn reach(&mut self, address: u64, depth: u8, found: &mut Vec<&'a Literal>) {
        if let Some(literal) = self.strings.at(address) {
            return found.push(literal);
        }
        let end = self.objects.get(self.objects.partition_point(|&start| start <= address)).unwrap_or(&u64::MAX);
        let pointers = &self.memory.pointers;
        let [from, to] = [address, *end].map(|bound| pointers.partition_point(|(slot, _)| *slot < bound));
        if depth > 0 && (to - from <= SHARED_TABLE || self.claimed.insert(address)) {
            pointers[from..to].iter().for_each(|(_, target)| self.reach(*target, depth - 1, found));
        }
    }
}

/// Says what each function uses, and gives the attributes of the view of arguments.
pub fn describe(
    memory: &Memory,
    code: &mut Code,
    objects: &[u64],
    strings: &Strings,
    functions: &mut [Function],
) -> BTreeSet<String> {
    let mut tables = Tables { memory, objects, strings, claimed: FxHashSet::default() };
    let (mut stubs, mut arguments) = (FxHashMap::default(), BTreeSet::new());
    for (routine, function) in code.routines.iter().zip(functions) {
        let mut literals = Vec::new();
        routine.taken.iter().for_each(|&address| tables.reach(address, 2, &mut literals));
        // A read of a pointer gives what it points to, and a read of text is a copy of it.
        let read = routine.accessed.iter().map(|&address| memory.pointer(address, 0).unwrap_or(address));
        literals.extend(read.filter_map(|address| strings.at(address)));
        let mut stub = |&target: &u64| {
            *stubs.entry(target).or_insert_with(|| machine::import_at(memory, target, &mut code.mnemonics))
        };
        let apis = routine.accessed.iter().filter_map(|slot| memory.image.slots.get(slot));
        let apis = apis.chain(routine.targets.iter().filter_map(&mut stub));
        function.uses = apis.chain(literals.iter().map(|literal| &literal.attribute)).cloned().collect();

        for [addresses, numbers] in &routine.calls {
            let texts = addresses.iter().filter_map(|&address| Some(strings.at(address)?.from(address)));
            arguments.extend(argument_attributes(texts, numbers));
        }
    }
    arguments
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
