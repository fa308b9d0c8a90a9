//! Instructions of any machine to basic blocks, functions and control flow.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use stemma_evidence::{Features, Function, View, vocabulary::Kind};
use xxhash_rust::xxh3::xxh3_64;

pub use crate::bytecode::Flow;

/// Shorter blocks turn up in unrelated code.
const SHORTEST_LANDMARK: usize = 3;
/// A function keeps no more constants than its first this many.
const MOST_CONSTANTS: usize = 64;
/// Code that sets up more strings or numbers than this before a call is filling a table.
const MOST_ARGUMENTS: usize = 4;

/// The address or the number that an instruction names.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mention {
    #[default]
    Nothing,
    /// It takes this address.
    Address(u64),
    /// It reads or writes at this address.
    Access(u64),
    /// It puts this number in a register or on the stack.
    Argument(u64),
    /// It computes or compares with this number.
    Constant(u64),
}

pub struct Instruction {
    pub address: u64,
    pub length: u8,
    pub target: Option<u64>,
    pub flow: Flow,
    /// Whether it looks like the first of a function.
    pub opens: bool,
    /// An index into [`Mnemonics`].
    pub mnemonic: u16,
    /// A hash of its constants, without anything that depends on where code and data lie.
    pub constants: u32,
    /// A hash of its registers and offsets, likewise.
    pub operands: u32,
    pub mention: Mention,
}

/// The names of the mnemonics met so far. Hashes are made from names, as decoders renumber them between releases.
#[derive(Default)]
pub struct Mnemonics {
    indices: FxHashMap<u32, u16>,
    names: Vec<(String, u64)>,
}

impl Mnemonics {
    pub fn index(&mut self, key: u32, name: impl FnOnce() -> String) -> u16 {
        *self.indices.entry(key).or_insert_with(|| {
            let name = name();
            let hash = xxh3_64(name.as_bytes());
            self.names.push((name, hash));
            (self.names.len() - 1) as u16
        })
    }

    pub fn name(&self, index: u16) -> &str {
        &self.names[usize::from(index)].0
    }

    /// The same where the name is all that there is.
    pub fn named(&mut self, name: &str) -> u16 {
        self.index(xxh3_64(name.as_bytes()) as u32, || name.to_owned())
    }
}

/// Folds a value into a hash.
pub fn mix(hash: u64, value: u64) -> u64 {
    let product = (hash.rotate_left(23) ^ value).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ (product >> 32)
}

/// A basic block of machine code.
pub struct Block {
    pub addresses: Range<u64>,
    /// Where its last instruction may jump to.
    pub target: Option<u64>,
    /// Whether the next block may follow it.
    pub goes_on: bool,
}

/// A function whose addresses have not been followed yet.
#[derive(Default)]
pub struct Routine {
    pub address: u64,
    /// In order of address within each fragment.
    pub blocks: Vec<Block>,
    size: u32,
    hash: u64,
    landmarks: Vec<u32>,
    constants: Vec<u64>,
    /// Where it calls or jumps to.
    pub targets: Vec<u64>,
    /// The addresses that it takes.
    pub taken: Vec<u64>,
    /// The addresses that it reads or writes at.
    pub accessed: Vec<u64>,
    /// For each call that has both, the addresses and the numbers that are set up for it.
    pub calls: Vec<[Vec<u64>; 2]>,
    /// Addresses that it takes, each with a number that may be the length of a string there.
    pub lengths: Vec<(u64, u64)>,
}

/// The code of one program, as far as it has been decoded.
#[derive(Default)]
pub struct Code {
    pub mnemonics: Mnemonics,
    pub routines: Vec<Routine>,
    pairs: FxHashSet<(u16, u16)>,
    blocks: FxHashSet<u64>,
    exact_blocks: FxHashSet<u64>,
    /// For each possible landmark, the hash of the function that has it, unless several do.
    landmarks: FxHashMap<u32, Option<u64>>,
}

impl Code {
    /// Adds instructions in order of address. Functions start at `known` and wherever a call leads, but one that is a
    /// key of `fragments` belongs to the function at its value.
    pub fn add(&mut self, code: &[Instruction], known: &[u64], fragments: &FxHashMap<u64, u64>) {
        let (Some(first), Some(last)) = (code.first(), code.last()) else { return };
        // Padding is not in `code`, so an address within it means the next real instruction.
        let find = |address: u64| {
            let within = (first.address..=last.address).contains(&address);
            within.then(|| code.partition_point(|instruction| instruction.address < address))
        };
        let mut opens_function = code.iter().map(|instruction| instruction.opens).collect_vec();
        let mut opens_block = vec![false; code.len() + 1];
        known.iter().filter_map(|&address| find(address)).for_each(|index| opens_function[index] = true);
        for (index, instruction) in code.iter().enumerate() {
            if let Some(next) = code.get(index + 1).filter(|_| instruction.flow != Flow::Leave) {
                self.pairs.insert((instruction.mnemonic, next.mnemonic));
            }
            opens_block[index + 1] |= matches!(instruction.flow, Flow::Branch | Flow::Leave);
            if let Some(target) = instruction.target.and_then(find) {
                self.pairs.insert((instruction.mnemonic, code[target].mnemonic));
                opens_block[target] = true;
                opens_function[target] |= instruction.flow == Flow::Call;
            }
        }
        let owners: FxHashMap<usize, usize> =
            known.iter().filter_map(|&start| find(start).zip(find(*fragments.get(&start)?))).collect();
        let starts = (0..code.len()).filter(|&index| index == 0 || opens_function[index]);
        let pieces = starts.chain([code.len()]).tuple_windows();
        let pieces = pieces.map(|(start, end)| (owners.get(&start).copied().unwrap_or(start), start, end));
        for (owner, pieces) in &pieces.sorted_unstable().chunk_by(|piece| piece.0) {
            let blocks = pieces.flat_map(|(_, start, end)| {
                let opens_block = &opens_block;
                let leaders = (start..end).filter(move |&index| index == start || opens_block[index]);
                leaders.chain([end]).tuple_windows().map(|(from, to)| &code[from..to])
            });
            self.add_function(blocks, code[owner].address);
        }
    }

    fn add_function<'a>(&mut self, blocks: impl Iterator<Item = &'a [Instruction]>, address: u64) {
        let mut routine = Routine { address, ..Routine::default() };
        for block in blocks {
            let (mut shape, mut constants, mut operands) = (0, 0, 0);
            for instruction in block {
                shape = mix(shape, self.mnemonics.names[usize::from(instruction.mnemonic)].1);
                constants = mix(constants, instruction.constants.into());
                operands = mix(operands, instruction.operands.into());
            }
            self.blocks.insert(shape);
            self.exact_blocks.insert(mix(mix(shape, constants), operands));
            if block.len() >= SHORTEST_LANDMARK {
                routine.landmarks.push(mix(shape, constants) as u32);
            }
            routine.blocks.extend(block.first().zip(block.last()).map(|(first, last)| Block {
                addresses: first.address..last.address.saturating_add(last.length.into()),
                target: last.target.filter(|_| last.flow != Flow::Call),
                goes_on: last.flow != Flow::Leave,
            }));
            routine.hash = mix(routine.hash, shape);
            block.split_inclusive(|instruction| instruction.flow == Flow::Call).for_each(|call| routine.note(call));
        }
        for &landmark in &routine.landmarks {
            let owner = self.landmarks.entry(landmark).or_insert(Some(routine.hash));
            *owner = owner.filter(|owner| *owner == routine.hash);
        }
        self.routines.push(routine);
    }

    /// Adds the views of the code, and a function for each routine, without its name and what it uses.
    pub fn describe(&mut self, features: &mut Features) {
        self.routines.sort_by_key(|routine| routine.address);
        self.routines.dedup_by_key(|routine| routine.address);
        if self.routines.is_empty() {
            return;
        }
        let first: FxHashMap<u64, u64> = self.routines.iter().rev().map(|it| (it.hash, it.address)).collect();
        let at: FxHashMap<u64, u64> = self.routines.iter().map(|it| (it.address, first[&it.hash])).collect();
        let function = |routine: &Routine| {
            let landmarks = routine.landmarks.iter().copied().filter(|mark| self.landmarks[mark].is_some());
            let callees = routine.targets.iter().filter_map(|target| at.get(target).copied());
            Function {
                attribute: Kind::Function.hashed(routine.hash),
                address: routine.address,
                size: routine.size,
                landmarks: landmarks.sorted_unstable().dedup().take(Function::LANDMARKS).collect(),
                callees: callees.sorted_unstable().dedup().collect(),
                constants: routine.constants.iter().copied().sorted_unstable().collect(),
                ..Function::default()
            }
        };
        features.functions = self.routines.iter().map(function).collect();

        let name = |index: u16| self.mnemonics.name(index);
        let pairs = self
            .pairs
            .iter()
            .map(|&(first, second)| format!("{}:{}>{}", Kind::Flow.prefix(), name(first), name(second)));
        // Numbers sort faster than their text.
        let blocks = self.blocks.iter().sorted_unstable().map(|&hash| Kind::Block.hashed(hash));
        let exact_blocks = self.exact_blocks.iter().sorted_unstable().map(|&hash| Kind::ExactBlock.hashed(hash));
        features.views.insert(View::ControlFlow, pairs.collect());
        features.views.insert(View::Blocks, blocks.chain(exact_blocks).collect());
        features.views.insert(View::Functions, first.keys().map(|&hash| Kind::Function.hashed(hash)).collect());
    }
}

impl Routine {
    /// Takes in the instructions of a block up to and including a call.
    fn note(&mut self, code: &[Instruction]) {
        self.lengths.extend(super::literals::possible_lengths(code));
        let (start, mut numbers) = (self.taken.len(), Vec::new());
        for instruction in code {
            self.size = self.size.saturating_add(instruction.length.into());
            let is_outward = |target: &u64| instruction.flow != Flow::Branch && *target != self.address;
            self.targets.extend(instruction.target.filter(is_outward));
            match instruction.mention {
                Mention::Address(address) => self.taken.push(address),
                Mention::Access(address) => self.accessed.push(address),
                Mention::Argument(value @ 2..) | Mention::Constant(value @ 2..) => {
                    if self.constants.len() < MOST_CONSTANTS && !self.constants.contains(&value) {
                        self.constants.push(value);
                    }
                    if instruction.mention == Mention::Argument(value) {
                        numbers.push(value);
                    }
                }
                _ => {}
            }
        }
        if [self.taken.len() - start, numbers.len()].iter().all(|count| (1..=MOST_ARGUMENTS).contains(count)) {
            self.calls.push([self.taken[start..].to_vec(), numbers]);
        }
    }
}
