//! Decodes 32-bit ARM and Thumb. A stripped file does not say which is where, and keeps data among both.

mod effect;
mod operation;

use rustc_hash::FxHashSet;

use self::effect::Effect;
use crate::{
    image::{
        Image,
        memory::{LOWEST_FIXED_BASE, Memory},
        tail,
    },
    native::code::{Flow, Instruction, Mention, Mnemonics},
};

/// How many words tell ARM from Thumb.
const LOOKAHEAD: usize = 16;
/// The encodings of `nop`, and the moves that older assemblers pad with.
const PADDING: [u32; 6] = [0, 0xbf00, 0x46c0, 0xf3af_8000, 0xe320_f000, 0xe1a0_0000];

/// Most ARM instructions start with the condition "always", and about one Thumb word in ten does so by chance.
fn is_thumb(image: &Image, bytes: &[u8], address: u64, was_thumb: Option<bool>) -> bool {
    let words = bytes.chunks_exact(4).take(LOOKAHEAD).filter_map(|word| image.number(word, 4));
    let (always, all) = words.fold((0, 0), |(always, all), word| (always + usize::from(word >> 28 == 0xe), all + 1));
    // A change needs more evidence than the first guess does.
    let sixths = was_thumb.map_or(2, |was_thumb| if was_thumb { 3 } else { 1 });
    !address.is_multiple_of(4) || 6 * always < sixths * all
}

pub(super) fn decode(
    memory: &Memory,
    bytes: &[u8],
    start: u64,
    mnemonics: &mut Mnemonics,
    code: &mut Vec<Instruction>,
) {
    let image = memory.image;
    let mut sweep = Sweep { memory, registers: [None; 16], data: FxHashSet::default() };
    let (mut offset, mut thumb, mut has_left, mut conditional) = (0, None, true, 0_u32);

    while let rest @ [_, _, ..] = tail(bytes, offset) {
        let address = start.wrapping_add(offset);
        let half = |index: u64| image.number(tail(rest, 2 * index), 2).map(|half| half as u32);
        let is_padding = has_left && !address.is_multiple_of(4) && half(0).is_some_and(|half| PADDING.contains(&half));
        if sweep.data.remove(&address) || is_padding {
            offset += 2;
            continue;
        }
        if has_left {
            thumb = Some(is_thumb(image, rest, address, thumb));
        }
        let is_thumb = thumb == Some(true);
        let (word, length) = match half(0) {
            Some(first) if is_thumb && first < 0xe800 => (Some(first), 2),
            first if is_thumb => (first.zip(half(1)).map(|(first, second)| first << 16 | second), 4),
            _ => (image.number(rest, 4).map(|word| word as u32), 4),
        };
        offset += u64::from(length);
        let Some(word) = word.filter(|word| !PADDING.contains(word)) else { continue };
        let (name, immediate) = operation::of(word, is_thumb);
        let mut instruction = Instruction {
            address,
            length,
            target: None,
            flow: Flow::Next,
            opens: false,
            mnemonic: mnemonics.named(name),
            constants: 0,
            operands: word,
            mention: Mention::Nothing,
        };
        let effect = if is_thumb { Effect::of_thumb(word, address) } else { Effect::of_arm(word, address) };
        match (effect, immediate) {
            (Some(Effect::Prologue), _) => instruction.opens = has_left,
            (Some(Effect::IfThen(count)), _) => conditional = count + 1,
            (Some(Effect::Table(width)), _) => {
                instruction.flow = Flow::Leave;
                offset += table_size(image, tail(bytes, offset), width);
            }
            (Some(effect), _) => sweep.apply(effect, &mut instruction, code),
            (None, Some(value)) => {
                instruction.constants = value;
                instruction.mention = if name == "mov" { Mention::Argument } else { Mention::Constant }(value.into());
            }
            (None, None) => {}
        }
        if conditional > 0 && instruction.flow == Flow::Leave {
            instruction.flow = Flow::Branch;
        }
        conditional = conditional.saturating_sub(1);
        has_left = instruction.flow == Flow::Leave && !matches!(effect, Some(Effect::Table(_)));
        code.push(instruction);
    }
}

/// A table of branches ends where the nearest of its targets starts.
fn table_size(image: &Image, bytes: &[u8], width: usize) -> u64 {
    let (mut size, mut nearest) = (0, u64::MAX);
    while let Some(entry) = image.number(tail(bytes, size), width).filter(|entry| size < nearest && 2 * entry > size) {
        (size, nearest) = (size + width as u64, nearest.min(2 * entry));
    }
    size.next_multiple_of(2)
}

struct Sweep<'a> {
    memory: &'a Memory<'a>,
    /// What each register was last set to, and the index of the instruction that did so.
    registers: [Option<(u32, usize)>; 16],
    /// The halfwords ahead that code loads as literals.
    data: FxHashSet<u64>,
}

impl Sweep<'_> {
    fn apply(&mut self, effect: Effect, instruction: &mut Instruction, code: &mut [Instruction]) {
        let (image, index) = (self.memory.image, code.len());
        let number_or_address = |value: u32| match u64::from(value) {
            value if image.span.start >= LOWEST_FIXED_BASE && image.span.contains(&value) => Mention::Address(value),
            value => Mention::Argument(value),
        };
        // A register's value that turns out to be part of an address was no constant.
        let mut take = |register: usize| {
            let (value, index) = self.registers[register].take()?;
            (code[index].mention, code[index].operands) = (Mention::Nothing, 0);
            Some(value)
        };
        let mut set = None;
        match effect {
            Effect::Jump(flow, target) => (instruction.flow, instruction.target) = (flow, target),
            Effect::Literal { register, at, size } => {
                self.data.extend((0..size).step_by(2).map(|offset| at.wrapping_add(offset)));
                set = register.zip(image.number(self.memory.at(at), 4).map(|value| value as u32));
                instruction.mention = set.map_or(Mention::Nothing, |(_, value)| number_or_address(value));
            }
            Effect::Low(register, value) => {
                (set, instruction.mention) = (Some((register, value)), Mention::Argument(value.into()));
            }
            Effect::High(register, high) => {
                set = take(register).map(|low| (register, high << 16 | low));
                instruction.mention = set.map_or(Mention::Nothing, |(_, value)| number_or_address(value));
            }
            Effect::Relative { register, base, is_load } => {
                let address = take(register).map(|offset| offset.wrapping_add(base).into());
                instruction.mention =
                    address.map_or(Mention::Nothing, if is_load { Mention::Access } else { Mention::Address });
            }
            Effect::Stub(base, offset) => set = base.or_else(|| take(12)).map(|base| (12, base.wrapping_add(offset))),
            Effect::StubJump(offset) => {
                instruction.flow = Flow::Leave;
                instruction.mention =
                    take(12).map_or(Mention::Nothing, |base| Mention::Access(base.wrapping_add(offset).into()));
            }
            Effect::Prologue | Effect::IfThen(_) | Effect::Table(_) => {}
        }
        if let Some((register, value)) = set {
            self.registers[register] = Some((value, index));
        }
        instruction.operands = 0;
    }
}
