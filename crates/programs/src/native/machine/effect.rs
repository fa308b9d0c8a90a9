//! What an instruction does to the registers and the stack, in one form for every processor.

use std::ops::BitOr;

/// A general register, by its number in the encoding.
pub type Register = u8;

/// A set of registers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Registers(pub u32);

impl Registers {
    pub const NONE: Self = Self(0);

    pub const fn of(registers: &[Register]) -> Self {
        let (mut bits, mut index) = (0, 0);
        while index < registers.len() {
            bits |= 1 << registers[index];
            index += 1;
        }
        Self(bits)
    }

    pub const fn range(first: Register, last: Register) -> Self {
        Self(u32::MAX >> (31 - last) & u32::MAX << first)
    }

    pub fn contains(self, register: Register) -> bool {
        self.0 >> register & 1 == 1
    }

    pub fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    pub fn iter(mut self) -> impl Iterator<Item = Register> {
        std::iter::from_fn(move || {
            let lowest = self.0.trailing_zeros() as Register;
            self.0 &= self.0.checked_sub(1)?;
            Some(lowest)
        })
    }
}

impl BitOr for Registers {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A number plus up to two registers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sum {
    pub base: Option<Register>,
    pub index: Option<Register>,
    pub offset: u64,
    /// Whether the offset holds the program counter or the global pointer, which makes the sum an address.
    pub is_anchored: bool,
}

impl Sum {
    pub fn number(offset: u64) -> Self {
        Self { offset, ..Self::default() }
    }

    pub fn anchored(address: u64) -> Self {
        Self { offset: address, is_anchored: true, ..Self::default() }
    }

    pub fn offset(base: Register, offset: i64) -> Self {
        Self { base: Some(base), offset: offset as u64, ..Self::default() }
    }
}

/// What is stored.
#[derive(Clone, Copy, Debug)]
pub enum Stored {
    Register(Register),
    Number(u32),
    /// The word at this distance from the stack pointer.
    FromStack(i32),
    Unknown,
}

/// The part of an instruction's work that can carry a constant.
#[derive(Clone, Copy, Debug, Default)]
pub enum Action {
    #[default]
    Other,
    Copy {
        to: Register,
        from: Register,
    },
    Set {
        to: Register,
        value: Sum,
    },
    /// Sets a register to the upper part of an address, or to a base from which addresses are reached.
    SetBase {
        to: Register,
        value: Sum,
    },
    /// Takes a register's value with some bits set. A number that is too long for one instruction is made so.
    Or {
        to: Register,
        from: Register,
        bits: u64,
    },
    /// Replaces 16 bits of a register.
    Insert {
        to: Register,
        bits: u16,
        shift: u8,
    },
    Load {
        to: Register,
        from: Sum,
    },
    Store {
        value: Stored,
        to: Sum,
    },
    /// Any other use of memory.
    Access(Sum),
    /// Jumps to the address in a register, or calls it.
    Transfer(Register),
    /// The same for an address in memory.
    TransferThrough(Sum),
    /// Jumps to the link register, or to an address from the stack.
    Return,
    /// With its number, if the instruction holds that.
    SystemCall(Option<u32>),
}

/// What the bytes before an instruction, or its own, say of a function starting there.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Hint {
    #[default]
    None,
    /// Data lies before it, so the instruction before that does not go on to it.
    AfterData,
    /// It is aligned, and the traps that fill the room between functions lie before it.
    AfterTraps,
    /// Only the first instruction of a function looks so.
    Start,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Effect {
    /// Its operands are read before anything is written.
    pub action: Action,
    /// The registers that it writes, or that a call may change.
    pub written: Registers,
    /// How many bytes it adds to the stack pointer.
    pub stack: i32,
    /// Whether it stores the link register.
    pub saves_link: bool,
    pub hint: Hint,
    pub is_thumb: bool,
    /// The hash of its operands, should its constant turn out to be part of an address.
    pub placed_operands: Option<u32>,
}

/// Where a value is passed to a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Parameter {
    Register(Register),
    /// By its distance from the stack pointer at the function's entry.
    Stack(i32),
}

/// How the code of one processor uses its registers.
pub struct Convention {
    pub stack: Register,
    /// Where a call puts the return address, unless it pushes it.
    pub link: Option<Register>,
    /// Where a function finds its own address, if it does.
    pub own_address: Option<Register>,
    /// The registers in which a function may be given a system call's number or first argument.
    pub given: Registers,
    /// All that a linker's stub may write.
    pub scratch: Registers,
    pub first_parameter: Parameter,
    pub system_call_number: Register,
    pub system_call_argument: Register,
}
