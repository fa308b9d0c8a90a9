//! One instruction, applied to what is known.

use super::state::{Number, State, Value};
use crate::{
    image::memory::Memory,
    native::{
        code::{Mention, narrowed},
        machine::effect::{Action, Convention, Effect, Register, Stored, Sum},
    },
};

/// Where the stack pointer is aligned or otherwise lost, it goes on from a made-up distance, which is a multiple of this.
/// The words that are stored from then on are still known.
const LOST_STACK: i32 = 1 << 15;

/// What an instruction turns out to do.
#[derive(Default)]
pub struct Outcome {
    /// The register that it sets, and its new value.
    result: Option<(Register, Value)>,
    /// The address or the number that it completes. [`Mention::Nothing`] stands for a part of one.
    pub mention: Option<Mention>,
    /// The instructions that made the other parts.
    pub parts: [Option<u16>; 2],
    /// Where it jumps or calls to.
    pub destination: Option<Value>,
}

pub struct Step<'a> {
    pub memory: &'a Memory<'a>,
    pub convention: &'a Convention,
    /// The instruction's index in its function.
    pub index: u16,
}

/// The value of a [`Sum`].
struct Total {
    value: Value,
    /// Whether this instruction makes it an address, by adding to a base.
    is_completed: bool,
    parts: [Option<u16>; 2],
}

impl Step<'_> {
    /// Changes the state as the instruction does. Inlining spares the parts of the outcome that the caller ignores.
    #[inline(always)]
    pub fn apply(&self, effect: &Effect, state: &mut State) -> Outcome {
        if state.register(self.convention.stack).is_none() {
            state.set(self.convention.stack, Value::Stack(-LOST_STACK * (i32::from(self.index) + 1)));
        }
        let outcome = self.outcome(effect.action, state);
        if effect.stack != 0
            && let Some(Value::Stack(distance)) = state.register(self.convention.stack)
        {
            state.set(self.convention.stack, Value::Stack(distance.wrapping_add(effect.stack)));
        }
        state.forget(effect.written);
        if let Some((register, value)) = outcome.result {
            state.set(register, value);
        }
        outcome
    }

    #[inline(always)]
    fn outcome(&self, action: Action, state: &mut State) -> Outcome {
        let setting = |to: Register, value: Option<Value>| Outcome {
            result: value.map(|value| (to, value)),
            ..Outcome::default()
        };
        match action {
            Action::Other | Action::Return | Action::SystemCall(_) => Outcome::default(),
            Action::Copy { to, from } => setting(to, state.register(from)),
            Action::Set { to, value } => self.set(to, value, false, state),
            Action::SetBase { to, value } => self.set(to, value, true, state),
            Action::Or { to, from, bits } => self.extend(to, state.register(from), |old| old | bits),
            Action::Insert { to, bits, shift } => {
                self.extend(to, state.register(to), |old| old & !(0xffff << shift) | u64::from(bits) << shift)
            }
            Action::Transfer(register) => Outcome { destination: state.register(register), ..Outcome::default() },
            Action::Load { to, from } => {
                let (mut outcome, value) = self.load(from, state);
                // A page from the global offset table is only part of an address.
                if matches!(value, Some(Value::Number(Number { is_base: true, .. }))) && outcome.mention.is_some() {
                    outcome.mention = Some(Mention::Nothing);
                }
                Outcome { result: value.map(|value| (to, value)), ..outcome }
            }
            Action::TransferThrough(slot) => {
                let (outcome, destination) = self.load(slot, state);
                Outcome { destination, ..outcome }
            }
            Action::Access(place) => self.access(self.total(place, state)),
            Action::Store { value, to } => {
                let total = self.total(to, state);
                if let Some(Total { value: Value::Stack(distance), .. }) = total {
                    state.store(distance, self.stored(value, state));
                }
                self.access(total)
            }
        }
    }

    fn number(&self, value: u64, is_base: bool) -> Value {
        Value::Number(Number { value: self.memory.image.wrapped(value), is_base, source: Some(self.index) })
    }

    #[inline(always)]
    fn total(&self, sum: Sum, state: &State) -> Option<Total> {
        let (mut value, mut is_completed, mut parts) = (sum.offset, sum.is_anchored, [None; 2]);
        for (register, part) in [sum.base, sum.index].into_iter().zip(&mut parts) {
            let Some(register) = register else { continue };
            match state.register(register)? {
                Value::Number(number) => {
                    value = value.wrapping_add(number.value);
                    is_completed |= number.is_base;
                    *part = number.source;
                }
                Value::Stack(distance) if sum.index.is_none() && !sum.is_anchored => {
                    let value = Value::Stack(distance.wrapping_add(sum.offset as i32));
                    return Some(Total { value, is_completed: false, parts });
                }
                _ => return None,
            }
        }
        Some(Total { value: self.number(value, false), is_completed, parts })
    }

    fn set(&self, to: Register, sum: Sum, is_base: bool, state: &State) -> Outcome {
        let Some(Total { value, is_completed, parts }) = self.total(sum, state) else {
            // An element of an array is reached by the upper part of the array's address, its index, and then the rest.
            let terms = [sum.base, sum.index].into_iter().flatten().filter_map(|register| state.register(register));
            let mut bases = terms.filter(|value| matches!(value, Value::Number(Number { is_base: true, value, .. }) if !self.memory.image.is_table_base(*value)));
            let result = bases.next().filter(|_| sum.index.is_some()).map(|base| (to, base));
            return Outcome { result, ..Outcome::default() };
        };
        let Some(address) = value
            .number()
            .filter(|&address| is_completed || (sum.index.is_some() && self.memory.image.is_table_base(address)))
        else {
            return Outcome { result: Some((to, value)), ..Outcome::default() };
        };
        let is_base = is_base || self.memory.image.is_table_base(address);
        let mention = match address {
            _ if is_base => Mention::Nothing,
            address if self.memory.image.span.contains(&address) => Mention::Address(address),
            number => Mention::Argument(number),
        };
        Outcome { result: Some((to, self.number(address, is_base))), mention: Some(mention), parts, destination: None }
    }

    /// Adds more bits to a number that an earlier instruction began.
    fn extend(&self, to: Register, old: Option<Value>, combine: impl FnOnce(u64) -> u64) -> Outcome {
        let Some(Value::Number(old)) = old else { return Outcome::default() };
        let value = combine(old.value);
        let is_address = self.memory.image.is_fixed_address(value);
        let number = narrowed(value as i64);
        Outcome {
            result: Some((to, self.number(value, false))),
            mention: Some(if is_address { Mention::Address(value) } else { Mention::Argument(number) }),
            parts: [old.source, None],
            destination: None,
        }
    }

    fn access(&self, total: Option<Total>) -> Outcome {
        match total {
            Some(Total { value: Value::Number(address), is_completed: true, parts }) => {
                Outcome { mention: Some(Mention::Access(address.value)), parts, ..Outcome::default() }
            }
            _ => Outcome::default(),
        }
    }

    /// Only the stack and the linker's tables are read, as the program may change any other word.
    #[inline(always)]
    fn load(&self, from: Sum, state: &State) -> (Outcome, Option<Value>) {
        let total = self.total(from, state);
        let value = total.as_ref().and_then(|total| match total.value {
            Value::Stack(distance) => state.word(distance),
            Value::Number(slot) if self.memory.image.slots.contains_key(&slot.value) => Some(Value::Import(slot.value)),
            Value::Number(slot) => {
                let address = self.memory.linked_word(slot.value)?;
                Some(self.number(address, self.memory.image.is_page(address)))
            }
            _ => None,
        });
        (self.access(total), value)
    }

    fn stored(&self, stored: Stored, state: &State) -> Option<Value> {
        match (stored, state.register(self.convention.stack)) {
            (Stored::Register(register), _) => state.register(register),
            (Stored::Number(number), _) => Some(self.number(number.into(), false)),
            (Stored::FromStack(offset), Some(Value::Stack(distance))) => state.word(distance.wrapping_add(offset)),
            _ => None,
        }
    }
}
