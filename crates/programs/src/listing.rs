//! One function or one section of a program, as lines to read.

use std::hash::{BuildHasher, Hash};

use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use stemma_evidence::{Features, Function, vocabulary::value_of};

pub use crate::script::listing as script;
use crate::{
    Error,
    bytecode::{Module, Operand, Operation, Runtime},
    executable::{Magic, Opened, magic, open},
    image::{Image, clipped, memory::Memory},
    managed,
    native::{
        self,
        code::{Instruction, Mention, Mnemonics},
        machine,
        strings::Strings,
    },
    package,
};

/// No more lines of a function are listed, nor rows of a section.
pub const MOST_LINES: usize = 5000;
/// How many bytes a row of a section has.
const ROW: usize = 8;
/// No instruction is longer, on any processor.
const LONGEST_INSTRUCTION: u64 = 15;
/// A changed value belongs to an object that starts no further before it.
const OBJECT_REACH: u64 = 256;

/// An instruction, a line of a script, or a row of bytes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// Its address, or its offset.
    pub address: u64,
    /// What it says.
    pub text: String,
    /// The API, the function or the string that it refers to.
    pub comment: String,
    /// A hash of its operation, by which lines are aligned.
    #[serde(skip)]
    pub kind: u64,
    /// A hash of all else in it but addresses.
    #[serde(skip)]
    pub operands: u64,
}

impl Line {
    /// Its text and its comment, as an assembler writes them.
    pub fn with_comment(&self) -> String {
        if self.comment.is_empty() { self.text.clone() } else { format!("{}  ; {}", self.text, self.comment) }
    }
}

fn fingerprint(value: &impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// The instructions of the function at an address.
pub fn function(bytes: &[u8], address: u64) -> Result<Vec<Line>, Error> {
    match magic(bytes) {
        Some(Magic::Class) => Ok(package::loose(bytes, false).listing(address)),
        Some(Magic::Dex) => Ok(package::loose(bytes, true).listing(address)),
        _ => open(bytes, |Opened { mut image, assembly, .. }| match assembly {
            Some(assembly) => method(&[assembly], Runtime::Clr, address),
            None => {
                let mut features = Features::default();
                let strings = native::describe(&mut image, &mut features).strings;
                Program { memory: Memory::of(&image), functions: &features.functions, strings }.lines(address)
            }
        }),
    }
}

pub(crate) fn method(modules: &[Module], runtime: Runtime, address: u64) -> Vec<Line> {
    let line = |operation: &Operation| {
        let operand = match &operation.operand {
            Operand::None => String::new(),
            Operand::Number(value) => value.to_string(),
            Operand::Text(text) => format!("\"{text}\""),
            Operand::Method(name) => name.to_string(),
        };
        let target = operation.target.map(|offset| format!("{offset:#x}")).unwrap_or_default();
        Line {
            address: operation.offset.into(),
            text: format!("{} {operand}{target}", runtime.mnemonic(operation.opcode)).trim_end().to_owned(),
            comment: String::new(),
            kind: operation.opcode.into(),
            operands: fingerprint(&operand),
        }
    };
    managed::placed(modules).get(&address).into_iter().flat_map(|(_, method)| &method.code).map(line).collect()
}

struct Program<'a> {
    memory: Memory<'a>,
    functions: &'a [Function],
    strings: Strings,
}

impl Program<'_> {
    fn lines(&self, address: u64) -> Vec<Line> {
        let image = self.memory.image;
        let fragments = image.fragments.iter().filter(|(_, owner)| **owner == address).map(|(start, _)| *start);
        let (mut code, mut mnemonics) = (Vec::new(), Mnemonics::default());
        for start in fragments.chain([address]).sorted().dedup() {
            let next = self.functions.get(self.functions.partition_point(|function| function.address <= start));
            let known = image.functions.range(start.saturating_add(1)..).next().copied();
            let end = next.map(|function| function.address).into_iter().chain(known).min().unwrap_or(u64::MAX);
            let bytes = clipped(self.memory.at(start), 0, (end - start).min(LONGEST_INSTRUCTION * MOST_LINES as u64));
            machine::decode(&self.memory, bytes, start, &mut mnemonics, &mut code);
        }
        let line = |instruction: &Instruction| {
            let name = mnemonics.name(instruction.mnemonic).to_owned();
            let (address, text) = machine::spell(&self.memory, instruction, &name);
            let comment = self.comment(instruction, &mut mnemonics);
            let operands = fingerprint(&(instruction.constants, instruction.operands, &comment));
            Line { address, text, comment, kind: fingerprint(&name), operands }
        };
        code.iter().map(line).sorted_by_key(|line| line.address).collect()
    }

    fn comment(&self, instruction: &Instruction, mnemonics: &mut Mnemonics) -> String {
        let text = |address: u64| Some(format!("\"{}\"", self.strings.at(address)?.from(address)));
        let import = |attribute: &String| {
            let mut names = self.memory.image.imports.names.iter();
            names
                .find(|name| name.eq_ignore_ascii_case(value_of(attribute)))
                .map_or(value_of(attribute), |name| name)
                .to_owned()
        };
        let mentioned = match instruction.mention {
            Mention::Address(address) => text(address),
            Mention::Access(slot) => self
                .memory
                .image
                .slots
                .get(&slot)
                .map(import)
                .or_else(|| text(self.memory.pointer(slot, 0).unwrap_or(slot))),
            _ => None,
        };
        let called = instruction.target.and_then(|target| {
            let index = self.functions.binary_search_by_key(&target, |function| function.address).ok();
            let name = index.and_then(|index| self.functions[index].name.clone());
            name.or_else(|| machine::import_at(&self.memory, target, mnemonics).map(import))
        });
        mentioned.or(called).unwrap_or_default()
    }
}

/// The rows in which a section of two files differs, place by place. Each names the function that refers to it.
pub fn differing_rows([parent, child]: [&[u8]; 2], name: &str) -> Result<[Vec<Line>; 2], Error> {
    open(parent, |parent| {
        open(child, |child| {
            let [ours, theirs] = [&parent, &child].map(|opened| part(&opened.image, name).1);
            let pairs = ours.chunks(ROW).zip_longest(theirs.chunks(ROW));
            let places = pairs.positions(|pair| pair.both().is_none_or(|(one, other)| one != other));
            let places = places.take(MOST_LINES).map(|row| row * ROW).collect_vec();
            [rows(parent.image, name, &places), rows(child.image, name, &places)]
        })
    })?
}

/// The address and the bytes of a section or an overlay.
fn part<'a>(image: &Image<'a>, name: &str) -> (u64, &'a [u8]) {
    image.regions.iter().find(|region| region.name == name).map_or((0, &[]), |region| (region.address, region.bytes))
}

fn rows(mut image: Image, name: &str, offsets: &[usize]) -> Vec<Line> {
    let ((start, bytes), mut features) = (part(&image, name), Features::default());
    let routines = if image.managed { Vec::new() } else { native::describe(&mut image, &mut features).routines };
    let users = routines.iter().zip(&features.functions).flat_map(|(routine, function)| {
        routine.taken.iter().chain(&routine.accessed).map(move |&address| (address, function))
    });
    let users = users.sorted_by_key(|(address, _)| *address).collect_vec();
    let row = |&offset: &usize| {
        let (row, address) = (bytes.get(offset..)?.chunks(ROW).next()?, start.saturating_add(offset as u64));
        let before = users[..users.partition_point(|(at, _)| *at < address.saturating_add(ROW as u64))].last();
        let user = before.filter(|(at, _)| start > 0 && *at >= address.saturating_sub(OBJECT_REACH).max(start));
        let letters: String =
            row.iter().map(|&it| if it.is_ascii_graphic() || it == b' ' { it.into() } else { '.' }).collect();
        Some(Line {
            address,
            text: format!("{:02x}  {letters}", row.iter().format(" ")),
            comment: user.map(|(at, function)| format!("{} refers to {at:#x}", function.title())).unwrap_or_default(),
            kind: 0,
            operands: fingerprint(&row),
        })
    };
    offsets.iter().map_while(row).collect()
}
