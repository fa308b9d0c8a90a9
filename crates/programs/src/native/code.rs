//! Instructions of any machine to basic blocks, functions and control flow.

use std::ops::Range;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use stemma_evidence::{Features, Function, View, vocabulary::Kind};
use xxhash_rust::xxh3::xxh3_64;

pub use super::routine::{Block, Reference, Referent, Routine, referents_at};
use super::{machine::operation::Sign, positions::Positions, routine::Draft, syscalls::SystemCall};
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
#[derive(Clone, Default)]
pub struct Mnemonics {
    indices: FxHashMap<u32, u16>,
    names: Vec<(String, u64)>,
}

impl Mnemonics {
    #[inline]
    pub fn index(&mut self, key: u32, name: impl FnOnce() -> String) -> u16 {
        match self.indices.get(&key) {
            Some(&index) => index,
            None => self.add(key, name()),
        }
    }

    fn add(&mut self, key: u32, name: String) -> u16 {
        let (index, hash) = (self.names.len() as u16, xxh3_64(name.as_bytes()));
        self.names.push((name, hash));
        self.indices.insert(key, index);
        index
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

/// The hashes of a program's basic blocks.
#[derive(Default)]
pub struct BlockHashes {
    shapes: FxHashSet<u64>,
    exact: FxHashSet<u64>,
}

impl BlockHashes {
    /// Adds their view. As text they take several times the room, so a large program should drop its routines first.
    pub fn describe(self, features: &mut Features) {
        if !self.shapes.is_empty() {
            // Numbers sort faster than their text.
            let spelt = |hashes: FxHashSet<u64>, kind: Kind| {
                hashes.into_iter().sorted_unstable().map(move |it| kind.hashed(it))
            };
            let all = spelt(self.shapes, Kind::Block).chain(spelt(self.exact, Kind::ExactBlock));
            features.views.insert(View::Blocks, all.collect());
        }
    }
}

/// A possible landmark of the functions of one shape.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    landmark: u32,
    /// An index into [`Code::shapes`].
    shape: u32,
}

/// The code of one program, as far as it has been decoded.
#[derive(Default)]
pub struct Code {
    routines: Vec<Routine>,
    /// For each mnemonic, whether each other follows it somewhere.
    followers: Vec<Vec<bool>>,
    blocks: BlockHashes,
    /// The hashes of the functions.
    shapes: IndexSet<u64, FxBuildHasher>,
    claims: Vec<Claim>,
    draft: Draft,
}

impl Code {
    /// Adds the functions that some instructions, in order of address, are cut into, and gives them.
    pub fn add(&mut self, code: &[Instruction], fragments: &[Fragment], mnemonics: &Mnemonics) -> &mut [Routine] {
        let (positions, mut opens_block) = (Positions::of(code), vec![false; code.len() + 1]);
        self.followers.resize(mnemonics.names.len(), Vec::new());
        for (index, instruction) in code.iter().enumerate() {
            if let Some(next) = code.get(index + 1).filter(|_| instruction.flow != Flow::Leave) {
                self.add_pair(instruction, next);
            }
            opens_block[index + 1] |= matches!(instruction.flow, Flow::Branch | Flow::Leave);
            if let Some(target) = instruction.target.and_then(|target| positions.index_of(target)) {
                self.add_pair(instruction, &code[target]);
                opens_block[target] = true;
            }
        }
        let (first, sorted) = (self.routines.len(), fragments.iter().sorted_by_key(|it| it.function).collect_vec());
        for fragments in sorted.chunk_by(|one, next| one.function == next.function) {
            self.draft.begin(Fragment::joined(fragments.iter().copied()).map(|fragment| &code[fragment.instructions]));
            for fragment in fragments.iter().map(|fragment| fragment.instructions.clone()) {
                let leaders = fragment.clone().filter(|&index| index == fragment.start || opens_block[index]);
                for (from, to) in leaders.chain([fragment.end]).tuple_windows() {
                    self.add_block(&code[from..to], mnemonics);
                }
            }
            let routine = self.draft.finish(fragments[0].function);
            let shape = self.shapes.insert_full(routine.hash).0 as u32;
            self.claims.extend(routine.landmarks.iter().map(|&landmark| Claim { landmark, shape }));
            self.routines.push(routine);
        }
        &mut self.routines[first..]
    }

    fn add_pair(&mut self, first: &Instruction, second: &Instruction) {
        let (followers, second) = (&mut self.followers[usize::from(first.mnemonic)], usize::from(second.mnemonic));
        if followers.len() <= second {
            followers.resize(second + 1, false);
        }
        followers[second] = true;
    }

    fn add_block(&mut self, block: &[Instruction], mnemonics: &Mnemonics) {
        let (mut shape, mut constants, mut operands) = (0, 0, 0);
        for instruction in block {
            shape = mix(shape, mnemonics.names[usize::from(instruction.mnemonic)].1);
            constants = mix(constants, instruction.constants.into());
            operands = mix(operands, instruction.operands.into());
        }
        self.blocks.shapes.insert(shape);
        self.blocks.exact.insert(mix(mix(shape, constants), operands));
        if block.len() >= SHORTEST_LANDMARK {
            self.draft.landmarks.push(mix(shape, constants) as u32);
        }
        self.draft.hash = mix(self.draft.hash, shape);
        self.draft.add_block(block);
    }

    /// The routines in order of address, one at each.
    pub fn sorted_routines(&mut self) -> &mut [Routine] {
        if !self.routines.is_sorted_by_key(|routine| routine.address) {
            self.routines.sort_by_cached_key(|routine| routine.address);
        }
        self.routines.dedup_by_key(|routine| routine.address);
        &mut self.routines
    }

    /// Adds the views of control flow and of functions, and a function for each routine, without its name and what it uses.
    /// The routines must be in order of address.
    pub fn describe(self, features: &mut Features, mnemonics: &Mnemonics) -> (Vec<Routine>, BlockHashes) {
        let Self { mut routines, followers, blocks, claims, .. } = self;
        if routines.is_empty() {
            return (routines, blocks);
        }
        routines.shrink_to_fit();
        let shared = shared_landmarks(claims);
        let first: FxHashMap<u64, u64> = routines.iter().rev().map(|it| (it.hash, it.address)).collect();
        let at: FxHashMap<u64, u64> = routines.iter().map(|it| (it.address, first[&it.hash])).collect();
        let function = |routine: &mut Routine| {
            let possible = std::mem::take(&mut routine.landmarks);
            let landmarks = possible.iter().copied().filter(|mark| !shared.contains(mark));
            let callees = routine.targets.iter().filter_map(|target| at.get(target).copied());
            Function {
                attribute: Kind::Function.hashed(routine.hash),
                address: routine.address,
                size: routine.size,
                landmarks: landmarks.take(Function::LANDMARKS).collect(),
                callees: callees.sorted_unstable().dedup().collect(),
                constants: routine.constants.iter().copied().sorted_unstable().collect(),
                ..Function::default()
            }
        };
        features.functions = routines.iter_mut().map(function).collect();

        let name = |index: usize| mnemonics.name(index as u16);
        let pairs = followers.iter().enumerate().flat_map(|(first, followers)| {
            let followers = followers.iter().positions(|&follows| follows);
            followers.map(move |second| [Kind::Flow.prefix(), ":", name(first), ">", name(second)].concat())
        });
        features.views.insert(View::ControlFlow, pairs.collect());
        let shapes = first.keys().sorted_unstable().map(|&hash| Kind::Function.hashed(hash));
        features.views.insert(View::Functions, shapes.collect());
        (routines, blocks)
    }
}

/// The landmarks that functions of several shapes have, and that so tell none.
fn shared_landmarks(mut claims: Vec<Claim>) -> FxHashSet<u32> {
    claims.sort_unstable();
    let groups = claims.chunk_by(|one, next| one.landmark == next.landmark);
    groups.filter(|group| group.first() != group.last()).map(|group| group[0].landmark).collect()
}
