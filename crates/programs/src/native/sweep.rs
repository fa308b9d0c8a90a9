//! The one pass over machine code: it decodes, finds the functions, and follows their constants.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use stemma_evidence::{Features, vocabulary::value_of};

use super::{
    callees::{self, Stubs},
    code::{Code, Flow, Instruction, Routine},
    follow::Follower,
    machine::{self, Decoded, Decoder, Mode, effect::Convention},
    starts::{self, Finder},
};
use crate::image::{Role, memory::Memory};

/// Code is swept in stretches of at most this many bytes, so that memory does not grow with the file.
const STRETCH: u64 = 8 << 20;
/// A system call's number is followed back through this many functions that pass it on.
const MOST_FORWARDERS: usize = 4;

pub struct Sweep<'a> {
    pub decoder: Decoder<'a>,
    convention: &'static Convention,
    follower: Follower<'a>,
    stubs: Stubs<'a>,
}

/// Finds all the functions of a program, and adds them and the views of their code.
pub fn describe(memory: &Memory, features: &mut Features) -> Code {
    let (image, mut code) = (memory.image, Code::default());
    let Some(mut sweep) = Sweep::new(memory) else { return code };
    let mut known = image.functions.clone();
    for region in image.regions(Role::Code) {
        let (mut start, end) = (region.address, region.address.saturating_add(region.bytes.len() as u64));
        while start < end {
            let limit = end.min(start.saturating_add(STRETCH));
            let last_function = known.range(start + 1..=limit).next_back().copied().filter(|_| limit < end);
            let stretch = start..last_function.unwrap_or(limit);
            let (decoded, starts) = sweep.read(stretch.clone(), &known.range(stretch.clone()).copied().collect_vec());
            let calls = decoded.instructions.iter().filter(|it| it.flow == Flow::Call).filter_map(|it| it.target);
            known.extend(calls.filter(|target| (stretch.end..end).contains(target)));

            let first = code.routines.len();
            code.add(&decoded.instructions, &starts, &image.fragments, &sweep.decoder.mnemonics);
            for routine in &mut code.routines[first..] {
                let index = decoded.instructions.partition_point(|it| it.address < routine.address);
                routine.is_thumb = decoded.effects[index].is_thumb;
            }
            start = stretch.end;
        }
    }
    code.routines.sort_by_key(|routine| routine.address);
    code.routines.dedup_by_key(|routine| routine.address);
    callees::resolve(&mut code.routines, &mut sweep.stubs);
    code.describe(features, &sweep.decoder.mnemonics);
    code
}

impl<'a> Sweep<'a> {
    /// None for a processor whose code is not decoded.
    pub fn new(memory: &'a Memory<'a>) -> Option<Self> {
        let convention = machine::convention(memory.image)?;
        let (follower, stubs) = (Follower::new(memory, convention), Stubs::new(memory, convention));
        Some(Self { decoder: Decoder::new(memory), convention, follower, stubs })
    }

    /// The instructions of a function, read again. A routine keeps only what they add up to.
    pub fn instructions(&mut self, routine: &Routine) -> Vec<Instruction> {
        let mut decoded = Decoded::default();
        self.decoder.mode = Mode { is_thumb: Some(routine.is_thumb), ..Mode::default() };
        for fragment in &routine.fragments {
            self.decoder.decode(fragment.start, fragment.end - fragment.start, &mut decoded);
        }
        self.follower.follow(&mut decoded.instructions, &decoded.effects);
        decoded.instructions
    }

    /// The instructions of a stretch, and which of them start a function.
    fn read(&mut self, stretch: Range<u64>, known: &[u64]) -> (Decoded, Vec<bool>) {
        let (memory, mut decoded) = (self.decoder.memory, Decoded::default());
        for (from, to) in [stretch.start].into_iter().chain(known.iter().copied()).chain([stretch.end]).tuple_windows()
        {
            self.decoder.decode(from, to - from, &mut decoded);
        }
        let mut starts = vec![false; decoded.instructions.len()];
        if starts.is_empty() {
            return (decoded, starts);
        }
        self.note_syscall_imports(&decoded.instructions);

        // Starts and constants each tell of the other, so what is cut anew is followed anew.
        let mut followed = FxHashSet::default();
        starts::mark_stated(&decoded, known, &mut starts);
        self.follow_new(&mut decoded, &starts, &mut followed);
        starts::mark_stated(&decoded, known, &mut starts);
        Finder { memory, convention: self.convention, decoded: &decoded }.mark_unstated(&mut starts);
        self.follow_new(&mut decoded, &starts, &mut followed);

        let mut applied = FxHashSet::default();
        for _ in 0..MOST_FORWARDERS {
            let new: FxHashSet<u64> =
                self.follower.forwarders.keys().copied().filter(|&it| applied.insert(it)).collect();
            if new.is_empty() {
                break;
            }
            let calls_one = |span: &Range<usize>| {
                decoded.instructions[span.clone()].iter().any(|it| it.target.is_some_and(|to| new.contains(&to)))
            };
            followed.retain(|span| !calls_one(span));
            self.follow_new(&mut decoded, &starts, &mut followed);
        }
        (decoded, starts)
    }

    fn follow_new(&mut self, decoded: &mut Decoded, starts: &[bool], followed: &mut FxHashSet<Range<usize>>) {
        // A fragment that lies right after its function has that function's registers.
        let fragments = &self.decoder.memory.image.fragments;
        let is_fragment = |span: &Range<usize>| fragments.contains_key(&decoded.instructions[span.start].address);
        let whole = starts::spans(starts)
            .coalesce(|last, next| if is_fragment(&next) { Ok(last.start..next.end) } else { Err((last, next)) });
        for span in whole.filter(|span| followed.insert(span.clone())).collect_vec() {
            let address = decoded.instructions[span.start].address;
            match self.follower.follow(&mut decoded.instructions[span.clone()], &decoded.effects[span]) {
                Some(request) => self.follower.forwarders.insert(address, request),
                None => self.follower.forwarders.remove(&address),
            };
        }
    }

    fn note_syscall_imports(&mut self, code: &[Instruction]) {
        let imports = self.decoder.memory.image.slots.iter();
        let slots: FxHashSet<u64> =
            imports.filter(|(_, import)| value_of(import) == "syscall").map(|(slot, _)| *slot).collect();
        let targets = code.iter().filter(|it| !slots.is_empty() && it.flow == Flow::Call).filter_map(|it| it.target);
        for address in
            targets.filter(|&target| slots.contains(&self.stubs.destination(target))).chain(slots.iter().copied())
        {
            self.follower.add_syscall_import(address);
        }
    }
}
