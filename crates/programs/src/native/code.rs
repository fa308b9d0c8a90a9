//! Instructions of any machine to basic blocks, functions and control flow.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use stemma_evidence::{Features, Function, View, vocabulary::Kind};
use xxhash_rust::xxh3::xxh3_64;

pub use super::routine::{Block, Referent, Routine};
use super::{machine::operation::Sign, syscalls::SystemCall};
pub use crate::bytecode::Flow;

/// A function starts with no more bytes of `nop` than this.
pub const MOST_NOPS: u64 = 8;
/// Shorter blocks turn up in unrelated code.
const SHORTEST_LANDMARK: usize = 3;

/// The address or the number that an instruction names.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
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
    /// It makes this system call, itself or through a function that is given its number.
    SystemCall(SystemCall),
}

impl Mention {
    pub fn address(self) -> Option<u64> {
        match self {
            Self::Address(address) | Self::Access(address) => Some(address),
            _ => None,
        }
    }

    pub fn number(self) -> Option<u64> {
        match self {
            Self::Argument(number) | Self::Constant(number) => Some(number),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Instruction {
    pub address: u64,
    pub length: u8,
    pub target: Option<u64>,
    pub flow: Flow,
    /// An index into [`Mnemonics`].
    pub mnemonic: u16,
    /// A hash of its constants, without anything that depends on where code and data lie.
    pub constants: u32,
    /// A hash of its registers and offsets, likewise.
    pub operands: u32,
    pub mention: Mention,
    pub sign: Sign,
}

impl Instruction {
    /// The address after its last byte.
    pub fn end(&self) -> u64 {
        self.address.saturating_add(self.length.into())
    }
}

/// A number as a [`Mention`] holds it: a negative one is written alike for 32 and 64 bits.
pub fn narrowed(number: i64) -> u64 {
    i32::try_from(number).map_or(number as u64, |narrow| (narrow as u32).into())
}

/// The index of the instruction at an address. Padding is not in `code`, so an address within it means the next.
pub fn index_of(code: &[Instruction], address: u64) -> Option<usize> {
    let is_within = (code.first()?.address..=code.last()?.address).contains(&address);
    is_within.then(|| code.partition_point(|instruction| instruction.address < address))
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

/// A function, or a fragment of one.
#[derive(Clone)]
pub struct Fragment {
    /// The indices of its instructions.
    pub instructions: Range<usize>,
    /// The address of its function.
    pub function: u64,
}

impl Fragment {
    /// Makes one of those that are of one function and lie together.
    pub fn joined<'a>(all: impl IntoIterator<Item = &'a Self>) -> impl Iterator<Item = Self> {
        all.into_iter().cloned().coalesce(|last, next| {
            if last.function == next.function && last.instructions.end == next.instructions.start {
                Ok(Self { instructions: last.instructions.start..next.instructions.end, ..last })
            } else {
                Err((last, next))
            }
        })
    }
}

/// The code of one program, as far as it has been decoded.
#[derive(Default)]
pub struct Code {
    pub routines: Vec<Routine>,
    pairs: FxHashSet<(u16, u16)>,
    blocks: FxHashSet<u64>,
    exact_blocks: FxHashSet<u64>,
    /// For each possible landmark, the hash of the function that has it, unless several do.
    landmarks: FxHashMap<u32, Option<u64>>,
}

impl Code {
    /// Adds the functions that some instructions, in order of address, are cut into.
    pub fn add(&mut self, code: &[Instruction], fragments: &[Fragment], mnemonics: &Mnemonics) {
        let mut opens_block = vec![false; code.len() + 1];
        for (index, instruction) in code.iter().enumerate() {
            if let Some(next) = code.get(index + 1).filter(|_| instruction.flow != Flow::Leave) {
                self.pairs.insert((instruction.mnemonic, next.mnemonic));
            }
            opens_block[index + 1] |= matches!(instruction.flow, Flow::Branch | Flow::Leave);
            if let Some(target) = instruction.target.and_then(|target| index_of(code, target)) {
                self.pairs.insert((instruction.mnemonic, code[target].mnemonic));
                opens_block[target] = true;
            }
        }
        for (address, fragments) in
            &fragments.iter().sorted_by_key(|fragment| fragment.function).chunk_by(|fragment| fragment.function)
        {
            let fragments = fragments.collect_vec();
            let joined = Fragment::joined(fragments.iter().copied());
            let mut routine = Routine::at(address, joined.map(|fragment| &code[fragment.instructions]));
            for fragment in fragments.into_iter().map(|fragment| fragment.instructions.clone()) {
                let leaders = fragment.clone().filter(|&index| index == fragment.start || opens_block[index]);
                for (from, to) in leaders.chain([fragment.end]).tuple_windows() {
                    self.add_block(&mut routine, &code[from..to], mnemonics);
                }
            }
            for &landmark in &routine.landmarks {
                let owner = self.landmarks.entry(landmark).or_insert(Some(routine.hash));
                *owner = owner.filter(|owner| *owner == routine.hash);
            }
            self.routines.push(routine);
        }
    }

    fn add_block(&mut self, routine: &mut Routine, block: &[Instruction], mnemonics: &Mnemonics) {
        let (mut shape, mut constants, mut operands) = (0, 0, 0);
        for instruction in block {
            shape = mix(shape, mnemonics.names[usize::from(instruction.mnemonic)].1);
            constants = mix(constants, instruction.constants.into());
            operands = mix(operands, instruction.operands.into());
        }
        self.blocks.insert(shape);
        self.exact_blocks.insert(mix(mix(shape, constants), operands));
        if block.len() >= SHORTEST_LANDMARK {
            routine.landmarks.push(mix(shape, constants) as u32);
        }
        routine.hash = mix(routine.hash, shape);
        routine.add_block(block);
    }

    /// Adds the views of the code, and a function for each routine, without its name and what it uses. The routines must be
    /// in order of address.
    pub fn describe(&self, features: &mut Features, mnemonics: &Mnemonics) {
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

        let name = |index: u16| mnemonics.name(index);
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
