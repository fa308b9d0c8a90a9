//! What a call reaches in the end, past thunks, the linker's stubs and the wrappers of system calls.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{
    code::{Flow, Mention, Reference, Referent, Routine},
    follow::Follower,
    machine::{
        Decoded, Decoder, Mode,
        effect::{Action, Convention},
    },
};
use crate::image::memory::Memory;

/// No linker writes a longer stub, in bytes.
const LONGEST_STUB: u64 = 20;
/// A chain of thunks is followed no further.
const MOST_HOPS: usize = 8;
/// A function of more instructions does more than pass its arguments on.
const LONGEST_WRAPPER: u32 = 128;

pub struct Stubs<'a> {
    decoder: Decoder<'a>,
    follower: Follower<'a>,
    convention: &'static Convention,
    destinations: FxHashMap<u64, u64>,
    stub: Decoded,
}

impl<'a> Stubs<'a> {
    pub fn new(memory: &'a Memory<'a>, convention: &'static Convention) -> Self {
        let follower = Follower::new(memory, convention);
        Self {
            decoder: Decoder::new(memory),
            follower,
            convention,
            destinations: FxHashMap::default(),
            stub: Decoded::default(),
        }
    }

    /// The function, or the slot of the import, that a call to an address ends at.
    pub fn destination(&mut self, address: u64) -> u64 {
        if let Some(&known) = self.destinations.get(&address) {
            return known;
        }
        let hops = std::iter::successors(Some(address), |&address| self.next_hop(address));
        let destination = hops.take(MOST_HOPS + 1).last().unwrap_or(address);
        self.destinations.insert(address, destination);
        destination
    }

    /// Where the code at an address jumps, if it leaves the arguments as they are.
    fn next_hop(&mut self, address: u64) -> Option<u64> {
        let (slots, stub) = (&self.decoder.memory.image.slots, &mut self.stub);
        if slots.contains_key(&address) || !self.decoder.memory.may_be_code(address) {
            return None;
        }
        self.decoder.mode = Mode::default();
        stub.reset(LONGEST_STUB);
        self.decoder.decode(address, LONGEST_STUB, stub);
        let length = stub.instructions.iter().position(|instruction| instruction.flow != Flow::Next)? + 1;
        let (code, effects) = (&mut stub.instructions[..length], &stub.effects[..length]);
        let is_idle = effects.iter().all(|effect| {
            let writes =
                effect.written.without(self.convention.scratch).0 != 0 || matches!(effect.action, Action::Store { .. });
            !writes && effect.stack == 0
        });
        let has_operands =
            code[..length - 1].iter().any(|it| it.mention != Mention::Nothing) && self.convention.link.is_none();
        if !is_idle || has_operands || code[length - 1].flow != Flow::Leave {
            return None;
        }
        self.follower.follow(code, effects, address);
        match code[length - 1].mention {
            Mention::Access(slot) if slots.contains_key(&slot) => Some(slot),
            _ => code[length - 1].target,
        }
    }
}

/// Makes the calls of all routines lead to their destinations, and finds the wrappers. Routines are in order of address.
pub fn resolve(routines: &mut [Routine], stubs: &mut Stubs) {
    let slots = &stubs.decoder.memory.image.slots;
    let addresses = routines.iter().map(|routine| routine.address).collect_vec();
    let (mut direct, mut all) = (Vec::new(), Vec::new());
    for routine in routines.iter_mut() {
        direct.clear();
        direct.extend(routine.references());
        all.clear();
        for &reference in &direct {
            all.push(reference);
            let Referent::Callee(target) = reference.to else { continue };
            let destination = stubs.destination(target);
            if slots.contains_key(&destination) {
                routine.accessed.push(destination);
            } else if destination != target && addresses.binary_search(&destination).is_ok() {
                routine.targets.push(destination);
            } else {
                continue;
            }
            // A thunk may have a name of its own, so it stays.
            all.extend((destination != target).then_some(Reference { to: Referent::Callee(destination), ..reference }));
        }
        if all.len() > direct.len() {
            routine.set_references(&all);
        }
        let only_call = direct.iter().filter_map(|reference| reference.to.system_call()).all_equal_value().ok();
        routine.wraps = only_call.filter(|_| routine.instructions <= LONGEST_WRAPPER);
    }
}
