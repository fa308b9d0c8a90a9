//! One function or one section of a program, as lines to read.

use std::hash::{BuildHasher, Hash};

use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use stemma_evidence::{Features, Function, platform::Architecture, vocabulary::value_of};

pub use crate::script::listing as script;
use crate::{
    Error, Support,
    bytecode::{Module, Operand, Operation, Runtime},
    executable::{Magic, Opened, magic, open, open_raw},
    image::{Image, memory::Memory},
    managed,
    native::{
        self, Remains,
        code::{Instruction, Reference, Referent, Routine, referents_at},
        hidden::Secret,
        sweep::Sweep,
    },
    package, python,
};

/// No more lines of a function are listed, nor rows of a section.
pub const MOST_LINES: usize = 5000;
/// How many bytes a row of a section has.
const ROW: usize = 8;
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

pub(crate) fn fingerprint(value: &impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// The instructions of the function at an address.
pub fn function(bytes: &[u8], address: u64) -> Result<Vec<Line>, Error> {
    match magic(bytes) {
        Some(Magic::Class) => Ok(package::loose(bytes, false).listing(address)),
        Some(Magic::Dex) => Ok(package::loose(bytes, true).listing(address)),
        Some(Magic::Pyc) => python::listing(&[(python::MAIN, bytes)], address),
        _ => open(bytes, |Opened { image, assembly, .. }| match assembly {
            Some(assembly) => method(&[assembly], Runtime::Clr, address),
            None => machine_code(image, address),
        }),
    }
}

/// The same for code that [`crate::read_raw`] has read.
pub fn raw_function(bytes: &[u8], architecture: Architecture, address: u64) -> Result<Vec<Line>, Error> {
    Ok(machine_code(open_raw(bytes, architecture)?.image, address))
}

fn machine_code(mut image: Image, address: u64) -> Vec<Line> {
    let mut features = Features::default();
    let remains = native::describe(&mut image, &mut features, Support::NONE);
    Program { memory: Memory::of(&image), functions: &features.functions, remains }.lines(address)
}

pub(crate) fn method(modules: &[Module], runtime: Runtime, address: u64) -> Vec<Line> {
    let line = |operation: &Operation| {
        let operand = match &operation.operand {
            Operand::None => String::new(),
            Operand::Number(value) => value.to_string(),
            Operand::Text(text) => format!("\"{text}\""),
            Operand::Method(name) | Operand::Read(name) | Operand::Written(name) | Operand::Type(name) => {
                name.to_string()
            }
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
    remains: Remains,
}

impl Program<'_> {
    fn lines(&self, address: u64) -> Vec<Line> {
        let routine = self.remains.routines.iter().find(|routine| routine.address == address);
        let (Some(routine), Some(mut sweep)) = (routine, Sweep::new(&self.memory)) else { return Vec::new() };
        let (code, references) = (sweep.instructions(routine), routine.references().collect_vec());
        let line = |instruction: &Instruction| {
            let (address, text) = sweep.decoder.spell(instruction);
            let comment = self
                .secret(instruction.address)
                .or_else(|| self.comment(&references, instruction.address))
                .unwrap_or_default();
            let operands = fingerprint(&(instruction.constants, instruction.operands, &comment));
            Line {
                address,
                text,
                comment,
                kind: fingerprint(&sweep.decoder.mnemonics.name(instruction.mnemonic)),
                operands,
            }
        };
        code.iter().take(MOST_LINES).map(line).sorted_by_key(|line| line.address).collect()
    }

    fn secret(&self, at: u64) -> Option<String> {
        let mut words = self.remains.secrets.at(at).map(|secret| match secret {
            Secret::String(text) => format!("decoded {text:?}"),
            Secret::Api(name) => format!("{name}, by its hash"),
        });
        Some(words.join("; ")).filter(|words| !words.is_empty())
    }

    fn comment(&self, references: &[Reference], at: u64) -> Option<String> {
        referents_at(references, at).find_map(|referent| match referent {
            Referent::Data(address) => self
                .import(address)
                .or_else(|| self.text(address))
                .or_else(|| self.text(self.memory.pointer(address, 0)?)),
            Referent::Callee(address) => self.import(address).or_else(|| {
                let index = Routine::position(&self.remains.routines, address)?;
                let wrapped = || Some(format!("system call {}", self.remains.routines[index].wraps?.name()));
                self.functions[index].name.clone().or_else(wrapped)
            }),
            Referent::SystemCall(call) => Some(format!("system call {}", call.name())),
        })
    }

    fn text(&self, address: u64) -> Option<String> {
        Some(format!("\"{}\"", self.remains.strings.at(address)?.from(address)))
    }

    fn import(&self, slot: u64) -> Option<String> {
        let (image, name) = (self.memory.image, value_of(self.memory.image.slots.get(&slot)?));
        Some(
            image
                .imports
                .names
                .iter()
                .find(|spelt| spelt.eq_ignore_ascii_case(name))
                .map_or(name, |spelt| spelt)
                .to_owned(),
        )
    }
}

/// The rows in which a section of two files differs, place by place. Each names the function that refers to it.
pub fn differing_rows([parent, child]: [&[u8]; 2], name: &str) -> Result<[Vec<Line>; 2], Error> {
    open(parent, |parent| open(child, |child| differences(parent.image, child.image, name)))?
}

/// The same for two files of raw code.
pub fn raw_differing_rows(
    [parent, child]: [&[u8]; 2],
    architecture: Architecture,
    name: &str,
) -> Result<[Vec<Line>; 2], Error> {
    Ok(differences(open_raw(parent, architecture)?.image, open_raw(child, architecture)?.image, name))
}

fn differences(parent: Image, child: Image, name: &str) -> [Vec<Line>; 2] {
    let pairs = part(&parent, name).1.chunks(ROW).zip_longest(part(&child, name).1.chunks(ROW));
    let places = pairs.positions(|pair| pair.both().is_none_or(|(one, other)| one != other));
    let places = places.take(MOST_LINES).map(|row| row * ROW).collect_vec();
    [rows(parent, name, &places), rows(child, name, &places)]
}

/// The address and the bytes of a file's section or overlay. They are empty if it has none of that name.
pub fn part_bytes(file: &[u8], name: &str) -> Result<(u64, Vec<u8>), Error> {
    open(file, |opened| {
        let (address, bytes) = part(&opened.image, name);
        (address, bytes.to_vec())
    })
}

fn part<'a>(image: &Image<'a>, name: &str) -> (u64, &'a [u8]) {
    image.regions.iter().find(|region| region.name == name).map_or((0, &[]), |region| (region.address, region.bytes))
}

fn rows(mut image: Image, name: &str, offsets: &[usize]) -> Vec<Line> {
    let ((start, bytes), mut features) = (part(&image, name), Features::default());
    let routines =
        if image.managed { Vec::new() } else { native::describe(&mut image, &mut features, Support::NONE).routines };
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
