//! Follows the bytes of one function, block by block.
//!
//! Nothing is run: no condition is evaluated, both ways of each jump are taken, and a loop counts as its first round.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{
    built::{Built, Cell},
    cells::Cells,
    cipher::{Cipher, MOST_NUMBERS},
    graph::Graph,
    round::Round,
    state::{File, State},
    value::{Linear, Place, Root, Term, Value},
};
use crate::{
    image::memory::Memory,
    native::{
        code::{Reference, Routine},
        machine::{
            effect::{Convention, Registers},
            operation::{FIRST_VECTOR, Kind, Operand, Operation},
        },
    },
};

/// A function without a loop that XORs fewer bytes of its caller's sets flags.
const SHORTEST_GIVEN: usize = 8;
/// No more blocks wait their turn, as each keeps all registers.
const MOST_WAITING: usize = 2048;

/// A function that decodes what its caller gives it.
pub struct Decoder {
    pub ciphers: Vec<Cipher>,
    /// Its operations, if it needs no loop and no call. They count as the caller's.
    pub body: Vec<Operation>,
    /// The registers that it may change. A compiler that knows them keeps values in the others.
    pub written: Registers,
}

/// What is known of the rest of the program.
pub struct Context<'a> {
    pub memory: &'a Memory<'a>,
    pub convention: &'static Convention,
    pub decoders: FxHashMap<u64, Decoder>,
    /// The index of the hash that each instruction names, by its address.
    pub hashes: FxHashMap<u64, usize>,
}

/// What becomes of the address of an API, which is given by the index of its hash.
#[derive(Default)]
pub struct Resolved {
    /// The instructions that call one.
    pub calls: Vec<(u64, usize)>,
    /// The places in the program's data where one is kept.
    pub slots: Vec<(u64, usize)>,
}

pub struct Findings {
    pub strings: Vec<Built>,
    pub decoder: Option<Decoder>,
    pub resolved: Resolved,
}

pub struct Trace<'a> {
    pub context: &'a Context<'a>,
    routine: &'a Routine,
    pub references: Vec<Reference>,
    pub state: State<'a>,
    pub resolved: Resolved,
    /// The hash that the next call is taken to be given.
    pub hash: Option<usize>,
    pub round: Option<Round>,
    /// The parameters that it compares or computes with.
    counted: Vec<Linear>,
    /// Those that need its arguments.
    pub ciphers: Vec<Cipher>,
    /// How many of the bytes that its arguments point to it XORs with numbers.
    given_xored: usize,
    /// The most work that it may take.
    budget: usize,
}

/// Goes through a function, as far as the budget lasts.
pub fn follow(context: &Context, routine: &Routine, graph: &Graph, budget: &mut usize) -> Findings {
    let state = State::new(Cells::new(context.memory), context.convention, context.memory.image.word_size);
    let (resolved, counted, ciphers) = Default::default();
    let mut trace = Trace {
        context,
        routine,
        references: routine.references().collect(),
        state,
        resolved,
        hash: None,
        round: None,
        counted,
        ciphers,
        given_xored: 0,
        budget: *budget,
    };
    trace.walk(graph);
    *budget = budget.saturating_sub(trace.state.cells.work);
    let body = graph.straight().filter(|_| trace.given_xored >= SHORTEST_GIVEN).unwrap_or_default().to_vec();
    let decoder = (!trace.ciphers.is_empty() || !body.is_empty()).then(|| {
        let operations = graph.operations(0..=graph.blocks.len() - 1).iter();
        Decoder { ciphers: trace.ciphers, body, written: operations.fold(Registers::NONE, |all, it| all | it.written) }
    });
    Findings { strings: trace.state.cells.finish(), decoder, resolved: trace.resolved }
}

impl Trace<'_> {
    fn walk(&mut self, graph: &Graph) {
        let (mut visits, mut waiting) = (vec![0_u8; graph.blocks.len()], BTreeMap::<usize, File>::new());
        let mut frame: Option<File> = None;
        // A block that nothing leads to is taken for a case of a `switch`, and starts with the frame alone.
        for first in (graph.entry..graph.blocks.len()).chain(0..graph.entry) {
            if visits[first] > 0 {
                continue;
            }
            if let Some(frame) = &frame {
                self.state.registers.clone_from(frame);
            }
            waiting.insert(first, self.entering(graph, None, first, false));
            let mut detour = None;
            while let Some((number, registers)) = detour
                .take()
                .and_then(|it| waiting.remove_entry(&it))
                .or_else(|| waiting.pop_first())
                .filter(|_| self.state.cells.work < self.budget)
            {
                self.state.registers = registers;
                visits[number] += 1;
                self.go_through(graph, number);
                frame.get_or_insert_with(|| self.frame());
                let block = &graph.blocks[number];
                for next in block.next.into_iter().flatten() {
                    // An operand may be loaded at the end of one round for the next, which only a second visit shows.
                    let is_again = visits[next] == 1 && block.may_decode && graph.blocks[next].around == block.around;
                    if (visits[next] == 0 || is_again) && waiting.len() < MOST_WAITING {
                        let (registers, word) = (self.entering(graph, Some(number), next, is_again), self.state.word);
                        // A detour may fill what the main way reads, as that which initialises a static variable does.
                        if graph.blocks[next].is_detour && block.around.is_none() {
                            detour = Some(next);
                        }
                        match waiting.get_mut(&next) {
                            Some(old) => meet(old, &registers, word),
                            None => drop(waiting.insert(next, registers)),
                        }
                    }
                }
            }
        }
        self.end_round();
    }

    /// The registers with only what points into the frame.
    fn frame(&self) -> File {
        let is_frame = |value: &Value| self.state.exactly(value).is_some_and(|place| place.root == Root::Frame);
        Box::new(self.state.registers.map(|value| if is_frame(&value) { value } else { Value::Unknown }))
    }

    /// The registers at the start of a block. At the start of a loop, all that it changes begins to vary.
    fn entering(&mut self, graph: &Graph, from: Option<usize>, to: usize, is_again: bool) -> File {
        let (mut registers, word) = (self.state.registers.clone(), self.state.word);
        self.state.cells.work += 4;
        let Some(around) = graph.blocks[to].around.clone() else { return registers };
        if let Some(from) = from.filter(|from| around.contains(from)) {
            registers.iter_mut().filter(|_| is_again && to <= from).for_each(Value::rewind);
            return registers;
        }
        let operations = graph.operations(around);
        self.state.cells.work += operations.len();
        let written = operations.iter().fold(Registers::NONE, |all, it| all | it.written);
        let written = written.without(Registers::of(&[self.state.stack]));
        for register in written.iter() {
            let value = &mut registers[usize::from(register)];
            *value = if register < FIRST_VECTOR { value.varying(word) } else { Value::Unknown };
        }
        for operation in operations {
            if let Operand::Memory(address) = operation.to
                && address.index.is_none()
                && address.base.is_none_or(|base| !written.contains(base))
                && let Some(at @ Linear { place, drift: None }) = self.state.address(address)
            {
                let size = operation.size.into();
                let value = self.state.cells.load(at, size).varying(size);
                self.state.cells.store(place, &value, size, Cell::default());
            }
        }
        registers
    }

    fn go_through(&mut self, graph: &Graph, number: usize) {
        let block = &graph.blocks[number];
        let around = block.around.clone().filter(|_| block.may_decode);
        if self.round.as_ref().is_none_or(|round| {
            !round.blocks.contains(&number) || around.as_ref().is_some_and(|it| it.end() < round.blocks.end())
        }) {
            self.end_round();
            self.round = around.map(Round::new);
        }
        graph.operations(number..=number).iter().for_each(|operation| self.step(operation));
    }

    pub fn step(&mut self, operation: &Operation) {
        self.state.cells.work += 1;
        if self.state.cells.work > self.budget {
            return;
        }
        if !self.context.hashes.is_empty() {
            self.hash = self.context.hashes.get(&operation.address).copied().or(self.hash);
        }
        if let Kind::Call { popped } = operation.kind {
            return self.call(operation, popped);
        }
        if self.routine.signs.has_xor || !self.context.decoders.is_empty() {
            self.note_counted(operation);
        }
        let result = self.state.result(operation);
        if let Value::Xored(
            [Term::Element { at, size }, Term::Number { .. }] | [Term::Number { .. }, Term::Element { at, size }],
        ) = result
            && operation.kind == Kind::Xor
            && matches!(at.place.root, Root::Given(_))
        {
            self.given_xored += usize::from(size);
        }
        if let Some(round) = &mut self.round {
            round.note(operation, &result, &self.state);
        }
        if let (Value::Api(hash), Operand::Memory(address)) = (&result, operation.to)
            && let Some(Place { root: Root::Image, offset }) = self.state.address(address).and_then(Linear::exactly)
        {
            self.resolved.slots.push((offset as u64, *hash));
        }
        self.state.apply(operation, result);
    }

    fn note_counted(&mut self, operation: &Operation) {
        if !matches!(operation.kind, Kind::Compare { .. } | Kind::Add | Kind::Subtract | Kind::Scale) {
            return;
        }
        for operand in operation.from {
            if let Value::Linear(Linear { place: Place { root: root @ Root::Given(_), .. }, .. }) =
                self.state.read(operand, operation.size.into())
                && self.counted.len() < MOST_NUMBERS
                && !self.counted.contains(&Linear::fixed(root, 0))
            {
                self.counted.push(Linear::fixed(root, 0));
            }
        }
    }

    fn end_round(&mut self) {
        if let Some((ciphers, at)) = self.round.take().and_then(|round| round.ciphers(&self.counted, &self.state.cells))
        {
            self.decode(ciphers, at);
        }
    }
}

fn meet(ours: &mut File, theirs: &File, word: usize) {
    for (ours, theirs) in ours.iter_mut().zip(theirs.iter()).filter(|(ours, theirs)| *ours != *theirs) {
        *ours = ours.or(theirs, word);
    }
}
