//! What is known of the registers and the stack at one place in a function.

use crate::native::machine::effect::{Parameter, Register, Registers};

/// How many words of the stack are remembered. A call's arguments are the last ones stored.
const REMEMBERED: usize = 8;

#[derive(Clone, Copy, Debug)]
pub enum Value {
    Number(Number),
    /// The address of the import that has this slot.
    Import(u64),
    /// The address at this distance from the stack pointer at the function's entry.
    Stack(i32),
    /// Whatever the caller gave here.
    Given(Parameter),
}

#[derive(Clone, Copy, Debug)]
pub struct Number {
    pub value: u64,
    /// Whether it is only the upper part of an address, or a base from which addresses are reached.
    pub is_base: bool,
    /// The index of the instruction that made it, if one did.
    pub source: Option<u16>,
}

impl Value {
    pub fn constant(value: u64) -> Self {
        Self::Number(Number { value, is_base: false, source: None })
    }

    pub fn number(self) -> Option<u64> {
        match self {
            Self::Number(number) => Some(number.value),
            _ => None,
        }
    }

    fn agrees_with(self, other: Self) -> bool {
        match (self, other) {
            (Self::Number(one), Self::Number(other)) => one.value == other.value,
            (Self::Import(one), Self::Import(other)) => one == other,
            (Self::Stack(one), Self::Stack(other)) => one == other,
            (Self::Given(one), Self::Given(other)) => one == other,
            _ => false,
        }
    }
}

#[derive(Clone, Copy)]
pub struct State {
    known: Registers,
    registers: [Value; 32],
    /// Words of the stack by their distance, the latest stored first.
    words: [Option<(i32, Value)>; REMEMBERED],
}

impl State {
    pub const UNKNOWN: Self =
        Self { known: Registers::NONE, registers: [Value::Stack(0); 32], words: [None; REMEMBERED] };

    pub fn register(&self, register: Register) -> Option<Value> {
        self.known.contains(register).then(|| self.registers[usize::from(register)])
    }

    pub fn set(&mut self, register: Register, value: Value) {
        self.known = self.known | Registers::of(&[register]);
        self.registers[usize::from(register)] = value;
    }

    pub fn forget(&mut self, registers: Registers) {
        self.known = self.known.without(registers);
    }

    /// The word at a distance from the stack pointer at entry. Those above it are the caller's.
    pub fn word(&self, distance: i32) -> Option<Value> {
        let stored = self.words.iter().flatten().find(|(at, _)| *at == distance).map(|(_, value)| *value);
        stored.or((distance >= 0).then_some(Value::Given(Parameter::Stack(distance))))
    }

    pub fn store(&mut self, distance: i32, value: Option<Value>) {
        let old = self.words.iter().position(|word| word.is_some_and(|(at, _)| at == distance));
        match (old, value) {
            (_, Some(value)) => {
                let freed = old.or_else(|| self.words.iter().position(Option::is_none)).unwrap_or(REMEMBERED - 1);
                self.words[..=freed].rotate_right(1);
                self.words[0] = Some((distance, value));
            }
            (Some(old), None) => self.words[old] = None,
            (None, None) => {}
        }
    }

    /// Keeps only what also holds on another way to this place, and tells whether anything was lost. An import stays in its
    /// register, as it is called if it is there on any way.
    pub fn meet(&mut self, other: &Self) -> bool {
        let mut has_lost = false;
        for register in self.known.iter() {
            let ours = self.registers[usize::from(register)];
            if !matches!(ours, Value::Import(_))
                && !other.register(register).is_some_and(|theirs| theirs.agrees_with(ours))
            {
                self.forget(Registers::of(&[register]));
                has_lost = true;
            }
        }
        for word in &mut self.words {
            let differs =
                |(at, ours): &mut (i32, Value)| !other.word(*at).is_some_and(|theirs| theirs.agrees_with(*ours));
            has_lost |= word.take_if(differs).is_some();
        }
        has_lost
    }
}
