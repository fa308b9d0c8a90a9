//! The one pass over machine code: it decodes, finds the functions, and follows their constants.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use stemma_evidence::{Features, vocabulary::value_of};

use super::{
    callees::{self, Stubs},
    code::{BlockHashes, Code, Flow, Fragment, Instruction, Mnemonics, Routine},
    extent,
    follow::Follower,
    machine::{self, Decoded, Decoder, Mode, effect::Convention},
    starts::{Finder, Starts},
};
use crate::{
    Support,
    image::{Role, memory::Memory},
    progress::Stage,
};

/// Code is swept in stretches of at most this many bytes, so that memory does not grow with the file.
const STRETCH: u64 = 8 << 20;
/// A system call's number is followed back through this many functions that pass it on.
const MOST_FORWARDERS: usize = 4;

pub struct Sweep<'a> {
    pub decoder: Decoder<'a>,
    convention: &'static Convention,
    follower: Follower<'a>,
    stubs: Stubs<'a>,
    /// The slots of the C library's `syscall`, if that is imported.
    syscall_slots: FxHashSet<u64>,
}

/// A stretch that has been read.
#[derive(Default)]
struct Swept {
    decoded: Decoded,
    fragments: Vec<Fragment>,
    mnemonics: Mnemonics,
}

impl Swept {
    /// Moves its functions to a program's code, and keeps its room for the next stretch.
    fn drain_into(&mut self, code: &mut Code) {
        let Self { decoded, fragments, mnemonics } = self;
        if decoded.instructions.is_empty() {
            return;
        }
        for routine in code.add(&decoded.instructions, fragments, mnemonics) {
            let index = decoded.instructions.partition_point(|it| it.address < routine.address);
            routine.is_thumb = decoded.effects.get(index).is_some_and(|effect| effect.is_thumb);
        }
        decoded.truncate(0);
    }
}

/// Finds all the functions of a program, and adds them and the views of their code, apart from that of its blocks.
pub fn describe(memory: &Memory, features: &mut Features, support: Support) -> (Vec<Routine>, BlockHashes) {
    let (image, mut code) = (memory.image, Code::default());
    // A second core adds one stretch to the code while the next is read. That takes the room for two.
    let (mut swept, mut earlier) = (Swept::default(), Swept::default());
    let Some(mut sweep) = Sweep::new(memory) else { return Default::default() };
    let size = image.regions(Role::Code).map(|region| region.bytes.len() as u64).sum();
    let mut progress = Stage::sweep(support.report).of(size);
    let mut known = image.functions.clone();
    let pointed = memory.pointers.iter().map(|(_, target)| image.code_address(*target)).sorted_unstable().collect_vec();
    for region in image.regions(Role::Code) {
        let (mut start, end) = (region.address, region.address.saturating_add(region.bytes.len() as u64));
        while start < end {
            let limit = end.min(start.saturating_add(STRETCH));
            let last_function = known.range(start + 1..=limit).next_back().copied().filter(|_| limit < end);
            let stretch = start..last_function.unwrap_or(limit);
            let starts = known.range(stretch.clone()).copied().collect_vec();
            let read = || sweep.read(stretch.clone(), &starts, &pointed, &mut swept.decoded);
            (swept.fragments, ()) = support.join(read, || earlier.drain_into(&mut code));
            swept.mnemonics.clone_from(&sweep.decoder.mnemonics);
            let calls = swept.decoded.instructions.iter().filter(|it| it.flow == Flow::Call).filter_map(|it| it.target);
            known.extend(calls.filter(|target| (stretch.end..end).contains(target)));
            if support.has_second_core {
                std::mem::swap(&mut swept, &mut earlier);
            }
            swept.drain_into(&mut code);
            progress.advance(stretch.end - stretch.start);
            start = stretch.end;
        }
    }
    earlier.drain_into(&mut code);
    drop((swept, earlier, known, pointed));
    callees::resolve(code.sorted_routines(), &mut sweep.stubs);
    code.describe(features, &sweep.decoder.mnemonics)
}

impl<'a> Sweep<'a> {
    /// None for a processor whose code is not decoded.
    pub fn new(memory: &'a Memory<'a>) -> Option<Self> {
        let convention = machine::convention(memory.image)?;
        let (follower, stubs) = (Follower::new(memory, convention), Stubs::new(memory, convention));
        let imports = memory.image.slots.iter();
        let syscall_slots =
            imports.filter(|(_, import)| value_of(import) == "syscall").map(|(slot, _)| *slot).collect();
        Some(Self { decoder: Decoder::new(memory), convention, follower, stubs, syscall_slots })
    }

    /// The instructions of a function, read again. A routine keeps only what they add up to.
    pub fn instructions(&mut self, routine: &Routine) -> Vec<Instruction> {
        let mut decoded = Decoded::default();
        self.decoder.mode = Mode::default();
        for fragment in &routine.fragments {
            self.decoder.mode.expects_thumb.insert(fragment.start, routine.is_thumb);
            self.decoder.decode(fragment.start, fragment.end - fragment.start, &mut decoded);
        }
        self.follower.follow(&mut decoded.instructions, &decoded.effects, routine.address);
        decoded.instructions
    }

    /// Fills `decoded` with the instructions of a stretch, and gives the functions that they are cut into.
    fn read(&mut self, stretch: Range<u64>, known: &[u64], pointed: &[u64], decoded: &mut Decoded) -> Vec<Fragment> {
        let memory = self.decoder.memory;
        decoded.reset(stretch.end - stretch.start);
        for (from, to) in [stretch.start].into_iter().chain(known.iter().copied()).chain([stretch.end]).tuple_windows()
        {
            self.decoder.decode(from, to - from, decoded);
        }
        self.note_syscall_imports(&decoded.instructions);

        // Starts and constants each tell of the other, so what is cut anew is followed anew.
        let (mut starts, mut followed) = (Starts::default(), FxHashSet::default());
        starts.add_stated(memory.image, decoded, &stretch, known);
        let fragments = starts.fragments(decoded.instructions.len());
        self.follow_new(decoded, &fragments, &mut followed);
        if let Some(data) = extent::start_of_data(memory, &decoded.instructions, known) {
            decoded.truncate(data);
            starts = Starts::default();
            followed.clear();
        }
        starts.add_stated(memory.image, decoded, &stretch, known);
        Finder { memory, convention: self.convention, decoded, pointed }.add_unstated(&mut starts);
        let fragments = starts.fragments(decoded.instructions.len());
        self.follow_new(decoded, &fragments, &mut followed);

        let mut applied = FxHashSet::default();
        for _ in 0..MOST_FORWARDERS {
            let new: FxHashSet<u64> =
                self.follower.forwarders.keys().copied().filter(|&it| applied.insert(it)).collect();
            if new.is_empty() {
                break;
            }
            let calls_one = |it: &Instruction| it.target.is_some_and(|target| new.contains(&target));
            followed.retain(|span| !decoded.instructions[span.clone()].iter().any(calls_one));
            self.follow_new(decoded, &fragments, &mut followed);
        }
        fragments
    }

    fn follow_new(&mut self, decoded: &mut Decoded, fragments: &[Fragment], followed: &mut FxHashSet<Range<usize>>) {
        for Fragment { instructions, function } in
            Fragment::joined(fragments).filter(|it| followed.insert(it.instructions.clone()))
        {
            let (code, effects) =
                (&mut decoded.instructions[instructions.clone()], &decoded.effects[instructions.clone()]);
            match self.follower.follow(code, effects, function) {
                Some(request) => self.follower.forwarders.insert(function, request),
                None => self.follower.forwarders.remove(&function),
            };
        }
    }

    fn note_syscall_imports(&mut self, code: &[Instruction]) {
        if self.syscall_slots.is_empty() {
            return;
        }
        let callees = code.iter().filter_map(|it| {
            it.target.or(it.mention.address()).filter(|_| matches!(it.flow, Flow::Call | Flow::Leave))
        });
        let reaching = callees.filter(|&callee| self.syscall_slots.contains(&self.stubs.destination(callee)));
        for address in reaching.chain(self.syscall_slots.iter().copied()) {
            self.follower.add_syscall_import(address);
        }
    }
}
