//! How an instruction moves bytes, in more detail than its [`super::effect::Effect`]. Only the few functions that may hide
//! text are described so.

use super::effect::{Register, Registers};

/// The vector registers are numbered from here on, after the general ones.
pub const FIRST_VECTOR: Register = 16;

/// Why the one pass thinks that an instruction may help to hide text.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Sign {
    #[default]
    None,
    /// It moves so many characters that are written in the code, or in a vector's constant.
    Characters(u8),
    /// It is an XOR that does not clear a register, negate a truth value or guard the stack.
    Xor,
    /// It rotates 32 bits to the right by 13.
    Ror13,
}

/// The signs of one function.
#[derive(Clone, Copy, Default)]
pub struct Signs {
    pub characters: u32,
    pub has_xor: bool,
    pub has_ror13: bool,
}

impl Signs {
    pub fn add(&mut self, sign: Sign) {
        match sign {
            Sign::None => {}
            Sign::Characters(count) => self.characters = self.characters.saturating_add(count.into()),
            Sign::Xor => self.has_xor = true,
            Sign::Ror13 => self.has_ror13 = true,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Address {
    pub base: Option<Register>,
    pub index: Option<Register>,
    pub scale: u8,
    pub offset: i64,
    /// Whether the offset is an address in the program.
    pub is_in_image: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Register(Register),
    /// The second byte of a register.
    High(Register),
    Number(u64),
    /// An address in the program.
    Pointer(u64),
    Memory(Address),
    Unknown,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Fills the rest of a wider destination with zeros.
    Copy,
    /// Fills it with the sign.
    SignedCopy,
    /// Copies if a condition holds.
    Choose,
    AddressOf,
    Add,
    Subtract,
    Xor,
    And,
    Or,
    ShiftLeft,
    ShiftRight,
    /// The same for a number in two registers, the lower half first.
    ShiftPair,
    /// Puts a piece of a size in the place of the one at an index.
    Insert {
        piece: u8,
        index: u8,
    },
    /// A multiplication or a division. Its result is not followed, but its operands may tell the length of a key.
    Scale,
    /// Takes pieces of this size from the lower halves of its two sources in turn.
    Interleave(u8),
    /// Puts the first four pieces of a size in an order, which has two bits for each.
    Shuffle {
        piece: u8,
        order: u8,
    },
    /// `is_inclusive` tells that the jump after it treats equality as it does "less".
    Compare {
        is_inclusive: bool,
    },
    Push,
    Pop,
    /// Copies pieces of its size between the addresses in two registers, and moves these on.
    CopyBlock {
        to: Register,
        from: Register,
        count: Operand,
    },
    /// `popped` is how many bytes the callee takes off the stack.
    Call {
        popped: u16,
    },
    Other,
}

#[derive(Clone, Copy)]
pub struct Operation {
    pub address: u64,
    pub kind: Kind,
    pub to: Operand,
    pub from: [Operand; 2],
    /// The size of its result in bytes.
    pub size: u8,
    /// That of the source of a copy.
    pub source_size: u8,
    /// Every register that it may write.
    pub written: Registers,
}
