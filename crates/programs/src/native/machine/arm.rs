//! Decodes 32-bit ARM and Thumb. A stripped file does not say which is where, and keeps data among both.

mod fields;
mod meaning;
mod mode;
mod operation;
mod tables;

use rustc_hash::FxHashSet;

use self::{
    fields::Operand,
    meaning::Word,
    operation::{Encoding, Operation},
};
use super::{
    Decoded, Decoder, Jump,
    effect::{Convention, Hint, Parameter, Register, Registers},
};
use crate::{image::memory::Memory, native::code::Flow};

const IP: Register = 12;
const SP: Register = 13;
const LINK: Register = 14;
const PC: Register = 15;

pub const CONVENTION: Convention = Convention {
    stack: SP,
    link: Some(LINK),
    own_address: None,
    given: Registers::of(&[0, 1, 2, 3, 7, IP]),
    scratch: Registers::of(&[IP]),
    first_parameter: Parameter::Register(0),
    system_call_number: 7,
    system_call_argument: 0,
};

/// The encodings of `nop`, and the moves that older assemblers pad with.
const PADDING: [u32; 6] = [0, 0xbf00, 0x46c0, 0xf3af_8000, 0xe320_f000, 0xe1a0_0000];
/// A halfword from this on is the first of two.
const FIRST_WIDE: u32 = 0xe800;

fn read(memory: &Memory, address: u64, is_thumb: bool) -> Option<(u32, Encoding)> {
    let number = |offset: u64, size| Some(memory.image.number(memory.at(address.wrapping_add(offset)), size)? as u32);
    match number(0, 2)? {
        _ if !is_thumb => Some((number(0, 4)?, Encoding::Arm)),
        first @ FIRST_WIDE.. => Some((first << 16 | number(2, 2)?, Encoding::Wide)),
        only => Some((only, Encoding::Narrow)),
    }
}

/// What earlier instructions say of later ones.
#[derive(Default)]
struct Ahead {
    /// The halfwords that code loads as literals.
    data: FxHashSet<u64>,
    /// The last address nearby that was put in a register.
    taken: Option<u64>,
    /// The last register that was compared with a number, and that number.
    compared: Option<(Register, i64)>,
    /// How many more instructions an `it` makes conditional.
    conditional: u32,
    /// Whether the return address was just set by hand, as before ARM had `blx`.
    has_set_link: bool,
}

pub(super) fn decode(decoder: &mut Decoder, bytes: &[u8], start: u64, all: &mut Decoded) {
    let (memory, end) = (decoder.memory, start + bytes.len() as u64);
    let (mut address, mut ahead) = (start, Ahead::default());
    let (mut has_left, mut hint) = (true, Hint::None);
    while end.saturating_sub(address) >= 2 {
        let is_odd_padding = || {
            !address.is_multiple_of(4) && read(memory, address, true).is_some_and(|(bits, _)| PADDING.contains(&bits))
        };
        if ahead.data.remove(&address) {
            (address, has_left, hint) = (address + 2, true, Hint::AfterData);
            continue;
        } else if has_left && is_odd_padding() {
            address += 2;
            continue;
        } else if has_left {
            let expects_thumb = decoder.mode.expects_thumb.remove(&address);
            decoder.mode.is_thumb = Some(mode::is_thumb(memory, address, decoder.mode.is_thumb, expects_thumb));
        }
        let Some((bits, encoding)) = read(memory, address, decoder.mode.is_thumb == Some(true)) else { break };
        let word = Word::new(bits, address, encoding);
        let (mut instruction, mut effect) = word.meaning(memory);
        address = address.saturating_add(instruction.length.into());
        if PADDING.contains(&bits) || address > end {
            continue;
        }
        let operation = word.operation;
        instruction.mnemonic = decoder.mnemonics.index(operation as u32, || format!("{operation:?}").to_lowercase());
        instruction.flow = match instruction.flow {
            Flow::Leave | Flow::Branch if ahead.has_set_link && instruction.target.is_none() => {
                effect.written = meaning::VOLATILE;
                Flow::Call
            }
            Flow::Leave if ahead.conditional > 0 => Flow::Branch,
            flow => flow,
        };
        effect.hint = std::mem::take(&mut hint);
        has_left = instruction.flow == Flow::Leave;
        if instruction.flow != Flow::Next && instruction.flow != Flow::Call && instruction.target.is_none() {
            let table = tables::after(memory, &word, &ahead, end, &decoder.mode);
            ahead.data.extend(table.data.step_by(2));
            decoder.mode.expects_thumb.extend(table.targets.iter().map(|&to| (to, effect.is_thumb)));
            all.cases.extend(table.targets.into_iter().map(|to| Jump { from: word.address, to }));
        }
        if let Some(target) = instruction.target.filter(|&target| target > word.address) {
            let changes = matches!(operation, Operation::Blx | Operation::Bx);
            decoder.mode.expects_thumb.insert(target, effect.is_thumb != changes);
        }
        ahead.note(&word);
        all.push(instruction, effect);
    }
}

impl Ahead {
    fn note(&mut self, word: &Word) {
        let fields = word.fields;
        self.has_set_link =
            word.operation == Operation::Mov && fields.data == Some(LINK) && fields.operand == Operand::Register(PC);
        self.conditional = match word.operation {
            Operation::It => 4 - word.bits.trailing_zeros(),
            _ => self.conditional.saturating_sub(1),
        };
        self.compared = match (word.operation, fields.base, fields.operand) {
            (Operation::Cmp, Some(register), Operand::Number(number)) => Some((register, number)),
            (Operation::Bcc, ..) => self.compared,
            _ => None,
        };
        let is_double = |word: &Word| word.bits >> 8 & 1 == 1;
        let (address, size) = match (word.operation, word.nearby_address()) {
            (Operation::Add, Some(address)) => return self.taken = Some(address),
            (Operation::Ldrd, Some(address)) => (address, 8),
            (Operation::Vldr, Some(address)) if is_double(word) => (address, 8),
            (operation, Some(address)) if operation.is_access() => (address, 4),
            // A 64-bit constant is loaded through the register that is to hold half of it.
            (Operation::Ldrd | Operation::Ldm, None) if let Some(address) = self.taken.take() => (address, 8),
            _ => return,
        };
        self.data.extend((0..size).step_by(2).map(|offset| address.wrapping_add(offset)));
    }
}
