//! The facts of machine code, function by function.

use itertools::Itertools;

use rustc_hash::{FxBuildHasher, FxHashMap};
use stemma_evidence::{
    Features, Function, Observed,
    behaviour::{Fact, Field, RuleSet, Scan, Source, Unit},
    platform::System,
    vocabulary::value_of,
};

use super::{body::Body, file, syscalls, x86};
use crate::{
    image::{Image, Processor, clipped, memory::Memory},
    native::{
        Remains,
        code::{Block, Flow, Instruction, Mention, Mnemonics},
        machine,
    },
};

/// A reference is followed through this many pointers.
const MOST_POINTERS: usize = 3;
/// Only this much of a string in code is read.
const LONGEST_STRING: u64 = 2048;

/// A program, as its instructions refer to it.
pub(super) struct Program<'a> {
    pub memory: Memory<'a>,
    remains: &'a Remains,
    functions: &'a [Function],
    /// How each import is spelt, by its name in lower case.
    imports: FxHashMap<String, String>,
    /// The API that a call to each address is, if any.
    callees: FxHashMap<u64, Option<String>>,
    mnemonics: Mnemonics,
    pub is_linux: bool,
}

pub fn observe(image: &Image, remains: &Remains, features: &Features, rules: &RuleSet) -> Observed {
    let is_x86 = matches!(image.processor, Processor::X86 | Processor::X86_64);
    let target = file::target(image);
    let decoded = if is_x86 { Source::X86 } else { Source::OtherMachine };
    let mut scan = Scan::new(rules, if remains.routines.is_empty() { Source::Undecoded } else { decoded }, target);
    let mut program = Program {
        memory: Memory::of(image),
        remains,
        functions: &features.functions,
        imports: image.imports.names.iter().map(|name| (name.to_lowercase(), file::api_name(name))).collect(),
        callees: FxHashMap::default(),
        mnemonics: Mnemonics::default(),
        is_linux: image.system == System::Linux,
    };
    if is_x86 && program.is_linux && image.slots.is_empty() {
        let wrappers = remains.routines.iter().zip(&features.functions).filter(|(_, function)| function.name.is_none());
        let wrappers = wrappers.filter_map(|(routine, _)| {
            Some((routine.address, Some(syscalls::wrapped(&program.memory, routine)?.to_owned())))
        });
        program.callees = wrappers.collect();
    }

    let libraries = features.libraries();
    let callers = remains.routines.iter().flat_map(|routine| &routine.targets).counts_with_hasher(FxBuildHasher);

    let taken = remains.routines.iter().flat_map(|routine| &routine.taken);
    let pointed = taken
        .chain(program.memory.pointers.iter().map(|(_, to)| to))
        .map(|&it| image.code_address(it))
        .sorted_unstable()
        .dedup()
        .collect_vec();
    for (routine, function) in remains.routines.iter().zip(&features.functions) {
        let runtime = function.origin.library.as_deref();
        for body in &Body::all(routine, &pointed, &program.memory) {
            let is_first = body.address == routine.address;
            let name = function.name.as_ref().filter(|_| is_first);
            let title = name.cloned().unwrap_or_else(|| format!("sub_{:x}", body.address));
            scan.begin(Unit { name: title, address: Some(body.address), runtime: runtime.map(str::to_owned) });
            if is_x86 {
                x86::add_function(&mut scan, &mut program, body);
            } else {
                program.add_function(&mut scan, body);
            }
            for (address, name) in remains.source_calls.inlined(body.range()) {
                scan.at(address);
                scan.add(Fact::api(name));
                scan.end_step();
                scan.end_block();
            }
            let callees = routine.targets.iter().filter(|_| is_first).unique().count();
            add_shape(&mut scan, body, [callers.get(&body.address).copied().unwrap_or(0), callees]);
            if let Some(name) = name {
                scan.add(Fact::Name(Field::FunctionName, name));
                scan.add_to_file(Fact::Name(Field::FunctionName, name), || runtime.is_some());
            }
            scan.end_unit();
        }
    }

    file::add_tables(&mut scan, image);
    if remains.has_literals {
        remains
            .strings
            .mapped
            .iter()
            .for_each(|literal| file::add_string(&mut scan, &literal.text, &libraries, || Some(literal.place.start)));
    } else {
        file::add_strings(&mut scan, image, &libraries);
    }
    scan.finish(&[])
}

/// Adds what is true of a function as a whole, with how many call it and how many it calls.
fn add_shape(scan: &mut Scan, body: &Body, [callers, callees]: [usize; 2]) {
    // Each counts as a place of its own.
    for (name, count) in [("loop", body.has_loop().into()), ("calls to", callers), ("calls from", callees)] {
        for place in 0..count as u64 {
            scan.at(body.address.saturating_add(place));
            scan.add(Fact::characteristic(name));
        }
    }
    scan.at(body.address);
}

pub(super) fn end_block(scan: &mut Scan, block: &Block) {
    scan.at(block.addresses.start);
    if block.goes_on && block.target == Some(block.addresses.start) {
        scan.add(Fact::characteristic("tight loop"));
    }
    scan.end_block();
}

impl<'a> Program<'a> {
    pub fn bytes(&self, addresses: &std::ops::Range<u64>) -> &'a [u8] {
        clipped(self.memory.at(addresses.start), 0, addresses.end.saturating_sub(addresses.start))
    }

    /// The import whose address lies in a slot.
    pub fn import(&self, slot: u64) -> Option<&str> {
        let name = value_of(self.memory.image.slots.get(&slot)?);
        Some(self.imports.get(name).map_or(name, String::as_str))
    }

    /// The import, or the function with a name, that a call to an address reaches.
    pub fn callee(&mut self, target: u64) -> Option<&str> {
        let callee = self.callees.entry(target).or_insert_with(|| {
            let import = machine::import_at(&self.memory, target, &mut self.mnemonics).map(|it| value_of(it));
            import.map(|name| self.imports.get(name).map_or(name, String::as_str).to_owned()).or_else(|| {
                let index = self.functions.binary_search_by_key(&target, |function| function.address).ok()?;
                self.functions[index].name.as_deref().map(in_rules_notation)
            })
        });
        callee.as_deref()
    }

    /// Adds the string or the bytes at an address, and at those that it points to.
    pub fn add_data(&self, scan: &mut Scan, address: u64) {
        let chain = std::iter::successors(Some(address), |&address| self.memory.pointer(address, 0));
        for address in chain.take(MOST_POINTERS + 1) {
            let bytes = self.memory.at(address);
            // Nothing ends a string of Go or Rust, so only the cuts made earlier tell it from the next.
            let literal = self.remains.strings.at(address).filter(|_| self.remains.has_literals);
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
    fn add_function(&mut self, scan: &mut Scan, body: &Body) {
        // An address is made in several instructions, which may lie in different blocks.
        let mut code = Vec::new();
        machine::decode(&self.memory, self.bytes(&body.range()), body.address, &mut self.mnemonics, &mut code);
        let mut code = code.iter().peekable();
        for block in &body.blocks {
            while let Some(instruction) = code.next_if(|instruction| instruction.address < block.addresses.end) {
                self.add_instruction(scan, instruction, body.address);
            }
            end_block(scan, block);
        }
    }

    fn add_instruction(&mut self, scan: &mut Scan, instruction: &Instruction, function: u64) {
        scan.at(instruction.address);
        scan.add(Fact::Name(Field::Mnemonic, self.mnemonics.name(instruction.mnemonic)));
        match instruction.mention {
            Mention::Address(address) | Mention::Access(address) => match self.import(address) {
                Some(name) => scan.add(Fact::api(name)),
                None => self.add_data(scan, address),
            },
            Mention::Argument(value) | Mention::Constant(value) => scan.add(Fact::Number(None, value)),
            Mention::Nothing => {}
        }
        match (instruction.flow, instruction.target) {
            (Flow::Call, None) => scan.add(Fact::characteristic("indirect call")),
            (Flow::Call, Some(target)) if target == function => scan.add(Fact::characteristic("recursive call")),
            (Flow::Call | Flow::Leave, Some(target)) if target != function => {
                self.callee(target).into_iter().for_each(|name| scan.add(Fact::api(name)));
            }
            _ => {}
        }
        scan.end_step();
    }
}

/// Go's `net/http.(*Client).Do` becomes `net/http.Client::Do`, since a rule takes what precedes a dot for a library.
fn in_rules_notation(name: &str) -> String {
    match name.rsplit_once('.').filter(|_| !name.contains("::")) {
        Some((owner, function)) => format!("{}::{function}", owner.replace(['(', '*', ')'], "")),
        None => name.to_owned(),
    }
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
