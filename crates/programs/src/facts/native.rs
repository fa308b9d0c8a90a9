//! The facts of machine code, function by function.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use stemma_evidence::{
    Features, Function, Observed,
    behaviour::{Fact, Field, RuleSet, Scan, Source, Unit},
    vocabulary::value_of,
};

use super::{file, x86};
use crate::{
    Support,
    image::{Image, Processor, clipped, memory::Memory},
    native::{
        Remains,
        code::{Block, Flow, Instruction, Reference, Referent, Routine},
        go,
        hidden::Secret,
        rust,
        sweep::Sweep,
        syscalls::SystemCall,
    },
    progress::Stage,
};

/// A function of more instructions does more than pass its arguments on to another.
const LONGEST_RELAY: u32 = 24;
/// A function this short is a thunk, or only reads the program counter.
const LONGEST_IDLE: u32 = 2;
/// A reference is followed through this many pointers.
const MOST_POINTERS: usize = 3;
/// Only this much of a string in code is read.
const LONGEST_STRING: u64 = 2048;
/// The share of the functions that the first of two cores takes. The other takes the strings too.
const FIRST_SHARE: f64 = 0.6;

/// A program, as its instructions refer to it.
pub(super) struct Program<'a> {
    pub memory: &'a Memory<'a>,
    remains: &'a Remains,
    features: &'a Features,
    source: Source,
    /// How many calls lead to each address.
    callers: FxHashMap<&'a u64, usize>,
    /// The names by which rules ask for a call to each address: an import's slot, or a function.
    callees: FxHashMap<u64, Vec<String>>,
}

/// A function while its instructions are added, in order of address.
pub(super) struct Body<'a> {
    pub routine: &'a Routine,
    pub blocks: &'a [Block],
    /// Those of the instructions that are yet to come.
    references: &'a [Reference],
}

impl<'a> Body<'a> {
    /// The references of the next instruction.
    fn advance_to(&mut self, at: u64) -> &'a [Reference] {
        let rest = &self.references[self.references.iter().take_while(|it| it.at < at).count()..];
        self.references = rest;
        &rest[..rest.iter().take_while(|it| it.at == at).count()]
    }
}

pub fn observe(image: &Image, remains: &Remains, features: &Features, rules: &RuleSet, support: Support) -> Observed {
    let source = match image.processor {
        _ if remains.routines.is_empty() => Source::Undecoded,
        Processor::X86 | Processor::X86_64 => Source::X86,
        _ => Source::OtherMachine,
    };
    let new_scan = || Scan::new(rules, source, file::target(image));
    let (memory, mut scan) = (Memory::of(image), new_scan());
    let mut callees = callee_names(image, &remains.routines, &features.functions);
    callees.retain(|_, names| names.iter().any(|name| scan.asks_for(Field::Api, name)));
    callees.shrink_to_fit();
    let callers = remains.routines.iter().flat_map(|routine| &routine.targets).counts_with_hasher(FxBuildHasher);
    let program = Program { memory: &memory, remains, features, source, callers, callees };
    let count = remains.routines.len();
    if support.has_second_core && rules.is_built_in() {
        let cut = (FIRST_SHARE * count as f64) as usize;
        let rest = || {
            let mut later = new_scan();
            program.add_functions(&mut later, cut..count, Support::NONE);
            program.add_file(&mut later);
            later
        };
        let ((), later) = support.join(|| program.add_functions(&mut scan, 0..cut, support), rest);
        scan.absorb(later);
    } else {
        program.add_functions(&mut scan, 0..count, support);
        program.add_file(&mut scan);
    }
    Observed { hidden: remains.secrets.listed(), ..scan.finish(&[]) }
}

fn callee_names(image: &Image, routines: &[Routine], functions: &[Function]) -> FxHashMap<u64, Vec<String>> {
    let spelt: FxHashMap<String, &String> =
        image.imports.names.iter().map(|name| (name.to_lowercase(), name)).collect();
    let imports = image.slots.iter().map(|(slot, attribute)| {
        let name = value_of(attribute);
        (*slot, vec![file::api_name(spelt.get(name).map_or(name, |name| name))])
    });
    let local = routines.iter().zip(functions).map(|(routine, function)| {
        let named = function.name.as_deref().map(|name| in_rules_notation(&file::api_name(name)));
        let wrapped = routine.wraps.or_else(|| relayed(routine, function, routines)).map(|call| call.name().to_owned());
        (routine.address, named.into_iter().chain(wrapped).dedup().collect_vec())
    });
    local.filter(|(_, names)| !names.is_empty()).chain(imports).collect()
}

/// The system call that a library's function passes its arguments on to, as `send` does to `sendto` and `execl` to `execve`.
fn relayed(routine: &Routine, function: &Function, routines: &[Routine]) -> Option<SystemCall> {
    if function.origin.library.is_none() || function.strings().next().is_some() {
        return None;
    }
    let at = |target: &u64| Routine::position(routines, *target).map(|index| &routines[index]);
    if routine.instructions > LONGEST_RELAY {
        // The forms of `exec` differ only in how they gather their arguments, so fingerprints often cannot name them.
        return routine
            .targets
            .iter()
            .filter_map(at)
            .filter_map(|callee| callee.wraps)
            .find(|call| call.name() == "execve");
    }
    let working =
        routine.targets.iter().map(at).filter(|callee| callee.is_none_or(|it| it.instructions > LONGEST_IDLE));
    working.exactly_one().ok()??.wraps
}

/// Adds what is true of a function as a whole.
fn add_shape(scan: &mut Scan, routine: &Routine, blocks: &[Block], callers: usize) {
    let callees = routine.targets.iter().sorted_unstable().dedup().count();
    // Each counts as a place of its own.
    for (name, count) in [("loop", routine.has_loop(blocks).into()), ("calls to", callers), ("calls from", callees)] {
        for place in 0..count as u64 {
            scan.at(routine.address.saturating_add(place));
            scan.add(Fact::characteristic(name));
        }
    }
    scan.at(routine.address);
}

pub(super) fn end_block(scan: &mut Scan, block: &Block) {
    scan.at(block.addresses.start);
    if block.goes_on && block.target == Some(block.addresses.start) {
        scan.add(Fact::characteristic("tight loop"));
    }
    scan.end_block();
}

impl<'a> Program<'a> {
    fn add_functions(&self, scan: &mut Scan, indices: Range<usize>, support: Support) {
        let Self { remains, source, .. } = *self;
        let (routines, functions) = (&remains.routines[indices.clone()], &self.features.functions[indices]);
        let mnemonics = if source == Source::X86 { x86::Mnemonics::for_scan(scan) } else { x86::Mnemonics::default() };
        let mut progress = Stage::rules(support.report).of(functions.iter().map(|it| u64::from(it.size)).sum());
        let mut sweep = (source == Source::OtherMachine).then(|| Sweep::new(self.memory)).flatten();
        for (routine, function) in routines.iter().zip(functions) {
            let runtime = function.origin.library.clone();
            scan.begin(Unit { name: function.title(), address: Some(routine.address), runtime });
            let (blocks, references) = (routine.blocks(), routine.references().collect_vec());
            let body = Body { routine, blocks: &blocks, references: &references };
            match &mut sweep {
                Some(sweep) => self.add_function(scan, body, sweep),
                None => x86::add_function(scan, self, body, &mnemonics),
            }
            for (address, name) in routine.fragments.iter().flat_map(|it| remains.source_calls.inlined(it.clone())) {
                scan.at(address);
                scan.add(Fact::api(name));
                scan.end_step();
                scan.end_block();
            }
            add_shape(scan, routine, &blocks, self.callers.get(&routine.address).copied().unwrap_or(0));
            if let Some(name) = &function.name {
                scan.add(Fact::Name(Field::FunctionName, name));
                scan.add_to_file(Fact::Name(Field::FunctionName, name), || function.origin.library.is_some());
            }
            scan.end_unit();
            progress.advance(function.size.into());
        }
    }

    fn add_file(&self, scan: &mut Scan) {
        let (image, libraries) = (self.memory.image, self.features.libraries());
        file::add_tables(scan, image);
        if self.remains.has_literals {
            for literal in &self.remains.strings.mapped {
                file::add_string(scan, &literal.text, &libraries, || Some(literal.place.start));
            }
        } else {
            file::add_strings(scan, image, &libraries);
        }
        for (text, address) in self.remains.secrets.strings() {
            file::add_string(scan, text, &libraries, || Some(address));
        }
    }

    pub fn bytes(&self, addresses: &Range<u64>) -> &'a [u8] {
        clipped(self.memory.at(addresses.start), 0, addresses.end.saturating_sub(addresses.start))
    }

    /// Adds the calls that an instruction makes and the data that it refers to, and ends it.
    pub fn end_instruction(&self, scan: &mut Scan, body: &mut Body, at: u64) {
        let mut is_system_call = false;
        for reference in body.advance_to(at) {
            match reference.to {
                Referent::Data(address) => self.add_data(scan, address),
                Referent::SystemCall(call) => {
                    scan.add(Fact::api(call.name()));
                    is_system_call = true;
                }
                Referent::Callee(address) if address == body.routine.address => {
                    scan.add(Fact::characteristic("recursive call"))
                }
                Referent::Callee(address) if !self.callees.contains_key(&address) => {}
                Referent::Callee(_) if self.remains.source_calls.is_foreign(at) => {}
                Referent::Callee(address) => self.add_call(scan, address),
            }
        }
        for secret in self.remains.secrets.at(at) {
            scan.add(match secret {
                Secret::String(text) => Fact::String(text),
                Secret::Api(name) => Fact::api(name),
            });
        }
        scan.end_step();
        // The number of the next system call must not pass for an argument of this one.
        if is_system_call {
            scan.end_block();
        }
    }

    fn add_call(&self, scan: &mut Scan, callee: u64) {
        self.callees.get(&callee).into_iter().flatten().for_each(|name| scan.add(Fact::api(name)));
    }

    /// Adds the string or the bytes at an address, and at those that it points to.
    fn add_data(&self, scan: &mut Scan, address: u64) {
        let chain = std::iter::successors(Some(address), |&address| self.memory.pointer(address, 0));
        for address in chain.take(MOST_POINTERS + 1) {
            let bytes = self.memory.at(address);
            // Nothing ends a string of Go or Rust, so only the cuts made earlier tell it from the next.
            let literal = self.remains.has_literals.then(|| self.remains.strings.at(address)).flatten();
            match literal
                .map(|it| it.from(address).to_owned())
                .or_else(|| ended_text(clipped(bytes, 0, LONGEST_STRING)))
            {
                Some(text) => return scan.add(Fact::String(&text)),
                None => scan.add(Fact::Bytes(bytes)),
            }
        }
    }

    /// Adds a function for any processor, by what its decoder notes for every instruction.
    fn add_function(&self, scan: &mut Scan, mut body: Body, sweep: &mut Sweep) {
        let mut code = sweep.instructions(body.routine).into_iter().peekable();
        for block in body.blocks {
            while let Some(instruction) = code.next_if(|instruction| instruction.address < block.addresses.end) {
                scan.at(instruction.address);
                scan.add(Fact::Name(Field::Mnemonic, sweep.decoder.mnemonics.name(instruction.mnemonic)));
                self.add_operands(scan, &instruction);
                self.end_instruction(scan, &mut body, instruction.address);
            }
            end_block(scan, block);
        }
    }

    fn add_operands(&self, scan: &mut Scan, instruction: &Instruction) {
        if let Some(number) = instruction.mention.number() {
            scan.add(Fact::Number(None, number));
        }
        let import = instruction.mention.address().filter(|slot| self.memory.image.slots.contains_key(slot));
        match (instruction.flow, import) {
            // Two calls may share their last instructions, so that only the loads tell them apart.
            (Flow::Next, Some(slot)) => self.add_call(scan, slot),
            (Flow::Call, None) if instruction.target.is_none() => scan.add(Fact::characteristic("indirect call")),
            _ => {}
        }
    }
}

fn in_rules_notation(name: &str) -> String {
    if name.contains("::") { rust::api_name(name) } else { go::api_name(name) }
}

/// The text that the bytes start with, in ASCII or UTF-16, if a zero ends it.
fn ended_text(bytes: &[u8]) -> Option<String> {
    let is_text = |byte: u8| matches!(byte, b' '..=b'~' | b'\t' | b'\n' | b'\r');
    [1, 2].into_iter().find_map(|width| {
        let length = bytes
            .chunks_exact(width)
            .take_while(|unit| is_text(unit[0]) && unit[1..].iter().all(|&it| it == 0))
            .count();
        let is_ended = bytes.get(length * width).is_none_or(|&byte| byte == 0);
        (length >= file::SHORTEST && is_ended)
            .then(|| bytes.iter().step_by(width).take(length).map(|&it| char::from(it)).collect())
    })
}
