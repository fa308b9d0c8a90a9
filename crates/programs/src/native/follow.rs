//! Follows constants through one function, to the addresses, the calls and the system calls that they make.
//!
//! Nothing is run. A value is known at a place only if it is the same on every way there, or is an import.

mod state;
mod step;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BinaryHeap},
    ops::Range,
};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::{
    state::{State, Value},
    step::{Outcome, Step},
};
use super::{
    code::{Flow, Instruction, MOST_NOPS, Mention, index_of},
    machine::effect::{Action, Convention, Effect, Parameter},
    syscalls::Abi,
};
use crate::image::memory::Memory;

/// A longer function is followed in pieces, as each block keeps a state.
const LONGEST_PIECE: usize = 1 << 15;

/// A system call, as far as one function knows it.
#[derive(Clone, Copy)]
pub struct Request {
    number: Value,
    /// Its first argument, which tells what `socketcall` is to do.
    argument: Option<Value>,
}

pub struct Follower<'a> {
    memory: &'a Memory<'a>,
    convention: &'static Convention,
    abi: Option<Abi>,
    /// The functions that make whichever system call their caller asks for, such as `syscall`.
    pub forwarders: FxHashMap<u64, Request>,
}

struct Block {
    instructions: Range<usize>,
    /// The index of the instruction that its last jumps to.
    jump: Option<usize>,
    /// What is known at its start, once it has been reached.
    entry: Option<State>,
    /// Whether it has yet to be gone through with that entry.
    is_waiting: bool,
    /// Whether its entry is final.
    is_settled: bool,
    /// Whether going through it has shown something to write down. In x86 code, few blocks do.
    is_telling: bool,
}

impl<'a> Follower<'a> {
    pub fn new(memory: &'a Memory<'a>, convention: &'static Convention) -> Self {
        Self { memory, convention, abi: Abi::of(memory.image), forwarders: FxHashMap::default() }
    }

    /// Gives a function's instructions the mentions and the targets that take several of them to make. If it makes a system
    /// call that its caller chooses, that is returned.
    pub fn follow(&self, code: &mut [Instruction], effects: &[Effect], entry: u64) -> Option<Request> {
        let mut forwarded = None;
        for (code, effects) in code.chunks_mut(LONGEST_PIECE).zip(effects.chunks(LONGEST_PIECE)) {
            let mut blocks = blocks(code);
            self.settle(&mut blocks, code, effects, entry);
            for block in blocks.iter().filter(|block| block.is_telling) {
                let mut state = block.entry.unwrap_or(State::UNKNOWN);
                for index in block.instructions.clone() {
                    forwarded = forwarded.or(self.annotate(code, effects, index, &mut state));
                }
            }
        }
        forwarded
    }

    fn entry(&self, address: u64) -> State {
        let mut state = State::UNKNOWN;
        for register in self.convention.given.iter().filter(|_| self.abi.is_some()) {
            state.set(register, Value::Given(Parameter::Register(register)));
        }
        if let Some(register) = self.convention.own_address {
            state.set(register, Value::constant(address));
        }
        state.set(self.convention.stack, Value::Stack(0));
        state
    }

    fn step(&self, index: usize) -> Step<'_> {
        Step { memory: self.memory, convention: self.convention, index: index as u16 }
    }

    /// Finds the state at the start of each block. That can only lose values, so each block is gone through a few times.
    fn settle(&self, blocks: &mut [Block], code: &[Instruction], effects: &[Effect], entry: u64) {
        let mut switches = BTreeMap::new();
        let first = blocks.iter().position(|block| code[block.instructions.start].address >= entry);
        if let Some(first) = first.filter(|&first| code[blocks[first].instructions.start].address - entry <= MOST_NOPS)
        {
            self.spread(blocks, code, effects, (first, self.entry(entry)), &mut switches);
        }
        for number in 0..blocks.len() {
            if blocks[number].entry.is_none() {
                // A block that nothing leads to is taken for a case of the last `switch` before it.
                let state = switches.range(..number).next_back().map_or(State::UNKNOWN, |(_, state)| *state);
                self.spread(blocks, code, effects, (number, state), &mut switches);
            }
        }
    }

    /// Settles the blocks that one leads to, and notes the state after each computed jump among them. Blocks that were
    /// settled before stay so, as a guess must not take from what is known.
    fn spread(
        &self,
        blocks: &mut [Block],
        code: &[Instruction],
        effects: &[Effect],
        (first, state): (usize, State),
        switches: &mut BTreeMap<usize, State>,
    ) {
        blocks[first].entry = Some(state);
        let (mut waiting, mut reached) = (BinaryHeap::from([Reverse(first)]), Vec::new());
        while let Some(Reverse(number)) = waiting.pop() {
            let block = &mut blocks[number];
            let (instructions, jump) = (block.instructions.clone(), block.jump);
            let Some(mut state) = block.entry else { continue };
            block.is_waiting = false;
            for index in instructions.clone() {
                let has_request = self.request(&code[index], &effects[index], &state).is_some();
                let Outcome { mention, destination, .. } = self.step(index).apply(&effects[index], &mut state);
                block.is_telling |= has_request || mention.is_some() || destination.is_some();
            }
            let last = &code[instructions.end - 1];
            if is_computed_jump(last, &effects[instructions.end - 1]) {
                switches.insert(number, state);
            }
            let next = Some(number + 1).filter(|&next| last.flow != Flow::Leave && next < blocks.len());
            let jumped = jump.map(|to| blocks.partition_point(|block| block.instructions.end <= to));
            for to in [next, jumped].into_iter().flatten() {
                if blocks[to].enter(&state) && !std::mem::replace(&mut blocks[to].is_waiting, true) {
                    waiting.push(Reverse(to));
                }
            }
            reached.push(number);
        }
        reached.into_iter().for_each(|number| blocks[number].is_settled = true);
    }

    /// Applies one instruction, and writes down what it turns out to do.
    fn annotate(
        &self,
        code: &mut [Instruction],
        effects: &[Effect],
        index: usize,
        state: &mut State,
    ) -> Option<Request> {
        let (effect, image) = (&effects[index], self.memory.image);
        let request = self.request(&code[index], effect, state);
        let Outcome { mention, parts, destination, .. } = self.step(index).apply(effect, state);
        if let Some(mention) = mention {
            for part in parts.into_iter().flatten() {
                make_part(&mut code[usize::from(part)], &effects[usize::from(part)]);
            }
            match mention {
                Mention::Argument(number) => code[index].constants = (number ^ number >> 32) as u32,
                _ => make_part(&mut code[index], effect),
            }
            code[index].mention = mention;
        }
        match destination {
            Some(Value::Import(slot)) => code[index].mention = Mention::Access(slot),
            Some(Value::Number(to)) if self.is_callable(to.value) => {
                code[index].target = Some(image.code_address(to.value))
            }
            _ => {}
        }
        let request = request?;
        let call = self.abi?.call(request.number.number(), request.argument.and_then(Value::number));
        if let Some(call) = call {
            code[index].mention = Mention::SystemCall(call);
        }
        let open = match request.number.number() {
            Some(number) if call.is_none() && self.abi?.is_socketcall(number) => request.argument?,
            _ => request.number,
        };
        matches!(open, Value::Given(_)).then_some(request)
    }

    fn is_callable(&self, address: u64) -> bool {
        self.memory.may_be_code(address) || self.memory.image.slots.contains_key(&address)
    }

    /// The system call that an instruction makes, itself or through a forwarder.
    #[inline]
    fn request(&self, instruction: &Instruction, effect: &Effect, state: &State) -> Option<Request> {
        let may_request = instruction.flow != Flow::Next || matches!(effect.action, Action::SystemCall(_));
        if self.abi.is_some() && may_request { self.requested(instruction, effect, state) } else { None }
    }

    fn requested(&self, instruction: &Instruction, effect: &Effect, state: &State) -> Option<Request> {
        let Convention { system_call_number, system_call_argument, .. } = *self.convention;
        if let Action::SystemCall(stated) = effect.action {
            let stated = stated.map(|number| Value::constant(number.into()));
            return Some(Request {
                number: stated.or(state.register(system_call_number))?,
                argument: state.register(system_call_argument),
            });
        }
        let destination = match effect.action {
            Action::Transfer(register) => state.register(register),
            _ => None,
        };
        let callee = match (destination, instruction.mention) {
            (Some(Value::Import(slot)), _) | (_, Mention::Access(slot)) => instruction.target.unwrap_or(slot),
            _ => instruction.target?,
        };
        let forwarder = self.forwarders.get(&callee)?;
        let pushed = match self.convention.link {
            None if instruction.flow == Flow::Call => self.memory.image.word_size as i32,
            _ => 0,
        };
        let passed = |value: Value| match (value, state.register(self.convention.stack)) {
            (Value::Given(Parameter::Register(register)), _) => state.register(register),
            (Value::Given(Parameter::Stack(offset)), Some(Value::Stack(distance))) => {
                state.word(distance.wrapping_add(offset).wrapping_sub(pushed))
            }
            (Value::Number(_), _) => Some(value),
            _ => None,
        };
        Some(Request { number: passed(forwarder.number)?, argument: forwarder.argument.and_then(passed) })
    }

    /// Notes a slot or a stub by which the C library's `syscall` is called.
    pub fn add_syscall_import(&mut self, address: u64) {
        self.forwarders
            .insert(address, Request { number: Value::Given(self.convention.first_parameter), argument: None });
    }
}

impl Block {
    /// Takes in one more way to it, and tells whether it has to be gone through again.
    fn enter(&mut self, state: &State) -> bool {
        match &mut self.entry {
            _ if self.is_settled => false,
            Some(entry) => entry.meet(state),
            entry @ None => {
                *entry = Some(*state);
                true
            }
        }
    }
}

/// Whether it jumps to a place that depends on the data, as a `switch` does.
pub fn is_computed_jump(instruction: &Instruction, effect: &Effect) -> bool {
    matches!(instruction.flow, Flow::Leave | Flow::Branch)
        && instruction.target.is_none()
        && !matches!(effect.action, Action::Return)
}

/// The index of the instruction that a jump leads to.
pub fn jump_within(code: &[Instruction], jump: &Instruction) -> Option<usize> {
    index_of(code, jump.target.filter(|_| jump.flow != Flow::Call)?)
}

fn blocks(code: &[Instruction]) -> Vec<Block> {
    let mut is_leader = vec![false; code.len() + 1];
    (is_leader[0], is_leader[code.len()]) = (true, true);
    let mut jumps = Vec::new();
    for (index, instruction) in code.iter().enumerate() {
        is_leader[index + 1] |= matches!(instruction.flow, Flow::Branch | Flow::Leave);
        if let Some(to) = jump_within(code, instruction) {
            is_leader[to] = true;
            jumps.push((index, to));
        }
    }
    // Blocks are large, so their list must not grow.
    let bounds = is_leader.into_iter().positions(|is_leader| is_leader).collect_vec();
    let mut jumps = jumps.into_iter().peekable();
    let block = |&[start, end]: &[usize; 2]| {
        let last_jump = jumps.peeking_take_while(|&(from, _)| from < end).last();
        let jump = last_jump.filter(|&(from, _)| from + 1 == end).map(|(_, to)| to);
        Block { instructions: start..end, jump, entry: None, is_waiting: false, is_settled: false, is_telling: false }
    };
    bounds.array_windows().map(block).collect()
}

/// Takes out of an instruction's hashes a constant that is part of an address or of a longer number.
fn make_part(instruction: &mut Instruction, effect: &Effect) {
    if let Some(operands) = effect.placed_operands {
        (instruction.constants, instruction.operands, instruction.mention) = (0, operands, Mention::Nothing);
    }
}
