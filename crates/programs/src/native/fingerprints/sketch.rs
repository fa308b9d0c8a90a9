//! What a function is recognised by. None of it depends on where the linker put things.

use itertools::{Itertools, izip};
use rustc_hash::FxBuildHasher;
use stemma_evidence::{Features, Function, View};

use super::{Clue, has_distinct_shape, hash};
use crate::{
    Error, Support,
    executable::{Opened, open},
    native::{
        self,
        code::{Routine, mix},
        strings::{SHORTEST, Strings},
    },
};

/// A larger constant may be an offset that the linker chose.
const LARGEST_KEY_CONSTANT: u64 = 0xfff;

/// One function of a program.
pub struct Sketch {
    /// Hashes that tell it from ever more functions: of its shape with its strings, imports and system calls; of that
    /// with the same for its callees; of that with their constants; and of that for their callees too. One that covers
    /// only a few instructions is left out.
    pub keys: Vec<u32>,
    /// Its strings, system calls and constants.
    pub clues: Vec<Clue>,
    /// The indices of the functions that it calls, in order of their first calls.
    pub callees: Vec<usize>,
    /// How many basic blocks it has.
    pub blocks: usize,
    /// How many bytes it has.
    pub size: u32,
    has_distinct_shape: bool,
}

impl Sketch {
    /// Whether it has a string or a system call.
    pub(super) fn has_mark(&self) -> bool {
        self.clues.iter().any(|clue| matches!(clue, Clue::Text(_) | Clue::SystemCall(_)))
    }

    /// Whether an unrelated function is unlikely to be just the same.
    pub(super) fn is_distinct(&self) -> bool {
        self.has_distinct_shape || self.has_mark()
    }
}

/// Reads a native program for `scripts/fingerprints`, with a sketch for each function. Only its symbols give names.
pub fn survey(bytes: &[u8]) -> Result<(Features, Vec<Sketch>), Error> {
    open(bytes, |Opened { mut image, .. }| {
        let mut features = Features::default();
        features.views.extend(image.imports.take_known().map(|imports| (View::Imports, imports)));
        let remains = native::describe(&mut image, &mut features, Support::NONE);
        for function in &mut features.functions {
            function.name = image.names.get(&function.address).cloned();
        }
        let sketches = all(&remains.routines, &remains.strings, &features.functions);
        remains.blocks.describe(&mut features);
        (features, sketches)
    })
}

pub(super) fn all(routines: &[Routine], strings: &Strings, functions: &[Function]) -> Vec<Sketch> {
    let positions = Routine::positions(routines);
    let index = |address: &u64| positions.get(address).copied();
    let sketches = routines.iter().zip(functions).map(|(routine, function)| Sketch {
        keys: Vec::new(),
        clues: clues(routine, function, strings),
        callees: routine.targets.iter().filter_map(index).unique_with_hasher(FxBuildHasher).collect(),
        blocks: routine.block_count as usize,
        size: function.size,
        has_distinct_shape: has_distinct_shape(function, routine),
    });
    let mut sketches = sketches.collect_vec();

    let alone = functions.iter().zip(&sketches).map(|(function, sketch)| {
        let marks = sketch.clues.iter().filter_map(|clue| match *clue {
            Clue::Text(hash) | Clue::SystemCall(hash) => Some(hash),
            _ => None,
        });
        marks.chain(function.apis().map(|api| hash(api))).map(u64::from).fold(hash(&function.attribute).into(), mix)
    });
    let alone = alone.collect_vec();
    let with_constants = functions.iter().zip(&alone).map(|(function, &key)| {
        function.constants.iter().copied().filter(|&constant| constant <= LARGEST_KEY_CONSTANT).fold(key, mix)
    });
    let with_callees = |keys: &[u64]| {
        let deepened = |(sketch, &key): (&Sketch, &u64)| sketch.callees.iter().map(|&it| keys[it]).fold(key, mix);
        sketches.iter().zip(keys).map(deepened).collect_vec()
    };
    let shallow = with_callees(&alone);
    let exact = with_callees(&with_constants.collect_vec());
    let deep = with_callees(&exact);

    let is_distinct = sketches.iter().map(Sketch::is_distinct).collect_vec();
    let is_distinct_with_callees = |are: &[bool]| {
        sketches.iter().zip(are).map(|(sketch, is)| *is || sketch.callees.iter().any(|&it| are[it])).collect_vec()
    };
    let at_one_call = is_distinct_with_callees(&is_distinct);
    let at_two_calls = is_distinct_with_callees(&at_one_call);
    for (keys, are_distinct) in
        [(alone, &is_distinct), (shallow, &at_one_call), (exact, &at_one_call), (deep, &at_two_calls)]
    {
        for (sketch, key, _) in izip!(&mut sketches, keys, are_distinct).filter(|(_, _, is_distinct)| **is_distinct) {
            sketch.keys.push(key as u32);
        }
    }
    sketches
}

fn clues(routine: &Routine, function: &Function, strings: &Strings) -> Vec<Clue> {
    // A linker may store one string as the end of another.
    let texts = routine.taken.iter().filter_map(|&address| Some(strings.at(address)?.from(address)));
    let texts = texts.filter(|text| text.len() >= SHORTEST).map(|text| Clue::Text(hash(text)));
    let constants = function.constants.iter().filter_map(|&constant| u32::try_from(constant).ok()).map(Clue::Constant);
    let system_calls = routine.system_calls().map(|call| Clue::SystemCall(hash(call.name())));
    texts.chain(system_calls).chain(constants).sorted_unstable().dedup().collect()
}
